//! The framing of Arrow IPC: a schema, then messages that each have a header and a body.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Arc;

use arrow_ipc::convert::{MessageBuffer, try_fb_to_schema};
use arrow_ipc::reader::read_footer_length;
use arrow_schema::Schema;
use bytes::Bytes;
use flatbuffers::{ErrorTraceDetail, InvalidFlatbuffer};

use crate::error::{Error, Result};
use crate::store::{FileBytes, Lease, Opened, Stream};

const LEASED_HEADERS: usize = 32;
const MOST_HEADER_BYTES: u32 = 1 << 26;

pub(super) struct IpcMessage {
    header: MessageBuffer,
    header_bytes: u64,
    /// Where the body lies; it has not been read, unless from a pipe.
    pub file: Arc<FileBytes>,
    pub body: Range<u64>,
}

impl IpcMessage {
    pub fn header(&self) -> arrow_ipc::Message<'_> {
        self.header.as_ref()
    }

    pub fn header_bytes(&self) -> u64 {
        self.header_bytes
    }

    /// Held against the first column's count, since a batch with none is never looked at again.
    pub fn rows(&self) -> Result<usize> {
        let batch = self.batch()?;
        let first_column = batch.nodes().and_then(|nodes| nodes.iter().next());
        usize::try_from(batch.length())
            .ok()
            .filter(|_| first_column.map_or(self.body.is_empty(), |node| node.length() == batch.length()))
            .ok_or_else(|| Error::damaged("a batch and its columns differ in length"))
    }

    pub fn batch(&self) -> Result<arrow_ipc::RecordBatch<'_>> {
        self.header()
            .header_as_record_batch()
            .ok_or_else(|| Error::damaged("a message is not the record batch that was expected"))
    }
}

pub(super) struct Messages {
    input: ByteSource,
    /// A file's schema, and where the header lies of each dictionary and then each batch.
    footer: Option<(Schema, std::vec::IntoIter<Range<u64>>)>,
    ended: bool,
    /// Of the next headers, where each is a round trip away.
    leases: VecDeque<Lease>,
}

enum ByteSource {
    File(Arc<FileBytes>, u64),
    Pipe(Stream),
}

impl ByteSource {
    /// Passes over the next bytes, and says where they are to be found.
    fn pass(&mut self, count: u64) -> Result<(Arc<FileBytes>, Range<u64>)> {
        let (file, start) = match self {
            Self::File(file, offset) => {
                (file.clone(), std::mem::replace(offset, offset.saturating_add(count)))
            }
            Self::Pipe(stream) => {
                let mut bytes = Vec::new();
                stream.append(count as usize, &mut bytes)?;
                (Arc::new(FileBytes::Memory(bytes.into())), 0)
            }
        };
        if start.saturating_add(count) > file.len() {
            // Also at a message's edge: a writer that dies leaves just that.
            return Err(Error::damaged("the Arrow stream stops before its end marker"));
        }
        Ok((file, start..start + count))
    }

    fn take(&mut self, count: u64) -> Result<Bytes> {
        self.pass(count).and_then(|(file, range)| file.copy(range))
    }

    fn take_length(&mut self) -> Result<u32> {
        Ok(bytes::Buf::get_u32_le(&mut self.take(4)?))
    }

    /// `None` at the end marker.
    fn message(&mut self) -> Result<Option<IpcMessage>> {
        self.header()?.map(|header| self.body_of(header)).transpose()
    }

    fn body_of(&mut self, (header, header_bytes): (MessageBuffer, u64)) -> Result<IpcMessage> {
        let (file, body) = self.pass(header.as_ref().bodyLength() as u64)?;
        Ok(IpcMessage { header, header_bytes, file, body })
    }

    /// With the bytes that it takes.
    fn header(&mut self) -> Result<Option<(MessageBuffer, u64)>> {
        // Files from before Arrow 0.15 have no continuation marker.
        let length = match self.take_length()? {
            u32::MAX => self.take_length()?,
            length => length,
        };
        if length == 0 {
            return Ok(None);
        }
        if length > MOST_HEADER_BYTES {
            return Err(Error::damaged(format!("a message claims a header of {length} bytes")));
        }
        let header = self.take(length.into())?;
        let header = MessageBuffer::try_new(header.clone().into())
            .or_else(|error| MessageBuffer::try_new(realigned(&header).ok_or(error)?.into()))?;
        Ok(Some((header, u64::from(length) + 8)))
    }

    fn is_at_end(&mut self) -> Result<bool> {
        match self {
            Self::File(file, offset) => Ok(*offset >= file.len()),
            Self::Pipe(stream) => Ok(stream.append(1, &mut Vec::new())? == 0),
        }
    }
}

impl Messages {
    pub fn of_stream(opened: Opened) -> Self {
        let input = match opened {
            Opened::File(file) => ByteSource::File(file, 0),
            Opened::Pipe(stream) => ByteSource::Pipe(stream),
        };
        Self { input, footer: None, ended: false, leases: VecDeque::new() }
    }

    pub fn of_file(file: Arc<FileBytes>) -> Result<Self> {
        let end = file.len().saturating_sub(10);
        let length = read_footer_length(file.copy(end..end + 10)?[..].try_into().unwrap_or_default())?;
        let footer = file.copy(end.wrapping_sub(length as u64)..end)?;
        let footer =
            arrow_ipc::root_as_footer(&footer).map_err(|_| Error::damaged("its footer can't be read"))?;
        let blocks = footer.dictionaries().into_iter().chain(footer.recordBatches()).flatten();
        let header = |block: &arrow_ipc::Block| {
            block.offset() as u64..block.offset().wrapping_add(block.metaDataLength().into()) as u64
        };
        let headers: Vec<_> = blocks.map(header).collect();
        check_all_listed(&file, &headers.iter().map(|header| header.start).collect::<Vec<_>>())?;
        Ok(Self {
            footer: Some((convert(footer.schema())?, headers.into_iter())),
            ..Self::of_stream(Opened::File(file))
        })
    }

    /// Call once, first.
    pub fn schema(&mut self) -> Result<Schema> {
        match &self.footer {
            Some((schema, _)) => Ok(schema.clone()),
            None => convert(
                self.input.message()?.as_ref().and_then(|message| message.header().header_as_schema()),
            ),
        }
    }

    pub fn next(&mut self) -> Result<Option<IpcMessage>> {
        if let (Some((_, headers)), ByteSource::File(file, _)) = (&mut self.footer, &self.input) {
            let unleased = headers.as_slice().iter().take(LEASED_HEADERS).skip(self.leases.len());
            self.leases.extend(unleased.map(|header| file.lease_if_remote(header.clone())));
            let (Some(header), _lease) = (headers.next(), self.leases.pop_front()) else { return Ok(None) };
            return listed_message(file, header).map(Some);
        }
        if self.ended {
            return Ok(None);
        }
        let message = self.input.message()?;
        self.ended = message.is_none();
        if self.ended && !self.input.is_at_end()? {
            return Err(Error::new("more bytes follow the end of the Arrow stream")
                .hint("If these are several streams end to end, give each as a file of its own."));
        }
        Ok(message)
    }
}

/// The message whose header a footer says is here, in one read.
fn listed_message(file: &Arc<FileBytes>, place: Range<u64>) -> Result<IpcMessage> {
    let missing = || Error::damaged("its footer lists a batch that is not there");
    let end = place.end.min(place.start.saturating_add(MOST_HEADER_BYTES.into()));
    let mut bytes = ByteSource::File(Arc::new(FileBytes::Memory(file.copy(place.start..end)?)), 0);
    let header = bytes.header().ok().flatten().ok_or_else(missing)?;
    // With a wrong length of header, other bytes would be read as the values.
    if end < place.end || !bytes.is_at_end()? {
        return Err(missing());
    }
    ByteSource::File(file.clone(), end).body_of(header)
}

/// Polars 1.0 to 1.30 wrote a batch's list of counts of view buffers off its alignment, which the
/// library refuses. This gives the same header with an aligned copy of the list at its end.
fn realigned(header: &[u8]) -> Option<Vec<u8>> {
    let Err(InvalidFlatbuffer::Unaligned { position: items, error_trace, .. }) =
        arrow_ipc::root_as_message(header)
    else {
        return None;
    };
    let ErrorTraceDetail::TableField { field_name, position: field } = error_trace.as_ref().first()? else {
        return None;
    };
    if field_name != "variadicBufferCounts" {
        return None;
    }
    // A list is its length in four bytes, and then its items.
    let start = items.checked_sub(4)?;
    let count = u32::from_le_bytes(*header.get(start..)?.first_chunk()?) as usize;
    let mut mended = header.to_vec();
    mended.resize(header.len().next_multiple_of(8) + 4, 0);
    let offset = (mended.len() - field) as u32;
    mended.extend_from_slice(header.get(start..items + 8 * count)?);
    mended.get_mut(*field..field + 4)?.copy_from_slice(&offset.to_le_bytes());
    Some(mended)
}

/// A footer has no checksum, and one that left out a batch would lose its rows.
fn check_all_listed(file: &Arc<FileBytes>, offsets: &[u64]) -> Result<()> {
    let mut sorted = offsets.to_vec();
    sorted.sort_unstable();
    sorted.dedup();
    // With nothing listed, the last known message is the schema, after the magic bytes.
    let mut last = ByteSource::File(file.clone(), sorted.last().copied().unwrap_or(8));
    let next = last.message().and_then(|_| last.message());
    if sorted.len() < offsets.len() || next.is_ok_and(|next| next.is_some_and(|next| next.batch().is_ok())) {
        return Err(Error::damaged("its footer does not list each batch once"));
    }
    Ok(())
}

fn convert(schema: Option<arrow_ipc::Schema<'_>>) -> Result<Schema> {
    let schema = schema.ok_or_else(|| Error::damaged("it has no schema"))?;
    if !schema.endianness().equals_to_target_endianness() {
        return Err(Error::new("this Arrow data is big-endian")
            .hint("Rewrite it with pyarrow, which converts it on reading."));
    }
    try_fb_to_schema(schema).map_err(|error| {
        Error::new(format!("its schema is damaged, or has a type that is not standard Arrow ({error})"))
            .hint("Leave out or cast such a column, or write Parquet.")
    })
}
