use serde::Serialize;

use super::Accumulator;
use super::buckets::{Buckets, LeadingBits, bits, bounds};
use crate::Block;

/// The errors, binned by the size of the prediction.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct PredictionBins(pub(crate) Buckets<LeadingBits<1024, 0>, 8, 7>);

/// Rows with neighbouring predictions. Means are weighted.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Bin {
    pub rows: u64,
    /// The mean prediction.
    pub predicted: f64,
    pub mean_residual: f64,
    pub mae: f64,
    pub rmse: f64,
    /// Bounds on the predictions.
    pub from: f64,
    pub to: f64,
    #[serde(skip)]
    pub weight: f64,
    #[serde(skip)]
    squared_weight: f64,
}

impl Accumulator for PredictionBins {
    fn update(&mut self, block: Block<'_>) {
        self.0.update(
            block,
            |_, p| bits(p),
            #[inline(always)]
            |y, p, w| [w * p, w * (y - p), w * (y - p).abs(), w * (y - p) * (y - p), 1.0, w, w * w, 0.0],
        );
    }

    fn merge(&mut self, other: &Self) {
        self.0.merge(&other.0);
    }
}

impl PredictionBins {
    /// Every occupied bin, from the lowest predictions up.
    pub fn bins(&self) -> Vec<Bin> {
        let bin = |(key, [predicted, error, absolute, squared, rows, weight, squared_weight, _]): (
            u64,
            [f64; 8],
        )| {
            let (from, to) = bounds(key, self.0.level());
            Bin {
                rows: rows as u64,
                predicted: (predicted / weight).max(from).min(to),
                mean_residual: error / weight,
                mae: absolute / weight,
                rmse: (squared / weight).sqrt(),
                from,
                to,
                weight,
                squared_weight,
            }
        };
        self.0.by_value().into_iter().map(bin).collect()
    }
}

impl Bin {
    /// Joins ascending bins into at most `count` groups of about equal weight.
    pub fn group(bins: &[Bin], count: usize) -> Vec<Bin> {
        let mut remaining: f64 = bins.iter().map(|bin| bin.weight).sum();
        let mut groups: Vec<Bin> = Vec::new();
        for bin in bins {
            let unopened = count.saturating_sub(groups.len());
            // The target is shared out anew each time, so one heavy bin does not use up the groups.
            let has_room = |group: &Bin| {
                unopened == 0
                    || group.weight + bin.weight / 2.0 <= (remaining + group.weight) / (unopened + 1) as f64
            };
            match groups.last_mut() {
                Some(group) if has_room(group) => *group = group.join(bin),
                _ => groups.push(*bin),
            }
            remaining -= bin.weight;
        }
        groups
    }

    pub(crate) fn join(&self, higher: &Bin) -> Bin {
        let weight = self.weight + higher.weight;
        let mean = |low: f64, high: f64| low + (high - low) * (higher.weight / weight);
        Bin {
            rows: self.rows + higher.rows,
            predicted: mean(self.predicted, higher.predicted),
            mean_residual: mean(self.mean_residual, higher.mean_residual),
            mae: mean(self.mae, higher.mae),
            rmse: mean(self.rmse.powi(2), higher.rmse.powi(2)).max(0.0).sqrt(),
            from: self.from,
            to: higher.to,
            weight,
            squared_weight: self.squared_weight + higher.squared_weight,
        }
    }

    /// The variance of the residuals about their own mean.
    pub fn variance(&self) -> f64 {
        (self.rmse.powi(2) - self.mean_residual.powi(2)).max(0.0)
    }

    /// Kish's count.
    pub(crate) fn effective_rows(&self) -> f64 {
        self.weight * self.weight / self.squared_weight
    }
}
