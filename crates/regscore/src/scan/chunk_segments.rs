//! A chunk's rows by segment. They are held, sorted by segment, and each run goes through the
//! totals' own kernel, so a segment is as accurate as a total.
//!
//! With many segments, the table of keys and the sort would miss the cache at every row. So the rows
//! are then first dealt by key into piles, each of which has few enough segments again.

use bytemuck::cast_slice;
use regscore_core::{Accumulator, Block, MAX_SEGMENTS, Moments};
use regscore_io::{Key, Keys};

use super::key_ids::{KeyIds, scramble};
use super::row_masks::RowMask;
use super::segments::{Census, SegmentParts};
use super::too_many_segments;
use crate::Result;

/// A pile holds rows until each of its segments has about this many, within the bounds below.
const ROWS_A_SEGMENT: usize = 96;
const HELD_ROWS: std::ops::RangeInclusive<usize> = 1 << 12..=1 << 15;
/// Past this many segments, there are `PILES` piles.
const MANY_SEGMENTS: usize = 1 << 12;
const PILES: usize = 64;

/// The segments of one target and set in one chunk.
pub(super) struct ChunkSegments {
    shape: Shape,
    /// The first takes every row, until there are more.
    piles: Vec<Pile>,
    sorter: Sorter,
    ids: Vec<u32>,
    picked_keys: Vec<Vec<Key>>,
}

/// A held row is its keys, its actual, each model's prediction, and then any weight.
#[derive(Clone, Copy)]
struct Shape {
    keys: usize,
    models: usize,
}

#[derive(Default)]
struct Pile {
    /// How many segments it is likely to get.
    expected: usize,
    held: Vec<Vec<u64>>,
    /// The values of each key column.
    values: Vec<KeyIds>,
    /// For each key column after the first: pairs of an id so far and the id of a value there.
    pairs: Vec<KeyIds>,
    /// For each segment, each model's.
    moments: Vec<Moments>,
}

impl ChunkSegments {
    pub fn new(keys: usize, models: usize) -> Self {
        let (shape, piles) = (Shape { keys, models }, vec![Pile::expecting(128)]);
        Self { shape, piles, sorter: Sorter::default(), ids: Vec::new(), picked_keys: vec![Vec::new(); keys] }
    }

    pub fn check_limit(&self) -> Result<()> {
        let count: usize = self.piles[1..].iter().map(Pile::count).sum();
        if count > MAX_SEGMENTS { Err(too_many_segments()) } else { Ok(()) }
    }

    /// `numbers` hold the rows `picked` of the batch that `by` belongs to, or else all of them.
    pub fn take(&mut self, by: &[&Keys], numbers: &[&[f64]], picked: Option<&RowMask>) {
        let rows = numbers[0].len();
        let keys = by.iter().zip(&mut self.picked_keys);
        let keys = keys.map(|(keys, buffer)| {
            picked.map_or(&keys.rows[..], |picked| picked.pick(rows, &keys.rows, buffer))
        });
        let columns: Vec<&[u64]> =
            keys.map(cast_slice).chain(numbers.iter().map(|values| cast_slice(values))).collect();
        if let [only] = &mut self.piles[..] {
            only.hold(columns.into_iter());
        } else {
            self.ids.clear();
            self.ids.resize(rows, 0);
            for keys in &columns[..self.shape.keys] {
                let piles = self.ids.iter_mut().zip(*keys);
                piles.for_each(|(pile, &key)| {
                    *pile = (scramble(key ^ u64::from(*pile) << 56) >> 24) as u32 % PILES as u32
                });
            }
            self.sorter.sort(&mut self.ids, PILES, columns.iter().copied());
            let sorted = &self.sorter.sorted[..columns.len()];
            for (pile, run) in self.piles[1..].iter_mut().zip(self.sorter.runs()) {
                pile.hold(sorted.iter().map(|column| &column[run.clone()]));
            }
        }
        let is_single = self.piles.len() == 1;
        for pile in self.piles.iter_mut().filter(|pile| pile.rows() >= pile.room()) {
            let (rows, known) = (pile.rows(), pile.count());
            pile.flush(self.shape, &mut self.sorter, &mut self.ids);
            // The fewer of these rows met a known segment, the more segments are still to come.
            let met_known = rows - (pile.count() - known);
            pile.expected = pile.count() * rows / met_known.max(1);
        }
        if is_single && self.piles[0].count() > MANY_SEGMENTS {
            let expected = self.piles[0].expected / PILES;
            self.piles.resize_with(1 + PILES, || Pile::expecting(expected));
        }
    }

    /// `models` are the numbers of the target's models, and `by` holds the keys' texts.
    pub fn finish(
        mut self,
        models: Vec<usize>,
        set: &str,
        by: &[&Keys],
        census: &Census,
    ) -> Result<SegmentParts> {
        let mut parts = SegmentParts::new(models);
        for mut pile in self.piles {
            pile.flush(self.shape, &mut self.sorter, &mut self.ids);
            let moments = std::mem::take(&mut pile.moments);
            parts.add(moments, set, census, |segment| {
                pile.key_backwards(segment).zip(by.iter().rev().copied())
            })?;
        }
        Ok(parts)
    }
}

impl Pile {
    fn count(&self) -> usize {
        self.pairs.last().or(self.values.first()).map_or(0, |ids| ids.keys.len())
    }

    fn expecting(expected: usize) -> Self {
        Self { expected, ..Self::default() }
    }

    fn rows(&self) -> usize {
        self.held.first().map_or(0, Vec::len)
    }

    /// The rows to hold before a flush.
    fn room(&self) -> usize {
        (ROWS_A_SEGMENT * self.expected).clamp(*HELD_ROWS.start(), *HELD_ROWS.end())
    }

    fn hold<'a>(&mut self, columns: impl ExactSizeIterator<Item = &'a [u64]>) {
        let room = self.room();
        // With enough over for the batch that fills it, or the room would double.
        self.held.resize_with(columns.len(), || Vec::with_capacity(room + 256));
        self.held.iter_mut().zip(columns).for_each(|(held, column)| held.extend_from_slice(column));
    }

    fn flush(&mut self, shape: Shape, sorter: &mut Sorter, ids: &mut Vec<u32>) {
        let rows @ 1.. = self.rows() else { return };
        self.values.resize_with(shape.keys, KeyIds::default);
        self.pairs.resize_with(shape.keys - 1, KeyIds::default);
        ids.clear();
        for (column, (values, keys)) in self.values.iter_mut().zip(&self.held).enumerate() {
            values.extend(ids, cast_slice(keys));
            if column > 0 {
                let pair = |(&so_far, &here): (&u32, &u32)| Key(u64::from(so_far) << 32 | u64::from(here));
                let pairs: Vec<_> = ids[..rows].iter().zip(&ids[rows..]).map(pair).collect();
                ids.clear();
                self.pairs[column - 1].extend(ids, &pairs);
            }
        }
        sorter.sort(ids, self.count(), self.held[shape.keys..].iter().map(Vec::as_slice));
        let sorted = &sorter.sorted[..self.held.len() - shape.keys];
        let numbers: Vec<&[f64]> = sorted.iter().map(|column| cast_slice(&column[..rows])).collect();
        let weights = numbers.get(shape.models + 1).copied();
        let blocks: Vec<_> = numbers[1..=shape.models]
            .iter()
            .map(|predicted| Block::new(numbers[0], predicted).weighted(weights))
            .collect();
        self.moments.resize(self.count() * shape.models, Moments::default());
        for (run, moments) in sorter.runs().zip(self.moments.chunks_mut(shape.models)) {
            moments
                .iter_mut()
                .zip(&blocks)
                .for_each(|(moments, block)| moments.update(block.slice(run.clone())));
        }
        self.held.iter_mut().for_each(Vec::clear);
    }

    /// A segment's value in each key column, the last first.
    fn key_backwards(&self, mut id: usize) -> impl Iterator<Item = Key> {
        self.values.iter().enumerate().rev().map(move |(column, values)| {
            let pair = column.checked_sub(1).map_or(id as u64, |before| self.pairs[before].keys[id].0);
            id = (pair >> 32) as usize;
            values.keys[pair as u32 as usize]
        })
    }
}

/// A stable counting sort of columns, with buffers that it keeps.
#[derive(Default)]
struct Sorter {
    ends: Vec<u32>,
    sorted: Vec<Vec<u64>>,
}

impl Sorter {
    /// Puts the columns in the order of `ids`, which are below `count`, and which it overwrites.
    fn sort<'a>(&mut self, ids: &mut [u32], count: usize, columns: impl ExactSizeIterator<Item = &'a [u64]>) {
        self.ends.clear();
        self.ends.resize(count, 0);
        place(ids, &mut self.ends);
        self.sorted.resize(self.sorted.len().max(columns.len()), Vec::new());
        for (sorted, column) in self.sorted.iter_mut().zip(columns) {
            sorted.resize(sorted.len().max(ids.len()), 0);
            scatter(ids, column, sorted);
        }
    }

    /// Where each id's rows lie in the sorted columns.
    fn runs(&self) -> impl Iterator<Item = std::ops::Range<usize>> {
        self.ends.iter().scan(0, |start, &end| Some(std::mem::replace(start, end as usize)..end as usize))
    }
}

/// Turns each id into its row's place once sorted, and `ends`, from zeros, into the ends of the runs.
#[inline(never)]
fn place(ids: &mut [u32], ends: &mut [u32]) {
    ids.iter().for_each(|&id| ends[id as usize] += 1);
    ends.iter_mut().fold(0, |start, count| start + std::mem::replace(count, start));
    for id in ids {
        let next = &mut ends[*id as usize];
        (*id, *next) = (*next, *next + 1);
    }
}

#[inline(never)]
fn scatter(places: &[u32], column: &[u64], sorted: &mut [u64]) {
    for (&place, &word) in places.iter().zip(column) {
        sorted[place as usize] = word;
    }
}
