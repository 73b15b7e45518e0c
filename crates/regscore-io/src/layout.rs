//! Which columns to read, and where each goes in a batch.

use std::sync::Arc;

use crate::values::{Meaning, Missing, NumberFormat, Reading};

/// Which columns to read, and as what. Each list gives its slots in a [`crate::Batch`].
#[derive(Clone, Default)]
pub struct Selection {
    pub numbers: Vec<(Pick, Meaning)>,
    /// Columns whose values repeat: equal values get equal [`crate::Key`]s.
    pub keys: Vec<Pick>,
    /// Columns whose values seldom repeat, so it is not worth looking. Their slots follow the keys'.
    pub ids: Vec<Pick>,
    /// Columns read for a few rows only.
    pub shown: Vec<Pick>,
    /// Rows that fail one of these are not wanted, so a reader may pass over them.
    pub sieves: Vec<Sieve>,
    /// Whether a cell that can't be read is left to the sink, in [`crate::Batch::faults`], since its
    /// row may not be wanted. Otherwise it stops the chunk.
    pub defers_faults: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Pick {
    /// By its index among the [`crate::Columns`].
    Column(usize),
    /// One that the input is not known to have. It is null, unless a later line of JSON has that key.
    Unseen(String),
}

impl From<usize> for Pick {
    fn from(column: usize) -> Self {
        Self::Column(column)
    }
}

/// A test that the least and greatest value of a slot, over many rows, can show none of them to pass.
#[derive(Clone)]
pub enum Sieve {
    /// `may_pass(least, greatest)`. A null never passes.
    Numbers { slot: usize, may_pass: Arc<dyn Fn(f64, f64) -> bool + Send + Sync> },
    /// The key is one of these.
    Keys { slot: usize, texts: Vec<String> },
}

/// A column that a reader decodes into a slot of the batch.
#[derive(Clone, Debug)]
pub(crate) struct Wanted {
    pub slot: usize,
    /// Past the input's own columns, it is one of [`Layout::unseen`].
    pub column: usize,
    pub name: String,
    /// For a key it plays no part.
    pub meaning: Meaning,
}

#[derive(Clone, Debug)]
pub(crate) enum ShownCell {
    Own(usize),
    Constant(Option<String>),
}

/// A [`Selection`], split into what the reader decodes and what is the same in every row.
pub(crate) struct Layout {
    pub numbers: Vec<Wanted>,
    /// Keys, then ids.
    pub keys: Vec<Wanted>,
    pub shown: Vec<ShownCell>,
    pub unseen: Vec<String>,
    pub first_id: usize,
    pub constant_numbers: Vec<(usize, f64)>,
    pub constant_keys: Vec<(usize, Option<String>)>,
    pub sieves: Vec<Sieve>,
    pub defers_faults: bool,
    /// For numbers in text. A CSV file may settle its own.
    pub format: NumberFormat,
    pub missing: Missing,
}

impl Layout {
    pub fn reading(&self, wanted: &Wanted) -> Reading<'_> {
        Reading { meaning: wanted.meaning, format: self.format, missing: &self.missing }
    }

    /// Every column that the reader has to find. One may come several times.
    pub fn own_columns(&self) -> impl Iterator<Item = usize> + '_ {
        self.numbers.iter().chain(&self.keys).map(|wanted| wanted.column).chain(self.own_shown())
    }

    pub fn own_shown(&self) -> impl Iterator<Item = usize> + '_ {
        self.shown
            .iter()
            .filter_map(|shown| if let ShownCell::Own(column) = shown { Some(*column) } else { None })
    }

    pub fn shown_cells(&self, mut own: impl FnMut(usize) -> Option<String>) -> Vec<Option<String>> {
        let cell = |shown: &ShownCell| match shown {
            ShownCell::Own(column) => own(*column),
            ShownCell::Constant(value) => value.clone(),
        };
        self.shown.iter().map(cell).collect()
    }
}
