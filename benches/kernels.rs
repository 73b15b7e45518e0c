//! Each accumulator on rows that are in the cache, on one thread.

use std::hint::black_box;

use criterion::{Criterion, Throughput, criterion_group, criterion_main};
use regscore::core::accumulators::summarise;
use regscore::core::accumulators::{Grid, Paired, PredictionBins, ResidualHistogram, Worst};
use regscore::core::kernels::Level;
use regscore::core::metrics::{Loss, OPTIONAL_METRICS};
use regscore::core::{Accumulator, Block, ModelState, Moments, Settings, Summary};
use regscore_benches::{Sample, one_model};

const ROWS: usize = 1 << 14;

fn accumulators(criterion: &mut Criterion) {
    let sample = Sample::new(ROWS, 1);
    let (plain, weighted) = (sample.block(), sample.block().weighted(&sample.weights[..]));
    let mut group = criterion.benchmark_group("update");
    group.throughput(Throughput::Elements(ROWS as u64));
    macro_rules! bench {
        ($name:literal, $accumulator:ty, $block:expr) => {
            let mut accumulator = <$accumulator>::default();
            group.bench_function($name, |bencher| bencher.iter(|| accumulator.update(black_box($block))));
        };
    }
    bench!("moments", Moments, plain);
    bench!("summary", Summary, plain);
    bench!("summary, weighted", Summary, weighted);
    bench!("bins", PredictionBins, plain);
    bench!("histogram", ResidualHistogram, plain);
    bench!("grid", Grid, plain);
    let mut paired = Paired::new(Loss::Squared, vec![0, 1], true);
    group.bench_function("paired", |bencher| {
        bencher.iter(|| paired.update(black_box(&[plain, Block::new(&sample.actual, &sample.weights)])))
    });
    group.bench_function("worst 10", |bencher| {
        bencher.iter(|| Worst::new(10).update(black_box(plain), |row| (row as u64, Vec::new())))
    });
}

fn instruction_sets(criterion: &mut Criterion) {
    let sample = Sample::new(1024, 1);
    let mut group = criterion.benchmark_group("instruction set");
    group.throughput(Throughput::Elements(1024));
    let mut levels = vec![("best", Level::new()), ("baseline", Level::baseline())];
    #[cfg(target_arch = "x86_64")]
    levels.extend(Level::new().as_avx2().map(|avx2| ("avx2", Level::Avx2(avx2))));
    for (name, level) in levels.drain(..) {
        group.bench_function(name, |bencher| {
            bencher.iter(|| summarise::<true>(level, black_box(sample.block())))
        });
    }
}

/// Each includes the default metrics, which `update/summary` times alone.
fn optional_metrics(criterion: &mut Criterion) {
    let sample = Sample::new(ROWS, 1);
    let mut group = criterion.benchmark_group("optional metric");
    group.throughput(Throughput::Elements(ROWS as u64));
    for declared in &OPTIONAL_METRICS {
        let name = declared
            .parameter
            .map_or(declared.name.into(), |parameter| format!("{}:{}", declared.name, parameter.example));
        let mut state = ModelState::new(
            &Settings { metrics: vec![name.parse().expect("the example is valid")], ..one_model() },
            0,
        );
        group.bench_function(name, |bencher| bencher.iter(|| state.update(black_box(sample.block()))));
    }
}

criterion_group!(benches, accumulators, instruction_sets, optional_metrics);
criterion_main!(benches);
