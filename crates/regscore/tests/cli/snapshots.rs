//! Whole outputs, as a user sees them.

use std::process::Command;

use insta::assert_snapshot;
use insta_cmd::assert_cmd_snapshot;

use crate::sandbox::{Sandbox, command_in};

fn in_repository(arguments: &str) -> Command {
    command_in(concat!(env!("CARGO_MANIFEST_DIR"), "/../.."), arguments)
}

#[test]
fn houses() {
    assert_cmd_snapshot!(in_repository("data/houses.csv -q"));
}

#[test]
fn train_beside_test() {
    assert_cmd_snapshot!(in_repository("--train data/train.parquet --test data/test.parquet -k 20 -q"));
}

#[test]
fn models_segments_worst_rows_and_gates() {
    assert_cmd_snapshot!(in_repository(
        "data/test.parquet -p y_pred -p y_linear --by cut --worst 3 --show id --require rmse<=800 -q"
    ));
}

#[test]
fn help() {
    assert_cmd_snapshot!(in_repository("--help"));
}

#[test]
fn typical_errors() {
    let sandbox = Sandbox::with(&[
        ("nan.csv", "y_true,y_pred\n1,2\n3,NaN\n"),
        ("names.csv", "id,price,estimate\n1,2,3\n"),
        ("headless.csv", "1.5,2.5\n3.5,4.5\n"),
        ("thousands.csv", "y_true;y_pred\n2,288;2,300\n"),
        ("ragged.csv", "name,y_true,y_pred\nSmith, J,1,2\n"),
        ("cut.parquet", "PAR1\x15\0\0\0\0\0\0\0\0\0\0\0"),
    ]);
    let runs = [
        "absent.csv",
        "nan.csv",
        "nan.csv -p y_perd",
        "nan.csv --require mape<5",
        "names.csv",
        "headless.csv",
        "thousands.csv",
        "ragged.csv",
        "cut.parquet",
        "merge nan.csv",
        "-q merge a.state",
    ];
    let transcript = runs.map(|arguments| {
        let ran = sandbox.run(arguments);
        ran.assert_refused(&[]);
        format!("$ regscore {arguments}\n{}", ran.stderr)
    });
    assert_snapshot!(transcript.join("\n"));
}
