//! One column through the library's Arrow reader: nested, unusually encoded, or only shown.

use arrow_array::{Array, ArrayRef};
use parquet::arrow::ProjectionMask;
use parquet::arrow::arrow_reader::{ParquetRecordBatchReader, ParquetRecordBatchReaderBuilder, RowSelection};

use super::pages::PageBytes;
use super::{Table, miscounted};
use crate::arrays::{cell_text, descend, first_value};
use crate::batch::BATCH_ROWS;
use crate::{Layout, Result};

pub(super) struct ArrowColumn {
    reader: ParquetRecordBatchReader,
    /// The structs above the column, in each of which it is the only field read.
    depth: usize,
}

impl ArrowColumn {
    fn next(&mut self) -> Result<Option<ArrayRef>> {
        self.reader
            .next()
            .map(|batch| descend(batch?.column(0), std::iter::repeat_n(0, self.depth)))
            .transpose()
    }

    /// The next batch, which must have `rows` rows.
    pub fn take(&mut self, rows: usize, is_last: bool) -> Result<ArrayRef> {
        let array = self.next()?.filter(|array| array.len() == rows).ok_or_else(miscounted)?;
        if is_last && self.next()?.is_some() { Err(miscounted()) } else { Ok(array) }
    }
}

impl Table {
    pub(super) fn arrow_column(
        &self,
        group: usize,
        column: usize,
        rows: Option<RowSelection>,
    ) -> Result<ArrowColumn> {
        let place = &self.fields.places[column];
        let chunks = &self.metadata.metadata().row_group(group).columns()[place.leaves.clone()];
        let bytes = PageBytes::new(&self.file, chunks.iter().map(|chunk| chunk.uncompressed_size()).max());
        let builder = ParquetRecordBatchReaderBuilder::new_with_metadata(bytes, self.metadata.clone())
            .with_row_groups(vec![group])
            .with_projection(ProjectionMask::leaves(self.metadata.parquet_schema(), place.leaves.clone()))
            .with_batch_size(BATCH_ROWS);
        let reader =
            rows.into_iter().fold(builder, ParquetRecordBatchReaderBuilder::with_row_selection).build()?;
        Ok(ArrowColumn { reader, depth: place.path.len() - 1 })
    }

    pub(super) fn first_value(&self, column: usize) -> Option<String> {
        let group = self.metadata.metadata().row_groups().iter().position(|group| group.num_rows() > 0)?;
        first_value(&self.arrow_column(group, column, None).ok()?.next().ok()??)
    }

    /// The shown columns of these rows, reading only the pages that hold them.
    pub(super) fn fetch(&self, layout: &Layout, rows: &[u64]) -> Result<Vec<Vec<Option<String>>>> {
        let (mut fetched, mut start) = (Vec::new(), 0);
        for (group, metadata) in self.metadata.metadata().row_groups().iter().enumerate() {
            let end = start + metadata.num_rows() as u64;
            let here =
                &rows[rows.partition_point(|&row| row < start)..rows.partition_point(|&row| row < end)];
            let mut columns = Vec::new();
            for column in layout.own_shown().filter(|_| !here.is_empty()) {
                let ranges = here.iter().map(|&row| (row - start) as usize..(row - start) as usize + 1);
                let mut reader = self.arrow_column(
                    group,
                    column,
                    Some(RowSelection::from_consecutive_ranges(ranges, (end - start) as usize)),
                )?;
                let mut cells = Vec::new();
                while let Some(array) = reader.next()? {
                    cells.extend((0..array.len()).map(|row| cell_text(&array, row)));
                }
                columns.push(
                    Some(cells).filter(|cells| cells.len() == here.len()).ok_or_else(miscounted)?.into_iter(),
                );
            }
            for _ in here {
                let mut cells = columns.iter_mut().map(|column| column.next().flatten());
                fetched.push(layout.shown_cells(|_| cells.next().flatten()));
            }
            start = end;
        }
        Ok(fetched)
    }
}
