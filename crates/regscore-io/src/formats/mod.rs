//! The formats. Each turns an input into [`Header`]s, and a header into a stream of chunks.

mod archive;
mod batches;
mod frames;
mod header;
mod ipc;
mod magic;
mod numpy;
mod parquet;
mod path;
mod text;
mod workbook;

use xxhash_rust::xxh3::xxh3_64;

pub use archive::MAX_HELD_BYTES;
pub(crate) use header::{Candidates, Header};
use magic::Format;
pub(crate) use path::PathAlone;
pub use text::MAX_RECORD_BYTES;

use crate::error::{Error, Result};
use crate::input::{Content, Input};
use crate::options::ReadOptions;
use crate::store::{FileBytes, Opened};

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
    let (is_part, table) = (input.is_part(), input.object().and_then(|object| object.table_file.as_ref()));
    for _ in 0..=MOST_LAYERS {
        let opening = opened.peek(OPENING_BYTES)?;
        let candidates = match (Format::of(&opening)?, opened) {
            (Format::Parquet, Opened::File(file)) => parquet::probe(file, options, (is_part, table))?,
            (Format::ArrowFile, Opened::File(file)) => ipc::probe_file(file, is_part)?,
            (Format::ArrowStream, opened) => ipc::probe_stream(opened, is_part)?,
            (Format::NumPy, Opened::File(file)) => Some(numpy::probe_array(file)?),
            (Format::NumPy, piped) => Some(numpy::probe_array(
                FileBytes::Memory(archive::whole(piped, "a .npy file from a pipe")?).into(),
            )?),
            (Format::Zip, opened) => Some(probe_archive(archive::open(opened)?, options)?),
            (Format::Text, opened) => text::probe(opened, options, is_part)?,
            (Format::Under(layer), covered) => {
                opened = Opened::Pipe(covered.into_stream().decode(layer)?);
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

fn probe_archive(archive: archive::Archive, options: &ReadOptions) -> Result<Candidates> {
    if archive.index_for_name("xl/workbook.xml").is_some() {
        workbook::probe(archive, options)
    } else if archive.file_names().flatten().any(|name| name.ends_with(".npy")) {
        numpy::probe_archive(archive)
    } else {
        Err(magic::foreign("a zip archive that is no .xlsx workbook and no .npz file"))
    }
}
