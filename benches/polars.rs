//! regscore beside the same metrics in Polars, from Rust, on a frame in memory.

use criterion::{Criterion, Throughput, criterion_group, criterion_main};
use polars::prelude::*;
use regscore::{Evaluation, Input, Report};
use regscore_benches::Sample;

fn by_regscore(input: Input) -> Report {
    Evaluation::new().input(input).run().expect("the sample is whole").report
}

/// MAE, MSE, MAPE and the variance that R² needs.
fn by_polars(frame: &DataFrame) -> PolarsResult<[Option<f64>; 4]> {
    let (actual, predicted) = (frame.column("y_true")?.f64()?, frame.column("y_pred")?.f64()?);
    let error = actual - predicted;
    let (absolute, relative) = ((&error).wrapping_abs(), (&error / actual).wrapping_abs());
    Ok([absolute.mean(), (&error * &error).mean(), relative.mean(), actual.var(0)])
}

fn compare(criterion: &mut Criterion) {
    compare_on(1000, criterion);
    compare_on(10_000_000, criterion);
}

fn compare_on(rows: usize, criterion: &mut Criterion) {
    let Sample { actual, predicted, .. } = Sample::new(rows, 1);
    let frame = df!("y_true" => actual, "y_pred" => predicted).expect("the columns are of one length");
    let mut group = criterion.benchmark_group(format!("frame of {rows}"));
    group.throughput(Throughput::Elements(rows as u64)).sample_size(20);
    group.bench_function("regscore", |bencher| {
        bencher.iter(|| by_regscore(regscore::polars::input("frame", &frame)))
    });
    group.bench_function("polars", |bencher| {
        bencher.iter(|| by_polars(&frame).expect("the columns are there"))
    });
}

criterion_group!(benches, compare);
criterion_main!(benches);
