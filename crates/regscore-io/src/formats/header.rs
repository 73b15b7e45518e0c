//! What every format gives before its rows are read.

use std::sync::Arc;

use crate::error::{Error, Result};
use crate::layout::Layout;
use crate::options::ReadOptions;
use crate::source::Source;
use crate::values::Kind;

/// The ways to read one input, the likeliest first. Only text has more than one.
pub(crate) type Candidates = Box<dyn Iterator<Item = Box<dyn Header>>>;

pub(crate) fn only(header: impl Header + 'static) -> Candidates {
    Box::new(std::iter::once(Box::new(header) as Box<dyn Header>))
}

/// One way to read an input.
pub(crate) trait Header {
    fn columns(&self) -> &[(String, Kind)];

    /// A column's values in the first [`crate::OPENING_ROWS`] rows, or in as many as are at hand, each
    /// as its key would read. A file's column that can't be read has none, since it may not be used.
    fn opening(&self, column: usize) -> Result<Vec<Option<String>>>;

    fn open(self: Box<Self>, layout: Arc<Layout>, options: &ReadOptions) -> Result<Source>;

    /// Whether the opening rows are known to be all the rows.
    fn is_whole(&self) -> bool {
        false
    }

    /// Whether a later row may have a column that the opening ones lack.
    fn is_open_ended(&self) -> bool {
        false
    }

    /// False where a column is known, without reading it, to hold more than a few short words.
    fn may_hold_few_words(&self, _column: usize) -> bool {
        true
    }

    /// Whether its names may be a row of data.
    fn may_be_data(&self) -> bool {
        false
    }

    /// Of several candidates that won't do, the error to report is that of the first likely one.
    fn is_likely(&self) -> bool {
        true
    }

    /// Adds what the format knows about why the columns that were sought are not there.
    fn explain(&self, error: Error) -> Error {
        error
    }
}
