//! What must hold of any text at all. The fuzzer shares this file.

use regscore_io::values::{respell_text, respell_untyped};
use regscore_io::{DecimalMark, Quoting, ReadOptions};
use serde_json::Value;

use crate::reading::{DISAGREE, Outcome, in_chunks_of, piped, read};
use crate::reference::read_csv;

/// How the reader words a panic that it has caught.
const CAUGHT_PANIC: &str = "regscore has a bug";

/// The same rows and error in blocks of this size as in one, and no panic.
fn read_both_ways(text: &[u8], options: ReadOptions, numbers: &[&str], keys: &[&str]) -> Outcome {
    let whole =
        read(&piped(text), &ReadOptions { chunk_bytes: text.len() + 1, ..options.clone() }, numbers, keys);
    let (error, context) = (whole.error.as_deref().unwrap_or_default(), text.escape_ascii());
    assert!(!error.contains(CAUGHT_PANIC) && !error.contains(DISAGREE), "{error} in {context}");
    assert_eq!(
        read(&piped(text), &options, numbers, keys),
        whole,
        "blocks of {} of {context}",
        options.chunk_bytes
    );
    whole
}

/// The dialect and the header are left to the reader.
pub fn check_any_text(text: &[u8], block_bytes: usize) {
    let is_binary = text.first().is_some_and(|byte| !(b' '..=b'~').contains(byte))
        || [b"PAR1", b"ARRO"].iter().any(|magic| text.starts_with(*magic))
        || text.get(1..4).is_some_and(|magic| magic == b"\x2A\x4D\x18" || magic == b"\xB5\x2F\xFD");
    if !is_binary {
        read_both_ways(text, in_chunks_of(block_bytes), &["y"], &["k"]);
    }
}

/// Below a header and a row that leave no doubt about the dialect.
pub fn check_csv_rows(rows: &[u8], delimiter: u8, block_bytes: usize) {
    let opening = b"a,b,c\n1,2,3\n".map(|byte| if byte == b',' { delimiter } else { byte });
    let text = [&opening, rows].concat();
    let options = ReadOptions {
        delimiter: Some(delimiter),
        quoting: Some(Quoting::Double),
        ..in_chunks_of(block_bytes)
    };
    let outcome = read_both_ways(&text, options, &[], &["a", "b"]);
    let (wanted, context) = (read_csv(&text, delimiter, 2), text.escape_ascii());
    // The reference does not respell, nor say which cells were quoted.
    let respelled = |keys: Vec<Option<String>>| -> Vec<_> {
        keys.into_iter().map(|key| key.map(|text| respell_untyped(text.as_bytes()).unwrap_or(text))).collect()
    };
    let rows: Vec<_> = outcome.rows.into_iter().map(|row| respelled(row.keys)).collect();
    assert_eq!(rows, wanted.rows.into_iter().map(respelled).collect::<Vec<_>>(), "{context}");
    let line = outcome.error.map(|error| {
        let digits = error.strip_prefix("input, line ").expect("the error has a line");
        digits.split(|symbol: char| !symbol.is_ascii_digit()).next().unwrap().parse().unwrap()
    });
    assert_eq!(line, wanted.bad_line, "{context}");
}

/// Against `serde_json`, up to the first line that it can't vouch for.
pub fn check_json_rows(rows: &[u8], block_bytes: usize) {
    let text = [b"{\"y\":1,\"k\":\"a\"}\n", rows].concat();
    let outcome = read_both_ways(&text, in_chunks_of(block_bytes), &["y"], &["k"]);
    let lines = text.split(|&byte| byte == b'\n').filter(|line| !line.trim_ascii().is_empty());
    let plain = |line: &[u8]| {
        let Value::Object(object) = serde_json::from_slice(line).ok()? else { return None };
        let value = |key| object.get(key).filter(|value| !value.is_null());
        let number = value("y").map_or(Some(None), |value| value.as_f64().map(Some))?;
        Some((
            number,
            value("k").map_or(Some(None), |value| {
                value.as_str().map(|text| Some(respell_text(text.as_bytes()).unwrap_or(text.into())))
            })?,
        ))
    };
    for (index, (number, key)) in lines.clone().map_while(plain).enumerate() {
        let row = outcome.rows.get(index).map(|row| (row.numbers[0], row.keys[0].clone()));
        assert_eq!(row, Some((number, key)), "{:?} in {}", outcome.error, text.escape_ascii());
    }
    assert!(outcome.error.is_some() || outcome.rows.len() == lines.count(), "{}", text.escape_ascii());
}

/// What the standard library reads must be read alike, and whatever else is read must keep its digits.
pub fn check_number(cell: &str, mark: DecimalMark) {
    let text = format!("y;other\n\"{}\";0\n", cell.replace('"', "\"\""));
    let options = ReadOptions { delimiter: Some(b';'), decimal: Some(mark), ..in_chunks_of(16) };
    let number =
        read_both_ways(text.as_bytes(), options, &["y"], &[]).rows.first().and_then(|row| row.numbers[0]);
    let (point, grouping) = if mark == DecimalMark::Point { (".", ',') } else { (",", '.') };
    let plain = |text: &str| text.replace(point, ".").parse::<f64>().ok().filter(|value| !value.is_nan());
    if let Some(wanted) = plain(cell).filter(|_| !cell.contains(grouping)) {
        assert_eq!(number, Some(wanted), "{cell:?}");
    } else if number.is_some() {
        let is_padding =
            |symbol: char| symbol == grouping || symbol.is_whitespace() || "'’[]".contains(symbol);
        assert_eq!(number, plain(&cell.replace(is_padding, "").replace('−', "-")), "{cell:?}");
    }
}
