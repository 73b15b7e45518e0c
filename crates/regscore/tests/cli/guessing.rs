//! Which columns are scored when none are named.

use serde_json::json;

use crate::sandbox::{Sandbox, pick};

fn with_header(header: &str) -> Sandbox {
    Sandbox::of(&format!("{header}\n{}\n", vec!["1"; header.split(',').count()].join(",")))
}

#[test]
fn usual_names_and_pairs_of_names_are_found() {
    for (header, actual, predicted) in [
        ("id,y_pred,y_true", "y_true", "y_pred"),
        ("truth,.pred", "truth", ".pred"),
        ("ds,y,yhat,yhat_lower", "y", "yhat"),
        ("x,y,Target,Prediction", "Target", "Prediction"),
        ("actual_price,Predicted Price", "actual_price", "Predicted Price"),
        ("price,price_pred", "price", "price_pred"),
        ("target_pred,target_true", "target_true", "target_pred"),
        ("pred,obs,rowIndex", "obs", "pred"),
        ("date,obs,sim", "obs", "sim"),
        ("True Values,Predictions", "True Values", "Predictions"),
        ("actual,pred_std,ridge_prediction", "actual", "ridge_prediction"),
    ] {
        assert_eq!(with_header(header).results("a.csv", "actual predicted"), json!([[actual, predicted]]));
    }
}

#[test]
fn doubt_is_refused() {
    for (header, cause) in [
        ("y_true,target,y_pred", "may be \"y_true\" or \"target\""),
        ("y_true,pred_rf,pred_xgb", "may be \"pred_rf\" or \"pred_xgb\""),
        ("x,y,pred", "no column is named as actual values"),
        ("sale price,it's mine", "no column is named as"),
    ] {
        with_header(header).refuses("a.csv", &[cause]);
    }
    with_header("y_true,pred_std").refuses("a.csv", &["-p COLUMN"]);
    with_header("label_count,y_pred").refuses("a.csv", &["--labels FILE"]);
}

/// A column's value, given a row's number and actual.
type Cell = fn(f64, f64) -> f64;
type Made<'a> = (&'a str, Cell);

fn noise(row: f64) -> f64 {
    (row * 12.9898).sin() * 10.0
}

fn table_of(columns: &[Made<'_>]) -> Sandbox {
    let mut lines = vec![columns.iter().map(|column| column.0).collect::<Vec<_>>().join(",")];
    for row in (0..80).map(f64::from) {
        let actual = 200.0 + 90.0 * (row * 1.7).cos();
        lines.push(
            columns.iter().map(|column| column.1(row, actual).to_string()).collect::<Vec<_>>().join(","),
        );
    }
    Sandbox::of(&lines.join("\n"))
}

#[test]
fn a_proposal_runs_and_names_only_what_the_rows_bear_out() {
    let (actual, close): (Cell, Cell) = (|_, y| y, |row, y| y + noise(row));
    let cases: [(&[Made<'_>], _); 3] = [
        (
            &[
                ("id", |row, _| row),
                ("it's kg", actual),
                ("prediction", close),
                ("abs_error", |row, _| noise(row).abs()),
            ],
            json!([["it's kg", "prediction"]]),
        ),
        (
            &[
                ("y", actual),
                ("ETS", close),
                ("ETS-lo-90", |row, y| y + noise(row) - 13.0),
                ("ETS-hi-90", |row, y| y + noise(row) + 13.0),
            ],
            json!([["y", "ETS"]]),
        ),
        (
            &[
                ("y", actual),
                ("first", close),
                ("rain", |row, _| 200.0 + 9.0 * noise(row)),
                ("second", |row, y| y - 2.0 * noise(row)),
                ("year", |_, _| 2024.0),
            ],
            json!([["y", "first"], ["y", "second"]]),
        ),
    ];
    for (columns, models) in cases {
        let sandbox = table_of(columns);
        let stderr = sandbox.run("a.csv --format json").stderr;
        let advised = stderr.split_once("as in: regscore").unwrap().1.lines().next().unwrap();
        let report: serde_json::Value =
            serde_json::from_str(&sandbox.shell(&format!("\"$REGSCORE\"{advised}")).stdout).unwrap();
        assert_eq!(pick(&report["results"], "actual predicted"), models, "{advised}");
    }
    table_of(&[("sim", |row, _| 1.0 + (row / 40.0).floor()), ("y_true", actual), ("estimate", close)])
        .refuses("a.csv", &["-p estimate"]);
    table_of(&[("y", actual), ("0.1", |row, y| y + noise(row) - 13.0), ("0.5", close)])
        .refuses("a.csv", &["-y y -p 0.5"]);
    table_of(&[("id", |row, _| row), ("SalePrice", close)]).refuses("a.csv", &["--labels FILE --on id"]);
    table_of(&[("row_id", |row, _| row), ("prediction", close)])
        .refuses("a.csv", &["--labels FILE --on row_id"]);
}

#[test]
fn a_first_row_of_numbers_is_no_header() {
    let sandbox = Sandbox::of("-5.5,-5\n20,21\n30,29\n");
    sandbox.refuses("a.csv", &["--no-header"]);
    assert_eq!(sandbox.results("a.csv --no-header -y 1 -p 2", "rows metrics/max_error"), json!([[3, 1.0]]));
}

#[test]
fn verbose_tells_what_was_settled() {
    let told = Sandbox::of("A title\nobs;sim;phase\n1,5;2;train\n").run("a.csv -v").stderr;
    for phrase in
        ["delimiter ';'", "header on line 2", "decimal mark ','", "actual \"obs\"", "values of \"phase\""]
    {
        assert!(told.contains(phrase), "no {phrase} in: {told}");
    }
}

#[test]
fn a_column_with_no_numbers_drops_out() {
    for other in ["cat", ""] {
        let sandbox = Sandbox::of(&format!("label,actual,pred\n{other},1,2\n"));
        assert_eq!(sandbox.results("a.csv", "actual"), json!([["actual"]]));
    }
}

#[test]
fn a_column_that_only_starts_empty_stays_a_candidate() {
    let sandbox = Sandbox::of(&format!("y_true,target,y_pred\n{}1,2,3\n", ",200000,300000\n".repeat(20_000)));
    sandbox.refuses("a.csv", &["may be \"y_true\" or \"target\""]);
}

#[test]
fn one_column_is_never_guessed_for_both() {
    with_header("id,y_true").refuses("a.csv -p y_true", &["no column is named as actual values"]);
    with_header("id,price").refuses("a.csv --labels a.csv --on id", &["both the predictions and the labels"]);
}

#[test]
fn each_file_is_matched_by_name() {
    let sandbox = Sandbox::with(&[
        ("a.csv", "y_true,y_pred\n1,2\n"),
        ("b.csv", " Y_PRED ;Y_True\n1;8\n"),
        ("c.csv", "actual,predicted\n1,2\n"),
    ]);
    assert_eq!(sandbox.results("a.csv b.csv a.csv", "rows metrics/mean_residual"), json!([[2, 3.0]]));
    sandbox.refuses("a.csv c.csv", &["c.csv: there is no column called"]);
}
