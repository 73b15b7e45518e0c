//! One table gives the same keys and metrics in every format.

use std::sync::Arc;

use arrow_array::{
    ArrayRef, BooleanArray, Date32Array, DurationMillisecondArray, Float64Array, Int64Array, RecordBatch,
    StringArray, TimestampMicrosecondArray,
};
use arrow_ipc::writer::{FileWriter, StreamWriter};
use chrono::DateTime;
use serde_json::{Map, Value, json};

use crate::sandbox::Sandbox;

const DAY: i64 = 86_400;

/// A column as Arrow has it, and as pandas writes it to CSV and to JSON.
struct Written {
    name: &'static str,
    array: ArrayRef,
    csv: Vec<String>,
    json: Vec<Value>,
}

fn written<T: Copy>(
    name: &'static str,
    values: &[Option<T>],
    array: ArrayRef,
    csv: impl Fn(T) -> String,
    json: impl Fn(T) -> Value,
) -> Written {
    let csv = values.iter().map(|value| value.map(&csv).unwrap_or_default()).collect();
    Written {
        name,
        array,
        csv,
        json: values.iter().map(|value| value.map(&json).unwrap_or_default()).collect(),
    }
}

fn random_table(rng: &mut fastrand::Rng) -> Vec<Written> {
    let rows = rng.usize(20..300);
    let mut pick = |choices: &[i64]| -> Vec<_> {
        (0..rows).map(|_| choices.get(rng.usize(..=choices.len())).copied()).collect()
    };
    let time =
        |seconds: i64, format: &str| DateTime::from_timestamp(seconds, 0).unwrap().format(format).to_string();
    let floats = |name, values: Vec<Option<i64>>, unit: f64| {
        let values: Vec<_> = values.into_iter().map(|value| Some(value? as f64 / unit)).collect();
        written(
            name,
            &values,
            Arc::new(Float64Array::from(values.clone())),
            |value| format!("{value:?}"),
            |value| json!(value),
        )
    };

    let integers = pick(&[0, 7, -7, i64::MAX, 1 << 53 | 1]);
    let flags: Vec<_> = pick(&[0, 1]).into_iter().map(|flag| Some(flag? == 1)).collect();
    let names = ["a", "007", "1.10", "Málaga, \"south\"", "a name that is too long for one word"];
    let texts: Vec<_> =
        pick(&[0, 1, 2, 3, 4]).into_iter().map(|index| Some(names[index? as usize])).collect();
    let days = pick(&[-1, 0, 19_782, 19_783]);
    let moments = pick(&[19_782 * DAY, 19_782 * DAY + 3600, -DAY + 1]);
    let spans = pick(&[0, 14 * DAY, DAY + 5400]);
    let span_text = |seconds: i64| format!("{} days {}", seconds / DAY, time(seconds, "%T"));
    let scaled = |values: &[Option<i64>], unit: i64| {
        values.iter().map(|value| Some((*value)? * unit)).collect::<Vec<_>>()
    };
    let predictions = pick(&[-31, 10, 999]).into_iter().map(|value| value.or(Some(5))).collect();
    vec![
        floats("y_true", pick(&[-123, 0, 1, 77, 100_000]), 10.0),
        floats("y_pred", predictions, 3.0),
        floats("float", pick(&[0, 70, -70, 25, 1_234_567_920]), 10.0),
        written(
            "integer",
            &integers,
            Arc::new(Int64Array::from(integers.clone())),
            |value| value.to_string(),
            |value| json!(value),
        ),
        written(
            "flag",
            &flags,
            Arc::new(BooleanArray::from(flags.clone())),
            |flag| if flag { "True" } else { "False" }.into(),
            |flag| json!(flag),
        ),
        written(
            "text",
            &texts,
            Arc::new(StringArray::from(texts.clone())),
            |text| format!("\"{}\"", text.replace('"', "\"\"")),
            |text| json!(text),
        ),
        written(
            "day",
            &days,
            Arc::new(Date32Array::from_iter(days.iter().map(|day| Some((*day)? as i32)))),
            |day| time(day * DAY, "%F"),
            |day| json!(time(day * DAY, "%FT%T.000")),
        ),
        written(
            "moment",
            &moments,
            Arc::new(TimestampMicrosecondArray::from(scaled(&moments, 1_000_000))),
            |at| time(at, "%F %T"),
            |at| json!(time(at, "%FT%T.000")),
        ),
        written(
            "span",
            &spans,
            Arc::new(DurationMillisecondArray::from(scaled(&spans, 1000))),
            span_text,
            |span| json!(time(span, &format!("P{}DT%-HH%-MM%-SS", span / DAY))),
        ),
    ]
}

fn write_every_format(sandbox: &Sandbox, table: &[Written]) {
    let arrays: Vec<_> = table.iter().map(|column| (column.name, column.array.clone())).collect();
    let batch = RecordBatch::try_from_iter(arrays.clone()).unwrap();
    sandbox.write_parquet("a.parquet", 1000, arrays);
    let mut file = FileWriter::try_new(Vec::new(), &batch.schema()).unwrap();
    file.write(&batch).unwrap();
    sandbox.write("a.arrow", file.into_inner().unwrap());
    let mut stream = StreamWriter::try_new(Vec::new(), &batch.schema()).unwrap();
    stream.write(&batch).unwrap();
    sandbox.write("a.arrows", stream.into_inner().unwrap());

    for (name, delimiter) in [("a.csv", ","), ("a.tsv", "\t")] {
        let header = table.iter().map(|column| column.name).collect::<Vec<_>>().join(delimiter);
        let line = |row: usize| {
            table.iter().map(|column| &*column.csv[row]).collect::<Vec<_>>().join(delimiter) + "\n"
        };
        sandbox.write(name, header + "\n" + &(0..batch.num_rows()).map(line).collect::<String>());
    }
    let object = |row: usize| {
        Map::from_iter(table.iter().map(|column| (column.name.into(), column.json[row].clone())))
    };
    sandbox.write(
        "a.jsonl",
        (0..batch.num_rows()).map(|row| format!("{}\n", Value::from(object(row)))).collect::<String>(),
    );
}

#[test]
fn a_random_table_scores_alike_in_every_format() {
    for seed in 0..4 {
        let (sandbox, table) = (Sandbox::with(&[]), random_table(&mut fastrand::Rng::with_seed(seed)));
        write_every_format(&sandbox, &table);
        let keys: String = table[2..].iter().map(|column| format!(" --by {}", column.name)).collect();
        for options in [keys, "--by week(day) --by hour(moment) --where span>=P1D --where float!=7".into()] {
            let results = |format| sandbox.report(&format!("a.{format} {options}"))["results"].clone();
            let wanted = results("parquet");
            for format in ["arrow", "arrows", "csv", "tsv", "jsonl"] {
                assert_eq!(results(format), wanted, "seed {seed}, {format}, {options}");
            }
        }
    }
}

/// Polars 1.30 wrote it, with part of a batch's header off its alignment.
#[test]
fn an_arrow_file_from_an_older_polars() {
    let sandbox = Sandbox::with(&[]);
    sandbox.write("a.arrow", include_bytes!("polars-1.30.arrow"));
    assert_eq!(sandbox.results("a.arrow --by name", "rows metrics/mae"), json!([[2, 1.0]]));
}

#[test]
fn json_lines_that_break_their_pattern() {
    let usual = "{\"y_true\":3,\"note\":\"a\",\"y_pred\":1}\n";
    let others = "{\"y_pred\":1,\"note\":\"a\",\"y_true\":3}\n{\"y_true\":3,\"note\":{\"y_pred\":9},\"y_pred\":1 }\n{\"y_true\":9,\"note\":\"a\",\"y_pred\":1,\"y_true\":3}\n";
    let sandbox = Sandbox::with(&[("a.jsonl", &[usual, usual, others, usual].concat())]);
    assert_eq!(sandbox.results("a.jsonl", "rows metrics/mae metrics/max_error"), json!([[6, 2.0, 2.0]]));
    sandbox.write("a.jsonl", [usual, usual, &usual.replace('3', "03")].concat());
    sandbox.refuses("a.jsonl", &["line 3"]);
}

#[test]
fn many_segments_are_written_in_order_on_any_threads() {
    let rows: String = (0..9000).map(|row| format!("{row},0,{row}\n")).collect();
    let sandbox = Sandbox::of(&format!("y_true,y_pred,g\n{rows}"));
    let [one, three] =
        [1, 3].map(|threads| sandbox.run(&format!("a.csv --by g --format json -j {threads}")).stdout);
    assert!(one == three && one.lines().count() > 9000);
    let report: serde_json::Value = serde_json::from_str(&one).unwrap();
    let segments = report["results"][0]["segments"].as_array().unwrap();
    assert!(
        segments
            .iter()
            .map(|segment| segment["metrics"]["mae"].as_f64())
            .eq((0..9000).rev().map(|mae| Some(f64::from(mae))))
    );
}
