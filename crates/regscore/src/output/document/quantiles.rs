//! The scores of predicted quantiles, and of the intervals that they make.

use regscore_core::Report;
use regscore_core::diagnostics::FindingKind;
use regscore_core::report::{QuantileScores, SetResult};
use regscore_core::wording::{counted, level_percent, listed};

use super::{Cell, Element, Heading, Limits, Names, Table, Tone};
use crate::output::numbers::{UNDEFINED, amount, share};

/// Beyond this many rows in all, single quantiles are left to the whole report.
const MOST_LEVELS: usize = 12;

pub(super) fn elements(report: &Report, names: &Names, limits: Limits) -> Vec<Element> {
    let scored: Vec<_> =
        report.results.iter().filter_map(|result| Some((result, result.quantiles.as_ref()?))).collect();
    let is_named = names.several_sets || names.several_models;
    let table = |first: &str, others: &[&str]| {
        let texts = is_named.then(|| names.heading()).into_iter().chain([first]).map(Heading::text);
        Table {
            columns: texts.chain(others.iter().map(|heading| Heading::numbers(heading))).collect(),
            rows: Vec::new(),
        }
    };
    let row = |result: &SetResult, cells: Vec<Cell>| {
        is_named.then(|| Cell::new(names.label(result))).into_iter().chain(cells).collect()
    };
    let mut intervals = table("Interval", &["Coverage", "95% interval", "Width", "Winkler"]);
    let mut levels = table("Quantile", &["Level", "At or under", "Pinball"]);
    for &(result, scores) in &scored {
        let is_off = result.findings.iter().any(|finding| finding.kind == FindingKind::Miscalibrated);
        for interval in &scores.intervals {
            let is_outside =
                interval.coverage_interval.is_some_and(|[low, high]| !(low..=high).contains(&interval.level));
            let ends =
                interval.coverage_interval.map_or(UNDEFINED.into(), |ends| ends.map(share).join(" to "));
            let texts = [
                format!("{}%", level_percent(interval.level)),
                share(interval.coverage),
                ends,
                amount(interval.width),
                amount(interval.winkler),
            ];
            let mut cells = Vec::from(texts.map(Cell::new));
            cells[1].tone = if is_off && is_outside { Tone::Caution } else { Tone::Strong };
            intervals.rows.push(row(result, cells));
        }
        for level in &scores.levels {
            let texts = [
                Names::short(&level.column),
                format!("{}%", level_percent(level.level)),
                share(level.below),
                amount(level.pinball),
            ];
            levels.rows.push(row(result, texts.map(Cell::new).into()));
        }
    }
    if limits.is_brief && levels.rows.len() > MOST_LEVELS && !intervals.rows.is_empty() {
        levels.rows.clear();
    }
    let mut elements = intervals.within(limits);
    elements.extend(levels.within(limits));
    if scored.is_empty() {
        return elements;
    }
    let means = scored
        .iter()
        .map(|(result, scores)| format!("{}{}", amount(scores.mean_pinball), names.suffix_of(result)));
    let levels_of = |scores: &QuantileScores| Vec::from_iter(scores.levels.iter().map(|one| one.level));
    let are_alike = scored.iter().all(|(_, scores)| levels_of(scores) == levels_of(scored[0].1));
    let reading = if are_alike {
        "For it and for Winkler, lower is better"
    } else {
        "These are over other levels, so they don't compare"
    };
    elements.push(Element::remark(&format!("Mean pinball loss: {}. {reading}.", listed(means, 8))));
    let crossed: Vec<_> = (scored.iter().filter(|(_, scores)| scores.crossed > 0))
        .map(|(result, scores)| format!("{}{}", counted(scores.crossed, "row"), names.suffix_of(result)))
        .collect();
    if !crossed.is_empty() {
        elements.push(Element::remark(&format!(
            "Quantiles are out of order in {}, and are scored as given.",
            listed(crossed, 8)
        )));
    }
    elements
}
