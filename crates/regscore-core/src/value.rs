//! What a metric's value is: a number in some unit, or the reason that there is none.

use serde::Serialize;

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
    ZeroMean,
    OutsideDomain,
    Overflow,
    Underflow,
    /// In a segment: it needs a sketch, or a state was saved without it there.
    NotKept,
}

impl std::fmt::Display for Undefined {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(match self {
            Self::NoRows => "there are no rows",
            Self::TooFewRows => "it needs more rows than features plus one",
            Self::ConstantTarget => "every actual is the same",
            Self::ConstantPrediction => "every prediction is the same",
            Self::AllActualsZero => "every actual is zero",
            Self::ZeroMean => "the mean of the actuals is zero",
            Self::OutsideDomain => "some actuals or predictions are too low for its logarithm or power",
            Self::Overflow => "the values are too large for 64-bit floats",
            Self::Underflow => "the values are too small to square in 64-bit floats",
            Self::NotKept => "it is not kept for each segment",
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
