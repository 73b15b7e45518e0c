use std::iter::Sum;
use std::ops::{Add, Sub};

use regscore_core::report::SliceMetrics;

/// Four sums, which a row adds to as one vector. Those of errors are Σw, Σwe, Σw|e| and Σwe². Those
/// of counts are the rows, Σw², and Σw times the MSE that is usual for each row's prediction.
pub(crate) type Quad = [f64; 4];

#[inline(always)]
pub(crate) fn add_to(sums: &mut Quad, more: &Quad) {
    *sums = std::array::from_fn(|index| sums[index] + more[index]);
}

/// Of some rows of one result.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Totals {
    pub weight: f64,
    pub error: f64,
    pub absolute: f64,
    pub squared: f64,
    /// The squared error less the baseline's; 0 without one.
    pub beyond_baseline: f64,
    /// Zeros where they were not kept.
    pub counts: Quad,
}

impl Totals {
    pub fn new([weight, error, absolute, squared]: Quad, counts: Quad, baseline: Option<&Quad>) -> Self {
        // A baseline in rows of its own may have more or fewer of them.
        let before = baseline.filter(|sums| sums[0] > 0.0).map(|sums| sums[3] * (weight / sums[0]));
        Self {
            weight,
            error,
            absolute,
            squared,
            beyond_baseline: before.map_or(0.0, |before| squared - before),
            counts,
        }
    }

    pub fn rows(&self) -> f64 {
        self.counts[0]
    }

    /// Kish's count.
    pub fn effective_rows(&self) -> f64 {
        self.weight * self.weight / self.counts[1]
    }

    pub fn mse(&self) -> f64 {
        self.squared / self.weight
    }

    pub fn bias(&self) -> f64 {
        self.error / self.weight
    }

    pub fn metrics(&self) -> SliceMetrics {
        SliceMetrics { mae: self.absolute / self.weight, rmse: self.mse().sqrt(), mean_residual: self.bias() }
    }

    /// The squared error that would go if these rows did as well as all.
    pub fn excess(&self, all: &Self) -> f64 {
        self.squared - self.weight * all.mse()
    }

    /// The squared error by which these rows fall further behind the baseline than all do.
    pub fn setback(&self, all: &Self) -> f64 {
        self.beyond_baseline - self.weight * (all.beyond_baseline / all.weight).max(0.0)
    }

    fn combined(self, other: Self, sign: f64) -> Self {
        Self {
            weight: self.weight + sign * other.weight,
            error: self.error + sign * other.error,
            absolute: self.absolute + sign * other.absolute,
            squared: self.squared + sign * other.squared,
            beyond_baseline: self.beyond_baseline + sign * other.beyond_baseline,
            counts: std::array::from_fn(|index| self.counts[index] + sign * other.counts[index]),
        }
    }
}

impl Add for Totals {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        self.combined(other, 1.0)
    }
}

impl Sub for Totals {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        self.combined(other, -1.0)
    }
}

impl Sum for Totals {
    fn sum<I: Iterator<Item = Self>>(parts: I) -> Self {
        parts.fold(Self::default(), Self::add)
    }
}
