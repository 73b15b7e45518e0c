//! Conditions that a report must meet. They fail closed: without evidence a gate fails, and one that
//! would check nothing is an error.

mod bound;
mod judge;
mod parse;

use crate::advice::Message;
use crate::diagnostics::{FindingKind, VerdictKind};
use crate::metrics::NamedMetric;
pub use crate::report::GateResult;
use crate::report::QuantileMeasure;
use crate::{Opt, OptionalMetric, ReportOptions, Settings, say};

/// ```
/// use regscore_core::gates::Gate;
/// assert!(Gate::require("test.rmse<=600").is_ok());
/// assert!(Gate::require("mape<5").is_err()); // 5% or 500%?
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Gate {
    text: String,
    /// Without one, every set but the training one.
    set: Option<String>,
    test: Check,
}

#[derive(Clone, Debug, PartialEq)]
enum Check {
    Bound(Bound),
    Verdict(VerdictKind),
    Gap,
    /// Than the baseline, on the loss behind the ranking metric.
    Worse,
    Finding(FindingKind),
}

#[derive(Clone, Debug, PartialEq)]
struct Bound {
    quantity: Quantity,
    over: Over,
    operator: &'static str,
    limit: Limit,
    /// Whether to show values as percentages.
    in_percent: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Limit {
    Fixed(f64),
    /// The baseline's value, plus this share of its size, plus this amount.
    Baseline {
        share: f64,
        amount: f64,
    },
}

/// Whose value a bound reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Over {
    Set,
    EachSegment,
    MeanOfSegments,
}

#[derive(Clone, Debug, PartialEq)]
enum Quantity {
    Metric(NamedMetric),
    Count(&'static str),
    Ratio(&'static str),
    /// With its name as typed.
    OfQuantiles(String, QuantileMeasure),
}

impl Gate {
    /// The optional metric that a scan must keep for this gate.
    pub fn needed_metric(&self) -> Option<&OptionalMetric> {
        match &self.test {
            Check::Bound(Bound { quantity: Quantity::Metric(named), .. }) => named.optional(),
            _ => None,
        }
    }

    fn needs_baseline(&self) -> bool {
        matches!(self.test, Check::Worse | Check::Bound(Bound { limit: Limit::Baseline { .. }, .. }))
    }

    fn reads_quantiles(&self) -> bool {
        matches!(
            self.test,
            Check::Finding(FindingKind::Miscalibrated)
                | Check::Bound(Bound { quantity: Quantity::OfQuantiles(..), .. })
        )
    }

    pub fn needs_residuals(&self) -> bool {
        matches!(self.test, Check::Finding(kind) if kind.needs_residuals())
    }

    /// An error if the gate reads what a run lacks, such as a baseline or segments.
    pub fn check_run(&self, settings: &Settings, options: &ReportOptions) -> Result<(), Message> {
        let baseline = || Opt::Baseline.with_placeholder("MODEL|STATE");
        let has_rivals =
            settings.model_column.is_some() || settings.targets().iter().any(|models| models.len() > 1);
        let problem = match &self.test {
            Check::Bound(bound) if bound.quantity.key() == "adjusted_r2" && options.features.is_empty() => {
                say!("adjusted R² needs the number of features. Add ", Opt::Features.with_placeholder("N"))
            }
            _ if self.reads_quantiles() && settings.quantiles.is_empty() => {
                say!("there are no quantiles. Score them with ", Opt::Quantile.with_text("auto"))
            }
            Check::Bound(Bound { quantity: Quantity::OfQuantiles(_, measure), .. })
                if let Some(problem) = measure.lacking_in(settings) =>
            {
                say!(problem)
            }
            Check::Bound(bound) if bound.over != Over::Set && settings.by.is_empty() => {
                say!("there are no segments. Score the data with ", Opt::By.with_placeholder("COLUMN"))
            }
            Check::Bound(Bound { limit: Limit::Baseline { .. }, .. }) if options.baseline.is_none() => {
                say!("there is no baseline. Add ", baseline())
            }
            Check::Worse if options.baseline.is_none() && !has_rivals => {
                say!("there is one model, and nothing to compare it with. Add ", baseline())
            }
            Check::Worse if options.rank.compared_loss().is_none() => say!(
                format!(
                    "{} is no mean of losses, so a change in it can't be tested. Choose another with ",
                    options.rank.metric().key
                ),
                Opt::Rank
            ),
            Check::Finding(FindingKind::Overlap) if !settings.groups.iter().any(|group| group.keeps_keys) => {
                say!(
                    "it takes a training set, another set, and the column to look in. Score them with ",
                    Opt::Group.with_placeholder("COLUMN")
                )
            }
            _ => return Ok(()),
        };
        Err(self.checks_nothing(problem))
    }

    /// An error if the gate would check nothing in a report of these sets.
    pub fn check_sets(&self, sets: &[&str], training: Option<&str>) -> Result<(), Message> {
        let needs_verdict = matches!(
            self.test,
            Check::Verdict(_)
                | Check::Gap
                | Check::Finding(FindingKind::Overlap)
                | Check::Bound(Bound { quantity: Quantity::Ratio(_), .. })
        );
        let problem = match self.set.as_deref() {
            Some(set) if !sets.contains(&set) => {
                say!(format!("there is no set called {set:?}. The sets are {}", sets.join(", ")))
            }
            _ if needs_verdict && training.is_none() => say!(
                "there is no training set to compare with. Give one with ",
                Opt::Train,
                ", or name it with ",
                Opt::TrainValue
            ),
            Some(set) if needs_verdict && Some(set) == training => {
                say!("the training set is not compared with itself. Name another set")
            }
            None if sets.iter().all(|&set| Some(set) == training) => {
                let advice = say!("the only set is the training one. Add ", Opt::Test);
                match training {
                    Some(set) if !needs_verdict => {
                        advice.then(format!(", or start the gate with \"{set}.\""))
                    }
                    _ => advice,
                }
            }
            _ => return Ok(()),
        };
        Err(self.checks_nothing(problem))
    }

    fn checks_nothing(&self, problem: Message) -> Message {
        say!(format!("the gate '{}' would check nothing: ", self.text), problem, ".")
    }
}

impl Quantity {
    fn key(&self) -> &str {
        match self {
            Self::Count(key) | Self::Ratio(key) => key,
            Self::Metric(named) => &named.metric().key,
            Self::OfQuantiles(key, _) => key,
        }
    }
}
