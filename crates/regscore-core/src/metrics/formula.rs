//! How an optional metric follows from what a state keeps.

use super::{Loss, OptionalMetric, Undefined, Value, finite};
use crate::Moments;
use crate::accumulators::{MeanLoss, NullDeviance};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Formula {
    Mean(Loss),
    RootMean(Loss),
    /// The share of the rows in which a loss of 0 or 1 is 0.
    ShareWithout(Loss),
    /// The share of the Tweedie deviance that the model explains.
    D2 {
        power: f64,
    },
    /// Likewise of the absolute error, and of the pinball loss.
    D2Absolute,
    D2Pinball {
        quantile: f64,
    },
    Concordance,
    KlingGupta,
    MedianError,
    Spearman,
}

/// What is kept of single rows, up to a limit, and is then sketched.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Sketch {
    Errors,
    Actuals,
    Pairs,
}

impl Formula {
    /// Whether a few sums give it, so that each segment can have it too.
    pub fn is_of_sums(self) -> bool {
        self.sketch().is_none()
    }

    pub(crate) fn sketch(self) -> Option<Sketch> {
        match self {
            Self::MedianError => Some(Sketch::Errors),
            Self::D2Absolute | Self::D2Pinball { .. } => Some(Sketch::Actuals),
            Self::Spearman => Some(Sketch::Pairs),
            _ => None,
        }
    }

    pub(crate) fn loss(self) -> Option<Loss> {
        match self {
            Self::Mean(loss) | Self::RootMean(loss) | Self::ShareWithout(loss) => Some(loss),
            Self::D2 { power } => Some(Loss::Tweedie { power }),
            Self::D2Pinball { quantile } => Some(Loss::Pinball { quantile }),
            _ => None,
        }
    }

    fn null_power(self) -> Option<f64> {
        if let Self::D2 { power } = self { Some(power) } else { None }
    }

    /// All must have seen the same rows.
    pub(crate) fn of_sums<'a>(
        self,
        moments: &Moments,
        mut losses: impl Iterator<Item = &'a MeanLoss>,
        mut null_deviances: impl Iterator<Item = &'a NullDeviance>,
    ) -> Value {
        let sum = losses.find(|sum| Some(sum.loss) == self.loss()).ok_or(Undefined::NotKept);
        match self {
            Self::Mean(_) => sum?.mean(moments),
            Self::RootMean(_) => sum?.mean(moments).map(f64::sqrt),
            // Not 1 less the mean, which would put one row in ten a hair under 10%.
            Self::ShareWithout(_) => moments.mean_of((moments.weight() - sum?.total.value()).max(0.0)),
            Self::D2 { power } => {
                let mean = sum?.mean(moments)?;
                let null = null_deviances.find(|null| null.power == power).ok_or(Undefined::NotKept)?;
                finite(1.0 - mean / null.mean(moments)?)
            }
            Self::Concordance => moments.concordance(),
            Self::KlingGupta => moments.kling_gupta(),
            _ => Err(Undefined::NotKept),
        }
    }
}

/// The accumulators that some metrics need, each once.
#[derive(Clone, Debug, Default)]
pub(crate) struct Kept {
    pub losses: Vec<Loss>,
    /// The Tweedie powers whose deviance about the mean is kept.
    pub null_powers: Vec<f64>,
    pub sketches: Vec<Sketch>,
}

fn add_once<T: PartialEq>(list: &mut Vec<T>, item: Option<T>) {
    list.extend(item.filter(|item| !list.contains(item)));
}

impl Kept {
    pub fn for_metrics(metrics: &[OptionalMetric]) -> Self {
        let mut kept = Self::default();
        for formula in metrics.iter().map(|optional| optional.formula) {
            add_once(&mut kept.losses, formula.loss());
            add_once(&mut kept.null_powers, formula.null_power());
            add_once(&mut kept.sketches, formula.sketch());
        }
        kept
    }

    pub fn has(&self, sketch: Sketch) -> bool {
        self.sketches.contains(&sketch)
    }

    pub fn suffices_for(&self, formula: Formula) -> bool {
        formula.loss().is_none_or(|loss| self.losses.contains(&loss))
            && formula.null_power().is_none_or(|power| self.null_powers.contains(&power))
            && formula.sketch().is_none_or(|sketch| self.has(sketch))
    }
}
