//! Files that are written whole or not at all.

use std::fs::{File, Permissions};
use std::io::Write;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

use crate::{Error, Input, Result};

/// A path that was fit to write to when it was checked.
pub(crate) struct OutputFile {
    name: String,
    /// With links followed, so that the file is replaced and not the link.
    path: PathBuf,
    /// A device or a pipe, which must be written to and never replaced.
    is_special: bool,
}

pub(crate) struct Staged(OutputFile, Option<NamedTempFile>);

impl OutputFile {
    pub fn check<'a>(path: &Path, mut inputs: impl Iterator<Item = &'a Input>) -> Result<Self> {
        let name = path.to_string_lossy().into_owned();
        let existing = path.metadata().ok();
        let refuse =
            |cause: &str| Err(Error::new(cause).hint("Choose another path to write to.").in_file(&name));
        match &existing {
            Some(existing) if existing.is_dir() => return refuse("this is a folder"),
            Some(existing)
                if inputs.any(|input| input.identity() == Some((existing.dev(), existing.ino()))) =>
            {
                return refuse("this is an input, and the output would replace it");
            }
            _ if name.ends_with('/') || path.file_name().is_none() => return refuse("this names no file"),
            _ => {}
        }
        let mut file = Self {
            name,
            path: path.into(),
            is_special: existing.is_some_and(|existing| !existing.is_file()),
        };
        if !file.is_special {
            let in_folder = || {
                Ok(std::path::absolute(path)?
                    .parent()
                    .unwrap_or(path)
                    .canonicalize()?
                    .join(path.file_name().unwrap_or_default()))
            };
            file.path = path.canonicalize().or_else(|_| in_folder()).map_err(|error| file.failure(error))?;
            file.temporary().map_err(|error| file.failure(error))?;
        }
        Ok(file)
    }

    pub fn is_same_as(&self, other: &Self) -> bool {
        !self.is_special && self.path == other.path
    }

    /// Writes the content beside the file.
    pub fn stage(self, content: &[u8]) -> Result<Staged> {
        let write = || {
            if self.is_special {
                return File::create(&self.path)?.write_all(content).map(|()| None);
            }
            let temporary = self.temporary()?;
            if let Ok(existing) = self.path.metadata() {
                temporary.as_file().set_permissions(existing.permissions())?;
            }
            temporary.as_file().write_all(content)?;
            temporary.as_file().sync_data().map(|()| Some(temporary))
        };
        let temporary = write().map_err(|error| self.failure(error))?;
        Ok(Staged(self, temporary))
    }

    fn temporary(&self) -> std::io::Result<NamedTempFile> {
        tempfile::Builder::new()
            .prefix(".regscore-")
            .permissions(Permissions::from_mode(0o666))
            .tempfile_in(self.path.parent().unwrap_or(&self.path))
    }

    fn failure(&self, error: std::io::Error) -> Error {
        Error::writing(&error)
            .hint("Check that its folder exists, has room and may be written to.")
            .in_file(&self.name)
    }
}

impl Staged {
    pub fn replace(self) -> Result<()> {
        let Staged(file, temporary) = self;
        temporary.map_or(Ok(()), |temporary| {
            temporary.persist(&file.path).map(drop).map_err(|failed| file.failure(failed.error))
        })
    }
}
