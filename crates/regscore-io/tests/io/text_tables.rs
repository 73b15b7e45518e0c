//! Random text in every dialect, cut into blocks anywhere, gives the rows of one pass from the top.

use fastrand::Rng;
use regscore_io::{DecimalMark, ReadOptions};

use crate::agreement::{check_any_text, check_csv_rows, check_json_rows, check_number};
use crate::files::{assert_rows, stored};
use crate::reading::{Row, in_chunks_of, piped, read};
use crate::reference::read_csv;
use crate::writers::{gzip, zstd};

fn jumble(rng: &mut Rng, pieces: &[&str], most: usize) -> String {
    (0..rng.usize(..=most)).map(|_| *rng.choice(pieces).unwrap()).collect()
}

fn awkward_text(rng: &mut Rng) -> String {
    jumble(
        rng,
        &["a", "é", "7", "long enough", " ", ",", ";", "\t", "|", "\"", "\n", "\r\n", "\r", "\\", "1,2\n3,4"],
        4,
    )
}

fn random_rows(rng: &mut Rng, count: usize) -> Vec<Row> {
    let row = |index| {
        let mut number = || match rng.u8(..6) {
            // The first row settles the decimal mark.
            _ if index == 0 => Some(0.5),
            0 => None,
            1 => Some(f64::from(rng.i32(..))),
            2 => Some((rng.f64() - 0.5) * 10f64.powi(rng.i32(-40..40))),
            _ => Some(f64::from(rng.i32(-99_999..99_999)) / 1000.0),
        };
        let numbers = vec![number(), number()];
        Row { numbers, keys: vec![Some(awkward_text(rng)).filter(|text| !text.is_empty())] }
    };
    (0..count).map(row).collect()
}

fn csv(rng: &mut Rng, rows: &[Row], ballast: &str) -> String {
    let (delimiter, end) =
        (rng.choice([",", ";", "\t", "|"]).unwrap(), rng.choice(["\n", "\r\n", "\r"]).unwrap());
    let (mark, quotes_all, padding) =
        (rng.choice([".", ","]).unwrap(), rng.u8(..4) == 0, rng.choice(["", "", " "]).unwrap());
    let cell = |text: &str| {
        // A quote in mid-field is left bare.
        let is_bare = !text.contains(delimiter)
            && !text.contains(['\n', '\r'])
            && !text.starts_with('"')
            && text.trim() == text;
        if is_bare && !quotes_all {
            format!("{padding}{text}{padding}")
        } else {
            format!("\"{}\"", text.replace('"', "\"\""))
        }
    };
    let record = |cells: [&str; 5]| cells.map(cell).join(delimiter) + end;
    let mut text = record(["note", "y", "k", "row", "p"]);
    for row in rows {
        let [y, p] = [0, 1].map(|slot| match row.numbers[slot] {
            Some(value) => format!("{value:?}").replace('.', mark),
            None => rng.choice(["", "NA", "null", "NaN"]).unwrap().into(),
        });
        text += &record([&awkward_text(rng), &y, row.keys[0].as_deref().unwrap_or_default(), ballast, &p]);
        text += &jumble(rng, &["", "", "", "", end, &(delimiter.repeat(4) + end)], 1);
    }
    let reference = read_csv(text.as_bytes(), delimiter.as_bytes()[0], 3);
    assert!(
        reference.bad_line.is_none()
            && reference.rows.iter().map(|row| &row[2]).eq(rows.iter().map(|row| &row.keys[0]))
    );
    let above = match rng.u8(..6) {
        0 => format!("sep={delimiter}{end}"),
        1 => format!("Scores, May{end}{end}"),
        _ => String::new(),
    };
    above + if rng.bool() { &text } else { text.trim_end_matches(end) }
}

fn json_lines(rng: &mut Rng, rows: &[Row], ballast: &str) -> String {
    let end = rng.choice(["\n", "\r\n", "\n\n"]).unwrap();
    let line = |(index, row): (usize, &Row)| {
        use serde_json::json;
        let unused = json!({"y": [awkward_text(rng), ballast], "k": {}});
        let mut pairs = vec![
            ("y", json!(row.numbers[0])),
            ("p", json!(row.numbers[1])),
            ("k", json!(row.keys[0])),
            ("note", unused),
        ];
        pairs.retain(|(_, value)| index == 0 || !value.is_null() || rng.bool());
        rng.shuffle(&mut pairs);
        format!(
            "{{{}}}",
            pairs.iter().map(|(key, value)| format!("\"{key}\": {value}")).collect::<Vec<_>>().join(",")
        )
    };
    rows.iter().enumerate().map(line).collect::<Vec<_>>().join(end) + rng.choice(["", end]).unwrap()
}

fn encoded(rng: &mut Rng, text: &str) -> Vec<u8> {
    let marked = format!("\u{feff}{text}");
    let bytes = match rng.u8(..8) {
        0 => marked.into_bytes(),
        1 => marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        2 => marked.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        _ => text.into(),
    };
    // In two members, cut anywhere.
    let (first, second) = bytes.split_at(rng.usize(..bytes.len()));
    match rng.u8(..6) {
        0 => [gzip(first), gzip(second)].concat(),
        1 => [zstd(first), zstd(second)].concat(),
        2 => [gzip(&bytes), vec![0; 9]].concat(),
        _ => bytes,
    }
}

type Writer = fn(&mut Rng, &[Row], &str) -> String;

#[test]
fn every_dialect_gives_back_what_was_written() {
    for case in 0..300 {
        let rng = &mut Rng::with_seed(case);
        let (count, write) = (rng.usize(1..30), if case % 4 == 0 { json_lines as Writer } else { csv });
        let rows = random_rows(rng, count);
        let text = write(rng, &rows, "x");
        let bytes = encoded(rng, &text);
        let (input, _file) = stored(&bytes);
        for (input, size) in
            [(&input, 1 << 20), (&input, rng.usize(1..80)), (&piped(&bytes), rng.usize(1..80))]
        {
            let context = format!("case {case}, in blocks of {size}: {text:?}");
            assert_rows(&read(input, &in_chunks_of(size), &["y", "p"], &["k"]), &rows, &context);
        }
    }
}

#[test]
fn large_files_read_alike_mapped_or_not() {
    for (case, write) in [csv as Writer, csv, json_lines].into_iter().enumerate() {
        let rng = &mut Rng::with_seed(case as u64);
        let rows = random_rows(rng, 5000);
        let text = write(rng, &rows, &"x".repeat(100));
        assert!(text.len() > 512 << 10);
        let (input, _file) = stored(text);
        for (mapping, size) in [(None, 5000), (Some(crate::files::mapping()), 777), (None, 1 << 21)] {
            let options = ReadOptions { mapping, ..in_chunks_of(size) };
            assert_rows(
                &read(&input, &options, &["y", "p"], &["k"]),
                &rows,
                &format!("case {case}, in blocks of {size}"),
            );
        }
    }
}

#[test]
fn rows_at_the_edges_of_the_grammar_read_as_the_references_do() {
    for size in [3, 100] {
        for rows in ["\"\n\"\t\n1,2,3\n", "\"a\nb\"\t,2,3\n", "a,b,c\n\r\""] {
            check_csv_rows(rows.as_bytes(), b',', size);
        }
        check_json_rows(b"{", size);
    }
}

#[test]
fn jumbled_text_reads_as_the_references_do() {
    let rng = &mut Rng::with_seed(1);
    for _ in 0..1000 {
        let size = rng.usize(1..70);
        let rows = jumble(
            rng,
            &["a,b,c\n", "a,b,c\r\n", "\"a\nb\",,c\n", "a", ",", "\"", "\"\"", " ", "\t", "\n", "\r"],
            20,
        );
        check_csv_rows(rows.as_bytes(), b',', size);
        check_any_text(
            jumble(rng, &["y,k\n", "y;k", "y k\n", "1,a\n", "1,5", ";", " ", "\"", "\n", "{", "#"], 12)
                .as_bytes(),
            size,
        );
        check_json_rows(
            jumble(rng, &["{\"y\":2.5}\n", "{\"k\":\"\\n\"}", "{", "}", "\"y\":", "null", "\n", "\r"], 8)
                .as_bytes(),
            size,
        );
        let cell = jumble(rng, &["1", "0", "234", ".", ",", "-", "e", " ", "'"], 6);
        check_number(&cell, rng.choice([DecimalMark::Point, DecimalMark::Comma]).unwrap());
    }
}
