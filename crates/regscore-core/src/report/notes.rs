//! What is worth knowing and is not a finding.

use serde::Serialize;

use super::{Report, ResultId, SetResult};
use crate::diagnostics::thresholds::{FEW_DECIDING_ROWS, GROUPS, HEAVY_KURTOSIS, LARGE_MISS_RATIO};
use crate::diagnostics::{FindingKind, Subject, VerdictKind, keyed_enum};
use crate::wording::{count, counted, level_percent, listed, percent, significant, times};
use crate::{ModelState, Opt, State, Undefined, say};

keyed_enum! {
    NoteKind {
        EmptySet = ("empty_set", "Empty set"),
        EmptyFile = ("empty_file", "Empty file"),
        NotInEveryState = ("not_in_every_state", "Not in every state"),
        OtherRows = ("other_rows", "Other rows"),
        PooledModels = ("pooled_models", "Pooled models"),
        DependentRows = ("dependent_rows", "Dependent rows"),
        AssumedIndependent = ("assumed_independent", "Assumed independent"),
        Unpaired = ("unpaired", "Unpaired"),
        TrainOnly = ("train_only", "Training rows only"),
        NoTrainingSet = ("no_training_set", "No training set"),
        Identical = ("identical", "Identical columns"),
        NegativeR2 = ("negative_r2", "Negative R²"),
        LargeMisses = ("large_misses", "Large misses"),
        OneRowMape = ("one_row_mape", "One row makes the MAPE"),
        OutsideDomain = ("outside_domain", "Outside the domain"),
        CollapsedBins = ("collapsed_bins", "Few distinct predictions"),
        PartialSearch = ("partial_search", "Partial search"),
        QuantileColumns = ("quantile_columns", "Quantile columns"),
        NoPointPrediction = ("no_point_prediction", "No point prediction"),
    }
}

impl NoteKind {
    /// Whether it tells of input that the report leaves out, or that makes its figures doubtful.
    pub fn is_warning(self) -> bool {
        matches!(
            self,
            Self::EmptySet | Self::EmptyFile | Self::NotInEveryState | Self::OtherRows | Self::PooledModels
        )
    }
}

/// No gate can fail on one.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Note {
    pub kind: NoteKind,
    /// Whole sentences that name the set and, among several, the model.
    pub message: String,
    /// The one result that it is about, if any.
    #[serde(skip)]
    pub result: Option<ResultId>,
}

impl Note {
    pub fn new(kind: NoteKind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into(), result: None }
    }
}

pub(super) fn of(report: &Report, state: &State, subjects: &[Vec<Subject<'_>>]) -> Vec<Note> {
    let mut notes = Vec::new();
    for name in &report.empty_sets {
        let skipped =
            state.sets.iter().filter(|set| set.name == *name).map(|set| set.models[0].skipped).sum();
        let message =
            format!("{name} is left out: it has no row to score ({} skipped).", counted(skipped, "row"));
        notes.push(Note::new(NoteKind::EmptySet, message));
    }
    match (&report.training_set, report.sets().count()) {
        (Some(_), 1) => {
            let message = "These are training rows, which say nothing of how the model does on new data. Add a test set.";
            notes.push(Note::new(NoteKind::TrainOnly, message));
        }
        (None, 2..) => {
            let advice = say!(
                "There is no verdict, since no set is called train. Name the training set with ",
                Opt::TrainValue,
                "."
            );
            notes.push(Note::new(NoteKind::NoTrainingSet, advice.spelled(report.options.spelling)));
        }
        _ => {}
    }
    notes.extend(on_dependence(report));
    notes.extend(on_baseline_rows(report).or_else(|| on_pairing(report)));
    for (result, subject) in report.results.iter().zip(subjects.iter().flatten()) {
        let known = notes.len();
        match subject.own_level().filter(|&level| level != 0.5) {
            None => on_result(report, result, &mut notes),
            Some(_) if result.id.set > 0 => {}
            Some(level) => notes.push(Note::new(NoteKind::NoPointPrediction, format!(
                "There is no point prediction or median, so MAE, R² and the like are of {}, which is meant to be above {}% of the actuals. Go by its pinball loss.",
                result.predicted, level_percent(level)
            ))),
        }
        on_single_rows(report, result, subject, &mut notes);
        notes[known..].iter_mut().for_each(|note| note.result = Some(result.id));
    }
    notes
}

/// One for the whole report, on the held-out result whose rows are worth least.
fn on_dependence(report: &Report) -> Option<Note> {
    let told = || report.results.iter().rev().filter(|result| result.estimates.has_enough_rows());
    if told().any(|result| result.uncertainty.method == "assumed_independent") {
        let message =
            "The intervals assume independent rows, since a state of version 1 keeps nothing of their order.";
        return Some(Note::new(NoteKind::AssumedIndependent, message));
    }
    let worth = |result: &&SetResult| {
        let is_training = report.training_set.as_ref() == Some(&result.set);
        result.uncertainty.independent_rows / result.rows as f64 + f64::from(is_training)
    };
    // Among many models, one or another seems dependent by chance.
    let winners = report.winners();
    let dependent = told().filter(|result| {
        result.uncertainty.method != "independent"
            && (report.ranking.is_empty() || winners.contains(&result.id))
    });
    let result = dependent.min_by(|a, b| worth(a).total_cmp(&worth(b)))?;
    let of_set = if report.sets().count() > 1 { format!(" of {}", result.set) } else { String::new() };
    let worth = format!(
        "the {} rows{of_set} are worth about {} independent ones",
        count(result.rows),
        count(result.uncertainty.independent_rows.max(1.0) as u64)
    );
    let advice = match &result.uncertainty.groups[..] {
        [] => say!(
            format!("The intervals allow for neighbours being alike: {worth}. "),
            Opt::Group.with_placeholder("COLUMN"),
            " or ",
            Opt::Independent,
            " is more exact."
        ),
        groups if result.estimates.ln_mae_error.degrees < 8.0 => say!(
            format!(
                "The intervals allow for groups by {}, and are wide since there are few. ",
                listed(groups, 4)
            ),
            Opt::Independent,
            " takes each row by itself."
        ),
        groups => say!(format!("The intervals allow for groups by {}: {worth}.", listed(groups, 4))),
    };
    Some(Note::new(NoteKind::DependentRows, advice.spelled(report.options.spelling)))
}

fn on_baseline_rows(report: &Report) -> Option<Note> {
    let result = report
        .held_out()
        .flatten()
        .find(|result| report.earlier.is_some() && report.has_other_rows_than_baseline(result))?;
    let message = format!(
        "The baseline has other rows{}: {} against {} here. So the test is unpaired, and easier rows may pass for a better model.",
        place(report, result),
        count(report.baseline_of(result)?.1.rows),
        count(result.rows),
    );
    Some(Note::new(NoteKind::OtherRows, message))
}

fn on_pairing(report: &Report) -> Option<Note> {
    let rankings = report.held_out_rankings();
    let among_models = rankings.flat_map(|ranking| &ranking.models).any(|model| model.paired == Some(false));
    let mut comparisons = report.comparisons.iter().filter(|comparison| report.is_held_out(&comparison.set));
    let advice = if among_models && report.settings.ids.is_empty() && report.settings.model_column.is_some() {
        say!(
            "The models are compared unpaired, which can miss a small gap. Pair their rows with ",
            Opt::On.with_placeholder("ID"),
            "."
        )
    } else if among_models {
        say!(
            "Some models are compared unpaired, since their rows can't be matched, which can miss a small gap."
        )
    } else if comparisons.any(|comparison| comparison.interval.is_some() && !comparison.paired) {
        say!(
            "The baseline is compared unpaired, which can miss a small change. If it has the same rows, give both runs ",
            Opt::On.with_placeholder("ID"),
            "."
        )
    } else {
        return None;
    };
    Some(Note::new(NoteKind::Unpaired, advice.spelled(report.options.spelling)))
}

/// Rows that decide a metric, or leave it undefined.
fn on_single_rows(report: &Report, result: &SetResult, subject: &Subject<'_>, notes: &mut Vec<Note>) {
    let (on, ModelState { largest_relative: row, losses, summary, .. }) =
        (place(report, result), subject.model());
    let share = row.term / summary.moments.relative_error.value();
    if share > 0.5 && result.estimates.has_enough_rows() {
        let others =
            (summary.moments.relative_error.value() - row.term) / summary.moments.nonzero_weight.value();
        let message = format!(
            "One row, with an actual of {} and a prediction of {}, makes {} of the MAPE{on}; the rest add {}. WAPE is steadier.",
            significant(row.actual, 4),
            significant(row.predicted, 4),
            percent(share, 2),
            percent(others.max(0.0), 3),
        );
        notes.push(Note::new(NoteKind::OneRowMape, message));
    }
    for sum in losses.iter().filter(|sum| sum.mean(&summary.moments) == Err(Undefined::OutsideDomain)) {
        let metrics =
            report.settings.metrics.iter().filter(|optional| optional.formula.loss() == Some(sum.loss));
        let message = format!(
            "{}{} of {}{on} {} too low an actual or prediction for {}.",
            if subject.has_stretches() { "" } else { "At least " },
            count(sum.outside_domain),
            counted(result.rows, "row"),
            if sum.outside_domain == 1 { "has" } else { "have" },
            listed(metrics.map(|optional| &optional.metric.label), 4),
        );
        notes.push(Note::new(NoteKind::OutsideDomain, message));
    }
}

/// ` for MODEL on SET`, less the parts that go without saying.
fn place(report: &Report, result: &SetResult) -> String {
    match (report.sets().count(), report.settings.models.len()) {
        (1, 1) => String::new(),
        (1, _) => format!(" for {}", result.predicted),
        (_, 1) => format!(" on {}", result.set),
        _ => format!(" for {} on {}", result.predicted, result.set),
    }
}

fn on_result(report: &Report, result: &SetResult, notes: &mut Vec<Note>) {
    let (on, set) = (place(report, result), &result.estimates);
    // An exact fit of the training rows is the verdict's to explain, and `no_gap` says this itself.
    let is_told = match report.verdict_on(result) {
        Some(verdict) => verdict.kind == VerdictKind::NoGap,
        None => !report.verdicts.is_empty(),
    };
    if set.mae == 0.0 && !is_told {
        let message = format!(
            "Every prediction{on} equals its actual. Check that one column is not a copy of the other."
        );
        notes.push(Note::new(NoteKind::Identical, message));
    }
    if set.r2() < 0.0 && !result.findings.iter().any(|finding| finding.kind == FindingKind::WorseThanMean) {
        let [mean, model] = [set.actual_sd, set.rmse].map(|rmse| significant(rmse, 4));
        let outcome = if mean == model {
            format!("as well (RMSE {mean})")
        } else {
            format!("better (RMSE {mean} against {model})")
        };
        let message = format!("R² is negative{on}: always predicting the set's mean would do {outcome}.");
        notes.push(Note::new(NoteKind::NegativeR2, message));
    }
    // One set's note is enough, and the training set's matters least.
    let is_last = report.results.last().is_some_and(|last| last.set == result.set);
    let is_explained = result.residuals.is_some() && set.has_enough_rows();
    let few_decide = set.kurtosis >= HEAVY_KURTOSIS && set.effective_rows / set.kurtosis <= FEW_DECIDING_ROWS;
    let is_told = result.findings.iter().any(|finding| finding.kind == FindingKind::Outliers);
    if (few_decide || (set.rmse / set.mae >= LARGE_MISS_RATIO && !is_explained))
        && set.has_enough_rows()
        && is_last
        && !is_told
    {
        let meaning = if few_decide {
            "a few rows decide it, so trust the MAE's interval more"
        } else {
            "some errors are far larger than the rest"
        };
        let advice = say!(
            format!("RMSE is {} MAE{on}: {meaning}. See them with ", times(set.rmse / set.mae)),
            Opt::Worst.with_number(10),
            "."
        );
        notes.push(Note::new(NoteKind::LargeMisses, advice.spelled(report.options.spelling)));
    }
    if is_explained
        && result.residuals.as_ref().is_some_and(|residuals| residuals.bins.len() < *GROUPS.start())
    {
        let message =
            format!("The predictions{on} fall into fewer than three groups, too few to look for a curve.");
        notes.push(Note::new(NoteKind::CollapsedBins, message));
    }
}
