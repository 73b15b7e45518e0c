//! Gives each prediction its label. Ids that only one side has are never dropped unasked: losing the
//! hardest rows would improve every score.

use regscore_core::Unmatched;
use regscore_core::wording::counted;
use regscore_io::{Batch, Key, Keys};

use super::key_ids::LEAD;
use super::labels::{LabelTable, describe_id, hash_on, same_value};
use super::matched::Matched;
use super::plan::Plan;
use crate::{Error, Result};

/// Labels that are fetched together.
const GROUP: usize = 128;
const EXAMPLES: usize = 3;
const NO_LABEL: u32 = u32::MAX;
/// The key that a row with no label has for a column of the labels'. No value has it.
pub(super) const UNMATCHED: Key = Key(u64::MAX >> 2);

/// The predictions that met no label.
#[derive(Default)]
pub(super) struct Strays {
    unlabelled: u64,
    examples: Vec<String>,
    /// The file of the first example.
    file: Option<String>,
}

/// The labels' columns, for the rows of one batch of predictions after another.
pub(super) struct Joiner {
    pub numbers: Vec<Vec<f64>>,
    pub keys: Vec<Keys>,
    strays: Strays,
    matched: Matched,
    hashes: Vec<u64>,
    labels: Vec<u32>,
}

impl Joiner {
    pub fn new(table: &LabelTable) -> Self {
        Self {
            numbers: vec![Vec::new(); table.shape.numbers],
            keys: vec![Keys::new(false); table.shape.keys],
            strays: Strays::default(),
            matched: table.lend_matched(),
            hashes: Vec::new(),
            labels: Vec::new(),
        }
    }

    pub fn finish(self, table: &LabelTable) -> Strays {
        table.return_matched(self.matched);
        self.strays
    }

    pub fn join(&mut self, table: &LabelTable, batch: &Batch) {
        let ids = batch.ids();
        self.hashes.clear();
        self.hashes.resize(batch.len(), 0);
        for ids in ids {
            self.hashes.iter_mut().zip(&ids.rows).for_each(|(hash, &id)| *hash = hash_on(*hash, id, ids));
        }
        self.find_likely(table);
        self.confirm(table, ids);
        for (row, &label) in self.labels.iter().enumerate() {
            self.labels.get(row + LEAD).inspect(|&&later| self.matched.prefetch(later));
            if label == NO_LABEL {
                self.strays.unlabelled += 1;
                if self.strays.examples.len() < EXAMPLES {
                    self.strays.examples.push(describe_id(ids.iter().map(|ids| ids.text(ids.rows[row]))));
                }
            } else {
                self.matched.add(label);
            }
        }
    }

    /// Each row's first label with the right bits of the hash. This and the next step are loops of
    /// their own, so that each can fetch ahead what it needs.
    #[inline(never)]
    fn find_likely(&mut self, table: &LabelTable) {
        self.labels.resize(self.hashes.len(), NO_LABEL);
        for (row, (label, &hash)) in self.labels.iter_mut().zip(&self.hashes).enumerate() {
            self.hashes.get(row + LEAD).inspect(|&&later| table.prefetch_slot(later));
            *label = table.find(hash, |_| true).unwrap_or(NO_LABEL);
        }
    }

    /// Compares the ids themselves, and copies out each label while it is at hand.
    #[inline(never)]
    fn confirm(&mut self, table: &LabelTable, ids: &[Keys]) {
        let (shape, rows) = (table.shape, self.labels.len());
        self.numbers.iter_mut().for_each(|numbers| numbers.resize(rows, f64::NAN));
        self.keys.iter_mut().for_each(|keys| keys.rows.resize(rows, Key::NULL));
        for row in 0..rows {
            if row % GROUP == 0 {
                // In a short loop, so that the processor has many under way at once.
                self.labels[row..].iter().take(GROUP).for_each(|&label| table.prefetch_label(label));
            }
            let label = &mut self.labels[row];
            if *label != NO_LABEL && !is_own(table, *label, ids, row) {
                std::hint::cold_path();
                *label =
                    table.find(self.hashes[row], |label| is_own(table, label, ids, row)).unwrap_or(NO_LABEL);
            }
            if *label == NO_LABEL {
                self.numbers.iter_mut().for_each(|numbers| numbers[row] = f64::NAN);
                self.keys.iter_mut().for_each(|keys| keys.rows[row] = UNMATCHED);
                continue;
            }
            let (words, page) = table.row(*label);
            for (numbers, &word) in self.numbers.iter_mut().zip(&words[shape.ids..]) {
                numbers[row] = f64::from_bits(word);
            }
            for (keys, &word) in self.keys.iter_mut().zip(&words[shape.ids + shape.numbers..]) {
                keys.rows[row] = keys.adopt(Key(word), &page.texts[1]);
            }
        }
    }

    /// A shown column of the label of a row that has one.
    pub fn shown(&self, table: &LabelTable, row: usize, slot: usize) -> Option<String> {
        let ((words, page), shape) = (table.row(self.labels[row]), table.shape);
        page.texts[1].text(Key(words[shape.ids + shape.numbers + shape.keys + slot]))
    }
}

#[inline(always)]
fn is_own(table: &LabelTable, label: u32, ids: &[Keys], row: usize) -> bool {
    let (words, page) = table.row(label);
    let mut same = true;
    for (ids, &word) in ids.iter().zip(words) {
        same &= same_value(ids.rows[row], ids, Key(word), &page.texts[0]);
    }
    same
}

impl Strays {
    pub fn extend(&mut self, later: Strays, file: &str) {
        self.unlabelled += later.unlabelled;
        if self.file.is_none() && later.unlabelled > 0 {
            self.file = Some(file.into());
        }
        self.examples.extend(later.examples);
        self.examples.truncate(EXAMPLES);
    }

    pub fn settle(self, plan: &Plan, table: &LabelTable) -> Result<Unmatched> {
        let predictions = if let [only] = &plan.inputs[..] { only.name() } else { "the predictions" };
        let matched = table.all_matched();
        if let Some(label) = matched.repeated {
            return Err(Error::new(format!("duplicate id {}", table.describe(label)))
                .hint("Each id may have one prediction. If it takes several columns to tell rows apart, give --on for each.")
                .in_file(predictions));
        }
        let unmatched = Unmatched { predictions: self.unlabelled, labels: table.count() - matched.count() };
        if plan.skip_unmatched || unmatched == Unmatched::default() {
            return Ok(unmatched);
        }
        let unmet: Vec<_> = table
            .labels()
            .filter(|&label| !matched.has(label))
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
