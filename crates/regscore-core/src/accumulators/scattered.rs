//! The moments of many groups, from rows that come in no order. Sorting them into runs for the
//! totals' kernel costs twice as much as adding each row straight to its group.
//!
//! A group's open sums are about its first row. They are closed into its [`Moments`] before they have
//! 512 times that row's weight, so however odd the row is, at most nine bits of a variance cancel.

use fearless_simd::{Level, dispatch, f64x4, prelude::*};

use super::{Accumulator, ByGroup, Moments};
use crate::sum::Mean;
use crate::{Block, prefetch};

const PIECE_ROWS: usize = 64;
/// The sums of more groups than this are not in the nearest cache, and are fetched ahead.
const CACHED_GROUPS: usize = 512;
const MOST_ROWS: f64 = 512.0;
/// What an actual of zero adds to the count of rows, so that one sum holds both counts.
const ZERO_MARK: f64 = 1.0 / (2.0 * MOST_ROWS);

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct OpenMoments {
    sums: Vec<OpenSums>,
    /// With weights: the weight at which each group's sums are closed.
    limits: Vec<f64>,
}

/// Two cache lines. With c and q the actual and the prediction less the pivot's, and all weighted:
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(C, align(64))]
struct OpenSums {
    /// 1, e, |e|, e².
    errors: [f64; 4],
    /// |e/y|, |y|, 1 where y is not zero; and the count of rows, which has no weight.
    sizes: [f64; 4],
    /// c, q, c², q².
    centred: [f64; 4],
    pivot: [f64; 2],
    joint: f64,
    largest: f64,
}

impl OpenSums {
    /// It counts as full, so that its first row opens it.
    const UNUSED: Self = Self { sizes: [0.0, 0.0, 0.0, f64::INFINITY], ..Self::about([0.0; 2]) };

    const fn about(pivot: [f64; 2]) -> Self {
        Self { errors: [0.0; 4], sizes: [0.0; 4], centred: [0.0; 4], pivot, joint: 0.0, largest: 0.0 }
    }

    #[inline(always)]
    fn add<S: Simd, const WEIGHTED: bool>(&mut self, simd: S, [y, p, w]: [f64; 3], sizes: [f64; 4]) {
        let (error, c, q) = (y - p, y - self.pivot[0], p - self.pivot[1]);
        let absolute = error.abs();
        let vector = |values: [f64; 4]| f64x4::from_slice(simd, &values);
        let weighted = |values: [f64; 4], weights: [f64; 4]| {
            if WEIGHTED { vector(values) * vector(weights) } else { vector(values) }
        };
        let errors = weighted([1.0, error, absolute, error], [w; 4])
            .mul_add(vector([1.0, 1.0, 1.0, error]), vector(self.errors));
        let centred = weighted([c, q, c, q], [w; 4]).mul_add(vector([1.0, 1.0, c, q]), vector(self.centred));
        self.sizes = (weighted(sizes, [w, w, w, 1.0]) + vector(self.sizes)).into();
        (self.errors, self.centred) = (errors.into(), centred.into());
        self.joint += if WEIGHTED { w * c * q } else { c * q };
        self.largest = if absolute > self.largest { absolute } else { self.largest };
    }

    /// Adds these sums to those of their group, and starts anew about `next_pivot`.
    #[inline(never)]
    fn close(&mut self, (closed, group): (&mut ByGroup<Moments>, usize), next_pivot: [f64; 2]) {
        let Self { errors, sizes, centred, pivot, joint, largest } =
            std::mem::replace(self, Self::about(next_pivot));
        let ([weight, error, absolute, squared], [relative, magnitude, nonzero_weight, count]) =
            (errors, sizes);
        if weight == 0.0 {
            return;
        }
        let [c, q, cc, qq] = centred;
        let (shift_y, shift_p) = (c / weight, q / weight);
        closed[group].merge(&Moments {
            rows: count as u64,
            zero_actuals: (count / ZERO_MARK) as u64 % (1.0 / ZERO_MARK) as u64,
            weight: weight.into(),
            nonzero_weight: nonzero_weight.into(),
            error: error.into(),
            absolute_error: absolute.into(),
            squared_error: squared.into(),
            relative_error: relative.into(),
            largest_error: largest,
            absolute_actual: magnitude.into(),
            actual_mean: Mean::near(pivot[0], shift_y),
            predicted_mean: Mean::near(pivot[1], shift_p),
            actual_spread: (cc - shift_y * c).into(),
            predicted_spread: (qq - shift_p * q).into(),
            joint_spread: (joint - shift_y * q).into(),
        });
    }
}

impl OpenMoments {
    /// `ids` gives each row's place among `closed`.
    pub fn update(&mut self, ids: &[u32], block: Block<'_>, closed: &mut ByGroup<Moments>) {
        self.sums.resize(closed.len(), OpenSums::UNUSED);
        if block.weights.is_some() {
            self.limits.resize(closed.len(), 0.0);
            dispatch!(Level::new(), simd => self.add::<_, true>(simd, ids, block, closed));
        } else {
            dispatch!(Level::new(), simd => self.add::<_, false>(simd, ids, block, closed));
        }
    }

    #[inline(always)]
    fn add<S: Simd, const WEIGHTED: bool>(
        &mut self,
        simd: S,
        ids: &[u32],
        block: Block<'_>,
        closed: &mut ByGroup<Moments>,
    ) {
        let (all, mut sizes) = (&mut self.sums[..], [[0.0; 4]; PIECE_ROWS]);
        for (start, ids) in (0..).step_by(PIECE_ROWS).zip(ids.chunks(PIECE_ROWS)) {
            let piece = block.slice(start..start + ids.len());
            let rows = piece.actual.iter().zip(piece.predicted);
            if all.len() > CACHED_GROUPS {
                for place in ids.iter().map(|&id| all.as_ptr().wrapping_add(id as usize)) {
                    prefetch(place);
                    prefetch(place.wrapping_byte_add(64));
                }
            }
            // Apart from the adding, so that it divides a vector at a time.
            for (sizes, (&y, &p)) in sizes.iter_mut().zip(rows.clone()) {
                let (relative, nonzero) = if y == 0.0 { (0.0, 0.0) } else { ((y - p).abs() / y.abs(), 1.0) };
                *sizes = [relative, y.abs(), nonzero, 1.0 + ZERO_MARK - nonzero * ZERO_MARK];
            }
            let weights = piece.weights.unwrap_or(piece.actual);
            for ((&id, &sizes), ((&y, &p), &w)) in ids.iter().zip(&sizes).zip(rows.zip(weights)) {
                let (id, sums) = (id as usize, &mut all[id as usize]);
                if sums.sizes[3] >= MOST_ROWS || (WEIGHTED && sums.errors[0] + w > self.limits[id]) {
                    std::hint::cold_path();
                    sums.close((closed, id), [y, p]);
                    if WEIGHTED {
                        self.limits[id] = MOST_ROWS * w;
                    }
                }
                sums.add::<S, WEIGHTED>(simd, [y, p, w], sizes);
            }
        }
    }

    pub fn close(&mut self, closed: &mut ByGroup<Moments>) {
        for (group, mut sums) in std::mem::take(self).sums.into_iter().enumerate() {
            sums.close((closed, group), [0.0; 2]);
        }
    }
}
