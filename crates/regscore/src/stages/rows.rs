use bytemuck::cast_slice;
use regscore_core::{Opt, say};
use regscore_io::values::float_text;
use regscore_io::{Batch, Error, Key, Keys, Slot};

use super::mask::RowMask;
use crate::plan::{ColumnId, KeyId, NumberId, Program, Side};

/// The rows of one batch, with each column of the program under its id.
pub(crate) struct Rows<'a> {
    pub len: usize,
    pub(super) numbers: Vec<&'a [f64]>,
    pub(super) keys: Vec<Option<&'a Keys>>,
    /// For each number, where its reader will go on from, if it has said.
    pub(super) upcoming: Vec<Option<usize>>,
    /// Cells that could not be read, and values outside a function's domain. Either stops the run
    /// only in a row that the filters keep.
    pub(super) unreadable: Vec<(usize, ColumnId, &'a Error)>,
    pub(super) outside_domain: Vec<(NumberId, RowMask)>,
    /// Each row's label, where there is a join.
    pub(super) labels: &'a [u32],
    /// `None` for no row.
    pub(super) unlabelled: Option<&'a RowMask>,
    /// `None` for every row.
    pub kept: Option<&'a RowMask>,
}

/// A row of the batch that stops the run, unless an earlier one does.
pub(crate) type RowFault = (usize, Error);

impl<'a> Rows<'a> {
    pub(super) fn empty(program: &Program, len: usize) -> Self {
        Self {
            len,
            numbers: vec![&[]; program.numbers.len()],
            keys: vec![None; program.keys.len()],
            upcoming: vec![None; program.numbers.len()],
            unreadable: Vec::new(),
            outside_domain: Vec::new(),
            labels: &[],
            unlabelled: None,
            kept: None,
        }
    }

    /// The batch was read with the program's selection.
    pub(super) fn read(program: &Program, batch: &'a Batch) -> Self {
        let mut rows = Self::empty(program, batch.len());
        for (slot, (id, _)) in program.number_reads(Side::Own).enumerate() {
            (rows.numbers[id.0], rows.upcoming[id.0]) = (batch.numbers(slot), batch.upcoming(slot));
        }
        for (slot, id) in program.key_reads(Side::Own).enumerate() {
            rows.keys[id.0] = Some(batch.keys(slot));
        }
        for (id, keys) in program.id_reads().zip(batch.ids()) {
            rows.keys[id.0] = Some(keys);
        }
        for fault in batch.faults().iter().filter(|fault| fault.row < batch.len()) {
            let column = match fault.slot {
                Slot::Number(slot) => {
                    program.number_reads(Side::Own).nth(slot).map(|(id, _)| ColumnId::Number(id))
                }
                Slot::Key(slot) => program.key_reads(Side::Own).nth(slot).map(ColumnId::Key),
                Slot::Id(slot) => program.id_reads().nth(slot).map(ColumnId::Key),
            };
            rows.unreadable.extend(column.map(|column| (fault.row, column, &fault.error)));
        }
        rows
    }

    /// A missing value is NaN.
    pub fn numbers(&self, id: NumberId) -> &'a [f64] {
        self.numbers[id.0]
    }

    /// With the texts of every batch of the chunk so far.
    pub fn keys(&self, id: KeyId) -> &'a Keys {
        self.keys[id.0].expect("a stage has made each column before another asks for it")
    }

    pub fn words(&self, id: KeyId) -> &'a [Key] {
        &self.keys(id).rows[..self.len]
    }

    pub fn is_kept(&self, row: usize) -> bool {
        self.kept.is_none_or(|kept| kept.has(row))
    }

    pub fn has_unreadable(&self, column: ColumnId) -> bool {
        self.unreadable.iter().any(|&(row, other, _)| other == column && self.is_kept(row))
    }

    pub fn kept_count(&self) -> usize {
        self.kept.map_or(self.len, RowMask::count)
    }

    /// Of the cells that are unreadable or outside a domain, and of the ids that are missing.
    pub fn first_fault(&self, program: &Program) -> Option<RowFault> {
        let mut faults = Vec::new();
        let unreadable = self
            .unreadable
            .iter()
            .filter(|&&(row, column, _)| self.is_kept(row) && !program.is_optional(column))
            .min_by_key(|(row, ..)| *row);
        faults.extend(unreadable.map(|&(row, _, error)| (row, error.clone())));
        for (id, outside) in &self.outside_domain {
            faults.extend(
                outside
                    .rows()
                    .find(|&row| self.is_kept(row))
                    .map(|row| (row, self.domain_error(program, *id, row))),
            );
        }
        for &id in program.ids.iter().filter(|&&id| cast_slice(self.words(id)).contains(&Key::NULL.0)) {
            let missing = Error::new("the id is missing")
                .in_column(&program.key(id).name)
                .hint("Every row needs an id to be matched by.");
            faults.extend(
                (0..self.len)
                    .find(|&row| self.words(id)[row] == Key::NULL && self.is_kept(row))
                    .map(|row| (row, missing)),
            );
        }
        faults.into_iter().min_by_key(|(row, _)| *row)
    }

    fn domain_error(&self, program: &Program, id: NumberId, row: usize) -> Error {
        let argument = program.reads_behind(id)[0];
        let (name, value) = (&program.number(argument).name, self.numbers(argument)[row]);
        let outcome =
            if self.numbers(id)[row] == f64::INFINITY { "is too large for a number" } else { "has no value" };
        Error::new(format!(
            "{} {outcome} at {}",
            program.number(id).name,
            float_text(value).unwrap_or_default()
        ))
        .in_column(name)
        .hint(say!(
            "Check that the function suits this column, or leave such rows out with ",
            Opt::Where,
            "."
        ))
    }
}
