//! The pass over the labels.

use regscore_core::{Opt, say};
use regscore_io::{Batch, Columns, Error, Input, Origin, Result, Selection};

use crate::exec::{Executor, Extent, MemoryWatch, Pass, Place};
use crate::plan::{LabelPlan, NumberId, Plan, Side, selection};
use crate::request::ScoreOptions;
use crate::stages::join::{LabelTable, MOST_PAGES, Page, Shape};
use crate::stages::{Scored, Shaper};

pub(super) struct Load<'a> {
    plan: &'a LabelPlan,
    /// Each actual and weight that is checked here, where a message can name the labels' file and row.
    checked: Vec<(NumberId, Option<NumberId>)>,
    skip_missing: bool,
    is_for_table: bool,
    memory: MemoryWatch,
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
            is_for_table: false,
            memory: MemoryWatch::default(),
        }
    }

    pub fn shape(&self) -> Shape {
        Shape::of(self.plan)
    }

    pub fn into_table(
        mut self,
        labels: &[Input],
        executor: &Executor<'_>,
        first: (usize, Columns),
    ) -> Result<LabelTable> {
        self.is_for_table = true;
        let loaded = executor.run(&self, labels, first, Loaded::default())?;
        LabelTable::new(labels, self.shape(), loaded.pages, &executor.workers)
    }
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
            if self.is_for_table {
                page.hash_ids(self.shape());
            }
            pages.push(page);
        }
        Ok(())
    }

    fn finish(&self, (_, pages): Self::Fold, _: &Batch) -> Result<Vec<Page>> {
        Ok(pages)
    }

    fn commit(&self, loaded: &mut Loaded, pages: Vec<Page>, place: &Place) -> Result<()> {
        for mut page in pages {
            page.input = place.input;
            page.rows_before += place.rows_before;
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
