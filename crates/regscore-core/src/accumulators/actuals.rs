use fearless_simd::{Level, dispatch};

use super::Accumulator;
use crate::Block;

/// Fewer rows than this may have the same actuals by chance.
const FEWEST_ROWS: u64 = 30;
const OPENING_ROWS: usize = 64;

/// Enough of some rows' actuals to tell whether other rows have the same ones, in any order. That
/// is how predictions of several models for one test set show themselves.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Actuals {
    pub(crate) rows: u64,
    /// The wrapping sum of each value's hash.
    pub(crate) digest: u64,
    pub(crate) first_hash: u64,
    /// One byte of the hash of each of the first values.
    pub(crate) opening: Vec<u8>,
}

/// Saved states hold sums of this, so it must never change. Its products are of 32 bits by 32, which
/// every vector unit has. It is of the nearest 32-bit float, as which another model may have saved the value.
#[inline(always)]
fn hash(value: f64) -> u64 {
    let bits = (value as f32 + 0.0).to_bits();
    let mixed = (bits ^ bits >> 15).wrapping_mul(0x2C1B_3C6D);
    u64::from(mixed ^ mixed >> 13 ^ 0x396C_FEB8) * u64::from(mixed.rotate_left(16) | 1)
}

/// The same for the same actuals in any order, and with `ids` only if each id has the same one.
/// Those of several runs of rows add up, wrapping.
pub fn row_digest(actuals: &[f64], ids: Option<&[u64]>) -> u64 {
    dispatch!(Level::new(), _ => match ids {
        None => actuals.iter().map(|&value| hash(value)).fold(0, u64::wrapping_add),
        Some(ids) => actuals.iter().zip(ids).map(|(&value, id)| hash(value) ^ id).fold(0, u64::wrapping_add),
    })
}

impl Accumulator for Actuals {
    fn update(&mut self, block: Block<'_>) {
        let values = block.actual;
        if self.rows == 0 && !values.is_empty() {
            self.first_hash = hash(values[0]);
        }
        let room = OPENING_ROWS.saturating_sub(self.opening.len());
        self.opening.extend(values.iter().take(room).map(|&value| (hash(value) >> 28) as u8));
        self.digest = self.digest.wrapping_add(row_digest(values, None));
        self.rows += values.len() as u64;
    }

    fn merge(&mut self, later: &Self) {
        if self.rows == 0 {
            self.first_hash = later.first_hash;
        }
        let room = OPENING_ROWS.saturating_sub(self.opening.len());
        self.opening.extend(later.opening.iter().take(room));
        self.digest = self.digest.wrapping_add(later.digest);
        self.rows += later.rows;
    }
}

impl Actuals {
    pub fn rows(&self) -> u64 {
        self.rows
    }

    /// The indices of each group of two or more that have the same actuals, or all but a few, and not
    /// by chance.
    pub fn alike(all: &[&Self]) -> Vec<Vec<usize>> {
        let mut order: Vec<_> = (0..all.len()).filter(|&index| all[index].is_telling()).collect();
        order.sort_by_key(|&index| (all[index].rows, all[index].digest, &all[index].opening));
        let mut groups = Vec::new();
        for of_one_size in order.chunk_by(|&a, &b| all[a].rows == all[b].rows) {
            let pairs = (of_one_size.len() * (of_one_size.len() - 1) / 2) as f64;
            for same in
                of_one_size.chunk_by(|&a, &b| all[a].digest == all[b].digest).filter(|same| same.len() > 1)
            {
                let outcomes = same.iter().map(|&index| all[index].likely_outcomes()).fold(0.0, f64::max);
                if outcomes > 1000.0 * pairs {
                    groups.push(same.to_vec());
                } else if all[same[0]].opening_varies() {
                    // Few distinct values often have the same counts by chance, but seldom the same order.
                    groups.extend(same.chunk_by(|&a, &b| all[a].opening == all[b].opening).map(Vec::from));
                }
            }
        }
        groups.retain(|group| group.len() > 1);
        if groups.is_empty() {
            // One model may lack a few rows, as where some of its predictions are missing.
            order.sort_by_key(|&index| (all[index].first_hash, all[index].rows));
            let runs = order.chunk_by(|&a, &b| all[a].is_nearly(all[b]));
            groups.extend(runs.filter(|run| run.len() > 1).map(Vec::from));
        }

        groups.iter_mut().for_each(|group| group.sort_unstable());
        groups.sort_unstable();
        groups
    }

    /// Whether these rows start as the others do but for gaps, and are about as many. Windows that
    /// slide over one series start with other values, and so are not.
    fn is_nearly(&self, longer: &Self) -> bool {
        const RUN: usize = 4;
        if self.first_hash != longer.first_hash || self.rows < longer.rows - longer.rows / 10 {
            return false;
        }
        let runs = self.opening.windows(RUN);
        let shared = runs.clone().filter(|&run| longer.opening.windows(RUN).any(|other| other == run));
        // Sorted counts have few values, and so the same runs by chance.
        self.distinct_opening() >= 20 && 2 * shared.count() > runs.len()
    }

    fn distinct_opening(&self) -> usize {
        let mut values = self.opening.clone();
        values.sort_unstable();
        values.dedup();
        values.len()
    }

    fn is_telling(&self) -> bool {
        let is_constant = self.digest == self.first_hash.wrapping_mul(self.rows);
        self.rows >= FEWEST_ROWS && !is_constant
    }

    /// About how many different tallies so many rows of such values are likely to have: the count of
    /// each value but the last varies by the root of the rows.
    fn likely_outcomes(&self) -> f64 {
        (self.rows as f64).sqrt().powi(self.distinct_opening() as i32 - 1)
    }

    fn opening_varies(&self) -> bool {
        self.opening.windows(2).filter(|pair| pair[0] != pair[1]).count() >= 8
    }
}
