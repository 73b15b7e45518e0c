//! The pass over the labels.

use regscore_io::{Batch, Columns, Key, Keys, Origin, Selection};

use super::labels::{LabelTable, MOST_PAGES, PAGE_ROWS, Page, Shape};
use super::pipeline::{Job, Opened, Place, Run};
use super::plan::{Binding, Column, Plan, Side};
use super::row_rules::{Named, Scored};
use crate::{Error, Result};

/// The first row of the batch that lacks part of its id.
pub(super) fn missing_id(plan: &Plan, batch: &Batch) -> Option<(usize, Error)> {
    let columns = batch.ids().iter().zip(&plan.on).filter(|(ids, _)| ids.rows.contains(&Key::NULL));
    let (row, name) = columns
        .filter_map(|(ids, name)| Some((ids.rows.iter().position(|&id| id == Key::NULL)?, name)))
        .min()?;
    Some((
        row,
        Error::new("the id is missing").in_column(name).hint("Every row needs an id to be matched by."),
    ))
}

struct Load<'a> {
    plan: &'a Plan,
    shape: Shape,
}

impl Job for Load<'_> {
    type Binding = Binding;
    type Fold = Vec<Page>;
    type Partial = Vec<Page>;
    type Total = Vec<Page>;

    fn bind(&self, input: usize, columns: &Columns<'_>) -> Result<(Selection, Binding)> {
        self.plan.bind(Side::Labels, input, columns)
    }

    fn start(&self, _: &Binding) -> Vec<Page> {
        Vec::new()
    }

    fn take(&self, pages: &mut Vec<Page>, batch: &Batch, origin: &dyn Origin) -> Result<()> {
        let (plan, shape) = (self.plan, self.shape);
        // Here, where the message can name the labels' file and row.
        let named = |column: usize| {
            Some(&plan.numbers[column])
                .filter(|column| column.side == Side::Labels)
                .map(|column| Named { name: &column.name, values: batch.numbers(column.slot) })
        };
        let faults = plan.targets.iter().filter_map(|target| {
            let scored = Scored {
                actual: named(target.actual)?,
                weight: plan.weight.and_then(named),
                predictions: Vec::new(),
                skip_missing: plan.skip_missing,
            };
            scored.mark_usable(&mut Vec::new()).err()
        });
        if let Some((row, error)) =
            missing_id(plan, batch).into_iter().chain(faults).min_by_key(|fault| fault.0)
        {
            return Err(batch.locate(origin, row, error));
        }
        for start in (0..batch.len()).step_by(PAGE_ROWS) {
            let rows = start..batch.len().min(start + PAGE_ROWS);
            let mut words = vec![0; rows.len() * shape.words()].into_boxed_slice();
            let mut texts = Box::new([Keys::new(true), Keys::new(false)]);
            let ids = batch.ids().iter().enumerate().map(|(column, ids)| (column, ids, 0));
            let keys = (0..shape.keys + shape.shown)
                .map(|slot| (shape.ids + shape.numbers + slot, batch.keys(slot), 1));
            for (column, keys, kind) in ids.chain(keys) {
                let cells = words.chunks_exact_mut(shape.words()).zip(&keys.rows[rows.clone()]);
                cells.for_each(|(row, &key)| row[column] = texts[kind].adopt(key, keys).0);
            }
            for slot in 0..shape.numbers {
                let cells = words.chunks_exact_mut(shape.words()).zip(&batch.numbers(slot)[rows.clone()]);
                cells.for_each(|(row, value)| row[shape.ids + slot] = value.to_bits());
            }
            pages.push(Page { words, texts, input: 0, rows_before: batch.rows_before() + start as u64 });
        }
        Ok(())
    }

    fn finish(&self, pages: Vec<Page>, _: &Batch) -> Result<Vec<Page>> {
        Ok(pages)
    }

    fn commit(&self, total: &mut Vec<Page>, pages: Vec<Page>, place: &Place) -> Result<()> {
        total.extend(pages.into_iter().map(|page| Page {
            input: place.input,
            rows_before: place.rows_before + page.rows_before,
            ..page
        }));
        if total.len() > MOST_PAGES {
            return Err(Error::new("there are too many labels to index")
                .hint("Score the data in parts with --save, and merge the states."));
        }
        Ok(())
    }
}

pub(super) fn load(plan: &Plan, run: &Run<'_>, first: Opened<Binding>) -> Result<LabelTable> {
    let count = |columns: &[Column]| columns.iter().filter(|column| column.side == Side::Labels).count();
    let has_split = matches!(plan.sets.column, Some((Side::Labels, _)));
    let shape = Shape {
        ids: plan.on.len(),
        numbers: count(&plan.numbers),
        keys: count(&plan.by) + usize::from(has_split),
        shown: count(&plan.shown),
    };
    let pages = run.drive(&Load { plan, shape }, &plan.label_inputs, first, Vec::new())?;
    LabelTable::new(plan, shape, pages, &run.workers)
}
