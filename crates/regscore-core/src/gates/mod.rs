//! Conditions that a report must meet. They fail closed: without evidence a gate fails, and one that
//! would check nothing is an error.

mod judge;
mod parse;

use crate::advice::Message;
use crate::diagnostics::{FindingKind, VerdictKind};
use crate::metrics::Unit;
pub use crate::report::GateResult;
use crate::{Opt, OptionalMetric, say};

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
    Finding(FindingKind),
}

#[derive(Clone, Debug, PartialEq)]
struct Bound {
    quantity: Quantity,
    over: Over,
    operator: &'static str,
    limit: f64,
    in_percent: bool,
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
    Default(&'static str, Unit),
    Optional(OptionalMetric),
    Count(&'static str),
    Ratio(&'static str),
}

impl Gate {
    /// The optional metric that a scan must keep for this gate.
    pub fn needed_metric(&self) -> Option<&OptionalMetric> {
        match &self.test {
            Check::Bound(Bound { quantity: Quantity::Optional(optional), .. }) => Some(optional),
            _ => None,
        }
    }

    pub fn needs_residuals(&self) -> bool {
        matches!(self.test, Check::Finding(kind) if kind.needs_residuals())
    }

    /// An error if the gate reads what a run lacks: adjusted R² without the number of features, or
    /// segments where there are none.
    pub fn check_run(&self, has_features: bool, has_segments: bool) -> Result<(), Message> {
        let Check::Bound(bound) = &self.test else { return Ok(()) };
        if bound.quantity.key() == "adjusted_r2" && !has_features {
            let features = Opt::Features.with_placeholder("N");
            return Err(self.checks_nothing(say!("adjusted R² needs the number of features. Add ", features)));
        }
        if bound.over != Over::Set && !has_segments {
            let by = Opt::By.with_placeholder("COLUMN");
            return Err(self.checks_nothing(say!("there are no segments. Score the data with ", by)));
        }
        Ok(())
    }

    /// An error if the gate would check nothing in a report of these sets.
    pub fn check_sets(&self, sets: &[&str], training: Option<&str>) -> Result<(), Message> {
        let needs_verdict = matches!(
            self.test,
            Check::Verdict(_) | Check::Gap | Check::Bound(Bound { quantity: Quantity::Ratio(_), .. })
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
            Self::Default(key, _) | Self::Count(key) | Self::Ratio(key) => key,
            Self::Optional(optional) => &optional.metric.key,
        }
    }
}
