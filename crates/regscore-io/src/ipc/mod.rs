//! Arrow IPC, file and stream.

mod messages;
mod slices;

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use arrow_array::ArrayRef;
use arrow_ipc::reader::{read_dictionary, read_record_batch};
use arrow_schema::SchemaRef;

use messages::Message;
pub(crate) use messages::Messages;
use slices::Slicer;

use crate::arrays::{ArrayDecoder, Fields, descend, first_value};
use crate::file_bytes::BulkReader;
use crate::source::Request;
use crate::text::NumberFormat;
use crate::{Batch, Chunk, Layout, Result, Sink, Source};

/// Rows of an uncompressed batch that are fetched at once.
const SLICE_ROWS: usize = 1 << 14;
/// A chunk from a pipe holds its bytes, so it takes no more batches past this.
const CHUNK_BYTES: u64 = 1 << 23;

type Dictionaries = HashMap<i64, ArrayRef>;

struct Table {
    schema: SchemaRef,
    fields: Fields,
    /// Where each field's buffers start in a batch.
    starts: Vec<slices::Position>,
}

/// Some rows of one record batch, with the dictionaries as they stood when it came.
#[derive(Clone)]
struct Piece {
    message: Arc<Message>,
    rows: Range<usize>,
    bytes: u64,
    dictionaries: Arc<Dictionaries>,
}

struct Batches {
    messages: Messages,
    table: Arc<Table>,
    dictionaries: Arc<Dictionaries>,
}

pub(crate) fn open(mut messages: Messages, mut request: Request<'_, '_>) -> Result<Option<Source>> {
    let schema = Arc::new(messages.schema()?);
    let table = Arc::new(Table { fields: Fields::new(&schema), starts: slices::starts(&schema), schema });
    let mut batches = Batches { messages, table: table.clone(), dictionaries: Arc::default() };
    let mut waiting = batches.next()?;
    if waiting.is_none() && request.is_part() {
        return Ok(None);
    }
    let layout = request.bind(&table.fields.columns, &|column| {
        let piece = waiting.as_ref()?;
        let rows = 0..piece.rows.end.min(SLICE_ROWS);
        first_value(&table.array(piece, rows, column, &mut BulkReader::new(&piece.message.file)).ok()?)
    })?;
    table.fields.check(&layout)?;
    let (most_rows, format) =
        (request.options.chunk_rows.div_ceil(2), NumberFormat::given(request.options.decimal));
    Ok(Some(Source::new(layout.clone(), move || {
        let (mut pieces, mut rows, mut bytes) = (Vec::new(), 0, 0);
        while rows < most_rows && bytes < CHUNK_BYTES {
            let Some(mut piece) = waiting.take().map_or_else(|| batches.next(), |piece| Ok(Some(piece)))?
            else {
                break;
            };
            if piece.rows.len() > most_rows && table.is_sliced(&piece, &layout)? {
                waiting = Some(piece.split_off(most_rows));
            }
            (rows, bytes) = (rows + piece.rows.len(), bytes + piece.bytes);
            pieces.push(piece);
        }
        let (layout, table) = (layout.clone(), table.clone());
        Ok((rows > 0)
            .then(|| Chunk::new(bytes, move |batch, sink| table.read(&pieces, &layout, format, batch, sink))))
    })))
}

impl Piece {
    fn split_off(&mut self, rows: usize) -> Piece {
        let mut rest = self.clone();
        self.bytes = (self.bytes as f64 * rows as f64 / self.rows.len() as f64) as u64;
        self.rows.end = self.rows.start + rows;
        (rest.rows.start, rest.bytes) = (self.rows.end, rest.bytes - self.bytes);
        rest
    }
}

impl Batches {
    /// The next record batch that has rows.
    fn next(&mut self) -> Result<Option<Piece>> {
        while let Some(message) = self.messages.next()? {
            let header = message.header();
            if let Some(dictionary) = header.header_as_dictionary_batch() {
                let body = message.file.copy(message.body.clone())?.into();
                read_dictionary(
                    &body,
                    dictionary,
                    &self.table.schema,
                    Arc::make_mut(&mut self.dictionaries),
                    &header.version(),
                )?;
            } else {
                let rows = message.rows()?;
                if rows > 0 {
                    // With its header, so that tiny batches fill a chunk too.
                    let bytes = message.body.end - message.body.start + message.header_bytes();
                    return Ok(Some(Piece {
                        message: Arc::new(message),
                        rows: 0..rows,
                        bytes,
                        dictionaries: self.dictionaries.clone(),
                    }));
                }
            }
        }
        Ok(None)
    }
}

impl Table {
    /// Whether a few rows can be read without the rest of their batch.
    fn is_sliced(&self, piece: &Piece, layout: &Layout) -> Result<bool> {
        let mut columns =
            layout.numbers.iter().chain(&layout.keys).map(|wanted| wanted.column).chain(layout.own_shown());
        Ok(piece.message.batch()?.compression().is_none() && columns.all(|column| self.can_slice(column)))
    }

    fn can_slice(&self, column: usize) -> bool {
        slices::can_slice(self.schema.field(self.fields.places[column].path[0]).data_type())
    }

    fn read(
        &self,
        pieces: &[Piece],
        layout: &Layout,
        format: NumberFormat,
        batch: &mut Batch,
        sink: &mut Sink<'_>,
    ) -> Result<()> {
        let mut decoder = ArrayDecoder::new(layout, format);
        let mut reader = BulkReader::new(&pieces[0].message.file);
        for piece in pieces {
            if !Arc::ptr_eq(&reader.file, &piece.message.file) {
                reader = BulkReader::new(&piece.message.file);
            }
            let step = if self.is_sliced(piece, layout)? { SLICE_ROWS } else { piece.rows.len() };
            for start in piece.rows.clone().step_by(step) {
                let rows = start..piece.rows.end.min(start + step);
                decoder.emit(
                    rows.len(),
                    |column| self.array(piece, rows.clone(), column, &mut reader),
                    batch,
                    sink,
                )?;
                reader.trim();
            }
        }
        Ok(())
    }

    fn array(
        &self,
        piece: &Piece,
        rows: Range<usize>,
        column: usize,
        reader: &mut BulkReader,
    ) -> Result<ArrayRef> {
        let (message, path) = (&piece.message, &self.fields.places[column].path);
        let batch = message.batch()?;
        let mut slicer = Slicer::new(message, self.starts[path[0]], &piece.dictionaries, reader)?;
        let field = self.schema.field(path[0]);
        let array = if batch.compression().is_none() && self.can_slice(column) {
            slicer.slice(field, rows)?
        } else {
            let version = message.header().version();
            let body = slicer.body_with(self.starts[path[0] + 1])?;
            read_record_batch(
                &body,
                batch,
                self.schema.clone(),
                &piece.dictionaries,
                Some(&path[..1]),
                &version,
            )?
            .column(0)
            .slice(rows.start, rows.len())
        };
        descend(&array, path[1..].iter().copied())
    }
}
