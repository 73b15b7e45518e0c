//! From the separators of some whole records to a batch.

use std::borrow::Cow;
use std::sync::Arc;

use fearless_simd::{Level, Simd, dispatch};
use regscore_core::prefetch;
use regscore_core::wording::counted;

use super::digits::{self, Digits};
use super::records::unquote;
use super::separators::{Marks, Separators};
use super::{NumberFormat, Parser, count_lines, excerpt};
use crate::batch::{CellResult, FirstFault};
use crate::{Batch, Error, Key, Keys, Layout, Origin, Result, Sink};

/// Words of 64 bytes in a batch: its text stays in cache while each column passes over it.
const BATCH_WORDS: usize = 512;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum RowNames {
    Absent,
    Quoted,
    Any,
}

impl RowNames {
    pub fn fields(self) -> usize {
        usize::from(self != Self::Absent)
    }
}

pub(super) struct Csv {
    delimiter: u8,
    /// In each row, with its name if it has one.
    pub fields: usize,
    row_names: RowNames,
    pub format: NumberFormat,
    layout: Arc<Layout>,
}

/// The fields of the current batch.
struct Cells<'a> {
    csv: &'a Csv,
    text: &'a [u8],
    marks: &'a [Marks],
    /// Where each field starts, and so one past where the field before it ends.
    starts: Vec<u32>,
    /// For each record, the index in `starts` of the record after it.
    record_ends: Vec<u32>,
    /// For each row, the index in `starts` of its first field.
    rows: Vec<u32>,
}

impl Csv {
    pub fn new(delimiter: u8, columns: usize, row_names: RowNames, layout: Arc<Layout>) -> Self {
        Self {
            delimiter,
            fields: columns + row_names.fields(),
            row_names,
            format: NumberFormat::Unsettled,
            layout,
        }
    }

    fn wrong_width(&self, fields: usize) -> Error {
        let columns = self.fields - self.row_names.fields();
        let error = Error::new(format!(
            "the row has {}, and the header has {columns}",
            counted(fields as u64, "field")
        ));
        match self.row_names {
            RowNames::Absent if fields == columns + 1 => error
                .hint("Quote any field that holds the delimiter. If every row starts with a name, as R writes them, add --row-names."),
            RowNames::Absent if fields > columns => error.hint("Quote any field that holds the delimiter, or set it with --delimiter."),
            RowNames::Absent => error.hint("Check that the file is whole, and that a field with a line break is quoted."),
            _ => error.hint("The first row has one field more than the header, which was taken for a row name."),
        }
    }
}

impl Parser for Csv {
    type Index = Separators;

    fn index(&self, text: &[u8], is_last: bool) -> (Separators, usize) {
        let separators = Separators::find(text, self.delimiter, is_last);
        let whole = separators.whole;
        (separators, whole)
    }

    fn parse(&self, text: &[u8], index: &Separators, batch: &mut Batch, sink: &mut Sink<'_>) -> Result<u64> {
        let swallowing = first_swallowing_quote(text, index);
        let mut cells = Cells {
            csv: self,
            text,
            marks: &index.marks,
            starts: vec![0],
            record_ends: Vec::new(),
            rows: Vec::new(),
        };
        for (number, marks) in index.marks.chunks(BATCH_WORDS).enumerate() {
            cells.extend(marks, number * BATCH_WORDS * 64);
            let mut fault = FirstFault::default();
            fault.note(cells.find_rows(swallowing), None);
            let rows = cells.rows.len() - usize::from(fault.is_some());
            for wanted in &self.layout.numbers {
                fault.note(
                    cells.numbers(wanted.column, batch.numbers[wanted.slot].room(rows)),
                    Some(&wanted.name),
                );
            }
            for wanted in &self.layout.keys {
                fault.note(
                    batch.keys[wanted.slot].fill(rows, |keys, out| cells.keys(wanted.column, keys, out)),
                    Some(&wanted.name),
                );
            }
            batch.emit(rows, fault, &cells, sink)?;
            cells.keep_unfinished_record();
        }
        Ok(index.lines)
    }
}

/// A stray quote at the start of a field swallows the rows up to the next quote. That one then has
/// text after it, which no field of several lines would that was quoted on purpose.
pub(super) fn first_swallowing_quote(text: &[u8], index: &Separators) -> Option<usize> {
    let mut checked = 0;
    index.after_quotes.iter().copied().filter(|&at| at < text.len()).find(|&at| {
        let start = index.last_before(at, |marks| marks.separators).map_or(0, |separator| separator + 1);
        let spans_lines =
            memchr::memchr2(b'\n', b'\r', &text[start.max(std::mem::replace(&mut checked, at))..at])
                .is_some();
        let in_field = |&next: &usize| index.marks[next / 64].separators >> (next % 64) & 1 == 0;
        spans_lines && (at..text.len()).take_while(in_field).any(|next| !text[next].is_ascii_whitespace())
    })
}

/// Gives a bit for each cell that is still to be read.
#[inline(always)]
fn round(gathered: &[Option<Digits>], out: &mut [f64]) -> u128 {
    let mut unread = 0;
    for (index, (slot, digits)) in out.iter_mut().zip(gathered).enumerate() {
        match digits.as_ref().and_then(Digits::value) {
            Some(number) => *slot = number,
            None => unread |= 1 << index,
        }
    }
    unread
}

impl Cells<'_> {
    /// Lists the marked bytes.
    fn extend(&mut self, marks: &[Marks], first_byte: usize) {
        dispatch!(Level::new(), _ => {
            let (fields, records) = marks.iter().fold((0, 0), |(fields, records), marks| {
                (fields + marks.separators.count_ones() as usize, records + marks.ends.count_ones() as usize)
            });
            let before = self.starts.len();
            self.starts.resize(before + fields + 16, 0);
            match fields / marks.len() {
                0..=3 => self.list::<5>(marks, first_byte, before),
                4..=7 => self.list::<9>(marks, first_byte, before),
                8..=10 => self.list::<12>(marks, first_byte, before),
                _ => self.list::<16>(marks, first_byte, before),
            }
            self.starts.truncate(before + fields);
            self.find_record_ends(before, records);
        });
    }

    /// Each word writes `STEP` entries, a little more than it usually has, and keeps those that
    /// count: a loop of varying length would be mispredicted each time.
    #[inline(always)]
    fn list<const STEP: usize>(&mut self, marks: &[Marks], first_byte: usize, mut listed: usize) {
        let (text, starts) = (self.text, &mut self.starts[..]);
        for (number, &Marks { separators, .. }) in marks.iter().enumerate() {
            let base = first_byte + 64 * number;
            prefetch(text.as_ptr().wrapping_add(base));
            let (first, mut bits, mut next) = (base as u32 + 1, separators, listed);
            loop {
                for start in &mut starts[next..next + STEP] {
                    *start = bits.trailing_zeros() + first;
                    bits &= bits.wrapping_sub(1);
                }
                next += STEP;
                if bits == 0 {
                    break;
                }
            }
            listed += separators.count_ones() as usize;
        }
    }

    /// There are `count` of them, among the entries of `starts` from `first_new` on.
    fn find_record_ends(&mut self, first_new: usize, count: usize) {
        let (marks, starts) = (self.marks, &self.starts[..]);
        let ends_record = |at: usize| marks[at / 64].ends >> (at % 64) & 1 == 1;
        let follows_record =
            |&field: &usize| starts.get(field).is_some_and(|&start| ends_record(start as usize - 1));
        // If one ends wherever the header's width says, that accounts for all of them.
        let expected = (1..=count).map(|record| record * self.csv.fields);
        self.record_ends.clear();
        if expected.clone().all(|field| follows_record(&field)) {
            self.record_ends.extend(expected.map(|field| field as u32));
        } else {
            self.record_ends
                .extend((first_new..starts.len()).filter(follows_record).map(|field| field as u32));
        }
    }

    fn keep_unfinished_record(&mut self) {
        self.starts.drain(..self.record_ends.last().map_or(0, |&end| end as usize));
    }

    /// Passes over blank records, and stops at the first that can't be a row, listing it last.
    fn find_rows(&mut self, swallowing: Option<usize>) -> CellResult {
        let csv = self.csv;
        let could_be_blank = |byte: &u8| (*byte <= b'"') | (*byte == csv.delimiter);
        self.rows.clear();
        // Nearly always, every record is as wide as the header and opens with something visible.
        let width = csv.fields as u32;
        let is_regular = |(row, &end): (usize, &u32)| {
            end == (row as u32 + 1) * width
                && !could_be_blank(&self.text[self.starts[row * csv.fields] as usize])
        };
        let needs_checks = swallowing.is_some() || csv.row_names == RowNames::Quoted;
        if !needs_checks && self.record_ends.iter().enumerate().all(is_regular) {
            self.rows.extend((0..self.record_ends.len() as u32).map(|row| row * width));
            return Ok(());
        }
        let mut next = 0;
        for &end in &self.record_ends {
            let (first, fields) = (next, (end - next) as usize);
            next = end;
            let (start, end) = (self.starts[first as usize] as usize, self.starts[end as usize] as usize - 1);
            let record = &self.text[start..end];
            if record.iter().all(could_be_blank)
                && (0..fields).all(|field| self.clean(first as usize + field).trim_ascii().is_empty())
            {
                continue;
            }
            self.rows.push(first);
            let error = if swallowing.is_some_and(|at| at < end) {
                Error::new(
                    "a quote opens in this record, and closes in the middle of a field on a later line",
                )
                .hint("Close it where its field ends. A quote inside a quoted field is written twice.")
            } else if fields != csv.fields {
                csv.wrong_width(fields)
            } else if csv.row_names == RowNames::Quoted && !record.trim_ascii_start().starts_with(b"\"") {
                csv.wrong_width(fields).hint("If every row starts with a name, add --row-names.")
            } else {
                continue;
            };
            return Err((self.rows.len() - 1, error));
        }
        Ok(())
    }

    #[inline(always)]
    fn raw(&self, field: usize) -> &[u8] {
        &self.text[self.starts[field] as usize..self.starts[field + 1] as usize - 1]
    }

    /// Without padding or quotes.
    #[inline]
    fn clean(&self, field: usize) -> Cow<'_, [u8]> {
        unquote(self.raw(field).trim_ascii(), self.csv.delimiter)
    }

    fn fields(&self, column: usize) -> impl Iterator<Item = usize> {
        let offset = column + self.csv.row_names.fields();
        self.rows.iter().map(move |&first| first as usize + offset)
    }

    fn numbers(&self, column: usize, out: &mut [f64]) -> CellResult {
        const BLOCK: usize = 128;
        let (format, column) = (self.csv.format, column + self.csv.row_names.fields());
        let mut gathered = [None; BLOCK];
        for (block, (out, rows)) in out.chunks_mut(BLOCK).zip(self.rows.chunks(BLOCK)).enumerate() {
            // A row that is listed only to be refused may not have this column.
            let rows = &rows[..out.len()];
            let mut unread = dispatch!(Level::new(), simd => {
                self.gather(simd, column, rows, &mut gathered);
                round(&gathered, out)
            });
            while unread != 0 {
                let index = unread.trailing_zeros() as usize;
                let cell = self.clean(rows[index] as usize + column);
                out[index] = format.parse(&cell).map_err(|error| (block * BLOCK + index, error))?;
                unread &= unread - 1;
            }
        }
        Ok(())
    }

    /// The digits of each cell that is a plain decimal, perhaps quoted.
    #[inline(always)]
    fn gather<S: Simd>(&self, simd: S, column: usize, rows: &[u32], gathered: &mut [Option<Digits>]) {
        let (text, mark) = (self.text, self.csv.format.mark().symbol());
        let starts = self.starts.get(column..).unwrap_or_default();
        for (digits, &field) in gathered.iter_mut().zip(rows) {
            let (start, end) = (starts[field as usize] as usize, starts[field as usize + 1] as usize - 1);
            let bare = match text[start..end] {
                [.., b'0'..=u8::MAX] => start..end,
                [b'"', .., b'"'] => start + 1..end - 1,
                [b'"', .., b'"', b'\r'] => start + 1..end - 2,
                [.., b'\r'] => start..end - 1,
                _ => start..end,
            };
            *digits = digits::gather(simd, text, bare, mark);
        }
    }

    fn keys(&self, column: usize, keys: &mut Keys, out: &mut [Key]) -> CellResult {
        for (row, (slot, field)) in out.iter_mut().zip(self.fields(column)).enumerate() {
            let text = self.clean(field);
            if !text.is_ascii() && std::str::from_utf8(&text).is_err() {
                return Err((
                    row,
                    Error::new(format!("{:?} is not UTF-8", excerpt(&text))).hint("Save the file as UTF-8."),
                ));
            }
            *slot = if text.is_empty() { Key::NULL } else { keys.of_text(&text) };
        }
        Ok(())
    }
}

impl Origin for Cells<'_> {
    fn cell(&self, row: usize, column: usize) -> Option<String> {
        let text = self.clean(self.rows[row] as usize + column + self.csv.row_names.fields());
        (!text.is_empty()).then(|| String::from_utf8_lossy(&text).into_owned())
    }

    fn line(&self, row: usize) -> Option<u64> {
        Some(count_lines(&self.text[..self.starts[self.rows[row] as usize] as usize]) + 1)
    }
}
