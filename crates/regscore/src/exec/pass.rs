use regscore_io::{Batch, Columns, Origin, Result, Selection};

/// What one pass over some inputs makes of their rows.
pub(crate) trait Pass: Sync {
    /// What is particular to one input.
    type Binding: Send + Sync;
    /// The work on one chunk, under way and then done.
    type Fold;
    type Partial: Send;
    type Total: Send;

    /// It may be tried on several lines that could be the header, so it must have no effects.
    fn bind(&self, input: usize, columns: &Columns) -> Result<(Selection, Self::Binding)>;
    /// For a pass that must know where a chunk lies before it is read: the rows of the inputs that
    /// have one lane are counted through.
    fn lane(&self, _input: usize) -> Option<usize> {
        None
    }
    fn start(&self, binding: &Self::Binding, extent: Extent) -> Self::Fold;
    fn take(&self, fold: &mut Self::Fold, batch: &Batch, origin: &dyn Origin) -> Result<()>;
    /// The batch has no rows now, but still has the texts of its keys.
    fn finish(&self, fold: Self::Fold, batch: &Batch) -> Result<Self::Partial>;
    /// In chunk order, and under a lock, so it should be quick.
    fn commit(&self, total: &mut Self::Total, partial: Self::Partial, place: &Place) -> Result<()>;
    /// For work that a commit has queued. Called after each chunk, with no lock held.
    fn after_commit(&self) -> Result<()> {
        Ok(())
    }
}

/// What is known of a chunk's rows before they are read.
#[derive(Clone, Copy)]
pub(crate) struct Extent {
    /// The rows before it in its lane, if it has one.
    pub position: Option<u64>,
    pub rows: Option<u64>,
}

/// Where a chunk came from.
#[derive(Clone, Copy)]
pub(crate) struct Place {
    pub input: usize,
    pub rows_before: u64,
    pub opening_hash: u64,
    pub fetches: bool,
}
