//! Record batches, and their rows as arrays.

use std::ops::Range;
use std::sync::Arc;

use arrow_array::ArrayRef;
use arrow_ipc::MetadataVersion;
use arrow_ipc::reader::read_dictionary;
use arrow_schema::SchemaRef;

use super::messages::{IpcMessage, Messages};
use super::slices::{Dictionaries, FieldStarts, Slicer, can_slice};
use crate::arrays::{ArrayDecoder, Fields};
use crate::batch::{Batch, Sink};
use crate::error::Result;
use crate::layout::Layout;
use crate::store::BulkReader;

/// Rows of an uncompressed batch that are fetched at once.
const SLICE_ROWS: usize = 1 << 14;

/// Some rows of one record batch, with the dictionaries as they stood when it came.
#[derive(Clone)]
pub(super) struct Piece {
    pub message: Arc<IpcMessage>,
    pub rows: Range<usize>,
    pub bytes: u64,
    dictionaries: Arc<Dictionaries>,
}

impl Piece {
    pub fn split_off(&mut self, rows: usize) -> Piece {
        let mut rest = self.clone();
        self.bytes = (self.bytes as f64 * rows as f64 / self.rows.len() as f64) as u64;
        self.rows.end = self.rows.start + rows;
        (rest.rows.start, rest.bytes) = (self.rows.end, rest.bytes - self.bytes);
        rest
    }
}

/// The record batches that have rows.
pub(super) struct Pieces {
    messages: Messages,
    schema: SchemaRef,
    dictionaries: Arc<Dictionaries>,
}

impl Pieces {
    pub fn new(messages: Messages, schema: SchemaRef) -> Self {
        Self { messages, schema, dictionaries: Arc::default() }
    }

    pub fn next(&mut self) -> Result<Option<Piece>> {
        while let Some(message) = self.messages.next()? {
            let header = message.header();
            if let Some(dictionary) = header.header_as_dictionary_batch() {
                let body = message.file.copy(message.body.clone())?.into();
                read_dictionary(
                    &body,
                    dictionary,
                    &self.schema,
                    Arc::make_mut(&mut self.dictionaries),
                    &header.version(),
                )?;
            } else if let rows @ 1.. = message.rows()? {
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
        Ok(None)
    }
}

pub(super) struct IpcReader {
    pub fields: Fields,
    schema: SchemaRef,
    /// Each message has its own version, and version 5 dropped some buffers.
    starts_before_v5: FieldStarts,
    starts: FieldStarts,
}

impl IpcReader {
    pub fn new(schema: SchemaRef) -> Self {
        Self {
            fields: Fields::new(&schema),
            starts_before_v5: FieldStarts::new(&schema, MetadataVersion::V4),
            starts: FieldStarts::new(&schema, MetadataVersion::V5),
            schema,
        }
    }

    /// Whether a few rows can be read without the rest of their batch.
    pub fn is_sliced(&self, piece: &Piece, layout: &Layout) -> Result<bool> {
        let field = |column: usize| self.schema.field(self.fields.places[column].path[0]);
        Ok(piece.message.batch()?.compression().is_none()
            && layout.own_columns().all(|column| can_slice(field(column).data_type())))
    }

    pub fn read(
        &self,
        pieces: &[Piece],
        layout: &Layout,
        batch: &mut Batch,
        sink: &mut Sink<'_>,
    ) -> Result<()> {
        let mut decoder = ArrayDecoder::new(layout);
        let mut bytes = BulkReader::new(&pieces[0].message.file);
        for piece in pieces {
            if !Arc::ptr_eq(&bytes.file, &piece.message.file) {
                bytes = BulkReader::new(&piece.message.file);
            }
            let step = if self.is_sliced(piece, layout)? { SLICE_ROWS } else { piece.rows.len() };
            for start in piece.rows.clone().step_by(step) {
                let rows = start..piece.rows.end.min(start + step);
                decoder.emit(
                    rows.len(),
                    |column| self.array(piece, rows.clone(), column, &mut bytes),
                    batch,
                    sink,
                )?;
                bytes.trim();
            }
        }
        Ok(())
    }

    /// About the bytes that its rows have in the columns in use: of a part of a batch, that share of each buffer.
    pub fn byte_ranges(&self, piece: &Piece, layout: &Layout) -> Result<Vec<Range<u64>>> {
        let (mut ranges, mut bytes, rows) =
            (Vec::new(), BulkReader::new(&piece.message.file), piece.message.rows()?);
        for field in layout.own_columns().map(|column| self.fields.places[column].path[0]) {
            for buffer in self.slicer(piece, field, &mut bytes)?.byte_ranges(self.schema.field(field))? {
                let place = |row: usize| {
                    buffer.start + ((buffer.end - buffer.start) as f64 * (row as f64 / rows as f64)) as u64
                };
                ranges.push(
                    place(piece.rows.start).saturating_sub(64).max(buffer.start)
                        ..(place(piece.rows.end) + 64).min(buffer.end),
                );
            }
        }
        Ok(ranges)
    }

    fn slicer<'a>(&self, piece: &'a Piece, field: usize, bytes: &'a mut BulkReader) -> Result<Slicer<'a>> {
        let is_old = piece.message.header().version() < MetadataVersion::V5;
        Slicer::new(
            &piece.message,
            if is_old { &self.starts_before_v5 } else { &self.starts },
            field,
            &piece.dictionaries,
            bytes,
        )
    }

    pub fn array(
        &self,
        piece: &Piece,
        rows: Range<usize>,
        column: usize,
        bytes: &mut BulkReader,
    ) -> Result<ArrayRef> {
        let (message, place) = (&piece.message, &self.fields.places[column]);
        let mut slicer = self.slicer(piece, place.path[0], bytes)?;
        let field = self.schema.field(place.path[0]);
        let array = if message.batch()?.compression().is_none() && can_slice(field.data_type()) {
            slicer.slice(field, rows)?
        } else {
            slicer.whole(field)?.slice(rows.start, rows.len())
        };
        place.within(&array)
    }
}
