//! Where the error lies: its quantiles, the worst segments and the worst rows.

use regscore_core::accumulators::WorstRow;
use regscore_core::report::{Segment, SetResult};
use regscore_core::wording::{count, counted};
use regscore_core::{Report, Value};

use super::table::left_out;
use super::{Block, Cell, Column, Limits, Names, Section, Table, Tone, Topic};
use crate::output::numbers::{UNDEFINED, amount, amount_within, share, signed, trimmed};
use crate::output::text::listed;

const RANKED_SEGMENTS: usize = 10;

pub(super) fn quantiles(report: &Report, names: &Names, limits: Limits) -> Vec<Block> {
    let mut table = Table { columns: vec![Column::text(names.heading())], rows: Vec::new() };
    for result in &report.results {
        let Some(residuals) = &result.residuals else { continue };
        if table.rows.is_empty() {
            let headings = residuals.quantiles.iter().map(|at| format!("{}%", trimmed(at.share * 100.0, 4)));
            table.columns.extend(headings.map(|heading| Column::numbers(&heading)));
        }
        let cells = residuals.quantiles.iter().map(|quantile| amount(quantile.residual));
        table.rows.push([names.label(result)].into_iter().chain(cells).map(Cell::new).collect());
    }
    table.within(limits)
}

pub(super) fn segments(report: &Report, names: &Names, limits: Limits) -> Vec<Section> {
    let results = report.results.iter().filter(|result| !result.segments.is_empty()).collect();
    let mut sections = for_each(results, limits, |result| {
        let title = format!("Worst segments{}", names.suffix_of(result));
        Section::new(Topic::Segments, &title, ranking(report, result, limits))
    });
    if let Some(last) = sections.last_mut() {
        let key = "Share is of the set's squared error. A positive bias means predictions are too low.";
        last.blocks.push(Block::remark(key));
    }
    sections
}

pub(super) fn worst_rows(report: &Report, names: &Names, limits: Limits) -> Vec<Section> {
    let results = report.results.iter().filter(|result| !result.worst.is_empty()).collect();
    for_each(results, limits, |result| {
        let title = format!("Worst rows{}", names.suffix_of(result));
        Section::new(Topic::Worst, &title, largest_errors(report, result, limits))
    })
}

/// Over the limit it is the first results that go, since those are of the training set.
fn for_each(
    results: Vec<&SetResult>,
    limits: Limits,
    section: impl Fn(&SetResult) -> Section,
) -> Vec<Section> {
    let dropped = results.len().saturating_sub(limits.detailed_results);
    let mut sections: Vec<_> = results[dropped..].iter().map(|result| section(result)).collect();
    if let Some(last) = sections.last_mut() {
        last.blocks.extend(left_out(limits.detailed_results, results.len(), "such tables"));
    }
    sections
}

fn ranking(report: &Report, result: &SetResult, limits: Limits) -> Vec<Block> {
    let min_rows = report.options.min_rows;
    let (ranked, too_small) = result.ranked_segments(min_rows);
    let mut columns = vec![Column::text(&report.settings.by.join(", "))];
    columns.extend(["Rows", "RMSE", "MAE", "Share", "Bias"].map(Column::numbers));
    let rows = ranked.iter().take(RANKED_SEGMENTS).map(|segment| segment_row(segment)).collect();
    let mut blocks = Table { columns, rows }.within(limits);

    let mut omitted = Vec::new();
    if let unshown @ 1.. = ranked.len().saturating_sub(RANKED_SEGMENTS) {
        omitted.push(format!("{} with a lower RMSE", counted(unshown as u64, "segment")));
    }
    if too_small > 0 {
        let (segments, rows) = (counted(too_small as u64, "segment"), counted(min_rows, "row"));
        omitted.push(format!("{segments} under {rows} (--min-rows)"));
    }
    if !omitted.is_empty() {
        let remark = format!("Not shown: {}. --format csv or json has them all.", listed(omitted, 2));
        blocks.push(Block::remark(&remark));
    }
    blocks
}

fn segment_row(segment: &Segment) -> Vec<Cell> {
    let key: Vec<_> = segment.key.iter().map(|value| Names::short(shown(value))).collect();
    let moments = &segment.moments;
    let number = |value: Value| value.unwrap_or(f64::NAN);
    let cells = [
        key.join(", "),
        count(moments.rows()),
        amount(number(moments.rmse())),
        amount(number(moments.mae())),
        segment.error_share.map_or(UNDEFINED.into(), share),
        signed(number(moments.mean_residual()), amount),
    ];
    cells.map(Cell::new).into()
}

fn shown(value: &Option<String>) -> &str {
    match value.as_deref() {
        None => "(null)",
        Some("") => "(empty)",
        Some(text) => text,
    }
}

fn largest_errors(report: &Report, result: &SetResult, limits: Limits) -> Vec<Block> {
    let several_files = report.inputs.len() > 1;
    let mut columns = vec![Column::numbers("Row")];
    columns.extend(several_files.then(|| Column::text("File")));
    columns.extend(["Actual", "Predicted", "Residual"].map(Column::numbers));
    columns.extend(report.settings.show.iter().map(|name| Column::text(name)));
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
    let mut blocks = Table { columns, rows }.within(limits);
    blocks.extend(left_out(limits.worst_rows, result.worst.len(), "rows"));
    blocks
}
