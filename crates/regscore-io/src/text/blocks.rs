//! Cuts text into blocks. A cut falls after a line end where one is near, since that is nearly
//! always between records; where it is not, the seams put it right.

use std::ops::Range;
use std::sync::Arc;

use bytes::Bytes;

use super::{MAX_RECORD_BYTES, record_too_long};
use crate::Result;
use crate::file_bytes::{BulkReader, FileBytes};
use crate::stream::Stream;

/// The least that is read to settle a dialect.
const OPENING_BYTES: usize = 1 << 18;
/// Enough for a title, a header and a row.
const OPENING_LINES: usize = 24;
/// How far back from a block's full size to look for a line end.
const SEARCH_BYTES: usize = 1 << 12;

pub(crate) struct Blocks {
    input: Text,
    block_bytes: usize,
    ended: bool,
}

enum Text {
    File { file: Arc<FileBytes>, next: u64 },
    Stream { stream: Stream, held: Vec<u8> },
}

pub(super) struct Block {
    content: Content,
    pub stored_bytes: u64,
    pub is_last: bool,
}

enum Content {
    /// Read by the thread that parses it.
    Unread(BulkReader, Range<u64>),
    Read(Bytes),
}

impl Block {
    pub fn text(&mut self) -> Result<Bytes> {
        match &mut self.content {
            Content::Unread(reader, range) => reader.read(range.clone()),
            Content::Read(text) => Ok(std::mem::take(text)),
        }
    }
}

/// Up to the last line end, or else all of it; but never between `\r` and a `\n` that may follow.
fn cut(text: &[u8]) -> usize {
    let text = text.strip_suffix(b"\r").unwrap_or(text);
    memchr::memrchr2(b'\n', b'\r', text).map_or(text.len(), |at| at + 1)
}

impl Blocks {
    pub fn of_file(file: Arc<FileBytes>) -> Self {
        Self { input: Text::File { file, next: 0 }, block_bytes: 0, ended: false }
    }

    pub fn of_stream(stream: Stream) -> Self {
        Self { input: Text::Stream { stream, held: Vec::new() }, block_bytes: 0, ended: false }
    }

    /// The opening part, in whole lines, and whether that is all of the text.
    pub(super) fn opening(&mut self) -> Result<(Bytes, bool)> {
        let mut wanted = OPENING_BYTES;
        loop {
            let opening = match &mut self.input {
                Text::File { file, .. } => file.copy_up_to(0, wanted)?,
                Text::Stream { stream, .. } => stream.peek(wanted)?.into(),
            };
            if opening.len() < wanted {
                return Ok((opening, true));
            }
            let mut line_ends = memchr::memchr2_iter(b'\n', b'\r', &opening);
            if line_ends.clone().nth(2 * OPENING_LINES).is_some() || wanted >= MAX_RECORD_BYTES {
                line_ends.next().ok_or_else(|| record_too_long().at(None, 1))?;
                return Ok((opening.slice(..cut(&opening)), false));
            }
            wanted *= 4;
        }
    }

    pub(super) fn starting_at(mut self, start: usize, block_bytes: usize) -> Result<Self> {
        match &mut self.input {
            Text::File { next, .. } => *next = start as u64,
            Text::Stream { stream, .. } => _ = stream.append(start, &mut Vec::new())?,
        }
        Ok(Self { block_bytes: block_bytes.max(2), ..self })
    }

    pub(super) fn next(&mut self) -> Result<Option<Block>> {
        if self.ended {
            return Ok(None);
        }
        let (content, stored_bytes) = match &mut self.input {
            Text::File { file, next } => {
                let (start, full) = (*next, *next + self.block_bytes as u64);
                let search = full - SEARCH_BYTES.min(self.block_bytes) as u64;
                self.ended = full >= file.len();
                *next = if self.ended { file.len() } else { search + cut(&file.copy(search..full)?) as u64 };
                (Content::Unread(BulkReader::new(file), start..*next), *next - start)
            }
            Text::Stream { stream, held } => {
                let (mut text, wanted) = (std::mem::take(held), self.block_bytes);
                self.ended = stream.append(wanted, &mut text)? < wanted;
                if !self.ended {
                    let search = text.len().saturating_sub(SEARCH_BYTES);
                    *held = text.split_off(search + cut(&text[search..]));
                }
                (Content::Read(text.into()), stream.take_consumed())
            }
        };
        Ok(Some(Block { content, stored_bytes, is_last: self.ended }))
    }
}
