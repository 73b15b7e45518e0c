//! The pass over the labels.

use regscore_core::{Opt, say};
use regscore_io::{Batch, Columns, Error, Input, Origin, Result, Selection};

use crate::exec::{Executor, Extent, MemoryWatch, Pass, Place, Workers};
use crate::plan::{LabelPlan, NumberId, Plan, Side, selection};
use crate::request::ScoreOptions;
use crate::stages::join::{LabelTable, MOST_PAGES, Page, Shape};
use crate::stages::{Scored, Shaper};

pub(super) struct Load<'a> {
    plan: &'a LabelPlan,
    /// Each actual and weight that is checked here, where a message can name the labels' file and row.
    checked: Vec<(NumberId, Option<NumberId>)>,
    skip_missing: bool,
    purpose: Purpose<'a>,
    memory: MemoryWatch,
}

enum Purpose<'a> {
    InStep,
    Table {
        can_read_again: bool,
    },
    /// To name the labels that have these ids.
    Message(&'a [&'a [u64]]),
}

#[derive(Default)]
pub(super) struct Loaded {
    pages: Vec<Page>,
    bytes: usize,
}

impl<'a> Load<'a> {
    pub fn new(options: &ScoreOptions, plan: &'a Plan) -> Self {
        let label_plan = plan.labels.as_ref().expect("a plan that opened labels has them");
        let in_labels = |id| {
            Some(
                label_plan.numbers
                    [plan.program.number_reads(Side::Joined).position(|(read, _)| read == id)?],
            )
        };
        let mut checked = Vec::new();
        // A condition on the predictions may yet leave a bad label out.
        if plan.program.conditions.is_empty() {
            let actuals = plan.targets.iter().filter_map(|target| in_labels(target.actual));
            checked.extend(actuals.map(|actual| (actual, plan.weight.and_then(in_labels))));
        }
        Self {
            plan: label_plan,
            checked,
            skip_missing: options.skip_missing,
            purpose: Purpose::InStep,
            memory: MemoryWatch::default(),
        }
    }

    pub fn shape(&self) -> Shape {
        Shape::of(self.plan)
    }

    /// A message needs only the first page that has each of its ids.
    fn is_wanted(&self, page: &Page, earlier: &[Page]) -> bool {
        let Purpose::Message(ids) = self.purpose else { return true };
        let has = |page: &Page, id| page.find(self.shape(), id).is_some();
        ids.iter().any(|id| !earlier.iter().any(|page| has(page, id)) && has(page, id))
    }
}

pub(super) fn table(
    options: &ScoreOptions,
    plan: &Plan,
    executor: &Executor<'_>,
    first: (usize, Columns),
) -> Result<LabelTable> {
    let can_read_again = options.labels.iter().all(Input::can_be_read_again);
    let load = Load { purpose: Purpose::Table { can_read_again }, ..Load::new(options, plan) };
    let loaded = executor.run(&load, &options.labels, Some(first), Loaded::default())?;
    LabelTable::new(&options.labels, load.shape(), loaded.pages, &executor.workers, &|ids| {
        pages_with(options, plan, ids)
    })
}

/// The first that has each of these ids, with their texts.
pub(super) fn pages_with(options: &ScoreOptions, plan: &Plan, ids: &[&[u64]]) -> Result<Vec<Page>> {
    let load = Load { purpose: Purpose::Message(ids), ..Load::new(options, plan) };
    let executor = Executor::new(Workers::new(options.threads), &options.read, &());
    Ok(executor.run(&load, &options.labels, None, Loaded::default())?.pages)
}

impl<'a> Pass for Load<'a> {
    type Binding = ();
    type Fold = (Shaper<'a>, Vec<Page>);
    type Partial = Vec<Page>;
    type Total = Loaded;

    fn bind(&self, _: usize, columns: &Columns) -> Result<(Selection, ())> {
        Ok((selection(&self.plan.program, columns, &self.plan.known_columns)?, ()))
    }

    fn start(&self, (): &(), _: Extent) -> Self::Fold {
        (Shaper::new(&self.plan.program, "", None), Vec::new())
    }

    fn take(&self, (shaper, pages): &mut Self::Fold, batch: &Batch, origin: &dyn Origin) -> Result<()> {
        let (program, rows) = (&self.plan.program, shaper.shape(batch)?);
        let broken_rule = |&columns| {
            Scored::new(program, &rows, columns, std::iter::empty(), self.skip_missing).usable(&rows).err()
        };
        let faults = rows.first_fault(program).into_iter().chain(self.checked.iter().filter_map(broken_rule));
        if let Some((row, error)) = faults.min_by_key(|(row, _)| *row) {
            return Err(batch.locate(origin, row, error));
        }
        for mut page in Page::all_of(self.plan, &rows, batch.rows_before()) {
            if !matches!(self.purpose, Purpose::InStep) {
                page.hash_ids(self.shape());
            }
            if let Purpose::Table { can_read_again: true } = self.purpose {
                page.forget_ids();
            }
            if self.is_wanted(&page, pages) {
                pages.push(page);
            }
        }
        Ok(())
    }

    fn finish(&self, (_, pages): Self::Fold, _: &Batch) -> Result<Vec<Page>> {
        Ok(pages)
    }

    fn commit(&self, loaded: &mut Loaded, pages: Vec<Page>, place: &Place) -> Result<()> {
        for mut page in pages {
            if !self.is_wanted(&page, &loaded.pages) {
                continue;
            }
            page.details.input = place.input;
            page.details.rows_before += place.rows_before;
            loaded.bytes += page.bytes();
            loaded.pages.push(page);
        }
        let in_parts = say!(
            "The labels are held in memory. Score the data in parts with ",
            Opt::Save,
            ", and merge the states."
        );
        if loaded.pages.len() > MOST_PAGES {
            return Err(Error::new("there are too many labels to index").hint(in_parts));
        }
        self.memory.check(loaded.bytes).map_err(|error| error.hint(in_parts))
    }
}
