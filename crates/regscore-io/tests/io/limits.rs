//! Input without end is refused at the stated limits.

use std::io::{Cursor, Read, repeat};

use regscore_io::{Input, MAX_RECORD_BYTES, ReadOptions};

use crate::files::{assert_error, assert_refused};
use crate::reading::{Outcome, in_chunks_of, read};
use crate::writers::gzip;

fn endless(opening: String) -> Outcome {
    let input = Input::from_reader("input", Cursor::new(opening).chain(repeat(b'x')));
    read(&input, &in_chunks_of(MAX_RECORD_BYTES / 2 + 1), &["y"], &[])
}

#[test]
fn a_first_line_without_end_is_refused() {
    assert_error(&endless(String::new()), "line 1: a record runs past the limit of 64 MiB");
}

#[test]
fn a_later_record_without_end_is_refused() {
    let outcome = endless("{\"y\":1}\n".repeat(100) + "{\"y\":\"");
    assert_eq!(outcome.rows.len(), 100);
    assert_error(&outcome, "line 101: a record runs past the limit of 64 MiB");
}

#[test]
fn a_record_of_many_blocks_is_read() {
    let text = format!("y,note\n1,\"{}\"\n2,\n", "3,4\n".repeat(100_000));
    let options = ReadOptions { delimiter: Some(b','), ..in_chunks_of(1 << 16) };
    let outcome = read(&crate::reading::piped(text), &options, &["y"], &[]);
    assert_eq!(
        outcome.rows.into_iter().map(|row| row.numbers).collect::<Vec<_>>(),
        [[Some(1.0)], [Some(2.0)]]
    );
}

#[test]
fn the_index_of_a_large_json_document_does_not_become_columns() {
    let values: Vec<_> = (0..200_000).map(|row| format!("\"{row}\":1")).collect();
    let input = crate::reading::piped(format!("{{\"y\":{{{}}}}}", values.join(",")));
    assert_error(&read(&input, &ReadOptions::default(), &["y.0"], &[]), "The columns are \"y\"");
}

#[test]
fn layers_of_compression_are_few() {
    assert_refused(
        (0..5).fold(b"y,p\n1,2\n".to_vec(), |bytes, _| gzip(&bytes)),
        "compressed many times over",
    );
}
