use super::Accumulator;
use super::buckets::{Buckets, LeadingBits, bits, bounds};
use crate::Block;

/// The weight of the signed residuals, by size. Exact up to 2,048 distinct values.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ResidualHistogram(pub(crate) Buckets<LeadingBits<2048, 0>, 1>);

impl Accumulator for ResidualHistogram {
    fn update(&mut self, block: Block<'_>) {
        self.0.update(block, |y, p| bits(y - p), |_, _, w| [w]);
    }

    fn merge(&mut self, other: &Self) {
        self.0.merge(&other.0);
    }
}

impl ResidualHistogram {
    pub fn distribution(&self) -> Distribution {
        let buckets = self.0.by_value();
        let total: f64 = buckets.iter().map(|(_, [weight])| weight).sum();
        let mut below = 0.0;
        let step = |(key, [weight]): (u64, [f64; 1])| {
            let (from, to) = bounds(key, self.0.level());
            let start = below / total;
            below += weight;
            // In practice the bucket at zero holds only exact hits.
            Step { from, to: if key == 0 { 0.0 } else { to }, start, end: below / total }
        };
        Distribution { steps: buckets.into_iter().map(step).collect(), exact: self.0.level() == 0 }
    }
}

/// The residuals' distribution, taken as even within each bucket.
#[derive(Clone, Debug, PartialEq)]
pub struct Distribution {
    steps: Vec<Step>,
    /// Whether every bucket holds a single value.
    pub exact: bool,
}

/// Values `from..=to` hold the shares `start..end` of the weight.
#[derive(Clone, Copy, Debug, PartialEq)]
struct Step {
    from: f64,
    to: f64,
    start: f64,
    end: f64,
}

impl Distribution {
    /// The least residual with `share` of the weight at or below it. NaN if there are no rows.
    pub fn quantile(&self, share: f64) -> f64 {
        let index = self.steps.partition_point(|step| step.end < share);
        self.steps.get(index).or(self.steps.last()).map_or(f64::NAN, |step| {
            let along = (share - step.start) / (step.end - step.start);
            step.from + (step.to - step.from) * if along > 0.0 { along.min(1.0) } else { 0.0 }
        })
    }

    /// The share of the weight strictly below `residual`.
    pub fn share_below(&self, residual: f64) -> f64 {
        match self.steps.get(self.steps.partition_point(|step| step.to < residual)) {
            None => 1.0,
            Some(step) if residual <= step.from => step.start,
            Some(step) => {
                step.start + (step.end - step.start) * (residual - step.from) / (step.to - step.from)
            }
        }
    }
}
