//! A state as bytes; docs/states.md gives the format.

use regscore_core::MAX_SETS;
use xxhash_rust::xxh3::xxh3_64;

use crate::scan::too_many_sets;
use crate::{Error, Input, Result, State};

const MAGIC: &[u8] = b"\x89regscore";
/// The envelope is the same in every version: magic, version, payload, checksum.
pub const VERSION: u32 = 1;

pub fn encode(state: &State) -> Vec<u8> {
    let mut bytes = postcard::to_extend(state, [MAGIC, &VERSION.to_le_bytes()].concat())
        .expect("every sequence in a state knows its length");
    bytes.extend(xxh3_64(&bytes).to_le_bytes());
    bytes
}

pub fn decode(bytes: &[u8]) -> Result<State> {
    let damaged = || {
        Error::new("the state is damaged or cut short")
            .hint("Copy it again, or score its data again with --save.")
    };
    if !bytes.starts_with(MAGIC) {
        return Err(not_a_state());
    }
    let (content, _) = bytes
        .split_last_chunk()
        .filter(|(content, checksum)| xxh3_64(content).to_le_bytes() == **checksum)
        .ok_or_else(damaged)?;
    let (version, payload) =
        content.get(MAGIC.len()..).and_then(<[u8]>::split_first_chunk).ok_or_else(damaged)?;
    match u32::from_le_bytes(*version) {
        VERSION => match postcard::take_from_bytes::<State>(payload) {
            Ok((state, [])) if state.is_consistent() => Ok(state),
            _ => Err(damaged()),
        },
        0 => Err(damaged()),
        newer => Err(Error::new(format!(
            "the state has format version {newer}, from a newer regscore; this one reads up to {VERSION}"
        ))
        .hint("Upgrade regscore.")),
    }
}

fn not_a_state() -> Error {
    Error::new("this is not a saved state, or its start is damaged")
        .hint("Make one with: regscore FILE --save NAME.state")
}

pub(crate) fn read(input: &Input) -> Result<State> {
    use std::io::Read;
    let read = || {
        let mut file = std::fs::File::open(input.path().unwrap_or("/dev/stdin".as_ref()))?;
        let mut bytes = Vec::new();
        // The start alone first, since a slip here names a data file of many gigabytes.
        if file.by_ref().take(MAGIC.len() as u64).read_to_end(&mut bytes).map(|_| bytes == MAGIC)? {
            file.read_to_end(&mut bytes)?;
        }
        decode(&bytes)
    };
    read().map_err(|error| error.in_file(input.name()))
}

/// Adds a state to a total, if their settings agree. `total_name` is for the message if not.
pub fn merge(total: &mut State, total_name: &str, state: &State) -> Result<()> {
    let training =
        total.train_value.as_ref().zip(state.train_value.as_ref()).filter(|(before, now)| before != now);
    let training = training.map(|(before, now)| ("--train-value", before.clone(), now.clone()));
    if let Some((setting, before, now)) = total.settings.difference(&state.settings).or(training) {
        return Err(Error::new(format!(
            "it was saved with other settings than {total_name}: {setting} is {now} here, and {before} there"
        ))
        .hint("Only states saved with the same options can merge."));
    }
    total.merge(state);
    if total.sets.len() > MAX_SETS { Err(too_many_sets()) } else { Ok(()) }
}
