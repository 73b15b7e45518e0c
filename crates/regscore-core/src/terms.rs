//! Weighted sums of any formula of a row, a vector of rows at a time.

use fearless_simd::{f64x8, prelude::*};

/// Wider than most registers, so that a long formula has independent chains to overlap.
pub(crate) type Lanes<S> = f64x8<S>;
pub(crate) const LANES: usize = 8;

/// The sums over the rows of `terms(values, weight)`, each of which must be a multiple of the
/// weight: spare lanes repeat the last row with none. The columns are one piece of a block.
/// Each row's first term is also left in `each`, as far as that has room for whole vectors.
#[inline(always)]
pub(crate) fn sum_terms<S: Simd, const COLUMNS: usize, const SUMS: usize>(
    simd: S,
    columns: [&[f64]; COLUMNS],
    weights: Option<&[f64]>,
    each: &mut [f64],
    terms: impl Fn([Lanes<S>; COLUMNS], Lanes<S>) -> [Lanes<S>; SUMS],
) -> [f64; SUMS] {
    let (zero, one, rows) = (Lanes::splat(simd, 0.0), Lanes::splat(simd, 1.0), columns[0].len());
    let mut sums = [zero; SUMS];
    // Whole vectors of rows without weights are most of the work, and need no check of where they end.
    let mut done = 0;
    if weights.is_none() {
        let (vectors, slots) =
            (columns.map(|column| column[..rows].as_chunks::<LANES>().0), each.as_chunks_mut::<LANES>().0);
        for index in 0..rows / LANES {
            let mut values = [zero; COLUMNS];
            for (values, vectors) in values.iter_mut().zip(vectors) {
                *values = Lanes::from_slice(simd, &vectors[index]);
            }
            let terms = terms(values, one);
            if let Some(slot) = slots.get_mut(index) {
                terms[0].store_slice(slot);
            }
            for (sum, term) in sums.iter_mut().zip(terms) {
                *sum += term;
            }
        }
        done = rows / LANES * LANES;
    }
    for start in (done..rows).step_by(LANES) {
        let mut values = [zero; COLUMNS];
        for (values, column) in values.iter_mut().zip(columns) {
            *values = load(simd, &column[start..], column[rows - 1]);
        }
        let weight = match weights {
            None => load(simd, &[1.0; LANES][..rows - start], 0.0),
            Some(weights) => load(simd, &weights[start..], 0.0),
        };
        let terms = terms(values, weight);
        if let Some(slot) = each.get_mut(start..start + LANES) {
            terms[0].store_slice(slot);
        }
        for (sum, term) in sums.iter_mut().zip(terms) {
            *sum += term;
        }
    }
    let mut totals = [0.0; SUMS];
    for (total, sum) in totals.iter_mut().zip(sums) {
        *total = sum.reduce_sum();
    }
    totals
}

#[inline(always)]
pub(crate) fn load<S: Simd>(simd: S, values: &[f64], padding: f64) -> Lanes<S> {
    if let Some(whole) = values.first_chunk::<LANES>() {
        return Lanes::from_slice(simd, whole);
    }
    std::hint::cold_path();
    let mut padded = [padding; LANES];
    padded[..values.len()].copy_from_slice(values);
    Lanes::from_slice(simd, &padded)
}

/// `value` in every lane of a vector like this one.
#[inline(always)]
pub(crate) fn like<S: Simd>(lanes: Lanes<S>, value: f64) -> Lanes<S> {
    Lanes::splat(lanes.simd, value)
}

/// A weighted total of losses, and how many rows it lacks since they are outside the domain.
#[derive(Clone, Copy)]
pub(crate) struct LossTotal {
    pub sum: f64,
    pub outside: u64,
}

/// The total of `|y, p| loss` over a piece. Its domain is the condition after `if`.
macro_rules! total_loss {
    ($piece:expr, $each:expr, |$y:ident, $p:ident| $loss:expr) => {{
        let [sum] = fearless_simd::dispatch!(fearless_simd::Level::new(), simd => {
            $crate::terms::sum_terms(simd, [$piece.actual, $piece.predicted], $piece.weights, $each, #[inline(always)] |[$y, $p], w| [$loss * w])
        });
        $crate::terms::LossTotal { sum, outside: 0 }
    }};
    ($piece:expr, $each:expr, |$y:ident, $p:ident| $loss:expr, if $admits:expr) => {{
        let [sum, outside] = fearless_simd::dispatch!(fearless_simd::Level::new(), simd => {
            $crate::terms::sum_terms(simd, [$piece.actual, $piece.predicted], $piece.weights, $each, #[inline(always)] |[$y, $p], w| {
                let (admits, zero) = ($admits, $crate::terms::like(w, 0.0));
                [admits.select($loss * w, zero), (admits | w.simd_eq(zero)).select(zero, zero + 1.0)]
            })
        });
        $crate::terms::LossTotal { sum, outside: outside as u64 }
    }};
}
pub(crate) use total_loss;
