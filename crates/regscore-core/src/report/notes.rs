//! What is worth knowing and is not a finding.

use serde::Serialize;

use super::{Report, SetResult};
use crate::diagnostics::thresholds::{GROUPS, OUTLIER_RATIO};
use crate::diagnostics::{FindingKind, VerdictKind, keyed_enum};
use crate::wording::{counted, significant, times};
use crate::{Opt, SetState, say};

keyed_enum! {
    NoteKind {
        EmptySet = ("empty_set", "Empty set"),
        EmptyFile = ("empty_file", "Empty file"),
        NotInEveryState = ("not_in_every_state", "Not in every state"),
        TrainOnly = ("train_only", "Training rows only"),
        NoTrainingSet = ("no_training_set", "No training set"),
        Identical = ("identical", "Identical columns"),
        NegativeR2 = ("negative_r2", "Negative R²"),
        LargeMisses = ("large_misses", "Large misses"),
        CollapsedBins = ("collapsed_bins", "Few distinct predictions"),
    }
}

impl NoteKind {
    /// Whether it tells of input that the report leaves out.
    pub fn is_warning(self) -> bool {
        matches!(self, Self::EmptySet | Self::EmptyFile | Self::NotInEveryState)
    }
}

/// No gate can fail on one.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Note {
    pub kind: NoteKind,
    /// Whole sentences that name the set and, among several, the model.
    pub message: String,
}

pub(super) fn of(report: &Report, empty_sets: &[&SetState]) -> Vec<Note> {
    let mut notes = Vec::new();
    for set in empty_sets {
        let skipped = counted(set.models[0].skipped, "row");
        let message = format!("{} is left out: it has no row to score ({skipped} skipped).", set.name);
        notes.push(Note { kind: NoteKind::EmptySet, message });
    }
    match (&report.training_set, report.sets().count()) {
        (Some(_), 1) => {
            let message = "These are training rows, which say nothing of how the model does on new data. Add a test set.";
            notes.push(Note { kind: NoteKind::TrainOnly, message: message.into() });
        }
        (None, 2..) => {
            let advice = say!(
                "There is no verdict, since no set is called train. Name the training set with ",
                Opt::TrainValue,
                "."
            );
            notes.push(Note {
                kind: NoteKind::NoTrainingSet,
                message: advice.spelled(report.options.spelling),
            });
        }
        _ => {}
    }
    for result in &report.results {
        on_result(report, result, &mut notes);
    }
    notes
}

fn on_result(report: &Report, result: &SetResult, notes: &mut Vec<Note>) {
    let on = match (report.sets().count(), report.settings.models.len()) {
        (1, 1) => String::new(),
        (1, _) => format!(" for {}", result.predicted),
        (_, 1) => format!(" on {}", result.set),
        _ => format!(" for {} on {}", result.predicted, result.set),
    };
    let set = &result.estimates;
    // An exact fit of the training rows is the verdict's to explain, and `no_gap` says this itself.
    let is_told = match report.verdict_on(result) {
        Some(verdict) => verdict.kind == VerdictKind::NoGap,
        None => !report.verdicts.is_empty(),
    };
    if set.mae == 0.0 && !is_told {
        let message = format!(
            "Every prediction{on} equals its actual. Check that one column is not a copy of the other."
        );
        notes.push(Note { kind: NoteKind::Identical, message });
    }
    if set.r2() < 0.0 && !result.findings.iter().any(|finding| finding.kind == FindingKind::WorseThanMean) {
        let [mean, model] = [set.actual_sd, set.rmse].map(|rmse| significant(rmse, 4));
        let outcome = if mean == model {
            format!("as well (RMSE {mean})")
        } else {
            format!("better (RMSE {mean} against {model})")
        };
        let message = format!("R² is negative{on}: always predicting the set's mean would do {outcome}.");
        notes.push(Note { kind: NoteKind::NegativeR2, message });
    }
    // One set's note is enough, and the training set's matters least.
    let is_last = report.results.last().is_some_and(|last| last.set == result.set);
    let is_explained = result.residuals.is_some() && set.has_enough_rows();
    if set.rmse / set.mae >= OUTLIER_RATIO && is_last && !is_explained {
        let advice = say!(
            format!(
                "RMSE is {} MAE{on}, so some errors are far larger than the rest. Look with ",
                times(set.rmse / set.mae)
            ),
            Opt::Worst.with_number(10),
            " and ",
            Opt::Residuals,
            "."
        );
        notes.push(Note { kind: NoteKind::LargeMisses, message: advice.spelled(report.options.spelling) });
    }
    if is_explained
        && result.residuals.as_ref().is_some_and(|residuals| residuals.bins.len() < *GROUPS.start())
    {
        let message =
            format!("The predictions{on} fall into fewer than three groups, too few to look for a curve.");
        notes.push(Note { kind: NoteKind::CollapsedBins, message });
    }
}
