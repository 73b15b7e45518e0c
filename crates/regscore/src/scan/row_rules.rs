//! Which rows are scored, which are skipped, and which stop the run.

use fearless_simd::{Level, dispatch, prelude::*};

use crate::Error;

/// The columns of one target. A row is checked for its actual, then its weight, then its predictions.
pub(super) struct Scored<'a> {
    pub actual: Named<'a>,
    pub weight: Option<Named<'a>>,
    pub predictions: Vec<Named<'a>>,
    pub skip_missing: bool,
}

#[derive(Clone, Copy)]
pub(super) struct Named<'a> {
    pub name: &'a str,
    pub values: &'a [f64],
}

/// A bit for each of up to 64 values that passes the test.
#[inline(always)]
fn bits<S: Simd>(simd: S, values: &[f64], test: impl Fn(S::f64s) -> S::mask64s) -> u64 {
    let mut padded = [0.0; 64];
    let word: &[f64; 64] = values.first_chunk().unwrap_or_else(|| {
        padded[..values.len()].copy_from_slice(values);
        &padded
    });
    let mut bits = 0;
    for (index, vector) in word.chunks_exact(S::f64s::LEN).enumerate() {
        bits |= test(S::f64s::from_slice(simd, vector)).to_bitmask() << (index * S::f64s::LEN);
    }
    bits
}

impl Scored<'_> {
    /// Sets a bit for each row to score, or gives the first row that stops the run.
    pub fn mark_usable(&self, usable: &mut Vec<u64>) -> Result<(), (usize, Error)> {
        let rows = self.actual.values.len();
        usable.clear();
        let first_bad = dispatch!(Level::new(), simd => self.mark(simd, rows, usable));
        first_bad.map_or(Ok(()), |row| Err((row, self.explain(row))))
    }

    #[inline(always)]
    fn mark<S: Simd>(&self, simd: S, rows: usize, usable: &mut Vec<u64>) -> Option<usize> {
        let refused = if self.skip_missing { 0 } else { u64::MAX };
        for start in (0..rows).step_by(64) {
            let present = u64::MAX >> 64usize.saturating_sub(rows - start);
            let actual = &self.actual.values[start..];
            let mut good = present
                & bits(
                    simd,
                    actual,
                    #[inline(always)]
                    |y| y.is_finite(),
                );
            let mut bad = refused
                & bits(
                    simd,
                    actual,
                    #[inline(always)]
                    |y| y.is_infinite(),
                );
            if let Some(weight) = self.weight {
                let weight = &weight.values[start..];
                let positive = bits(
                    simd,
                    weight,
                    #[inline(always)]
                    |w| w.is_finite() & w.simd_gt(0.0),
                );
                bad |= good
                    & !positive
                    & !bits(
                        simd,
                        weight,
                        #[inline(always)]
                        |w| w.simd_eq(0.0),
                    );
                good &= positive;
            }
            for predicted in &self.predictions {
                let finite = bits(
                    simd,
                    &predicted.values[start..],
                    #[inline(always)]
                    |p| p.is_finite(),
                );
                bad |= refused & good & !finite;
                good &= finite;
            }
            if bad != 0 {
                return Some(start + bad.trailing_zeros() as usize);
            }
            usable.push(good);
        }
        None
    }

    fn explain(&self, row: usize) -> Error {
        let state = |value: f64| if value.is_nan() { "missing (null or NaN)" } else { "infinite" };
        let skip = "Fix what wrote it, or add --skip-missing to skip and count such rows.";
        let weight = self.weight.filter(|weight| !(0.0..=f64::MAX).contains(&weight.values[row]));
        let predicted = self.predictions.iter().find(|predicted| !predicted.values[row].is_finite());
        match (weight, predicted) {
            (Some(Named { name, values }), _) if self.actual.values[row].is_finite() => {
                let state = if values[row].is_finite() {
                    format!("negative ({})", values[row])
                } else {
                    state(values[row]).into()
                };
                Error::new(format!("the weight is {state}"))
                    .in_column(name)
                    .hint("Every weight must be 0 or more; a row with a weight of 0 is skipped.")
            }
            (_, Some(Named { name, values })) if self.actual.values[row].is_finite() => {
                Error::new(format!("the prediction is {}", state(values[row]))).in_column(name).hint(skip)
            }
            _ => Error::new("the actual value is infinite").in_column(self.actual.name).hint(skip),
        }
    }
}
