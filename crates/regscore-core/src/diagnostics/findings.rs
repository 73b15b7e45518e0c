//! Findings that need only the moments.

use serde::Serialize;

use super::thresholds::*;
use super::{Estimates, keyed_enum};
use crate::wording::{percent, score, significant};

keyed_enum! {
    FindingKind {
        WorseThanMean = ("worse_than_mean", "Worse than the mean"),
        Bias = ("bias", "Bias"),
        Scale = ("scale", "Wrong scale"),
        Curve = ("curve", "Missed curve"),
        Funnel = ("funnel", "Funnel"),
        Outliers = ("outliers", "Outliers"),
        Overlap = ("overlap", "Overlap"),
        Miscalibrated = ("miscalibrated", "Miscalibrated"),
    }
}

impl FindingKind {
    pub fn needs_residuals(self) -> bool {
        !matches!(self, Self::WorseThanMean | Self::Bias | Self::Overlap | Self::Miscalibrated)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Finding {
    pub kind: FindingKind,
    /// The evidence, in the target's units, and one next step.
    pub message: String,
}

pub(crate) fn overall_findings(set: &Estimates) -> Vec<Finding> {
    let mut findings = Vec::new();
    if set.r2() <= WORSE_THAN_MEAN_R2 && set.r2_plus(2.0) < 0.0 {
        let message = format!(
            "R² is {}: always predicting this set's mean would give an RMSE of {}, and the model's is {}. \
             Check the pipeline, and for swapped columns.",
            score(set.r2(), 2),
            significant(set.actual_sd, 4),
            significant(set.rmse, 4),
        );
        findings.push(Finding { kind: FindingKind::WorseThanMean, message });
    }
    if set.bias.abs() >= BIAS_SHARE * set.rmse && set.has_clear_bias() {
        let message = format!(
            "Predictions are {}, which makes {} of the MSE. Look for drift or a transform that was not undone, \
             or refit the intercept.",
            describe_bias(set.bias),
            percent(set.bias.powi(2) / set.mse, 2),
        );
        findings.push(Finding { kind: FindingKind::Bias, message });
    }
    findings
}

pub(super) fn describe_bias(bias: f64) -> String {
    format!("too {} by {} on average", if bias > 0.0 { "low" } else { "high" }, significant(bias.abs(), 4))
}
