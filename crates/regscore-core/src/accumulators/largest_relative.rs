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
    pub(crate) fn update(&mut self, run: Block<'_>, total: f64, total_before: f64) {
        if total <= total_before {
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
