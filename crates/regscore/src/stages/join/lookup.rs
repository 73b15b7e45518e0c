//! Adds the labels' columns to the rows of one batch of predictions after another.

use regscore_io::{Key, Keys};

use super::table::{LEAD, LabelTable, hash_on, same_value};
use crate::plan::{Program, Side};
use crate::stages::mask::RowMask;
use crate::stages::rows::Rows;

/// Labels that are fetched together.
const GROUP: usize = 128;
pub(super) const NO_LABEL: u32 = u32::MAX;

pub(crate) struct Lookup<'p> {
    table: &'p LabelTable,
    numbers: Vec<Vec<f64>>,
    keys: Vec<Keys>,
    hashes: Vec<u64>,
    labels: Vec<u32>,
    unlabelled: RowMask,
}

impl<'p> Lookup<'p> {
    pub fn new(table: &'p LabelTable) -> Self {
        Self {
            table,
            numbers: vec![Vec::new(); table.shape.numbers],
            keys: vec![Keys::new(false); table.shape.keys],
            hashes: Vec::new(),
            labels: Vec::new(),
            unlabelled: RowMask::default(),
        }
    }

    pub fn apply<'a>(&'a mut self, program: &Program, rows: &mut Rows<'a>) {
        let ids: Vec<_> = program.ids.iter().map(|&id| rows.keys(id)).collect();
        self.hashes.clear();
        self.hashes.resize(rows.len, 0);
        for ids in &ids {
            self.hashes.iter_mut().zip(&ids.rows).for_each(|(hash, &id)| *hash = hash_on(*hash, id, ids));
        }
        self.find_likely();
        self.confirm(&ids);

        for ((id, _), numbers) in program.number_reads(Side::Joined).zip(&self.numbers) {
            rows.numbers[id.0] = numbers;
        }
        for (id, keys) in program.key_reads(Side::Joined).zip(&self.keys) {
            rows.keys[id.0] = Some(keys);
        }
        rows.labels = &self.labels;
        rows.unlabelled = (self.unlabelled.count() > 0).then_some(&self.unlabelled);
    }

    /// Each row's first label with the right bits of the hash. This and the next step are loops of
    /// their own, so that each can fetch ahead what it needs.
    #[inline(never)]
    fn find_likely(&mut self) {
        let table = self.table;
        self.labels.resize(self.hashes.len(), NO_LABEL);
        for (row, (label, &hash)) in self.labels.iter_mut().zip(&self.hashes).enumerate() {
            if let Some(&later) = self.hashes.get(row + LEAD) {
                table.prefetch_slot(later);
            }
            *label = table.find(hash, |_| true).unwrap_or(NO_LABEL);
        }
    }

    /// Compares the ids themselves, and copies out each label while it is at hand.
    #[inline(never)]
    fn confirm(&mut self, ids: &[&Keys]) {
        let (table, shape, rows) = (self.table, self.table.shape, self.labels.len());
        self.numbers.iter_mut().for_each(|numbers| numbers.resize(rows, f64::NAN));
        self.keys.iter_mut().for_each(|keys| keys.rows.resize(rows, Key::NULL));
        self.unlabelled.fill(rows, false);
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
                self.keys.iter_mut().for_each(|keys| keys.rows[row] = Key::NULL);
                self.unlabelled.add(row);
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
}

#[inline(always)]
fn is_own(table: &LabelTable, label: u32, ids: &[&Keys], row: usize) -> bool {
    let (words, page) = table.row(label);
    let mut same = true;
    for (ids, &word) in ids.iter().zip(words) {
        same &= same_value(ids.rows[row], ids, Key(word), &page.texts[0]);
    }
    same
}
