//! Says which set each row belongs to.

use regscore_core::sets::{is_training, set_name};
use regscore_core::{MAX_SETS, Opt, say};
use regscore_io::{Error, Key, Keys, Result};

use super::mask::RowMask;
use super::rows::Rows;
use crate::group::KeyIds;

/// For the batches of one chunk.
#[derive(Default)]
pub(crate) struct SetSorter {
    /// In the order met. Several values of the column may mean one set.
    pub names: Vec<String>,
    /// For each of those, its rows in the last batch.
    pub(super) members: Vec<RowMask>,
    /// Whether any row was of a training set, and whether any was of another.
    pub kinds: [bool; 2],
    values: KeyIds,
    set_of_value: Vec<u32>,
    row_values: Vec<u32>,
    masked: Vec<Key>,
}

impl SetSorter {
    /// `named_set` is the set of every row, unless a column gives each row's.
    pub fn new(named_set: Option<String>) -> Self {
        Self { names: named_set.into_iter().collect(), ..Self::default() }
    }

    /// Puts each kept row in the set that `column` names. With `is_joined`, a row with no label is in none.
    pub fn sort(&mut self, rows: &Rows<'_>, column: &Keys, is_joined: bool) -> Result<()> {
        let known = self.number_values(rows, column, is_joined);
        for &key in &self.values.keys[known..] {
            if key == Key::UNUSED {
                self.set_of_value.push(u32::MAX);
                continue;
            }
            let name = set_name(column.text(key).as_deref());
            let set = self.names.iter().position(|known| *known == name).unwrap_or(self.names.len());
            if set == MAX_SETS {
                return Err(too_many_sets());
            }
            if set == self.names.len() {
                self.names.push(name);
            }
            self.set_of_value.push(set as u32);
        }
        self.members.resize(self.names.len(), RowMask::default());
        RowMask::deal(&mut self.members, &self.row_values, &self.set_of_value);
        Ok(())
    }

    /// For rows whose set is named already: only notes what kinds of set their column has.
    pub fn watch(&mut self, rows: &Rows<'_>, column: &Keys, train_value: Option<&str>) {
        let known = self.number_values(rows, column, false);
        for &key in self.values.keys[known..].iter().filter(|key| ![Key::UNUSED, Key::NULL].contains(key)) {
            let name = set_name(column.text(key).as_deref());
            let is_training = is_training(&name, None) || is_training(&name, train_value);
            self.kinds[usize::from(!is_training)] = true;
        }
    }

    /// Gives how many values were known before.
    fn number_values(&mut self, rows: &Rows<'_>, column: &Keys, is_joined: bool) -> usize {
        let mut keys = &column.rows[..rows.len];
        let unlabelled = if is_joined { rows.unlabelled } else { None };
        if rows.kept.is_some() || unlabelled.is_some() {
            let counts = |row| rows.is_kept(row) & !unlabelled.is_some_and(|unlabelled| unlabelled.has(row));
            self.masked.clear();
            self.masked.extend(
                keys.iter()
                    .enumerate()
                    .map(|(row, &key)| std::hint::select_unpredictable(counts(row), key, Key::UNUSED)),
            );
            keys = &self.masked;
        }
        let known = self.values.keys.len();
        self.row_values.clear();
        self.values.extend(&mut self.row_values, keys);
        known
    }
}

pub(crate) fn too_many_sets() -> Error {
    Error::new(format!("there are more than {MAX_SETS} sets")).hint(say!(
        "If it is no column of sets, add ",
        Opt::NoSplit,
        ". To score each of its values, add ",
        Opt::By,
        " too."
    ))
}
