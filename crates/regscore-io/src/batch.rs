//! Rows on their way from a reader to a sink.

use std::sync::Arc;

use arrow_buffer::ScalarBuffer;

use crate::text::NumberFormat;
use crate::{Columns, Error, Key, Keys, Result, Selection};

/// Rows that a columnar reader decodes at once: few enough to stay in the second-level cache.
pub(crate) const BATCH_ROWS: usize = 4096;

/// Takes each batch of a chunk in turn. An error stops the chunk.
pub type Sink<'a> = dyn FnMut(&Batch, &dyn Origin) -> Result<()> + 'a;

/// What only the reader knows about the rows of a batch.
pub trait Origin {
    /// One of the input's own columns, as text. `None` also where [`crate::Source::fetch`] does this.
    fn cell(&self, _row: usize, _column: usize) -> Option<String> {
        None
    }

    /// From 1, within the chunk.
    fn line(&self, _row: usize) -> Option<u64> {
        None
    }
}

/// A column that a reader decodes into a slot of the batch.
#[derive(Clone, Debug)]
pub(crate) struct Wanted {
    pub slot: usize,
    pub column: usize,
    pub name: String,
}

#[derive(Clone, Debug)]
pub(crate) enum Shown {
    Own(usize),
    Constant(Option<String>),
}

/// A [`Selection`], split into what the reader decodes and what the path says.
#[derive(Clone, Debug, Default)]
pub struct Layout {
    pub(crate) numbers: Vec<Wanted>,
    /// Keys, then ids.
    pub(crate) keys: Vec<Wanted>,
    pub(crate) shown: Vec<Shown>,
    pub(crate) first_id: usize,
    constant_numbers: Vec<(usize, f64)>,
    constant_keys: Vec<(usize, Option<String>)>,
}

impl Layout {
    pub(crate) fn new(selection: &Selection, columns: &Columns<'_>) -> Result<Arc<Self>> {
        let mut layout = Layout { first_id: selection.keys.len(), ..Layout::default() };
        let is_own = |column: usize| column < columns.own.len();
        let wanted = |slot, column| Wanted { slot, column, name: columns.name(column).into() };
        for (slot, &column) in selection.numbers.iter().enumerate() {
            if is_own(column) {
                layout.numbers.push(wanted(slot, column));
            } else {
                let number =
                    NumberFormat::Unsettled.parse(columns.first_value(column).unwrap_or_default().as_bytes());
                layout
                    .constant_numbers
                    .push((slot, number.map_err(|error| error.in_column(columns.name(column)))?));
            }
        }
        for (slot, &column) in selection.keys.iter().chain(&selection.ids).enumerate() {
            if is_own(column) {
                layout.keys.push(wanted(slot, column));
            } else {
                layout.constant_keys.push((slot, columns.first_value(column)));
            }
        }
        let shown = |&column: &usize| {
            if is_own(column) { Shown::Own(column) } else { Shown::Constant(columns.first_value(column)) }
        };
        layout.shown = selection.shown.iter().map(shown).collect();
        Ok(Arc::new(layout))
    }

    pub(crate) fn own_shown(&self) -> impl Iterator<Item = usize> + '_ {
        self.shown
            .iter()
            .filter_map(|shown| if let Shown::Own(column) = shown { Some(*column) } else { None })
    }

    pub(crate) fn shown_cells(&self, mut own: impl FnMut(usize) -> Option<String>) -> Vec<Option<String>> {
        let cell = |shown: &Shown| match shown {
            Shown::Own(column) => own(*column),
            Shown::Constant(value) => value.clone(),
        };
        self.shown.iter().map(cell).collect()
    }

    /// Buffers to read a chunk into. Rows and lines count on through each chunk read with them.
    pub fn batch(self: &Arc<Self>) -> Batch {
        Batch {
            layout: self.clone(),
            rows: 0,
            rows_before: 0,
            lines_before: 0,
            numbers: vec![Numbers::default(); self.numbers.len() + self.constant_numbers.len()],
            keys: (0..self.keys.len() + self.constant_keys.len())
                .map(|slot| Keys::new(slot >= self.first_id))
                .collect(),
        }
    }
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
        self.owned.resize(rows, 0.0);
        &mut self.owned
    }

    pub fn share(&mut self, values: ScalarBuffer<f64>) {
        self.shared = Some(values);
    }
}

impl Keys {
    /// Replaces the rows with `count` that `fill` writes, using these keys to make them.
    pub(crate) fn fill<T>(&mut self, count: usize, fill: impl FnOnce(&mut Keys, &mut [Key]) -> T) -> T {
        let mut rows = std::mem::take(&mut self.rows);
        rows.resize(count, Key::NULL);
        let outcome = fill(self, &mut rows);
        self.rows = rows;
        outcome
    }
}

/// The earliest cell of a batch that could not be read. The rows before it still go to the sink,
/// which may find an earlier fault of its own.
#[derive(Default)]
pub(crate) struct FirstFault(Option<(usize, Error)>);

/// A cell's index in its batch, and what is wrong with it.
pub(crate) type CellResult = Result<(), (usize, Error)>;

impl FirstFault {
    pub fn is_some(&self) -> bool {
        self.0.is_some()
    }

    pub fn note(&mut self, outcome: CellResult, column: Option<&str>) {
        if let Err((row, error)) = outcome
            && self.0.as_ref().is_none_or(|(earlier, _)| row < *earlier)
        {
            self.0 = Some((row, column.into_iter().fold(error, Error::in_column)));
        }
    }
}

/// Some rows of the selected columns.
pub struct Batch {
    layout: Arc<Layout>,
    rows: usize,
    rows_before: u64,
    pub(crate) lines_before: u64,
    pub(crate) numbers: Vec<Numbers>,
    pub(crate) keys: Vec<Keys>,
}

impl Batch {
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

    /// Rows in the earlier batches; after a chunk, all of its rows.
    pub fn rows_before(&self) -> u64 {
        self.rows_before
    }

    /// Lines of text in the chunks read so far.
    pub fn lines_before(&self) -> u64 {
        self.lines_before
    }

    /// Places an error at a row of this batch.
    pub fn locate(&self, origin: &dyn Origin, row: usize, error: Error) -> Error {
        error.at(self.rows_before + row as u64 + 1, origin.line(row).map(|line| self.lines_before + line))
    }

    /// Hands the decoded rows to the sink, up to the fault if there is one.
    pub(crate) fn emit(
        &mut self,
        rows: usize,
        fault: FirstFault,
        origin: &dyn Origin,
        sink: &mut Sink<'_>,
    ) -> Result<()> {
        self.rows = fault.0.as_ref().map_or(rows, |(row, _)| *row);
        for &(slot, value) in &self.layout.constant_numbers {
            self.numbers[slot].room(self.rows).fill(value);
        }
        for (slot, value) in &self.layout.constant_keys {
            self.keys[*slot].fill(self.rows, |keys, rows| {
                rows.fill(value.as_ref().map_or(Key::NULL, |text| keys.of_text(text.as_bytes())))
            });
        }
        self.keys.iter_mut().for_each(|keys| keys.rows.truncate(self.rows));
        if self.rows > 0 {
            sink(self, origin)?;
        }
        if let Some((row, error)) = fault.0 {
            return Err(self.locate(origin, row, error));
        }
        self.rows_before += rows as u64;
        self.rows = 0;
        self.numbers.iter_mut().for_each(|numbers| numbers.shared = None);
        Ok(())
    }
}
