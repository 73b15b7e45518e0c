//! A flat column's pages, plain or dictionary-coded, decoded straight into a batch.

use std::sync::Arc;

use bytes::{Buf, Bytes};
use parquet::basic::Encoding;
use parquet::column::page::Page;
use parquet::file::metadata::ColumnChunkMetaData;

use super::hybrid::{Codes, decode_presence};
use super::miscounted;
use super::pages::{PageSpan, Pages};
use crate::file_bytes::FileBytes;
use crate::{Error, Result};

/// Decodes plain values into all of a slice, and says how many bytes that took.
type Plain<'a, T> = dyn FnMut(&[u8], &mut [T]) -> Option<usize> + 'a;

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
        && chunk
            .encodings()
            .all(|used| matches!(used, PLAIN | PLAIN_DICTIONARY | RLE_DICTIONARY | RLE | BIT_PACKED))
}

enum Values {
    Plain(Bytes),
    Coded(Codes),
}

pub(super) struct FlatColumn<T> {
    // Before `pages`, so that it lets go of its page before the pages' memory is released.
    values: Values,
    pages: Pages,
    /// For part of a row group: the start of the column chunk, read if a page needs its dictionary.
    first_page: Option<Pages>,
    dictionary: Vec<T>,
    is_optional: bool,
    null: T,
    rows_to_skip: usize,
    /// The current page: its rows, how many are done, and which have a value unless all do.
    rows: usize,
    done: usize,
    all_present: bool,
    presence: Vec<u64>,
    /// Unpacked and not yet used.
    codes: Vec<u32>,
    dense: Vec<T>,
}

fn short() -> Error {
    Error::damaged("a page has fewer bytes than its values need")
}

impl<T: Copy> FlatColumn<T> {
    pub fn new(
        file: &Arc<FileBytes>,
        chunk: &ColumnChunkMetaData,
        span: Option<PageSpan>,
        null: T,
    ) -> Result<Self> {
        Ok(Self {
            values: Values::Plain(Bytes::new()),
            pages: Pages::new(file, chunk, span)?,
            first_page: span.map(|_| Pages::new(file, chunk, None)).transpose()?,
            dictionary: Vec::new(),
            is_optional: chunk.column_descr().max_def_level() == 1,
            null,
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
    pub fn fill(&mut self, out: &mut [T], is_last: bool, plain: &mut Plain<'_, T>) -> Result<()> {
        while self.rows_to_skip > 0 {
            let count = self.rows_to_skip.min(out.len());
            self.rows_to_skip -= self.fill_from_page(&mut out[..count], plain)?;
        }
        let mut filled = 0;
        while filled < out.len() {
            filled += self.fill_from_page(&mut out[filled..], plain)?;
        }
        if is_last && self.reach_rows(plain)? { Err(miscounted()) } else { Ok(()) }
    }

    fn fill_from_page(&mut self, out: &mut [T], plain: &mut Plain<'_, T>) -> Result<usize> {
        if !self.reach_rows(plain)? {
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

    fn decode(&mut self, out: &mut [T], plain: &mut Plain<'_, T>) -> Result<()> {
        match &mut self.values {
            Values::Plain(bytes) => bytes.advance(plain(bytes, out).ok_or_else(short)?),
            Values::Coded(codes) => {
                codes.extend(&mut self.codes, out.len())?;
                look_up(&self.dictionary, &self.codes, out)
                    .ok_or_else(|| Error::damaged("a code lies outside its dictionary"))?;
                self.codes.drain(..out.len());
            }
        }
        Ok(())
    }

    fn decode_with_nulls(&mut self, out: &mut [T], plain: &mut Plain<'_, T>) -> Result<()> {
        let (presence, mut dense) = (std::mem::take(&mut self.presence), std::mem::take(&mut self.dense));
        let (start, rows) = (self.done, out.len());
        let words = (0..rows).step_by(64).map(|row| {
            let (word, bit) = ((start + row) / 64, (start + row) % 64);
            ((u128::from(presence[word + 1]) << 64 | u128::from(presence[word])) >> bit) as u64
                & (u64::MAX >> 64usize.saturating_sub(rows - row))
        });
        let present = words.clone().map(|word| word.count_ones() as usize).sum();
        dense.resize(present + 128, self.null);
        self.decode(&mut dense[..present], plain)?;
        let mut next = 0;
        for (out, word) in out.chunks_mut(64).zip(words) {
            // Every row takes the next value, with no branch; the nulls then overwrite theirs.
            let (values, mut taken, mut bits) = (&dense[next..next + 128], 0, word);
            for slot in out.iter_mut() {
                *slot = values[taken & 127];
                (taken, bits) = (taken + (bits & 1) as usize, bits >> 1);
            }
            let mut nulls = !word & (u64::MAX >> (64 - out.len()));
            while nulls != 0 {
                out[nulls.trailing_zeros() as usize] = self.null;
                nulls &= nulls - 1;
            }
            next += taken;
        }
        (self.presence, self.dense) = (presence, dense);
        Ok(())
    }

    /// Moves on to a page that has rows left, if there is one.
    fn reach_rows(&mut self, plain: &mut Plain<'_, T>) -> Result<bool> {
        while self.done == self.rows {
            self.values = Values::Plain(Bytes::new());
            let Some(page) = self.pages.next()? else { return Ok(false) };
            self.start(page, plain)?;
        }
        Ok(true)
    }

    fn start(&mut self, page: Page, plain: &mut Plain<'_, T>) -> Result<()> {
        let (mut bytes, rows, encoding) =
            (page.buffer().clone(), page.num_values() as usize, page.encoding());
        let level_bytes = match page {
            Page::DictionaryPage { .. } => {
                // Each entry takes at least a byte.
                self.dictionary =
                    vec![self.null; Some(rows).filter(|&entries| entries <= bytes.len()).ok_or_else(short)?];
                return plain(&bytes, &mut self.dictionary).map(drop).ok_or_else(short);
            }
            Page::DataPage { .. } if !self.is_optional => 0,
            Page::DataPage { def_level_encoding: Encoding::RLE, .. } => {
                bytes.try_get_u32_le().map_err(|_| short())?
            }
            Page::DataPage { def_level_encoding, .. } => return Err(unlisted(def_level_encoding)),
            Page::DataPageV2 { rep_levels_byte_len, def_levels_byte_len, .. } => {
                split(&mut bytes, rep_levels_byte_len)?;
                def_levels_byte_len
            }
        };
        let levels = split(&mut bytes, level_bytes)?;
        self.all_present = !self.is_optional || decode_presence(&levels, rows, &mut self.presence)?;
        self.values = match encoding {
            Encoding::PLAIN => Values::Plain(bytes),
            Encoding::PLAIN_DICTIONARY | Encoding::RLE_DICTIONARY => {
                if let Some(mut pages) = self.first_page.take()
                    && let Some(dictionary @ Page::DictionaryPage { .. }) = pages.next()?
                {
                    self.start(dictionary, plain)?;
                }
                Values::Coded(Codes::new(bytes)?)
            }
            other => return Err(unlisted(other)),
        };
        self.codes.clear();
        (self.rows, self.done) = (rows, 0);
        Ok(())
    }
}

#[inline(never)]
fn look_up<T: Copy>(dictionary: &[T], codes: &[u32], out: &mut [T]) -> Option<()> {
    let (groups, rest) = out.as_chunks_mut::<8>();
    for (group, codes) in groups.iter_mut().zip(codes.as_chunks::<8>().0) {
        for (slot, &code) in group.iter_mut().zip(codes) {
            *slot = *dictionary.get(code as usize)?;
        }
    }
    for (slot, &code) in rest.iter_mut().zip(&codes[8 * groups.len()..]) {
        *slot = *dictionary.get(code as usize)?;
    }
    Some(())
}

fn split(bytes: &mut Bytes, length: u32) -> Result<Bytes> {
    if length as usize <= bytes.len() { Ok(bytes.split_to(length as usize)) } else { Err(short()) }
}

fn unlisted(encoding: Encoding) -> Error {
    Error::damaged(format!("a page uses the encoding {encoding}, which the footer does not list"))
}
