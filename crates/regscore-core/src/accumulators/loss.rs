use super::{Accumulator, ByGroup, Moments};
use crate::Block;
use crate::block::KERNEL_ROWS;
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

impl ByGroup<MeanLoss> {
    /// Adds each row to the group of its id.
    pub(crate) fn update_rows(&mut self, ids: &[u32], block: Block<'_>) {
        let mut each = [0.0; KERNEL_ROWS];
        for (piece, ids) in block.pieces().zip(ids.chunks(KERNEL_ROWS)) {
            let outside = self.empty.loss.total(piece, &mut each).outside;
            for (row, (&id, &loss)) in ids.iter().zip(&each).enumerate() {
                let group = &mut self[id as usize];
                // A row outside the domain has a loss of 0, and only a look at it alone tells.
                if outside > 0 && loss == 0.0 {
                    group.add(piece.slice(row..row + 1));
                } else {
                    group.total.add(loss);
                }
            }
        }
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
