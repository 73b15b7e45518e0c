//! Several models, several targets and optional metrics.

use serde_json::json;

use crate::sandbox::{HOUSES, Sandbox, pick};

#[test]
fn models_meet_on_the_same_rows() {
    let sandbox = Sandbox::of("y,old,new\n1,5,2\n2,4,3\n3,99,\n");
    sandbox.refuses("a.csv -p old -p new", &["row 3", "column \"new\""]);
    let report = sandbox.report("a.csv -p old -p new --skip-missing");
    assert_eq!(
        pick(&report["results"], "predicted rows skipped metrics/mae"),
        json!([["old", 2, 1, 3.0], ["new", 2, 1, 1.0]])
    );
    assert_eq!(
        pick(&report["comparisons"], "baseline challenger metric difference")[0],
        json!(["old", "new", "mae", -2.0])
    );
}

#[test]
fn each_target_keeps_its_own_labelled_rows() {
    let sandbox = Sandbox::of("a,b,pa,pb,g\n1,,2,,x\n,5,,9,z\n3,7,6,9,x\n,1,,1,x\n");
    let report = sandbox.report("a.csv -y a -p pa -y b -p pb --by g --worst 1");
    assert_eq!(
        pick(&report["results"], "actual rows skipped metrics/mae worst/0/row"),
        json!([["a", 2, 2, 2.0, 3], ["b", 3, 1, 2.0, 2]])
    );
    let segments = [0, 1].map(|target| pick(&report["results"][target]["segments"], "by/g rows metrics/mae"));
    assert_eq!(segments, [json!([["x", 2, 2.0]]), json!([["z", 1, 4.0], ["x", 2, 1.0]])]);
    assert_eq!(report["comparisons"], json!([]));
}

#[test]
fn features_are_given_once_or_for_each_model() {
    let sandbox = Sandbox::of("y,a,b\n0,1,1\n0,1,1\n4,5,5\n4,5,5\n");
    assert_eq!(sandbox.results("a.csv -p a -p b -k 1", "metrics/adjusted_r2"), json!([[0.625], [0.625]]));
    assert_eq!(sandbox.results("a.csv -p a -p b -k 2 -k 3", "metrics/adjusted_r2"), json!([[0.25], [null]]));
    sandbox.refuses("a.csv -p a -p b -k 1 -k 2 -k 3", &["-k is given 3 times, for 2 models"]);
}

#[test]
fn lists_of_columns_must_fit_together() {
    let sandbox = Sandbox::of("y,a,b\n1,2,3\n");
    sandbox.refuses("a.csv -y y -y a -p b", &["2 of -y and 1 of -p"]);
    sandbox.refuses("a.csv -p a -p A", &["named twice"]);
}

#[test]
fn optional_metrics_are_keyed_as_typed() {
    let sandbox = Sandbox::of(HOUSES);
    let scores = sandbox.results(
        "a.csv -m median_ae,huber:10 -m pinball:0.75 -m mae",
        "metrics/median_ae metrics/huber:10 metrics/pinball:0.75",
    );
    assert_eq!(scores, json!([[15.0, 112.5, 10.0]]));
    sandbox.refuses("a.csv -m rmsel", &["rmsle"]);
}
