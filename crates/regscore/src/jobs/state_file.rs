//! A state as bytes, with errors that say what to do; docs/states.md gives the format.

use std::io::Read;

use regscore_core::wire::{self, MAGIC, Unreadable};
pub use regscore_core::wire::{VERSION, encode};
use regscore_core::{Conflict, MAX_SETS, Message, Opt, State, say};
use regscore_io::values::respell_saved;
use regscore_io::{Error, Input, Result};

use crate::stages::too_many_sets;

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

pub(super) fn read(input: &Input) -> Result<State> {
    let read = || {
        let mut reader =
            input.object().ok_or_else(|| Error::new("a state is a file, not a table"))?.reader()?;
        let mut bytes = Vec::new();
        // The start alone first, since a slip here names a data file of many gigabytes.
        reader.by_ref().take(MAGIC.len() as u64).read_to_end(&mut bytes)?;
        if bytes == MAGIC {
            reader.read_to_end(&mut bytes)?;
        }
        decode(&bytes)
    };
    read().map_err(|error| error.in_file(input.name()))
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
    if total.sets.len() > MAX_SETS { Err(too_many_sets()) } else { Ok(dropped) }
}
