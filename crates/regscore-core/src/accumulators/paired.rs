use fearless_simd::{Level, dispatch, prelude::*};

use crate::Block;
use crate::losses::Loss;
use crate::sum::{Sum, root};
use crate::terms::{Lanes, sum_terms};

/// The cost of pairing every two models grows with the square of their number. Beyond this many,
/// each is paired with the first alone.
const MOST_FULLY_PAIRED: usize = 32;
/// Few enough that every model's differences stay in the first-level cache.
const RUN_ROWS: usize = 256;

/// Row-by-row differences in one loss among the models of one target, each less the first.
#[derive(Clone, Debug, PartialEq)]
pub struct Paired {
    pub(crate) loss: Loss,
    /// Their places among the set's models.
    pub(crate) models: Vec<usize>,
    /// For each model after the first.
    pub(crate) differences: Vec<Differences>,
    /// Σw²d·d′ of each of those with each before it, or none at all.
    pub(crate) products: Vec<f64>,
}

/// Σwd, Σw²d and Σw²d². These need no centring: they cancel only where the differences are all
/// alike, and there the interval is a point either way.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Differences(pub [Sum; 3]);

/// How many pairs there are among so many.
pub(crate) fn pairs_among(count: usize) -> usize {
    count * count.saturating_sub(1) / 2
}

/// The three sums of a weighted difference, which is also left in `each`.
macro_rules! sum_differences {
    ($columns:expr, $weights:expr, $each:expr, |$values:pat_param, $w:ident| $difference:expr) => {
        dispatch!(Level::new(), simd => sum_terms(simd, $columns, $weights, $each, #[inline(always)] |$values, $w| {
            let d = $difference;
            [d, d * $w, d * d]
        }))
    };
}

impl Paired {
    /// Unless `is_full`, each model is paired with the first alone.
    pub fn new(loss: Loss, models: Vec<usize>, is_full: bool) -> Self {
        let later = models.len() - 1;
        let products = if is_full && models.len() <= MOST_FULLY_PAIRED { pairs_among(later) } else { 0 };
        Self { loss, models, differences: vec![Differences::default(); later], products: vec![0.0; products] }
    }

    /// One block for each of the set's models.
    pub fn update(&mut self, blocks: &[Block<'_>]) {
        let rows = blocks[self.models[0]].len();
        let held = if self.products.is_empty() { 1 } else { self.differences.len() };
        let (mut first, mut other, mut later) =
            ([0.0; RUN_ROWS], [0.0; RUN_ROWS], vec![[0.0; RUN_ROWS]; held]);
        for start in (0..rows).step_by(RUN_ROWS) {
            let run = |model: usize| blocks[model].slice(start..rows.min(start + RUN_ROWS));
            let base = run(self.models[0]);
            if !self.loss.is_default() {
                self.loss.total(base, &mut first);
            }
            for (index, (&model, differences)) in
                self.models[1..].iter().zip(&mut self.differences).enumerate()
            {
                let (each, errors) =
                    (&mut later[index % held], [base.actual, base.predicted, run(model).predicted]);
                let sums = match self.loss {
                    Loss::Absolute => {
                        sum_differences!(errors, base.weights, each, |[y, old, new], w| ((y - new).abs()
                            - (y - old).abs())
                            * w)
                    }
                    Loss::Squared => sum_differences!(errors, base.weights, each, |[y, old, new], w| (old
                        - new)
                        * ((y - new) + (y - old))
                        * w),
                    loss => {
                        loss.total(run(model), &mut other);
                        // These have their weights already, but spare lanes must have none.
                        let losses = [&first[..base.len()], &other[..base.len()]];
                        sum_differences!(losses, base.weights, each, |[old, new], w| w
                            .simd_gt(0.0)
                            .select(new - old, w))
                    }
                };
                each[base.len()..].fill(0.0);
                differences.0.iter_mut().zip(sums).for_each(|(sum, value)| sum.add(value));
            }
            dispatch!(Level::new(), simd => add_products(simd, &mut self.products, &later));
        }
    }

    pub fn merge(&mut self, other: &Self) {
        for (mine, theirs) in self.differences.iter_mut().zip(&other.differences) {
            mine.0.iter_mut().zip(theirs.0).for_each(|(sum, other)| sum.merge(other));
        }
        self.products.truncate(other.products.len());
        self.products.iter_mut().zip(&other.products).for_each(|(sum, other)| *sum += other);
    }

    /// The standard error of the mean difference between two models on independent rows, given Σw
    /// and Σw². `None` if the two are not paired here.
    pub fn standard_error(&self, models: [usize; 2], weight: f64, squared_weight: f64) -> Option<f64> {
        let [a, b] = models.map(|model| self.models.iter().position(|&known| known == model));
        let (earlier, later) = (a?.min(b?), a?.max(b?));
        let sums = |place: usize| self.differences[place - 1].0.map(Sum::value);
        let [mut total, mut first, mut second] = sums(later);
        if earlier > 0 {
            let product = self.products.get(pairs_among(later - 1) + earlier - 1)?;
            total -= sums(earlier)[0];
            first -= sums(earlier)[1];
            second += sums(earlier)[2] - 2.0 * product;
        }
        let mean = total / weight;
        Some(root(second - 2.0 * mean * first + mean * mean * squared_weight) / weight)
    }
}

#[inline(always)]
fn add_products<S: Simd>(simd: S, products: &mut [f64], columns: &[[f64; RUN_ROWS]]) {
    let mut products = products.iter_mut();
    for (index, column) in columns.iter().enumerate() {
        for (earlier, product) in columns[..index].iter().zip(&mut products) {
            // Several sums, so that no step waits for the one before.
            let mut sums = [Lanes::splat(simd, 0.0); 4];
            for (a, b) in column.as_chunks::<32>().0.iter().zip(earlier.as_chunks::<32>().0) {
                for (sum, start) in sums.iter_mut().zip([0, 8, 16, 24]) {
                    *sum = Lanes::from_slice(simd, &a[start..][..8])
                        .mul_add(Lanes::from_slice(simd, &b[start..][..8]), *sum);
                }
            }
            *product += (sums[0] + sums[1] + (sums[2] + sums[3])).reduce_sum();
        }
    }
}
