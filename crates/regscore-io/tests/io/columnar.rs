//! Random tables, written as Parquet and Arrow in every way, come back as the values that they were made from.

use std::ops::Range;
use std::sync::Arc;

use arrow_array::{ArrayRef, BinaryArray, RecordBatch, RecordBatchIterator};
use arrow_ipc::CompressionType;
use arrow_ipc::writer::{DictionaryHandling, IpcWriteOptions};
use fastrand::Rng;
use parquet::arrow::ArrowSchemaConverter;
use parquet::basic::{Compression, Encoding, Type};
use parquet::file::properties::{WriterProperties, WriterVersion};
use regscore_io::{Input, ReadOptions};

use crate::files::{assert_rows, stored};
use crate::reading::{Row, in_chunks_of, piped, read};
use crate::typed_columns::{KEYS, NUMBERS, OTHERS, Seeds, in_struct};
use crate::writers;

const CASES: u64 = 150;
/// Larger files are the ones that are mapped, or read in parts.
const SMALL_FILE: usize = 512 << 10;

struct Column {
    name: String,
    array: fn(Seeds<'_>) -> ArrayRef,
    seeds: Vec<Option<i32>>,
    is_nested: bool,
}

struct Table {
    columns: Vec<Column>,
    wanted: Vec<Row>,
    /// Bytes that don't compress, to make a file large.
    ballast: Option<ArrayRef>,
}

fn seeds(rng: &mut Rng, rows: usize) -> Vec<Option<i32>> {
    let spread = rng.choice([1, 3, 200, 10_000_000]).unwrap();
    let nulls = rng.choice([0.0, 0.0, 0.01, 0.5, 0.98, 1.0]).unwrap();
    let longest_run = rng.choice([1, 1, 100]).unwrap();
    let run = || vec![(rng.f64() >= nulls).then(|| rng.i32(-spread..spread)); rng.usize(1..=longest_run)];
    std::iter::repeat_with(run).flatten().take(rows).collect()
}

impl Table {
    fn random(rng: &mut Rng, case: u64, is_parquet: bool) -> Self {
        let rows = match case % 25 {
            0 => rng.usize(17_000..20_000),
            12 => rng.usize(4090..4200),
            _ => rng.usize(..300),
        };
        let (numbers, keys) = (
            &NUMBERS[..NUMBERS.len() - usize::from(is_parquet)],
            &KEYS[..KEYS.len() - usize::from(is_parquet)],
        );
        let others = &OTHERS[..OTHERS.len() - 3 * usize::from(is_parquet)];
        let unused: Vec<_> = others
            .iter()
            .copied()
            .chain(numbers.iter().map(|typed| typed.array))
            .chain(keys.iter().map(|typed| typed.array))
            .collect();
        // By turns, so that every type is met; and often the plainest, which have the most code of their own.
        let turn = case as usize;
        let (y, k) = (&numbers[turn % numbers.len()], &keys[turn % keys.len()]);
        let (y, k) = if case.is_multiple_of(4) { (&numbers[0], &keys[0]) } else { (y, k) };
        let p = &numbers[rng.usize(..numbers.len())];
        let mut arrays =
            vec![("unused", unused[turn % unused.len()]), ("spare", rng.choice(&unused).copied().unwrap())];
        arrays.extend([("y", y.array), ("k", k.array), ("p", p.array)]);
        let column = |(name, array): (&str, fn(Seeds<'_>) -> ArrayRef)| Column {
            name: name.into(),
            array,
            seeds: seeds(rng, rows),
            is_nested: name.len() == 1 && rng.u8(..8) == 0,
        };
        let columns: Vec<_> = arrays.into_iter().map(column).collect();
        let row = |row: usize| Row {
            numbers: vec![columns[2].seeds[row].map(y.value), columns[4].seeds[row].map(p.value)],
            keys: vec![columns[3].seeds[row].map(k.value)],
        };
        let wanted = (0..rows).map(row).collect();
        let noise = |_| std::iter::repeat_with(|| rng.u8(..)).take(SMALL_FILE / rows + 8).collect::<Vec<_>>();
        let ballast =
            (rows > 4000).then(|| Arc::new(BinaryArray::from_iter_values((0..rows).map(noise))) as ArrayRef);
        Self { columns, wanted, ballast }
    }

    /// With `is_cumulative`, each batch is the end of a longer array, whose dictionary extends the last one's.
    fn batches(&self, rng: &mut Rng, is_cumulative: bool) -> Vec<RecordBatch> {
        let rows = self.wanted.len();
        let mut cuts: Vec<_> = (0..rng.usize(..4)).map(|_| rng.usize(..=rows)).chain([0, rows]).collect();
        cuts.sort_unstable();
        let batch = |rows: Range<usize>| {
            let first = if is_cumulative { 0 } else { rows.start };
            let columns = self.columns.iter().map(|column| {
                let seeds = &column.seeds[first..rows.end];
                let array =
                    if column.is_nested { in_struct(seeds, column.array) } else { (column.array)(seeds) };
                let is_nullable = column.is_nested || column.name.len() > 1 || column.seeds.contains(&None);
                (&*column.name, array.slice(rows.start - first, rows.len()), is_nullable)
            });
            let ballast =
                self.ballast.iter().map(|array| ("ballast", array.slice(rows.start, rows.len()), false));
            RecordBatch::try_from_iter_with_nullable(ballast.chain(columns)).unwrap()
        };
        cuts.windows(2).map(|cut| batch(cut[0]..cut[1])).collect()
    }

    fn check(&self, input: &Input, options: &ReadOptions, context: &str) {
        let name = |column: &Column| format!("{}{}", column.name, if column.is_nested { ".x" } else { "" });
        let [y, k, p] = [2, 3, 4].map(|column| name(&self.columns[column]));
        let context = format!("{context}, in chunks of {}", options.chunk_rows);
        assert_rows(&read(input, options, &[&y, &p], &[&k]), &self.wanted, &context);
    }

    fn tiny_chunks(&self, rng: &mut Rng) -> ReadOptions {
        in_chunks_of(rng.usize(1..30) + self.wanted.len() / 12)
    }

    fn check_file(&self, rng: &mut Rng, bytes: &[u8], context: &str) {
        let (input, _file) = stored(bytes);
        self.check(&input, &ReadOptions::default(), context);
        self.check(&input, &self.tiny_chunks(rng), context);
        if self.ballast.is_some() {
            assert!(bytes.len() > SMALL_FILE);
            let mapping = Some(crate::files::mapping());
            self.check(&input, &ReadOptions { mapping, ..self.tiny_chunks(rng) }, context);
        }
    }
}

fn parquet_properties(rng: &mut Rng, batch: &RecordBatch, rows: usize) -> WriterProperties {
    let codecs = [
        Compression::UNCOMPRESSED,
        Compression::SNAPPY,
        Compression::SNAPPY,
        Compression::GZIP(Default::default()),
        Compression::BROTLI(Default::default()),
        Compression::LZ4,
        Compression::LZ4_RAW,
        Compression::ZSTD(Default::default()),
    ];
    let mut properties = WriterProperties::builder()
        .set_compression(rng.choice(codecs).unwrap())
        .set_column_compression("ballast".into(), Compression::UNCOMPRESSED)
        .set_writer_version(rng.choice([WriterVersion::PARQUET_1_0, WriterVersion::PARQUET_2_0]).unwrap())
        .set_max_row_group_row_count(rng.bool().then(|| rng.usize(1..100) + rows / 8))
        .set_write_batch_size(rng.usize(1..20) + rows / 100);
    for column in ArrowSchemaConverter::new().convert(&batch.schema()).unwrap().columns() {
        let special: &[_] = match column.physical_type() {
            Type::INT32 | Type::INT64 => &[Encoding::DELTA_BINARY_PACKED, Encoding::BYTE_STREAM_SPLIT],
            Type::BYTE_ARRAY => &[Encoding::DELTA_BYTE_ARRAY, Encoding::DELTA_LENGTH_BYTE_ARRAY],
            Type::BOOLEAN => &[Encoding::RLE],
            _ => &[Encoding::BYTE_STREAM_SPLIT],
        };
        let encoding = if rng.u8(..6) == 0 { *rng.choice(special).unwrap() } else { Encoding::PLAIN };
        let path = || column.path().clone();
        // A small limit makes a dictionary give way to the other encoding in mid-column.
        properties = properties
            .set_column_encoding(path(), encoding)
            .set_column_dictionary_enabled(path(), rng.bool())
            .set_column_dictionary_page_size_limit(path(), rng.choice([64, 1 << 20]).unwrap())
            .set_column_data_page_row_count_limit(
                path(),
                rng.choice([1 + rows / 20, 1 + rows / 3, 1 << 20]).unwrap(),
            );
    }
    properties.build()
}

#[test]
fn parquet_gives_back_what_was_written() {
    for case in 0..CASES {
        let rng = &mut Rng::with_seed(case);
        let table = Table::random(rng, case, true);
        let batches = table.batches(rng, false);
        let bytes = writers::parquet(&batches, parquet_properties(rng, &batches[0], table.wanted.len()));
        table.check_file(rng, &bytes, &format!("case {case}"));
    }
}

#[test]
fn arrow_gives_back_what_was_written() {
    for case in 0..CASES {
        let rng = &mut Rng::with_seed(case);
        let table = Table::random(rng, case, false);
        let codec =
            rng.choice([None, None, Some(CompressionType::LZ4_FRAME), Some(CompressionType::ZSTD)]).unwrap();
        let options = IpcWriteOptions::default().try_with_compression(codec).unwrap();
        let deltas = options.clone().with_dictionary_handling(DictionaryHandling::Delta);
        let context = |form: &str| format!("case {case} as {form}");
        if rng.bool() {
            let file = writers::arrow_file(&table.batches(rng, true), deltas);
            table.check_file(rng, &file, &context("a file"));
        } else {
            let has_deltas = rng.bool();
            let stream = writers::arrow_stream(
                &table.batches(rng, has_deltas),
                if has_deltas { deltas } else { options },
            );
            table.check_file(rng, &stream, &context("a stream"));
            table.check(&piped(&stream), &table.tiny_chunks(rng), &context("a pipe"));
        }
    }
}

#[test]
fn batches_in_memory_give_back_their_values() {
    for case in 0..CASES / 2 {
        let rng = &mut Rng::with_seed(case);
        let table = Table::random(rng, case, false);
        let batches = table.batches(rng, case.is_multiple_of(2));
        let schema = batches[0].schema();
        let input =
            Input::from_batches("batches", RecordBatchIterator::new(batches.into_iter().map(Ok), schema));
        table.check(&input, &table.tiny_chunks(rng), &format!("case {case}"));
    }
}
