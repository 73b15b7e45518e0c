//! Input that can only be read forwards: pipes, and whatever is compressed or re-encoded.

use std::io::{Cursor, Read};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use crate::Result;
use crate::format::Format;

pub(crate) struct Stream {
    reader: Box<dyn Read + Send>,
    /// Bytes of the input as stored, since they were last asked for.
    consumed: Arc<AtomicU64>,
}

struct Counted<R>(R, Arc<AtomicU64>);

impl<R: Read> Read for Counted<R> {
    fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
        self.0.read(buffer).inspect(|&count| _ = self.1.fetch_add(count as u64, Ordering::Relaxed))
    }
}

impl Stream {
    pub fn new(reader: impl Read + Send + 'static) -> Self {
        let consumed = Arc::<AtomicU64>::default();
        Self { reader: Box::new(Counted(reader, consumed.clone())), consumed }
    }

    /// Appends `count` bytes, or fewer at the end. Memory follows the bytes that come, not the count.
    pub fn append(&mut self, count: usize, buffer: &mut Vec<u8>) -> Result<usize> {
        buffer.reserve(count.min(1 << 24));
        Ok(self.reader.by_ref().take(count as u64).read_to_end(buffer)?)
    }

    /// The next `count` bytes, which are then read again.
    pub fn peek(&mut self, count: usize) -> Result<Vec<u8>> {
        let mut opening = Vec::new();
        self.append(count, &mut opening)?;
        self.reader = Box::new(
            Cursor::new(opening.clone())
                .chain(std::mem::replace(&mut self.reader, Box::new(std::io::empty()))),
        );
        Ok(opening)
    }

    /// What lies under a layer of compression or encoding.
    pub fn decode(self, layer: Format) -> Result<Self> {
        let reader: Box<dyn Read + Send> = match layer {
            Format::Gzip => Box::new(flate2::read::MultiGzDecoder::new(self.reader)),
            Format::Zstd => Box::new(zstd::Decoder::new(self.reader)?),
            _ => Box::new(encoding_rs_io::DecodeReaderBytes::new(self.reader)),
        };
        Ok(Self { reader, ..self })
    }

    pub fn take_consumed(&self) -> u64 {
        self.consumed.swap(0, Ordering::Relaxed)
    }
}
