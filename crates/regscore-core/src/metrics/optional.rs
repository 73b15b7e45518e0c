use std::str::FromStr;

use super::{DEFAULT_METRICS, Direction, Formula, Loss, Metric, Unit};
use crate::wording::{did_you_mean, move_point};

/// One entry of [`OPTIONAL_METRICS`]: a metric, or one for each value of a parameter.
pub struct Family {
    pub name: &'static str,
    pub parameter: Option<Parameter>,
    label: &'static str,
    unit: Unit,
    formula: fn(f64) -> Formula,
}

#[derive(Clone, Copy)]
pub struct Parameter {
    pub name: &'static str,
    allowed: &'static str,
    pub example: f64,
    admits: fn(f64) -> bool,
    /// The formula where the value is typed as a percentage, if it may be.
    in_percent: Option<fn(f64) -> Formula>,
}

const QUANTILE: Option<Parameter> = Some(Parameter {
    name: "QUANTILE",
    allowed: "from 0 to 1",
    example: 0.9,
    admits: |q| (0.0..=1.0).contains(&q),
    in_percent: None,
});
const INNER_QUANTILE: Option<Parameter> = Some(Parameter {
    name: "QUANTILE",
    allowed: "between 0 and 1",
    example: 0.9,
    admits: |q| q > 0.0 && q < 1.0,
    in_percent: None,
});
const TOLERANCE: Option<Parameter> = Some(Parameter {
    name: "TOLERANCE",
    allowed: "of 0 or more, which may be a percentage",
    example: 15.0,
    admits: |tolerance| tolerance >= 0.0,
    in_percent: Some(|share| Formula::ShareWithout(Loss::Beyond { amount: 0.0, share })),
});
const DELTA: Option<Parameter> = Some(Parameter {
    name: "DELTA",
    allowed: "above 0",
    example: 1.0,
    admits: |delta| delta > 0.0,
    in_percent: None,
});
const POWER: Option<Parameter> = Some(Parameter {
    name: "POWER",
    allowed: "at most 0, or at least 1",
    example: 1.5,
    admits: |p| p <= 0.0 || p >= 1.0,
    in_percent: None,
});

const fn declare(
    name: &'static str,
    parameter: Option<Parameter>,
    label: &'static str,
    unit: Unit,
    formula: fn(f64) -> Formula,
) -> Family {
    Family { name, parameter, label, unit, formula }
}

#[rustfmt::skip]
pub static OPTIONAL_METRICS: [Family; 18] = {
    use {Formula::*, Unit::*};
    [
        declare("smape", None, "sMAPE", Fraction, |_| Mean(Loss::Smape)),
        declare("msle", None, "MSLE", Derived, |_| Mean(Loss::SquaredLog)),
        declare("rmsle", None, "RMSLE", Derived, |_| RootMean(Loss::SquaredLog)),
        declare("median_ae", None, "Median AE", Target, |_| MedianError),
        declare("pinball", QUANTILE, "Pinball", Target, |quantile| Mean(Loss::Pinball { quantile })),
        declare("huber", DELTA, "Huber", Derived, |delta| Mean(Loss::Huber { delta })),
        declare("tweedie", POWER, "Tweedie deviance", Derived, |power| Mean(Loss::Tweedie { power })),
        declare("poisson", None, "Poisson deviance", Derived, |_| Mean(Loss::Tweedie { power: 1.0 })),
        declare("gamma", None, "Gamma deviance", Derived, |_| Mean(Loss::Tweedie { power: 2.0 })),
        declare("d2_tweedie", POWER, "D² Tweedie", Score, |power| D2 { power }),
        declare("d2_poisson", None, "D² Poisson", Score, |_| D2 { power: 1.0 }),
        declare("d2_gamma", None, "D² gamma", Score, |_| D2 { power: 2.0 }),
        declare("d2_absolute", None, "D² absolute", Score, |_| D2Absolute),
        declare("d2_pinball", INNER_QUANTILE, "D² pinball", Score, |quantile| D2Pinball { quantile }),
        declare("within", TOLERANCE, "Within", Fraction, |amount| ShareWithout(Loss::Beyond { amount, share: 0.0 })),
        declare("spearman", None, "Spearman ρ", Score, |_| Spearman),
        declare("ccc", None, "Concordance", Score, |_| Concordance),
        declare("kge", None, "Kling-Gupta", Score, |_| KlingGupta),
    ]
};

impl Family {
    /// As a user would type it: `huber:DELTA`.
    pub fn usage(&self) -> String {
        self.parameter.map_or(self.name.into(), |parameter| format!("{}:{}", self.name, parameter.name))
    }
}

/// A metric that costs something, so a run must ask for it. Its key is its name as typed.
///
/// ```
/// let pinball: regscore_core::OptionalMetric = "pinball:0.9".parse().unwrap();
/// assert_eq!(pinball.metric.label, "Pinball 0.9");
/// ```
#[derive(Clone, Debug, PartialEq)]

pub struct OptionalMetric {
    pub metric: Metric,
    pub formula: Formula,
}

impl OptionalMetric {
    /// Whether the two differ only in how they were typed, as `pinball:0.90` and `Pinball:0.9` do.
    pub fn is_same_as(&self, other: &Self) -> bool {
        self.metric.label == other.metric.label
    }
}

impl FromStr for OptionalMetric {
    type Err = String;

    fn from_str(typed: &str) -> Result<Self, String> {
        let typed = typed.trim();
        let (name, argument) = typed.split_once(':').map_or((typed, None), |(name, rest)| (name, Some(rest)));
        let Some(declared) =
            OPTIONAL_METRICS.iter().find(|declared| declared.name.eq_ignore_ascii_case(name))
        else {
            return Err(unknown(name));
        };
        let (formula, label) = match (declared.parameter, argument) {
            (None, None) => ((declared.formula)(0.0), declared.label.to_string()),
            (None, Some(_)) => return Err(format!("{name} takes no parameter")),
            (Some(Parameter { name: what, allowed, example, admits, in_percent }), argument) => {
                let (text, percent) = (
                    argument.unwrap_or_default().trim(),
                    in_percent.zip(argument.and_then(|text| text.strip_suffix('%'))),
                );
                let value = percent.map_or(text, |(_, digits)| digits.trim()).parse::<f64>().ok();
                let value = value.filter(|&value| value.is_finite() && admits(value)).ok_or_else(|| {
                    format!("{name} needs a {} {allowed}, as in {name}:{example}", what.to_lowercase())
                })?;
                match percent {
                    Some((formula, _)) => {
                        (formula(move_point(value, -2)), format!("{} {value}%", declared.label))
                    }
                    None => ((declared.formula)(value), format!("{} {value}", declared.label)),
                }
            }
        };
        let is_a_merit = declared.unit == Unit::Score || matches!(formula, Formula::ShareWithout(_));
        let direction = if is_a_merit { Direction::Higher } else { Direction::Lower };
        let metric =
            Metric { key: typed.to_string().into(), label: label.into(), unit: declared.unit, direction };
        Ok(Self { metric, formula })
    }
}

fn unknown(name: &str) -> String {
    let all = OPTIONAL_METRICS.iter().map(Family::usage).collect::<Vec<_>>().join(", ");
    if DEFAULT_METRICS.iter().any(|default| default.metric.key.eq_ignore_ascii_case(name)) {
        return format!(
            "{name} is a default metric, so there is no need to ask for it. The optional ones are {all}"
        );
    }
    let nearest = did_you_mean(name, OPTIONAL_METRICS.iter().map(|declared| declared.name));
    format!("there is no metric called {name:?}.{nearest} The optional ones are {all}")
}
