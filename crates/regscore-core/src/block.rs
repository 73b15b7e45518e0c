/// Rows that a kernel takes at once. Both of its passes over them stay in the first-level cache.
pub(crate) const KERNEL_ROWS: usize = 1024;

/// Rows to score, as columns of equal length.
///
/// Every value must be finite and every weight positive: which rows to skip or refuse is the
/// caller's decision. With anything else the metrics mean nothing.
#[derive(Clone, Copy, Debug)]
pub struct Block<'a> {
    pub(crate) actual: &'a [f64],
    pub(crate) predicted: &'a [f64],
    pub(crate) weights: Option<&'a [f64]>,
}

impl<'a> Block<'a> {
    /// # Panics
    /// If the lengths differ.
    pub fn new(actual: &'a [f64], predicted: &'a [f64]) -> Self {
        assert_eq!(actual.len(), predicted.len(), "each actual needs one prediction");
        Self { actual, predicted, weights: None }
    }

    /// # Panics
    /// If there is not one weight a row.
    pub fn weighted(self, weights: impl Into<Option<&'a [f64]>>) -> Self {
        let weights = weights.into();
        assert!(weights.is_none_or(|weights| weights.len() == self.len()), "each row needs one weight");
        Self { weights, ..self }
    }

    pub fn len(&self) -> usize {
        self.actual.len()
    }

    pub fn is_empty(&self) -> bool {
        self.actual.is_empty()
    }

    pub fn slice(&self, rows: std::ops::Range<usize>) -> Self {
        Self {
            actual: &self.actual[rows.clone()],
            predicted: &self.predicted[rows.clone()],
            weights: self.weights.map(|weights| &weights[rows]),
        }
    }

    /// The same rows in non-empty pieces of at most [`KERNEL_ROWS`].
    pub(crate) fn pieces(self) -> impl Iterator<Item = Block<'a>> {
        (0..self.len())
            .step_by(KERNEL_ROWS)
            .map(move |start| self.slice(start..self.len().min(start + KERNEL_ROWS)))
    }

    /// Calls `visit(actual, predicted, weight)`. Without weights the 1 is a constant that folds away.
    #[inline(always)]
    pub(crate) fn for_each(self, mut visit: impl FnMut(f64, f64, f64)) {
        let pairs = self.actual.iter().zip(self.predicted);
        match self.weights {
            None => {
                for (&y, &p) in pairs {
                    visit(y, p, 1.0);
                }
            }
            Some(weights) => {
                for ((&y, &p), &w) in pairs.zip(weights) {
                    visit(y, p, w);
                }
            }
        }
    }
}
