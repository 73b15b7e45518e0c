//! A flat column's pages, plain or dictionary-coded, decoded straight into a batch.

use std::collections::VecDeque;
use std::sync::Arc;

use bytemuck::{Pod, cast, cast_slice, cast_slice_mut};
use bytes::{Buf, Bytes};
use fearless_simd::{Level, dispatch, prelude::*};
use parquet::basic::Encoding;
use parquet::column::page::Page;
use parquet::file::metadata::ColumnChunkMetaData;

use super::dictionary::Dictionary;
use super::hybrid::{Codes, decode_presence};
use super::pages::{PageSpan, Pages, miscounted};
use super::plain::{DecodePlain, PageParts};
use super::streams;
use crate::error::{Error, Result};
use crate::store::FileBytes;

#[expect(deprecated, reason = "writers still list BIT_PACKED, for levels that take no bits")]
pub(super) fn is_flat(chunk: &ColumnChunkMetaData, is_key: bool) -> bool {
    use Encoding::*;
    let column = chunk.column_descr();
    let has_rle_levels = column.max_def_level() == 0
        || chunk.encodings().any(|used| used == RLE)
        || chunk.encodings().all(|used| used != BIT_PACKED);
    column.max_rep_level() == 0
        && column.max_def_level() <= 1
        && has_rle_levels
        && chunk.encodings().all(|used| {
            matches!(used, PLAIN | PLAIN_DICTIONARY | RLE_DICTIONARY | RLE | BIT_PACKED)
                || (used == BYTE_STREAM_SPLIT && !is_key)
        })
}

enum Values {
    Plain(PageParts),
    Coded(Codes),
}

pub(super) struct FlatColumn<T> {
    // Before `pages`, so that it lets go of its page before the pages' memory is released.
    values: Values,
    pages: Pages,
    /// For part of a row group: the start of the column chunk, read if a page needs its dictionary.
    first_page: Option<Pages>,
    dictionary: Dictionary<T>,
    is_optional: bool,
    null: T,
    /// The bytes of a plain value, if all have the same.
    width: Option<usize>,
    rows_to_skip: usize,
    /// The current page: its rows, how many are done, and which have a value unless all do.
    rows: usize,
    done: usize,
    all_present: bool,
    presence: Vec<u64>,
    /// Buffers.
    codes: Vec<u32>,
    dense: Vec<T>,
}

impl<T: Pod> FlatColumn<T> {
    pub fn new(
        file: &Arc<FileBytes>,
        chunk: &ColumnChunkMetaData,
        span: Option<PageSpan>,
        null: T,
        width: Option<usize>,
    ) -> Result<Self> {
        Ok(Self {
            values: Values::Plain(PageParts::default()),
            pages: Pages::new(file, chunk, span)?,
            first_page: span.map(|_| Pages::new(file, chunk, None)).transpose()?,
            dictionary: Dictionary::new(PageParts::default(), 0, width),
            is_optional: chunk.column_descr().max_def_level() == 1,
            null,
            width,
            rows_to_skip: span.map_or(0, |span| span.skipped_rows),
            rows: 0,
            done: 0,
            all_present: true,
            presence: Vec::new(),
            codes: Vec::new(),
            dense: Vec::new(),
        })
    }

    /// The next rows. If `is_last`, it is an error for any to be left.
    pub fn fill(&mut self, out: &mut [T], is_last: bool, plain: &mut DecodePlain<'_, T>) -> Result<()> {
        while self.rows_to_skip > 0 {
            let count = self.rows_to_skip.min(out.len());
            self.rows_to_skip -= self.fill_from_page(&mut out[..count], plain)?;
        }
        let mut filled = 0;
        while filled < out.len() {
            filled += self.fill_from_page(&mut out[filled..], plain)?;
        }
        if is_last && self.reach_rows()? { Err(miscounted()) } else { Ok(()) }
    }

    /// The address of the next stored values.
    pub fn upcoming(&self) -> Option<usize> {
        Some(match &self.values {
            Values::Plain(bytes) => bytes.current.as_ptr().addr(),
            Values::Coded(_) => return None,
        })
    }

    fn fill_from_page(&mut self, out: &mut [T], plain: &mut DecodePlain<'_, T>) -> Result<usize> {
        if !self.reach_rows()? {
            return Err(miscounted());
        }
        let count = out.len().min(self.rows - self.done);
        if self.all_present {
            self.decode(&mut out[..count], plain)?;
        } else {
            self.decode_with_nulls(&mut out[..count], plain)?;
        }
        self.done += count;
        Ok(count)
    }

    fn decode(&mut self, out: &mut [T], plain: &mut DecodePlain<'_, T>) -> Result<()> {
        match &mut self.values {
            Values::Plain(bytes) => bytes.decode(out, self.width, plain)?,
            Values::Coded(codes) => {
                // Few enough at a time that the codes stay in the first-level cache.
                for out in out.chunks_mut(2048) {
                    self.dictionary.look_up(codes, &mut self.codes, out, plain)?;
                }
            }
        }
        Ok(())
    }

    fn decode_with_nulls(&mut self, out: &mut [T], plain: &mut DecodePlain<'_, T>) -> Result<()> {
        let (presence, mut dense) = (std::mem::take(&mut self.presence), std::mem::take(&mut self.dense));
        let (start, rows) = (self.done, out.len());
        let words = (0..rows).step_by(64).map(|row| {
            let (word, bit) = ((start + row) / 64, (start + row) % 64);
            ((u128::from(presence[word + 1]) << 64 | u128::from(presence[word])) >> bit) as u64
                & (u64::MAX >> 64usize.saturating_sub(rows - row))
        });
        let present = words.clone().map(|word| word.count_ones() as usize).sum();
        dense.resize(dense.len().max(present + 72), self.null);
        self.decode(&mut dense[..present], plain)?;
        dispatch!(Level::new(), simd => spread(simd, cast_slice(&dense), words, cast(self.null), cast_slice_mut(out)));
        (self.presence, self.dense) = (presence, dense);
        Ok(())
    }

    /// Moves on to a page that has rows left, if there is one.
    fn reach_rows(&mut self) -> Result<bool> {
        while self.done == self.rows {
            self.values = Values::Plain(PageParts::default());
            let mut rest = VecDeque::new();
            let Some(page) = self.pages.next(self.width.map(|_| &mut rest))? else { return Ok(false) };
            self.start(page, rest)?;
        }
        Ok(true)
    }

    fn start(&mut self, page: Page, rest: VecDeque<Bytes>) -> Result<()> {
        let (rows, encoding) = (page.num_values() as usize, page.encoding());
        let mut bytes = PageParts { current: page.buffer().clone(), rest };
        let level_bytes = match page {
            Page::DictionaryPage { .. } => {
                self.dictionary = Dictionary::new(bytes, rows, self.width);
                return Ok(());
            }
            Page::DataPage { .. } if !self.is_optional => 0,
            Page::DataPage { def_level_encoding: Encoding::RLE, .. } => bytes.take(4)?.get_u32_le(),
            Page::DataPage { def_level_encoding, .. } => return Err(unlisted(def_level_encoding)),
            Page::DataPageV2 { rep_levels_byte_len, def_levels_byte_len, .. } => {
                bytes.take(rep_levels_byte_len as usize)?;
                def_levels_byte_len
            }
        };
        let levels = bytes.take(level_bytes as usize)?;
        self.all_present = !self.is_optional || decode_presence(&levels, rows, &mut self.presence)?;
        self.values = match encoding {
            Encoding::PLAIN => Values::Plain(bytes),
            Encoding::BYTE_STREAM_SPLIT if let Some(width) = self.width => {
                Values::Plain(PageParts { current: streams::join(&bytes.current, width)?, ..bytes })
            }
            Encoding::PLAIN_DICTIONARY | Encoding::RLE_DICTIONARY => {
                if let Some(mut pages) = self.first_page.take()
                    && let Some(dictionary @ Page::DictionaryPage { .. }) = pages.next(None)?
                {
                    self.start(dictionary, VecDeque::new())?;
                }
                Values::Coded(Codes::new(bytes.current)?)
            }
            other => return Err(unlisted(other)),
        };
        (self.rows, self.done) = (rows, 0);
        Ok(())
    }
}

/// Spreads `dense` over the rows that have a value. It has 72 entries to spare.
#[inline(always)]
fn spread<S: Simd>(simd: S, dense: &[u64], presence: impl Iterator<Item = u64>, null: u64, out: &mut [u64]) {
    let lanes = S::u64s::LEN;
    let (mut next, mut last) = (0, [0; 64]);
    for (out, word) in out.chunks_mut(64).zip(presence) {
        let is_whole = out.len() == 64;
        let (values, mut taken) = (&dense[next..next + 64 + lanes], 0);
        for (index, out) in out.first_chunk_mut().unwrap_or(&mut last).chunks_exact_mut(lanes).enumerate() {
            let bits = word >> (index * lanes) & ((1 << lanes) - 1);
            let values = S::u64s::from_slice(simd, &values[taken & 63..][..lanes]);
            values.expand_merge(S::mask64s::from_bitmask(simd, bits), null).store_slice(out);
            taken += bits.count_ones() as usize;
        }
        if !is_whole {
            out.copy_from_slice(&last[..out.len()]);
        }
        next += taken;
    }
}

fn unlisted(encoding: Encoding) -> Error {
    Error::damaged(format!("a page uses the encoding {encoding}, which the footer does not list"))
}
