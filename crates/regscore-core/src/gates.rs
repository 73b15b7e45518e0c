//! Conditions that a report must meet. They fail closed: on an undefined value a gate fails, and
//! one that would check nothing is an error.

use serde::Serialize;

use crate::diagnostics::thresholds::MIN_ROWS;
use crate::diagnostics::{FindingKind, VerdictKind};
use crate::metrics::{DEFAULT_METRICS, OPTIONAL_METRICS, Unit};
use crate::report::SetResult;
use crate::wording::{count, did_you_mean};
use crate::{OptionalMetric, Report};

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
    test: Test,
}

#[derive(Clone, Debug, PartialEq)]
enum Test {
    Bound { quantity: Quantity, operator: &'static str, bound: f64, in_percent: bool },
    Verdict(VerdictKind),
    Gap,
    Finding(FindingKind),
}

#[derive(Clone, Debug, PartialEq)]
enum Quantity {
    Default(&'static str, Unit),
    Optional(OptionalMetric),
    Count(&'static str),
    Ratio(&'static str),
}

const COUNTS: [&str; 3] = ["rows", "skipped", "zero_actuals"];
const RATIOS: [&str; 2] = ["rmse_ratio", "mae_ratio"];
/// Longer ones first.
const OPERATORS: [&str; 6] = ["<=", ">=", "==", "<", ">", "="];

/// One gate on one result.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct GateResult {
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

impl Gate {
    /// A bound such as `rmse<=600`, `test.r2>0.8` or `mape<5%`.
    pub fn require(text: &str) -> Result<Self, String> {
        let split = text
            .rfind(['<', '>'])
            .or_else(|| text.rfind("=="))
            .or_else(|| text.rfind('='))
            .map(|at| text.split_at(at));
        let (subject, rest) =
            split.ok_or("a gate needs a comparison, as in 'rmse<=600' (quote it for the shell)")?;
        let operator = OPERATORS.into_iter().find(|operator| rest.starts_with(operator)).unwrap_or("=");
        let (set, quantity) = Quantity::with_set(subject.trim())?;
        let typed = rest[operator.len()..].trim();
        let (digits, in_percent) =
            typed.strip_suffix('%').map_or((typed, false), |digits| (digits.trim(), true));
        let number = digits.parse::<f64>().ok().filter(|number| number.is_finite());
        let number =
            number.ok_or_else(|| format!("{typed:?} is not a number; write it as 600, 0.8, 1e4 or 5%"))?;
        match (quantity.unit(), in_percent) {
            (Some(Unit::Fraction), false) if number >= 1.0 => {
                return Err(format!(
                    "{digits} may mean {digits}% or {}%; write the one that you mean, with its % sign",
                    move_point(number, 2)
                ));
            }
            (Some(Unit::Fraction | Unit::Score), _) | (_, false) => {}
            (_, true) => return Err(format!("{} is not a percentage; leave out the % sign", quantity.key())),
        }
        let bound = if in_percent { move_point(number, -2) } else { number };
        Ok(Self {
            text: text.trim().into(),
            set,
            test: Test::Bound { quantity, operator, bound, in_percent },
        })
    }

    /// A verdict, a finding, or `gap`; like a bound, it may name a set: `test.bias`.
    pub fn fail_on(text: &str) -> Result<Self, String> {
        let text = text.trim().to_lowercase();
        let (set, kind) =
            text.rsplit_once('.').map_or((None, &*text), |(set, kind)| (Some(set.to_string()), kind));
        let Some((_, test)) = Self::kinds().find(|(key, _)| *key == kind.replace('-', "_")) else {
            let all: Vec<_> = Self::fail_on_kinds().collect();
            let nearest = did_you_mean(kind, all.iter().copied());
            return Err(format!(
                "there is no verdict or finding called {kind:?}.{nearest} The kinds are {}",
                all.join(", ")
            ));
        };
        Ok(Self { text: format!("not {text}"), set, test })
    }

    pub fn fail_on_kinds() -> impl Iterator<Item = &'static str> {
        Self::kinds().map(|(key, _)| key)
    }

    fn kinds() -> impl Iterator<Item = (&'static str, Test)> {
        let verdicts = VerdictKind::ALL.iter().map(|&kind| (kind.key(), Test::Verdict(kind)));
        verdicts
            .chain([("gap", Test::Gap)])
            .chain(FindingKind::ALL.iter().map(|&kind| (kind.key(), Test::Finding(kind))))
    }

    /// The optional metric that a scan must keep for this gate.
    pub fn needed_metric(&self) -> Option<&OptionalMetric> {
        match &self.test {
            Test::Bound { quantity: Quantity::Optional(optional), .. } => Some(optional),
            _ => None,
        }
    }

    pub fn needs_residuals(&self) -> bool {
        matches!(self.test, Test::Finding(kind) if kind.needs_residuals())
    }

    /// An error if the gate reads adjusted R² and the number of features is not known.
    pub fn check_features(&self, features_known: bool) -> Result<(), String> {
        match self.test {
            Test::Bound { quantity: Quantity::Default("adjusted_r2", _), .. } if !features_known => {
                Err(self.checks_nothing("adjusted R² needs the number of features. Add -k N"))
            }
            _ => Ok(()),
        }
    }

    /// An error if the gate would check nothing in a report of these sets.
    pub fn check_sets(&self, sets: &[&str], training: Option<&str>) -> Result<(), String> {
        let needs_verdict = matches!(
            self.test,
            Test::Verdict(_) | Test::Gap | Test::Bound { quantity: Quantity::Ratio(_), .. }
        );
        let problem = match self.set.as_deref() {
            Some(set) if !sets.contains(&set) => format!("there is no set called {set:?}. The sets are {}", sets.join(", ")),
            _ if needs_verdict && training.is_none() => {
                "there is no training set to compare with. Give one with --train, or name it with --train-value".into()
            }
            Some(set) if needs_verdict && Some(set) == training => "the training set is not compared with itself. Name another set".into(),
            None if sets.iter().all(|&set| Some(set) == training) => {
                let own = training.filter(|_| !needs_verdict).map(|set| format!(", or start the gate with \"{set}.\""));
                format!("the only set is the training one. Add --test{}", own.unwrap_or_default())
            }
            _ => return Ok(()),
        };
        Err(self.checks_nothing(&problem))
    }

    fn checks_nothing(&self, problem: &str) -> String {
        format!("the gate '{}' would check nothing: {problem}.", self.text)
    }

    /// The gate's outcome for every model, on every set that it covers.
    pub fn apply(&self, report: &Report) -> Result<Vec<GateResult>, String> {
        let training = report.training_set.as_deref();
        self.check_features(!report.options.features.is_empty())?;
        self.check_sets(&report.sets().map(|set| &*set[0].set).collect::<Vec<_>>(), training)?;
        if self.needs_residuals() && !report.settings.residuals {
            return Err(self.checks_nothing("the state was saved without --residuals"));
        }
        let covered = |result: &&SetResult| {
            self.set.as_ref().map_or(Some(&*result.set) != training, |set| *set == result.set)
        };
        let outcome = |result: &SetResult| {
            let (held, value, message) = self.judge(report, result)?;
            let (set, actual, predicted) =
                (result.set.clone(), result.actual.clone(), result.predicted.clone());
            Ok(GateResult { gate: self.text.clone(), set, actual, predicted, held, value, message })
        };
        report.results.iter().filter(covered).map(outcome).collect()
    }

    /// No rule fires on an undefined metric, and that silence must not pass for a clean result.
    fn undefined_evidence(&self, report: &Report, result: &SetResult) -> Option<String> {
        let (key, reads_training) = match self.test {
            Test::Bound { .. } => return None,
            Test::Verdict(VerdictKind::Underfitting) => ("r2", true),
            Test::Verdict(_) | Test::Gap => ("rmse", true),
            Test::Finding(FindingKind::WorseThanMean) => ("r2", false),
            Test::Finding(_) => ("rmse", false),
        };
        // The training set's results come first.
        let training = report.results.iter().find(|train| {
            reads_training && (&train.actual, &train.predicted) == (&result.actual, &result.predicted)
        });
        std::iter::once(result)
            .chain(training)
            .find_map(|read| Some(format!("{key} is undefined on {}: {}", read.set, read.value(key)?.err()?)))
    }

    fn judge(&self, report: &Report, result: &SetResult) -> Result<(bool, Option<f64>, String), String> {
        let verdict = || {
            let verdict = report.verdicts.iter().find(|verdict| verdict.is_about(result));
            verdict.ok_or_else(|| self.checks_nothing("there is no verdict"))
        };
        if let Some(message) = self.undefined_evidence(report, result) {
            return Ok((false, None, message));
        }
        Ok(match &self.test {
            Test::Verdict(kind) => {
                (verdict()?.kind != *kind, None, format!("the verdict is {}", verdict()?.kind.key()))
            }
            Test::Gap if verdict()?.gap => (false, verdict()?.rmse_ratio, "there is a gap".into()),
            Test::Gap => (true, verdict()?.rmse_ratio, "there is no gap".into()),
            Test::Finding(_) if !result.estimates.has_enough_rows() => {
                (false, None, format!("it can't be checked on under {MIN_ROWS} rows"))
            }
            Test::Finding(kind) => {
                let found = result.findings.iter().any(|finding| finding.kind == *kind);
                (!found, None, format!("{} was {}found", kind.key(), if found { "" } else { "not " }))
            }
            Test::Bound { quantity, operator, bound, in_percent } => {
                let ratio =
                    |ratio: Option<f64>| ratio.ok_or("the training error is zero or undefined".to_string());
                let metric =
                    |key: &str| result.value(key).map(|value| value.map_err(|reason| reason.to_string()));
                let missing =
                    || self.checks_nothing(&format!("the state was saved without -m {}", quantity.key()));
                let value = match quantity {
                    Quantity::Count("rows") => Ok(result.rows as f64),
                    Quantity::Count("skipped") => Ok(result.skipped as f64),
                    Quantity::Count(_) => Ok(result.zero_actuals as f64),
                    Quantity::Ratio("rmse_ratio") => ratio(verdict()?.rmse_ratio),
                    Quantity::Ratio(_) => ratio(verdict()?.mae_ratio),
                    Quantity::Default(key, _) => metric(key).ok_or_else(missing)?,
                    Quantity::Optional(wanted) => {
                        let kept = report.settings.metrics.iter().find(|kept| kept.formula == wanted.formula);
                        kept.and_then(|kept| metric(&kept.metric.key)).ok_or_else(missing)?
                    }
                };
                match value {
                    Err(reason) => (false, None, format!("{} is undefined: {reason}", quantity.key())),
                    Ok(value) => {
                        let shown = quantity.show(value, *bound, *in_percent);
                        (
                            holds(value, operator, *bound),
                            Some(value),
                            format!("{} is {shown}", quantity.key()),
                        )
                    }
                }
            }
        })
    }
}

/// `number` times 10 to the power `places`. Doing it in text keeps 7% exactly equal to 0.07.
fn move_point(number: f64, places: i32) -> f64 {
    format!("{number}e{places}").parse().unwrap_or(number * 10f64.powi(places))
}

fn holds(value: f64, operator: &str, bound: f64) -> bool {
    match operator {
        "<=" => value <= bound,
        ">=" => value >= bound,
        "<" => value < bound,
        ">" => value > bound,
        _ => value == bound,
    }
}

impl Quantity {
    /// Both a set's name and a metric's parameter may hold dots.
    fn with_set(subject: &str) -> Result<(Option<String>, Self), String> {
        let name_end = subject.rfind(':').unwrap_or(subject.len());
        match subject[..name_end].rfind('.') {
            Some(dot) => {
                Ok((Some(subject[..dot].trim().to_lowercase()), Self::parse(subject[dot + 1..].trim())?))
            }
            None => Ok((None, Self::parse(subject)?)),
        }
    }

    fn parse(typed: &str) -> Result<Self, String> {
        let name = typed.split(':').next().unwrap_or(typed);
        if OPTIONAL_METRICS.iter().any(|declared| declared.name.eq_ignore_ascii_case(name)) {
            return typed.parse().map(Self::Optional);
        }
        let defaults =
            DEFAULT_METRICS.iter().map(|default| Self::Default(&default.metric.key, default.metric.unit));
        let known: Vec<_> = defaults.chain(COUNTS.map(Self::Count)).chain(RATIOS.map(Self::Ratio)).collect();
        known.iter().find(|known| known.key().eq_ignore_ascii_case(typed)).cloned().ok_or_else(|| {
            let names: Vec<_> = known
                .iter()
                .map(Self::key)
                .chain(OPTIONAL_METRICS.iter().map(|declared| declared.name))
                .collect();
            let nearest = did_you_mean(typed, names.iter().copied());
            format!("there is no metric called {typed:?}.{nearest} A gate can read {}", names.join(", "))
        })
    }

    fn key(&self) -> &str {
        match self {
            Self::Default(key, _) | Self::Count(key) | Self::Ratio(key) => key,
            Self::Optional(optional) => &optional.metric.key,
        }
    }

    fn unit(&self) -> Option<Unit> {
        match self {
            Self::Default(_, unit) => Some(*unit),
            Self::Optional(optional) => Some(optional.metric.unit),
            Self::Count(_) | Self::Ratio(_) => None,
        }
    }

    /// With enough digits to tell the value from the bound.
    fn show(&self, value: f64, bound: f64, in_percent: bool) -> String {
        let show = if in_percent { crate::wording::percent } else { crate::wording::significant };
        let digits = (4..17).find(|&digits| value == bound || show(value, digits) != show(bound, digits));
        if matches!(self, Self::Count(_)) { count(value as u64) } else { show(value, digits.unwrap_or(17)) }
    }
}
