//! How an optional metric follows from what a state keeps.

use super::{Loss, OptionalMetric, Undefined, Value, finite};
use crate::Moments;
use crate::accumulators::{MeanLoss, NullDeviance};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Formula {
    Mean(Loss),
    RootMean(Loss),
    /// The share of the Tweedie deviance that the model explains.
    D2 {
        power: f64,
    },
    MedianError,
}

impl Formula {
    /// Whether a few sums give it, so that each segment can have it too.
    pub fn is_of_sums(self) -> bool {
        self != Self::MedianError
    }

    pub(crate) fn loss(self) -> Option<Loss> {
        match self {
            Self::Mean(loss) | Self::RootMean(loss) => Some(loss),
            Self::D2 { power } => Some(Loss::Tweedie { power }),
            Self::MedianError => None,
        }
    }

    /// All must have seen the same rows.
    pub(crate) fn of_sums<'a>(
        self,
        moments: &Moments,
        mut losses: impl Iterator<Item = &'a MeanLoss>,
        mut null_deviances: impl Iterator<Item = &'a NullDeviance>,
    ) -> Value {
        let mean =
            losses.find(|sum| Some(sum.loss) == self.loss()).ok_or(Undefined::NotKept)?.mean(moments)?;
        match self {
            Self::RootMean(_) => Ok(mean.sqrt()),
            Self::D2 { power } => {
                let null = null_deviances.find(|null| null.power == power).ok_or(Undefined::NotKept)?;
                finite(1.0 - mean / null.mean(moments)?)
            }
            _ => Ok(mean),
        }
    }
}

/// The accumulators that some metrics need, each once.
#[derive(Clone, Debug, Default)]
pub(crate) struct Kept {
    pub losses: Vec<Loss>,
    /// The Tweedie powers whose deviance about the mean is kept.
    pub null_powers: Vec<f64>,
    pub median: bool,
}

impl Kept {
    pub fn for_metrics(metrics: &[OptionalMetric]) -> Self {
        let mut kept = Self::default();
        for formula in metrics.iter().map(|optional| optional.formula) {
            match formula.loss() {
                Some(loss) if !kept.losses.contains(&loss) => kept.losses.push(loss),
                Some(_) => {}
                None => kept.median = true,
            }
            if let Formula::D2 { power } = formula
                && !kept.null_powers.contains(&power)
            {
                kept.null_powers.push(power);
            }
        }
        kept
    }

    pub fn suffices_for(&self, formula: Formula) -> bool {
        let has_loss = formula.loss().map_or(self.median, |loss| self.losses.contains(&loss));
        match formula {
            Formula::D2 { power } => has_loss && self.null_powers.contains(&power),
            _ => has_loss,
        }
    }
}
