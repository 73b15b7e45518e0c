//! Keys that have been made before. Most columns of keys have few values, so each is worked out once.

use hashbrown::HashTable;

use super::keys::{GOLDEN_RATIO, Key, Keys, scramble};
use super::primitive::Primitive;
use super::time_keys::words_of_counts;

/// The keys of cells, by their bytes as they are stored.
#[derive(Clone, Debug, Default)]
pub(super) struct RememberedCells {
    /// Each has the places in `known` of the last two cells that hashed to it.
    slots: Vec<[u16; 2]>,
    known: Vec<(Cell, Key)>,
    /// The cells that have come since `known` was emptied. Below zero, how many more go by unremembered.
    cells: isize,
}

/// Up to 48 bytes, in loads that may overlap, and then their count. It compares with no loop or call.
#[derive(Clone, Copy, Debug)]
pub(super) struct Cell([u64; 7]);

impl Cell {
    #[inline(always)]
    pub fn of(bytes: &[u8]) -> Option<Self> {
        let length = bytes.len();
        let word = |start: usize| bytes[start..].first_chunk().map_or(0, |word| u64::from_le_bytes(*word));
        let half =
            |start: usize| bytes[start..].first_chunk().map_or(0, |half| u32::from_le_bytes(*half).into());
        let [a, b, c, d, e, f] = match length {
            0..4 => [bytes.iter().fold(0, |word, &byte| word << 8 | u64::from(byte)), 0, 0, 0, 0, 0],
            4..8 => [half(0), half(length - 4), 0, 0, 0, 0],
            8..16 => [word(0), word(length - 8), 0, 0, 0, 0],
            16..=48 => [
                word(0),
                word(8),
                word(length / 2 - 8),
                word(length / 2),
                word(length - 16),
                word(length - 8),
            ],
            _ => return None,
        };
        Some(Self([a, b, c, d, e, f, length as u64]))
    }

    #[inline(always)]
    fn hash(&self) -> u64 {
        let fold = |first: u64, second: u64| {
            let product = u128::from(first ^ GOLDEN_RATIO) * u128::from(second ^ 0xD6E8_FEB8_6659_FD93);
            product as u64 ^ (product >> 64) as u64
        };
        let [a, b, c, d, e, f, length] = self.0;
        fold(fold(a, b) ^ length, fold(c, d).wrapping_add(fold(e, f).rotate_left(32)))
    }

    #[inline(always)]
    fn is(&self, other: &Self) -> bool {
        // Word by word: as vectors they would have to go through memory first.
        let ([a, b, c, d, e, f, length], other) = (self.0, &other.0);
        a == other[0]
            && b == other[1]
            && c == other[2]
            && d == other[3]
            && e == other[4]
            && f == other[5]
            && length == other[6]
    }
}

impl RememberedCells {
    /// More would not stay in a processor's own cache.
    pub const MOST: usize = 1 << 13;

    /// Counts a cell, and says whether to make its key without asking here, since lately most were new.
    #[inline(always)]
    pub fn lets_pass(&mut self) -> bool {
        self.cells += 1;
        self.cells < 0
    }

    #[inline(always)]
    pub fn find(&self, cell: &Cell) -> Option<Key> {
        let places = self.slots.get(cell.hash() as usize & self.slots.len().wrapping_sub(1))?;
        let key_at = |place: u16| {
            self.known.get(usize::from(place)).filter(|known| cell.is(&known.0)).map(|known| known.1)
        };
        key_at(places[0]).or_else(|| key_at(places[1]))
    }

    #[inline(never)]
    pub fn add(&mut self, cell: Cell, key: Key) {
        if self.known.len() == Self::MOST {
            self.known.clear();
            self.cells = if self.cells < 2 * Self::MOST as isize { -32 * Self::MOST as isize } else { 0 };
        }
        self.known.push((cell, key));
        let mut unplaced = self.known.len() - 1;
        if self.slots.len() < 4 * self.known.len() {
            (self.slots, unplaced) =
                (vec![[u16::MAX; 2]; (16 * self.known.len()).next_power_of_two().max(1 << 10)], 0);
        }
        let mask = self.slots.len() - 1;
        for (place, (cell, _)) in self.known.iter().enumerate().skip(unplaced) {
            let places = &mut self.slots[cell.hash() as usize & mask];
            *places = [place as u16, places[0]];
        }
    }
}

/// The keys of values that are slow to write out, such as fractions, by their bits. It serves one [`Keys`].
#[derive(Default)]
pub struct RememberedKeys {
    /// Some of `known`, each in the one slot that its bits hash to, which is quicker to look in.
    recent: Vec<(i64, Key)>,
    known: HashTable<(i64, Key)>,
}

impl RememberedKeys {
    const MOST: usize = 1 << 16;
    const RECENT_BITS: u32 = 12;

    /// The key of each value, by its bits.
    pub(crate) fn fill(
        &mut self,
        primitive: Primitive,
        values: impl Iterator<Item = i64> + Clone,
        keys: &mut Keys,
        out: &mut [Key],
    ) {
        if primitive.tick().is_none_or(|tick| !words_of_counts(values.clone(), tick, out)) {
            for (slot, bits) in out.iter_mut().zip(values) {
                *slot = self.of_primitive(primitive, bits, keys);
            }
        }
    }

    #[inline(always)]
    fn of_primitive(&mut self, primitive: Primitive, bits: i64, keys: &mut Keys) -> Key {
        // Whether a float is whole can't be predicted, so all are looked for first.
        let is_float = matches!(primitive, Primitive::Float32 | Primitive::Float64);
        if !is_float && let Some(key) = primitive.key(bits) {
            return key;
        }
        self.recent_or(bits, |remembered| {
            primitive
                .key(bits)
                .unwrap_or_else(|| remembered.known_or(bits, keys, |bits| primitive.text(bits)))
        })
    }

    /// `text` is called only for bits that are new.
    #[inline(always)]
    pub fn key(&mut self, bits: i64, keys: &mut Keys, text: impl FnOnce(i64) -> Option<String>) -> Key {
        self.recent_or(bits, |remembered| remembered.known_or(bits, keys, text))
    }

    #[inline(always)]
    fn recent_or(&mut self, bits: i64, make: impl FnOnce(&mut Self) -> Key) -> Key {
        // The high half is folded in, since a float of a small integer has nothing in the low one.
        let slot = ((bits as u64 ^ bits as u64 >> 32).wrapping_mul(GOLDEN_RATIO) >> (64 - Self::RECENT_BITS))
            as usize;
        match self.recent.get(slot) {
            Some(&(recent, key)) if recent == bits && key != Key::UNUSED => key,
            _ => self.replace_recent(slot, bits, make),
        }
    }

    #[inline(never)]
    fn replace_recent(&mut self, slot: usize, bits: i64, make: impl FnOnce(&mut Self) -> Key) -> Key {
        let key = make(self);
        self.recent.resize(1 << Self::RECENT_BITS, (0, Key::UNUSED));
        self.recent[slot] = (bits, key);
        key
    }

    fn known_or(&mut self, bits: i64, keys: &mut Keys, text: impl FnOnce(i64) -> Option<String>) -> Key {
        match self.known.find(scramble(bits as u64), |known| known.0 == bits) {
            Some(known) => known.1,
            None => self.add(bits, text(bits), keys),
        }
    }

    fn add(&mut self, bits: i64, text: Option<String>, keys: &mut Keys) -> Key {
        if self.known.len() >= Self::MOST {
            self.known.clear();
        }
        let key = text.map_or(Key::NULL, |text| keys.of_spelled(text.as_bytes()));
        self.known.insert_unique(scramble(bits as u64), (bits, key), |known| scramble(known.0 as u64));
        key
    }
}

#[cfg(test)]
mod tests {
    use super::Keys;

    #[test]
    fn cells_that_differ_in_any_byte_or_in_length_stay_apart() {
        let mut keys = Keys::default();
        for _ in 0..2 {
            for (length, place, letter) in (1..60).flat_map(|length| {
                (0..length).flat_map(move |place| (b'a'..b'h').map(move |letter| (length, place, letter)))
            }) {
                let mut text = vec![b'a'; length];
                text[place] = letter;
                let key = keys.of_cell(&text, |keys| Ok(keys.of_text(&text)));
                assert_eq!(keys.text(key).unwrap().as_bytes(), text);
            }
        }
    }
}
