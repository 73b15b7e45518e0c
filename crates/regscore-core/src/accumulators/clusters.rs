//! The sums behind each interval, for clusters of rows that may err alike. How much clusters differ
//! shows what the rows are worth, and two models' sums over the same clusters pair them.

use fearless_simd::{Level, dispatch, prelude::*};

use super::Moments;
use crate::Block;
use crate::block::KERNEL_ROWS;
use crate::losses::Loss;
use crate::terms::Lanes;

/// How many clusters the groups of a column are dealt into, by the top byte of their hash.
pub const GROUP_CLUSTERS: usize = 256;

/// Where a cluster has each sum. All but the first are weighted, and the actuals are less the centre.
pub(crate) const ROWS: usize = 0;
pub(crate) const WEIGHT: usize = 1;
pub(crate) const ERROR: usize = 2;
const ABSOLUTE: usize = 3;
const SQUARED: usize = 4;
const ACTUAL: usize = 5;
const SQUARED_ACTUAL: usize = 6;
pub(crate) const SUMS: usize = 7;

/// With a spare zero, so that a row is added as whole vectors.
pub(crate) type ClusterSums = [f64; SUMS + 1];

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Clusters {
    /// Near the actuals, so that their squares keep their digits.
    pub(crate) centre: f64,
    pub(crate) sums: Vec<ClusterSums>,
    /// Each optional loss, with its total in each cluster.
    pub(crate) losses: Vec<(Loss, Vec<f64>)>,
}

/// The same sums, once `shift` is added to every actual.
fn shifted(mut sums: ClusterSums, shift: f64) -> ClusterSums {
    sums[SQUARED_ACTUAL] += shift * (2.0 * sums[ACTUAL] + shift * sums[WEIGHT]);
    sums[ACTUAL] += shift * sums[WEIGHT];
    sums
}

impl Clusters {
    pub fn new(losses: &[Loss]) -> Self {
        Self { losses: losses.iter().map(|&loss| (loss, Vec::new())).collect(), ..Self::default() }
    }

    /// Adds each row to the cluster of its group's hash.
    pub fn add_by_hash(&mut self, block: Block<'_>, hashes: &[u64]) {
        let Some(&first) = block.actual.first() else { return };
        self.open(first, GROUP_CLUSTERS);
        let (centre, cluster) = (self.centre, |hash: &u64| (hash >> 56) as usize);
        let sums = self.sums.first_chunk_mut::<GROUP_CLUSTERS>().expect("they were opened");
        let rows = block.actual.iter().zip(block.predicted).zip(hashes);
        dispatch!(Level::new(), simd => match block.weights {
            None => rows.for_each(#[inline(always)] |((&y, &p), hash)| add_row(simd, &mut sums[cluster(hash)], y - centre, y - p, 1.0)),
            Some(weights) => rows.zip(weights).for_each(#[inline(always)] |(((&y, &p), hash), &w)| add_row(simd, &mut sums[cluster(hash)], y - centre, y - p, w)),
        });
        for (loss, totals) in &mut self.losses {
            let mut each = [0.0; KERNEL_ROWS];
            for (piece, hashes) in block.pieces().zip(hashes.chunks(KERNEL_ROWS)) {
                loss.total(piece, &mut each);
                hashes.iter().zip(each).for_each(|(hash, loss)| totals[cluster(hash)] += loss);
            }
        }
    }

    /// Adds each of the other's clusters to the one in its place.
    pub fn merge(&mut self, other: &Self) {
        (0..other.len()).for_each(|cluster| self.add_from(other, cluster, cluster));
    }

    /// Makes room for this many clusters. The first rows set the centre.
    fn open(&mut self, centre: f64, clusters: usize) {
        if self.sums.is_empty() {
            self.centre = centre;
        }
        if self.sums.len() < clusters {
            self.sums.resize(clusters, ClusterSums::default());
            self.losses.iter_mut().for_each(|(_, totals)| totals.resize(clusters, 0.0));
        }
    }

    fn add(&mut self, to: usize, centre: f64, sums: ClusterSums) {
        self.open(centre, to + 1);
        self.sums[to]
            .iter_mut()
            .zip(shifted(sums, centre - self.centre))
            .for_each(|(sum, more)| *sum += more);
    }

    /// The totals of these rows' losses are still to be added.
    pub(super) fn add_moments(&mut self, to: usize, moments: &Moments) {
        let (weight, off_centre) = (moments.weight(), moments.actual_mean.correction);
        let sums = [
            moments.rows as f64,
            weight,
            moments.error.value(),
            moments.absolute_error.value(),
            moments.squared_error.value(),
            weight * off_centre,
            moments.actual_spread.value() + weight * off_centre * off_centre,
            0.0,
        ];
        self.add(to, moments.actual_mean.pivot, sums);
    }

    pub(super) fn add_from(&mut self, other: &Self, from: usize, to: usize) {
        self.add(to, other.centre, other.sums[from]);
        for (loss, totals) in &mut self.losses {
            if let Some((_, theirs)) = other.losses.iter().find(|(theirs, _)| theirs == loss) {
                totals[to] += theirs[from];
            }
        }
    }

    /// The same rows in fewer clusters. `place` gives each one's, from its rows.
    pub(super) fn joined(&self, mut place: impl FnMut(f64) -> usize) -> Self {
        let mut joined = Self::new(&self.losses.iter().map(|(loss, _)| *loss).collect::<Vec<_>>());
        for (from, sums) in self.sums.iter().enumerate() {
            joined.add_from(self, from, place(sums[ROWS]));
        }
        joined
    }

    pub(crate) fn len(&self) -> usize {
        self.sums.len()
    }

    pub(crate) fn occupied(&self) -> usize {
        self.sums.iter().filter(|sums| sums[ROWS] > 0.0).count()
    }

    /// One sum of each cluster.
    pub(crate) fn each(&self, sum: usize) -> Vec<f64> {
        self.sums.iter().map(|sums| sums[sum]).collect()
    }

    /// `None` for a loss that is not kept.
    pub fn totals(&self, loss: Loss) -> Option<Vec<f64>> {
        match loss {
            Loss::Absolute => Some(self.each(ABSOLUTE)),
            Loss::Squared => Some(self.each(SQUARED)),
            _ => self.losses.iter().find(|(kept, _)| *kept == loss).map(|(_, totals)| totals.clone()),
        }
    }

    /// The sums of the actuals less `mean`, and of their squares.
    pub(crate) fn actuals_about(&self, mean: f64) -> (Vec<f64>, Vec<f64>) {
        let about = self.sums.iter().map(|&sums| shifted(sums, self.centre - mean));
        about.map(|sums| (sums[ACTUAL], sums[SQUARED_ACTUAL])).unzip()
    }

    /// Whether each cluster has the same rows in both, as far as their number and actuals show.
    pub(crate) fn matches(&self, other: &Self) -> bool {
        let is_same = |(mine, theirs): (&ClusterSums, &ClusterSums)| {
            // One of the two may have been saved with 32-bit floats.
            let size = self.centre.abs() * mine[WEIGHT] + (mine[SQUARED_ACTUAL] * mine[WEIGHT]).sqrt();
            let theirs = shifted(*theirs, other.centre - self.centre);
            mine[ROWS] == theirs[ROWS] && (mine[ACTUAL] - theirs[ACTUAL]).abs() <= 1e-6 * size
        };
        self.len() == other.len() && self.sums.iter().zip(&other.sums).all(is_same)
    }

    pub(crate) fn keep(&mut self, losses: &[Loss]) {
        self.losses.retain(|(loss, _)| losses.contains(loss));
    }
}

#[inline(always)]
fn add_row<S: Simd>(simd: S, sums: &mut ClusterSums, centred: f64, error: f64, w: f64) {
    let (we, wc) = (w * error, w * centred);
    let terms = Lanes::from_slice(simd, &[1.0, w, we, we.abs(), we * error, wc, wc * centred, 0.0]);
    *sums = (Lanes::from_slice(simd, sums) + terms).into();
}
