//! Which columns are scored when none are named.

use serde_json::json;

use crate::sandbox::Sandbox;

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
    ] {
        assert_eq!(with_header(header).results("a.csv", "actual predicted"), json!([[actual, predicted]]));
    }
}

#[test]
fn doubt_is_refused_with_a_command_that_runs() {
    for (header, cause) in [
        ("y_true,target,y_pred", "may be \"y_true\" or \"target\""),
        ("y_true,pred_rf,pred_xgb", "may be \"pred_rf\" or \"pred_xgb\""),
        ("x,y,pred", "no column is named as actual values"),
        ("sale price,it's mine", "no column is named as"),
    ] {
        let sandbox = with_header(header);
        let ran = sandbox.run("a.csv");
        ran.assert_refused(&[cause]);
        let advised = ran.stderr.split_once("as in: regscore").unwrap().1;
        assert_eq!(sandbox.shell(&format!("\"$REGSCORE\"{advised}")).status, Some(0), "{advised}");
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
