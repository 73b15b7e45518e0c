//! Where the error lies: its quantiles and the worst rows.

use regscore_core::Report;
use regscore_core::accumulators::WorstRow;
use regscore_core::report::SetResult;

use super::table::left_out;
use super::{Cell, Element, Heading, Limits, Names, Section, Table, Tone, Topic};
use crate::output::numbers::{amount, amount_within, signed, trimmed};

pub(super) fn quantiles(report: &Report, names: &Names, limits: Limits) -> Vec<Element> {
    let mut table = Table { columns: vec![Heading::text(names.heading())], rows: Vec::new() };
    for result in &report.results {
        let Some(residuals) = &result.residuals else { continue };
        if table.rows.is_empty() {
            let headings = residuals.quantiles.iter().map(|at| format!("{}%", trimmed(at.share * 100.0, 4)));
            table.columns.extend(headings.map(|heading| Heading::numbers(&heading)));
        }
        let cells = residuals.quantiles.iter().map(|quantile| amount(quantile.residual));
        table.rows.push([names.label(result)].into_iter().chain(cells).map(Cell::new).collect());
    }
    table.within(limits)
}

pub(super) fn worst_rows(report: &Report, names: &Names, limits: Limits) -> Vec<Section> {
    let results = report.results.iter().filter(|result| !result.worst.is_empty()).collect();
    for_each(results, limits, |result: &&SetResult| {
        let title = format!("Worst rows{}", names.suffix_of(result));
        Section::new(Topic::Worst, &title, largest_errors(report, result, limits))
    })
}

/// Over the limit it is the first results that go, since those are of the training set.
pub(super) fn for_each<T>(results: Vec<T>, limits: Limits, section: impl Fn(&T) -> Section) -> Vec<Section> {
    let dropped = results.len().saturating_sub(limits.detailed_results);
    let mut sections: Vec<_> = results[dropped..].iter().map(section).collect();
    if let Some(last) = sections.last_mut() {
        last.elements.extend(left_out(limits, limits.detailed_results, results.len(), "such tables"));
    }
    sections
}

pub fn shown(value: &Option<String>) -> &str {
    match value.as_deref() {
        None => "(null)",
        Some("") => "(empty)",
        Some(text) => text,
    }
}

fn largest_errors(report: &Report, result: &SetResult, limits: Limits) -> Vec<Element> {
    let several_files = report.inputs.len() > 1;
    let mut columns = vec![Heading::numbers("Row")];
    columns.extend(several_files.then(|| Heading::text("File")));
    columns.extend(["Actual", "Predicted", "Residual"].map(Heading::numbers));
    columns.extend(report.settings.show.iter().map(|name| Heading::text(name)));
    let row = |worst: &WorstRow| {
        let residual = worst.residual();
        // Ungrouped, so that it can be pasted into a command.
        let mut cells = vec![Cell::new(worst.row.to_string())];
        cells.extend(several_files.then(|| Cell::new(&worst.file)));
        cells.extend([worst.actual, worst.predicted].map(|value| Cell::new(amount_within(value, residual))));
        cells.push(Cell::new(signed(residual, amount)).toned(Tone::Strong));
        cells.extend(worst.columns.iter().map(|value| Cell::new(shown(value))));
        cells.resize(columns.len(), Cell::new(""));
        cells
    };
    let rows = result.worst.iter().take(limits.worst_rows).map(row).collect();
    let mut elements = Table { columns, rows }.within(limits);
    elements.extend(left_out(limits, limits.worst_rows, result.worst.len(), "rows"));
    elements
}
