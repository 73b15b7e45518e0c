//! Cut and damaged files give an error: never a crash, and never fewer rows without one.

use arrow_array::RecordBatch;
use arrow_ipc::CompressionType;
use arrow_ipc::writer::IpcWriteOptions;
use parquet::basic::Compression;
use parquet::file::properties::{WriterProperties, WriterVersion};

use crate::files::{assert_error, stored};
use crate::reading::{Outcome, in_chunks_of, piped, read};
use crate::typed_columns::{KEYS, NUMBERS};
use crate::writers::{arrow_file, arrow_stream, gzip, parquet, zstd};

const ROWS: usize = 40;

fn batches() -> Vec<RecordBatch> {
    let seeds: Vec<_> = (0..ROWS as i32).map(|row| (row % 7 != 3).then_some(row % 5)).collect();
    let batch =
        RecordBatch::try_from_iter([("y", (NUMBERS[0].array)(&seeds)), ("k", (KEYS[4].array)(&seeds))])
            .unwrap();
    vec![batch.slice(0, 25), batch.slice(25, ROWS - 25)]
}

fn compressed(codec: CompressionType) -> IpcWriteOptions {
    IpcWriteOptions::default().try_with_compression(Some(codec)).unwrap()
}

fn columnar_files() -> Vec<Vec<u8>> {
    let properties =
        || WriterProperties::builder().set_write_batch_size(10).set_data_page_row_count_limit(10);
    vec![
        parquet(&batches(), properties().build()),
        parquet(
            &batches(),
            properties()
                .set_compression(Compression::SNAPPY)
                .set_writer_version(WriterVersion::PARQUET_2_0)
                .build(),
        ),
        arrow_file(&batches(), IpcWriteOptions::default()),
        arrow_stream(&batches(), compressed(CompressionType::LZ4_FRAME)),
    ]
}

fn compressed_texts() -> [Vec<u8>; 2] {
    let text: String = (0..ROWS).map(|row| format!("{row},k{row}\n")).collect();
    [gzip, zstd].map(|compress| compress(format!("y,k\n{text}").as_bytes()))
}

fn read_file(bytes: &[u8]) -> Outcome {
    read(&stored(bytes).0, &in_chunks_of(8), &["y"], &["k"])
}

#[test]
fn a_file_cut_anywhere_is_refused() {
    for (index, bytes) in columnar_files().into_iter().chain(compressed_texts()).enumerate() {
        assert_eq!(read_file(&bytes).rows.len(), ROWS);
        for length in 8..bytes.len() {
            let outcome = read_file(&bytes[..length]);
            assert!(
                outcome.error.as_ref().is_some_and(|error| error.contains("damaged or cut short")),
                "file {index} cut to {length}: {outcome:?}"
            );
        }
    }
}

#[test]
fn a_pipe_that_stops_between_batches_is_refused() {
    let stream = arrow_stream(&batches(), IpcWriteOptions::default());
    let read = |bytes: &[u8]| read(&piped(bytes), &in_chunks_of(8), &["y"], &[]);
    assert_error(&read(&stream[..stream.len() - 8]), "stops before its end marker");
    assert_error(&read(&stream.repeat(2)), "more bytes follow");
}

#[test]
fn a_changed_byte_loses_no_row_unnoticed() {
    for (index, bytes) in columnar_files().into_iter().enumerate() {
        for at in 0..bytes.len() {
            let mut changed = bytes.clone();
            changed[at] ^= [0x01, 0x40, 0xFF][at % 3];
            let outcome = read_file(&changed);
            assert!(
                outcome.error.is_some() || outcome.rows.len() == ROWS,
                "file {index}, byte {at}: {} rows",
                outcome.rows.len()
            );
        }
    }
}

#[test]
fn compressed_text_is_checked() {
    for bytes in compressed_texts() {
        let whole = read_file(&bytes).rows;
        for at in 4..bytes.len() {
            let mut changed = bytes.clone();
            changed[at] ^= 0x10;
            let outcome = read_file(&changed);
            assert!(outcome.error.is_some() || outcome.rows == whole, "byte {at}");
        }
    }
}

/// An allocation of what is claimed would abort the process.
#[test]
fn a_huge_size_in_any_place_is_not_believed() {
    let mut files = columnar_files();
    files.push(arrow_file(&batches(), compressed(CompressionType::ZSTD)));
    for (index, bytes) in files.iter().enumerate() {
        // As Thrift writes an integer, or as Arrow does.
        let is_parquet = bytes.starts_with(b"PAR1");
        let (claim, step) =
            if is_parquet { (&b"\xFE\xFF\xFF\xFF\x0F"[..], 1) } else { (&b"\0\0\0\0\0\0\0\x20"[..], 8) };
        for at in (8..bytes.len() - claim.len()).step_by(step) {
            let mut changed = bytes.clone();
            changed[at..at + claim.len()].copy_from_slice(claim);
            let outcome = read_file(&changed);
            assert!(
                outcome.error.is_some() || outcome.rows.len() == ROWS,
                "file {index}, byte {at}: {} rows",
                outcome.rows.len()
            );
        }
    }
    assert_error(
        &read(&piped(b"\xFF\xFF\xFF\xFF\xF0\xFF\xFF\x7F"), &in_chunks_of(8), &[], &[]),
        "claims a header of",
    );
}

#[test]
fn a_rewrite_is_noticed_afterwards() {
    let (input, file) = stored("y,p\n1,2\n");
    assert!(input.check_unchanged().is_ok());
    std::fs::write(&file, "y,p\n1,2\n3,4\n").unwrap();
    assert!(input.check_unchanged().unwrap_err().to_string().contains("changed during the run"));
}
