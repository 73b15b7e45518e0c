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
    size_of_errors: f64,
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
                // Taken apart and rebuilt, since copying the result whole stalls on the stores that just made it.
                Ok(formula(segment.moments(), features).ok_or(Undefined::NotKept)??)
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
    for segment in segments {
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

/// In the order in which they lie in memory.
pub(super) fn of(set: &SetState, model: usize) -> Vec<Segment> {
    let Some(sums) = set.segments.model(model) else { return Vec::new() };
    let total = set.models[model].summary.moments.squared_error.value();
    let mut segments = Vec::with_capacity(sums.moments.len());
    for (index, moments) in (0..).zip(sums.moments.iter()).filter(|(_, moments)| moments.rows() > 0) {
        let share = moments.squared_error.value() / total;
        segments.push(Segment {
            all: set.segments.clone(),
            model: model as u32,
            index,
            size_of_errors: moments.rmse().unwrap_or(moments.largest_error),
            error_share: share.is_finite().then_some(share),
        });
    }
    segments
}

/// Highest RMSE first.
pub(super) fn sort(segments: &mut [Segment]) {
    segments.sort_unstable_by(|a, b| {
        b.size_of_errors.total_cmp(&a.size_of_errors).then_with(|| a.key().cmp(b.key()))
    });
}
