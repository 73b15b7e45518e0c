//! Our Parquet decoder and Arrow slicer beside the libraries', on files with some bytes changed.
//! The fuzzer shares this file.

use std::io::Cursor;
use std::sync::LazyLock;

use arrow_array::{RecordBatch, RecordBatchIterator, RecordBatchReader};
use arrow_ipc::reader::{FileReader, StreamReader, read_footer_length};
use arrow_ipc::writer::IpcWriteOptions;
use bytes::Bytes;
use parquet::arrow::arrow_reader::ParquetRecordBatchReader;
use parquet::basic::Compression;
use parquet::file::properties::{WriterProperties, WriterVersion};
use regscore_io::{Error, Input, catch_damage, discover};

use crate::reading::{DISAGREE, Outcome, in_chunks_of, read};
use crate::typed_columns::{KEYS, NUMBERS, OTHERS};
use crate::writers;

const TABLES: usize = 64;
const ROWS: i32 = 70;

/// Between them, the tables have every type in use and beside it.
fn table(index: usize, is_parquet: bool) -> Vec<RecordBatch> {
    let seeds: Vec<_> = (0..ROWS)
        .map(|row| (index.is_multiple_of(3) || row % 7 != 3).then_some(row / 9 + row % 2 * 300))
        .collect();
    // The last types of each list are not for Parquet.
    let pick =
        |types: usize, not_for_parquet: usize| index % (types - not_for_parquet * usize::from(is_parquet));
    let y = if index.is_multiple_of(4) { 0 } else { pick(NUMBERS.len(), 1) };
    let columns = [
        ("unused", OTHERS[pick(OTHERS.len(), 3)]),
        ("y", NUMBERS[y].array),
        ("k", KEYS[pick(KEYS.len(), 1)].array),
    ];
    let batch = RecordBatch::try_from_iter_with_nullable(
        columns.map(|(name, array)| (name, array(&seeds), name == "unused" || !index.is_multiple_of(6))),
    )
    .unwrap();
    vec![batch.slice(0, 45), batch.slice(45, ROWS as usize - 45)]
}

static PARQUET: LazyLock<Vec<Vec<u8>>> = LazyLock::new(|| {
    let write = |index: usize| {
        let properties = WriterProperties::builder()
            .set_compression(if index & 8 == 0 { Compression::UNCOMPRESSED } else { Compression::SNAPPY })
            .set_writer_version(if index & 16 == 0 {
                WriterVersion::PARQUET_1_0
            } else {
                WriterVersion::PARQUET_2_0
            })
            .set_dictionary_enabled(index % 5 < 3)
            .set_write_batch_size(25)
            .set_data_page_row_count_limit(25);
        writers::parquet(&table(index, true), properties.build())
    };
    (0..TABLES).map(write).collect()
});

static ARROW: LazyLock<Vec<Vec<u8>>> = LazyLock::new(|| {
    let write = |index: usize| {
        [writers::arrow_file, writers::arrow_stream][index / 32](
            &table(index, false),
            IpcWriteOptions::default(),
        )
    };
    (0..TABLES).map(write).collect()
});

/// The first byte of the recipe picks the file. Each three after it are a place and its new byte.
fn mutant(files: &[Vec<u8>], recipe: &[u8]) -> Bytes {
    let mut file = files[usize::from(recipe.first().copied().unwrap_or(0)) % TABLES].clone();
    for &[low, high, byte] in recipe.get(1..).unwrap_or_default().as_chunks().0 {
        let place = usize::from(u16::from_le_bytes([low, high])) % file.len();
        file[place] = byte;
    }
    file.into()
}

pub fn check_parquet(recipe: &[u8]) -> bool {
    let file = mutant(&PARQUET, recipe);
    check(recipe, &file, || Ok(Box::new(ParquetRecordBatchReader::try_new(file.clone(), 1024)?)))
}

pub fn check_arrow(recipe: &[u8]) -> bool {
    let file = mutant(&ARROW, recipe);
    check(recipe, &file, || match file.starts_with(b"ARROW1") {
        true if claims_more_than_it_has(&file) => Err(Error::new("the library would allocate all that")),
        true => Ok(Box::new(FileReader::try_new(Cursor::new(file.clone()), None)?)),
        false => Ok(Box::new(StreamReader::try_new(Cursor::new(file.clone()), None)?)),
    })
}

/// Of an Arrow file's footer, whose lengths we don't use.
fn claims_more_than_it_has(file: &[u8]) -> bool {
    let (rest, tail) = file.split_last_chunk().unwrap();
    let footer = arrow_ipc::root_as_footer(&rest[rest.len() - read_footer_length(*tail).unwrap()..]).unwrap();
    let mut blocks = footer.dictionaries().into_iter().chain(footer.recordBatches()).flatten();
    blocks.any(|block| block.bodyLength().max(block.metaDataLength().into()) > file.len() as i64)
}

/// Ours never has a bug, and where both read the file they get the same rows. Says whether both did.
fn check(
    recipe: &[u8],
    file: &[u8],
    library: impl FnOnce() -> regscore_io::Result<Box<dyn RecordBatchReader>>,
) -> bool {
    let rows_of = |input: &Input| read(input, &in_chunks_of(32), &["y"], &["k"]);
    let stored = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&stored, file).unwrap();
    let Outcome { rows: ours, error } = rows_of(&discover(&[stored.path()]).unwrap()[0]);
    if let Some(error) = error {
        assert!(!error.contains("has a bug") && !error.contains(DISAGREE), "{recipe:?}: {error}");
        return false;
    }
    let by_library = catch_damage(|| {
        let reader = library()?;
        let (schema, batches) = (reader.schema(), reader.collect::<Result<Vec<_>, _>>()?);
        Ok(Input::from_batches("library", RecordBatchIterator::new(batches.into_iter().map(Ok), schema)))
    });
    let Ok(Outcome { rows: theirs, error: None }) = by_library.map(|input| rows_of(&input)) else {
        return false;
    };
    let difference = ours.iter().zip(&theirs).enumerate().find(|(_, (ours, theirs))| ours != theirs);
    assert_eq!((ours.len(), difference), (theirs.len(), None), "{recipe:?}");
    true
}

#[test]
fn whole_files_and_mutants_read_as_the_libraries_read_them() {
    let mut rng = fastrand::Rng::with_seed(1);
    for index in 0..TABLES as u8 {
        for check in [check_parquet, check_arrow] {
            assert!(check(&[index]), "table {index}");
            (0..8).for_each(|_| _ = check(&[index, rng.u8(..), rng.u8(..), rng.u8(..)]));
        }
    }
}

#[test]
fn what_fuzzing_found() {
    // An 8-bit integer with more bits set in its 32.
    assert!(check_parquet(&[25, 224, 60, 222]));
    // A page with a negative count of rows.
    assert!(!check_parquet(&[0, 3, 128, 3]));
    // A header whose own length is not the one in the footer.
    assert!(!check_arrow(&[30, 122, 206, 219]));
    // A negative count of nulls.
    assert!(!check_arrow(&[26, 161, 119, 150]));
}
