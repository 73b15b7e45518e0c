//! Reads a whole input as a scan does, chunk by chunk. The fuzzer shares this file.

use std::io::Cursor;

use regscore_io::{Error, Input, Meaning, Pick, ReadOptions, Result, Selection, probe};

#[derive(Clone, Debug, PartialEq)]
pub struct Row {
    pub numbers: Vec<Option<f64>>,
    pub keys: Vec<Option<String>>,
}

/// The rows up to the first error, and its headline and hints.
#[derive(Debug, Default, PartialEq)]
pub struct Outcome {
    pub rows: Vec<Row>,
    pub error: Option<String>,
}

pub fn piped(bytes: impl AsRef<[u8]>) -> Input {
    Input::from_reader("input", Cursor::new(bytes.as_ref().to_vec()))
}

pub fn in_chunks_of(size: usize) -> ReadOptions {
    ReadOptions { chunk_rows: size, chunk_bytes: size, ..ReadOptions::default() }
}

pub fn read(input: &Input, options: &ReadOptions, numbers: &[&str], keys: &[&str]) -> Outcome {
    let mut rows = Vec::new();
    let error = read_into(&mut rows, input, options, numbers, keys).err();
    Outcome { rows, error: error.map(|error| error.in_file(input.name()).to_string()) }
}

/// Each key column is also read as an id and as a shown column, and all three must agree.
fn read_into(
    rows: &mut Vec<Row>,
    input: &Input,
    options: &ReadOptions,
    numbers: &[&str],
    keys: &[&str],
) -> Result<()> {
    let Some(headers) = probe(input, options)? else { return Ok(()) };
    let (columns, selection) = headers.settle(|columns| {
        let find = |names: &[&str]| {
            names.iter().map(|name| columns.require(name).map(Pick::from)).collect::<Result<Vec<_>>>()
        };
        let numbers = find(numbers)?.into_iter().map(|column| (column, Meaning::Number)).collect();
        Ok(Selection {
            numbers,
            keys: find(keys)?,
            ids: find(keys)?,
            shown: find(keys)?,
            ..Selection::default()
        })
    })?;
    let mut source = columns.open(&selection)?;
    let (maker, fetches, mut lines) = (source.batch_maker(), source.fetches(), 0);
    for chunk in source.by_ref() {
        let (mut batch, rows_before) = (maker.batch(), rows.len() as u64);
        let outcome = chunk?.read(&mut batch, &mut |batch, origin| {
            for row in 0..batch.len() {
                let text = |keys: &regscore_io::Keys| keys.text(keys.rows[row]);
                let number = |slot| Some(batch.numbers(slot)[row]).filter(|value| !value.is_nan());
                let keys: Vec<_> = (0..keys.len()).map(|slot| text(batch.keys(slot))).collect();
                agree(&keys, &batch.ids().iter().map(text).collect::<Vec<_>>())?;
                if !fetches {
                    agree(&keys, &batch.shown(origin, row))?;
                }
                rows.push(Row { numbers: (0..numbers.len()).map(number).collect(), keys });
            }
            Ok(())
        });
        outcome.map_err(|error| error.after(rows_before, lines))?;
        lines += batch.lines_before();
    }
    let sample: Vec<_> = (0..rows.len() as u64).step_by(7).collect();
    sample
        .iter()
        .zip(source.fetch(&sample)?)
        .try_for_each(|(&row, shown)| agree(&rows[row as usize].keys, &shown))
}

/// Bytes that are not UTF-8 are replaced where they are shown, and escaped in a key.
fn agree(keys: &[Option<String>], other: &[Option<String>]) -> Result<()> {
    if keys == other || other.iter().flatten().any(|text| text.contains('\u{fffd}')) {
        Ok(())
    } else {
        Err(Error::new(format!("{DISAGREE}: {keys:?} and {other:?}")))
    }
}

pub const DISAGREE: &str = "one cell was read two ways";
