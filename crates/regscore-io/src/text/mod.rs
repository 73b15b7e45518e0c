//! CSV and JSON Lines.

mod blocks;
mod csv;
mod dialect;
mod digits;
mod json;
mod number;
mod records;
mod seams;
mod separators;

use std::sync::Arc;

pub(crate) use blocks::Blocks;
pub use number::DecimalMark;
pub(crate) use number::{NumberFormat, is_missing, looks_like_number};
use seams::Seam;

use crate::source::Request;
use crate::{Batch, Chunk, Error, Layout, Result, Sink, Source};

pub const MAX_RECORD_BYTES: usize = 64 << 20;

/// A text format, once its opening part has settled how to read it.
trait Parser: Send + Sync + 'static {
    /// What it learns about some text while finding where its whole records end.
    type Index;

    /// `text` starts at a record. Gives the length of its whole records: all of it if `is_last`,
    /// unless a quote is left open.
    fn index(&self, text: &[u8], is_last: bool) -> (Self::Index, usize);

    /// Reads the whole records, and says how many lines they take.
    fn parse(&self, text: &[u8], index: &Self::Index, batch: &mut Batch, sink: &mut Sink<'_>) -> Result<u64>;
}

pub(crate) fn open(mut blocks: Blocks, mut request: Request<'_, '_>) -> Result<Option<Source>> {
    let (opening, is_whole) = blocks.opening()?;
    let mark = if opening.starts_with("\u{feff}".as_bytes()) { 3 } else { 0 };
    let text = &opening[mark..];
    request.is_whole = is_whole;
    let block_bytes = request.options.chunk_bytes;
    Ok(Some(match text.trim_ascii_start() {
        // pandas writes a frame with no columns as one empty name.
        [] | b"\"\"\n" | b"\"\"\r\n" if is_whole && request.is_part() => return Ok(None),
        [] if is_whole => return Err(Error::new("the file is empty").hint("Check the step that wrote it.")),
        // Each of its values would be taken for a column, at great cost in time and memory.
        [b'{', ..] if text.len() > 1 << 20 && holds_whole_columns(text) => return Err(json::not_lines()),
        [b'{', ..] => {
            request.is_whole &= count_lines(text) < json::OPENING_LINES as u64;
            let (parser, layout) = json::JsonLines::new(text, &mut request)
                .map_err(|error| if holds_whole_columns(text) { json::not_lines() } else { error })?;
            chunks(parser, layout, blocks.starting_at(mark, block_bytes)?, 0)
        }
        [b'[', rest @ ..] if matches!(rest.trim_ascii_start(), [b'{' | b'[', ..]) => {
            return Err(json::not_lines());
        }
        _ => {
            let (parser, layout, header_end) = dialect::settle(text, is_whole, &mut request)?;
            chunks(
                parser,
                layout,
                blocks.starting_at(mark + header_end, block_bytes)?,
                count_lines(&text[..header_end]),
            )
        }
    }))
}

/// One line that opens with an object or a list, as pandas' `to_json` writes unless told otherwise.
fn holds_whole_columns(text: &[u8]) -> bool {
    let mut json = jiter::Jiter::new(text);
    !text.trim_ascii().contains(&b'\n')
        && json.next_object().is_ok()
        && matches!(json.peek(), Ok(jiter::Peek::Object | jiter::Peek::Array))
}

fn chunks(parser: impl Parser, layout: Arc<Layout>, mut blocks: Blocks, mut header_lines: u64) -> Source {
    let (parser, mut before) = (Arc::new(parser), None);
    Source::new(layout, move || {
        let Some(mut block) = blocks.next()? else { return Ok(None) };
        let (parser, seam, header_lines) =
            (parser.clone(), Seam::after(&mut before), std::mem::take(&mut header_lines));
        Ok(Some(Chunk::new(block.stored_bytes, move |batch, sink| {
            batch.lines_before += header_lines;
            seam.read(&*parser, block.text()?, block.is_last, batch, sink)
        })))
    })
}

/// A line ends at `\n`, or at a `\r` that no `\n` follows.
fn count_lines(text: &[u8]) -> u64 {
    memchr::memchr2_iter(b'\n', b'\r', text)
        .filter(|&at| text[at] == b'\n' || text.get(at + 1) != Some(&b'\n'))
        .count() as u64
}

fn record_too_long() -> Error {
    Error::new(format!("a record runs past the limit of {} MiB", MAX_RECORD_BYTES >> 20))
        .hint("Look there for a quote that never closes, or for missing line ends.")
}

/// The start of a cell, for a message.
pub(crate) fn excerpt(text: &[u8]) -> String {
    const MOST: usize = 60;
    let start = String::from_utf8_lossy(&text[..text.len().min(4 * MOST + 4)]);
    if start.chars().count() > MOST {
        start.chars().take(MOST).chain(['…']).collect()
    } else {
        start.into_owned()
    }
}
