//! The Tweedie deviance. The textbook formula subtracts terms of the size of the values to get one
//! of the size of the squared error, and near 1e9 nothing is left. Here it is 2·p^(2−power)·g(r),
//! with r = (y − p)/p, and g is a series where r is small.

use super::elementary::{exp_and_less_one, ln_ratio, polynomial};
use crate::Block;
use crate::kernels::sum_terms;

const NORMAL: u8 = 0;
const POISSON: u8 = 1;
const GAMMA: u8 = 2;
const GENERAL: u8 = 3;

pub(crate) struct Tweedie {
    power: f64,
    /// g(r)/r² for |r| under `reach`.
    series: [f64; 8],
    reach: f64,
}

/// Evaluates `$body` with `$family` a constant, so that each family gets a loop of its own.
macro_rules! for_family {
    ($power:expr, $family:ident => $body:expr) => {
        match $power {
            0.0 => {
                const $family: u8 = NORMAL;
                $body
            }
            1.0 => {
                const $family: u8 = POISSON;
                $body
            }
            2.0 => {
                const $family: u8 = GAMMA;
                $body
            }
            _ => {
                const $family: u8 = GENERAL;
                $body
            }
        }
    };
}

impl Tweedie {
    pub fn new(power: f64) -> Self {
        let mut series = [0.5; 8];
        for index in 1..series.len() {
            series[index] = -series[index - 1] * (power + (index - 1) as f64) / (index + 2) as f64;
        }
        Self { power, series, reach: 0.01 / (power.abs() / 2.0).max(1.0) }
    }

    /// scikit-learn's domains.
    #[inline(always)]
    pub fn admits(&self, y: f64, p: f64) -> bool {
        let actual_fits = (self.power < 0.0) | (y > 0.0) | ((y == 0.0) & (self.power < 2.0));
        (self.power == 0.0) | (actual_fits & (p > 0.0))
    }

    /// `error` is y − p, to full precision.
    pub fn deviance(&self, y: f64, p: f64, error: f64) -> f64 {
        for_family!(self.power, FAMILY => self.term::<FAMILY>(y, p, error))
    }

    pub fn total(&self, piece: Block<'_>) -> f64 {
        for_family!(self.power, FAMILY => sum_terms(piece, #[inline(always)] |y, p| self.term::<FAMILY>(y, p, y - p)))
    }

    /// The total had every prediction been `centre`.
    pub fn total_about(&self, piece: Block<'_>, centre: f64) -> f64 {
        let centres = [centre; crate::block::KERNEL_ROWS];
        self.total(Block { predicted: &centres[..piece.len()], ..piece })
    }

    /// Also takes p ≤ 0 where the power allows such actuals, since a part's mean can be one.
    #[inline(always)]
    fn term<const FAMILY: u8>(&self, y: f64, p: f64, error: f64) -> f64 {
        if FAMILY == NORMAL {
            return error * error;
        }
        let (a, b) = (2.0 - self.power, 1.0 - self.power);
        let (r, ln) = (error / p, ln_ratio(y, p, error));
        let base = if (FAMILY == GENERAL) & (p <= 0.0) { y } else { p };
        let (scale, direct) = match FAMILY {
            POISSON => (p, y / p * ln - r),
            GAMMA => (1.0, r - ln),
            _ => {
                // Two forms of one thing: each cancels as the power nears one of 1 and 2.
                let near_one = self.power < 1.5;
                let grown = exp_and_less_one(if near_one { b } else { a } * ln).1;
                let direct = if near_one { y / p * grown - b * r } else { grown - a * r };
                (exp_and_less_one(a * ln_ratio(base, 1.0, base - 1.0)).0, direct * (1.0 / (a * b)))
            }
        };
        let g = if y > 0.0 { direct } else { 1.0 / a - if y < 0.0 { y / p * (1.0 / b) } else { 0.0 } };
        let g = if r.abs() < self.reach { r * r * polynomial(r, &self.series) } else { g };
        let unbounded = if (y > 0.0) & (FAMILY == GENERAL) { scale * (1.0 / (a * b)) } else { 0.0 };
        2.0 * if p > 0.0 { scale * g } else { unbounded }
    }
}
