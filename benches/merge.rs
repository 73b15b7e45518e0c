//! Merging one chunk's state into a total, which is the serial part of a scan, and reading a saved one.

use std::hint::black_box;

use criterion::{BatchSize, Criterion, criterion_group, criterion_main};
use regscore::core::Settings;
use regscore::{State, state_file};
use regscore_benches::{Sample, one_model};

fn state(settings: &Settings, seed: u64) -> State {
    let sample = Sample::new(200_000, seed);
    let mut state = State::new(settings.clone());
    state.set("all").update(&[sample.block()]);
    if !settings.by.is_empty() {
        for (index, (actual, predicted)) in
            sample.actual.chunks(200).zip(sample.predicted.chunks(200)).enumerate()
        {
            state.set("all").segments_mut().update(&vec![Some(index.to_string())], &[actual, predicted]);
        }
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
            bencher.iter_batched(|| part.clone(), |part| total.merge(part), BatchSize::LargeInput)
        });
        let saved = state_file::encode(&part);
        criterion.bench_function(&format!("decode/{name}"), |bencher| {
            bencher.iter(|| state_file::decode(black_box(&saved)))
        });
    }
}

criterion_group!(benches, merge);
criterion_main!(benches);
