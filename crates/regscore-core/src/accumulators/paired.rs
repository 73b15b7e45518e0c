use serde::{Deserialize, Serialize};

use crate::Block;
use crate::kernels::sum_terms;
use crate::sum::Sum;

/// Row-by-row differences in loss between two models: challenger minus baseline.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Paired {
    pub(crate) absolute: Differences,
    pub(crate) squared: Differences,
}

/// Σwd, Σw²d and Σw²d². These need no centring: they cancel only where the differences are all
/// alike, and there the interval is a point either way.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Differences([Sum; 3]);

impl Paired {
    /// `challenger` holds its predictions for the rows of `baseline`.
    pub fn update(&mut self, baseline: Block<'_>, challenger: &[f64]) {
        const ROWS: usize = crate::block::KERNEL_ROWS;
        let (mut absolute, mut squared) = ([0.0; ROWS], [0.0; ROWS]);
        for (piece, challenger) in baseline.pieces().zip(challenger.chunks(ROWS)) {
            let rows = piece.actual.iter().zip(piece.predicted).zip(challenger);
            for (((y, old), new), (absolute, squared)) in rows.zip(absolute.iter_mut().zip(&mut squared)) {
                let (old, new) = ((y - old).abs(), (y - new).abs());
                (*absolute, *squared) = (new - old, (new - old) * (new + old));
            }
            self.absolute.add(&absolute[..piece.len()], piece.weights);
            self.squared.add(&squared[..piece.len()], piece.weights);
        }
    }

    pub fn merge(&mut self, other: &Self) {
        for (mine, theirs) in [(&mut self.absolute, &other.absolute), (&mut self.squared, &other.squared)] {
            mine.0.iter_mut().zip(theirs.0).for_each(|(sum, other)| sum.merge(other));
        }
    }
}

impl Differences {
    fn add(&mut self, differences: &[f64], weights: Option<&[f64]>) {
        let rows = Block::new(differences, weights.unwrap_or(differences));
        let sums = if weights.is_some() {
            [
                sum_terms(rows, |d, w| w * d),
                sum_terms(rows, |d, w| w * w * d),
                sum_terms(rows, |d, w| (w * d).powi(2)),
            ]
        } else {
            let total = sum_terms(rows, |d, _| d);
            [total, total, sum_terms(rows, |d, _| d * d)]
        };
        self.0.iter_mut().zip(sums).for_each(|(sum, value)| sum.add(value));
    }

    /// The mean difference and its standard error, given Σw and Σw² of the same rows.
    pub fn estimate(&self, weight: f64, squared_weight: f64) -> (f64, f64) {
        let [total, first, second] = self.0.map(Sum::value);
        let mean = total / weight;
        (mean, crate::diagnostics::root(second - 2.0 * mean * first + mean * mean * squared_weight) / weight)
    }
}
