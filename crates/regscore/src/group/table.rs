//! Groups by their keys, and rows that wait to be added to them.

use bytemuck::cast_slice;
use regscore_core::accumulators::{Grouped, Run};
use regscore_io::Key;

use super::key_ids::KeyIds;
use super::pair_ids::PairIds;
use super::sorter::Sorter;

pub(super) struct GroupTable<G> {
    pub numbering: Numbering,
    pub groups: G,
}

/// Numbers the combinations of keys from 0.
pub(super) struct Numbering {
    /// The values of each key column.
    values: Vec<KeyIds>,
    /// For each key column after the first: pairs of an id so far and the id of a value there.
    pairs: Vec<PairIds>,
}

#[derive(Default)]
pub(super) struct HeldRows {
    /// The key columns, then the accumulator's.
    pub columns: Vec<Vec<u64>>,
    pub ids: Vec<u32>,
    sorter: Sorter,
}

impl<G: Grouped> GroupTable<G> {
    /// Each column's table of keys starts as a copy of `key_ids`.
    pub fn new(empty: &G, key_columns: usize, key_ids: KeyIds) -> Self {
        let numbering = Numbering {
            values: vec![key_ids.clone(); key_columns],
            pairs: vec![PairIds::new(key_ids); key_columns - 1],
        };
        Self { numbering, groups: empty.clone() }
    }

    /// For an accumulator that takes rows in any order. `ids` are the rows' numbers.
    pub fn add_scattered(&mut self, ids: &[u32], numbers: &[&[f64]]) {
        self.groups.resize(self.numbering.count());
        self.groups.update_scattered(ids, numbers);
    }
}

impl HeldRows {
    pub fn len(&self) -> usize {
        self.columns.first().map_or(0, Vec::len)
    }

    pub fn hold<'a>(&mut self, columns: impl ExactSizeIterator<Item = &'a [u64]>) {
        self.columns.resize(columns.len(), Vec::new());
        self.columns.iter_mut().zip(columns).for_each(|(held, column)| held.extend_from_slice(column));
    }

    /// Finds each row's group, which may be a new one.
    pub fn number(&mut self, numbering: &mut Numbering) {
        let keys = self.columns.iter().take(numbering.values.len());
        numbering.number(keys.map(|keys| cast_slice(keys)), &mut self.ids);
    }

    /// Adds the rows, once they are numbered, and lets go of them.
    pub fn add_to<G: Grouped>(&mut self, table: &mut GroupTable<G>) {
        let rows @ 1.. = self.len() else { return };
        let (numbers, groups) = (&self.columns[table.numbering.values.len()..], table.numbering.count());
        let mut sorted = std::mem::take(&mut self.sorter.sorted);
        self.sorter.sort(&mut self.ids, groups, numbers.iter().map(Vec::as_slice), &mut sorted);

        let columns: Vec<&[f64]> = sorted.chunks(rows).take(numbers.len()).map(cast_slice).collect();
        let runs = self.sorter.runs().enumerate().filter(|(_, rows)| !rows.is_empty());
        table.groups.resize(groups);
        table.groups.update(runs.map(|(group, rows)| Run { group, rows }), &columns);
        self.sorter.sorted = sorted;
        self.columns.iter_mut().for_each(Vec::clear);
    }
}

impl Numbering {
    pub fn count(&self) -> usize {
        self.count_through(self.pairs.len())
    }

    /// The combinations of the key columns up to this one.
    fn count_through(&self, column: usize) -> usize {
        self.pairs[..column].last().map_or(self.values[0].keys.len(), PairIds::count)
    }

    /// Replaces `ids` with the number of each row's combination.
    pub fn number<'a>(&mut self, columns: impl Iterator<Item = &'a [Key]>, ids: &mut Vec<u32>) {
        ids.clear();
        for (column, keys) in columns.enumerate() {
            self.values[column].extend(ids, keys);
            if column > 0 {
                let firsts = self.count_through(column - 1);
                self.pairs[column - 1].replace(ids, [firsts, self.values[column].keys.len()]);
            }
        }
    }

    /// For each key column, the value of each of the first groups.
    pub fn keys(&self, groups: usize) -> Vec<Vec<Key>> {
        let mut columns = vec![Vec::with_capacity(groups); self.values.len()];
        for mut id in 0..groups {
            for (column, values) in self.values.iter().enumerate().rev() {
                let [so_far, here] =
                    column.checked_sub(1).map_or([0, id], |before| self.pairs[before].pair(id));
                id = so_far;
                columns[column].push(values.keys[here]);
            }
        }
        columns
    }
}
