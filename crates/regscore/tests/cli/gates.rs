//! Gates and exit statuses.

use serde_json::{Value, json};

use crate::sandbox::{HOUSES, Sandbox, command_in, pick};

#[test]
fn the_status_says_whether_every_gate_held() {
    let sandbox = Sandbox::of(HOUSES);
    for (gate, status) in [
        ("mae<=15", 0),
        ("mae<15", 1),
        ("mape<5%", 0),
        ("rows>=1e4", 1),
        ("all.r2>0.97", 0),
        ("median_ae<15", 1),
    ] {
        assert_eq!(
            sandbox.run(&format!("a.csv --require rows>0 --require {gate}")).status,
            Some(status),
            "{gate}"
        );
    }
}

#[test]
fn a_failed_gate_still_reports_and_saves() {
    let sandbox = Sandbox::of(HOUSES);
    let ran = sandbox.run("a.csv --require mae<10 --format json --save a.state");
    let report: Value = serde_json::from_str(&ran.stdout).unwrap();
    assert_eq!((ran.status, pick(&report["gates"], "held value")), (Some(1), json!([[false, 15.0]])));
    assert!(ran.stderr.contains("gate failed: mae<10"), "{}", ran.stderr);
    assert_eq!(sandbox.results("merge a.state", "rows"), json!([[4]]));
}

#[test]
fn a_gate_covers_every_model_and_every_set_but_the_training_one() {
    let sandbox = Sandbox::of("y,a,b,split\n0,9,9,train\n0,1,1,valid\n0,1,2,test\n");
    for (gate, status) in [("mae<3", 0), ("mae<2", 1), ("valid.mae<2", 0), ("train.mae<3", 1)] {
        assert_eq!(sandbox.run(&format!("a.csv -p a -p b --require {gate}")).status, Some(status), "{gate}");
    }
}

#[test]
fn an_undefined_value_fails_either_way() {
    let sandbox = Sandbox::of("y_true,y_pred\n1,1\n1,2\n");
    for gate in ["r2>0", "r2<=0"] {
        assert_eq!(sandbox.run(&format!("a.csv --require {gate}")).status, Some(1));
    }
}

#[test]
fn a_verdict_can_fail_a_run() {
    let data = concat!(env!("CARGO_MANIFEST_DIR"), "/../../data");
    for (model, status) in [("y_pred", 1), ("y_linear", 0)] {
        let ran = command_in(data, &format!("train.parquet test.parquet -p {model} --fail-on overfitting"))
            .output();
        assert_eq!(ran.unwrap().status.code(), Some(status), "{model}");
    }
}

#[test]
fn a_gate_that_would_check_nothing_is_refused_before_the_rows_are_read() {
    let sandbox = Sandbox::of("y_true,y_pred\n1,oops\n");
    for gate in
        ["--require test.mae<1", "--require rmse_ratio<2", "--require adjusted_r2>0", "--fail-on overfitting"]
    {
        sandbox.refuses(&format!("a.csv {gate}"), &["would check nothing"]);
    }
    sandbox.refuses("a.csv --require rmes<1", &["rmse"]);
    Sandbox::of("y_true,y_pred,split\n1,2,valid\n")
        .refuses("a.csv --require test.mae<1", &["no set called \"test\""]);
}
