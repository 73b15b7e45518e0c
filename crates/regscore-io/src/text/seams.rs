//! Where blocks of text meet.
//!
//! Each chunk indexes its block as if it began with a record, then waits to hear what the chunk
//! before left unfinished. Nearly always that is nothing, and the index stands. Otherwise it is made
//! again with the leftover in front. Either way a chunk starts where the one before truly ended, so
//! by induction the records are those of a single pass from the top: nothing is guessed. Only the
//! indexing is waited for; parsing, which takes the time, runs side by side.

use std::sync::mpsc::{Receiver, SyncSender, sync_channel};

use bytes::Bytes;

use super::{MAX_RECORD_BYTES, Parser, count_lines, record_too_long};
use crate::{Batch, Error, Result, Sink};

pub(super) struct Seam {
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
                return Err(record_too_long().at(None, first_line));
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
            return Err(Error::new("a quote opens in this record and never closes")
                .hint("Close it. A quote inside a quoted field is written twice.")
                .at(None, first_line + count_lines(&text[..whole])));
        }
        Ok(())
    }
}
