//! Settles, once a file, what CSV leaves open: the delimiter, the quotes, which record is the header,
//! whether rows start with a name, and the decimal mark.

use std::cell::OnceCell;
use std::rc::Rc;
use std::sync::Arc;

use regscore_core::{Opt, say};

use super::aligned::{Aligned, lies_over_other_cells, place_before_squeezing, squeezed};
use super::blocks::Opening;
use super::csv::{Csv, RowNames};
use super::lines::count_lines;
use super::quotes::{Doubts, first_swallowing_quote, style_of};
use super::records::{Dialect, MAX_COLUMNS, Record, Records, unquote};
use super::seams::chunks;
use super::separators::Separators;
use crate::error::{Error, Result};
use crate::formats::header::{Candidates, Header};
use crate::layout::Layout;
use crate::options::{Quoting, ReadOptions};
use crate::source::Source;
use crate::values::{Kind, Meaning, NumberFormat, OPENING_ROWS, excerpt, looks_like_number};

/// The header is the first of this many records in which the columns are found.
const HEADER_RECORDS: usize = 20;
const DELIMITERS: [u8; 4] = *b",;\t|";

/// A record that may be the header, if this is the dialect.
struct Candidate {
    opening: Rc<Opening>,
    /// For aligned text: the opening as it was, before it was squeezed.
    unsqueezed: Option<Rc<Opening>>,
    dialect: Dialect,
    doubts: Doubts,
    columns: Vec<(String, Kind)>,
    /// Where in the opening text the records start, and where the rows do.
    body: usize,
    rows_start: usize,
    row_names: RowNames,
    opening_rows: OnceCell<Vec<Record>>,
}

/// Those below any lines that start with `#` come first. NumPy's `savetxt` writes its header as the
/// last of those, and a header may also start so.
pub(super) fn candidates(opening: Opening, options: &ReadOptions) -> Candidates {
    let opening = Rc::new(opening);
    let (declared, top) =
        excel_declaration(&opening.text).map_or((None, 0), |(delimiter, end)| (Some(delimiter), end));
    let from = |body| candidates_from(opening.clone(), body, options.delimiter.or(declared), options.clone());
    let (mut last_comment, mut body) = (top, top);
    for line in opening.text[top..].split_inclusive(|&byte| byte == b'\n') {
        // With no header to tell by, `#1` may as well be an id.
        match line {
            [b'#', next, ..] if !options.no_header || next.is_ascii_whitespace() => last_comment = body,
            _ if body > top && line.trim_ascii().is_empty() => {}
            _ => break,
        }
        body += line.len();
    }
    let found: Box<dyn Iterator<Item = Candidate>> = if body == top || options.no_header {
        from(body)
    } else {
        let has_names = |header: &Candidate| {
            header.columns.iter().all(|(name, _)| !looks_like_number(name.as_bytes())) || header.is_likely()
        };
        Box::new(from(body).filter(has_names).chain(from(last_comment)).chain(from(top)))
    };
    Box::new(found.map(|candidate| Box::new(candidate) as Box<dyn Header>))
}

/// Each record in turn as the header of text that is lined up with spaces.
fn aligned_headers(
    opening: Rc<Opening>,
    body: usize,
    options: ReadOptions,
) -> impl Iterator<Item = Candidate> {
    let of_squeezed = move || {
        let (text, body) = (squeezed(&opening.text), squeezed(&opening.text[..body]).len());
        let is_aligned = text.len() < opening.text.len();
        let found = headers(Rc::new(opening.read_as(text.into())), body, b' ', options);
        let aligned = move |header: Candidate| {
            let mut header = Candidate { unsqueezed: Some(opening.clone()), ..header.without_comment_sign() };
            // As pandas and R print a table, with its index under no name.
            if header.first_width() == Some(header.columns.len() + 1) && header.lies_over_other_cells(0) {
                header.row_names = RowNames::Any;
            }
            header
        };
        found.take(if is_aligned { HEADER_RECORDS } else { 0 }).map(aligned)
    };
    // Most files never come to this.
    std::iter::once_with(of_squeezed).flatten()
}

/// Record by record, each with every delimiter. A space comes last, and only where the next record
/// agrees, since a title is full of them.
fn candidates_from(
    opening: Rc<Opening>,
    body: usize,
    given: Option<u8>,
    options: ReadOptions,
) -> Box<dyn Iterator<Item = Candidate>> {
    let is_present =
        |&delimiter: &u8| delimiter == b',' || memchr::memchr(delimiter, &opening.text).is_some();
    let delimiters: Vec<u8> =
        given.map_or_else(|| DELIMITERS.into_iter().filter(is_present).collect(), |given| vec![given]);
    let with = |delimiter: u8| headers(opening.clone(), body, delimiter, options.clone());

    let spaced = with(b' ').take(usize::from(given.is_none())).map(Candidate::without_comment_sign);
    let aligned = aligned_headers(opening.clone(), body, options.clone()).take(if given.is_none() {
        HEADER_RECORDS
    } else {
        0
    });
    if options.no_header {
        // No name can show the delimiter. A comma is the likeliest to be something else: a decimal mark.
        let (commas, others) = delimiters.split_at(1);
        let firsts =
            others.iter().flat_map(|&delimiter| with(delimiter).next()).filter(Candidate::has_agreeing_rows);
        let (parted, single): (Vec<_>, Vec<_>) =
            with(commas[0]).take(1).partition(|first| first.columns.len() > 1);
        let spaced = spaced.filter(|candidate| candidate.has_agreeing_rows() && !candidate.is_aligned());
        let aligned = aligned.take(1).filter(Candidate::has_agreeing_rows);
        Box::new(
            firsts
                .chain(parted)
                .chain(spaced)
                .chain(aligned)
                .chain(single)
                .collect::<Vec<_>>()
                .into_iter()
                .take(1),
        )
    } else {
        let mut readers: Vec<_> = delimiters.iter().map(|&delimiter| with(delimiter)).collect();
        let turns = readers.len();
        let spaced = spaced.filter(|candidate| {
            !candidate.is_aligned() && (candidate.is_likely() || candidate.may_be_data())
        });
        Box::new(
            (0..HEADER_RECORDS * turns)
                .filter_map(move |turn| readers[turn % turns].next())
                .chain(spaced)
                .chain(aligned.filter(|header| header.is_likely() || header.may_be_data())),
        )
    }
}

/// Each record in turn as the header.
fn headers(
    opening: Rc<Opening>,
    body: usize,
    delimiter: u8,
    options: ReadOptions,
) -> impl Iterator<Item = Candidate> {
    let (quoting, mut start) = (OnceCell::new(), body);
    std::iter::from_fn(move || {
        let text = &opening.text[body..];
        let quoting = *quoting
            .get_or_init(|| options.quoting.unwrap_or_else(|| style_of(text, delimiter, opening.is_whole)));
        let dialect = Dialect { delimiter, quoting };
        let header = Records::new(&opening.text[start..], dialect).find(|record| !record.is_blank())?;
        start += header.end;
        let name = |(index, field): (usize, &Vec<u8>)| match options.no_header {
            true => ((index + 1).to_string(), Kind::Untyped),
            false => (String::from_utf8_lossy(&without_padding(field, quoting)).into_owned(), Kind::Untyped),
        };
        let mut candidate = Candidate {
            opening: opening.clone(),
            unsqueezed: None,
            dialect,
            doubts: Doubts::new(dialect, options.quoting.is_some()),
            columns: header.fields.iter().enumerate().map(name).collect(),
            body,
            rows_start: if options.no_header { body } else { start },
            row_names: RowNames::Absent,
            opening_rows: OnceCell::new(),
        };
        candidate.row_names = candidate.row_names(options.row_names);
        Some(candidate)
    })
}

/// The library has undone a field's quotes, unless a space came before them.
fn without_padding(field: &[u8], quoting: Quoting) -> Vec<u8> {
    match field.first() {
        Some(b' ' | b'\t') => unquote(field.trim_ascii(), Dialect { delimiter: 0, quoting }).into_owned(),
        _ => field.trim_ascii().into(),
    }
}

/// Excel's `sep=;` line: the delimiter, and where the line ends.
fn excel_declaration(text: &[u8]) -> Option<(u8, usize)> {
    let end = memchr::memchr2(b'\n', b'\r', text)?;
    let line = text[..end].strip_prefix(b"\"").unwrap_or(&text[..end]);
    let (word, [delimiter, rest @ ..]) = line.split_at_checked(4)? else { return None };
    let is_declaration =
        word.eq_ignore_ascii_case(b"sep=") && rest.iter().all(|byte| byte == delimiter || *byte == b'"');
    (is_declaration && delimiter.is_ascii() && *delimiter != b'"').then_some((*delimiter, end))
}

impl Candidate {
    /// Those of the opening text, whose last record may be cut short.
    fn rows(&self) -> impl Iterator<Item = Record> {
        let rest = &self.opening.text[self.rows_start..];
        let records =
            Records::new(rest, self.dialect).take_while(|row| self.opening.is_whole || row.end < rest.len());
        records.filter(|record| !record.is_blank())
    }

    fn opening_rows(&self) -> &[Record] {
        self.opening_rows.get_or_init(|| self.rows().take(OPENING_ROWS).collect())
    }

    fn first_width(&self) -> Option<usize> {
        let mut records = Records::new(&self.opening.text[self.rows_start..], self.dialect);
        records.find(|record| !record.is_blank()).map(|record| record.fields.len())
    }

    fn has_agreeing_rows(&self) -> bool {
        self.columns.len() > 1
            && self.rows().take(HEADER_RECORDS).all(|row| row.fields.len() == self.columns.len())
    }

    /// In columns that are lined up with spaces, each further space would be a field, and would shift the rest.
    fn is_aligned(&self) -> bool {
        let first =
            Records::new(&self.opening.text[self.body..], self.dialect).find(|record| !record.is_blank());
        let is_padded = |row: &Record| {
            row.fields.len() > self.columns.len() + self.row_names.fields()
                && row.fields.iter().any(Vec::is_empty)
        };
        first.is_some_and(|first| first.fields.iter().skip(1).any(Vec::is_empty))
            || self.opening_rows().iter().any(is_padded)
    }

    /// For aligned text: whether a name stands over other cells than those that counting fields gives it.
    fn lies_over_other_cells(&self, column: usize) -> bool {
        let Some(opening) = self.unsqueezed.as_ref().filter(|_| self.rows_start > self.body) else {
            return false;
        };
        let (above, rows) = opening
            .text
            .split_at(place_before_squeezing(&opening.text, &self.opening.text[..self.rows_start]));
        let header = above.trim_ascii_end().rsplit(|&byte| byte == b'\n').next().unwrap_or_default();
        lies_over_other_cells(header, rows, column, column + self.row_names.fields())
    }

    /// NumPy's `savetxt` puts `# ` before the header.
    fn without_comment_sign(mut self) -> Self {
        if self.columns[0].0 == "#" && self.first_width() == Some(self.columns.len() - 1) {
            self.columns.remove(0);
        }
        self
    }

    /// R writes a name before each row, and no field for it in the header. A stray extra field looks
    /// the same, so without the option each name must be quoted, as R's are.
    fn row_names(&self, is_asked: bool) -> RowNames {
        let ends_in_value = |row: Record| row.fields.last().is_some_and(|last| !last.trim_ascii().is_empty());
        match self.rows().next() {
            Some(first) if first.fields.len() != self.columns.len() + 1 => RowNames::Absent,
            Some(_) if is_asked => RowNames::Any,
            Some(first) if first.starts_with_quote && self.rows().any(ends_in_value) => RowNames::Quoted,
            _ => RowNames::Absent,
        }
    }

    /// The library reads past a stray quote in a header without a word, and takes rows for a name.
    fn check_quotes(&self) -> Result<()> {
        let text = &self.opening.text[self.body..self.rows_start];
        let index = Separators::find(text, self.dialect, true);
        let record_start = |at: usize| index.last_before(at, |marks| marks.ends).map_or(0, |end| end + 1);
        let line = |start: usize| count_lines(&self.opening.text[..self.body + start]) + 1;
        if let Some(at) =
            first_swallowing_quote(text, &index).or((index.whole < text.len()).then_some(index.whole))
        {
            let error = Error::new("a quote opens in the header, and does not close where its field ends")
                .hint("Close it. A quote inside a quoted field is written twice.");
            return Err(self.doubts.with_hints(error, text).at(None, line(record_start(at))));
        }
        let start = record_start(text.trim_ascii_end().len());
        self.doubts
            .check_lines(&text[start..], self.columns.len())
            .map_or(Ok(()), |error| Err(error.at(None, line(start))))
    }

    /// A sort leaves the header among the rows. Those above it must not pass for a title.
    fn check_no_rows_above(&self, layout: &Layout) -> Result<()> {
        let text = &self.opening.text[self.body..self.rows_start];
        let records: Vec<_> = Records::new(text, self.dialect).filter(|record| !record.is_blank()).collect();
        let Some((header, above)) = records.split_last() else { return Ok(()) };
        let line =
            |record: &Record| count_lines(self.opening.text[..self.body + record.end].trim_ascii_end()) + 1;
        for record in above {
            if record.fields.len() != self.columns.len() + self.row_names.fields()
                || record.fields[0].starts_with(b"#")
            {
                continue;
            }
            let cells = self.number_cells(layout, record);
            if cells.clone().any(looks_like_number)
                && cells.clone().all(|cell| looks_like_number(cell) || layout.missing.has(cell))
            {
                return Err(Error::new(format!("this is a row of data, above the header on line {}", line(header)))
                    .hint("Move the header to the top, as after sorting the file. If this is a title, start it with # or remove it.")
                    .at(None, line(record)));
            }
        }
        Ok(())
    }

    fn number_cells<'a>(
        &self,
        layout: &'a Layout,
        row: &'a Record,
    ) -> impl Iterator<Item = &'a [u8]> + Clone + use<'a> {
        let offset = self.row_names.fields();
        let numbers = layout.numbers.iter().filter(|wanted| wanted.meaning == Meaning::Number);
        numbers.filter_map(move |wanted| row.fields.get(wanted.column + offset)).map(|cell| cell.trim_ascii())
    }

    fn number_format(&self, layout: &Layout) -> NumberFormat {
        if layout.format != NumberFormat::Unsettled {
            return layout.format;
        }
        // For each column, whether it has a number with no point, and one with.
        let mut spellings = vec![[false; 2]; layout.numbers.len()];
        for row in self.rows().filter(|row| row.fields.len() == self.columns.len() + self.row_names.fields())
        {
            let is_present = |cell: &&[u8]| !layout.missing.has(cell);
            let cells = self.number_cells(layout, &row).filter(is_present);
            if let settled @ NumberFormat::Settled(_) = NumberFormat::settle(None, cells.clone()) {
                return settled;
            }
            for (seen, cell) in spellings.iter_mut().zip(self.number_cells(layout, &row)) {
                seen[usize::from(cell.contains(&b'.'))] |= is_present(&cell);
            }
        }
        // Semicolons go with decimal commas. Elsewhere `1.200` is in doubt only above or below `950`, and never among commas.
        match self.dialect.delimiter {
            b';' => NumberFormat::Doubted,
            b'\t' | b'|' if spellings.contains(&[true; 2]) => NumberFormat::Doubted,
            _ => NumberFormat::Unsettled,
        }
    }

    fn describe(&self, format: NumberFormat) -> String {
        let header = match self.rows_start == self.body {
            true => "no header".into(),
            false => format!(
                "header on line {}",
                count_lines(self.opening.text[..self.rows_start].trim_ascii_end()) + 1
            ),
        };
        let mark = match format {
            NumberFormat::Settled(mark) => format!("decimal mark {:?}", char::from(mark.symbol())),
            _ => "no decimal mark seen".into(),
        };
        let names = if self.row_names == RowNames::Absent { "" } else { ", row names" };
        format!(
            "CSV, delimiter {:?}, quotes {}, {header}, {mark}{names}",
            char::from(self.dialect.delimiter),
            self.dialect.quoting.name()
        )
    }
}

impl Header for Candidate {
    fn columns(&self) -> &[(String, Kind)] {
        // Nothing is found in a header past the limit, and `explain` says why.
        if self.columns.len() > MAX_COLUMNS { &[] } else { &self.columns }
    }

    fn opening(&self, column: usize) -> Result<Vec<Option<String>>> {
        let cell = |row: &Record| {
            let text =
                without_padding(row.fields.get(column + self.row_names.fields())?, self.dialect.quoting);
            (!text.is_empty()).then(|| String::from_utf8_lossy(&text).into_owned())
        };
        Ok(self.opening_rows().iter().map(cell).collect())
    }

    fn is_whole(&self) -> bool {
        self.opening.is_whole && self.opening_rows().len() < OPENING_ROWS
    }

    fn may_be_data(&self) -> bool {
        let numbers = self.columns.iter().filter(|(name, _)| looks_like_number(name.as_bytes())).count();
        self.rows_start > self.body && numbers >= self.columns.len().min(2)
    }

    /// Whether it has names, and about as many as the next record has fields.
    fn is_likely(&self) -> bool {
        let named = self.columns.iter().filter(|(name, _)| !name.is_empty());
        let has_words = named.clone().any(|(name, _)| !looks_like_number(name.as_bytes()));
        let fits = self
            .first_width()
            .is_none_or(|width| (self.columns.len()..=self.columns.len() + 1).contains(&width));
        named.count() >= 2 && has_words && fits
    }

    fn explain(&self, error: Error) -> Error {
        match &self.columns[..] {
            all if all.len() > MAX_COLUMNS => {
                Error::new("the header has more than a million columns").hint("Look for missing line ends.")
            }
            // A header that came out as one field is at fault itself, whatever columns were sought in it.
            [(only, _)]
                if only.split_whitespace().all(|word| looks_like_number(word.as_bytes()))
                    && self.rows_start > self.body =>
            {
                error.hint(say!("If the first line is data, add ", Opt::NoHeader, "."))
            }
            [(only, _)] => self.check_quotes().err().unwrap_or_else(|| {
                error.hint(say!(
                    format!(
                        "If {:?} is several columns, say what parts them with ",
                        excerpt(only.as_bytes())
                    ),
                    Opt::Delimiter,
                    "."
                ))
            }),
            _ => error,
        }
    }

    fn open(self: Box<Self>, layout: Arc<Layout>, options: &ReadOptions) -> Result<Source> {
        self.check_quotes()?;
        self.check_no_rows_above(&layout)?;
        if let Some(column) = layout.own_columns().find(|&column| self.lies_over_other_cells(column)) {
            return Err(Error::new(
                "this name stands over another column than its place in the header gives it",
            )
            .hint("A name or a value may hold a space. Save the table as CSV.")
            .in_column(&self.columns[column].0));
        }
        let format = self.number_format(&layout);
        let parser = Csv {
            dialect: self.dialect,
            doubts: self.doubts,
            fields: self.columns.len() + self.row_names.fields(),
            row_names: self.row_names,
            refuses_blank_lines: options.counts_positions && self.columns.len() == 1,
            format,
            layout: layout.clone(),
        };
        let above = &self.opening.text[..self.rows_start];
        let header_lines = count_lines(above);
        if let Some(opening) = &self.unsqueezed {
            let blocks =
                opening.blocks_from(place_before_squeezing(&opening.text, above), options.chunk_bytes)?;
            return Ok(Source::new(
                layout,
                "text aligned with spaces".into(),
                chunks(Aligned(parser), blocks, header_lines),
            ));
        }
        let blocks = self.opening.blocks_from(self.rows_start, options.chunk_bytes)?;
        Ok(Source::new(layout, self.describe(format), chunks(parser, blocks, header_lines)))
    }
}
