//! The first round: sums by the values of each feature, and of the prediction.

use fearless_simd::{Level, dispatch};
use regscore_io::Key;

use super::{Sample, Scratch};
use crate::group::KeyIds;
use crate::plan::{ColumnId, SearchPlan};
use crate::search::{Histogram, MOST_NUMBERS, MOST_TEXTS, Quad, Value, add_to, floor_to_level};
use crate::stages::Rows;

pub(in crate::stages) struct Survey {
    counters: Vec<Counter>,
    /// Counts take as long again, and are needed only where no later round can give them.
    keeps_counts: bool,
}

/// A [`Histogram`] in the form that is quick to add rows to.
#[derive(Default)]
struct Counter {
    ids: KeyIds,
    /// Of errors, and of counts.
    sums: [Vec<Quad>; 2],
    /// All but its bins.
    state: Histogram,
}

impl Survey {
    pub fn new(plan: &SearchPlan) -> Self {
        Self {
            counters: (0..=plan.features.len()).map(|_| Counter::default()).collect(),
            keeps_counts: plan.is_only_round,
        }
    }

    pub fn take(&mut self, plan: &SearchPlan, sample: &Sample<'_>, scratch: &mut Scratch) {
        sample.find_terms(scratch, true, self.keeps_counts);
        let Scratch { errors, counts, numbers: [buffer, ..], keys, rows: others, .. } = scratch;
        let (of_predictions, of_features) = self.counters.split_last_mut().expect("the prediction has one");
        for (counter, feature) in of_features.iter_mut().zip(&plan.features) {
            counter.state.is_spoiled |= sample.rows.has_unreadable(feature.1);
            match (sample.numbers(feature, buffer), feature.1) {
                (Some(values), _) => counter.add_numbers(&values, [errors, counts], keys, others),
                (None, ColumnId::Key(id)) => counter.add_texts(
                    sample.share.pick(sample.rows.words(id), keys),
                    [errors, counts],
                    others,
                ),
                (None, ColumnId::Number(_)) => unreachable!("it has numbers"),
            }
        }
        let predictions = sample.share.pick(sample.rows.numbers(sample.predicted), buffer);
        of_predictions.add_numbers(predictions, [errors, counts], keys, others);
    }

    pub fn finish(self, plan: &SearchPlan, rows: &Rows<'_>) -> Vec<Histogram> {
        let finish = |(index, Counter { ids, sums: [errors, counts], mut state }): (usize, Counter)| {
            for (id, &key) in ids.keys.iter().enumerate() {
                let value = match plan.features.get(index) {
                    _ if key == Key::NULL => Value::Missing,
                    Some((_, ColumnId::Key(column))) => {
                        Value::Text(rows.keys(*column).text(key).unwrap_or_default())
                    }
                    _ => Value::Number(key.0.swap_bytes()),
                };
                state.add(value, [errors[id], counts[id]]);
            }
            state
        };
        self.counters.into_iter().enumerate().map(finish).collect()
    }
}

/// With its leading bytes last, since a table spreads keys best that differ in their low bits.
#[inline(always)]
fn bucket(value: f64, level: u32) -> Key {
    std::hint::select_unpredictable(value.is_nan(), Key::NULL, Key(floor_to_level(value, level).swap_bytes()))
}

#[inline(always)]
fn fill_buckets(keys: &mut [Key], values: &[f64], level: u32) {
    keys.iter_mut().zip(values).for_each(|(key, &value)| *key = bucket(value, level));
}

#[inline(always)]
fn add_known(ids: &KeyIds, sums: &mut [Quad], keys: &[Key], terms: &[Quad], others: &mut Vec<usize>) {
    ids.visit_known(keys, terms, others, |id, terms| add_to(&mut sums[id], terms));
}

impl Counter {
    fn add_numbers(
        &mut self,
        values: &[f64],
        [errors, counts]: [&[Quad]; 2],
        keys: &mut Vec<Key>,
        others: &mut Vec<usize>,
    ) {
        // A piece at a time, so that few values are taken in before the buckets have their width.
        for (start, values) in (0..).step_by(2048).zip(values.chunks(2048)) {
            let level = self.state.level;
            keys.resize(values.len(), Key::NULL);
            dispatch!(Level::new(), _ => fill_buckets(keys, values, level));
            self.add(keys, [errors, counts].map(|terms| terms.get(start..).unwrap_or_default()), others);
            if self.ids.keys.len() > MOST_NUMBERS {
                let numbers =
                    self.ids.keys.iter().filter(|&&key| key != Key::NULL).map(|key| key.0.swap_bytes());
                let level = Histogram::level_for(numbers.collect(), level);
                self.state.level = level;
                self.rebuild(|_, key| Some(bucket(f64::from_bits(key.0.swap_bytes()), level)));
            }
        }
    }

    fn add_texts(&mut self, keys: &[Key], terms: [&[Quad]; 2], others: &mut Vec<usize>) {
        self.add(keys, terms, others);
        if self.ids.keys.len() > 4 * MOST_TEXTS {
            let mut squares: Vec<_> = self.sums[0].iter().map(|sums| sums[3]).collect();
            let bar = *squares.select_nth_unstable_by(MOST_TEXTS / 2, |a, b| b.total_cmp(a)).1;
            self.state.is_partial = true;
            self.rebuild(|errors, key| (errors[3] > bar).then_some(key));
        }
    }

    fn add(&mut self, keys: &[Key], terms: [&[Quad]; 2], others: &mut Vec<usize>) {
        let [errors, counts] = terms;
        others.clear();
        if counts.is_empty() {
            dispatch!(Level::new(), _ => add_known(&self.ids, &mut self.sums[0], keys, errors, others));
        } else {
            others.extend(0..keys.len());
        }
        for &row in &*others {
            let id = self.ids.id_of(keys[row]);
            if id == self.sums[0].len() {
                self.sums.iter_mut().for_each(|sums| sums.push(Quad::default()));
            }
            add_to(&mut self.sums[0][id], &errors[row]);
            if let Some(counts) = counts.get(row) {
                add_to(&mut self.sums[1][id], counts);
            }
        }
    }

    /// Gives each bin another key, or drops it.
    fn rebuild(&mut self, new_key: impl Fn(&Quad, Key) -> Option<Key>) {
        let (old, old_sums) = (std::mem::take(&mut self.ids), std::mem::take(&mut self.sums));
        let kept =
            old.keys.iter().enumerate().filter_map(|(id, &key)| Some((id, new_key(&old_sums[0][id], key)?)));
        let (old_ids, keys): (Vec<_>, Vec<_>) = kept.unzip();
        let mut ids = Vec::new();
        self.ids.extend(&mut ids, &keys);
        for (sums, old_sums) in self.sums.iter_mut().zip(&old_sums) {
            sums.resize(self.ids.keys.len(), Quad::default());
            ids.iter().zip(&old_ids).for_each(|(&id, &old)| add_to(&mut sums[id as usize], &old_sums[old]));
        }
    }
}
