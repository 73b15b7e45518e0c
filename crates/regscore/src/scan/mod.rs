//! One pass over the data: plan it, run the stages on every thread, and add up the chunks in order.

mod decode_only;
mod labels;
mod load_labels;
mod partitions;
mod score;
mod shown;
mod total;

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};

use regscore_core::State;
use regscore_io::{ErrorKind, Input, ReadOptions, Result};

pub(crate) use partitions::nothing_meets_filters;
pub(crate) use total::InputDigest;

use self::labels::{Labels, Lane, may_be_in_step};
use self::load_labels::Load;
use crate::exec::{Executor, Observer, Workers};
use crate::plan::{self, Plan, Planned, Settled};
use crate::request::ScoreOptions;
use crate::search::Harvest;

/// Labels that are read beside the predictions are held a chunk at a time, so their chunks are shorter.
const LABEL_CHUNKS_A_CHUNK: usize = 4;

/// A scan whose columns and sets are settled, and that has read no more than that took.
pub(crate) struct Scan<'a> {
    options: &'a ScoreOptions,
    planned: Planned,
    filtered_files: u64,
}

/// What a scan found, before any report is made of it.
#[non_exhaustive]
pub struct Scanned {
    /// It may hold no rows.
    pub state: State,
    pub bytes_read: u64,
    pub rows_read: u64,
    /// For each of the state's inputs.
    pub(crate) digests: Vec<InputDigest>,
    pub(crate) harvest: Harvest,
}

impl<'a> Scan<'a> {
    pub fn plan(options: &'a ScoreOptions, observer: &dyn Observer) -> Result<Self> {
        let parts = partitions::that_may_match(plan::parts(options)?, options)?;
        let filtered_files = (options.inputs.len() - parts.len()) as u64;
        let planned = plan::plan(options, parts)?;
        tell_plan(&planned.plan, observer);
        Ok(Self { options, planned, filtered_files })
    }

    pub fn planned(&self) -> &Plan {
        &self.planned.plan
    }

    #[cfg(feature = "cli")]
    pub fn opening_rows(&self) -> Vec<(f64, f64)> {
        self.planned.opening_rows()
    }

    pub fn settled(&self) -> Settled {
        self.planned.plan.settled()
    }

    pub fn run(self, observer: &dyn Observer) -> Result<Scanned> {
        if !may_be_in_step(self.options, self.planned()) {
            return self.run_with(None, observer);
        }
        let (options, is_out_of_step) = (self.options, AtomicBool::new(false));
        match self.run_with(Some(&is_out_of_step), observer) {
            Err(error) if is_out_of_step.into_inner() && error.kind() != ErrorKind::Cancelled => {
                observer.settled(format_args!(
                    "labels: the ids don't rise in step, so the labels are held in memory"
                ));
                Self::plan(options, &())?.run_with(None, observer)
            }
            scanned => scanned,
        }
    }

    /// With the labels in step, if there is a flag for their falling out of it.
    fn run_with(self, is_out_of_step: Option<&AtomicBool>, observer: &dyn Observer) -> Result<Scanned> {
        let (options, Planned { plan, first, first_labels }) = (self.options, self.planned);
        let inputs = inputs_of(&plan);
        let all_inputs = || inputs.iter().chain(&options.labels);
        observer.start(all_inputs().map(Input::size).sum());

        let executor = Executor::new(Workers::new(options.threads), &options.read, observer);
        let score = |labels: Labels<'_>| score::score(options, &plan, labels, &executor, (&inputs, first));
        let (mut state, digests, harvest) = match (first_labels, is_out_of_step) {
            (None, _) => score(Labels::None)?,
            (Some(probed), None) => {
                score(Labels::Table(&load_labels::table(options, &plan, &executor, probed)?))?
            }
            (mut probed, Some(is_out_of_step)) => {
                let chunk_rows = options.read.chunk_rows.div_ceil(LABEL_CHUNKS_A_CHUNK);
                let (load, read) =
                    (Load::new(options, &plan), ReadOptions { chunk_rows, ..options.read.clone() });
                let mut lanes: Vec<Lane<'_>> = Vec::new();
                for part in &plan.parts {
                    if lanes.iter().all(|lane| lane.model != part.model) {
                        let labels = executor.on_demand(&load, (&options.labels, &read), probed.take())?;
                        lanes.push(Lane {
                            model: part.model.clone(),
                            labels,
                            shape: load.shape(),
                            is_out_of_step,
                        });
                    }
                }
                let streams: Vec<_> = lanes.iter().map(|lane| (&lane.model, lane as _)).collect();
                let scored = score(Labels::InStep(&streams))?;
                lanes.iter().try_for_each(|lane| lane.check_count(options, &plan))?;
                executor.count_in(lanes.iter().map(|lane| lane.labels.bytes()).sum());
                scored
            }
        };
        shown::fetch(options, &plan, &mut state, &digests)?;
        check_unchanged(&all_inputs().collect::<Vec<_>>(), &executor.workers)?;

        state.filtered.files = self.filtered_files;
        let (bytes_read, rows_read) = executor.totals();
        observer.settled(format_args!("read {rows_read} rows from {bytes_read} bytes"));
        Ok(Scanned { state, bytes_read, rows_read, digests, harvest })
    }

    pub fn decode_only(self) -> Result<()> {
        let (options, Planned { plan, first, .. }) = (self.options, self.planned);
        let executor = Executor::new(Workers::new(options.threads), &options.read, &());
        executor.run(&decode_only::DecodeOnly { options, plan: &plan }, &inputs_of(&plan), Some(first), ())
    }
}

fn check_unchanged(inputs: &[&Input], workers: &Workers) -> Result<()> {
    let first_changed = AtomicUsize::new(usize::MAX);
    workers.for_each(inputs.len(), inputs.len() > 256, |index| {
        if inputs[index].check_unchanged().is_err() {
            first_changed.fetch_min(index, Relaxed);
        }
    })?;
    inputs.get(first_changed.into_inner()).map_or(Ok(()), |input| input.check_unchanged())
}

fn inputs_of(plan: &Plan) -> Vec<Input> {
    plan.parts.iter().map(|part| part.input.clone()).collect()
}

fn tell_plan(plan: &Plan, observer: &dyn Observer) {
    for model in &plan.settings.models {
        observer.settled(format_args!("columns: actual {:?}, predicted {:?}", model.actual, model.predicted));
    }
    match (plan.known_sets(), plan.split) {
        (None, Some(column)) => {
            observer.settled(format_args!("sets: the values of {:?}", plan.program.key(column).name))
        }
        (sets, _) => observer.settled(format_args!("sets: {}", sets.unwrap_or_default().join(", "))),
    }
}
