//! Which rows are scored, which are skipped, and which stop the run.

use serde_json::json;

use crate::sandbox::{HOUSES, Sandbox, pick};

#[test]
fn the_houses_have_their_known_scores() {
    let scores = Sandbox::of(HOUSES)
        .results("a.csv", "set rows metrics/mae metrics/mse metrics/r2 metrics/mean_residual");
    assert_eq!(scores, json!([["all", 4, 15.0, 350.0, 0.972, 10.0]]));
}

#[test]
fn a_row_with_no_actual_is_skipped_whatever_else_it_has() {
    let sandbox = Sandbox::of("y_true,y_pred,w\n1,3,1\n,NaN,-1\n\n,,\nNA,inf,\n0,4,1\n");
    let scores = sandbox.results("a.csv -w w", "rows skipped zero_actuals metrics/mae metrics/mape");
    assert_eq!(scores, json!([[2, 2, 1, 3.0, 2.0]]));
}

#[test]
fn an_unusable_value_stops_the_run_unless_asked() {
    for (row, column) in [("5,", "y_pred"), ("5,NaN", "y_pred"), ("5,-inf", "y_pred"), ("inf,5", "y_true")] {
        let sandbox = Sandbox::of(&format!("y_true,y_pred\n1,3\n{row}\n"));
        sandbox.refuses("a.csv", &["a.csv, line 3 (row 2)", column, "--skip-missing"]);
        assert_eq!(sandbox.results("a.csv --skip-missing", "rows skipped metrics/mae"), json!([[1, 1, 2.0]]));
    }
}

#[test]
fn text_is_never_skipped() {
    Sandbox::of("y_true,y_pred\n1,3\n2,oops\n")
        .refuses("a.csv --skip-missing", &["line 3", "y_pred", "\"oops\""]);
}

#[test]
fn a_weight_counts_as_repeats() {
    let sandbox = Sandbox::of("y_true,y_pred,w\n1,2,3\n9,4,1\n7,,0\n");
    let scores = sandbox.results("a.csv -w w", "rows skipped metrics/mae metrics/mse metrics/actual_mean");
    assert_eq!(scores, json!([[2, 1, 2.0, 7.0, 3.0]]));
}

#[test]
fn a_bad_weight_comes_before_a_bad_prediction_and_is_never_skipped() {
    for (weight, state) in [("-2", "negative (-2)"), ("", "missing"), ("inf", "infinite")] {
        let sandbox = Sandbox::of(&format!("y_true,y_pred,w\n1,2,1\n1,NaN,{weight}\n"));
        for option in ["", "--skip-missing"] {
            sandbox.refuses(&format!("a.csv -w w {option}"), &["row 2", &format!("the weight is {state}")]);
        }
    }
}

#[test]
fn the_first_bad_row_is_reported_whatever_its_kind() {
    Sandbox::of("y_true,y_pred\n1,\noops,1\n1\n").refuses("a.csv", &["(row 1)", "the prediction is missing"]);
    let sandbox = Sandbox::with(&[("a.csv", "y_true,y_pred\n1,2\n1,\n"), ("b.csv", "other\n1\n")]);
    sandbox.refuses("a.csv b.csv", &["a.csv, line 3"]);
}

#[test]
fn nothing_to_score_is_refused() {
    Sandbox::of("y_true,y_pred\n").refuses("a.csv", &["a.csv", "no rows at all"]);
    Sandbox::of("y_true,y_pred\n,1\n").refuses("a.csv", &["a.csv", "Every row was skipped"]);
}

#[test]
fn worst_rows_are_numbered_within_their_files() {
    let sandbox = Sandbox::with(&[
        ("a.csv", "y_true,y_pred,id\n,9,skipped\n\n1,6,a2\n1,2,a3\n"),
        ("b.jsonl", "{\"id\":null,\"y_pred\":1,\"y_true\":8}\n{\"id\":\"tie\",\"y_pred\":1,\"y_true\":6}\n"),
    ]);
    let report = sandbox.report("a.csv b.jsonl --worst 3 --show id");
    assert_eq!(
        pick(&report["results"][0]["worst"], "file row residual columns/id"),
        json!([["b.jsonl", 1, 7.0, null], ["a.csv", 2, -5.0, "a2"], ["b.jsonl", 2, 5.0, "tie"]])
    );
    sandbox.refuses("a.csv --show id", &["--worst"]);
}
