//! One result's sums by the values of one feature, in bounded memory.

use std::collections::BTreeMap;

use super::{Quad, add_to};

/// Past this many, numbers lose their last bits until they are few enough again.
pub(crate) const MOST_NUMBERS: usize = 1024;
/// Past this many texts, the half with the most squared error is kept.
pub(crate) const MOST_TEXTS: usize = 8192;
/// A float has this many bits to lose.
const COARSEST: u32 = 52;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Value {
    /// The bits of the least number in a bucket.
    Number(u64),
    Text(String),
    Missing,
}

#[derive(Clone, Default)]
pub(crate) struct Histogram {
    /// How many bits the numbers have lost.
    pub level: u32,
    /// The sums of errors, and of counts.
    pub bins: BTreeMap<Value, [Quad; 2]>,
    /// Whether some texts were dropped, so that the sums of the rest may lack rows.
    pub is_partial: bool,
    /// Whether some cell could not be read.
    pub is_spoiled: bool,
}

/// The bits of the number, rounded down to one whose last `level` bits are zeros.
#[inline(always)]
pub(crate) fn floor_to_level(value: f64, level: u32) -> u64 {
    let (bits, lost) = ((value.clamp(-1e300, 1e300) + 0.0).to_bits(), (1 << level) - 1);
    (bits + ((bits as i64 >> 63) as u64 & lost)) & !lost
}

impl Histogram {
    pub fn add(&mut self, value: Value, sums: [Quad; 2]) {
        let value = match value {
            Value::Number(bits) => Value::Number(floor_to_level(f64::from_bits(bits), self.level)),
            other => other,
        };
        self.bins.entry(value).or_default().iter_mut().zip(&sums).for_each(|(own, more)| add_to(own, more));
    }

    pub fn merge(&mut self, later: Self) {
        if later.level > self.level {
            self.coarsen_to(later.level);
        }
        later.bins.into_iter().for_each(|(value, sums)| self.add(value, sums));
        self.is_partial |= later.is_partial;
        self.is_spoiled |= later.is_spoiled;
        self.settle();
    }

    /// Brings it back within its bounds.
    fn settle(&mut self) {
        match self.bins.keys().next() {
            Some(Value::Number(_)) if self.bins.len() > MOST_NUMBERS => {
                let numbers = self
                    .bins
                    .keys()
                    .filter_map(|value| if let Value::Number(bits) = value { Some(*bits) } else { None });
                self.coarsen_to(Self::level_for(numbers.collect(), self.level));
            }
            Some(Value::Text(_)) if self.bins.len() > MOST_TEXTS => {
                let mut bins: Vec<_> = std::mem::take(&mut self.bins).into_iter().collect();
                bins.sort_by(|a, b| b.1[0][3].total_cmp(&a.1[0][3]));
                (self.bins, self.is_partial) = (bins.into_iter().take(MOST_TEXTS / 2).collect(), true);
            }
            _ => {}
        }
    }

    /// The least level from `level` on at which these numbers are few enough.
    pub fn level_for(mut numbers: Vec<u64>, level: u32) -> u32 {
        numbers.sort_unstable();
        let is_too_fine = |&level: &u32| {
            let floor = |bits: &u64| floor_to_level(f64::from_bits(*bits), level);
            numbers.chunk_by(|a, b| floor(a) == floor(b)).count() >= MOST_NUMBERS
        };
        level + Vec::from_iter(level..COARSEST).partition_point(is_too_fine) as u32
    }

    fn coarsen_to(&mut self, level: u32) {
        self.level = level;
        std::mem::take(&mut self.bins).into_iter().for_each(|(value, sums)| self.add(value, sums));
    }
}
