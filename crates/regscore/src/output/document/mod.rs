//! What the table, Markdown and HTML say, in no format. Its text is printable, but not escaped.

mod comparisons;
mod conclusions;
mod details;
mod gates;
mod metrics;
mod names;
mod table;

use regscore_core::Report;

pub(super) use names::Names;
pub(super) use table::{Cell, Column, Table};

use super::text::excerpt;

const LONGEST_PARAGRAPH: usize = 1000;

pub(super) struct Section {
    pub topic: Topic,
    pub title: String,
    pub blocks: Vec<Block>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Topic {
    Verdict,
    Gates,
    Metrics,
    Comparisons,
    Findings,
    Notes,
    Residuals,
    Segments,
    Worst,
}

pub(super) enum Block {
    /// The text follows the title and a colon.
    Callout {
        tone: Tone,
        title: String,
        text: String,
    },
    /// Small print. It starts with our own words, never with text from the data.
    Remark(String),
    Table(Table),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Tone {
    Plain,
    Quiet,
    Strong,
    Good,
    Caution,
    Bad,
}

/// How much of a large report to show.
#[derive(Clone, Copy)]
pub(super) struct Limits {
    pub rows: usize,
    pub columns: usize,
    pub worst_rows: usize,
    /// The results that get a table of segments and one of worst rows.
    pub detailed_results: usize,
}

impl Limits {
    pub const NONE: Self =
        Self { rows: usize::MAX, columns: usize::MAX, worst_rows: usize::MAX, detailed_results: usize::MAX };
}

/// In order of topic.
pub(super) fn sections(report: &Report, limits: Limits) -> Vec<Section> {
    let names = Names::new(report);
    let mut sections = vec![
        Section::new(Topic::Verdict, "Verdict", conclusions::verdicts(report, &names)),
        Section::new(Topic::Gates, "Gates", gates::blocks(report, &names, limits)),
        Section::new(Topic::Metrics, "Metrics", metrics::blocks(report, &names, limits)),
        Section::new(Topic::Comparisons, "Model comparison", comparisons::blocks(report, &names, limits)),
        Section::new(Topic::Findings, "Findings", conclusions::findings(report, &names)),
        Section::new(Topic::Notes, "Notes", conclusions::notes(report)),
        Section::new(
            Topic::Residuals,
            "Residual quantiles (actual − predicted)",
            details::quantiles(report, &names, limits),
        ),
    ];
    sections.extend(details::segments(report, &names, limits));
    sections.extend(details::worst_rows(report, &names, limits));
    sections.retain(|section| !section.blocks.is_empty());
    sections
}

impl Section {
    fn new(topic: Topic, title: &str, blocks: Vec<Block>) -> Self {
        Self { topic, title: excerpt(title, LONGEST_PARAGRAPH), blocks }
    }
}

impl Block {
    fn callout(tone: Tone, title: &str, text: &str) -> Self {
        Self::Callout {
            tone,
            title: excerpt(title, LONGEST_PARAGRAPH),
            text: excerpt(text, LONGEST_PARAGRAPH),
        }
    }

    fn remark(text: &str) -> Self {
        Self::Remark(excerpt(text, LONGEST_PARAGRAPH))
    }
}
