//! Adds the labels' columns to the rows of one batch of predictions after another.

use regscore_io::{Key, Keys};

use super::joined::Joined;
use super::table::{LEAD, LabelTable, hash_on, same_value};
use crate::plan::Program;
use crate::stages::rows::Rows;

/// Labels that are fetched together.
const GROUP: usize = 128;
pub(super) const NO_LABEL: u32 = u32::MAX;

pub(crate) struct Lookup<'p> {
    table: &'p LabelTable,
    joined: Joined,
    hashes: Vec<u64>,
    labels: Vec<u32>,
}

impl<'p> Lookup<'p> {
    pub fn new(table: &'p LabelTable) -> Self {
        Self { table, joined: Joined::new(table.shape), hashes: Vec::new(), labels: Vec::new() }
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

        self.joined.lend(program, rows);
        rows.labels = &self.labels;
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
        let (table, rows) = (self.table, self.labels.len());
        self.joined.make_room(rows);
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
                self.joined.give_none(row);
                continue;
            }
            let (words, page) = table.row(*label);
            self.joined.give(row..row + 1, words, page);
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
