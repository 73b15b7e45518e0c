//! Snappy pages. The Parquet library would clear a new buffer for each, and takes one that comes
//! out short for whole.

use std::collections::VecDeque;

use bytes::{Bytes, BytesMut};

use super::hybrid::varint;
use crate::error::{Error, Result};

/// Shorter runs cost more to list than to copy.
const SHORTEST_MEAN_RUN: usize = 1 << 12;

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

    /// Snappy finds next to nothing to shorten in most floats, and stores them as they are, in runs of 64 KiB.
    /// Where a page is nearly all such runs, this gives the first and lists the rest, with no copy.
    pub fn literals(stored: &Bytes, rest: &mut VecDeque<Bytes>) -> Option<Bytes> {
        let (length, mut at) = varint(stored)?;
        if (stored.len() as u64) < length - length / 256 {
            return None;
        }
        // Each with where it starts in the page.
        let (mut runs, mut filled) = (Vec::<(usize, Bytes)>::new(), 0);
        while let Some(&tag) = stored.get(at) {
            let size = usize::from(tag >> 2);
            let extra = [size.saturating_sub(59), 1, 2, 4][usize::from(tag & 3)];
            let number = stored
                .get(at + 1..at + 1 + extra)?
                .iter()
                .rev()
                .fold(0, |number, &byte| number << 8 | usize::from(byte));
            at += 1 + extra;
            // The tag's low bits say whether bytes follow, or else how a copy of earlier ones is written.
            let run = match tag & 3 {
                0 => {
                    let bytes = stored.get(at..)?.get(..1 + if extra == 0 { size } else { number })?;
                    at += bytes.len();
                    stored.slice_ref(bytes)
                }
                1 => copy(&runs, filled, size >> 3 << 8 | number, 4 + size % 8)?,
                _ => copy(&runs, filled, number, 1 + size)?,
            };
            filled += run.len();
            runs.push((filled - run.len(), run));
            if runs.len() > 8 + filled / SHORTEST_MEAN_RUN {
                return None;
            }
        }
        let mut runs = runs.into_iter().map(|(_, run)| run);
        let first = runs.next().filter(|_| filled as u64 == length)?;
        *rest = runs.collect();
        Some(first)
    }
}

/// `length` bytes from `distance` before the end of the runs. They repeat where they reach that end.
fn copy(runs: &[(usize, Bytes)], end: usize, distance: usize, length: usize) -> Option<Bytes> {
    let from = end.checked_sub(distance).filter(|_| distance > 0)?;
    let byte_at = |place: usize| {
        let (start, run) = &runs[runs.partition_point(|(start, _)| *start <= place) - 1];
        run[place - start]
    };
    Some((0..length).map(|step| byte_at(from + step % distance)).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_page_with_a_few_copies_reads_as_the_library_has_it() {
        let (mut random, mut with_copies) = (fastrand::Rng::with_seed(1), 0);
        for _ in 0..200 {
            let mut page: Vec<u8> = (0..random.usize(70_000..200_000)).map(|_| random.u8(..)).collect();
            // The compressor looks closely only at the start of each 64 KiB.
            let (start, distance) = (65_536 + random.usize(20..60), random.usize(1..20));
            (start..start + random.usize(4..100)).for_each(|place| page[place] = page[place - distance]);
            let stored = snap::raw::Encoder::new().compress_vec(&page).unwrap().into();
            let mut rest = VecDeque::new();
            let first = Snappy::literals(&stored, &mut rest).unwrap();
            with_copies += usize::from(rest.len() > page.len() / 65_536);
            rest.push_front(first);
            assert!(Vec::from(rest).concat() == page);
        }
        assert!(with_copies > 100);
    }

    #[test]
    fn a_copy_from_before_the_page_is_left_to_the_library() {
        for distance in [0, 2] {
            let stored = Bytes::from(vec![2, 0, b'a', 2, distance, 0]);
            assert!(Snappy::literals(&stored, &mut VecDeque::new()).is_none());
        }
    }
}
