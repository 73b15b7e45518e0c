use super::summarise;
use super::{Accumulator, Moments};
use crate::Block;
use crate::kernels::Level;
use crate::losses::Tweedie;
use crate::sum::{Mean, Sum};
use crate::value::{Undefined, Value};

/// The Tweedie deviance of always predicting the mean, which D² divides by.
///
/// The mean is unknown until the end, but a deviance is a Bregman divergence and so merges as a
/// variance does: each part's deviance about its own mean, plus that of its mean about the whole's.
#[derive(Clone, Debug, PartialEq)]
pub struct NullDeviance {
    pub(crate) power: f64,
    pub(crate) weight: Sum,
    pub(crate) mean: Mean,
    pub(crate) total: Sum,
}

impl NullDeviance {
    pub fn new(power: f64) -> Self {
        Self { power, weight: Sum::default(), mean: Mean::default(), total: Sum::default() }
    }

    /// `moments` must have seen the same rows.
    pub fn mean(&self, moments: &Moments) -> Value {
        if moments.actual_variance()? == 0.0 {
            Err(Undefined::ConstantTarget)
        } else if self.power != 0.0 && self.mean.value() <= 0.0 {
            Err(Undefined::OutsideDomain)
        } else {
            moments.mean_of(self.total.value())
        }
    }
}

impl Accumulator for NullDeviance {
    fn update(&mut self, block: Block<'_>) {
        let tweedie = Tweedie::new(self.power);
        for piece in block.pieces() {
            let Moments { weight, actual_mean: mean, .. } = summarise::<false>(Level::new(), piece).0;
            let excess = weight.value() * tweedie.deviance(mean.value(), mean.pivot, mean.correction);
            let total = tweedie.total_about(piece, mean.pivot) - excess;
            self.merge(&Self { power: self.power, weight, mean, total: total.into() });
        }
    }

    fn merge(&mut self, other: &Self) {
        let (weight, other_weight) = (self.weight.value(), other.weight.value());
        if other_weight == 0.0 {
            return;
        }
        if weight == 0.0 {
            return self.clone_from(other);
        }
        let both = weight + other_weight;
        let mean = self.mean.pooled(weight / both, other.mean, other_weight / both);
        let tweedie = Tweedie::new(self.power);
        let between = |part: Mean| tweedie.deviance(part.value(), mean.value(), part.minus(mean));
        self.total.merge(other.total);
        self.total.add(weight * between(self.mean) + other_weight * between(other.mean));
        self.weight.merge(other.weight);
        self.mean = mean;
    }
}
