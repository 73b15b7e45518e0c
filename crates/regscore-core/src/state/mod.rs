//! Everything that a scan keeps.

mod model;
mod segments;
mod set;

use std::collections::{BTreeMap, HashSet};

use serde::Serialize;

pub use model::ModelState;
pub use segments::{ModelSums, SegmentKey, SegmentSums, Segments};
pub use set::{SetKey, SetState};

use crate::accumulators::{Actuals, DistinctKeys};
use crate::advice::Message;
use crate::sets::is_training;
use crate::settings::{Conflict, position};
use crate::{Accumulator, Group, Opt, Settings, say};

pub const MAX_SETS: usize = 64;
/// Values of the column that names the models.
pub const MAX_MODELS: usize = 1024;
pub const MAX_SEGMENTS: usize = 5_000_000;

/// Every set's accumulators, and where their rows came from.
///
/// ```
/// use regscore_core::{Block, Model, Report, ReportOptions, Settings, State};
///
/// let models = vec![Model { actual: "price".into(), predicted: "guess".into() }];
/// let mut state = State::new(Settings { models, ..Settings::default() });
/// state.set("test").update(&[Block::new(&[200.0, 300.0], &[210.0, 280.0])]);
///
/// let report = Report::new(&state, &ReportOptions::default());
/// assert_eq!(report.results[0].value("mae"), Some(Ok(15.0)));
/// ```
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct State {
    pub settings: Settings,
    pub sets: Vec<SetState>,
    pub inputs: Vec<InputRecord>,
    /// The training set's name, where it is not `train` or `training`.
    pub train_value: Option<String>,
    /// The numbers of features given when it was saved, for a report that is given none.
    pub features: Vec<u64>,
    /// Whether the user said that the rows are independent.
    pub is_independent: bool,
    /// By set, the values of each of the settings' groups that keeps them.
    pub group_keys: BTreeMap<String, Vec<DistinctKeys>>,
    pub filtered: Filtered,
    /// Only where labels came from another file.
    pub unmatched: Option<Unmatched>,
    /// The actuals of each value of a column that may name models, until all rows have been seen.
    pub model_values: BTreeMap<ModelValue, Actuals>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct InputRecord {
    pub name: String,
    /// Of the content, so that a merge can tell a repeat. Absent where none was taken.
    pub fingerprint: Option<u128>,
    /// By set, where they were looked at.
    pub actuals: BTreeMap<SetKey, Actuals>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct ModelValue {
    pub set: SetKey,
    pub column: String,
    pub value: String,
}

/// What the filters left out.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Filtered {
    pub rows: u64,
    /// Those that their path ruled out. They were not opened, so their rows are not counted.
    pub files: u64,
}

/// Ids that only one side of a join had.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Unmatched {
    /// Predictions with no label.
    pub predictions: u64,
    /// Labels with no prediction.
    pub labels: u64,
}

impl InputRecord {
    pub fn new(name: impl Into<String>) -> Self {
        Self { name: name.into(), fingerprint: None, actuals: BTreeMap::new() }
    }
}

impl State {
    pub fn new(settings: Settings) -> Self {
        Self {
            settings,
            sets: Vec::new(),
            inputs: Vec::new(),
            train_value: None,
            features: Vec::new(),
            is_independent: false,
            group_keys: BTreeMap::new(),
            filtered: Filtered::default(),
            unmatched: None,
            model_values: BTreeMap::new(),
        }
    }

    /// The set of that name, added if it is new.
    pub fn set(&mut self, name: &str) -> &mut SetState {
        self.set_of(name.into())
    }

    pub fn set_of(&mut self, key: SetKey) -> &mut SetState {
        let index = self.place_of(&key.name, key.model.as_deref()).unwrap_or_else(|| {
            self.sets.push(SetState::of(key, &self.settings));
            self.sets.len() - 1
        });
        &mut self.sets[index]
    }

    fn place_of(&self, name: &str, model: Option<&str>) -> Option<usize> {
        self.sets.iter().position(|set| set.model.as_deref() == model && set.name == name)
    }

    pub fn find(&self, name: &str, model: Option<&str>) -> Option<&SetState> {
        Some(&self.sets[self.place_of(name, model)?])
    }

    /// Each once, in the order met.
    pub fn set_names(&self) -> Vec<&str> {
        distinct(self.sets.iter().map(|set| &*set.name))
    }

    /// The values of the column that names the models, in the order met.
    pub fn models_named(&self) -> Vec<&str> {
        distinct(self.sets.iter().filter_map(|set| set.model.as_deref()))
    }

    pub fn has_rows(&self, name: &str) -> bool {
        self.sets.iter().any(|set| set.name == name && set.rows() > 0)
    }

    pub fn add_group_keys(&mut self, set: &str, later: Vec<DistinctKeys>) {
        match self.group_keys.get_mut(set) {
            Some(known) => known.iter_mut().zip(&later).for_each(|(known, later)| known.merge(later)),
            None if later.is_empty() => {}
            None => _ = self.group_keys.insert(set.into(), later),
        }
    }

    /// Takes in later rows that were kept with this state's settings.
    pub fn add_set(&mut self, later: SetState) {
        match self.place_of(&later.name, later.model.as_deref()) {
            Some(index) => self.sets[index].merge(&later),
            None => self.sets.push(later),
        }
    }

    /// Gives a set's rows another name, which pools them with any that have it already.
    pub fn rename_set(&mut self, old: &str, new: &str) {
        let renamed: Vec<_> = self.sets.extract_if(.., |set| set.name == old).collect();
        renamed.into_iter().for_each(|set| self.add_set(SetState { name: new.into(), ..set }));
        for input in &mut self.inputs {
            for (key, actuals) in std::mem::take(&mut input.actuals) {
                let key = if key.name == old { SetKey { name: new.into(), ..key } } else { key };
                input.actuals.entry(key).or_default().merge(&actuals);
            }
        }
        if let Some(keys) = self.group_keys.remove(old) {
            self.add_group_keys(new, keys);
        }
    }

    /// Makes all of its rows those of one value of a column that names models.
    pub fn name_model(&mut self, column: &str, value: &str) {
        self.settings.model_column = Some(column.into());
        self.sets.iter_mut().for_each(|set| set.model = Some(value.into()));
        for input in &mut self.inputs {
            let named = |(key, actuals)| (SetKey { model: Some(value.into()), ..key }, actuals);
            input.actuals = std::mem::take(&mut input.actuals).into_iter().map(named).collect();
        }
    }

    /// Takes in the rows of another state, and gives the extras that were dropped since only one of
    /// the two had them. After a conflict this state is as it was.
    pub fn merge(&mut self, mut later: State) -> Result<Vec<Message>, Conflict> {
        if let (Some(earlier), Some(later)) = (self.train_value.clone(), later.train_value.clone())
            && earlier != later
        {
            return Err(Conflict {
                setting: say!("the training set (", Opt::TrainValue, ")"),
                earlier,
                later,
            });
        }
        let shared = self.settings.shared_with(&later.settings)?;
        let dropped = [self.settings.extras_beyond(&shared), later.settings.extras_beyond(&shared)].concat();
        self.narrow(&shared);
        later.narrow(&shared);

        later.sets.into_iter().for_each(|set| self.add_set(set));
        later.group_keys.into_iter().for_each(|(set, keys)| self.add_group_keys(&set, keys));
        self.is_independent &= later.is_independent;
        self.inputs.extend(later.inputs);
        if self.features != later.features {
            self.features.clear();
        }
        self.train_value = self.train_value.take().or(later.train_value);
        self.filtered.rows += later.filtered.rows;
        self.filtered.files += later.filtered.files;
        if let Some(later) = later.unmatched {
            let unmatched = self.unmatched.get_or_insert_default();
            unmatched.predictions += later.predictions;
            unmatched.labels += later.labels;
        }
        for (value, actuals) in later.model_values {
            self.model_values.entry(value).or_default().merge(&actuals);
        }
        Ok(dropped)
    }

    /// Keeps only what these settings ask for, which the state must have.
    fn narrow(&mut self, settings: &Settings) {
        if self.settings != *settings {
            self.sets.iter_mut().for_each(|set| set.narrow(&self.settings, settings));
            let columns = self.settings.group_columns();
            for keys in self.group_keys.values_mut() {
                let mut kept = |group: &Group| match position(&columns, &group.column) {
                    Some(place) if group.keeps_keys => std::mem::take(&mut keys[place]),
                    _ => DistinctKeys::default(),
                };
                *keys = settings.groups.iter().map(&mut kept).collect();
            }
            self.settings.clone_from(settings);
        }
    }

    /// The training set's name, if one has rows.
    pub fn training_set(&self) -> Option<&str> {
        let names = self.sets.iter().filter(|set| set.rows() > 0).map(|set| &*set.name);
        names.filter(|name| is_training(name, self.train_value.as_deref())).min()
    }

    /// Whether the parts have the shape that the settings promise, as a state from outside may not.
    pub fn is_consistent(&self) -> bool {
        !self.settings.models.is_empty()
            && self.set_names().len() <= MAX_SETS
            && self.models_named().len() <= MAX_MODELS
            && self.sets.iter().map(SetState::key).collect::<HashSet<_>>().len() == self.sets.len()
            && self.sets.iter().all(|set| set.is_consistent(&self.settings))
            && self.group_keys.values().all(|keys| keys.len() == self.settings.groups.len())
    }
}

fn distinct<'a>(names: impl Iterator<Item = &'a str>) -> Vec<&'a str> {
    let mut seen = HashSet::new();
    names.filter(|name| seen.insert(*name)).collect()
}
