//! Seeded rows, and short ways to score them.

use std::ops::Range;

use regscore_core::diagnostics::FindingKind;
use regscore_core::report::SetResult;
use regscore_core::{Accumulator, Block, Model, Report, ReportOptions, Settings, State};

/// SplitMix64, so that no upgrade of a dependency changes the data.
pub struct Rng(pub u64);

impl Rng {
    pub fn uniform(&mut self, low: f64, high: f64) -> f64 {
        self.0 = self.0.wrapping_add(0x9E37_79B9_7F4A_7C15);
        let mixed = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xBF58_476D_1CE4_E5B9);
        let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94D0_49BB_1331_11EB);
        let unit = (((mixed ^ (mixed >> 31)) >> 12) as f64 + 0.5) / (1u64 << 52) as f64;
        low + (high - low) * unit
    }

    pub fn normal(&mut self) -> f64 {
        (-2.0 * self.uniform(0.0, 1.0).ln()).sqrt() * self.uniform(0.0, std::f64::consts::TAU).cos()
    }

    /// Student's t, by Bailey's polar form.
    pub fn student(&mut self, degrees: f64) -> f64 {
        let radius = (degrees * (self.uniform(0.0, 1.0).powf(-2.0 / degrees) - 1.0)).sqrt();
        radius * self.uniform(0.0, std::f64::consts::TAU).cos()
    }
}

#[derive(Clone, Debug)]
pub struct Rows {
    pub actual: Vec<f64>,
    pub predicted: Vec<f64>,
    pub weights: Option<Vec<f64>>,
}

impl Rows {
    pub fn new(actual: &[f64], predicted: &[f64]) -> Self {
        Self { actual: actual.into(), predicted: predicted.into(), weights: None }
    }

    /// `row(index)` gives (actual, predicted).
    pub fn from_fn(count: usize, row: impl FnMut(usize) -> (f64, f64)) -> Self {
        let (actual, predicted) = (0..count).map(row).unzip();
        Self { actual, predicted, weights: None }
    }

    /// A calibrated model: normal predictions of SD `signal`, with the given errors about them.
    pub fn model(rng: &mut Rng, count: usize, signal: f64, error: impl Fn(&mut Rng) -> f64) -> Self {
        Self::from_fn(count, |_| {
            let predicted = signal * rng.normal();
            (predicted + error(rng), predicted)
        })
    }

    pub fn weighted_by(self, weight: impl FnMut(usize) -> f64) -> Self {
        Self { weights: Some((0..self.len()).map(weight).collect()), ..self }
    }

    /// If `weighted`, with weights that leave about 80% of the rows effective.
    pub fn weighted_if(self, weighted: bool, rng: &mut Rng) -> Self {
        if weighted { self.weighted_by(|_| rng.uniform(0.2, 3.0)) } else { self }
    }

    pub fn len(&self) -> usize {
        self.actual.len()
    }

    pub fn block(&self) -> Block<'_> {
        Block::new(&self.actual, &self.predicted).weighted(self.weights.as_deref())
    }

    /// The rows as consecutive ranges of at most `size`.
    pub fn parts(&self, size: usize) -> impl Iterator<Item = Range<usize>> {
        (0..self.len()).step_by(size).map(move |start| start..self.len().min(start + size))
    }

    pub fn accumulate<A: Accumulator + Default>(&self) -> A {
        let mut state = A::default();
        state.update(self.block());
        state
    }

    /// With residuals.
    pub fn result(&self) -> SetResult {
        report(Settings { residuals: true, ..settings(&[]) }, &[("all", self)]).results.remove(0)
    }
}

/// One model, with these optional metrics.
pub fn settings(metrics: &[&str]) -> Settings {
    let metrics = metrics.iter().map(|name| name.parse().unwrap()).collect();
    Settings { models: models(&["p"]), metrics, ..Settings::default() }
}

pub fn models(names: &[&str]) -> Vec<Model> {
    names.iter().map(|&name| Model { actual: "y".into(), predicted: name.into() }).collect()
}

pub fn report(settings: Settings, sets: &[(&str, &Rows)]) -> Report {
    let mut state = State::new(settings);
    for (name, rows) in sets {
        state.set(name).update(&[rows.block()]);
    }
    Report::new(&state, &ReportOptions::default())
}

pub fn train_and_test(train: &Rows, test: &Rows) -> Report {
    report(settings(&[]), &[("train", train), ("test", test)])
}

/// A test set of two models, `old` and `new`, with the actuals and weights of `old`.
pub fn two_models(old: &Rows, new: &[f64], options: &ReportOptions) -> Report {
    let mut state = State::new(Settings { models: models(&["old", "new"]), ..Settings::default() });
    state.set("test").update(&[old.block(), Block::new(&old.actual, new).weighted(old.weights.as_deref())]);
    Report::new(&state, options)
}

pub fn finding_kinds(result: &SetResult) -> Vec<FindingKind> {
    result.findings.iter().map(|finding| finding.kind).collect()
}

#[track_caller]
pub fn assert_within(found: f64, wanted: f64, allowed: f64, what: &str) {
    assert!((found - wanted).abs() <= allowed, "{what}: {found:e} is not within {allowed:e} of {wanted:e}");
}

#[track_caller]
pub fn assert_mentions(message: &str, words: &str) {
    assert!(message.contains(words), "{message:?} does not mention {words:?}");
}
