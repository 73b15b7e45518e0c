//! Clusters of consecutive rows. Predictions are mostly stored by time, customer or series, and
//! neighbours then err alike.

use fearless_simd::{Level, dispatch};

use super::clusters::{ERROR, ROWS, WEIGHT};
use super::{Clusters, Moments};
use crate::Block;
use crate::losses::Loss;

/// A report joins the stretches into about this many.
const REPORTED: usize = 16;
const FEWEST_REPORTED: usize = 12;
/// Past the first number, neighbours are joined into about the second.
pub(crate) const MOST_STRETCHES: usize = 128;
const AFTER_JOINING: f64 = 40.0;
/// A sorted column may step back this often, as where a few rows were added later.
const MOST_STEPS_BACK: u8 = 3;

/// They are cut at round numbers of rows, so that two models of the same rows mostly share the cuts.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Stretches {
    pub(crate) clusters: Clusters,

    pub(crate) actual_order: Order,
    pub(crate) predicted_order: Order,
}

/// Whether a column is sorted.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Order {
    /// Its first and last value, while it may be sorted.
    pub ends: Option<(f64, f64)>,
    /// How often, up to 255.
    pub rises: u8,
    pub falls: u8,
    /// Whether some step is far longer than the next, as in sorted data, and not in a trend line or a staircase.
    pub is_uneven: bool,
}

impl Stretches {
    pub fn new(losses: &[Loss]) -> Self {
        Self { clusters: Clusters::new(losses), ..Self::default() }
    }

    /// The block in runs that each lie within one stretch, after `rows_before` others. Each comes
    /// with whether it starts that stretch. The set has at least `least_rows` in all.
    pub(crate) fn cut(
        block: Block<'_>,
        rows_before: u64,
        least_rows: usize,
    ) -> impl Iterator<Item = (Block<'_>, bool)> {
        let before = rows_before as usize;
        let length = 1
            << ((before + block.len()).max(least_rows) / REPORTED)
                .checked_ilog2()
                .unwrap_or(REPORTED.ilog2());
        let mut start = 0;
        std::iter::from_fn(move || {
            let into_stretch = (before + start) & (length - 1);
            let run = start..block.len().min(start + length - into_stretch);
            start = run.end;
            (!run.is_empty()).then(|| (block.slice(run), into_stretch == 0))
        })
    }

    /// Adds a run, with its total of each loss.
    pub(crate) fn push(
        &mut self,
        is_new: bool,
        moments: &Moments,
        losses: impl Iterator<Item = (Loss, f64)>,
    ) {
        let to = if is_new { self.next_place() } else { self.clusters.len().saturating_sub(1) };
        self.clusters.add_moments(to, moments);
        for (loss, total) in losses {
            if let Some((_, totals)) = self.clusters.losses.iter_mut().find(|(kept, _)| *kept == loss) {
                totals[to] += total;
            }
        }
    }

    pub(crate) fn watch_order(&mut self, block: Block<'_>) {
        self.actual_order.watch(block.actual);
        self.predicted_order.watch(block.predicted);
    }

    /// By the actuals or the predictions, but for a few stray rows. Several series that each rise step
    /// back as seldom, but the means of their stretches don't keep to one direction.
    pub(crate) fn is_sorted(&self) -> bool {
        let clusters = few_and_long(&self.clusters);
        let (weights, actuals) = (clusters.each(WEIGHT), clusters.actuals_about(0.0).0);
        let predictions =
            actuals.iter().zip(clusters.each(ERROR)).map(|(actual, error)| actual - error).collect();
        [(self.actual_order, actuals), (self.predicted_order, predictions)].into_iter().any(
            |(order, totals)| {
                let occupied = totals.iter().zip(&weights).filter(|(_, weight)| **weight > 0.0);
                let means: Vec<_> = occupied.map(|(total, weight)| total / weight).collect();
                let keeps_direction = means.is_sorted() || means.iter().rev().is_sorted();
                order.is_sorted()
                    || (!order.is_mixed() && order.rises.max(order.falls) == u8::MAX && keeps_direction)
            },
        )
    }

    pub fn merge(&mut self, later: &Self) {
        for from in 0..later.clusters.len() {
            let to = self.next_place();
            self.clusters.add_from(&later.clusters, from, to);
        }
        self.actual_order.merge(later.actual_order);
        self.predicted_order.merge(later.predicted_order);
    }

    fn next_place(&mut self) -> usize {
        if self.clusters.len() >= MOST_STRETCHES {
            let (span, mut place, mut held) = (self.rows() / AFTER_JOINING, 0, 0.0);
            self.clusters = self.clusters.joined(|rows| {
                if held > 0.0 && held + rows > span {
                    (place, held) = (place + 1, 0.0);
                }
                held += rows;
                place
            });
        }
        self.clusters.len()
    }

    pub(crate) fn rows(&self) -> f64 {
        self.clusters.sums.iter().map(|sums| sums[ROWS]).sum()
    }

    /// The stretches of both, cut only where both are, if that leaves enough.
    pub(crate) fn in_common(&self, other: &Self) -> Option<[Clusters; 2]> {
        let ends = |of: &Self| -> Vec<f64> {
            of.clusters
                .sums
                .iter()
                .scan(0.0, |end, sums| {
                    *end += sums[ROWS];
                    Some(*end)
                })
                .collect()
        };
        let (mut shared, theirs) = (ends(self), ends(other));
        shared.retain(|end| theirs.contains(end));
        let joined = [self, other].map(|of| {
            let mut end = 0.0;
            of.clusters.joined(|rows| {
                end += rows;
                shared.partition_point(|&cut| cut < end)
            })
        });
        (few_and_long(&joined[0]).occupied() >= FEWEST_REPORTED).then_some(joined)
    }
}

/// Stretches so long that the rows in one say little about those in the next.
pub(crate) fn few_and_long(stretches: &Clusters) -> Clusters {
    let (all, mut before): (f64, _) = (stretches.each(ROWS).iter().sum(), 0.0);
    stretches.joined(|rows| {
        before += rows;
        ((before - rows / 2.0) / all * REPORTED as f64) as usize
    })
}

impl Order {
    pub fn is_sorted(self) -> bool {
        (self.rises > 0) != (self.falls > 0)
    }

    fn is_mixed(self) -> bool {
        self.rises.min(self.falls) > MOST_STEPS_BACK
    }

    /// It costs nothing once the column has gone both ways, which most do within a few rows.
    fn watch(&mut self, values: &[f64]) {
        let (opening, rest) = values.split_at(values.len().min(16));
        for values in [opening, rest] {
            if self.is_mixed() || values.is_empty() {
                return;
            }
            let mut order = Self { ends: Some((values[0], values[values.len() - 1])), ..Self::default() };
            let steps = || values.iter().zip(&values[1..]).map(|(before, after)| after - before);
            dispatch!(Level::new(), _ => {
                            order.rises = steps().filter(|&step| step > 0.0).count().min(255) as u8;
            order.falls = steps().filter(|&step| step < 0.0).count().min(255) as u8;
                        });
            order.is_uneven = !self.is_uneven
                && order.is_sorted()
                && steps()
                    .zip(steps().skip(1))
                    .any(|(step, next)| next != 0.0 && step.abs() > 4.0 * next.abs());
            self.merge(order);
        }
    }

    fn merge(&mut self, later: Self) {
        if let Some(((_, last), (first, _))) = self.ends.zip(later.ends) {
            self.rises = self.rises.saturating_add((first > last).into());
            self.falls = self.falls.saturating_add((first < last).into());
        }
        self.rises = self.rises.saturating_add(later.rises);
        self.falls = self.falls.saturating_add(later.falls);
        self.is_uneven |= later.is_uneven;
        if let Some((first, last)) = later.ends {
            self.ends = Some((self.ends.map_or(first, |ends| ends.0), last));
        }
        if self.is_mixed() {
            // So that a saved state holds no row's values for nothing.
            *self = Self { rises: u8::MAX, falls: u8::MAX, ..Self::default() };
        }
    }
}
