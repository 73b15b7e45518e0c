//! JSON Lines: one object a line. Python's `NaN` and `Infinity` are taken too.

use std::borrow::Cow;
use std::collections::HashMap;
use std::sync::Arc;

use jiter::{Jiter, JiterError, Peek};

use super::{NumberFormat, Parser, excerpt};
use crate::batch::{BATCH_ROWS, FirstFault};
use crate::columns::Kind;
use crate::source::Request;
use crate::{Batch, Error, Key, Layout, Origin, Result, Sink};

/// The columns are the keys that this many opening lines have.
pub(super) const OPENING_LINES: usize = 1000;
/// Objects nested deeper than this are values, not columns.
const MOST_DEPTH: usize = 16;

pub(super) struct JsonLines {
    layout: Arc<Layout>,
    format: NumberFormat,
    /// The keys that lead to a column in use.
    wanted: Branch,
    /// Each column's place among those in use.
    places: Vec<usize>,
    used: usize,
}

#[derive(Default)]
struct Branch {
    place: Option<usize>,
    children: Vec<(String, Branch)>,
}

pub(super) fn not_lines() -> Error {
    Error::new("this is one JSON document, not JSON Lines")
        .hint("Write one object a line, as pandas does with to_json(orient=\"records\", lines=True).")
}

fn invalid(error: JiterError) -> Error {
    Error::new(format!("this line is not one JSON object ({})", error.error_type))
        .hint("JSON Lines has one whole object on each line.")
}

fn lines(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    let mut start = 0;
    let ends = memchr::memchr_iter(b'\n', text)
        .chain((!text.is_empty() && !text.ends_with(b"\n")).then_some(text.len()));
    ends.map(move |end| &text[std::mem::replace(&mut start, end + 1)..end])
}

/// A value as the line has it, and then as text: a string without its quotes, null as nothing.
fn raw_value<'a>(json: &mut Jiter<'a>, peek: Peek) -> Result<&'a [u8], JiterError> {
    let start = json.current_index();
    json.known_skip(peek)?;
    Ok(json.slice_to_current(start))
}

fn text_of(raw: &[u8]) -> Result<Option<Cow<'_, [u8]>>> {
    Ok(match raw {
        b"null" | b"NaN" => None,
        [b'"', inner @ .., b'"'] if !inner.contains(&b'\\') => Some(inner.into()),
        [b'"', ..] => Some(Jiter::new(raw).next_str().map_err(invalid)?.as_bytes().to_vec().into()),
        _ => Some(raw.into()),
    })
}

/// The columns of the opening lines: each one's path of keys, and its first value that is not null.
#[derive(Default)]
struct Survey<'a> {
    columns: Vec<(Vec<String>, Option<&'a [u8]>)>,
    known: HashMap<Vec<String>, usize>,
}

impl<'a> Survey<'a> {
    fn visit(&mut self, json: &mut Jiter<'a>, path: &mut Vec<String>) -> Result<(), JiterError> {
        let mut key = json.next_object()?.map(String::from);
        while let Some(name) = key {
            path.push(name);
            match json.peek()? {
                Peek::Object if path.len() < MOST_DEPTH => self.visit(json, path)?,
                peek => {
                    let value = Some(raw_value(json, peek)?).filter(|raw| *raw != b"null");
                    let column = self.known.get(path).copied().unwrap_or_else(|| {
                        self.known.insert(path.clone(), self.columns.len());
                        self.columns.push((path.clone(), None));
                        self.columns.len() - 1
                    });
                    self.columns[column].1 = self.columns[column].1.or(value);
                }
            }
            path.pop();
            key = json.next_key()?.map(String::from);
        }
        Ok(())
    }
}

impl JsonLines {
    pub fn new(opening: &[u8], request: &mut Request<'_, '_>) -> Result<(Self, Arc<Layout>)> {
        let mut survey = Survey::default();
        for (number, line) in
            lines(opening).enumerate().filter(|(_, line)| !line.trim_ascii().is_empty()).take(OPENING_LINES)
        {
            // After the first, a bad line is reported in its turn, with the rows.
            match survey.visit(&mut Jiter::new(line).with_allow_inf_nan(), &mut Vec::new()) {
                Err(_) if survey.columns.is_empty() && line.trim_ascii() == b"{" => return Err(not_lines()),
                Err(error) if survey.columns.len() < 2 => {
                    return Err(invalid(error).at(None, number as u64 + 1));
                }
                _ => {}
            }
        }
        let Survey { columns: mut found, known } = survey;
        // `a.b` reaches into an object only if no key has that very name.
        found.retain(|(path, _)| path.len() == 1 || !known.contains_key(&vec![path.join(".")]));
        let kind = |value: Option<&[u8]>| {
            if value.is_some_and(|raw| raw.starts_with(b"\"")) { Kind::Text } else { Kind::Untyped }
        };
        let columns: Vec<_> = found.iter().map(|(path, value)| (path.join("."), kind(*value))).collect();
        let layout = request.bind(&columns, &|column| {
            Some(String::from_utf8_lossy(&text_of(found[column].1?).ok()??).into_owned())
        })?;

        let format = NumberFormat::given(request.options.decimal);
        let mut parser = Self {
            layout: layout.clone(),
            format,
            wanted: Branch::default(),
            places: vec![0; found.len()],
            used: 0,
        };
        for column in
            layout.numbers.iter().chain(&layout.keys).map(|wanted| wanted.column).chain(layout.own_shown())
        {
            let branch = found[column].0.iter().fold(&mut parser.wanted, |branch, key| branch.child(key));
            parser.places[column] = *branch.place.get_or_insert_with(|| {
                parser.used += 1;
                parser.used - 1
            });
        }
        Ok((parser, layout))
    }

    #[inline]
    fn number(&self, raw: &[u8]) -> Result<f64> {
        // JSON's own numbers have a decimal point, whatever the strings have.
        NumberFormat::Unsettled.parse_plain(raw).map_or_else(|| self.wrapped_number(raw), Ok)
    }

    fn wrapped_number(&self, raw: &[u8]) -> Result<f64> {
        match raw {
            [b'[', items @ .., b']'] if items.contains(&b',') => {
                Err(Error::new(format!("the list {} holds more than one number", excerpt(raw)))
                    .hint("Give each output of the model a key of its own."))
            }
            [b'[', item @ .., b']'] if !item.trim_ascii().is_empty() => NumberFormat::Unsettled.parse(item),
            _ => text_of(raw)?.map_or(Ok(f64::NAN), |text| self.format.parse(&text)),
        }
    }

    fn emit(
        &self,
        rows: &Rows<'_>,
        mut fault: FirstFault,
        batch: &mut Batch,
        sink: &mut Sink<'_>,
    ) -> Result<()> {
        let count = rows.lines.len() - usize::from(fault.is_some());
        for wanted in &self.layout.numbers {
            let mut slots = batch.numbers[wanted.slot].room(count).iter_mut().enumerate();
            let outcome = slots.try_for_each(|(row, slot)| {
                self.number(rows.raw(row, wanted.column))
                    .map(|number| *slot = number)
                    .map_err(|error| (row, error))
            });
            fault.note(outcome, Some(&wanted.name));
        }
        for wanted in &self.layout.keys {
            let outcome = batch.keys[wanted.slot].fill(count, |keys, out| {
                out.iter_mut().enumerate().try_for_each(|(row, slot)| {
                    *slot = text_of(rows.raw(row, wanted.column))
                        .map_err(|error| (row, error))?
                        .map_or(Key::NULL, |text| keys.of_text(&text));
                    Ok(())
                })
            });
            fault.note(outcome, Some(&wanted.name));
        }
        batch.emit(count, fault, rows, sink)
    }
}

impl Branch {
    fn child(&mut self, key: &str) -> &mut Branch {
        let index = self.children.iter().position(|child| child.0 == key).unwrap_or_else(|| {
            self.children.push((key.into(), Branch::default()));
            self.children.len() - 1
        });
        &mut self.children[index].1
    }

    /// Reads an object, and notes the values of the keys in use.
    fn read<'a>(&self, json: &mut Jiter<'a>, values: &mut [&'a [u8]]) -> Result<(), JiterError> {
        let find = |key: &str| self.children.iter().find(|child| child.0 == key).map(|child| &child.1);
        let mut next = json.next_object()?.map(find);
        while let Some(branch) = next {
            match (branch, json.peek()?) {
                (Some(branch @ Branch { place: None, .. }), Peek::Object) => branch.read(json, values)?,
                (Some(Branch { place: Some(place), .. }), peek) => values[*place] = raw_value(json, peek)?,
                (_, peek) => json.known_skip(peek)?,
            }
            next = json.next_key()?.map(find);
        }
        Ok(())
    }
}

/// The values in use of a batch's rows, as their lines have them.
struct Rows<'a> {
    parser: &'a JsonLines,
    values: Vec<&'a [u8]>,
    lines: Vec<u64>,
}

impl Rows<'_> {
    fn raw(&self, row: usize, column: usize) -> &[u8] {
        self.values[row * self.parser.used + self.parser.places[column]]
    }
}

impl Origin for Rows<'_> {
    fn cell(&self, row: usize, column: usize) -> Option<String> {
        Some(String::from_utf8_lossy(&text_of(self.raw(row, column)).ok()??).into_owned())
    }

    fn line(&self, row: usize) -> Option<u64> {
        Some(self.lines[row])
    }
}

impl Parser for JsonLines {
    type Index = ();

    fn index(&self, text: &[u8], is_last: bool) -> ((), usize) {
        ((), if is_last { text.len() } else { memchr::memrchr(b'\n', text).map_or(0, |end| end + 1) })
    }

    fn parse(&self, text: &[u8], (): &(), batch: &mut Batch, sink: &mut Sink<'_>) -> Result<u64> {
        let mut rows = Rows { parser: self, values: Vec::new(), lines: Vec::new() };
        let mut number = 0;
        for line in lines(text) {
            number += 1;
            if line.trim_ascii_start().is_empty() {
                continue;
            }
            let start = rows.values.len();
            rows.values.resize(start + self.used, b"null");
            rows.lines.push(number);
            let mut json = Jiter::new(line).with_allow_inf_nan();
            let outcome = self.wanted.read(&mut json, &mut rows.values[start..]).and_then(|()| json.finish());
            if outcome.is_err() || rows.lines.len() == BATCH_ROWS {
                let mut fault = FirstFault::default();
                fault.note(outcome.map_err(|error| (rows.lines.len() - 1, invalid(error))), None);
                self.emit(&rows, fault, batch, sink)?;
                rows.values.clear();
                rows.lines.clear();
            }
        }
        self.emit(&rows, FirstFault::default(), batch, sink)?;
        Ok(number)
    }
}
