//! A Polars frame gives the report that its rows give as a file.

use std::io::Cursor;

use polars::df;
use polars::prelude::{Column, DataFrame, DataType, NamedFrom, Series};
use regscore::core::advice::Methods;
use regscore::polars::input;
use regscore::{Evaluation, Input, Result};
use serde_json::Value;

fn report(input: Input, options: &Evaluation) -> Result<Value> {
    let outcome = options.clone().input(input).run()?;
    Ok(serde_json::to_value(&outcome.report).unwrap())
}

fn houses() -> DataFrame {
    df!("actual" => [200i64, 300, 400, 500], "predicted" => [210f32, 280.0, 400.0, 470.0]).unwrap()
}

#[test]
fn sets_segments_nulls_and_worst_rows_are_as_in_a_file() {
    let frame = df!(
        "set" => [None, Some("train"), Some("train"), Some("test"), Some("test")],
        "region" => [Some("north"), Some("a name too long to be inlined"), None, Some("north"), None],
        "y_true" => [None, Some(1.5), Some(2.0), Some(4.0), Some(8.0)],
        "y_pred" => [0, 1, 3, 4, 6],
    )
    .unwrap();
    let text = "set,region,y_true,y_pred\n,north,,0\ntrain,a name too long to be inlined,1.5,1\n\
                train,,2,3\ntest,north,4,4\ntest,,8,6\n";
    let options = Evaluation::new().by("region").show("region").worst(2);
    let found = report(input("rows", &frame), &options).unwrap();
    assert_eq!(found["results"][1]["set"], "test");
    assert_eq!(found, report(Input::from_reader("rows", Cursor::new(text)), &options).unwrap());
}

#[test]
fn columns_may_be_sliced_and_chunked_differently() {
    let mut actual = Series::new("actual".into(), [None, Some(200.0)]);
    actual.append(&Series::new("actual".into(), [Some(300.0), Some(400.0), Some(500.0), None])).unwrap();
    let mut predicted = Series::new("predicted".into(), [0.0, 210.0, 280.0, 400.0]);
    predicted.append(&Series::new("predicted".into(), [470.0, 0.0])).unwrap();
    let frame = DataFrame::new(6, vec![actual.into(), predicted.into()]).unwrap().slice(1, 4);
    let found = report(input("houses", &frame), &Evaluation::new()).unwrap();
    assert_eq!(found["results"][0]["metrics"]["mse"], 350.0);
    assert_eq!(found["results"][0]["skipped"], 0);
}

#[test]
fn the_input_outlives_its_frame() {
    let input = input("houses", &houses());
    assert_eq!(report(input, &Evaluation::new()).unwrap()["results"][0]["metrics"]["mae"], 15.0);
}

#[test]
fn a_column_of_the_null_type_is_all_missing() {
    let frame = houses().hstack(&[Column::full_null("blank".into(), 4, &DataType::Null)]).unwrap();
    let options = Evaluation::new().predicted("blank");
    let error = report(input("houses", &frame), &options).unwrap_err();
    assert_eq!(
        error.headline(&Methods),
        "houses, row 1, column \"blank\": the prediction is missing (null or NaN)"
    );
}

#[test]
fn an_empty_frame_has_no_row_to_score() {
    let error = report(input("houses", &houses().clear()), &Evaluation::new()).unwrap_err();
    assert_eq!(error.headline(&Methods), "houses: there is no row to score");
}
