//! Rows that are there more than once never become one score unasked.

use serde_json::json;

use crate::sandbox::{Sandbox, pick};

/// Forty rows, each after `prefix`.
fn rows(prefix: &str, first: u32, error: u32) -> String {
    (first..first + 40).map(|actual| format!("{prefix}{actual},{}\n", actual + error)).collect()
}

fn file(first: u32, error: u32) -> String {
    format!("y_true,y_pred\n{}", rows("", first, error))
}

#[test]
fn files_of_several_models() {
    let reversed: Vec<_> = rows("", 1, 9).lines().rev().map(String::from).collect();
    let sandbox = Sandbox::with(&[
        ("m/forest.csv", &file(1, 1)),
        ("m/net.csv", &format!("y_true,y_pred\n{}", reversed.join("\n"))),
    ]);
    sandbox
        .refuses("m", &["forest.csv and m/net.csv have the same actual values", "regscore m --model file"]);
    sandbox.refuses("m --allow-repeats", &["several models"]);
    assert_eq!(sandbox.results("m --no-split", "rows metrics/mae"), json!([[80, 5.0]]));
    assert_eq!(
        pick(&sandbox.report("m --by file")["results"][0]["segments"], "by/file metrics/mae"),
        json!([["net", 9.0], ["forest", 1.0]])
    );

    assert_eq!(sandbox.report("m --by file --independent")["notes"][0]["kind"], "pooled_models");

    ["forest", "net"]
        .iter()
        .for_each(|name| _ = sandbox.report(&format!("m/{name}.csv --save {name}.state")));
    sandbox.refuses("merge forest.state net.state", &["same actual values"]);
    assert_eq!(sandbox.results("merge forest.state net.state --no-split", "rows"), json!([[80]]));
}

#[test]
fn a_column_or_a_key_of_models() {
    let long = Sandbox::of(&format!("Model,y_true,y_pred\n{}{}", rows("forest,", 1, 1), rows("net,", 1, 9)));
    long.refuses("a.csv", &["\"forest\" and \"net\"", "regscore a.csv --model Model"]);
    assert_eq!(long.results("a.csv --where Model=net", "metrics/mae"), json!([[9.0]]));
    assert_eq!(long.results("a.csv --no-split", "metrics/mae"), json!([[5.0]]));
    Sandbox::with(&[("run=a/p.csv", &file(1, 1)), ("run=b/p.csv", &file(1, 9))])
        .refuses(".", &["--model run"]);

    let cars =
        Sandbox::of(&format!("model,y_true,y_pred\n{}{}", rows("hatchback,", 1, 1), rows("estate,", 500, 9)));
    assert_eq!(cars.results("a.csv", "rows metrics/mae"), json!([[80, 5.0]]));
}

#[test]
fn a_copy_of_a_file() {
    let sandbox = Sandbox::with(&[("d/p.csv", &file(1, 1)), ("d/p (1).csv", &file(1, 1))]);
    sandbox.refuses("d", &["p (1).csv", "p.csv", "--allow-repeats"]);
    sandbox.refuses("d --no-split", &["--allow-repeats"]);
    assert_eq!(sandbox.results("d --allow-repeats", "rows"), json!([[80]]));
}

#[test]
fn other_or_constant_actuals_are_just_more_rows() {
    let zeros = |error| format!("y_true,y_pred\n{}", format!("0,{error}\n").repeat(40));
    let sandbox = Sandbox::with(&[
        ("a.csv", &file(1, 1)),
        ("b.csv", &file(2, 1)),
        ("c.csv", &zeros(1)),
        ("d.csv", &zeros(5)),
    ]);
    assert_eq!(sandbox.results(".", "rows metrics/mae"), json!([[160, 2.0]]));
}

#[test]
fn a_folder_for_each_model_with_its_parts_cut_elsewhere() {
    let sandbox = Sandbox::with(&[]);
    for (model, error, cut) in [("forest", 1, 10), ("net", 9, 25)] {
        let rows = rows("", 1, error);
        let lines: Vec<_> = rows.lines().collect();
        for (part, lines) in [&lines[..cut], &lines[cut..]].into_iter().enumerate() {
            sandbox.write(&format!("{model}/{part}.csv"), format!("y_true,y_pred\n{}", lines.join("\n")));
        }
    }
    sandbox.refuses("forest net", &["forest and net have the same actual values"]);
}

#[test]
fn a_model_that_lacks_a_few_rows() {
    let gaps: Vec<_> =
        rows("", 1, 9).lines().map(String::from).filter(|row| !["5,14", "22,31"].contains(&&**row)).collect();
    let sandbox =
        Sandbox::with(&[("a.csv", &file(1, 1)), ("b.csv", &format!("y_true,y_pred\n{}", gaps.join("\n")))]);
    sandbox.refuses(".", &["same actual values", "--model file"]);
    assert_eq!(sandbox.results(". --no-split", "rows"), json!([[78]]));
}
