//! What every format gives before its rows are read.

use std::sync::Arc;

use regscore_core::advice::Proposal;
use regscore_core::{Opt, say};

use crate::error::{Error, Result};
use crate::layout::Layout;
use crate::options::ReadOptions;
use crate::source::Source;
use crate::values::Kind;

/// The ways to read one input, the likeliest first. Only text and workbooks have more than one.
pub(crate) type Candidates = Box<dyn Iterator<Item = Box<dyn Header>>>;

pub(crate) fn only(header: impl Header + 'static) -> Candidates {
    Box::new(std::iter::once(Box::new(header) as Box<dyn Header>))
}

/// One of several tables in a file. The columns that are sought must be in just one.
#[derive(Clone, PartialEq, Eq)]
pub(crate) enum Part {
    Sheet(String),
    /// Those of a JSON object that have this many values, and the names of those that have not.
    Arrays(usize, String),
}

struct InPart(Part, Box<dyn Header>);

impl Part {
    pub fn of(self, header: Box<dyn Header>) -> Box<dyn Header> {
        Box::new(InPart(self, header))
    }

    /// The error for a file in which another has the columns too.
    pub fn beside(&self, other: &Self) -> Error {
        match (self, other) {
            (Self::Sheet(first), Self::Sheet(second)) => Error::new(format!(
                "the sheets {first:?} and {second:?} both have the columns"
            ))
            .hint(say!("Name the one to score, as in: ", Proposal::adding([Opt::Sheet.with_text(first)]))),
            _ => Error::new("arrays of several lengths may be the ones to score").hint(say!(
                "Name them with ",
                Opt::Actual,
                " and ",
                Opt::Predicted,
                "."
            )),
        }
    }
}

impl Header for InPart {
    fn columns(&self) -> &[(String, Kind)] {
        self.1.columns()
    }

    fn opening(&self, column: usize) -> Result<Vec<Option<String>>> {
        self.1.opening(column)
    }

    fn open(self: Box<Self>, layout: Arc<Layout>, options: &ReadOptions) -> Result<Source> {
        let mut source = self.1.open(layout, options)?;
        source.description = match self.0 {
            Part::Sheet(name) => format!("a workbook, sheet {name:?}"),
            Part::Arrays(..) => "a JSON object of arrays".into(),
        };
        Ok(source)
    }

    fn is_whole(&self) -> bool {
        self.1.is_whole()
    }

    fn may_be_data(&self) -> bool {
        self.1.may_be_data()
    }

    fn is_likely(&self) -> bool {
        self.1.is_likely()
    }

    fn part(&self) -> Option<&Part> {
        Some(&self.0)
    }

    fn explain(&self, error: Error) -> Error {
        match &self.0 {
            Part::Sheet(name) => error.hint(say!(
                format!("That is of the sheet {name:?}. Name another with "),
                Opt::Sheet,
                "."
            )),
            Part::Arrays(_, others) if others.is_empty() => error,
            Part::Arrays(length, others) => {
                error.hint(format!("Those arrays have {length} values, but {others}."))
            }
        }
    }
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

    fn part(&self) -> Option<&Part> {
        None
    }

    /// Adds what the format knows about why the columns that were sought are not there.
    fn explain(&self, error: Error) -> Error {
        error
    }
}
