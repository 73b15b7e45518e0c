//! Labels as they are held in memory.

use std::ops::Range;

use bytemuck::cast_slice;
use regscore_io::{Key, Keys};

use super::ids::{describe_id, has_long_text, hash_column};
use crate::plan::LabelPlan;
use crate::stages::mask::RowMask;
use crate::stages::rows::Rows;

/// A label's number is its page's, then its place in that page in this many bits.
pub(super) const PAGE_BITS: u32 = 12;
pub(super) const PAGE_ROWS: usize = 1 << PAGE_BITS;
pub(crate) const MOST_PAGES: usize = (1 << (32 - PAGE_BITS)) - 1;

/// Consecutive labels. A row's words lie together, so that one cache miss finds its id and its actual.
pub(crate) struct Page {
    /// Each row's ids, then its numbers, then its keys.
    pub(super) words: Box<[u64]>,
    /// Apart, so that the list of all pages stays in the cache: every look-up goes through it.
    pub details: Box<Details>,
}

pub(crate) struct Details {
    /// The long texts of its ids, and of its keys.
    pub(super) texts: [Keys; 2],
    /// Each row's hash, if that has had to be worked out from text.
    hashes: Vec<u64>,
    /// The labels that the filters keep, unless that is all. The others need no prediction.
    pub(super) kept: Option<RowMask>,
    pub input: usize,
    pub rows_before: u64,
}

/// The words of a label. `width` is the shape's, for a caller that knows it as a constant.
#[inline(always)]
pub(super) fn words_of(pages: &[Page], label: u32, width: usize) -> Option<&[u64]> {
    let row = label as usize % PAGE_ROWS;
    pages.get((label >> PAGE_BITS) as usize)?.words.get(row * width..(row + 1) * width)
}

/// How many columns of each kind a label has.
#[derive(Clone, Copy)]
pub(crate) struct Shape {
    pub(super) ids: usize,
    pub(super) numbers: usize,
    pub(super) keys: usize,
}

impl Shape {
    pub fn of(plan: &LabelPlan) -> Self {
        Self { ids: plan.program.ids.len(), numbers: plan.numbers.len(), keys: plan.keys.len() }
    }

    pub(super) fn words(self) -> usize {
        self.ids + self.numbers + self.keys
    }
}

impl Page {
    /// `rows_before` are those of the chunk that come before these.
    pub fn all_of(plan: &LabelPlan, rows: &Rows<'_>, rows_before: u64) -> impl Iterator<Item = Page> {
        let shape = Shape::of(plan);
        (0..rows.len).step_by(PAGE_ROWS).map(move |start| {
            let span = start..rows.len.min(start + PAGE_ROWS);
            let mut words = vec![0; span.len() * shape.words()].into_boxed_slice();
            let mut fill = |column: usize, values: &[u64]| {
                words
                    .chunks_exact_mut(shape.words())
                    .zip(values)
                    .for_each(|(row, &value)| row[column] = value)
            };
            let mut texts = [Keys::new(true), Keys::new(false)];
            let ids = plan.program.ids.iter().zip(0..).map(|(&id, column)| (id, column, 0));
            let keys = plan.keys.iter().zip(shape.ids + shape.numbers..).map(|(&id, column)| (id, column, 1));
            for (id, column, kind) in ids.chain(keys) {
                let (own, all) = (&rows.words(id)[span.clone()], rows.keys(id));
                if has_long_text(own) {
                    if kind == 0 {
                        texts[kind].reserve_for(own, all);
                    }
                    let adopted: Vec<_> = own.iter().map(|&key| texts[kind].adopt(key, all)).collect();
                    fill(column, cast_slice(&adopted));
                } else {
                    fill(column, cast_slice(own));
                }
            }
            for (&id, column) in plan.numbers.iter().zip(shape.ids..) {
                fill(column, cast_slice(&rows.numbers(id)[span.clone()]));
            }
            let kept = rows.kept.map(|kept| RowMask(kept.0[start / 64..span.end.div_ceil(64)].to_vec()));
            let details = Details {
                texts,
                hashes: Vec::new(),
                kept,
                input: 0,
                rows_before: rows_before + start as u64,
            };
            Page { words, details: details.into() }
        })
    }

    /// Each column of ids as it was read. Each long text was given the next number, a column after another,
    /// and its word is still marked as a long text's once it is a hash.
    fn read_ids(&self, shape: Shape) -> Vec<Vec<Key>> {
        let mut numbers = 0..;
        let mut as_read = |&word: &u64| {
            Key(word).long_text().and_then(|_| numbers.next()).map_or(Key(word), Key::of_long_text_numbered)
        };
        (0..shape.ids)
            .map(|column| self.words[column..].iter().step_by(shape.words()).map(&mut as_read).collect())
            .collect()
    }

    pub(super) fn has_hashed_ids(&self) -> bool {
        !self.details.hashes.is_empty()
    }

    /// The texts of its ids take most of its memory, and once they are hashed only a message needs them.
    pub fn forget_ids(&mut self) {
        self.details.texts[0] = Keys::default();
    }

    /// The first row that has an id with these words.
    pub fn find(&self, shape: Shape, id: &[u64]) -> Option<usize> {
        self.words.chunks_exact(shape.words()).position(|words| words.starts_with(id))
    }

    /// Readies it for a table, in which ids are compared by their words alone.
    pub fn hash_ids(&mut self, shape: Shape) {
        if self.details.texts[0].long_texts().is_empty() {
            return;
        }
        self.details.hashes = vec![0; self.rows(shape)];
        for (column, ids) in self.read_ids(shape).iter().enumerate() {
            hash_column(ids, &self.details.texts[0], &mut self.details.hashes, |row, word| {
                self.words[row * shape.words() + column] = word
            });
        }
    }

    pub(super) fn hashes(&self, shape: Shape) -> Vec<u64> {
        if self.has_hashed_ids() {
            return self.details.hashes.clone();
        }
        let mut hashes = vec![0; self.rows(shape)];
        self.read_ids(shape)
            .iter()
            .for_each(|ids| hash_column(ids, &self.details.texts[0], &mut hashes, |_, _| {}));
        hashes
    }

    /// `None` if its ids have been forgotten.
    pub(super) fn describe(&self, shape: Shape, row: usize) -> Option<String> {
        let texts = &self.details.texts[0];
        let is_forgotten = self.has_hashed_ids() && texts.long_texts().is_empty();
        (!is_forgotten).then(|| describe_id(self.read_ids(shape).iter().map(|ids| texts.text(ids[row]))))
    }

    pub fn bytes(&self) -> usize {
        let words = self.words.len() + self.details.hashes.len();
        size_of::<u64>() * words + self.details.texts.iter().map(Keys::text_bytes).sum::<usize>()
    }

    /// Those of its labels that are among these rows of its chunk.
    pub fn words_within(&self, rows: Range<u64>, shape: Shape) -> &[u64] {
        let [start, end] = [rows.start, rows.end]
            .map(|row| row.saturating_sub(self.details.rows_before) as usize * shape.words());
        &self.words[start..end.min(self.words.len())]
    }

    pub(super) fn rows(&self, shape: Shape) -> usize {
        self.words.len() / shape.words()
    }

    #[inline(always)]
    pub(super) fn is_kept(&self, row: usize) -> bool {
        self.details.kept.as_ref().is_none_or(|kept| kept.has(row))
    }
}
