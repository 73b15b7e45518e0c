//! CSV through the library: the opening records, and any field with quotes inside it.

use std::borrow::Cow;
use std::cell::RefCell;

use csv_core::{ReadFieldResult, Reader, ReaderBuilder};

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
    static SPARE: RefCell<Vec<(u8, Box<Reader>)>> = const { RefCell::new(Vec::new()) };
}

/// A reader that goes back among the spares.
struct Borrowed {
    delimiter: u8,
    reader: Option<Box<Reader>>,
}

impl Borrowed {
    fn new(delimiter: u8) -> Self {
        let spare = SPARE.with_borrow_mut(|spare| {
            let found = spare.iter().position(|(built_for, _)| *built_for == delimiter)?;
            Some(spare.swap_remove(found).1)
        });
        let mut reader = spare.unwrap_or_else(|| Box::new(ReaderBuilder::new().delimiter(delimiter).build()));
        reader.reset();
        Self { delimiter, reader: Some(reader) }
    }

    fn get(&mut self) -> &mut Reader {
        self.reader.as_mut().expect("it is taken only on drop")
    }
}

impl Drop for Borrowed {
    fn drop(&mut self) {
        SPARE
            .with_borrow_mut(|spare| spare.extend(self.reader.take().map(|reader| (self.delimiter, reader))));
    }
}

/// Empty lines are passed over.
pub(super) struct Records<'a> {
    reader: Borrowed,
    text: &'a [u8],
    at: usize,
}

impl<'a> Records<'a> {
    pub fn new(text: &'a [u8], delimiter: u8) -> Self {
        Self { reader: Borrowed::new(delimiter), text, at: 0 }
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
            if fields.len() <= super::dialect::MAX_COLUMNS + 1 {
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
pub(super) fn unquote(field: &[u8], delimiter: u8) -> Cow<'_, [u8]> {
    match field {
        [b'"', inner @ .., b'"'] if !inner.contains(&b'"') => inner.into(),
        [b'"', ..] => {
            let mut text = Vec::new();
            read_field(Borrowed::new(delimiter).get(), field, &mut text);
            text.into()
        }
        _ => field.into(),
    }
}
