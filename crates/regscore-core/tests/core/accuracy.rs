//! The default metrics against exact arithmetic, on inputs that break the textbook formulas.

use regscore_core::metrics::default_values;
use regscore_core::{Accumulator, Moments};

use crate::exact::Exact;
use crate::support::{Rng, Rows, assert_within};

/// Each default metric's key, its value, and the size that its error is measured against.
fn exact_metrics(rows: &Rows) -> Vec<(&'static str, f64, f64)> {
    let mut sums: [Exact; 10] = Default::default();
    let mut largest = 0f64;
    for (index, (&actual, &predicted)) in rows.actual.iter().zip(&rows.predicted).enumerate() {
        let w = Exact::of(rows.weights.as_ref().map_or(1.0, |weights| weights[index]));
        let (y, p, size) = (Exact::of(actual), Exact::of(predicted), (actual - predicted).abs());
        let (wy, wp) = (w.times(&y), w.times(&p));
        let (yy, pp, yp) = (wy.times(&y), wp.times(&p), wy.times(&p));
        // Terms of one sign may each be rounded: their sum is then as close as they are.
        let [a, b, c, d] =
            [size, size * size, size / actual.abs(), actual.abs()].map(|term| w.times(&Exact::of(term)));
        sums.iter_mut().zip([w, wy, wp, yy, pp, yp, a, b, c, d]).for_each(|(sum, term)| sum.add(&term));
        largest = largest.max(size);
    }
    let [w, y, p, yy, pp, yp, absolute, squared, relative, magnitude] = sums;
    let mean = |sum: &Exact| sum.rounded() / w.rounded();
    let centred = |ab: &Exact, a: &Exact, b: &Exact| mean(&ab.times(&w).minus(&a.times(b))) / w.rounded();
    let (e, ee) = (y.clone().minus(&p), yy.clone().minus(&yp).minus(&yp.clone().minus(&pp)));
    let (mse, variance) = (mean(&squared), centred(&yy, &y, &y));
    let own_size = |key, value: f64| (key, value, value.abs());
    let score = |key, value: f64| (key, value, value.abs().max(1.0));
    vec![
        own_size("mae", mean(&absolute)),
        own_size("mse", mse),
        own_size("rmse", mse.sqrt()),
        own_size("max_error", largest),
        own_size("mape", mean(&relative)),
        own_size("wape", absolute.rounded() / magnitude.rounded()),
        score("r2", 1.0 - mse / variance),
        score("explained_variance", 1.0 - centred(&ee, &e, &e) / variance),
        score("pearson", centred(&yp, &y, &p) / (variance * centred(&pp, &p, &p)).sqrt()),
        ("mean_residual", mean(&e), mse.sqrt()),
        ("actual_mean", mean(&y), mean(&magnitude)),
        own_size("actual_std", variance.sqrt()),
    ]
}

#[track_caller]
fn assert_matches(moments: &Moments, wanted: &[(&str, f64, f64)], how: &str) {
    assert_eq!(default_values(moments, None).count(), wanted.len());
    for ((metric, found), &(key, value, size)) in default_values(moments, None).zip(wanted) {
        assert_eq!(metric.key, key);
        assert_within(found.unwrap(), value, 1e-12 * size, &format!("{key}, {how}"));
    }
}

#[track_caller]
fn assert_accurate(rows: &Rows) {
    let wanted = exact_metrics(rows);
    for size in [1, 7, 1000, rows.len()] {
        let mut moments = Moments::default();
        rows.parts(size).for_each(|part| moments.update(rows.block().slice(part)));
        assert_matches(&moments, &wanted, &format!("{size} rows at a time"));
    }
}

#[track_caller]
fn assert_accurate_weighted_or_not(rows: Rows) {
    assert_accurate(&rows);
    assert_accurate(&rows.weighted_if(true, &mut Rng(0)));
}

/// Actuals within 1 of `centre(index)`.
fn around(centre: impl Fn(f64) -> f64) -> Rows {
    let mut rng = Rng(1);
    Rows::from_fn(2500, |index| {
        let actual = centre(index as f64) + rng.uniform(-1.0, 1.0);
        (actual, actual + 0.3 * rng.normal())
    })
}

#[test]
fn at_any_offset() {
    for offset in [0.0, 1e9, -1e9, 1e14] {
        assert_accurate_weighted_or_not(around(|_| offset));
    }
}

#[test]
fn with_a_mean_that_drifts_or_jumps() {
    assert_accurate_weighted_or_not(around(|index| 1e9 + index / 500.0));
    assert_accurate_weighted_or_not(around(|index| if index < 1500.0 { 0.0 } else { 1e9 }));
}

#[test]
fn with_an_outlier_in_the_first_row() {
    for (first, rest) in [(1e12, 0.0), (0.5, 1e9)] {
        let rows = around(|index| if index == 0.0 { first } else { rest });
        assert_accurate_weighted_or_not(rows.clone());
        assert_accurate(&rows.weighted_by(|index| if index == 0 { 1e-24 } else { 1.0 }));
    }
}

#[test]
fn with_very_uneven_weights() {
    let mut rng = Rng(2);
    for offset in [0.0, 1e9] {
        assert_accurate(&around(|_| offset).weighted_by(|_| 10f64.powf(rng.uniform(-12.0, 12.0))));
        for heavy in [0, 1, 1300, 2499] {
            assert_accurate(&around(|_| offset).weighted_by(|index| if index == heavy { 1e15 } else { 1.0 }));
        }
    }
}

#[test]
fn with_predictions_far_from_the_actuals() {
    let mut rows = around(|_| 0.0);
    rows.predicted.iter_mut().for_each(|predicted| *predicted += 1e9);
    assert_accurate_weighted_or_not(rows);
}

#[test]
fn at_tiny_and_huge_scales() {
    for scale in [1e-60, 1e60] {
        let mut rows = around(|_| 3.0);
        rows.actual.iter_mut().chain(&mut rows.predicted).for_each(|value| *value *= scale);
        assert_accurate_weighted_or_not(rows);
    }
}

#[test]
fn after_a_million_merges() {
    // Repeating every row equally often changes no metric.
    let rows = around(|index| 1e9 + index / 500.0).weighted_if(true, &mut Rng(3));
    let summarise = |part| {
        let mut moments = Moments::default();
        moments.update(rows.block().slice(part));
        moments
    };
    let parts: Vec<_> = rows.parts(5).map(summarise).collect();
    let mut total = Moments::default();
    parts.iter().cycle().take(1_000_000).for_each(|part| total.merge(part));
    assert_eq!(total.rows(), 5_000_000);
    assert_matches(&total, &exact_metrics(&rows), "merged");
}
