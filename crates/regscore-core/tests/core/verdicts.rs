//! Each row of the verdict table, then false alarms and hits.

use regscore_core::diagnostics::Verdict;
use regscore_core::diagnostics::VerdictKind::{self, *};

use crate::simulation::assert_rates;
use crate::support::{Rng, Rows, assert_mentions, train_and_test};

fn verdict(train: &Rows, test: &Rows) -> Verdict {
    train_and_test(train, test).verdicts.remove(0)
}

#[track_caller]
fn assert_verdict(train: &Rows, test: &Rows, kind: VerdictKind, words: &str) -> Verdict {
    let verdict = verdict(train, test);
    assert_eq!(verdict.kind, kind, "{}", verdict.message);
    assert_mentions(&verdict.message, words);
    verdict
}

/// Actuals of ±100 and errors of ±`error`, with no noise, so that each threshold can be met closely.
fn even(count: usize, error: f64) -> Rows {
    Rows::from_fn(count, |index| {
        let actual = if index % 2 == 0 { 100.0 } else { -100.0 };
        (actual, actual + if index % 4 < 2 { error } else { -error })
    })
}

fn with_miss(mut rows: Rows, miss: f64) -> Rows {
    rows.predicted[0] = rows.actual[0] + miss;
    rows
}

/// The same errors, with each actual changed.
fn with_target(rows: Rows, change: impl Fn(f64) -> f64) -> Rows {
    Rows::from_fn(rows.len(), |i| {
        (change(rows.actual[i]), change(rows.actual[i]) + rows.predicted[i] - rows.actual[i])
    })
}

#[test]
fn too_few_rows_still_say_what_it_looks_like() {
    let words = "4.00× train (40.00 against 10.00), which looks like overfitting, but test has only 29 rows";
    assert!(assert_verdict(&even(400, 10.0), &even(29, 40.0), Inconclusive, words).gap);
    assert_verdict(&even(12, 10.0), &even(400, 10.0), Inconclusive, "train has only 12 rows");
    assert_verdict(&even(30, 10.0), &even(30, 40.0), Overfitting, "4.00×");
    let uneven = even(400, 40.0).weighted_by(|index| if index < 4 { 1e6 } else { 1.0 });
    assert_verdict(&even(400, 10.0), &uneven, Inconclusive, "4 rows (allowing for the weights)");
}

#[test]
fn a_gap_that_may_be_chance() {
    let test = with_miss(even(40, 10.0), 300.0);
    assert!(assert_verdict(&even(40, 10.0), &test, Inconclusive, "may be chance").gap);
}

#[test]
fn a_gap_with_a_changed_target_or_a_new_bias() {
    let (train, test) = (even(1000, 10.0), || even(1000, 40.0));
    let moved =
        assert_verdict(&train, &with_target(test(), |y| y + 26.0), Degraded, "mean moved from 0 to 26");
    assert!(moved.target_shift);
    assert_verdict(&train, &with_target(test(), |y| y + 24.0), Overfitting, "4.00×");
    assert_verdict(&train, &with_target(test(), |y| y * 1.6), Degraded, "SD moved from 100.0 to 160.0");
    let mut biased = even(1000, 10.0);
    biased.predicted.iter_mut().for_each(|predicted| *predicted -= 20.0);
    assert!(!assert_verdict(&train, &biased, Degraded, "too low by 20.00").target_shift);
    assert!(assert_verdict(&train, &with_target(train.clone(), |y| y + 90.0), NoGap, "1.00×").target_shift);
}

#[test]
fn a_gap_is_mild_unless_it_is_costly_or_threefold() {
    assert_verdict(&even(400, 20.0), &even(400, 31.0), Overfitting, "simplify");
    assert_verdict(&even(400, 1.0), &even(400, 3.0), Overfitting, "3.00×");
    assert_verdict(&even(400, 20.0), &even(400, 29.0), MildOverfitting, "only 4.4% of the target's variance");
    assert_verdict(&even(400, 4.0), &even(400, 5.0), MildOverfitting, "1.25×");
    assert_verdict(&even(400, 4.0), &even(400, 4.9), NoGap, "no sign of overfitting");
}

#[test]
fn a_better_test_set() {
    assert_verdict(&even(400, 5.0), &even(400, 4.0), TestBetter, "leak");
    assert_verdict(&with_miss(even(40, 10.0), 300.0), &even(40, 10.0), Inconclusive, "may be chance");
}

#[test]
fn underfitting_needs_a_clearly_low_r2() {
    assert_verdict(&even(400, 90.0), &even(400, 90.0), Underfitting, "0.19 on train");
    assert_verdict(&even(400, 80.0), &even(400, 90.0), NoGap, "no sign");
    let unsure = with_miss(even(40, 70.0), 350.0);
    assert_verdict(&unsure, &unsure, NoGap, "no sign");
}

#[test]
fn only_one_ratio_is_high() {
    assert_verdict(&even(400, 10.0), &with_miss(even(400, 10.0), 400.0), Inconclusive, ".worst(10)");
    assert_verdict(&with_miss(even(400, 10.0), 400.0), &even(400, 20.0), Inconclusive, "may hide a gap");
}

#[test]
fn exact_fits() {
    let gap = assert_verdict(&even(40, 0.0), &even(40, 1.0), Overfitting, "train is fitted exactly");
    assert_eq!((gap.gap, gap.rmse_ratio), (true, None));
    assert_verdict(&even(40, 0.0), &even(40, 0.0), NoGap, "identical");
    assert_verdict(&even(40, 1.0), &even(40, 0.0), TestBetter, "leak");
}

#[test]
fn a_wild_prediction_points_to_its_row() {
    assert_verdict(&even(400, 10.0), &with_miss(even(400, 10.0), 1e9), Overfitting, ".worst(10)");
    assert_verdict(&even(400, 10.0), &with_miss(even(400, 10.0), 1e200), Inconclusive, "undefined");
}

#[test]
fn quiet_where_the_sets_are_alike() {
    for (name, error) in [("normal", Rng::normal as fn(&mut Rng) -> f64), ("t3", |rng| rng.student(3.0))] {
        for (count, weighted) in [(30, false), (100, false), (100, true), (1000, false)] {
            assert_rates(
                &format!("wrong verdict, {name}, {count} rows, weighted {weighted}"),
                0.0..=2.0,
                |rng| {
                    let [train, test] =
                        [(); 2].map(|()| Rows::model(rng, count, 5.0, error).weighted_if(weighted, rng));
                    [!matches!(verdict(&train, &test).kind, NoGap | Inconclusive)]
                },
            );
        }
    }
}

#[test]
fn each_kind_is_caught() {
    // The SD of the predictions, of the errors on each set, and the test set's bias.
    for (kind, signal, train_error, test_error, bias) in [
        (Overfitting, 5.0, 1.0, 2.0, 0.0),
        (MildOverfitting, 20.0, 1.0, 2.0, 0.0),
        (Degraded, 5.0, 1.0, 1.0, 2.0),
        (TestBetter, 5.0, 2.0, 1.0, 0.0),
        (Underfitting, 0.3, 1.0, 1.0, 0.0),
        (NoGap, 5.0, 1.0, 1.0, 0.0),
    ] {
        for (count, least) in [(100, 85.0), (500, 98.0)] {
            assert_rates(&format!("{} caught, {count} rows", kind.key()), least..=100.0, |rng| {
                let train = Rows::model(rng, count, signal, |rng| train_error * rng.normal());
                let test = Rows::model(rng, count, signal, |rng| test_error * rng.normal() + bias);
                [verdict(&train, &test).kind == kind]
            });
        }
    }
}
