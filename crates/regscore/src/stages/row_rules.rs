//! Which rows are scored, which are skipped, and which stop the run.

use fearless_simd::{Level, dispatch, prelude::*};
use regscore_core::{Opt, say};
use regscore_io::Error;

use super::mask::{RowMask, number_bits as bits};
use super::rows::{RowFault, Rows};
use crate::plan::{NumberId, Program};

/// The columns of one target. A row is checked for its actual, then its weight, then its predictions.
pub(crate) struct Scored<'a> {
    actual: Checked<'a>,
    weight: Option<Checked<'a>>,
    predictions: Vec<Checked<'a>>,
    skip_missing: bool,
}

#[derive(Clone, Copy)]
struct Checked<'a> {
    name: &'a str,
    values: &'a [f64],
}

impl<'a> Scored<'a> {
    pub fn new(
        program: &'a Program,
        rows: &Rows<'a>,
        (actual, weight): (NumberId, Option<NumberId>),
        predictions: impl Iterator<Item = NumberId>,
        skip_missing: bool,
    ) -> Self {
        let checked = |id| Checked { name: &program.number(id).name, values: rows.numbers(id) };
        Self {
            actual: checked(actual),
            weight: weight.map(checked),
            predictions: predictions.map(checked).collect(),
            skip_missing,
        }
    }

    /// Of the rows that the filters keep, those to score; or the first that stops the run.
    pub fn usable(&self, rows: &Rows<'_>) -> Result<RowMask, RowFault> {
        let mut usable = rows.kept.cloned().unwrap_or_else(|| RowMask::all(rows.len));
        match dispatch!(Level::new(), simd => self.narrow(simd, &mut usable)) {
            Some(row) => Err((row, self.explain(row))),
            None => Ok(usable),
        }
    }

    #[inline(always)]
    fn narrow<S: Simd>(&self, simd: S, usable: &mut RowMask) -> Option<usize> {
        let refused = if self.skip_missing { 0 } else { u64::MAX };
        for (word, start) in usable.0.iter_mut().zip((0..).step_by(64)) {
            let present = *word;
            let actual = &self.actual.values[start..];
            let mut good = present
                & bits(
                    simd,
                    actual,
                    #[inline(always)]
                    |y| y.is_finite(),
                );
            let mut bad = present
                & refused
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
            *word = good;
        }
        None
    }

    fn explain(&self, row: usize) -> Error {
        let state = |value: f64| if value.is_nan() { "missing (null or NaN)" } else { "infinite" };
        let skip = say!("Fix what wrote it, or add ", Opt::SkipMissing, " to skip and count such rows.");
        let weight = self.weight.filter(|weight| !(0.0..=f64::MAX).contains(&weight.values[row]));
        let predicted = self.predictions.iter().find(|predicted| !predicted.values[row].is_finite());
        match (weight, predicted) {
            (Some(Checked { name, values }), _) if self.actual.values[row].is_finite() => {
                let state = if values[row].is_finite() {
                    format!("negative ({})", values[row])
                } else {
                    state(values[row]).into()
                };
                Error::new(format!("the weight is {state}"))
                    .in_column(name)
                    .hint("Every weight must be 0 or more; a row with a weight of 0 is skipped.")
            }
            (_, Some(Checked { name, values })) if self.actual.values[row].is_finite() => {
                Error::new(format!("the prediction is {}", state(values[row]))).in_column(name).hint(skip)
            }
            _ => Error::new("the actual value is infinite").in_column(self.actual.name).hint(skip),
        }
    }
}
