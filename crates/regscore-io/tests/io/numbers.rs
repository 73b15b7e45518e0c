//! Spellings of numbers, and the decimal mark.

use regscore_io::{DecimalMark, ReadOptions};

use crate::files::{assert_error, assert_pairs, assert_refused, read_pairs};
use crate::reading::Outcome;

fn cell(text: &str, mark: DecimalMark) -> Outcome {
    read_pairs(format!("y;p\n{text};0\n"), &ReadOptions { decimal: Some(mark), ..ReadOptions::default() })
}

#[test]
fn spellings_have_their_exact_values() {
    let with_point = [
        ("1e+05", 1e5),
        ("1E-3", 0.001),
        ("+7", 7.0),
        (".5", 0.5),
        ("5.", 5.0),
        ("007", 7.0),
        ("  2.5 ", 2.5),
        ("\"2.5\"", 2.5),
        ("−3.5", -3.5),
        ("1,234,567.25", 1_234_567.25),
        ("1 234.5", 1234.5),
        ("1'234.5", 1234.5),
        ("1\u{202f}234", 1234.0),
        ("[2.5]", 2.5),
        ("0.30000000000000004", 0.1 + 0.2),
        ("9007199254740993", 9_007_199_254_740_992.0),
        ("4.9e-324", 5e-324),
        ("0.1000000000000000055511151231257827021181583404541015625", 0.1),
        ("-Inf", f64::NEG_INFINITY),
        ("1e999", f64::INFINITY),
    ];
    for (text, value) in with_point {
        let swapped: String = text
            .chars()
            .map(|symbol| match symbol {
                '.' => ',',
                ',' => '.',
                other => other,
            })
            .collect();
        assert_eq!(cell(text, DecimalMark::Point).rows[0].numbers[0], Some(value), "{text}");
        if !text.starts_with('[') {
            assert_eq!(cell(&swapped, DecimalMark::Comma).rows[0].numbers[0], Some(value), "{swapped}");
        }
    }
}

#[test]
fn usual_spellings_of_missing_are_missing() {
    for text in
        ["", " ", "\"\"", "NA", "n/a", "#N/A", "<NA>", "NaN", "-nan", "NULL", "None", "\\N", "missing"]
    {
        assert_eq!(cell(text, DecimalMark::Point).rows[0].numbers[0], None, "{text}");
    }
}

#[test]
fn near_numbers_are_refused() {
    for text in [
        "12kg", "$5", "5%", "(5)", "5-", "--5", "1.2.3", "1,23.4", "12 34", "0x1F", "1_000", "1e", "-", ".",
        "true", "#DIV/0!",
    ] {
        assert_error(
            &cell(text, DecimalMark::Point),
            &format!("line 2 (row 1), column \"y\": {text:?} is not a number"),
        );
    }
}

#[test]
fn a_list_of_two_is_never_one_number() {
    for text in ["[1,2]", "[100 200]", "[1,234]", "[]"] {
        assert_refused(format!("y;p\n{text};0\n"), "is not a list of exactly one number");
    }
}

#[test]
fn any_cell_that_reads_one_way_settles_the_mark() {
    assert_pairs("y;p\n2,288;1.000\n3;0,5\n", &[[2.288, 1000.0], [3.0, 0.5]]);
    assert_pairs("y;p\n2,288;1.000\n3;0.5\n", &[[2288.0, 1.0], [3.0, 0.5]]);
    assert_pairs("y\tp\n56\t56.210\n", &[[56.0, 56.21]]);
    assert_pairs("y;p;unused\n1.25;2;0,5\n", &[[1.25, 2.0]]);
}

#[test]
fn a_mark_in_doubt_or_contradicted_is_refused() {
    assert_refused("y;p\n1.200;950\n", "\"1.200\" may be 1.2 or 1200");
    assert_refused("y;p\n2,288;1\n", "\"2,288\" may be 2288 or 2.288\nSay which with .decimal");
    assert_refused(
        "y;p\n1,5;2\n3;4.25\n",
        "line 3 (row 2), column \"p\": \"4.25\" is not a number where the decimal mark is ','",
    );
    assert_refused("{\"y\":\"1,5\",\"p\":2}", "has a decimal comma");
}

#[test]
fn a_fraction_after_many_whole_numbers_keeps_its_digits() {
    let text = format!("y,p\n{}1.4,2\n", "100000,200000\n".repeat(30_000));
    let outcome = crate::reading::read(&crate::reading::piped(text), &ReadOptions::default(), &["y"], &[]);
    assert_eq!(outcome.rows[30_000].numbers, [Some(1.4)]);
}
