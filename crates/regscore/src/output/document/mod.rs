//! What the table, Markdown and HTML say, in no format. Its text is printable, but not escaped.

mod comparisons;
mod conclusions;
mod details;
mod gates;
mod metrics;
mod names;
mod quantiles;
mod ranking;
mod segments;
mod slices;
mod table;

use regscore_core::Report;

pub(super) use details::shown;
pub(super) use names::Names;
pub(super) use table::{Cell, Heading, Table};

use super::text::excerpt;

const LONGEST_PARAGRAPH: usize = 1000;

pub(super) struct Section {
    pub topic: Topic,
    pub title: String,
    pub elements: Vec<Element>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Topic {
    Ranking,
    Change,
    Verdict,
    Gates,
    Metrics,
    Quantiles,
    Comparisons,
    Findings,
    Notes,
    Slices,
    Residuals,
    Segments,
    Worst,
}

pub(super) enum Element {
    /// The text follows the title and a colon.
    Callout {
        tone: Tone,
        title: String,
        text: String,
    },
    /// Small print. It starts with our own words, never with text from the data.
    Remark(String),
    /// Options to copy, so never wrapped or cut short.
    Code(String),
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
    pub slices: usize,
    /// The results that get a table of segments and one of worst rows.
    pub detailed_results: usize,
    /// Whether a ranking of many models stands for their verdicts and metrics.
    pub is_brief: bool,
    /// What has the rest.
    pub whole_report: &'static str,
}

impl Limits {
    pub fn none(report: &Report) -> Self {
        let (all, whole_report) = (usize::MAX, report.options.spelling.whole_report());
        Self {
            rows: all,
            columns: all,
            worst_rows: all,
            slices: 5,
            detailed_results: all,
            is_brief: true,
            whole_report,
        }
    }
}

/// In order of topic.
pub(super) fn sections(report: &Report, limits: Limits) -> Vec<Section> {
    let names = Names::new(report);
    let is_brief = limits.is_brief && report.ranking.iter().any(|ranking| ranking.models.len() > 2);
    let in_full = |elements: Vec<Element>| if is_brief { Vec::new() } else { elements };
    let comparisons = comparisons::elements(report, &names, limits, is_brief);
    let mut sections = vec![
        Section::new(Topic::Ranking, "Ranking", ranking::elements(report, &names, limits)),
        match report.options.baseline {
            Some(_) => Section::new(Topic::Change, "Against the baseline", comparisons),
            None => Section::new(Topic::Comparisons, "Model comparison", in_full(comparisons)),
        },
        Section::new(Topic::Verdict, "Verdict", in_full(conclusions::verdicts(report, &names))),
        Section::new(
            Topic::Gates,
            if report.gates_held() { "Gates passed" } else { "Gates failed" },
            gates::elements(report, &names, limits),
        ),
        Section::new(
            Topic::Metrics,
            if is_brief { "Data" } else { "Metrics" },
            metrics::elements(report, &names, limits, is_brief),
        ),
        Section::new(Topic::Quantiles, "Quantiles", quantiles::elements(report, &names, limits)),
        Section::new(Topic::Findings, "Findings", conclusions::findings(report, &names, is_brief)),
        Section::new(Topic::Notes, "Notes", conclusions::notes(report, is_brief)),
        Section::new(
            Topic::Residuals,
            "Residual quantiles (actual − predicted)",
            details::quantiles(report, &names, limits),
        ),
    ];
    sections.extend(slices::sections(report, &names, limits, is_brief));
    sections.extend(segments::sections(report, &names, limits));
    sections.extend(details::worst_rows(report, &names, limits));
    sections.sort_by_key(|section| section.topic);
    sections.retain(|section| !section.elements.is_empty());
    sections
}

impl Section {
    fn new(topic: Topic, title: &str, elements: Vec<Element>) -> Self {
        Self { topic, title: excerpt(title, LONGEST_PARAGRAPH), elements }
    }
}

impl Element {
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
