//! Which set each row belongs to. Train and test rows are never pooled unasked.

use std::collections::HashMap;

use regscore_io::Columns;

use super::plan::Side;
use super::{Data, Split, quoted, words};
use crate::{Error, Input, Result};

const SET_WORDS: [&str; 8] = ["train", "training", "val", "valid", "validation", "dev", "test", "holdout"];
const POOLED: &str = "all";

pub(super) fn is_training(set: &str, train_value: Option<&str>) -> bool {
    train_value.map_or(matches!(set, "train" | "training"), |value| value == set)
}

/// The set that a value of the split column stands for.
pub(super) fn set_name(value: Option<&str>) -> String {
    value.map(str::trim).filter(|value| !value.is_empty()).map_or("(null)".into(), str::to_lowercase)
}

/// Whether a text column splits the rows by itself.
fn splits(name: &str, first_value: impl FnOnce() -> Option<String>) -> bool {
    match &*name.trim().to_lowercase() {
        "split" => true,
        "set" | "subset" | "partition" => SET_WORDS.contains(&&*set_name(first_value().as_deref())),
        _ => false,
    }
}

pub(super) fn automatic_column(columns: &Columns<'_>) -> Option<usize> {
    let found = columns
        .names()
        .enumerate()
        .filter(|&(column, name)| splits(name, || columns.first_value(column)) && columns.is_text(column));
    found.min_by_key(|(_, name)| !name.trim().eq_ignore_ascii_case("split")).map(|(column, _)| column)
}

pub(super) struct Sets {
    /// Each input's set, where a flag or its path gives one.
    of_inputs: Option<Vec<String>>,
    split: Split,
    /// The column that gives the sets or, beside `of_inputs`, must not contradict them.
    pub column: Option<(Side, String)>,
}

/// How one input's rows get their set.
#[derive(Clone)]
pub(super) enum SetRule {
    Fixed(String),
    /// Fixed, as long as a split column does not mix training rows with others.
    Guarded(String),
    ByColumn,
}

impl Sets {
    pub fn new(data: &Data, split: &Split) -> Result<Self> {
        let of_inputs = match (data, split) {
            (Data::Sets { .. }, Split::Column(_)) => {
                return Err(Error::new(
                    "--split takes the sets from a column, and --train, --valid and --test from the files",
                )
                .hint("Use one or the other."));
            }
            (Data::Sets { .. }, _) => Some(from_flags(data)?),
            (Data::Inputs(inputs), Split::Automatic) => from_paths(inputs)?,
            (Data::Inputs(_), _) => None,
        };
        Ok(Self { of_inputs, split: split.clone(), column: None })
    }

    /// The split column in the first input of a side. `is_last_side` means that a named one must be there.
    pub fn find_column(&self, columns: &Columns<'_>, is_last_side: bool) -> Result<Option<usize>> {
        match &self.split {
            _ if self.column.is_some() => Ok(None),
            Split::Column(name) if is_last_side => columns.require(name).map(Some),
            Split::Column(name) => columns.find(name),
            Split::Automatic => Ok(automatic_column(columns)),
            Split::Never => Ok(None),
        }
    }

    /// The split column that this input must supply, if any, and its rule.
    pub fn bind(&self, side: Side, input: usize, columns: &Columns<'_>) -> Result<(Option<usize>, SetRule)> {
        let own = || automatic_column(columns).filter(|_| self.split == Split::Automatic);
        let mismatch = |cause: String| {
            Error::new(cause).hint(
                "Score them apart, name them with --train and --test, or pool every row with --no-split.",
            )
        };
        let fixed =
            self.of_inputs.as_ref().filter(|_| side == Side::Predictions).map(|sets| sets[input].clone());
        match (&self.column, fixed) {
            (Some((Side::Labels, _)), Some(set)) => Ok((None, SetRule::Guarded(set))),
            (_, Some(set)) => Ok(own()
                .map_or((None, SetRule::Fixed(set.clone())), |column| (Some(column), SetRule::Guarded(set)))),
            (Some((holder, _)), None) if *holder != side => Ok((None, SetRule::ByColumn)),
            (Some((_, name)), None) => match columns.find(name)? {
                None if self.split == Split::Automatic => Err(mismatch(format!(
                    "the first file is split by its column {name:?}, which this one lacks"
                ))),
                _ => Ok((Some(columns.require(name)?), SetRule::ByColumn)),
            },
            (None, None) => match own().filter(|_| self.of_inputs.is_none()) {
                Some(column) => Err(mismatch(format!(
                    "this file has a column {:?} of sets, which the first one lacks",
                    columns.name(column)
                ))),
                None => Ok((None, SetRule::Fixed(POOLED.into()))),
            },
        }
    }

    /// An input's rule once both sides are known: the first is bound before the labels are seen.
    pub fn settled(&self, rule: &SetRule) -> SetRule {
        match (&self.column, rule) {
            (Some((Side::Labels, _)), SetRule::Fixed(set)) if self.of_inputs.is_some() => {
                SetRule::Guarded(set.clone())
            }
            (Some((Side::Labels, _)), SetRule::Fixed(_)) => SetRule::ByColumn,
            _ => rule.clone(),
        }
    }

    /// The sets, unless they depend on the rows.
    pub fn known(&self) -> Option<Vec<&str>> {
        let Some(of_inputs) = &self.of_inputs else { return self.column.is_none().then(|| vec![POOLED]) };
        let mut sets: Vec<_> = of_inputs.iter().map(String::as_str).collect();
        sets.sort_unstable();
        sets.dedup();
        Some(sets)
    }
}

fn from_flags(data: &Data) -> Result<Vec<String>> {
    let mut set_of = HashMap::new();
    let mut sets = Vec::new();
    for (set, input) in
        data.named_sets().flat_map(|(set, inputs)| inputs.iter().map(move |input| (set, input)))
    {
        let first = input.identity().map_or(set, |identity| *set_of.entry(identity).or_insert(set));
        if first != set {
            return Err(Error::new(format!("it is in both the {first} set and the {set} set"))
                .hint("If a column says which rows are which, give the file once, with --split COL.")
                .in_file(input.name()));
        }
        sets.push(set.to_string());
    }
    Ok(sets)
}

/// Without a `split=` folder, which acts as a column, and without the `/dev` of pipes and shared memory.
fn path_words(path: &str) -> Vec<String> {
    let path = path.strip_prefix("/dev/").unwrap_or(path);
    let (folders, file) = path.rsplit_once('/').unwrap_or(("", path));
    let is_key =
        |folder: &&str| folder.split_once('=').is_some_and(|(key, value)| splits(key, || Some(value.into())));
    folders.split('/').filter(|folder| !is_key(folder)).chain([file]).flat_map(words).collect()
}

/// Only whole words count, and only in the part of the paths that differs.
fn from_paths(inputs: &[Input]) -> Result<Option<Vec<String>>> {
    let names_set = |(key, value): &(String, Option<String>)| {
        splits(key, || value.clone()) && SET_WORDS.contains(&&*set_name(value.as_deref()))
    };
    if inputs.first().is_some_and(|input| input.hive_keys().iter().any(names_set)) {
        return Ok(None);
    }
    let is_set_word = |word: &&String| SET_WORDS.contains(&&***word);
    let paths: Vec<_> = inputs.iter().map(|input| path_words(input.name())).collect();
    let Some(first) = paths.first() else { return Ok(None) };
    let shared_start = paths
        .iter()
        .map(|path| path.iter().zip(first).take_while(|(a, b)| a == b).count())
        .min()
        .unwrap_or(0);
    let from_end = |path: &Vec<String>| {
        path[shared_start..]
            .iter()
            .rev()
            .zip(first[shared_start..].iter().rev())
            .take_while(|(a, b)| a == b)
            .count()
    };
    let shared_end = paths.iter().map(from_end).min().unwrap_or(0);
    let mut found: Vec<Vec<_>> = paths
        .iter()
        .map(|path| path[shared_start..path.len() - shared_end].iter().filter(is_set_word).collect())
        .collect();
    found.iter_mut().for_each(Vec::dedup);
    let Some(named) = found.iter().position(|sets| !sets.is_empty()) else { return Ok(None) };
    let Some(odd) = found.iter().position(|sets| sets.len() != 1) else {
        return Ok(Some(found.iter().map(|sets| sets[0].clone()).collect()));
    };
    let cause = match &found[odd][..] {
        [first, second, ..] => format!("its path names both {first} and {second}"),
        _ => format!("its path names no set, while {} names {}", inputs[named].name(), found[named][0]),
    };
    let other = if odd == named { usize::from(odd == 0) } else { named };
    let [train, test] = if found[other].first().is_some_and(|set| is_training(set, None)) {
        [other, odd]
    } else {
        [odd, other]
    };
    Err(Error::new(cause)
        .hint(format!(
            "Name the sets, as in: regscore --train {} --test {}",
            quoted(inputs[train].name()),
            quoted(inputs[test].name())
        ))
        .hint("Or pool every row with --no-split.")
        .in_file(inputs[odd].name()))
}
