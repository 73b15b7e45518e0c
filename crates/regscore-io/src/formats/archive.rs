//! Formats that are held in memory whole, and zip archives, which two of them are.

use std::io::{Cursor, Read};

use bytes::Bytes;
use zip::ZipArchive;

use crate::error::{Error, Result};
use crate::store::Opened;

/// Of such a file, and of all that is in an archive once that is inflated.
pub const MAX_HELD_BYTES: usize = 512 << 20;

pub(super) type Archive = ZipArchive<Cursor<Bytes>>;

pub(super) fn too_large(what: &str) -> Error {
    Error::new(format!(
        "{what} is held in memory whole, and this one runs past the limit of {} MiB",
        MAX_HELD_BYTES >> 20
    ))
    .hint("Save it as Parquet, CSV, JSON Lines or .npy, which may be of any size.")
}

/// `what` names the format.
pub(super) fn whole(opened: Opened, what: &str) -> Result<Bytes> {
    let mut bytes = Vec::new();
    match opened {
        Opened::File(file) if file.len() > MAX_HELD_BYTES as u64 => return Err(too_large(what)),
        Opened::File(file) => return file.copy(0..file.len()),
        Opened::Pipe(mut stream) => stream.append(MAX_HELD_BYTES + 1, &mut bytes)?,
    };
    if bytes.len() > MAX_HELD_BYTES { Err(too_large(what)) } else { Ok(bytes.into()) }
}

/// The sizes that it claims are within the limit.
pub(super) fn open(opened: Opened) -> Result<Archive> {
    const WHAT: &str = "a workbook or a .npz file";
    let mut archive = ZipArchive::new(Cursor::new(whole(opened, WHAT)?)).map_err(Error::damaged)?;
    let mut inflated = 0u64;
    for index in 0..archive.len() {
        inflated = inflated.saturating_add(archive.by_index_raw(index).map_err(Error::damaged)?.size());
    }
    if inflated > MAX_HELD_BYTES as u64 { Err(too_large(WHAT)) } else { Ok(archive) }
}

/// An error if it has more than it claims, or other bytes than its checksum says.
pub(super) fn inflate(archive: &mut Archive, index: usize, into: &mut impl std::io::Write) -> Result<()> {
    let member = archive.by_index(index).map_err(Error::damaged)?;
    let claimed = member.size();
    if std::io::copy(&mut member.take(claimed + 1), into)? == claimed {
        Ok(())
    } else {
        Err(Error::damaged("a part of the archive has another size than it claims"))
    }
}
