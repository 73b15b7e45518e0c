//! Rows on their way from a reader to a sink.

use std::sync::Arc;

use arrow_buffer::ScalarBuffer;
use fearless_simd::{Level, dispatch};

use crate::error::{Error, Result};
use crate::layout::{Layout, Wanted};
use crate::panics::catch_bugs;
use crate::values::{Key, Keys, Meaning};

/// Rows that a columnar reader decodes at once: few enough to stay in the second-level cache.
pub(crate) const BATCH_ROWS: usize = 8192;

/// Takes each batch of a chunk in turn. An error stops the chunk.
pub type Sink<'a> = dyn FnMut(&Batch, &dyn Origin) -> Result<()> + 'a;

/// What only the reader knows about the rows of a batch.
pub trait Origin {
    /// One of the input's own columns, as text. `None` also where [`crate::Source::fetch`] does this.
    fn cell(&self, _row: usize, _column: usize) -> Option<String> {
        None
    }

    /// How many rows the whole chunk has, where a quick look tells.
    fn count_chunk(&self) -> Option<u64> {
        None
    }

    /// From 1, within the chunk.
    fn line(&self, _row: usize) -> Option<u64> {
        None
    }
}

/// For rows that have no lines, and no cells at hand.
pub(crate) struct NoOrigin;

impl Origin for NoOrigin {}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Slot {
    Number(usize),
    Key(usize),
    Id(usize),
}

/// A cell that could not be read. As a number it is NaN.
#[derive(Clone, Debug)]
pub struct Fault {
    pub row: usize,
    pub slot: Slot,
    pub error: Error,
}

/// The cells of one column that could not be read, each by its row in the batch.
pub(crate) type BadCells = Vec<(usize, Error)>;

/// A cell's number, or NaN once its error has been noted.
#[inline(always)]
pub(crate) fn number_or_note(outcome: Result<f64>, row: usize, bad: &mut BadCells) -> f64 {
    outcome.unwrap_or_else(|error| {
        bad.push((row, error));
        f64::NAN
    })
}

/// A column of floats: the reader's own buffer where that holds them already.
#[derive(Clone, Default)]
pub(crate) struct Numbers {
    owned: Vec<f64>,
    shared: Option<ScalarBuffer<f64>>,
    pub upcoming: Option<usize>,
}

impl Numbers {
    /// Room for `rows` values, holding whatever was there.
    pub fn room(&mut self, rows: usize) -> &mut [f64] {
        self.shared = None;
        if self.owned.len() < rows {
            self.owned.resize(rows, 0.0);
        }
        &mut self.owned[..rows]
    }

    pub fn share(&mut self, values: ScalarBuffer<f64>) {
        self.shared = Some(values);
    }

    /// Its first values, to change.
    fn owned(&mut self, rows: usize) -> &mut [f64] {
        if let Some(shared) = self.shared.take() {
            self.room(shared.len()).copy_from_slice(&shared);
        }
        self.room(rows)
    }

    fn replace_with_nan(&mut self, missing: f64, rows: usize) {
        dispatch!(Level::new(), _ => {
            for value in self.owned(rows) {
                *value = if *value == missing { f64::NAN } else { *value };
            }
        });
    }
}

/// Some rows of the selected columns.
pub struct Batch {
    layout: Arc<Layout>,
    rows: usize,
    rows_before: u64,
    rows_passed_over: u64,
    faults: Vec<Fault>,
    pub(crate) lines_before: u64,
    pub(crate) numbers: Vec<Numbers>,
    pub(crate) keys: Vec<Keys>,
}

impl Batch {
    pub(crate) fn new(layout: &Arc<Layout>) -> Self {
        let keys = layout.keys.len() + layout.constant_keys.len();
        Self {
            layout: layout.clone(),
            rows: 0,
            rows_before: 0,
            rows_passed_over: 0,
            faults: Vec::new(),
            lines_before: 0,
            numbers: vec![Numbers::default(); layout.numbers.len() + layout.constant_numbers.len()],
            keys: (0..keys).map(|slot| Keys::new(slot >= layout.first_id)).collect(),
        }
    }

    /// Takes over the memory of a batch that is done with, which is in the cache and needs no clearing.
    pub fn reuse(&mut self, spent: Batch) {
        for (numbers, spent) in self.numbers.iter_mut().zip(spent.numbers) {
            numbers.owned = spent.owned;
        }
        let is_same_input = Arc::ptr_eq(&self.layout, &spent.layout);
        self.keys.iter_mut().zip(spent.keys).for_each(|(keys, spent)| keys.reuse(spent, is_same_input));
    }

    pub fn len(&self) -> usize {
        self.rows
    }

    pub fn is_empty(&self) -> bool {
        self.rows == 0
    }

    /// A missing value is NaN.
    pub fn numbers(&self, slot: usize) -> &[f64] {
        let Numbers { owned, shared, .. } = &self.numbers[slot];
        &shared.as_deref().unwrap_or(owned)[..self.rows]
    }

    /// The address that the reader will decode this column's next rows from, to fetch it early.
    pub fn upcoming(&self, slot: usize) -> Option<usize> {
        self.numbers[slot].upcoming
    }

    pub fn keys(&self, slot: usize) -> &Keys {
        &self.keys[slot]
    }

    pub fn ids(&self) -> &[Keys] {
        &self.keys[self.layout.first_id..]
    }

    pub fn shown(&self, origin: &dyn Origin, row: usize) -> Vec<Option<String>> {
        self.layout.shown_cells(|column| origin.cell(row, column))
    }

    /// Empty, unless the selection defers them.
    pub fn faults(&self) -> &[Fault] {
        &self.faults
    }

    /// Rows in the earlier batches, and those passed over; after a chunk, all of its rows.
    pub fn rows_before(&self) -> u64 {
        self.rows_before
    }

    /// Rows that a sieve has ruled out so far.
    pub fn rows_passed_over(&self) -> u64 {
        self.rows_passed_over
    }

    /// Lines of text in the chunks read so far.
    pub fn lines_before(&self) -> u64 {
        self.lines_before
    }

    /// Places an error at a row of this batch.
    pub fn locate(&self, origin: &dyn Origin, row: usize, error: Error) -> Error {
        error.at(self.rows_before + row as u64 + 1, origin.line(row).map(|line| self.lines_before + line))
    }

    #[inline]
    pub(crate) fn note_numbers(&mut self, wanted: &Wanted, bad: BadCells) {
        if !bad.is_empty() {
            self.note(Slot::Number(wanted.slot), &wanted.name, bad);
        }
    }

    pub(crate) fn note_keys(&mut self, wanted: &Wanted, bad: BadCells) {
        let slot = wanted.slot.checked_sub(self.layout.first_id).map_or(Slot::Key(wanted.slot), Slot::Id);
        self.note(slot, &wanted.name, bad);
    }

    fn note(&mut self, slot: Slot, column: &str, bad: BadCells) {
        self.faults.extend(bad.into_iter().map(|(row, error)| Fault {
            row,
            slot,
            error: error.in_column(column),
        }));
    }

    /// Takes some of the `rows` decoded rows out, as if the input did not have them. They are in order.
    pub(crate) fn remove(&mut self, removed: &[usize], rows: usize) {
        fn close_up<T: Copy>(values: &mut [T], removed: &[usize]) {
            let ends = removed.iter().skip(1).copied().chain([values.len()]);
            for (earlier, (&row, end)) in removed.iter().zip(ends).enumerate() {
                values.copy_within(row + 1..end, row - earlier);
            }
        }
        for wanted in &self.layout.numbers {
            close_up(self.numbers[wanted.slot].owned(rows), removed);
        }
        self.layout
            .keys
            .iter()
            .for_each(|wanted| close_up(&mut self.keys[wanted.slot].rows[..rows], removed));
        self.faults.retain_mut(|fault| {
            removed.binary_search(&fault.row).map_err(|earlier| fault.row -= earlier).is_err()
        });
    }

    pub(crate) fn pass_over(&mut self, rows: usize) {
        self.rows_before += rows as u64;
        self.rows_passed_over += rows as u64;
    }

    /// Hands the decoded rows to the sink. `broken` is why the record after them is no row. The rows
    /// before any fault go to the sink first, which may find an earlier one of its own.
    pub(crate) fn emit(
        &mut self,
        rows: usize,
        broken: Option<Error>,
        origin: &dyn Origin,
        sink: &mut Sink<'_>,
    ) -> Result<()> {
        let mut stop = broken.map(|error| (rows, error));
        if !self.layout.defers_faults
            && let Some(first) = self.faults.drain(..).min_by_key(|fault| fault.row)
        {
            stop = Some((first.row, first.error));
        }
        self.rows = stop.as_ref().map_or(rows, |(row, _)| *row);
        self.complete();
        if self.rows > 0 {
            // The sink is no decoder, so its panic says nothing about the file.
            catch_bugs(|| sink(self, origin))?;
        }
        if let Some((row, error)) = stop {
            return Err(self.locate(origin, row, error));
        }
        self.rows_before += rows as u64;
        self.rows = 0;
        self.faults.clear();
        self.numbers.iter_mut().for_each(|numbers| numbers.shared = None);
        Ok(())
    }

    /// Does what is the same in every format.
    fn complete(&mut self) {
        for &missing in self.layout.missing.numbers() {
            for wanted in self.layout.numbers.iter().filter(|wanted| wanted.meaning == Meaning::Number) {
                self.numbers[wanted.slot].replace_with_nan(missing, self.rows);
            }
        }
        for &(slot, value) in &self.layout.constant_numbers {
            self.numbers[slot].room(self.rows).fill(value);
        }
        for (slot, value) in &self.layout.constant_keys {
            self.keys[*slot].fill(self.rows, |keys, rows| {
                rows.fill(value.as_ref().map_or(Key::NULL, |text| keys.of_text(text.as_bytes())))
            });
        }
        self.keys.iter_mut().for_each(|keys| keys.rows.truncate(self.rows));
    }
}
