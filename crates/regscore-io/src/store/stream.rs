//! Input that can only be read forwards: pipes, and whatever is compressed or re-encoded.

use std::io::{BufRead, BufReader, Cursor, Read};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use flate2::bufread::GzDecoder;

use crate::error::Result;

/// Compression or an encoding that some bytes lie under.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Layer {
    Gzip,
    Zstd,
    Utf16,
}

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

/// Every member of a gzip file. The library's own reader of several takes padding for damage.
struct GzipMembers<R>(Option<GzDecoder<R>>);

impl<R: BufRead> Read for GzipMembers<R> {
    fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
        while let Some(member) = &mut self.0 {
            let count = member.read(buffer)?;
            if count > 0 || buffer.is_empty() {
                return Ok(count);
            }
            // Zeros may pad a member, as gzip itself allows.
            let rest = member.get_mut();
            while rest.fill_buf()?.first() == Some(&0) {
                rest.consume(1);
            }
            if rest.fill_buf()?.is_empty() {
                break;
            }
            self.0 = self.0.take().map(|ended| GzDecoder::new(ended.into_inner()));
        }
        Ok(0)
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

    pub fn decode(self, layer: Layer) -> Result<Self> {
        let reader: Box<dyn Read + Send> = match layer {
            Layer::Gzip => {
                Box::new(GzipMembers(Some(GzDecoder::new(BufReader::with_capacity(1 << 17, self.reader)))))
            }
            Layer::Zstd => {
                let mut decoder = zstd::Decoder::new(self.reader)?;
                // As far back as `zstd --long` can look. The memory is only taken where a file asks for it.
                decoder.window_log_max(31)?;
                Box::new(decoder)
            }
            Layer::Utf16 => Box::new(encoding_rs_io::DecodeReaderBytes::new(self.reader)),
        };
        Ok(Self { reader, ..self })
    }

    pub fn take_consumed(&self) -> u64 {
        self.consumed.swap(0, Ordering::Relaxed)
    }
}
