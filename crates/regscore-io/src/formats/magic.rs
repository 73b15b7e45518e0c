//! Tells formats apart by their first bytes; a file's name plays no part.

use crate::error::{Error, Result};
use crate::store::Layer;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Format {
    Parquet,
    ArrowFile,
    ArrowStream,
    NumPy,
    Zip,
    Text,
    Under(Layer),
}

/// Formats that people try, so that the refusal can name them.
const FOREIGN: [(&[u8], &str); 15] = [
    (b"\xD0\xCF\x11\xE0", "an Excel workbook of the old .xls kind, or one with a password"),
    (b"\x80\x04", "a Python pickle"),
    (b"\x80\x05", "a Python pickle"),
    (b"\x89HDF", "an HDF5 file"),
    (b"Obj\x01", "an Avro file"),
    (b"SQLite format", "an SQLite database"),
    (b"FEA1\0", "a Feather version 1 file"),
    (b"PARE\x15", "an encrypted Parquet file"),
    (b"BZh91AY", "compressed with bzip2"),
    (b"\xFD7zXZ", "compressed with xz"),
    (b"\x04\x22\x4D\x18", "compressed with LZ4"),
    (b"version https://git-lfs", "a Git LFS pointer, which `git lfs pull` replaces with the data"),
    (b"<!DOCTYPE html", "a web page"),
    (b"<!doctype html", "a web page"),
    (b"\x89regscore", "a saved state, which `regscore merge` reads"),
];

pub(super) fn foreign(name: &str) -> Error {
    Error::new(format!("this is {name}"))
        .hint("The formats read are Parquet, Arrow, CSV, TSV, JSON, JSON Lines, .xlsx, .npy and .npz; text may be compressed with gzip or zstd.")
}

fn opens_with_line_of_text(start: &[u8]) -> bool {
    let line = memchr::memchr2(b'\n', b'\r', start).and_then(|end| std::str::from_utf8(&start[..end]).ok());
    line.is_some_and(|line| {
        line.len() > 4 && line.chars().all(|symbol| symbol == '\t' || !symbol.is_control())
    })
}

impl Format {
    pub fn of(opening: &[u8]) -> Result<Self> {
        let start = &opening[..opening.len().min(512)];
        // A NUL below a first line of text is a stray in some cell.
        let is_binary = start.contains(&0) && !opens_with_line_of_text(start);
        Ok(match start {
            [b'P', b'A', b'R', b'1', rest @ ..]
                if is_binary || rest.first().is_none_or(|&next| next == 0x15) =>
            {
                Self::Parquet
            }
            [b'A', b'R', b'R', b'O', b'W', b'1', 0, ..] => Self::ArrowFile,
            [0xFF, 0xFF, 0xFF, 0xFF, ..] => Self::ArrowStream,
            // Before Arrow 0.15 a stream had no marker: just the schema's length, and the offset of its root.
            [length, _, _, 0, 4..=64, 0, 0, 0, ..] if length % 4 == 0 && is_binary => Self::ArrowStream,
            [0x93, b'N', b'U', b'M', b'P', b'Y', ..] => Self::NumPy,
            [b'P', b'K', 3, 4, ..] => Self::Zip,
            [0x1F, 0x8B, ..] => Self::Under(Layer::Gzip),
            // A frame of data, or one of the skippable frames that parallel compressors put first.
            [0x28, 0xB5, 0x2F, 0xFD, ..] | [0x50..=0x5F, 0x2A, 0x4D, 0x18, ..] => Self::Under(Layer::Zstd),
            [0xFF, 0xFE, ..] | [0xFE, 0xFF, ..] => Self::Under(Layer::Utf16),
            _ => {
                let known = FOREIGN.iter().find(|(magic, _)| start.starts_with(magic)).map(|(_, name)| *name);
                let Some(name) = known
                    .or(is_binary.then_some("an unknown binary format, or UTF-16 with no byte order mark"))
                else {
                    return Ok(Self::Text);
                };
                return Err(foreign(name));
            }
        })
    }
}
