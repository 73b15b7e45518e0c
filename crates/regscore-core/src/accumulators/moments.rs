use super::Accumulator;
use super::summarise;
use crate::Block;
use crate::kernels::Level;
use crate::sum::{Mean, Sum};
use crate::value::{Undefined, Value, finite};

/// A mean of squares below this has lost digits to underflow.
const SMALLEST_SQUARE: f64 = 1e-300;

/// Weighted sums to second order: all that the default metrics need.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Moments {
    pub(crate) rows: u64,
    pub(crate) zero_actuals: u64,
    pub(crate) weight: Sum,
    /// Of the rows whose actual is not zero, like `relative_error`.
    pub(crate) nonzero_weight: Sum,
    pub(crate) error: Sum,
    pub(crate) absolute_error: Sum,
    pub(crate) squared_error: Sum,
    pub(crate) relative_error: Sum,
    pub(crate) largest_error: f64,
    pub(crate) absolute_actual: Sum,
    pub(crate) actual_mean: Mean,
    pub(crate) predicted_mean: Mean,
    /// Sums of squares and products about the means. Exactly zero for a constant column.
    pub(crate) actual_spread: Sum,
    pub(crate) predicted_spread: Sum,
    pub(crate) joint_spread: Sum,
}

impl Accumulator for Moments {
    fn update(&mut self, block: Block<'_>) {
        for piece in block.pieces() {
            self.merge(&summarise::<false>(Level::new(), piece).0);
        }
    }

    /// Chan's formulas: each spread gains a term for the distance between the two means.
    #[inline]
    fn merge(&mut self, other: &Self) {
        if other.rows == 0 {
            return;
        }
        if self.rows == 0 {
            return self.clone_from(other);
        }
        let (weight, other_weight) = (self.weight(), other.weight());
        let (share, other_share) = (weight / (weight + other_weight), other_weight / (weight + other_weight));
        let actual_gap = other.actual_mean.minus(self.actual_mean);
        let predicted_gap = other.predicted_mean.minus(self.predicted_mean);
        for (spread, other, between) in [
            (&mut self.actual_spread, other.actual_spread, actual_gap * actual_gap),
            (&mut self.predicted_spread, other.predicted_spread, predicted_gap * predicted_gap),
            (&mut self.joint_spread, other.joint_spread, actual_gap * predicted_gap),
        ] {
            spread.add(other.value() + between * (weight * other_share));
        }
        self.actual_mean = self.actual_mean.pooled(share, other.actual_mean, other_share);
        self.predicted_mean = self.predicted_mean.pooled(share, other.predicted_mean, other_share);
        self.rows += other.rows;
        self.zero_actuals += other.zero_actuals;
        self.weight.merge(other.weight);
        self.nonzero_weight.merge(other.nonzero_weight);
        self.error.merge(other.error);
        self.absolute_error.merge(other.absolute_error);
        self.squared_error.merge(other.squared_error);
        self.relative_error.merge(other.relative_error);
        self.absolute_actual.merge(other.absolute_actual);
        self.largest_error = self.largest_error.max(other.largest_error);
    }
}

impl Moments {
    pub fn rows(&self) -> u64 {
        self.rows
    }

    /// Rows that MAPE leaves out.
    pub fn zero_actuals(&self) -> u64 {
        self.zero_actuals
    }

    /// The total weight; without weights, the rows.
    pub fn weight(&self) -> f64 {
        self.weight.value()
    }

    /// The weighted sums of the actuals and of the predictions.
    pub fn totals(&self) -> [f64; 2] {
        [self.actual_mean, self.predicted_mean].map(|mean| mean.value() * self.weight())
    }

    pub fn mae(&self) -> Value {
        self.mean_of(self.absolute_error.value())
    }

    pub fn mse(&self) -> Value {
        let mse = self.mean_of(self.squared_error.value())?;
        if mse < SMALLEST_SQUARE && self.largest_error > 0.0 { Err(Undefined::Underflow) } else { Ok(mse) }
    }

    pub fn rmse(&self) -> Value {
        self.mse().map(f64::sqrt)
    }

    pub fn max_error(&self) -> Value {
        self.any_rows().and(finite(self.largest_error))
    }

    /// A fraction, over the rows whose actual is not zero.
    pub fn mape(&self) -> Value {
        self.any_nonzero_actual()?;
        finite(self.relative_error.value() / finite(self.nonzero_weight.value())?)
    }

    pub fn wape(&self) -> Value {
        self.any_nonzero_actual()?;
        finite(self.absolute_error.value() / finite(self.absolute_actual.value())?)
    }

    pub fn r2(&self) -> Value {
        self.unexplained().map(|unexplained| 1.0 - unexplained)
    }

    /// `features` does not count the intercept.
    pub fn adjusted_r2(&self, features: u64) -> Value {
        if self.rows <= features.saturating_add(1) {
            return Err(Undefined::TooFewRows);
        }
        finite(1.0 - self.unexplained()? * (self.rows - 1) as f64 / (self.rows - features - 1) as f64)
    }

    pub fn explained_variance(&self) -> Value {
        let spread = self.varying(self.actual_spread, Undefined::ConstantTarget)?;
        // Var(y) − Var(y − p), without the rounding of y − p when the two lie far apart.
        let explained = 2.0 * self.joint_spread.value() - self.predicted_spread.value();
        finite(explained / spread).map(|share| share.min(1.0))
    }

    pub fn pearson(&self) -> Value {
        let actual = self.varying(self.actual_spread, Undefined::ConstantTarget)?;
        let predicted = self.varying(self.predicted_spread, Undefined::ConstantPrediction)?;
        let product = actual * predicted;
        let scale = if product.is_normal() { product.sqrt() } else { actual.sqrt() * predicted.sqrt() };
        finite(self.joint_spread.value() / scale).map(|r| r.clamp(-1.0, 1.0))
    }

    /// Lin's concordance.
    pub fn concordance(&self) -> Value {
        let spread = finite(self.actual_spread.value() + self.predicted_spread.value())?;
        let bias = self.weight() * self.mean_residual()?.powi(2);
        let all = self.varying((spread + bias).into(), Undefined::ConstantTarget)?;
        finite(2.0 * self.joint_spread.value() / all).map(|concordance| concordance.clamp(-1.0, 1.0))
    }

    /// Kling and Gupta's efficiency, in its form of 2009.
    pub fn kling_gupta(&self) -> Value {
        let correlation = self.pearson()?;
        let spread = self.predicted_spread.value().sqrt() / self.actual_spread.value().sqrt();
        // No more than this is what rounding leaves of a mean of zero.
        if self.actual_mean()?.abs() <= 1e-14 * self.absolute_actual.value() / self.weight() {
            return Err(Undefined::ZeroMean);
        }
        finite(
            1.0 - (correlation - 1.0).hypot(spread - 1.0).hypot(self.mean_residual()? / self.actual_mean()?),
        )
    }

    /// Positive where the model predicts too low.
    pub fn mean_residual(&self) -> Value {
        self.mean_of(self.error.value())
    }

    pub fn actual_mean(&self) -> Value {
        self.any_rows().and(finite(self.actual_mean.value()))
    }

    /// The population form: the RMSE of always predicting the mean.
    pub fn actual_std(&self) -> Value {
        self.actual_variance().map(f64::sqrt)
    }

    pub(crate) fn actual_variance(&self) -> Value {
        match self.varying(self.actual_spread, Undefined::ConstantTarget) {
            Err(Undefined::ConstantTarget) => Ok(0.0),
            spread => self.mean_of(spread?),
        }
    }

    /// 1 − R².
    pub(crate) fn unexplained(&self) -> Value {
        finite(self.squared_error.value() / self.varying(self.actual_spread, Undefined::ConstantTarget)?)
    }

    /// A weighted total over these rows, as a mean.
    pub(crate) fn mean_of(&self, total: f64) -> Value {
        self.any_rows()?;
        finite(total / finite(self.weight())?)
    }

    fn varying(&self, spread: Sum, constant: Undefined) -> Value {
        match self.mean_of(spread.value())? {
            variance if variance >= SMALLEST_SQUARE => Ok(spread.value()),
            // Differences this small square to zero, so a zero proves nothing.
            variance if variance > 0.0 || self.is_vanishing() => Err(Undefined::Underflow),
            _ => Err(constant),
        }
    }

    fn is_vanishing(&self) -> bool {
        let magnitude = self.absolute_actual.value() / self.weight();
        magnitude > 0.0 && magnitude < SMALLEST_SQUARE.sqrt()
    }

    fn any_rows(&self) -> Result<(), Undefined> {
        if self.rows == 0 { Err(Undefined::NoRows) } else { Ok(()) }
    }

    fn any_nonzero_actual(&self) -> Result<(), Undefined> {
        self.any_rows()?;
        if self.zero_actuals == self.rows { Err(Undefined::AllActualsZero) } else { Ok(()) }
    }
}
