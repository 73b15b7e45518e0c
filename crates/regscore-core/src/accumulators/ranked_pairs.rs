//! Spearman's correlation in bounded memory.
//!
//! Past 100,000 rows, rows are thinned: they are put on a grid of their own quantiles, and one row of
//! each cell, drawn by weight, stands for the cell. That assumes nothing about the values, keeps ties,
//! and moves no row by more than a hundredth of the ranks, in a direction that averages out.

use super::Accumulator;
use super::buckets::MIX;
use super::median::EXACT_ROWS;
use crate::Block;
use crate::value::{Undefined, Value, finite};

/// Of the grid, along each side.
const CELLS: usize = 128;
/// Rows drawn to find its edges.
const DRAWN: usize = 8 * CELLS;

/// The actual, the prediction and the weight.
pub(crate) type Point = [f64; 3];

#[derive(Clone, Debug, Default, PartialEq)]
pub struct RankedPairs {
    /// By how often they have been thinned, so that errors don't pile up on the same points.
    pub(crate) tiers: Vec<Vec<Point>>,
}

impl Accumulator for RankedPairs {
    fn update(&mut self, block: Block<'_>) {
        for piece in block.pieces() {
            let rows = piece.actual.iter().zip(piece.predicted);
            match piece.weights {
                None => self.add(0, rows.map(|(&y, &p)| [y, p, 1.0])),
                Some(weights) => self.add(0, rows.zip(weights).map(|((&y, &p), &w)| [y, p, w])),
            }
        }
    }

    fn merge(&mut self, other: &Self) {
        other.tiers.iter().enumerate().for_each(|(tier, points)| self.add(tier, points.iter().copied()));
    }
}

impl RankedPairs {
    pub fn is_exact(&self) -> bool {
        self.tiers.len() <= 1
    }

    fn add(&mut self, mut tier: usize, points: impl Iterator<Item = Point>) {
        self.tiers.resize(self.tiers.len().max(tier + 1), Vec::new());
        self.tiers[tier].extend(points);
        while self.tiers[tier].len() > EXACT_ROWS {
            let thinned = thin(&self.tiers[tier]);
            self.tiers[tier].clear();
            tier += 1;
            self.tiers.resize(self.tiers.len().max(tier + 1), Vec::new());
            self.tiers[tier].extend(thinned);
        }
    }

    /// The weighted correlation of the ranks. Ties share their mean rank, and a weight counts as so many rows.
    pub fn spearman(&self) -> Value {
        let points = self.tiers.concat();
        if points.is_empty() {
            return Err(Undefined::NoRows);
        }
        let total = finite(points.iter().map(|point| point[2]).sum())?;
        let actual = centred_ranks(&points, 0, total).ok_or(Undefined::ConstantTarget)?;
        let predicted = centred_ranks(&points, 1, total).ok_or(Undefined::ConstantPrediction)?;
        let mean = |first: &[f64], second: &[f64]| -> f64 {
            first.iter().zip(second).zip(&points).map(|((a, b), point)| point[2] / total * a * b).sum()
        };
        finite(mean(&actual, &predicted) / (mean(&actual, &actual) * mean(&predicted, &predicted)).sqrt())
            .map(|correlation| correlation.clamp(-1.0, 1.0))
    }
}

/// From −½ to ½. `None` if every value is the same.
fn centred_ranks(points: &[Point], side: usize, total: f64) -> Option<Vec<f64>> {
    let mut order: Vec<_> = points.iter().map(|point| point[side]).zip(0..).collect();
    order.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
    let (mut ranks, mut below) = (vec![0.0; points.len()], 0.0);
    for tied in order.chunk_by(|a, b| a.0 == b.0) {
        let weight: f64 = tied.iter().map(|&(_, index): &(f64, usize)| points[index][2]).sum();
        tied.iter().for_each(|&(_, index)| ranks[index] = (below + weight / 2.0) / total - 0.5);
        below += weight;
    }
    (order.first()?.0 != order.last()?.0).then_some(ranks)
}

/// Numbers from 0 to 1. They are seeded from the data, so that a run can be repeated to the bit.
struct Draws(u64);

impl Draws {
    #[inline]
    fn next(&mut self) -> f64 {
        self.0 = self.0.wrapping_mul(0x5851_F42D_4C95_7F2D).wrapping_add(0x1405_7B7E_F767_814F);
        f64::from((self.0 >> 32) as u32) / 2f64.powi(32)
    }
}

fn thin(points: &[Point]) -> Vec<Point> {
    let seed = points
        .iter()
        .step_by(997)
        .flatten()
        .fold(0, |seed: u64, value| (seed.rotate_left(32) ^ value.to_bits()).wrapping_mul(MIX));
    let mut draws = Draws(seed);
    let drawn = draw_by_weight(points, &mut draws);
    let edges = [0, 1].map(|side| edges(drawn.iter().map(|point| point[side]).collect()));
    // For each cell: its weight, and the point that stands for it.
    let (mut weights, mut chosen) = (vec![0.0; CELLS * CELLS], vec![0; CELLS * CELLS]);
    for (start, points) in (0u32..).step_by(8).zip(points.chunks(8)) {
        let [rows, columns] = [0, 1].map(|side| cells_of(&edges[side], points, side));
        for (index, point) in points.iter().enumerate() {
            let cell = rows[index] * CELLS + columns[index];
            weights[cell] += point[2];
            let is_chosen = draws.next() * weights[cell] <= point[2];
            chosen[cell] = std::hint::select_unpredictable(is_chosen, start + index as u32, chosen[cell]);
        }
    }
    let occupied = weights.into_iter().zip(chosen).filter(|(weight, _)| *weight > 0.0);
    occupied.map(|(weight, index)| [points[index as usize][0], points[index as usize][1], weight]).collect()
}

/// One from each of [`DRAWN`] stretches of equal weight.
fn draw_by_weight(points: &[Point], draws: &mut Draws) -> Vec<Point> {
    let step = points.iter().map(|point| point[2]).sum::<f64>() / DRAWN as f64;
    let (mut drawn, mut passed, mut next) = (Vec::with_capacity(DRAWN), 0.0, draws.next() * step);
    for point in points {
        passed += point[2];
        while next < passed && drawn.len() < DRAWN {
            drawn.push(*point);
            next = (drawn.len() as f64 + draws.next()) * step;
        }
    }
    drawn.resize(DRAWN, points[points.len() - 1]);
    drawn
}

/// The greatest value of each cell.
fn edges(mut drawn: Vec<f64>) -> [f64; CELLS] {
    drawn.sort_unstable_by(f64::total_cmp);
    let edge = |cell: usize| drawn[(cell + 1) * DRAWN / CELLS - 1];
    std::array::from_fn(|cell| {
        // A value that many rows share gets a cell to itself, since its neighbours' ranks are far from its own.
        let starts_a_tie =
            cell + 1 < CELLS && edge(cell + 1) == edge(cell) && (cell == 0 || edge(cell - 1) != edge(cell));
        if starts_a_tie { edge(cell).next_down() } else { edge(cell) }
    })
}

/// Up to eight binary searches in step, so that each need not wait for its own last look.
#[inline]
fn cells_of(edges: &[f64; CELLS], points: &[Point], side: usize) -> [usize; 8] {
    let values: [f64; 8] = std::array::from_fn(|index| points.get(index).map_or(0.0, |point| point[side]));
    let mut cells = [0; 8];
    for half in (0..CELLS.ilog2()).rev().map(|power| 1 << power) {
        for (cell, value) in cells.iter_mut().zip(values) {
            *cell = std::hint::select_unpredictable(
                edges[(*cell + half - 1) % CELLS] < value,
                *cell + half,
                *cell,
            );
        }
    }
    cells
}
