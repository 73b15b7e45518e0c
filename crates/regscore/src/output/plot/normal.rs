use distrs::Normal;

use super::span::Span;
use super::{Axis, Series};

const MOST_POINTS: u64 = 41;
/// The plot runs from this quantile to its mirror image.
const THINNEST_TAIL: f64 = 0.001;

/// The residuals' quantiles against the normal distribution's.
pub struct NormalPlot {
    pub normal: Axis,
    pub residual: Axis,
    pub lines: Vec<NormalLine>,
}

pub struct NormalLine {
    /// Only those on the axes.
    pub points: Vec<NormalPoint>,
    /// Two points, as (normal, residual), of the line through the quartiles.
    pub reference: [(f64, f64); 2],
    /// The share of the residuals that lies off the axis.
    pub outside: f64,
}

pub struct NormalPoint {
    pub share: f64,
    pub normal: f64,
    pub residual: f64,
}

impl NormalPlot {
    pub fn new(all: &[Series]) -> Self {
        let points: Vec<_> = all.iter().map(points).collect();
        let normal = Axis::around(Span::of(points.iter().flatten().map(|point| point.normal)));
        let usual = all.iter().zip(&points).flat_map(|(series, points)| {
            let bulk = Span::bulk(|share| series.quantile(share), series.rows, 2.0);
            points.iter().map(|point| point.residual).filter(move |&residual| bulk.contains(residual))
        });
        let residual = Axis::around(Span::of(usual));
        let line = |(series, mut points): (&Series, Vec<NormalPoint>)| {
            points.retain(|point| residual.contains(point.residual));
            let [lower, upper] = [0.25, 0.75].map(|share| series.quantile(share));
            let slope = (upper - lower) / (2.0 * standard_quantile(0.75));
            let [below, within] = residual.ends().map(|end| series.residuals.distribution.share_below(end));
            let reference = normal.ends().map(|z| (z, lower.midpoint(upper) + slope * z));
            NormalLine { points, reference, outside: below + (1.0 - within) }
        };
        Self { normal, residual, lines: all.iter().zip(points).map(line).collect() }
    }
}

fn standard_quantile(share: f64) -> f64 {
    Normal::ppf(share, 0.0, 1.0)
}

/// One for each row while they are few, and then evenly spaced along the normal axis.
fn points(series: &Series) -> Vec<NormalPoint> {
    let rows = series.rows as f64;
    let first = standard_quantile((0.5 / rows).max(THINNEST_TAIL));
    let point = |index: u64| {
        let share = if series.rows <= MOST_POINTS {
            (index as f64 + 0.5) / rows
        } else {
            let even = Normal::cdf(first * (1.0 - 2.0 * index as f64 / (MOST_POINTS - 1) as f64), 0.0, 1.0);
            // At the nearest row, or one row would be drawn as a flat run of points.
            ((even * rows).floor() + 0.5) / rows
        };
        NormalPoint { share, normal: standard_quantile(share), residual: series.quantile(share) }
    };
    (0..series.rows.min(MOST_POINTS)).map(point).collect()
}
