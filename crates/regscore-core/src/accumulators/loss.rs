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
    pub(crate) outside_domain: bool,
}

impl MeanLoss {
    pub fn new(loss: Loss) -> Self {
        Self { loss, total: Sum::default(), outside_domain: false }
    }

    /// `moments` must have seen the same rows.
    pub fn mean(&self, moments: &Moments) -> Value {
        if self.outside_domain { Err(Undefined::OutsideDomain) } else { moments.mean_of(self.total.value()) }
    }
}

impl Accumulator for MeanLoss {
    fn update(&mut self, block: Block<'_>) {
        for piece in block.pieces() {
            match self.loss.total(piece) {
                Some(total) => self.total.add(total),
                None => self.outside_domain = true,
            }
        }
    }

    fn merge(&mut self, other: &Self) {
        self.total.merge(other.total);
        self.outside_domain |= other.outside_domain;
    }
}
