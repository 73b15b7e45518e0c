//! The plain mean of each metric over several targets, as scikit-learn takes it over outputs.

use super::Report;
use crate::value::finite;
use crate::{Metric, Value};

#[derive(Clone, Debug)]
pub struct TargetMean {
    pub set: String,
    /// One model of each target.
    pub predicted: Vec<String>,
    /// In the order of a result's. One that any target lacks is undefined, for that target's reason.
    pub metrics: Vec<(Metric, Value)>,
}

impl Report {
    /// For each set, one for the first model of every target, one for the second, and so on. There
    /// are none for one target, or where some have more models than others.
    pub fn target_means(&self) -> Vec<TargetMean> {
        let (targets, mut means) = (self.settings.targets(), Vec::new());
        if targets.len() < 2 || targets.iter().any(|models| models.len() != targets[0].len()) {
            return means;
        }
        for (set, place) in self.sets().flat_map(|set| (0..targets[0].len()).map(move |place| (set, place))) {
            let results: Vec<_> = targets.iter().map(|models| &set[models[place]]).collect();
            let mean = |index: usize| {
                let total: Value = results.iter().map(|result| result.measurements[index].value).sum();
                finite(total? / results.len() as f64)
            };
            let metrics = results[0].measurements.iter().enumerate();
            means.push(TargetMean {
                set: set[0].set.clone(),
                predicted: results.iter().map(|result| result.predicted.clone()).collect(),
                metrics: metrics.map(|(index, measured)| (measured.metric.clone(), mean(index))).collect(),
            });
        }
        means
    }
}
