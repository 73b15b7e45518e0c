//! Logarithm and exponential without branches or calls, so that a loop over them is vectorised.
//! The standard library's take one value at a time, at several times the cost. These agree with it
//! to a few units in the last place.

use std::f64::consts::{FRAC_1_SQRT_2, LOG2_E};

/// ln 2 in two parts; the first times any exponent is exact.
const LN_2_HIGH: f64 = f64::from_bits(std::f64::consts::LN_2.to_bits() & (u64::MAX << 21));
const LN_2_LOW: f64 = 1.908_214_929_270_587_7e-10;
/// Adding this leaves a small number's nearest integer in the low bits.
const ROUNDER: f64 = 1.5 * (1u64 << 52) as f64;

/// A polynomial by its coefficients, lowest first, as two interleaved chains to halve the latency.
#[inline(always)]
pub(super) fn polynomial<const N: usize>(x: f64, coefficients: &[f64; N]) -> f64 {
    const { assert!(N.is_multiple_of(2)) };
    let square = x * x;
    let (mut even, mut odd) = (coefficients[N - 2], coefficients[N - 1]);
    let mut index = N - 2;
    while index > 0 {
        index -= 2;
        even = even * square + coefficients[index];
        odd = odd * square + coefficients[index + 1];
    }
    even + odd * x
}

/// ln(`above` / `below`) for positive values, given their `difference`, which keeps the digits that
/// the ratio would lose near 1.
#[inline(always)]
#[allow(clippy::manual_range_contains, reason = "`contains` short-circuits, which is a branch")]
pub(super) fn ln_ratio(above: f64, below: f64, difference: f64) -> f64 {
    // 2·atanh(s) = 2s·(1 + s²/3 + s⁴/5 + …)
    const SERIES: [f64; 10] = {
        let (mut terms, mut index) = ([0.0; 10], 0);
        while index < terms.len() {
            terms[index] = 2.0 / (2 * index + 1) as f64;
            index += 1;
        }
        terms
    };
    let ratio = above / below;
    // The ratio as mantissa · 2^exponent, with the mantissa between √½ and √2.
    let biased = (ratio.to_bits().wrapping_add(1f64.to_bits() - FRAC_1_SQRT_2.to_bits())) >> 52;
    let mantissa = f64::from_bits(ratio.to_bits().wrapping_sub(biased << 52).wrapping_add(1f64.to_bits()));
    let exponent = f64::from_bits(ROUNDER.to_bits() | biased) - (ROUNDER + 1023.0);
    let (top, bottom) = if exponent == 0.0 {
        (difference * 0.5, above * 0.5 + below * 0.5)
    } else {
        (mantissa - 1.0, mantissa + 1.0)
    };
    let s = top / bottom;
    let ln = exponent * LN_2_HIGH + (s * polynomial(s * s, &SERIES) + exponent * LN_2_LOW);
    if (ratio >= f64::MIN_POSITIVE) & (ratio <= f64::MAX) { ln } else { f64::NAN }
}

/// eˣ and eˣ − 1.
#[inline(always)]
pub(super) fn exp_and_less_one(x: f64) -> (f64, f64) {
    // (eʳ − 1) / r = 1 + r/2! + r²/3! + …
    const SERIES: [f64; 14] = {
        let (mut terms, mut index) = ([1.0; 14], 1);
        while index < terms.len() {
            terms[index] = terms[index - 1] / (index + 1) as f64;
            index += 1;
        }
        terms
    };
    let shifted = x * LOG2_E + ROUNDER;
    let exponent = shifted - ROUNDER;
    let rest = (x - exponent * LN_2_HIGH) - exponent * LN_2_LOW;
    let small = rest * polynomial(rest, &SERIES);
    let scale = f64::from_bits(shifted.to_bits().wrapping_add(1023) << 52);
    let scale = if x < -708.0 { 0.0 } else { scale };
    let scale = if x > 709.0 { f64::INFINITY } else { scale };
    (scale * small + scale, scale * small + (scale - 1.0))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn assert_close(found: f64, wanted: f64) {
        assert!((found - wanted).abs() <= 4.0 * f64::EPSILON * wanted.abs(), "{found} is not {wanted}");
    }

    #[test]
    fn agrees_with_the_standard_library() {
        for step in -7000..7000 {
            for x in [f64::from(step) * 0.1003, f64::from(step) * 1.7e-4, f64::from(step) * 1e-13] {
                let (exp, less_one) = exp_and_less_one(x);
                assert_close(exp, x.exp());
                assert_close(less_one, x.exp_m1());
                assert_close(ln_ratio(exp, 1.0, exp - 1.0), exp.ln());
            }
        }
        assert_close(ln_ratio(1e9 + 1.0, 1e9, 1.0), 1e-9f64.ln_1p());
    }
}
