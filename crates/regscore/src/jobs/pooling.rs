//! Refuses to make one score of rows that are there more than once: the predictions of several
//! models for the same actuals, or copies of a file.

use std::collections::{BTreeMap, HashMap};

use regscore_core::accumulators::Actuals;
use regscore_core::advice::{Mention, Proposal};
use regscore_core::wording::listed;
use regscore_core::{Accumulator, InputRecord, ModelValue, Moments, Opt, State, say};
use regscore_io::{Error, Result};

use crate::request::ScoreOptions;
use crate::scan::InputDigest;

/// Small partitions of a table may be the same by chance.
const FEWEST_ROWS_OF_A_PARTITION: u64 = 30;

/// `digests` go with the state's inputs.
pub(super) fn check_inputs(state: &State, digests: &[InputDigest], options: &ScoreOptions) -> Result<()> {
    let copy = |first: usize, again: usize| {
        repeated(format!("it has the same rows as {}", state.inputs[first].name))
            .in_file(&state.inputs[again].name)
    };
    if !options.allow_repeats
        && let Some((first, again)) = first_copy(digests)
    {
        return Err(copy(first, again));
    }
    for (set, twins) in inputs_with_the_same_actuals(&state.inputs) {
        let errors = |input: usize| {
            digests[input].sets().find(|(name, _)| *name == set).expect("it has actuals in that set").1
        };
        let others: Vec<_> = twins
            .iter()
            .copied()
            .filter(|&input| !have_the_same_errors(errors(twins[0]), errors(input)))
            .collect();
        if !others.is_empty() {
            let names = twins.iter().map(|&input| state.inputs[input].name.clone()).collect();
            // Where a key of the path tells them apart, that is the better name for them.
            let (first, other) = (&digests[twins[0]].partition, &digests[others[0]].partition);
            let key = first.iter().zip(other).find(|(first, other)| first.0 == other.0 && first.1 != other.1);
            return Err(several_models(names, Opt::By.with_text(key.map_or("file", |(key, _)| &key.0))));
        }
        if !options.allow_repeats {
            return Err(copy(twins[0], twins[1]));
        }
    }
    if options.allow_repeats { Ok(()) } else { check_folders(&state.inputs) }
}

/// Each model may have a folder of its own, whose parts cut the same rows in other places.
fn check_folders(inputs: &[InputRecord]) -> Result<()> {
    let mut folders = Vec::new();
    let folder_of =
        |input: &'_ InputRecord| input.name.rsplit_once('/').map_or(0, |(folder, _)| folder.len());
    for parts in inputs.chunk_by(|a, b| a.name[..folder_of(a)] == b.name[..folder_of(b)]) {
        let mut folder = InputRecord::new(&parts[0].name[..folder_of(&parts[0])]);
        for (set, actuals) in parts.iter().flat_map(|part| &part.actuals) {
            folder.actuals.entry(set.clone()).or_default().merge(actuals);
        }
        folders.push(folder);
    }
    match inputs_with_the_same_actuals(&folders).first() {
        Some((_, twins)) => Err(same_actuals(
            twins.iter().map(|&folder| folders[folder].name.clone()).collect(),
        )
        .hint(say!("Score each folder by itself, or pool them with ", Opt::NoSplit, "."))),
        None => Ok(()),
    }
}

/// Two files of one size and set, with the same opening bytes and the same sums.
fn first_copy(digests: &[InputDigest]) -> Option<(usize, usize)> {
    let mut seen = HashMap::with_capacity(digests.len());
    for (index, digest) in digests.iter().enumerate().filter(|(_, digest)| digest.size.is_some()) {
        for (set, moments) in digest.sets().filter(|(_, moments)| moments.r2().is_ok()) {
            let partition = (moments.rows() < FEWEST_ROWS_OF_A_PARTITION).then_some(&digest.partition);
            let sums = [moments.mae(), moments.mse(), moments.actual_mean()]
                .map(|value| value.map(f64::to_bits).ok());
            let first = *seen
                .entry((digest.size, digest.opening_hash, set, moments.rows(), sums, partition))
                .or_insert(index);
            if first != index {
                return Some((first, index));
            }
        }
    }
    None
}

/// But for the rounding of another format or order.
fn have_the_same_errors(first: &Moments, other: &Moments) -> bool {
    let is_close = |of: fn(&Moments) -> regscore_core::Value| {
        of(first).ok().zip(of(other).ok()).is_some_and(|(a, b)| (a - b).abs() <= 1e-12 * a)
    };
    is_close(Moments::mae) && is_close(Moments::mse)
}

/// Each group of them, by their places, with its set.
pub(super) fn inputs_with_the_same_actuals(inputs: &[InputRecord]) -> Vec<(&str, Vec<usize>)> {
    let mut by_set: BTreeMap<&str, (Vec<usize>, Vec<&Actuals>)> = BTreeMap::new();
    for (index, input) in inputs.iter().enumerate() {
        for (set, actuals) in &input.actuals {
            let of_set = by_set.entry(set).or_default();
            of_set.0.push(index);
            of_set.1.push(actuals);
        }
    }
    let mut groups = Vec::new();
    for (set, (places, actuals)) in by_set {
        groups.extend(
            Actuals::alike(&actuals)
                .into_iter()
                .map(|group| (set, group.into_iter().map(|index| places[index]).collect())),
        );
    }
    groups
}

/// The values have then done their job, and are dropped.
pub(super) fn check_model_values(state: &mut State) -> Result<()> {
    let values: Vec<_> = std::mem::take(&mut state.model_values).into_iter().collect();
    let is_same_column =
        |a: &(ModelValue, _), b: &(ModelValue, _)| (&a.0.set, &a.0.column) == (&b.0.set, &b.0.column);
    for values in values.chunk_by(is_same_column) {
        if let Some(twins) =
            Actuals::alike(&values.iter().map(|(_, actuals)| actuals).collect::<Vec<_>>()).first()
        {
            let (names, column) = (
                twins.iter().map(|&index| format!("{:?}", values[index].0.value)).collect(),
                &values[0].0.column,
            );
            let error = several_models(names, Opt::By.with_text(column)).in_column(column);
            return Err(if let [only] = &state.inputs[..] { error.in_file(&only.name) } else { error });
        }
    }
    Ok(())
}

pub(super) fn repeated(cause: String) -> Error {
    Error::new(cause).hint(say!("Leave one out, or add ", Opt::AllowRepeats, " to count those rows twice."))
}

fn several_models(names: Vec<String>, apart: Mention) -> Error {
    same_actuals(names).hint(say!("Score them apart: ", Proposal::adding([apart]))).hint(say!(
        "Or pool them with ",
        Opt::NoSplit,
        "."
    ))
}

pub(super) fn same_actuals(names: Vec<String>) -> Error {
    Error::new(format!(
        "{} have the same actual values, as the predictions of several models do, so one score would describe none of them",
        listed(names, 4)
    ))
}
