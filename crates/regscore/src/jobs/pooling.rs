//! Refuses to make one score of rows that are there more than once: the predictions of several
//! models for the same actuals, or copies of a file.

use std::collections::{BTreeMap, HashMap};

use regscore_core::accumulators::Actuals;
use regscore_core::advice::Proposal;
use regscore_core::report::{Note, NoteKind};
use regscore_core::wording::listed;
use regscore_core::{Accumulator, InputRecord, ModelValue, Moments, Opt, SetKey, Settings, State, say};
use regscore_io::{Error, Result};

use crate::request::{ReportChoices, ScoreOptions};
use crate::scan::InputDigest;

/// Small partitions of a table may be the same by chance.
const FEWEST_ROWS_OF_A_PARTITION: u64 = 30;

/// Rows of several models that are in one score.
pub(super) struct PooledModels {
    names: Vec<String>,
    /// The column that tells them apart, and the file that has it.
    column: String,
    file: Option<String>,
}

/// An error, unless the user has asked for segments that tell the models apart.
pub(super) fn as_note_if(
    is_allowed: bool,
    pooled: Option<PooledModels>,
    (choices, settings): (&ReportChoices, &Settings),
) -> Result<Vec<Note>> {
    let Some(PooledModels { names, column, file }) = pooled else { return Ok(Vec::new()) };
    let apart = Opt::Model.with_text(column);
    if is_allowed {
        let advice = say!(
            format!(
                "{} have the same actual values, so the totals and their gates mix several models. ",
                listed(names, 4)
            ),
            apart,
            " ranks them."
        );
        return Ok(vec![Note::new(NoteKind::PooledModels, advice.spelled(choices.options.spelling))]);
    }
    let advice = match settings.model_column {
        Some(_) => say!(
            "They have one value of ",
            Opt::Model,
            ". Give each a name of its own, or leave out all but one."
        ),
        None => say!("Rank them: ", Proposal::adding([apart])),
    };
    let error = same_actuals(names).hint(advice).hint(say!("Or pool them with ", Opt::NoSplit, "."));
    Err(match file {
        Some(file) => error.in_file(&file),
        None => error,
    })
}

/// An error for copies. `digests` go with the state's inputs.
pub(super) fn models_in_inputs(
    state: &State,
    digests: &[InputDigest],
    options: &ScoreOptions,
) -> Result<Option<PooledModels>> {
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
            return Ok(Some(PooledModels {
                names,
                column: key.map_or("file", |(key, _)| &key.0).into(),
                file: None,
            }));
        }
        if !options.allow_repeats {
            return Err(copy(twins[0], twins[1]));
        }
    }
    Ok(if options.allow_repeats { None } else { models_in_folders(&state.inputs) })
}

/// Each model may have a folder of its own, whose parts cut the same rows in other places.
fn models_in_folders(inputs: &[InputRecord]) -> Option<PooledModels> {
    let mut folders = Vec::new();
    let folder_of =
        |input: &'_ InputRecord| input.name.rsplit_once('/').map_or(0, |(folder, _)| folder.len());
    let of_folders: Vec<_> =
        inputs.chunk_by(|a, b| a.name[..folder_of(a)] == b.name[..folder_of(b)]).collect();
    if of_folders.len() < 2 {
        return None;
    }
    for parts in of_folders {
        let mut folder = InputRecord::new(&parts[0].name[..folder_of(&parts[0])]);
        for (set, actuals) in parts.iter().flat_map(|part| &part.actuals) {
            folder.actuals.entry(set.clone()).or_default().merge(actuals);
        }
        folders.push(folder);
    }
    let (_, twins) = inputs_with_the_same_actuals(&folders).into_iter().next()?;
    let names = twins.iter().map(|&folder| folders[folder].name.clone()).collect();
    Some(PooledModels { names, column: "file".into(), file: None })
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
pub(super) fn inputs_with_the_same_actuals(inputs: &[InputRecord]) -> Vec<(&SetKey, Vec<usize>)> {
    let mut by_set: BTreeMap<&SetKey, (Vec<usize>, Vec<&Actuals>)> = BTreeMap::new();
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
pub(super) fn models_in_columns(state: &mut State) -> Option<PooledModels> {
    let values: Vec<_> = std::mem::take(&mut state.model_values).into_iter().collect();
    let is_same_column =
        |a: &(ModelValue, _), b: &(ModelValue, _)| (&a.0.set, &a.0.column) == (&b.0.set, &b.0.column);
    for values in values.chunk_by(is_same_column) {
        if let Some(twins) =
            Actuals::alike(&values.iter().map(|(_, actuals)| actuals).collect::<Vec<_>>()).first()
        {
            return Some(PooledModels {
                names: twins.iter().map(|&index| format!("{:?}", values[index].0.value)).collect(),
                column: values[0].0.column.clone(),
                file: if let [only] = &state.inputs[..] { Some(only.name.clone()) } else { None },
            });
        }
    }
    None
}

pub(super) fn repeated(cause: String) -> Error {
    Error::new(cause).hint(say!("Leave one out, or add ", Opt::AllowRepeats, " to count those rows twice."))
}

pub(super) fn same_actuals(names: Vec<String>) -> Error {
    Error::new(format!(
        "{} have the same actual values, as the predictions of several models do, so one score would describe none of them",
        listed(names, 4)
    ))
}
