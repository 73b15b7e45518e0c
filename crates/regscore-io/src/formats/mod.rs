//! The formats. Each turns an input into [`Header`]s, and a header into a stream of chunks.

mod batches;
mod frames;
mod header;
mod ipc;
mod magic;
mod parquet;
mod path;
mod text;

use xxhash_rust::xxh3::xxh3_64;

pub(crate) use header::{Candidates, Header};
use magic::Format;
pub(crate) use path::PathAlone;
pub use text::MAX_RECORD_BYTES;

use crate::error::{Error, Result};
use crate::input::{Content, Input};
use crate::options::ReadOptions;
use crate::store::{Opened, Stream};

/// The bytes that tell a format, and that go into a fingerprint.
const OPENING_BYTES: usize = 1 << 14;
const MOST_LAYERS: usize = 4;

/// The ways to read an input, and the hash of its opening bytes. `None` for an empty part of a folder
/// or glob, which may not even have columns.
pub(crate) fn probe(input: &Input, options: &ReadOptions) -> Result<Option<(Candidates, u64)>> {
    let mut opened = match &input.content {
        Content::Batches(batches) => return Ok(Some((batches::probe(batches.take()?)?, 0))),
        Content::Frame(frame) => return Ok(Some((frames::probe(frame.clone())?, 0))),
        Content::Stored(object) => object.open(options.mapping)?,
    };
    let is_part = input.is_part();
    for _ in 0..=MOST_LAYERS {
        let opening = match &mut opened {
            Opened::File(file) => file.copy_up_to(0, OPENING_BYTES)?,
            Opened::Pipe(stream) => stream.peek(OPENING_BYTES)?.into(),
        };
        let candidates = match (Format::of(&opening)?, opened) {
            (Format::Parquet, Opened::File(file)) => parquet::probe(file, options, is_part)?,
            (Format::ArrowFile, Opened::File(file)) => ipc::probe_file(file, is_part)?,
            (Format::ArrowStream, opened) => ipc::probe_stream(opened, is_part)?,
            (Format::Text, opened) => text::probe(opened, options, is_part)?,
            (Format::Under(layer), covered) => {
                let stream = match covered {
                    Opened::File(file) => Stream::new(file.forwards()),
                    Opened::Pipe(stream) => stream,
                };
                opened = Opened::Pipe(stream.decode(layer)?);
                continue;
            }
            (Format::Parquet | Format::ArrowFile, Opened::Pipe(_)) => {
                return Err(Error::new("Parquet and Arrow files are read from the end, so not from a pipe or through gzip or zstd")
                    .hint("Give the path of the file itself, or pipe CSV, JSON Lines or an Arrow stream."));
            }
        };
        return Ok(candidates.map(|candidates| (candidates, xxh3_64(&opening))));
    }
    Err(Error::new("the file is compressed many times over").hint("Decompress it first."))
}
