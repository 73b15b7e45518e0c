//! Gathers what a round of the search for weak slices asks for.

mod pairs;
mod survey;
mod trial;

use std::borrow::Cow;

use fearless_simd::{Level, dispatch};
use regscore_core::SetState;
use regscore_core::sets::is_training;
use regscore_io::values::MICROS_A_DAY;

use super::Rows;
use super::hashes::Hashes;
use super::share::Share;
use crate::plan::{ColumnId, NumberId, SearchPlan};
use crate::search::{Feature, FeatureKind, Gathered, Place, Quad, Round, add_to};

/// For one result in one chunk.
pub(super) enum Gathering<'p> {
    Survey(survey::Survey),
    Pairs(pairs::Pairs<'p>),
    Trial(trial::Trials<'p>),
}

/// One model's rows in one batch.
pub(super) struct Sample<'a> {
    pub rows: &'a Rows<'a>,
    pub share: &'a Share<'a>,
    pub actual: NumberId,
    pub predicted: NumberId,
    pub weight: Option<NumberId>,
    pub hashes: &'a Hashes,
}

/// Buffers that the results of a chunk share.
#[derive(Default)]
pub(super) struct Scratch {
    errors: Vec<Quad>,
    counts: Vec<Quad>,
    numbers: [Vec<f64>; 3],
    keys: Vec<regscore_io::Key>,
    ids: Vec<u32>,
    rows: Vec<usize>,
}

impl<'p> Gathering<'p> {
    /// One for each of the set's models that the round looks at.
    pub fn for_set(plan: &'p SearchPlan, set: &SetState) -> Vec<Option<Self>> {
        let start = |place: Place| match &plan.round {
            Round::Survey(_)
                if plan.skips_training && is_training(&place.0.name, plan.train_value.as_deref()) =>
            {
                None
            }
            Round::Survey(_) => Some(Self::Survey(survey::Survey::new(plan))),
            Round::Pairs(_, grids) => Some(Self::Pairs(pairs::Pairs::new(grids.get(&place)?))),
            Round::Trial(_, trials) => {
                Some(Self::Trial(trial::Trials::new(trials.get(&place)?, set.models[0].by_group.len())))
            }
        };
        (0..set.models.len()).map(|model| start((set.key(), model))).collect()
    }

    pub fn take(&mut self, plan: &SearchPlan, sample: &Sample<'_>, scratch: &mut Scratch) {
        match self {
            Self::Survey(survey) => survey.take(plan, sample, scratch),
            Self::Pairs(pairs) => pairs.take(plan, sample, scratch),
            Self::Trial(trials) => trials.take(plan, sample, scratch),
        }
    }

    /// `rows` have the texts of every key that the chunk has had.
    pub fn finish(self, plan: &SearchPlan, rows: &Rows<'_>) -> Gathered {
        match self {
            Self::Survey(survey) => Gathered::Survey(survey.finish(plan, rows)),
            Self::Pairs(pairs) => Gathered::Pairs(pairs.tables),
            Self::Trial(trials) => Gathered::Trial(trials.trial),
        }
    }
}

impl Sample<'_> {
    /// Leaves each picked row's terms in the scratch, or else every row's.
    fn find_terms(&self, scratch: &mut Scratch, of_picked: bool, with_counts: bool) {
        let Scratch { errors, counts, numbers: [first, second, third], .. } = scratch;
        let column = |id, buffer| {
            if of_picked { self.share.pick(self.rows.numbers(id), buffer) } else { self.rows.numbers(id) }
        };
        let residuals =
            column(self.actual, first).iter().zip(column(self.predicted, second)).map(|(y, p)| y - p);
        let weights = self.weight.map(|id| column(id, third));
        errors.clear();
        match weights {
            None => errors.extend(residuals.map(|e| [1.0, e, e.abs(), e * e])),
            Some(weights) => {
                errors.extend(residuals.zip(weights).map(|(e, &w)| [w, w * e, w * e.abs(), w * e * e]))
            }
        }
        counts.clear();
        if with_counts {
            counts.extend(errors.iter().map(|[w, ..]| [1.0, w * w, 0.0, 0.0]));
        }
    }

    /// The picked rows of a feature of numbers, in its own unit.
    fn numbers<'b>(
        &'b self,
        (feature, column): &(Feature, ColumnId),
        buffer: &'b mut Vec<f64>,
    ) -> Option<Cow<'b, [f64]>> {
        let ColumnId::Number(id) = *column else { return None };
        let values = self.share.pick(self.rows.numbers(id), buffer);
        Some(match feature.kind {
            FeatureKind::Date => values.iter().map(|micros| micros / MICROS_A_DAY as f64).collect(),
            _ => values.into(),
        })
    }
}

/// Adds each row's terms to the sums at its place.
fn scatter(sums: &mut [Quad], places: impl Iterator<Item = usize>, terms: &[Quad]) {
    dispatch!(Level::new(), _ => {
        for (place, terms) in places.zip(terms) {
            add_to(&mut sums[place], terms);
        }
    });
}

/// Replaces `bins` with how many of the cuts each value reaches, or with one more than all for NaN.
fn find_bins(values: &[f64], cuts: &[f64], bins: &mut Vec<u32>) {
    bins.clear();
    dispatch!(Level::new(), _ => {
        for values in values.chunks(32) {
            let mut padded = [0.0; 32];
            padded[..values.len()].copy_from_slice(values);
            let mut counts = padded.map(|value| if value.is_nan() { cuts.len() as u64 + 1 } else { 0 });
            for cut in cuts {
                counts.iter_mut().zip(&padded).for_each(|(count, value)| *count += u64::from(value >= cut));
            }
            bins.extend(counts[..values.len()].iter().map(|&count| count as u32));
        }
    });
}
