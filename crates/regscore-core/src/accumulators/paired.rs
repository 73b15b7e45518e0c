use fearless_simd::{Level, dispatch, prelude::*};

use crate::Block;
use crate::block::KERNEL_ROWS;
use crate::sum::{Sum, root};
use crate::terms::sum_terms;

/// Row-by-row differences in loss between two models: challenger minus baseline.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Paired {
    pub(crate) absolute: Differences,
    pub(crate) squared: Differences,
}

/// Σwd, Σw²d and Σw²d². These need no centring: they cancel only where the differences are all
/// alike, and there the interval is a point either way.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Differences(pub [Sum; 3]);

impl Paired {
    /// `challenger` holds its predictions for the rows of `baseline`.
    pub fn update(&mut self, baseline: Block<'_>, challenger: &[f64]) {
        for (piece, challenger) in baseline.pieces().zip(challenger.chunks(KERNEL_ROWS)) {
            let sums = dispatch!(Level::new(), simd => {
                sum_terms(simd, [piece.actual, piece.predicted, challenger], piece.weights, #[inline(always)] |[y, old, new], w| {
                    let (old, new) = ((y - old).abs(), (y - new).abs());
                    let absolute = (new - old) * w;
                    let squared = absolute * (new + old);
                    [absolute, absolute * w, absolute * absolute, squared, squared * w, squared * squared]
                })
            });
            self.absolute
                .0
                .iter_mut()
                .chain(&mut self.squared.0)
                .zip(sums)
                .for_each(|(sum, value)| sum.add(value));
        }
    }

    pub fn merge(&mut self, other: &Self) {
        for (mine, theirs) in [(&mut self.absolute, &other.absolute), (&mut self.squared, &other.squared)] {
            mine.0.iter_mut().zip(theirs.0).for_each(|(sum, other)| sum.merge(other));
        }
    }
}

impl Differences {
    /// The mean difference and its standard error, given Σw and Σw² of the same rows.
    pub fn estimate(&self, weight: f64, squared_weight: f64) -> (f64, f64) {
        let [total, first, second] = self.0.map(Sum::value);
        let mean = total / weight;
        (mean, root(second - 2.0 * mean * first + mean * mean * squared_weight) / weight)
    }
}
