//! A state as bytes, with errors that say what to do; docs/states.md gives the format.

use std::collections::HashSet;
use std::io::Read;

use regscore_core::wire::{self, MAGIC, Unreadable};
pub use regscore_core::wire::{VERSION, encode};
use regscore_core::{Conflict, Message, Opt, State, say};
use regscore_io::values::respell_saved;
use regscore_io::{Error, Input, Result};

use crate::stages::check_limits;

pub fn decode(bytes: &[u8]) -> Result<State> {
    wire::decode(bytes, respell_saved).map_err(|unreadable| match unreadable {
        Unreadable::NotAState => Error::new("this is not a saved state, or its start is damaged").hint(say!(
            "Make one by scoring some data with ",
            Opt::Save,
            "."
        )),
        Unreadable::Damaged => Error::new("the state is damaged or cut short").hint(say!(
            "Copy it again, or score its data again with ",
            Opt::Save,
            "."
        )),
        Unreadable::NewerVersion(newer) => Error::new(format!(
            "the state has format version {newer}, from a newer regscore; this one reads up to {VERSION}"
        ))
        .hint("Upgrade regscore."),
        Unreadable::NewerSection(name) => {
            Error::new(format!("the state has a section {name:?}, from a newer regscore"))
                .hint("Upgrade regscore.")
        }
    })
}

/// The state, and whether it was of version 1.
pub(super) fn read(input: &Input) -> Result<(State, bool)> {
    let read = || -> Result<_> {
        let mut reader =
            input.object().ok_or_else(|| Error::new("a state is a file, not a table"))?.reader()?;
        let mut bytes = Vec::new();
        // The start alone first, since a slip here names a data file of many gigabytes.
        reader.by_ref().take(MAGIC.len() as u64).read_to_end(&mut bytes)?;
        if bytes == MAGIC {
            reader.read_to_end(&mut bytes)?;
        }
        Ok((decode(&bytes)?, bytes[MAGIC.len()..].starts_with(&1u32.to_le_bytes())))
    };
    read().map_err(|error| error.in_file(input.name()))
}

/// Version 1 did not say which keys were typed text, so its `True` opens as `true`, while a new
/// state of such a column has `True` still. This makes them one segment.
pub(super) fn rejoin_respelled_keys(state: &mut State) {
    for set in &mut state.sets {
        let values: HashSet<_> = set.segments.keys().iter().flat_map(|key| key.iter().enumerate()).collect();
        let rejoined = |(column, value): (usize, &Option<String>)| {
            let respelled = value.as_deref().and_then(respell_saved);
            if respelled.is_some() && values.contains(&(column, &respelled)) {
                respelled
            } else {
                value.clone()
            }
        };
        set.segments = set.segments.rekeyed(|key| key.iter().enumerate().map(rejoined).collect()).into();
    }
}

/// Adds a state to a total, if their settings agree; `total_name` is for the message if not. Gives the
/// extras that were dropped since only one of them had them.
pub fn merge(total: &mut State, total_name: &str, state: State) -> Result<Vec<Message>> {
    let dropped = total.merge(state).map_err(|Conflict { setting, earlier, later }| {
        Error::new(say!(
            format!("it was saved with other settings than {total_name}: "),
            setting,
            format!(" is {later} here, and {earlier} there")
        ))
        .hint("Only states of the same columns, weights and filters can merge.")
    })?;
    check_limits(total).map(|()| dropped)
}
