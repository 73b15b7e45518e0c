//! Settles, once a file, what CSV leaves open: the delimiter, which record is the header, whether
//! rows start with a name, and the decimal mark.

use std::sync::Arc;

use super::count_lines;
use super::csv::{Csv, RowNames, first_swallowing_quote};
use super::number::{NumberFormat, is_missing};
use super::records::{Record, Records};
use super::separators::Separators;
use crate::columns::Kind;
use crate::source::Request;
use crate::{Error, Layout, Result};

/// The header is the first of this many records in which the columns are found.
const HEADER_RECORDS: usize = 20;
const DELIMITERS: [u8; 4] = *b",;\t|";
pub(super) const MAX_COLUMNS: usize = 1_000_000;

/// A record that may be the header, if this is the delimiter.
struct Candidate<'a> {
    delimiter: u8,
    header: Record,
    /// The opening text after it.
    rest: &'a [u8],
}

/// The parser, what it reads, and where the rows start.
pub(super) fn settle(
    text: &[u8],
    is_whole: bool,
    request: &mut Request<'_, '_>,
) -> Result<(Csv, Arc<Layout>, usize)> {
    let (declared, body) =
        excel_declaration(text).map_or((None, text), |(delimiter, body)| (Some(delimiter), body));
    let mut first_error: Option<(bool, Error)> = None;
    for candidate in candidates(body, request.options.delimiter.or(declared)) {
        let row_names = candidate.row_names(request.options.row_names);
        match candidate.bind(row_names, request) {
            Ok(layout) => {
                check_quotes(&text[..text.len() - candidate.rest.len()], candidate.delimiter)?;
                let mut parser =
                    Csv::new(candidate.delimiter, candidate.header.fields.len(), row_names, layout.clone());
                // The last record of an opening part may be cut short.
                let rows = candidate.rows().take_while(|row| is_whole || row.end < candidate.rest.len());
                let cells = rows.filter(|row| row.fields.len() == parser.fields).flat_map(|row| {
                    layout
                        .numbers
                        .iter()
                        .map(|wanted| row.fields[wanted.column + row_names.fields()].clone())
                        .collect::<Vec<_>>()
                });
                parser.format = NumberFormat::settle(request.options.decimal, cells);
                return Ok((parser, layout, text.len() - candidate.rest.len()));
            }
            Err(error) => {
                // The error to report is about the first record that looks like a header.
                let is_likely = candidate.looks_like_header();
                if first_error.as_ref().is_none_or(|(was_likely, _)| is_likely && !was_likely) {
                    first_error = Some((is_likely, candidate.explain(error, text)));
                }
            }
        }
    }
    Err(first_error.map_or_else(
        || Error::new("the file has no header").hint("Check the step that wrote it."),
        |(_, error)| error,
    ))
}

/// The library reads past a stray quote in a header without a word, and takes rows for a name.
fn check_quotes(through_header: &[u8], delimiter: u8) -> Result<()> {
    let index = Separators::find(through_header, delimiter, true);
    let unclosed = Some(index.whole).filter(|&whole| whole < through_header.len());
    let Some(at) = first_swallowing_quote(through_header, &index).or(unclosed) else { return Ok(()) };
    let record = index.last_before(at, |marks| marks.ends).map_or(0, |end| end + 1);
    Err(Error::new("a quote opens in the header, and does not close where its field ends")
        .hint("Close it. A quote inside a quoted field is written twice.")
        .at(None, count_lines(&through_header[..record]) + 1))
}

/// Excel's `sep=;` line.
fn excel_declaration(text: &[u8]) -> Option<(u8, &[u8])> {
    let end = memchr::memchr2(b'\n', b'\r', text)?;
    let line = text[..end].strip_prefix(b"\"").unwrap_or(&text[..end]);
    match line.split_at_checked(4)? {
        (word, [delimiter, rest @ ..])
            if word.eq_ignore_ascii_case(b"sep=")
                && rest.iter().all(|byte| byte == delimiter || *byte == b'"') =>
        {
            Some((*delimiter, &text[end..])).filter(|_| delimiter.is_ascii() && *delimiter != b'"')
        }
        _ => None,
    }
}

/// Record by record, each with every delimiter. A space comes last, and only where the next record
/// agrees, since a title is full of them.
fn candidates(text: &[u8], given: Option<u8>) -> impl Iterator<Item = Candidate<'_>> {
    let with = move |delimiter: u8| {
        let records = Records::new(text, delimiter).filter(|record| !record.is_blank()).take(HEADER_RECORDS);
        records.map(move |header| Candidate { delimiter, rest: &text[header.end..], header })
    };
    let present = DELIMITERS
        .into_iter()
        .filter(move |&delimiter| delimiter == b',' || memchr::memchr(delimiter, text).is_some());
    let delimiters: Vec<u8> = given.map_or_else(|| present.collect(), |given| vec![given]);
    let mut readers: Vec<_> = delimiters.into_iter().map(with).collect();
    let turns = readers.len();
    let spaced = given
        .is_none()
        .then_some(b' ')
        .into_iter()
        .flat_map(with)
        .take(1)
        .map(Candidate::without_comment_sign)
        // In columns that are lined up, each further space would be a field, and would shift the rest.
        .filter(|candidate| candidate.header.fields.iter().skip(1).all(|name| !name.is_empty()))
        .filter(|candidate| candidate.looks_like_header());
    (0..HEADER_RECORDS * turns).filter_map(move |turn| readers[turn % turns].next()).chain(spaced)
}

impl Candidate<'_> {
    fn rows(&self) -> impl Iterator<Item = Record> {
        Records::new(self.rest, self.delimiter).filter(|record| !record.is_blank())
    }

    /// NumPy's `savetxt` puts `# ` before the header.
    fn without_comment_sign(mut self) -> Self {
        let is_one_longer =
            self.rows().next().is_some_and(|row| row.fields.len() + 1 == self.header.fields.len());
        if is_one_longer && self.header.fields[0] == b"#" {
            self.header.fields.remove(0);
        }
        self
    }

    /// R writes a name before each row, and no field for it in the header. A stray extra field looks
    /// the same, so without the option each name must be quoted, as R's are.
    fn row_names(&self, asked: bool) -> RowNames {
        let one_longer = |row: &Record| row.fields.len() == self.header.fields.len() + 1;
        let ends_in_value = |row: Record| row.fields.last().is_some_and(|last| !last.trim_ascii().is_empty());
        match self.rows().next().filter(one_longer) {
            Some(_) if asked => RowNames::Any,
            Some(first) if first.starts_with_quote && self.rows().any(ends_in_value) => RowNames::Quoted,
            _ => RowNames::Absent,
        }
    }

    fn bind(&self, row_names: RowNames, request: &mut Request<'_, '_>) -> Result<Arc<Layout>> {
        if self.header.fields.len() > MAX_COLUMNS {
            return Err(
                Error::new("the header has more than a million columns").hint("Look for missing line ends.")
            );
        }
        let name = |field: &Vec<u8>| {
            String::from_utf8_lossy(&super::records::unquote(field.trim_ascii(), 0)).into_owned()
        };
        let columns: Vec<_> = self.header.fields.iter().map(|field| (name(field), Kind::Untyped)).collect();
        request.bind(&columns, &|column| {
            let mut cells =
                self.rows().filter_map(|row| row.fields.get(column + row_names.fields()).map(name));
            cells.find(|cell| !is_missing(cell.as_bytes()))
        })
    }

    /// A header that came out as one field is at fault itself, whatever columns were sought in it.
    fn explain(&self, error: Error, text: &[u8]) -> Error {
        let [only] = &self.header.fields[..] else { return error };
        check_quotes(&text[..text.len() - self.rest.len()], self.delimiter).err().unwrap_or_else(|| {
            error.hint(format!(
                "If {:?} is several names, say what parts them with --delimiter.",
                super::excerpt(only)
            ))
        })
    }

    /// Whether it has names, and about as many as the next record has fields.
    fn looks_like_header(&self) -> bool {
        let width = self.header.fields.len();
        let named = self.header.fields.iter().filter(|field| !field.trim_ascii().is_empty());
        let has_words = named.clone().any(|field| !super::looks_like_number(field));
        let fits = self.rows().next().is_none_or(|row| (width..=width + 1).contains(&row.fields.len()));
        named.count() >= 2 && has_words && fits
    }
}
