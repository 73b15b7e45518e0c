use super::{Accumulator, Moments};
use crate::Block;
use crate::losses::Loss;
use crate::sum::Sum;
use crate::value::{Undefined, Value};

/// The weighted total of a pointwise loss.
#[derive(Clone, Debug, PartialEq)]
pub struct MeanLoss {
    pub(crate) loss: Loss,
    pub(crate) total: Sum,
    /// Rows. A state of version 1 knew only whether there were any.
    pub(crate) outside_domain: u64,
}

impl MeanLoss {
    pub fn new(loss: Loss) -> Self {
        Self { loss, total: Sum::default(), outside_domain: 0 }
    }

    /// `moments` must have seen the same rows.
    pub fn mean(&self, moments: &Moments) -> Value {
        if self.outside_domain > 0 {
            Err(Undefined::OutsideDomain)
        } else {
            moments.mean_of(self.total.value())
        }
    }

    /// Gives these rows' total.
    pub(crate) fn add(&mut self, block: Block<'_>) -> f64 {
        let mut added = 0.0;
        for piece in block.pieces() {
            let total = self.loss.total(piece, &mut []);
            self.total.add(total.sum);
            self.outside_domain += total.outside;
            added += total.sum;
        }
        added
    }
}

impl Accumulator for MeanLoss {
    fn update(&mut self, block: Block<'_>) {
        self.add(block);
    }

    fn merge(&mut self, other: &Self) {
        self.total.merge(other.total);
        self.outside_domain += other.outside_domain;
    }
}
