//! Holds a gate against a report.

use super::bound::Judgement;
use super::{Check, Gate, GateResult};
use crate::advice::Message;
use crate::diagnostics::thresholds::MIN_ROWS;
use crate::diagnostics::{FindingKind, Standing, Verdict, VerdictKind};
use crate::report::SetResult;
use crate::wording::{counted, percent};
use crate::{Opt, Report, say};

impl Gate {
    /// The gate's outcome for every model, on every set that it covers.
    pub fn apply(&self, report: &Report) -> Result<Vec<GateResult>, Message> {
        let training = report.training_set.as_deref();
        let scored = report.sets().map(|set| &*set[0].set);
        let sets: Vec<_> = scored.chain(report.empty_sets.iter().map(String::as_str)).collect();
        self.check_run(&report.settings, &report.options)?;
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
        // The first model is its own baseline, so there is nothing to hold it to.
        let is_exempt = |result: &SetResult| {
            report.is_named_baseline(result)
                || (self.reads_quantiles() && result.quantiles.is_none())
                || (self.needs_baseline() && report.earlier.is_none() && report.baseline_of(result).is_none())
        };
        for result in
            report.results.iter().filter(|result| self.covers(&result.set, report) && !is_exempt(result))
        {
            add(Some(result.id), &result.set, result.id.model, self.judge(report, result)?);
        }
        for set in report.empty_sets.iter().filter(|set| self.covers(set, report)) {
            for model in 0..report.settings.models.len() {
                add(None, set, model, Judgement::failed("the set has no row to score".into()));
            }
        }
        if outcomes.is_empty() {
            return Err(self.checks_nothing(say!("there is no model but the baseline")));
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
            Check::Worse => self.judge_change(report, result),
            Check::Finding(kind) if result.suspected.contains(kind) => Judgement::failed(format!(
                "the numbers point to {}, though too few rows are independent to be sure",
                kind.key()
            )),
            Check::Finding(FindingKind::Overlap) => {
                let shared: u64 = result.overlap.iter().map(|overlap| overlap.in_training).sum();
                let message = format!("{} also in training", counted(shared, "group"));
                match result.overlap.iter().find(|overlap| overlap.groups == 0) {
                    Some(empty) => Judgement::failed(format!("{} has no value in this set", empty.column)),
                    None => Judgement { held: shared == 0, value: Some(shared as f64), message },
                }
            }
            Check::Finding(_) if !result.estimates.has_enough_rows() => {
                Judgement::failed(format!("it can't be checked on under {MIN_ROWS} rows"))
            }
            Check::Finding(kind) => {
                let found = result.findings.iter().any(|finding| finding.kind == *kind);
                let message = format!("{} was {}found", kind.key(), if found { "" } else { "not " });
                Judgement { held: !found, value: None, message }
            }
            Check::Bound(bound) => {
                bound.judge(report, result).map_err(|problem| self.checks_nothing(problem))?
            }
        })
    }

    fn verdict<'a>(&self, report: &'a Report, result: &SetResult) -> Result<&'a Verdict, Message> {
        report.verdict_on(result).ok_or_else(|| self.checks_nothing(say!("there is no verdict")))
    }

    /// No rule fires on an undefined metric, and that silence must not pass for a clean result.
    fn undefined_evidence(&self, report: &Report, result: &SetResult) -> Option<String> {
        let (key, training) = match self.test {
            Check::Bound(_) | Check::Worse | Check::Finding(FindingKind::Overlap) => return None,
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

    fn judge_change(&self, report: &Report, result: &SetResult) -> Judgement {
        let loss = report.options.rank.compared_loss().map(|compared| compared.loss);
        let Some(change) = report.comparisons_of(result).find(|comparison| Some(comparison.loss) == loss)
        else {
            return Judgement::failed(match report.baseline_of(result) {
                Some(_) => "it can't be tested, since one of the two has no point prediction".into(),
                None => "the baseline has no such set".into(),
            });
        };
        let outcome = match change.outcome {
            _ if change.difference.is_none() => {
                return Judgement::failed(format!("{} is undefined", change.metric));
            }
            _ if change.interval.is_none() => {
                return Judgement::failed(format!(
                    "it can't be tested: that takes {MIN_ROWS} rows, and any states saved with {}",
                    report.options.spelling.mention(&Opt::Rank.with_text(&*report.options.rank.metric().key))
                ));
            }
            _ if change.points_to_worse => "inconclusive, and the numbers point to worse",
            outcome => outcome.key(),
        };
        let size = change.relative_difference.map_or(String::new(), |size| {
            format!("{}{} ", if size > 0.0 { "+" } else { "" }, percent(size, 2))
        });
        Judgement {
            held: change.outcome != Standing::Worse && !change.points_to_worse,
            value: change.relative_difference,
            message: format!("{} is {size}against {}: {outcome}", change.metric, change.baseline),
        }
    }
}
