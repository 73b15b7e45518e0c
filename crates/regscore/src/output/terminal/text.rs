//! Measuring, cutting, wrapping and colouring text by the columns that it takes.

use anstyle::{AnsiColor, Style};
use textwrap::{Options, WordSplitter};
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use super::WIDTH;
use crate::output::document::Tone;
use crate::output::text::shortened;

/// Terminals disagree on whether a sequence of emoji is drawn as one, so take the wider reading.
pub(super) fn width(text: &str) -> usize {
    if text.is_ascii() {
        return text.len();
    }
    text.width().max(text.chars().filter_map(UnicodeWidthChar::width).sum())
}

/// At most `columns` wide.
pub(super) fn fitted(text: &str, columns: usize) -> String {
    if width(text) <= columns {
        return text.into();
    }
    let mut shorter = (1..=columns).rev().map(|characters| shortened(text, characters));
    shorter.find(|cut| width(cut) <= columns).unwrap_or_default().into_owned()
}

/// `indent` starts each line but the first.
pub(super) fn wrapped(text: &str, indent: &str) -> Vec<String> {
    let wrap = |columns| {
        // A break at a hyphen would split options such as --min-rows.
        let options =
            Options::new(columns).subsequent_indent(indent).word_splitter(WordSplitter::NoHyphenation);
        textwrap::wrap(text, options)
    };
    // The wrapper measures one character at a time, which is too little for some emoji.
    let lines = (1..=WIDTH).rev().map(wrap).find(|lines| lines.iter().all(|line| width(line) <= WIDTH));
    lines.unwrap_or_default().into_iter().map(String::from).collect()
}

pub(super) fn paragraph(text: &str, tone: Tone) -> Vec<String> {
    wrapped(text, "").iter().map(|line| styled(line, tone)).collect()
}

pub(super) fn styled(text: &str, tone: Tone) -> String {
    let style = match tone {
        Tone::Plain => Style::new(),
        Tone::Quiet => Style::new().dimmed(),
        Tone::Strong => Style::new().bold(),
        Tone::Good => AnsiColor::Green.on_default().bold(),
        Tone::Caution => AnsiColor::Yellow.on_default().bold(),
        Tone::Bad => AnsiColor::Red.on_default().bold(),
    };
    if text.is_empty() { String::new() } else { format!("{style}{text}{style:#}") }
}
