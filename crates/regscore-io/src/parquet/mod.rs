//! Parquet. Flat columns in the common encodings go from pages straight into a batch; the
//! library's Arrow reader takes all others.

mod chunks;
mod column;
mod fallback;
mod hybrid;
mod pages;
mod plain;
mod snappy;
mod values;

use std::sync::Arc;

use parquet::arrow::arrow_reader::{ArrowReaderMetadata, ArrowReaderOptions, RowSelection};
use parquet::file::metadata::{ColumnChunkMetaData, ParquetStatisticsPolicy};

use chunks::{Piece, Planner};
use column::FlatColumn;
use fallback::ArrowColumn;
use pages::PageBytes;
use values::{KeyType, NumberType};

use crate::arrays::{Fields, KeyDecoder, decode_numbers};
use crate::batch::{BATCH_ROWS, FirstFault, Wanted};
use crate::file_bytes::FileBytes;
use crate::source::Request;
use crate::text::NumberFormat;
use crate::{Batch, Chunk, Error, Key, Layout, Origin, Result, Sink, Source};

/// A file and its footer.
struct Table {
    file: Arc<FileBytes>,
    metadata: ArrowReaderMetadata,
    fields: Fields,
}

pub(crate) fn open(file: Arc<FileBytes>, mut request: Request<'_, '_>) -> Result<Option<Source>> {
    let options = ArrowReaderOptions::new()
        .with_skip_arrow_metadata(true)
        .with_column_stats_policy(ParquetStatisticsPolicy::SkipAll)
        .with_size_stats_policy(ParquetStatisticsPolicy::SkipAll)
        .with_encoding_stats_policy(ParquetStatisticsPolicy::SkipAll);
    let metadata = ArrowReaderMetadata::load(&PageBytes::new(&file, None), options)?;
    let table = Arc::new(Table { file, fields: Fields::new(metadata.schema()), metadata });
    let footer = table.metadata.metadata();
    let listed = footer
        .row_groups()
        .iter()
        .try_fold(0i64, |sum, group| sum.checked_add(group.num_rows()).filter(|_| group.num_rows() >= 0));
    // Some writers leave the footer's count at 0; any other difference may be lost rows.
    let claimed = footer.file_metadata().num_rows();
    let rows = listed
        .filter(|&listed| listed == claimed || claimed == 0)
        .ok_or_else(|| Error::damaged("its row groups don't add up to its row count"))?;
    if rows == 0 && request.is_part() {
        return Ok(None);
    }
    let layout = request.bind(&table.fields.columns, &|column| table.first_value(column))?;
    table.fields.check(&layout)?;
    let format = NumberFormat::given(request.options.decimal);
    let mut planner = Planner::new(table.clone(), layout.clone(), request.options.chunk_rows);
    let (chunk_table, chunk_layout) = (table.clone(), layout.clone());
    let mut source = Source::new(layout.clone(), move || {
        let pieces = planner.next_chunk()?;
        let (table, layout) = (chunk_table.clone(), chunk_layout.clone());
        let share = pieces.iter().map(|piece| piece.rows).sum::<usize>() as f64 / rows as f64;
        Ok((!pieces.is_empty()).then(|| {
            Chunk::new((share * table.file.len() as f64) as u64, move |batch, sink| {
                pieces.iter().try_for_each(|piece| table.read(piece, &layout, format, batch, sink))
            })
        }))
    });
    source.fetch = Some(Box::new(move |rows| table.fetch(&layout, rows)));
    Ok(Some(source))
}

enum NumberColumn {
    Flat(Box<FlatColumn<f64>>, NumberType),
    Arrow(ArrowColumn),
}

enum KeyColumn {
    Flat(Box<FlatColumn<Key>>, KeyType),
    Arrow(ArrowColumn, KeyDecoder),
}

/// Shown columns are fetched afterwards, and there are no lines.
struct Unknown;

impl Origin for Unknown {}

impl Table {
    fn column_chunk(&self, group: usize, column: usize) -> &ColumnChunkMetaData {
        self.metadata.metadata().row_group(group).column(self.fields.places[column].leaves.start)
    }

    /// How a column's values are stored, if its pages in this row group can be decoded directly.
    fn flat_type<T>(
        &self,
        group: usize,
        column: usize,
        of: fn(&ColumnChunkMetaData, &arrow_schema::DataType) -> Option<T>,
    ) -> Option<T> {
        let (place, chunk) = (&self.fields.places[column], self.column_chunk(group, column));
        if place.path.len() == 1 && column::is_flat(chunk) { of(chunk, &place.data_type) } else { None }
    }

    fn is_all_flat(&self, group: usize, layout: &Layout) -> bool {
        layout.numbers.iter().all(|wanted| self.flat_type(group, wanted.column, NumberType::of).is_some())
            && layout.keys.iter().all(|wanted| self.flat_type(group, wanted.column, KeyType::of).is_some())
    }

    fn read(
        &self,
        piece: &Piece,
        layout: &Layout,
        format: NumberFormat,
        batch: &mut Batch,
        sink: &mut Sink<'_>,
    ) -> Result<()> {
        let group = piece.group;
        let mut spans = piece.spans.iter().copied();
        let by_arrow = |column| {
            let end = piece.first_row + piece.rows;
            let rows = RowSelection::from_consecutive_ranges(std::iter::once(piece.first_row..end), end);
            self.arrow_column(group, column, Some(rows).filter(|_| !piece.spans.is_empty()))
        };
        let (mut numbers, mut keys) = (Vec::new(), Vec::new());
        for &Wanted { column, .. } in &layout.numbers {
            let (chunk, span) = (self.column_chunk(group, column), spans.next());
            let flat =
                |stored: NumberType| FlatColumn::new(&self.file, chunk, span, f64::NAN, Some(stored.width()));
            numbers.push(match self.flat_type(group, column, NumberType::of) {
                Some(stored) => NumberColumn::Flat(flat(stored)?.into(), stored),
                None => NumberColumn::Arrow(by_arrow(column)?),
            });
        }
        for &Wanted { column, .. } in &layout.keys {
            let (chunk, span) = (self.column_chunk(group, column), spans.next());
            let flat = || FlatColumn::new(&self.file, chunk, span, Key::NULL, None);
            keys.push(match self.flat_type(group, column, KeyType::of) {
                Some(stored) => KeyColumn::Flat(flat()?.into(), stored),
                None => KeyColumn::Arrow(by_arrow(column)?, KeyDecoder::default()),
            });
        }
        for start in (0..piece.rows).step_by(BATCH_ROWS) {
            let count = BATCH_ROWS.min(piece.rows - start);
            // A whole row group must use up each column, or its row count has lost rows.
            let is_last = start + count == piece.rows && piece.spans.is_empty();
            let mut fault = FirstFault::default();
            for (wanted, column) in layout.numbers.iter().zip(&mut numbers) {
                let slot = &mut batch.numbers[wanted.slot];
                match column {
                    NumberColumn::Flat(column, stored) => column
                        .fill(slot.room(count), is_last, &mut |bytes, out| stored.decode(bytes, out))
                        .map(|()| slot.upcoming = column.upcoming()),
                    NumberColumn::Arrow(column) => column
                        .take(count, is_last)
                        .map(|array| fault.note(decode_numbers(&array, format, slot), Some(&wanted.name))),
                }
                .map_err(|error| error.in_column(&wanted.name))?;
            }
            for (wanted, column) in layout.keys.iter().zip(&mut keys) {
                let slot = &mut batch.keys[wanted.slot];
                match column {
                    KeyColumn::Flat(column, stored) => slot.fill(count, |keys, rows| {
                        column.fill(rows, is_last, &mut |bytes, out| stored.decode(bytes, keys, out))
                    }),
                    KeyColumn::Arrow(column, decoder) => {
                        column.take(count, is_last).map(|array| decoder.decode(&array, slot))
                    }
                }
                .map_err(|error| error.in_column(&wanted.name))?;
            }
            batch.emit(count, fault, &Unknown, sink)?;
        }
        Ok(())
    }
}

fn miscounted() -> Error {
    Error::damaged("a column has more or fewer values than its row group has rows")
}
