//! From a state to its report, its gates and its files.

use regscore_core::report::Note;
use regscore_core::wording::counted;
use regscore_core::{MAX_SEGMENTS, Opt, Report, ReportOptions, Settings, State, say, wire};
use regscore_io::{Error, Result};

use super::explain::Search;
use super::output_file::Outputs;
use super::{baseline, coverage, pooling};
use crate::output;
use crate::request::ReportChoices;
use crate::scan::nothing_meets_filters;
use crate::stages::{check_limits, too_many_segments};

#[non_exhaustive]
pub struct Outcome {
    pub report: Report,
    pub state: State,
    /// The size of the input as stored, and its rows, scored or not.
    pub bytes_read: u64,
    pub rows_read: u64,
}

/// For a state that was made elsewhere.
pub(crate) fn report_on(mut state: State, choices: &ReportChoices) -> Result<Outcome> {
    let outputs = Outputs::check(choices, [], [])?;
    let segments_are_models =
        state.model_values.keys().any(|value| state.settings.by.contains(&value.column));
    let pooled = pooling::models_in_columns(&mut state);
    let notes = pooling::as_note_if(segments_are_models, pooled, (choices, &state.settings))?;
    conclude(state, choices, baseline::resolve(choices, &[])?, (notes, None), outputs)
}

pub(super) fn conclude(
    mut state: State,
    choices: &ReportChoices,
    options: ReportOptions,
    (mut notes, search): (Vec<Note>, Option<Search<'_>>),
    outputs: Outputs,
) -> Result<Outcome> {
    check_features(choices, state.settings.models.len() * state.models_named().len().max(1))?;
    check_sets(&state)?;
    notes.extend(coverage::check(&state, choices.skip_unmatched)?);
    state.is_independent |= options.is_independent;
    if !choices.options.features.is_empty() {
        state.features.clone_from(&choices.options.features);
    }
    let mut report = Report::new(&state, &ReportOptions { features: state.features.clone(), ..options });
    check_rank(&report.options, &state.settings)?;
    report.check_baseline()?;
    report.notes.extend(notes);
    for gate in &choices.gates {
        let results = gate.apply(&report)?;
        report.gates.extend(results);
    }
    if let Some(search) = search {
        report.explain(search.explain(&report)?);
    }
    outputs.write(|| output::html(&report).into_bytes(), || wire::encode(&state))?;
    Ok(Outcome { report, state, bytes_read: 0, rows_read: 0 })
}

pub(super) fn check_rank(options: &ReportOptions, settings: &Settings) -> Result<()> {
    let (key, rank) = (&*options.rank.metric().key, Opt::Rank.with_text(&*options.rank.metric().key));
    match options.rank.optional() {
        Some(wanted) if settings.metrics.iter().all(|kept| kept.formula != wanted.formula) => {
            Err(Error::new(say!(rank, " needs states that were saved with ", Opt::Metric.with_text(key))))
        }
        None if key == "adjusted_r2" && options.features.is_empty() => Err(Error::new(say!(
            rank,
            " needs the number of features"
        ))
        .hint(say!("Add ", Opt::Features.with_placeholder("N"), "."))),
        _ => Ok(()),
    }
}

pub(super) fn check_features(choices: &ReportChoices, models: usize) -> Result<()> {
    match choices.options.features.len() {
        given if given > 1 && given != models => Err(Error::new(say!(
            Opt::Features,
            format!(" is given {given} times, for {}", counted(models as u64, "model"))
        ))
        .hint(say!("Give it once for all models, or once for each ", Opt::Predicted, "."))),
        _ => Ok(()),
    }
}

fn check_sets(state: &State) -> Result<()> {
    check_limits(state)?;
    let scored: Vec<_> = state.set_names().into_iter().filter(|name| state.has_rows(name)).collect();
    if scored.is_empty() {
        let error = nothing_to_score(state, None);
        return Err(if state.inputs.is_empty() {
            error
        } else {
            error.in_file(&describe(state.inputs.iter().map(|input| &*input.name)))
        });
    }
    match &state.train_value {
        _ if state.sets.iter().map(|set| set.segments.keys().len()).sum::<usize>() > MAX_SEGMENTS => {
            Err(too_many_segments())
        }
        Some(name) if !scored.contains(&&**name) => Err(Error::new(say!(
            Opt::TrainValue,
            format!(" names the set {name:?}, which has no row to score")
        ))
        .hint(format!("The sets with rows are {}.", scored.join(", ")))),
        _ => Ok(()),
    }
}

/// For the whole run, or for one set.
pub(super) fn nothing_to_score(state: &State, set: Option<&str>) -> Error {
    let sets = state.sets.iter().filter(|kept| set.is_none_or(|name| name == kept.name));
    let skipped = sets.map(|set| set.models[0].skipped).sum();
    if skipped == 0 && state.filtered != Default::default() {
        let filters: Vec<_> = state.settings.filters.iter().map(ToString::to_string).collect();
        return nothing_meets_filters(
            &set.map_or("no row".into(), |name| format!("no row of the {name} set")),
            &filters,
        );
    }
    let error = Error::new(
        set.map_or("there is no row to score".into(), |name| format!("the {name} set has no row to score")),
    );
    match (state.unmatched, skipped) {
        (Some(unmatched), _) if unmatched.predictions >= skipped.max(1) => {
            error.hint("No id has a label. Ids match by value, but 7 does not meet 007.")
        }
        (_, 0) => error.hint("It has no rows at all; check the step that wrote it."),
        _ => error.hint(format!(
            "Every row was skipped ({}): it has no {:?}, a weight of 0, or no usable prediction.",
            counted(skipped, "row"),
            state.settings.models[0].actual
        )),
    }
}

/// `a.csv`, or `a.csv and 3 more files`.
pub(super) fn describe<'a>(names: impl IntoIterator<Item = &'a str>) -> String {
    let mut names = names.into_iter();
    let first = names.next().unwrap_or_default();
    match names.count() {
        0 => first.into(),
        more => format!("{first} and {}", counted(more as u64, "more file")),
    }
}
