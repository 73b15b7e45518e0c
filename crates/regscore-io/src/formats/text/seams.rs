//! Where blocks of text meet.
//!
//! Each chunk indexes its block as if it began with a record, then waits to hear what the chunk
//! before left unfinished. Nearly always that is nothing, and the index stands. Otherwise it is made
//! again with the leftover in front. Either way a chunk starts where the one before truly ended, so
//! by induction the records are those of a single pass from the top: nothing is guessed. Only the
//! indexing is waited for; parsing, which takes the time, runs side by side.

use std::sync::Arc;
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};

use bytes::Bytes;

use super::blocks::Blocks;
use super::lines::{MAX_RECORD_BYTES, count_lines, record_too_long};
use crate::batch::{Batch, Sink};
use crate::error::{Error, Result};
use crate::source::Chunk;

/// A text format, once its opening part has settled how to read it.
pub(super) trait Parser: Send + Sync + 'static {
    /// What it learns about some text while finding where its whole records end.
    type Index;

    /// `text` starts at a record. Gives the length of its whole records: all of it if `is_last`,
    /// unless a quote is left open.
    fn index(&self, text: &[u8], is_last: bool) -> (Self::Index, usize);

    /// Reads the whole records, and says how many lines they take.
    fn parse(&self, text: &[u8], index: &Self::Index, batch: &mut Batch, sink: &mut Sink<'_>) -> Result<u64>;

    /// Adds what else to try about a record that does not end.
    fn explain(&self, error: Error, _record: &[u8]) -> Error {
        error
    }
}

/// Makes the next chunk at each call. `header_lines` come before the first block.
pub(super) fn chunks(
    parser: impl Parser,
    mut blocks: Blocks,
    mut header_lines: u64,
) -> impl FnMut() -> Result<Option<Chunk>> + Send + 'static {
    let (parser, mut before) = (Arc::new(parser), None);
    move || {
        let Some(mut block) = blocks.next()? else { return Ok(None) };
        let (parser, seam, header_lines) =
            (parser.clone(), Seam::after(&mut before), std::mem::take(&mut header_lines));
        Ok(Some(Chunk::new(block.stored_bytes, move |batch, sink| {
            batch.lines_before += header_lines;
            seam.read(&*parser, block.text()?, block.is_last, batch, sink)
        })))
    }
}

struct Seam {
    before: Option<Receiver<Vec<u8>>>,
    after: SyncSender<Vec<u8>>,
}

impl Seam {
    /// `last` is where the latest chunk will send its leftover; it becomes where this one will.
    pub fn after(last: &mut Option<Receiver<Vec<u8>>>) -> Self {
        let (after, next) = sync_channel(1);
        Self { before: last.replace(next), after }
    }

    pub fn read(
        self,
        parser: &impl Parser,
        mut text: Bytes,
        is_last: bool,
        batch: &mut Batch,
        sink: &mut Sink<'_>,
    ) -> Result<()> {
        let (mut index, mut whole) = parser.index(&text, is_last);
        // A chunk that sends nothing has failed, and its error comes before this one.
        let mut joined =
            self.before.map_or(Ok(Vec::new()), |before| before.recv()).map_err(|_| Error::cancelled())?;
        let first_line = batch.lines_before + 1;
        if !joined.is_empty() {
            let magnitude = joined.len().ilog2();
            joined.extend_from_slice(&text);
            // A record of many blocks is looked at again only as it doubles, or the work would be quadratic.
            if !is_last
                && (2 * text.len()..MAX_RECORD_BYTES).contains(&joined.len())
                && joined.len().ilog2() == magnitude
            {
                _ = self.after.send(joined);
                return Ok(());
            }
            text = joined.into();
            if text.len() > MAX_RECORD_BYTES && parser.index(&text[..=MAX_RECORD_BYTES], false).1 == 0 {
                return Err(parser.explain(record_too_long(), &text).at(None, first_line));
            }
            (index, whole) = parser.index(&text, is_last);
        }
        if whole == 0 && !is_last {
            // Handed on without a copy, since a long record passes through many chunks.
            _ = self.after.send(text.into());
            return Ok(());
        }
        _ = self.after.send(text[whole..].to_vec());
        batch.lines_before += parser.parse(&text[..whole], &index, batch, sink)?;
        if is_last && whole < text.len() {
            let error = Error::new("a quote opens in this record and never closes")
                .hint("Close it. A quote inside a quoted field is written twice.");
            return Err(parser
                .explain(error, &text[whole..])
                .at(None, first_line + count_lines(&text[..whole])));
        }
        Ok(())
    }
}
