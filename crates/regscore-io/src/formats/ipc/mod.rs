//! Arrow IPC, file and stream.

mod messages;
mod reader;
mod slices;

use std::sync::Arc;

use messages::Messages;
use reader::{IpcReader, Piece, Pieces};

use super::header::{Candidates, Header, only};
use crate::arrays::opening_cells;
use crate::error::{ErrorKind, Result};
use crate::layout::Layout;
use crate::options::ReadOptions;
use crate::panics::catch_damage;
use crate::source::{Chunk, Source};
use crate::store::{BulkReader, FileBytes, Opened};
use crate::values::{Kind, OPENING_ROWS};

/// A chunk from a pipe holds its bytes, so it takes no more batches past this.
const CHUNK_BYTES: u64 = 1 << 23;

struct IpcHeader {
    name: &'static str,
    reader: Arc<IpcReader>,
    first: Option<Piece>,
    rest: Pieces,
}

pub(super) fn probe_file(file: Arc<FileBytes>, is_part: bool) -> Result<Option<Candidates>> {
    probe("an Arrow file", Messages::of_file(file)?, is_part)
}

pub(super) fn probe_stream(opened: Opened, is_part: bool) -> Result<Option<Candidates>> {
    probe("an Arrow stream", Messages::of_stream(opened.forwards_if_remote()), is_part)
}

fn probe(name: &'static str, mut messages: Messages, is_part: bool) -> Result<Option<Candidates>> {
    let schema = Arc::new(messages.schema()?);
    let mut rest = Pieces::new(messages, schema.clone());
    let first = rest.next()?;
    if first.is_none() && is_part {
        return Ok(None);
    }
    Ok(Some(only(IpcHeader { name, reader: Arc::new(IpcReader::new(schema)), first, rest })))
}

impl Header for IpcHeader {
    fn columns(&self) -> &[(String, Kind)] {
        &self.reader.fields.columns
    }

    fn opening(&self, column: usize) -> Result<Vec<Option<String>>> {
        let Some(piece) = &self.first else { return Ok(Vec::new()) };
        let (rows, mut bytes) = (0..piece.rows.end.min(OPENING_ROWS), BulkReader::new(&piece.message.file));
        match catch_damage(|| Ok(opening_cells([self.reader.array(piece, rows, column, &mut bytes)?]))) {
            Err(error) if !matches!(error.kind(), ErrorKind::System(_) | ErrorKind::Cancelled) => {
                Ok(Vec::new())
            }
            outcome => outcome,
        }
    }

    fn open(self: Box<Self>, layout: Arc<Layout>, options: &ReadOptions) -> Result<Source> {
        let Self { name, reader, first: mut waiting, mut rest } = *self;
        reader.fields.check(&layout)?;
        let most_rows = options.chunk_rows.div_ceil(2);
        Ok(Source::new(layout.clone(), name.into(), move || {
            let (mut pieces, mut rows, mut bytes) = (Vec::new(), 0, 0);
            while rows < most_rows && bytes < CHUNK_BYTES {
                let next = if waiting.is_some() { waiting.take() } else { rest.next()? };
                let Some(mut piece) = next else { break };
                if piece.rows.len() > most_rows && reader.is_sliced(&piece, &layout)? {
                    waiting = Some(piece.split_off(most_rows));
                }
                (rows, bytes) = (rows + piece.rows.len(), bytes + piece.bytes);
                pieces.push(piece);
            }
            let Some(first) = pieces.first() else { return Ok(None) };
            // What is wrong with a batch is left for its reader, which can say where.
            let ranges =
                pieces.iter().flat_map(|piece| reader.byte_ranges(piece, &layout).unwrap_or_default());
            let (lease, layout, reader) =
                (first.message.file.lease(ranges.collect(), bytes), layout.clone(), reader.clone());
            let chunk = Chunk::new(bytes, move |batch, sink| reader.read(&pieces, &layout, batch, sink));
            Ok(Some(chunk.of_rows(rows).needing(lease)))
        }))
    }
}
