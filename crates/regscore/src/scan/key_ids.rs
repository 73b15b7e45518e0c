//! Numbers the distinct keys of a chunk from 0, in the order met.

use regscore_io::Key;

#[derive(Clone, Copy)]
struct Slot {
    key: Key,
    parent: u32,
    id: u32,
}

const VACANT: Slot = Slot { key: Key::NULL, parent: u32::MAX, id: 0 };

/// A key is told apart within a parent group, so that a chain of these numbers combinations of keys.
#[derive(Default)]
pub(super) struct KeyIds {
    slots: Vec<Slot>,
    /// (parent, key) by id.
    pub entries: Vec<(u32, Key)>,
}

/// Mixes every bit of a word into every other.
#[inline(always)]
pub(super) fn scramble(word: u64) -> u64 {
    let product = u128::from(word ^ 0x243F_6A88_85A3_08D3) * 0x9E37_79B9_7F4A_7C15;
    product as u64 ^ (product >> 64) as u64
}

#[inline(always)]
fn home(parent: u32, key: Key, slots: usize) -> usize {
    (scramble(key.0 ^ u64::from(parent) << 36).wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 32) as usize
        & (slots - 1)
}

impl KeyIds {
    /// Replaces each row's group with the id of that group and the row's key.
    pub fn refine(&mut self, groups: &mut [u32], keys: &[Key]) {
        for (groups, keys) in groups.chunks_mut(256).zip(keys.chunks(256)) {
            self.reserve(groups.len());
            // First every row's home slot, with no branch on what is there, so that the cache misses overlap.
            let (mut strays, mut count) = ([0u8; 256], 0);
            let slots = &self.slots[..];
            for (row, (group, &key)) in groups.iter_mut().zip(keys).enumerate() {
                let slot = slots[home(*group, key, slots.len())];
                let is_home = (slot.key == key) & (slot.parent == *group);
                *group = std::hint::select_unpredictable(is_home, slot.id, *group);
                strays[count & 255] = row as u8;
                count += usize::from(!is_home);
            }
            for row in strays[..count].iter().map(|&row| usize::from(row)) {
                groups[row] = self.find_or_add(groups[row], keys[row]);
            }
        }
    }

    fn find_or_add(&mut self, parent: u32, key: Key) -> u32 {
        let mut index = home(parent, key, self.slots.len());
        loop {
            let slot = &mut self.slots[index];
            if slot.parent == VACANT.parent {
                *slot = Slot { key, parent, id: self.entries.len() as u32 };
                self.entries.push((parent, key));
            }
            if slot.key == key && slot.parent == parent {
                return slot.id;
            }
            index = (index + 1) & (self.slots.len() - 1);
        }
    }

    fn reserve(&mut self, more: usize) {
        let needed = self.entries.len() + more;
        if 2 * needed > self.slots.len() {
            self.slots = vec![VACANT; (3 * needed).next_power_of_two()];
            std::mem::take(&mut self.entries)
                .into_iter()
                .for_each(|(parent, key)| _ = self.find_or_add(parent, key));
        }
    }
}
