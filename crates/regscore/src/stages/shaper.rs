use regscore_io::{Batch, Result};

use super::derive::Derive;
use super::filter::Sift;
use super::join::{InStep, Lookup, Rise};
use super::rows::Rows;
use crate::plan::{Program, Side};

/// The stages that make a program's columns and say which rows count, for the batches of one chunk.
pub(crate) struct Shaper<'p> {
    program: &'p Program,
    derive: Derive,
    join: Option<(Join<'p>, Derive)>,
    filter: Sift,
}

pub(crate) enum Join<'p> {
    ById(Lookup<'p>),
    InStep(InStep<'p>),
}

impl<'p> Shaper<'p> {
    /// `file` is the input's value of the column of that name.
    pub fn new(program: &'p Program, file: &str, join: Option<Join<'p>>) -> Self {
        let join = join.map(|join| (join, Derive::new(program, Side::Joined, file)));
        Self { program, derive: Derive::new(program, Side::Own, file), join, filter: Sift::default() }
    }

    pub fn shape<'a>(&'a mut self, batch: &'a Batch) -> Result<Rows<'a>> {
        let mut rows = Rows::read(self.program, batch);
        self.derive.apply(self.program, &mut rows);
        if let Some((join, derive)) = &mut self.join {
            match join {
                Join::ById(lookup) => lookup.apply(self.program, &mut rows),
                Join::InStep(in_step) => in_step.apply(self.program, &mut rows)?,
            }
            derive.apply(self.program, &mut rows);
        }
        self.filter.apply(self.program, &mut rows);
        Ok(rows)
    }

    /// Of the ids, in a join that is in step.
    pub fn into_rise(self) -> Rise {
        if let Some((Join::InStep(in_step), _)) = self.join { in_step.rise } else { Rise::default() }
    }
}
