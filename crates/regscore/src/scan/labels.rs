//! How a scan comes by its labels: from a table of them all, or by reading them beside the predictions.

use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use regscore_core::wording::counted;
use regscore_core::{Opt, say};
use regscore_io::{Error, Input, Result};

use super::load_labels::Load;
use crate::exec::OnDemand;
use crate::plan::{Part, Plan};
use crate::request::ScoreOptions;
use crate::stages::join::{LabelStream, LabelTable, Page, Shape};

#[derive(Clone, Copy)]
pub(super) enum Labels<'a> {
    None,
    Table(&'a LabelTable),
    /// Each lane, with its model.
    InStep(&'a [(&'a Option<String>, &'a dyn LabelStream)]),
}

/// The labels for one model's predictions.
pub(super) struct Lane<'a> {
    pub model: Option<String>,
    pub labels: OnDemand<'a, Load<'a>>,
    pub shape: Shape,
    pub is_out_of_step: &'a AtomicBool,
}

/// Whether to try. Ids that turn out to be in another order are found out at once, as a rule, and then
/// the scan starts again with a table. Several models share one table, which reads the labels once.
pub(super) fn may_be_in_step(options: &ScoreOptions, plan: &Plan) -> bool {
    options.in_order
        || (plan.labels.is_some()
            && plan.model.is_none()
            && options.all_inputs().all(Input::can_be_read_again))
}

impl<'a> Labels<'a> {
    pub fn table(self) -> Option<&'a LabelTable> {
        if let Self::Table(table) = self { Some(table) } else { None }
    }

    pub fn lane_of(self, part: &Part) -> Option<usize> {
        if let Self::InStep(lanes) = self {
            lanes.iter().position(|lane| *lane.0 == part.model)
        } else {
            None
        }
    }
}

impl Lane<'_> {
    /// Once every prediction has been read.
    pub fn check_count(&self, options: &ScoreOptions, plan: &Plan) -> Result<()> {
        let (predictions, is_all) = self.labels.asked()?;
        if is_all {
            return Ok(());
        }
        if !options.in_order {
            return Err(self.fall_out_of_step());
        }
        let first = plan.parts.iter().find(|part| part.model == self.model).unwrap_or(&plan.parts[0]);
        let (predictions, labels) =
            (counted(predictions, "prediction"), counted(self.labels.count()?, "label"));
        Err(Error::new(format!(
            "{predictions} can't be paired in order with the {labels} of {}",
            options.labels[0].name()
        ))
        .hint(say!(
            "Check that both have every row, and a header or none. If they have an id, use ",
            Opt::On,
            "."
        ))
        .in_file(first.input.name()))
    }
}

impl LabelStream for Lane<'_> {
    fn shape(&self) -> Shape {
        self.shape
    }

    fn visit(&self, mut labels: Range<u64>, visit: &mut dyn FnMut(&[u64], &Page)) -> Result<()> {
        while !labels.is_empty()
            && let Some((piece, own)) = self.labels.take(labels.clone())?
        {
            labels.start += own.end - own.start;
            let pages = piece.partial().map_or(&[][..], Vec::as_slice);
            let first = pages.partition_point(|page| page.details.rows_before <= own.start) - 1;
            for page in pages[first..].iter().take_while(|page| page.details.rows_before < own.end) {
                visit(page.words_within(own.clone(), self.shape), page);
            }
        }
        Ok(())
    }

    fn fall_out_of_step(&self) -> Error {
        self.is_out_of_step.store(true, Relaxed);
        Error::new("the ids are not in step")
    }
}
