//! Quotes that may not mean what they seem to. Read the wrong way, one swallows the rows up to the next.

use regscore_core::{Opt, say};

use super::records::Dialect;
use super::separators::Separators;
use crate::error::Error;
use crate::options::Quoting;

/// The style of some opening text: doubled quotes, unless only backslashes make sense of it.
pub(super) fn style_of(text: &[u8], delimiter: u8, is_whole: bool) -> Quoting {
    let is_clean = |quoting| {
        let index = Separators::find(text, Dialect { delimiter, quoting }, true);
        let has_text_after_quote =
            index.after_quotes.iter().any(|&at| text.get(at).is_some_and(|byte| !byte.is_ascii_whitespace()));
        !has_text_after_quote && (!is_whole || index.whole == text.len())
    };
    if has_backslashed_quote(text) && !is_clean(Quoting::Double) && is_clean(Quoting::Backslash) {
        Quoting::Backslash
    } else {
        Quoting::Double
    }
}

fn has_backslashed_quote(text: &[u8]) -> bool {
    memchr::memmem::find(text, br#"\""#).is_some()
}

/// A stray quote at the start of a field swallows the rows up to the next quote. That one then has
/// text after it, which no field of several lines would that was quoted on purpose.
pub(super) fn first_swallowing_quote(text: &[u8], index: &Separators) -> Option<usize> {
    let mut checked = 0;
    for &at in index.after_quotes.iter().filter(|&&at| at < text.len()) {
        let start = index.last_before(at, |marks| marks.separators).map_or(0, |separator| separator + 1);
        let spans_lines = memchr::memchr2(b'\n', b'\r', &text[start.max(checked)..at]).is_some();
        checked = at;
        let in_field = |&next: &usize| index.marks[next / 64].separators >> (next % 64) & 1 == 0;
        if spans_lines && (at..text.len()).take_while(in_field).any(|next| !text[next].is_ascii_whitespace())
        {
            return Some(at);
        }
    }
    None
}

/// How to doubt a file's quotes, where the user has not said how it quotes.
#[derive(Clone, Copy)]
pub(super) struct Doubts {
    /// Many writers of tab files never quote, and leave a quote in a cell as it is.
    pub may_be_text: bool,
    pub may_be_backslashed: bool,
}

impl Doubts {
    pub fn new(dialect: Dialect, is_given: bool) -> Self {
        Self {
            may_be_text: !is_given && dialect.delimiter == b'\t',
            may_be_backslashed: !is_given && dialect.quoting == Quoting::Double,
        }
    }

    /// An error if a record of several lines is as good read as a row on each.
    pub fn check_lines(self, record: &[u8], fields: usize) -> Option<Error> {
        let mut lines = record.split(|byte| matches!(byte, b'\n' | b'\r')).filter(|line| !line.is_empty());
        let count = lines.clone().count();
        let is_row = |line: &[u8]| memchr::memchr_iter(b'\t', line).count() + 1 == fields;
        (self.may_be_text && count > 1 && lines.all(is_row)).then(|| {
            Error::new(format!(
                "a quote opens in this record and takes in {count} lines, each of which is as wide as a row"
            ))
            .hint(say!(
                "If quotes are plain text in this file, add ",
                Opt::Quote.with_text("none"),
                ". If that is one field, add ",
                Opt::Quote.with_text("double")
            ))
        })
    }

    /// An error if a quoted field would lose a quote that a backslash was meant to keep.
    pub fn check_field(self, field: &[u8]) -> Option<Error> {
        let [b'"', inner @ .., _] = field else { return None };
        let is_lone = |at: usize| inner.get(at + 2) != Some(&b'"');
        (self.may_be_backslashed && memchr::memmem::find_iter(inner, br#"\""#).any(is_lone))
            .then(|| self.with_hints(Error::new("a quote closes in the middle of the field"), field))
    }

    /// Adds the styles in which this text might have been read better.
    pub fn with_hints(self, mut error: Error, text: &[u8]) -> Error {
        if self.may_be_backslashed && has_backslashed_quote(text) {
            error = error.hint(say!(
                r#"If a quote in a field is written \", as by Spark, add "#,
                Opt::Quote.with_text("backslash")
            ));
        }
        if self.may_be_backslashed && text.contains(&b'"') {
            error =
                error.hint(say!("If quotes are plain text in this file, add ", Opt::Quote.with_text("none")));
        }
        error
    }
}
