//! Two models on the same rows. Pairing removes the variation that they share, which an unpaired
//! test would take for noise.

use serde::Serialize;

use super::keyed_enum;
use super::thresholds::Z_95;
use super::{ResultId, Subject};
use crate::Summary;
use crate::accumulators::Paired;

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
    /// `mae` or `mse`.
    pub metric: &'static str,
    /// Challenger minus baseline.
    pub difference: Option<f64>,
    /// The difference over the baseline's value.
    pub relative_difference: Option<f64>,
    /// 95%, of the difference; none under 30 rows.
    pub interval: Option<[f64; 2]>,
    pub outcome: Standing,
}

/// `summary` is the baseline's, and `margin` a fraction of its value.
pub(crate) fn compare(
    baseline: &Subject,
    challenger: &Subject,
    summary: &Summary,
    paired: &Paired,
    margin: f64,
) -> [Comparison; 2] {
    let estimates = &baseline.estimates;
    [("mae", estimates.mae, &paired.absolute), ("mse", estimates.mse, &paired.squared)].map(
        |(metric, value, differences)| {
            let (difference, error) =
                differences.estimate(summary.moments.weight(), summary.higher.actual[0]);
            let interval = [difference - Z_95 * error, difference + Z_95 * error];
            let interval = (estimates.has_enough_rows() && interval.iter().all(|bound| bound.is_finite()))
                .then_some(interval);
            let outcome = match interval {
                Some([low, high]) if -margin * value <= low && high <= margin * value => Standing::Equivalent,
                Some([_, high]) if high < 0.0 => Standing::Better,
                Some([low, _]) if low > 0.0 => Standing::Worse,
                _ => Standing::Inconclusive,
            };
            Comparison {
                result: challenger.id,
                set: baseline.set.clone(),
                actual: baseline.actual.clone(),
                baseline: baseline.predicted.clone(),
                challenger: challenger.predicted.clone(),
                metric,
                difference: Some(difference).filter(|value| value.is_finite()),
                relative_difference: Some(difference / value).filter(|value| value.is_finite()),
                interval,
                outcome,
            }
        },
    )
}
