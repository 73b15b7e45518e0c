//! A bad row is refused at its own row and line, wherever the chunks are cut.

use std::sync::Arc;

use arrow_array::types::Float64Type;
use arrow_array::{ArrayRef, BooleanArray, ListArray, RecordBatch, StringArray};
use parquet::file::properties::WriterProperties;

use crate::files::{assert_error, assert_refused, stored};
use crate::reading::{in_chunks_of, piped, read};
use crate::writers;

#[test]
fn lines_count_titles_blanks_and_quoted_line_ends() {
    for end in ["\n", "\r\n", "\r"] {
        let text = "Title\n\ny,p,note\n1,2,\"a\nb\"\n\n,,\n3,oops,c\n".replace('\n', end);
        assert_refused(text, "input, line 8 (row 2), column \"p\": \"oops\" is not a number");
    }
}

#[test]
fn the_first_bad_row_is_the_one_reported() {
    assert_refused("y,p\n1,2\n3,late\nearly,4\n5\n", "(row 2), column \"p\"");
    assert_refused("y,p\n1,2\n5\n3,late\n", "line 3 (row 2): the row has 1 field, and the header has 2");
}

#[test]
fn a_stray_quote_never_swallows_rows() {
    assert_refused("y,p,note\n1,2,\"a\n3,4,b\n", "line 2: a quote opens in this record and never closes");
    assert_refused("y,p,note\n1,2,\"a\n3,4,\"b\"\n5,6,c\n", "line 2 (row 1): a quote opens in this record");
    for text in ["y,p,\"note\n1,2,a\n3,4,\"b\"\n5,6,c\n", "y,p,\"note\n1,2,a\n", "\"y,p\n1,2\n"] {
        assert_refused(text, "line 1: a quote opens in the header");
    }
}

#[test]
fn a_key_must_be_utf8() {
    let outcome = read(&piped(b"y,k\n1,a\n2,caf\xe9\n"), &in_chunks_of(4), &["y"], &["k"]);
    assert_error(&outcome, "line 3 (row 2), column \"k\": \"caf\u{fffd}\" is not UTF-8");
}

#[test]
fn json_is_one_object_a_line() {
    assert_refused(
        "{\"y\":1,\"p\":2}\n\n{\"y\":3,\"p\":",
        "line 3 (row 2): this line is not one JSON object",
    );
    assert_refused(
        "{\"y\":1,\"p\":2}{\"y\":3,\"p\":4}\n",
        "line 1 (row 1): this line is not one JSON object",
    );
    assert_refused("{\"y\":1,\"p\":[2,3]}\n", "holds more than one number");
    assert_refused("[{\"y\":1,\"p\":2},\n{\"y\":3,", "line 2: this is not valid JSON");
}

#[test]
fn foreign_files_are_named() {
    for (bytes, name) in [
        (&b"PK\x03\x04\x14\0"[..], "Zip archive"),
        (b"\x89HDF\r\n", "HDF5"),
        (b"\x89PNG\r\n\x1a\n\0\0", "unknown binary format"),
        (b"y\0,\0p\0\n\0", "UTF-16 with no byte order mark"),
        (b"version https://git-lfs.github.com/spec/v1\n", "git lfs pull"),
        (b"PAR1\x15\0", "not from a pipe"),
        (b" \n", "the file is empty"),
    ] {
        assert_refused(bytes, name);
    }
}

#[test]
fn a_bad_value_in_a_typed_column_has_its_row() {
    let texts: StringArray = (0..5000).map(|row| Some(if row == 4500 { "oops" } else { "1" })).collect();
    let lists = (0..5000).map(|row| Some(vec![Some(1.0); 1 + usize::from(row == 4200)]));
    let columns: [(_, ArrayRef); 3] = [
        ("text", Arc::new(texts)),
        ("list", Arc::new(ListArray::from_iter_primitive::<Float64Type, _, _>(lists))),
        ("flag", Arc::new(BooleanArray::from(vec![true; 5000]))),
    ];
    let batches = [RecordBatch::try_from_iter(columns).unwrap()];
    let groups = WriterProperties::builder().set_max_row_group_row_count(Some(999)).build();
    for bytes in [writers::parquet(&batches, groups), writers::arrow_file(&batches, Default::default())] {
        let (input, _file) = stored(bytes);
        for options in [in_chunks_of(100), in_chunks_of(1 << 20)] {
            assert_error(
                &read(&input, &options, &["text"], &[]),
                "row 4501, column \"text\": \"oops\" is not a number",
            );
            assert_error(
                &read(&input, &options, &["text", "list"], &[]),
                "row 4201, column \"list\": the list holds 2",
            );
            assert_error(
                &read(&input, &options, &["flag"], &[]),
                "column \"flag\": it holds Boolean, not numbers",
            );
        }
    }
}
