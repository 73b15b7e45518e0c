use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use arrow_array::{ArrayRef, RecordBatchReader};
use arrow_schema::Schema;

use crate::error::Result;

/// Another library's data frame, which is asked for the columns in use and no others. They may take
/// time to convert or compute, and some may not convert at all.
pub trait Frame: Send {
    /// Every column. One that Arrow can't hold may be given the null type.
    fn schema(&self) -> Result<Schema>;

    /// The first rows of one column, in any chunks: this many, unless the frame has fewer.
    fn opening(&self, column: usize, rows: usize) -> Result<Vec<ArrayRef>>;

    /// False for one that is used up as it is read.
    fn can_be_read_again(&self) -> bool {
        true
    }

    /// Every row of these columns, which ascend, under their names in the schema.
    fn read(&self, columns: &[usize]) -> Result<Box<dyn RecordBatchReader + Send>>;
}

/// One that several scans may read, in turn.
#[derive(Clone)]
pub(crate) struct SharedFrame(Arc<Mutex<dyn Frame>>);

impl SharedFrame {
    pub fn new(frame: impl Frame + 'static) -> Self {
        Self(Arc::new(Mutex::new(frame)))
    }

    pub fn get(&self) -> MutexGuard<'_, dyn Frame + 'static> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
