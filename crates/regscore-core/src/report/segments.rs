//! A result's segments: their metrics, their average, and the order that their keys have by nature.

use serde::Serialize;

use super::{Measurement, Recipe};
use crate::SegmentKey;
use crate::{Moments, SetState, Settings, Undefined, Value};

/// Its default metrics are worked out from `moments` when asked for, since there may be millions of
/// segments; see [`Measurement::in_segment`].
#[derive(Clone, Debug, PartialEq)]
pub struct Segment {
    pub key: SegmentKey,
    pub moments: Moments,
    /// Of the set's squared error; `None` where that is zero or undefined.
    pub error_share: Option<f64>,
    /// The settings' optional metrics, in their order.
    optional: Box<[Value]>,
    pub(super) quantile_totals: Box<[f64]>,
}

/// A metric over the segments in which it is defined, each counting alike.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct SegmentAverage {
    pub mean: Option<f64>,
    /// The sample form, so it needs two segments.
    pub sd: Option<f64>,
    pub segments: u64,
}

impl Measurement {
    /// This metric in one of its result's segments.
    pub fn in_segment(&self, segment: &Segment) -> Value {
        match self.recipe {
            Recipe::Default { formula, features } => {
                formula(&segment.moments, features).unwrap_or(Err(Undefined::NotKept))
            }
            Recipe::Optional(index, _) => segment.optional[index],
        }
    }

    pub(super) fn average_over(&self, segments: &[Segment]) -> SegmentAverage {
        SegmentAverage::of(segments.iter().filter_map(|segment| self.in_segment(segment).ok()))
    }
}

impl SegmentAverage {
    pub(super) fn of(values: impl Iterator<Item = f64>) -> Self {
        let (mut count, mut mean, mut squares) = (0.0, 0.0, 0.0);
        for value in values {
            count += 1.0;
            let step = value - mean;
            mean += step / count;
            squares += step * (value - mean);
        }
        let sd: f64 = (squares / (count - 1.0)).sqrt();
        Self {
            mean: (count >= 1.0 && mean.is_finite()).then_some(mean),
            sd: (count >= 2.0 && sd.is_finite()).then_some(sd),
            segments: count as u64,
        }
    }
}

/// Highest RMSE first.
pub(super) fn of(settings: &Settings, set: &SetState, model: usize) -> Vec<Segment> {
    let Some(sums) = set.segments.model(model) else { return Vec::new() };
    let (keys, total) = (set.segments.keys(), set.models[model].summary.moments.squared_error.value());
    let mut order = Vec::new();
    for (index, moments) in sums.moments.groups().iter().enumerate().filter(|(_, moments)| moments.rows() > 0)
    {
        order.push((moments.rmse().unwrap_or(moments.largest_error), index));
    }
    order.sort_unstable_by(|a, b| b.0.total_cmp(&a.0).then_with(|| keys[a.1].cmp(&keys[b.1])));
    let segment = |(_, index): (f64, usize)| {
        let share = sums.moments(index).squared_error.value() / total;
        Segment {
            key: keys[index].clone(),
            moments: sums.moments(index).clone(),
            error_share: share.is_finite().then_some(share),
            quantile_totals: sums.quantiles.of_group(index).into(),
            optional: settings.metrics.iter().map(|optional| sums.value(index, optional.formula)).collect(),
        }
    };
    order.into_iter().map(segment).collect()
}
