//! How often the 95% intervals of MAE, RMSE and R² hold the true value.

use std::f64::consts::PI;

use regscore_core::diagnostics::Estimates;

use crate::simulation::assert_rates;
use crate::support::{Rng, Rows, assert_within, report, settings};

const KEYS: [&str; 3] = ["mae", "rmse", "r2"];
const SIGNAL: f64 = 2.0;

fn intervals(rows: &Rows) -> [Option<[f64; 2]>; 3] {
    let estimates = report(settings(&[]), &[("all", rows)]).results[0].estimates;
    KEYS.map(|key| estimates.interval(key))
}

fn covered(rows: &Rows, mae: f64, mse: f64) -> [bool; 3] {
    let (truth, intervals) = ([mae, mse.sqrt(), 1.0 - mse / (mse + SIGNAL * SIGNAL)], intervals(rows));
    std::array::from_fn(|index| {
        intervals[index].is_some_and(|[low, high]| (low..=high).contains(&truth[index]))
    })
}

#[test]
fn cover_with_normal_errors() {
    for (count, weighted, least) in
        [(30, false, 86.0), (100, false, 90.0), (1000, false, 91.0), (100, true, 89.0), (1000, true, 91.0)]
    {
        assert_rates(&format!("coverage, normal, {count} rows, weighted {weighted}"), least..=98.5, |rng| {
            covered(
                &Rows::model(rng, count, SIGNAL, Rng::normal).weighted_if(weighted, rng),
                (2.0 / PI).sqrt(),
                1.0,
            )
        });
    }
}

#[test]
fn cover_less_with_heavy_tails() {
    for count in [100, 1000] {
        assert_rates(&format!("coverage, t5, {count} rows"), 85.0..=98.5, |rng| {
            let rows = Rows::model(rng, count, SIGNAL, |rng| rng.student(5.0));
            covered(&rows, 4.0 * 5f64.sqrt() / (3.0 * PI), 5.0 / 3.0)
        });
    }
    assert_rates("coverage, t3, 1000 rows", 70.0..=98.5, |rng| {
        covered(&Rows::model(rng, 1000, SIGNAL, |rng| rng.student(3.0)), 2.0 * 3f64.sqrt() / PI, 3.0)
    });
}

#[test]
fn standard_errors_are_the_sandwich_form_also_at_an_offset() {
    let mut rng = Rng(1);
    let rows = Rows::from_fn(3000, |index| {
        let predicted = 1e9 + index as f64 / 999.0;
        (predicted + rng.student(5.0), predicted)
    });
    let rows = rows.weighted_if(true, &mut rng);
    let weights = rows.weights.as_ref().unwrap();
    let total: f64 = weights.iter().sum();
    let mean = |term: &dyn Fn(usize) -> f64| (0..3000).map(|i| weights[i] * term(i)).sum::<f64>() / total;
    let error = |term: &dyn Fn(usize) -> f64| (mean(&|i| weights[i] * term(i).powi(2)) / total).sqrt();
    let e = |i: usize| rows.actual[i] - rows.predicted[i];
    let centre = mean(&|i| rows.actual[i] - 1e9);
    let c = |i: usize| rows.actual[i] - 1e9 - centre;
    let (mae, mse, variance) = (mean(&|i| e(i).abs()), mean(&|i| e(i).powi(2)), mean(&|i| c(i).powi(2)));
    let found = Estimates::new(&rows.accumulate());
    for (what, found, wanted) in [
        ("MAE", found.ln_mae_error, error(&|i| e(i).abs() / mae - 1.0)),
        ("RMSE", found.ln_rmse_error, error(&|i| e(i).powi(2) / mse - 1.0) / 2.0),
        ("R²", found.ln_unexplained_error, error(&|i| e(i).powi(2) / mse - c(i).powi(2) / variance)),
    ] {
        assert_within(found.size, wanted, 1e-10 * wanted, what);
    }
}

#[test]
fn need_30_effective_rows() {
    let rows = |count| Rows::model(&mut Rng(2), count, SIGNAL, Rng::normal);
    assert_eq!(intervals(&rows(29)), [None; 3]);
    assert!(intervals(&rows(30)).iter().all(Option::is_some));
    assert_eq!(intervals(&rows(500).weighted_by(|index| if index < 5 { 1e3 } else { 1.0 })), [None; 3]);
}

#[test]
fn are_absent_where_fourth_powers_overflow_or_underflow() {
    for scale in [1e-100, 1e100] {
        let rows = Rows::model(&mut Rng(3), 100, scale, |rng| scale * rng.normal());
        assert_eq!(intervals(&rows).map(|interval| interval.is_some()), [true, false, false], "{scale:e}");
    }
}
