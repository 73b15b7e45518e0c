//! JSON Lines: one object a line. Python's `NaN` and `Infinity` are taken too.

use std::borrow::Cow;
use std::sync::Arc;

use fearless_simd::{Level, dispatch};
use jiter::{Jiter, JiterError, Peek};

use super::json_pattern::LinePattern;
use super::seams::Parser;
use crate::batch::{BATCH_ROWS, BadCells, Batch, Origin, Sink, number_or_note};
use crate::error::{Error, Result};
use crate::layout::Layout;
use crate::values::digits;
use crate::values::{
    Key, Meaning, NumberFormat, Reading, excerpt, float_text, respell_text, respell_untyped,
};

pub(super) struct JsonLines {
    layout: Arc<Layout>,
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

pub(super) fn invalid(error: JiterError) -> Error {
    Error::new(format!("this line is not one JSON object ({})", error.error_type))
        .hint("JSON Lines has one whole object on each line.")
}

pub(super) fn lines(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    let mut start = 0;
    let ends = memchr::memchr_iter(b'\n', text)
        .chain((!text.is_empty() && !text.ends_with(b"\n")).then_some(text.len()));
    ends.map(move |end| &text[std::mem::replace(&mut start, end + 1)..end])
}

fn is_blank(line: &[u8]) -> bool {
    line.trim_ascii_start().is_empty()
}

/// Text that was cut in the middle of an emoji has half of a surrogate pair. JSON allows that and the
/// library does not, so each becomes the replacement character, which is written in as many bytes.
pub(super) fn without_lone_surrogates(text: &[u8]) -> Cow<'_, [u8]> {
    let escape_at = |at: usize| {
        u16::from_str_radix(str::from_utf8(text.get(at..at + 6)?.strip_prefix(br"\u")?).ok()?, 16).ok()
    };
    let (mut mended, mut next) = (Cow::Borrowed(text), 0);
    while let Some(at) = text.get(next..).and_then(|rest| memchr::memchr(b'\\', rest)).map(|at| next + at) {
        next = at + 2;
        match escape_at(at) {
            Some(0xD800..0xDC00) if matches!(escape_at(at + 6), Some(0xDC00..0xE000)) => next = at + 12,
            Some(0xD800..0xE000) => mended.to_mut()[at..at + 6].copy_from_slice(br"\ufffd"),
            _ => {}
        }
    }
    mended
}

/// A value as the line has it.
pub(super) fn raw_value<'a>(json: &mut Jiter<'a>, peek: Peek) -> Result<&'a [u8], JiterError> {
    let start = json.current_index();
    json.known_skip(peek)?;
    Ok(json.slice_to_current(start))
}

/// A value as text: a string without its quotes, null as nothing, and a float as a typed one reads.
fn text_of(raw: &[u8]) -> Result<Option<Cow<'_, [u8]>>> {
    let float = || respell_untyped(raw).or_else(|| float_text(fast_float2::parse(raw).ok()?));
    Ok(match raw {
        b"null" | b"NaN" => None,
        [b'"', inner @ .., b'"'] if !inner.contains(&b'\\') => Some(inner.into()),
        [b'"', ..] => Some(Jiter::new(raw).next_str().map_err(invalid)?.as_bytes().to_vec().into()),
        [b'0'..=b'9' | b'-' | b'I', rest @ ..] if !rest.iter().all(u8::is_ascii_digit) => {
            float().map(|text| text.into_bytes().into())
        }
        _ => Some(raw.into()),
    })
}

pub(super) fn cell_text(raw: &[u8]) -> Option<String> {
    let text = text_of(raw).ok()??;
    Some(respell_text(&text).unwrap_or_else(|| String::from_utf8_lossy(&text).into_owned()))
}

#[inline]
fn number(raw: &[u8], reading: Reading<'_>) -> Result<f64> {
    // JSON's own numbers have a decimal point, whatever the strings have.
    if reading.meaning == Meaning::Number
        && let Some(number) = NumberFormat::Unsettled.parse_plain(raw)
    {
        return Ok(number);
    }
    match raw {
        [b'[', items @ .., b']'] if items.contains(&b',') => {
            Err(Error::new(format!("the list {} holds more than one number", excerpt(raw)))
                .hint("Give each output of the model a key of its own."))
        }
        [b'[', item @ .., b']'] if !item.trim_ascii().is_empty() => {
            Reading { format: NumberFormat::Unsettled, ..reading }.parse(item)
        }
        _ => text_of(raw)?.map_or(Ok(f64::NAN), |text| reading.parse(&text)),
    }
}

impl JsonLines {
    /// `paths` has, for each column, the paths of keys that may lead to it.
    pub fn new(layout: Arc<Layout>, paths: &[Vec<Vec<String>>]) -> Self {
        let (mut wanted, mut places, mut used) = (Branch::default(), vec![0; paths.len()], 0);
        for column in layout.own_columns() {
            let place = wanted.at(&paths[column][0]).place.unwrap_or(used);
            for path in &paths[column] {
                wanted.at(path).place.get_or_insert(place);
            }
            places[column] = place;
            used = used.max(place + 1);
        }
        Self { layout, wanted, places, used }
    }

    /// `broken` is what is wrong with the last line.
    fn emit(
        &self,
        values: &LineValues<'_>,
        broken: Option<Error>,
        batch: &mut Batch,
        sink: &mut Sink<'_>,
    ) -> Result<()> {
        let count = values.lines.len() - usize::from(broken.is_some());
        for wanted in &self.layout.numbers {
            let (reading, mut bad) = (self.layout.reading(wanted), BadCells::new());
            let out = batch.numbers[wanted.slot].room(count);
            out.fill(f64::NAN);
            if wanted.meaning == Meaning::Number {
                values.plain_numbers(wanted.column, out);
            }
            for (row, slot) in out.iter_mut().enumerate().filter(|(_, slot)| slot.is_nan()) {
                *slot = number_or_note(number(values.raw(row, wanted.column), reading), row, &mut bad);
            }
            batch.note_numbers(wanted, bad);
        }
        for wanted in &self.layout.keys {
            let mut bad = BadCells::new();
            batch.keys[wanted.slot].fill(count, |keys, out| {
                for (row, slot) in out.iter_mut().enumerate() {
                    let raw = values.raw(row, wanted.column);
                    *slot = keys.of_cell(raw, |keys| match text_of(raw) {
                        Ok(text) => Ok(text.map_or(Key::NULL, |text| keys.of_text(&text))),
                        Err(error) => {
                            bad.push((row, error));
                            Err(Key::NULL)
                        }
                    });
                }
            });
            batch.note_keys(wanted, bad);
        }
        batch.emit(count, broken, values, sink)
    }
}

impl Branch {
    fn at(&mut self, path: &[String]) -> &mut Branch {
        let Some((key, deeper)) = path.split_first() else { return self };
        let index = self.children.iter().position(|child| child.0 == *key).unwrap_or_else(|| {
            self.children.push((key.clone(), Branch::default()));
            self.children.len() - 1
        });
        self.children[index].1.at(deeper)
    }

    fn pattern_of<'a>(&self, line: &'a [u8]) -> Option<LinePattern<'a>> {
        LinePattern::of(line, |key| match self.children.iter().find(|child| child.0 == key) {
            Some((_, branch)) => branch.children.is_empty().then_some(branch.place),
            None => Some(None),
        })
    }

    /// Reads an object, and notes the values of the keys in use.
    fn read<'a>(&self, json: &mut Jiter<'a>, values: &mut [&'a [u8]]) -> Result<(), JiterError> {
        let find = |key: &str| self.children.iter().find(|child| child.0 == key).map(|child| &child.1);
        let mut next = json.next_object()?.map(find);
        while let Some(branch) = next {
            let (peek, start) = (json.peek()?, json.current_index());
            match branch {
                Some(branch) if peek == Peek::Object && !branch.children.is_empty() => {
                    branch.read(json, values)?
                }
                _ => json.known_skip(peek)?,
            }
            if let Some(Branch { place: Some(place), .. }) = branch {
                values[*place] = json.slice_to_current(start);
            }
            next = json.next_key()?.map(find);
        }
        Ok(())
    }
}

/// The values in use of a batch's rows, as their lines have them.
struct LineValues<'a> {
    parser: &'a JsonLines,
    /// All of the chunk.
    text: &'a [u8],
    values: Vec<&'a [u8]>,
    lines: Vec<u64>,
}

impl LineValues<'_> {
    /// Reads the values that are plain decimals, and leaves the others as they are.
    fn plain_numbers(&self, column: usize, out: &mut [f64]) {
        const AT_ONCE: usize = 64;
        let mut gathered = [None; AT_ONCE];
        dispatch!(Level::new(), simd => for (first, out) in (0..).step_by(AT_ONCE).zip(out.chunks_mut(AT_ONCE)) {
            for (digits, row) in gathered.iter_mut().zip(first..first + out.len()) {
                let raw = self.raw(row, column);
                // The value of a key that a line lacks is no part of the text.
                *digits = match raw.first().and_then(|first| self.text.element_offset(first)) {
                    Some(start) => digits::gather(simd, self.text, start..start + raw.len(), b'.'),
                    None => None,
                };
            }
            for (slot, digits) in out.iter_mut().zip(&gathered) {
                if let Some(digits) = digits {
                    *slot = digits.value().unwrap_or(*slot);
                }
            }
        });
    }

    fn raw(&self, row: usize, column: usize) -> &[u8] {
        self.values[row * self.parser.used + self.parser.places[column]]
    }
}

impl Origin for LineValues<'_> {
    fn cell(&self, row: usize, column: usize) -> Option<String> {
        cell_text(self.raw(row, column))
    }

    fn count_chunk(&self) -> Option<u64> {
        Some(lines(self.text).filter(|line| !is_blank(line)).count() as u64)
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
        let (text, level) = (&*without_lone_surrogates(text), Level::new());
        let mut rows = LineValues { parser: self, text, values: Vec::new(), lines: Vec::new() };
        let (mut number, mut pattern) = (0, None::<LinePattern<'_>>);
        for line in lines(text) {
            number += 1;
            if is_blank(line) {
                continue;
            }
            let start = rows.values.len();
            rows.values.resize(start + self.used, b"null");
            rows.lines.push(number);
            let (values, mut outcome) = (&mut rows.values[start..], Ok(()));
            let at = text.element_offset(&line[0]).expect("a line is part of the text");
            let matched = pattern.as_ref().and_then(
                |pattern| dispatch!(level, simd => pattern.read(simd, text, at..at + line.len(), values)),
            );
            if matched.is_none() {
                values.fill(b"null");
                let mut json = Jiter::new(line).with_allow_inf_nan();
                outcome = self.wanted.read(&mut json, values).and_then(|()| json.finish());
                // Only now and then, since the lines may have no pattern.
                if outcome.is_ok() && number % 64 == 1 {
                    pattern = self.wanted.pattern_of(line);
                }
            }
            if outcome.is_err() || rows.lines.len() == BATCH_ROWS {
                self.emit(&rows, outcome.err().map(invalid), batch, sink)?;
                rows.values.clear();
                rows.lines.clear();
            }
        }
        self.emit(&rows, None, batch, sink)?;
        Ok(number)
    }
}
