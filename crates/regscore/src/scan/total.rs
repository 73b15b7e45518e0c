//! Adds up the chunks, in order.

use std::collections::HashMap;

use regscore_core::sets::POOLED;
use regscore_core::wire::fingerprint;
use regscore_core::{Accumulator, InputRecord, Moments, Opt, SetKey, State, Unmatched, say};
use regscore_io::{Error, Result};

use super::labels::Labels;
use super::load_labels::pages_with;
use crate::exec::Place;
use crate::plan::Plan;
use crate::request::ScoreOptions;
use crate::search::{Harvest, reap};
use crate::stages::join::{Rise, Unlabelled};
use crate::stages::{Accumulated, Groupings, Totals, check_limits};

pub(super) struct ChunkResult {
    pub sets: Vec<Accumulated>,
    /// For a named set: whether its own column of sets had training rows, and whether it had others.
    pub kinds_of_set: [bool; 2],
    pub unlabelled: Unlabelled,
    pub rise: Rise,
    pub totals: Totals,
    pub filtered: u64,
    /// Of the scored values of each row, however the rows are cut into chunks.
    pub digest: u64,
}

/// What is known of one input beyond what a state records, to tell a copy of it.
#[derive(Clone, Default)]
pub(crate) struct InputDigest {
    pub size: Option<u64>,
    pub opening_hash: u64,
    /// Its Hive keys, as on its path.
    pub partition: Vec<(String, Option<String>)>,
    /// By set, the first model's.
    moments: Vec<(SetKey, Moments)>,
    /// Whether its shown columns are still to be fetched.
    pub fetches: bool,
}

impl InputDigest {
    pub fn sets(&self) -> impl Iterator<Item = (&SetKey, &Moments)> {
        self.moments.iter().map(|(set, moments)| (set, moments))
    }

    fn add(&mut self, set: &SetKey, later: &Moments) {
        match self.moments.iter_mut().find(|(known, _)| known == set) {
            Some((_, moments)) => moments.merge(later),
            None => {
                // Most inputs have one set, and there may be very many inputs.
                self.moments.reserve_exact(1);
                self.moments.push((set.clone(), later.clone()));
            }
        }
    }
}

pub(super) struct Total<'a> {
    options: &'a ScoreOptions,
    plan: &'a Plan,
    state: State,
    digests: Vec<InputDigest>,
    harvest: Harvest,
    kinds_of_sets: HashMap<String, [bool; 2]>,
    labels: Labels<'a>,
    unlabelled: Unlabelled,
    /// By lane.
    rises: HashMap<usize, Rise>,
    /// The input that chunks are coming from, and its totals so far.
    current: (usize, Totals),
}

impl<'a> Total<'a> {
    pub fn new(options: &'a ScoreOptions, plan: &'a Plan, labels: Labels<'a>) -> Self {
        let mut state = State::new(plan.settings.clone());
        state.train_value.clone_from(&options.train_value);
        state.inputs = plan.parts.iter().map(|part| InputRecord::new(part.input.name())).collect();
        // So that a set or a model with no rows is seen to have none.
        for part in &plan.parts {
            if let Some(name) = part.set.as_deref().or(plan.split.is_none().then_some(POOLED)) {
                state.set_of(SetKey { name: name.into(), model: part.model.clone() });
            }
        }
        state.is_independent = options.report.options.is_independent;
        let digests = plan.parts.iter().map(|part| InputDigest {
            size: part.input.size(),
            partition: part
                .input
                .hive_keys()
                .iter()
                .map(|key| (key.name.clone(), key.value.clone()))
                .collect(),
            ..InputDigest::default()
        });
        Self {
            options,
            plan,
            state,
            digests: digests.collect(),
            harvest: Harvest::new(),
            kinds_of_sets: HashMap::new(),
            labels,
            unlabelled: Unlabelled::default(),
            rises: HashMap::new(),
            current: Default::default(),
        }
    }

    pub fn add(&mut self, chunk: ChunkResult, place: &Place, groupings: &Groupings) -> Result<()> {
        if self.current.0 != place.input {
            self.check_totals(place.input)?;
        }
        self.current.1.extend(chunk.totals, place.rows_before);
        let part = &self.plan.parts[place.input];
        if let (Labels::InStep(lanes), Some(lane)) = (self.labels, self.labels.lane_of(part))
            && !self.rises.entry(lane).or_default().extend(chunk.rise)
        {
            return Err(lanes[lane].1.fall_out_of_step());
        }
        if let Some(set) = &part.set
            && chunk.kinds_of_set != [false; 2]
        {
            self.check_named_set(set, chunk.kinds_of_set)?;
        }

        let (record, digest) = (&mut self.state.inputs[place.input], &mut self.digests[place.input]);
        (digest.opening_hash, digest.fetches) = (place.opening_hash, place.fetches);
        let known_sets = self.state.sets.len();
        let has_rows = chunk.sets.iter().any(|set| set.state.rows() > 0);
        if self.options.report.save.is_some() && (has_rows || record.fingerprint.is_some()) {
            record.fingerprint =
                Some(fingerprint::extend(record.fingerprint, place.opening_hash, chunk.digest));
        }
        for Accumulated { state: mut set, actuals, groups, group_keys, gathered } in chunk.sets {
            let key = set.key();
            for row in set.models.iter_mut().flat_map(|model| model.worst.contenders()) {
                (row.file, row.row) = (part.input.name().into(), place.rows_before + row.row);
            }
            if actuals.rows() > 0 {
                self.state.inputs[place.input].actuals.entry(key.clone()).or_default().merge(&actuals);
            }
            for (model, gathered) in gathered {
                reap(&mut self.harvest, (key.clone(), model), gathered);
            }
            digest.add(&key, &set.models[0].summary.moments);
            self.state.add_group_keys(&key.name, group_keys);
            self.state.set_of(key).merge(&set);
            groupings.enqueue(groups);
        }
        self.state.filtered.rows += chunk.filtered;
        self.unlabelled.extend(chunk.unlabelled, part.input.name());
        if self.state.sets.len() > known_sets { check_limits(&self.state) } else { Ok(()) }
    }

    pub fn finish(mut self) -> Result<(State, Vec<InputDigest>, Harvest)> {
        self.check_totals(0)?;
        self.state.unmatched = match self.labels {
            Labels::None => None,
            Labels::Table(table) => {
                let read_again = |ids: &[&[u64]]| pages_with(self.options, self.plan, ids);
                Some(self.unlabelled.settle(self.options, table, &self.state.models_named(), &read_again)?)
            }
            Labels::InStep(_) => Some(Unmatched::default()),
        };
        Ok((self.state, self.digests, self.harvest))
    }

    /// Of the input that has ended.
    fn check_totals(&mut self, next_input: usize) -> Result<()> {
        let (input, totals) = std::mem::replace(&mut self.current, (next_input, Totals::default()));
        totals.check().map_err(|error| error.in_file(self.plan.parts[input].input.name()))
    }

    fn check_named_set(&mut self, set: &str, [has_training, has_other]: [bool; 2]) -> Result<()> {
        let kinds = self.kinds_of_sets.entry(set.into()).or_default();
        *kinds = [kinds[0] || has_training, kinds[1] || has_other];
        let is_held_out = !self.options.named_by.is_empty()
            && set != Opt::Train.name()
            && self.options.train_value.as_deref() != Some(set);
        let column = self
            .plan
            .found_split
            .as_ref()
            .map_or("its own column of sets".into(), |name| format!("its column {name:?}"));
        let cause = match *kinds {
            [true, true] => "mixes training rows with others",
            [true, false] if is_held_out => "says that these are training rows",
            _ => return Ok(()),
        };
        Err(Error::new(format!("it is in the {set} set, but {column} {cause}")).hint(say!(
            "Give the paths alone, with ",
            Opt::Split.with_placeholder("COLUMN"),
            ", to take the sets from that column; or add ",
            Opt::NoSplit,
            " to keep them as named."
        )))
    }
}
