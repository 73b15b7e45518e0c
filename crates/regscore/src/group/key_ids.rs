//! Numbers the distinct keys of a chunk from 0, in the order met.

use regscore_core::prefetch;
use regscore_io::Key;
use regscore_io::values::GOLDEN_RATIO;

/// A table this large no longer fits the nearest caches.
const PREFETCHED_SLOTS: usize = 1 << 15;
/// Rows by which a prefetch runs ahead.
const LEAD: usize = 24;

#[derive(Clone, Copy)]
#[repr(C, packed(4))]
struct Entry {
    key: Key,
    id: u32,
}

#[derive(Clone, Default)]
pub(crate) struct KeyIds {
    is_compact: bool,
    slots: Vec<Entry>,
    /// By id.
    pub keys: Vec<Key>,
}

#[inline(always)]
fn home(key: Key, slots: usize) -> usize {
    ((u128::from(key.0.wrapping_mul(GOLDEN_RATIO)) * slots as u128) >> 64) as usize
}

impl KeyIds {
    /// For one of very many tables, which can't all be sparse.
    pub fn compact() -> Self {
        Self { is_compact: true, ..Self::default() }
    }

    /// Appends each key's id.
    pub fn extend(&mut self, ids: &mut Vec<u32>, keys: &[Key]) {
        // In blocks, so that a key that one block adds is known to the next.
        keys.chunks(1024).for_each(|keys| self.extend_by_block(ids, keys));
    }

    /// Calls `take` with the id and the item of each key that is known and in its first slot, as nearly
    /// all are. Appends the places of the others.
    #[inline(always)]
    pub fn visit_known<T>(
        &self,
        keys: &[Key],
        items: &[T],
        others: &mut Vec<usize>,
        mut take: impl FnMut(usize, &T),
    ) {
        let slots = &self.slots[..];
        if slots.is_empty() {
            return others.extend(0..keys.len());
        }
        for (row, (&key, item)) in keys.iter().zip(items).enumerate() {
            let Entry { key: found, id } = slots[home(key, slots.len())];
            if found == key { take(id as usize, item) } else { others.push(row) }
        }
    }

    pub fn id_of(&mut self, key: Key) -> usize {
        if self.slots.is_empty() {
            self.grow();
        }
        self.find_or_add(key) as usize
    }

    fn extend_by_block(&mut self, ids: &mut Vec<u32>, keys: &[Key]) {
        if self.slots.is_empty() {
            self.grow();
        }
        let start = ids.len();
        match self.slots.len() {
            PREFETCHED_SLOTS.. => self.look_up::<true, true>(ids, keys),
            slots if slots < 16 * self.keys.len() => self.look_up::<false, true>(ids, keys),
            _ => self.look_up::<false, false>(ids, keys),
        }
        let ids = &mut ids[start..];
        // Those that are new, or further from their first slot.
        for (ids, keys) in ids.chunks_mut(16).zip(keys.chunks(16)) {
            if ids.iter().fold(false, |any, &id| any | (id == u32::MAX)) {
                let mut missed =
                    ids.iter().rev().fold(0u32, |bits, &id| bits << 1 | u32::from(id == u32::MAX));
                while missed != 0 {
                    let row = missed.trailing_zeros() as usize;
                    ids[row] = self.find_or_add(keys[row]);
                    missed &= missed - 1;
                }
            }
        }
    }

    /// In a `CROWDED` table many keys are in their second slot.
    #[inline(never)]
    fn look_up<const PREFETCH: bool, const CROWDED: bool>(&self, ids: &mut Vec<u32>, keys: &[Key]) {
        let slots = &self.slots[..];
        ids.extend(keys.iter().enumerate().map(|(row, &key)| {
            if PREFETCH && let Some(&later) = keys.get(row + LEAD) {
                prefetch(slots.as_ptr().wrapping_add(home(later, slots.len())));
            }
            let id_at = |entry: Entry, otherwise| {
                std::hint::select_unpredictable({ entry.key } == key, entry.id, otherwise)
            };
            let first = home(key, slots.len());
            id_at(
                slots[first],
                if CROWDED { id_at(slots[(first + 1).min(slots.len() - 1)], u32::MAX) } else { u32::MAX },
            )
        }));
    }

    fn find_or_add(&mut self, key: Key) -> u32 {
        let mut index = home(key, self.slots.len());
        loop {
            let Entry { key: found, id } = self.slots[index];
            match id {
                u32::MAX => break,
                _ if found == key => return id,
                _ => index = if index + 1 == self.slots.len() { 0 } else { index + 1 },
            }
        }
        let id = self.keys.len() as u32;
        self.slots[index] = Entry { key, id };
        self.keys.push(key);
        if self.slots.len() < self.wanted_slots(self.keys.len()) {
            self.grow();
        }
        id
    }

    fn grow(&mut self) {
        self.slots =
            vec![Entry { key: Key::UNUSED, id: u32::MAX }; self.wanted_slots(2 * self.keys.len() + 4)];
        std::mem::take(&mut self.keys).into_iter().for_each(|key| _ = self.find_or_add(key));
    }

    /// A collision costs a second look, so a table is very sparse while that is cheap.
    fn wanted_slots(&self, keys: usize) -> usize {
        let spare = if self.is_compact { keys } else { 62 * keys };
        2 * keys + spare.min(1 << 13)
    }
}
