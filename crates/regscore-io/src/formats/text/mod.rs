//! CSV, aligned text and JSON.

mod aligned;
mod blocks;
mod csv;
mod dialect;
mod json;
mod json_document;
mod json_header;
mod json_pattern;
mod lines;
mod quotes;
mod records;
mod seams;
mod separators;

use blocks::Blocks;
pub use lines::MAX_RECORD_BYTES;

use super::header::{Candidates, only};
use crate::error::{Error, Result};
use crate::options::ReadOptions;
use crate::store::{FileBytes, Opened};

/// For text that is known to be CSV.
pub(super) fn probe_csv(text: bytes::Bytes, options: &ReadOptions) -> Result<Candidates> {
    Ok(dialect::candidates(Blocks::new(Opened::File(FileBytes::Memory(text).into())).opening()?, options))
}

pub(super) fn probe(mut opened: Opened, options: &ReadOptions, is_part: bool) -> Result<Option<Candidates>> {
    if json_document::is_document(&mut opened)? {
        return json_document::candidates(opened).map(Some);
    }
    let opening = Blocks::new(opened.forwards_if_remote()).opening()?;
    Ok(Some(match opening.text.trim_ascii_start() {
        // pandas writes a frame with no columns as one empty name.
        [] | b"\"\"\n" | b"\"\"\r\n" if opening.is_whole && is_part => return Ok(None),
        [] if opening.is_whole => {
            return Err(Error::new("the file is empty").hint("Check the step that wrote it."));
        }
        [b'{', ..] => only(json_header::JsonHeader::new(opening)?),

        _ => dialect::candidates(opening, options),
    }))
}
