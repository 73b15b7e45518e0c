//! One chunk's rows, into a state for each set that it holds.

use std::cell::OnceCell;
use std::collections::BTreeMap;

use regscore_core::kernels::all_positive;
use regscore_core::{Block, MAX_SETS, SetState};
use regscore_io::Keys;

use super::chunk_segments::ChunkSegments;
use super::join::UNMATCHED;
use super::key_ids::{KeyIds, scramble};
use super::plan::Plan;
use super::row_masks::RowMask;
use super::row_rules::{Named, Scored};
use super::segments::{Census, SegmentParts};
use super::sets::{SetRule, is_training, set_name};
use super::too_many_sets;
use crate::{Error, Result};

/// The columns of a batch, in the plan's order, whichever side they came from.
pub(super) struct Rows<'a> {
    pub numbers: Vec<&'a [f64]>,
    /// For each of those, where its reader will go on from, if it has said.
    pub upcoming: Vec<Option<usize>>,
    pub by: Vec<&'a Keys>,
    pub split: Option<&'a Keys>,
    /// A row that is known to stop the run, unless an earlier one does.
    pub fault: Option<(usize, Error)>,
    pub rows_before: u64,
    pub shown: &'a dyn Fn(usize) -> Vec<Option<String>>,
    pub locate: &'a dyn Fn(usize, Error) -> Error,
}

pub(super) struct Partial {
    pub sets: Vec<SetState>,
    pub segments: Vec<SegmentParts>,
    /// For a guarded set: whether its split column had training rows, and whether it had others.
    pub mixture: [bool; 2],
    /// Of the scored values of each row, however the rows are cut into chunks.
    pub digest: u64,
}

pub(super) struct Fold {
    rule: SetRule,
    partial: Partial,
    split_ids: KeyIds,
    /// The set of each id in `split_ids`; several values may mean one set.
    set_of_id: Vec<u32>,
    /// By target and set.
    segments: BTreeMap<(usize, usize), ChunkSegments>,
    /// Whether the last batch had rows to leave out, so that the next is not tried whole first.
    had_gaps: bool,
    /// Reused from batch to batch.
    row_ids: Vec<u32>,
    members: Vec<RowMask>,
    usable: RowMask,
    picked: RowMask,
    buffers: Vec<Vec<f64>>,
}

/// The set of a row whose label, and so whose split value, is absent.
const NO_SET: u32 = MAX_SETS as u32;

/// The rows of a batch that one set scores for one target.
struct Part<'a> {
    target: usize,
    set: usize,
    /// `None` for all of them.
    picked: Option<&'a RowMask>,
    /// Their values, in the plan's order.
    numbers: &'a [&'a [f64]],
}

impl Fold {
    pub fn new(plan: &Plan, rule: &SetRule) -> Self {
        let sets = match rule {
            SetRule::Fixed(name) | SetRule::Guarded(name) => vec![SetState::new(name, &plan.settings)],
            SetRule::ByColumn => Vec::new(),
        };
        Self {
            rule: rule.clone(),
            partial: Partial { sets, segments: Vec::new(), mixture: [false; 2], digest: 0 },
            split_ids: KeyIds::default(),
            set_of_id: Vec::new(),
            segments: BTreeMap::new(),
            had_gaps: false,
            row_ids: Vec::new(),
            members: Vec::new(),
            usable: RowMask::default(),
            picked: RowMask::default(),
            buffers: vec![Vec::new(); plan.numbers.len()],
        }
    }

    pub fn take(&mut self, plan: &Plan, rows: &Rows<'_>) -> Result<()> {
        if let Some(split) = rows.split {
            self.classify(plan, split)?;
        }
        let faults = (0..plan.targets.len()).filter_map(|target| self.take_target(plan, target, rows).err());
        if let Some((row, error)) = rows.fault.clone().into_iter().chain(faults).min_by_key(|fault| fault.0) {
            return Err((rows.locate)(row, error));
        }
        if plan.fingerprints {
            let mut hashes = vec![0; rows.numbers[0].len()];
            for values in &rows.numbers {
                hashes
                    .iter_mut()
                    .zip(*values)
                    .for_each(|(hash, value)| *hash = scramble(*hash ^ value.to_bits()));
            }
            self.partial.digest = hashes.into_iter().fold(self.partial.digest, u64::wrapping_add);
        }
        self.segments.values().try_for_each(ChunkSegments::check_limit)
    }

    /// `by` holds the texts of every key that the chunk has had.
    pub fn finish(mut self, plan: &Plan, by: &[&Keys], census: &Census) -> Result<Partial> {
        for ((target, set), segments) in self.segments {
            let models = plan.targets[target].models.iter().map(|model| model.0).collect();
            self.partial.segments.push(segments.finish(models, &self.partial.sets[set].name, by, census)?);
        }
        Ok(self.partial)
    }

    /// Fills `members` if the column gives the sets; a guard only notes what values it has.
    fn classify(&mut self, plan: &Plan, split: &Keys) -> Result<()> {
        self.row_ids.clear();
        self.split_ids.extend(&mut self.row_ids, &split.rows);
        for &key in &self.split_ids.keys[self.set_of_id.len()..] {
            if key == UNMATCHED {
                self.set_of_id.push(NO_SET);
                continue;
            }
            let (value, sets) = (split.text(key), &mut self.partial.sets);
            let name = set_name(value.as_deref());
            self.set_of_id.push(match &self.rule {
                SetRule::ByColumn => match sets.iter().position(|set| set.name == name) {
                    Some(known) => known as u32,
                    None if sets.len() == MAX_SETS => {
                        return Err(plan
                            .sets
                            .column
                            .iter()
                            .fold(too_many_sets(), |error, (_, name)| error.in_column(name)));
                    }
                    None => {
                        sets.push(SetState::new(&name, &plan.settings));
                        sets.len() as u32 - 1
                    }
                },
                _ => {
                    let is_training =
                        is_training(&name, None) || is_training(&name, plan.train_value.as_deref());
                    self.partial.mixture[usize::from(!is_training)] |= value.is_some();
                    0
                }
            });
        }
        if matches!(self.rule, SetRule::ByColumn) {
            self.members.resize(self.partial.sets.len(), RowMask::default());
            RowMask::deal(&mut self.members, &self.row_ids, &self.set_of_id);
        }
        Ok(())
    }

    fn take_target(&mut self, plan: &Plan, index: usize, rows: &Rows<'_>) -> Result<(), (usize, Error)> {
        let target = &plan.targets[index];
        let count = rows.numbers[target.actual].len();
        let sizes: Vec<_> = match self.rule {
            SetRule::ByColumn => self.members.iter().map(RowMask::count).collect(),
            _ => vec![count],
        };
        let (sets, segments) = (&mut self.partial.sets, &mut self.segments);
        // Bad values are rare, and the sums show one, so they are looked for only then.
        if let Some(set) = sizes.iter().position(|&size| size == count).filter(|_| !self.had_gaps)
            && plan.weight.is_none_or(|weight| all_positive(rows.numbers[weight]))
        {
            let part = Part { target: index, set, picked: None, numbers: &rows.numbers };
            let blocks = part.blocks(plan, rows);
            if sets[set].update_if_finite(&blocks) {
                part.finish(plan, rows, &blocks, &mut sets[set], segments);
                return Ok(());
            }
        }
        let named = |column: usize| Named { name: &plan.numbers[column].name, values: rows.numbers[column] };
        let scored = Scored {
            actual: named(target.actual),
            weight: plan.weight.map(named),
            predictions: target.models.iter().map(|&(_, column)| named(column)).collect(),
            skip_missing: plan.skip_missing,
        };
        scored.mark_usable(&mut self.usable.0)?;
        self.had_gaps = self.usable.count() < count;
        for (set, &size) in sizes.iter().enumerate().filter(|(_, size)| **size > 0) {
            self.picked.intersect(&self.usable, self.members.get(set).unwrap_or(&self.usable));
            let kept = self.picked.count();
            target
                .models
                .iter()
                .for_each(|&(model, _)| sets[set].models[model].skipped += (size - kept) as u64);
            let columns = rows.numbers.iter().zip(&mut self.buffers).enumerate();
            let numbers: Vec<_> = columns
                .map(|(column, (values, buffer))| match target.columns(plan).any(|used| used == column) {
                    true => self.picked.pick(kept, values, buffer),
                    false => &[],
                })
                .collect();
            let part = Part { target: index, set, picked: Some(&self.picked), numbers: &numbers };
            let blocks = part.blocks(plan, rows);
            sets[set].update(&blocks);
            part.finish(plan, rows, &blocks, &mut sets[set], segments);
        }
        Ok(())
    }
}

impl<'a> Part<'a> {
    /// One for each model; those of other targets get no rows.
    fn blocks(&self, plan: &Plan, rows: &Rows<'_>) -> Vec<Block<'a>> {
        let target = &plan.targets[self.target];
        let mut blocks = vec![Block::new(&[], &[]); plan.settings.models.len()];
        for &(model, column) in &target.models {
            blocks[model] = Block::new(self.numbers[target.actual], self.numbers[column])
                .weighted(plan.weight.map(|weight| self.numbers[weight]))
                .followed_by([rows.upcoming[target.actual], rows.upcoming[column]]);
        }
        blocks
    }

    /// The parts of the state that need to know which rows these are.
    fn finish(
        &self,
        plan: &Plan,
        rows: &Rows<'_>,
        blocks: &[Block<'_>],
        state: &mut SetState,
        segments: &mut BTreeMap<(usize, usize), ChunkSegments>,
    ) {
        let (target, listed) = (&plan.targets[self.target], OnceCell::<Vec<_>>::new());
        for &(model, _) in &target.models {
            state.models[model].worst.update(blocks[model], |index| {
                let row =
                    self.picked.map_or(index, |picked| listed.get_or_init(|| picked.rows().collect())[index]);
                (rows.rows_before + row as u64 + 1, (rows.shown)(row))
            });
        }
        if !plan.by.is_empty() {
            let segments = segments
                .entry((self.target, self.set))
                .or_insert_with(|| ChunkSegments::new(plan.by.len(), target.models.len()));
            let columns: Vec<_> = target.columns(plan).map(|column| self.numbers[column]).collect();
            segments.take(&rows.by, &columns, self.picked);
        }
    }
}
