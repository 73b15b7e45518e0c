//! From a state to its report.

use super::{
    Measurement, Quantile, Recipe, Report, ReportOptions, Residuals, ResultId, SetResult, notes, segments,
};
use crate::accumulators::Bin;
use crate::diagnostics::thresholds::{GROUPS, ROWS_A_GROUP};
use crate::diagnostics::{Estimates, Subject, compare, judge, overall_findings, residual_findings};
use crate::metrics::{DEFAULT_METRICS, Formula};
use crate::sets::report_order;
use crate::{ModelState, SetState, Settings, State};

const QUANTILES: [f64; 7] = [0.01, 0.05, 0.25, 0.5, 0.75, 0.95, 0.99];

impl Report {
    /// Sets with no row to score are left out, with a note.
    pub fn new(state: &State, options: &ReportOptions) -> Self {
        let training_set = state.training_set();
        let (mut sets, empty): (Vec<_>, Vec<_>) = state.sets.iter().partition(|set| set.rows() > 0);
        sets.sort_by_key(|set| (Some(&*set.name) != training_set, report_order(&set.name)));
        let mut report = Report {
            settings: state.settings.clone(),
            options: options.clone(),
            inputs: state.inputs.iter().map(|input| input.name.clone()).collect(),
            training_set: training_set.map(String::from),
            empty_sets: empty.iter().map(|set| set.name.clone()).collect(),
            results: Vec::new(),
            verdicts: Vec::new(),
            comparisons: Vec::new(),
            filtered: state.filtered,
            unmatched: state.unmatched,
            gates: Vec::new(),
            notes: Vec::new(),
        };
        for (place, set) in sets.iter().enumerate() {
            let of_model = |model| result(&state.settings, set, ResultId { set: place, model }, options);
            let results: Vec<_> = (0..set.models.len()).map(of_model).collect();
            for (baseline, challenger, paired) in &set.pairs {
                let summary = &set.models[*baseline].summary;
                let (baseline, challenger) = (&subject(&results[*baseline]), &subject(&results[*challenger]));
                report.comparisons.extend(compare(baseline, challenger, summary, paired, options.margin));
            }
            for result in &results {
                if let Some(training) = report.training_result(result) {
                    report.verdicts.push(judge(&subject(training), &subject(result), options.spelling));
                }
            }
            report.results.extend(results);
        }
        report.notes = notes::of(&report, &empty);
        report
    }
}

fn subject(SetResult { id, set, actual, predicted, rows, estimates, .. }: &SetResult) -> Subject {
    Subject {
        id: *id,
        set: set.clone(),
        actual: actual.clone(),
        predicted: predicted.clone(),
        rows: *rows,
        estimates: *estimates,
    }
}

fn result(settings: &Settings, set: &SetState, id: ResultId, options: &ReportOptions) -> SetResult {
    let model = &set.models[id.model];
    let moments = &model.summary.moments;
    let features = options.features.get(id.model).or(options.features.first()).copied();
    let estimates = Estimates::new(&model.summary);
    let residuals = residuals(model, &estimates);

    let mut findings = Vec::new();
    if estimates.has_enough_rows() {
        findings = overall_findings(&estimates);
        if let Some(Residuals { fine_bins, bins, .. }) = &residuals {
            findings.extend(residual_findings(moments, &estimates, fine_bins, bins, options.spelling));
        }
    }
    let segments = segments::of(settings, set, id.model);
    let mut measurements = measurements(settings, model, &estimates, features);
    if !settings.by.is_empty() {
        for measured in &mut measurements {
            measured.segment_average = Some(measured.average_over(&segments));
        }
    }
    SetResult {
        id,
        set: set.name.clone(),
        actual: settings.models[id.model].actual.clone(),
        predicted: settings.models[id.model].predicted.clone(),
        rows: moments.rows(),
        skipped: model.skipped,
        zero_actuals: moments.zero_actuals(),
        measurements,
        estimates,
        findings,
        residuals,
        density: model.grid.as_ref().map(|grid| grid.density()),
        worst: model.worst.rows(),
        segments,
    }
}

fn measurements(
    settings: &Settings,
    model: &ModelState,
    estimates: &Estimates,
    features: Option<u64>,
) -> Vec<Measurement> {
    let mut measurements = Vec::new();
    for default in &DEFAULT_METRICS {
        let Some(value) = (default.formula)(&model.summary.moments, features) else { continue };
        measurements.push(Measurement {
            metric: default.metric.clone(),
            value,
            interval: estimates.interval(&default.metric.key),
            approximate: false,
            segment_average: None,
            recipe: Recipe::Default { formula: default.formula, features },
        });
    }
    let has_sketch = model.median.as_ref().is_some_and(|median| !median.is_exact());
    for (index, optional) in settings.metrics.iter().enumerate() {
        measurements.push(Measurement {
            metric: optional.metric.clone(),
            value: model.value(optional.formula),
            interval: None,
            approximate: optional.formula == Formula::MedianError && has_sketch,
            segment_average: None,
            recipe: Recipe::Optional(index),
        });
    }
    measurements
}

fn residuals(model: &ModelState, estimates: &Estimates) -> Option<Residuals> {
    let fine_bins = model.bins.as_ref()?.bins();
    let distribution = model.histogram.as_ref()?.distribution();
    let groups =
        ((estimates.effective_rows.round() / ROWS_A_GROUP) as usize).clamp(*GROUPS.start(), *GROUPS.end());
    let quantile = |&share: &f64| Quantile { share, residual: distribution.quantile(share) };
    Some(Residuals {
        bins: Bin::group(&fine_bins, groups),
        quantiles: QUANTILES.iter().map(quantile).collect(),
        fine_bins,
        distribution,
    })
}
