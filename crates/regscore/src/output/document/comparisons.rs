use regscore_core::Report;
use regscore_core::diagnostics::{Comparison, Standing};
use regscore_core::metrics::Unit;
use regscore_core::wording::percent;

use super::{Cell, Element, Heading, Limits, Names, Table, Tone};
use crate::output::numbers::{UNDEFINED, amount, interval, signed, trimmed};
use regscore_core::wording::listed;

pub(super) fn elements(report: &Report, names: &Names, limits: Limits) -> Vec<Element> {
    if report.comparisons.is_empty() {
        return Vec::new();
    }
    let columns = vec![
        Heading::text(names.heading()),
        Heading::text("Metric"),
        Heading::text("Outcome"),
        Heading::numbers("Difference"),
        Heading::numbers("Change"),
        Heading::numbers("95% interval"),
    ];
    let rows = report.comparisons.iter().map(|comparison| row(comparison, names)).collect();
    let mut elements = Table { columns, rows }.within(limits);

    let mut baselines: Vec<_> = report.settings.pairs().map(|pair| pair.0).collect();
    baselines.sort_unstable();
    baselines.dedup();
    let baselines = baselines.iter().map(|&index| Names::short(&report.settings.models[index].predicted));
    let mut remark = format!(
        "Each model minus its baseline ({}) on the same rows; lower is better. Equivalent means within ±{}%.",
        listed(baselines, 8),
        trimmed(report.options.margin * 100.0, 6),
    );
    if report.results.iter().any(|result| !result.estimates.has_enough_rows()) {
        remark += " Under 30 rows there is no interval.";
    }
    elements.push(Element::remark(&remark));
    elements
}

fn row(comparison: &Comparison, names: &Names) -> Vec<Cell> {
    let model = names.model(&comparison.actual, &comparison.challenger);
    let tone = match comparison.outcome {
        Standing::Better => Tone::Good,
        Standing::Worse => Tone::Bad,
        Standing::Equivalent | Standing::Inconclusive => Tone::Plain,
    };
    let number = |text: Option<String>| Cell::new(text.as_deref().unwrap_or(UNDEFINED));
    vec![
        Cell::new(if names.several_sets {
            format!("{}, {model}", Names::short(&comparison.set))
        } else {
            model
        }),
        Cell::new(comparison.metric.to_uppercase()),
        Cell::new(comparison.outcome.title()).toned(tone),
        number(comparison.difference.map(|difference| signed(difference, amount))),
        number(comparison.relative_difference.map(|change| signed(change, |change| percent(change, 2)))),
        number(comparison.interval.map(|bounds| interval(bounds, Unit::Target))),
    ]
}
