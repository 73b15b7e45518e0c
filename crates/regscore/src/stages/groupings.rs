//! The group-bys of a scan: the segments of each target, and the actuals of each value of a column
//! that may name models.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use regscore_core::accumulators::{Actuals, ByGroup};
use regscore_core::wording::count;
use regscore_core::{MAX_SEGMENTS, ModelValue, Opt, SetKey, State, say};
use regscore_core::{SegmentSums, Segments, Summary};
use regscore_io::{Error, Key, Result};

use super::rows::Rows;
use crate::exec::Workers;
use crate::group::{ChunkGroups, GroupParts, Grouping, Overflow};
use crate::plan::{KeyId, Plan};

/// A column with more values than this is no list of contestants.
const MOST_MODELS: usize = 4096;

pub(crate) struct Groupings {
    by: Vec<KeyId>,
    /// For each target, or none.
    segments: Vec<Grouping<SegmentSums>>,
    models: Vec<ModelColumn>,
}

struct ModelColumn {
    id: KeyId,
    grouping: Grouping<ByGroup<Actuals>>,
    has_too_many: AtomicBool,
}

/// Those of one set in one chunk, under way and then done.
pub(super) struct ChunkGroupings<'a> {
    segments: Vec<ChunkGroups<'a, SegmentSums>>,
    models: Vec<ChunkGroups<'a, ByGroup<Actuals>>>,
}

pub(crate) struct GroupingParts {
    segments: Vec<GroupParts<SegmentSums>>,
    models: Vec<GroupParts<ByGroup<Actuals>>>,
}

impl Groupings {
    pub fn new(plan: &Plan) -> Self {
        let mut segments = Vec::new();
        if !plan.by.is_empty() {
            let sums = plan.targets.iter().map(|target| SegmentSums::new(&target.places(), &plan.settings));
            segments.extend(sums.map(|empty| Grouping::new(empty, plan.by.len(), MAX_SEGMENTS)));
        }
        let model_column = |&id| ModelColumn {
            id,
            grouping: Grouping::new(ByGroup::default(), 1, MOST_MODELS),
            has_too_many: AtomicBool::new(false),
        };
        Self { by: plan.by.clone(), segments, models: plan.model_columns.iter().map(model_column).collect() }
    }

    pub(super) fn goes_by(&self, id: KeyId) -> bool {
        self.by.contains(&id) || self.models.iter().any(|column| column.id == id)
    }

    pub(super) fn start_chunk(&self, rows: usize) -> ChunkGroupings<'_> {
        ChunkGroupings {
            segments: self.segments.iter().map(|grouping| grouping.start_chunk(rows)).collect(),
            models: self.models.iter().map(|column| column.grouping.start_chunk(0)).collect(),
        }
    }

    /// `keys` are by id, and `numbers` are the target's columns as [`SegmentSums`] takes them.
    pub(super) fn take(
        &self,
        chunk: &mut ChunkGroupings<'_>,
        target: usize,
        (rows, keys): (&Rows<'_>, &[&[Key]]),
        numbers: &[&[f64]],
        summaries: &[Summary],
    ) {
        if let Some(segments) = chunk.segments.get_mut(target) {
            let (keys, texts): (Vec<_>, Vec<_>) =
                self.by.iter().map(|&id| (keys[id.0], rows.keys(id))).unzip();
            segments.take(&keys, &texts, numbers, summaries);
        }
        for (column, groups) in self.models.iter().zip(&mut chunk.models) {
            if target == 0 && !column.has_too_many.load(Relaxed) {
                groups.take(&[keys[column.id.0]], &[rows.keys(column.id)], &numbers[..1], &[]);
                column.give_up_on(column.grouping.check(groups));
            }
        }
    }

    pub(super) fn check(&self, chunk: &ChunkGroupings<'_>) -> Result<()> {
        self.segments
            .iter()
            .zip(&chunk.segments)
            .try_for_each(|(grouping, groups)| grouping.check(groups).map_err(refusal))
    }

    pub(super) fn finish_chunk(
        &self,
        chunk: ChunkGroupings<'_>,
        set: &SetKey,
        rows: &Rows<'_>,
    ) -> GroupingParts {
        let by: Vec<_> = self.by.iter().map(|&id| rows.keys(id)).collect();
        let models = self.models.iter().zip(chunk.models);
        GroupingParts {
            segments: chunk.segments.into_iter().map(|groups| groups.finish(set.clone(), &by)).collect(),
            models: models
                .map(|(column, groups)| groups.finish(set.clone(), &[rows.keys(column.id)]))
                .collect(),
        }
    }

    /// Call in chunk order.
    pub fn enqueue(&self, parts: GroupingParts) {
        self.segments.iter().zip(parts.segments).for_each(|(grouping, parts)| grouping.enqueue(parts));
        for (column, parts) in self.models.iter().zip(parts.models) {
            if !column.has_too_many.load(Relaxed) {
                column.grouping.enqueue(parts);
            }
        }
    }

    pub fn drain(&self) -> Result<()> {
        for column in &self.models {
            column.give_up_on(column.grouping.drain());
        }
        self.segments.iter().try_for_each(|grouping| grouping.drain().map_err(refusal))
    }

    pub fn move_into(self, plan: &Plan, state: &mut State, workers: &Workers) -> Result<()> {
        for (grouping, target) in self.segments.into_iter().zip(&plan.targets) {
            let models = target.places();
            for (set, (keys, sums)) in grouping.into_sets(workers)?.map_err(refusal)? {
                let (found, segments) = (Segments::from_parts(keys, sums), state.set_of(set).segments_mut());
                if plan.targets.len() == 1 {
                    *segments = found;
                } else {
                    segments.merge_models(&found, &models);
                }
            }
        }
        for column in self.models.into_iter().filter(|column| !column.has_too_many.load(Relaxed)) {
            for (set, (keys, actuals)) in column.grouping.into_sets(workers)?.unwrap_or_default() {
                for (mut key, actuals) in keys.into_iter().zip(actuals.iter()) {
                    let Some(value) = key.remove(0) else { continue };
                    let column = plan.program.key(column.id).name.clone();
                    state
                        .model_values
                        .insert(ModelValue { set: set.clone(), column, value }, actuals.clone());
                }
            }
        }
        Ok(())
    }
}

impl ModelColumn {
    /// A chunk has too many values only if the whole scan has, so giving up does not depend on timing.
    fn give_up_on(&self, outcome: Result<(), Overflow>) {
        if outcome.is_err() {
            self.has_too_many.store(true, Relaxed);
        }
    }
}

fn refusal(overflow: Overflow) -> Error {
    match overflow {
        Overflow::TooManyGroups => too_many_segments(),
        Overflow::OutOfMemory => Error::out_of_memory().hint(say!(
            "Every segment is held in memory. Give ",
            Opt::By,
            " a column with fewer values, or allow more memory."
        )),
    }
}

pub(crate) fn too_many_segments() -> Error {
    Error::new(format!("there are more than {} segments", count(MAX_SEGMENTS as u64))).hint(say!(
        "Give ",
        Opt::By,
        " a column with fewer values. For single rows use ",
        Opt::Worst,
        "."
    ))
}
