//! From the separators of some whole records to a batch.

use std::borrow::Cow;
use std::sync::Arc;

use fearless_simd::{Level, Simd, dispatch};
use regscore_core::wording::counted;
use regscore_core::{Opt, prefetch, say};

use super::lines::count_lines;
use super::quotes::{Doubts, first_swallowing_quote};
use super::records::{Dialect, unquote};
use super::seams::Parser;
use super::separators::{Marks, Separators};
use crate::batch::{BadCells, Batch, Origin, Sink, number_or_note};
use crate::error::{Error, Result};
use crate::layout::{Layout, Wanted};
use crate::options::Quoting;
use crate::values::digits::{self, Digits};
use crate::values::{Key, Keys, Meaning, NumberFormat, Reading, excerpt, respell_text, respell_untyped};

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
    pub dialect: Dialect,
    pub doubts: Doubts,
    /// In each row, with its name if it has one.
    pub fields: usize,
    pub row_names: RowNames,
    pub refuses_blank_lines: bool,
    pub format: NumberFormat,
    pub layout: Arc<Layout>,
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
    /// Whether a record of nothing but such bytes may have no value in it.
    #[inline(always)]
    fn could_be_blank(&self, byte: u8) -> bool {
        (byte <= b'"') | (byte == self.dialect.delimiter)
    }

    fn wrong_width(&self, fields: usize) -> Error {
        let columns = self.fields - self.row_names.fields();
        let error = Error::new(format!(
            "the row has {}, and the header has {columns}",
            counted(fields as u64, "field")
        ));
        match self.row_names {
            RowNames::Absent if fields == columns + 1 => error
                .hint(say!("Quote any field that holds the delimiter. If every row starts with a name, as R writes them, add ", Opt::RowNames, ".")),
            RowNames::Absent if fields > columns => error.hint(say!("Quote any field that holds the delimiter, or set it with ", Opt::Delimiter, ".")),
            RowNames::Absent => error.hint("Check that the file is whole, and that a field with a line break is quoted."),
            _ => error.hint("The first row has one field more than the header, which was taken for a row name."),
        }
    }
}

impl Parser for Csv {
    type Index = Separators;

    fn index(&self, text: &[u8], is_last: bool) -> (Separators, usize) {
        let separators = Separators::find(text, self.dialect, is_last);
        let whole = separators.whole;
        (separators, whole)
    }

    fn parse(&self, text: &[u8], index: &Separators, batch: &mut Batch, sink: &mut Sink<'_>) -> Result<u64> {
        let swallowing = first_swallowing_quote(text, index);
        let records = || index.marks.iter().map(|marks| u64::from(marks.ends.count_ones())).sum::<u64>();
        let has_doubtful_lines = self.doubts.may_be_text && index.lines > records();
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
            let broken = cells.find_rows(swallowing, has_doubtful_lines).err();
            let rows = cells.rows.len() - usize::from(broken.is_some());
            for wanted in &self.layout.numbers {
                let bad = cells.numbers(wanted, batch.numbers[wanted.slot].room(rows));
                batch.note_numbers(wanted, bad);
            }
            for wanted in &self.layout.keys {
                let bad =
                    batch.keys[wanted.slot].fill(rows, |keys, out| cells.keys(wanted.column, keys, out));
                batch.note_keys(wanted, bad);
            }
            batch.emit(rows, broken, &cells, sink)?;
            cells.keep_unfinished_record();
        }
        Ok(index.lines)
    }

    fn explain(&self, error: Error, record: &[u8]) -> Error {
        self.doubts.with_hints(error, record)
    }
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
    fn find_rows(&mut self, swallowing: Option<usize>, has_doubtful_lines: bool) -> Result<()> {
        let csv = self.csv;
        let could_be_blank = |byte: &u8| csv.could_be_blank(*byte);
        self.rows.clear();
        // Nearly always, every record is as wide as the header and opens with something visible.
        let width = csv.fields as u32;
        let is_regular = |(row, &end): (usize, &u32)| {
            end == (row as u32 + 1) * width
                && !could_be_blank(&self.text[self.starts[row * csv.fields] as usize])
        };
        let needs_checks = swallowing.is_some() || has_doubtful_lines || csv.row_names == RowNames::Quoted;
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
                if !csv.refuses_blank_lines || self.text[end..].trim_ascii_start().is_empty() {
                    continue;
                }
                self.rows.push(first);
                return Err(Error::new(
                    "this blank line may be a missing value, which would shift every later row",
                )
                .hint("Write a missing value as NA, or remove the line."));
            }
            self.rows.push(first);
            if has_doubtful_lines && let Some(error) = csv.doubts.check_lines(record, csv.fields) {
                return Err(error);
            }
            let error = if swallowing.is_some_and(|at| at < end) {
                Error::new(
                    "a quote opens in this record, and closes in the middle of a field on a later line",
                )
                .hint("Close it where its field ends. A quote inside a quoted field is written twice.")
            } else if fields != csv.fields {
                csv.wrong_width(fields)
            } else if csv.row_names == RowNames::Quoted && !record.trim_ascii_start().starts_with(b"\"") {
                csv.wrong_width(fields).hint(say!(
                    "If every row starts with a name, add ",
                    Opt::RowNames,
                    "."
                ))
            } else {
                continue;
            };
            return Err(csv.doubts.with_hints(error, record));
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
        unquote(self.raw(field).trim_ascii(), self.csv.dialect)
    }

    fn fields(&self, column: usize) -> impl Iterator<Item = usize> {
        let offset = column + self.csv.row_names.fields();
        self.rows.iter().map(move |&first| first as usize + offset)
    }

    fn numbers(&self, wanted: &Wanted, out: &mut [f64]) -> BadCells {
        const BLOCK: usize = 128;
        let reading = Reading { format: self.csv.format, ..self.csv.layout.reading(wanted) };
        let mut bad = BadCells::new();
        if wanted.meaning != Meaning::Number {
            // Rows are often in order of time, so a cell is often the same as the one above.
            let mut above: (&[u8], f64) = (b"", f64::NAN);
            for (row, (slot, field)) in out.iter_mut().zip(self.fields(wanted.column)).enumerate() {
                if above.0 != self.raw(field) || above.1.is_nan() {
                    above =
                        (self.raw(field), number_or_note(reading.parse(&self.clean(field)), row, &mut bad));
                }
                *slot = above.1;
            }
            return bad;
        }
        let column = wanted.column + self.csv.row_names.fields();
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
                out[index] = number_or_note(reading.parse(&cell), block * BLOCK + index, &mut bad);
                unread &= unread - 1;
            }
        }
        bad
    }

    /// The digits of each cell that is a plain decimal, perhaps quoted.
    #[inline(always)]
    fn gather<S: Simd>(&self, simd: S, column: usize, rows: &[u32], gathered: &mut [Option<Digits>]) {
        let (text, mark) = (self.text, self.csv.format.plain_mark());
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

    /// A quoted cell is text, whatever it looks like.
    #[inline]
    fn is_quoted(&self, field: usize) -> bool {
        self.raw(field).trim_ascii_start().starts_with(b"\"") && self.csv.dialect.quoting != Quoting::None
    }

    fn keys(&self, column: usize, keys: &mut Keys, out: &mut [Key]) -> BadCells {
        let mut bad = BadCells::new();
        let integers = dispatch!(Level::new(), simd => self.opening_integers(simd, column, keys, out));
        for (row, (slot, field)) in out.iter_mut().zip(self.fields(column)).enumerate() {
            if row < integers && *slot != Key::UNUSED {
                continue;
            }
            *slot = keys.of_cell(self.raw(field), |keys| {
                let (key, fault) = self.key(field, keys);
                let Some(error) = fault else { return Ok(key) };
                bad.push((row, error));
                Err(key)
            });
        }
        bad
    }

    /// Reading an integer is quicker than looking it up. This does so until most cells have been something
    /// else, marks those as [`Key::UNUSED`], and says how far it came.
    #[inline(always)]
    fn opening_integers<S: Simd>(&self, simd: S, column: usize, keys: &mut Keys, out: &mut [Key]) -> usize {
        let mut others = 0;
        for (row, (slot, field)) in out.iter_mut().zip(self.fields(column)).enumerate() {
            let (start, raw) = (self.starts[field] as usize, self.raw(field));
            let end = start + raw.strip_suffix(b"\r").unwrap_or(raw).len();
            if let Some(value) = digits::plain_integer(simd, self.text, start..end) {
                *slot = keys.of_integer(value.into());
            } else if others > 8 + row / 2 {
                return row;
            } else {
                (*slot, others) = (Key::UNUSED, others + 1);
            }
        }
        out.len()
    }

    #[inline]
    fn key(&self, field: usize, keys: &mut Keys) -> (Key, Option<Error>) {
        let text = self.clean(field);
        let fault = if !text.is_ascii() && std::str::from_utf8(&text).is_err() {
            Some(Error::new(format!("{:?} is not UTF-8", excerpt(&text))).hint("Save the file as UTF-8."))
        } else if matches!(text, Cow::Owned(_)) {
            self.csv.doubts.check_field(self.raw(field).trim_ascii())
        } else {
            None
        };
        let key = match &*text {
            [] => Key::NULL,
            text if self.is_quoted(field) => keys.of_text(text),
            text => keys.of_untyped(text),
        };
        (key, fault)
    }
}

impl Origin for Cells<'_> {
    fn cell(&self, row: usize, column: usize) -> Option<String> {
        let field = self.rows[row] as usize + column + self.csv.row_names.fields();
        let text = self.clean(field);
        let respelled = if self.is_quoted(field) { respell_text(&text) } else { respell_untyped(&text) };
        respelled.or_else(|| (!text.is_empty()).then(|| String::from_utf8_lossy(&text).into_owned()))
    }

    fn count_chunk(&self) -> Option<u64> {
        let (mut start, mut rows) = (0, 0);
        for (marks, base) in self.marks.iter().zip((0..).step_by(64)) {
            let mut ends = marks.ends;
            while ends != 0 {
                let end = base + ends.trailing_zeros() as usize;
                match self.text.get(start..end)? {
                    b"" | b"\r" => {}
                    record if record.iter().all(|&byte| self.csv.could_be_blank(byte)) => return None,
                    _ => rows += 1,
                }
                (start, ends) = (end + 1, ends & (ends - 1));
            }
        }
        Some(rows)
    }

    fn line(&self, row: usize) -> Option<u64> {
        Some(count_lines(&self.text[..self.starts[self.rows[row] as usize] as usize]) + 1)
    }
}
