//! From a state to its report.

use super::{Measurement, Note, NoteKind, Quantile, Report, ReportOptions, Residuals, Segment, SetResult};
use crate::accumulators::Bin;
use crate::diagnostics::thresholds::{GROUPS, OUTLIER_RATIO, ROWS_A_GROUP};
use crate::diagnostics::{
    Estimates, FindingKind, VerdictKind, compare, judge, overall_findings, residual_findings,
};
use crate::metrics::{Formula, default_values};
use crate::wording::{counted, significant, times};
use crate::{ModelState, SetState, Settings, State};

const QUANTILES: [f64; 7] = [0.01, 0.05, 0.25, 0.5, 0.75, 0.95, 0.99];

impl Report {
    /// Sets with no row to score are left out, with a note.
    pub fn new(state: &State, options: &ReportOptions) -> Self {
        let training_set = state.training_set();
        let (mut sets, empty): (Vec<_>, Vec<_>) = state.sets.iter().partition(|set| set.rows() > 0);
        sets.sort_by_key(|set| (Some(&*set.name) != training_set, place(&set.name)));
        let mut report = Report {
            settings: state.settings.clone(),
            options: options.clone(),
            inputs: state.inputs.iter().map(|input| input.name.clone()).collect(),
            training_set: training_set.map(String::from),
            results: Vec::new(),
            verdicts: Vec::new(),
            comparisons: Vec::new(),
            unmatched: state.unmatched,
            gates: Vec::new(),
            notes: Vec::new(),
        };
        for set in &sets {
            let results: Vec<_> =
                (0..set.models.len()).map(|model| result(&state.settings, set, model, options)).collect();
            for (baseline, challenger, paired) in &set.pairs {
                let summary = &set.models[*baseline].summary;
                report.comparisons.extend(compare(
                    &results[*baseline],
                    &results[*challenger],
                    summary,
                    paired,
                    options.margin,
                ));
            }
            if training_set.is_some_and(|training| training != set.name) {
                report
                    .verdicts
                    .extend(report.results.iter().zip(&results).map(|(train, test)| judge(train, test)));
            }
            report.results.extend(results);
        }
        report.notes = report.notes_on_sets(&empty);
        report
            .notes
            .extend(report.results.iter().flat_map(|result| report.notes_on(result)).collect::<Vec<_>>());
        report
    }

    fn notes_on_sets(&self, empty: &[&SetState]) -> Vec<Note> {
        let mut notes = Vec::new();
        for set in empty {
            let message = format!(
                "{} is left out: it has no row to score ({} skipped).",
                set.name,
                counted(set.models[0].skipped, "row")
            );
            notes.push(Note { kind: NoteKind::EmptySet, message });
        }
        match (&self.training_set, self.sets().count()) {
            (Some(_), 1) => notes.push(Note {
                kind: NoteKind::TrainOnly,
                message: "These are training rows, which say nothing of how the model does on new data. Add a test set.".into(),
            }),
            (None, 2..) => notes.push(Note {
                kind: NoteKind::NoTrainingSet,
                message: "There is no verdict, since no set is called train. Name the training set with --train-value.".into(),
            }),
            _ => {}
        }
        notes
    }

    fn notes_on(&self, result: &SetResult) -> Vec<Note> {
        let on = match (self.sets().count(), self.settings.models.len()) {
            (1, 1) => String::new(),
            (1, _) => format!(" for {}", result.predicted),
            (_, 1) => format!(" on {}", result.set),
            _ => format!(" for {} on {}", result.predicted, result.set),
        };
        let set = &result.estimates;
        let found = |kind| result.findings.iter().any(|finding| finding.kind == kind);
        let mut notes = Vec::new();
        // An exact fit of the training rows is the verdict's to explain, and `no_gap` says this itself.
        let told = self.verdicts.iter().any(|verdict| {
            self.training_set.as_ref() == Some(&result.set)
                || (verdict.is_about(result) && verdict.kind == VerdictKind::NoGap)
        });
        if set.mae == 0.0 && !told {
            let message = format!(
                "Every prediction{on} equals its actual. Check that one column is not a copy of the other."
            );
            notes.push(Note { kind: NoteKind::Identical, message });
        }
        if set.r2() < 0.0 && !found(FindingKind::WorseThanMean) {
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
        let is_last = self.results.last().is_some_and(|last| last.set == result.set);
        let explained = result.residuals.is_some() && set.has_enough_rows();
        if set.rmse / set.mae >= OUTLIER_RATIO && is_last && !explained {
            let ratio = times(set.rmse / set.mae);
            let message = format!(
                "RMSE is {ratio} MAE{on}, so some errors are far larger than the rest. Look with --worst 10 and --residuals."
            );
            notes.push(Note { kind: NoteKind::LargeMisses, message });
        }
        if explained
            && result.residuals.as_ref().is_some_and(|residuals| residuals.bins.len() < *GROUPS.start())
        {
            let message = format!(
                "The predictions{on} fall into fewer than three groups, too few to look for a curve."
            );
            notes.push(Note { kind: NoteKind::CollapsedBins, message });
        }
        notes
    }
}

/// Validation before test, then numbers in order, then the rest by name.
fn place(name: &str) -> (usize, u64, &str) {
    const ORDER: [&str; 8] = ["train", "training", "dev", "val", "valid", "validation", "test", "holdout"];
    let rank =
        ORDER.iter().position(|known| *known == name).unwrap_or(ORDER.len() + usize::from(name == "(null)"));
    (rank, name.parse().unwrap_or(u64::MAX), name)
}

fn result(settings: &Settings, set: &SetState, index: usize, options: &ReportOptions) -> SetResult {
    let model = &set.models[index];
    let moments = &model.summary.moments;
    let features = options.features.get(index).or(options.features.first()).copied();
    let estimates = Estimates::new(&model.summary);
    let residuals = residuals(model, &estimates);
    let mut findings = Vec::new();
    if estimates.has_enough_rows() {
        findings = overall_findings(&estimates);
        if let Some(residuals) = &residuals {
            findings.extend(residual_findings(moments, &estimates, &residuals.fine_bins, &residuals.bins));
        }
    }
    let defaults = default_values(moments, features).map(|(metric, value)| Measurement {
        metric: metric.clone(),
        value,
        interval: estimates.interval(&metric.key),
        approximate: false,
    });
    let optional = settings.metrics.iter().map(|optional| Measurement {
        metric: optional.metric.clone(),
        value: model.value(optional.formula),
        interval: None,
        approximate: optional.formula == Formula::MedianError
            && model.median.as_ref().is_some_and(|median| !median.is_exact()),
    });
    SetResult {
        set: set.name.clone(),
        actual: settings.models[index].actual.clone(),
        predicted: settings.models[index].predicted.clone(),
        rows: moments.rows(),
        skipped: model.skipped,
        zero_actuals: moments.zero_actuals(),
        features,
        measurements: defaults.chain(optional).collect(),
        estimates,
        findings,
        residuals,
        density: model.grid.as_ref().map(|grid| grid.density()),
        worst: model.worst.rows(),
        segments: segments(set, index),
    }
}

fn residuals(model: &ModelState, estimates: &Estimates) -> Option<Residuals> {
    let fine_bins = model.bins.as_ref()?.bins();
    let distribution = model.histogram.as_ref()?.distribution();
    let groups =
        ((estimates.effective_rows.round() / ROWS_A_GROUP) as usize).clamp(*GROUPS.start(), *GROUPS.end());
    Some(Residuals {
        bins: Bin::group(&fine_bins, groups),
        quantiles: QUANTILES
            .iter()
            .map(|&share| Quantile { share, residual: distribution.quantile(share) })
            .collect(),
        fine_bins,
        distribution,
    })
}

fn segments(set: &SetState, model: usize) -> Vec<Segment> {
    let total = set.models[model].summary.moments.squared_error.value();
    let entries = set.segments.entries();
    let mut order: Vec<_> = entries
        .iter()
        .filter(|entry| entry.1[model].rows() > 0)
        .map(|entry| (entry.1[model].rmse().unwrap_or(entry.1[model].largest_error), entry))
        .collect();
    order.sort_by(|a, b| b.0.total_cmp(&a.0));
    let segment = |(_, (key, moments)): (f64, &(Vec<_>, Vec<crate::Moments>))| Segment {
        key: key.clone(),
        moments: moments[model].clone(),
        error_share: Some(moments[model].squared_error.value() / total).filter(|share| share.is_finite()),
    };
    order.into_iter().map(segment).collect()
}
