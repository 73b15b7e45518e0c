//! Logarithm and exponential of a vector. The standard library's take one value at a time, at
//! several times the cost. These agree with it to a few units in the last place.

use std::f64::consts::{FRAC_1_SQRT_2, LOG2_E};

use fearless_simd::{Level, dispatch, prelude::*};

use crate::kernels::all_finite;
use crate::terms::{LANES, Lanes, like, load};

/// ln 2 in two parts; the first times any exponent is exact.
const LN_2_HIGH: f64 = f64::from_bits(std::f64::consts::LN_2.to_bits() & (u64::MAX << 21));
const LN_2_LOW: f64 = 1.908_214_929_270_587_7e-10;
/// Adding this leaves a small number's nearest integer in the low bits.
const ROUNDER: f64 = 1.5 * (1u64 << 52) as f64;

/// A polynomial by its coefficients, lowest first, as two interleaved chains to halve the latency.
#[inline(always)]
pub(super) fn polynomial<S: Simd, const N: usize>(x: Lanes<S>, coefficients: &[f64; N]) -> Lanes<S> {
    const { assert!(N.is_multiple_of(2)) };
    let square = x * x;
    let (mut even, mut odd) = (like(x, coefficients[N - 2]), like(x, coefficients[N - 1]));
    for pair in (0..N / 2 - 1).rev() {
        even = even.mul_add(square, coefficients[2 * pair]);
        odd = odd.mul_add(square, coefficients[2 * pair + 1]);
    }
    odd.mul_add(x, even)
}

/// The ratio of positive values and its logarithm, given their `difference`, which keeps the digits
/// that the ratio loses near 1.
#[inline(always)]
pub(super) fn ln_ratio<S: Simd>(
    above: Lanes<S>,
    below: Lanes<S>,
    difference: Lanes<S>,
) -> (Lanes<S>, Lanes<S>) {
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
    let biased = (ratio.to_bits() + (1f64.to_bits() - FRAC_1_SQRT_2.to_bits())) >> 52;
    let mantissa = Lanes::from_bits(ratio.to_bits() - (biased << 52) + 1f64.to_bits());
    let exponent = Lanes::from_bits(biased | ROUNDER.to_bits()) - (ROUNDER + 1023.0);
    let is_near_one = exponent.simd_eq(0.0);
    let s = is_near_one.select(difference * 0.5, mantissa - 1.0)
        / is_near_one.select(above * 0.5 + below * 0.5, mantissa + 1.0);
    let ln = exponent * LN_2_HIGH + s.mul_add(polynomial(s * s, &SERIES), exponent * LN_2_LOW);
    (ratio, (ratio.simd_ge(f64::MIN_POSITIVE) & ratio.simd_le(f64::MAX)).select(ln, like(ln, f64::NAN)))
}

/// eˣ and eˣ − 1.
#[inline(always)]
pub(super) fn exp_and_less_one<S: Simd>(x: Lanes<S>) -> (Lanes<S>, Lanes<S>) {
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
    let scale = Lanes::from_bits((shifted.to_bits() + 1023) << 52);
    let scale =
        x.simd_lt(-708.0).select(like(x, 0.0), x.simd_gt(709.0).select(like(x, f64::INFINITY), scale));
    (scale.mul_add(small, scale), scale.mul_add(small, scale - 1.0))
}

/// Declares a function of a column. `exact` is asked for the few values that `fast` gives up on.
macro_rules! of_column {
    ($($name:ident: |$x:ident| $fast:expr, $exact:expr;)*) => {$(
        pub fn $name(values: &[f64], out: &mut [f64]) {
            dispatch!(Level::new(), simd => {
                for (values, out) in values.chunks(LANES).zip(out.chunks_mut(LANES)) {
                    let $x = load(simd, values, 1.0);
                    let lanes: [f64; LANES] = $fast.into();
                    match out.first_chunk_mut() {
                        Some(whole) => *whole = lanes,
                        None => out.copy_from_slice(&lanes[..values.len()]),
                    }
                }
            });
            if !all_finite(out) {
                for (slot, &value) in out.iter_mut().zip(values).filter(|(slot, _)| !slot.is_finite()) {
                    *slot = $exact(value);
                }
            }
        }
    )*};
}

of_column! {
    exp: |x| exp_and_less_one(x).0, f64::exp;
    expm1: |x| exp_and_less_one(x).1, f64::exp_m1;
    ln: |x| ln_ratio(x, like(x, 1.0), x - 1.0).1, f64::ln;
    ln_1p: |x| ln_ratio(x + 1.0, like(x, 1.0), x).1, f64::ln_1p;
}

#[cfg(test)]
mod tests {

    use super::*;

    fn exp_and_less_one(x: f64) -> (f64, f64) {
        dispatch!(Level::new(), simd => {
            let (exp, less_one) = super::exp_and_less_one(Lanes::splat(simd, x));
            (exp[0], less_one[0])
        })
    }

    fn ln_ratio(above: f64, below: f64, difference: f64) -> f64 {
        dispatch!(Level::new(), simd => {
            let above = Lanes::splat(simd, above);
            super::ln_ratio(above, like(above, below), like(above, difference)).1[0]
        })
    }

    fn assert_close(found: f64, wanted: f64) {
        assert!((found - wanted).abs() <= 4.0 * f64::EPSILON * wanted.abs(), "{found} is not {wanted}");
    }

    #[test]
    fn a_column_keeps_what_is_missing_or_outside_the_domain() {
        let values = [
            0.0,
            -0.0,
            1.0,
            -1.0,
            -2.0,
            1e-310,
            709.5,
            710.0,
            -800.0,
            f64::NAN,
            f64::INFINITY,
            f64::NEG_INFINITY,
            1e300,
        ];
        let check = |of_column: fn(&[f64], &mut [f64]), exact: fn(f64) -> f64| {
            let mut out = [0.0; 13];
            of_column(&values, &mut out);
            for (found, wanted) in out.into_iter().zip(values.map(exact)) {
                let is_close =
                    (found - wanted).abs() <= 4.0 * f64::EPSILON * wanted.abs() + f64::MIN_POSITIVE;
                assert!(
                    is_close || found == wanted || (found.is_nan() && wanted.is_nan()),
                    "{found} is not {wanted}"
                );
            }
        };
        check(exp, f64::exp);
        check(expm1, f64::exp_m1);
        check(ln, f64::ln);
        check(ln_1p, f64::ln_1p);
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
