//! `--by`.

use std::sync::Arc;

use arrow_array::{BooleanArray, Date32Array, Float64Array, Int64Array};
use serde_json::{Value, json};

use crate::sandbox::{Sandbox, pick};

fn segments(sandbox: &Sandbox, arguments: &str, fields: &str) -> Value {
    pick(&sandbox.report(arguments)["results"][0]["segments"], fields)
}

#[test]
fn each_combination_is_a_segment_worst_first() {
    let sandbox = Sandbox::of(
        "y_true,y_pred,shop,item\n0,1,7,a long name\n0,3,7,a long name\n0,3,007,a long name\n0,4,7,a long nave\n0,5,,(null)\n0,6,7,\n,9,9,unlabelled\n",
    );
    assert_eq!(
        segments(&sandbox, "a.csv --by shop --by item", "by/shop by/item rows metrics/mae"),
        json!([
            ["7", null, 1, 6.0],
            [null, "(null)", 1, 5.0],
            ["7", "a long nave", 1, 4.0],
            ["007", "a long name", 1, 3.0],
            ["7", "a long name", 2, 2.0]
        ])
    );
}

#[test]
fn a_typed_key_meets_its_spelling_in_text() {
    let sandbox = Sandbox::of("y_true,y_pred,day,flag,shop\n0,3,2024-02-29,true,-9223372036854775808\n");
    sandbox.write_parquet(
        "b.parquet",
        1,
        vec![
            ("y_true", Arc::new(Float64Array::from(vec![0.0, 0.0]))),
            ("y_pred", Arc::new(Int64Array::from(vec![5, 1]))),
            ("day", Arc::new(Date32Array::from(vec![Some(19_782), None]))),
            ("flag", Arc::new(BooleanArray::from(vec![Some(true), None]))),
            ("shop", Arc::new(Int64Array::from(vec![Some(i64::MIN), None]))),
        ],
    );
    for (column, key) in [("day", "2024-02-29"), ("flag", "true"), ("shop", "-9223372036854775808")] {
        let found = segments(&sandbox, &format!(". --by {column}"), &format!("by/{column} rows metrics/mae"));
        assert_eq!(found, json!([[key, 2, 4.0], [null, 1, 1.0]]));
    }
}

#[test]
fn hive_keys_make_segments() {
    let sandbox = Sandbox::with(&[
        ("city=a%2Fb/0.csv", "y_true,y_pred\n0,2\n"),
        ("city=c/0.csv", "y_true,y_pred\n0,1\n"),
    ]);
    assert_eq!(segments(&sandbox, ". --by city", "by/city error_share"), json!([["a/b", 0.8], ["c", 0.2]]));
}

#[test]
fn segments_are_weighted_within_each_of_many_sets() {
    for sets in [2, 7] {
        let rows = |set| {
            format!(
                "0,{set},odd,3,s{set}\n0,{},odd,1,s{set}\n0,99,even,2,s{set}\n,1,even,1,s{set}\n",
                set + 4
            )
        };
        let body: String = (0..sets).map(rows).collect();
        let sandbox = Sandbox::of(&format!("y_true,y_pred,g,w,split\n{}", body.repeat(50)));
        let wanted: Value =
            (0..sets).map(|set| json!([format!("s{set}"), 50, 50, 99.0, 100, f64::from(set + 1)])).collect();
        let fields =
            "set skipped segments/0/rows segments/0/metrics/mae segments/1/rows segments/1/metrics/mae";
        assert_eq!(sandbox.results("a.csv --by g -w w", fields), wanted);
    }
}

#[test]
fn thousands_of_segments_of_two_keys_keep_their_own_rows() {
    // Enough that they are dealt into piles. Segment s has errors s + 1 with weight 1, and 0 with weight 3.
    const SEGMENTS: usize = 9000;
    let row = |row: usize| {
        let (segment, round) = (row * 7 % SEGMENTS, row / SEGMENTS);
        let (error, weight) = if round % 2 == 0 { (segment + 1, 1) } else { (0, 3) };
        format!("a long name {},{},{},{round},{weight}\n", segment / 10, segment % 10, round + error)
    };
    let sandbox = Sandbox::of(&format!(
        "shop,till,y_true,y_pred,w\n{}",
        (0..4 * SEGMENTS).map(row).collect::<String>()
    ));
    let expected = (0..SEGMENTS).rev().map(|segment| {
        json!([
            format!("a long name {}", segment / 10),
            (segment % 10).to_string(),
            4,
            (segment + 1) as f64 / 4.0
        ])
    });
    let found = segments(&sandbox, "a.csv --by shop --by till -w w", "by/shop by/till rows metrics/mae");
    assert!(found == expected.collect::<Value>());
}

#[test]
fn a_time_of_day_is_one_key_however_many_zeros_end_it() {
    let sandbox =
        Sandbox::of("y_true,y_pred,at\n1,2,01:02:03.000000000\n1,4,01:02:03\n1,2,01:02:03.500000000\n");
    let segments = &sandbox.report("a.csv --by at")["results"][0]["segments"];
    assert_eq!(pick(segments, "by/at rows"), json!([["01:02:03", 2], ["01:02:03.500", 1]]));
}

#[test]
fn the_table_says_when_segments_lack_the_metric_to_rank_by() {
    let sandbox = Sandbox::of("y_true,y_pred,g\n1,2,a\n2,4,a\n3,3,b\n4,8,b\n");
    let table = |rank| sandbox.run(&format!("a.csv --by g --min-rows 1 --rank {rank}")).stdout;
    assert!(table("median_ae").contains("In order of RMSE, since no segment has a value of Median AE."));
    assert!(!table("mae").contains("In order of") && !table("smape").contains("In order of"));
}
