//! The scan's total of each segment. It is sharded by key, and each shard takes its parts in chunk
//! order, so that merging many segments is neither serial nor at the mercy of timing.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, OnceLock};

use regscore_core::accumulators::{SegmentKey, Segments};
use regscore_core::{Accumulator, MAX_SEGMENTS, Moments, State, prefetch};
use regscore_io::{Interner, Key, KeyValue, Keys};

use super::pipeline::lock;
use super::plan::Plan;
use super::too_many_segments;
use crate::Result;

const SHARDS: usize = 64;
/// In an encoded key, the low bits of the word before a long text, whose length is in the others.
const LONG_TEXT: u64 = 3;

/// A lower bound on the segments of a scan, known before their chunks are merged, so that too many
/// are refused before they fill the memory: a bit for each hash met.
#[derive(Default)]
pub(super) struct Census {
    bits: OnceLock<Vec<AtomicU64>>,
    count: AtomicUsize,
}

impl Census {
    const BITS: usize = 1 << 27;

    fn add(&self, hashes: &[u64]) -> Result<()> {
        let bits = self.bits.get_or_init(|| bytemuck::zeroed_vec(Self::BITS / 64));
        let is_new = |&&hash: &&u64| {
            let (word, bit) = (&bits[hash as usize % Self::BITS / 64], 1 << (hash % 64));
            word.load(Relaxed) & bit == 0 && word.fetch_or(bit, Relaxed) & bit == 0
        };
        let new = hashes.iter().filter(is_new).count();
        if self.count.fetch_add(new, Relaxed) + new > MAX_SEGMENTS {
            Err(too_many_segments())
        } else {
            Ok(())
        }
    }
}

/// The segments of one target and set in one chunk.
pub(super) struct SegmentParts {
    /// The models whose moments these are.
    models: Vec<usize>,
    /// For each pile's segments, each model's.
    moments: Vec<Vec<Moments>>,
    shards: Vec<ShardPart>,
}

/// Those that fall in one shard.
#[derive(Clone, Default)]
struct ShardPart {
    keys: Interner,
    /// Each one's hash, its pile, and where its moments start there.
    segments: Vec<(u64, u32, u32)>,
}

impl SegmentParts {
    pub fn new(models: Vec<usize>) -> Self {
        Self { models, moments: Vec::new(), shards: vec![ShardPart::default(); SHARDS] }
    }

    /// `key(segment)` gives its value in each column, the last first, with what holds their texts.
    pub fn add<'a, K: Iterator<Item = (Key, &'a Keys)>>(
        &mut self,
        moments: Vec<Moments>,
        set: &str,
        census: &Census,
        key: impl Fn(usize) -> K,
    ) -> Result<()> {
        let (mut encoded, mut hashes) = (Vec::new(), Vec::new());
        for segment in 0..moments.len() / self.models.len() {
            encoded.clear();
            for (key, texts) in key(segment) {
                match texts.value(key) {
                    KeyValue::Long(text) => {
                        encoded.extend((LONG_TEXT | (text.len() as u64) << 2).to_le_bytes());
                        encoded.extend_from_slice(text);
                    }
                    _ => encoded.extend(key.0.to_le_bytes()),
                }
            }
            encoded.extend_from_slice(set.as_bytes());
            let hash = Interner::hash(&encoded);
            let shard = &mut self.shards[(hash >> 32) as usize % SHARDS];
            hashes.push(hash);
            shard.keys.push(&encoded);
            shard.segments.push((hash, self.moments.len() as u32, (segment * self.models.len()) as u32));
        }
        self.moments.push(moments);
        // Piles this small take little memory, and the shards count them in good time.
        if hashes.len() < 1 << 12 { Ok(()) } else { census.add(&hashes) }
    }
}

/// The set's name and the key, from what [`SegmentParts::add`] encoded.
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

type Queue = VecDeque<Arc<SegmentParts>>;

#[derive(Default)]
struct Shard {
    keys: Interner,
    /// For each segment, each model's.
    moments: Vec<Moments>,
}

impl Shard {
    fn merge(&mut self, parts: &SegmentParts, part: &ShardPart, models: usize) {
        let place = |(key, &(hash, pile, start)): (usize, &(u64, u32, u32))| {
            (
                &parts.moments[pile as usize][start as usize..],
                self.keys.intern(part.keys.get(key), hash) * models,
            )
        };
        let places: Vec<_> = part.segments.iter().enumerate().map(place).collect();
        self.moments.resize(self.keys.len() * models, Moments::default());
        for (index, &(from, to)) in places.iter().enumerate() {
            if let Some(&(from, to)) = places.get(index + 4) {
                for offset in (0..size_of::<Moments>() + 63).step_by(64) {
                    prefetch(from.as_ptr().wrapping_byte_add(offset));
                    prefetch(self.moments.as_ptr().wrapping_add(to).wrapping_byte_add(offset));
                }
            }
            parts
                .models
                .iter()
                .zip(from)
                .for_each(|(&model, moments)| self.moments[to + model].merge(moments));
        }
    }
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
            self.shards.iter().zip(&parts.shards).filter(|(_, part)| !part.segments.is_empty())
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
                shard.merge(&parts, &parts.shards[index], self.models);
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
