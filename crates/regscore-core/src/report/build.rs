//! From a state to its report.

use super::lineup::Lineup;
use super::{
    Measurement, Quantile, QuantileScores, Recipe, Report, ReportOptions, Residuals, SetResult, Uncertainty,
    notes, segments,
};
use crate::accumulators::Bin;
use crate::diagnostics::thresholds::{GROUPS, ROWS_A_GROUP};
use crate::diagnostics::{
    Estimates, Finding, FindingKind, Overlap, Subject, judge, miscalibration, overall_findings,
    residual_findings,
};
use crate::metrics::DEFAULT_METRICS;
use crate::sets::is_set_word;
use crate::{ModelState, Settings, State};

const QUANTILES: [f64; 7] = [0.01, 0.05, 0.25, 0.5, 0.75, 0.95, 0.99];

impl Report {
    /// Sets with no row to score are left out, with a note.
    pub fn new(state: &State, options: &ReportOptions) -> Self {
        let lineup = Lineup::new(state);
        let subjects = lineup.subjects(options.is_independent);
        let mut report = Report {
            settings: Settings { models: lineup.models.clone(), ..state.settings.clone() },
            options: options.clone(),
            inputs: state.inputs.iter().map(|input| input.name.clone()).collect(),
            training_set: state.training_set().map(String::from),
            empty_sets: lineup.empty_sets.iter().map(ToString::to_string).collect(),
            results: Vec::new(),
            verdicts: Vec::new(),
            ranking: Vec::new(),
            comparisons: Vec::new(),
            earlier: None,
            explanation: None,
            filtered: state.filtered,
            unmatched: state.unmatched,
            gates: Vec::new(),
            notes: Vec::new(),
        };
        for (set, of_set) in lineup.sets.iter().zip(&subjects) {
            let training = state.training_set().filter(|training| training != set);
            let overlap = training.map_or(Vec::new(), |training| overlap(state, set, training));
            for subject in of_set {
                let mut result = SetResult { overlap: overlap.clone(), ..result(subject, options) };
                if let Some(training) = training {
                    result.findings.extend(overlap.iter().filter_map(|overlap| overlap.finding(training)));
                    let is_one_of_many = subjects.len() > 2 && !is_set_word(set);
                    report.verdicts.push(judge(
                        &subjects[0][subject.id.model],
                        subject,
                        is_one_of_many,
                        options.spelling,
                    ));
                }
                report.results.push(result);
            }
        }
        report.add_contest(&subjects);
        report.notes = notes::of(&report, state, &subjects);
        report
    }
}

fn overlap(state: &State, set: &str, training: &str) -> Vec<Overlap> {
    let Some((own, training)) = state.group_keys.get(set).zip(state.group_keys.get(training)) else {
        return Vec::new();
    };
    let groups = state.settings.groups.iter().zip(own.iter().zip(training));
    let kept = groups.filter(|(group, _)| group.keeps_keys);
    kept.map(|(group, (own, training))| Overlap::new(&group.column, own.shared_with(training))).collect()
}

/// With `is_narrow`, as if the rows were independent.
fn findings(
    subject: &Subject<'_>,
    is_narrow: bool,
    (residuals, quantiles): (Option<&Residuals>, Option<&QuantileScores>),
    options: &ReportOptions,
) -> Vec<Finding> {
    let estimates = if is_narrow { &subject.narrow_estimates } else { &subject.estimates };
    if !estimates.has_enough_rows() {
        return Vec::new();
    }
    let mut findings = overall_findings(estimates);
    if let Some(Residuals { fine_bins, bins, .. }) = residuals {
        let (moments, both) = (&subject.model().summary.moments, [&subject.narrow_estimates, estimates]);
        findings.extend(residual_findings(moments, both, fine_bins, bins, options.spelling));
    }
    // A quantile is meant to miss the mean, and any but the median is no point prediction at all.
    match subject.own_level() {
        None => {}
        Some(0.5) => findings.retain(|finding| finding.kind != FindingKind::Bias),
        Some(_) => findings.clear(),
    }
    if let Some(scores) = quantiles {
        let are_swapped = 2 * scores.crossed > subject.model().rows();
        findings.extend(miscalibration(&scores.promises(subject, is_narrow), are_swapped));
    }
    findings
}

fn uncertainty(subject: &Subject<'_>) -> Uncertainty {
    let independent_rows = subject.estimates.independent_rows(&subject.narrow_estimates);
    let groups: Vec<_> = subject.dependence.groups.iter().map(|(column, _)| column.to_string()).collect();
    let method = if !groups.is_empty() {
        "groups"
    } else if independent_rows < subject.estimates.effective_rows {
        "stretches"
    } else if subject.assumes_independence() {
        "assumed_independent"
    } else {
        "independent"
    };
    let order_matters = subject.dependence.stretches.is_some();
    Uncertainty { method, groups, independent_rows: independent_rows.round(), order_matters }
}

fn result(subject: &Subject<'_>, options: &ReportOptions) -> SetResult {
    let (Subject { id, settings, set, estimates, .. }, model) = (subject, subject.model());
    let moments = &model.summary.moments;
    let features = options.features.get(id.model).or(options.features.first()).copied();
    let residuals = residuals(model, estimates);
    let quantiles = QuantileScores::of(subject);
    let [findings, mut suspected] = [false, true]
        .map(|is_narrow| findings(subject, is_narrow, (residuals.as_ref(), quantiles.as_ref()), options));
    suspected.retain(|suspect| findings.iter().all(|found| found.kind != suspect.kind));
    let mut segments = segments::of(set, subject.column);
    let mut measurements = measurements(settings, model, estimates, features);
    if !settings.by.is_empty() {
        segments::average(&mut measurements, &segments);
        segments::sort(&mut segments);
    }
    SetResult {
        id: *id,
        place: (set.key(), subject.column),
        set: set.name.clone(),
        actual: subject.names.actual.clone(),
        predicted: subject.names.predicted.clone(),
        rows: moments.rows(),
        skipped: model.skipped,
        zero_actuals: moments.zero_actuals(),
        measurements,
        quantiles,
        own_level: subject.own_level(),
        estimates: *estimates,
        uncertainty: uncertainty(subject),
        findings,
        suspected: suspected.into_iter().map(|finding| finding.kind).collect(),
        overlap: Vec::new(),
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

    for optional in &settings.metrics {
        measurements.push(Measurement {
            metric: optional.metric.clone(),
            value: model.value(optional.formula),
            interval: None,
            approximate: model.is_approximate(optional.formula),
            segment_average: None,
            recipe: Recipe::Optional(optional.formula),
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
