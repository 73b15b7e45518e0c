//! Each reader on one thread, from the page cache, with and without a mapping.

use std::num::NonZeroUsize;

use criterion::{Criterion, Throughput, criterion_group, criterion_main};
use regscore::cli::sample::SampleFormat::{Arrow, Csv, Jsonl, Parquet, ParquetPlain, ParquetZstd};
use regscore::io::{Mapping, ReadOptions};
use regscore::scan::Scan;
use regscore::{Data, ScanOptions, discover};
use regscore_benches as _;

const ROWS: u64 = 2_000_000;

fn readers(criterion: &mut Criterion) {
    let folder = tempfile::tempdir().expect("a temporary folder");
    let mut group = criterion.benchmark_group("read");
    group.throughput(Throughput::Elements(ROWS)).sample_size(20);
    for format in [Parquet, ParquetPlain, ParquetZstd, Arrow, Csv, Jsonl] {
        let path = folder.path().join(format!("{format:?}"));
        format.write(&path, ROWS).expect("room for the sample");
        let inputs = discover(&[path]).expect("it was just written");
        for (how, mapping) in [("mapped", Some(Mapping::exit_on_bus_error())), ("copied", None)] {
            let options = ScanOptions {
                threads: NonZeroUsize::new(1),
                read: ReadOptions { mapping, ..ReadOptions::default() },
                ..ScanOptions::default()
            };
            group.bench_function(format!("{format:?}, {how}"), |bencher| {
                bencher.iter(|| {
                    Scan::plan(Data::Inputs(inputs.clone()), &options)
                        .and_then(Scan::decode_only)
                        .expect("the sample is whole")
                });
            });
        }
    }
}

criterion_group!(benches, readers);
criterion_main!(benches);
