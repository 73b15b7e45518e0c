//! A flat column's pages, plain or dictionary-coded, decoded straight into a batch.

use std::ops::Range;
use std::sync::Arc;

use bytemuck::{Pod, cast, cast_slice, cast_slice_mut};
use fearless_simd::{Level, dispatch, prelude::*};
use parquet::basic::Encoding;
use parquet::file::metadata::ColumnChunkMetaData;

use super::data_page::{OpenPage, SharedPage, unlisted};
use super::dictionary::Dictionary;
use super::hybrid::Codes;
use super::pages::{Pages, miscounted};
use super::plain::{DecodePlain, PageParts};
use super::streams::Streams;
use crate::error::Result;
use crate::panics::catch_damage;
use crate::store::{BulkReader, FileBytes};

#[expect(deprecated, reason = "writers still list BIT_PACKED, for levels that take no bits")]
pub(super) fn is_flat(chunk: &ColumnChunkMetaData) -> bool {
    use Encoding::*;
    let column = chunk.column_descr();
    let has_rle_levels = column.max_def_level() == 0
        || chunk.encodings().any(|used| used == RLE)
        || chunk.encodings().all(|used| used != BIT_PACKED);
    column.max_rep_level() == 0
        && column.max_def_level() <= 1
        && has_rle_levels
        && chunk.encodings().all(|used| {
            matches!(used, PLAIN | PLAIN_DICTIONARY | RLE_DICTIONARY | RLE | BIT_PACKED | BYTE_STREAM_SPLIT)
        })
}

/// Data pages within a column chunk, and the rows of the first that belong to the piece before.
#[derive(Clone)]
pub(super) struct PageSpan {
    pub bytes: Range<u64>,
    pub skipped_rows: usize,
    /// Where it is one page, of which other pieces have the other rows.
    pub shared: Option<Arc<SharedPage>>,
}

enum Values {
    Plain(PageParts),
    Streams(Streams),
    Coded(Codes),
}

pub(super) struct FlatColumn<T> {
    // Before `pages`, so that it lets go of its page before the pages' memory is released.
    values: Values,
    pages: Pages,
    shared: Option<Arc<SharedPage>>,
    /// Releases the bytes of that page, whoever opened it.
    _shared_bytes: Option<BulkReader>,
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
    presence: Option<Arc<Vec<u64>>>,
    /// Buffers.
    codes: Vec<u32>,
    dense: Vec<T>,
}

impl<T: Pod> FlatColumn<T> {
    pub fn new(
        file: &Arc<FileBytes>,
        chunk: &ColumnChunkMetaData,
        span: Option<&PageSpan>,
        null: T,
        width: Option<usize>,
    ) -> Result<Self> {
        let shared_bytes = |span: &PageSpan| {
            let mut bytes = BulkReader::new(file);
            bytes.will_release(span.bytes.clone());
            bytes
        };
        Ok(Self {
            _shared_bytes: span.filter(|span| span.shared.is_some()).map(shared_bytes),
            values: Values::Plain(PageParts::default()),
            pages: Pages::new(file, chunk, span.map(|span| span.bytes.clone()))?,
            shared: span.and_then(|span| span.shared.clone()),
            first_page: span.map(|_| Pages::new(file, chunk, None)).transpose()?,
            dictionary: Dictionary::new(PageParts::default(), 0, width),
            is_optional: chunk.column_descr().max_def_level() == 1,
            null,
            width,
            rows_to_skip: span.map_or(0, |span| span.skipped_rows),
            rows: 0,
            done: 0,
            presence: None,
            codes: Vec::new(),
            dense: Vec::new(),
        })
    }

    /// Opens its shared page, unless another thread is at that. So those that start together each take a column.
    pub fn prepare(&mut self) {
        if let Some(shared) = self.shared.clone().filter(|shared| shared.claim()) {
            _ = shared.get_or_open(|| self.open_next());
        }
    }

    /// The next rows. If `is_last`, it is an error for any to be left.
    pub fn fill(&mut self, out: &mut [T], is_last: bool, plain: &mut DecodePlain<'_, T>) -> Result<()> {
        if self.rows_to_skip > 0 {
            self.skip_earlier_rows()?;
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
            Values::Streams(_) | Values::Coded(_) => return None,
        })
    }

    fn skip_earlier_rows(&mut self) -> Result<()> {
        let rows = std::mem::take(&mut self.rows_to_skip);
        if !self.reach_rows()? || rows > self.rows {
            return Err(miscounted());
        }
        let values = values_in(&self.presence, rows);
        match &mut self.values {
            Values::Plain(bytes) => bytes.skip(values, self.width)?,
            Values::Streams(streams) => streams.next = values,
            Values::Coded(codes) => codes.skip(values, &mut self.codes)?,
        }
        self.done = rows;
        Ok(())
    }

    fn fill_from_page(&mut self, out: &mut [T], plain: &mut DecodePlain<'_, T>) -> Result<usize> {
        if !self.reach_rows()? {
            return Err(miscounted());
        }
        let count = out.len().min(self.rows - self.done);
        match self.presence.clone() {
            None => self.decode(&mut out[..count], plain)?,
            Some(presence) => self.decode_with_nulls(&presence, &mut out[..count], plain)?,
        }
        self.done += count;
        Ok(count)
    }

    fn decode(&mut self, out: &mut [T], plain: &mut DecodePlain<'_, T>) -> Result<()> {
        match &mut self.values {
            Values::Plain(bytes) => bytes.decode(out, self.width, plain)?,
            Values::Streams(streams) => streams.decode(out, plain)?,
            Values::Coded(codes) => {
                // Few enough at a time that the codes stay in the first-level cache.
                for out in out.chunks_mut(2048) {
                    self.dictionary.look_up(codes, &mut self.codes, out, plain)?;
                }
            }
        }
        Ok(())
    }

    fn decode_with_nulls(
        &mut self,
        presence: &[u64],
        out: &mut [T],
        plain: &mut DecodePlain<'_, T>,
    ) -> Result<()> {
        let (words, mut dense) =
            (bits_of(presence, self.done..self.done + out.len()), std::mem::take(&mut self.dense));
        let present = count_ones(words.clone());
        dense.resize(dense.len().max(present + 72), self.null);
        self.decode(&mut dense[..present], plain)?;
        dispatch!(Level::new(), simd => spread(simd, cast_slice(&dense), words, cast(self.null), cast_slice_mut(out)));
        self.dense = dense;
        Ok(())
    }

    /// Moves on to a page that has rows left, if there is one.
    fn reach_rows(&mut self) -> Result<bool> {
        while self.done == self.rows {
            self.values = Values::Plain(PageParts::default());
            let page = match self.shared.take() {
                Some(shared) => shared.get_or_open(|| self.open_next())?,
                None => self.open_next()?,
            };
            let Some(page) = page else { return Ok(false) };
            self.start(page)?;
        }
        Ok(true)
    }

    fn open_next(&mut self) -> Result<Option<OpenPage>> {
        catch_damage(|| OpenPage::next_of(&mut self.pages, self.is_optional, self.width.is_some()))
    }

    fn start(&mut self, OpenPage { rows, encoding, presence, values }: OpenPage) -> Result<()> {
        self.values = match encoding {
            None => {
                self.dictionary = Dictionary::new(values, rows, self.width);
                return Ok(());
            }
            Some(Encoding::PLAIN) => Values::Plain(values),
            Some(Encoding::BYTE_STREAM_SPLIT) if let Some(width) = self.width => {
                Values::Streams(Streams::new(values.current, values_in(&presence, rows), width)?)
            }
            Some(Encoding::PLAIN_DICTIONARY | Encoding::RLE_DICTIONARY) => {
                if let Some(mut pages) = self.first_page.take()
                    && let Some(dictionary @ OpenPage { encoding: None, .. }) =
                        OpenPage::next_of(&mut pages, self.is_optional, self.width.is_some())?
                {
                    self.start(dictionary)?;
                }
                Values::Coded(Codes::new(values.current)?)
            }
            Some(other) => return Err(unlisted(other)),
        };
        (self.rows, self.done, self.presence) = (rows, 0, presence);
        Ok(())
    }
}

/// In the first rows of a page.
fn values_in(presence: &Option<Arc<Vec<u64>>>, rows: usize) -> usize {
    presence.as_ref().map_or(rows, |presence| count_ones(bits_of(presence, 0..rows)))
}

/// Those of these rows, 64 to a word.
fn bits_of(bitmap: &[u64], rows: Range<usize>) -> impl Iterator<Item = u64> + Clone {
    let end = rows.end;
    rows.step_by(64).map(move |row| {
        let pair = u128::from(bitmap[row / 64 + 1]) << 64 | u128::from(bitmap[row / 64]);
        (pair >> (row % 64)) as u64 & (u64::MAX >> 64usize.saturating_sub(end - row))
    })
}

fn count_ones(words: impl Iterator<Item = u64>) -> usize {
    dispatch!(Level::new(), _ => words.map(|word| word.count_ones() as usize).sum())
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
