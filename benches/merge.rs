//! Merging one chunk's state into a total, which is the serial part of a scan, and reading a saved one.

use std::hint::black_box;

use criterion::{Criterion, criterion_group, criterion_main};
use regscore::core::accumulators::Segments;
use regscore::core::{Accumulator, Moments, Settings};
use regscore::{State, state_file};
use regscore_benches::{Sample, one_model};

fn state(settings: &Settings, seed: u64) -> State {
    let sample = Sample::new(200_000, seed);
    let mut state = State::new(settings.clone());
    state.set("all").update(&[sample.block()]);
    let segment = |index: usize| {
        let mut moments = Moments::default();
        moments.update(sample.block().slice(200 * index..200 * (index + 1)));
        (vec![Some(index.to_string())], vec![moments])
    };
    if !settings.by.is_empty() {
        state.set("all").segments = Segments::new((0..1000).map(segment).collect());
    }
    state
}

fn merge(criterion: &mut Criterion) {
    let kinds = [
        ("default", one_model()),
        ("residuals", Settings { residuals: true, ..one_model() }),
        ("residuals and grid", Settings { residuals: true, density: true, ..one_model() }),
        ("1,000 segments", Settings { by: vec!["shop".into()], ..one_model() }),
    ];
    for (name, settings) in kinds {
        let (mut total, part) = (state(&settings, 1), state(&settings, 2));
        criterion.bench_function(&format!("merge/{name}"), |bencher| {
            bencher.iter(|| total.merge(black_box(&part)))
        });
        let saved = state_file::encode(&part);
        criterion.bench_function(&format!("decode/{name}"), |bencher| {
            bencher.iter(|| state_file::decode(black_box(&saved)))
        });
    }
}

criterion_group!(benches, merge);
criterion_main!(benches);
