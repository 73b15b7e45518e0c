//! Parquet's hybrid of run lengths and bit packing, in which it stores nulls and dictionary codes.

use std::sync::OnceLock;

use bytes::Bytes;
use fearless_simd::{Bytes as _, Level, dispatch, prelude::*, u8x16, u8x32, u32x8};
use regscore_core::prefetch;

use crate::error::{Error, Result};

/// The value, and how many bytes it took.
#[inline]
pub(super) fn varint(bytes: &[u8]) -> Option<(u64, usize)> {
    let mut value = 0;
    for (index, byte) in bytes.iter().take(9).enumerate() {
        value |= u64::from(byte & 0x7F) << (7 * index);
        if byte & 0x80 == 0 {
            return Some((value, index + 1));
        }
    }
    None
}

fn exhausted() -> Error {
    Error::damaged("a page has fewer values than it claims")
}

/// The definition levels of a flat column as a bitmap, set where a row has a value, and with a word to spare.
/// `None` where they are one run of values.
pub(super) fn decode_presence(mut bytes: &[u8], rows: usize) -> Result<Option<Vec<u64>>> {
    if varint(bytes).is_some_and(|(header, used)| {
        header & 1 == 0 && header / 2 >= rows as u64 && bytes.get(used) == Some(&1)
    }) {
        return Ok(None);
    }
    let mut bitmap = Vec::with_capacity(rows.min(1 << 20) / 64 + 2);
    let (mut word, mut filled) = (0u64, 0);
    let mut row = 0;
    while row < rows {
        let (header, used) = varint(bytes).ok_or_else(exhausted)?;
        let (is_packed, length) = (header & 1 == 1, (header / 2) as usize);
        let run = &bytes[used..];
        let mut left = if is_packed { length.saturating_mul(8) } else { length }.min(rows - row);
        bytes = run.get(if is_packed { left.div_ceil(8) } else { 1 }..).ok_or_else(exhausted)?;
        row += left;
        if !is_packed & run.first().is_some_and(|&level| level > 1) {
            return Err(Error::damaged("a page marks a row as neither null nor present"));
        }
        let mut at = 0;
        // Runs of both kinds alternate at random, so both take the same steps, 56 rows at a time.
        while left > 0 {
            let packed = run[at..].first_chunk().map_or_else(
                || run[at..].iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte)),
                |bytes| u64::from_le_bytes(*bytes),
            );
            let count = left.min(56);
            let bits = if is_packed { packed } else { (packed & 1).wrapping_neg() } & ((1 << count) - 1);
            word |= bits << filled;
            filled += count;
            if filled >= 64 {
                bitmap.push(word);
                filled -= 64;
                word = bits >> (count - filled);
            }
            (left, at) = (left - count, at + 7 * usize::from(is_packed));
        }
    }
    bitmap.extend([word, 0]);
    Ok(Some(bitmap))
}

/// For each width up to that of the usual dictionary: every code in order, packed.
static COUNTING: [OnceLock<Vec<u8>>; 18] = [const { OnceLock::new() }; 18];

fn packed_count(width: usize) -> Vec<u8> {
    let (mut bytes, mut word, mut bits) = (Vec::with_capacity((width << width) / 8), 0u64, 0);
    for code in 0..1 << width {
        (word, bits) = (word | code << bits, bits + width);
        if bits >= 32 {
            bytes.extend((word as u32).to_le_bytes());
            (word, bits) = (word >> 32, bits - 32);
        }
    }
    bytes
}

/// The dictionary codes of one page.
#[derive(Default)]
pub(super) struct Codes {
    bytes: Bytes,
    at: usize,
    width: usize,
    /// What is left of the current run: groups of eight packed codes, or repeats of one code.
    groups: usize,
    repeats: usize,
    repeated: u32,
    /// Where in the buffer the codes lie that were unpacked and not yet taken.
    ahead: std::ops::Range<usize>,
}

impl Codes {
    pub fn new(bytes: Bytes) -> Result<Self> {
        let width = bytes.first().map_or(0, |&width| usize::from(width));
        if width > 32 {
            return Err(Error::damaged("dictionary codes are wider than 32 bits"));
        }
        Ok(Self { at: bytes.len().min(1), bytes, width, ..Self::default() })
    }

    /// Passes over the next `count` codes if they count up from `first`, which it tells from their
    /// bytes without unpacking them. It may say no where they do.
    pub fn skip_if_counting(&mut self, first: usize, count: usize) -> bool {
        let is_aligned = self.ahead.is_empty() && self.repeats == 0 && (first | count).is_multiple_of(8);
        let Some(counting) = COUNTING.get(self.width).filter(|_| is_aligned && count >= 512) else {
            return false;
        };
        let (mut rest, mut groups, width) = (&self.bytes[self.at..], self.groups, self.width);
        let counting = counting.get_or_init(|| packed_count(width));
        let Some(mut wanted) =
            counting.get(first / 8 * width..(first + count) / 8 * width).filter(|_| width > 0)
        else {
            return false;
        };
        while !wanted.is_empty() {
            if groups == 0 {
                let Some((header, used)) = varint(rest).filter(|(header, _)| header & 1 == 1) else {
                    return false;
                };
                (groups, rest) = ((header / 2) as usize, &rest[used..]);
            }
            let here = groups.min(wanted.len() / width);
            let Some(after) = rest.strip_prefix(&wanted[..here * width]) else { return false };
            (rest, wanted, groups) = (after, &wanted[here * width..], groups - here);
        }
        (self.at, self.groups) = (self.bytes.len() - rest.len(), groups);
        true
    }

    /// Passes over the next `count` codes if the current run repeats one through them, and gives it.
    pub fn skip_if_repeated(&mut self, count: usize) -> Option<u32> {
        self.repeats = self.repeats.checked_sub(count).filter(|_| self.ahead.is_empty())?;
        Some(self.repeated)
    }

    /// Passes over the first `count` codes.
    pub fn skip(&mut self, mut count: usize, buffer: &mut Vec<u32>) -> Result<()> {
        while count >= 8 {
            if self.groups == 0 && self.repeats == 0 {
                self.start_run()?;
            }
            let (groups, repeats) = (self.groups.min(count / 8), self.repeats.min(count));
            self.at = self.bytes.len().min(self.at + groups * self.width);
            (self.groups, self.repeats) = (self.groups - groups, self.repeats - repeats);
            count -= 8 * groups + repeats;
        }
        self.take(count, buffer).map(drop)
    }

    /// The next `count` codes, in a buffer that is the same from call to call.
    pub fn take<'a>(&mut self, count: usize, buffer: &'a mut Vec<u32>) -> Result<&'a [u32]> {
        if buffer.len() < count + 16 {
            buffer.resize(count + 16, 0);
        }
        buffer.copy_within(self.ahead.clone(), 0);
        let filled = dispatch!(Level::new(), simd => self.fill(simd, buffer, self.ahead.len(), count))?;
        self.ahead = count..filled;
        Ok(&buffer[..count])
    }

    /// To `count` codes, or up to seven more where a packed group runs past that.
    #[inline(always)]
    fn fill<S: Simd>(
        &mut self,
        simd: S,
        codes: &mut [u32],
        mut filled: usize,
        count: usize,
    ) -> Result<usize> {
        let unpacker = Unpacker::new(simd, self.width);
        while filled < count {
            if self.groups == 0 && self.repeats == 0 {
                self.start_run()?;
            }
            if self.groups > 0 {
                let groups = self.groups.min((count - filled).div_ceil(8));
                let packed = &self.bytes[self.at..];
                // Some writers leave out the padding of the last group.
                let present = if packed.len() >= groups * self.width {
                    8 * groups
                } else {
                    packed.len() * 8 / self.width
                };
                if present == 0 {
                    return Err(exhausted());
                }
                unpacker.unpack(packed, codes[filled..filled + 8 * groups].as_chunks_mut().0);
                self.at = self.bytes.len().min(self.at + groups * self.width);
                (self.groups, filled) = (self.groups - groups, filled + present);
            } else {
                let repeats = self.repeats.min(count - filled);
                codes[filled..filled + repeats.next_multiple_of(16)]
                    .as_chunks_mut::<16>()
                    .0
                    .fill([self.repeated; 16]);
                (self.repeats, filled) = (self.repeats - repeats, filled + repeats);
            }
        }
        Ok(filled)
    }

    #[inline(always)]
    fn start_run(&mut self) -> Result<()> {
        let (header, used) = varint(&self.bytes[self.at..]).ok_or_else(exhausted)?;
        self.at += used;
        if header & 1 == 1 {
            self.groups = (header / 2) as usize;
        } else {
            let code = self.bytes.get(self.at..self.at + self.width.div_ceil(8)).ok_or_else(exhausted)?;
            self.repeated = code.iter().rev().fold(0, |code, &byte| code << 8 | u32::from(byte));
            (self.repeats, self.at) = ((header / 2) as usize, self.at + code.len());
        }
        Ok(())
    }
}

/// Spreads eight packed codes over eight lanes: each lane takes the four bytes in which its code
/// starts, shifts them down and masks them.
struct Unpacker<S: Simd> {
    simd: S,
    width: usize,
    shuffle: u8x32<S>,
    shifts: u32x8<S>,
}

impl<S: Simd> Unpacker<S> {
    /// With up to seven bits to shift out, a wider code would not fit in its lane.
    const WIDEST: usize = 25;

    #[inline(always)]
    fn new(simd: S, width: usize) -> Self {
        let (mut shuffle, mut shifts) = ([0; 32], [0; 8]);
        for lane in 0..8 {
            // The upper four lanes load from the byte in which the fifth code starts.
            let bit = lane * width - lane / 4 * (width / 2 * 8);
            shifts[lane] = bit as u32 % 8;
            shuffle[4 * lane..][..4].copy_from_slice(&[0, 1, 2, 3].map(|byte| (bit / 8 + byte) as u8));
        }
        Self {
            simd,
            width,
            shuffle: u8x32::from_slice(simd, &shuffle),
            shifts: u32x8::from_slice(simd, &shifts),
        }
    }

    /// Bits past the end of `packed` read as zero.
    #[inline(always)]
    fn unpack(&self, packed: &[u8], groups: &mut [[u32; 8]]) {
        let (width, mask) = (self.width, ((1u64 << self.width) - 1) as u32);
        let (mut bytes, mut done) = (packed, 0);
        while width <= Self::WIDEST
            && let (Some(group), Some(window)) = (groups.get_mut(done), bytes.first_chunk::<32>())
        {
            prefetch(window.as_ptr().wrapping_add(1024));
            let [lower, upper] = [&window[..16], &window[width / 2..][..16]];
            let halves = u8x16::from_slice(self.simd, lower).combine(u8x16::from_slice(self.simd, upper));
            let lanes: u32x8<S> = halves.swizzle_dyn_within_blocks(self.shuffle).bitcast();
            ((lanes >> self.shifts) & mask).store_slice(group);
            (bytes, done) = (&bytes[width..], done + 1);
        }
        for (index, code) in groups[done..].as_flattened_mut().iter_mut().enumerate() {
            let bit = index * width;
            let window =
                bytes.iter().skip(bit / 8).take(5).rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte));
            *code = (window >> (bit % 8)) as u32 & mask;
        }
    }
}
