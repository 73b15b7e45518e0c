//! Gates parse what people type, and fail closed.

use regscore_core::gates::Gate;
use regscore_core::{Report, ReportOptions};

use crate::support::{Rng, Rows, assert_mentions, report, settings, train_and_test, two_models};

/// A bound if it has an operator, else a kind to fail on.
fn gate(text: &str) -> Gate {
    if text.contains(['<', '>', '=']) { Gate::require(text) } else { Gate::fail_on(text) }.unwrap()
}

fn held(text: &str, report: &Report) -> Vec<bool> {
    gate(text).apply(report).unwrap().iter().map(|result| result.held).collect()
}

fn noisy(error: f64) -> Rows {
    Rows::model(&mut Rng(1), 200, 5.0, |rng| error * rng.normal())
}

#[test]
fn bounds_hold_or_fail_as_written() {
    let (train, test) = (Rows::new(&[1.0, 2.0], &[15.0, 16.0]), Rows::new(&[100.0; 2], &[93.0, 107.0]));
    let report = report(settings(&["pinball:0.5"]), &[("train", &train), ("test", &test)]);
    for text in [
        "rmse<=7",
        " Test.RMSE >= 7 ",
        "rmse==7",
        "rmse=7",
        "train.mean_residual<-1.3e1",
        "mape<=7%",
        "mape<0.08",
        "rows>=2",
        "skipped==0",
        "zero_actuals<1",
        "rmse_ratio<=0.5",
        "mae_ratio>0.4",
        "test.pinball:0.50<=3.5",
    ] {
        assert_eq!(held(text, &report), [true], "{text}");
    }
    for text in ["rmse<7", "rmse>7", "train.rmse<=7", "mape<7%", "rows>=1e4", "pinball:0.5<3.5"] {
        assert_eq!(held(text, &report), [false], "{text}");
    }
}

#[test]
fn mistakes_are_refused_with_a_way_out() {
    for (text, words) in [
        ("rmse", "needs a comparison"),
        ("rsme<=1", "Did you mean \"rmse\""),
        ("rmse<", "not a number"),
        ("rmse<nan", "not a number"),
        ("rmse<inf", "not a number"),
        ("1<rmse<5", "no metric"),
        ("rmse!=5", "no metric"),
        ("rmse<5%", "not a percentage"),
        ("mape<5", "5% or 500%"),
        ("smape<1.1", "1.1% or 110%"),
        ("huber<1", "huber:1"),
        ("tweedie:0.5<1", "at most 0, or at least 1"),
    ] {
        assert_mentions(&Gate::require(text).unwrap_err(), words);
    }
    assert_mentions(&Gate::fail_on("overfiting").unwrap_err(), "Did you mean \"overfitting\"");
}

#[test]
fn a_gate_says_what_the_scan_must_keep() {
    assert_eq!(gate("test.huber:1.5<2").needed_metric().unwrap().metric.key, "huber:1.5");
    assert_eq!(gate("mae<2").needed_metric(), None);
    assert_eq!(["funnel", "bias", "gap"].map(|kind| gate(kind).needs_residuals()), [true, false, false]);
}

#[test]
fn a_gate_covers_every_model_and_every_set_but_training() {
    let sets =
        report(settings(&[]), &[("train", &noisy(9.0)), ("valid", &noisy(1.0)), ("test", &noisy(3.0))]);
    assert_eq!(held("rmse<2", &sets), [true, false]);
    assert_eq!(held("valid.rmse<2", &sets), [true]);
    let models = two_models(&noisy(1.0), &[0.0; 200], &ReportOptions::default());
    assert_eq!(held("rmse<2", &models), [true, false]);
}

#[test]
fn verdicts_and_findings() {
    let mut biased = noisy(1.0);
    biased.predicted.iter_mut().for_each(|predicted| *predicted += 3.0);
    let (overfitted, degraded) =
        (train_and_test(&noisy(1.0), &noisy(2.5)), train_and_test(&noisy(1.0), &biased));
    for (kind, wanted) in [
        ("overfitting", [false, true]),
        ("degraded", [true, false]),
        ("mild-overfitting", [true, true]),
        ("gap", [false, false]),
        ("bias", [true, false]),
        ("train.bias", [true, true]),
    ] {
        assert_eq!([&overfitted, &degraded].map(|report| held(kind, report)[0]), wanted, "{kind}");
    }
    assert_eq!(held("gap", &train_and_test(&noisy(1.0), &noisy(1.0))), [true]);
}

#[test]
fn a_gate_fails_on_what_is_undefined() {
    let constant = Rows::from_fn(50, |index| (5.0, index as f64));
    let (sound, overflowing, short) = (noisy(1.0), noisy(1e200), Rows::new(&[1.0], &[1.0]));
    for (text, train, test, words) in [
        ("r2>-99", &sound, &constant, "every actual is the same"),
        ("r2<99", &sound, &constant, "every actual is the same"),
        ("worse_than_mean", &sound, &constant, "r2 is undefined on test"),
        ("underfitting", &constant, &sound, "r2 is undefined on train"),
        ("rmse_ratio<99", &short, &sound, "training error is zero"),
        ("overfitting", &sound, &overflowing, "rmse is undefined on test"),
        ("gap", &overflowing, &sound, "rmse is undefined on train"),
        ("bias", &sound, &overflowing, "rmse is undefined on test"),
        ("bias", &sound, &short, "under 30 rows"),
    ] {
        let result = gate(text).apply(&train_and_test(train, test)).unwrap().remove(0);
        assert!(!result.held, "{text}");
        assert_mentions(&result.message, words);
    }
}

#[test]
fn a_gate_that_would_check_nothing_is_an_error() {
    let rows = noisy(1.0);
    for (text, sets, words) in [
        ("holdout.rmse<1", &["train", "test"][..], "no set called \"holdout\""),
        ("rmse<1", &["train"], "only set is the training one"),
        ("overfitting", &["all"], "no training set"),
        ("rmse_ratio<2", &["all"], "no training set"),
        ("train.gap", &["train", "test"], "not compared with itself"),
        ("adjusted_r2>0", &["all"], ".features(N)"),
        ("funnel", &["all"], ".residuals()"),
        ("smape<5%", &["all"], r#".metric("smape")"#),
    ] {
        let sets: Vec<_> = sets.iter().map(|&name| (name, &rows)).collect();
        let error = gate(text).apply(&report(settings(&[]), &sets)).unwrap_err().to_string();
        assert_mentions(&error, "would check nothing");
        assert_mentions(&error, words);
    }
}

#[test]
fn a_near_miss_shows_the_digits_that_differ() {
    let report = report(settings(&[]), &[("all", &Rows::new(&[600.004], &[0.0]))]);
    assert_eq!(gate("rmse<=600").apply(&report).unwrap()[0].message, "rmse is 600.004");
}

#[test]
fn a_set_with_no_row_fails_the_gates_that_cover_it() {
    let (rows, none) = (noisy(1.0), Rows::new(&[], &[]));
    let unlabelled = report(settings(&[]), &[("train", &rows), ("valid", &rows), ("test", &none)]);
    for text in ["rmse<2", "overfitting", "bias", "skipped<9"] {
        assert_eq!(held(text, &unlabelled), [true, false], "{text}");
    }
    assert_eq!(held("valid.rmse<2", &unlabelled), [true]);
    assert_eq!(held("test.rmse<2", &unlabelled), [false]);
    assert_eq!(held("rmse<2", &report(settings(&[]), &[("train", &none), ("test", &rows)])), [true]);
}

#[test]
fn an_inconclusive_verdict_fails_the_gate_that_its_numbers_point_to() {
    let few = |signal, error: f64| Rows::model(&mut Rng(2), 20, signal, |rng| error * rng.normal());
    let weak = Rows::model(&mut Rng(3), 200, 0.1, Rng::normal);
    for (train, test, failing) in [
        (noisy(0.01), few(5.0, 5.0), "overfitting"),
        (noisy(5.0), few(5.0, 0.01), "test_better"),
        (weak, Rows::model(&mut Rng(3), 20, 0.1, Rng::normal), "underfitting"),
    ] {
        let report = train_and_test(&train, &test);
        assert_eq!(report.verdicts[0].kind.key(), "inconclusive");
        for kind in ["overfitting", "test_better", "underfitting"] {
            assert_eq!(held(kind, &report), [kind != failing], "{kind} where the numbers point to {failing}");
        }
    }
}
