//! Excel workbooks. Each sheet is written out as CSV, a line for each of its rows, so that titles,
//! totals and cells of text mean just what they do there.

use std::collections::BTreeSet;
use std::io::{Cursor, Write};

use std::ops::Range;

use bytes::Bytes;
use calamine::{DataRef, Dimensions, ExcelDateTime, Reader, SheetType, SheetVisible, Xlsx};
use regscore_core::wording::listed;

use super::archive::{Archive, MAX_HELD_BYTES, inflate, too_large};
use super::header::{Candidates, Part};
use super::text;
use crate::error::{Error, Result};
use crate::options::{Quoting, ReadOptions};
use crate::values::{DecimalMark, duration_text};

const LAST_ROW: u32 = 1 << 20;

pub(super) fn probe(mut archive: Archive, options: &ReadOptions) -> Result<Candidates> {
    // The library would inflate whatever is there, so the sizes that were claimed are proved first.
    (0..archive.len()).try_for_each(|index| inflate(&mut archive, index, &mut std::io::sink()))?;
    let mut book = Xlsx::new(Cursor::new(archive.into_inner().into_inner())).map_err(Error::damaged)?;
    let mut sheets = book.sheets_metadata().to_vec();
    let names = listed(sheets.iter().map(|sheet| format!("{:?}", sheet.name)), 12);
    sheets.retain(|sheet| match &options.sheet {
        Some(name) => sheet.name.trim().to_lowercase() == name.trim().to_lowercase(),
        None => sheet.typ == SheetType::WorkSheet && sheet.visible == SheetVisible::Visible,
    });
    if let Some(name) = options.sheet.as_ref().filter(|_| sheets.is_empty()) {
        return Err(
            Error::new(format!("there is no sheet called {name:?}")).hint(format!("The sheets are {names}."))
        );
    }
    let as_csv = ReadOptions {
        delimiter: Some(b','),
        decimal: Some(DecimalMark::Point),
        quoting: Some(Quoting::Double),
        ..options.clone()
    };
    let mut candidates: Vec<Candidates> = Vec::new();
    for sheet in sheets {
        let of_sheet = text::probe_csv(as_text(&mut book, &sheet.name)?, &as_csv)?;
        candidates.push(Box::new(of_sheet.map(move |header| Part::Sheet(sheet.name.clone()).of(header))));
    }
    Ok(Box::new(candidates.into_iter().flatten()))
}

/// Columns with no cell at all are left out, since one stray cell may lie thousands of them away.
fn as_text(book: &mut Xlsx<Cursor<Bytes>>, sheet: &str) -> Result<Bytes> {
    let merged = book.merge_cells_by_sheet_name(sheet).map_err(Error::damaged)?;
    let mut reader = book.worksheet_cells_reader(sheet).map_err(Error::damaged)?;
    let (mut cells, mut texts, mut columns) = (Vec::new(), Vec::new(), BTreeSet::new());
    while let Some(cell) = reader.next_cell_with_formula_metadata().map_err(Error::damaged)? {
        let (start, (row, column)) = (texts.len(), cell.pos);
        match cell.value {
            DataRef::Empty if cell.formula.is_some() => {
                texts.extend_from_slice(b"a formula with no saved value")
            }
            value => write_cell(&value, &mut texts)?,
        }
        if texts.len() > MAX_HELD_BYTES || row >= LAST_ROW {
            return Err(too_large("a workbook"));
        }
        if texts.len() > start {
            cells.push((row, column, start as u32..texts.len() as u32));
            columns.insert(column);
        }
    }
    cells.sort_by_key(|&(row, column, _)| (row, column));
    fill_down(&mut cells, &merged)?;
    let (columns, mut text, mut lines) = (Vec::from_iter(columns), Vec::new(), 0);
    for of_row in cells.chunk_by(|a, b| a.0 == b.0) {
        text.extend(std::iter::repeat_n(b'\n', (of_row[0].0 - lines) as usize));
        let mut commas = 0;
        for (_, column, range) in of_row {
            let place = columns.partition_point(|other| other < column);
            text.extend(std::iter::repeat_n(b',', place - std::mem::replace(&mut commas, place)));
            text.extend_from_slice(&texts[range.start as usize..range.end as usize]);
        }
        text.extend(std::iter::repeat_n(b',', columns.len() - 1 - commas).chain([b'\n']));
        lines = of_row[0].0 + 1;
        if text.len() > MAX_HELD_BYTES {
            return Err(too_large("a workbook"));
        }
    }
    Ok(text.into())
}

/// A cell that is merged with those below it is the value of each of their rows. The cells stay in order.
fn fill_down(cells: &mut Vec<(u32, u32, Range<u32>)>, merged: &[Dimensions]) -> Result<()> {
    let mut rows: Vec<_> = cells.iter().map(|cell| cell.0).collect();
    rows.dedup();
    let mut copies = Vec::new();
    for &Dimensions { start: (top, column), end: (bottom, _) } in merged {
        let Ok(first) = cells.binary_search_by_key(&(top, column), |cell| (cell.0, cell.1)) else { continue };
        let below = rows[rows.partition_point(|&row| row <= top)..].iter().take_while(|&&row| row <= bottom);
        copies.extend(below.map(|&row| (row, column, cells[first].2.clone())));
        if size_of_val(&copies[..]) > MAX_HELD_BYTES {
            return Err(too_large("a workbook"));
        }
    }
    cells.append(&mut copies);
    cells.sort_by_key(|&(row, column, _)| (row, column));
    cells.dedup_by_key(|&mut (row, column, _)| (row, column));
    Ok(())
}

fn write_cell(cell: &DataRef<'_>, out: &mut Vec<u8>) -> std::io::Result<()> {
    let mut quoted =
        |text: &str| if text.is_empty() { Ok(()) } else { write!(out, "\"{}\"", text.replace('"', "\"\"")) };
    match cell {
        DataRef::Empty => Ok(()),
        DataRef::SharedString(text) => quoted(text),
        DataRef::String(text) | DataRef::DateTimeIso(text) | DataRef::DurationIso(text) => quoted(text),
        DataRef::Int(integer) => write!(out, "{integer}"),
        DataRef::Float(number) => write!(out, "{}", crate::values::float_text(*number).unwrap_or_default()),
        DataRef::Bool(holds) => write!(out, "{holds}"),
        DataRef::Error(error) => write!(out, "{error}"),
        DataRef::DateTime(time) => {
            write!(out, "{}", time_text(time).unwrap_or_else(|| time.as_f64().to_string()))
        }
    }
}

fn time_text(time: &ExcelDateTime) -> Option<String> {
    if time.is_duration() {
        return Some(duration_text(i128::from(time.as_duration()?.num_milliseconds()) * 1_000_000));
    }
    // A time of day is kept as a part of day 0.
    let moment = time.as_datetime()?;
    Some(if time.as_f64() < 1.0 { moment.time().to_string() } else { moment.to_string() })
}
