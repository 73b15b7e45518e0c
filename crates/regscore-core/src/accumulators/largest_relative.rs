use super::Moments;
use crate::Block;

/// The row that adds most to the MAPE, wherever it adds more than all the others together.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct LargestRelative {
    /// Its w·|e/y|.
    pub(crate) term: f64,
    pub(crate) actual: f64,
    pub(crate) predicted: f64,
}

impl LargestRelative {
    /// Such a row lies in a run whose total is more than that of all rows before, so few runs are searched.
    pub(crate) fn update(&mut self, run: Block<'_>, of_run: &Moments, before: &Moments) {
        let (total, absolute) = (of_run.relative_error.value(), of_run.absolute_error.value());
        // It shows in the run's sums too: a tiny actual lifts the MAPE over the WAPE, and a huge miss is much of the MAE.
        let shows = total * of_run.absolute_actual.value() > 1.5 * absolute * of_run.weight()
            || of_run.largest_error * of_run.weight() > 0.1 * absolute * of_run.rows as f64;
        if total <= before.relative_error.value() || !shows {
            return;
        }
        for (row, (&actual, &predicted)) in run.actual.iter().zip(run.predicted).enumerate() {
            let error = run.weights.map_or(1.0, |weights| weights[row]) * (actual - predicted).abs();
            if error > 0.5 * total * actual.abs() && actual != 0.0 {
                self.merge(&Self { term: error / actual.abs(), actual, predicted });
            }
        }
    }

    pub(crate) fn merge(&mut self, other: &Self) {
        if other.term > self.term {
            *self = *other;
        }
    }
}
