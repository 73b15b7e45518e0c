//! The pass over the predictions.

use std::collections::HashMap;

use regscore_core::{InputRecord, MAX_SETS, State};
use regscore_io::{Batch, Columns, Keys, Origin, Selection};

use super::fold::{Fold, Partial, Rows};
use super::join::{Joiner, Strays};
use super::labels::LabelTable;
use super::load_labels::missing_id;
use super::pipeline::{Job, Opened, Place, Run};
use super::plan::{Binding, Column, Plan, Side};
use super::segments::{Census, SegmentTotals};
use super::too_many_sets;
use crate::{Error, Result};

struct Score<'a> {
    plan: &'a Plan,
    labels: Option<&'a LabelTable>,
    segments: SegmentTotals,
    census: Census,
}

struct Total {
    state: State,
    /// By set: whether its split column has had training rows, and others.
    mixtures: HashMap<String, [bool; 2]>,
    strays: Strays,
    /// The inputs whose shown columns are still to be fetched.
    fetched_later: Vec<usize>,
}

/// The state, and the inputs whose shown columns are still to be fetched.
pub(super) fn score(
    plan: &Plan,
    labels: Option<&LabelTable>,
    run: &Run<'_>,
    first: Opened<Binding>,
) -> Result<(State, Vec<usize>)> {
    let inputs = plan
        .inputs
        .iter()
        .map(|input| InputRecord { name: input.name().into(), fingerprint: None })
        .collect();
    let state = State { inputs, train_value: plan.train_value.clone(), ..State::new(plan.settings.clone()) };
    let total =
        Total { state, mixtures: HashMap::new(), strays: Strays::default(), fetched_later: Vec::new() };
    let job = Score { plan, labels, segments: SegmentTotals::new(plan), census: Census::default() };
    let mut total = run.drive(&job, &plan.inputs, first, total)?;
    job.segments.move_into(&mut total.state);
    total.state.unmatched = labels.map(|labels| total.strays.settle(plan, labels)).transpose()?;
    Ok((total.state, total.fetched_later))
}

struct Folding {
    fold: Fold,
    has_split: bool,
    joiner: Option<Joiner>,
}

fn keys<'a>(batch: &'a Batch, joiner: Option<&'a Joiner>, side: Side, slot: usize) -> &'a Keys {
    joiner.filter(|_| side == Side::Labels).map_or_else(|| batch.keys(slot), |joiner| &joiner.keys[slot])
}

impl Job for Score<'_> {
    type Binding = Binding;
    type Fold = Folding;
    type Partial = (Partial, Strays);
    type Total = Total;

    fn bind(&self, input: usize, columns: &Columns<'_>) -> Result<(Selection, Binding)> {
        self.plan.bind(Side::Predictions, input, columns)
    }

    fn start(&self, binding: &Binding) -> Folding {
        Folding {
            fold: Fold::new(self.plan, &self.plan.sets.settled(&binding.rule)),
            has_split: binding.has_split,
            joiner: self.labels.map(Joiner::new),
        }
    }

    fn take(&self, folding: &mut Folding, batch: &Batch, origin: &dyn Origin) -> Result<()> {
        let plan = self.plan;
        if let Some((joiner, labels)) = folding.joiner.as_mut().zip(self.labels) {
            joiner.join(labels, batch);
        }
        let joiner = folding.joiner.as_ref();
        let numbers = |column: &Column| {
            joiner
                .filter(|_| column.side == Side::Labels)
                .map_or_else(|| batch.numbers(column.slot), |joiner| &joiner.numbers[column.slot])
        };
        let upcoming =
            |column: &Column| batch.upcoming(Some(column.slot).filter(|_| column.side == Side::Predictions)?);
        let split_side = match &plan.sets.column {
            Some((Side::Labels, _)) => Some(Side::Labels),
            _ => folding.has_split.then_some(Side::Predictions),
        };
        let shown = |row| {
            let mut own = batch.shown(origin, row).into_iter();
            let cell = |column: &Column| match joiner.zip(self.labels).filter(|_| column.side == Side::Labels)
            {
                Some((joiner, labels)) => joiner.shown(labels, row, column.slot),
                None => own.next().flatten(),
            };
            plan.shown.iter().map(cell).collect()
        };
        let rows = Rows {
            numbers: plan.numbers.iter().map(numbers).collect(),
            upcoming: plan.numbers.iter().map(upcoming).collect(),
            by: plan.by.iter().map(|column| keys(batch, joiner, column.side, column.slot)).collect(),
            split: split_side.map(|side| keys(batch, joiner, side, plan.split_slot(side))),
            fault: missing_id(plan, batch),
            rows_before: batch.rows_before(),
            shown: &shown,
            locate: &|row, error| batch.locate(origin, row, error),
        };
        folding.fold.take(plan, &rows)
    }

    fn finish(&self, folding: Folding, batch: &Batch) -> Result<(Partial, Strays)> {
        let by: Vec<_> = self
            .plan
            .by
            .iter()
            .map(|column| keys(batch, folding.joiner.as_ref(), column.side, column.slot))
            .collect();
        let partial = folding.fold.finish(self.plan, &by, &self.census)?;
        Ok((
            partial,
            folding.joiner.zip(self.labels).map(|(joiner, labels)| joiner.finish(labels)).unwrap_or_default(),
        ))
    }

    fn commit(&self, total: &mut Total, (partial, strays): (Partial, Strays), place: &Place) -> Result<()> {
        let name = self.plan.inputs[place.input].name();
        if partial.mixture != [false; 2] {
            let set = &partial.sets[0].name;
            let mixture = total.mixtures.entry(set.clone()).or_default();
            *mixture = [0, 1].map(|kind| mixture[kind] || partial.mixture[kind]);
            if *mixture == [true; 2] {
                return Err(Error::new(format!("it is in the {set} set, whose own split column mixes training rows with others"))
                    .hint("Give the paths alone, with --split COL, to take the sets from that column; or add --no-split to keep them as named."));
            }
        }
        let has_rows = partial.sets.iter().any(|set| set.rows() > 0);
        for mut set in partial.sets {
            for row in set.models.iter_mut().flat_map(|model| model.worst.contenders()) {
                (row.file, row.row) = (name.into(), place.rows_before + row.row);
            }
            total.state.set(&set.name).merge(&set);
        }
        if total.state.sets.len() > MAX_SETS {
            return Err(too_many_sets());
        }
        partial.segments.into_iter().for_each(|parts| self.segments.enqueue(parts));
        total.strays.extend(strays, name);
        if place.fetches && total.fetched_later.last() != Some(&place.input) {
            total.fetched_later.push(place.input);
        }
        // The opening bytes tell apart files that differ only in a column that is not scored; the
        // values tell apart those that differ anywhere else.
        let fingerprint = &mut total.state.inputs[place.input].fingerprint;
        if self.plan.fingerprints && (has_rows || fingerprint.is_some()) {
            let digest = (fingerprint.unwrap_or(0) as u64).wrapping_add(partial.digest);
            *fingerprint = Some(u128::from(place.opening_hash) << 64 | u128::from(digest));
        }
        Ok(())
    }

    fn after_commit(&self) -> Result<()> {
        self.segments.drain()
    }
}
