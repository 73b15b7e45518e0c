//! Settles, from the first file, which columns a scan reads; every other file must have them by name.

use std::collections::HashSet;
use std::num::NonZeroUsize;

use regscore_core::{Model, Settings};
use regscore_io::{Columns, ReadOptions, Selection};

use super::guess::{Guesser, Role};
use super::pipeline::Opened;
use super::sets::{SetRule, Sets};
use super::{Data, ScanOptions, quoted};
use crate::{Error, Input, Result};

/// Segments and bins are built up anew in each chunk, so with them there should be fewer chunks.
const LONG_CHUNK_FACTOR: usize = 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Side {
    Predictions,
    Labels,
}

/// A column, and its slot in the batches of the side that has it.
#[derive(Clone, Debug)]
pub(super) struct Column {
    pub name: String,
    pub side: Side,
    pub slot: usize,
}

/// The models of one actual, which are scored on the same rows. Columns are indices in `numbers`.
pub(super) struct Target {
    pub actual: usize,
    /// (model, its column).
    pub models: Vec<(usize, usize)>,
}

impl Target {
    /// The actual, each prediction, and then the weight if there is one.
    pub fn columns(&self, plan: &Plan) -> impl Iterator<Item = usize> {
        std::iter::once(self.actual).chain(self.models.iter().map(|model| model.1)).chain(plan.weight)
    }
}

/// How one input is read.
pub(super) struct Binding {
    pub rule: SetRule,
    /// Whether its last key is the split column.
    pub has_split: bool,
}

pub(super) struct Plan {
    pub inputs: Vec<Input>,
    pub label_inputs: Vec<Input>,
    pub settings: Settings,
    pub numbers: Vec<Column>,
    pub weight: Option<usize>,
    pub targets: Vec<Target>,
    pub by: Vec<Column>,
    pub shown: Vec<Column>,
    pub on: Vec<String>,
    pub sets: Sets,
    pub train_value: Option<String>,
    pub skip_missing: bool,
    pub skip_unmatched: bool,
    pub fingerprints: bool,
    pub threads: Option<NonZeroUsize>,
    pub read: ReadOptions,
}

/// The columns found so far, as the files spell them; `None` for one that the labels must have.
#[derive(Clone)]
struct Found {
    actual: Vec<String>,
    predicted: Vec<String>,
    weight: Vec<Option<(Side, String)>>,
    by: Vec<Option<(Side, String)>>,
    shown: Vec<Option<(Side, String)>>,
}

type Planned = (Plan, Opened<Binding>, Option<Opened<Binding>>);

impl Plan {
    /// The plan, and the first input of each side, opened.
    pub fn new(data: Data, options: &ScanOptions) -> Result<Planned> {
        options.check()?;
        let labels = options.labels.as_ref();
        let mut plan = Plan {
            inputs: data.inputs().cloned().collect(),
            label_inputs: labels.map_or(Vec::new(), |labels| labels.inputs.clone()),
            settings: Settings {
                metrics: options.metrics.clone(),
                residuals: options.residuals || options.density,
                density: options.density,
                worst: options.worst,
                ..Settings::default()
            },
            numbers: Vec::new(),
            weight: None,
            targets: Vec::new(),
            by: Vec::new(),
            shown: Vec::new(),
            on: labels.map_or(Vec::new(), |labels| labels.on.clone()),
            sets: Sets::new(&data, &options.split)?,
            train_value: options.train_value.as_ref().map(|value| value.trim().to_lowercase()),
            skip_missing: options.skip_missing,
            skip_unmatched: labels.is_some_and(|labels| labels.skip_unmatched),
            fingerprints: options.fingerprints,
            threads: options.threads,
            read: options.read.clone(),
        };
        if let Some(both) = plan.on_both_sides().filter(|input| input.size().is_none()) {
            return Err(Error::new(
                "a pipe can be read only once, so it can't be both the predictions and the labels",
            )
            .hint("Give one of them as a file.")
            .in_file(both.name()));
        }
        if !options.by.is_empty() || plan.settings.residuals {
            plan.read.chunk_rows *= LONG_CHUNK_FACTOR;
            plan.read.chunk_bytes *= LONG_CHUNK_FACTOR;
        }
        let unfound = |names: &[String]| vec![None; names.len()];
        let mut found = Found {
            actual: Vec::new(),
            predicted: Vec::new(),
            weight: unfound(options.weight.as_slice()),
            by: unfound(&options.by),
            shown: unfound(&options.show),
        };
        let command = command(&data, options);
        let predictions = plan.open_first(Side::Predictions, &mut found, options, &command)?;
        let labels =
            labels.map(|_| plan.open_first(Side::Labels, &mut found, options, &command)).transpose()?;
        let models = &plan.settings.models;
        let is_guessed = options.actual.is_empty() || options.predicted.is_empty();
        if is_guessed
            && models.iter().any(|model| model.actual == model.predicted)
            && let Some(both) = plan.on_both_sides()
        {
            return Err(Error::new("it is given as both the predictions and the labels")
                .hint("Give --labels the file of actual values, or name both columns with -y and -p.")
                .in_file(both.name()));
        }
        if let Some(twice) = (1..models.len()).find(|&model| models[..model].contains(&models[model])) {
            return Err(Error::new(format!("the model {:?} is named twice", models[twice].predicted))
                .hint("Give each -p once."));
        }
        Ok((plan, predictions, labels))
    }

    fn on_both_sides(&self) -> Option<&Input> {
        let labels: HashSet<_> = self.label_inputs.iter().filter_map(Input::identity).collect();
        self.inputs.iter().find(|input| input.identity().is_some_and(|identity| labels.contains(&identity)))
    }

    fn open_first(
        &mut self,
        side: Side,
        found: &mut Found,
        options: &ScanOptions,
        command: &str,
    ) -> Result<Opened<Binding>> {
        let inputs = if side == Side::Labels { self.label_inputs.clone() } else { self.inputs.clone() };
        let (before, split_before, read) = (found.clone(), self.sets.column.clone(), self.read.clone());
        let is_last_side = side == Side::Labels || options.labels.is_none();
        for input in 0..inputs.len() {
            let opened = Opened::new(&inputs, input, &read, |columns| {
                // A text file may offer several lines as its header, so each try starts afresh.
                self.sets.column.clone_from(&split_before);
                let split = self.sets.find_column(columns, is_last_side)?;
                *found = before.clone().with(side, is_last_side, columns, split, options, command)?;
                self.sets.column =
                    split.map(|column| (side, columns.name(column).into())).or(self.sets.column.take());
                self.lay_out(found, options.labels.is_some());
                self.bind(side, input, columns)
            })?;
            if let Some(opened) = opened {
                return Ok(opened);
            }
        }
        let error = Error::new("there is no row to score: every file is empty")
            .hint("Check the step that wrote them.");
        Err(inputs.first().map(Input::name).into_iter().fold(error, Error::in_file))
    }

    fn lay_out(&mut self, found: &Found, has_labels: bool) {
        fn place(columns: &mut Vec<Column>, side: Side, name: &str) -> usize {
            let slot = columns.iter().filter(|column| column.side == side).count();
            columns.push(Column { name: name.into(), side, slot });
            columns.len() - 1
        }
        let placed = |found: &[Option<(Side, String)>]| {
            let mut columns = Vec::new();
            found.iter().flatten().for_each(|(side, name)| _ = place(&mut columns, *side, name));
            columns
        };
        (self.by, self.shown) = (placed(&found.by), placed(&found.shown));
        // Each side's slots depend on that side alone, so the predictions can be laid out before the labels are seen.
        let mut numbers = Vec::new();
        let predicted: Vec<_> =
            found.predicted.iter().map(|name| place(&mut numbers, Side::Predictions, name)).collect();
        self.weight =
            found.weight.iter().flatten().map(|(side, name)| place(&mut numbers, *side, name)).next();
        (self.targets, self.settings.models) = Default::default();
        for (model, (actual, &column)) in found.actual.iter().cycle().zip(&predicted).enumerate() {
            match self.targets.iter_mut().find(|target| numbers[target.actual].name == *actual) {
                Some(target) => target.models.push((model, column)),
                None => {
                    let actual = place(
                        &mut numbers,
                        if has_labels { Side::Labels } else { Side::Predictions },
                        actual,
                    );
                    self.targets.push(Target { actual, models: vec![(model, column)] });
                }
            }
            self.settings
                .models
                .push(Model { actual: actual.clone(), predicted: numbers[column].name.clone() });
        }
        let names = |columns: &[Column]| columns.iter().map(|column| column.name.clone()).collect();
        (self.settings.by, self.settings.show) = (names(&self.by), names(&self.shown));
        self.settings.weight = self.weight.map(|weight| numbers[weight].name.clone());
        self.numbers = numbers;
    }

    pub fn bind(&self, side: Side, input: usize, columns: &Columns<'_>) -> Result<(Selection, Binding)> {
        let find = |wanted: &[Column]| {
            wanted
                .iter()
                .filter(|column| column.side == side)
                .map(|column| columns.require(&column.name))
                .collect::<Result<Vec<_>>>()
        };
        let mut selection = Selection {
            numbers: find(&self.numbers)?,
            keys: find(&self.by)?,
            ids: self.on.iter().map(|name| columns.require(name)).collect::<Result<_>>()?,
            shown: find(&self.shown)?,
        };
        let (split, rule) = self.sets.bind(side, input, columns)?;
        selection.keys.extend(split);
        if side == Side::Labels {
            // Labels stay in memory, so what may be shown of them is kept with them.
            selection.keys.append(&mut selection.shown);
        }
        Ok((selection, Binding { rule, has_split: split.is_some() }))
    }

    /// The slot of a side's split column: the one after its segment columns.
    pub fn split_slot(&self, side: Side) -> usize {
        self.by.iter().filter(|column| column.side == side).count()
    }
}

impl Found {
    fn with(
        mut self,
        side: Side,
        is_last_side: bool,
        columns: &Columns<'_>,
        split: Option<usize>,
        options: &ScanOptions,
        command: &str,
    ) -> Result<Self> {
        let require = |names: &[String], here: bool| {
            names.iter().filter(|_| here).map(|name| columns.require(name)).collect::<Result<Vec<_>>>()
        };
        let has_predictions = side == Side::Predictions;
        let (mut actual, mut predicted) =
            (require(&options.actual, is_last_side)?, require(&options.predicted, has_predictions)?);
        let mut taken = require(options.labels.as_ref().map_or(&[], |labels| &labels.on), true)?;
        taken.extend(actual.iter().chain(&predicted).copied().chain(split));
        for (found, names, is_taken) in [
            (&mut self.weight, options.weight.as_slice(), true),
            (&mut self.by, &options.by, false),
            (&mut self.shown, &options.show, false),
        ] {
            for (found, name) in found.iter_mut().zip(names).filter(|(found, _)| found.is_none()) {
                let column = if is_last_side { Some(columns.require(name)?) } else { columns.find(name)? };
                *found = column.map(|column| (side, columns.name(column).into()));
                taken.extend(column.filter(|_| is_taken));
            }
        }
        let guesser = Guesser { columns, taken, command };
        match (is_last_side && actual.is_empty(), has_predictions && predicted.is_empty()) {
            (false, false) => {}
            (true, _) if !has_predictions => actual.push(guesser.single(Role::Actual)?),
            (_, true) if !is_last_side => predicted.push(guesser.single(Role::Predicted)?),
            _ => {
                let (y, p) = guesser.pair(actual.first().copied(), predicted.first().copied())?;
                actual.resize(actual.len().max(1), y);
                predicted.resize(predicted.len().max(1), p);
            }
        }
        self.actual.extend(actual.into_iter().map(|column| columns.name(column).into()));
        self.predicted.extend(predicted.into_iter().map(|column| columns.name(column).into()));
        Ok(self)
    }
}

/// The command that names this data, up to a few files of each kind.
fn command(data: &Data, options: &ScanOptions) -> String {
    let list = |inputs: &[Input]| match inputs.len() {
        0..=3 => inputs
            .iter()
            .map(|input| input.path().map_or("-".into(), |_| quoted(input.name())))
            .collect::<Vec<_>>()
            .join(" "),
        _ => "FILES".into(),
    };
    let mut words = vec!["regscore".to_string()];
    if let Data::Inputs(inputs) = data {
        words.push(list(inputs));
    }
    words.extend(data.named_sets().map(|(set, inputs)| format!("--{set} {}", list(inputs))));
    if let Some(labels) = &options.labels {
        words.push(format!("--labels {}", list(&labels.inputs)));
        words.extend(labels.on.iter().map(|name| format!("--on {}", quoted(name))));
    }
    words.join(" ")
}
