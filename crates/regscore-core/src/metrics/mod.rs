//! What is measured. Each metric is declared once; tables, JSON, gates and help read these lists.

mod formula;

mod named;
mod optional;

use std::borrow::Cow;

pub use formula::Formula;
pub(crate) use formula::{Kept, Sketch};

pub use named::{ComparedLoss, NamedMetric};
pub use optional::{Family, OPTIONAL_METRICS, OptionalMetric};

use crate::Moments;
pub use crate::losses::Loss;
use crate::value::finite;
pub use crate::value::{Undefined, Unit, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    Lower,
    Higher,
    NearZero,
    /// It describes the data, not the model.
    Neither,
}

impl Direction {
    /// Less for a better value.
    pub fn badness(self, value: f64) -> f64 {
        match self {
            Self::Lower | Self::Neither => value,
            Self::Higher => -value,
            Self::NearZero => value.abs(),
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Metric {
    pub key: Cow<'static, str>,
    pub label: Cow<'static, str>,
    pub unit: Unit,
    /// Which way is better.
    pub direction: Direction,
}

/// From the moments and the number of features; `None` where it needs that number and has none.
pub type OfMoments = fn(&Moments, Option<u64>) -> Option<Value>;

/// A metric that every run reports.
pub struct DefaultMetric {
    pub metric: Metric,

    pub formula: OfMoments,
}

const fn declare(
    key: &'static str,
    label: &'static str,
    unit: Unit,
    direction: Direction,
    formula: OfMoments,
) -> DefaultMetric {
    DefaultMetric {
        metric: Metric { key: Cow::Borrowed(key), label: Cow::Borrowed(label), unit, direction },
        formula,
    }
}

#[rustfmt::skip]
pub static DEFAULT_METRICS: [DefaultMetric; 13] = {
    use {Direction::*, Unit::*};
    [
        declare("mae", "MAE", Target, Lower, |m, _| Some(m.mae())),
        declare("mse", "MSE", Derived, Lower, |m, _| Some(m.mse())),
        declare("rmse", "RMSE", Target, Lower, |m, _| Some(m.rmse())),
        declare("max_error", "Max error", Target, Lower, |m, _| Some(m.max_error())),
        declare("mape", "MAPE", Fraction, Lower, |m, _| Some(m.mape())),
        declare("wape", "WAPE", Fraction, Lower, |m, _| Some(m.wape())),
        declare("r2", "R²", Score, Higher, |m, _| Some(m.r2())),
        declare("adjusted_r2", "Adjusted R²", Score, Higher, |m, features| features.map(|k| m.adjusted_r2(k))),
        declare("explained_variance", "Explained variance", Score, Higher, |m, _| Some(m.explained_variance())),
        declare("pearson", "Pearson r", Score, Higher, |m, _| Some(m.pearson())),
        declare("mean_residual", "Mean residual", Target, NearZero, |m, _| Some(m.mean_residual())),
        declare("actual_mean", "Actual mean", Target, Neither, |m, _| Some(m.actual_mean())),
        declare("actual_std", "Actual SD", Target, Neither, |m, _| Some(m.actual_std())),
    ]
};

/// The default metrics of some rows, in the order of [`DEFAULT_METRICS`].
pub fn default_values(
    moments: &Moments,
    features: Option<u64>,
) -> impl Iterator<Item = (&'static Metric, Value)> + Clone {
    DEFAULT_METRICS.iter().filter_map(move |entry| Some((&entry.metric, (entry.formula)(moments, features)?)))
}
