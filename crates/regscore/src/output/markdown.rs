//! GitHub's Markdown, for a pull request.

use regscore_core::Report;

use super::document::{Cell, Element, Limits, Table, Tone, Topic, sections};

/// Everything in the terminal's table but its plots.
pub fn markdown(report: &Report) -> String {
    let mut paragraphs = Vec::new();
    let mut sections = sections(report, Limits::none(report));
    // A reviewer wants to know first whether it passed.
    sections.sort_by_key(|section| section.topic != Topic::Gates);
    for section in sections {
        paragraphs.push(format!("### {}", escaped(&section.title)));
        paragraphs.extend(section.elements.iter().map(|element| match element {
            Element::Callout { title, text, .. } => format!("**{}:** {}", escaped(title), escaped(text)),
            Element::Remark(text) => escaped(text),
            // Indented, it is a block of code that no text within can end.
            Element::Code(text) => format!("    {text}"),
            Element::Table(table) => pipe_table(table),
        }));
    }
    paragraphs.join("\n\n") + "\n"
}

fn pipe_table(table: &Table) -> String {
    let line = |cells: Vec<String>| format!("| {} |", cells.join(" | "));
    let headings = table.columns.iter().map(|column| match &*column.group {
        "" => escaped(&column.heading),
        group => format!("{}<br>{}", escaped(group), escaped(&column.heading)),
    });
    let alignments = table.columns.iter().map(|column| if column.numeric { "--:" } else { ":--" }.into());
    let cell = |cell: &Cell| match cell.tone {
        Tone::Plain => escaped(&cell.text),
        _ if cell.text.is_empty() => String::new(),
        _ => format!("**{}**", escaped(&cell.text)),
    };
    let mut lines = vec![line(headings.collect()), line(alignments.collect())];
    lines.extend(table.rows.iter().map(|row| line(row.iter().map(cell).collect())));
    lines.join("\n")
}

fn escaped(text: &str) -> String {
    // GitHub finds mentions and bare links after it has undone escapes, so only a character between stops them.
    const ZERO_WIDTH_SPACE: &str = "&#8203;";
    let mut out = String::with_capacity(text.len());
    for (at, character) in text.char_indices() {
        let (before, after) = (&text[..at], &text[at + character.len_utf8()..]);
        let within_word =
            || before.ends_with(char::is_alphanumeric) && after.starts_with(char::is_alphanumeric);
        let after_www =
            || before.as_bytes().last_chunk::<3>().is_some_and(|w| w.eq_ignore_ascii_case(b"www"));
        match character {
            '&' => out += "&amp;",
            '<' => out += "&lt;",
            '>' => out += "&gt;",
            '_' if within_word() => out.push('_'),
            '\\' | '`' | '*' | '_' | '[' | ']' | '|' | '~' | '$' => out.extend(['\\', character]),
            '@' => out.extend(["@", ZERO_WIDTH_SPACE]),
            '#' => out.extend(["\\#", ZERO_WIDTH_SPACE]),
            ':' if after.starts_with("//") => out.extend([":", ZERO_WIDTH_SPACE]),
            '.' if after_www() => out.extend([ZERO_WIDTH_SPACE, "."]),
            _ => out.push(character),
        }
    }
    out
}
