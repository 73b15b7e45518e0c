use std::num::NonZeroUsize;

use regscore_core::OptionalMetric;
use regscore_core::metrics::DEFAULT_METRICS;
use regscore_io::ReadOptions;

use crate::{Error, Input, Result};

/// The rows to score.
#[derive(Clone, Debug)]
pub enum Data {
    /// One set, unless a column or the paths say otherwise; see [`Split`].
    Inputs(Vec<Input>),
    /// A set with no inputs is left out.
    Sets { train: Vec<Input>, valid: Vec<Input>, test: Vec<Input> },
}

impl Data {
    pub(crate) fn named_sets(&self) -> impl Iterator<Item = (&'static str, &[Input])> + Clone {
        let sets = match self {
            Self::Inputs(_) => None,
            Self::Sets { train, valid, test } => {
                Some([("train", &train[..]), ("valid", valid), ("test", test)])
            }
        };
        sets.into_iter().flatten().filter(|(_, inputs)| !inputs.is_empty())
    }

    pub(crate) fn inputs(&self) -> impl Iterator<Item = &Input> + Clone {
        let unnamed = if let Self::Inputs(inputs) = self { &inputs[..] } else { &[] };
        unnamed.iter().chain(self.named_sets().flat_map(|(_, inputs)| inputs))
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Split {
    /// By set words in the paths, or by a column such as `split`; train and test are never pooled.
    #[default]
    Automatic,
    /// One set for each value of this column, trimmed and lower-cased.
    Column(String),
    /// Pool the rows, whatever their columns and paths are called.
    Never,
}

/// Actuals that are kept apart from the predictions.
#[derive(Clone, Debug)]
pub struct Labels {
    pub inputs: Vec<Input>,
    /// The id columns, which both sides have.
    pub on: Vec<String>,
    pub skip_unmatched: bool,
}

/// What a scan reads and keeps. The fields follow the command line's options.
#[derive(Clone, Debug, Default)]
pub struct ScanOptions {
    /// Guessed if empty. One for all predictions, or one for each.
    pub actual: Vec<String>,
    /// Guessed if empty.
    pub predicted: Vec<String>,
    pub weight: Option<String>,
    pub split: Split,
    pub train_value: Option<String>,
    pub skip_missing: bool,
    pub metrics: Vec<OptionalMetric>,
    pub residuals: bool,
    /// Keep the grid that the page's plot of predicted against actual needs.
    pub density: bool,
    pub worst: usize,
    pub show: Vec<String>,
    pub by: Vec<String>,
    pub labels: Option<Labels>,
    /// Record a fingerprint of each input, so that a merge can tell a repeat.
    pub fingerprints: bool,
    /// By default, the cores that the process may use.
    pub threads: Option<NonZeroUsize>,
    pub read: ReadOptions,
}

impl ScanOptions {
    /// Asks for a metric by name. One that every run has, or that was asked for before, is passed over.
    pub fn add_metric(&mut self, name: &str) -> Result<()> {
        // Adjusted R² is not passed over, since without a number of features it would not come.
        let is_default =
            DEFAULT_METRICS.iter().any(|default| default.metric.key.eq_ignore_ascii_case(name.trim()));
        if name.trim().eq_ignore_ascii_case("adjusted_r2") {
            return Err(Error::new("adjusted R² comes with the number of features")
                .hint("Give -k N in place of -m adjusted_r2."));
        }
        if !is_default && self.metrics.iter().all(|asked| asked.metric.key != name.trim()) {
            self.metrics.push(name.parse().map_err(Error::new)?);
        }
        Ok(())
    }

    pub(super) fn check(&self) -> Result<()> {
        const MOST_WORST: usize = 1_000_000;
        let (actuals, models) = (self.actual.len(), self.predicted.len());
        Err(if actuals > 1 && actuals != models {
            Error::new(format!("there are {actuals} of -y and {models} of -p"))
                .hint("Give one -y for all models, or one for each -p.")
        } else if self.worst == 0 && !self.show.is_empty() {
            Error::new("--show adds columns to the worst rows, and none are asked for")
                .hint("Add --worst 10.")
        } else if self.worst > MOST_WORST {
            Error::new(format!("--worst takes at most {MOST_WORST} rows"))
        } else if self.labels.as_ref().is_some_and(|labels| labels.on.is_empty()) {
            Error::new("labels are matched by id, and no id column is named").hint("Add --on COL.")
        } else {
            return Ok(());
        })
    }
}
