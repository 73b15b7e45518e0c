//! Text as particular programs save it.

use regscore_io::ReadOptions;

use crate::files::{assert_error, assert_pairs, assert_refused, read_pairs};
use crate::reading::{piped, read};

const ROWS: &[[f64; 2]] = &[[1.0, 2.0], [3.0, 4.0]];

#[test]
fn ordinary_files_are_read() {
    for text in [
        &b",y,p\n0,1,2\n1,3,4\n"[..],
        b"\"\",\"y\",\"p\"\n\"1\",1,2\n\"2\",3,4\n",
        b"\"y\" \"p\"\n\"1\" 1 2\n\"2\" 3 4\n",
        b"# y,p\n1,2\n3,4\n",
        b"# y p\n1.0e+00 2.0e+00\n3.0e+00 4.0e+00\n",
        b"\"sep=;\"\r\ny;p\r\n1;2\r\n3;4\r\n;\r\n",
        b"Scores;;\nmade on Monday, by Ann\n\n Y ; P ;\n1;2;\n3;4;\n",
        b"y,p,name\n1,2,caf\xe9\n3,4,5\" nail\n",
        b"y,p,name\n1,2,a\0b\n3,4,c\n",
        b"y,p,\"two\nlines\"\n1,2,\"5,6\n7,8\"\n3,4,\n",
        b"Price, net;y;p\n9,5;1;2\n8,5;3;4",
        b"{\"y\":1,\"p\":[2]}\n\n{\"p\":\"4\",\"x\":NaN,\"y\":3e0}",
    ] {
        assert_pairs(text, ROWS);
    }
}

#[test]
fn the_header_is_within_twenty_records() {
    assert_pairs("title\n".repeat(19) + "y,p\n1,2\n3,4\n", ROWS);
    assert_refused("title\n".repeat(20) + "y,p\n1,2\n3,4\n", "no column called \"y\"");
}

#[test]
fn bare_row_names_need_the_option() {
    let text = "y\tp\na\t1\t2\nb\t3\t4\n";
    assert_refused(text, ".row_names()");
    let named = read_pairs(text, &ReadOptions { row_names: true, ..ReadOptions::default() });
    assert_eq!(named, read_pairs("y,p\n1,2\n3,4\n", &ReadOptions::default()));
    assert_refused("y,p\n\"a\",1,2\n3,4,5\n", "line 3 (row 2): the row has 3 fields");
    assert_refused("y,p\n\"1\",2,\n\"3\",4,\n", "line 2 (row 1): the row has 3 fields");
}

#[test]
fn another_delimiter_needs_the_option() {
    assert_refused("y:p\n1:2\n", ".delimiter(");
    let options = ReadOptions { delimiter: Some(b':'), ..ReadOptions::default() };
    assert_eq!(read_pairs("y:p\n1:2\n", &options).rows[0].numbers, [Some(1.0), Some(2.0)]);
}

#[test]
fn columns_lined_up_with_spaces_are_never_shifted() {
    assert_pairs("id  y p\n10 1  2\n 9 3 4\n", ROWS);
    // An empty cell leaves no trace, so its row is short.
    assert_refused("id  y  p\n10  1  2\n11     4\n", "the row has 2 fields");
}

#[test]
fn a_name_matches_exactly_before_it_matches_loosely() {
    assert_pairs("Y,y,P \n9,1,2\n9,3,4\n", ROWS);
    assert_refused("y,y,p\n1,2,3\n", "2 columns are called \"y\"");
    let outcome = read(&piped("Ab,aB\n1,2\n"), &ReadOptions::default(), &["ab"], &[]);
    assert_error(&outcome, "\"ab\" may mean \"Ab\" or \"aB\"");
}

#[test]
fn a_dotted_name_reaches_into_an_object_unless_a_key_has_it() {
    let text = "{\"a\":{\"b\":1,\"c\":2},\"a.b\":3}\n{\"a\":null}\n";
    let rows = read(&piped(text), &ReadOptions::default(), &["a.b", "a.c"], &[]).rows;
    assert_eq!(
        rows.into_iter().map(|row| row.numbers).collect::<Vec<_>>(),
        [[Some(3.0), Some(2.0)], [None, None]]
    );
}
