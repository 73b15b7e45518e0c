//! Opens an input as a stream of chunks.

use std::fs::File;
use std::sync::Arc;

use xxhash_rust::xxh3::xxh3_64;

use crate::columns::Kind;
use crate::file_bytes::FileBytes;
use crate::format::Format;
use crate::input::Content;
use crate::stream::Stream;
use crate::{Batch, Columns, DecimalMark, Error, Input, Layout, Mapping, Result, Selection, Sink};
use crate::{arrays, catch_damage, ipc, parquet, text};

/// The bytes that tell a format, and that go into a fingerprint.
const OPENING_BYTES: usize = 1 << 14;

#[derive(Clone, Debug)]
pub struct ReadOptions {
    pub delimiter: Option<u8>,
    pub decimal: Option<DecimalMark>,
    /// Rows start with a name for which the header has no field.
    pub row_names: bool,
    /// Without it, files are read by positioned reads.
    pub mapping: Option<Mapping>,
    /// The size to aim for in a columnar chunk.
    pub chunk_rows: usize,
    /// The size to aim for in a chunk of text.
    pub chunk_bytes: usize,
}

impl Default for ReadOptions {
    fn default() -> Self {
        Self {
            delimiter: None,
            decimal: None,
            row_names: false,
            mapping: None,
            chunk_rows: 1 << 20,
            chunk_bytes: 1 << 21,
        }
    }
}

impl ReadOptions {
    /// A delimiter as people type it: one character, `tab` or `\t`.
    pub fn parse_delimiter(text: &str) -> Result<u8, String> {
        match text.as_bytes() {
            b"tab" | b"\\t" => Ok(b'\t'),
            b"space" => Ok(b' '),
            [byte] if !matches!(byte, b'"' | b'\n' | b'\r' | 0) => Ok(*byte),
            _ => Err("a delimiter is one ASCII character other than a quote, or the word tab".into()),
        }
    }
}

/// Chooses what to read from an input's columns. For text it is asked about each line that may be
/// the header; the one used is the last that it was asked about.
pub type Binder<'a> = dyn FnMut(&Columns<'_>) -> Result<Selection> + 'a;

type Decode = dyn FnOnce(&mut Batch, &mut Sink<'_>) -> Result<()> + Send;

/// Consecutive rows of one input, not yet decoded.
pub struct Chunk {
    bytes: u64,
    decode: Box<Decode>,
}

impl Chunk {
    pub(crate) fn new(
        bytes: u64,
        decode: impl FnOnce(&mut Batch, &mut Sink<'_>) -> Result<()> + Send + 'static,
    ) -> Self {
        Self { bytes, decode: Box::new(decode) }
    }

    /// About how much of the input, as stored, this chunk stands for.
    pub fn bytes(&self) -> u64 {
        self.bytes
    }

    /// An error's row and line count from the first that `batch` was used for.
    pub fn read(self, batch: &mut Batch, sink: &mut Sink<'_>) -> Result<()> {
        catch_damage(|| (self.decode)(batch, sink))
    }
}

pub(crate) type Fetch = dyn Fn(&[u64]) -> Result<Vec<Vec<Option<String>>>> + Send;

/// An open input: its chunks, in order, made as they are asked for.
pub struct Source {
    layout: Arc<Layout>,
    next: Box<dyn FnMut() -> Result<Option<Chunk>> + Send>,
    pub(crate) fetch: Option<Box<Fetch>>,
    opening_hash: u64,
}

impl Source {
    pub(crate) fn new(
        layout: Arc<Layout>,
        next: impl FnMut() -> Result<Option<Chunk>> + Send + 'static,
    ) -> Self {
        Self { layout, next: Box::new(next), fetch: None, opening_hash: 0 }
    }

    pub fn layout(&self) -> &Arc<Layout> {
        &self.layout
    }

    /// A hash of the input's first bytes.
    pub fn opening_hash(&self) -> u64 {
        self.opening_hash
    }

    /// Whether shown columns come from [`Self::fetch`], rather than with each batch.
    pub fn fetches(&self) -> bool {
        self.fetch.is_some()
    }

    /// The shown columns of these rows, which count from 0 and ascend.
    pub fn fetch(&self, rows: &[u64]) -> Result<Vec<Vec<Option<String>>>> {
        self.fetch.as_ref().map_or(Ok(Vec::new()), |fetch| catch_damage(|| fetch(rows)))
    }
}

impl Iterator for Source {
    type Item = Result<Chunk>;

    fn next(&mut self) -> Option<Result<Chunk>> {
        let chunk = catch_damage(&mut self.next).transpose();
        if !matches!(chunk, Some(Ok(_))) {
            self.next = Box::new(|| Ok(None));
        }
        chunk
    }
}

/// What every format's reader needs to open.
pub(crate) struct Request<'a, 'b> {
    pub options: &'a ReadOptions,
    /// The reader has seen every row before it binds.
    pub is_whole: bool,
    input: &'a Input,
    binder: &'a mut Binder<'b>,
}

impl Request<'_, '_> {
    pub fn bind(
        &mut self,
        own: &[(String, Kind)],
        first_value: &dyn Fn(usize) -> Option<String>,
    ) -> Result<Arc<Layout>> {
        // A column in the file comes before a key of that name on the path, and a deeper key before a higher one.
        let mut hive_keys: Vec<(String, Option<String>)> = Vec::new();
        for key in self.input.hive_keys.iter().rev() {
            if !own.iter().any(|column| column.0 == key.0)
                && !hive_keys.iter().any(|deeper| deeper.0 == key.0)
            {
                hive_keys.insert(0, key.clone());
            }
        }
        let columns = Columns { own, hive_keys: &hive_keys, first_value, is_whole: self.is_whole };
        Layout::new(&(self.binder)(&columns)?, &columns)
    }

    pub fn is_part(&self) -> bool {
        self.input.is_part
    }
}

/// `None` for an empty part of a folder or glob, which may not even have columns.
pub fn open(input: &Input, options: &ReadOptions, binder: &mut Binder<'_>) -> Result<Option<Source>> {
    let request = Request { options, is_whole: false, input, binder };
    let opened = catch_damage(|| match &input.content {
        Content::Batches(batches) => arrays::open_batches(batches.take()?, request).map(Some),
        Content::Table(table) => arrays::open_table(&*table.take()?, request).map(Some),
        Content::Reader(reader) => open_stream(Stream::new(reader.take()?), request),
        Content::Path { path, stamp } => match stamp.size {
            Some(size) => open_file(File::open(path)?, size, request),
            None => open_stream(Stream::new(File::open(path)?), request),
        },
    });
    opened.map_err(|error| error.in_file(input.name()))
}

fn open_file(file: File, size: u64, request: Request<'_, '_>) -> Result<Option<Source>> {
    let bytes = FileBytes::new(file, size, request.input.name(), request.options.mapping)?;
    let opening = bytes.copy_up_to(0, OPENING_BYTES)?;
    let source = match Format::of(&opening)? {
        Format::Parquet => parquet::open(bytes, request)?,
        Format::ArrowFile => ipc::open(ipc::Messages::of_file(bytes)?, request)?,
        Format::ArrowStream => ipc::open(ipc::Messages::of_stream_file(bytes), request)?,
        Format::Text => text::open(text::Blocks::of_file(bytes), request)?,
        Format::Gzip | Format::Zstd | Format::Utf16 => {
            return open_stream(Stream::new(bytes.forwards()), request);
        }
    };
    Ok(source.map(|source| Source { opening_hash: xxh3_64(&opening), ..source }))
}

fn open_stream(mut stream: Stream, request: Request<'_, '_>) -> Result<Option<Source>> {
    const MOST_LAYERS: usize = 4;
    for _ in 0..MOST_LAYERS {
        let opening = stream.peek(OPENING_BYTES)?;
        let source = match Format::of(&opening)? {
            layer @ (Format::Gzip | Format::Zstd | Format::Utf16) => {
                stream = stream.decode(layer)?;
                continue;
            }
            Format::Parquet | Format::ArrowFile => {
                return Err(Error::new("Parquet and Arrow files are read from the end, so not from a pipe or through gzip or zstd")
                    .hint("Give the path of the file itself, or pipe CSV, JSON Lines or an Arrow stream."));
            }
            Format::ArrowStream => ipc::open(ipc::Messages::of_pipe(stream), request)?,
            Format::Text => text::open(text::Blocks::of_stream(stream), request)?,
        };
        return Ok(source.map(|source| Source { opening_hash: xxh3_64(&opening), ..source }));
    }
    Err(Error::new("the file is compressed many times over").hint("Decompress it first."))
}
