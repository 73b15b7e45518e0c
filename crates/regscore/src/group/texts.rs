//! The key of a long text is its number in one chunk. Here it gets a word that is the same in every
//! chunk and every run: its hash. The text is kept once, to be spelled out at the end.

use std::sync::Mutex;

use hashbrown::HashTable;
use regscore_io::values::{bytes_as_text, scramble};
use regscore_io::{Interner, Key, Keys};

use super::SHARDS;
use crate::exec::lock;

pub(super) struct SharedTexts(Vec<Mutex<Shelf>>);

#[derive(Default)]
struct Shelf {
    /// Each hash, with the number of its text.
    numbers: HashTable<(u64, usize)>,
    texts: Interner,
}

/// The shared words that one chunk has looked up for one column, by their numbers there.
#[derive(Clone, Default)]
pub(super) struct Translation(Vec<Key>);

impl Default for SharedTexts {
    fn default() -> Self {
        Self((0..SHARDS).map(|_| Mutex::default()).collect())
    }
}

impl SharedTexts {
    fn word_of(&self, text: &[u8]) -> Key {
        // The top bits stay clear, so that no word is `Key::NULL` or `Key::UNUSED`.
        let mut hash = Interner::hash(text) >> 5;
        let Shelf { numbers, texts } = &mut *lock(&self.0[hash as usize % SHARDS]);
        loop {
            let entry = numbers.entry(scramble(hash), |known| known.0 == hash, |known| scramble(known.0));
            let (_, number) = *entry.or_insert_with(|| (hash, texts.push(text))).get();
            if texts.get(number) == text {
                return Key::of_long_text_numbered(hash as usize);
            }
            // Two texts with one hash: the later takes the next word on this shelf.
            hash += SHARDS as u64;
        }
    }

    pub fn spell(&self, word: Key) -> Option<String> {
        let Some(hash) = word.long_text() else { return Keys::default().text(word) };
        let shelf = lock(&self.0[hash % SHARDS]);
        let (_, number) = shelf.numbers.find(scramble(hash as u64), |known| known.0 == hash as u64)?;
        Some(bytes_as_text(shelf.texts.get(*number)).into_owned())
    }
}

impl Translation {
    /// `keys` are of `column`. Where it has no long text they are right as they are.
    pub fn apply<'a>(
        &mut self,
        keys: &'a [Key],
        column: &Keys,
        shared: &SharedTexts,
        buffer: &'a mut Vec<Key>,
    ) -> &'a [Key] {
        let texts = column.long_texts();
        if texts.is_empty() {
            return keys;
        }
        self.0.resize(texts.len(), Key::UNUSED);
        buffer.clear();
        buffer.extend(keys.iter().map(|&key| {
            let Some(number) = key.long_text() else { return key };
            if self.0[number] == Key::UNUSED {
                self.0[number] = shared.word_of(texts.get(number));
            }
            self.0[number]
        }));
        buffer
    }
}
