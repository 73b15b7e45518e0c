use serde::Serialize;

use crate::diagnostics::ResultId;

/// One gate on one model and set.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct GateResult {
    /// `None` for a set that has no row to score, and so no result.
    #[serde(skip)]
    pub result: Option<ResultId>,
    /// As typed for a bound; `not KIND` for a verdict or finding.
    pub gate: String,
    pub set: String,
    pub actual: String,
    pub predicted: String,
    pub held: bool,
    pub value: Option<f64>,
    /// What was found: `rmse is 612.3`.
    pub message: String,
}

impl std::fmt::Display for GateResult {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}: {} on {}: {}", self.gate, self.predicted, self.set, self.message)
    }
}
