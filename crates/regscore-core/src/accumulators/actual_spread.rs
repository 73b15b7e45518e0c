use super::Accumulator;
use super::buckets::{Buckets, LeadingBits, bits};
use super::median::EXACT_ROWS;
use crate::Block;
use crate::sum::Sum;
use crate::value::{Undefined, Value, finite};

/// Each bucket's weight and weighted total. The loss of a constant is linear in the actuals on either
/// side of it, so only the bucket that holds the constant is inexact.
type Sketch = Buckets<LeadingBits<8192, 0>, 2>;

/// The actuals, for the loss of always predicting their quantile, which D² divides by: each of them up
/// to 100,000 rows, and a sketch beyond.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ActualSpread {
    /// (y, weight); empty once there is a sketch.
    pub(crate) actuals: Vec<(f64, f64)>,
    pub(crate) sketch: Option<Sketch>,
}

impl Accumulator for ActualSpread {
    fn update(&mut self, block: Block<'_>) {
        if self.is_exact() && self.actuals.len() + block.len() <= EXACT_ROWS {
            let weights = block.weights.unwrap_or_default().iter().copied().chain(std::iter::repeat(1.0));
            self.actuals.extend(block.actual.iter().copied().zip(weights));
        } else {
            self.sketch().update(block, |y, _| bits(y), |y, _, w| [w, w * y]);
        }
    }

    fn merge(&mut self, other: &Self) {
        self.actuals.extend_from_slice(&other.actuals);
        if let Some(other) = &other.sketch {
            self.sketch().merge(other);
        } else if !self.is_exact() || self.actuals.len() > EXACT_ROWS {
            self.sketch();
        }
    }
}

impl ActualSpread {
    pub fn is_exact(&self) -> bool {
        self.sketch.is_none()
    }

    /// With every row so far.
    fn sketch(&mut self) -> &mut Sketch {
        let (actuals, weights): (Vec<_>, Vec<_>) = std::mem::take(&mut self.actuals).into_iter().unzip();
        let sketch = self.sketch.get_or_insert_default();
        sketch.update(
            Block::new(&actuals, &actuals).weighted(&weights[..]),
            |y, _| bits(y),
            |y, _, w| [w, w * y],
        );
        sketch
    }

    /// The mean pinball loss of the best constant, which is the actuals' own quantile.
    pub fn least_pinball(&self, quantile: f64) -> Value {
        let mut actuals = self.actuals.clone();
        actuals.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
        if let Some(sketch) = &self.sketch {
            // While no bucket has been widened, its key is its one value.
            let mean = |key, [weight, total]: [f64; 2]| {
                if sketch.level() == 0 { f64::from_bits(key) } else { total / weight }
            };
            actuals.extend(sketch.by_value().into_iter().map(|(key, sums)| (mean(key, sums), sums[0])));
        }
        let (all, mut below) = (finite(actuals.iter().map(|actual| actual.1).sum())?, 0.0);
        let reached = actuals.iter().find(|(_, weight)| {
            below += weight;
            below >= quantile * all
        });
        let best = reached.or(actuals.last()).ok_or(Undefined::NoRows)?.0;
        let mut total = Sum::default();
        for (actual, weight) in actuals {
            total.add(weight * (quantile * (actual - best)).max((quantile - 1.0) * (actual - best)));
        }
        finite(total.value() / all)
    }
}
