//! Columns that are worked out, and the table of segments in their own order.

use serde_json::{Value, json};

use crate::sandbox::{Sandbox, pick};

const DATES: &str = "day,cutoff,km,y_true,y_pred
2024-02-29 07:30,2024-02-15 07:30,10,0,3
2024-12-30,2024-12-29,9.5,0,2
,,,0,1
";

/// Worst first, which is the order of the rows.
fn keys(sandbox: &Sandbox, by: &str) -> Value {
    let output = sandbox.command("a.csv --format json --by").arg(by).output().unwrap();
    let report: Value = serde_json::from_slice(&output.stdout).unwrap_or_else(|_| panic!("{by}: {output:?}"));
    report["results"][0]["segments"]
        .as_array()
        .unwrap()
        .iter()
        .map(|segment| segment["by"][by].clone())
        .collect()
}

#[test]
fn each_function_names_its_segments() {
    let sandbox = Sandbox::of(DATES);
    for (by, first, second) in [
        ("year(day)", "2024", "2024"),
        ("quarter(day)", "2024-Q1", "2024-Q4"),
        ("month(day)", "2024-02", "2024-12"),
        ("week(day)", "2024-W09", "2025-W01"),
        ("day(day)", "2024-02-29", "2024-12-30"),
        ("weekday(day)", "Thu", "Mon"),
        ("hour(day)", "7", "0"),
        ("bins(km, 0, 10)", "from 10", "0 to 10"),
        ("day - cutoff", "14 days", "1 days"),
    ] {
        let mut wanted = vec![json!(first), json!(second), Value::Null];
        wanted.dedup();
        assert_eq!(keys(&sandbox, by), json!(wanted), "{by}");
    }
}

#[test]
fn dates_in_text_must_read_one_way() {
    let dated = |first, second| Sandbox::of(&format!("d,y_true,y_pred\n{first},0,2\n{second},0,1\n"));
    assert_eq!(keys(&dated("03/04/2024", "31/01/2024"), "month(d)"), json!(["2024-04", "2024-01"]));
    assert_eq!(keys(&dated("03/04/2024", "01/31/2024"), "month(d)"), json!(["2024-03", "2024-01"]));
    assert_eq!(
        keys(&dated("2024-01-31T23:30:00-05:00", "2024-02-01T00:00Z"), "month(d)"),
        json!(["2024-01", "2024-02"])
    );
    let horizon = Sandbox::of("ds,cutoff,y_true,y_pred\n2024-03-08T00:00:00-05:00,2024-03-01,0,1\n");
    assert_eq!(keys(&horizon, "ds - cutoff"), json!(["7 days"]));
    dated("03/04/2024", "05/06/2024").refuses("a.csv --by month(d)", &["03/04/2024"]);
}

#[test]
fn a_transform_is_undone_and_a_real_column_of_its_name_wins() {
    let sandbox = Sandbox::of("y,p,exp(p)\n100,2,4\n");
    assert_eq!(
        sandbox.results("a.csv -y y -p exp10(p) -p exp(p)", "predicted metrics/mae"),
        json!([["exp10(p)", 0.0], ["exp(p)", 96.0]])
    );
    sandbox.refuses("a.csv -y y -p epx(p)", &["exp(p)"]);
    sandbox.refuses("a.csv -y y -p month(p)", &["not numbers"]);
}

#[test]
fn outside_a_domain_is_an_error_and_never_a_skipped_row() {
    let sandbox = Sandbox::of("y_true,y_pred\n1,1\n,1\n-4,999\n");
    sandbox.refuses("a.csv -y log(y_true) --skip-missing", &["row 3", "column \"y_true\"", "no value at -4"]);
    sandbox.refuses("a.csv -p exp(y_pred) --skip-missing", &["row 3", "too large"]);
}

#[test]
fn a_pattern_takes_each_column_of_numbers_in_order() {
    let sandbox = Sandbox::of("y,pred_b,pred_note,pred_a\n1,2,x,4\n");
    assert_eq!(
        sandbox.results("a.csv -y y -p pred_*", "predicted metrics/mae"),
        json!([["pred_b", 1.0], ["pred_a", 3.0]])
    );
    sandbox.refuses("a.csv -y y -p guess_*", &["no column of numbers matches"]);
}

#[test]
fn the_column_file_is_what_differs_in_the_paths() {
    let sandbox = Sandbox::with(&[
        ("runs/run_north_v1.csv", "y_true,y_pred\n1,2\n"),
        ("runs/run_south_v1.csv", "y_true,y_pred\n5,9\n"),
    ]);
    let result = &sandbox.report("runs --by file --worst 1 --show file")["results"][0];
    assert_eq!(pick(&result["segments"], "by/file metrics/mae"), json!([["south", 4.0], ["north", 1.0]]));
    assert_eq!(result["worst"][0]["columns"]["file"], "south");
    assert_eq!(sandbox.results("runs --where file=north", "metrics/mae"), json!([[1.0]]));
}

/// In folds 1, 2 and 10, the held-out errors are 2, 4 and 6.
fn folds() -> Sandbox {
    let rows = [(10, 6), (1, 2), (2, 4)]
        .map(|(fold, error)| format!("{fold},valid,10,{}\n{fold},train,10,11\n", 10 + error).repeat(30));
    Sandbox::of(&format!("fold,split,y_true,y_pred\n{}", rows.concat()))
}

#[test]
fn folds_read_as_a_table_of_cross_validation() {
    let table = folds().run("a.csv --by fold -m pinball:0.5").stdout;
    let words = table
        .split_once("By fold")
        .unwrap()
        .1
        .replace('─', "")
        .split_whitespace()
        .collect::<Vec<_>>()
        .join(" ");
    assert!(words.starts_with("train valid fold Rows RMSE MAE"), "{words}");
    let rows = [
        "1 30 1.000 1.000 n/a 0.5000 30 2.000",
        "2 30 1.000",
        "10 30 1.000",
        "Mean 1.000 1.000 n/a 0.5000 4.000",
        "± SD 0 0 n/a 0 2.000",
    ];
    assert!(rows.map(|row| words.find(row).unwrap_or_else(|| panic!("no {row} in {words}"))).is_sorted());
}

#[test]
fn segments_have_an_average_and_gates() {
    let sandbox = folds();
    let average = &sandbox.report("a.csv --by fold -m pinball:0.5")["results"][1]["segment_average"];
    assert_eq!(average["rmse"], json!({"mean": 4.0, "sd": 2.0, "segments": 3}));
    assert_eq!(average["pinball:0.5"]["mean"], 2.0);
    for (gate, status) in
        [("mean(rmse)<5", 0), ("each(rmse)<5", 1), ("each(rmse)<7", 0), ("each(pinball:0.5)<2.5", 1)]
    {
        assert_eq!(sandbox.run(&format!("a.csv --by fold --require {gate}")).status, Some(status), "{gate}");
    }
    sandbox.refuses("a.csv --require each(rmse)<9", &["--by"]);
}
