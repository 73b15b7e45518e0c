//! A model against its baseline.

use serde::Serialize;

use super::thresholds::{FAR_WORSE, Z_95};
use super::{Difference, ResultId, Subject, keyed_enum};
use crate::losses::Loss;
use crate::metrics::ComparedLoss;

keyed_enum! {
    /// Of the challenger, against the baseline.
    Standing {
        Better = ("better", "Better"),
        Worse = ("worse", "Worse"),
        Equivalent = ("equivalent", "Equivalent"),
        Inconclusive = ("inconclusive", "Inconclusive"),
    }
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Comparison {
    /// The challenger's.
    #[serde(skip)]
    pub result: ResultId,
    pub set: String,
    pub actual: String,
    pub baseline: String,
    pub challenger: String,
    /// The key of a mean of losses: `mae`, `mse`, or the one that ranks the models.
    pub metric: String,
    #[serde(skip)]
    pub loss: Loss,
    pub baseline_value: Option<f64>,
    pub value: Option<f64>,
    /// Challenger minus baseline.
    pub difference: Option<f64>,
    /// The difference over the baseline's value.
    pub relative_difference: Option<f64>,
    /// 95%, of the difference; none under 30 rows.
    pub interval: Option<[f64; 2]>,
    pub paired: bool,
    pub outcome: Standing,
    /// Whether it is far worse, and only the dependence among the rows leaves that in doubt.
    #[serde(skip)]
    pub points_to_worse: bool,
}

/// `margin` is a fraction of the baseline's value.
pub(crate) fn compare(
    (baseline, baseline_name): (&Subject<'_>, &str),
    challenger: &Subject<'_>,
    ComparedLoss { key, loss }: &ComparedLoss,
    margin: f64,
) -> Comparison {
    let difference = Difference::new(baseline, challenger, *loss);
    let (size, [before, after]) = (difference.size(), difference.means);
    let outcome = match difference.interval() {
        _ if difference.is_within(margin) => Standing::Equivalent,
        Some([_, high]) if high < 0.0 => Standing::Better,
        Some([low, _]) if low > 0.0 => Standing::Worse,
        _ => Standing::Inconclusive,
    };
    let is_far = after >= before * if *loss == Loss::Squared { FAR_WORSE * FAR_WORSE } else { FAR_WORSE };
    let finite = |value: f64| value.is_finite().then_some(value);
    Comparison {
        result: challenger.id,
        set: challenger.set.name.clone(),
        actual: challenger.names.actual.clone(),
        baseline: baseline_name.into(),
        challenger: challenger.names.predicted.clone(),
        metric: key.clone(),
        loss: *loss,
        baseline_value: finite(before),
        value: finite(after),
        difference: finite(size),
        relative_difference: finite(size / before),
        interval: difference.interval(),
        paired: difference.is_paired,
        outcome,
        points_to_worse: outcome == Standing::Inconclusive
            && is_far
            && difference.narrow_error.is_some_and(|error| size > error.reach(Z_95)),
    }
}
