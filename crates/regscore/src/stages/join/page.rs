//! Labels as they are held in memory.

use std::ops::Range;

use regscore_io::Keys;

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
    /// The long texts of its ids, and of its keys.
    pub(super) texts: Box<[Keys; 2]>,
    /// The labels that the filters keep, unless that is all. The others need no prediction.
    pub(super) kept: Option<RowMask>,
    pub input: usize,
    pub rows_before: u64,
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
            let mut texts = Box::new([Keys::new(true), Keys::new(false)]);
            let ids = plan.program.ids.iter().zip(0..).map(|(&id, column)| (id, column, 0));
            let keys = plan.keys.iter().zip(shape.ids + shape.numbers..).map(|(&id, column)| (id, column, 1));
            for (id, column, kind) in ids.chain(keys) {
                let keys = rows.keys(id);
                for (row, &key) in words.chunks_exact_mut(shape.words()).zip(&keys.rows[span.clone()]) {
                    row[column] = texts[kind].adopt(key, keys).0;
                }
            }
            for (&id, column) in plan.numbers.iter().zip(shape.ids..) {
                for (row, value) in words.chunks_exact_mut(shape.words()).zip(&rows.numbers(id)[span.clone()])
                {
                    row[column] = value.to_bits();
                }
            }
            let kept = rows.kept.map(|kept| RowMask(kept.0[start / 64..span.end.div_ceil(64)].to_vec()));
            Page { words, texts, kept, input: 0, rows_before: rows_before + start as u64 }
        })
    }

    pub fn bytes(&self) -> usize {
        size_of_val(&*self.words) + self.texts.iter().map(Keys::text_bytes).sum::<usize>()
    }

    /// Those of its labels that are among these rows of its chunk.
    pub fn words_within(&self, rows: Range<u64>, shape: Shape) -> &[u64] {
        let [start, end] =
            [rows.start, rows.end].map(|row| row.saturating_sub(self.rows_before) as usize * shape.words());
        &self.words[start..end.min(self.words.len())]
    }

    pub(super) fn rows(&self, shape: Shape) -> usize {
        self.words.len() / shape.words()
    }

    #[inline(always)]
    pub(super) fn is_kept(&self, row: usize) -> bool {
        self.kept.as_ref().is_none_or(|kept| kept.has(row))
    }
}
