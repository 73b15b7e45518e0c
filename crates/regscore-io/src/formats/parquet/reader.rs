//! One piece of a row group, a batch at a time.

use parquet::arrow::arrow_reader::RowSelection;

use super::chunks::{Coverage, GroupPiece};
use super::column::{FlatColumn, PageSpan, is_flat};
use super::fallback::ArrowColumn;
use super::file::ParquetFile;
use super::values::{KeyType, NumberType};
use crate::arrays::{KeyDecoder, decode_numbers};
use crate::batch::{BATCH_ROWS, Batch, NoOrigin, Sink};
use crate::error::Result;
use crate::layout::{Layout, Wanted};
use crate::panics::catch_damage;
use crate::values::Key;

enum ColumnReader {
    FlatNumbers(Box<FlatColumn<f64>>, NumberType),
    FlatKeys(Box<FlatColumn<Key>>, KeyType),
    ArrowNumbers(ArrowColumn),
    ArrowKeys(ArrowColumn, KeyDecoder),
}

pub(super) fn read(
    file: &ParquetFile,
    piece: &GroupPiece,
    layout: &Layout,
    batch: &mut Batch,
    sink: &mut Sink<'_>,
) -> Result<()> {
    let spans = match &piece.pages {
        Coverage::None => {
            batch.pass_over(piece.live_rows(file));
            return Ok(());
        }
        Coverage::All => &[][..],
        Coverage::Some(spans) => spans,
    };
    let mut columns = Vec::new();
    for (index, wanted) in layout.numbers.iter().chain(&layout.keys).enumerate() {
        let reader = ColumnReader::new(file, piece, wanted, index >= layout.numbers.len(), spans.get(index))?;
        columns.push((wanted, reader));
    }
    columns.iter_mut().for_each(|(_, reader)| reader.prepare());
    for start in (0..piece.rows).step_by(BATCH_ROWS) {
        let count = BATCH_ROWS.min(piece.rows - start);
        // A whole row group must use up each column, or its row count has lost rows.
        let is_last = start + count == piece.rows && spans.is_empty();
        for (wanted, reader) in &mut columns {
            catch_damage(|| reader.fill(wanted, layout, count, is_last, batch))
                .map_err(|error| file.explain(error, piece.group, wanted))?;
        }
        let first = piece.rows_before + start as u64;
        let deleted: Vec<_> =
            file.deleted_in(first..first + count as u64).iter().map(|row| (row - first) as usize).collect();
        if !deleted.is_empty() {
            batch.remove(&deleted, count);
        }
        // Shown columns are fetched afterwards.
        batch.emit(count - deleted.len(), None, &NoOrigin, sink)?;
    }
    Ok(())
}

impl ColumnReader {
    fn new(
        file: &ParquetFile,
        piece: &GroupPiece,
        wanted: &Wanted,
        is_key: bool,
        span: Option<&PageSpan>,
    ) -> Result<Self> {
        let chunk = file.column_chunk(piece.group, wanted.column);
        if is_flat(chunk) {
            if is_key && let Some(stored) = file.key_type(piece.group, wanted) {
                return Ok(Self::FlatKeys(
                    FlatColumn::new(&file.bytes, chunk, span, Key::NULL, stored.width())?.into(),
                    stored,
                ));
            }
            if !is_key && let Some(stored) = file.number_type(piece.group, wanted) {
                let column = FlatColumn::new(&file.bytes, chunk, span, f64::NAN, Some(stored.width()))?;
                return Ok(Self::FlatNumbers(column.into(), stored));
            }
        }
        let end = piece.first_row + piece.rows;
        let rows =
            span.map(|_| RowSelection::from_consecutive_ranges(std::iter::once(piece.first_row..end), end));
        let column = ArrowColumn::new(file, piece.group, wanted.column, rows)?;
        Ok(if is_key { Self::ArrowKeys(column, KeyDecoder::default()) } else { Self::ArrowNumbers(column) })
    }

    fn prepare(&mut self) {
        match self {
            Self::FlatNumbers(column, _) => column.prepare(),
            Self::FlatKeys(column, _) => column.prepare(),
            Self::ArrowNumbers(_) | Self::ArrowKeys(..) => {}
        }
    }

    fn fill(
        &mut self,
        wanted: &Wanted,
        layout: &Layout,
        count: usize,
        is_last: bool,
        batch: &mut Batch,
    ) -> Result<()> {
        match self {
            Self::FlatNumbers(column, stored) => {
                let slot = &mut batch.numbers[wanted.slot];
                column.fill(slot.room(count), is_last, &mut |bytes, out| stored.decode(bytes, out))?;
                slot.upcoming = column.upcoming();
            }
            Self::FlatKeys(column, stored) => batch.keys[wanted.slot].fill(count, |keys, rows| {
                column.fill(rows, is_last, &mut |bytes, out| stored.decode(bytes, keys, out))
            })?,
            Self::ArrowNumbers(column) => {
                let bad = decode_numbers(
                    &column.take(count, is_last)?,
                    layout.reading(wanted),
                    &mut batch.numbers[wanted.slot],
                );
                batch.note_numbers(wanted, bad);
            }
            Self::ArrowKeys(column, decoder) => {
                decoder.decode(&column.take(count, is_last)?, &mut batch.keys[wanted.slot])
            }
        }
        Ok(())
    }
}
