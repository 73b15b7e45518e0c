//! The scan's total of each group. It is sharded by key, and each shard takes its parts in chunk
//! order, so that merging many groups is neither serial nor at the mercy of timing.

use std::collections::{BTreeMap, VecDeque};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, PoisonError};

use regscore_core::accumulators::{Grouped, Move};
use regscore_core::{SegmentKey, SetKey};
use regscore_io::{Interner, Key, Keys};

use super::Overflow;
use super::census::Census;
use super::chunk::ChunkGroups;
use crate::exec::{MemoryWatch, lock};

const SHARDS: usize = 64;
/// About what a group takes in a chunk or a shard, with one model.
const BYTES_A_GROUP: usize = 320;

/// The groups of every set, by some key columns.
pub(crate) struct Grouping<G> {
    empty: G,
    key_columns: usize,
    most_groups: usize,
    shards: Vec<Shard<G>>,
    count: AtomicUsize,
    turn: AtomicUsize,
    census: Census,
    memory: MemoryWatch,
}

/// The groups of one set in one chunk, sorted into shards.
pub(crate) struct GroupParts<G> {
    piles: Vec<G>,
    shards: Vec<ShardPart>,
}

#[derive(Clone, Default)]
struct ShardPart {
    /// Each is the packed values, the last column first, and then the set.
    keys: Interner,
    groups: Vec<PiledGroup>,
}

#[derive(Clone, Copy)]
struct PiledGroup {
    hash: u64,
    pile: u32,
    group: u32,
}

struct Shard<G> {
    /// In chunk order.
    queue: Mutex<VecDeque<Arc<GroupParts<G>>>>,
    /// What the parts before those add up to.
    total: Mutex<ShardTotal<G>>,
}

struct ShardTotal<G> {
    keys: Interner,
    groups: G,
}

impl<G: Grouped> Grouping<G> {
    pub fn new(empty: G, key_columns: usize, most_groups: usize) -> Self {
        let shard = |_| Shard {
            queue: Mutex::default(),
            total: Mutex::new(ShardTotal { keys: Interner::default(), groups: empty.clone() }),
        };
        Self {
            shards: (0..SHARDS).map(shard).collect(),
            empty,
            key_columns,
            most_groups,
            count: AtomicUsize::new(0),
            turn: AtomicUsize::new(0),
            census: Census::default(),
            memory: MemoryWatch::default(),
        }
    }

    pub fn start_chunk(&self) -> ChunkGroups<G> {
        ChunkGroups::new(self.empty.clone(), self.key_columns)
    }

    pub fn check(&self, chunk: &ChunkGroups<G>) -> Result<(), Overflow> {
        self.check_count(chunk.known_groups())
    }

    fn check_count(&self, groups: usize) -> Result<(), Overflow> {
        if groups > self.most_groups {
            return Err(Overflow::TooManyGroups);
        }
        self.memory.check(groups * BYTES_A_GROUP).map_err(|_| Overflow::OutOfMemory)
    }

    /// `texts` are the key columns, which hold the text of every key that the chunk has had.
    pub fn finish_chunk(
        &self,
        chunk: ChunkGroups<G>,
        set: &SetKey,
        texts: &[&Keys],
    ) -> Result<GroupParts<G>, Overflow> {
        let mut parts = GroupParts { piles: Vec::new(), shards: vec![ShardPart::default(); SHARDS] };
        let (mut packed, mut hashes, set) = (Vec::new(), Vec::new(), pack_set(set));
        for pile in chunk.into_piles() {
            hashes.clear();
            for group in 0..pile.numbering.count() {
                packed.clear();
                for (key, texts) in pile.numbering.key_backwards(group).zip(texts.iter().rev()) {
                    texts.pack(key, &mut packed);
                }
                packed.extend_from_slice(&set);
                let hash = Interner::hash(&packed);
                hashes.push(hash);
                let shard = &mut parts.shards[(hash >> 32) as usize % SHARDS];
                shard.keys.push(&packed);
                shard.groups.push(PiledGroup { hash, pile: parts.piles.len() as u32, group: group as u32 });
            }
            parts.piles.push(pile.groups);
            // Smaller piles take little memory, and the shards count them in good time.
            if hashes.len() >= 1 << 12 {
                self.check_count(self.census.add(&hashes))?;
            }
        }
        Ok(parts)
    }

    /// Call in chunk order.
    pub fn enqueue(&self, parts: GroupParts<G>) {
        let parts = Arc::new(parts);
        for (Shard { queue, .. }, part) in self.shards.iter().zip(&parts.shards) {
            if !part.groups.is_empty() {
                lock(queue).push_back(parts.clone());
            }
        }
    }

    /// Merges what is queued. Any number of threads may do so at once.
    pub fn drain(&self) -> Result<(), Overflow> {
        // Each caller starts somewhere else, so that they don't queue behind each other.
        let first = self.turn.fetch_add(SHARDS * 5 / 8 + 1, Relaxed);
        for index in (0..SHARDS).map(|step| (first + step) % SHARDS) {
            let Shard { queue, total } = &self.shards[index];
            let shard = &mut *lock(total);
            let before = shard.keys.len();
            let next = || lock(queue).pop_front();
            while let Some(parts) = next() {
                shard.merge(&parts.piles, &parts.shards[index]);
            }
            let added = shard.keys.len() - before;
            self.check_count(self.count.fetch_add(added, Relaxed) + added)?;
        }
        Ok(())
    }

    /// By set: the keys, and an accumulator with a group for each.
    pub fn into_sets(self) -> BTreeMap<SetKey, (Vec<SegmentKey>, G)> {
        let mut sets = BTreeMap::new();
        for shard in self.shards {
            let shard = shard.total.into_inner().unwrap_or_else(PoisonError::into_inner);
            let mut of_sets: BTreeMap<&[u8], Vec<_>> = BTreeMap::new();
            for group in 0..shard.keys.len() {
                let mut packed = shard.keys.get(group);
                let mut key = vec![None; self.key_columns];
                key.iter_mut().rev().for_each(|value| *value = Key::unpack(&mut packed));
                of_sets.entry(packed).or_default().push((group as u32, key));
            }
            for (set, found) in of_sets {
                let (keys, groups) =
                    sets.entry(unpack_set(set)).or_insert_with(|| (Vec::new(), self.empty.clone()));
                let moves: Vec<_> = found
                    .iter()
                    .zip(keys.len() as u32..)
                    .map(|((from, _), to)| Move { from: *from, to })
                    .collect();
                keys.extend(found.into_iter().map(|(_, key)| key));
                groups.resize(keys.len());
                groups.merge(&moves, &shard.groups);
            }
        }
        sets
    }
}

/// No text has this byte.
const BEFORE_MODEL: u8 = 0xFF;

fn pack_set(SetKey { name, model }: &SetKey) -> Vec<u8> {
    let parts: Vec<_> = [name].into_iter().chain(model).map(String::as_bytes).collect();
    parts.join(&BEFORE_MODEL)
}

fn unpack_set(packed: &[u8]) -> SetKey {
    let mut parts =
        packed.split(|&byte| byte == BEFORE_MODEL).map(|part| String::from_utf8_lossy(part).into_owned());
    SetKey { name: parts.next().unwrap_or_default(), model: parts.next() }
}

impl<G: Grouped> ShardTotal<G> {
    fn merge(&mut self, piles: &[G], part: &ShardPart) {
        let place = |(index, found): (usize, &PiledGroup)| Move {
            from: found.group,
            to: self.keys.intern(part.keys.get(index), found.hash) as u32,
        };
        let moves: Vec<_> = part.groups.iter().enumerate().map(place).collect();
        self.groups.resize(self.keys.len());
        let mut start = 0;
        for of_one_pile in part.groups.chunk_by(|a, b| a.pile == b.pile) {
            self.groups.merge(&moves[start..][..of_one_pile.len()], &piles[of_one_pile[0].pile as usize]);
            start += of_one_pile.len();
        }
    }
}
