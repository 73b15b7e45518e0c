//! The one value that every output is drawn from. It serialises as the JSON report.
//!
//! Names, keys and messages hold text from the data, unescaped: each output escapes them its own way.

mod build;
mod json;

use serde::Serialize;

use crate::accumulators::{Bin, Density, Distribution, SegmentKey, WorstRow};
use crate::diagnostics::{Comparison, Estimates, Finding, Verdict, keyed_enum};
use crate::gates::GateResult;
use crate::{Metric, Moments, Settings, Unmatched, Value};

/// Choices that don't change what is accumulated, so they can be made anew for a saved state.
#[derive(Clone, Debug, PartialEq)]
pub struct ReportOptions {
    /// Predictors, without the intercept: none, one for all models, or one for each.
    pub features: Vec<u64>,
    /// Two models are equivalent within this fraction of the baseline's value.
    pub margin: f64,
    /// The smallest segment that is ranked, where larger ones exist.
    pub min_rows: u64,
}

impl Default for ReportOptions {
    fn default() -> Self {
        Self { features: Vec::new(), margin: 0.01, min_rows: 30 }
    }
}

impl ReportOptions {
    /// A margin as people type it: `1%` or `0.01`.
    pub fn parse_margin(text: &str) -> Result<f64, String> {
        let (digits, scale) = text.trim().strip_suffix('%').map_or((text, 1.0), |digits| (digits, 100.0));
        let margin = digits.trim().parse::<f64>().ok().map(|number| number / scale);
        margin
            .filter(|margin| (0.0..1.0).contains(margin))
            .ok_or_else(|| "write a margin under 100% with its % sign, as in 1%".into())
    }
}

#[derive(Clone, Debug)]
pub struct Report {
    pub settings: Settings,
    pub options: ReportOptions,
    /// The names of the inputs.
    pub inputs: Vec<String>,
    pub training_set: Option<String>,
    /// For each set, the training one first, a result for each model.
    pub results: Vec<SetResult>,
    pub verdicts: Vec<Verdict>,
    pub comparisons: Vec<Comparison>,
    pub unmatched: Option<Unmatched>,
    pub gates: Vec<GateResult>,
    pub notes: Vec<Note>,
}

/// One model on one set.
#[derive(Clone, Debug)]
pub struct SetResult {
    pub set: String,
    pub actual: String,
    pub predicted: String,
    /// Rows scored.
    pub rows: u64,
    pub skipped: u64,
    /// Rows that MAPE leaves out.
    pub zero_actuals: u64,
    pub features: Option<u64>,
    /// The same metrics, in the same order, in every result of a report.
    pub measurements: Vec<Measurement>,
    pub estimates: Estimates,
    pub findings: Vec<Finding>,
    pub residuals: Option<Residuals>,
    pub density: Option<Density>,
    /// Largest error first; `columns` follow the settings' `show`.
    pub worst: Vec<WorstRow>,
    /// Worst RMSE first; `key` follows the settings' `by`.
    pub segments: Vec<Segment>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Measurement {
    pub metric: Metric,
    pub value: Value,
    /// 95%.
    pub interval: Option<[f64; 2]>,
    pub approximate: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Residuals {
    /// Up to ten groups of about equal weight, which the findings use.
    pub bins: Vec<Bin>,
    pub quantiles: Vec<Quantile>,
    /// Every bin as kept, for plots to group their own way with [`Bin::group`].
    #[serde(skip)]
    pub fine_bins: Vec<Bin>,
    #[serde(skip)]
    pub distribution: Distribution,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Quantile {
    pub share: f64,
    pub residual: f64,
}

/// Its metrics are worked out from `moments` when asked for, since there may be millions of segments.
#[derive(Clone, Debug, PartialEq)]
pub struct Segment {
    pub key: SegmentKey,
    pub moments: Moments,
    /// Of the set's squared error; `None` where that is zero or undefined.
    pub error_share: Option<f64>,
}

keyed_enum! {
    NoteKind {
        EmptySet = ("empty_set", "Empty set"),
        EmptyFile = ("empty_file", "Empty file"),
        TrainOnly = ("train_only", "Training rows only"),
        NoTrainingSet = ("no_training_set", "No training set"),
        Identical = ("identical", "Identical columns"),
        NegativeR2 = ("negative_r2", "Negative R²"),
        LargeMisses = ("large_misses", "Large misses"),
        CollapsedBins = ("collapsed_bins", "Few distinct predictions"),
    }
}

impl NoteKind {
    /// Whether it tells of input that the report leaves out.
    pub fn is_warning(self) -> bool {
        matches!(self, Self::EmptySet | Self::EmptyFile)
    }
}

/// Something worth knowing that is not a finding, and that no gate can fail on.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Note {
    pub kind: NoteKind,
    /// Whole sentences that name the set and, among several, the model.
    pub message: String,
}

impl Report {
    /// The results of each set in turn.
    pub fn sets(&self) -> impl Iterator<Item = &[SetResult]> {
        self.results.chunks(self.settings.models.len().max(1))
    }

    pub fn gates_held(&self) -> bool {
        self.gates.iter().all(|gate| gate.held)
    }
}

impl SetResult {
    /// `None` if the report has no such metric.
    pub fn value(&self, key: &str) -> Option<Value> {
        self.measurements.iter().find(|measured| measured.metric.key == key).map(|measured| measured.value)
    }

    /// The segments to rank, worst first, and how many were left out for having under `min_rows`.
    pub fn ranked_segments(&self, min_rows: u64) -> (Vec<&Segment>, usize) {
        let large: Vec<_> =
            self.segments.iter().filter(|segment| segment.moments.rows() >= min_rows).collect();
        let left_out = self.segments.len() - large.len();
        if large.is_empty() { (self.segments.iter().collect(), 0) } else { (large, left_out) }
    }
}
