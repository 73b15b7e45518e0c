//! Predicted against actual: a figure for each result, on the same axes and in the same shades.

use regscore_core::report::SetResult;
use regscore_core::wording::{count, counted};

use super::figure::{Figure, circle};
use crate::output::document::Names;
use crate::output::plot::{Axis, DensityPlot, Panel, Square, some_rows};

/// As many as the style sheet has.
const SHADES: usize = 6;
const SMALLEST_RADIUS: f64 = 1.6;
const LARGEST_RADIUS: f64 = 18.0;
/// A hover value for every square would take most of the page's bytes.
const HOVER_BLOCKS_ACROSS: f64 = 16.0;

/// The results are each model's on so many sets.
pub(super) fn figures(results: &[&SetResult], sets: usize) -> Vec<Figure> {
    let Some(densities) = results.iter().map(|result| result.density.as_ref()).collect::<Option<Vec<_>>>()
    else {
        return Vec::new();
    };
    let DensityPlot { axis, panels } = DensityPlot::new(&densities);
    let most_rows = |are_dots: bool| {
        let alike = panels.iter().filter(|panel| panel.side.is_none() == are_dots);
        alike.flat_map(|panel| &panel.squares).map(|square| square.rows).max().unwrap_or(1)
    };
    let figure = |(index, (result, panel)): (usize, (&&SetResult, &Panel))| {
        let series = index % sets;
        let set = if sets > 1 { format!(": {}", Names::short(&result.set)) } else { String::new() };
        let mut figure =
            Figure::new(format!("Predicted against actual{set}"), (axis, "Predicted"), (axis, "Actual"));
        match panel.side {
            Some(side) => shade(&mut figure, series, &panel.squares, (side, most_rows(false)), axis),
            None => dots(&mut figure, series, &panel.squares, most_rows(true), axis),
        }
        figure.draw("guide", figure.line(axis.ends().map(|end| (end, end))), String::new());
        figure.key("guide", "M-7 0H7", "Perfect prediction");
        figure.caption = "Above the line, the prediction is too low.".into();
        figure
            .caption
            .extend(some_rows(panel.outside, result.rows).map(|rows| format!(" Off the axes: {rows}.")));
        figure
    };
    results.iter().zip(&panels).enumerate().map(figure).collect()
}

/// Where rows coincide, a dot's area is in step with their number.
fn dots(figure: &mut Figure, series: usize, points: &[Square], most_rows: u64, axis: Axis) {
    let largest = (2.5 * (most_rows as f64).sqrt()).min(LARGEST_RADIUS);
    let radius = |rows: u64| (largest * (rows as f64 / most_rows as f64).sqrt()).max(SMALLEST_RADIUS);
    for point in points {
        let (place, rows) = ((point.predicted, point.actual), counted(point.rows, "row"));
        let hover =
            format!("Predicted {}, actual {}: {rows}", axis.show(point.predicted), axis.show(point.actual));
        match most_rows {
            1 => figure.dot(series, place, hover),
            _ => {
                figure.draw(format!("dot s{series}"), circle(figure.place(place), radius(point.rows)), hover)
            }
        }
    }
    if most_rows > 1 {
        figure.key(
            format!("dot s{series}"),
            circle((0.0, 0.0), 3.3),
            format!("Area by rows; the largest is {}", count(most_rows)),
        );
    }
}

fn shade(figure: &mut Figure, series: usize, squares: &[Square], (side, most_rows): (f64, u64), axis: Axis) {
    let floors = shade_floors(most_rows);
    for (index, &floor) in floors.iter().enumerate() {
        let rows = floor..floors.get(index + 1).copied().unwrap_or(u64::MAX);
        let alike: Vec<_> = squares.iter().filter(|square| rows.contains(&square.rows)).collect();
        let runs = alike.chunk_by(|a, b| a.actual == b.actual && a.predicted + side == b.predicted);
        let path = runs.map(|run| {
            let Square { predicted, actual, .. } = *run[0];
            figure.rectangle((predicted, actual), (predicted + side * run.len() as f64, actual + side))
        });
        let class = format!("shade{} s{series}", 1 + index * (SHADES - 1) / (floors.len() - 1).max(1));
        figure.draw(&class, path.collect(), String::new());
        let unit = if index + 1 == floors.len() { " rows" } else { "" };
        figure.key(class, "M-6-6h12v12h-12z", format!("{}+{unit}", count(floor)));
    }

    let [low, high] = axis.ends();
    let element = ((high - low) / HOVER_BLOCKS_ACROSS).log2().ceil().exp2().max(side);
    for Square { predicted, actual, rows } in Panel::pooled(squares, element) {
        let range = |from: f64| format!("{} to {}", axis.show(from), axis.show(from + element));
        let hover =
            format!("{}: predicted {}, actual {}", counted(rows, "row"), range(predicted), range(actual));
        figure.draw(
            "probe",
            figure.rectangle((predicted, actual), (predicted + element, actual + element)),
            hover,
        );
    }
}

/// The fewest rows of each shade: round numbers, evenly spaced on a log scale.
fn shade_floors(most: u64) -> Vec<u64> {
    let floor = |shade: usize| {
        let rows = (most as f64).powf(shade as f64 / SHADES as f64).round().max(1.0) as u64;
        rows - rows % 10u64.pow(rows.ilog10())
    };
    let mut floors: Vec<_> = (0..SHADES).map(floor).collect();
    floors.dedup();
    floors
}
