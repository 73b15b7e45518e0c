use super::root;
use super::thresholds::{MIN_ROWS, Z_95};
use crate::Summary;

/// The main metrics with their standard errors, which assume independent rows.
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
    pub ln_mae_error: f64,
    pub ln_rmse_error: f64,
    pub ln_unexplained_error: f64,
    pub bias_error: f64,
    pub actual_mean_error: f64,
    pub ln_actual_sd_error: f64,
}

impl Estimates {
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
            ln_mae_error: relative(e2, higher.absolute, mae),
            ln_rmse_error: relative(e4, e2, mse) / 2.0,
            ln_unexplained_error: match mse {
                0.0 => 0.0,
                _ => error(error_kurtosis + actual_kurtosis - 2.0 * e2c2 / mse / variance),
            },
            bias_error: error(e2 - 2.0 * bias * higher.error + bias * bias * ones),
            actual_mean_error: error(c2),
            ln_actual_sd_error: relative(c4, c2, variance) / 2.0,
        }
    }

    pub fn has_enough_rows(&self) -> bool {
        self.effective_rows.round() >= MIN_ROWS
    }

    pub fn r2(&self) -> f64 {
        1.0 - self.unexplained
    }

    /// R² plus `errors` standard errors, taken on the log scale of 1 − R².
    pub fn r2_plus(&self, errors: f64) -> f64 {
        1.0 - self.unexplained * (-errors * self.ln_unexplained_error).exp()
    }

    pub fn bias_z(&self) -> f64 {
        self.bias.abs() / self.bias_error
    }

    /// The 95% interval of `mae`, `rmse` or `r2`.
    pub fn interval(&self, key: &str) -> Option<[f64; 2]> {
        let bounds = [-Z_95, Z_95];
        let interval = match key {
            "mae" => bounds.map(|z| self.mae * (z * self.ln_mae_error).exp()),
            "rmse" => bounds.map(|z| self.rmse * (z * self.ln_rmse_error).exp()),
            "r2" => bounds.map(|z| self.r2_plus(z)),
            _ => return None,
        };
        (self.has_enough_rows() && interval.iter().all(|bound| bound.is_finite())).then_some(interval)
    }
}
