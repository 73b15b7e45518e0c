//! The encoding BYTE_STREAM_SPLIT: every value's first byte, then every second byte, and so on.

use bytes::Bytes;
use fearless_simd::{Level, dispatch};

use crate::error::{Error, Result};

/// The same values, plainly encoded.
pub(super) fn join(streams: &[u8], width: usize) -> Result<Bytes> {
    if !streams.len().is_multiple_of(width) {
        return Err(Error::damaged("a page does not hold whole values"));
    }
    let (count, mut plain) = (streams.len() / width, vec![0; streams.len()]);
    let done = match width {
        4 => interleave::<4>(streams, &mut plain),
        8 => interleave::<8>(streams, &mut plain),
        _ => 0,
    };
    for (index, value) in plain.chunks_exact_mut(width).enumerate().skip(done) {
        value.iter_mut().enumerate().for_each(|(byte, out)| *out = streams[byte * count + index]);
    }
    Ok(plain.into())
}

/// Whole blocks, as shifts of words, which the compiler turns into vectors. Says how many values that is.
fn interleave<const WIDTH: usize>(streams: &[u8], plain: &mut [u8]) -> usize {
    const BLOCK: usize = 32;
    let (count, values) = (streams.len() / WIDTH, plain.as_chunks_mut::<WIDTH>().0);
    dispatch!(Level::new(), _ => for (start, values) in (0..).step_by(BLOCK).zip(values.as_chunks_mut::<BLOCK>().0) {
        let mut words = [0u64; BLOCK];
        for byte in 0..WIDTH {
            let stream = &streams[byte * count + start..][..BLOCK];
            words.iter_mut().zip(stream).for_each(|(word, &part)| *word |= u64::from(part) << (8 * byte));
        }
        values.iter_mut().zip(words).for_each(|(value, word)| value.copy_from_slice(&word.to_le_bytes()[..WIDTH]));
    });
    count - count % BLOCK
}
