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
    assert!(notes(&[("all", &rows)]).contains(&LargeMisses));
    assert_eq!(notes(&[("all", &Rows::new(&[10.0, 50.0, 90.0], &[10.0, 50.0, 99.0]))]), []);
}

#[test]
fn single_rows_that_make_the_mape_or_leave_a_metric_undefined() {
    let mut rows =
        Rows::from_fn(5000, |row| ((50 + row * 37 % 101) as f64, (48 + row * 37 % 101 + row % 5) as f64));
    (rows.actual[3333], rows.predicted[3333]) = (0.001, 2.0);
    (rows.actual[7], rows.predicted[7], rows.actual[4000], rows.predicted[4000]) = (1.0, -1.0, -2.0, -2.0);
    let notes = report(settings(&["rmsle"]), &[("all", &rows)]).notes;
    assert_eq!(notes.iter().map(|note| note.kind).collect::<Vec<_>>(), [OneRowMape, OutsideDomain]);
    assert_mentions(&notes[0].message, "actual of 0.001000 and a prediction of 2.000, makes 97% of the MAPE");
    assert_mentions(&notes[1].message, "2 of 5,000 rows have too low an actual or prediction for RMSLE");
}

#[test]
fn one_of_many_regions_has_a_higher_error_rather_than_a_model_that_learned_its_rows() {
    let worse = Rows::model(&mut Rng(2), 100, 5.0, |rng| 3.0 * rng.normal());
    let message = |name| {
        report(settings(&[]), &[("train", &sound()), (name, &worse), ("west", &sound())])
            .verdicts
            .remove(0)
            .message
    };
    assert_mentions(&message("test"), "learned its training rows");
    assert_mentions(&message("east"), "The error is higher there");
}

#[test]
fn collapsed_groups() {
    let rows = Rows::from_fn(100, |index| (index as f64, if index < 50 { 24.5 } else { 74.5 }));
    let report = report(Settings { residuals: true, ..settings(&[]) }, &[("all", &rows)]);
    assert_eq!(report.notes.iter().map(|note| note.kind).collect::<Vec<_>>(), [CollapsedBins]);
}
