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

/// `a.parquet`, in one row group.
fn write_noise(sandbox: &Sandbox, rows: usize, seed: u64) {
    let mut random = fastrand::Rng::with_seed(seed);
    let mut column =
        |name| (name, Arc::new(Float64Array::from_iter_values((0..rows).map(|_| random.f64()))) as _);
    sandbox.write_parquet("a.parquet", 1 << 20, vec![column("y_true"), column("y_pred")]);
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

#[test]
fn many_segments_across_chunks_and_sets() {
    let (sandbox, mut rng) = (Sandbox::with(&[]), fastrand::Rng::with_seed(2));
    let mut expected = std::collections::BTreeMap::new();
    // The first part has few segments and the last has them in runs, so that every way to add up meets the others.
    for (part, names) in [(0, 40), (1, 3000), (2, 3000), (3, 0)] {
        let mut text = String::from("shop,size,split,y_true,y_pred\n");
        for row in 0..30_000 {
            let shop = if names == 0 { row / 100 } else { rng.u32(..names) };
            let (set, size, error) = (["train", "test"][rng.usize(..2)], shop % 2, rng.u32(..9));
            writeln!(text, "a long name {shop},{size},{set},{row},{}", row + error).unwrap();
            let (rows, total) = expected.entry((set, format!("a long name {shop}"))).or_insert((0, 0));
            (*rows, *total) = (*rows + 1, *total + error);
        }
        sandbox.write(&format!("d/{part}.csv"), text);
    }
    let run = |threads| sandbox.report(&format!("d --by shop --by size --no-split --by split -j {threads}"));
    let report = run(1);
    assert!(report == run(3));
    let segments = report["results"][0]["segments"].as_array().unwrap();
    assert_eq!(segments.len(), expected.len());
    for segment in segments {
        let key = |column: &str| segment["by"][column].as_str().unwrap();
        let (rows, total) = expected[&(key("split"), key("shop").to_string())];
        assert_eq!(segment["rows"], rows);
        assert!(
            (segment["metrics"]["mae"].as_f64().unwrap() * f64::from(rows) - f64::from(total)).abs() < 1e-9
        );
    }
    let of_sets = sandbox.report("d --by shop");
    let counted = |set: usize| of_sets["results"][set]["segments"].as_array().unwrap().len();
    assert_eq!(counted(0) + counted(1), expected.len());
}

#[test]
#[cfg(target_os = "linux")]
fn a_file_that_must_come_from_the_disk_gives_the_same_report() {
    let sandbox = Sandbox::of(&wide_csv(6000, |_| None));
    write_noise(&sandbox, 600_000, 2);
    for file in ["a.csv", "a.parquet"] {
        let cached = sandbox.run(&format!("{file} --format json"));
        let evict = format!("sync {file} && dd if={file} iflag=nocache count=0");
        let cold = sandbox.shell(&format!("{evict} && $REGSCORE {file} --format json"));
        assert_eq!((cold.status, cold.stdout), (Some(0), cached.stdout), "{}", cold.stderr);
    }
}

#[test]
fn segments_of_two_keys_keep_their_rows_as_the_keys_grow_in_number() {
    let (mut text, mut random) = (String::from("y_true,y_pred,a,b\n"), fastrand::Rng::with_seed(3));
    let mut wanted = std::collections::BTreeMap::new();
    for row in 0..60_000 {
        let (a, b) = (random.u32(..=row / 1500), random.u32(..=row.saturating_sub(9000) / 2500));
        writeln!(text, "{row},0,{a},{b}").unwrap();
        *wanted.entry(json!({"a": a.to_string(), "b": b.to_string()}).to_string()).or_insert(0) += 1;
    }
    let report = Sandbox::of(&text).report("a.csv --by a --by b");
    let segments = report["results"][0]["segments"].as_array().unwrap().iter();
    let found = segments.map(|segment| (segment["by"].to_string(), segment["rows"].as_u64().unwrap()));
    assert_eq!(found.collect::<std::collections::BTreeMap<_, _>>(), wanted);
}

#[test]
fn a_long_file_has_the_same_sums_wherever_it_comes() {
    let sandbox = Sandbox::with(&[]);
    write_noise(&sandbox, 700_000, 4);
    sandbox.write("b.parquet", sandbox.read("a.parquet"));
    let metrics = sandbox.results("a.parquet b.parquet --model file -m spearman", "metrics");
    assert_eq!(metrics[0], metrics[1]);
}
