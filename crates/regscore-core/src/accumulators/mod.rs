//! Mergeable states, one a file. How they are saved is the business of [`crate::wire`].

mod actual_spread;
mod actuals;
mod bins;
pub(crate) mod buckets;
mod by_group;
pub(crate) mod clusters;
mod distinct;
mod grid;
mod grouped;
mod histogram;
mod largest_relative;
mod loss;
mod median;
mod moments;
mod null_deviance;
mod paired;
mod quantiles;
mod ranked_pairs;
mod scattered;
mod stretches;
mod summary;
mod two_passes;
mod worst;

pub use actual_spread::ActualSpread;
pub use actuals::{Actuals, row_digest};
pub use bins::{Bin, PredictionBins};
pub use by_group::ByGroup;
pub use clusters::{Clusters, GROUP_CLUSTERS};
pub use distinct::{DistinctKeys, MOST_EXACT_GROUPS, SharedKeys};
pub use grid::{Density, DensityCell, Grid};
pub use grouped::{Grouped, Move, Run};
pub use histogram::{Distribution, ResidualHistogram};
pub use largest_relative::LargestRelative;
pub use loss::MeanLoss;
pub use median::MedianError;
pub use moments::Moments;
pub use null_deviance::NullDeviance;
pub use paired::Paired;
pub(crate) use paired::{Differences, pairs_among};
pub use quantiles::{Hits, QuantileState, QuantileSums};
pub(crate) use quantiles::{ShareOfRows, Term, intervals_of};
pub use ranked_pairs::RankedPairs;
pub(crate) use scattered::OpenMoments;
pub use stretches::Stretches;
pub(crate) use stretches::{MOST_STRETCHES, Order, few_and_long};
pub use summary::{HigherMoments, Summary};
pub use two_passes::summarise;
pub use worst::{Worst, WorstRow};

use crate::Block;

/// A state over rows. However the rows are split, merging the parts in order gives the state of
/// the whole, up to rounding.
pub trait Accumulator {
    fn update(&mut self, block: Block<'_>);

    /// Takes in the rows that `other` saw. Both must have been made with the same parameters.
    fn merge(&mut self, other: &Self);
}

/// A part of the state that a run may not have asked for.
impl<A: Accumulator> Accumulator for Option<A> {
    fn update(&mut self, block: Block<'_>) {
        if let Some(part) = self {
            part.update(block);
        }
    }

    fn merge(&mut self, other: &Self) {
        if let (Some(part), Some(other)) = (self, other) {
            part.merge(other);
        }
    }
}

impl<A: Accumulator> Accumulator for Vec<A> {
    fn update(&mut self, block: Block<'_>) {
        self.iter_mut().for_each(|part| part.update(block));
    }

    fn merge(&mut self, other: &Self) {
        self.iter_mut().zip(other).for_each(|(part, other)| part.merge(other));
    }
}
