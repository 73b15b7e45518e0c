//! The vector loop behind the default metrics.

use fearless_simd::{Level, dispatch, prelude::*};

use super::{HigherMoments, Moments};
use crate::sum::Mean;
use crate::{Block, prefetch};

/// The moments of a non-empty block, and its higher ones if `HIGHER`, in two passes: one sums the errors,
/// the other sums about a centre near the means.
pub fn summarise<const HIGHER: bool>(level: Level, block: Block<'_>) -> (Moments, HigherMoments) {
    match block.weights {
        None => dispatch!(level, simd => two_passes::<_, false, HIGHER>(simd, block)),
        Some(_) => dispatch!(level, simd => two_passes::<_, true, HIGHER>(simd, block)),
    }
}

/// Running sums over vectors of rows.
trait Sweep<S: Simd> {
    /// Without `SCALED`, every weight is 1 and `w` is not read.
    fn add<const SCALED: bool>(&mut self, y: S::f64s, p: S::f64s, w: S::f64s);
}

#[inline(always)]
fn sweep<S: Simd, const WEIGHTED: bool>(
    simd: S,
    block: Block<'_>,
    mut ahead: usize,
    pass: &mut impl Sweep<S>,
) {
    let lanes = S::f64s::LEN;
    let weights = block.weights.unwrap_or(block.actual);
    let vectors = block.actual.chunks_exact(lanes).zip(block.predicted.chunks_exact(lanes));
    for ((y, p), w) in vectors.zip(weights.chunks_exact(lanes)) {
        prefetch(std::ptr::without_provenance::<u8>(ahead));
        ahead = ahead.wrapping_add(lanes * size_of::<f64>());
        pass.add::<WEIGHTED>(
            S::f64s::from_slice(simd, y),
            S::f64s::from_slice(simd, p),
            S::f64s::from_slice(simd, w),
        );
    }
    let (start, last) = (block.len() / lanes * lanes, block.len() - 1);
    if start <= last {
        // Spare lanes repeat the last row with no weight.
        let (mut y, mut p, mut w) =
            (S::f64s::splat(simd, 0.0), S::f64s::splat(simd, 0.0), S::f64s::splat(simd, 0.0));
        for lane in 0..lanes {
            let row = last.min(start + lane);
            y.as_mut_slice()[lane] = block.actual[row];
            p.as_mut_slice()[lane] = block.predicted[row];
            w.as_mut_slice()[lane] =
                f64::from(start + lane <= last) * if WEIGHTED { weights[row] } else { 1.0 };
        }
        pass.add::<true>(y, p, w);
    }
}

#[inline(always)]
fn scale<S: Simd, const SCALED: bool>(value: S::f64s, w: S::f64s) -> S::f64s {
    if SCALED { value * w } else { value }
}

/// Sums that need no mean.
struct Plain<S: Simd, const WEIGHTED: bool> {
    zero: S::f64s,
    one: S::f64s,

    weight: S::f64s,
    nonzero_weight: S::f64s,
    zero_actuals: S::f64s,
    error: S::f64s,
    absolute: S::f64s,
    largest: S::f64s,
    magnitude: S::f64s,
    relative: S::f64s,
}

impl<S: Simd, const WEIGHTED: bool> Sweep<S> for Plain<S, WEIGHTED> {
    #[inline(always)]
    fn add<const SCALED: bool>(&mut self, y: S::f64s, p: S::f64s, w: S::f64s) {
        let error = y - p;
        let (absolute, magnitude) = (error.abs(), y.abs());
        let is_zero = y.simd_eq(self.zero);

        self.error += scale::<S, SCALED>(error, w);
        self.absolute += scale::<S, SCALED>(absolute, w);
        self.largest = self.largest.max(absolute);
        self.magnitude += scale::<S, SCALED>(magnitude, w);
        self.relative += scale::<S, SCALED>(is_zero.select(self.zero, absolute / magnitude), w);
        let counted = if SCALED { is_zero & w.simd_gt(self.zero) } else { is_zero };
        self.zero_actuals += counted.select(self.one, self.zero);
        if WEIGHTED {
            self.weight += w;
            self.nonzero_weight += is_zero.select(self.zero, w);
        }
    }
}

/// Sums of c = y − centre and q = p − centre, and of the error's even powers.
struct Centred<S: Simd, const WEIGHTED: bool, const HIGHER: bool> {
    centre_y: S::f64s,
    centre_p: S::f64s,
    c: S::f64s,
    q: S::f64s,
    cc: S::f64s,
    qq: S::f64s,
    cq: S::f64s,
    squared: S::f64s,
    /// The rest are weighted by w², and laid out as in [`HigherMoments`].
    actual: [S::f64s; 5],
    squared_by_actual: [S::f64s; 3],
    error: S::f64s,
    absolute: S::f64s,
    fourth: S::f64s,
}

impl<S: Simd, const WEIGHTED: bool, const HIGHER: bool> Sweep<S> for Centred<S, WEIGHTED, HIGHER> {
    #[inline(always)]
    fn add<const SCALED: bool>(&mut self, y: S::f64s, p: S::f64s, w: S::f64s) {
        let (c, q, e) = (y - self.centre_y, p - self.centre_p, y - p);
        let (wc, wq, we) = (scale::<S, SCALED>(c, w), scale::<S, SCALED>(q, w), scale::<S, SCALED>(e, w));
        self.c += wc;
        self.q += wq;
        self.qq = wq.mul_add(q, self.qq);
        self.cq = wc.mul_add(q, self.cq);
        let (wcc, wee) = (wc * c, we * e);
        self.cc += wcc;
        self.squared += wee;
        if HIGHER {
            self.actual[3] = wcc.mul_add(wc, self.actual[3]);
            self.actual[4] = wcc.mul_add(wcc, self.actual[4]);
            self.squared_by_actual[1] = wee.mul_add(wc, self.squared_by_actual[1]);
            self.squared_by_actual[2] = wee.mul_add(wcc, self.squared_by_actual[2]);
            self.fourth = wee.mul_add(wee, self.fourth);
        }
        if HIGHER && WEIGHTED {
            self.actual[0] = w.mul_add(w, self.actual[0]);
            self.actual[1] = w.mul_add(wc, self.actual[1]);
            self.actual[2] = w.mul_add(wcc, self.actual[2]);
            self.squared_by_actual[0] = w.mul_add(wee, self.squared_by_actual[0]);
            self.error = w.mul_add(we, self.error);
            self.absolute = w.mul_add(we.abs(), self.absolute);
        }
    }
}

/// Of a few values across the column, each less the first, so that a constant column has exactly
/// that mean and exactly no variance.
#[inline(always)]
fn rough_mean(values: &[f64]) -> f64 {
    values[0] + (1..8).map(|eighth| values[eighth * values.len() / 8] - values[0]).sum::<f64>() / 8.0
}

#[inline(always)]
fn two_passes<S: Simd, const WEIGHTED: bool, const HIGHER: bool>(
    simd: S,
    block: Block<'_>,
) -> (Moments, HigherMoments) {
    let zero = S::f64s::splat(simd, 0.0);

    let mut plain = Plain::<S, WEIGHTED> {
        zero,
        one: S::f64s::splat(simd, 1.0),

        weight: zero,
        nonzero_weight: zero,
        zero_actuals: zero,
        error: zero,
        absolute: zero,
        largest: zero,
        magnitude: zero,
        relative: zero,
    };
    sweep::<S, WEIGHTED>(simd, block, block.ahead[0], &mut plain);
    let zero_actuals = plain.zero_actuals.reduce_sum();
    let weight = if WEIGHTED { plain.weight.reduce_sum() } else { block.len() as f64 };
    let nonzero_weight = if WEIGHTED { plain.nonzero_weight.reduce_sum() } else { weight - zero_actuals };
    let (error, absolute) = (plain.error.reduce_sum(), plain.absolute.reduce_sum());
    let (largest, magnitude, relative) =
        (plain.largest.reduce_max(), plain.magnitude.reduce_sum(), plain.relative.reduce_sum());
    let (mut centre_y, mut centre_p) = (rough_mean(block.actual), rough_mean(block.predicted));
    let mut is_exact = false;
    let (centred, [c, q, cc, qq]) = loop {
        let mut centred = Centred::<S, WEIGHTED, HIGHER> {
            centre_y: S::f64s::splat(simd, centre_y),
            centre_p: S::f64s::splat(simd, centre_p),
            c: zero,
            q: zero,
            cc: zero,
            qq: zero,
            cq: zero,
            squared: zero,
            actual: [zero; 5],
            squared_by_actual: [zero; 3],
            error: zero,
            absolute: zero,
            fourth: zero,
        };
        sweep::<S, WEIGHTED>(simd, block, block.ahead[1], &mut centred);
        let sums @ [c, q, cc, qq] = [
            centred.c.reduce_sum(),
            centred.q.reduce_sum(),
            centred.cc.reduce_sum(),
            centred.qq.reduce_sum(),
        ];
        // About a centre that is over two SDs off, too many digits would cancel.
        if is_exact || (c / weight * c <= 0.8 * cc && q / weight * q <= 0.8 * qq) {
            break (centred, sums);
        }
        (centre_y, centre_p, is_exact) = (centre_y + c / weight, centre_p + q / weight, true);
    };
    let squared = centred.squared.reduce_sum();
    let (shift_y, shift_p) = (c / weight, q / weight);
    let moments = Moments {
        rows: block.len() as u64,
        zero_actuals: zero_actuals as u64,
        weight: weight.into(),
        nonzero_weight: nonzero_weight.into(),
        error: error.into(),
        absolute_error: absolute.into(),
        squared_error: squared.into(),
        relative_error: relative.into(),
        largest_error: largest,
        absolute_actual: magnitude.into(),
        actual_mean: Mean::near(centre_y, shift_y),
        predicted_mean: Mean::near(centre_p, shift_p),
        actual_spread: (cc - shift_y * c).into(),
        predicted_spread: (qq - shift_p * q).into(),
        joint_spread: (centred.cq.reduce_sum() - shift_y * q).into(),
    };
    let ([a0, a1, a2, a3, a4], [s0, s1, s2]) = (centred.actual, centred.squared_by_actual);
    let mut higher = HigherMoments {
        centre: centre_y,
        actual: [weight, c, cc, a3.reduce_sum(), a4.reduce_sum()],
        squared_by_actual: [squared, s1.reduce_sum(), s2.reduce_sum()],
        error,
        absolute,
        fourth: centred.fourth.reduce_sum(),
    };
    if WEIGHTED {
        higher.actual[..3].copy_from_slice(&[a0.reduce_sum(), a1.reduce_sum(), a2.reduce_sum()]);
        higher.squared_by_actual[0] = s0.reduce_sum();
        (higher.error, higher.absolute) = (centred.error.reduce_sum(), centred.absolute.reduce_sum());
    }
    (moments, if HIGHER { higher } else { HigherMoments::default() })
}
