//! The order of a report's sets, and its notes.

use regscore_core::Settings;
use regscore_core::report::NoteKind::{self, *};

use crate::support::{Rng, Rows, assert_mentions, report, settings};

fn sound() -> Rows {
    Rows::model(&mut Rng(1), 100, 5.0, Rng::normal)
}

fn notes(sets: &[(&str, &Rows)]) -> Vec<NoteKind> {
    report(settings(&[]), sets).notes.iter().map(|note| note.kind).collect()
}

#[test]
fn the_training_set_comes_first_and_each_other_has_a_verdict() {
    let rows = sound();
    let report =
        report(settings(&[]), &["(null)", "10", "test", "2", "valid", "train"].map(|name| (name, &rows)));
    let names: Vec<_> = report.results.iter().map(|result| &result.set).collect();
    assert_eq!(names, ["train", "valid", "test", "2", "10", "(null)"]);
    assert_eq!(report.verdicts.iter().map(|verdict| &verdict.set).collect::<Vec<_>>(), names[1..]);
    assert_eq!(report.notes, []);
}

#[test]
fn missing_sets() {
    assert_eq!(notes(&[("train", &sound()), ("test", &Rows::new(&[], &[]))]), [EmptySet, TrainOnly]);
    assert_eq!(notes(&[("a", &sound()), ("b", &sound())]), [NoTrainingSet]);
}

#[test]
fn identical_columns_are_pointed_out_except_in_training() {
    let copy = Rows::new(&[1.0, 2.0], &[1.0, 2.0]);
    assert_eq!(notes(&[("all", &copy)]), [Identical]);
    assert_eq!(notes(&[("train", &copy), ("test", &copy)]), [Identical]);
    assert_eq!(notes(&[("train", &copy), ("test", &sound())]), []);
}

#[test]
fn a_negative_r2_is_explained_on_any_number_of_rows() {
    for (predicted, words) in
        [(4.0, "do better (RMSE 1.000 against 2.236)"), (2.001, "do as well (RMSE 1.000)")]
    {
        let report = report(settings(&[]), &[("all", &Rows::new(&[1.0, 3.0], &[predicted; 2]))]);
        assert_eq!(report.notes[0].kind, NegativeR2);
        assert_mentions(&report.notes[0].message, words);
    }
}

#[test]
fn large_misses() {
    let mut rows = sound();
    rows.predicted[0] += 25.0;
    assert_eq!(notes(&[("all", &rows)]), [LargeMisses]);
}

#[test]
fn collapsed_groups() {
    let rows = Rows::from_fn(100, |index| (index as f64, if index < 50 { 24.5 } else { 74.5 }));
    let report = report(Settings { residuals: true, ..settings(&[]) }, &[("all", &rows)]);
    assert_eq!(report.notes.iter().map(|note| note.kind).collect::<Vec<_>>(), [CollapsedBins]);
}
