//! A state as bytes; docs/states.md gives the format. Nothing outside this module decides what is saved.

pub mod fingerprint;
mod models;
mod parts;
mod quantiles;
mod records;
mod sections;
mod version_1;

use xxhash_rust::xxh3::xxh3_64;

pub use records::Saved;

use crate::State;

pub const MAGIC: &[u8] = b"\x89regscore";
/// The envelope is the same in every version: magic, version, payload, checksum.
pub const VERSION: u32 = 2;

/// Why some bytes give no state.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Unreadable {
    NotAState,
    Damaged,
    NewerVersion(u32),
    /// It has a section of this name, which a later release added.
    NewerSection(String),
}

pub fn encode(state: &State) -> Vec<u8> {
    let mut bytes = [MAGIC, &VERSION.to_le_bytes()].concat();
    sections::write(state, &mut bytes);
    bytes.extend(xxh3_64(&bytes).to_le_bytes());
    bytes
}

/// `respell` gives today's text for a key that version 1 saved, if that differs.
pub fn decode(bytes: &[u8], respell: impl Fn(&str) -> Option<String>) -> Result<State, Unreadable> {
    if !bytes.starts_with(MAGIC) {
        return Err(Unreadable::NotAState);
    }
    let content = match bytes.split_last_chunk() {
        Some((content, checksum)) if xxh3_64(content).to_le_bytes() == *checksum => content,
        _ => return Err(Unreadable::Damaged),
    };
    let (version, payload) =
        content.get(MAGIC.len()..).and_then(<[u8]>::split_first_chunk).ok_or(Unreadable::Damaged)?;
    let state = match u32::from_le_bytes(*version) {
        0 => None,
        1 => version_1::read(payload, respell),
        VERSION => Some(sections::read(payload)?),
        newer => return Err(Unreadable::NewerVersion(newer)),
    };
    state.filter(State::is_consistent).ok_or(Unreadable::Damaged)
}

/// A value that takes up all of the bytes.
fn parse<T: serde::de::DeserializeOwned>(bytes: &[u8]) -> Option<T> {
    match postcard::take_from_bytes(bytes) {
        Ok((value, [])) => Some(value),
        _ => None,
    }
}
