//! The Tweedie deviance. The textbook formula subtracts terms of the size of the values to get one
//! of the size of the squared error, and near 1e9 nothing is left. Here it is 2·p^(2−power)·g(r),
//! with r = (y − p)/p, and g is a series where r is small.

use fearless_simd::{Level, dispatch, mask64x8, prelude::*};

use super::elementary::{exp_and_less_one, ln_ratio, polynomial};
use crate::Block;
use crate::terms::{Lanes, LossTotal, like, total_loss};

pub(crate) struct Tweedie {
    power: f64,
    /// g(r)/r² for |r| under `reach`.
    series: [f64; 8],
    reach: f64,
}

impl Tweedie {
    pub fn new(power: f64) -> Self {
        let mut series = [0.5; 8];
        for index in 1..series.len() {
            series[index] = -series[index - 1] * (power + (index - 1) as f64) / (index + 2) as f64;
        }
        Self { power, series, reach: 0.01 / (power.abs() / 2.0).max(1.0) }
    }

    pub fn total(&self, piece: Block<'_>, each: &mut [f64]) -> LossTotal {
        total_loss!(piece, each, |y, p| self.term(y, p, y - p, self.scale(p)), if self.admits(y, p))
    }

    /// The total had every prediction been `centre`.
    pub fn total_about(&self, piece: Block<'_>, centre: f64) -> f64 {
        if centre <= 0.0 {
            return total_loss!(piece, &mut [], |y, _p| self.beyond_domain(y, y - centre)).sum;
        }
        let scale = centre.powf(2.0 - self.power);
        total_loss!(piece, &mut [], |y, _p| self.term(y, like(y, centre), y - centre, like(y, scale))).sum
    }

    /// Of one pair. `error` is y − p, to full precision.
    pub fn deviance(&self, y: f64, p: f64, error: f64) -> f64 {
        dispatch!(Level::new(), simd => {
            let (y, error) = (Lanes::splat(simd, y), Lanes::splat(simd, error));
            let scale = like(y, p.powf(2.0 - self.power));
            (if p > 0.0 { self.term(y, like(y, p), error, scale) } else { self.beyond_domain(y, error) })[0]
        })
    }

    /// scikit-learn's domains.
    #[inline(always)]
    fn admits<S: Simd>(&self, y: Lanes<S>, p: Lanes<S>) -> mask64x8<S> {
        match self.power {
            0.0 => y.simd_eq(y),
            ..0.0 => p.simd_gt(0.0),
            ..2.0 => p.simd_gt(0.0) & y.simd_ge(0.0),
            _ => p.simd_gt(0.0) & y.simd_gt(0.0),
        }
    }

    /// p^(2−power).
    #[inline(always)]
    fn scale<S: Simd>(&self, p: Lanes<S>) -> Lanes<S> {
        match self.power {
            0.0 => p * p,
            1.0 => p,
            1.5 => p.sqrt(),
            2.0 => like(p, 1.0),
            power => exp_and_less_one(ln_ratio(p, like(p, 1.0), p - 1.0).1 * (2.0 - power)).0,
        }
    }

    /// For p ≤ 0, which no prediction may be, but which the mean of some of the actuals can.
    #[inline(always)]
    fn beyond_domain<S: Simd>(&self, y: Lanes<S>, error: Lanes<S>) -> Lanes<S> {
        if self.power == 0.0 {
            return error * error;
        }
        y.simd_gt(0.0).select(self.scale(y) * (2.0 / ((2.0 - self.power) * (1.0 - self.power))), like(y, 0.0))
    }

    #[inline(always)]
    fn term<S: Simd>(&self, y: Lanes<S>, p: Lanes<S>, error: Lanes<S>, scale: Lanes<S>) -> Lanes<S> {
        if self.power == 0.0 {
            return error * error;
        }
        let (a, b) = (2.0 - self.power, 1.0 - self.power);
        let (r, (ratio, ln)) = (error / p, ln_ratio(y, p, error));
        let direct = match self.power {
            1.0 => ratio * ln - r,
            2.0 => r - ln,
            // Two forms of one thing: each cancels as the power nears one of 1 and 2.
            ..1.5 => (ratio * exp_and_less_one(ln * b).1 - r * b) * (1.0 / (a * b)),
            _ => (exp_and_less_one(ln * a).1 - r * a) * (1.0 / (a * b)),
        };
        let below_zero = y.simd_lt(0.0).select(ratio * (1.0 / b), like(y, 0.0));
        let g = y.simd_gt(0.0).select(direct, like(y, 1.0 / a) - below_zero);
        r.abs().simd_lt(self.reach).select(r * r * polynomial(r, &self.series), g) * scale * 2.0
    }
}
