//! Files that are written whole or not at all.

use std::fs::{File, Permissions};
use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use regscore_core::{Opt, say};
use regscore_io::store::Identity;
use regscore_io::{Error, Input, Result};
use tempfile::NamedTempFile;

use crate::exec::lock;
use crate::request::ReportChoices;

/// The temporary files that exist now.
static UNFINISHED: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

/// For a process that is about to end. No other file is begun after this.
#[cfg(feature = "cli")]
pub(crate) fn remove_unfinished() {
    let unfinished = lock(&UNFINISHED);
    unfinished.iter().for_each(|path| _ = std::fs::remove_file(path));
    std::mem::forget(unfinished);
}

/// The files that a run writes beside its report.
pub(super) struct Outputs {
    page: Option<OutputFile>,
    state: Option<OutputFile>,
}

impl Outputs {
    /// Each may replace none of the inputs that are given for it.
    pub fn check<'a>(
        choices: &ReportChoices,
        beside_page: impl IntoIterator<Item = &'a Input>,
        beside_state: impl IntoIterator<Item = &'a Input>,
    ) -> Result<Self> {
        let page = choices
            .html
            .as_deref()
            .map(|path| OutputFile::check(path, beside_page.into_iter()))
            .transpose()?;
        let state = choices
            .save
            .as_deref()
            .map(|path| OutputFile::check(path, beside_state.into_iter()))
            .transpose()?;
        if page
            .as_ref()
            .zip(state.as_ref())
            .is_some_and(|(page, state)| !page.is_special && page.path == state.path)
        {
            return Err(Error::new(say!(Opt::Html, " and ", Opt::Save, " name the same file")));
        }
        Ok(Self { page, state })
    }

    /// Both are made, and then written in full, before either replaces anything.
    pub fn write(self, page: impl FnOnce() -> Vec<u8>, state: impl FnOnce() -> Vec<u8>) -> Result<()> {
        let contents = [self.page.map(|file| (file, page())), self.state.map(|file| (file, state()))];
        let staged: Vec<_> = contents
            .into_iter()
            .flatten()
            .map(|(file, content)| file.stage(&content))
            .collect::<Result<_>>()?;
        staged.into_iter().try_for_each(Staged::replace)
    }
}

/// A path that was fit to write to when it was checked.
struct OutputFile {
    name: String,
    /// With links followed, so that the file is replaced and not the link.
    path: PathBuf,
    /// A device or a pipe, which must be written to and never replaced.
    is_special: bool,
}

struct Staged(OutputFile, Option<Temporary>);

/// A file that is removed when dropped, or on an interrupt, unless it has been put in place.
struct Temporary {
    file: NamedTempFile,
    _listed: Listed,
}

struct Listed(PathBuf);

impl Drop for Listed {
    fn drop(&mut self) {
        lock(&UNFINISHED).retain(|path| *path != self.0);
    }
}

impl OutputFile {
    fn check<'a>(path: &Path, mut inputs: impl Iterator<Item = &'a Input>) -> Result<Self> {
        let name = path.to_string_lossy().into_owned();
        let existing = path.metadata().ok();
        let refuse =
            |cause: &str| Err(Error::new(cause).hint("Choose another path to write to.").in_file(&name));
        match &existing {
            Some(existing) if existing.is_dir() => return refuse("this is a folder"),
            Some(existing) if inputs.any(|input| input.identity() == Some(Identity::from(existing))) => {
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

    /// Writes the content beside the file.
    fn stage(self, content: &[u8]) -> Result<Staged> {
        let write = || {
            if self.is_special {
                return File::create(&self.path)?.write_all(content).map(|()| None);
            }
            let temporary = self.temporary()?;
            if let Ok(existing) = self.path.metadata() {
                temporary.file.as_file().set_permissions(existing.permissions())?;
            }
            temporary.file.as_file().write_all(content)?;
            temporary.file.as_file().sync_data().map(|()| Some(temporary))
        };
        let temporary = write().map_err(|error| self.failure(error))?;
        Ok(Staged(self, temporary))
    }

    fn temporary(&self) -> std::io::Result<Temporary> {
        let mut unfinished = lock(&UNFINISHED);
        let folder = self.path.parent().unwrap_or(&self.path);
        let file = tempfile::Builder::new()
            .prefix(".regscore-")
            .permissions(Permissions::from_mode(0o666))
            .tempfile_in(folder)?;
        unfinished.push(file.path().into());
        Ok(Temporary { _listed: Listed(file.path().into()), file })
    }

    fn failure(&self, error: std::io::Error) -> Error {
        Error::writing(&error)
            .hint("Check that its folder exists, has room and may be written to.")
            .in_file(&self.name)
    }
}

impl Staged {
    fn replace(self) -> Result<()> {
        let Staged(file, temporary) = self;
        temporary.map_or(Ok(()), |temporary| {
            temporary.file.persist(&file.path).map(drop).map_err(|failed| file.failure(failed.error))
        })
    }
}
