//! Valid files that look damaged at first sight.

use std::io::Write;
use std::sync::Arc;

use arrow_array::{ArrayRef, Int64Array, RecordBatch};
use bytes::Bytes;
use parquet::basic::{Compression, Encoding};
use parquet::file::metadata::{
    ColumnChunkMetaDataBuilder, ParquetMetaDataBuilder, ParquetMetaDataReader, ParquetMetaDataWriter,
};
use parquet::file::properties::{WriterProperties, WriterPropertiesBuilder};
use regscore_io::ReadOptions;

use crate::files::{assert_error, assert_pairs, assert_rows, stored};
use crate::reading::{Outcome, read};
use crate::writers;

fn file(properties: WriterPropertiesBuilder) -> Vec<u8> {
    let column: ArrayRef = Arc::new(Int64Array::from_iter_values((0..300).map(|row| row * row)));
    writers::parquet(&[RecordBatch::try_from_iter([("y", column)]).unwrap()], properties.build())
}

fn with_chunk(
    file: &[u8],
    change: impl Fn(ColumnChunkMetaDataBuilder) -> ColumnChunkMetaDataBuilder,
) -> Vec<u8> {
    let footer = ParquetMetaDataReader::new().parse_and_finish(&Bytes::from(file.to_vec())).unwrap();
    let chunk = change(footer.row_group(0).column(0).clone().into_builder()).build().unwrap();
    let group = footer.row_group(0).clone().into_builder().set_column_metadata(vec![chunk]).build().unwrap();
    let footer = ParquetMetaDataBuilder::new(footer.file_metadata().clone()).add_row_group(group).build();
    let mut changed = file.to_vec();
    ParquetMetaDataWriter::new(&mut changed, &footer).finish().unwrap();
    changed
}

fn column_of(file: Vec<u8>) -> Outcome {
    let (input, _file) = stored(file);
    read(&input, &ReadOptions::default(), &["y"], &[])
}

#[test]
fn a_dictionary_at_offset_zero_is_none() {
    let plain = file(WriterProperties::builder().set_dictionary_enabled(false));
    let odd = with_chunk(&plain, |chunk| chunk.set_dictionary_page_offset(Some(0)));
    assert_rows(&column_of(odd), &column_of(plain).rows, "offset 0");
}

#[test]
fn pages_that_only_their_writer_reads_are_named() {
    let snappy = file(WriterProperties::builder().set_compression(Compression::SNAPPY));
    assert_error(&column_of(with_chunk(&snappy, |chunk| chunk.set_compression(Compression::LZ4))), "Hadoop");

    let by_duckdb = WriterProperties::builder().set_created_by("DuckDB version v1.2.0".into());
    let mut deltas =
        file(by_duckdb.set_dictionary_enabled(false).set_encoding(Encoding::DELTA_BINARY_PACKED));
    deltas[60..400].fill(0xFF);
    assert_error(&column_of(deltas), "DuckDB");
}

#[test]
fn zstd_with_a_long_window() {
    let mut encoder = zstd::Encoder::new(Vec::new(), 1).unwrap();
    encoder.window_log(28).unwrap();
    encoder.write_all(b"y,p\n1,2\n").unwrap();
    encoder.flush().unwrap();
    assert_pairs(encoder.finish().unwrap(), &[[1.0, 2.0]]);
}
