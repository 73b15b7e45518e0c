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
    /// For each of the two columns, the address to fetch from while its first row is summed.
    pub(crate) ahead: [usize; 2],
}

impl<'a> Block<'a> {
    /// # Panics
    /// If the lengths differ.
    pub fn new(actual: &'a [f64], predicted: &'a [f64]) -> Self {
        assert_eq!(actual.len(), predicted.len(), "each actual needs one prediction");
        let ahead = [actual, predicted].map(|column| column.as_ptr().wrapping_add(KERNEL_ROWS).addr());
        Self { actual, predicted, weights: None, ahead }
    }

    /// The addresses that the next actuals and predictions will be copied from, if the columns are
    /// buffers. The kernels fetch them as they work, so that arithmetic and memory overlap.
    pub fn followed_by(self, addresses: [Option<usize>; 2]) -> Self {
        Self { ahead: [0, 1].map(|column| addresses[column].unwrap_or(self.ahead[column])), ..self }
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
            ahead: self.ahead.map(|address| address.wrapping_add(size_of::<f64>() * rows.start)),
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
}
