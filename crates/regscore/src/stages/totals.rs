//! Finds a row of totals, as spreadsheets and `df.loc["Total"] = df.sum()` add. Scored with the rest,
//! it would take R² to nearly 1.

use fearless_simd::{Level, dispatch};
use regscore_core::kernels::{all_finite, sum_of};
use regscore_core::{Opt, say};
use regscore_io::{Error, Result};

use super::rows::{RowFault, Rows};
use crate::plan::NumberId;

/// Fewer rows may add up to the next by chance.
const FEWEST_SUMMED: u64 = 5;
/// Rows of averages, extremes or counts may follow the totals.
const LAST_ROWS: usize = 6;
/// How far down subtotals are looked for.
const SUBTOTALLED_ROWS: usize = 2048;
/// A total is often of values with more digits than were saved.
const TOLERANCE: f64 = 1e-3;
/// Whole numbers below this add up by chance too often to look for anything but the plain case.
const SMALL_COUNT: f64 = 50.0;

/// Of some consecutive rows of one input.
#[derive(Default)]
pub(crate) struct Totals {
    rows: u64,
    /// Of each column's finite values.
    sums: Vec<f64>,
    /// Among the rows that have every value.
    first: Option<WholeRow>,
    last: Vec<WholeRow>,
}

struct WholeRow {
    rows_before: u64,
    values: Vec<f64>,
    is_kept: bool,
}

impl Totals {
    /// `known_sum` gives the sum over these rows of the column at an index, if all were scored.
    pub fn take(
        &mut self,
        rows: &Rows<'_>,
        columns: &[NumberId],
        rows_before: u64,
        mut known_sum: impl FnMut(usize) -> Option<f64>,
    ) {
        let mut is_all_known = true;
        self.rows += rows.len as u64;
        self.sums.resize(columns.len(), 0.0);
        for (index, (sum, &id)) in self.sums.iter_mut().zip(columns).enumerate() {
            let known = known_sum(index);
            is_all_known &= known.is_some();
            *sum += known.unwrap_or_else(|| finite_sum(rows.numbers(id)));
        }

        // This is every batch of a plain scan, so it only overwrites what is there.
        if is_all_known && self.last.len() == LAST_ROWS && rows.len >= LAST_ROWS {
            let start = rows.len - LAST_ROWS;
            for (index, &id) in columns.iter().enumerate() {
                self.last
                    .iter_mut()
                    .zip(&rows.numbers(id)[start..])
                    .for_each(|(row, &value)| row.values[index] = value);
            }
            for (row, place) in self.last.iter_mut().zip(rows_before + start as u64..) {
                (row.rows_before, row.is_kept) = (place, true);
            }
            return;
        }
        let is_whole = |row: &usize| columns.iter().all(|&id| rows.numbers(id)[*row].is_finite());
        let whole_row = |row: usize| WholeRow {
            rows_before: rows_before + row as u64,
            values: columns.iter().map(|&id| rows.numbers(id)[row]).collect(),
            is_kept: rows.is_kept(row),
        };
        let start = (0..rows.len).rev().filter(is_whole).take(LAST_ROWS).last().unwrap_or(rows.len);
        if self.first.is_none() && start < rows.len {
            self.first = (0..rows.len).find(is_whole).map(whole_row);
        }
        self.last.extend((start..rows.len).filter(is_whole).map(whole_row));
        self.last.drain(..self.last.len().saturating_sub(LAST_ROWS));
    }

    /// `later` counts its rows from `rows_before`.
    pub fn extend(&mut self, later: Self, rows_before: u64) {
        let placed =
            |candidate: WholeRow| WholeRow { rows_before: rows_before + candidate.rows_before, ..candidate };
        self.rows += later.rows;
        self.sums.resize(self.sums.len().max(later.sums.len()), 0.0);
        self.sums.iter_mut().zip(later.sums).for_each(|(sum, later)| *sum += later);
        self.first = self.first.take().or(later.first.map(placed));
        self.last.extend(later.last.into_iter().map(placed));
        self.last.drain(..self.last.len().saturating_sub(LAST_ROWS));
    }

    /// Once all of an input has been seen.
    pub fn check(self) -> Result<()> {
        let (mut others, mut summed) = (self.sums.clone(), self.rows);
        let mut found = None;
        for (from_end, candidate) in self.last.iter().rev().enumerate() {
            others.iter_mut().zip(&candidate.values).for_each(|(sum, value)| *sum -= value);
            summed -= 1;
            let is_large = candidate.is_large();
            // Where groups have subtotals, the rows above add up to twice the total.
            let fits = candidate.is_sum(&others, summed, 1.0)
                || (is_large && candidate.is_sum(&others, summed, 2.0));
            // In a series that doubles, each value is the sum of those before it.
            let doubled = candidate.values.first().map(|value| 2.0 * value);
            let is_outgrown =
                self.last.iter().rev().take(from_end).any(|later| later.values.first().copied() == doubled);
            if fits && !is_outgrown && (from_end == 0 || is_large) {
                found = Some((candidate, "above"));
            }
        }
        if let Some(first) = self.first.as_ref().filter(|first| first.rows_before == 0 && first.is_large()) {
            let others: Vec<_> =
                self.sums.iter().zip(&first.values).map(|(sum, value)| sum - value).collect();
            if first.is_sum(&others, self.rows - 1, 1.0) {
                found = Some((first, "below"));
            }
        }
        let Some((candidate, side)) = found else { return Ok(()) };
        Err(refusal(side).at(candidate.rows_before + 1, None))
    }
}

/// Finds blocks that each end in their subtotal. One such row may be chance, but not two in turn.
pub(crate) fn first_subtotal(rows: &Rows<'_>, columns: &[NumberId]) -> Option<RowFault> {
    let mut row = WholeRow { rows_before: 0, values: Vec::new(), is_kept: true };
    let (mut sums, mut summed, mut first) = (vec![0.0; columns.len()], 0, None);
    for place in (0..rows.len.min(SUBTOTALLED_ROWS)).filter(|&place| rows.is_kept(place)) {
        row.values.clear();
        row.values.extend(columns.iter().map(|&id| rows.numbers(id)[place]));
        if row.is_sum(&sums, summed, 1.0) && row.is_large() {
            if let Some(first) = first.replace(place) {
                return Some((first, refusal("above")));
            }
            sums.fill(0.0);
            summed = 0;
        } else {
            sums.iter_mut()
                .zip(&row.values)
                .filter(|(_, value)| value.is_finite())
                .for_each(|(sum, value)| *sum += value);
            summed += 1;
        }
    }
    None
}

fn refusal(side: &str) -> Error {
    Error::new(format!("this looks like a row of totals: each scored value is the sum of those {side} it"))
        .hint(say!(
            "Delete it, or leave it out with a condition such as ",
            Opt::Where.with_text("id!=Total"),
            "."
        ))
        .hint(say!("If it is an ordinary row, add ", Opt::AllowRepeats, "."))
}

impl WholeRow {
    fn is_large(&self) -> bool {
        self.values.iter().any(|value| value.fract() != 0.0 || value.abs() >= SMALL_COUNT)
    }

    /// Whether `times` each value is the sum of `summed` other rows.
    fn is_sum(&self, sums: &[f64], summed: u64, times: f64) -> bool {
        // Among counts that are mostly zero, a 1 is the sum of all others whenever there is one more.
        let is_enough = |value: f64| value.fract() != 0.0 || value.abs() >= FEWEST_SUMMED as f64;
        let fits = |(value, sum): (&f64, &f64)| {
            is_enough(*value) && (times * value - sum).abs() <= TOLERANCE * value.abs()
        };
        self.is_kept
            && summed >= FEWEST_SUMMED * times as u64
            && !sums.is_empty()
            && self.values.iter().zip(sums).all(fits)
    }
}

fn finite_sum(values: &[f64]) -> f64 {
    dispatch!(Level::new(), _ => {
        // Most columns have no gaps, which their opening values tell well enough to try first.
        let plain = if all_finite(&values[..values.len().min(128)]) { sum_of(values, |value| value) } else { f64::NAN };
        if plain.is_finite() { plain } else { sum_of(values, |value| if value.abs() < f64::INFINITY { value } else { 0.0 }) }
    })
}
