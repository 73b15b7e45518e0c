//! A chunk's rows by group. It adds up a few groups by itself. Of many it would have too few rows
//! each to be worth that, so it then only deals its rows out to the shards of the scan's total.

use std::ops::Range;

use bytemuck::cast_slice;
use fearless_simd::{Level, dispatch};
use regscore_core::accumulators::{Grouped, Run};
use regscore_core::{SetKey, Summary};
use regscore_io::{Key, Keys};

use super::SHARDS;
use super::key_ids::KeyIds;
use super::sorter::Sorter;
use super::table::{GroupTable, HeldRows};
use super::texts::{SharedTexts, Translation};

/// Rows are held until each group has about this many, within the bounds below.
const ROWS_A_GROUP: usize = 96;
const HELD_ROWS: std::ops::RangeInclusive<usize> = 1 << 13..=1 << 15;
/// Rows are dealt out once a chunk has fewer than this many for each group, within the bounds below.
const FEWEST_ROWS_A_GROUP: usize = 24;
const MANY_GROUPS: std::ops::RangeInclusive<usize> = 1 << 11..=1 << 15;
/// Rows that come in runs this long, on average, need no sorting. So many rows also fill a word of bits.
const LONG_RUN: usize = 64;

pub(crate) struct ChunkGroups<'a, G> {
    table: GroupTable<G>,
    /// How many of the table's groups have had rows added.
    filled: usize,
    many_groups: usize,
    numbered_rows: usize,
    held: HeldRows,
    dealer: Dealer<'a>,
    dealt: Vec<Dealt>,
}

/// The groups of one set in one chunk, sorted into shards.
pub(crate) struct GroupParts<G> {
    pub(super) set: SetKey,
    pub(super) groups: G,
    /// Each of those groups: its keys, and then its number.
    pub(super) listed: Dealt,
    /// The rows that came after theirs: their keys, and then the accumulator's columns.
    pub(super) rows: Vec<Dealt>,
}

/// Some columns, each in order of the shard that its row belongs to.
pub(super) struct Dealt {
    words: Vec<u64>,
    columns: usize,
    /// Where each shard's rows start, and where the last one's end.
    bounds: [u32; SHARDS + 1],
}

struct Dealer<'a> {
    shared: &'a SharedTexts,
    /// For each key column.
    translations: Vec<(Translation, Vec<Key>)>,
    sorter: Sorter,
    shards: Vec<u32>,
}

impl<'a, G: Grouped> ChunkGroups<'a, G> {
    pub(super) fn new(empty: &G, key_columns: usize, shared: &'a SharedTexts, rows: usize) -> Self {
        let translations = vec![Default::default(); key_columns];
        Self {
            table: GroupTable::new(empty, key_columns, KeyIds::default()),
            filled: 0,
            numbered_rows: 0,
            many_groups: (rows / FEWEST_ROWS_A_GROUP).clamp(*MANY_GROUPS.start(), *MANY_GROUPS.end()),
            held: HeldRows::default(),
            dealer: Dealer { shared, translations, sorter: Sorter::default(), shards: Vec::new() },
            dealt: Vec::new(),
        }
    }

    /// It has at least this many groups.
    pub(super) fn known_groups(&self) -> usize {
        self.table.numbering.count()
    }

    /// `keys` are some rows of `texts`, and `numbers` are the columns that the accumulator takes.
    /// `summaries` are none, or those of [`Grouped::update_one`].
    pub fn take(&mut self, keys: &[&[Key]], texts: &[&Keys], numbers: &[&[f64]], summaries: &[Summary]) {
        let starts = if self.dealt.is_empty() { dispatch!(Level::new(), _ => long_runs(keys)) } else { None };
        if starts.is_some() {
            // What is held came first.
            self.flush(texts);
        }
        let words = keys.iter().map(|keys| cast_slice(keys));
        let columns: Vec<&[u64]> = words.chain(numbers.iter().map(|values| cast_slice(values))).collect();
        if !self.dealt.is_empty() {
            self.dealt.push(self.dealer.deal(&columns, texts));
        } else if let Some(starts) = starts {
            self.take_runs(&starts, keys, numbers, summaries);
        } else if self.table.groups.takes_scattered() {
            self.table.numbering.number(keys.iter().copied(), &mut self.held.ids);
            if self.has_too_many(keys[0].len()) {
                return self.dealt.push(self.dealer.deal(&columns, texts));
            }
            self.table.add_scattered(&self.held.ids, numbers);
            self.filled = self.known_groups();
        } else {
            self.held.hold(columns.into_iter());
            if self.held.len() >= (ROWS_A_GROUP * self.filled).clamp(*HELD_ROWS.start(), *HELD_ROWS.end()) {
                self.flush(texts);
            }
        }
    }

    /// Whether the rows so far, with these that have just been numbered, show more groups than they would if
    /// drawn at random from `many_groups`. So it is known long before there are that many.
    fn has_too_many(&mut self, rows: usize) -> bool {
        self.numbered_rows += rows;
        let (many, rows) = (self.many_groups as f64, self.numbered_rows as f64);
        self.known_groups() > *MANY_GROUPS.start()
            && self.known_groups() as f64 > many * (1.0 - (-rows / many).exp())
    }

    fn flush(&mut self, texts: &[&Keys]) {
        if self.held.len() == 0 {
            return;
        }
        self.held.number(&mut self.table.numbering);
        if self.has_too_many(self.held.len()) {
            let held = std::mem::take(&mut self.held).columns;
            self.dealt.push(self.dealer.deal(&held.iter().map(Vec::as_slice).collect::<Vec<_>>(), texts));
        } else {
            self.held.add_to(&mut self.table);
            self.filled = self.known_groups();
        }
    }

    fn take_runs(&mut self, starts: &[usize], keys: &[&[Key]], numbers: &[&[f64]], summaries: &[Summary]) {
        let firsts: Vec<Vec<_>> =
            keys.iter().map(|keys| starts.iter().map(|&start| keys[start]).collect()).collect();
        self.table.numbering.number(firsts.iter().map(Vec::as_slice), &mut self.held.ids);
        let ends = starts[1..].iter().copied().chain([keys[0].len()]);
        let runs = self.held.ids.iter().zip(starts.iter().zip(ends));
        self.filled = self.known_groups();
        self.table.groups.resize(self.filled);
        if let ([only], [_, ..]) = (&self.held.ids[..], summaries) {
            return self.table.groups.update_one(*only as usize, numbers, summaries);
        }
        self.table
            .groups
            .update(runs.map(|(&id, (&start, end))| Run { group: id as usize, rows: start..end }), numbers);
    }

    /// `texts` hold the text of every key that the chunk has had.
    pub fn finish(mut self, set: SetKey, texts: &[&Keys]) -> GroupParts<G> {
        self.flush(texts);
        self.table.groups.close();
        let (keys, numbers) = (self.table.numbering.keys(self.filled), Vec::from_iter(0..self.filled as u64));
        let columns: Vec<_> = keys.iter().map(|keys| cast_slice(keys)).chain([&numbers[..]]).collect();
        GroupParts {
            set,
            listed: self.dealer.deal(&columns, texts),
            groups: self.table.groups,
            rows: self.dealt,
        }
    }
}

impl Dealer<'_> {
    /// The first columns are keys, one for each of `texts`.
    fn deal(&mut self, columns: &[&[u64]], texts: &[&Keys]) -> Dealt {
        let mut columns = columns.to_vec();
        self.shards.clear();
        self.shards.resize(columns[0].len(), 0);
        for ((keys, texts), (translation, buffer)) in
            columns.iter_mut().zip(texts).zip(&mut self.translations)
        {
            *keys = cast_slice(translation.apply(cast_slice(keys), texts, self.shared, buffer));
            dispatch!(Level::new(), _ => self.shards.iter_mut().zip(*keys).for_each(|(shard, &key)| *shard = shard_after(*shard, key)));
        }
        let mut dealt = Dealt { words: Vec::new(), columns: columns.len(), bounds: [0; SHARDS + 1] };
        self.sorter.sort(&mut self.shards, SHARDS, columns.into_iter(), &mut dealt.words);
        dealt.bounds[1..].iter_mut().zip(self.sorter.runs()).for_each(|(bound, run)| *bound = run.end as u32);
        dealt
    }
}

/// A row's shard, from the one that its earlier keys gave. It multiplies 32 bits, as every vector unit can.
#[inline(always)]
fn shard_after(earlier: u32, key: u64) -> u32 {
    let mixed = (key as u32 ^ ((key >> 32) as u32).wrapping_mul(0x85EB_CA6B)).wrapping_mul(0xC2B2_AE35);
    ((mixed ^ mixed >> 15).wrapping_add(earlier).wrapping_mul(0x2C1B_3C6D)) >> (32 - SHARDS.ilog2())
}

impl Dealt {
    pub fn rows_of(&self, shard: usize) -> Range<usize> {
        self.bounds[shard] as usize..self.bounds[shard + 1] as usize
    }

    pub fn columns_of(&self, shard: usize) -> impl ExactSizeIterator<Item = &[u64]> {
        let all = self.bounds[SHARDS] as usize;
        (0..self.columns).map(move |column| &self.words[column * all..][self.rows_of(shard)])
    }
}

impl<G> GroupParts<G> {
    pub(super) fn rows_of(&self, shard: usize) -> usize {
        self.rows.iter().map(|dealt| dealt.rows_of(shard).len()).sum()
    }

    pub(super) fn all_rows(&self) -> usize {
        self.rows.iter().map(|dealt| dealt.bounds[SHARDS] as usize).sum()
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
            let mut changes = 0;
            for keys in keys {
                let pairs = keys[block.clone()].iter().zip(&keys[from - 1..]).enumerate();
                changes = pairs
                    .fold(changes, |bits, (place, (key, before))| bits | u64::from(key != before) << place);
            }
            while changes != 0 {
                starts.push(from + changes.trailing_zeros() as usize);
                changes &= changes - 1;
            }
            if starts.len() > 4 + from / LONG_RUN {
                return None;
            }
        }
    }
    (rows >= LONG_RUN).then_some(starts)
}
