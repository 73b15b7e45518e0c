//! Segments. A chunk sorts its rows by segment and runs the totals' own kernel on each run, so a
//! segment is as accurate as a total. The scan's total is sharded by key, and each shard takes its
//! parts in chunk order, so that merging many segments is neither serial nor at the mercy of timing.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use regscore_core::accumulators::{SegmentKey, Segments};
use regscore_core::{Accumulator, Block, MAX_SEGMENTS, Moments, SetState, State};
use regscore_io::{Interner, Key, KeyValue, Keys};

use super::fold::gather;
use super::key_ids::KeyIds;
use super::pipeline::lock;
use super::plan::{Plan, Target};
use super::too_many_segments;
use crate::Result;

/// Rows are held until each segment has about this many, within the bounds below.
const ROWS_A_SEGMENT: usize = 256;
const HELD_ROWS: std::ops::RangeInclusive<usize> = 1 << 14..=1 << 20;
const SHARDS: usize = 64;
/// In an encoded key, the word before a long text. No value has it for its own.
const LONG_TEXT: u64 = 3;

/// One target's segments in one chunk.
pub(super) struct ChunkSegments {
    /// One for each `by` column; the ids of the last are the segments.
    levels: Vec<KeyIds>,
    models: usize,
    /// Each held row's segment, and its values in the order of [`Target::columns`].
    ids: Vec<u32>,
    held: Vec<Vec<f64>>,
    /// For each segment, each model's.
    moments: Vec<Moments>,
    picked_keys: Vec<Key>,
    spare: Vec<f64>,
}

impl ChunkSegments {
    pub fn new(plan: &Plan, target: &Target) -> Self {
        Self {
            levels: plan.by.iter().map(|_| KeyIds::default()).collect(),
            models: target.models.len(),
            ids: Vec::new(),
            held: target.columns(plan).map(|_| Vec::new()).collect(),
            moments: Vec::new(),
            picked_keys: Vec::new(),
            spare: Vec::new(),
        }
    }

    fn count(&self) -> usize {
        self.levels.last().map_or(0, |level| level.entries.len())
    }

    pub fn check_limit(&self) -> Result<()> {
        if self.count() > MAX_SEGMENTS { Err(too_many_segments()) } else { Ok(()) }
    }

    /// `columns` hold the rows `picked` of the batch that `by` belongs to, or else all of them.
    pub fn take<'a>(
        &mut self,
        set: u32,
        by: &[&Keys],
        columns: impl Iterator<Item = &'a [f64]>,
        picked: Option<&[u32]>,
    ) {
        let start = self.ids.len();
        self.held.iter_mut().zip(columns).for_each(|(held, values)| held.extend_from_slice(values));
        self.ids.resize(self.held[0].len(), set);
        for (level, keys) in self.levels.iter_mut().zip(by) {
            if let Some(picked) = picked {
                gather(&keys.rows, picked, &mut self.picked_keys);
            }
            level.refine(
                &mut self.ids[start..],
                if picked.is_some() { &self.picked_keys } else { &keys.rows },
            );
        }
        if self.ids.len() >= (ROWS_A_SEGMENT * self.count()).clamp(*HELD_ROWS.start(), *HELD_ROWS.end()) {
            self.flush();
        }
    }

    /// A counting sort by segment, then the kernel on each run.
    fn flush(&mut self) {
        let mut next = vec![0u32; self.count()];
        self.ids.iter().for_each(|&id| next[id as usize] += 1);
        next.iter_mut().fold(0, |start, count| start + std::mem::replace(count, start));
        for id in &mut self.ids {
            let place = &mut next[*id as usize];
            (*id, *place) = (*place, *place + 1);
        }
        for held in &mut self.held {
            self.spare.resize(held.len(), 0.0);
            self.ids.iter().zip(held.iter()).for_each(|(&place, &value)| self.spare[place as usize] = value);
            held.copy_from_slice(&self.spare);
        }
        self.moments.resize(next.len() * self.models, Moments::default());
        let weights = self.held.get(self.models + 1).map(Vec::as_slice);
        let blocks: Vec<_> = self.held[1..=self.models]
            .iter()
            .map(|predicted| Block::new(&self.held[0], predicted).weighted(weights))
            .collect();
        let mut start = 0;
        for (&end, moments) in next.iter().zip(self.moments.chunks_mut(self.models)) {
            moments
                .iter_mut()
                .zip(&blocks)
                .for_each(|(moments, block)| moments.update(block.slice(start..end as usize)));
            start = end as usize;
        }
        self.ids.clear();
        self.held.iter_mut().for_each(Vec::clear);
    }

    pub fn finish(mut self, target: &Target, sets: &[SetState], by: &[&Keys]) -> SegmentParts {
        self.flush();
        let (mut keys, mut shards, mut encoded) = (Interner::default(), vec![Vec::new(); SHARDS], Vec::new());
        for segment in 0..self.count() {
            encoded.clear();
            let mut id = segment;
            for (level, texts) in self.levels.iter().zip(by).rev() {
                let (parent, key) = level.entries[id];
                match texts.value(key) {
                    KeyValue::Long(text) => {
                        encoded.extend((LONG_TEXT | (text.len() as u64) << 2).to_le_bytes());
                        encoded.extend_from_slice(text);
                    }
                    _ => encoded.extend(key.0.to_le_bytes()),
                }
                id = parent as usize;
            }
            encoded.extend_from_slice(sets[id].name.as_bytes());
            let hash = Interner::hash(&encoded);
            shards[(hash >> 32) as usize % SHARDS].push((keys.push(&encoded), hash));
        }
        SegmentParts {
            keys,
            moments: self.moments,
            models: target.models.iter().map(|model| model.0).collect(),
            shards,
        }
    }
}

/// The set's name and the key, from what [`ChunkSegments::finish`] encoded: the last column first.
fn decode(mut encoded: &[u8], columns: usize) -> (&[u8], SegmentKey) {
    let mut key = vec![None; columns];
    let mut texts = Keys::new(true);
    for value in key.iter_mut().rev() {
        let (word, rest) = encoded.split_first_chunk().expect("a word was written for each column");
        let word = Key(u64::from_le_bytes(*word));
        let (text, rest) = rest.split_at(word.long_text().unwrap_or(0));
        let word = if word.long_text().is_some() { texts.of_text(text) } else { word };
        (*value, encoded) = (texts.text(word), rest);
    }
    (encoded, key)
}

pub(super) struct SegmentParts {
    keys: Interner,
    moments: Vec<Moments>,
    /// The models whose moments these are.
    models: Vec<usize>,
    /// The segments of each shard, with their keys' hashes.
    shards: Vec<Vec<(usize, u64)>>,
}

type Queue = VecDeque<Arc<SegmentParts>>;

#[derive(Default)]
struct Shard {
    keys: Interner,
    /// For each segment, each model's.
    moments: Vec<Moments>,
}

pub(super) struct SegmentTotals {
    models: usize,
    /// Each shard's parts in chunk order, and what those before them add up to.
    shards: Vec<(Mutex<Queue>, Mutex<Shard>)>,
    count: AtomicUsize,
    turn: AtomicUsize,
}

impl SegmentTotals {
    pub fn new(plan: &Plan) -> Self {
        let shards = (0..SHARDS).filter(|_| !plan.by.is_empty()).map(|_| Default::default()).collect();
        Self {
            models: plan.settings.models.len(),
            shards,
            count: AtomicUsize::new(0),
            turn: AtomicUsize::new(0),
        }
    }

    /// Call in chunk order.
    pub fn enqueue(&self, parts: SegmentParts) {
        let parts = Arc::new(parts);
        for ((queue, _), _) in
            self.shards.iter().zip(&parts.shards).filter(|(_, segments)| !segments.is_empty())
        {
            lock(queue).push_back(parts.clone());
        }
    }

    pub fn drain(&self) -> Result<()> {
        // Each caller starts somewhere else, so that they don't queue behind each other.
        let first = self.turn.fetch_add(SHARDS * 5 / 8 + 1, Relaxed);
        for index in (0..self.shards.len()).map(|step| (first + step) % SHARDS) {
            let (queue, shard) = &self.shards[index];
            let shard = &mut *lock(shard);
            let before = shard.keys.len();
            let next = || lock(queue).pop_front();
            while let Some(parts) = next() {
                for &(segment, hash) in &parts.shards[index] {
                    let place = shard.keys.intern(parts.keys.get(segment), hash) * self.models;
                    shard.moments.resize(shard.keys.len() * self.models, Moments::default());
                    for (&model, moments) in
                        parts.models.iter().zip(&parts.moments[segment * parts.models.len()..])
                    {
                        shard.moments[place + model].merge(moments);
                    }
                }
            }
            let added = shard.keys.len() - before;
            if self.count.fetch_add(added, Relaxed) + added > MAX_SEGMENTS {
                return Err(too_many_segments());
            }
        }
        Ok(())
    }

    pub fn move_into(self, state: &mut State) {
        let mut of_sets = vec![Vec::new(); state.sets.len()];
        for (_, shard) in self.shards {
            let shard = lock(&shard);
            for (segment, moments) in shard.moments.chunks(self.models).enumerate() {
                let (set, key) = decode(shard.keys.get(segment), state.settings.by.len());
                let set = state
                    .sets
                    .iter()
                    .position(|known| known.name.as_bytes() == set)
                    .expect("a chunk's sets are merged with its segments");
                of_sets[set].push((key, moments.to_vec()));
            }
        }
        state.sets.iter_mut().zip(of_sets).for_each(|(set, entries)| set.segments = Segments::new(entries));
    }
}
