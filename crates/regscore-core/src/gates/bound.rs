//! Holds a bound against a result: its value, or those of its segments, and its baseline's.

use std::collections::HashMap;

use super::{Bound, Limit, Over, Quantity};
use crate::advice::Message;
use crate::metrics::{Formula, Loss};
use crate::report::{LevelScores, Measurement, QuantileMeasure, Segment, SetResult};
use crate::settings::is_same_name;
use crate::wording::{count, counted, percent, significant};
use crate::{Opt, Report, say};

pub(super) struct Judgement {
    pub held: bool,
    pub value: Option<f64>,
    pub message: String,
}

/// A number, or why there is none.
type Reading = Result<f64, String>;

/// One result, as far as a bound reads it.
struct Source<'a> {
    bound: &'a Bound,
    report: &'a Report,
    result: &'a SetResult,
    measured: Option<&'a Measurement>,
    /// It comes before `measured`.
    of_quantiles: Option<QuantileMeasure>,
}

impl Judgement {
    pub fn failed(message: String) -> Self {
        Self { held: false, value: None, message }
    }
}

impl<'a> Source<'a> {
    fn new(bound: &'a Bound, report: &'a Report, result: &'a SetResult) -> Result<Self, Message> {
        let measured = match &bound.quantity {
            Quantity::Metric(named) => Some(result.measured(named).ok_or_else(|| {
                let option = if named.optional().is_some() {
                    Opt::Metric.with_text(&*named.metric().key)
                } else {
                    Opt::Features.bare()
                };
                say!("a state was saved without ", option)
            })?),
            _ => None,
        };

        let of_quantiles = match bound.quantity {
            Quantity::OfQuantiles(_, measure) => Some(measure),
            _ => bound.quantile_meant(result).map(|meant| QuantileMeasure::Pinball(meant.level)),
        };
        Ok(Self { bound, report, result, measured, of_quantiles })
    }

    fn of_set(&self) -> Reading {
        let result = self.result;
        if let Some(measure) = self.of_quantiles {
            return match self.bound.over {
                Over::MeanOfSegments => measure.average_over(result).mean.ok_or("no segment has it".into()),
                _ => measure.read(result.quantiles.as_ref()),
            };
        }
        match (self.measured, self.bound.quantity.key()) {
            (Some(measured), _) if self.bound.over == Over::MeanOfSegments => {
                measured.segment_average.and_then(|average| average.mean).ok_or("no segment has it".into())
            }
            (Some(measured), _) => measured.value.map_err(|reason| reason.to_string()),
            (None, "rows") => Ok(result.rows as f64),
            (None, "skipped") => Ok(result.skipped as f64),
            (None, "zero_actuals") => Ok(result.zero_actuals as f64),
            (None, ratio) => {
                let verdict = self.report.verdict_on(result).ok_or("there is no training set")?;
                let value = if ratio == "rmse_ratio" { verdict.rmse_ratio } else { verdict.mae_ratio };
                value.ok_or("the training error is zero or undefined".into())
            }
        }
    }

    fn of_segment(&self, segment: &Segment) -> Reading {
        if let Some(measure) = self.of_quantiles {
            return measure.read(self.result.quantiles_in(segment).as_ref());
        }
        match (self.measured, self.bound.quantity.key()) {
            (Some(measured), _) => measured.in_segment(segment).map_err(|reason| reason.to_string()),
            (None, "rows") => Ok(segment.moments().rows() as f64),
            (None, _) => Ok(segment.moments().zero_actuals() as f64),
        }
    }
}

fn has_same_segments(report: &Report, other: &Report) -> bool {
    let (mine, theirs) = (&report.settings.by, &other.settings.by);
    mine.len() == theirs.len() && mine.iter().zip(theirs).all(|(mine, theirs)| is_same_name(mine, theirs))
}

fn levels_of(result: &SetResult) -> Vec<f64> {
    result.quantiles.iter().flat_map(|scores| &scores.levels).map(|scores| scores.level).collect()
}

impl Bound {
    /// `pinball:0.9` is of the 0.9 quantile, where the model has one.
    fn quantile_meant<'a>(&self, result: &'a SetResult) -> Option<&'a LevelScores> {
        let Quantity::Metric(named) = &self.quantity else { return None };
        let Formula::Mean(Loss::Pinball { quantile }) = named.optional()?.formula else { return None };
        result.quantiles.as_ref()?.at(quantile)
    }

    /// An error says why it would check nothing.
    pub(super) fn judge(&self, report: &Report, result: &SetResult) -> Result<Judgement, Message> {
        let own = Source::new(self, report, result)?;
        let baseline = match (self.limit, report.baseline_of(result)) {
            (Limit::Fixed(_), _) => None,
            (_, Some((earlier, _))) if self.over != Over::Set && !has_same_segments(report, earlier) => {
                return Err(say!("the baseline was not saved with the same ", Opt::By));
            }
            (_, Some((_, before)))
                if own.of_quantiles == Some(QuantileMeasure::MeanPinball)
                    && levels_of(before) != levels_of(result) =>
            {
                return Err(say!(
                    "the baseline has other levels, and outer ones have smaller losses. Compare one that both have, as in pinball:0.5"
                ));
            }
            (_, Some((report, result))) => Some(Source::new(self, report, result)?),
            (_, None) => return Err(say!(format!("{} on {} has no baseline", result.predicted, result.set))),
        };
        let column =
            self.quantile_meant(result).map_or(String::new(), |meant| format!(" of {}", meant.column));
        let name = &format!("{}{column}", self.quantity.key());
        Ok(match self.over {
            Over::EachSegment => self.judge_each(&own, baseline.as_ref()),
            Over::Set => self.judge_one(name, own.of_set(), baseline.map(|source| source.of_set())),
            Over::MeanOfSegments => self.judge_one(
                &format!("the mean {name}"),
                own.of_set(),
                baseline.map(|source| source.of_set()),
            ),
        })
    }

    fn limit_at(&self, baseline: f64) -> f64 {
        match self.limit {
            Limit::Fixed(limit) => limit,
            Limit::Baseline { share, amount } => baseline + share * baseline.abs() + amount,
        }
    }

    fn holds(&self, value: f64, limit: f64) -> bool {
        // The same rows in another order differ in the last digits.
        let is_baseline =
            matches!(self.limit, Limit::Baseline { .. }) && (value - limit).abs() <= 1e-12 * limit.abs();
        let value = if is_baseline { limit } else { value };
        match self.operator {
            "<=" => value <= limit,
            ">=" => value >= limit,
            "<" => value < limit,
            ">" => value > limit,
            _ => value == limit,
        }
    }

    fn judge_one(&self, name: &str, value: Reading, baseline: Option<Reading>) -> Judgement {
        let (value, baseline) = match (value, baseline.transpose()) {
            (Ok(value), Ok(baseline)) => (value, baseline),
            (Err(reason), _) => return Judgement::failed(format!("{name} is undefined: {reason}")),
            (_, Err(reason)) => {
                return Judgement::failed(format!("the baseline's {name} is undefined: {reason}"));
            }
        };
        let limit = self.limit_at(baseline.unwrap_or_default());
        let show = self.way_to_show(value, limit);
        let mut message = format!("{name} is {}", show(value));
        if let Some(baseline) = baseline {
            message += &format!(", against the baseline's {}", show(baseline));
            if limit != baseline {
                message += &format!(" and a limit of {}", show(limit));
            }
        }
        Judgement { held: self.holds(value, limit), value: Some(value), message }
    }

    /// By the segment that comes closest to failing, or fails by most. One that the baseline lacks has no limit.
    fn judge_each(&self, own: &Source<'_>, baseline: Option<&Source<'_>>) -> Judgement {
        // A gate on the size of segments must see the small ones too.
        let min_rows =
            if matches!(self.quantity, Quantity::Count(_)) { 0 } else { own.report.options.min_rows };
        let earlier: HashMap<_, _> = baseline
            .iter()
            .flat_map(|source| &source.result.segments)
            .map(|segment| (segment.key(), segment))
            .collect();
        let read = |segment: &Segment| {
            let before = baseline.map(|source| source.of_segment(earlier[segment.key()]));
            (own.of_segment(segment), before)
        };
        let (mut checked, mut failures, mut worst) = (0, 0, None);
        for segment in &own.result.segments {
            if segment.moments().rows() < min_rows
                || (baseline.is_some() && !earlier.contains_key(segment.key()))
            {
                continue;
            }
            let (held, excess) = match read(segment) {
                (Ok(value), before @ (None | Some(Ok(_)))) => {
                    let limit = self.limit_at(before.and_then(Result::ok).unwrap_or_default());
                    (self.holds(value, limit), self.excess(value, limit))
                }
                _ => (false, f64::INFINITY),
            };
            checked += 1;
            failures += u64::from(!held);
            if worst.is_none_or(|(most, _)| excess >= most) {
                worst = Some((excess, segment));
            }
        }
        let Some((_, worst)) = worst else {
            let shared = if baseline.is_some() { " that the baseline has too" } else { "" };
            return Judgement::failed(format!("no segment{shared} has {} or more", counted(min_rows, "row")));
        };
        let key: Vec<_> = worst.key().iter().map(|value| value.as_deref().unwrap_or("(null)")).collect();
        let (value, before) = read(worst);
        let mut judgement =
            self.judge_one(&format!("{} in {}", self.quantity.key(), key.join(", ")), value, before);
        judgement.message += &match failures {
            0 => format!(", the worst of {}", counted(checked, "segment")),
            _ => format!("; it fails in {} of {}", count(failures), counted(checked, "segment")),
        };
        judgement
    }

    fn excess(&self, value: f64, limit: f64) -> f64 {
        match self.operator {
            "<" | "<=" => value - limit,
            ">" | ">=" => limit - value,
            _ => (value - limit).abs(),
        }
    }

    /// With enough digits to tell the value from the limit.
    fn way_to_show(&self, value: f64, limit: f64) -> impl Fn(f64) -> String {
        let is_count =
            matches!(self.quantity, Quantity::Count(_) | Quantity::OfQuantiles(_, QuantileMeasure::Crossed))
                && self.over != Over::MeanOfSegments;
        let show = if self.in_percent { percent } else { significant };
        let digits = (4..17).find(|&digits| {
            (value - limit).abs() <= 1e-15 * limit.abs() || show(value, digits) != show(limit, digits)
        });
        move |number| if is_count { count(number as u64) } else { show(number, digits.unwrap_or(17)) }
    }
}
