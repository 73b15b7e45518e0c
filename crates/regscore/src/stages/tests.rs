//! The stages on rows that come from no file.

use regscore_core::Filter;
use regscore_io::{Keys, Meaning};

use super::derive::Derive;
use super::filter::Sift;
use super::rows::Rows;
use super::sets::SetSorter;
use crate::plan::{
    Column, Condition, Derivation, KeyId, KeySource, NumberId, NumberSource, Program, Side, Test,
};

fn own<Source>(name: &str, source: Source) -> Column<Source> {
    Column { name: name.into(), source, side: Side::Own }
}

fn condition(test: Test, is_negated: bool) -> Condition {
    Condition {
        filter: Filter { column: String::new(), test: String::new() },
        test,
        is_negated,
        takes_null: false,
        hint: None,
    }
}

fn kept(rows: &Rows<'_>) -> Vec<usize> {
    (0..rows.len).filter(|&row| rows.is_kept(row)).collect()
}

#[test]
fn a_filter_on_a_derived_column_lets_a_fault_through_to_be_reported() {
    let difference =
        NumberSource::Derived(Derivation::Difference { unit: 1.0 }, vec![NumberId(0), NumberId(1)]);
    let program = Program {
        numbers: vec![
            own("a", NumberSource::Read(Meaning::Number)),
            own("b", NumberSource::Read(Meaning::Number)),
            own("a - b", difference),
        ],
        conditions: vec![condition(Test::Within(NumberId(2), vec![[0.0, 1.0]]), false)],
        ..Program::default()
    };
    let (mut derive, mut sift) = (Derive::new(&program, Side::Own, ""), Sift::default());
    let mut rows = Rows::empty(&program, 4);
    rows.numbers[..2]
        .copy_from_slice(&[&[3.0, 3.0, f64::NAN, f64::INFINITY], &[2.0, 1.0, 0.0, f64::INFINITY]]);
    derive.apply(&program, &mut rows);
    sift.apply(&program, &mut rows);
    assert_eq!(kept(&rows), [0, 3]);
    assert_eq!(rows.first_fault(&program).unwrap().0, 3);
}

#[test]
fn a_list_of_any_length_keeps_the_same_rows_and_only_they_make_sets() {
    let name = |index: usize| format!("a long name, number {index}");
    let mut names = Keys::default();
    names.fill(200, |keys, rows| {
        rows.iter_mut().enumerate().for_each(|(row, key)| *key = keys.of_text(name(row % 100).as_bytes()))
    });
    for listed in [1, 3, 60, 99] {
        let program = Program {
            keys: vec![own("name", KeySource::Read)],
            conditions: vec![condition(Test::Among(KeyId(0), (listed..100).map(name).collect()), true)],
            ..Program::default()
        };
        let (mut sift, mut sorter) = (Sift::default(), SetSorter::new(None, None));
        let mut rows = Rows::empty(&program, 200);
        rows.keys[0] = Some(&names);
        sift.apply(&program, &mut rows);
        assert_eq!(kept(&rows), Vec::from_iter((0..listed).chain(100..100 + listed)));
        assert_eq!(
            sorter.sort(&rows, [Some(&names), None], false).is_ok(),
            listed <= regscore_core::MAX_SETS
        );
    }
}
