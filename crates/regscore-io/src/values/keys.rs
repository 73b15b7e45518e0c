//! Keys and ids as single words, so that grouping and joining rarely touch their text.

use hashbrown::HashTable;
use hashbrown::hash_table::Entry;
use xxhash_rust::xxh3::xxh3_64;

use super::remembered::{Cell, RememberedCells};
use super::spelling::{respell_text, respell_untyped};
use super::text::{UUID_BYTES, bytes_as_text, uuid_text};
use super::time_keys;

pub const GOLDEN_RATIO: u64 = 0x9E37_79B9_7F4A_7C15;

/// Mixes every bit of a word into the others, for a hash table. Nothing that is saved depends on it.
#[inline(always)]
pub fn scramble(word: u64) -> u64 {
    let product = u128::from(word ^ 0x243F_6A88_85A3_08D3) * u128::from(GOLDEN_RATIO);
    product as u64 ^ (product >> 64) as u64
}

/// Byte strings kept end to end, numbered from 0.
#[derive(Clone, Debug, Default)]
pub struct Interner {
    bytes: Vec<u8>,
    ends: Vec<usize>,
    index: HashTable<u32>,
}

#[inline]
fn nth<'a>(bytes: &'a [u8], ends: &[usize], number: usize) -> &'a [u8] {
    &bytes[number.checked_sub(1).map_or(0, |before| ends[before])..ends[number]]
}

impl Interner {
    #[inline]
    pub fn hash(text: &[u8]) -> u64 {
        xxh3_64(text)
    }

    /// The text's number, which is new only if the text is. `hash` is its [`Self::hash`].
    #[inline]
    pub fn intern(&mut self, text: &[u8], hash: u64) -> usize {
        let Self { bytes, ends, index } = self;
        let get = |number: &u32| nth(bytes, ends, *number as usize);
        match index.entry(hash, |number| get(number) == text, |number| Self::hash(get(number))) {
            Entry::Occupied(known) => *known.get() as usize,
            Entry::Vacant(vacant) => {
                vacant.insert(ends.len() as u32);
                self.push(text)
            }
        }
    }

    /// A new number, without looking for the text, and without [`Self::intern`] finding it later.
    #[inline]
    pub fn push(&mut self, text: &[u8]) -> usize {
        self.bytes.extend_from_slice(text);
        self.ends.push(self.bytes.len());
        self.ends.len() - 1
    }

    #[inline]
    pub fn get(&self, number: usize) -> &[u8] {
        nth(&self.bytes, &self.ends, number)
    }

    pub fn len(&self) -> usize {
        self.ends.len()
    }

    pub fn is_empty(&self) -> bool {
        self.ends.is_empty()
    }
}

/// A value as text, in one word. The low bits say what the rest holds: `0` an integer, whether it
/// was stored as one or written as one; `01` up to seven bytes, or a time; `11` the number of a
/// longer text.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(transparent)]
pub struct Key(pub u64);

impl Key {
    pub const NULL: Key = Key(u64::MAX);
    /// A word that no value has, to mark a slot or a row with: the number of a long text that none reaches.
    pub const UNUSED: Key = Key(u64::MAX >> 1);

    /// Where its text is, unless the word is the whole value and means the same everywhere.
    #[inline]
    pub fn long_text(self) -> Option<usize> {
        (self.0 & 3 == 3 && self != Self::NULL).then_some((self.0 >> 2) as usize)
    }

    /// The key whose [`Self::long_text`] this is.
    #[inline]
    pub fn of_long_text_numbered(number: usize) -> Key {
        Key((number as u64) << 2 | 3)
    }

    #[inline]
    pub(super) fn integer(value: i64) -> Option<Key> {
        value.checked_mul(2).map(|doubled| Key(doubled as u64))
    }
}

/// The integer that is written exactly so: `7`, but not `007`, `+7` or `-0`.
#[inline]
fn canonical_integer(text: &[u8]) -> Option<i64> {
    if text.len() > 20 || !matches!(text.first()?, b'-'..=b'9') {
        return None;
    }
    let digits = text.strip_prefix(b"-").unwrap_or(text);
    if !matches!(digits.first()?, b'1'..=b'9') || digits.len() > 19 {
        return (text == b"0").then_some(0);
    }
    let size = digits
        .iter()
        .try_fold(0u64, |size, digit| digit.is_ascii_digit().then(|| size * 10 + u64::from(digit - b'0')))?;
    i64::try_from(size).ok().map(|size| if digits.len() < text.len() { -size } else { size })
}

/// A column of keys, with the long texts of every batch so far.
#[derive(Clone, Debug, Default)]
pub struct Keys {
    pub rows: Vec<Key>,
    texts: Interner,
    seldom_repeats: bool,
    remembered: RememberedCells,
}

pub enum KeyValue<'a> {
    Null,
    Integer(i64),
    /// Its word, which rises with it.
    Time(i64),
    Short([u8; 8], usize),
    Long(&'a [u8]),
}

impl Keys {
    /// With `seldom_repeats`, equal long texts get different keys.
    pub fn new(seldom_repeats: bool) -> Self {
        Self { seldom_repeats, ..Self::default() }
    }

    /// The key of a cell that is stored as these bytes, which `make` works out unless they are known. A key
    /// that it gives as an error is used, and not remembered.
    #[inline(always)]
    pub(crate) fn of_cell(&mut self, stored: &[u8], make: impl FnOnce(&mut Self) -> Result<Key, Key>) -> Key {
        let cell = if self.seldom_repeats || self.remembered.lets_pass() { None } else { Cell::of(stored) };
        if let Some(key) = cell.and_then(|cell| self.remembered.find(&cell)) {
            return key;
        }
        let made = make(self);
        if let (Some(cell), Ok(key)) = (cell, made) {
            self.remembered.add(cell, key);
        }
        made.unwrap_or_else(|key| key)
    }

    /// As [`Self::of_text`], for a column that is stored as its texts.
    #[inline(always)]
    pub(crate) fn of_stored_text(&mut self, text: &[u8]) -> Key {
        if text.len() < 8 || self.seldom_repeats {
            self.of_text(text)
        } else {
            self.of_cell(text, |keys| Ok(keys.of_text(text)))
        }
    }

    #[inline(always)]
    pub(crate) fn of_uuid(&mut self, bytes: &[u8; UUID_BYTES]) -> Key {
        self.of_cell(bytes, |keys| Ok(keys.of_long_text(&uuid_text(bytes))))
    }

    /// Takes over the memory of a column that is done with. From an earlier chunk of the same column it
    /// also keeps the texts, if they are few, since the same ones are likely to come again.
    pub(crate) fn reuse(&mut self, spent: Keys, is_same_column: bool) {
        if is_same_column && !spent.seldom_repeats && spent.texts.len() < RememberedCells::MOST {
            *self = spent;
            return self.rows.clear();
        }
        (self.rows, self.texts.bytes, self.texts.ends) = (spent.rows, spent.texts.bytes, spent.texts.ends);
        self.rows.clear();
        self.texts.bytes.clear();
        self.texts.ends.clear();
    }

    /// Of a value that is text. One that spells a time gets the key of that time.
    #[inline(always)]
    pub fn of_text(&mut self, text: &[u8]) -> Key {
        if text.len() >= 8
            && let Some(respelled) = respell_text(text)
        {
            return self.of_respelled(&respelled);
        }
        self.of_spelled(text)
    }

    /// Of text that may stand for a value of any type.
    #[inline(always)]
    pub fn of_untyped(&mut self, text: &[u8]) -> Key {
        if let Some(key) = canonical_integer(text).and_then(Key::integer) {
            return key;
        }
        match respell_untyped(text) {
            Some(respelled) => self.of_respelled(&respelled),
            None => self.of_spelled(text),
        }
    }

    #[inline(never)]
    fn of_respelled(&mut self, text: &str) -> Key {
        self.of_spelled(text.as_bytes())
    }

    #[inline(always)]
    pub(super) fn of_spelled(&mut self, text: &[u8]) -> Key {
        if let Some(key) = canonical_integer(text).and_then(Key::integer) {
            return key;
        }
        let bytes = match text.len() {
            // Two loads that overlap, in place of a copy of unknown length.
            length @ 4..=7 => {
                let load = |start: usize| {
                    u64::from(u32::from_le_bytes([
                        text[start],
                        text[start + 1],
                        text[start + 2],
                        text[start + 3],
                    ]))
                };
                load(0) | load(length - 4) << (8 * (length - 4))
            }
            0..=3 => text.iter().rev().fold(0, |bytes, &byte| bytes << 8 | u64::from(byte)),
            _ => return time_keys::word_of_text(text).map_or_else(|| self.of_long_text(text), Key),
        };
        Key(bytes << 8 | (text.len() as u64) << 2 | 1)
    }

    #[inline(always)]
    fn of_long_text(&mut self, text: &[u8]) -> Key {
        Key::of_long_text_numbered(if self.seldom_repeats {
            self.texts.push(text)
        } else {
            self.intern(text)
        })
    }

    #[inline(never)]
    fn intern(&mut self, text: &[u8]) -> usize {
        self.texts.intern(text, Interner::hash(text))
    }

    #[inline(always)]
    pub fn of_integer(&mut self, value: i128) -> Key {
        i64::try_from(value).ok().and_then(Key::integer).unwrap_or_else(|| self.of_long_integer(value))
    }

    #[cold]
    fn of_long_integer(&mut self, value: i128) -> Key {
        self.of_long_text(value.to_string().as_bytes())
    }

    /// Replaces the rows with `count` that `fill` writes, using these keys to make them.
    pub fn fill<T>(&mut self, count: usize, fill: impl FnOnce(&mut Keys, &mut [Key]) -> T) -> T {
        let mut rows = std::mem::take(&mut self.rows);
        rows.resize(count, Key::NULL);
        let outcome = fill(self, &mut rows);
        self.rows = rows;
        outcome
    }

    /// By the numbers that [`Key::long_text`] gives.
    pub fn long_texts(&self) -> &Interner {
        &self.texts
    }

    /// Makes just enough room to [`Self::adopt`] these keys.
    pub fn reserve_for(&mut self, keys: &[Key], other: &Keys) {
        let numbers = keys.iter().filter_map(|key| key.long_text());
        self.texts.bytes.reserve_exact(numbers.map(|number| other.texts.get(number).len()).sum());
        self.texts.ends.reserve_exact(keys.len());
    }

    /// About how much memory the long texts take.
    pub fn text_bytes(&self) -> usize {
        self.texts.bytes.capacity() + size_of::<usize>() * self.texts.ends.capacity()
    }

    /// The key that rows with exactly this text have, unless it is long and no row has had it.
    pub fn find(&self, text: &[u8]) -> Option<Key> {
        let key = Keys::new(true).of_spelled(text);
        if key.long_text().is_none() {
            return Some(key);
        }
        let number =
            self.texts.index.find(Interner::hash(text), |&number| self.texts.get(number as usize) == text)?;
        Some(Key::of_long_text_numbered(*number as usize))
    }

    /// The key here for the same value as `key` in `other`.
    #[inline]
    pub fn adopt(&mut self, key: Key, other: &Keys) -> Key {
        key.long_text().map_or(key, |number| self.of_long_text(other.texts.get(number)))
    }

    #[inline]
    pub fn value(&self, key: Key) -> KeyValue<'_> {
        match key.long_text() {
            Some(number) => KeyValue::Long(self.texts.get(number)),
            None if key == Key::NULL => KeyValue::Null,
            None if key.0 & 1 == 0 => KeyValue::Integer(key.0 as i64 >> 1),
            None if time_keys::is_time(key.0) => KeyValue::Time(key.0 as i64),
            None => KeyValue::Short((key.0 >> 8).to_le_bytes(), (key.0 >> 2 & 7) as usize),
        }
    }

    pub fn text(&self, key: Key) -> Option<String> {
        match self.value(key) {
            KeyValue::Null => None,
            KeyValue::Integer(value) => Some(value.to_string()),
            KeyValue::Time(_) => Some(time_keys::text_of(key.0)),
            KeyValue::Short(bytes, length) => Some(bytes_as_text(&bytes[..length]).into_owned()),
            KeyValue::Long(bytes) => Some(bytes_as_text(bytes).into_owned()),
        }
    }
}
