use std::fmt::{self, Display};

use regscore_core::Message;
use regscore_core::advice::{Methods, Spelling};

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The data or the options can't be used as they are.
    Invalid,
    /// The system refused, or the path is not there.
    System(std::io::ErrorKind),
    /// The file is damaged or cut short.
    Damaged,
    Cancelled,
    /// A fault of regscore's own.
    Bug,
}

/// What went wrong, where, and what to try. Its text may hold text from the data, and it displays
/// options as the methods of the Rust builders.
#[derive(Clone, Debug)]
pub struct Error(Box<Details>);

#[derive(Clone, Debug)]
struct Details {
    kind: ErrorKind,
    file: Option<String>,
    row: Option<u64>,
    line: Option<u64>,
    column: Option<String>,
    cause: Message,
    hints: Vec<Message>,
}

impl Error {
    pub fn new(cause: impl Into<Message>) -> Self {
        let (file, row, line, column, hints) = Default::default();
        Self(Box::new(Details {
            kind: ErrorKind::Invalid,
            file,
            row,
            line,
            column,
            cause: cause.into(),
            hints,
        }))
    }

    pub fn cancelled() -> Self {
        Self::new("the run was cancelled").with(|details| details.kind = ErrorKind::Cancelled)
    }

    /// A failure to write some output.
    pub fn writing(error: &std::io::Error) -> Self {
        Self::new(format!("it can't be written: {}", plainly(error)))
            .with(|details| details.kind = ErrorKind::System(error.kind()))
    }

    /// What a store or a network did, which says nothing about the data.
    #[cfg(feature = "cloud")]
    pub(crate) fn of_system(kind: std::io::ErrorKind, cause: impl Into<Message>) -> Self {
        Self::new(cause).with(|details| details.kind = ErrorKind::System(kind))
    }

    pub(crate) fn damaged(detail: impl Display) -> Self {
        Self::new(format!("the file is damaged or cut short ({detail})"))
            .hint("Check that it was written and copied to the end.")
            .with(|details| details.kind = ErrorKind::Damaged)
    }

    pub(crate) fn bug(detail: String) -> Self {
        Self::new(format!("regscore has a bug: {detail}"))
            .hint("The input is not at fault. Please report this, with the options that you used.")
            .with(|details| details.kind = ErrorKind::Bug)
    }

    pub fn out_of_memory() -> Self {
        Self::new("there is not enough memory")
            .with(|details| details.kind = ErrorKind::System(std::io::ErrorKind::OutOfMemory))
    }

    /// A line of advice, after any that it has.
    pub fn hint(self, hint: impl Into<Message>) -> Self {
        self.with(|details| details.hints.push(hint.into()))
    }

    /// Keeps a file that is named already.
    pub fn in_file(self, file: &str) -> Self {
        self.with(|details| _ = details.file.get_or_insert_with(|| file.into()))
    }

    pub fn in_column(self, column: &str) -> Self {
        self.with(|details| details.column = Some(column.into()))
    }

    /// From 1, within the chunk until [`Self::after`] places that.
    pub fn at(self, row: impl Into<Option<u64>>, line: impl Into<Option<u64>>) -> Self {
        self.with(|details| (details.row, details.line) = (row.into(), line.into()))
    }

    /// The same error in a chunk that follows this many rows and lines of its file. One that names its
    /// file has its place there already.
    pub fn after(self, rows: u64, lines: u64) -> Self {
        if self.0.file.is_some() {
            return self;
        }
        self.with(|details| {
            details.row = details.row.map(|row| row + rows);
            details.line = details.line.map(|line| line + lines);
        })
    }

    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// The place and the cause.
    pub fn headline(&self, spelling: &dyn Spelling) -> String {
        let Details { file, row, line, column, .. } = &*self.0;
        let cause = self.0.cause.spelled(spelling);
        let position = match (row, line) {
            (Some(row), Some(line)) => Some(format!("line {line} (row {row})")),
            (Some(row), None) => Some(format!("row {row}")),
            (None, line) => line.map(|line| format!("line {line}")),
        };
        let place: Vec<_> = [file.clone(), position, column.as_ref().map(|name| format!("column {name:?}"))]
            .into_iter()
            .flatten()
            .collect();
        if place.is_empty() { cause } else { format!("{}: {cause}", place.join(", ")) }
    }

    pub fn hints(&self, spelling: &dyn Spelling) -> Vec<String> {
        self.0.hints.iter().map(|hint| hint.spelled(spelling)).collect()
    }

    /// The headline and then each hint, a line each.
    pub fn spelled(&self, spelling: &dyn Spelling) -> String {
        [vec![self.headline(spelling)], self.hints(spelling)].concat().join("\n")
    }

    fn with(mut self, change: impl FnOnce(&mut Details)) -> Self {
        change(&mut self.0);
        self
    }
}

impl Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.spelled(&Methods))
    }
}

impl std::error::Error for Error {}

impl From<std::io::Error> for Error {
    fn from(error: std::io::Error) -> Self {
        let error = match error.downcast::<Self>() {
            Ok(own) => return own,
            Err(error) => error,
        };
        if error.kind() == std::io::ErrorKind::OutOfMemory {
            return Self::out_of_memory();
        }
        // Decompressors and short reads speak through this type too, but without a system code.
        if error.raw_os_error().is_none() {
            return Self::damaged(error);
        }
        Self::new(plainly(&error)).with(|details| details.kind = ErrorKind::System(error.kind()))
    }
}

/// The system's words, without its error number.
fn plainly(error: &std::io::Error) -> String {
    error.to_string().split(" (os error").next().unwrap_or_default().to_lowercase()
}

impl From<parquet::errors::ParquetError> for Error {
    fn from(error: parquet::errors::ParquetError) -> Self {
        match error {
            parquet::errors::ParquetError::External(inner) => match inner.downcast::<Self>() {
                Ok(own) => *own,
                Err(other) => {
                    other.downcast::<std::io::Error>().map_or_else(Self::damaged, |error| Self::from(*error))
                }
            },
            other => Self::damaged(other),
        }
    }
}

impl From<Message> for Error {
    fn from(cause: Message) -> Self {
        Self::new(cause)
    }
}

impl From<arrow_schema::ArrowError> for Error {
    fn from(error: arrow_schema::ArrowError) -> Self {
        Self::damaged(error)
    }
}
