//! The residuals and the error over time, drawn in characters.

use regscore_core::Report;
use regscore_core::report::SetResult;

use super::WIDTH;
use super::text::{paragraph, styled, width};
use crate::output::document::{Names, Tone};
use crate::output::numbers::{amount, share};
use crate::output::plot::{Axis, Histogram, Series, Timeline, Trend, TrendLine, TrendPoint, some_rows};

const MOST_RESULTS: usize = 4;
/// For the labels on the left.
const MARGIN: usize = 11;
const COLUMNS: usize = 64;
const HISTOGRAM_ROWS: usize = 6;
const TIMELINE_ROWS: usize = 4;
const TREND_ROWS: usize = 11;
const EIGHTHS: [char; 9] = [' ', '▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'];

/// The lines of each plot. The training set is plotted only when it is alone.
pub(super) fn all(report: &Report) -> Vec<Vec<String>> {
    let names = Names::new(report);
    let is_wanted =
        |result: &&SetResult| !names.several_sets || Some(&result.set) != report.training_set.as_ref();
    let wanted: Vec<_> = report.results.iter().filter(is_wanted).collect();
    let mut plots = Vec::new();
    for result in wanted.iter().take(MOST_RESULTS) {
        let Some(series) = Series::of(result) else { continue };
        let suffix = names.suffix_of(result);
        plots.push(histogram(series, &suffix, report.settings.weight.is_some()));
        plots.push(trend(series, &suffix));
    }
    if wanted.len() > MOST_RESULTS {
        let remark = format!("Only the first {MOST_RESULTS} of {} results are plotted.", wanted.len());
        plots.push(paragraph(&remark, Tone::Quiet));
    }
    plots
}

fn histogram(series: Series, suffix: &str, weighted: bool) -> Vec<String> {
    let histogram = Histogram::new(&[series], COLUMNS);
    let (shares, peak) = (&histogram.shares[0], histogram.peak(0));
    let bar_width = (COLUMNS / shares.len()).max(1);
    let mut lines = paragraph(&format!("Residual histogram{suffix}"), Tone::Strong);
    lines.extend(bars(shares, (peak, &share(peak)), [bar_width, HISTOGRAM_ROWS]));
    let (ruler, offset) = ruler(histogram.axis, bar_width * shares.len());
    lines.extend(ruler);
    let outside =
        series.portion(histogram.outside[0], weighted).map(|rows| format!(" Off the axis: {rows}."));
    let caption =
        format!("Residual{offset}; above 0 the prediction is too low.{}", outside.unwrap_or_default());
    lines.extend(paragraph(&caption, Tone::Quiet));
    lines
}

/// Upright bars, from zero to a top that has this label.
fn bars(values: &[f64], (top, label): (f64, &str), [bar_width, rows]: [usize; 2]) -> Vec<String> {
    let line = |row: usize| {
        let bar = |&value: &f64| {
            // Rounded up, so that any value shows.
            let eighths = (value / top * (8 * rows) as f64).ceil() as usize;
            std::iter::repeat_n(EIGHTHS[eighths.saturating_sub(8 * row).min(8)], bar_width)
        };
        labelled((row + 1 == rows).then_some(label), &values.iter().flat_map(bar).collect::<String>())
    };
    (0..rows).rev().map(line).collect()
}

/// Of the report's leading result, if its segments are dates.
pub(super) fn timeline(report: &Report) -> Option<Vec<String>> {
    let result = report.leading_result()?;
    let timeline = Timeline::new(report, &[result], COLUMNS)?;
    let mut errors = vec![0.0; timeline.steps];
    timeline.lines[0].iter().for_each(|point| errors[point.step] = point.mae);
    let (top, bar_width) = (errors.iter().copied().fold(0.0, f64::max), COLUMNS / errors.len());
    let title = format!("MAE over {}{}", Names::short(timeline.column), Names::new(report).suffix_of(result));
    let mut lines = paragraph(&title, Tone::Strong);
    lines.extend(bars(&errors, (top, &amount(top)), [bar_width, TIMELINE_ROWS]));
    let (first, last) = (timeline.lines[0].first()?.first, timeline.lines[0].last()?.last);
    let room = (bar_width * errors.len()).saturating_sub(width(first) + 1);
    lines.push(styled(
        &format!("{:MARGIN$}  {} {:>room$}", "", Names::short(first), Names::short(last)),
        Tone::Quiet,
    ));
    Some(lines)
}

fn trend(series: Series, suffix: &str) -> Vec<String> {
    let trend = Trend::new(&[series], 20);
    let line = &trend.lines[0];
    let row_of = |residual| cell(trend.residual.position(residual), TREND_ROWS);
    let column_of = |predicted| cell(trend.predicted.position(predicted), COLUMNS);
    let mut canvas = [[' '; COLUMNS]; TREND_ROWS];
    for (column, [low, high]) in bands(line, column_of) {
        canvas[row_of(low)..=row_of(high)].iter_mut().for_each(|row| row[column] = '░');
    }
    canvas[row_of(0.0)] = ['─'; COLUMNS];
    for point in &line.points {
        let (row, mark) = match (point.wild, point.mean < 0.0) {
            (false, _) => (row_of(point.mean), '●'),
            (true, false) => (TREND_ROWS - 1, '▲'),
            (true, true) => (0, '▼'),
        };
        canvas[row][column_of(point.predicted)] = mark;
    }

    let mut lines = paragraph(&format!("Residual against prediction{suffix}"), Tone::Strong);
    let ticks = trend.residual.ticks(6);
    for (index, row) in canvas.iter().enumerate().rev() {
        let tick = ticks.marks.iter().find(|(position, _)| cell(*position, TREND_ROWS) == index);
        lines.push(labelled(tick.map(|tick| &*tick.1), &row.iter().collect::<String>()));
    }
    let (ruler, offset) = ruler(trend.predicted, COLUMNS);
    lines.extend(ruler);
    let key =
        if line.grouped { "● mean residual of a group of rows, ░ ±1 SD." } else { "● residual." };
    let mut caption = format!("Prediction{offset}. {key}");
    if line.wild_rows() > 0 {
        caption += " ▲▼ holds errors too large for the axis.";
    }
    caption.extend(
        some_rows(line.strays, series.rows).map(|rows| format!(" Predictions off the axis: {rows}.")),
    );
    lines.extend(paragraph(&caption, Tone::Quiet));
    lines
}

/// The spread in each column, filled in between neighbouring groups.
fn bands(line: &TrendLine, column_of: impl Fn(f64) -> usize) -> Vec<(usize, [f64; 2])> {
    let points: Vec<&TrendPoint> = line.points.iter().filter(|point| !point.wild).collect();
    let mut bands: Vec<_> = points.iter().map(|point| (column_of(point.predicted), point.band())).collect();
    for index in 1..if line.grouped { points.len() } else { 0 } {
        let ((start, left), (end, right)) = (bands[index - 1], bands[index]);
        bands.extend((start + 1..end).map(|column| {
            let along = (column - start) as f64 / (end - start) as f64;
            (column, [0, 1].map(|edge| left[edge] + (right[edge] - left[edge]) * along))
        }));
    }
    bands
}

fn cell(position: f64, cells: usize) -> usize {
    ((position * cells as f64) as usize).min(cells - 1)
}

fn labelled(label: Option<&str>, row: &str) -> String {
    let edge = format!("{:>MARGIN$} {}", label.unwrap_or(""), if label.is_some() { '┤' } else { '│' });
    styled(&edge, Tone::Quiet) + row.trim_end()
}

/// The horizontal axis as a line of ticks and a line of labels, and what those labels leave out.
fn ruler(axis: Axis, columns: usize) -> ([String; 2], String) {
    let ticks = axis.ticks((columns / 8).max(5));
    let (mut rule, mut labels) = (vec!['─'; columns], String::new());
    for (position, label) in &ticks.marks {
        let column = cell(*position, columns);
        let start = (MARGIN + 2 + column).saturating_sub(width(label) / 2).min(WIDTH - width(label));
        if start > width(&labels) {
            rule[column] = '┬';
            labels = format!("{labels:start$}{label}");
        }
    }
    let rule = format!("{:MARGIN$} └{}", "", rule.into_iter().collect::<String>());
    ([rule, labels].map(|line| styled(&line, Tone::Quiet)), ticks.offset)
}
