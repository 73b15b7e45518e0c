use super::thresholds::{MIN_ROWS, Z_95};
use super::{Dependence, StandardError, root};
use crate::Summary;
use crate::accumulators::Clusters;
use crate::accumulators::clusters::ERROR;
use crate::losses::Loss;

/// The main metrics with their standard errors.
///
/// What is undefined is NaN here, so that no rule that compares it can fire.
#[derive(Clone, Copy, Debug)]
pub struct Estimates {
    /// Kish's count; without weights, the rows.
    pub effective_rows: f64,
    pub mae: f64,
    pub mse: f64,
    pub rmse: f64,
    /// 1 − R².
    pub unexplained: f64,
    pub bias: f64,
    pub actual_mean: f64,
    pub actual_sd: f64,
    /// mean(e⁴) / MSE².
    pub kurtosis: f64,
    pub ln_mae_error: StandardError,
    pub ln_rmse_error: StandardError,
    pub ln_unexplained_error: StandardError,
    pub bias_error: StandardError,
    pub actual_mean_error: StandardError,
    pub ln_actual_sd_error: StandardError,
}

impl Estimates {
    /// For many independent rows.
    pub fn new(summary: &Summary) -> Self {
        let moments = &summary.moments;
        let [mae, mse, unexplained, bias, variance, actual_mean] = [
            moments.mae(),
            moments.mse(),
            moments.unexplained(),
            moments.mean_residual(),
            moments.actual_variance(),
            moments.actual_mean(),
        ]
        .map(|value| value.unwrap_or(f64::NAN));
        let higher = summary.higher.about(moments.actual_mean.pivot, moments.actual_mean.correction);
        let ([ones, _, c2, _, c4], [e2, _, e2c2]) = (higher.actual, higher.squared_by_actual);
        // The sandwich form: √Σw²(x − x̄)² / Σw, for x each row's term of the mean.
        let error = |squares: f64| root(squares) / moments.weight();
        let relative = |second: f64, first: f64, mean: f64| {
            if mean == 0.0 { 0.0 } else { error(second / mean / mean - 2.0 * first / mean + ones) }
        };
        // Fourth powers that underflowed would pass for an interval of no width.
        let intact = |sum: f64, square: f64| if square == 0.0 || sum.is_normal() { sum } else { f64::NAN };
        let (e4, c4) = (intact(higher.fourth, mse), intact(c4, variance));
        let (error_kurtosis, actual_kurtosis) = (e4 / mse / mse, c4 / variance / variance);
        Self {
            effective_rows: moments.weight().powi(2) / ones,
            mae,
            mse,
            rmse: mse.sqrt(),
            unexplained,
            bias,
            actual_mean,
            actual_sd: variance.sqrt(),
            kurtosis: error_kurtosis / ones,
            ln_mae_error: StandardError::normal(relative(e2, higher.absolute, mae)),
            ln_rmse_error: StandardError::normal(relative(e4, e2, mse) / 2.0),
            ln_unexplained_error: StandardError::normal(match mse {
                0.0 => 0.0,
                _ => error(error_kurtosis + actual_kurtosis - 2.0 * e2c2 / mse / variance),
            }),
            bias_error: StandardError::normal(error(e2 - 2.0 * bias * higher.error + bias * bias * ones)),
            actual_mean_error: StandardError::normal(error(c2)),
            ln_actual_sd_error: StandardError::normal(relative(c4, c2, variance) / 2.0),
        }
    }

    /// With room for few rows, heavy tails, and rows that err alike.
    pub(crate) fn allowing_for(self, summary: &Summary, dependence: &Dependence<'_>) -> Self {
        let (rows, tails) = (self.effective_rows - 1.0, self.tail_degrees(summary));
        let widen = |error: StandardError, degrees: f64, totals: &dyn Fn(&Clusters) -> Option<Vec<f64>>| {
            dependence.widen(StandardError { degrees, ..error }, totals)
        };
        let over =
            |totals: Vec<f64>, mean: f64| totals.into_iter().map(|total| total / mean).collect::<Vec<_>>();
        let squared = |clusters: &Clusters, mean| Some(over(clusters.totals(Loss::Squared)?, mean));
        let spread = |clusters: &Clusters, mean| over(clusters.actuals_about(self.actual_mean).1, mean);
        let variance = self.actual_sd.powi(2);
        Self {
            ln_mae_error: widen(self.ln_mae_error, rows, &|of| {
                Some(over(of.totals(Loss::Absolute)?, self.mae))
            }),
            ln_rmse_error: widen(self.ln_rmse_error, tails, &|of| squared(of, 2.0 * self.mse)),
            ln_unexplained_error: widen(self.ln_unexplained_error, tails, &|of| {
                Some(squared(of, self.mse)?.iter().zip(spread(of, variance)).map(|(e, c)| e - c).collect())
            }),
            bias_error: widen(self.bias_error, rows, &|of| Some(of.each(ERROR))),
            actual_mean_error: widen(self.actual_mean_error, rows, &|of| {
                Some(of.actuals_about(self.actual_mean).0)
            }),
            ln_actual_sd_error: widen(self.ln_actual_sd_error, rows, &|of| Some(spread(of, 2.0 * variance))),
            ..self
        }
    }

    /// Satterthwaite's degrees for the variance of e²: 2 over the sum of each row's squared share of
    /// it. Where they are few, the largest error makes nearly all of that sum.
    fn tail_degrees(&self, summary: &Summary) -> f64 {
        let excess = summary.moments.largest_error.powi(2) / self.mse - 1.0;
        let share = (excess / self.effective_rows / (2.0 * self.ln_rmse_error.size)).powi(2);
        if share > 0.0 {
            (2.0 / share.min(1.0).powi(2)).min(self.effective_rows - 1.0)
        } else {
            self.effective_rows - 1.0
        }
    }

    /// How many independent rows these are worth, by the interval that their dependence widens most.
    pub(crate) fn independent_rows(&self, narrow: &Self) -> f64 {
        let sizes =
            |of: &Self| [of.ln_mae_error, of.ln_rmse_error, of.ln_unexplained_error].map(|error| error.size);
        let shares = sizes(narrow).into_iter().zip(sizes(self)).map(|(narrow, wide)| (narrow / wide).powi(2));
        self.effective_rows * shares.fold(1.0, f64::min)
    }

    pub fn has_enough_rows(&self) -> bool {
        self.effective_rows.round() >= MIN_ROWS
    }

    pub fn r2(&self) -> f64 {
        1.0 - self.unexplained
    }

    /// R² plus `errors` standard errors, taken on the log scale of 1 − R².
    pub fn r2_plus(&self, errors: f64) -> f64 {
        1.0 - self.unexplained * (-self.ln_unexplained_error.reach(errors)).exp()
    }

    pub fn has_clear_bias(&self) -> bool {
        self.bias_error.shows(self.bias)
    }

    /// The 95% interval of `mae`, `rmse` or `r2`.
    pub fn interval(&self, key: &str) -> Option<[f64; 2]> {
        let bounds = [-Z_95, Z_95];
        let interval = match key {
            "mae" => bounds.map(|z| self.mae * self.ln_mae_error.reach(z).exp()),
            "rmse" => bounds.map(|z| self.rmse * self.ln_rmse_error.reach(z).exp()),
            "r2" => bounds.map(|z| self.r2_plus(z)),
            _ => return None,
        };
        (self.has_enough_rows() && interval.iter().all(|bound| bound.is_finite())).then_some(interval)
    }
}
