use regscore_io::Batch;

use super::derive::Derive;
use super::filter::Sift;
use super::join::{LabelTable, Lookup};
use super::rows::Rows;
use crate::plan::{Program, Side};

/// The stages that make a program's columns and say which rows count, for the batches of one chunk.
pub(crate) struct Shaper<'p> {
    program: &'p Program,
    derive: Derive,
    join: Option<(Lookup<'p>, Derive)>,
    filter: Sift,
}

impl<'p> Shaper<'p> {
    /// `file` is the input's value of the column of that name.
    pub fn new(program: &'p Program, file: &str, labels: Option<&'p LabelTable>) -> Self {
        let join = labels.map(|table| (Lookup::new(table), Derive::new(program, Side::Joined, file)));
        Self { program, derive: Derive::new(program, Side::Own, file), join, filter: Sift::default() }
    }

    pub fn shape<'a>(&'a mut self, batch: &'a Batch) -> Rows<'a> {
        let mut rows = Rows::read(self.program, batch);
        self.derive.apply(self.program, &mut rows);
        if let Some((lookup, derive)) = &mut self.join {
            lookup.apply(self.program, &mut rows);
            derive.apply(self.program, &mut rows);
        }
        self.filter.apply(self.program, &mut rows);
        rows
    }
}
