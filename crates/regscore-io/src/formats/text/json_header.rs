//! The columns of JSON Lines: the keys that its opening lines have.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use jiter::{Jiter, JiterError, Peek};

use super::blocks::Opening;
use super::json::{JsonLines, cell_text, invalid, lines, raw_value, without_lone_surrogates};
use super::seams::chunks;
use crate::error::Result;
use crate::formats::header::Header;
use crate::layout::Layout;
use crate::options::ReadOptions;
use crate::source::Source;
use crate::values::{Kind, OPENING_ROWS};

/// Objects nested deeper than this are values, not columns.
const MOST_DEPTH: usize = 16;

pub(super) struct JsonHeader {
    opening: Opening,
    /// The opening text as it was parsed.
    text: Vec<u8>,
    columns: Vec<(String, Kind)>,
    found: Vec<FoundKey>,
    rows: usize,
}

struct FoundKey {
    path: Vec<String>,
    /// Each row in which it is not null, and where in the text its value lies.
    values: Vec<(usize, Range<usize>)>,
}

#[derive(Default)]
struct Survey {
    found: Vec<FoundKey>,
    places: HashMap<Vec<String>, usize>,
    row: usize,
    line_start: usize,
}

impl Survey {
    fn visit(&mut self, json: &mut Jiter<'_>, path: &mut Vec<String>) -> Result<(), JiterError> {
        let mut key = json.next_object()?.map(String::from);
        while let Some(name) = key {
            path.push(name);
            match json.peek()? {
                Peek::Object if path.len() < MOST_DEPTH => self.visit(json, path)?,
                peek => {
                    let (length, end) =
                        (raw_value(json, peek)?.len(), self.line_start + json.current_index());
                    let place = self.places.get(path).copied().unwrap_or(self.found.len());
                    if place == self.found.len() {
                        self.places.insert(path.clone(), place);
                        self.found.push(FoundKey { path: path.clone(), values: Vec::new() });
                    }
                    if peek != Peek::Null {
                        self.found[place].values.push((self.row, end - length..end));
                    }
                }
            }
            path.pop();
            key = json.next_key()?.map(String::from);
        }
        Ok(())
    }
}

impl JsonHeader {
    pub fn new(opening: Opening) -> Result<Self> {
        let text = without_lone_surrogates(&opening.text).into_owned();
        let mut survey = Survey::default();
        for (number, line) in (1..).zip(lines(&text)) {
            if survey.row == OPENING_ROWS {
                break;
            }
            if !line.trim_ascii().is_empty() {
                // After the first, a bad line is reported in its turn, with the rows.
                match survey.visit(&mut Jiter::new(line).with_allow_inf_nan(), &mut Vec::new()) {
                    Err(error) if survey.found.len() < 2 => return Err(invalid(error).at(None, number)),
                    _ => survey.row += 1,
                }
            }
            survey.line_start += line.len() + 1;
        }
        let Survey { mut found, places, row: rows, .. } = survey;
        // `a.b` reaches into an object only if no key has that very name.
        found.retain(|key| key.path.len() == 1 || !places.contains_key(&vec![key.path.join(".")]));
        let kind = |key: &FoundKey| match key.values.first() {
            Some((_, value)) if text[value.start] == b'"' => Kind::Text,
            _ => Kind::Untyped,
        };
        let columns = found.iter().map(|key| (key.path.join("."), kind(key))).collect();
        Ok(Self { opening, text, columns, found, rows })
    }
}

impl Header for JsonHeader {
    fn columns(&self) -> &[(String, Kind)] {
        &self.columns
    }

    fn opening(&self, column: usize) -> Result<Vec<Option<String>>> {
        let mut cells = vec![None; self.rows];
        for (row, value) in &self.found[column].values {
            cells[*row] = cell_text(&self.text[value.clone()]);
        }
        Ok(cells)
    }

    fn is_whole(&self) -> bool {
        self.opening.is_whole && self.rows < OPENING_ROWS
    }

    fn is_open_ended(&self) -> bool {
        true
    }

    fn open(self: Box<Self>, layout: Arc<Layout>, options: &ReadOptions) -> Result<Source> {
        let mut paths: Vec<_> = self.found.into_iter().map(|key| vec![key.path]).collect();
        // An unseen `a.b` may be one key, or one within another.
        paths.extend(
            layout
                .unseen
                .iter()
                .map(|name| vec![vec![name.clone()], name.split('.').map(String::from).collect()]),
        );
        let blocks = self.opening.blocks_from(0, options.chunk_bytes)?;
        Ok(Source::new(
            layout.clone(),
            "JSON Lines".into(),
            chunks(JsonLines::new(layout, &paths), blocks, 0),
        ))
    }
}
