//! `--where`.

use std::sync::Arc;

use arrow_array::{ArrayRef, Float32Array, Float64Array, Int64Array, StringArray};
use serde_json::{Value, json};

use crate::sandbox::{HOUSES, Sandbox};

/// Each row's error is a power of two, so the sum of the errors says which rows were scored.
const TRIPS: &str = "origin,km,day,y_true,y_pred
JFK,5,2024-01-08,0,1
LGA,20,2024-01-09 10:00,0,2
\"Newark, NJ\",100,2024-02-01,0,4
,,,0,8
";

fn scored(sandbox: &Sandbox, conditions: &[&str]) -> u64 {
    let mut command = sandbox.command("a.csv --format json");
    conditions.iter().for_each(|condition| _ = command.args(["--where", condition]));
    let output = command.output().unwrap();
    let report: Value =
        serde_json::from_slice(&output.stdout).unwrap_or_else(|_| panic!("{conditions:?}: {output:?}"));
    let result = &report["results"][0];
    assert_eq!(report["filtered"].as_u64().unwrap() + result["rows"].as_u64().unwrap(), 4);
    (result["metrics"]["mae"].as_f64().unwrap() * result["rows"].as_f64().unwrap()).round() as u64
}

#[test]
fn each_kind_of_condition() {
    let sandbox = Sandbox::of(TRIPS);
    for (conditions, rows) in [
        (&["origin=JFK,LGA"][..], 0b0011),
        (&["origin = \"Newark, NJ\""], 0b0100),
        (&["origin != JFK"], 0b0110),
        (&["origin=(null)"], 0b1000),
        (&["origin!=(null),LGA"], 0b0101),
        (&["km>=20"], 0b0110),
        (&["km>20"], 0b0100),
        (&["km=5.0,100"], 0b0101),
        (&["km!=5"], 0b0110),
        (&["km>=20", "origin=JFK,LGA"], 0b0010),
        (&["day<2024-01-09"], 0b0001),
        (&["day>2024-01-09"], 0b0110),
        (&["month(day)=2024-02"], 0b0100),
        (&["weekday(day)=Mon,Tue"], 0b0011),
        (&["log(km)<3"], 0b0011),
    ] {
        assert_eq!(scored(&sandbox, conditions), rows, "{conditions:?}");
    }
}

#[test]
fn values_compare_by_what_they_stand_for() {
    let column = |cells: [&str; 4]| {
        Sandbox::of(&cells.iter().zip(0..).fold("x,y_true,y_pred\n".into(), |text: String, (cell, row)| {
            format!("{text}{cell},0,{}\n", 1 << row)
        }))
    };
    for (cells, condition, rows) in [
        (["01", "02", "10", "11"], "x=1,10", 0b0101),
        (["007", "07", "7", "8"], "x=007", 0b0001),
        (["2024-01", "2024-02", "2024-03", ""], "x<=2024-02", 0b0011),
        (["1 days", "2 days 00:00:00", "0 days 12:00:00", ""], "x!=24 hours", 0b0110),
        (
            ["1700000000000000001", "1700000000000000002", "9000000000000000000", "5"],
            "x>1700000000000000001",
            0b0110,
        ),
    ] {
        assert_eq!(scored(&column(cells), &[condition]), rows, "{condition}");
    }
}

#[test]
fn a_files_own_column_beats_the_key_on_its_path() {
    let sandbox = Sandbox::with(&[
        ("k=a/p.csv", "k,y_true,y_pred\nb,0,9\na,0,1\n"),
        ("k=b/p.csv", "k,y_true,y_pred\na,0,3\n"),
    ]);
    assert_eq!(sandbox.results(". --where k=a", "rows metrics/mae"), json!([[2, 2.0]]));
}

#[test]
fn statistics_of_text_do_not_hide_another_spelling_of_a_time() {
    let sandbox = Sandbox::with(&[]);
    let ones = || Arc::new(Int64Array::from(vec![1; 3])) as ArrayRef;
    let texts = Arc::new(StringArray::from(vec!["a", "2024-01-01T00:00:00", "2024-01-01"]));
    sandbox.write_parquet("a.parquet", 1, vec![("s", texts), ("y_true", ones()), ("y_pred", ones())]);
    assert_eq!(sandbox.results("a.parquet --where s=2024-01-01", "rows"), json!([[2]]));
}

#[test]
fn a_bad_condition_gets_the_nearest_right_form() {
    let sandbox = Sandbox::of(TRIPS);
    for (condition, phrase) in [
        ("kms>3", "Did you mean \"km\""),
        ("km=>3", "'km>=3'"),
        ("km", "km=VALUE"),
        ("origin>JFK", "Text takes = and !="),
        ("km>3&km<9", "several conditions"),
        ("origin=JKF", "Did you mean \"JFK\""),
        ("day(day)<=2024-02", "is a month, not a day"),
        ("km>999", "no row meets \"km>999\""),
    ] {
        sandbox.refuses(&format!("a.csv --where {condition}"), &[phrase]);
    }
}

#[test]
fn filtered_rows_meet_no_rule() {
    let sandbox =
        Sandbox::of("kind,w,y_true,y_pred\nold,1,1,2\nnew,-1,5,\nnew,1,oops,inf\nnew,1,-4,1\nold,1,2,3\n");
    assert_eq!(
        sandbox.results("a.csv --where kind=old -w w", "rows skipped metrics/mae"),
        json!([[2, 0, 1.0]])
    );
    assert_eq!(sandbox.results("a.csv --where kind=old -y log(y_true)", "rows"), json!([[2]]));
    // A cell that the condition itself can't read is not known to fail it.
    sandbox.refuses("a.csv --where y_true<3 --skip-missing", &["row 3", "oops"]);
}

#[test]
fn filtered_rows_meet_no_join_check() {
    let sandbox = Sandbox::with(&[
        ("a.csv", "id,kind,y_pred\n1,old,2\n2,new,9\n2,new,9\n3,old,3\n4,new,7\n,new,1\n"),
        ("b.csv", "id,y_pred\n1,2\n2,9\n"),
        ("labels.csv", "id,usage,y_true\n1,public,1\n2,private,5\n3,private,2\n"),
    ]);
    let join = "--labels labels.csv --on id";
    assert_eq!(
        sandbox.results(&format!("a.csv {join} --where kind=old"), "rows metrics/mae"),
        json!([[2, 1.0]])
    );
    assert_eq!(
        sandbox.results(&format!("b.csv {join} --where usage=public"), "rows metrics/mae"),
        json!([[1, 1.0]])
    );
    sandbox.refuses(&format!("b.csv {join} --where usage=private"), &["1 label with no prediction (\"3\")"]);
}

#[test]
fn a_partition_that_its_path_rules_out_is_not_opened() {
    let sandbox =
        Sandbox::with(&[("day=2024-01-31/a.parquet", "PAR1 damaged"), ("day=2024-02-01/a.csv", HOUSES)]);
    for condition in ["day>=2024-02-01", "month(day)=2024-02"] {
        let report = sandbox.report(&format!(". --where {condition}"));
        assert_eq!([&report["filtered_files"], &report["results"][0]["rows"]], [1, 4]);
    }
    sandbox.refuses(". --where day>2025-01-01", &["no file's path meets"]);
}

#[test]
fn row_groups_that_are_passed_over_still_count_and_keep_row_numbers() {
    let sandbox = Sandbox::with(&[]);
    let columns: Vec<(&str, ArrayRef)> = vec![
        ("id", Arc::new(Int64Array::from_iter_values(0..1000))),
        ("tenth", Arc::new(Float32Array::from_iter_values((0..1000).map(|row| row as f32 / 10.0)))),
        ("y_true", Arc::new(Float64Array::from(vec![0.0; 1000]))),
        ("y_pred", Arc::new(Float64Array::from_iter_values((0..1000).map(f64::from)))),
    ];
    sandbox.write_parquet("a.parquet", 100, columns);
    let report = sandbox.report("a.parquet --where id>=299 --where id<=700 --worst 1");
    assert_eq!([&report["filtered"], &report["results"][0]["worst"][0]["row"]], [598, 701]);
    assert_eq!(sandbox.results("a.parquet --where tenth=0.1", "metrics/mae"), json!([[1.0]]));
}

#[test]
fn one_filter_merges_however_it_was_typed() {
    let sandbox = Sandbox::with(&[("a.csv", TRIPS), ("b.csv", &TRIPS.replace(",0,", ",1,"))]);
    sandbox.report("a.csv --where km>=20 --where origin=LGA,JFK --save a.state");
    sandbox.report("b.csv --where origin=JFK,LGA --where KM>=20.0 --save b.state");
    assert_eq!(sandbox.report("merge a.state b.state")["filtered"], 6);
}
