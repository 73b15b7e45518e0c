//! The encoding BYTE_STREAM_SPLIT: every value's first byte, then every second byte, and so on.

use bytes::Bytes;
use fearless_simd::{Level, dispatch, prelude::*, u8x16};

use super::plain::{DecodePlain, short};
use crate::error::{Error, Result};

/// Values that are joined at once: few enough to stay in the first-level cache.
const JOINED_VALUES: usize = 1024;

pub(super) struct Streams {
    bytes: Bytes,
    width: usize,
    /// The next value.
    pub next: usize,
    joined: Vec<u8>,
}

impl Streams {
    pub fn new(bytes: Bytes, values: usize, width: usize) -> Result<Self> {
        // With any more bytes, each stream would be looked for in the wrong place.
        if bytes.len() != values * width {
            return Err(Error::damaged("a page has more or fewer bytes than its values need"));
        }
        Ok(Self { bytes, width, next: 0, joined: vec![0; JOINED_VALUES * width] })
    }

    pub fn decode<T>(&mut self, out: &mut [T], decode: &mut DecodePlain<'_, T>) -> Result<()> {
        let (width, count) = (self.width, self.bytes.len() / self.width);
        if self.next + out.len() > count {
            return Err(short());
        }
        for out in out.chunks_mut(JOINED_VALUES) {
            let (streams, plain) = (&self.bytes[self.next..], &mut self.joined[..out.len() * width]);
            let done = match width {
                4 => dispatch!(Level::new(), simd => interleave::<_, 4>(simd, streams, count, plain)),
                8 => dispatch!(Level::new(), simd => interleave::<_, 8>(simd, streams, count, plain)),
                _ => 0,
            };
            for (index, value) in plain.chunks_exact_mut(width).enumerate().skip(done) {
                value.iter_mut().enumerate().for_each(|(byte, out)| *out = streams[byte * count + index]);
            }
            decode(plain, out).ok_or_else(short)?;
            self.next += out.len();
        }
        Ok(())
    }
}

/// Whole blocks, by shuffling the first half of the streams into the second as one does cards. Each stream
/// starts `count` bytes after the last. Says how many values it joined.
#[inline(always)]
fn interleave<S: Simd, const WIDTH: usize>(simd: S, streams: &[u8], count: usize, plain: &mut [u8]) -> usize {
    const BLOCK: usize = 16;
    for (start, out) in (0..).step_by(BLOCK).zip(plain.chunks_exact_mut(BLOCK * WIDTH)) {
        let mut vectors = [u8x16::splat(simd, 0); WIDTH];
        for (byte, vector) in vectors.iter_mut().enumerate() {
            *vector = u8x16::from_slice(simd, &streams[byte * count + start..][..BLOCK]);
        }
        for _ in 0..WIDTH.ilog2() {
            let before = vectors;
            for pair in 0..WIDTH / 2 {
                vectors[2 * pair] = before[pair].zip_low(before[pair + WIDTH / 2]);
                vectors[2 * pair + 1] = before[pair].zip_high(before[pair + WIDTH / 2]);
            }
        }
        for (vector, out) in vectors.into_iter().zip(out.chunks_exact_mut(BLOCK)) {
            vector.store_slice(out);
        }
    }
    plain.len() / (BLOCK * WIDTH) * BLOCK
}
