//! Actuals from another file.

use std::sync::Arc;

use arrow_array::{Float64Array, Int64Array, UInt64Array};
use serde_json::json;

use crate::sandbox::{Sandbox, pick};

const JOIN: &str = "p.csv --labels l.csv --on id";

fn sides(predictions: &str, labels: &str) -> Sandbox {
    Sandbox::with(&[("p.csv", predictions), ("l.csv", labels)])
}

#[test]
fn a_submission_meets_its_solution_in_any_order() {
    let sandbox = sides("Id,Price\nb,22\na,9\n", "Id,Price\na,10\nb,20\n");
    assert_eq!(sandbox.results(JOIN, "rows metrics/mae metrics/actual_mean"), json!([[2, 1.5, 15.0]]));
}

#[test]
fn long_ids_match_exactly_across_formats() {
    let ids = [7, 1 << 53, (1 << 53) + 1, u64::MAX - 1, u64::MAX];
    let rows: String =
        ids.iter().enumerate().rev().map(|(row, id)| format!("{id},{}\n", 10 * row + 1)).collect();
    let sandbox = Sandbox::of(&format!("id,pred\n{rows}"));
    sandbox.write_parquet(
        "l.parquet",
        2,
        vec![
            ("id", Arc::new(UInt64Array::from(ids.to_vec()))),
            ("y", Arc::new(Float64Array::from(vec![0.0, 10.0, 20.0, 30.0, 40.0]))),
        ],
    );
    assert_eq!(
        sandbox.results("a.csv --labels l.parquet --on id", "rows metrics/max_error"),
        json!([[5, 1.0]])
    );
}

#[test]
fn an_id_may_take_several_columns() {
    let sandbox = sides(
        "id,day,pred\n1,23,1\n12,3,2\n1,a long text,3\n",
        "day,id,y\na long text,1,4\n3,12,3\n23,1,2\n",
    );
    assert_eq!(sandbox.results(&format!("{JOIN} --on day"), "rows metrics/max_error"), json!([[3, 1.0]]));
    sandbox.refuses(JOIN, &["l.csv, row 3: duplicate id \"1\", which row 1 has too", "--on"]);
}

#[test]
fn sets_weights_segments_and_shown_columns_may_be_on_either_side() {
    let extras =
        ["part,w,g,note", "train,1,x,first", "test,3,a long key,second", "test,1,a long key,a longer third"];
    let widened = |lines: [&str; 4]| {
        lines.iter().zip(extras).map(|(line, extra)| format!("{line},{extra}\n")).collect::<String>()
    };
    let (predictions, labels) = (["id,pred", "1,1", "2,2", "3,6"], ["id,y", "1,0", "2,0", "3,0"]);
    for sandbox in
        [sides(&widened(predictions), &labels.join("\n")), sides(&predictions.join("\n"), &widened(labels))]
    {
        let arguments = format!("{JOIN} --split part -w w --by g --worst 1 --show note --show id");
        assert_eq!(
            sandbox.results(&arguments, "set metrics/mae segments/0/by/g worst/0/columns"),
            json!([["train", 1.0, "x", {"note": "first", "id": "1"}], ["test", 3.0, "a long key", {"note": "a longer third", "id": "3"}]])
        );
    }
}

#[test]
fn a_split_column_of_the_labels_splits_or_guards_every_file() {
    let sandbox = sides("id,pred\n1,1\n2,2\n9,9\n", "id,y,split\n1,0,train\n2,0,test\n3,0,test\n");
    sandbox.write("q.csv", "id,pred\n3,4\n");
    let labels = "--labels l.csv --on id --skip-unmatched";
    assert_eq!(
        sandbox.results(&format!("p.csv q.csv {labels}"), "set rows metrics/mae"),
        json!([["train", 1, 1.0], ["test", 2, 3.0]])
    );
    sandbox.refuses(&format!("--test p.csv {labels}"), &["mixes training rows with others"]);
}

#[test]
fn ids_on_one_side_only_are_refused_or_counted() {
    let sandbox = sides("id,pred\n1,2\n007,5\n", "id,y\n1,1\n7,5\n8,5\n");
    sandbox.refuses(
        JOIN,
        &[
            "1 prediction with no label (\"007\")",
            "2 labels with no prediction (\"7\", \"8\")",
            "--skip-unmatched",
        ],
    );
    let report = sandbox.report(&format!("{JOIN} --skip-unmatched"));
    assert_eq!(report["unmatched"], json!({"predictions": 1, "labels": 2}));
    assert_eq!(pick(&report["results"], "rows metrics/mae"), json!([[1, 1.0]]));
    assert_eq!(sides("id,pred\n1.0,2\n", "id,y\n1,1\n").results(JOIN, "rows"), json!([[1]]));
    sides("id,pred\n01,2\n", "id,y\n1,1\n")
        .refuses(&format!("{JOIN} --skip-unmatched"), &["No id has a label"]);
}

#[test]
fn a_fault_names_the_side_that_has_it() {
    let (predictions, labels) = ("id,pred\n1,2\n", "id,y\n1,1\n");
    sides("id,pred\n1,2\n1,3\n", labels)
        .refuses(&format!("{JOIN} --skip-unmatched"), &["p.csv: duplicate id \"1\""]);
    sides("id,pred\n1,2\n,3\n", labels).refuses(JOIN, &["p.csv, line 3", "the id is missing"]);
    sides(predictions, "id,y\n1,inf\n").refuses(JOIN, &["l.csv, line 2", "infinite"]);
    sides(predictions, "key,y\n1,1\n").refuses(JOIN, &["l.csv: there is no column called \"id\""]);
    sides(predictions, labels).refuses("- --labels - --on id", &["a pipe can be read only once"]);
}

#[test]
fn a_missing_id_is_reported_only_if_no_earlier_row_is_bad() {
    let sandbox = Sandbox::with(&[("p.csv", "id,y_pred\n1,1\n2,\n,3\n"), ("l.csv", "id,y_true\n1,1\n2,2\n")]);
    sandbox.refuses("p.csv --labels l.csv --on id", &["row 2", "prediction is missing"]);
    sandbox.refuses("p.csv --labels l.csv --on id --skip-missing", &["row 3", "id is missing"]);
}

/// Rising ids are found by their value, unless they are bunched. Row groups of 5,000 leave short pages.
#[test]
fn every_prediction_finds_its_label_however_the_ids_are_spread() {
    let spreads: [fn(i64, &mut fastrand::Rng) -> i64; 5] = [
        |row, _| row - 7000,
        |row, random| 100 * row + random.i64(0..100),
        |row, _| row / 40 * 100_000 + row % 40,
        |row, _| row.pow(4),
        |row, _| (row - 6000) << 49,
    ];
    for spread in spreads {
        let mut random = fastrand::Rng::with_seed(1);
        let ids: Vec<_> = (0..12_000).map(|row| spread(row, &mut random)).collect();
        let mut rows: Vec<_> = ids.iter().zip(0..).map(|(id, row)| format!("{id},{}\n", row + 1)).collect();
        rows.remove(5000);
        let strays = [ids[0] - 1, ids[11_999] + 1, ids[4999] + 1, ids[39] + 1];
        let strays: Vec<_> = strays.iter().filter(|id| !ids.contains(id)).collect();
        rows.extend(strays.iter().map(|id| format!("{id},0\n")).chain(["no such label,0\n".into()]));
        random.shuffle(&mut rows);
        let sandbox = Sandbox::of(&format!("id,pred\n{}", rows.concat()));
        let actuals = Float64Array::from_iter_values((0..12_000).map(f64::from));
        sandbox.write_parquet(
            "l.parquet",
            5000,
            vec![("id", Arc::new(Int64Array::from(ids))), ("y", Arc::new(actuals))],
        );
        let report = sandbox.report("a.csv --labels l.parquet --on id --skip-unmatched");
        assert_eq!(report["unmatched"], json!({"predictions": strays.len() + 1, "labels": 1}));
        assert_eq!(
            pick(&report["results"], "rows metrics/mae metrics/max_error"),
            json!([[11_999, 1.0, 1.0]])
        );
    }
}

/// A file's long ids are read again for the message, and a pipe's are kept.
#[test]
fn a_message_names_long_ids_among_short_ones() {
    let id = |row: usize| if row.is_multiple_of(3) { row.to_string() } else { format!("customer-{row:08}") };
    let table = |header: &str, rows: &mut dyn Iterator<Item = usize>| {
        rows.fold(format!("{header}\n"), |text, row| text + &format!("{},store-of-{},1\n", id(row), id(row)))
    };
    let all = || (0..10_000).rev();
    let cases = [
        (
            table("id,at,pred", &mut all().filter(|&row| row != 9001)),
            None,
            "1 label with no prediction ({id})",
        ),
        (table("id,at,pred", &mut all().chain([9001])), None, "p.csv: duplicate id {id}"),
        (table("id,at,pred", &mut all()), Some(9001), "duplicate id {id}, which row 9002 has too"),
    ];
    for (predictions, repeated, message) in cases {
        let sandbox = sides(&predictions, &table("id,at,y", &mut (0..10_000).chain(repeated)));
        let message = message.replace("{id}", "\"customer-00009001\"/\"store-of-customer-00009001\"");
        sandbox.refuses(&format!("{JOIN} --on at"), &[&message]);
        sandbox.shell("cat l.csv | $REGSCORE p.csv --labels - --on id --on at").assert_refused(&[&message]);
    }
}
