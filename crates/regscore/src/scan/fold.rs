//! One chunk's rows, into a state for each set that it holds.

use regscore_core::{Block, MAX_SETS, SetState};
use regscore_io::Keys;

use super::key_ids::{KeyIds, scramble};
use super::plan::{Plan, Target};
use super::row_rules::{Named, Scored};
use super::segments::{ChunkSegments, SegmentParts};
use super::sets::{SetRule, is_training, set_name};
use super::too_many_sets;
use crate::{Error, Result};

/// The columns of a batch, in the plan's order, whichever side they came from.
pub(super) struct Rows<'a> {
    pub numbers: Vec<&'a [f64]>,
    pub by: Vec<&'a Keys>,
    pub split: Option<&'a Keys>,
    /// Rows that no label matched; they have no actual, nor any key of the labels'.
    pub unmatched: &'a [u32],
    pub rows_before: u64,
    pub shown: &'a dyn Fn(usize) -> Vec<Option<String>>,
    pub locate: &'a dyn Fn(usize, Error) -> Error,
}

pub(super) struct Partial {
    pub sets: Vec<SetState>,
    pub segments: Vec<SegmentParts>,
    /// For a guarded set: whether its split column had training rows, and whether it had others.
    pub mixture: [bool; 2],
    /// Of the scored columns, however the rows are cut into chunks.
    pub digest: u64,
}

pub(super) struct Fold {
    rule: SetRule,
    partial: Partial,
    split_ids: KeyIds,
    /// The set of each id in `split_ids`; several values may mean one set.
    set_of_id: Vec<u32>,
    /// One for each target.
    segments: Vec<ChunkSegments>,
    /// Reused from batch to batch: each row's set, which rows are usable, those of each set, and their values.
    row_sets: Vec<u32>,
    usable: Vec<u64>,
    picked: Vec<Vec<u32>>,
    gathered: Vec<Vec<f64>>,
}

/// The set of a row whose label, and so whose split value, is absent.
const NO_SET: u32 = MAX_SETS as u32;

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
            segments: plan
                .targets
                .iter()
                .filter(|_| !plan.by.is_empty())
                .map(|target| ChunkSegments::new(plan, target))
                .collect(),
            row_sets: Vec::new(),
            usable: Vec::new(),
            picked: Vec::new(),
            gathered: vec![Vec::new(); plan.numbers.len()],
        }
    }

    pub fn take(&mut self, plan: &Plan, rows: &Rows<'_>) -> Result<()> {
        if let Some(split) = rows.split {
            self.classify(plan, split, rows)?;
        }
        if plan.fingerprints {
            for (column, values) in rows.numbers.iter().enumerate() {
                let sum = values
                    .iter()
                    .fold(0u64, |sum, value| sum.wrapping_add(scramble(value.to_bits() ^ column as u64)));
                self.partial.digest = self.partial.digest.wrapping_add(sum);
            }
        }
        let faults = plan
            .targets
            .iter()
            .enumerate()
            .filter_map(|(index, target)| self.take_target(plan, index, target, rows).err());
        if let Some((row, error)) = faults.min_by_key(|fault| fault.0) {
            return Err((rows.locate)(row, error));
        }
        self.segments.iter().try_for_each(ChunkSegments::check_limit)
    }

    /// `by` holds the texts of every key that the chunk has had.
    pub fn finish(mut self, plan: &Plan, by: &[&Keys]) -> Partial {
        let parts = self
            .segments
            .into_iter()
            .zip(&plan.targets)
            .map(|(segments, target)| segments.finish(target, &self.partial.sets, by));
        self.partial.segments = parts.collect();
        self.partial
    }

    fn classify(&mut self, plan: &Plan, split: &Keys, rows: &Rows<'_>) -> Result<()> {
        self.row_sets.clear();
        self.row_sets.resize(split.rows.len(), 0);
        let from_labels =
            plan.sets.column.as_ref().is_some_and(|(side, _)| *side == super::plan::Side::Labels);
        rows.unmatched.iter().filter(|_| from_labels).for_each(|&row| self.row_sets[row as usize] = NO_SET);
        self.split_ids.refine(&mut self.row_sets, &split.rows);
        for &(parent, key) in &self.split_ids.entries[self.set_of_id.len()..] {
            let (value, sets) = (split.text(key), &mut self.partial.sets);
            let name = set_name(value.as_deref());
            self.set_of_id.push(match &self.rule {
                SetRule::ByColumn if parent == NO_SET => NO_SET,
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
            self.row_sets.iter_mut().for_each(|id| *id = self.set_of_id[*id as usize]);
        } else {
            self.row_sets.clear();
        }
        Ok(())
    }

    fn take_target(
        &mut self,
        plan: &Plan,
        index: usize,
        target: &Target,
        rows: &Rows<'_>,
    ) -> Result<(), (usize, Error)> {
        let named = |column: usize| Named { name: &plan.numbers[column].name, values: rows.numbers[column] };
        let scored = Scored {
            actual: named(target.actual),
            weight: plan.weight.map(named),
            predictions: target.models.iter().map(|&(_, column)| named(column)).collect(),
            skip_missing: plan.skip_missing,
        };
        let count = scored.actual.values.len();
        // Rows that had gaps will likely have more, and then the quick look is wasted.
        let had_gaps = self.usable.first().is_some_and(|&word| word != u64::MAX);
        if self.row_sets.is_empty() && !had_gaps && scored.all_usable() {
            let segments = self.segments.get_mut(index);
            update(plan, target, (0, &mut self.partial.sets[0]), segments, rows, &rows.numbers, None);
            return Ok(());
        }
        scored.mark_usable(&mut self.usable)?;
        let (sizes, totals) = self.pick(count);
        let columns = || target.columns(plan);
        for (set, state) in self.partial.sets.iter_mut().enumerate() {
            target
                .models
                .iter()
                .for_each(|&(model, _)| state.models[model].skipped += (totals[set] - sizes[set]) as u64);
            let picked = &self.picked[set][..sizes[set]];
            let segments = self.segments.get_mut(index);
            if picked.len() == count {
                update(plan, target, (set, state), segments, rows, &rows.numbers, None);
            } else if !picked.is_empty() {
                columns().for_each(|column| gather(rows.numbers[column], picked, &mut self.gathered[column]));
                let numbers: Vec<_> = self.gathered.iter().map(Vec::as_slice).collect();
                update(plan, target, (set, state), segments, rows, &numbers, Some(picked));
            }
        }
        Ok(())
    }

    /// Lists each set's usable rows. Gives how many those are, and how many rows it has in all.
    fn pick(&mut self, count: usize) -> ([usize; MAX_SETS + 1], [usize; MAX_SETS + 1]) {
        let (mut sizes, mut totals) = ([0; MAX_SETS + 1], [0; MAX_SETS + 1]);
        let sets = self.partial.sets.len();
        self.picked.resize(self.picked.len().max(sets), Vec::new());
        self.picked.iter_mut().for_each(|picked| picked.resize(count + 64, 0));
        // A pass for each set is branch-free, and for a few sets quicker than dealing the rows out.
        if sets <= 4 {
            for (set, picked) in self.picked.iter_mut().enumerate() {
                for (word, &usable) in self.usable.iter().enumerate() {
                    let of_set = match self.row_sets.get(64 * word..) {
                        Some(row_sets) if !self.row_sets.is_empty() => members(row_sets, set as u32),
                        _ => u64::MAX >> (64 * word + 64).saturating_sub(count),
                    };
                    totals[set] += of_set.count_ones() as usize;
                    sizes[set] += list_bits(usable & of_set, 64 * word as u32, &mut picked[sizes[set]..]);
                }
            }
        } else {
            for (row, &set) in self.row_sets.iter().enumerate().filter(|(_, set)| **set != NO_SET) {
                let set = set as usize;
                self.picked[set][sizes[set]] = row as u32;
                sizes[set] += (self.usable[row / 64] >> (row % 64) & 1) as usize;
                totals[set] += 1;
            }
        }
        (sizes, totals)
    }
}

/// A bit for each of the first 64 rows that is in the set.
#[inline]
fn members(row_sets: &[u32], set: u32) -> u64 {
    use fearless_simd::{Level, dispatch, prelude::*, u32x16};
    match row_sets.first_chunk::<64>() {
        Some(word) => dispatch!(Level::new(), simd => {
            let mut bits = 0;
            for (index, rows) in word.chunks_exact(16).enumerate() {
                bits |= u32x16::from_slice(simd, rows).simd_eq(set).to_bitmask() << (16 * index);
            }
            bits
        }),
        None => row_sets.iter().rev().fold(0, |bits, &row| bits << 1 | u64::from(row == set)),
    }
}

/// Writes `base` plus the position of each set bit, and up to eight entries more; says how many count.
#[inline]
fn list_bits(bits: u64, base: u32, out: &mut [u32]) -> usize {
    /// For each byte, the positions of its set bits and their number.
    static POSITIONS: [([u8; 8], u8); 256] = {
        let mut table = [([0; 8], 0); 256];
        let mut index = 0;
        while index < 256 * 8 {
            let (entry, bit) = (&mut table[index / 8], index % 8);
            if (index / 8) >> bit & 1 == 1 {
                entry.0[entry.1 as usize] = bit as u8;
                entry.1 += 1;
            }
            index += 1;
        }
        table
    };
    let mut count = 0;
    for (index, byte) in bits.to_le_bytes().into_iter().enumerate() {
        let (positions, found) = &POSITIONS[usize::from(byte)];
        out[count..count + 8]
            .copy_from_slice(&positions.map(|position| base + 8 * index as u32 + u32::from(position)));
        count += usize::from(*found);
    }
    count
}

pub(super) fn gather<T: Copy>(values: &[T], rows: &[u32], out: &mut Vec<T>) {
    out.clear();
    // The bound is never reached; stating it spares each row a branch.
    let last = values.len() - 1;
    out.extend(rows.iter().map(|&row| values[last.min(row as usize)]));
}

/// `numbers` holds the rows `picked`, or else all of the batch.
fn update(
    plan: &Plan,
    target: &Target,
    (set, state): (usize, &mut SetState),
    segments: Option<&mut ChunkSegments>,
    rows: &Rows<'_>,
    numbers: &[&[f64]],
    picked: Option<&[u32]>,
) {
    // The models of other targets get no rows here.
    let mut blocks = vec![Block::new(&[], &[]); state.models.len()];
    for &(model, column) in &target.models {
        blocks[model] = Block::new(numbers[target.actual], numbers[column])
            .weighted(plan.weight.map(|weight| numbers[weight]));
        state.models[model].worst.update(blocks[model], |index| {
            let row = picked.map_or(index, |picked| picked[index] as usize);
            (rows.rows_before + row as u64 + 1, (rows.shown)(row))
        });
    }
    state.update(&blocks);
    if let Some(segments) = segments {
        segments.take(set as u32, &rows.by, target.columns(plan).map(|column| numbers[column]), picked);
    }
}
