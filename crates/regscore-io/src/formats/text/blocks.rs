//! Cuts text into blocks. A cut falls after a line end where one is near, since that is nearly
//! always between records; where it is not, the seams put it right.

use std::ops::Range;
use std::sync::Arc;

use bytes::Bytes;

use super::lines::{MAX_RECORD_BYTES, record_too_long};
use crate::error::Result;
use crate::store::{BulkReader, FileBytes, Opened, Single, Stream};

/// The least that is read to settle a dialect.
const OPENING_BYTES: usize = 1 << 18;
/// Enough for a title, a header and a row.
const OPENING_LINES: usize = 24;
/// How far back from a block's full size to look for a line end.
const SEARCH_BYTES: usize = 1 << 12;

/// The start of some text, in whole lines, from which its format is settled.
#[derive(Clone)]
pub(super) struct Opening {
    /// Without any byte order mark.
    pub text: Bytes,
    /// Whether that is all of the text.
    pub is_whole: bool,
    mark_bytes: usize,
    blocks: Single<Blocks>,
}

impl Opening {
    fn new(text: Bytes, is_whole: bool, blocks: Blocks) -> Self {
        let mark_bytes = if text.starts_with("\u{feff}".as_bytes()) { 3 } else { 0 };
        Self { text: text.slice(mark_bytes..), is_whole, mark_bytes, blocks: Single::new(blocks) }
    }

    /// The same text, of which the opening is to be read as this.
    pub fn read_as(&self, text: Bytes) -> Self {
        Self { text, ..self.clone() }
    }

    /// The whole text from this place in the opening on.
    pub fn blocks_from(&self, start: usize, block_bytes: usize) -> Result<Blocks> {
        let (mut blocks, start) = (self.blocks.take()?, self.mark_bytes + start);
        match &mut blocks.input {
            Text::File { file, next } => {
                file.start_sweep();
                *next = start as u64;
            }
            Text::Stream { stream, .. } => _ = stream.append(start, &mut Vec::new())?,
        }
        Ok(Blocks { block_bytes: block_bytes.max(2), ..blocks })
    }
}

pub(super) struct Blocks {
    input: Text,
    block_bytes: usize,
    ended: bool,
}

enum Text {
    File { file: Arc<FileBytes>, next: u64 },
    Stream { stream: Stream, held: Vec<u8> },
}

pub(super) struct TextBlock {
    content: BlockBytes,
    pub stored_bytes: u64,
    pub is_last: bool,
}

enum BlockBytes {
    /// Read by the thread that parses it.
    Unread(BulkReader, Range<u64>),
    Read(Bytes),
}

impl TextBlock {
    pub fn text(&mut self) -> Result<Bytes> {
        match &mut self.content {
            BlockBytes::Unread(reader, range) => reader.read(range.clone()),
            BlockBytes::Read(text) => Ok(std::mem::take(text)),
        }
    }
}

/// Up to the last line end, or else all of it; but never between `\r` and a `\n` that may follow.
fn cut(text: &[u8]) -> usize {
    let text = text.strip_suffix(b"\r").unwrap_or(text);
    memchr::memrchr2(b'\n', b'\r', text).map_or(text.len(), |at| at + 1)
}

impl Blocks {
    pub fn new(opened: Opened) -> Self {
        let input = match opened {
            Opened::File(file) => Text::File { file, next: 0 },
            Opened::Pipe(stream) => Text::Stream { stream, held: Vec::new() },
        };
        Self { input, block_bytes: 0, ended: false }
    }

    pub fn opening(mut self) -> Result<Opening> {
        let mut wanted = OPENING_BYTES;
        loop {
            let opening = match &mut self.input {
                Text::File { file, .. } => file.copy_up_to(0, wanted)?,
                Text::Stream { stream, .. } => stream.peek(wanted)?.into(),
            };
            if opening.len() < wanted {
                return Ok(Opening::new(opening, true, self));
            }
            let mut line_ends = memchr::memchr2_iter(b'\n', b'\r', &opening);
            if line_ends.clone().nth(2 * OPENING_LINES).is_some() || wanted >= MAX_RECORD_BYTES {
                line_ends.next().ok_or_else(|| record_too_long().at(None, 1))?;
                return Ok(Opening::new(opening.slice(..cut(&opening)), false, self));
            }
            wanted *= 4;
        }
    }

    pub fn next(&mut self) -> Result<Option<TextBlock>> {
        if self.ended {
            return Ok(None);
        }
        let (content, stored_bytes) = match &mut self.input {
            Text::File { file, next } => {
                let (start, full) = (*next, *next + self.block_bytes as u64);
                let search = full - SEARCH_BYTES.min(self.block_bytes) as u64;
                self.ended = full >= file.len();
                *next = if self.ended { file.len() } else { search + cut(&file.copy(search..full)?) as u64 };
                (BlockBytes::Unread(BulkReader::new(file), start..*next), *next - start)
            }
            Text::Stream { stream, held } => {
                // The same cuts as in a file, so that the sums are the same to the bit.
                let wanted = self.block_bytes.saturating_sub(held.len()).max(2);
                let mut text = std::mem::take(held);
                self.ended = stream.append(wanted, &mut text)? < wanted;
                if !self.ended {
                    let search = text.len().saturating_sub(SEARCH_BYTES);
                    *held = text.split_off(search + cut(&text[search..]));
                }
                (BlockBytes::Read(text.into()), stream.take_consumed())
            }
        };
        Ok(Some(TextBlock { content, stored_bytes, is_last: self.ended }))
    }
}
