//! How to read, where an input leaves that open.

use crate::store::Mapping;
use crate::values::DecimalMark;

#[derive(Clone, Debug)]
pub struct ReadOptions {
    pub delimiter: Option<u8>,
    pub decimal: Option<DecimalMark>,
    pub quoting: Option<Quoting>,
    /// The first record is data, and the columns are `1`, `2` and so on.
    pub no_header: bool,
    /// Rows start with a name for which the header has no field.
    pub row_names: bool,
    /// Rows are paired by position, so a blank line in a file of one column may be a missing value.
    pub counts_positions: bool,
    /// Of a workbook, in place of the one that has the columns.
    pub sheet: Option<String>,
    /// More spellings of a missing number or date. One that is a number matches by its value.
    pub missing: Vec<String>,
    /// Keep what a file says about the range of its values, for a [`crate::Sieve`].
    pub statistics: bool,
    /// Without it, files are read by positioned reads.
    pub mapping: Option<Mapping>,
    /// The size to aim for in a columnar chunk.
    pub chunk_rows: usize,
    /// The size to aim for in a chunk of text.
    pub chunk_bytes: usize,
}

/// How a quote is written inside a quoted field.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Quoting {
    Double,
    /// As Spark does.
    Backslash,
    /// No field is quoted, and a quote is text like any other.
    None,
}

impl Default for ReadOptions {
    fn default() -> Self {
        Self {
            delimiter: None,
            decimal: None,
            quoting: None,
            no_header: false,
            row_names: false,
            counts_positions: false,
            sheet: None,
            missing: Vec::new(),
            statistics: false,
            mapping: None,
            chunk_rows: 1 << 20,
            chunk_bytes: 1 << 21,
        }
    }
}

impl ReadOptions {
    /// A delimiter as people type it: one character, `tab` or `\t`.
    pub fn parse_delimiter(text: &str) -> Result<u8, String> {
        match text.as_bytes() {
            b"tab" | b"\\t" => Ok(b'\t'),
            b"space" => Ok(b' '),
            [byte] if !matches!(byte, b'"' | b'\n' | b'\r' | 0) => Ok(*byte),
            _ => Err("a delimiter is one ASCII character other than a quote, or the word tab".into()),
        }
    }
}

impl Quoting {
    pub fn name(self) -> &'static str {
        match self {
            Self::Double => "double",
            Self::Backslash => "backslash",
            Self::None => "none",
        }
    }
}

impl std::str::FromStr for Quoting {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let mut styles = [Self::Double, Self::Backslash, Self::None].into_iter();
        styles
            .find(|style| style.name().eq_ignore_ascii_case(text))
            .ok_or("the styles are double, backslash and none".into())
    }
}
