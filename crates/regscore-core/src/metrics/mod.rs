//! What is measured. Each metric is declared once; tables, JSON, gates and help read these lists.

mod elementary;
mod loss;
mod optional;
mod tweedie;

use std::borrow::Cow;

use serde::Serialize;

pub use loss::Loss;
pub use optional::{Declaration, Formula, OPTIONAL_METRICS, OptionalMetric};
pub(crate) use tweedie::Tweedie;

use crate::Moments;

/// A finite number, or the reason that there is none.
pub type Value = Result<f64, Undefined>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Undefined {
    NoRows,
    TooFewRows,
    ConstantTarget,
    ConstantPrediction,
    AllActualsZero,
    OutsideDomain,
    Overflow,
    Underflow,
}

impl std::fmt::Display for Undefined {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(match self {
            Self::NoRows => "there are no rows",
            Self::TooFewRows => "it needs more rows than features plus one",
            Self::ConstantTarget => "every actual is the same",
            Self::ConstantPrediction => "every prediction is the same",
            Self::AllActualsZero => "every actual is zero",
            Self::OutsideDomain => "some actuals or predictions are too low for its logarithm or power",
            Self::Overflow => "the values are too large for 64-bit floats",
            Self::Underflow => "the values are too small to square in 64-bit floats",
        })
    }
}

impl std::error::Error for Undefined {}

pub(crate) fn finite(value: f64) -> Value {
    if value.is_finite() { Ok(value) } else { Err(Undefined::Overflow) }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unit {
    /// The target's own.
    Target,
    /// Squared, logarithmic or otherwise derived from the target's.
    Derived,
    /// A fraction in JSON and gates, a percentage in tables.
    Fraction,
    /// At most 1, which is perfect.
    Score,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    Lower,
    Higher,
    NearZero,
    /// It describes the data, not the model.
    Neither,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Metric {
    pub key: Cow<'static, str>,
    pub label: Cow<'static, str>,
    pub unit: Unit,
    /// Which way is better.
    pub direction: Direction,
}

/// A metric that every run reports.
pub struct DefaultMetric {
    pub metric: Metric,
    /// From the moments and the number of features; `None` where it needs that number and has none.
    pub formula: fn(&Moments, Option<u64>) -> Option<Value>,
}

const fn declare(
    key: &'static str,
    label: &'static str,
    unit: Unit,
    direction: Direction,
    formula: fn(&Moments, Option<u64>) -> Option<Value>,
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
