use std::str::FromStr;

use super::{DEFAULT_METRICS, Direction, Formula, Loss, Metric, OPTIONAL_METRICS, OptionalMetric};
use crate::wording::did_you_mean;

/// Any metric, as a gate or a ranking names it.
#[derive(Clone, Debug, PartialEq)]
pub enum NamedMetric {
    Default(&'static Metric),
    Optional(OptionalMetric),
}

/// A mean of losses, on which two models can be compared row by row.
#[derive(Clone, Debug, PartialEq)]
pub struct ComparedLoss {
    /// The key of the metric that is this mean.
    pub key: String,
    pub loss: Loss,
}

/// RMSE.
impl Default for NamedMetric {
    fn default() -> Self {
        Self::Default(&DEFAULT_METRICS[2].metric)
    }
}

impl NamedMetric {
    /// `None` if no metric has that name.
    pub fn find(typed: &str) -> Result<Option<Self>, String> {
        let name = typed.split(':').next().unwrap_or(typed);
        if OPTIONAL_METRICS.iter().any(|declared| declared.name.eq_ignore_ascii_case(name)) {
            return typed.parse().map(|optional| Some(Self::Optional(optional)));
        }
        let mut defaults = DEFAULT_METRICS.iter().map(|default| &default.metric);
        Ok(defaults.find(|metric| metric.key.eq_ignore_ascii_case(typed)).map(Self::Default))
    }

    pub fn names() -> impl Iterator<Item = &'static str> + Clone {
        let defaults = DEFAULT_METRICS.iter().map(|default| &*default.metric.key);
        defaults.chain(OPTIONAL_METRICS.iter().map(|declared| declared.name))
    }

    pub fn metric(&self) -> &Metric {
        match self {
            Self::Default(metric) => metric,
            Self::Optional(optional) => &optional.metric,
        }
    }

    pub fn optional(&self) -> Option<&OptionalMetric> {
        if let Self::Optional(optional) = self { Some(optional) } else { None }
    }

    /// The loss whose mean puts models of the same rows in this metric's order, if there is one.
    pub fn compared_loss(&self) -> Option<ComparedLoss> {
        let (key, loss) = match self {
            Self::Default(metric) => match &*metric.key {
                "mae" | "wape" => ("mae".into(), Loss::Absolute),
                "mse" | "rmse" | "r2" | "adjusted_r2" => ("mse".into(), Loss::Squared),
                "mape" => ("mape".into(), Loss::Relative),
                _ => return None,
            },
            Self::Optional(OptionalMetric { metric, formula }) => match *formula {
                Formula::Mean(loss) => (metric.key.to_string(), loss),
                Formula::RootMean(loss) => (metric.key[1..].into(), loss),
                Formula::D2 { power } => (metric.key["d2_".len()..].into(), Loss::Tweedie { power }),
                Formula::ShareWithout(loss) => (format!("not {}", metric.key), loss),
                Formula::D2Absolute => ("mae".into(), Loss::Absolute),
                Formula::D2Pinball { quantile } => {
                    (metric.key["d2_".len()..].into(), Loss::Pinball { quantile })
                }
                _ => return None,
            },
        };
        Some(ComparedLoss { key, loss })
    }
}

/// As what to rank by.
impl FromStr for NamedMetric {
    type Err = String;

    fn from_str(typed: &str) -> Result<Self, String> {
        match Self::find(typed.trim())? {
            Some(named) if named.metric().direction == Direction::Neither => {
                Err("that describes the actuals, and is the same for every model".into())
            }
            Some(named) => Ok(named),
            None => Err(format!(
                "there is no metric of that name.{} The metrics are {}",
                did_you_mean(typed, Self::names()),
                Self::names().collect::<Vec<_>>().join(", ")
            )),
        }
    }
}
