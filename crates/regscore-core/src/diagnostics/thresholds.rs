//! Every threshold of every rule. They are conventions; docs/diagnostics.md explains them.

/// Under this many rows (Kish's count, with weights) there are no intervals, findings or verdict.
pub const MIN_ROWS: f64 = 30.0;
/// Standard errors each side of a 95% interval.
pub const Z_95: f64 = 1.959_963_984_540_054;
/// Standard errors at which an effect is clear.
pub const Z_CLEAR: f64 = 3.0;

/// Test over train, for both RMSE and MAE.
pub const GAP_RATIO: f64 = 1.25;
pub const BETTER_RATIO: f64 = 0.8;
/// A gap is overfitting, not mild, if it costs this much R² or reaches this RMSE ratio.
pub const OVERFIT_R2_COST: f64 = 0.05;
pub const OVERFIT_RATIO: f64 = 3.0;
/// The standard error of ln MAE when four equal rows hold all the error. It changes only the advice.
pub const FEW_ROWS_ERROR: f64 = 0.5;
/// Underfitting: both R² under the first, and train R² plus two standard errors under the second.
pub const UNDERFIT_R2: f64 = 0.3;
pub const UNDERFIT_R2_BOUND: f64 = 0.4;
/// Target shift: the mean moves by this many train SDs, or the SD by this factor.
pub const SHIFT_OF_MEAN: f64 = 0.25;
pub const SHIFT_OF_SD: f64 = 1.5;
/// New bias: its share of the rise in MSE.
pub const NEW_BIAS_SHARE: f64 = 0.25;

pub const WORSE_THAN_MEAN_R2: f64 = -0.05;
/// The mean residual over the RMSE.
pub const BIAS_SHARE: f64 = 0.2;
/// The share of the MSE that a line, or a curve beyond it, must hold.
pub const PATTERN_SHARE: f64 = 0.1;
pub const Z_SCALE: f64 = 3.5;
/// χ² at p = 0.001, for 1 to 8 degrees of freedom.
pub const CHI_SQUARED: [f64; 8] = [10.828, 13.816, 16.266, 18.467, 20.515, 22.458, 24.322, 26.124];
/// Funnel: the share of predictions at each end, and the ratios of their MAE and their SD.
pub const FUNNEL_END: f64 = 0.3;
pub const FUNNEL_MAE_RATIO: f64 = 2.0;
pub const FUNNEL_SD_RATIO: f64 = 1.5;
/// RMSE over MAE; normal errors give 1.25.
pub const OUTLIER_RATIO: f64 = 1.6;

/// Residual bins are reported in one group for this many rows, within these bounds.
pub const ROWS_A_GROUP: f64 = 20.0;
pub const GROUPS: std::ops::RangeInclusive<usize> = 3..=10;

/// Stretches count as dependent where they differ by this much more than expected: 5%, one-sided.
pub const Z_DEPENDENT: f64 = 1.645;
/// Beside groups, their standard error must also be this many times that of the groups.
pub const BEYOND_GROUPS: f64 = 2.0;
/// An error this many times the baseline's fails the gate `worse` if independent rows would show it.
pub const FAR_WORSE: f64 = 1.1;
/// The most runs in which any of some equal models is called worse than the best.
pub const FALSE_WINNERS: f64 = 0.05;

/// A note on large misses needs this RMSE over MAE; or this kurtosis, with so few rows behind the MSE.
pub const LARGE_MISS_RATIO: f64 = 2.5;
pub const HEAVY_KURTOSIS: f64 = 15.0;
pub const FEW_DECIDING_ROWS: f64 = 50.0;

/// A slice's squared error beyond the usual, as a share of the set's.
pub const SLICE_EXCESS: f64 = 0.005;
/// A slice's RMSE over that of the other rows; and for a regression, its MSE over the baseline's there.
pub const SLICE_RATIO: f64 = 1.2;
pub const SLICE_SETBACK: f64 = 1.1;
/// The most runs that report a slice where the errors depend on no feature.
pub const FALSE_SLICES: f64 = 0.05;
/// A slice is no surprise if the size of its predictions accounts for this share of its excess.
pub const EXPECTED_SHARE: f64 = 0.75;

/// A share is miscalibrated if it is off its level by this many points, or by this part of the way from
/// its level to the nearer of 0 and 1.
pub const CALIBRATION_GAP: f64 = 0.03;
pub const CALIBRATION_PART: f64 = 0.15;
