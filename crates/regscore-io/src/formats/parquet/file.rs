use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use parquet::arrow::arrow_reader::ArrowReaderMetadata;
use parquet::basic::{Compression, Encoding};
use parquet::file::metadata::{ColumnChunkMetaData, ParquetMetaData};

use super::column::is_flat;
use super::footer;
use super::values::{KeyType, NumberType};
use crate::arrays::Fields;
use crate::error::{Error, ErrorKind, Result};
use crate::layout::{Layout, Wanted};
use crate::store::{FileBytes, TableFile};

/// A file and its footer.
pub(super) struct ParquetFile {
    pub bytes: Arc<FileBytes>,
    pub metadata: ArrowReaderMetadata,
    pub fields: Fields,
    pub rows: u64,
    /// The rows that its table has deleted, from 0 and in order.
    pub deleted: Vec<u64>,
}

impl ParquetFile {
    pub fn open(bytes: Arc<FileBytes>, with_statistics: bool, table: Option<&TableFile>) -> Result<Self> {
        let metadata = footer::read(&bytes, with_statistics)?;
        let miscounted = || Error::damaged("its row groups don't add up to its row count");
        let mut rows = 0u64;
        for group in metadata.metadata().row_groups() {
            rows = rows.saturating_add(group.num_rows().try_into().map_err(|_| miscounted())?);
        }
        // Some writers leave the footer's count at 0; any other difference may be lost rows.
        let claimed = metadata.metadata().file_metadata().num_rows();
        if (claimed != 0 && i64::try_from(rows) != Ok(claimed)) || rows > i64::MAX as u64 {
            return Err(miscounted());
        }
        let mut file =
            Self { bytes, fields: Fields::new(metadata.schema()), metadata, rows, deleted: Vec::new() };
        if let Some(table) = table {
            file.take_names_from(table);
            file.deleted = table.deleted.as_ref().map_or(Ok(Vec::new()), |read| read())?;
        }
        if file.deleted.last().is_some_and(|&last| last >= rows) {
            return Err(Error::damaged("its table deletes rows that it does not have"));
        }
        Ok(file)
    }

    /// Columns that the table has dropped are left out.
    fn take_names_from(&mut self, table: &TableFile) {
        let by_name: HashMap<_, _> =
            table.columns.iter().map(|column| (column.name_in_files.to_lowercase(), column)).collect();
        let by_id: HashMap<_, _> =
            table.columns.iter().filter_map(|column| Some((column.id?, column))).collect();
        let stored =
            std::mem::take(&mut self.fields.columns).into_iter().zip(std::mem::take(&mut self.fields.places));
        for ((name, kind), place) in stored {
            let leaf = self
                .metadata
                .parquet_schema()
                .columns()
                .get(place.leaves.start)
                .map(|leaf| leaf.self_type().get_basic_info());
            let own = leaf.filter(|leaf| leaf.has_id()).and_then(|leaf| by_id.get(&leaf.id().into()));
            if let Some(column) = own.or(by_name.get(&name.to_lowercase())) {
                self.fields.columns.push((column.name.clone(), kind));
                self.fields.places.push(place);
            }
        }
    }

    pub fn deleted_in(&self, rows: Range<u64>) -> &[u64] {
        let [start, end] = [rows.start, rows.end].map(|edge| self.deleted.partition_point(|&row| row < edge));
        &self.deleted[start..end]
    }

    /// Where a row lies in the file, from its number among those that are not deleted.
    pub fn stored_row(&self, row: u64) -> u64 {
        let mut deleted_before = 0;
        loop {
            let now = self.deleted.partition_point(|&deleted| deleted <= row + deleted_before) as u64;
            if std::mem::replace(&mut deleted_before, now) == now {
                return row + now;
            }
        }
    }

    /// The bytes of a column in one row group, a range for each of its primitive parts.
    pub fn byte_ranges(&self, group: usize, column: usize) -> impl Iterator<Item = Range<u64>> {
        let chunks = &self.footer().row_group(group).columns()[self.fields.places[column].leaves.clone()];
        chunks
            .iter()
            .map(|chunk| chunk.byte_range())
            .map(|(start, length)| start..start.saturating_add(length))
    }

    pub fn footer(&self) -> &ParquetMetaData {
        self.metadata.metadata()
    }

    pub fn column_chunk(&self, group: usize, column: usize) -> &ColumnChunkMetaData {
        self.footer().row_group(group).column(self.fields.places[column].leaves.start)
    }

    /// How a column's values become numbers, if it needs nothing but their bytes.
    pub fn number_type(&self, group: usize, wanted: &Wanted) -> Option<NumberType> {
        let place = &self.fields.places[wanted.column];
        NumberType::of(self.column_chunk(group, wanted.column), place.plain_type()?, wanted.meaning)
    }

    pub fn key_type(&self, group: usize, wanted: &Wanted) -> Option<KeyType> {
        KeyType::of(self.column_chunk(group, wanted.column), self.fields.places[wanted.column].plain_type()?)
    }

    /// Whether every column in use can be decoded directly in this row group.
    pub fn is_all_flat(&self, group: usize, layout: &Layout) -> bool {
        let is_flat = |wanted: &Wanted| is_flat(self.column_chunk(group, wanted.column));
        layout.numbers.iter().all(|wanted| self.number_type(group, wanted).is_some() && is_flat(wanted))
            && layout.keys.iter().all(|wanted| self.key_type(group, wanted).is_some() && is_flat(wanted))
    }

    /// Places a column's error. Two kinds of valid page look damaged to the library, and are named.
    pub fn explain(&self, error: Error, group: usize, wanted: &Wanted) -> Error {
        let chunk = self.column_chunk(group, wanted.column);
        let is_from_duckdb =
            self.footer().file_metadata().created_by().is_some_and(|writer| writer.starts_with("DuckDB"));
        let has_deltas = chunk
            .encodings()
            .any(|used| matches!(used, Encoding::DELTA_BINARY_PACKED | Encoding::DELTA_LENGTH_BYTE_ARRAY));
        let error = match error.kind() {
            ErrorKind::Damaged if chunk.compression() == Compression::LZ4 => {
                Error::new("its pages can't be read: the file may be whole, but Hadoop's LZ4 framing is read only where a page is one block")
                    .hint("Write it again with Snappy or zstd, as with spark.sql.parquet.compression.codec=zstd.")
            }
            ErrorKind::Damaged if is_from_duckdb && has_deltas => {
                Error::new("its pages can't be read: the file may be whole, but DuckDB writes some delta-encoded pages that other readers refuse")
                    .hint("Write it again from DuckDB without PARQUET_VERSION v2.")
            }
            _ => error,
        };
        error.in_column(&wanted.name)
    }
}
