//! An input's columns, and finding one by name.

use regscore_core::wording::did_you_mean;

use crate::text::looks_like_number;
use crate::{Error, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Number,
    Text,
    /// In a text file, where only the values can tell.
    Untyped,
    Other,
}

/// The columns of one input, by index: its own, the fields of its structs as `a.b`, then Hive keys.
pub struct Columns<'a> {
    pub(crate) own: &'a [(String, Kind)],
    pub(crate) hive_keys: &'a [(String, Option<String>)],
    /// The first value that is not missing, from the opening rows.
    pub(crate) first_value: &'a dyn Fn(usize) -> Option<String>,
    /// The opening rows are all the rows.
    pub(crate) is_whole: bool,
}

/// Which columns to read, and as what. Each list gives its slots in a [`crate::Batch`].
#[derive(Clone, Debug, Default)]
pub struct Selection {
    pub numbers: Vec<usize>,
    /// Columns whose values repeat: equal values get equal [`crate::Key`]s.
    pub keys: Vec<usize>,
    /// Columns whose values seldom repeat, so it is not worth looking.
    pub ids: Vec<usize>,
    /// Columns read for a few rows only.
    pub shown: Vec<usize>,
}

/// NumPy's `savetxt` puts `# ` before the first name.
fn folded(name: &str) -> String {
    name.strip_prefix("# ").unwrap_or(name).trim().to_lowercase()
}

impl Columns<'_> {
    pub fn names(&self) -> impl Iterator<Item = &str> + Clone {
        self.own.iter().map(|column| &*column.0).chain(self.hive_keys.iter().map(|key| &*key.0))
    }

    pub fn name(&self, column: usize) -> &str {
        self.own.get(column).map_or_else(|| &self.hive_keys[column - self.own.len()].0, |own| &own.0)
    }

    /// Exactly, or else whatever the case and outer spaces. An error if that fits several.
    pub fn find(&self, name: &str) -> Result<Option<usize>> {
        let matching = |same: &dyn Fn(&str) -> bool| -> Vec<usize> {
            self.names()
                .enumerate()
                .filter(|(_, candidate)| same(candidate))
                .map(|(index, _)| index)
                .collect()
        };
        let mut found = matching(&|candidate| candidate == name);
        if found.is_empty() {
            let wanted = folded(name);
            found = matching(&|candidate| folded(candidate) == wanted);
        }
        match found[..] {
            [] => Ok(None),
            [only] => Ok(Some(only)),
            [first, second, ..] if self.name(first) == self.name(second) => {
                Err(Error::new(format!("{} columns are called {:?}", found.len(), self.name(first)))
                    .hint("Rename all but one."))
            }
            [first, second, ..] => Err(Error::new(format!(
                "{name:?} may mean {:?} or {:?}",
                self.name(first),
                self.name(second)
            ))
            .hint("Write the name exactly as the file does.")),
        }
    }

    pub fn require(&self, name: &str) -> Result<usize> {
        self.find(name)?.ok_or_else(|| {
            let nearest = did_you_mean(name, self.names());
            let cause = format!("there is no column called {name:?}");
            Error::new(if nearest.is_empty() { cause } else { format!("{cause}.{nearest}") })
                .hint(self.listing())
        })
    }

    /// A sentence that lists the columns.
    pub fn listing(&self) -> String {
        const MOST: usize = 40;
        let listed: Vec<_> = self
            .names()
            .take(MOST)
            .map(|name| format!("{:?}", crate::text::excerpt(name.as_bytes())))
            .collect();
        let more = self.names().count() - listed.len();
        format!(
            "The columns are {}{}.",
            listed.join(", "),
            if more > 0 { format!(" and {more} more") } else { String::new() }
        )
    }

    pub fn first_value(&self, column: usize) -> Option<String> {
        match column.checked_sub(self.own.len()) {
            Some(key) => self.hive_keys[key].1.clone(),
            None => (self.first_value)(column),
        }
    }

    pub fn holds_numbers(&self, column: usize) -> bool {
        match self.kind(column) {
            Kind::Number => true,
            Kind::Other => false,
            Kind::Text | Kind::Untyped => {
                self.first_value(column).is_some_and(|value| looks_like_number(value.as_bytes()))
            }
        }
    }

    /// Also where the opening rows have no value, and later ones may.
    pub fn may_hold_numbers(&self, column: usize) -> bool {
        let is_unseen = !self.is_whole && column < self.own.len() && self.kind(column) != Kind::Other;
        self.holds_numbers(column) || (is_unseen && self.first_value(column).is_none())
    }

    pub fn is_text(&self, column: usize) -> bool {
        self.kind(column) == Kind::Text || (self.kind(column) == Kind::Untyped && !self.holds_numbers(column))
    }

    fn kind(&self, column: usize) -> Kind {
        self.own.get(column).map_or(Kind::Text, |own| own.1)
    }
}
