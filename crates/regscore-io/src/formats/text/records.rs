//! CSV through the library: the opening records, and any field with quotes inside it.

use std::borrow::Cow;
use std::cell::RefCell;

use csv_core::{ReadFieldResult, Reader, ReaderBuilder};

use crate::options::Quoting;

pub(super) const MAX_COLUMNS: usize = 1_000_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Dialect {
    pub delimiter: u8,
    pub quoting: Quoting,
}

pub(super) struct Record {
    pub fields: Vec<Vec<u8>>,
    pub starts_with_quote: bool,
    /// Just past its line end.
    pub end: usize,
}

impl Record {
    pub fn is_blank(&self) -> bool {
        self.fields.iter().all(|field| field.trim_ascii().is_empty())
    }
}

thread_local! {
    /// Building a reader fills a table, which takes longer than a small file does to read.
    static SPARE: RefCell<Vec<(Dialect, Box<Reader>)>> = const { RefCell::new(Vec::new()) };
}

/// A reader that goes back among the spares.
struct Borrowed {
    dialect: Dialect,
    reader: Option<Box<Reader>>,
}

impl Borrowed {
    fn new(dialect: Dialect) -> Self {
        let spare = SPARE.with_borrow_mut(|spare| {
            let found = spare.iter().position(|(built_for, _)| *built_for == dialect)?;
            Some(spare.swap_remove(found).1)
        });
        let mut reader = spare.unwrap_or_else(|| {
            let escape = (dialect.quoting == Quoting::Backslash).then_some(b'\\');
            Box::new(
                ReaderBuilder::new()
                    .delimiter(dialect.delimiter)
                    .quoting(dialect.quoting != Quoting::None)
                    .escape(escape)
                    .build(),
            )
        });
        reader.reset();
        Self { dialect, reader: Some(reader) }
    }

    fn get(&mut self) -> &mut Reader {
        self.reader.as_mut().expect("it is taken only on drop")
    }
}

impl Drop for Borrowed {
    fn drop(&mut self) {
        SPARE.with_borrow_mut(|spare| spare.extend(self.reader.take().map(|reader| (self.dialect, reader))));
    }
}

/// Empty lines are passed over.
pub(super) struct Records<'a> {
    reader: Borrowed,
    text: &'a [u8],
    at: usize,
}

impl<'a> Records<'a> {
    pub fn new(text: &'a [u8], dialect: Dialect) -> Self {
        Self { reader: Borrowed::new(dialect), text, at: 0 }
    }
}

/// Reads one field into `field`: the bytes used, and whether it ends its record, or `None` at the end.
fn read_field(reader: &mut Reader, text: &[u8], field: &mut Vec<u8>) -> (usize, Option<bool>) {
    let (mut used, mut buffer) = (0, [0; 256]);
    loop {
        let (outcome, read, written) = reader.read_field(&text[used..], &mut buffer);
        used += read;
        field.extend_from_slice(&buffer[..written]);
        match outcome {
            ReadFieldResult::InputEmpty | ReadFieldResult::OutputFull => {}
            ReadFieldResult::Field { record_end } => return (used, Some(record_end)),
            ReadFieldResult::End => return (used, None),
        }
    }
}

impl Iterator for Records<'_> {
    type Item = Record;

    fn next(&mut self) -> Option<Record> {
        let starts_with_quote = self.text[self.at..].trim_ascii_start().starts_with(b"\"");
        let mut fields = Vec::new();
        loop {
            let mut field = Vec::new();
            let (used, ends_record) = read_field(self.reader.get(), &self.text[self.at..], &mut field);
            self.at += used;
            // No header is this wide, and a line of nothing but separators must not fill the memory.
            if fields.len() <= MAX_COLUMNS + 1 {
                fields.push(field);
            }
            if ends_record? {
                let feed_follows =
                    self.text[..self.at].ends_with(b"\r") && self.text[self.at..].starts_with(b"\n");
                return Some(Record { fields, starts_with_quote, end: self.at + usize::from(feed_follows) });
            }
        }
    }
}

/// One field's text without its quotes.
#[inline]
pub(super) fn unquote(field: &[u8], dialect: Dialect) -> Cow<'_, [u8]> {
    match field {
        _ if dialect.quoting == Quoting::None => field.into(),
        [b'"', inner @ .., b'"'] if !inner.iter().any(|byte| matches!(byte, b'"' | b'\\')) => inner.into(),
        [b'"', ..] => {
            let mut text = Vec::new();
            read_field(Borrowed::new(dialect).get(), field, &mut text);
            text.into()
        }
        _ => field.into(),
    }
}
