//! What the list of inputs says by itself: each one's set, and its value of the column `file`.

use std::collections::{HashMap, HashSet};

use regscore_core::advice::Proposal;
use regscore_core::sets::{is_set_word, is_training};
use regscore_core::{Opt, say};
use regscore_io::{Error, Input, Result};

use super::file_names::{file_keys, model_names};
use super::set_paths::{PathSets, sets_in_paths, sets_of_lone_path};
use crate::request::{ScoreOptions, Split};

/// One input of the predictions.
#[derive(Clone)]
pub(crate) struct Part {
    pub input: Input,
    /// Where an option or its path gives one.
    pub set: Option<String>,
    /// Empty unless the run may ask for it.
    pub file: String,
    /// What to call its model, if each input may be one.
    pub model: Option<String>,
    /// Whether the inputs before it, of its set and model, are many times its size.
    pub is_one_of_many: bool,
}

pub(crate) fn parts(options: &ScoreOptions) -> Result<Vec<Part>> {
    let inputs = &options.inputs;
    let sets = if !options.named_by.is_empty() {
        Some(from_options(options)?)
    } else if options.split == Split::Automatic
        && !inputs[0].hive_keys().iter().any(|key| set_words_of_key(inputs, &key.name) > 1)
    {
        from_paths(inputs)?
    } else {
        None
    };
    let texts =
        [&options.by, &options.show, &options.conditions, &options.on, &options.groups].into_iter().flatten();
    let mentions_file = |text: &String| text.to_lowercase().contains("file");
    let paths = || inputs.iter().map(Input::name).collect::<Vec<_>>();
    let mut files =
        if texts.chain(options.split.column()).any(mentions_file) { file_keys(&paths()) } else { Vec::new() }
            .into_iter();
    let mut models = if options.model.iter().any(|text| text.trim().eq_ignore_ascii_case("file")) {
        model_names(&paths(), sets.is_some())
    } else {
        Vec::new()
    }
    .into_iter();
    let part = |(index, input): (usize, &Input)| Part {
        input: input.clone(),
        set: sets.as_ref().map(|sets| sets[index].clone()),
        file: files.next().unwrap_or_default(),
        model: models.next(),
        is_one_of_many: false,
    };
    let mut parts: Vec<_> = inputs.iter().enumerate().map(part).collect();
    let mut bytes_before = HashMap::new();
    for Part { input, set, model, is_one_of_many, .. } in &mut parts {
        // Smaller files may be little but their schema.
        let Some(size @ 16_384..) = input.size() else { continue };
        let before = bytes_before.entry((&*set, &*model)).or_insert(0);
        *is_one_of_many = *before >= 32 * size;
        *before += size;
    }
    Ok(parts)
}

/// How many values a Hive key has, over all inputs, if each is a set word; else 0.
pub(super) fn set_words_of_key(inputs: &[Input], name: &str) -> usize {
    let keys = inputs.iter().flat_map(Input::hive_keys).filter(|key| key.name == name);
    let values: HashSet<_> = keys.filter_map(|key| Some(key.value.as_ref()?.trim().to_lowercase())).collect();
    if values.iter().all(|value| is_set_word(value)) { values.len() } else { 0 }
}

fn from_options(options: &ScoreOptions) -> Result<Vec<String>> {
    let mut set_of = HashMap::new();
    for (input, &option) in options.inputs.iter().zip(&options.named_by) {
        let first = input.identity().map_or(option, |identity| *set_of.entry(identity).or_insert(option));
        if first != option {
            return Err(Error::new(format!(
                "it is in both the {} set and the {} set",
                first.name(),
                option.name()
            ))
            .hint(say!(
                "If a column says which rows are which, give the file once, with ",
                Opt::Split.with_placeholder("COLUMN"),
                "."
            ))
            .in_file(input.name()));
        }
    }
    if options.split == Split::Automatic {
        check_named_paths(options)?;
    }
    Ok(options.named_by.iter().map(|option| option.name().into()).collect())
}

/// No set but the training one may have training files, and that one may not have both kinds.
fn check_named_paths(options: &ScoreOptions) -> Result<()> {
    let PathSets(in_differences) = sets_in_paths(options.inputs.iter().map(Input::name));
    let mut kinds_in_training = [None; 2];
    for ((input, &option), sets) in options.inputs.iter().zip(&options.named_by).zip(in_differences) {
        let mut sets: Vec<_> = sets.into_iter().map(String::from).collect();
        if sets.is_empty()
            && options.inputs.len() == options.named_by.iter().filter(|&&other| other == option).count()
            && (input.path().is_some() || input.is_remote())
        {
            sets = sets_of_lone_path(input.name(), input.is_part());
        }
        let Some(last) = sets.last() else { continue };
        let is_training = is_training(last, None);
        if option == Opt::Train {
            kinds_in_training[usize::from(is_training)].get_or_insert(input.name());
        }
        let cause = match kinds_in_training {
            _ if option != Opt::Train && is_training => {
                format!("its path names {last}, and it is given as the {} set", option.name())
            }
            [Some(other), Some(training)] => {
                format!("the train set has both {training} and {other}, whose path names another set")
            }
            _ => continue,
        };
        return Err(Error::new(cause)
            .hint(say!(
                "Give the paths alone, to take the sets from them; or add ",
                Opt::NoSplit,
                " to keep them as named."
            ))
            .in_file(input.name()));
    }
    Ok(())
}

fn from_paths(inputs: &[Input]) -> Result<Option<Vec<String>>> {
    let PathSets(found) = sets_in_paths(inputs.iter().map(Input::name));
    let Some(named) = found.iter().position(|sets| !sets.is_empty()) else { return Ok(None) };
    let Some(odd) = found.iter().position(|sets| sets.len() != 1) else {
        return Ok(Some(found.iter().map(|sets| sets[0].into()).collect()));
    };
    let cause = match &found[odd][..] {
        [first, second, ..] => format!("its path names both {first} and {second}"),
        _ => format!("its path names no set, while {} names {}", inputs[named].name(), found[named][0]),
    };
    // Only two files, of which one says what it is, leave no doubt about the other.
    let mentions = match (inputs, &found[1 - odd.min(1)][..]) {
        ([_, _], [set]) => {
            let [train, test] = if is_training(set, None) { [1 - odd, odd] } else { [odd, 1 - odd] };
            [Opt::Train.with_text(inputs[train].name()), Opt::Test.with_text(inputs[test].name())]
        }
        _ => [Opt::Train.with_placeholder("FILES"), Opt::Test.with_placeholder("FILES")],
    };
    Err(Error::new(cause)
        .hint(say!("Name the sets, as in: ", Proposal::anew(mentions)))
        .hint(say!("Or pool every row with ", Opt::NoSplit, "."))
        .in_file(inputs[odd].name()))
}
