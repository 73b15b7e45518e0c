//! Gives each prediction its label. Ids that only one side has are never dropped unasked: losing the
//! hardest rows would improve every score.

use regscore_core::Unmatched;
use regscore_core::wording::counted;
use regscore_io::{Batch, Key, Keys, Origin};

use super::labels::{GROUP, LabelTable, describe_id, hash_on, missing_id, same_value};
use super::plan::Plan;
use crate::{Error, Result};

const EXAMPLES: usize = 3;
const NO_LABEL: u32 = u32::MAX;

/// The predictions that did not meet exactly one label of their own.
#[derive(Default)]
pub(super) struct Strays {
    unlabelled: u64,
    examples: Vec<String>,
    /// The file of the first example.
    file: Option<String>,
    /// The earliest label that was met twice.
    repeated: Option<u32>,
}

/// The labels' columns, for the rows of one batch of predictions after another.
pub(super) struct Joiner {
    pub numbers: Vec<Vec<f64>>,
    pub keys: Vec<Keys>,
    pub unmatched: Vec<u32>,
    pub strays: Strays,
    hashes: Vec<u64>,
    labels: Vec<u32>,
}

impl Joiner {
    pub fn new(table: &LabelTable) -> Self {
        Self {
            numbers: vec![Vec::new(); table.shape.numbers],
            keys: vec![Keys::new(false); table.shape.keys],
            unmatched: Vec::new(),
            strays: Strays::default(),
            hashes: Vec::new(),
            labels: Vec::new(),
        }
    }

    pub fn join(
        &mut self,
        plan: &Plan,
        table: &LabelTable,
        batch: &Batch,
        origin: &dyn Origin,
    ) -> Result<()> {
        if let Some((row, error)) = missing_id(plan, batch) {
            return Err(batch.locate(origin, row, error));
        }
        let ids = batch.ids();
        self.hashes.clear();
        self.hashes.resize(batch.len(), 0);
        for ids in ids {
            self.hashes.iter_mut().zip(&ids.rows).for_each(|(hash, &id)| *hash = hash_on(*hash, id, ids));
        }
        self.labels.clear();
        self.unmatched.clear();
        self.numbers.iter_mut().for_each(Vec::clear);
        self.keys.iter_mut().for_each(|keys| keys.rows.clear());
        for start in (0..batch.len()).step_by(GROUP) {
            self.find(table, ids, start..batch.len().min(start + GROUP));
            self.copy_columns(table, start);
        }
        self.strays.unlabelled += self.unmatched.len() as u64;
        for &row in self.unmatched.iter().take(EXAMPLES - self.strays.examples.len()) {
            self.strays.examples.push(describe_id(ids.iter().map(|ids| ids.text(ids.rows[row as usize]))));
        }
        Ok(())
    }

    /// In stages, each a loop whose cache misses overlap: the slots, the likely labels, and their ids.
    fn find(&mut self, table: &LabelTable, ids: &[Keys], rows: std::ops::Range<usize>) {
        let hashes = &self.hashes[rows.clone()];
        table.warm(hashes);
        self.labels.extend(hashes.iter().map(|&hash| table.find(hash, |_| true).unwrap_or(NO_LABEL)));
        let likely = self.labels[rows.clone()].iter().filter(|&&label| label != NO_LABEL);
        std::hint::black_box(
            likely.fold(0, |all, &label| all ^ table.row(label).0[0] ^ u64::from(table.is_matched(label))),
        );
        for row in rows {
            let is_own = |label: u32| {
                let (words, page) = table.row(label);
                ids.iter()
                    .zip(words)
                    .all(|(ids, &word)| same_value(ids.rows[row], ids, Key(word), &page.texts[0]))
            };
            let label = &mut self.labels[row];
            if *label != NO_LABEL && !is_own(*label) {
                *label = table.find(self.hashes[row], is_own).unwrap_or(NO_LABEL);
            }
            if *label == NO_LABEL {
                self.unmatched.push(row as u32);
            } else if table.mark_matched(*label) {
                self.strays.repeated = self.strays.repeated.into_iter().chain([*label]).min();
            }
        }
    }

    fn copy_columns(&mut self, table: &LabelTable, start: usize) {
        let shape = table.shape;
        let rows = self.labels[start..].iter().map(|&label| (label != NO_LABEL).then(|| table.row(label)));
        for (slot, numbers) in self.numbers.iter_mut().enumerate() {
            numbers.extend(
                rows.clone()
                    .map(|row| row.map_or(f64::NAN, |(words, _)| f64::from_bits(words[shape.ids + slot]))),
            );
        }
        for (slot, keys) in self.keys.iter_mut().enumerate() {
            for row in rows.clone() {
                let key = row.map_or(Key::NULL, |(words, page)| {
                    keys.adopt(Key(words[shape.ids + shape.numbers + slot]), &page.texts[1])
                });
                keys.rows.push(key);
            }
        }
    }

    /// A shown column of the label of a row that has one.
    pub fn shown(&self, table: &LabelTable, row: usize, slot: usize) -> Option<String> {
        let ((words, page), shape) = (table.row(self.labels[row]), table.shape);
        page.texts[1].text(Key(words[shape.ids + shape.numbers + shape.keys + slot]))
    }
}

impl Strays {
    pub fn extend(&mut self, later: Strays, file: &str) {
        self.unlabelled += later.unlabelled;
        self.repeated = self.repeated.into_iter().chain(later.repeated).min();
        if self.file.is_none() && later.unlabelled > 0 {
            self.file = Some(file.into());
        }
        self.examples.extend(later.examples);
        self.examples.truncate(EXAMPLES);
    }

    pub fn settle(self, plan: &Plan, table: &LabelTable) -> Result<Unmatched> {
        let predictions = if let [only] = &plan.inputs[..] { only.name() } else { "the predictions" };
        if let Some(label) = self.repeated {
            return Err(Error::new(format!("duplicate id {}", table.describe(label)))
                .hint("Each id may have one prediction. If it takes several columns to tell rows apart, give --on for each.")
                .in_file(predictions));
        }
        let unmatched = Unmatched { predictions: self.unlabelled, labels: table.unmatched_count() };
        if plan.skip_unmatched || unmatched == Unmatched::default() {
            return Ok(unmatched);
        }
        let unmet: Vec<_> = table
            .labels()
            .filter(|&label| !table.is_matched(label))
            .take(EXAMPLES)
            .map(|label| table.describe(label))
            .collect();
        let sides = [
            (unmatched.predictions, "prediction", "label", self.examples),
            (unmatched.labels, "label", "prediction", unmet),
        ];
        let describe = |(count, kind, other, examples): (u64, &str, &str, Vec<String>)| {
            let more = if count > examples.len() as u64 { ", …" } else { "" };
            (count > 0)
                .then(|| format!("{} with no {other} ({}{more})", counted(count, kind), examples.join(", ")))
        };
        let counts: Vec<_> = sides.into_iter().filter_map(describe).collect();
        Err(Error::new(format!("the ids don't match those of {}: {}", plan.label_inputs[0].name(), counts.join(", and ")))
            .hint("Ids match as text, so 7 meets neither 007 nor 7.0. To score the rest and count these, add --skip-unmatched.")
            .in_file(self.file.as_deref().unwrap_or(predictions)))
    }
}
