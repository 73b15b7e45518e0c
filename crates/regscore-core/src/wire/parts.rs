//! What the sections have in common.

use serde::Serialize;

use crate::{ModelState, State};

pub(super) fn bytes(value: impl Serialize) -> Vec<u8> {
    postcard::to_allocvec(&value).expect("every sequence in a record knows its length")
}

/// A record for each model of each set in turn.
pub(super) fn of_models<R>(state: &State, record: impl Fn(&ModelState) -> R) -> Vec<R> {
    state.sets.iter().flat_map(|set| &set.models).map(record).collect()
}

pub(super) fn into_models<R>(
    state: &mut State,
    records: Vec<R>,
    restore: impl FnMut(&mut ModelState, R) -> Option<()>,
) -> Option<()> {
    let models: Vec<_> = state.sets.iter_mut().flat_map(|set| &mut set.models).collect();
    one_each(models, records, restore)
}

pub(super) fn one_each<T, R>(
    parts: Vec<T>,
    records: Vec<R>,
    mut restore: impl FnMut(T, R) -> Option<()>,
) -> Option<()> {
    if parts.len() != records.len() {
        return None;
    }
    parts.into_iter().zip(records).try_for_each(|(part, record)| restore(part, record))
}
