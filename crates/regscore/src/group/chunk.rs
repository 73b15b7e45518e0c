//! A chunk's rows by group. They are held and sorted by group, and the accumulator takes each run
//! with the kernel that it has for totals, so a group is as accurate as a total.
//!
//! With many groups, the table of keys and the sort would miss the cache at every row. So the rows
//! are then first dealt by key into piles, each of which has few enough groups again.

use bytemuck::cast_slice;
use fearless_simd::{Level, dispatch};
use regscore_core::accumulators::{Grouped, Run};
use regscore_io::Key;
use regscore_io::values::scramble;

use super::key_ids::KeyIds;
use super::sorter::Sorter;

/// A pile holds rows until each of its groups has about this many, within the bounds below.
const ROWS_A_GROUP: usize = 96;
const HELD_ROWS: std::ops::RangeInclusive<usize> = 1 << 12..=1 << 15;
/// Past this many groups, there are `PILES` piles.
const MANY_GROUPS: usize = 1 << 12;
const PILES: usize = 64;
/// Rows that come in runs this long, on average, need no sorting.
const LONG_RUN: usize = 64;

pub(crate) struct ChunkGroups<G> {
    empty: G,
    /// The first takes every row, until there are more.
    piles: Vec<Pile<G>>,
    sorter: Sorter,
    ids: Vec<u32>,
}

pub(super) struct Pile<G> {
    /// How many groups it is likely to get.
    expected: usize,
    /// The key columns, then the accumulator's.
    held: Vec<Vec<u64>>,
    pub numbering: Numbering,
    pub groups: G,
}

/// Numbers the combinations of keys from 0.
pub(super) struct Numbering {
    /// The values of each key column.
    values: Vec<KeyIds>,
    /// For each key column after the first: pairs of an id so far and the id of a value there.
    pairs: Vec<KeyIds>,
}

impl<G: Grouped> ChunkGroups<G> {
    pub(super) fn new(empty: G, key_columns: usize) -> Self {
        Self {
            piles: vec![Pile::new(&empty, key_columns, 128)],
            empty,
            sorter: Sorter::default(),
            ids: Vec::new(),
        }
    }

    /// It has at least this many groups.
    pub(super) fn known_groups(&self) -> usize {
        let counts = self.piles.iter().map(|pile| pile.numbering.count());
        counts.clone().skip(1).sum::<usize>().max(self.piles[0].numbering.count())
    }

    /// `numbers` are the columns that the accumulator takes.
    pub fn take(&mut self, keys: &[&[Key]], numbers: &[&[f64]]) {
        if let [only] = &mut self.piles[..]
            && let Some(starts) = dispatch!(Level::new(), _ => long_runs(keys))
        {
            // What it holds came first.
            only.flush(&mut self.sorter, &mut self.ids);
            only.take_runs(&starts, keys, numbers, &mut self.ids);
            return;
        }
        let columns: Vec<&[u64]> = keys
            .iter()
            .map(|keys| cast_slice(keys))
            .chain(numbers.iter().map(|values| cast_slice(values)))
            .collect();
        match &mut self.piles[..] {
            [only] => only.hold(columns.into_iter()),
            _ => self.deal(keys, &columns),
        }
        for pile in self.piles.iter_mut().filter(|pile| pile.rows() >= pile.room()) {
            let (rows, known) = (pile.rows(), pile.numbering.count());
            pile.flush(&mut self.sorter, &mut self.ids);
            // The fewer of these rows met a known group, the more groups are still to come.
            let met_known = rows - (pile.numbering.count() - known);
            pile.expected = pile.numbering.count() * rows / met_known.max(1);
        }
        if let [only] = &self.piles[..]
            && only.numbering.count() > MANY_GROUPS
        {
            let expected = only.expected / PILES;
            self.piles.resize_with(1 + PILES, || Pile::new(&self.empty, keys.len(), expected));
        }
    }

    fn deal(&mut self, keys: &[&[Key]], columns: &[&[u64]]) {
        self.ids.clear();
        self.ids.resize(keys[0].len(), 0);
        for keys in keys {
            for (pile, key) in self.ids.iter_mut().zip(*keys) {
                *pile = (scramble(key.0 ^ u64::from(*pile) << 56) >> 24) as u32 % PILES as u32;
            }
        }
        self.sorter.sort(&mut self.ids, PILES, columns.iter().copied());
        let sorted = &self.sorter.sorted[..columns.len()];
        for (pile, run) in self.piles[1..].iter_mut().zip(self.sorter.runs()) {
            pile.hold(sorted.iter().map(|column| &column[run.clone()]));
        }
    }

    /// A group may be in the first pile and in one other.
    pub(super) fn into_piles(mut self) -> impl Iterator<Item = Pile<G>> {
        self.piles.into_iter().map(move |mut pile| {
            pile.flush(&mut self.sorter, &mut self.ids);
            pile
        })
    }
}

/// Where each run of equal keys starts, if they are long, as in a table that is in order of them.
#[inline(always)]
fn long_runs(keys: &[&[Key]]) -> Option<Vec<usize>> {
    let rows = keys[0].len();
    let mut starts = vec![0];
    for from in (1..rows).step_by(LONG_RUN) {
        let block = from..rows.min(from + LONG_RUN);
        let mut differing = 0;
        for keys in keys {
            differing =
                keys[block.clone()].iter().fold(differing, |bits, key| bits | (key.0 ^ keys[from - 1].0));
        }
        if differing != 0 {
            starts.extend(block.filter(|&row| keys.iter().any(|keys| keys[row] != keys[row - 1])));
            if starts.len() > 4 + from / LONG_RUN {
                return None;
            }
        }
    }
    (rows >= LONG_RUN).then_some(starts)
}

impl<G: Grouped> Pile<G> {
    fn new(empty: &G, key_columns: usize, expected: usize) -> Self {
        let tables = |count| std::iter::repeat_with(KeyIds::default).take(count).collect();
        let numbering = Numbering { values: tables(key_columns), pairs: tables(key_columns - 1) };
        Self { expected, held: Vec::new(), numbering, groups: empty.clone() }
    }

    fn rows(&self) -> usize {
        self.held.first().map_or(0, Vec::len)
    }

    /// The rows to hold before a flush.
    fn room(&self) -> usize {
        (ROWS_A_GROUP * self.expected).clamp(*HELD_ROWS.start(), *HELD_ROWS.end())
    }

    fn hold<'a>(&mut self, columns: impl ExactSizeIterator<Item = &'a [u64]>) {
        let room = self.room();
        // With enough over for the batch that fills it, or the room would double.
        self.held.resize_with(columns.len(), || Vec::with_capacity(room + 256));
        self.held.iter_mut().zip(columns).for_each(|(held, column)| held.extend_from_slice(column));
    }

    fn flush(&mut self, sorter: &mut Sorter, ids: &mut Vec<u32>) {
        let rows @ 1.. = self.rows() else { return };
        let (keys, numbers) = self.held.split_at(self.numbering.values.len());
        self.numbering.number(keys.iter().map(|keys| cast_slice(keys)), ids);
        sorter.sort(ids, self.numbering.count(), numbers.iter().map(Vec::as_slice));

        let sorted: Vec<&[f64]> =
            sorter.sorted[..numbers.len()].iter().map(|column| cast_slice(&column[..rows])).collect();
        let runs = sorter.runs().enumerate().filter(|(_, rows)| !rows.is_empty());
        self.groups.resize(self.numbering.count());
        self.groups.update(runs.map(|(group, rows)| Run { group, rows }), &sorted);
        self.held.iter_mut().for_each(Vec::clear);
    }

    fn take_runs(&mut self, starts: &[usize], keys: &[&[Key]], numbers: &[&[f64]], ids: &mut Vec<u32>) {
        let firsts: Vec<Vec<_>> =
            keys.iter().map(|keys| starts.iter().map(|&start| keys[start]).collect()).collect();
        self.numbering.number(firsts.iter().map(Vec::as_slice), ids);
        let ends = starts[1..].iter().copied().chain([keys[0].len()]);
        let runs = ids
            .iter()
            .zip(starts.iter().zip(ends))
            .map(|(&id, (&start, end))| Run { group: id as usize, rows: start..end });
        self.groups.resize(self.numbering.count());
        self.groups.update(runs, numbers);
    }
}

impl Numbering {
    pub fn count(&self) -> usize {
        self.pairs.last().unwrap_or(&self.values[0]).keys.len()
    }

    /// Replaces `ids` with the number of each row's combination.
    fn number<'a>(&mut self, columns: impl Iterator<Item = &'a [Key]>, ids: &mut Vec<u32>) {
        ids.clear();
        for (column, keys) in columns.enumerate() {
            self.values[column].extend(ids, keys);
            if column > 0 {
                let (so_far, here) = ids.split_at(keys.len());
                let pair = |(&so_far, &here): (&u32, &u32)| Key(u64::from(so_far) << 32 | u64::from(here));
                let pairs: Vec<_> = so_far.iter().zip(here).map(pair).collect();
                ids.clear();
                self.pairs[column - 1].extend(ids, &pairs);
            }
        }
    }

    /// A group's value in each key column, the last first.
    pub fn key_backwards(&self, mut id: usize) -> impl Iterator<Item = Key> {
        self.values.iter().enumerate().rev().map(move |(column, values)| {
            let pair = column.checked_sub(1).map_or(id as u64, |before| self.pairs[before].keys[id].0);
            id = (pair >> 32) as usize;
            values.keys[pair as u32 as usize]
        })
    }
}
