use std::collections::BTreeMap;

use regscore_core::accumulators::{Density, DensityCell};

use super::Axis;
use super::span::Span;

/// Up to this many distinct points, each is drawn by itself.
const MOST_DOTS: usize = 400;
/// A plot is from half this many squares across to this many, where the data are that fine.
const MOST_SQUARES: f64 = 96.0;
/// Heavy tails make the grid coarse; the axis then reaches further rather than show a few elements.
const FEWEST_SQUARES: f64 = 24.0;

/// Actual against predicted for several sets, with one scale for both axes of them all.
pub struct DensityPlot {
    pub axis: Axis,
    pub panels: Vec<Panel>,
}

pub struct Panel {
    /// The side of the squares, or `None` if they are single points.
    pub side: Option<f64>,
    pub squares: Vec<Square>,
    /// Rows off the axes.
    pub outside: u64,
}

/// By its lowest corner.
pub type Square = DensityCell;

impl DensityPlot {
    pub fn new(all: &[&Density]) -> Self {
        let spans = all.iter().flat_map(|density| {
            let coordinates: [fn(&Square) -> f64; 2] = [|cell| cell.predicted, |cell| cell.actual];
            coordinates.map(|coordinate| {
                let counts = density.cells.iter().map(|cell| (coordinate(cell), cell.rows));
                let bulk = Span::bulk_of_counts(counts.collect(), 1.0);
                let room = bulk.widened((FEWEST_SQUARES * density.side - bulk.width()).max(0.0));
                let held = Span::of(density.cells.iter().map(coordinate).filter(|&at| room.contains(at)));
                // The side of a cell that is a single point is no measure of the data.
                [held.low, held.high + if density.cells.len() > MOST_DOTS { density.side } else { 0.0 }]
            })
        });
        let span = Span::of(spans.flatten());
        // A dot for many rows is large, and needs room.
        let has_large_dots = all.iter().any(|density| {
            density.cells.len() <= MOST_DOTS && density.cells.iter().any(|cell| cell.rows > 10)
        });
        let axis = Axis::around(if has_large_dots { span.widened(0.04 * span.width()) } else { span });
        // One side for all, so that a shade means the same in each.
        let shaded = all.iter().filter(|density| density.cells.len() > MOST_DOTS);
        // A power of two, so that each square is a whole number of the grid's cells.
        let side = shaded
            .map(|density| density.side)
            .fold((axis.span.width() / MOST_SQUARES).log2().ceil().exp2(), f64::max);
        Self { axis, panels: all.iter().map(|density| Panel::new(density, axis, side)).collect() }
    }
}

impl Panel {
    fn new(density: &Density, axis: Axis, side: f64) -> Self {
        let on_axes = |cell: &&Square| axis.contains(cell.predicted) && axis.contains(cell.actual);
        let (squares, outside): (Vec<Square>, Vec<Square>) = density.cells.iter().partition(on_axes);
        let outside = outside.iter().map(|cell| cell.rows).sum();
        if density.cells.len() <= MOST_DOTS {
            return Self { side: None, squares, outside };
        }

        Self { side: Some(side), squares: Self::pooled(&squares, side), outside }
    }

    /// The same rows in squares of a larger side.
    pub fn pooled(squares: &[Square], side: f64) -> Vec<Square> {
        let mut pooled = BTreeMap::new();
        for square in squares {
            let place = [square.actual, square.predicted].map(|corner| (corner / side).floor() as i64);
            *pooled.entry(place).or_default() += square.rows;
        }
        let square = |([up, across], rows): ([i64; 2], u64)| Square {
            predicted: across as f64 * side,
            actual: up as f64 * side,
            rows,
        };
        pooled.into_iter().map(square).collect()
    }
}
