//! Two models on the same rows.

use regscore_core::ReportOptions;
use regscore_core::diagnostics::Standing::*;

use crate::simulation::assert_rates;
use crate::support::{Rng, Rows, assert_within, two_models};

/// A challenger whose errors are `factor` times the baseline's in size, and correlate by `shared`.
fn challenger(rng: &mut Rng, baseline: &Rows, factor: f64, shared: f64) -> Vec<f64> {
    let own = (1.0 - shared * shared).sqrt();
    let rows = baseline.actual.iter().zip(&baseline.predicted);
    rows.map(|(y, p)| y - factor * (shared * (y - p) + own * rng.normal())).collect()
}

#[test]
fn equal_models_differ_one_time_in_twenty() {
    for weighted in [false, true] {
        assert_rates(&format!("better or worse by chance, weighted {weighted}"), 1.5..=9.5, |rng| {
            let old = Rows::model(rng, 300, 5.0, Rng::normal).weighted_if(weighted, rng);
            let report = two_models(&old, &challenger(rng, &old, 1.0, 0.9), &ReportOptions::default());
            [0, 1].map(|index| matches!(report.comparisons[index].outcome, Better | Worse))
        });
    }
}

#[test]
fn each_outcome_is_reached() {
    for (outcome, factor, shared) in
        [(Better, 0.95, 0.98), (Worse, 1.05, 0.98), (Equivalent, 1.001, 0.9999), (Inconclusive, 1.0, 0.0)]
    {
        assert_rates(&format!("{} reached", outcome.key()), 90.0..=100.0, |rng| {
            let old = Rows::model(rng, 500, 5.0, Rng::normal);
            let report = two_models(&old, &challenger(rng, &old, factor, shared), &ReportOptions::default());
            [0, 1].map(|index| report.comparisons[index].outcome == outcome)
        });
    }
}

#[test]
fn the_difference_is_challenger_minus_baseline() {
    let mut rng = Rng(1);
    let old = Rows::model(&mut rng, 2000, 5.0, Rng::normal).weighted_if(true, &mut rng);
    let report = two_models(&old, &challenger(&mut rng, &old, 0.9, 0.5), &ReportOptions::default());
    assert_eq!(report.comparisons.iter().map(|found| &found.metric).collect::<Vec<_>>(), ["mae", "mse"]);
    for found in &report.comparisons {
        let [old, new] = [0, 1].map(|model| report.results[model].value(&found.metric).unwrap().unwrap());
        assert_within(found.difference.unwrap(), new - old, 1e-12, &found.metric);
    }
}

#[test]
fn a_clear_gain_within_the_margin_is_equivalent() {
    for (count, margin, outcome) in [(100, 0.01, Better), (100, 0.05, Equivalent), (29, 0.05, Inconclusive)] {
        let mut rng = Rng(2);
        let old = Rows::model(&mut rng, count, 5.0, Rng::normal);
        let options = ReportOptions { margin, ..ReportOptions::default() };
        let report = two_models(&old, &challenger(&mut rng, &old, 0.97, 1.0), &options);
        assert_eq!(report.comparisons[0].outcome, outcome, "{count} rows, margin {margin}");
    }
}
