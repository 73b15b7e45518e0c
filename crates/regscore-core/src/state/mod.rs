//! Everything that a scan keeps.

mod model;
mod segments;
mod set;

use std::collections::BTreeMap;

use serde::Serialize;

pub use model::ModelState;
pub use segments::{ModelSums, SegmentKey, SegmentSums, Segments};
pub use set::SetState;

use crate::accumulators::Actuals;
use crate::advice::Message;
use crate::settings::Conflict;
use crate::{Accumulator, Opt, Settings, say};

pub const MAX_SETS: usize = 64;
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
    pub actuals: BTreeMap<String, Actuals>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct ModelValue {
    pub set: String,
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
            filtered: Filtered::default(),
            unmatched: None,
            model_values: BTreeMap::new(),
        }
    }

    /// The set of that name, added if it is new.
    pub fn set(&mut self, name: &str) -> &mut SetState {
        let index = self.sets.iter().position(|set| set.name == name).unwrap_or_else(|| {
            self.sets.push(SetState::new(name, &self.settings));
            self.sets.len() - 1
        });
        &mut self.sets[index]
    }

    /// Takes in later rows that were kept with this state's settings.
    pub fn add_set(&mut self, later: SetState) {
        match self.sets.iter_mut().find(|set| set.name == later.name) {
            Some(set) => set.merge(&later),
            None => self.sets.push(later),
        }
    }

    /// Gives a set's rows another name, which pools them with any that have it already.
    pub fn rename_set(&mut self, old: &str, new: &str) {
        let Some(index) = self.sets.iter().position(|set| set.name == old) else { return };
        let renamed = SetState { name: new.into(), ..self.sets.remove(index) };
        self.add_set(renamed);
        for input in &mut self.inputs {
            if let Some(actuals) = input.actuals.remove(old) {
                input.actuals.entry(new.into()).or_default().merge(&actuals);
            }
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
            self.settings.clone_from(settings);
        }
    }

    /// The training set's name, if one has rows.
    pub fn training_set(&self) -> Option<&str> {
        let present = |name: &str| {
            self.sets.iter().find(|set| set.name == name && set.rows() > 0).map(|set| &*set.name)
        };
        match &self.train_value {
            Some(name) => present(name),
            None => present("train").or_else(|| present("training")),
        }
    }

    /// Whether the parts have the shape that the settings promise, as a state from outside may not.
    pub fn is_consistent(&self) -> bool {
        let is_repeated = |(index, set): (usize, &SetState)| {
            self.sets[..index].iter().any(|earlier| earlier.name == set.name)
        };
        !self.settings.models.is_empty()
            && self.sets.len() <= MAX_SETS
            && !self.sets.iter().enumerate().any(is_repeated)
            && self.sets.iter().all(|set| set.is_consistent(&self.settings))
    }
}
