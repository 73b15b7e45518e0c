//! A few rows of one column of an uncompressed record batch, read without the rest.
//!
//! The library decodes whole batches. One batch may be the whole file, so flat memory and a second
//! thread both need this. It only finds bytes: the library still validates each array.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use arrow_array::{ArrayRef, make_array};
use arrow_buffer::{BooleanBuffer, Buffer, NullBuffer};
use arrow_data::{ArrayData, ByteView};
use arrow_ipc::reader::read_record_batch;
use arrow_ipc::{BodyCompression, BodyCompressionArgs, FieldNode, MetadataVersion, RecordBatchArgs};
use arrow_schema::{DataType, Field, Schema};

use flatbuffers::FlatBufferBuilder;

use super::messages::IpcMessage;
use crate::error::{Error, Result};
use crate::store::BulkReader;

pub(super) type Dictionaries = HashMap<i64, ArrayRef>;

/// How many nodes, fixed buffers and view columns come before a field. Each view column has
/// further buffers, whose number each batch gives.
#[derive(Clone, Copy, Default)]
struct Position {
    node: usize,
    buffer: usize,
    view: usize,
}

/// The start of each field, and the end of the last.
pub(super) struct FieldStarts(Vec<Position>);

impl FieldStarts {
    pub fn new(schema: &Schema, version: MetadataVersion) -> Self {
        let (mut starts, mut next) = (vec![Position::default()], Position::default());
        for field in schema.fields() {
            next.pass(field.data_type(), version);
            starts.push(next);
        }
        Self(starts)
    }
}

impl Position {
    fn pass(&mut self, data_type: &DataType, version: MetadataVersion) {
        let layout = arrow_data::layout(data_type);
        self.node += 1;
        self.buffer += usize::from(layout.can_contain_null_mask || has_idle_bitmap(data_type, version))
            + layout.buffers.len();
        self.view += usize::from(layout.variadic);
        children(data_type).into_iter().for_each(|child| self.pass(child.data_type(), version));
    }
}

/// Before version 5, these types had a buffer for nulls that they never use.
fn has_idle_bitmap(data_type: &DataType, version: MetadataVersion) -> bool {
    version < MetadataVersion::V5 && matches!(data_type, DataType::Union(..) | DataType::RunEndEncoded(..))
}

/// What one field has of a record batch.
#[derive(Default)]
struct FieldParts {
    nodes: Vec<FieldNode>,
    buffers: Vec<Range<u64>>,
    view_buffers: Vec<i64>,
}

fn children(data_type: &DataType) -> Vec<&Field> {
    use DataType::*;
    match data_type {
        Struct(fields) => fields.iter().map(AsRef::as_ref).collect(),
        Union(fields, _) => fields.iter().map(|(_, field)| field.as_ref()).collect(),
        List(item)
        | LargeList(item)
        | FixedSizeList(item, _)
        | ListView(item)
        | LargeListView(item)
        | Map(item, _) => vec![item],
        RunEndEncoded(ends, values) => vec![ends, values],
        _ => Vec::new(),
    }
}

pub(super) fn can_slice(data_type: &DataType) -> bool {
    use DataType::*;
    !matches!(data_type, Union(..) | RunEndEncoded(..) | ListView(_) | LargeListView(_))
        && children(data_type).iter().all(|child| can_slice(child.data_type()))
}

pub(super) struct Slicer<'a> {
    message: &'a IpcMessage,
    batch: arrow_ipc::RecordBatch<'a>,
    dictionaries: &'a Dictionaries,
    reader: &'a mut BulkReader,
    next: Position,
}

fn inconsistent() -> Error {
    Error::damaged("a record batch does not match its schema")
}

impl<'a> Slicer<'a> {
    pub fn new(
        message: &'a IpcMessage,
        starts: &FieldStarts,
        field: usize,
        dictionaries: &'a Dictionaries,
        reader: &'a mut BulkReader,
    ) -> Result<Self> {
        let (start, end) = (starts.0[field], starts.0[starts.0.len() - 1]);
        let mut slicer = Self { message, batch: message.batch()?, dictionaries, reader, next: start };
        slicer.next.buffer += slicer.view_buffers(0..start.view);
        // A wrong length would lose rows, and with a wrong count of buffers another column's would be read.
        let length =
            slicer.batch.nodes().and_then(|nodes| nodes.iter().nth(start.node)).map(|node| node.length());
        let buffers = slicer.batch.buffers().map_or(0, |buffers| buffers.len());
        if length != Some(slicer.batch.length()) || buffers != end.buffer + slicer.view_buffers(0..end.view) {
            return Err(inconsistent());
        }
        Ok(slicer)
    }

    pub fn byte_ranges(&mut self, field: &Field) -> Result<Vec<Range<u64>>> {
        let mut parts = FieldParts::default();
        self.collect(field.data_type(), &mut parts).map(|()| parts.buffers)
    }

    /// All rows, through the library. It is shown a batch of this field alone, so that it need not
    /// count past the others, and only this field's bytes are read.
    pub fn whole(&mut self, field: &Field) -> Result<ArrayRef> {
        let mut parts = FieldParts::default();
        self.collect(field.data_type(), &mut parts)?;
        let filled = parts.buffers.iter().filter(|buffer| !buffer.is_empty());
        let start = filled.clone().map(|buffer| buffer.start).min().unwrap_or(self.message.body.start);
        let body = self.reader.read(start..filled.map(|buffer| buffer.end).max().unwrap_or(start))?.into();
        let rebased = |buffer: &Range<u64>| match buffer.end - buffer.start {
            0 => arrow_ipc::Buffer::new(0, 0),
            length => arrow_ipc::Buffer::new((buffer.start - start) as i64, length as i64),
        };

        let mut builder = FlatBufferBuilder::new();
        let codec = self
            .batch
            .compression()
            .map(|given| BodyCompressionArgs { codec: given.codec(), method: given.method() });
        let arguments = RecordBatchArgs {
            length: self.batch.length(),
            nodes: Some(builder.create_vector(&parts.nodes)),
            buffers: Some(builder.create_vector(&parts.buffers.iter().map(rebased).collect::<Vec<_>>())),
            compression: codec.map(|codec| BodyCompression::create(&mut builder, &codec)),
            variadicBufferCounts: Some(builder.create_vector(&parts.view_buffers)),
        };
        let batch = arrow_ipc::RecordBatch::create(&mut builder, &arguments);
        builder.finish_minimal(batch);
        let batch =
            flatbuffers::root::<arrow_ipc::RecordBatch>(builder.finished_data()).map_err(Error::damaged)?;
        let schema = Arc::new(Schema::new(vec![field.clone()]));
        Ok(read_record_batch(&body, batch, schema, self.dictionaries, None, &MetadataVersion::V5)?
            .column(0)
            .clone())
    }

    fn collect(&mut self, data_type: &DataType, parts: &mut FieldParts) -> Result<()> {
        parts.nodes.push(self.node()?);
        self.next.buffer += usize::from(has_idle_bitmap(data_type, self.message.header().version()));
        let layout = arrow_data::layout(data_type);
        let mut buffers = usize::from(layout.can_contain_null_mask) + layout.buffers.len();
        if layout.variadic {
            let count = self.next_view_buffers();
            parts.view_buffers.push(count as i64);
            buffers += count;
        }
        for _ in 0..buffers {
            parts.buffers.push(self.buffer()?);
        }
        children(data_type).into_iter().try_for_each(|child| self.collect(child.data_type(), parts))
    }

    fn node(&mut self) -> Result<FieldNode> {
        let node =
            self.batch.nodes().and_then(|nodes| nodes.iter().nth(self.next.node)).ok_or_else(inconsistent)?;
        self.next.node += 1;
        // The library would take a negative count for none, and read the nulls as values.
        if node.null_count() < 0 { Err(inconsistent()) } else { Ok(*node) }
    }

    fn next_view_buffers(&mut self) -> usize {
        self.next.view += 1;
        self.view_buffers(self.next.view - 1..self.next.view)
    }

    pub fn slice(&mut self, field: &Field, rows: Range<usize>) -> Result<ArrayRef> {
        self.data(field, rows).map(make_array)
    }

    fn data(&mut self, field: &Field, rows: Range<usize>) -> Result<ArrayData> {
        use DataType::*;
        let node = self.node()?;
        if (node.length().max(0) as usize) < rows.end {
            return Err(inconsistent());
        }
        let data_type = field.data_type();
        let mut data = ArrayData::builder(data_type.clone()).len(rows.len()).align_buffers(true);
        if *data_type != Null {
            let validity = self.buffer()?;
            if node.null_count() != 0 {
                data = data.nulls(Some(NullBuffer::new(self.bits(validity, &rows)?)));
            }
        }
        let offset_width = if matches!(data_type, LargeUtf8 | LargeBinary | LargeList(_)) { 8 } else { 4 };
        data = match data_type {
            Null => data,
            Boolean => {
                let values = self.buffer()?;
                data.add_buffer(self.bits(values, &rows)?.sliced())
            }
            Utf8 | Binary | LargeUtf8 | LargeBinary => {
                let (offsets, bytes) = self.offsets(offset_width, &rows)?;
                data.add_buffer(offsets).add_buffer(self.fixed(1, &bytes)?)
            }
            Utf8View | BinaryView => data.buffers(self.views(&rows)?),
            List(item) | LargeList(item) | Map(item, _) => {
                let (offsets, items) = self.offsets(offset_width, &rows)?;
                data.add_buffer(offsets).add_child_data(self.data(item, items)?)
            }
            FixedSizeList(item, size) => data.add_child_data(self.data(item, scaled(&rows, *size as usize))?),
            Struct(fields) => data.child_data(
                fields.iter().map(|child| self.data(child, rows.clone())).collect::<Result<_>>()?,
            ),
            FixedSizeBinary(width) => data.add_buffer(self.fixed(*width as usize, &rows)?),
            Dictionary(indices, values) => {
                #[expect(deprecated, reason = "the library's own reader finds dictionaries by this id")]
                let values = field
                    .dict_id()
                    .and_then(|id| self.dictionaries.get(&id))
                    .map_or_else(|| ArrayData::new_empty(values), |values| values.to_data());
                data.add_buffer(self.fixed(indices.primitive_width().ok_or_else(inconsistent)?, &rows)?)
                    .add_child_data(values)
            }
            primitive => {
                data.add_buffer(self.fixed(primitive.primitive_width().ok_or_else(inconsistent)?, &rows)?)
            }
        };
        Ok(data.build()?)
    }

    /// Where in the file the next buffer lies.
    fn buffer(&mut self) -> Result<Range<u64>> {
        let buffer = self
            .batch
            .buffers()
            .and_then(|buffers| buffers.iter().nth(self.next.buffer))
            .ok_or_else(inconsistent)?;
        self.next.buffer += 1;
        part_of(
            &self.message.body,
            buffer.offset() as usize..(buffer.offset() as usize).saturating_add(buffer.length() as usize),
        )
    }

    fn view_buffers(&self, columns: Range<usize>) -> usize {
        self.batch
            .variadicBufferCounts()
            .into_iter()
            .flatten()
            .take(columns.end)
            .skip(columns.start)
            .map(|count| count as u32 as usize)
            .sum()
    }

    fn read(&mut self, buffer: &Range<u64>, bytes: Range<usize>) -> Result<Buffer> {
        Ok(self.reader.read(part_of(buffer, bytes)?)?.into())
    }

    fn fixed(&mut self, width: usize, rows: &Range<usize>) -> Result<Buffer> {
        let buffer = self.buffer()?;
        self.read(&buffer, scaled(rows, width))
    }

    fn bits(&mut self, buffer: Range<u64>, rows: &Range<usize>) -> Result<BooleanBuffer> {
        Ok(BooleanBuffer::new(
            self.read(&buffer, rows.start / 8..rows.end.div_ceil(8))?,
            rows.start % 8,
            rows.len(),
        ))
    }

    /// The rows' offsets, counted from the first, and the values that they span.
    fn offsets(&mut self, width: usize, rows: &Range<usize>) -> Result<(Buffer, Range<usize>)> {
        if rows.is_empty() {
            return self.buffer().map(|_| (Buffer::from_vec(vec![0i64]), 0..0));
        }
        let stored = self.fixed(width, &(rows.start..rows.end + 1))?;
        macro_rules! rebased {
            ($offset:ty) => {{
                let offsets = stored.as_chunks().0.iter().map(|bytes| <$offset>::from_le_bytes(*bytes));
                let (first, last) =
                    (offsets.clone().next().unwrap_or(0), offsets.clone().next_back().unwrap_or(0));
                (
                    Buffer::from_vec(offsets.map(|offset| offset.wrapping_sub(first)).collect::<Vec<_>>()),
                    first as usize..last as usize,
                )
            }};
        }
        Ok(if width == 4 { rebased!(i32) } else { rebased!(i64) })
    }

    /// The rows' views, and of each data buffer the span that they point into.
    fn views(&mut self, rows: &Range<usize>) -> Result<Vec<Buffer>> {
        const INLINE: u32 = 12;
        let stored = self.fixed(16, rows)?;
        let count = self.next_view_buffers();
        let buffers = (0..count).map(|_| self.buffer()).collect::<Result<Vec<_>>>()?;
        let views = stored.as_chunks().0.iter().map(|bytes| ByteView::from(u128::from_le_bytes(*bytes)));
        let mut spans = vec![(usize::MAX, 0); buffers.len()];
        for view in views.clone().filter(|view| view.length > INLINE) {
            let (start, end) = spans.get_mut(view.buffer_index as usize).ok_or_else(inconsistent)?;
            (*start, *end) =
                ((*start).min(view.offset as usize), (*end).max(view.offset as usize + view.length as usize));
        }
        let rebased = views.map(|view| match view.length > INLINE {
            true => view.with_offset(view.offset - spans[view.buffer_index as usize].0 as u32).as_u128(),
            false => view.as_u128(),
        });
        let mut read = vec![Buffer::from_vec(rebased.collect::<Vec<_>>())];
        for (buffer, (start, end)) in buffers.iter().zip(spans) {
            read.push(self.read(buffer, start.min(end)..end)?);
        }
        Ok(read)
    }
}

fn scaled(rows: &Range<usize>, width: usize) -> Range<usize> {
    rows.start.saturating_mul(width)..rows.end.saturating_mul(width)
}

fn part_of(whole: &Range<u64>, part: Range<usize>) -> Result<Range<u64>> {
    let fits = part.start <= part.end && part.end as u64 <= whole.end - whole.start;
    if fits {
        Ok(whole.start + part.start as u64..whole.start + part.end as u64)
    } else {
        Err(inconsistent())
    }
}
