//! False alarms and hits for each finding, and inputs that could fool one.

use regscore_core::diagnostics::FindingKind::{self, *};

use crate::simulation::assert_rates;
use crate::support::{Rng, Rows, assert_mentions, assert_within, finding_kinds};

/// Predictions even over 0 to 10, with the residual that `error` gives for each.
fn shaped(rng: &mut Rng, count: usize, error: impl Fn(f64, &mut Rng) -> f64) -> Rows {
    Rows::from_fn(count, |_| {
        let predicted = rng.uniform(0.0, 10.0);
        (predicted + error(predicted, rng), predicted)
    })
}

fn flawed(kind: FindingKind, predicted: f64, rng: &mut Rng) -> f64 {
    let noise = rng.normal();
    match kind {
        WorseThanMean => rng.uniform(0.0, 10.0) - predicted,
        Bias => noise + 0.5,
        Scale => noise + 0.25 * (predicted - 5.0),
        Curve => noise + 0.12 * ((predicted - 5.0).powi(2) - 25.0 / 3.0),
        Funnel => noise * 0.2 * predicted,
        Outliers => noise * if rng.uniform(0.0, 1.0) < 0.05 { 10.0 } else { 1.0 },
        Overlap | Miscalibrated => unreachable!("it is not of the errors"),
    }
}

fn moved(mut rows: Rows, offset: f64) -> Rows {
    rows.actual.iter_mut().chain(&mut rows.predicted).for_each(|value| *value += offset);
    rows
}

#[track_caller]
fn only_message(rows: &Rows, kind: FindingKind) -> String {
    let mut result = rows.result();
    assert_eq!(finding_kinds(&result), [kind], "{:?}", result.findings);
    result.findings.remove(0).message
}

#[test]
fn quiet_on_a_sound_model() {
    for (count, weighted) in [(30, false), (100, false), (100, true), (500, false)] {
        assert_rates(&format!("any finding, {count} rows, weighted {weighted}"), 0.0..=3.5, |rng| {
            [!shaped(rng, count, |_, rng| rng.normal())
                .weighted_if(weighted, rng)
                .result()
                .findings
                .is_empty()]
        });
    }
}

#[test]
fn heavy_tails_raise_only_outliers() {
    assert_rates("a finding but outliers, t3, 100 rows", 0.0..=3.5, |rng| {
        [finding_kinds(&shaped(rng, 100, |_, rng| rng.student(3.0)).result())
            .iter()
            .any(|&kind| kind != Outliers)]
    });
}

#[test]
fn each_kind_is_caught() {
    for &kind in FindingKind::ALL.iter().filter(|kind| !matches!(kind, Overlap | Miscalibrated)) {
        // The rule for outliers must hold within groups, and a small group may hold none.
        let least = if kind == Outliers { [45.0, 85.0] } else { [90.0, 98.0] };
        for (count, weighted, least) in [(100, false, least[0]), (400, true, least[1])] {
            assert_rates(
                &format!("{} caught, {count} rows, weighted {weighted}", kind.key()),
                least..=100.0,
                |rng| {
                    let rows = shaped(rng, count, |p, rng| flawed(kind, p, rng)).weighted_if(weighted, rng);
                    [finding_kinds(&rows.result()).contains(&kind)]
                },
            );
        }
    }
}

#[test]
fn one_flaw_is_not_taken_for_another_at_any_offset() {
    for (kind, words) in [
        (Bias, "too low by 0.5"),
        (Scale, "vary too little"),
        (Curve, "non-linear"),
        (Funnel, "Errors grow"),
        (Outliers, ".worst(10)"),
    ] {
        for offset in [0.0, 280.0, 1.7e9] {
            let rows = moved(shaped(&mut Rng(1), 5000, |p, rng| flawed(kind, p, rng)), offset);
            assert_mentions(&only_message(&rows, kind), words);
        }
    }
}

#[test]
fn clear_but_trivial_flaws_stay_quiet() {
    let slight = |p: f64, rng: &mut Rng| {
        0.05 + 0.03 * (p - 5.0) + 0.01 * (p - 5.0).powi(2) + (1.0 + 0.03 * p) * rng.normal()
    };
    assert_eq!(finding_kinds(&shaped(&mut Rng(2), 50_000, slight).result()), []);
}

#[test]
fn none_under_30_rows() {
    let biased = |count| shaped(&mut Rng(3), count, |_, _| -1.0);
    assert_eq!(finding_kinds(&biased(29).result()), []);
    assert_mentions(&only_message(&biased(30), Bias), "too high by 1.000");
}

#[test]
fn a_steep_funnel_is_not_outliers() {
    let rows = shaped(&mut Rng(4), 5000, |p, rng| 0.01 * (0.5 * p).exp() * rng.normal());
    let estimates = rows.result().estimates;
    assert!(estimates.rmse / estimates.mae > 1.6);
    assert_mentions(&only_message(&rows, Funnel), "Errors grow");
}

#[test]
fn a_wild_prediction_is_an_outlier_and_no_pattern() {
    for wild in [1e4, -1e9, 1e30] {
        let mut rows = shaped(&mut Rng(5), 2000, |_, rng| rng.normal());
        rows.predicted[7] = wild;
        assert_eq!(finding_kinds(&rows.result()), [WorseThanMean, Outliers], "{wild:e}");
    }
}

#[test]
fn a_curve_in_a_narrow_band_is_found_and_placed_beside_strays() {
    let mut rows = moved(shaped(&mut Rng(6), 5000, |p, rng| flawed(Curve, p, rng)), 1.7e9);
    for column in [&mut rows.actual, &mut rows.predicted] {
        column[..3].copy_from_slice(&[0.0, -9999.0, 5e9]);
    }
    let message = only_message(&rows, Curve);
    assert_eq!(message.matches("near 1,700,000,00").count(), 2, "{message}");
}

#[test]
fn the_line_in_the_scale_message_works_as_printed() {
    let rows = moved(shaped(&mut Rng(7), 5000, |p, rng| flawed(Scale, p, rng)), 1.7e9);
    let message = only_message(&rows, Scale).replace(',', "");
    let numbers: Vec<f64> = message.split(' ').filter_map(|word| word.parse().ok()).collect();
    assert_mentions(&message, "prediction − ");
    assert_within(numbers[0] * (1.7e9 + 5.0) - numbers[1], 1.7e9 + 5.0, 0.1, &message);
}

#[test]
fn a_funnel_of_counts_calls_for_a_deviance_and_not_a_logarithm() {
    let rows =
        |floor: f64| shaped(&mut Rng(1), 2000, |p, rng| (p + 0.3 * p * rng.normal()).round().max(floor) - p);
    assert_mentions(&only_message(&rows(0.0), Funnel), "Poisson or Tweedie");
    assert_mentions(&only_message(&rows(0.25), Funnel), "logarithm");
}
