//! The committed answers of scikit-learn and of decimal arithmetic; see `reference/write_answers.py`.

use std::collections::BTreeMap;

use regscore_core::metrics::{DEFAULT_METRICS, OPTIONAL_METRICS, Unit};
use regscore_core::report::SetResult;
use regscore_core::{Report, ReportOptions, State, Undefined};
use serde::Deserialize;

use crate::support::{Rows, assert_within, settings};

/// `None` is outside the metric's domain.
type Answers = BTreeMap<String, Option<f64>>;

#[derive(Deserialize)]
struct Case {
    name: String,
    actual: Vec<f64>,
    predicted: Vec<f64>,
    weights: Option<Vec<f64>>,
    features: u64,
    decimal: Answers,
    scikit_learn: Answers,
}

fn cases() -> Vec<Case> {
    #[derive(Deserialize)]
    struct File {
        cases: Vec<Case>,
    }
    serde_json::from_str::<File>(include_str!("../reference/answers.json")).unwrap().cases
}

impl Case {
    fn score(&self, part_size: usize) -> SetResult {
        let rows = Rows { weights: self.weights.clone(), ..Rows::new(&self.actual, &self.predicted) };
        let is_optional = |key: &&str| DEFAULT_METRICS.iter().all(|default| default.metric.key != *key);
        let optional: Vec<_> = self.decimal.keys().map(String::as_str).filter(is_optional).collect();
        let mut state = State::new(settings(&optional));
        rows.parts(part_size).for_each(|part| state.set("all").update(&[rows.block().slice(part)]));
        let options = ReportOptions { features: vec![self.features], ..ReportOptions::default() };
        Report::new(&state, &options).results.remove(0)
    }

    fn check(&self, answers: &Answers, tolerance: f64) {
        // Small parts have means of zero and below, which D² must merge as well.
        for part_size in [1, 4, 100] {
            let result = self.score(part_size);
            for (key, wanted) in answers {
                let what = format!("{key} of {:?}, {part_size} rows at a time", self.name);
                let found = result.measurements.iter().find(|found| found.metric.key == *key).expect(&what);
                let Some(wanted) = *wanted else {
                    assert_eq!(found.value, Err(Undefined::OutsideDomain), "{what}");
                    continue;
                };
                let size = wanted.abs().max(f64::from(found.metric.unit == Unit::Score));
                assert_within(found.value.expect(&what), wanted, tolerance * size, &what);
            }
        }
    }
}

#[test]
fn agrees_with_decimal_arithmetic() {
    cases().iter().for_each(|case| case.check(&case.decimal, 1e-12));
}

#[test]
fn agrees_with_scikit_learn() {
    // Its deviance loses three digits at a power of 1.001.
    cases().iter().for_each(|case| case.check(&case.scikit_learn, 1e-10));
}

#[test]
fn every_metric_has_an_answer() {
    let answers = cases().remove(0).decimal;
    let defaults = DEFAULT_METRICS.iter().map(|default| &*default.metric.key);
    for name in defaults.chain(OPTIONAL_METRICS.iter().map(|declared| declared.name)) {
        let answered =
            answers.iter().any(|(key, value)| key.split(':').next() == Some(name) && value.is_some());
        assert!(answered, "add {name} to write_answers.py");
    }
}
