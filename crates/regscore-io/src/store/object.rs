//! One file or pipe.

use std::fs::{File, Metadata};
use std::io::Read;
use std::os::fd::AsFd;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use percent_encoding::percent_decode_str;

use super::bytes::FileBytes;
use super::mapping::Mapping;
use super::stream::Stream;
use crate::error::{Error, Result};

/// A file or a pipe, as it was when it was found.
#[derive(Clone)]
pub struct Object {
    name: String,
    location: Location,
    identity: Option<Identity>,
    hive_keys: Vec<HiveKey>,
    is_part: bool,
}

#[derive(Clone)]
enum Location {
    Path(PathBuf, Stamp),
    Reader(Single<Box<dyn Read + Send>>),
}

pub(crate) enum Opened {
    /// Any range of it can be read.
    File(Arc<FileBytes>),
    Pipe(Stream),
}

/// A `key=value` folder on a path.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct HiveKey {
    pub name: String,
    pub value: Option<String>,
}

/// The same for every name of one file, standard input among them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Identity {
    device: u64,
    inode: u64,
}

impl From<&Metadata> for Identity {
    fn from(metadata: &Metadata) -> Self {
        Self { device: metadata.dev(), inode: metadata.ino() }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
struct Stamp {
    identity: Identity,
    /// `None` for a pipe or a device.
    size: Option<u64>,
    modified: (i64, i64),
}

impl From<&Metadata> for Stamp {
    fn from(metadata: &Metadata) -> Self {
        Self {
            identity: metadata.into(),
            size: metadata.is_file().then_some(metadata.len()),
            modified: (metadata.mtime(), metadata.mtime_nsec()),
        }
    }
}

/// Something that can be read only once.
pub(crate) struct Single<T>(Arc<Mutex<Option<T>>>);

impl<T> Clone for Single<T> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<T> Single<T> {
    pub fn new(value: T) -> Self {
        Self(Arc::new(Mutex::new(Some(value))))
    }

    pub fn take(&self) -> Result<T> {
        let value = self.0.lock().unwrap_or_else(PoisonError::into_inner).take();
        value.ok_or_else(|| Error::new("a stream can be read only once"))
    }
}

/// A larger pipe lets its writer run further ahead of its reader. It is no error if this is not one.
pub fn widen_pipe(pipe: impl AsFd) {
    #[cfg(target_os = "linux")]
    let _ = rustix::pipe::fcntl_setpipe_size(pipe, 1 << 20);
    #[cfg(not(target_os = "linux"))]
    let _ = pipe;
}

impl Object {
    pub(crate) fn from_reader(name: String, reader: impl Read + Send + 'static) -> Self {
        let location = Location::Reader(Single::new(Box::new(reader)));
        Self { name, location, identity: None, hive_keys: Vec::new(), is_part: false }
    }

    pub(super) fn standard_input() -> Self {
        widen_pipe(std::io::stdin());
        let behind = std::io::stdin().as_fd().try_clone_to_owned().and_then(|own| File::from(own).metadata());
        let identity =
            behind.map_or(Identity { device: u64::MAX, inode: 0 }, |metadata| Identity::from(&metadata));
        Self { identity: Some(identity), ..Self::from_reader("standard input".into(), std::io::stdin()) }
    }

    pub(super) fn from_path(path: PathBuf, metadata: &Metadata, is_part: bool) -> Self {
        let decode = |text| percent_decode_str(text).decode_utf8_lossy().into_owned();
        let name = path.to_string_lossy().into_owned();
        let mut hive_keys: Vec<HiveKey> = Vec::new();
        for folder in name.rsplit_once('/').map_or("", |(folders, _)| folders).split('/') {
            let Some((key, value)) = folder.split_once('=').filter(|(key, _)| !key.is_empty()) else {
                continue;
            };
            let key = HiveKey {
                name: decode(key),
                value: (value != "__HIVE_DEFAULT_PARTITION__").then(|| decode(value)),
            };
            // A deeper key takes the place of a higher one of that name.
            hive_keys.retain(|higher| higher.name != key.name);
            hive_keys.push(key);
        }
        let stamp = Stamp::from(metadata);
        // Some file systems number no file, and give 0 for all.
        let identity = (stamp.identity.inode != 0).then_some(stamp.identity);
        Self { name, location: Location::Path(path, stamp), identity, hive_keys, is_part }
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn path(&self) -> Option<&Path> {
        match &self.location {
            Location::Path(path, _) => Some(path),
            Location::Reader(_) => None,
        }
    }

    pub fn hive_keys(&self) -> &[HiveKey] {
        &self.hive_keys
    }

    /// A folder or a glob led to it.
    pub fn is_part(&self) -> bool {
        self.is_part
    }

    /// Known only for a regular file.
    pub fn size(&self) -> Option<u64> {
        match &self.location {
            Location::Path(_, stamp) => stamp.size,
            Location::Reader(_) => None,
        }
    }

    pub fn identity(&self) -> Option<Identity> {
        self.identity
    }

    pub fn check_unchanged(&self) -> Result<()> {
        match &self.location {
            Location::Path(path, stamp)
                if stamp.size.is_some() && !path.metadata().is_ok_and(|now| Stamp::from(&now) == *stamp) =>
            {
                Err(Error::new("the file changed during the run")
                    .hint("Score it once nothing is writing to it.")
                    .in_file(&self.name))
            }
            _ => Ok(()),
        }
    }

    /// Its bytes from the start.
    pub fn reader(&self) -> Result<Box<dyn Read + Send>> {
        match &self.location {
            Location::Path(path, _) => Ok(Box::new(File::open(path)?)),
            Location::Reader(reader) => reader.take(),
        }
    }

    pub(crate) fn open(&self, mapping: Option<Mapping>) -> Result<Opened> {
        match (self.path(), self.size()) {
            (Some(path), Some(size)) => {
                Ok(Opened::File(FileBytes::new(File::open(path)?, size, &self.name, mapping)?))
            }
            _ => Ok(Opened::Pipe(Stream::new(self.reader()?))),
        }
    }
}
