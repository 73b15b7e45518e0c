//! Scans the data and reports on it. What can be refused before the scan is.

use regscore_core::report::{Baseline, Note, NoteKind};
use regscore_core::sets::{POOLED, is_set_word, is_training, set_name};
use regscore_core::{ReportOptions, State};
use regscore_io::{Error, Input, Result};

use super::explain::Search;
use super::output_file::Outputs;
use super::report::{Outcome, check_features, check_rank, conclude, describe, nothing_to_score};
use super::{baseline, pooling};
use crate::exec::Observer;
use crate::plan::Plan;
use crate::request::ScoreOptions;
use crate::scan::Scan;

pub(crate) fn score(options: &ScoreOptions, observer: &dyn Observer) -> Result<Outcome> {
    let outputs = Outputs::check(&options.report, options.all_inputs(), options.all_inputs())?;
    let scan = Scan::plan(options, observer)?;
    let report_options = baseline::resolve(&options.report, &scan.planned().parts)?;
    check_report(options, &report_options, scan.planned())?;
    let segments_are_models = scan.planned().segments_are_models;
    let hints: Vec<_> =
        scan.planned().program.conditions.iter().filter_map(|condition| condition.hint.clone()).collect();

    let quantile_advice = scan.planned().quantile_advice.clone();
    let guessed_its_split = scan.planned().guessed_its_split();

    let mut search = scan.planned().search.as_ref().map(|plan| Search::new(options, observer, plan));

    let scanned = scan.run(observer)?;
    let mut state = scanned.state;
    let was_pooled = guessed_its_split && undo_wrong_split(&mut state);
    if let Some(search) = &mut search {
        search.take_survey(scanned.harvest, was_pooled);
    }
    check_rows(options, &state).map_err(|error| hints.into_iter().fold(error, Error::hint))?;
    let in_columns = pooling::models_in_columns(&mut state);
    let pooled = pooling::models_in_inputs(&state, &scanned.digests, options)?.or(in_columns);
    let mut notes = pooling::as_note_if(segments_are_models, pooled, (&options.report, &state.settings))?;
    let empty_files: Vec<_> =
        options.all_inputs().filter(|input| input.size() == Some(0)).map(Input::name).collect();
    if !empty_files.is_empty() {
        let message = format!("Passed over, with no bytes at all: {}.", describe(empty_files));
        notes.push(Note::new(NoteKind::EmptyFile, message));
    }
    notes.extend(
        quantile_advice
            .map(|advice| Note::new(NoteKind::QuantileColumns, advice.spelled(report_options.spelling))),
    );
    let outcome = conclude(state, &options.report, report_options, (notes, search), outputs)?;
    Ok(Outcome { bytes_read: scanned.bytes_read, rows_read: scanned.rows_read, ..outcome })
}

/// A column that starts with `train` and goes on to `bus` and `ferry` was no column of sets after all.
/// Says whether it was so.
fn undo_wrong_split(state: &mut State) -> bool {
    let names: Vec<_> = state.set_names().into_iter().map(String::from).collect();
    let set_words = names.iter().filter(|name| is_set_word(name)).count();
    let others = names.iter().filter(|name| !is_set_word(name) && **name != set_name(None)).count();
    let is_wrong = set_words == 0 || (set_words == 1 && others > 1);
    if is_wrong {
        names.iter().for_each(|name| state.rename_set(name, POOLED));
    }
    is_wrong
}

fn check_report(options: &ScoreOptions, report: &ReportOptions, plan: &Plan) -> Result<()> {
    check_rank(report, &plan.settings)?;
    // Models that a column names are known only after the scan.
    if plan.model.is_none() {
        check_features(&options.report, plan.settings.models.len())?;
    }
    if let Some(baseline) = &report.baseline
        && (plan.model.is_none() || matches!(baseline, Baseline::Earlier(..)))
    {
        baseline.check(&plan.settings.models, plan.settings.weight.as_deref())?;
    }
    for gate in &options.report.gates {
        gate.check_run(&plan.settings, report)?;
        if let Some(sets) = plan.known_sets() {
            let training = sets.iter().copied().find(|set| is_training(set, options.train_value.as_deref()));
            gate.check_sets(&sets, training)?;
        }
    }
    Ok(())
}

/// The run must have rows, and so must each set that an option names.
fn check_rows(options: &ScoreOptions, state: &State) -> Result<()> {
    let mut named = options.named_by.clone();
    named.dedup();
    for option in named {
        if !state.has_rows(option.name()) {
            let inputs =
                options.inputs.iter().zip(&options.named_by).filter(|(_, named_by)| **named_by == option);
            return Err(nothing_to_score(state, Some(option.name()))
                .in_file(&describe(inputs.map(|(input, _)| input.name()))));
        }
    }
    if state.sets.iter().all(|set| set.rows() == 0) {
        return Err(nothing_to_score(state, None).in_file(&describe(options.inputs.iter().map(Input::name))));
    }
    Ok(())
}
