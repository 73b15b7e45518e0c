//! The error over time, with a line for each result.

use regscore_core::Report;
use regscore_core::report::SetResult;
use regscore_core::wording::counted;

use super::figure::{Figure, symbol};
use crate::output::document::Names;
use crate::output::numbers::amount;
use crate::output::plot::{Axis, Timeline};

const MOST_STEPS: usize = 130;
/// More would hide the line.
const MOST_DOTS: usize = 40;

pub(super) fn figure(report: &Report, names: &Names, results: &[&SetResult]) -> Option<Figure> {
    let Timeline { column, steps, lines } = Timeline::new(report, results, MOST_STEPS)?;
    let (points, column) = (|| lines.iter().flatten(), Names::short(column));
    let (time, top) =
        (Axis::between(0.0, steps as f64 - 1.0), 1.08 * points().map(|point| point.mae).fold(0.0, f64::max));
    let mut figure =
        Figure::new("Error over time".into(), (time, ""), (Axis::up_to(top), "Average error (MAE)"));
    let nearest =
        |share: f64| points().min_by_key(|point| point.step.abs_diff((share * steps as f64) as usize));
    // A date is long, and a time of day longer.
    let shares: &[f64] =
        if points().all(|point| point.first.len() <= 10) { &[0.08, 0.36, 0.64, 0.9] } else { &[0.2, 0.75] };
    let mut ticks: Vec<_> = shares
        .iter()
        .filter_map(|&share| nearest(share))
        .map(|point| (point.step as f64, Names::short(point.first)))
        .collect();
    ticks.dedup_by(|later, earlier| later.0 - earlier.0 < steps as f64 / 5.0);
    figure.label_x(&column, ticks.into_iter());

    for (index, (line, result)) in lines.iter().zip(results).enumerate() {
        let places = line.iter().map(|point| (point.step as f64, point.mae));
        figure.draw(format!("line s{index}"), figure.line(places.clone()), String::new());
        if line.len() <= MOST_DOTS {
            places.for_each(|place| figure.dot(index, place, String::new()));
        }
        figure.key(format!("dot s{index}"), symbol(index, (0.0, 0.0)), names.label(result));
    }
    for step in 0..steps {
        let Some(any) = points().find(|point| point.step == step) else { continue };
        let mut hover = Names::short(any.first);
        hover.extend((any.last != any.first).then(|| format!(" to {}", Names::short(any.last))));
        for (line, result) in lines.iter().zip(results) {
            let point = line.iter().find(|point| point.step == step);
            hover.extend(point.map(|point| {
                format!("\n{}: {} on {}", names.label(result), amount(point.mae), counted(point.rows, "row"))
            }));
        }
        figure.draw("probe", figure.rectangle((step as f64 - 0.5, 0.0), (step as f64 + 0.5, top)), hover);
    }
    if points().any(|point| point.first != point.last) {
        figure.caption = "Each point takes in several neighbouring dates.".into();
    }
    Some(figure)
}
