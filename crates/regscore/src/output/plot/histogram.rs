use super::axis::round_step;
use super::span::Span;
use super::{Axis, Series};

/// The residuals of several series in the same bins.
pub struct Histogram {
    pub axis: Axis,
    /// One more than there are bins.
    pub edges: Vec<f64>,
    /// For each series, its share in each bin.
    pub shares: Vec<Vec<f64>>,
    /// For each series, its share in no bin.
    pub outside: Vec<f64>,
}

impl Histogram {
    /// Bins of a round width, one of them centred on zero, so that whole numbers fall evenly.
    pub fn new(all: &[Series], most_bins: usize) -> Self {
        let bulks =
            all.iter().flat_map(|series| Span::bulk(|at| series.quantile(at), series.rows, 0.5).ends());
        let span = Span::of(bulks.chain([0.0])).opened();
        let rows = all.iter().map(|series| series.rows).min().unwrap_or(0);
        let bins = (1.5 * (rows as f64).sqrt()).max(10.0).min(most_bins as f64 - 2.0);
        let width = round_step(span.width() / bins);
        let [first, last] = span.ends().map(|end| (end / width + 0.5).floor() as i64);
        let edges: Vec<_> = (first..=last + 1).map(|index| (index as f64 - 0.5) * width).collect();

        let (mut shares, mut outside) = (Vec::new(), Vec::new());
        for series in all {
            let below = edges.iter().map(|&edge| series.residuals.distribution.share_below(edge));
            let below: Vec<_> = below.map(|share| if share.is_finite() { share } else { 0.0 }).collect();
            shares.push(below.windows(2).map(|pair| (pair[1] - pair[0]).max(0.0)).collect());
            outside.push(below[0] + (1.0 - below[below.len() - 1]));
        }
        Self { axis: Axis { span: Span::of(edges.iter().copied()).opened() }, edges, shares, outside }
    }

    /// The share in the fullest bin of a series.
    pub fn peak(&self, series: usize) -> f64 {
        self.shares[series].iter().copied().fold(0.0, f64::max)
    }
}
