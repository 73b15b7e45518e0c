//! Reports on saved states as if their data had been scanned together.

use std::collections::HashMap;

use regscore_core::advice::Proposal;
use regscore_core::report::{Note, NoteKind};
use regscore_core::sets::POOLED;
use regscore_core::wording::listed;
use regscore_core::{Message, Opt, State, say};
use regscore_io::{Error, Input, Result};

use super::output_file::Outputs;
use super::report::{Outcome, conclude};
use super::{baseline, pooling, state_file};
use crate::plan::{PathSets, model_names, sets_in_paths};
use crate::request::MergeOptions;

struct Merged {
    state: State,
    /// For each of its inputs, the place of the saved state that had it.
    origins: Vec<usize>,
    /// For each saved state, whether it had rows in no set.
    is_pooled: Vec<bool>,
    /// The extras that some state lacked.
    dropped: Vec<Message>,
}

pub(crate) fn merge(options: &MergeOptions) -> Result<Outcome> {
    let choices = &options.report;
    // The state may replace one of those that it is made of, as a running total does.
    let outputs = Outputs::check(choices, &options.states, [])?;
    let report_options = baseline::resolve(choices, &[])?;
    let mut piped = HashMap::new();
    let mut merged = add_up(options, &[], &mut piped)?;
    if !options.no_split {
        // Names are compared with each other, so the sets are known only once every state was read.
        let sets = sets_from_names(options, &merged)?;
        if sets.iter().any(Option::is_some) {
            drop(merged);
            merged = add_up(options, &sets, &mut piped)?;
        }
    }
    check_repeats(options, &merged)?;

    let Merged { state, dropped, .. } = merged;
    if choices.html.is_some() && !state.settings.residuals {
        return Err(Error::new("the page needs residuals, and not every state was saved with them")
            .hint(say!("Save them again with ", Opt::Residuals, ".")));
    }
    let mut notes = Vec::new();
    if !dropped.is_empty() {
        let extras: Vec<_> = dropped.iter().map(|extra| extra.spelled(choices.options.spelling)).collect();
        let message = format!("Left out, since the states don't all have the same: {}.", listed(extras, 12));
        notes.push(Note::new(NoteKind::NotInEveryState, message));
    }
    let bytes_read = options.states.iter().filter_map(Input::size).sum();
    Ok(Outcome { bytes_read, ..conclude(state, choices, report_options, (notes, None), outputs)? })
}

/// `sets` name the set of each state's pooled rows. `piped` keeps the states that can't be read again.
fn add_up(
    options: &MergeOptions,
    sets: &[Option<&str>],
    piped: &mut HashMap<usize, (State, bool)>,
) -> Result<Merged> {
    let (mut total, mut origins, mut is_pooled, mut dropped) =
        (None::<State>, Vec::new(), Vec::new(), Vec::new());
    let mut has_version = [false; 2];
    let paths: Vec<_> = options.states.iter().map(Input::name).collect();
    let models = if options.are_models { model_names(&paths, true) } else { Vec::new() };
    for (index, input) in options.states.iter().enumerate() {
        let (mut state, is_version_1) = piped.remove(&index).map_or_else(|| state_file::read(input), Ok)?;
        if input.size().is_none() {
            piped.insert(index, (state.clone(), is_version_1));
        }
        has_version[usize::from(!is_version_1)] = true;
        if options.train_value.is_some() {
            state.train_value.clone_from(&options.train_value);
        }
        is_pooled.push(state.sets.iter().any(|set| set.name == POOLED));
        if let Some(Some(set)) = sets.get(index) {
            state.rename_set(POOLED, set);
        }
        if let Some(model) = models.get(index) {
            if state.settings.model_column.is_some() {
                return Err(Error::new("it has several models already")
                    .hint(say!("Leave out ", Opt::Model, "."))
                    .in_file(input.name()));
            }
            state.name_model("file", model);
        }
        origins.extend(std::iter::repeat_n(index, state.inputs.len()));
        let Some(total) = &mut total else {
            total = Some(state);
            continue;
        };
        for extra in state_file::merge(total, options.states[0].name(), state)
            .map_err(|error| error.in_file(input.name()))?
        {
            if !dropped.contains(&extra) {
                dropped.push(extra);
            }
        }
    }
    let mut state = total.ok_or_else(|| Error::new("there is no state to merge"))?;
    if has_version == [true; 2] {
        state_file::rejoin_respelled_keys(&mut state);
    }
    Ok(Merged { state, origins, is_pooled, dropped })
}

/// The set of each state whose rows are in none, by the names of its inputs or else by its own.
fn sets_from_names(options: &MergeOptions, merged: &Merged) -> Result<Vec<Option<&'static str>>> {
    let mut found = vec![Vec::new(); options.states.len()];
    let PathSets(of_inputs) = sets_in_paths(merged.state.inputs.iter().map(|input| &*input.name));
    for (&origin, sets) in merged.origins.iter().zip(of_inputs) {
        found[origin].extend(sets);
    }
    let pooled: Vec<_> = (0..found.len()).filter(|&index| merged.is_pooled[index]).collect();
    if pooled.iter().all(|&index| found[index].is_empty()) {
        PathSets(found) = sets_in_paths(options.states.iter().map(Input::name));
    }
    for sets in &mut found {
        sets.sort_unstable();
        sets.dedup();
    }
    // One whose inputs name several sets was pooled on purpose, and stays so.
    let set_of = |index: usize| {
        if let [set] = found[index][..] { merged.is_pooled[index].then_some(set) } else { None }
    };
    let named = pooled.iter().find_map(|&index| Some((index, set_of(index)?)));
    if let Some(((named, set), &odd)) = named.zip(pooled.iter().find(|&&index| set_of(index).is_none())) {
        return Err(Error::new(format!(
            "its rows are in no set, while the names of {} say {set}",
            options.states[named].name()
        ))
        .hint(say!(
            "Save each state with ",
            Opt::Train,
            ", ",
            Opt::Valid,
            " or ",
            Opt::Test,
            "; or pool them: ",
            Proposal::adding([Opt::NoSplit.bare()])
        ))
        .in_file(options.states[odd].name()));
    }
    Ok((0..found.len()).map(set_of).collect())
}

/// Only between states: what one state holds was checked when it was made.
fn check_repeats(options: &MergeOptions, Merged { state, origins, .. }: &Merged) -> Result<()> {
    let state_name = |input: usize| options.states[origins[input]].name();
    let copy = |first: usize, again: usize| {
        pooling::repeated(format!(
            "its input {} has the same content as one in {}",
            state.inputs[again].name,
            state_name(first)
        ))
        .in_file(state_name(again))
    };
    let mut counted = HashMap::new();
    for (index, fingerprint) in
        state.inputs.iter().enumerate().filter_map(|(index, input)| Some((index, input.fingerprint?)))
    {
        let first = *counted.entry(fingerprint).or_insert(index);
        if origins[first] != origins[index] && !options.allow_repeats && !options.are_models {
            return Err(copy(first, index));
        }
    }
    if options.no_split {
        return Ok(());
    }
    // The low half of a fingerprint is of the scored values alone.
    let values = |input: usize| state.inputs[input].fingerprint.map(|fingerprint| fingerprint as u64);
    for (_, twins) in pooling::inputs_with_the_same_actuals(&state.inputs) {
        for &other in twins.iter().filter(|&&other| origins[other] != origins[twins[0]]) {
            if values(other) != values(twins[0]) {
                return Err(pooling::same_actuals(vec![
                    state_name(twins[0]).into(),
                    state_name(other).into(),
                ])
                .hint(say!("Rank them: ", Proposal::adding([Opt::Model.with_text("file")])))
                .hint(say!("Or pool them with ", Opt::NoSplit, ".")));
            }
            if !options.allow_repeats {
                return Err(copy(twins[0], other));
            }
        }
    }
    Ok(())
}
