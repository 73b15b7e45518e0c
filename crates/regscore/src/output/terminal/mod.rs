//! Text for a terminal of 80 columns.

mod grid;
mod plots;
mod text;

use regscore_core::Report;

use super::document::{Element, Limits, Section, Tone, Topic, sections};
use text::{paragraph, styled};

const WIDTH: usize = 80;

/// Always with ANSI styles; `anstream` strips them where they are not wanted.
pub fn table(report: &Report) -> String {
    let mut parts = Vec::new();
    let mut timeline = plots::timeline(report);
    for section in sections(report, Limits::none(report)) {
        if section.topic == Topic::Segments {
            parts.extend(timeline.take());
        }
        parts.push(lines(&section));
        if section.topic == Topic::Residuals {
            parts.extend(plots::all(report));
        }
    }
    parts.iter().map(|lines| lines.join("\n") + "\n").collect::<Vec<_>>().join("\n")
}

fn lines(section: &Section) -> Vec<String> {
    // The other sections explain themselves, and the default run should be short.
    let titled = matches!(
        section.topic,
        Topic::Comparisons | Topic::Slices | Topic::Residuals | Topic::Segments | Topic::Worst
    );
    let mut lines = if titled { paragraph(&section.title, Tone::Strong) } else { Vec::new() };
    let mut after_table = false;
    for element in &section.elements {
        let is_table = matches!(element, Element::Table(_));
        let follows_headline = is_table && !titled && !lines.is_empty();
        let is_remark_on_it =
            matches!((element, section.topic), (Element::Remark(_), Topic::Ranking | Topic::Change));
        if follows_headline || (after_table && (is_table || !titled) && !is_remark_on_it) {
            lines.push(String::new());
        }
        after_table = is_table;
        lines.extend(match element {
            Element::Callout { tone, title, text } => callout(*tone, title, text),
            Element::Remark(text) => paragraph(text, Tone::Quiet),
            Element::Code(text) => vec![format!("  {}", styled(text, Tone::Quiet))],
            Element::Table(table) => grid::lines(table),
        });
    }
    lines
}

fn callout(tone: Tone, title: &str, text: &str) -> Vec<String> {
    let mut lines = text::wrapped(&format!("{title}: {text}"), "  ");
    if let Some(first) = lines.first_mut() {
        let (title, rest) = first.split_at_checked(title.len() + 1).unwrap_or((first, ""));
        *first = styled(title, tone) + rest;
    }
    lines
}
