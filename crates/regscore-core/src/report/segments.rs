//! A result's segments: their metrics, their average, and the order that their keys have by nature.

use std::sync::Arc;

use serde::Serialize;

use super::{Measurement, Recipe};
use crate::SegmentKey;
use crate::state::ModelSums;
use crate::{Moments, Segments, SetState, Undefined, Value, prefetch};

/// It shares its sums with the state, and its metrics are worked out when asked for, since there may be
/// millions of segments; see [`Measurement::in_segment`].
#[derive(Clone)]
pub struct Segment {
    all: Arc<Segments>,
    model: u32,
    index: u32,
    /// Of the set's squared error; `None` where that is zero or undefined.
    pub error_share: Option<f64>,
}

impl Segment {
    pub fn key(&self) -> &SegmentKey {
        &self.all.keys[self.index as usize]
    }

    pub fn moments(&self) -> &Moments {
        self.sums().moments(self.index as usize)
    }

    pub(super) fn quantile_totals(&self) -> &[f64] {
        self.sums().quantiles.of_group(self.index as usize)
    }

    fn sums(&self) -> &ModelSums {
        &self.all.sums.0[self.model as usize]
    }
}

impl std::fmt::Debug for Segment {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Segment").field(self.key()).field(self.moments()).finish()
    }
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
                formula(segment.moments(), features).unwrap_or(Err(Undefined::NotKept))
            }
            Recipe::Optional(formula) => segment.sums().value(segment.index as usize, formula),
        }
    }
}

/// Segments lie in memory in another order than a report's, so each is asked for a little before its turn.
pub fn fetched_ahead(segments: &[Segment]) -> impl Iterator<Item = &Segment> {
    segments.iter().enumerate().map(|(place, segment)| {
        if let Some([soon, .., later]) = segments.get(place + 4..place + 8) {
            (0..size_of::<Moments>() + 63)
                .step_by(64)
                .for_each(|offset| prefetch(std::ptr::from_ref(later.moments()).wrapping_byte_add(offset)));
            prefetch(later.key());
            prefetch(soon.key().as_ptr());
        }
        segment
    })
}

/// Gives each measurement its average, with one visit to each segment.
pub(super) fn average(measurements: &mut [Measurement], segments: &[Segment]) {
    let mut running = vec![Running::default(); measurements.len()];
    for segment in fetched_ahead(segments) {
        for (measured, running) in measurements.iter().zip(&mut running) {
            if let Ok(value) = measured.in_segment(segment) {
                running.add(value);
            }
        }
    }
    measurements
        .iter_mut()
        .zip(running)
        .for_each(|(measured, running)| measured.segment_average = Some(running.into()));
}

impl SegmentAverage {
    pub(super) fn of(values: impl Iterator<Item = f64>) -> Self {
        let mut running = Running::default();
        values.for_each(|value| running.add(value));
        running.into()
    }
}

#[derive(Clone, Default)]
struct Running {
    count: f64,
    mean: f64,
    squares: f64,
}

impl Running {
    fn add(&mut self, value: f64) {
        self.count += 1.0;
        let step = value - self.mean;
        self.mean += step / self.count;
        self.squares += step * (value - self.mean);
    }
}

impl From<Running> for SegmentAverage {
    fn from(Running { count, mean, squares }: Running) -> Self {
        let sd: f64 = (squares / (count - 1.0)).sqrt();
        Self {
            mean: (count >= 1.0 && mean.is_finite()).then_some(mean),
            sd: (count >= 2.0 && sd.is_finite()).then_some(sd),
            segments: count as u64,
        }
    }
}

/// Highest RMSE first.
pub(super) fn of(set: &SetState, model: usize) -> Vec<Segment> {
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
            all: set.segments.clone(),
            model: model as u32,
            index: index as u32,
            error_share: share.is_finite().then_some(share),
        }
    };
    order.into_iter().map(segment).collect()
}
