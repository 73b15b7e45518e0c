//! The columns of a scan, each by its id: where it is read or how it is worked out, and the conditions
//! on them. The stages run this, and know no column by name.

use std::ops::RangeInclusive;

use regscore_core::Filter;
use regscore_io::Meaning;

use super::functions::{Derivation, Naming};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct NumberId(pub usize);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct KeyId(pub usize);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ColumnId {
    Number(NumberId),
    Key(KeyId),
}

/// Where a column comes from: the input that is being scanned, or the labels that it is joined to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Side {
    Own,
    Joined,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Column<Source> {
    /// As the file spells it; for one that is worked out, as it was typed.
    pub name: String,
    pub source: Source,
    /// For one that is worked out, `Joined` if any part of it is.
    pub side: Side,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum NumberSource {
    Read(Meaning),
    /// Its arguments have lower ids.
    Derived(Derivation, Vec<NumberId>),
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum KeySource {
    Read,
    /// A column whose values seldom repeat.
    ReadAsId,
    Named(NumberId, Naming),
    File,
}

/// A column beside the worst rows.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Shown {
    /// One of the input's own, which is read for those rows alone.
    Fetched(String),
    Key(KeyId),
    Named(NumberId, Naming),
}

#[derive(Clone, Debug)]
pub(crate) struct Condition {
    pub filter: Filter,
    pub test: Test,
    /// Whether it holds for the values that fail the test instead. A null is no value.
    pub is_negated: bool,
    pub takes_null: bool,
    /// What to say if the filters leave nothing.
    pub hint: Option<String>,
}

#[derive(Clone, Debug)]
pub(crate) enum Test {
    /// In one of these ranges, ends included.
    Within(NumberId, Vec<[f64; 2]>),
    Among(KeyId, Vec<String>),
    WithinIntegers(KeyId, RangeInclusive<i128>),
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Program {
    pub numbers: Vec<Column<NumberSource>>,
    pub keys: Vec<Column<KeySource>>,
    pub conditions: Vec<Condition>,
    /// The id that a join goes by.
    pub ids: Vec<KeyId>,
    /// Those that nobody asked for, so that a file may lack them or have any bytes in them.
    pub optional: Vec<ColumnId>,
}

impl Test {
    pub fn column(&self) -> ColumnId {
        match self {
            Self::Within(number, _) => ColumnId::Number(*number),
            Self::Among(key, _) | Self::WithinIntegers(key, _) => ColumnId::Key(*key),
        }
    }
}

impl Program {
    pub fn number(&self, id: NumberId) -> &Column<NumberSource> {
        &self.numbers[id.0]
    }

    pub fn key(&self, id: KeyId) -> &Column<KeySource> {
        &self.keys[id.0]
    }

    pub fn side(&self, column: ColumnId) -> Side {
        match column {
            ColumnId::Number(id) => self.number(id).side,
            ColumnId::Key(id) => self.key(id).side,
        }
    }

    pub fn is_optional(&self, column: ColumnId) -> bool {
        self.optional.contains(&column)
    }

    /// The numbers that a side's reader gives, in the order of their slots.
    pub fn number_reads(&self, side: Side) -> impl Iterator<Item = (NumberId, Meaning)> + '_ {
        self.numbers.iter().enumerate().filter_map(move |(id, column)| match column.source {
            NumberSource::Read(meaning) if column.side == side => Some((NumberId(id), meaning)),
            _ => None,
        })
    }

    /// The keys that a side's reader gives, in the order of their slots.
    pub fn key_reads(&self, side: Side) -> impl Iterator<Item = KeyId> + '_ {
        self.keys_where(move |column| column.side == side && column.source == KeySource::Read)
    }

    pub fn id_reads(&self) -> impl Iterator<Item = KeyId> + '_ {
        self.keys_where(|column| column.source == KeySource::ReadAsId)
    }

    fn keys_where<'a>(
        &'a self,
        fits: impl Fn(&Column<KeySource>) -> bool + 'a,
    ) -> impl Iterator<Item = KeyId> + 'a {
        (0..self.keys.len()).map(KeyId).filter(move |&id| fits(self.key(id)))
    }

    /// The columns that are read to make this one: itself, unless it is worked out.
    pub fn reads_behind(&self, id: NumberId) -> Vec<NumberId> {
        match &self.number(id).source {
            NumberSource::Read(_) => vec![id],
            NumberSource::Derived(_, arguments) => arguments.clone(),
        }
    }
}
