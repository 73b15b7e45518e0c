//! The one value that every output is drawn from. It serialises as the JSON report.
//!
//! Names, keys and messages hold text from the data, unescaped: each output escapes them its own way.

mod build;
mod contest;
mod gate_result;
mod json;
mod key_order;
mod lineup;
mod notes;
mod quantiles;
mod segments;
mod slices;
mod target_mean;

use serde::Serialize;

pub use contest::Baseline;
pub use gate_result::GateResult;
pub use key_order::sort_keys;
pub use notes::{Note, NoteKind};
pub use quantiles::{IntervalScores, LevelScores, QuantileMeasure, QuantileScores};
pub use segments::{Segment, SegmentAverage, fetched_ahead};
pub use slices::{Explanation, Profile, Slice, SliceKind, SliceMetrics, Weaknesses};
pub use target_mean::TargetMean;

use crate::accumulators::{Bin, Density, Distribution, WorstRow};
use crate::advice::{Methods, Spelling};
pub use crate::diagnostics::ResultId;
use crate::diagnostics::{Comparison, Estimates, Finding, FindingKind, Overlap, Ranking, Verdict};
use crate::metrics::{Formula, NamedMetric, OfMoments};
use crate::{Filtered, Metric, SetKey, Settings, Unmatched, Value};

/// Choices that don't change what is accumulated, so they can be made anew for a saved state.
#[derive(Clone, Debug)]
pub struct ReportOptions {
    /// Predictors, without the intercept: none, one for all models, or one for each.
    pub features: Vec<u64>,
    /// Two models are equivalent within this fraction of the baseline's value.
    pub margin: f64,
    /// The smallest segment that is ranked, where larger ones exist, or that a gate checks.
    pub min_rows: u64,
    /// What puts models, and the segments of a table, in order.
    pub rank: NamedMetric,
    pub baseline: Option<Baseline>,
    /// The rows are independent, whatever their order and groups suggest.
    pub is_independent: bool,
    /// What the page is called, and what it says that the target is measured in.
    pub title: Option<String>,
    pub unit: Option<String>,
    /// For writing many segments; `None` for every core.
    pub threads: Option<std::num::NonZeroUsize>,
    /// How the report's advice writes options.
    pub spelling: &'static dyn Spelling,
}

impl Default for ReportOptions {
    fn default() -> Self {
        Self {
            features: Vec::new(),
            margin: 0.01,
            min_rows: 30,
            rank: NamedMetric::default(),
            baseline: None,
            is_independent: false,
            title: None,
            unit: None,
            threads: None,
            spelling: &Methods,
        }
    }
}

impl ReportOptions {
    /// A margin as people type it: `1%` or `0.01`.
    pub fn parse_margin(text: &str) -> Result<f64, String> {
        let (digits, scale) = text.trim().strip_suffix('%').map_or((text, 1.0), |digits| (digits, 100.0));
        match digits.trim().parse::<f64>() {
            Ok(number) if (0.0..scale).contains(&number) => Ok(number / scale),
            _ => Err("write a margin under 100% with its % sign, as in 1%".into()),
        }
    }
}

#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Report {
    /// Where a column names the models, `models` has each of its values.
    pub settings: Settings,
    pub options: ReportOptions,
    /// The names of the inputs.
    pub inputs: Vec<String>,
    pub training_set: Option<String>,
    /// Those that have no row to score, and so no results.
    pub empty_sets: Vec<String>,
    /// For each set, the training one first, a result for each model.
    pub results: Vec<SetResult>,
    pub verdicts: Vec<Verdict>,
    /// For each set, one for each target that has several models.
    pub ranking: Vec<Ranking>,
    pub comparisons: Vec<Comparison>,
    /// The report of a baseline that is a saved state.
    pub earlier: Option<Box<Report>>,
    /// Where weak slices were searched for.
    pub explanation: Option<Explanation>,
    pub filtered: Filtered,
    pub unmatched: Option<Unmatched>,
    pub gates: Vec<GateResult>,
    pub notes: Vec<Note>,
}

/// One model on one set.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct SetResult {
    pub id: ResultId,
    /// Where the state has it: its set, and its place among that set's models.
    pub place: (SetKey, usize),
    pub set: String,
    pub actual: String,
    pub predicted: String,
    /// Rows scored.
    pub rows: u64,
    pub skipped: u64,
    /// Rows that MAPE leaves out.
    pub zero_actuals: u64,

    /// The same metrics, in the same order, in every result of a report.
    pub measurements: Vec<Measurement>,
    pub quantiles: Option<QuantileScores>,
    /// Where the predictions are themselves one of the quantiles, its level.
    pub own_level: Option<f64>,
    pub estimates: Estimates,
    pub uncertainty: Uncertainty,
    pub findings: Vec<Finding>,
    /// The other findings that it would have if its rows were independent.
    pub suspected: Vec<FindingKind>,
    /// For each group whose values were kept, unless this is the training set or there is none.
    pub overlap: Vec<Overlap>,
    pub residuals: Option<Residuals>,
    pub density: Option<Density>,
    /// Largest error first; `columns` follow the settings' `show`.
    pub worst: Vec<WorstRow>,
    /// Worst RMSE first; `key` follows the settings' `by`.
    pub segments: Vec<Segment>,
}

/// What a result's intervals allow for.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Uncertainty {
    /// `independent`, `stretches`, `groups`, or `assumed_independent` for a state of version 1.
    pub method: &'static str,
    pub groups: Vec<String>,
    /// How many independent rows its rows are worth.
    pub independent_rows: f64,
    /// False where the rows are sorted, or said to be independent.
    #[serde(skip)]
    pub order_matters: bool,
}

#[derive(Clone, Debug)]
pub struct Measurement {
    pub metric: Metric,
    pub value: Value,
    /// 95%.
    pub interval: Option<[f64; 2]>,
    pub approximate: bool,
    /// Where the run has segments.
    pub segment_average: Option<SegmentAverage>,
    recipe: Recipe,
}

/// How a metric follows from a segment.
#[derive(Clone, Copy, Debug)]
enum Recipe {
    Default { formula: OfMoments, features: Option<u64> },
    Optional(Formula),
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

impl SetResult {
    /// False for a quantile other than the median, whose errors say little about it.
    pub fn is_point(&self) -> bool {
        self.own_level.is_none_or(|level| level == 0.5)
    }
}

impl Report {
    /// The results of each set in turn.
    pub fn sets(&self) -> impl Iterator<Item = &[SetResult]> {
        self.results.chunks(self.settings.models.len().max(1))
    }

    /// The sets outside training, or the training set where it is alone.
    pub fn held_out(&self) -> impl Iterator<Item = &[SetResult]> {
        self.sets().skip(usize::from(self.training_set.is_some() && self.sets().count() > 1))
    }

    pub(crate) fn is_held_out(&self, set: &str) -> bool {
        self.held_out().any(|results| results[0].set == set)
    }

    pub fn held_out_rankings(&self) -> impl Iterator<Item = &Ranking> {
        self.ranking.iter().filter(|ranking| self.is_held_out(&ranking.set))
    }

    /// The best of each of those.
    pub fn winners(&self) -> Vec<ResultId> {
        self.held_out_rankings().map(|ranking| ranking.models[0].result).collect()
    }

    /// The one to speak of first: on the last set outside training, the best model, or the one that meets a baseline.
    pub fn leading_result(&self) -> Option<&SetResult> {
        let set = self.held_out().last()?;
        let Some(ranking) = self.ranking.iter().find(|ranking| ranking.set == set[0].set) else {
            return set.first();
        };
        ranking
            .models
            .iter()
            .map(|model| self.result(model.result))
            .find(|result| !self.is_named_baseline(result))
    }

    pub fn result(&self, id: ResultId) -> &SetResult {
        &self.results[id.set * self.settings.models.len() + id.model]
    }

    /// The same model on the training set, unless the result is on that set itself.
    pub fn training_result(&self, result: &SetResult) -> Option<&SetResult> {
        match self.training_set {
            Some(_) if result.id.set > 0 => self.sets().next()?.get(result.id.model),
            _ => None,
        }
    }

    pub fn verdict_on(&self, result: &SetResult) -> Option<&Verdict> {
        self.verdicts.iter().find(|verdict| verdict.result == result.id)
    }

    /// Those in which the result is the challenger.
    pub fn comparisons_of(&self, result: &SetResult) -> impl Iterator<Item = &Comparison> + use<'_> {
        let id = result.id;
        self.comparisons.iter().filter(move |comparison| comparison.result == id)
    }

    pub fn gates_held(&self) -> bool {
        self.gates.iter().all(|gate| gate.held)
    }
}

impl SetResult {
    /// `None` if the report has no such metric.
    pub fn measurement(&self, key: &str) -> Option<&Measurement> {
        self.measurements.iter().find(|measured| measured.metric.key == key)
    }

    /// `None` if the report has no such metric.
    pub fn value(&self, key: &str) -> Option<Value> {
        Some(self.measurement(key)?.value)
    }

    /// `None` if the report has no such metric.
    pub fn measured(&self, named: &NamedMetric) -> Option<&Measurement> {
        let Some(wanted) = named.optional() else { return self.measurement(&named.metric().key) };
        self.measurements.iter().find(
            |measured| matches!(measured.recipe, Recipe::Optional(formula) if formula == wanted.formula),
        )
    }

    /// `None` also where it is undefined.
    pub fn value_of(&self, named: &NamedMetric) -> Option<f64> {
        self.measured(named)?.value.ok()
    }

    /// The segments to rank, worst first, and how many were left out for having under `min_rows`.
    pub fn ranked_segments(&self, min_rows: u64, by: &Measurement) -> (Vec<&Segment>, usize) {
        let mut ranked: Vec<_> =
            self.segments.iter().filter(|segment| segment.moments().rows() >= min_rows).collect();
        if ranked.is_empty() {
            ranked.extend(&self.segments);
        }
        if by.metric.key != "rmse" {
            let badness = |segment| {
                by.in_segment(segment).map_or(f64::NEG_INFINITY, |value| by.metric.direction.badness(value))
            };
            ranked.sort_by(|a, b| badness(b).total_cmp(&badness(a)));
        }
        let left_out = self.segments.len() - ranked.len();
        (ranked, left_out)
    }
}
