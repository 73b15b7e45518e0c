//! CSV through the library: the opening records, and any field with quotes inside it.

use std::borrow::Cow;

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

/// Empty lines are passed over.
pub(super) struct Records<'a> {
    reader: Reader,
    text: &'a [u8],
    at: usize,
}

impl<'a> Records<'a> {
    pub fn new(text: &'a [u8], delimiter: u8) -> Self {
        Self { reader: ReaderBuilder::new().delimiter(delimiter).build(), text, at: 0 }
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
            let (used, ends_record) = read_field(&mut self.reader, &self.text[self.at..], &mut field);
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
    thread_local! {
        // Building a reader fills a table, which takes far longer than a field does.
        static READER: std::cell::RefCell<Option<(u8, Reader)>> = const { std::cell::RefCell::new(None) };
    }
    match field {
        [b'"', inner @ .., b'"'] if !inner.contains(&b'"') => inner.into(),
        [b'"', ..] => READER.with_borrow_mut(|cached| {
            cached.take_if(|(built_for, _)| *built_for != delimiter);
            let (_, reader) =
                cached.get_or_insert_with(|| (delimiter, ReaderBuilder::new().delimiter(delimiter).build()));
            reader.reset();
            let mut text = Vec::new();
            read_field(reader, field, &mut text);
            text.into()
        }),
        _ => field.into(),
    }
}
