//! Rows that would be lost, and rows that are no data.

use std::ffi::OsStr;
use std::iter::repeat_n;
use std::os::unix::ffi::OsStrExt;
use std::sync::Arc;

use arrow_array::{ArrayRef, Float64Array};
use serde_json::json;

use crate::sandbox::{HOUSES, Sandbox, pick};

/// Its actuals add up to 650, and its predictions to 720.
fn body() -> String {
    (0..10).map(|id| format!("{id},{},{}\n", 20 + 10 * id, 27 + 10 * id)).collect()
}

#[test]
fn a_row_of_totals_is_refused_wherever_spreadsheets_put_it() {
    let body = body();
    for (rows, row) in [
        (format!("{body}Total,650,720\n"), "row 11"),
        (format!("{body},650,720\nMean,65,72\nMin,20,27\nMax,110,117\n,,\n"), "row 11"),
        (format!("Gesamt,650,720\n{body}"), "row 1"),
        (format!("{body}Subtotal,650,720\n{body}Subtotal,650,720\nTotal,1300,1440\n"), "row 11"),
        (format!("{body}Subtotal,650,720\n{body}Subtotal,650,720\n"), "row 11"),
        (format!("{body}10,,30\nTotal,650,750\n"), "row 12"),
    ] {
        let sandbox = Sandbox::of(&format!("id,actual,predicted\n{rows}"));
        ["a.csv", "a.csv -w predicted -p predicted", "a.csv -y log(actual) -p log(predicted)"]
            .iter()
            .for_each(|run| sandbox.refuses(run, &[row, "totals"]));
    }
    let sandbox = Sandbox::of(&format!("id,actual,predicted\n{body}Total,650,720\n"));
    assert_eq!(sandbox.results("a.csv --allow-repeats", "rows"), json!([[11]]));
    assert_eq!(sandbox.results("a.csv --where id!=Total", "rows metrics/mae"), json!([[10, 7.0]]));
}

#[test]
fn a_row_of_totals_is_found_after_many_batches() {
    let column = |value: f64| {
        Arc::new(Float64Array::from_iter_values(repeat_n(value, 20_000).chain([20_000.0 * value])))
            as ArrayRef
    };
    let sandbox = Sandbox::with(&[]);
    sandbox.write_parquet("a.parquet", 1 << 20, vec![("y_true", column(1.5)), ("y_pred", column(2.0))]);
    sandbox.refuses("a.parquet", &["row 20001", "totals"]);
}

#[test]
fn a_row_that_only_resembles_totals_is_scored() {
    for (rows, count) in [
        ("1,1\n2,2\n3,3\n".into(), 3),
        ("0,0\n".repeat(9), 9),
        ("0,0\n".repeat(9) + "1,1\n1,1\n", 11),
        ("1,1\n".repeat(5) + "5,4\n", 6),
    ] {
        assert_eq!(Sandbox::of(&format!("y_true,y_pred\n{rows}")).results("a.csv", "rows"), json!([[count]]));
    }
}

#[test]
fn rows_above_the_header_are_no_title() {
    Sandbox::of("-5,90\n-3,70\ny_true,y_pred\n3,3\n").refuses("a.csv", &["line 1", "above the header"]);
}

#[test]
fn a_bare_quote_swallows_no_lines() {
    let tabs = Sandbox::of("y_true\ty_pred\ttitle\n1\t2\t\"Heroes\n2\t9\tb\n4\t5\tSingle 12\"\n");
    tabs.refuses("a.csv", &["--quote"]);
    assert_eq!(tabs.results("a.csv --quote none", "rows metrics/mae"), json!([[3, 3.0]]));
    let spark = Sandbox::of("y_true,y_pred,t\n1,3,\"pipe 12\\\"\"\n3,4,\"he said \\\"hi\\\", twice\"\n");
    let segments = &spark.report("a.csv --quote backslash --by t")["results"][0]["segments"];
    assert_eq!(pick(segments, "by/t"), json!([["pipe 12\""], ["he said \"hi\", twice"]]));
}

#[test]
fn other_spellings_of_missing() {
    let sandbox = Sandbox::of("y_true,y_pred\n1,2\n-9999.0,5\n-,7\n3,5\n");
    assert_eq!(sandbox.results("a.csv --na -9999 --na -", "rows skipped metrics/mae"), json!([[2, 2, 1.5]]));
}

#[test]
fn a_glob_sees_what_a_folder_does() {
    let sandbox = Sandbox::with(&[("d/a.csv", "y_true,y_pred\n1,2\n")]);
    // Some file systems refuse such a name.
    let has_odd_name =
        std::fs::write(sandbox.path("d").join(OsStr::from_bytes(b"caf\xe9.csv")), "y_true,y_pred\n1,9\n")
            .is_ok();
    assert_eq!(sandbox.results("d/*.csv", "rows"), json!([[1 + u8::from(has_odd_name)]]));
    ["d/x", "d/y"].iter().for_each(|link| std::os::unix::fs::symlink(".", sandbox.path(link)).unwrap());
    assert_eq!(sandbox.run("d/**/*.csv -q").stdout, sandbox.run("d -q").stdout);
}

#[test]
fn dead_files_of_a_table_are_never_scored() {
    let delta =
        Sandbox::with(&[("t/day=1/dead.csv", HOUSES), ("t/_delta_log/00000000000000000000.json", "{}")]);
    delta.refuses("t/day=1/dead.csv", &["Delta"]);
    let stream = Sandbox::with(&[("s/uncommitted.csv", HOUSES), ("s/_spark_metadata/0", "v1\n")]);
    stream.refuses("s", &["_spark_metadata"]);
    stream.write("s/live.csv", "actual,predicted\n1,1\n");
    stream.write("s/_spark_metadata/1", "v1\n{\"path\":\"file:///elsewhere/live.csv\",\"action\":\"add\"}");
    ["s", "s/*.csv"]
        .iter()
        .for_each(|path| assert_eq!(stream.results(path, "rows metrics/mae"), json!([[1, 0.0]])));
    stream.write("s/_spark_metadata/2", "v1\n{\"path\":\"file:///elsewhere/lost.csv\",\"action\":\"add\"}");
    stream.refuses("s", &["lost.csv, which is not there"]);
}
