//! One JSON document that holds a table. It is held whole, and handed to the reader of JSON Lines a
//! row at a time, so that values mean the same in both.

use std::cmp::Reverse;
use std::io::Read;
use std::ops::Range;
use std::sync::Arc;

use bytes::Bytes;
use jiter::{Jiter, JiterError, JiterErrorType, JsonErrorType, Peek};
use regscore_core::wording::listed;

use super::blocks::Blocks;
use super::json::{raw_value, without_lone_surrogates};
use super::json_header::JsonHeader;
use super::lines::{MAX_RECORD_BYTES, count_lines};
use crate::error::{Error, Result};
use crate::formats::archive::whole;
use crate::formats::header::{Candidates, Header, Part};
use crate::store::{Opened, Stream};

/// Where a value lies in the document, which is small enough for that.
type Span = Range<u32>;

#[derive(Clone)]
enum Rows {
    Records(Arc<[Span]>),
    /// Each name is as JSON writes it.
    Columns(Vec<(String, Arc<[Span]>)>),
}

/// The rows, a line each.
struct Lines {
    text: Bytes,
    rows: Rows,
    next: Range<usize>,
    written: std::collections::VecDeque<u8>,
}

fn without_mark(text: &[u8]) -> &[u8] {
    text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text)
}

/// Whether the text is one value that is no line of JSON Lines, or is the only line.
pub(super) fn is_document(opened: &mut Opened) -> Result<bool> {
    let mut wanted = 1 << 14;
    loop {
        let opening = opened.peek(wanted)?;
        let (text, is_whole) = (without_mark(&opening).trim_ascii_start(), opening.len() < wanted);
        match text {
            [b'{', ..] => {}
            [b'[', rest @ ..]
                if matches!(rest.trim_ascii_start(), [b'{' | b'[' | b'-' | b'0'..=b'9', ..]) => {}
            _ => return Ok(false),
        }
        let text = without_lone_surrogates(text);
        let mut json = Jiter::new(&text).with_allow_inf_nan();
        let outcome = json.next_skip();
        let end =
            outcome.as_ref().map_or_else(|error| error.index.min(text.len()), |()| json.current_index());
        let is_cut = outcome.as_ref().is_err_and(is_cut_short);
        let spans_lines = text[..end].trim_ascii_end().contains(&b'\n');
        match outcome {
            Ok(()) if !text[end..].trim_ascii().is_empty() => return Ok(spans_lines),
            Ok(()) if is_whole => return Ok(true),
            Err(_) if spans_lines || is_whole || !is_cut => {
                return Ok(spans_lines || (is_cut && text[0] == b'['));
            }
            _ if text[0] == b'[' || wanted > MAX_RECORD_BYTES => return Ok(true),
            _ => wanted *= 8,
        }
    }
}

fn is_cut_short(error: &JiterError) -> bool {
    use JsonErrorType::*;
    matches!(
        error.error_type,
        JiterErrorType::JsonError(
            EofWhileParsingList | EofWhileParsingObject | EofWhileParsingString | EofWhileParsingValue
        )
    )
}

pub(super) fn candidates(opened: Opened) -> Result<Candidates> {
    let mut text = whole(opened, "a JSON document")?;
    text = text.slice_ref(without_mark(&text));
    if let std::borrow::Cow::Owned(mended) = without_lone_surrogates(&text) {
        text = mended.into();
    }
    let invalid = |error: JiterError| {
        Error::new(format!("this is not valid JSON ({})", error.error_type))
            .hint("Give an array of records or an object of arrays; or JSON Lines, with one whole object on each line.")
            .at(None, count_lines(&text[..error.index.min(text.len())]) + 1)
    };
    let header = |rows: Rows| -> Result<Box<dyn Header>> {
        let lines = Lines { text: text.clone(), next: 0..rows.count(), rows, written: Default::default() };
        Ok(Box::new(JsonHeader::new(Blocks::new(Opened::Pipe(Stream::new(lines))).opening()?)?))
    };
    let (mut json, mut candidates) = (Jiter::new(&text).with_allow_inf_nan(), Vec::new());
    if json.peek().map_err(invalid)? == Peek::Array {
        let items = items(&mut json).map_err(invalid)?;
        json.finish().map_err(invalid)?;
        if items.is_empty() {
            return Err(Error::new("the JSON array is empty").hint("Check the step that wrote it."));
        }
        return Ok(Box::new(std::iter::once(header(Rows::of(&text, items, None)?)?)));
    }
    let members = members(&mut json).and_then(|members| json.finish().map(|()| members)).map_err(invalid)?;
    // Unless several arrays are long, it may also be one record that has a value for each column.
    let is_a_record = text.len() < 1 << 20
        && members.iter().filter(|member| member.index == 0 && member.values.len() > 1).count() < 2;
    for (part, rows) in tables(&text, members)? {
        candidates.push(part.of(header(rows)?));
    }
    if is_a_record {
        candidates.push(header(Rows::Records(std::iter::once(0..text.len() as u32).collect()))?);
    }
    Ok(Box::new(candidates.into_iter()))
}

fn span(json: &mut Jiter<'_>, peek: Peek) -> Result<Span, JiterError> {
    let length = raw_value(json, peek)?.len();
    Ok((json.current_index() - length) as u32..json.current_index() as u32)
}

fn items(json: &mut Jiter<'_>) -> Result<Arc<[Span]>, JiterError> {
    let (mut items, mut next) = (Vec::new(), json.next_array()?);
    while let Some(peek) = next {
        items.push(span(json, peek)?);
        next = json.array_step()?;
    }
    Ok(items.into())
}

/// An array or an object within the outermost one.
struct Member {
    name: String,
    values: Arc<[Span]>,
    /// A hash of an object's keys in order, which pandas makes of its index. 0 for an array.
    index: u64,
}

fn members(json: &mut Jiter<'_>) -> Result<Vec<Member>, JiterError> {
    let (mut members, mut key) = (Vec::new(), json.next_object()?.map(String::from));
    while let Some(name) = key {
        match json.peek()? {
            Peek::Array => members.push(Member { name, values: items(json)?, index: 0 }),
            Peek::Object => {
                let (mut values, mut index) = (Vec::new(), 0);
                let mut row = json.next_object()?.map(|row| xxhash_rust::xxh3::xxh3_64(row.as_bytes()));
                while let Some(hash) = row {
                    index = crate::values::scramble(index ^ hash);
                    values.push(json.peek().and_then(|peek| span(json, peek))?);
                    row = json.next_key()?.map(|row| xxhash_rust::xxh3::xxh3_64(row.as_bytes()));
                }
                members.push(Member { name, values: values.into(), index });
            }
            _ => json.next_skip()?,
        }
        key = json.next_key()?.map(String::from);
    }
    Ok(members)
}

fn slice<'a>(text: &'a [u8], span: &Span) -> &'a [u8] {
    &text[span.start as usize..span.end as usize]
}

/// The members that are of the same rows, as one table for each such set, the longest first; and each
/// array of records, or of rows beside their `columns`.
fn tables(text: &Bytes, mut members: Vec<Member>) -> Result<Vec<(Part, Rows)>> {
    members.retain(|member| !member.values.is_empty());
    members.sort_by_key(|member| (Reverse(member.values.len()), member.index));
    let names = members.iter().find(|member| member.name == "columns").map(|member| &member.values[..]);
    let mut tables = Vec::new();
    for member in members.iter().filter(|member| member.index == 0) {
        let first = slice(text, &member.values[0])[0];
        if first == b'{' || (first == b'[' && member.name == "data" && names.is_some()) {
            tables.push((
                Part::Arrays(usize::MAX - tables.len(), String::new()),
                Rows::of(text, member.values.clone(), names)?,
            ));
        }
    }
    // An array of records is no column, and nor is the schema that pandas writes beside one.
    if !tables.is_empty() {
        members.retain(|member| {
            member.index == 0
                && !matches!(slice(text, &member.values[0])[0], b'{' | b'[')
                && member.name != "columns"
                && member.name != "index"
        });
    }
    let is_of_same_rows = |a: &Member, b: &Member| (a.values.len(), a.index) == (b.values.len(), b.index);
    for alike in members.chunk_by(is_of_same_rows).take(16) {
        let others = members.iter().filter(|other| !is_of_same_rows(other, &alike[0]));
        let others = listed(
            others.map(|other| {
                format!(
                    "{:?} has {}{}",
                    other.name,
                    other.values.len(),
                    if other.values.len() == alike[0].values.len() { " under other keys" } else { "" }
                )
            }),
            4,
        );
        let columns = alike.iter().map(|member| (quoted(&member.name), member.values.clone()));
        tables.push((Part::Arrays(alike[0].values.len(), others), Rows::Columns(columns.collect())));
    }
    Ok(tables)
}

fn quoted(name: &str) -> String {
    let escaped = |symbol: char| match symbol {
        '"' | '\\' | '\0'..' ' => format!("\\u{:04x}", symbol as u32),
        _ => symbol.into(),
    };
    format!("\"{}\"", name.chars().map(escaped).collect::<String>())
}

impl Rows {
    /// The items of an array are records, or rows of values, or the values of one column.
    fn of(text: &[u8], items_of_array: Arc<[Span]>, names: Option<&[Span]>) -> Result<Self> {
        let name = |place: usize| match names
            .and_then(|names| names.get(place))
            .map(|name| String::from_utf8_lossy(slice(text, name)))
        {
            Some(name) if name.starts_with('"') => name.into_owned(),
            Some(number) => quoted(&number),
            None => quoted(&(place + 1).to_string()),
        };
        match slice(text, &items_of_array[0])[0] {
            b'{' => return Ok(Self::Records(items_of_array)),
            b'[' => {}
            _ => return Ok(Self::Columns(vec![(name(0), items_of_array)])),
        }
        let mut columns: Vec<Vec<Span>> = Vec::new();
        for (row, item) in items_of_array.iter().enumerate() {
            let cells = items(&mut Jiter::new(slice(text, item)).with_allow_inf_nan()).unwrap_or_default();
            if row == 0 {
                columns.resize(cells.len(), Vec::new());
            }
            if cells.len() != columns.len() || cells.is_empty() {
                return Err(Error::new(format!(
                    "it has {} values, and the first row has {}",
                    cells.len(),
                    columns.len()
                ))
                .at(row as u64 + 1, None));
            }
            columns
                .iter_mut()
                .zip(&*cells)
                .for_each(|(column, cell)| column.push(item.start + cell.start..item.start + cell.end));
        }
        Ok(Self::Columns(
            columns.into_iter().enumerate().map(|(place, cells)| (name(place), cells.into())).collect(),
        ))
    }

    fn count(&self) -> usize {
        match self {
            Self::Records(records) => records.len(),
            Self::Columns(columns) => columns[0].1.len(),
        }
    }
}

impl Read for Lines {
    fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
        let Self { text, rows, next, written } = self;
        if written.is_empty() {
            let mut lines = Vec::from(std::mem::take(written));
            while lines.len() < 1 << 16
                && let Some(row) = next.next()
            {
                let start = lines.len();
                match rows {
                    Rows::Records(records) => lines.extend_from_slice(slice(text, &records[row])),
                    Rows::Columns(columns) => {
                        for (name, values) in columns {
                            let before: &[u8] = if lines.len() == start { b"{" } else { b"," };
                            [before, name.as_bytes(), b":", slice(text, &values[row])]
                                .iter()
                                .for_each(|part| lines.extend_from_slice(part));
                        }
                        lines.push(b'}');
                    }
                }
                // No JSON string holds a bare line end.
                lines[start..]
                    .iter_mut()
                    .for_each(|byte| *byte = if matches!(*byte, b'\n' | b'\r') { b' ' } else { *byte });
                lines.push(b'\n');
            }
            *written = lines.into();
        }
        written.read(buffer)
    }
}
