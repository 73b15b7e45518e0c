//! The models of one target on one set, best first.

use distrs::Normal;
use serde::Serialize;

use super::thresholds::FALSE_WINNERS;
use super::{Difference, ResultId, Subject, keyed_enum};
use crate::accumulators::pairs_among;
use crate::metrics::NamedMetric;

keyed_enum! {
    AgainstBest {
        Best = ("best", "best"),
        Worse = ("worse", "worse"),
        Equivalent = ("equivalent", "equivalent"),
        Inconclusive = ("inconclusive", "inconclusive"),
    }
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Ranking {
    pub set: String,
    pub actual: String,
    pub metric: String,
    pub models: Vec<RankedModel>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct RankedModel {
    #[serde(skip)]
    pub result: ResultId,
    pub predicted: String,
    pub value: Option<f64>,
    /// Its value less the best one's.
    pub gap: Option<f64>,
    pub against_best: AgainstBest,
    /// Whether it was tested against the best row by row; `None` where there was no test.
    pub paired: Option<bool>,
}

/// Each model comes with its value. `margin` is a fraction of the best one's mean loss.
pub(crate) fn rank(mut field: Vec<(&Subject<'_>, Option<f64>)>, by: &NamedMetric, margin: f64) -> Ranking {
    let badness =
        |value: Option<f64>| value.map_or(f64::INFINITY, |value| by.metric().direction.badness(value));
    field.sort_by(|a, b| badness(a.1).total_cmp(&badness(b.1)));
    let (best, best_value) = field[0];
    let (mut models, mut gaps) = (Vec::new(), Vec::new());
    for (place, &(subject, value)) in field.iter().enumerate() {
        let mut ranked = RankedModel {
            result: subject.id,
            predicted: subject.names.predicted.clone(),
            value,
            gap: value.zip(best_value).map(|(value, best)| value - best),
            against_best: AgainstBest::Inconclusive,
            paired: None,
        };
        match (place, value, by.compared_loss()) {
            (0, Some(_), _) => ranked.against_best = AgainstBest::Best,
            (_, Some(_), Some(compared)) => {
                let difference = Difference::new(best, subject, compared.loss);
                ranked.paired = difference.error.map(|_| difference.is_paired);
                if difference.is_within(margin) {
                    ranked.against_best = AgainstBest::Equivalent;
                }
                gaps.extend(difference.error.map(|error| (place, difference.size(), error)));
            }
            _ => {}
        }
        models.push(ranked);
    }
    // Holm's steps. Any pair could have been among these, since the same rows picked the best.
    let mut open_pairs = pairs_among(models.len());
    while !gaps.is_empty() {
        let z = Normal::ppf(1.0 - FALSE_WINNERS / 2.0 / open_pairs as f64, 0.0, 1.0);
        let real: Vec<_> = gaps.extract_if(.., |(_, size, error)| *size > error.reach(z)).collect();
        if real.is_empty() {
            break;
        }
        open_pairs -= real.len();
        for (place, ..) in real {
            if models[place].against_best != AgainstBest::Equivalent {
                models[place].against_best = AgainstBest::Worse;
            }
        }
    }
    Ranking {
        set: best.set.name.clone(),
        actual: best.names.actual.clone(),
        metric: by.metric().key.to_string(),
        models,
    }
}
