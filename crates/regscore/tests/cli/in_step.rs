//! Labels that are read beside the predictions: by position, or by ids that rise in step.

use std::sync::Arc;

use arrow_array::{ArrayRef, Float64Array, Int64Array};
use serde_json::json;

use crate::sandbox::Sandbox;

/// Enough for several chunks of each format, cut in other places on each side.
const ROWS: i64 = 300_000;

fn actual(id: i64) -> f64 {
    (id * 7919 % 1009) as f64
}

fn write(sandbox: &Sandbox, name: &str, ids: &[i64], error: f64) {
    let column = if error == 0.0 { "y_true" } else { "y_pred" };
    if name.ends_with("parquet") {
        let values = Float64Array::from_iter_values(ids.iter().map(|&id| actual(id) + error));
        let ids = Arc::new(Int64Array::from(ids.to_vec())) as ArrayRef;
        let group_rows = 50_000 + 7000 * error as usize;
        return sandbox.write_parquet(name, group_rows, vec![("id", ids), (column, Arc::new(values))]);
    }
    let line = |&id: &i64| match (name.ends_with("csv"), id % 100_000) {
        (true, 5) => format!("\n,\n{id},{}\n", actual(id) + error),
        (true, _) => format!("{id},{}\n", actual(id) + error),
        _ => format!("{{\"id\":{id},\"{column}\":{}}}\n", actual(id) + error),
    };
    let header = if name.ends_with("csv") { format!("id,{column}\n") } else { String::new() };
    sandbox.write(name, header + &ids.iter().map(line).collect::<String>());
}

fn holds_labels(sandbox: &Sandbox, arguments: &str) -> bool {
    sandbox.run(&format!("{arguments} -v")).stderr.contains("held in memory")
}

#[test]
fn rows_meet_whatever_the_formats_and_chunks() {
    let (sandbox, ids) = (Sandbox::with(&[]), Vec::from_iter(0..ROWS));
    for format in ["parquet", "csv", "jsonl"] {
        write(&sandbox, &format!("p.{format}"), &ids, 1.0);
        write(&sandbox, &format!("y.{format}"), &ids, 0.0);
    }
    for (index, part) in ids.chunks(70_001).enumerate() {
        write(&sandbox, &format!("ps/{index}.{}", ["csv", "parquet"][index % 2]), part, 1.0);
        write(&sandbox, &format!("ys/{index}.{}", ["parquet", "csv"][index % 2]), part, 0.0);
    }
    for sides in
        ["p.parquet --labels y.csv", "p.csv --labels y.parquet", "p.jsonl --labels ys", "ps --labels y.jsonl"]
    {
        for pairing in ["--in-order -j 3", "--on id"] {
            let found = sandbox.results(&format!("{sides} {pairing}"), "rows metrics/mae metrics/max_error");
            assert_eq!(found, json!([[ROWS, 1.0, 1.0]]), "{sides} {pairing}");
        }
    }
    assert!(!holds_labels(&sandbox, "ps --labels y.parquet --on id"));
}

#[test]
fn ids_that_fall_out_of_step_get_a_table() {
    let (sandbox, ids) = (Sandbox::with(&[]), Vec::from_iter(0..ROWS));
    let join = "p.parquet --labels y.parquet --on id";
    write(&sandbox, "y.parquet", &ids, 0.0);
    let mut swapped = ids.clone();
    swapped.swap(250_000, 250_001);
    write(&sandbox, "p.parquet", &swapped, 1.0);
    assert_eq!(sandbox.results(join, "rows metrics/max_error"), json!([[ROWS, 1.0]]));
    assert!(holds_labels(&sandbox, join));
    write(&sandbox, "p.parquet", &ids[..ids.len() - 1], 1.0);
    sandbox.refuses(join, &["1 label with no prediction"]);

    // Within a batch, between two, and between two chunks.
    for place in [9, 8192, 57_000] {
        let mut repeated = ids.clone();
        repeated[place] -= 1;
        write(&sandbox, "p.parquet", &repeated, 1.0);
        write(&sandbox, "y.parquet", &repeated, 0.0);
        sandbox.refuses(join, &["duplicate id"]);
    }
}

#[test]
fn ids_of_text_and_of_several_columns() {
    let table = |column: &str, days: [u8; 3]| {
        let [a, b, c] = days;
        format!(
            "store,day,{column}\nnorth-east,2024-01-0{a},1\nnorth-east,2024-01-0{b},2\nnorth-west,2024-01-0{c},4\n"
        )
    };
    let join = "p.csv --labels y.csv --on store --on day";
    let sandbox =
        |days| Sandbox::with(&[("p.csv", &table("y_pred", days)), ("y.csv", &table("y_true", days))]);
    assert!(!holds_labels(&sandbox([1, 2, 1]), join));
    assert_eq!(sandbox([2, 1, 1]).results(join, "rows metrics/mae"), json!([[3, 0.0]]));
    sandbox([1, 1, 2]).refuses(join, &["duplicate id"]);
}

#[test]
fn counts_must_agree_and_each_model_has_all_the_labels() {
    let sandbox = Sandbox::with(&[
        ("y.csv", "y_true,g\n1,a\n2,b\n,a\n"),
        ("a.csv", "y_pred\n2\n4\n0\n"),
        ("b.csv", "y_pred\n1\n3\n0\n"),
        ("short.csv", "y_pred\n1\n"),
        ("bad.csv", "y_true\n1\nmany\n3\n"),
    ]);
    let models = sandbox
        .results("a.csv b.csv --labels y.csv --in-order --model file", "predicted skipped metrics/mae");
    assert_eq!(models, json!([["a", 1, 1.5], ["b", 1, 0.5]]));
    assert_eq!(sandbox.results("a.csv --labels y.csv --in-order --where g=b", "metrics/mae"), json!([[2.0]]));
    sandbox.refuses("short.csv --labels y.csv --in-order", &["short.csv", "1 prediction ", "3 labels"]);
    sandbox.refuses("a.csv short.csv --labels y.csv --in-order", &["4 predictions", "3 labels"]);
    sandbox.refuses("a.csv --labels bad.csv --in-order -y y_true", &["bad.csv, line 3 (row 2)"]);
    sandbox.refuses("a.csv --in-order", &["--labels"]);
    let piped = sandbox.shell("cat y.csv | $REGSCORE a.csv --labels - --in-order --require mae==1.5");
    assert_eq!(piped.status, Some(0), "{}", piped.stderr);
}

#[test]
fn long_ids_meet_in_any_order_and_are_named_when_they_do_not() {
    let table = |column: &str, ids: &[i64], error: f64| {
        let rows = ids.iter().map(|&id| format!("customer-account-{id},{}\n", actual(id) + error));
        format!("id,{column}\n{}", rows.collect::<String>())
    };
    let (ids, join) = (Vec::from_iter(0..20_000), "p.csv --labels y.csv --on id");
    let shuffled: Vec<_> = ids.iter().map(|id| id * 7 % 20_000).collect();
    let sandbox =
        Sandbox::with(&[("y.csv", &table("y_true", &ids, 0.0)), ("p.csv", &table("y_pred", &shuffled, 1.0))]);
    assert_eq!(sandbox.results(join, "rows metrics/max_error"), json!([[20_000, 1.0]]));
    sandbox.write("p.csv", table("y_pred", &[&shuffled[1..], &[-5]].concat(), 1.0));
    sandbox.refuses(join, &["\"customer-account--5\"", "\"customer-account-0\""]);
}

#[test]
fn nothing_shifts_rows_that_are_paired_by_position() {
    let sandbox = Sandbox::with(&[
        ("y.csv", "id,y_true\n1,1\n2,5\n3,9\n"),
        ("swapped.csv", "id,y_pred\n1.0,1\n3,9\n2,5\n"),
        ("parts/part-1.csv", "y_pred\n1\n"),
        ("parts/part-2.csv", "y_pred\n5\n\n"),
        ("parts/part-10.csv", "y_pred\n9\n"),
        ("gap.csv", "y_pred\n1\n\n9\n4\n"),
    ]);
    assert_eq!(sandbox.results("parts --labels y.csv --in-order", "metrics/mae"), json!([[0.0]]));
    sandbox.refuses("swapped.csv --labels y.csv --in-order", &["row 2", "--on id"]);
    sandbox.refuses("gap.csv --labels y.csv --in-order", &["line 3", "blank line"]);
}

#[test]
fn many_models_do_not_each_keep_the_labels_open() {
    let sandbox = Sandbox::with(&[]);
    // Too large to be read whole as it is opened.
    sandbox.write("y.csv", format!("y_true,note\n1,{}\n2,a\n", "a".repeat(600_000)));
    (0..40).for_each(|model| sandbox.write(&format!("m/run{model}.csv"), format!("y_pred\n1\n{model}\n")));
    let ran = sandbox.shell("ulimit -n 24; $REGSCORE m --labels y.csv --in-order --model file -j 2");
    assert_eq!(ran.status, Some(0), "{}", ran.stderr);
}
