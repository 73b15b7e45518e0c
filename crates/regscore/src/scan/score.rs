//! The pass over the predictions.

use regscore_core::wire::fingerprint;
use regscore_core::{SetKey, State};
use regscore_io::{Batch, Columns, Input, Origin, Result, Selection};

use super::labels::Labels;
use super::shown;
use super::total::{ChunkResult, InputDigest, Total};
use crate::exec::{Executor, Extent, Pass, Place};
use crate::plan::{Binding, ModelSource, NumberId, Plan, Side};
use crate::request::ScoreOptions;
use crate::search::Harvest;
use crate::stages::join::{InStep, Lookup, Tally};
use crate::stages::{Accumulate, Groupings, Join, Rows, SetSorter, Shaper, Totals, first_subtotal};

/// So many that a batch is one stretch at most.
const MANY_ROWS: usize = 1 << 20;

struct Score<'a> {
    options: &'a ScoreOptions,
    plan: &'a Plan,
    labels: Labels<'a>,
    groupings: &'a Groupings,
    /// The columns that a row of totals would add up. None for part of an input.
    totalled: Vec<NumberId>,
    /// Those that a fingerprint is of, if the state is to be saved.
    fingerprinted: Vec<NumberId>,
}

/// The stages, as they stand in one chunk.
struct Stages<'a> {
    shaper: Shaper<'a>,
    tally: Option<Tally<'a>>,
    totals: Totals,
    /// For each totalled column, the rows scored so far and their sum.
    scored_sums: Vec<(u64, f64)>,
    sorter: SetSorter,
    accumulate: Accumulate<'a>,
    has_named_set: bool,
    is_of_first_input: bool,
    guard: Option<usize>,
    filtered: u64,
    digest: u64,
}

pub(super) fn score(
    options: &ScoreOptions,
    plan: &Plan,
    labels: Labels<'_>,
    executor: &Executor<'_>,
    (inputs, first): (&[Input], (usize, Columns)),
) -> Result<(State, Vec<InputDigest>, Harvest)> {
    let groupings = Groupings::new(plan);
    let pass = Score {
        options,
        plan,
        labels,
        groupings: &groupings,
        totalled: if options.purpose.part.is_some() || options.allow_repeats {
            Vec::new()
        } else {
            plan.scored_reads()
        },
        fingerprinted: if options.report.save.is_some() { plan.fingerprinted() } else { Vec::new() },
    };
    let total = executor.run(&pass, inputs, Some(first), Total::new(options, plan, labels))?;
    let (mut state, digests, harvest) = total.finish()?;
    groupings.move_into(plan, &mut state, &executor.workers)?;
    Ok((state, digests, harvest))
}

impl<'a> Pass for Score<'a> {
    type Binding = Binding;
    type Fold = Stages<'a>;
    type Partial = ChunkResult;
    type Total = Total<'a>;

    fn bind(&self, input: usize, columns: &Columns) -> Result<(Selection, Binding)> {
        self.plan.bind(self.options, input, columns)
    }

    fn lane(&self, input: usize) -> Option<usize> {
        self.labels.lane_of(&self.plan.parts[input])
    }

    fn start(&self, binding: &Binding, extent: Extent) -> Stages<'a> {
        let part = &self.plan.parts[binding.part];
        let model = part.model.clone();
        let has_model_column = self.plan.model.and_then(ModelSource::column).is_some();
        let is_small_share = part.is_one_of_many
            && binding.set.is_some()
            && !has_model_column
            && self.plan.program.conditions.is_empty();
        let join = match (self.labels, self.lane(binding.part).zip(extent.position)) {
            (Labels::InStep(lanes), Some((lane, position))) => {
                Some(Join::InStep(InStep::new(lanes[lane].1, position)))
            }
            (labels, _) => labels.table().map(|table| Join::ById(Lookup::new(table))),
        };
        Stages {
            shaper: Shaper::new(&self.plan.program, &part.file, join),
            tally: self.labels.table().map(|table| Tally::new(table, model.clone())),
            totals: Totals::default(),
            scored_sums: vec![(0, 0.0); self.totalled.len()],
            sorter: match binding.set.clone() {
                Some(name) if !has_model_column => SetSorter::of_one(SetKey { name, model }),
                set => SetSorter::new(set, model),
            },
            accumulate: Accumulate::new(
                self.plan,
                self.groupings,
                self.options.skip_missing,
                if is_small_share { MANY_ROWS } else { 0 },
                extent.rows.unwrap_or(0) as usize,
            ),
            has_named_set: binding.set.is_some(),
            is_of_first_input: binding.part == 0,
            guard: binding.guard,
            filtered: 0,
            digest: 0,
        }
    }

    fn take(&self, stages: &mut Stages<'a>, batch: &Batch, origin: &dyn Origin) -> Result<()> {
        let (plan, program) = (self.plan, &self.plan.program);
        let rows = stages.shaper.shape(batch)?;
        stages.filtered += (rows.len - rows.kept_count()) as u64;
        let model = plan.model.and_then(ModelSource::column);
        if let Some(tally) = &mut stages.tally {
            tally.take(program, &rows, model)?;
        }
        let split = if stages.has_named_set { None } else { plan.split };
        let sorted_by = || split.iter().chain(&model).map(|&id| program.key(id));
        let is_joined = sorted_by().any(|column| column.side == Side::Joined);
        if let Err(error) =
            stages.sorter.sort(&rows, [split, model].map(|id| id.map(|id| rows.keys(id))), is_joined)
        {
            return Err(if let [only] = sorted_by().collect::<Vec<_>>()[..] {
                error.in_column(&only.name)
            } else {
                error
            });
        }
        let guard = plan.split.map(|id| rows.keys(id)).or(stages.guard.map(|slot| batch.keys(slot)));
        if let Some(guard) = guard
            && stages.has_named_set
        {
            stages.sorter.watch(&rows, guard, self.options.train_value.as_deref());
        }
        let describe =
            |row| (batch.rows_before() + row as u64 + 1, shown::of_row(plan, &rows, (batch, origin), row));
        let broken_rule = stages.accumulate.take(&rows, &stages.sorter, &describe).err();
        let is_opening = stages.is_of_first_input && batch.rows_before() == 0;
        let subtotal = if is_opening { first_subtotal(&rows, &self.totalled) } else { None };
        let faults = [rows.first_fault(program), broken_rule, subtotal];
        if let Some((row, error)) = faults.into_iter().flatten().min_by_key(|(row, _)| *row) {
            return Err(batch.locate(origin, row, error));
        }

        // Where every row was scored, the state has their sums, which saves a pass over them.
        let known_sum = |index: usize| {
            let after = stages.accumulate.sum_of(self.totalled[index])?;
            let before = std::mem::replace(&mut stages.scored_sums[index], after);
            // A row that was skipped for having no actual adds nothing to the actuals.
            let lacks_only_gaps = rows.kept.is_none()
                && !self.options.skip_missing
                && self.totalled[index] == plan.targets[0].actual
                && self.totalled.len() > 1;
            (after.0 - before.0 == rows.len as u64 || lacks_only_gaps).then_some(after.1 - before.1)
        };
        stages.totals.take(&rows, &self.totalled, batch.rows_before(), known_sum);
        if !self.fingerprinted.is_empty() {
            stages.digest = stages.digest.wrapping_add(self.digest(&rows));
        }
        stages.accumulate.check_limits()
    }

    fn finish(&self, mut stages: Stages<'a>, batch: &Batch) -> Result<ChunkResult> {
        Ok(ChunkResult {
            sets: stages.accumulate.finish(&stages.shaper.shape(batch)?),
            rise: stages.shaper.into_rise(),
            kinds_of_set: stages.sorter.kinds,
            unlabelled: stages.tally.map(Tally::finish).unwrap_or_default(),
            totals: stages.totals,
            filtered: stages.filtered + batch.rows_passed_over(),
            digest: stages.digest,
        })
    }

    fn commit(&self, total: &mut Total<'a>, chunk: ChunkResult, place: &Place) -> Result<()> {
        total.add(chunk, place, self.groupings)
    }

    fn after_commit(&self) -> Result<()> {
        self.groupings.drain()
    }
}

impl Score<'_> {
    fn digest(&self, rows: &Rows<'_>) -> u64 {
        let mut buffers = vec![Vec::new(); self.fingerprinted.len()];
        let kept = |(&id, buffer)| match rows.kept {
            Some(kept) => kept.pick(kept.count(), rows.numbers(id), buffer),
            None => rows.numbers(id),
        };
        fingerprint::digest(&self.fingerprinted.iter().zip(&mut buffers).map(kept).collect::<Vec<_>>())
    }
}
