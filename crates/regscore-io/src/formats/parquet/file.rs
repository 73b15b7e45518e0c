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
use crate::store::FileBytes;

/// A file and its footer.
pub(super) struct ParquetFile {
    pub bytes: Arc<FileBytes>,
    pub metadata: ArrowReaderMetadata,
    pub fields: Fields,
    pub rows: u64,
}

impl ParquetFile {
    pub fn open(bytes: Arc<FileBytes>, with_statistics: bool) -> Result<Self> {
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
        Ok(Self { bytes, fields: Fields::new(metadata.schema()), metadata, rows })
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
        layout.numbers.iter().all(|wanted| self.number_type(group, wanted).is_some())
            && layout.keys.iter().all(|wanted| self.key_type(group, wanted).is_some())
            && layout
                .numbers
                .iter()
                .chain(&layout.keys)
                .all(|wanted| is_flat(self.column_chunk(group, wanted.column)))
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
