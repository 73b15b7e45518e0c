//! Buckets that need no range in advance: they start as fine as the values and widen, a power of
//! two at a time, until few enough are occupied. The width depends only on the set of values, so
//! any split of the rows merges into the same buckets, and a stray value costs one bucket.

use std::fmt::Debug;

use fearless_simd::{Level, dispatch};

use crate::Block;
use crate::block::KERNEL_ROWS;

pub(super) const MIX: u64 = 0x9E37_79B9_7F4A_7C15;

/// How values fall into buckets. Each level's buckets are unions of the level below's.
pub(crate) trait Scheme: Clone + Debug {
    type Key: Copy + Debug + Default + Ord;
    const LEVELS: std::ops::RangeInclusive<u32>;
    const MOST_BUCKETS: usize;

    fn bucket(key: Self::Key, level: u32) -> Self::Key;

    /// Whether some values can have this key, as one from a saved state may not.
    fn is_of_values(key: Self::Key) -> bool;
    fn hash(bucket: Self::Key) -> u64;

    /// Where to look first in a table of this many slots, before it is cut to the table's size.
    fn home(bucket: Self::Key, level: u32, slots: usize) -> usize;
}

/// A float with its last `level` bits dropped, never fewer than `FINEST`.
#[derive(Clone, Debug)]
pub(crate) struct LeadingBits<const MOST: usize, const FINEST: u32>;

impl<const MOST: usize, const FINEST: u32> Scheme for LeadingBits<MOST, FINEST> {
    type Key = u64;
    const LEVELS: std::ops::RangeInclusive<u32> = FINEST..=62;
    const MOST_BUCKETS: usize = MOST;

    #[inline(always)]
    fn bucket(key: u64, level: u32) -> u64 {
        key & (u64::MAX << level)
    }

    fn is_of_values(key: u64) -> bool {
        !f64::from_bits(key).is_nan()
    }

    #[inline(always)]
    fn hash(bucket: u64) -> u64 {
        (bucket ^ bucket >> 32).wrapping_mul(MIX)
    }

    /// Neighbouring buckets take neighbouring slots, so that they never collide, and the negative
    /// ones lie half a table away. Values that were never widened need not be neighbours.
    #[inline(always)]
    fn home(bucket: u64, level: u32, slots: usize) -> usize {
        if level == 0 {
            return (Self::hash(bucket) >> 40) as usize;
        }
        (bucket << 1 >> 1 >> level) as usize ^ ((bucket as i64 >> 63) as usize & (slots / 2))
    }
}

/// The bits of a float, with −0 as 0.
#[inline(always)]
pub(super) fn bits(value: f64) -> u64 {
    (value + 0.0).to_bits()
}

/// The least and greatest value of a [`LeadingBits`] bucket.
pub(super) fn bounds(bucket: u64, level: u32) -> (f64, f64) {
    let near = f64::from_bits(bucket).clamp(f64::MIN, f64::MAX);
    let far = f64::from_bits(bucket | !(u64::MAX << level));
    let far = if far.is_finite() { far } else { f64::MAX.copysign(near) };
    (near.min(far), near.max(far))
}

/// `N` sums for each occupied bucket. Those past `USED` are zeros, which let a bucket be added as whole vectors.
#[derive(Clone, Debug)]
pub(crate) struct Buckets<S: Scheme, const N: usize, const USED: usize = N> {
    level: u32,
    /// Open-addressed and sparse. Each has a place in `keys` and `sums`, or [`VACANT`].
    slots: Vec<u32>,
    keys: Vec<S::Key>,
    sums: Vec<[f64; N]>,
}

const VACANT: u32 = u32::MAX;

impl<S: Scheme, const N: usize, const USED: usize> Default for Buckets<S, N, USED> {
    fn default() -> Self {
        Self::with_room(*S::LEVELS.start(), 0)
    }
}

impl<S: Scheme, const N: usize, const USED: usize> Buckets<S, N, USED> {
    pub fn with_room(level: u32, buckets: usize) -> Self {
        Self {
            level,
            slots: Self::slots_for(buckets),
            keys: Vec::with_capacity(buckets),
            sums: Vec::with_capacity(buckets),
        }
    }

    fn slots_for(buckets: usize) -> Vec<u32> {
        vec![VACANT; (4 * buckets).next_power_of_two().max(4)]
    }

    pub fn level(&self) -> u32 {
        self.level
    }

    /// Adds `terms(actual, predicted, weight)` to the bucket of each row's `key(actual, predicted)`.
    #[inline(always)]
    pub fn update(
        &mut self,
        block: Block<'_>,
        key: impl Fn(f64, f64) -> S::Key,
        terms: impl Fn(f64, f64, f64) -> [f64; N],
    ) {
        let (mut buckets, mut homes) = ([S::Key::default(); KERNEL_ROWS], [0; KERNEL_ROWS]);
        let mut strays = Vec::new();
        for piece in block.pieces() {
            let (buckets, homes) = (&mut buckets[..piece.len()], &mut homes[..piece.len()]);
            dispatch!(Level::new(), _ => {
                self.locate(piece, &key, buckets, homes);
                let rows = piece.actual.iter().zip(piece.predicted);
                match piece.weights {
                    None => self.add_at_home(buckets, homes, rows.map(|(&y, &p)| terms(y, p, 1.0)), &mut strays),
                    Some(weights) => self.add_at_home(buckets, homes, rows.zip(weights).map(|((&y, &p), &w)| terms(y, p, w)), &mut strays),
                }
            });
            for row in strays.drain(..) {
                let weight = piece.weights.map_or(1.0, |weights| weights[row]);
                self.add(buckets[row], terms(piece.actual[row], piece.predicted[row], weight));
            }
            self.settle();
        }
    }

    /// Apart from the adding, so that it is vectorised.
    #[inline(always)]
    fn locate(
        &self,
        piece: Block<'_>,
        key: impl Fn(f64, f64) -> S::Key,
        buckets: &mut [S::Key],
        homes: &mut [usize],
    ) {
        let (level, slots) = (self.level, self.slots.len());
        for ((&y, &p), (bucket, home)) in
            piece.actual.iter().zip(piece.predicted).zip(buckets.iter_mut().zip(homes))
        {
            *bucket = S::bucket(key(y, p), level);
            *home = S::home(*bucket, level, slots);
        }
    }

    /// Lists the rows whose bucket is not in its home slot.
    #[inline(always)]
    fn add_at_home(
        &mut self,
        buckets: &[S::Key],
        homes: &[usize],
        terms: impl Iterator<Item = [f64; N]>,
        strays: &mut Vec<usize>,
    ) {
        let (keys, sums) = (&self.keys[..], &mut self.sums[..self.keys.len()]);
        // Written so that the compiler sees that a masked index needs no check.
        let mask = self.slots.len().saturating_sub(1);
        let slots = &self.slots[..mask + 1];
        for (row, ((bucket, &home), terms)) in buckets.iter().zip(homes).zip(terms).enumerate() {
            let place = slots[home & mask] as usize;
            if keys.get(place) == Some(bucket) {
                sums[place] = std::array::from_fn(|index| sums[place][index] + terms[index]);
            } else {
                std::hint::cold_path();
                strays.push(row);
            }
        }
    }

    /// Call [`Self::settle`] after each few thousand of these.
    #[inline]
    pub fn add(&mut self, key: S::Key, terms: [f64; N]) {
        let bucket = S::bucket(key, self.level);
        let slot = self.slot_of(bucket);
        if let Some(sums) = self.sums.get_mut(self.slots[slot] as usize) {
            return sums.iter_mut().zip(terms).for_each(|(sum, term)| *sum += term);
        }
        self.slots[slot] = self.keys.len() as u32;
        self.keys.push(bucket);
        self.sums.push(terms);
        if 3 * self.keys.len() >= self.slots.len() {
            self.lay_out();
        }
    }

    /// The one that has this bucket, or else the one that would.
    #[inline]
    fn slot_of(&self, bucket: S::Key) -> usize {
        let mask = self.slots.len() - 1;
        let mut slot = S::home(bucket, self.level, self.slots.len()) & mask;
        while self.keys.get(self.slots[slot] as usize).is_some_and(|&key| key != bucket) {
            slot = (slot + ((S::hash(bucket) >> 20) as usize | 1)) & mask;
        }
        slot
    }

    /// Makes the slots anew, as many as suit the buckets.
    #[inline(never)]
    fn lay_out(&mut self) {
        self.slots = Self::slots_for(self.keys.len());
        for place in 0..self.keys.len() {
            let slot = self.slot_of(self.keys[place]);
            self.slots[slot] = place as u32;
        }
    }

    fn widen(&mut self, level: u32) {
        let old = std::mem::replace(self, Self::with_room(level, self.keys.len().min(S::MOST_BUCKETS)));
        old.entries().for_each(|(key, sums)| self.add(key, sums));
    }

    /// Widens the buckets just as far as their limit needs.
    pub fn settle(&mut self) {
        if self.keys.len() <= S::MOST_BUCKETS {
            return;
        }
        let fits = |level| {
            let mut trial = Buckets::<S, 0>::with_room(level, self.keys.len());
            self.entries().for_each(|(key, _)| trial.add(key, []));
            trial.keys.len() <= S::MOST_BUCKETS
        };
        // Only the first widening is by many levels.
        let (mut low, mut high) = (self.level + 1, *S::LEVELS.end());
        if self.level > *S::LEVELS.start() && fits(low) {
            high = low;
        }
        while low < high {
            let middle = (low + high) / 2;
            if fits(middle) { high = middle } else { low = middle + 1 }
        }
        self.widen(high);
    }

    pub fn merge(&mut self, other: &Self) {
        if other.level > self.level {
            self.widen(other.level);
        }
        other.entries().for_each(|(key, sums)| self.add(key, sums));
        self.settle();
    }

    fn entries(&self) -> impl Iterator<Item = (S::Key, [f64; N])> + '_ {
        self.keys.iter().copied().zip(self.sums.iter().copied())
    }

    pub fn by_key(&self) -> Vec<(S::Key, [f64; N])> {
        let mut entries: Vec<_> = self.entries().collect();
        entries.sort_unstable_by_key(|entry| entry.0);
        entries
    }
}

impl<S: Scheme<Key = u64>, const N: usize, const USED: usize> Buckets<S, N, USED> {
    /// From the lowest value to the highest.
    pub fn by_value(&self) -> Vec<(u64, [f64; N])> {
        let mut entries: Vec<_> = self.entries().collect();
        entries.sort_unstable_by(|a, b| f64::from_bits(a.0).total_cmp(&f64::from_bits(b.0)));
        entries
    }
}

impl<S: Scheme, const N: usize, const USED: usize> PartialEq for Buckets<S, N, USED> {
    fn eq(&self, other: &Self) -> bool {
        self.level == other.level && self.by_key() == other.by_key()
    }
}
