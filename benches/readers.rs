//! Each reader on one thread, from the page cache, with and without a mapping.

use std::hint::black_box;
use std::sync::Arc;

use arrow_array::{ArrayRef, Float64Array, RecordBatch};
use criterion::{Criterion, Throughput, criterion_group, criterion_main};
use parquet::arrow::ArrowWriter;
use parquet::arrow::arrow_reader::ParquetRecordBatchReader;
use parquet::file::properties::WriterProperties;
use regscore::Evaluation;
use regscore::cli::sample::SampleFormat::{Arrow, Csv, Jsonl, Parquet, ParquetPlain, ParquetZstd};
use regscore::io::Mapping;
use regscore_benches::Sample;

const ROWS: u64 = 2_000_000;

#[allow(unsafe_code)]
fn mapping() -> Mapping {
    // SAFETY: a benchmark may end on SIGBUS, and nothing else in it handles that.
    unsafe { Mapping::exit_on_bus_error() }
}

fn readers(criterion: &mut Criterion) {
    let folder = tempfile::tempdir().expect("a temporary folder");
    let mut group = criterion.benchmark_group("read");
    group.throughput(Throughput::Elements(ROWS)).sample_size(20);
    for format in [Parquet, ParquetPlain, ParquetZstd, Arrow, Csv, Jsonl] {
        let path = folder.path().join(format!("{format:?}"));
        format.write(&path, ROWS).expect("room for the sample");
        let copied = Evaluation::new().input(path).threads(1);
        for (how, evaluation) in [("mapped", copied.clone().mapping(mapping())), ("copied", copied)] {
            group.bench_function(format!("{format:?}, {how}"), |bencher| {
                bencher.iter(|| evaluation.decode_only().expect("the sample is whole"))
            });
        }
    }
}

/// Our decoder of flat columns beside the library's, on the same file and with no mapping.
fn parquet_decoders(criterion: &mut Criterion) {
    let Sample { actual, predicted, .. } = Sample::new(ROWS as usize, 1);
    let mut group = criterion.benchmark_group("parquet");
    group.throughput(Throughput::Elements(ROWS)).sample_size(20);
    // Rounded to thousands, the prices fit a dictionary.
    for (pages, step) in [("plain", 1e-6), ("dictionary", 1e3)] {
        let column = |values: &[f64]| {
            Arc::new(Float64Array::from_iter_values(values.iter().map(|value| (value / step).round() * step)))
                as ArrayRef
        };
        let batch = RecordBatch::try_from_iter_with_nullable([
            ("y_true", column(&actual), true),
            ("y_pred", column(&predicted), true),
        ])
        .expect("the columns are of one length");
        let file = tempfile::NamedTempFile::new().expect("a temporary file");
        let properties = WriterProperties::builder().set_dictionary_enabled(pages == "dictionary").build();
        let mut writer = ArrowWriter::try_new(file.as_file(), batch.schema(), Some(properties))
            .expect("floats suit Parquet");
        writer.write(&batch).and_then(|()| writer.close()).expect("room for the sample");

        let ours = Evaluation::new().input(file.path()).threads(1);
        group.bench_function(format!("{pages}, ours"), |bencher| {
            bencher.iter(|| ours.decode_only().expect("the sample is whole"))
        });
        group.bench_function(format!("{pages}, the library's"), |bencher| {
            bencher.iter(|| {
                let reader =
                    ParquetRecordBatchReader::try_new(file.reopen().expect("it is still there"), 4096);
                reader.expect("the sample is whole").map(black_box).count()
            })
        });
    }
}

criterion_group!(benches, readers, parquet_decoders);
criterion_main!(benches);
