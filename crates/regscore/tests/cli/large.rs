//! Inputs of many chunks or many files.

use std::fmt::Write;
use std::sync::Arc;

use arrow_array::{Float64Array, Int64Array, StringArray};
use serde_json::json;

use crate::sandbox::{Sandbox, pick};

/// Three of the longest chunks, so that threads share it. `change` gives some rows another prediction.
fn wide_csv(rows: usize, change: impl Fn(usize) -> Option<&'static str>) -> String {
    let (mut text, mut rng) =
        (String::from("id,y_true,y_pred,w,g,split,note\n"), fastrand::Rng::with_seed(1));
    let note = format!("\"two\nlines{}\"", " ".repeat((17 << 20) / rows));
    for row in 1..=rows {
        let (actual, set) = (rng.f64() * 1e3, ["train", "test"][row % 2]);
        let predicted = change(row).map_or((actual + rng.f64()).to_string(), String::from);
        writeln!(text, "id-{row:08},{actual},{predicted},{},{},{set},{note}", rng.f64(), rng.u8(..50))
            .unwrap();
    }
    text
}

#[test]
fn any_thread_count_gives_the_same_bytes() {
    let sandbox = Sandbox::of(&wide_csv(6000, |_| None));
    for options in [
        "-w w --by g --worst 5 --show id --residuals -m median_ae",
        "-y y_true -p y_pred --labels a.csv --on id",
    ] {
        let outputs = [1, 2, 7].map(|threads| {
            let ran = sandbox.run(&format!("a.csv {options} --format json --save a.state -j {threads}"));
            assert_eq!(ran.status, Some(0), "{}", ran.stderr);
            (ran.stdout, sandbox.read("a.state"))
        });
        assert!(outputs.iter().all(|output| *output == outputs[0]), "{options}");
    }
}

#[test]
fn the_first_of_several_bad_rows_is_reported_across_chunks() {
    let sandbox = Sandbox::of(&wide_csv(6000, |row| (row >= 4000).then_some("NaN")));
    for threads in [1, 4] {
        sandbox.refuses(&format!("a.csv -j {threads}"), &["a.csv, line 8000 (row 4000)"]);
    }
}

#[test]
fn worst_rows_of_parquet_are_fetched_from_their_row_groups() {
    let (sandbox, rows) = (Sandbox::with(&[]), 0..10_000);
    let error = |row| match row {
        0 => 7.0,
        4096 => 9.0,
        9999 => 8.0,
        _ => 1.0,
    };
    sandbox.write_parquet(
        "day=3/a.parquet",
        3000,
        vec![
            ("name", Arc::new(StringArray::from_iter_values(rows.clone().map(|row| format!("n{row}"))))),
            ("y_true", Arc::new(rows.clone().map(|row| (row != 5).then_some(0)).collect::<Int64Array>())),
            ("y_pred", Arc::new(Float64Array::from_iter_values(rows.map(error)))),
        ],
    );
    let report = sandbox.report("day=3 --worst 3 --show day --show name");
    assert_eq!(
        pick(&report["results"][0]["worst"], "row columns/name columns/day"),
        json!([[4097, "n4096", "3"], [10_000, "n9999", "3"], [1, "n0", "3"]])
    );
}

#[test]
fn many_files_need_few_descriptors() {
    let sandbox = Sandbox::with(&[]);
    (0..300).for_each(|part| sandbox.write(&format!("out/{}/{part}.csv", part % 40), "y_true,y_pred\n1,3\n"));
    let ran =
        sandbox.shell("ulimit -n 20 && \"$REGSCORE\" out -j 4 --require 'rows>=300' --require 'rows<=300'");
    assert_eq!(ran.status, Some(0), "{}", ran.stderr);
}

#[test]
#[cfg(target_os = "linux")]
fn segments_beyond_a_memory_limit_are_an_error() {
    let rows: String = (0..1_000_000).map(|row| format!("{row},1,2\n")).collect();
    let sandbox = Sandbox::of(&format!("id,y_true,y_pred\n{rows}"));
    sandbox.shell("ulimit -v 400000; $REGSCORE a.csv --by id -j 1").assert_refused(&["memory"]);
}
