//! Some of a batch's rows, as one bit a row.

use bytemuck::Pod;
use fearless_simd::{Level, dispatch, prelude::*};

#[derive(Clone, Default)]
pub(crate) struct RowMask(pub(super) Vec<u64>);

impl RowMask {
    pub fn of(len: usize, has: impl Fn(usize) -> bool) -> Self {
        let word = |start: usize| {
            (start..len.min(start + 64)).fold(0, |word, row| word | u64::from(has(row)) << (row % 64))
        };
        Self((0..len).step_by(64).map(word).collect())
    }

    pub fn all(len: usize) -> Self {
        let mut mask = Self::default();
        mask.fill(len, true);
        mask
    }

    /// All of `len` rows, or none.
    pub fn fill(&mut self, len: usize, with_all: bool) {
        self.0.clear();
        self.0.extend(
            (0..len)
                .step_by(64)
                .map(|start| if with_all { u64::MAX >> 64usize.saturating_sub(len - start) } else { 0 }),
        );
    }

    pub fn has(&self, row: usize) -> bool {
        self.0[row / 64] >> (row % 64) & 1 == 1
    }

    pub fn add(&mut self, row: usize) {
        self.0[row / 64] |= 1 << (row % 64);
    }

    pub fn add_all(&mut self, other: &RowMask) {
        self.0.iter_mut().zip(&other.0).for_each(|(word, other)| *word |= other);
    }

    pub fn keep(&mut self, other: &RowMask) {
        self.0.iter_mut().zip(&other.0).for_each(|(word, other)| *word &= other);
    }

    /// It then has bits past its last row too, until it meets a mask that has none.
    pub fn invert(&mut self) {
        self.0.iter_mut().for_each(|word| *word = !*word);
    }

    pub fn count(&self) -> usize {
        dispatch!(Level::new(), _ => self.0.iter().map(|word| word.count_ones() as usize).sum())
    }

    pub fn count_shared(&self, other: &RowMask) -> usize {
        dispatch!(Level::new(), _ => self.0.iter().zip(&other.0).map(|(a, b)| (a & b).count_ones() as usize).sum())
    }

    pub fn rows(&self) -> impl Iterator<Item = usize> {
        self.0.iter().enumerate().flat_map(|(index, &word)| {
            let rest = std::iter::successors(Some(word), |word| Some(word & word.wrapping_sub(1)));
            rest.take_while(|&word| word != 0).map(move |word| 64 * index + word.trailing_zeros() as usize)
        })
    }

    /// The numbers of these rows, of which there are `count`.
    pub fn list<'a>(&self, count: usize, buffer: &'a mut Vec<u32>) -> &'a [u32] {
        buffer.resize(buffer.len().max(count + 64), 0);
        let mut listed = 0;
        dispatch!(Level::new(), _ => for (start, mut word) in (0u32..).step_by(64).zip(self.0.iter().copied()) {
            let ones = word.count_ones() as usize;
            // Twelve at a time, wanted or not: to stop after the last would be a branch that nothing predicts.
            for slots in buffer[listed..].as_chunks_mut::<12>().0.iter_mut().take(ones.div_ceil(12)) {
                for slot in slots {
                    (*slot, word) = (start + word.trailing_zeros(), word & word.wrapping_sub(1));
                }
            }
            listed += ones;
        });
        &buffer[..count]
    }

    /// Each mask gets the rows whose key is among `known`, at a place that has the mask's set in `sets`.
    /// Says whether all rows' keys are. It takes a vector pass for each known key.
    pub fn deal_known(masks: &mut [RowMask], words: &[u64], known: &[u64], sets: &[u32]) -> bool {
        masks.iter_mut().for_each(|mask| mask.fill(words.len(), false));
        let mut dealt = 0;
        dispatch!(Level::new(), simd => {
            for (index, words) in words.chunks(64).enumerate() {
                for (&key, &set) in known.iter().zip(sets) {
                    let bits = word_bits(simd, words, key) & u64::MAX >> (64 - words.len());
                    dealt += bits.count_ones() as usize;
                    if let Some(mask) = masks.get_mut(set as usize) {
                        mask.0[index] |= bits;
                    }
                }
            }
        });
        dealt == words.len()
    }

    /// Each mask gets the rows whose id it is the set of. Other sets' rows go to none.
    pub fn deal(masks: &mut [RowMask], ids: &[u32], set_of_id: &[u32]) {
        masks.iter_mut().for_each(|mask| mask.fill(ids.len(), false));
        for (row, &id) in ids.iter().enumerate() {
            if let Some(mask) = masks.get_mut(set_of_id[id as usize] as usize) {
                mask.add(row);
            }
        }
    }

    /// The values of these rows, of which there are `count`, at the start of `buffer`.
    pub fn pick<'a, T: Pod>(&self, count: usize, values: &[T], buffer: &'a mut Vec<T>) -> &'a [T] {
        self.pick_together(count, [values], [buffer])[0]
    }

    /// As [`Self::pick`]. Most of the work is on the mask, so two columns take little longer than one.
    pub fn pick_together<'a, T: Pod, const N: usize>(
        &self,
        count: usize,
        columns: [&[T]; N],
        mut buffers: [&'a mut Vec<T>; N],
    ) -> [&'a [T]; N] {
        let rows = columns[0].len();
        buffers.iter_mut().for_each(|buffer| buffer.resize(buffer.len().max(rows + 64), T::zeroed()));
        let outs = buffers.each_mut().map(|buffer| bytemuck::cast_slice_mut(buffer));
        dispatch!(Level::new(), simd => compress(simd, &self.0, columns.map(bytemuck::cast_slice), outs));
        buffers.map(|buffer| &buffer[..count])
    }
}

/// A bit for each of up to 64 values that passes the test. The bits past the last mean nothing.
#[inline(always)]
pub(super) fn number_bits<S: Simd>(simd: S, values: &[f64], test: impl Fn(S::f64s) -> S::mask64s) -> u64 {
    let (mut bits, mut padded) = (0, None);
    for (index, vector) in whole(values, &mut padded).chunks_exact(S::f64s::LEN).enumerate() {
        bits |= test(S::f64s::from_slice(simd, vector)).to_bitmask() << (index * S::f64s::LEN);
    }
    bits
}

/// As [`number_bits`], for the words that are `wanted`.
#[inline(always)]
pub(super) fn word_bits<S: Simd>(simd: S, words: &[u64], wanted: u64) -> u64 {
    let (mut bits, mut padded) = (0, None);
    for (index, vector) in whole(words, &mut padded).chunks_exact(S::u64s::LEN).enumerate() {
        bits |= S::u64s::from_slice(simd, vector).simd_eq(wanted).to_bitmask() << (index * S::u64s::LEN);
    }
    bits
}

/// The first 64 values, with zeros for any that are lacking.
#[inline(always)]
fn whole<'a, T: Pod>(values: &'a [T], padded: &'a mut Option<[T; 64]>) -> &'a [T; 64] {
    values.first_chunk().unwrap_or_else(|| {
        let padded = padded.insert([T::zeroed(); 64]);
        padded[..values.len()].copy_from_slice(values);
        padded
    })
}

#[inline(always)]
fn compress<S: Simd, const N: usize>(simd: S, mask: &[u64], columns: [&[u64]; N], mut outs: [&mut [u64]; N]) {
    let (lanes, whole_words) = (S::u64s::LEN, columns[0].len() / 64);
    let mut kept = 0;
    for (index, &word) in mask[..whole_words].iter().enumerate() {
        let values = columns.map(|values| &values[64 * index..][..64]);
        let (mut windows, mut filled) = (outs.each_mut().map(|out| &mut out[kept..][..64 + lanes]), 0);
        for start in (0..64).step_by(lanes) {
            let bits = word >> start & ((1 << lanes) - 1);
            let chosen = S::mask64s::from_bitmask(simd, bits);
            for (window, values) in windows.iter_mut().zip(values) {
                let picked = S::u64s::from_slice(simd, &values[start..][..lanes]).compress(chosen);
                picked.store_slice(&mut window[filled & 63..][..lanes]);
            }
            filled += bits.count_ones() as usize;
        }
        kept += filled;
    }
    for row in 64 * whole_words..columns[0].len() {
        outs.iter_mut().zip(columns).for_each(|(out, values)| out[kept] = values[row]);
        kept += (mask[whole_words] >> (row % 64) & 1) as usize;
    }
}
