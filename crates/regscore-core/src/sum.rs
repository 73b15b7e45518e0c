//! Totals and means that keep their digits through any number of merges.

/// `a + b` rounded, and exactly what the rounding lost (Knuth's two-sum).
#[inline]
fn two_sum(a: f64, b: f64) -> (f64, f64) {
    let sum = a + b;
    let b_kept = sum - a;
    (sum, (a - (sum - b_kept)) + (b - b_kept))
}

/// A compensated total.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Sum {
    pub rounded: f64,
    pub lost: f64,
}

impl Sum {
    #[inline]
    pub fn add(&mut self, value: f64) {
        self.merge(value.into());
    }

    #[inline]
    pub fn merge(&mut self, other: Sum) {
        let (rounded, lost) = two_sum(self.rounded, other.rounded);
        *self = Sum { rounded, lost: self.lost + other.lost + lost };
    }

    /// Not finite once the total has overflowed.
    #[inline]
    pub fn value(self) -> f64 {
        self.rounded + self.lost
    }
}

impl From<f64> for Sum {
    #[inline]
    fn from(value: f64) -> Self {
        Sum { rounded: value, lost: 0.0 }
    }
}

/// A mean as a pivot plus a small correction. In one float, two means near 1e9 would know their
/// difference to only seven decimals, and a merged variance depends on that difference.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Mean {
    pub pivot: f64,
    pub correction: f64,
}

impl Mean {
    #[inline]
    pub fn near(centre: f64, shift: f64) -> Self {
        let (pivot, correction) = two_sum(centre, shift);
        Self { pivot, correction }
    }

    #[inline]
    pub fn value(self) -> f64 {
        self.pivot + self.correction
    }

    #[inline]
    pub fn minus(self, other: Mean) -> f64 {
        (self.pivot - other.pivot) + (self.correction - other.correction)
    }

    /// The mean of both, given each one's share of the weight.
    #[inline]
    pub fn pooled(self, share: f64, other: Mean, other_share: f64) -> Mean {
        // The shorter step rounds less.
        let (from, to, step) =
            if share >= other_share { (self, other, other_share) } else { (other, self, share) };
        Mean::near(from.pivot, from.correction + to.minus(from) * step)
    }
}

/// The square root of a variance that rounding may have taken just below zero. NaN stays NaN.
pub(crate) fn root(variance: f64) -> f64 {
    if variance < 0.0 { 0.0 } else { variance.sqrt() }
}
