//! One column through the library's Arrow reader: nested, unusually encoded, or only looked at.

use std::sync::{Arc, OnceLock};

use arrow_array::{Array, ArrayRef};
use parquet::arrow::ProjectionMask;
use parquet::arrow::arrow_reader::{ParquetRecordBatchReader, ParquetRecordBatchReaderBuilder, RowSelection};

use super::file::ParquetFile;
use super::pages::{PageBytes, miscounted};
use crate::arrays::{FieldPlace, cell_text, opening_cells};
use crate::batch::BATCH_ROWS;
use crate::error::{Error, ErrorKind, Result};
use crate::layout::Layout;
use crate::store::Lease;

pub(super) struct ArrowColumn {
    reader: ParquetRecordBatchReader,
    place: FieldPlace,
    failure: Arc<OnceLock<Error>>,
}

impl ArrowColumn {
    pub fn new(file: &ParquetFile, group: usize, column: usize, rows: Option<RowSelection>) -> Result<Self> {
        let mut place = file.fields.places[column].clone();
        // In each struct above it, it is the only field that is read.
        place.path.fill(0);
        let chunks = &file.footer().row_group(group).columns()[place.leaves.clone()];
        let bytes = PageBytes::new(&file.bytes, chunks.iter().map(|chunk| chunk.uncompressed_size()).max());
        let failure = bytes.failure.clone();
        let mut builder = ParquetRecordBatchReaderBuilder::new_with_metadata(bytes, file.metadata.clone())
            .with_row_groups(vec![group])
            .with_projection(ProjectionMask::leaves(file.metadata.parquet_schema(), place.leaves.clone()))
            .with_batch_size(BATCH_ROWS);
        if let Some(rows) = rows {
            builder = builder.with_row_selection(rows);
        }
        Ok(Self { reader: builder.build()?, place, failure })
    }

    fn next(&mut self) -> Result<Option<ArrayRef>> {
        let batch = self
            .reader
            .next()
            .transpose()
            .map_err(|error| self.failure.get().cloned().unwrap_or(error.into()))?;
        batch.map(|batch| self.place.within(batch.column(0))).transpose()
    }

    /// The next batch, which must have `rows` rows.
    pub fn take(&mut self, rows: usize, is_last: bool) -> Result<ArrayRef> {
        let array = self.next()?.filter(|array| array.len() == rows).ok_or_else(miscounted)?;
        if is_last && self.next()?.is_some() { Err(miscounted()) } else { Ok(array) }
    }
}

/// A column that can't be decoded has no values, but a store that fails is an error.
pub(super) fn opening(file: &ParquetFile, column: usize) -> Result<Vec<Option<String>>> {
    let mut failure = None;
    let groups =
        (0..file.footer().num_row_groups()).filter(|&group| file.footer().row_group(group).num_rows() > 0);
    let first_batch = |group| {
        let _leases = lease_start(file, group, column, 1 << 18);
        let batch = ArrowColumn::new(file, group, column, None).and_then(|mut reader| reader.next());
        batch.map_err(|error| failure = Some(error)).ok()?
    };
    let cells = opening_cells(groups.map_while(first_batch));
    failure
        .filter(|error| matches!(error.kind(), ErrorKind::System(_) | ErrorKind::Cancelled))
        .map_or(Ok(cells), Err)
}

/// Or each page of a remote column would take two requests, one after the other.
fn lease_start(file: &ParquetFile, group: usize, column: usize, most_bytes: u64) -> Vec<Lease> {
    let ranges = file.byte_ranges(group, column);
    ranges
        .map(|range| file.bytes.lease_if_remote(range.start..range.end.min(range.start + most_bytes)))
        .collect()
}

/// The shown columns of these rows, reading only the pages that hold them.
pub(super) fn fetch(file: &ParquetFile, layout: &Layout, rows: &[u64]) -> Result<Vec<Vec<Option<String>>>> {
    let rows: Vec<_> = rows.iter().map(|&row| file.stored_row(row)).collect();
    let (mut fetched, mut end) = (Vec::new(), 0);
    for (group, metadata) in file.footer().row_groups().iter().enumerate() {
        let start = end;
        end += metadata.num_rows() as u64;
        let here = &rows[rows.partition_point(|&row| row < start)..rows.partition_point(|&row| row < end)];
        if here.is_empty() {
            continue;
        }
        let ranges = here.iter().map(|&row| (row - start) as usize..(row - start) as usize + 1);
        let selection = RowSelection::from_consecutive_ranges(ranges, (end - start) as usize);
        let _leases: Vec<_> =
            layout.own_shown().map(|column| lease_start(file, group, column, 1 << 25)).collect();
        let mut columns = Vec::new();
        for column in layout.own_shown() {
            let (mut reader, mut cells) =
                (ArrowColumn::new(file, group, column, Some(selection.clone()))?, Vec::new());
            while let Some(array) = reader.next()? {
                cells.extend((0..array.len()).map(|row| cell_text(&array, row)));
            }
            if cells.len() != here.len() {
                return Err(miscounted());
            }
            columns.push(cells.into_iter());
        }
        for _ in here {
            let mut cells = columns.iter_mut().map(|column| column.next().flatten());
            fetched.push(layout.shown_cells(|_| cells.next().flatten()));
        }
    }
    Ok(fetched)
}
