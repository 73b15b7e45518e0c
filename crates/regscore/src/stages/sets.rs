//! Says which set each row belongs to, and which model where a column names those.

use std::collections::{HashMap, HashSet};

use bytemuck::cast_slice;
use regscore_core::sets::{is_training, set_name};
use regscore_core::wording::count;
use regscore_core::{MAX_MODELS, MAX_SETS, Opt, SetKey, State, say};
use regscore_io::{Error, Key, Keys, Result};

use super::Rows;
use super::mask::RowMask;
use crate::group::KeyIds;

/// Up to this many values, a pass for each is quicker than numbering every row.
const FEW_VALUES: usize = 10;

/// For the batches of one chunk.
#[derive(Default)]
pub(crate) struct SetSorter {
    /// In the order met. Several values of a column may mean one set.
    pub sets: Vec<SetKey>,
    /// For each of those, its rows in the last batch.
    pub(super) members: Vec<RowMask>,
    /// Whether any row was of a training set, and whether any was of another.
    pub kinds: [bool; 2],
    /// What the input itself says of every row.
    fixed: (Option<String>, Option<String>),
    places: HashMap<SetKey, u32>,
    names: HashSet<String>,
    /// The values of the first column that is sorted by, of any second, and their pairs.
    values: [KeyIds; 3],
    watched: KeyIds,
    set_of_id: Vec<u32>,
    row_ids: Vec<u32>,
    words: Vec<Key>,
}

/// What a value of the column of models is called.
pub(super) fn model_name(column: &Keys, key: Key) -> String {
    column.text(key).unwrap_or_else(|| set_name(None))
}

impl SetSorter {
    /// For rows of which columns say nothing more.
    pub fn of_one(set: SetKey) -> Self {
        Self { sets: vec![set], ..Self::default() }
    }

    /// Columns are to say what these leave open.
    pub fn new(set: Option<String>, model: Option<String>) -> Self {
        Self { fixed: (set, model), ..Self::default() }
    }

    /// Puts each kept row in the set that the columns name. With `is_joined`, a row with no label is in none.
    pub fn sort(
        &mut self,
        rows: &Rows<'_>,
        [split, model]: [Option<&Keys>; 2],
        is_joined: bool,
    ) -> Result<()> {
        let Some(first) = split.or(model) else { return Ok(()) };
        let (mut words, second) = (counted(rows, first, is_joined, &mut self.words), split.and(model));
        if let Some(second) = second {
            self.row_ids.clear();
            self.values[0].extend(&mut self.row_ids, words);
            self.values[1].extend(&mut self.row_ids, &second.rows[..rows.len]);
            let (firsts, seconds) = self.row_ids.split_at(rows.len);
            self.words.clear();
            self.words
                .extend(firsts.iter().zip(seconds).map(|(&a, &b)| Key(u64::from(a) << 32 | u64::from(b))));
            words = &self.words;
        }
        let values = &mut self.values[if second.is_some() { 2 } else { 0 }];
        if values.keys.len() <= FEW_VALUES
            && RowMask::deal_known(
                &mut self.members,
                cast_slice(words),
                cast_slice(&values.keys),
                &self.set_of_id,
            )
        {
            return Ok(());
        }
        self.row_ids.clear();
        values.extend(&mut self.row_ids, words);
        let ids = values.keys.len();
        for id in self.set_of_id.len()..ids {
            let [of_split, of_model] = match second.map(|_| self.values[2].keys[id].0) {
                Some(pair) => {
                    [self.values[0].keys[(pair >> 32) as usize], self.values[1].keys[pair as u32 as usize]]
                }
                None => [self.values[0].keys[id]; 2],
            };
            let set = if of_split == Key::UNUSED {
                u32::MAX
            } else {
                let name = split.map(|column| set_name(column.text(of_split).as_deref()));
                let model = model.map(|column| model_name(column, of_model));
                let name = name.or(self.fixed.0.clone()).unwrap_or_default();
                self.place(SetKey { name, model: model.or(self.fixed.1.clone()) })?
            };
            self.set_of_id.push(set);
        }
        self.members.resize(self.sets.len(), RowMask::default());
        RowMask::deal(&mut self.members, &self.row_ids, &self.set_of_id);
        Ok(())
    }

    fn place(&mut self, set: SetKey) -> Result<u32> {
        let place = *self.places.entry(set.clone()).or_insert(self.sets.len() as u32);
        if place as usize == self.sets.len() {
            self.names.insert(set.name.clone());
            self.sets.push(set);
        }
        match self.names.len() {
            names if names > MAX_SETS => Err(too_many_sets()),
            names if self.sets.len() > names * MAX_MODELS => Err(too_many_models()),
            _ => Ok(place),
        }
    }

    /// For rows whose set is named already: only notes what kinds of set their column has.
    pub fn watch(&mut self, rows: &Rows<'_>, column: &Keys, train_value: Option<&str>) {
        let known = self.watched.keys.len();
        self.row_ids.clear();
        self.watched.extend(&mut self.row_ids, counted(rows, column, false, &mut self.words));
        for &key in self.watched.keys[known..].iter().filter(|key| ![Key::UNUSED, Key::NULL].contains(key)) {
            let name = set_name(column.text(key).as_deref());
            let is_training = is_training(&name, None) || is_training(&name, train_value);
            self.kinds[usize::from(!is_training)] = true;
        }
    }
}

/// The column's keys, with [`Key::UNUSED`] in the rows that don't count.
fn counted<'a>(rows: &Rows<'_>, column: &'a Keys, is_joined: bool, buffer: &'a mut Vec<Key>) -> &'a [Key] {
    let (keys, unlabelled) = (&column.rows[..rows.len], if is_joined { rows.unlabelled } else { None });
    if rows.kept.is_none() && unlabelled.is_none() {
        return keys;
    }
    let counts = |row| rows.is_kept(row) & !unlabelled.is_some_and(|unlabelled| unlabelled.has(row));
    buffer.clear();
    buffer.extend(
        keys.iter()
            .enumerate()
            .map(|(row, &key)| std::hint::select_unpredictable(counts(row), key, Key::UNUSED)),
    );
    buffer
}

pub(crate) fn check_limits(state: &State) -> Result<()> {
    match (state.set_names().len(), state.models_named().len()) {
        (sets, _) if sets > MAX_SETS => Err(too_many_sets()),
        (_, models) if models > MAX_MODELS => Err(too_many_models()),
        _ => Ok(()),
    }
}

fn too_many_sets() -> Error {
    Error::new(format!("there are more than {MAX_SETS} sets")).hint(say!(
        "If it is no column of sets, add ",
        Opt::NoSplit,
        ". To score each of its values, add ",
        Opt::By,
        " too."
    ))
}

pub(super) fn too_many_models() -> Error {
    Error::new(format!("there are more than {} models", count(MAX_MODELS as u64))).hint(say!(
        "To score each value of a column that names no models, give it to ",
        Opt::By,
        " in place of ",
        Opt::Model,
        "."
    ))
}
