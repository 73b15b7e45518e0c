//! One chunk's rows, into a state for each set that it holds.

use std::cell::OnceCell;

use regscore_core::accumulators::{Actuals, DistinctKeys, row_digest};
use regscore_core::kernels::{all_finite, all_positive};
use regscore_core::wire::fingerprint::key_hash;
use regscore_core::{Accumulator, Block, SetState};
use regscore_io::{Key, Result};

use super::groupings::{ChunkGroupings, GroupingParts, Groupings};
use super::hashes::Hashes;
use super::mask::RowMask;
use super::row_rules::Scored;
use super::rows::{RowFault, Rows};
use super::search::{Gathering, Sample, Scratch};
use super::sets::SetSorter;
use super::share::Share;
use crate::plan::{KeyId, NumberId, Plan, Target};
use crate::search::Gathered;

/// Gives a row's number in the chunk, from 1, and its shown columns.
pub(crate) type Describe<'a> = dyn Fn(usize) -> (u64, Vec<Option<String>>) + 'a;

pub(crate) struct Accumulate<'p> {
    plan: &'p Plan,
    groupings: &'p Groupings,
    skip_missing: bool,
    /// About how many rows each set has at least, in all inputs.
    least_rows: usize,
    /// 0 where they are not known.
    chunk_rows: usize,
    sets: Vec<ChunkSet<'p>>,
    /// Whether the last batch had rows to skip, so that the next is not tried without the row rules.
    had_gaps: bool,
    /// For the rows that are picked: a target's columns, and each key by its id.
    numbers: Vec<Vec<f64>>,
    keys: Vec<Vec<Key>>,
    hashes: Hashes,
    picked_hashes: Vec<u64>,
    listed: Vec<u32>,
    scratch: Scratch,
}

struct ChunkSet<'p> {
    state: SetState,
    /// For each model, if there is a search.
    search: Vec<Option<Gathering<'p>>>,
    actuals: Actuals,
    groups: ChunkGroupings<'p>,
    group_keys: Vec<DistinctKeys>,
}

/// What a chunk adds to one set.
pub(crate) struct Accumulated {
    pub state: SetState,
    /// Of the first target, if the plan compares those of inputs.
    pub actuals: Actuals,
    pub groups: GroupingParts,
    /// For each of the plan's groups, if their values are kept.
    pub group_keys: Vec<DistinctKeys>,
    /// Each with its model.
    pub gathered: Vec<(usize, Gathered)>,
}

impl<'p> Accumulate<'p> {
    pub fn new(
        plan: &'p Plan,
        groupings: &'p Groupings,
        skip_missing: bool,
        least_rows: usize,
        chunk_rows: usize,
    ) -> Self {
        let keys = vec![Vec::new(); plan.program.keys.len()];
        Self {
            plan,
            groupings,
            skip_missing,
            least_rows,
            chunk_rows,
            sets: Vec::new(),
            had_gaps: false,
            numbers: Vec::new(),
            keys,
            hashes: Hashes::new(plan),
            picked_hashes: Vec::new(),
            listed: Vec::new(),
            scratch: Scratch::default(),
        }
    }

    /// `sorter` has sorted these rows, or else has one set, which is every row's.
    pub fn take(
        &mut self,
        rows: &Rows<'_>,
        sorter: &SetSorter,
        describe: &Describe<'_>,
    ) -> Result<(), RowFault> {
        self.hashes.take(self.plan, rows);
        for key in &sorter.sets[self.sets.len()..] {
            let state =
                SetState { least_rows: self.least_rows, ..SetState::of(key.clone(), &self.plan.settings) };
            let keeping = self.plan.settings.groups.iter().filter(|group| group.keeps_keys);
            self.sets.push(ChunkSet {
                search: self
                    .plan
                    .search
                    .as_ref()
                    .map_or(Vec::new(), |search| Gathering::for_set(search, &state)),
                state,
                actuals: Actuals::default(),
                groups: self.groupings.start_chunk(self.chunk_rows / sorter.sets.len()),
                group_keys: keeping.map(|_| DistinctKeys::default()).collect(),
            });
        }
        let targets = 0..self.plan.targets.len();
        let faults =
            targets.filter_map(|target| self.take_target(target, rows, &sorter.members, describe).err());
        faults.min_by_key(|(row, _)| *row).map_or(Ok(()), Err)
    }

    fn take_target(
        &mut self,
        index: usize,
        rows: &Rows<'_>,
        members: &[RowMask],
        describe: &Describe<'_>,
    ) -> Result<(), RowFault> {
        let (plan, target, kept) = (self.plan, &self.plan.targets[index], rows.kept_count());
        let counted: Vec<_> = members.iter().map(RowMask::count).collect();
        let sizes = if members.is_empty() && self.sets.len() == 1 { &[kept] } else { &counted[..] };
        if kept == 0 {
            return Ok(());
        }
        // Bad values are rare, and the sums show one, so they are looked for only then.
        if !self.had_gaps
            && let Some(set) = sizes.iter().position(|&size| size == kept)
            && self.add(
                Share { target: index, set, picked: rows.kept, count: kept, listed: None },
                false,
                rows,
                describe,
            )
        {
            return Ok(());
        }
        let predictions = target.predictions();
        let usable =
            Scored::new(&plan.program, rows, (target.actual, plan.weight), predictions, self.skip_missing)
                .usable(rows)?;
        self.had_gaps = usable.count() < kept;
        for (set, &size) in sizes.iter().enumerate().filter(|(_, size)| **size > 0) {
            let mut picked = usable.clone();
            if let Some(members) = members.get(set) {
                picked.keep(members);
            }
            let count = picked.count();
            for &(model, _) in &target.models {
                self.sets[set].state.models[model].skipped += (size - count) as u64;
            }
            self.add(
                Share { target: index, set, picked: Some(&picked), count, listed: None },
                true,
                rows,
                describe,
            );
        }
        Ok(())
    }

    /// Rows that the row rules have not checked are added only if all prove usable. Says if they were added.
    fn add(&mut self, share: Share<'_>, is_checked: bool, rows: &Rows<'_>, describe: &Describe<'_>) -> bool {
        let (plan, target, set) = (self.plan, &self.plan.targets[share.target], &mut self.sets[share.set]);
        let sparse = share.picked.filter(|_| share.count < rows.len / 5);
        let share =
            Share { listed: sparse.map(|picked| picked.list(share.count, &mut self.listed)), ..share };
        let mut columns: Vec<_> = columns_of(plan, target).map(|id| rows.numbers(id)).collect();
        share.pick_all(&mut columns, &mut self.numbers);
        let weights = plan.weight.and(columns.last().copied());
        let mut quantiles = &columns[1 + target.models.len()..columns.len() - usize::from(weights.is_some())];
        // Those of other targets get no rows.
        let mut blocks = vec![Block::new(&[], &[]); plan.settings.models.len()];
        for (&(model, id), predicted) in target.models.iter().zip(&columns[1..]) {
            let upcoming = [target.actual, id].map(|id| rows.upcoming[id.0]);
            blocks[model] = Block::new(columns[0], predicted).weighted(weights).followed_by(upcoming);
        }
        let are_usable = is_checked
            || (weights.is_none_or(all_positive) && quantiles.iter().all(|column| all_finite(column)));
        let summaries = are_usable.then(|| set.state.update_if_finite(&blocks)).flatten();
        match summaries {
            Some(_) => {}
            // The values are finite, and their sum is not.
            None if is_checked => set.state.update(&blocks),
            None => return false,
        }

        let listed = OnceCell::<Vec<_>>::new();
        let row_of = |index: usize| {
            share.picked.map_or(index, |picked| listed.get_or_init(|| picked.rows().collect())[index])
        };
        let mut hits = Vec::new();
        for (&(model, _), own) in target.models.iter().zip(&target.quantiles) {
            let (state, columns) =
                (&mut set.state.models[model], quantiles.split_off(..own.len()).unwrap_or_default());
            state.worst.update(blocks[model], |index| describe(row_of(index)));
            hits.extend(
                state
                    .quantiles
                    .as_mut()
                    .map(|kept| (model, kept.update(blocks[model], columns, self.least_rows))),
            );
        }
        if plan.compares_actuals && share.target == 0 {
            set.actuals.update(blocks[target.models[0].0]);
        }
        for (index, hashes) in self.hashes.groups.iter().enumerate() {
            let hashes = share.pick(hashes, &mut self.picked_hashes);
            for &(model, _) in &target.models {
                set.state.models[model].by_group[index].add_by_hash(blocks[model], hashes);
            }
            for (model, hits) in &hits {
                if let Some(kept) = &mut set.state.models[*model].quantiles {
                    kept.add_by_hash(index, hits, weights, hashes);
                }
            }
            if let Some(keys) = set.group_keys.get_mut(index) {
                // A missing value is no group that two sets could share.
                keys.extend(hashes.iter().copied().filter(|&hash| hash != key_hash(Key::NULL.0)));
            }
        }
        let ids = self.hashes.ids.as_ref().map(|ids| share.pick(ids, &mut self.picked_hashes));
        if plan.digests_rows || ids.is_some() {
            let digests =
                [row_digest(columns[0], None), ids.map_or(0, |ids| row_digest(columns[0], Some(ids)))];
            for &(model, _) in &target.models {
                let state = &mut set.state.models[model];
                state.add_digests(digests);
                if let Some((clusters, ids)) = state.by_id.as_mut().zip(ids) {
                    clusters.add_by_hash(blocks[model], ids);
                }
            }
        }
        for &(model, predicted) in &target.models {
            if let (Some(search), Some(Some(gathering))) = (&plan.search, set.search.get_mut(model)) {
                let sample = Sample {
                    rows,
                    share: &share,
                    actual: target.actual,
                    predicted,
                    weight: plan.weight,
                    hashes: &self.hashes,
                };
                gathering.take(search, &sample, &mut self.scratch);
            }
        }
        if self.keys.is_empty() {
            return true;
        }
        let mut keys = vec![&[][..]; self.keys.len()];
        for (id, buffer) in
            self.keys.iter_mut().enumerate().filter(|(id, _)| self.groupings.goes_by(KeyId(*id)))
        {
            keys[id] = share.pick(rows.words(KeyId(id)), buffer);
        }

        let summaries =
            summaries.filter(|summaries| summaries.len() == target.models.len()).unwrap_or_default();
        self.groupings.take(&mut set.groups, share.target, (rows, &keys), &columns, &summaries);
        true
    }

    pub fn check_limits(&self) -> Result<()> {
        self.sets.iter().try_for_each(|set| self.groupings.check(&set.groups))
    }

    /// The rows scored so far, and the sum of a column over them, if the state holds it.
    pub fn sum_of(&self, column: NumberId) -> Option<(u64, f64)> {
        if self.plan.weight.is_some() {
            return None;
        }
        let (model, side) = self.plan.targets.iter().find_map(|target| {
            match target.models.iter().find(|model| model.1 == column) {
                Some(&(model, _)) => Some((model, 1)),
                None => (target.actual == column).then(|| (target.models[0].0, 0)),
            }
        })?;
        let of_sets = self.sets.iter().map(|set| &set.state.models[model].summary.moments);
        Some(
            of_sets
                .fold((0, 0.0), |(rows, sum), moments| (rows + moments.rows(), sum + moments.totals()[side])),
        )
    }

    /// `rows` have the texts of every key that the chunk has had.
    pub fn finish(self, rows: &Rows<'_>) -> Vec<Accumulated> {
        let finish = |ChunkSet { state, search, actuals, groups, group_keys }: ChunkSet<'_>| {
            let groups = self.groupings.finish_chunk(groups, &state.key(), rows);
            let finish = |(model, gathering): (usize, Option<Gathering<'_>>)| {
                Some((model, gathering?.finish(self.plan.search.as_ref()?, rows)))
            };
            let gathered = search.into_iter().enumerate().filter_map(finish).collect();
            Accumulated { state, actuals, groups, group_keys, gathered }
        };
        self.sets.into_iter().map(finish).collect()
    }
}

/// The actual, each model's prediction, their quantiles, and then any weight.
fn columns_of<'a>(plan: &Plan, target: &'a Target) -> impl Iterator<Item = NumberId> + 'a {
    std::iter::once(target.actual).chain(target.predictions()).chain(plan.weight)
}
