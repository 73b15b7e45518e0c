//! Gives ids to the columns that a scan needs, each once.

use regscore_io::values::{DayOrder, Time, looks_like_number, parse_duration};
use regscore_io::{Columns, Error, Kind, Meaning, Result};

use super::expression::{Expression, Field, Scope};
use super::functions::{Derivation, Naming};
use super::program::{Column, ColumnId, KeyId, KeySource, NumberId, NumberSource, Program, Shown, Side};

#[derive(Clone, Default)]
pub(super) struct Catalog {
    pub program: Program,
    is_adding_optional: bool,
}

/// The place of a column among others, where it is added if it is new.
fn place<Source: PartialEq>(columns: &mut Vec<Column<Source>>, column: Column<Source>) -> usize {
    columns.iter().position(|known| *known == column).unwrap_or_else(|| {
        columns.push(column);
        columns.len() - 1
    })
}

impl Field<'_> {
    pub fn kind(&self) -> Kind {
        match self.columns.kind(self.index) {
            // As pandas writes a part in which the column is all null.
            Kind::Other if self.first_value().is_none() => Kind::Untyped,
            kind => kind,
        }
    }

    fn first_value(&self) -> Option<&str> {
        self.columns.opening_values(self.index).next()
    }

    pub fn holds_durations(&self) -> bool {
        self.first_value().is_some_and(|value| parse_duration(value.as_bytes()).is_some())
    }

    fn has_zone(&self) -> bool {
        self.first_value().is_some_and(|value| {
            Time::parse(value.as_bytes(), DayOrder::Unsettled).is_ok_and(|time| time.offset.is_some())
        })
    }

    pub fn is_textual(&self) -> bool {
        matches!(self.kind(), Kind::Text | Kind::Untyped)
    }

    /// By its type, or else by its first value. `20240229` is taken for a number.
    pub fn holds_times(&self) -> bool {
        let is_time =
            |value: &str| Time::looks_like(value.as_bytes()) && !looks_like_number(value.as_bytes());
        self.kind() == Kind::Time || (self.is_textual() && self.first_value().is_some_and(is_time))
    }
}

impl Catalog {
    /// The columns that `add` asks for are optional, unless something else needs them too.
    pub fn optionally<T>(&mut self, is_optional: bool, add: impl FnOnce(&mut Self) -> T) -> T {
        let before = std::mem::replace(&mut self.is_adding_optional, is_optional);
        let added = add(self);
        self.is_adding_optional = before;
        added
    }

    fn note_use(&mut self, column: ColumnId, is_new: bool) {
        if !self.is_adding_optional {
            self.program.optional.retain(|optional| *optional != column);
        } else if is_new {
            self.program.optional.push(column);
        }
    }

    fn add_number(&mut self, column: Column<NumberSource>) -> NumberId {
        let known = self.program.numbers.len();
        let id = NumberId(place(&mut self.program.numbers, column));
        self.note_use(ColumnId::Number(id), id.0 == known);
        id
    }

    pub fn read_number(&mut self, field: Field<'_>, meaning: Meaning) -> NumberId {
        self.add_number(Column {
            name: field.name().into(),
            source: NumberSource::Read(meaning),
            side: field.side,
        })
    }

    pub fn read_key(&mut self, field: Field<'_>, source: KeySource) -> KeyId {
        self.add_key(field.name(), source, field.side)
    }

    /// For a column of the predictions that nobody asked for.
    pub fn read_key_if_there(&mut self, columns: &Columns, index: usize) -> KeyId {
        self.optionally(true, |catalog| {
            catalog.read_key(Field { side: Side::Own, columns, index }, KeySource::Read)
        })
    }

    pub fn add_key(&mut self, name: &str, source: KeySource, side: Side) -> KeyId {
        let known = self.program.keys.len();
        let id = KeyId(place(&mut self.program.keys, Column { name: name.into(), source, side }));
        self.note_use(ColumnId::Key(id), id.0 == known);
        id
    }

    /// A column to score, or to weigh by.
    pub fn number(&mut self, text: &str, scope: &Scope<'_>) -> Result<NumberId> {
        match Expression::parse(text, scope)? {
            Expression::Column(field) => Ok(self.read_number(field, Meaning::Number)),
            expression => match self.derive(text, expression)? {
                Some((id, Naming::Number | Naming::Duration)) => Ok(id),
                _ => Err(Error::new(format!("{text:?} gives names, not numbers"))),
            },
        }
    }

    /// `source` is how to read it if it is a plain column.
    pub fn key(&mut self, text: &str, scope: &Scope<'_>, source: KeySource) -> Result<KeyId> {
        match Expression::parse(text, scope)? {
            // The labels hand on their columns as keys whose values repeat.
            Expression::Column(field) if field.side == Side::Joined => {
                Ok(self.read_key(field, KeySource::Read))
            }
            Expression::Column(field) => Ok(self.read_key(field, source)),
            expression => Ok(match self.derive(text, expression)? {
                Some((id, naming)) => {
                    self.add_key(text.trim(), KeySource::Named(id, naming), self.program.number(id).side)
                }
                None => self.file(),
            }),
        }
    }

    pub fn file(&mut self) -> KeyId {
        self.add_key("file", KeySource::File, Side::Own)
    }

    /// A column beside the worst rows, and its name.
    pub fn shown(&mut self, text: &str, scope: &Scope<'_>) -> Result<(Shown, String)> {
        Ok(match Expression::parse(text, scope)? {
            Expression::Column(field) if field.side == Side::Own => {
                (Shown::Fetched(field.name().into()), field.name().into())
            }
            // Labels stay in memory, so what may be shown of them is kept with them.
            Expression::Column(field) => {
                (Shown::Key(self.read_key(field, KeySource::Read)), field.name().into())
            }
            expression => match self.derive(text, expression)? {
                Some((id, naming)) => (Shown::Named(id, naming), text.trim().into()),
                None => (Shown::Key(self.file()), "file".into()),
            },
        })
    }

    /// `None` for an expression that is no number.
    pub fn derive(&mut self, text: &str, expression: Expression<'_>) -> Result<Option<(NumberId, Naming)>> {
        let (derivation, arguments, naming) = match expression {
            Expression::Column(_) | Expression::File => return Ok(None),
            Expression::Call(function, field) => {
                let meaning = if function.takes_dates {
                    Meaning::WallClock(DayOrder::Unsettled)
                } else {
                    Meaning::Number
                };
                (Derivation::Call(function), vec![self.read_number(field, meaning)], function.naming.clone())
            }
            Expression::Bins(field, edges) => {
                // An edge such as 0.1 must hold the 0.1 that a narrow float has, which may be a little less.
                let stored = |&edge: &f64| {
                    if field.kind() == Kind::NarrowFloat { edge.min((edge as f32).into()) } else { edge }
                };
                (
                    Derivation::Bins(edges.iter().map(stored).collect()),
                    vec![self.read_number(field, Meaning::Number)],
                    Naming::Ranges(edges),
                )
            }
            Expression::Difference(first, second) => {
                let (meaning, unit, naming) = difference_of(text, [first, second])?;
                (
                    Derivation::Difference { unit },
                    [first, second].map(|field| self.read_number(field, meaning)).into(),
                    naming,
                )
            }
        };
        let side = arguments.iter().map(|&id| self.program.number(id).side).max().unwrap_or(Side::Own);
        let column =
            Column { name: text.trim().into(), source: NumberSource::Derived(derivation, arguments), side };
        Ok(Some((self.add_number(column), naming)))
    }
}

/// How the two columns are read, the unit of their difference, and how that is written.
fn difference_of(text: &str, fields: [Field<'_>; 2]) -> Result<(Meaning, f64, Naming)> {
    let [has_times, has_numbers] =
        [Field::holds_times, |field: &Field<'_>| field.columns.holds_numbers(field.index)]
            .map(|holds| fields.iter().any(holds));
    match (has_times, has_numbers) {
        (true, true) => Err(Error::new(format!("{text:?} takes a date and a number from each other"))
            .hint("A difference is of two numbers, or of two dates.")),
        // A date has no zone, and is meant on the other column's clock.
        (true, false)
            if fields[0].has_zone() != fields[1].has_zone()
                && fields.iter().all(|field| field.first_value().is_some()) =>
        {
            Ok((Meaning::WallClock(DayOrder::Unsettled), 1e6, Naming::Duration))
        }
        (true, false) => Ok((Meaning::Instant(DayOrder::Unsettled), 1e6, Naming::Duration)),
        _ if fields.iter().all(|field| field.kind() == Kind::Duration) => {
            Ok((Meaning::Number, 1.0, Naming::Duration))
        }
        _ => Ok((Meaning::Number, 1.0, Naming::Number)),
    }
}
