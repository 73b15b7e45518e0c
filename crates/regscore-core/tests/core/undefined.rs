//! A value that does not exist gives its reason, and leaves the others alone.

use regscore_core::Undefined::*;
use regscore_core::metrics::default_values;
use regscore_core::{Accumulator, Moments, Value};

use crate::support::{Rng, Rows, report, settings};

fn moments(actual: &[f64], predicted: &[f64]) -> Moments {
    Rows::new(actual, predicted).accumulate()
}

fn optional(name: &str, actual: &[f64], predicted: &[f64]) -> Value {
    report(settings(&[name]), &[("all", &Rows::new(actual, predicted))]).results[0].value(name).unwrap()
}

#[test]
fn no_rows() {
    assert!(default_values(&Moments::default(), None).all(|(_, value)| value == Err(NoRows)));
}

#[test]
fn a_constant_target_is_exactly_constant_however_it_is_split() {
    for (constant, weighted) in [(5.4, false), (0.1, true), (1e9 + 0.1, true), (0.0, false)] {
        let rows = Rows::from_fn(3000, |index| (constant, index as f64)).weighted_if(weighted, &mut Rng(0));
        let mut moments = Moments::default();
        rows.parts(7).for_each(|part| moments.update(rows.block().slice(part)));
        assert_eq!([moments.r2(), moments.explained_variance(), moments.pearson()], [Err(ConstantTarget); 3]);
        assert_eq!((moments.actual_mean(), moments.actual_std()), (Ok(constant), Ok(0.0)));
    }
    assert_eq!(optional("d2_poisson", &[0.1; 3], &[1.0, 2.0, 3.0]), Err(ConstantTarget));
}

#[test]
fn a_target_that_varies_in_its_last_bit_is_not_constant() {
    assert_eq!(moments(&[1.0, 1f64.next_up()], &[1.0, 1.0]).r2(), Ok(-1.0));
}

#[test]
fn a_constant_prediction_has_no_correlation() {
    let moments = moments(&[1.0, 2.0, 3.0], &[2.0; 3]);
    assert_eq!((moments.pearson(), moments.r2()), (Err(ConstantPrediction), Ok(0.0)));
}

#[test]
fn adjusted_r2_runs_out_of_rows() {
    let moments = moments(&[1.0, 2.0, 3.0, 4.0, 5.0], &[1.0, 2.0, 3.0, 4.0, 6.0]);
    assert_eq!([3, 4, u64::MAX].map(|k| moments.adjusted_r2(k)), [Ok(0.6), Err(TooFewRows), Err(TooFewRows)]);
}

#[test]
fn zero_actuals_are_counted_and_left_out_of_mape() {
    let some = moments(&[0.0, 10.0, -10.0], &[1.0, 9.0, -9.0]);
    assert_eq!((some.zero_actuals(), some.mape()), (1, Ok(0.1)));
    let all = moments(&[0.0, -0.0], &[1.0, 2.0]);
    assert_eq!([all.mape(), all.wape(), all.mae()], [Err(AllActualsZero), Err(AllActualsZero), Ok(1.5)]);
}

#[test]
fn overflow() {
    let large = moments(&[1e200, 3e200], &[0.0, 1.0]);
    assert_eq!([large.mse(), large.rmse(), large.r2(), large.actual_std()], [Err(Overflow); 4]);
    assert_eq!((large.max_error(), large.mape()), (Ok(3e200), Ok(1.0)));
    assert_eq!(moments(&[f64::MAX], &[f64::MIN]).max_error(), Err(Overflow));
    assert_eq!(optional("tweedie:-2", &[1e200], &[2e200]), Err(Overflow));
}

#[test]
fn smape_survives_values_whose_sum_overflows() {
    assert_eq!(optional("smape", &[1.5 * 2f64.powi(1023)], &[0.5 * 2f64.powi(1023)]), Ok(1.0));
}

#[test]
fn underflow_is_not_a_perfect_fit() {
    let small = moments(&[1e-200, 3e-200], &[0.0, 0.0]);
    assert_eq!([small.mse(), small.rmse(), small.r2(), small.actual_std()], [Err(Underflow); 4]);
    assert_eq!(small.mape(), Ok(1.0));
}

#[test]
fn the_edges_of_each_domain() {
    for (name, actual, predicted, inside) in [
        ("msle", -0.5, -0.5, true),
        ("msle", -1.0, 1.0, false),
        ("rmsle", 1.0, -1.0, false),
        ("tweedie:-1", -1.0, 1.0, true),
        ("tweedie:-1", 1.0, 0.0, false),
        ("tweedie:0", -1.0, -1.0, true),
        ("poisson", 0.0, 1.0, true),
        ("poisson", -0.1, 1.0, false),
        ("poisson", 0.0, 0.0, false),
        ("tweedie:1.5", 0.0, 1.0, true),
        ("gamma", 0.0, 1.0, false),
        ("d2_tweedie:3", 0.0, 1.0, false),
        ("d2_tweedie:-1", -9.0, 1.0, false),
    ] {
        let reason = optional(name, &[2.0, actual], &[3.0, predicted]).err();
        assert_eq!(reason, (!inside).then_some(OutsideDomain), "{name} at {actual}, {predicted}");
    }
}

#[test]
fn json_has_null_and_a_reason() {
    let report = report(settings(&[]), &[("all", &Rows::new(&[5.0], &[4.0]))]);
    let result = &serde_json::to_value(report).unwrap()["results"][0];
    assert_eq!(result["metrics"].get("r2"), Some(&serde_json::Value::Null));
    assert_eq!(result["undefined"]["r2"], "constant_target");
    assert_eq!(result["metrics"]["mae"], 1.0);
}
