//! The scan's total of each group. It is sharded by key, and each shard takes its parts in chunk
//! order, so that merging many groups is neither serial nor at the mercy of timing.

use std::collections::{BTreeMap, VecDeque};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use bytemuck::cast_slice;
use regscore_core::accumulators::{Grouped, Move};
use regscore_core::{SegmentKey, SetKey, prefetch};

use super::chunk::{ChunkGroups, GroupParts};
use super::key_ids::KeyIds;
use super::table::{GroupTable, HeldRows};
use super::texts::SharedTexts;
use super::{Overflow, SHARDS};
use crate::exec::{MemoryWatch, Workers, lock};

/// About what a group takes in a chunk or a shard, with one model.
const BYTES_A_GROUP: usize = 240;
/// A run of fewer rows costs more to start and end than to add up. So rows wait for later chunks'
/// until each group has this many, or until too many wait.
const ROWS_A_GROUP: usize = 16;
const MOST_WAITING_ROWS: usize = 1 << 20;
const MOST_WAITING_PARTS: usize = 64;

/// By set: the keys, and an accumulator with a group for each.
type Sets<G> = BTreeMap<SetKey, (Vec<SegmentKey>, G)>;

/// The groups of every set, by some key columns.
pub(crate) struct Grouping<G> {
    empty: G,
    key_columns: usize,
    most_groups: usize,
    texts: SharedTexts,
    shards: Vec<Shard<G>>,
    count: AtomicUsize,
    turn: AtomicUsize,
    memory: MemoryWatch,
}

struct Shard<G> {
    /// In chunk order.
    queue: Mutex<VecDeque<Arc<GroupParts<G>>>>,
    total: Mutex<ShardTotal<G>>,
}

struct ShardTotal<G> {
    tables: BTreeMap<SetKey, GroupTable<G>>,
    /// Parts of one set, whose rows are still to be added.
    waiting: Vec<Arc<GroupParts<G>>>,
    /// Of those: the rows that are this shard's, and all of them.
    waiting_rows: (usize, usize),
}

impl<G: Grouped> Grouping<G> {
    pub fn new(empty: G, key_columns: usize, most_groups: usize) -> Self {
        let shard = |_| Shard {
            queue: Mutex::default(),
            total: Mutex::new(ShardTotal {
                tables: BTreeMap::new(),
                waiting: Vec::new(),
                waiting_rows: (0, 0),
            }),
        };
        Self {
            shards: (0..SHARDS).map(shard).collect(),
            empty,
            key_columns,
            most_groups,
            texts: SharedTexts::default(),
            count: AtomicUsize::new(0),
            turn: AtomicUsize::new(0),
            memory: MemoryWatch::default(),
        }
    }

    /// `rows` is about how many it will have, or 0.
    pub fn start_chunk(&self, rows: usize) -> ChunkGroups<'_, G> {
        ChunkGroups::new(&self.empty, self.key_columns, &self.texts, rows)
    }

    pub fn check(&self, chunk: &ChunkGroups<'_, G>) -> Result<(), Overflow> {
        self.check_count(chunk.known_groups())
    }

    fn check_count(&self, groups: usize) -> Result<(), Overflow> {
        if groups > self.most_groups {
            return Err(Overflow::TooManyGroups);
        }
        self.memory.check(groups * BYTES_A_GROUP).map_err(|_| Overflow::OutOfMemory)
    }

    fn count_in(&self, new_groups: usize) -> Result<(), Overflow> {
        self.check_count(self.count.fetch_add(new_groups, Relaxed) + new_groups)
    }

    /// Call in chunk order.
    pub fn enqueue(&self, parts: GroupParts<G>) {
        let parts = Arc::new(parts);
        for (index, shard) in self.shards.iter().enumerate() {
            // Rows go to every shard, so that all let go of them at about the same time.
            if !parts.rows.is_empty() || !parts.listed.rows_of(index).is_empty() {
                lock(&shard.queue).push_back(parts.clone());
            }
        }
    }

    /// Takes in what is queued. Any number of threads may do so at once.
    pub fn drain(&self) -> Result<(), Overflow> {
        // Each caller starts somewhere else, so that they don't queue behind each other.
        let (first, mut held) = (self.turn.fetch_add(SHARDS * 5 / 8 + 1, Relaxed), HeldRows::default());
        for index in (0..SHARDS).map(|step| (first + step) % SHARDS) {
            let Shard { queue, total } = &self.shards[index];
            let (total, next) = (&mut *lock(total), || lock(queue).pop_front());
            while let Some(parts) = next() {
                self.take(index, total, parts, &mut held)?;
            }
        }
        Ok(())
    }

    fn take(
        &self,
        shard: usize,
        total: &mut ShardTotal<G>,
        parts: Arc<GroupParts<G>>,
        held: &mut HeldRows,
    ) -> Result<(), Overflow> {
        let has_groups = !parts.listed.rows_of(shard).is_empty();
        if has_groups || total.waiting.first().is_some_and(|first| first.set != parts.set) {
            self.add_waiting(shard, total, held)?;
        }
        if !total.tables.contains_key(&parts.set) {
            let table = GroupTable::new(&self.empty, self.key_columns, KeyIds::compact());
            total.tables.insert(parts.set.clone(), table);
        }
        let table = total.tables.get_mut(&parts.set).expect("it was just added");
        let known = table.numbering.count();
        if has_groups {
            let mut columns = parts.listed.columns_of(shard);
            table.numbering.number(columns.by_ref().take(self.key_columns).map(cast_slice), &mut held.ids);
            let moves = columns.flatten().zip(&held.ids).map(|(&from, &to)| Move { from: from as u32, to });
            table.groups.resize(table.numbering.count());
            table.groups.merge(&moves.collect::<Vec<_>>(), &parts.groups);
            self.count_in(table.numbering.count() - known)?;
        }
        if parts.rows.is_empty() {
            return Ok(());
        }
        if table.groups.takes_scattered() {
            let (known, mut numbers) = (table.numbering.count(), Vec::new());
            for (index, dealt) in parts.rows.iter().enumerate() {
                if let Some(next) = parts.rows.get(index + 1) {
                    next.columns_of(shard)
                        .flat_map(|column| column.iter().step_by(8))
                        .for_each(|word| prefetch(word));
                }
                let mut columns = dealt.columns_of(shard);
                table
                    .numbering
                    .number(columns.by_ref().take(self.key_columns).map(cast_slice), &mut held.ids);
                numbers.clear();
                numbers.extend(columns.map(cast_slice::<u64, f64>));
                table.add_scattered(&held.ids, &numbers);
            }
            return self.count_in(table.numbering.count() - known);
        }
        let (own, all) = &mut total.waiting_rows;
        (*own, *all) = (*own + parts.rows_of(shard), *all + parts.all_rows());
        total.waiting.push(parts);
        if *own >= ROWS_A_GROUP * known
            || *all > MOST_WAITING_ROWS
            || total.waiting.len() > MOST_WAITING_PARTS
        {
            self.add_waiting(shard, total, held)?;
        }
        Ok(())
    }

    fn add_waiting(
        &self,
        shard: usize,
        total: &mut ShardTotal<G>,
        held: &mut HeldRows,
    ) -> Result<(), Overflow> {
        let Some(table) = total.waiting.first().and_then(|first| total.tables.get_mut(&first.set)) else {
            return Ok(());
        };
        for parts in total.waiting.drain(..) {
            parts.rows.iter().for_each(|dealt| held.hold(dealt.columns_of(shard)));
        }
        total.waiting_rows = (0, 0);
        let known = table.numbering.count();
        held.number(&mut table.numbering);
        self.count_in(table.numbering.count() - known)?;
        held.add_to(table);
        Ok(())
    }

    /// The outer error is that of the threads.
    pub fn into_sets(self, workers: &Workers) -> regscore_io::Result<Result<Sets<G>, Overflow>> {
        let finished: Vec<_> = (0..SHARDS).map(|_| Mutex::new(Ok(Sets::new()))).collect();
        let is_worth_sharing = self.count.load(Relaxed) > 1 << 12;
        workers.for_each(SHARDS, is_worth_sharing, |shard| *lock(&finished[shard]) = self.finish(shard))?;

        let mut sets = Sets::new();
        for of_shard in finished {
            let of_shard = match std::mem::replace(&mut *lock(&of_shard), Ok(Sets::new())) {
                Ok(of_shard) => of_shard,
                overflow => return Ok(overflow),
            };
            for (set, (more_keys, more)) in of_shard {
                let (keys, groups) = sets.entry(set).or_insert_with(|| (Vec::new(), self.empty.clone()));
                let moves =
                    (0..more_keys.len() as u32).map(|from| Move { from, to: keys.len() as u32 + from });
                let moves: Vec<_> = moves.collect();
                keys.extend(more_keys);
                groups.resize(keys.len());
                groups.merge(&moves, &more);
            }
        }
        Ok(Ok(sets))
    }

    fn finish(&self, shard: usize) -> Result<Sets<G>, Overflow> {
        let total = &mut *lock(&self.shards[shard].total);
        self.add_waiting(shard, total, &mut HeldRows::default())?;
        let spelled = |(set, mut table): (SetKey, GroupTable<G>)| {
            table.groups.close();
            let columns = table.numbering.keys(table.numbering.count());
            let key = |group: usize| columns.iter().map(|keys| self.texts.spell(keys[group])).collect();
            (set, ((0..table.numbering.count()).map(key).collect(), table.groups))
        };
        Ok(std::mem::take(&mut total.tables).into_iter().map(spelled).collect())
    }
}
