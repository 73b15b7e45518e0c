mod reports;

use std::collections::HashMap;

use regscore::output::{csv, html, markdown, printable, table};
use regscore_core::Report;
use reports::{Run, noise, scored};
use unicode_width::UnicodeWidthStr;

const FULL: Run = Run { sets: 2, models: 2, rows: 480, worst: 3, text: "x" };

fn houses(plots: bool) -> Report {
    scored(&[("all", &[200.0, 300.0, 400.0, 500.0], &[210.0, 280.0, 400.0, 470.0])], plots)
}

fn plain(report: &Report) -> String {
    anstream::adapter::strip_str(&table(report)).to_string()
}

/// The table as single-spaced words, whatever its padding and wrapping.
fn words(report: &Report) -> String {
    plain(report).split_whitespace().collect::<Vec<_>>().join(" ")
}

fn records(report: &Report) -> Vec<HashMap<String, String>> {
    ::csv::Reader::from_reader(csv(report).as_bytes()).deserialize().map(Result::unwrap).collect()
}

#[track_caller]
fn assert_has(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "no {part:?} in:\n{text}");
    }
}

#[track_caller]
fn assert_fits(report: &Report) {
    for line in plain(report).lines() {
        assert!(line.width() <= 80, "{} columns: {line}", line.width());
    }
}

#[test]
fn the_default_table_is_short() {
    let report = houses(false);
    assert_has(
        &words(&report),
        &["Rows scored 4 MAE 15.00", "RMSE 18.71", "R² 0.9720", "price (actual), guess (predicted)"],
    );
    assert!(plain(&report).lines().count() <= 18);
    assert!(table(&report).contains('\x1b'));
}

#[test]
fn the_verdict_comes_first_and_sets_stand_side_by_side() {
    let actual: Vec<_> = (0..200).map(|row| f64::from(row + 100)).collect();
    let [train, test] = [10.0, 40.0].map(|error| {
        actual.iter().zip([error, -error].iter().cycle()).map(|(y, error)| y + error).collect::<Vec<_>>()
    });
    let text = words(&scored(&[("test", &actual, &test), ("train", &actual, &train)], false));
    assert!(text.starts_with("Overfitting: test RMSE is 4.00× train"), "{text}");
    assert_has(&text, &["train test test/train", "RMSE 10.00 40.00 4.00×", "95% intervals"]);
}

#[test]
fn what_is_undefined_or_left_out_is_said() {
    let text = words(&scored(&[("all", &[0.0, 0.0], &[1.0, 2.0])], false));
    assert_has(&text, &["MAPE n/a Zeros not in MAPE 2", "MAPE and WAPE, since every actual is zero"]);
}

#[test]
fn a_mean_far_from_zero_keeps_its_digits() {
    let report = scored(&[("all", &[1e9 - 0.75, 1e9 + 1.25], &[1e9, 1e9])], false);
    assert_has(&words(&report), &["Actual mean 1,000,000,000.25"]);
}

#[test]
fn every_part_is_in_every_format_for_people() {
    let report = FULL.report();
    for text in [words(&report), markdown(&report), html(&report)] {
        assert_has(
            &text,
            &["Gate failed for x0 on x1", "Gate held", "Pinball 0.9", "xw (weight)", "Pooled from 3 files"],
        );
        assert_has(
            &text,
            &["Better", "Residual quantiles", "Worst segments for x1 on x1", "Worst rows for x1 on x1"],
        );
        assert_has(&text, &["2 segments with a better RMSE and 1 segment under 30 rows", "xfile", "(null)"]);
    }
}

#[test]
fn the_table_fits_80_columns() {
    let long = ["name_".repeat(40), "価格".repeat(50), "❤\u{fe0f}".repeat(90), "\x1b\n".repeat(30)];
    for text in long.iter().map(String::as_str).chain([""]) {
        for (sets, models) in [(1, 1), (2, 1), (2, 3), (1, 6), (6, 1), (9, 2)] {
            assert_fits(&Run { sets, models, rows: 40, text, ..FULL }.report());
        }
    }
    assert_fits(&Run { sets: 64, rows: 40, ..FULL }.report());
}

#[test]
fn control_codes_reach_no_format() {
    assert_eq!(printable("a\tb\r\u{9b}\u{202e}é"), r"a\tb\r\u{9b}\u{202e}é");
    let report = Run { text: "\x1b[2J\x07\r\u{9b}\u{202e}", ..FULL }.report();
    for text in [table(&report), markdown(&report), csv(&report), html(&report)] {
        assert!(!text.contains("\x1b[2J") && !text.contains(['\x07', '\r', '\u{9b}', '\u{202e}']));
        assert_has(&text, &["u{1b}"]);
    }
}

#[test]
fn markup_stays_text() {
    let report = Run { text: "<i x=\"1\">|[a](b) @me `c` http://d\n", ..FULL }.report();
    let page = html(&report);
    assert!(!page.contains("<i ") && !page.contains("x=\"1\">|"));
    let text = markdown(&report);
    for live in ["<i", ">|", ";|", "[a]", "@me", " `c", "http://"] {
        assert!(!text.contains(live), "{live} in:\n{text}");
    }
    for table in text.split("\n\n").filter(|paragraph| paragraph.starts_with('|')) {
        let cells: Vec<_> = table.lines().map(|line| line.replace("\\|", "").matches('|').count()).collect();
        assert!(cells.iter().all(|&count| count == cells[0]), "{table}");
    }
}

#[test]
fn no_csv_cell_is_a_formula() {
    for text in ["=1+", "+1", "-1+", "@a", " =a", "\t=a"] {
        let records = records(&Run { text, rows: 40, ..FULL }.report());
        for cell in records.iter().flat_map(|record| record.keys().chain(record.values())) {
            let is_negative_number = cell.starts_with('-') && cell.parse::<f64>().is_ok();
            assert!(is_negative_number || !cell.trim_start().starts_with(['=', '+', '-', '@']), "{cell}");
        }
    }
    assert_eq!(records(&scored(&[("-5", &[1.0], &[3.5])], false))[0]["set"], "-5");
}

#[test]
fn csv_holds_everything_at_full_precision() {
    let alone = records(&houses(false));
    assert_eq!(alone.len(), 1);
    assert_eq!(alone[0]["rmse"].parse(), Ok(350f64.sqrt()));

    let report = FULL.report();
    let records = records(&report);
    let count = |kind| records.iter().filter(|record| record["record"] == kind).count();
    assert_eq!([count("result"), count("segment"), count("worst")], [4, 4 * 13, 4 * 3]);
    let challenger = &records[3];
    assert_eq!((&*challenger["baseline"], &*challenger["mae_outcome"]), ("x0", "better"));
    assert_eq!(challenger["mae_difference"].parse().ok(), report.comparisons[2].difference);
    assert_eq!(challenger["verdict"], report.verdicts[1].kind.key());
    assert_has(&challenger["gates_failed"], &["rmse<1"]);
    assert_eq!(records[4]["rmse"].parse().ok(), report.results[0].segments[0].moments().rmse().ok());
    let single_row = records.iter().find(|record| record["by.xkey"] == "(null)").unwrap();
    assert_has(&single_row["undefined"], &["r2: constant_target"]);
}

#[test]
fn the_page_draws_only_what_the_report_has_and_fetches_nothing() {
    assert!(!html(&houses(false)).contains("<svg"));
    let page = html(&houses(true));
    assert_eq!(page.matches("<figure").count(), 4);
    assert_has(&page, &["Predicted 470.0, actual 500.0"]);
    assert!(!["<script", "://", "url(", "src="].iter().any(|part| page.contains(part)));
}

#[test]
fn the_page_stays_small_and_says_what_it_left_out() {
    let quotes = "\"".repeat(200);
    for run in [
        Run { sets: 64, models: 8, rows: 60, worst: 60, text: "x" },
        Run { sets: 16, models: 8, rows: 390, worst: 20, text: &quotes },
        Run { sets: 1, models: 1, rows: 100_000, worst: 100_000, text: "x" },
    ] {
        let page = html(&run.report());
        assert!(page.len() < 500_000, "{} bytes", page.len());
        assert_has(&page, &["Showing ", "<figure"]);
    }
}

#[test]
fn awkward_values_are_plotted_with_finite_coordinates() {
    let cases: [fn(usize) -> (f64, f64); 8] = [
        |_| (0.0, 0.0),
        |_| (5.0, 4.0),
        |row| (noise(row), 0.3),
        |row| (f64::MAX * noise(row), f64::MAX * noise(row + 999)),
        |row| (1e200 * noise(row), 1e200 * noise(row + 999)),
        |row| (1e-320 * noise(row), 0.0),
        |row| (1e15 + (row % 2) as f64, 1e15),
        |row| (if row == 0 { -1e300 } else { noise(row) }, noise(row + 999)),
    ];
    for case in cases {
        for rows in [1, 2, 5, 600] {
            let (actual, predicted): (Vec<_>, Vec<_>) = (0..rows).map(case).unzip();
            let report = scored(&[("train", &actual, &predicted), ("test", &predicted, &actual)], true);
            assert_fits(&report);
            for text in [html(&report), plain(&report), csv(&report)] {
                let odd = text.find("NaN").or(text.find("inf"));
                assert_eq!(
                    odd.map(|at| text[at..].chars().take(60).collect::<String>()),
                    None,
                    "{rows} rows"
                );
            }
        }
    }
}

#[test]
fn a_wild_row_is_counted_rather_than_plotted() {
    for rows in [5, 50, 5000] {
        let predicted: Vec<_> = (0..rows).map(|row| 100.0 + 50.0 * noise(row)).collect();
        let mut actual: Vec<_> = predicted.iter().enumerate().map(|(row, p)| p + noise(row + rows)).collect();
        actual[3] = 1e9;
        let report = scored(&[("all", &actual, &predicted)], true);
        assert_has(&words(&report), &["Off the axis: 1 row", "▲"]);
        let page = html(&report);
        assert_eq!(page.matches("Off the axes: 1 row").count(), 3, "{rows} rows");
        assert!(!page.contains("M</text>") && !page.contains("k</text>"));
    }
}

#[test]
fn a_narrow_band_has_short_ticks() {
    let predicted: Vec<_> = (0..1000).map(|row| 1.7e9 + 10.0 * noise(row)).collect();
    let actual: Vec<_> = predicted.iter().enumerate().map(|(row, p)| p + noise(row + 1000)).collect();
    let report = scored(&[("all", &actual, &predicted)], true);
    assert_has(&words(&report), &["-5 0 5", "Prediction − 1,700,000,000"]);
    assert_has(&html(&report), &["Actual − 1,700,000,000", ">-5</text>"]);
}
