//! CSV and JSON Lines.

mod blocks;
mod csv;
mod dialect;
mod json;
mod json_header;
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
use crate::store::Opened;

pub(super) fn probe(opened: Opened, options: &ReadOptions, is_part: bool) -> Result<Option<Candidates>> {
    let opening = Blocks::new(opened).opening()?;
    Ok(Some(match opening.text.trim_ascii_start() {
        // pandas writes a frame with no columns as one empty name.
        [] | b"\"\"\n" | b"\"\"\r\n" if opening.is_whole && is_part => return Ok(None),
        [] if opening.is_whole => {
            return Err(Error::new("the file is empty").hint("Check the step that wrote it."));
        }
        [b'{', ..] => only(json_header::JsonHeader::new(opening)?),
        [b'[', rest @ ..] if matches!(rest.trim_ascii_start(), [b'{' | b'[', ..]) => {
            return Err(json::not_lines());
        }
        _ => dialect::candidates(opening, options),
    }))
}
