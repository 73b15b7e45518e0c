//! Holds a gate against a report.

use super::{Bound, Check, Gate, GateResult, Over, Quantity};
use crate::advice::Message;
use crate::diagnostics::thresholds::MIN_ROWS;
use crate::diagnostics::{FindingKind, Verdict, VerdictKind};
use crate::report::{Segment, SetResult};
use crate::wording::{count, counted, percent, significant};
use crate::{Opt, Report, Value, say};

struct Judgement {
    held: bool,
    value: Option<f64>,
    message: String,
}

impl Judgement {
    fn failed(message: String) -> Self {
        Self { held: false, value: None, message }
    }
}

impl Gate {
    /// The gate's outcome for every model, on every set that it covers.
    pub fn apply(&self, report: &Report) -> Result<Vec<GateResult>, Message> {
        let training = report.training_set.as_deref();
        let scored = report.sets().map(|set| &*set[0].set);
        let sets: Vec<_> = scored.chain(report.empty_sets.iter().map(String::as_str)).collect();
        self.check_run(!report.options.features.is_empty(), !report.settings.by.is_empty())?;
        self.check_sets(&sets, training)?;
        if self.needs_residuals() && !report.settings.residuals {
            return Err(self.checks_nothing(say!("a state was saved without ", Opt::Residuals)));
        }

        let mut outcomes = Vec::new();
        let mut add = |result, set: &str, model: usize, Judgement { held, value, message }| {
            let crate::Model { actual, predicted } = report.settings.models[model].clone();
            let (gate, set) = (self.text.clone(), set.to_string());
            outcomes.push(GateResult { result, gate, set, actual, predicted, held, value, message });
        };
        for result in report.results.iter().filter(|result| self.covers(&result.set, report)) {
            add(Some(result.id), &result.set, result.id.model, self.judge(report, result)?);
        }
        for set in report.empty_sets.iter().filter(|set| self.covers(set, report)) {
            for model in 0..report.settings.models.len() {
                add(None, set, model, Judgement::failed("the set has no row to score".into()));
            }
        }
        Ok(outcomes)
    }

    fn covers(&self, set: &str, report: &Report) -> bool {
        match (&self.set, &report.training_set) {
            (Some(named), _) => named == set,
            (None, Some(training)) => training != set,
            (None, None) => {
                !(crate::sets::is_training(set, None) && report.empty_sets.iter().any(|empty| empty == set))
            }
        }
    }

    fn judge(&self, report: &Report, result: &SetResult) -> Result<Judgement, Message> {
        if result.rows == 0 {
            return Ok(Judgement::failed("the set has no row to score".into()));
        }
        if let Some(message) = self.undefined_evidence(report, result) {
            return Ok(Judgement::failed(message));
        }
        Ok(match &self.test {
            Check::Verdict(kind) => {
                let verdict = self.verdict(report, result)?;
                let is_suspected = verdict.points_to.contains(kind);
                let mut message = format!("the verdict is {}", verdict.kind.key());
                if is_suspected {
                    message += &format!(", and the numbers point to {}", kind.key());
                }
                Judgement { held: verdict.kind != *kind && !is_suspected, value: None, message }
            }
            Check::Gap => {
                let verdict = self.verdict(report, result)?;
                let message = if verdict.gap { "there is a gap" } else { "there is no gap" };
                Judgement { held: !verdict.gap, value: verdict.rmse_ratio, message: message.into() }
            }
            Check::Finding(_) if !result.estimates.has_enough_rows() => {
                Judgement::failed(format!("it can't be checked on under {MIN_ROWS} rows"))
            }
            Check::Finding(kind) => {
                let found = result.findings.iter().any(|finding| finding.kind == *kind);
                let message = format!("{} was {}found", kind.key(), if found { "" } else { "not " });
                Judgement { held: !found, value: None, message }
            }
            Check::Bound(bound) => self.judge_bound(bound, report, result)?,
        })
    }

    fn verdict<'a>(&self, report: &'a Report, result: &SetResult) -> Result<&'a Verdict, Message> {
        report.verdict_on(result).ok_or_else(|| self.checks_nothing(say!("there is no verdict")))
    }

    /// No rule fires on an undefined metric, and that silence must not pass for a clean result.
    fn undefined_evidence(&self, report: &Report, result: &SetResult) -> Option<String> {
        let (key, training) = match self.test {
            Check::Bound(_) => return None,
            Check::Verdict(VerdictKind::Underfitting) => ("r2", report.training_result(result)),
            Check::Verdict(_) | Check::Gap => ("rmse", report.training_result(result)),
            Check::Finding(FindingKind::WorseThanMean) => ("r2", None),
            Check::Finding(_) => ("rmse", None),
        };
        for read in std::iter::once(result).chain(training) {
            if let Some(Err(reason)) = read.value(key) {
                return Some(format!("{key} is undefined on {}: {reason}", read.set));
            }
        }
        None
    }

    fn judge_bound(&self, bound: &Bound, report: &Report, result: &SetResult) -> Result<Judgement, Message> {
        let name = bound.quantity.key();
        let metric = match &bound.quantity {
            Quantity::Count("skipped") => return Ok(bound.judge(name, Ok(result.skipped as f64))),
            Quantity::Count(key) => {
                let pick = |rows: u64, zeros: u64| Ok(if *key == "rows" { rows } else { zeros } as f64);
                return Ok(match bound.over {
                    Over::Set => bound.judge(name, pick(result.rows, result.zero_actuals)),
                    // A gate on the size of segments must see the small ones too.
                    _ => bound
                        .judge_each(result, 0, |part| pick(part.moments.rows(), part.moments.zero_actuals())),
                });
            }
            Quantity::Ratio(key) => {
                let verdict = self.verdict(report, result)?;
                return Ok(match if *key == "rmse_ratio" { verdict.rmse_ratio } else { verdict.mae_ratio } {
                    Some(ratio) => bound.judge(name, Ok(ratio)),
                    None => Judgement::failed(format!(
                        "{name} is undefined: the training error is zero or undefined"
                    )),
                });
            }
            Quantity::Default(key, _) => result.measurement(key),
            Quantity::Optional(wanted) => {
                let kept = report.settings.metrics.iter().find(|kept| kept.formula == wanted.formula);
                kept.and_then(|kept| result.measurement(&kept.metric.key))
            }
        };
        let Some(metric) = metric else {
            return Err(self.checks_nothing(say!("a state was saved without ", Opt::Metric.with_text(name))));
        };
        Ok(match bound.over {
            Over::Set => bound.judge(name, metric.value),
            Over::EachSegment => {
                bound.judge_each(result, report.options.min_rows, |part| metric.in_segment(part))
            }
            Over::MeanOfSegments => match metric.segment_average.and_then(|average| average.mean) {
                Some(mean) => bound.judge(&format!("the mean {name}"), Ok(mean)),
                None => Judgement::failed(format!("{name} is undefined in every segment")),
            },
        })
    }
}

impl Bound {
    fn holds(&self, value: f64) -> bool {
        match self.operator {
            "<=" => value <= self.limit,
            ">=" => value >= self.limit,
            "<" => value < self.limit,
            ">" => value > self.limit,
            _ => value == self.limit,
        }
    }

    fn judge(&self, name: &str, value: Value) -> Judgement {
        match value {
            Err(reason) => Judgement::failed(format!("{name} is undefined: {reason}")),
            Ok(value) => {
                let message = format!("{name} is {}", self.show(value));
                Judgement { held: self.holds(value), value: Some(value), message }
            }
        }
    }

    /// By the segment that comes closest to failing, or fails by most.
    fn judge_each(&self, result: &SetResult, min_rows: u64, value: impl Fn(&Segment) -> Value) -> Judgement {
        let excess = |value: Value| match (value, self.operator) {
            (Err(_), _) => f64::INFINITY,
            (Ok(value), "<" | "<=") => value - self.limit,
            (Ok(value), ">" | ">=") => self.limit - value,
            (Ok(value), _) => (value - self.limit).abs(),
        };
        let checked = result.segments.iter().filter(|segment| segment.moments.rows() >= min_rows);
        let Some(worst) = checked.clone().max_by(|a, b| excess(value(a)).total_cmp(&excess(value(b)))) else {
            return Judgement::failed(format!("no segment has {} or more", counted(min_rows, "row")));
        };
        let failures =
            checked.clone().filter(|segment| !value(segment).is_ok_and(|value| self.holds(value))).count();
        let segments = counted(checked.count() as u64, "segment");
        let key: Vec<_> = worst.key.iter().map(|value| value.as_deref().unwrap_or("(null)")).collect();
        let mut judgement =
            self.judge(&format!("{} in {}", self.quantity.key(), key.join(", ")), value(worst));
        judgement.message += &match failures {
            0 => format!(", the worst of {segments}"),
            _ => format!("; it fails in {} of {segments}", count(failures as u64)),
        };
        judgement
    }

    /// With enough digits to tell the value from the limit.
    fn show(&self, value: f64) -> String {
        if matches!(self.quantity, Quantity::Count(_)) {
            return count(value as u64);
        }
        let show = if self.in_percent { percent } else { significant };
        let digits =
            (4..17).find(|&digits| value == self.limit || show(value, digits) != show(self.limit, digits));
        show(value, digits.unwrap_or(17))
    }
}
