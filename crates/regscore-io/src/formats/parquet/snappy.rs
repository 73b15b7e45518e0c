//! Snappy pages. The Parquet library would clear a new buffer for each, and takes one that comes
//! out short for whole.

use std::collections::VecDeque;

use bytes::{Bytes, BytesMut};

use super::hybrid::varint;
use crate::error::{Error, Result};

#[derive(Default)]
pub(super) struct Snappy {
    /// The last page's buffer, to be used again.
    spare: Bytes,
}

impl Snappy {
    /// The first `uncompressed` bytes, a page's levels, are kept as they are.
    pub fn decompress(&mut self, stored: &Bytes, uncompressed: usize) -> Result<Bytes> {
        let parts = stored.split_at_checked(uncompressed);
        let (levels, compressed) =
            parts.ok_or_else(|| Error::damaged("a page is shorter than its levels"))?;
        if compressed.is_empty() {
            return Ok(stored.clone());
        }
        // Snappy's best is 64 bytes from 3.
        let length =
            snap::raw::decompress_len(compressed).ok().filter(|length| length / 22 <= compressed.len());
        let length =
            levels.len() + length.ok_or_else(|| Error::damaged("a page claims more than Snappy can hold"))?;
        let spare = std::mem::take(&mut self.spare).try_into_mut().ok().filter(|spare| spare.len() >= length);
        let mut buffer = spare.unwrap_or_else(|| BytesMut::zeroed(length));
        buffer[..levels.len()].copy_from_slice(levels);
        snap::raw::Decoder::new()
            .decompress(compressed, &mut buffer[levels.len()..length])
            .map_err(Error::damaged)?;
        self.spare = buffer.freeze();
        Ok(self.spare.slice(..length))
    }

    /// Snappy finds nothing to shorten in most floats, and stores them as they are, in runs of 64 KiB.
    /// Where a page is nothing but such runs, this gives the first and lists the rest, with no copy.
    pub fn literals(stored: &Bytes, rest: &mut VecDeque<Bytes>) -> Option<Bytes> {
        let (mut missing, mut at) = varint(stored)?;
        let mut runs = VecDeque::new();
        while let Some(&tag) = stored.get(at) {
            // The low bits of a literal's tag are 0. The rest are its length less one, or from 60 up how many bytes hold that.
            let size = usize::from(Some(tag).filter(|tag| tag & 3 == 0)? >> 2);
            let extra = stored.get(at + 1..at + 1 + size.saturating_sub(59))?;
            let length = 1 + if extra.is_empty() {
                size
            } else {
                extra.iter().rev().fold(0, |size, &byte| size << 8 | usize::from(byte))
            };
            let start = at + 1 + extra.len();
            runs.push_back(stored.slice_ref(stored.get(start..start + length)?));
            (missing, at) = (missing.checked_sub(length as u64)?, start + length);
        }
        let first = runs.pop_front().filter(|_| missing == 0)?;
        *rest = runs;
        Some(first)
    }
}
