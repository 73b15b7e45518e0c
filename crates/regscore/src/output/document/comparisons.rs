//! Each model against its baseline. How models compare on their training rows is left to JSON and CSV.

use regscore_core::Report;
use regscore_core::diagnostics::{Comparison, Standing};
use regscore_core::metrics::{Loss, Unit};
use regscore_core::wording::{in_unit, listed, percent};

use super::{Cell, Element, Heading, Limits, Names, Table, Tone};
use crate::output::numbers::{UNDEFINED, signed, trimmed};

const MOST_HEADLINES: usize = 2;

/// With `is_brief`, only on the loss behind the ranking.
pub(super) fn elements(report: &Report, names: &Names, limits: Limits, is_brief: bool) -> Vec<Element> {
    let ranked = report.options.rank.compared_loss().map_or(Loss::Squared, |compared| compared.loss);
    let mut shown: Vec<_> =
        report.held_out().flatten().flat_map(|result| report.comparisons_of(result)).collect();
    let main: Vec<_> = shown.iter().copied().filter(|comparison| comparison.loss == ranked).collect();
    if is_brief {
        shown.clone_from(&main);
    }
    let mut elements = Vec::new();
    if shown.is_empty() {
        return elements;
    }
    if report.options.baseline.is_some() && main.len() <= MOST_HEADLINES {
        elements.extend(main.iter().filter_map(|comparison| headline(report, names, comparison)));
    }
    let (text, numbers) = (Heading::text, Heading::numbers);
    let columns = vec![
        text("Metric"),
        numbers("Baseline"),
        numbers("Model"),
        numbers("Change"),
        numbers("95% interval"),
        text("Outcome"),
    ];
    let rows = shown.iter().map(|comparison| row(report, names, comparison, main.len() > 1)).collect();
    elements.extend(Table { columns, rows }.within(limits));

    let mut baselines: Vec<_> = shown.iter().map(|comparison| Names::short(&comparison.baseline)).collect();
    baselines.sort_unstable();
    baselines.dedup();
    let subject = if main.len() == 1 { Names::short(&main[0].challenger) } else { "each model".into() };
    let mut remark = format!(
        "Of {subject} against {}; lower is better. Equivalent means within ±{}%.",
        listed(baselines, 8),
        trimmed(report.options.margin * 100.0, 6),
    );
    if report.results.iter().any(|result| !result.estimates.has_enough_rows()) {
        remark += " Under 30 rows there is no interval.";
    }
    elements.push(Element::remark(&remark));
    elements
}

/// Of the metric with this key, where the report has it.
pub(super) fn label(report: &Report, key: &str) -> String {
    report.results[0].measurement(key).map_or(key.into(), |measured| measured.metric.label.to_string())
}

fn tone(outcome: Standing) -> Tone {
    match outcome {
        Standing::Better => Tone::Good,
        Standing::Worse => Tone::Bad,
        Standing::Equivalent | Standing::Inconclusive => Tone::Plain,
    }
}

fn change(share: f64) -> String {
    if share.abs() < 1e-12 {
        "0%".into()
    } else if share.is_finite() {
        signed(share, |share| percent(share, 2))
    } else {
        UNDEFINED.into()
    }
}

/// In the ranking metric, of which the comparison is the test.
fn headline(report: &Report, names: &Names, comparison: &Comparison) -> Option<Element> {
    let (result, rank) = (report.result(comparison.result), &report.options.rank);
    let (now, before) = (result.value_of(rank)?, report.baseline_of(result)?.1.value_of(rank)?);
    let relation = match comparison.outcome {
        Standing::Better => "Better than",
        Standing::Worse => "Worse than",
        Standing::Equivalent => "Equivalent to",
        Standing::Inconclusive if comparison.interval.is_none() => "Not tested against",
        Standing::Inconclusive => "No clear change from",
    };
    let title = format!("{relation} {}{}", Names::short(&comparison.baseline), names.suffix_of(result));
    let (label, unit) = (&rank.metric().label, rank.metric().unit);
    let share =
        if unit == Unit::Score { String::new() } else { format!(" ({})", change(now / before - 1.0)) };
    let rows = if report.has_other_rows_than_baseline(result) { ", on other rows" } else { "" };
    let text = format!("{label} went from {} to {}{share}{rows}.", in_unit(before, unit), in_unit(now, unit));
    let tone = if tone(comparison.outcome) == Tone::Plain { Tone::Strong } else { tone(comparison.outcome) };
    Some(Element::callout(tone, &title, &text))
}

fn row(report: &Report, names: &Names, comparison: &Comparison, is_one_of_several: bool) -> Vec<Cell> {
    let result = report.result(comparison.result);
    let mut labels = vec![label(report, &comparison.metric)];
    if is_one_of_several && names.several_models {
        labels.push(names.model(&result.actual, &result.predicted));
    }
    if report.held_out().count() > 1 {
        labels.push(Names::short(&result.set));
    }
    let unit = result.measurement(&comparison.metric).map_or(Unit::Derived, |measured| measured.metric.unit);
    let value = |value: Option<f64>| value.map_or(UNDEFINED.into(), |value| in_unit(value, unit));
    let base = comparison.baseline_value.unwrap_or(f64::NAN);
    let interval =
        comparison.interval.map(|[low, high]| format!("{} to {}", change(low / base), change(high / base)));
    vec![
        Cell::new(labels.join(", ")),
        Cell::new(value(comparison.baseline_value)),
        Cell::new(value(comparison.value)),
        Cell::new(change(comparison.relative_difference.unwrap_or(f64::NAN))),
        Cell::new(interval.as_deref().unwrap_or(UNDEFINED)),
        Cell::new(comparison.outcome.title()).toned(tone(comparison.outcome)),
    ]
}
