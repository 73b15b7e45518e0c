//! The sums behind a model's predicted quantiles. Each is the total of a [`Term`] over the rows.

use std::ops::Range;

use fearless_simd::{Level, dispatch};

use super::{Accumulator, Clusters, Move, Run, Stretches, Summary};
use crate::Block;

use crate::kernels::sum_of;

const PIECE_ROWS: usize = 512;

/// A number for each row. Quantiles go by their places, from the lowest level up.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Term {
    Pinball(usize),
    /// 1 where the actual is at or under the quantile.
    Below(usize),
    /// 1 where it is between the two, ends included.
    Covered(usize, usize),
    Width(usize, usize),
    /// 1 where the quantiles are out of order. It alone is not weighted.
    Crossed,
}

/// Every term's total, for each group of rows.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct QuantileSums {
    /// They rise. With none there are no terms.
    pub(crate) levels: Vec<f64>,
    pub(crate) terms: Vec<Term>,
    /// Each group's in turn.
    pub(crate) totals: Vec<f64>,
}

/// One model's quantiles on one set.
#[derive(Clone, Debug, PartialEq)]
pub struct QuantileState {
    pub(crate) sums: QuantileSums,
    /// For each of [`QuantileSums::checked`].
    pub(crate) shares: Vec<ShareOfRows>,
}

/// What the standard error of a share needs. The actuals here are 1 for a row in the share, and else 0.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ShareOfRows {
    pub(crate) summary: Summary,
    pub(crate) stretches: Stretches,
    /// For each of the settings' groups.
    pub(crate) by_group: Vec<Clusters>,
}

/// For each checked share of some rows, which of them are in it.
pub struct Hits(Vec<Vec<f64>>);

impl Term {
    #[inline(always)]
    fn weighted<'a>(
        self,
        levels: &[f64],
        (block, columns): (Block<'_>, &[&[f64]]),
        rows: Range<usize>,
        out: &'a mut [f64],
    ) -> &'a [f64] {
        let out = &mut out[..rows.len()];
        self.fill(levels, block.actual, columns, rows.start, out);
        if let Some(weights) = block.weights.filter(|_| self != Self::Crossed) {
            out.iter_mut().zip(&weights[rows]).for_each(|(value, weight)| *value *= weight);
        }
        out
    }

    /// Its values from the row `start` on.
    #[inline(always)]
    fn fill(self, levels: &[f64], actual: &[f64], columns: &[&[f64]], start: usize, out: &mut [f64]) {
        let (actual, column) = (&actual[start..], |at: usize| &columns[at][start..]);
        match self {
            Self::Pinball(at) => {
                let level = levels[at];
                pair_up(actual, column(at), out, |y, q| (y - q) * if y >= q { level } else { level - 1.0 });
            }
            Self::Below(at) => pair_up(actual, column(at), out, |y, q| f64::from(y <= q)),
            Self::Width(low, high) => pair_up(column(low), column(high), out, |low, high| high - low),
            Self::Covered(low, high) => {
                for ((out, y), (low, high)) in
                    out.iter_mut().zip(actual).zip(column(low).iter().zip(column(high)))
                {
                    *out = f64::from((low <= y) & (y <= high));
                }
            }
            Self::Crossed => {
                out.fill(0.0);
                for at in 1..columns.len() {
                    for (out, (low, high)) in out.iter_mut().zip(column(at - 1).iter().zip(column(at))) {
                        *out = if low > high { 1.0 } else { *out };
                    }
                }
            }
        }
    }
}

fn pieces(rows: Range<usize>) -> impl Iterator<Item = Range<usize>> {
    rows.clone().step_by(PIECE_ROWS).map(move |start| start..rows.end.min(start + PIECE_ROWS))
}

/// Adds each row's values of `N` terms, as one vector, where its group's totals start.
#[inline(always)]
fn scatter<const N: usize>(starts: &[usize], values: &[[f64; PIECE_ROWS]; 4], totals: &mut [f64]) {
    for (&start, row) in starts.iter().zip(0..PIECE_ROWS) {
        let totals: &mut [f64; N] = totals[start..].first_chunk_mut().expect("a group has every term");
        *totals = std::array::from_fn(|term| totals[term] + values[term][row]);
    }
}

#[inline(always)]
fn pair_up(first: &[f64], second: &[f64], out: &mut [f64], term: impl Fn(f64, f64) -> f64) {
    out.iter_mut()
        .zip(first.iter().zip(second))
        .for_each(|(out, (&first, &second))| *out = term(first, second));
}

/// The places of each level α and its 1 − α, the narrowest pair first.
pub(crate) fn intervals_of(levels: &[f64]) -> Vec<(usize, usize)> {
    let partner =
        |low: usize| (low + 1..levels.len()).find(|&high| (levels[low] + levels[high] - 1.0).abs() < 1e-9);
    (0..levels.len()).rev().filter_map(|low| Some((low, partner(low)?))).collect()
}

impl QuantileSums {
    /// It has no groups yet.
    pub(crate) fn new(levels: Vec<f64>) -> Self {
        let mut terms: Vec<_> =
            (0..levels.len()).flat_map(|at| [Term::Pinball(at), Term::Below(at)]).collect();
        for (low, high) in intervals_of(&levels) {
            terms.extend([Term::Covered(low, high), Term::Width(low, high)]);
        }
        terms.extend((!levels.is_empty()).then_some(Term::Crossed));
        Self { levels, terms, totals: Vec::new() }
    }

    /// The shares that are held against their levels: each interval's, or failing any, each quantile's.
    pub(crate) fn checked(&self) -> Vec<Term> {
        let has_intervals = self.terms.iter().any(|term| matches!(term, Term::Covered(..)));
        let is_checked =
            |term: &Term| matches!((term, has_intervals), (Term::Covered(..), _) | (Term::Below(_), false));
        self.terms.iter().copied().filter(is_checked).collect()
    }

    pub(crate) fn of_group(&self, group: usize) -> &[f64] {
        &self.totals[group * self.terms.len()..][..self.terms.len()]
    }

    pub(crate) fn resize(&mut self, groups: usize) {
        self.totals.resize(groups * self.terms.len(), 0.0);
    }

    /// `columns` are the quantiles of the block's rows.
    pub(crate) fn update_runs(
        &mut self,
        runs: impl Iterator<Item = Run>,
        block: Block<'_>,
        columns: &[&[f64]],
    ) {
        let stride @ 1.. = self.terms.len() else { return };
        let mut values = [0.0; PIECE_ROWS];
        dispatch!(Level::new(), _ => for Run { group, rows } in runs {
            for piece in pieces(rows) {
                for (term, total) in self.terms.iter().zip(&mut self.totals[group * stride..]) {
                    *total += sum_of(term.weighted(&self.levels, (block, columns), piece.clone(), &mut values), |value| value);
                }
            }
        });
    }

    /// Adds each row to the group of its id.
    pub(crate) fn update_rows(&mut self, ids: &[u32], block: Block<'_>, columns: &[&[f64]]) {
        let stride @ 1.. = self.terms.len() else { return };
        let (mut values, mut starts) = ([[0.0; PIECE_ROWS]; 4], [0; PIECE_ROWS]);
        dispatch!(Level::new(), _ => for piece in pieces(0..block.len()) {
            let starts = &mut starts[..piece.len()];
            starts.iter_mut().zip(&ids[piece.clone()]).for_each(|(start, &id)| *start = id as usize * stride);
            let mut place = 0;
            while place < stride {
                let count = 1 << (stride - place).min(4).ilog2();
                for (term, values) in self.terms[place..place + count].iter().zip(&mut values) {
                    term.weighted(&self.levels, (block, columns), piece.clone(), values);
                }
                let totals = &mut self.totals[place..];
                match count {
                    4 => scatter::<4>(starts, &values, totals),
                    2 => scatter::<2>(starts, &values, totals),
                    // Quantiles seldom cross.
                    _ if sum_of(&values[0][..starts.len()], |value| value) == 0.0 => {}
                    _ => scatter::<1>(starts, &values, totals),
                }
                place += count;
            }
        });
    }

    pub(crate) fn merge(&mut self, moves: &[Move], other: &Self) {
        let stride @ 1.. = self.terms.len() else { return };
        for step in moves {
            let totals = self.totals[step.to as usize * stride..].iter_mut();
            totals.zip(other.of_group(step.from as usize)).for_each(|(total, more)| *total += more);
        }
    }
}

impl QuantileState {
    /// `None` for a model with no quantiles.
    pub(crate) fn new(levels: Vec<f64>, groups: usize) -> Option<Self> {
        let mut sums = QuantileSums::new(levels);
        sums.resize(1);
        let share = ShareOfRows { by_group: vec![Clusters::default(); groups], ..ShareOfRows::default() };
        (!sums.levels.is_empty()).then(|| Self { shares: vec![share; sums.checked().len()], sums })
    }

    /// `columns` are the quantiles of the block's rows, from the lowest level up. The set has at least
    /// `least_rows` in all.
    pub fn update(&mut self, block: Block<'_>, columns: &[&[f64]], least_rows: usize) -> Hits {
        self.sums.update_runs(std::iter::once(Run { group: 0, rows: 0..block.len() }), block, columns);
        let mut all_hits = Vec::new();
        for (term, share) in self.sums.checked().into_iter().zip(&mut self.shares) {
            let mut hits = vec![0.0; block.len()];
            dispatch!(Level::new(), _ => term.fill(&self.sums.levels, block.actual, columns, 0, &mut hits));
            let of_hits = Block::new(&hits, &hits).weighted(block.weights);
            for (run, is_new) in Stretches::cut(of_hits, share.summary.moments.rows(), least_rows) {
                let summary = Summary::of(run);
                share.summary.merge(&summary);
                share.stretches.push(is_new, &summary.moments, std::iter::empty());
            }
            all_hits.push(hits);
        }
        Hits(all_hits)
    }

    /// For the rows of the last update, and one of the settings' groups.
    pub fn add_by_hash(&mut self, group: usize, hits: &Hits, weights: Option<&[f64]>, hashes: &[u64]) {
        for (share, hits) in self.shares.iter_mut().zip(&hits.0) {
            share.by_group[group].add_by_hash(Block::new(hits, hits).weighted(weights), hashes);
        }
    }

    pub fn merge(&mut self, later: &Self) {
        self.sums.merge(&[Move { from: 0, to: 0 }], &later.sums);
        for (share, later) in self.shares.iter_mut().zip(&later.shares) {
            share.summary.merge(&later.summary);
            share.stretches.merge(&later.stretches);
            share.by_group.iter_mut().zip(&later.by_group).for_each(|(mine, later)| mine.merge(later));
        }
    }
}
