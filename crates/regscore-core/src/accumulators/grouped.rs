//! Accumulators with a part for each group of rows. Groups are numbered from 0, and whoever numbers
//! them keeps their keys.

use std::ops::Range;

use super::{Accumulator, ByGroup, Summary};
use crate::{Block, prefetch};

/// Consecutive rows that belong to one group.
#[derive(Clone, Debug)]
pub struct Run {
    pub group: usize,
    pub rows: Range<usize>,
}

impl Run {
    /// One for each row, whose group is its id.
    pub(crate) fn of_each(ids: &[u32]) -> impl Iterator<Item = Self> + Clone {
        ids.iter().enumerate().map(|(row, &id)| Self { group: id as usize, rows: row..row + 1 })
    }
}

/// A group of another accumulator, and the group here that takes it in.
#[derive(Clone, Copy, Debug)]
pub struct Move {
    pub from: u32,
    pub to: u32,
}

pub trait Grouped: Clone + Send + Sync {
    /// Makes room for this many groups in all. The new ones have seen no rows.
    fn resize(&mut self, groups: usize);

    /// Adds each run to its group, in order. Every column has the rows that the runs point to, and
    /// the accumulator says which columns it takes.
    fn update(&mut self, runs: impl Iterator<Item = Run> + Clone, columns: &[&[f64]]);

    /// Adds all rows to one group. `summaries` are of those rows, one for each model, and may spare it work.
    fn update_one(&mut self, group: usize, columns: &[&[f64]], _summaries: &[Summary]) {
        self.update(std::iter::once(Run { group, rows: 0..columns[0].len() }), columns);
    }

    /// Whether it has a quicker way than runs to take rows that are in no order.
    fn takes_scattered(&self) -> bool {
        false
    }

    /// Adds each row to the group of its id. [`Self::close`] must follow before anything is read.
    fn update_scattered(&mut self, ids: &[u32], columns: &[&[f64]]) {
        self.update(Run::of_each(ids), columns);
    }

    fn close(&mut self) {}

    /// Takes in some groups of `other`, in order. Both must have been made with the same parameters.
    fn merge(&mut self, moves: &[Move], other: &Self);
}

impl<A: Accumulator + Clone> ByGroup<A> {
    pub(crate) fn update_runs(&mut self, runs: impl Iterator<Item = Run>, block: Block<'_>) {
        for run in runs {
            self[run.group].update(block.slice(run.rows));
        }
    }
}

/// Its columns are the actual, and then the prediction and the weight if the accumulator needs them.
impl<A: Accumulator + Clone + Send + Sync> Grouped for ByGroup<A> {
    fn resize(&mut self, groups: usize) {
        self.set_len(groups);
    }

    fn update(&mut self, runs: impl Iterator<Item = Run> + Clone, columns: &[&[f64]]) {
        let block = Block::new(columns[0], columns.get(1).unwrap_or(&columns[0]));
        self.update_runs(runs, block.weighted(columns.get(2).copied()));
    }

    fn merge(&mut self, moves: &[Move], other: &Self) {
        for (index, step) in moves.iter().enumerate() {
            // With many groups, each side misses the cache at every step.
            if let Some(later) = moves.get(index + 4) {
                for offset in (0..size_of::<A>() + 63).step_by(64) {
                    prefetch(std::ptr::from_ref(&other[later.from as usize]).wrapping_byte_add(offset));
                    prefetch(std::ptr::from_ref(&self[later.to as usize]).wrapping_byte_add(offset));
                }
            }
            self[step.to as usize].merge(&other[step.from as usize]);
        }
    }
}
