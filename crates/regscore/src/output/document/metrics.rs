//! The table of metrics, their intervals, and the small print under them.

use regscore_core::metrics::Direction;
use regscore_core::report::{Measurement, SetResult, TargetMean};
use regscore_core::wording::{count, counted, in_unit, times};
use regscore_core::{Filtered, Metric, Report, Undefined};

use super::conclusions::verdict_tone;
use super::{Cell, Element, Heading, Limits, Names, Table, Tone};
use crate::output::numbers::{UNDEFINED, amount, amount_within, interval, without_noise};
use regscore_core::wording::listed;

/// Beyond this, each result takes a row rather than a column.
const MOST_SIDE_BY_SIDE: usize = 6;
const HEADLINE_METRICS: [&str; 3] = ["mae", "rmse", "r2"];

/// One quantity, with a cell for each result.
struct Line {
    label: Cell,
    cells: Vec<Cell>,
    /// Its place among the measurements, if a ratio to the training set makes sense.
    compared: Option<usize>,
}

pub(super) fn elements(report: &Report, names: &Names, limits: Limits, is_brief: bool) -> Vec<Element> {
    if report.results.is_empty() {
        return Vec::new();
    }
    let layout = if report.results.len() <= MOST_SIDE_BY_SIDE { side_by_side } else { a_row_each };
    let mut elements = Vec::new();
    if !is_brief {
        elements.extend(layout(report, names, &lines(&report.results)).within(limits));
        elements.extend(intervals(report, names).within(limits));
    }
    elements.extend(target_means(report, names).within(limits));
    elements.push(if is_brief { sizes(report, limits) } else { sources(report) });
    elements.extend(filters(report));
    elements.extend(report.unmatched.filter(|ids| ids.predictions > 0 || ids.labels > 0).map(|ids| {
        let (predictions, labels) = (counted(ids.predictions, "prediction"), counted(ids.labels, "label"));
        let text = format!("{predictions} with no label and {labels} with no prediction were left out.");
        Element::callout(Tone::Caution, "Unmatched ids", &text)
    }));
    if is_brief {
        return elements;
    }
    if report.results.iter().flat_map(|result| &result.measurements).any(|measured| measured.approximate) {
        elements.push(Element::remark(
            "A value marked ≈ comes from a sketch of the rows, and is good to about three digits.",
        ));
    }
    elements.extend(undefined(report, names));
    elements
}

fn lines(results: &[SetResult]) -> Vec<Line> {
    let counts = |label: &str, number: fn(&SetResult) -> u64| {
        results.iter().any(|result| number(result) > 0).then(|| Line {
            label: Cell::new(label),
            cells: results.iter().map(|result| Cell::new(count(number(result)))).collect(),
            compared: None,
        })
    };
    let mut lines = Vec::new();
    lines.extend(counts("Rows scored", |result| result.rows));
    lines.extend(counts("Rows skipped", |result| result.skipped));
    for (index, Measurement { metric, .. }) in results[0].measurements.iter().enumerate() {
        let tone = if HEADLINE_METRICS.contains(&&*metric.key) { Tone::Strong } else { Tone::Plain };
        let cell = |result: &SetResult| Cell::new(value(&result.measurements[index], result)).toned(tone);
        lines.push(Line {
            label: Cell::new(&metric.label).toned(tone),
            cells: results.iter().map(cell).collect(),
            compared: (metric.direction == Direction::Lower).then_some(index),
        });
        if metric.key == "mape" {
            lines.extend(counts("Zeros not in MAPE", |result| result.zero_actuals));
        }
    }
    lines
}

fn value(measured: &Measurement, result: &SetResult) -> String {
    match measured.value {
        Err(_) => UNDEFINED.into(),
        Ok(mean) if measured.metric.key == "actual_mean" => amount_within(mean, result.estimates.actual_sd),
        Ok(mean) if measured.metric.key == "mean_residual" => {
            amount(without_noise(mean, result.estimates.rmse))
        }
        Ok(value) if measured.approximate => format!("≈{}", in_unit(value, measured.metric.unit)),
        Ok(value) => in_unit(value, measured.metric.unit),
    }
}

fn ratio(line: &Line, result: &SetResult, training: Option<&SetResult>) -> Cell {
    let Some((index, training)) = line.compared.zip(training) else { return Cell::new("") };
    let text = match [result, training].map(|result| result.measurements[index].value) {
        [Ok(value), Ok(base)] if (value / base).is_finite() => times(value / base),
        _ => UNDEFINED.into(),
    };
    Cell::new(text).toned(line.label.tone)
}

fn side_by_side(report: &Report, names: &Names, lines: &[Line]) -> Table {
    let rows = lines.iter().map(|line| vec![line.label.clone()]).collect();
    let mut table = Table { columns: vec![Heading::text("")], rows };
    let mut add = |column: Heading, cell: &dyn Fn(&Line) -> Cell| {
        table.columns.push(column);
        table.rows.iter_mut().zip(lines).for_each(|(row, line)| row.push(cell(line)));
    };
    let models = &report.settings.models;
    for (first, model) in models.iter().enumerate() {
        let grouped = names.several_models && names.several_sets;
        let group = if grouped { names.model(&model.actual, &model.predicted) } else { String::new() };
        let results = report.results.iter().enumerate().skip(first).step_by(models.len());
        for (index, result) in results.clone() {
            let heading = if grouped { Names::short(&result.set) } else { names.label(result) };
            add(Heading::numbers(&heading).under(&group), &|line| line.cells[index].clone());
        }
        for (_, result) in results {
            let Some(training) = report.training_result(result) else { continue };
            let heading = format!("{}/{}", Names::short(&result.set), Names::short(&training.set));
            add(Heading::numbers(&heading).under(&group), &|line| ratio(line, result, Some(training)));
        }
    }
    table
}

fn a_row_each(report: &Report, names: &Names, lines: &[Line]) -> Table {
    let rows = report.results.iter().map(|result| vec![Cell::new(names.label(result))]).collect();
    let mut table = Table { columns: vec![Heading::text(names.heading())], rows };
    let mut add = |column: Heading, cell: &dyn Fn(usize) -> Cell| {
        table.columns.push(column);
        table.rows.iter_mut().enumerate().for_each(|(index, row)| row.push(cell(index)));
    };
    let training = report.training_set.as_deref().filter(|_| !report.verdicts.is_empty());
    if training.is_some() {
        add(Heading::text("Verdict"), &|index| match report.verdict_on(&report.results[index]) {
            Some(verdict) => Cell::new(verdict.kind.title()).toned(verdict_tone(report, verdict.kind)),
            None => Cell::new(""),
        });
    }
    for line in lines {
        add(Heading::numbers(&line.label.text), &|index| line.cells[index].clone());
        if let Some(training) =
            training.filter(|_| line.compared.is_some() && line.label.tone == Tone::Strong)
        {
            let heading = format!("{}/{}", line.label.text, Names::short(training));
            add(Heading::numbers(&heading), &|at| {
                ratio(line, &report.results[at], report.training_result(&report.results[at]))
            });
        }
    }
    table
}

fn intervals(report: &Report, names: &Names) -> Table {
    fn headline(result: &SetResult) -> impl Iterator<Item = &Measurement> {
        result.measurements.iter().filter(|measured| HEADLINE_METRICS.contains(&&*measured.metric.key))
    }
    let mut columns = vec![Heading::text("95% intervals")];
    columns.extend(headline(&report.results[0]).map(|measured| Heading::numbers(&measured.metric.label)));
    let row = |result: &SetResult| {
        let cells = headline(result).map(|measured| {
            measured.interval.map_or(UNDEFINED.into(), |ends| interval(ends, measured.metric.unit))
        });
        [names.label(result)].into_iter().chain(cells).map(Cell::new).collect()
    };
    let known = report.results.iter().filter(|result| headline(result).any(|m| m.interval.is_some()));
    Table { columns, rows: known.map(row).collect() }
}

fn target_means(report: &Report, names: &Names) -> Table {
    let means = report.target_means();
    let is_shown = |metric: &Metric| {
        HEADLINE_METRICS.contains(&&*metric.key)
            || report.settings.metrics.iter().any(|optional| optional.metric == *metric)
    };
    let mut columns = vec![Heading::text(&format!("Mean of {} targets", report.settings.targets().len()))];
    let first = means.iter().take(1).flat_map(|mean| &mean.metrics);
    columns.extend(
        first.filter(|(metric, _)| is_shown(metric)).map(|(metric, _)| Heading::numbers(&metric.label)),
    );
    let row = |mean: &TargetMean| {
        let has_rivals = means.len() > report.sets().count();
        let label = match (has_rivals, names.several_sets) {
            (false, _) => Names::short(&mean.set),
            (true, false) => listed(&mean.predicted, 2),
            (true, true) => format!("{}, {}", Names::short(&mean.set), listed(&mean.predicted, 2)),
        };
        let values = mean.metrics.iter().filter(|(metric, _)| is_shown(metric));
        let texts =
            values.map(|(metric, value)| value.map_or(UNDEFINED.into(), |value| in_unit(value, metric.unit)));
        [label].into_iter().chain(texts).map(Cell::new).collect()
    };
    Table { columns, rows: means.iter().map(row).collect() }
}

/// In place of the table of metrics.
fn sizes(report: &Report, limits: Limits) -> Element {
    let of_set = |set: &[SetResult]| {
        let fullest = set.iter().max_by_key(|result| result.rows).unwrap_or(&set[0]);
        let name = if report.sets().count() > 1 {
            format!(" in {}", Names::short(&fullest.set))
        } else {
            String::new()
        };
        let skipped = if fullest.skipped > 0 {
            format!(" ({} skipped)", count(fullest.skipped))
        } else {
            String::new()
        };
        format!("{}{name}{skipped}", counted(fullest.rows, "row"))
    };
    let weight =
        report.settings.weight.as_deref().map(|name| format!(", weighted by {}", Names::short(name)));
    let targets = report
        .settings
        .targets()
        .into_iter()
        .map(|models| Names::short(&report.settings.models[models[0]].actual));
    Element::remark(&format!(
        "Scored against {}{}: {}. Every metric is in {}.",
        listed(targets, 3),
        weight.unwrap_or_default(),
        listed(report.sets().map(of_set), 3),
        limits.whole_report
    ))
}

fn sources(report: &Report) -> Element {
    let targets = report.settings.models.chunk_by(|a, b| a.actual == b.actual).map(|models| {
        let predicted = listed(models.iter().map(|model| Names::short(&model.predicted)), 8);
        format!("{} (actual), {predicted} (predicted)", Names::short(&models[0].actual))
    });
    let mut parts: Vec<_> = targets.collect();
    parts
        .extend(report.settings.weight.as_deref().map(|weight| format!("{} (weight)", Names::short(weight))));
    let files = match report.inputs.len() {
        0 | 1 => String::new(),
        files if files <= report.sets().count() || report.settings.model_column.is_some() => {
            format!(" From {files} files.")
        }
        files => format!(" Pooled from {} files.", count(files as u64)),
    };
    Element::remark(&format!("Columns: {}.{files}", parts.join("; ")))
}

fn filters(report: &Report) -> Option<Element> {
    let conditions: Vec<_> =
        report.settings.filters.iter().map(|filter| Names::short(&filter.to_string())).collect();
    let Filtered { rows, files } = report.filtered;
    let unopened =
        if files > 0 { format!(", and {} unopened", counted(files, "file")) } else { String::new() };
    let text =
        format!("Only rows where {}: {} left out{unopened}.", listed(&conditions, 8), counted(rows, "row"));
    (!conditions.is_empty()).then(|| Element::remark(&text))
}

/// One remark for each reason.
fn undefined(report: &Report, names: &Names) -> Vec<Element> {
    let mut reasons: Vec<Undefined> = Vec::new();
    for reason in report.results.iter().flat_map(|result| &result.measurements).filter_map(|m| m.value.err())
    {
        if !reasons.contains(&reason) {
            reasons.push(reason);
        }
    }
    let remark = |reason: Undefined| {
        let has_reason = |result: &SetResult, index: usize| result.measurements[index].value == Err(reason);
        let metrics = report.results[0].measurements.iter().enumerate();
        let labels = metrics
            .clone()
            .filter(|(index, _)| report.results.iter().any(|result| has_reason(result, *index)))
            .map(|(_, measured)| &measured.metric.label);
        let places: Vec<_> = (report.results.iter())
            .filter(|result| metrics.clone().any(|(index, _)| has_reason(result, index)))
            .map(|result| names.suffix_of(result).trim_start().to_string())
            .collect();
        let places = if places.len() < report.results.len() {
            format!(" {}", listed(places, 4))
        } else {
            String::new()
        };
        Element::remark(&format!("Undefined{places}: {}, since {reason}.", listed(labels, 12)))
    };
    reasons.into_iter().map(remark).collect()
}
