//! The encoding BYTE_STREAM_SPLIT: every value's first byte, then every second byte, and so on.

use bytes::Bytes;
use fearless_simd::{Level, dispatch, prelude::*, u8x16};

use crate::error::{Error, Result};

/// The same values, plainly encoded.
pub(super) fn join(streams: &[u8], width: usize) -> Result<Bytes> {
    if !streams.len().is_multiple_of(width) {
        return Err(Error::damaged("a page does not hold whole values"));
    }
    let (count, mut plain) = (streams.len() / width, vec![0; streams.len()]);
    let done = match width {
        4 => dispatch!(Level::new(), simd => interleave::<_, 4>(simd, streams, &mut plain)),
        8 => dispatch!(Level::new(), simd => interleave::<_, 8>(simd, streams, &mut plain)),
        _ => 0,
    };
    for (index, value) in plain.chunks_exact_mut(width).enumerate().skip(done) {
        value.iter_mut().enumerate().for_each(|(byte, out)| *out = streams[byte * count + index]);
    }
    Ok(plain.into())
}

/// Whole blocks, by shuffling the first half of the streams into the second as one does cards. Says how many
/// values that is.
#[inline(always)]
fn interleave<S: Simd, const WIDTH: usize>(simd: S, streams: &[u8], plain: &mut [u8]) -> usize {
    const BLOCK: usize = 16;
    let count = streams.len() / WIDTH;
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
    count - count % BLOCK
}
