//! One file, pipe or remote object.

use std::fs::{File, Metadata};
use std::io::Read;
use std::os::fd::AsFd;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use percent_encoding::percent_decode_str;

use super::bytes::{FileBytes, SMALL_FILE};
use super::mapping::Mapping;
use super::remote::{Fetch, RemoteBytes};
use super::stream::Stream;
use super::table_file::TableFile;
use crate::error::{Error, Result};

/// A file or a pipe, as it was when it was found.
#[derive(Clone)]
pub struct Object {
    name: String,
    location: Location,
    identity: Option<Identity>,
    hive_keys: Vec<HiveKey>,
    is_part: bool,
    pub(crate) table_file: Option<TableFile>,
}

#[derive(Clone)]
enum Location {
    Path(PathBuf, Stamp),
    Reader(Single<Box<dyn Read + Send>>),
    #[cfg_attr(not(feature = "cloud"), expect(dead_code, reason = "only the stores make these"))]
    Remote(Arc<Remote>),
}

#[cfg_attr(not(feature = "cloud"), expect(dead_code, reason = "only the stores make these"))]
pub(super) enum Remote {
    /// With the fetches of its opening that have been started, for the next time that it is opened.
    Ranged(Arc<RemoteBytes>, Mutex<Vec<Arc<Fetch>>>),
    /// From a server that gives no ranges: all of it, in a temporary file, and its size.
    Downloaded(File, u64),
}

pub(crate) enum Opened {
    /// Any range of it can be read.
    File(Arc<FileBytes>),
    Pipe(Stream),
}

impl Opened {
    /// For a format that is read from start to end.
    pub fn into_stream(self) -> Stream {
        match self {
            Self::File(file) => Stream::new(file.forwards()),
            Self::Pipe(stream) => stream,
        }
    }

    /// For a format that can be read either way, and that would make many small reads of a file.
    pub fn forwards_if_remote(self) -> Self {
        if matches!(&self, Self::File(file) if file.is_remote()) {
            Self::Pipe(self.into_stream())
        } else {
            self
        }
    }

    /// The first bytes, which are then read again.
    pub fn peek(&mut self, count: usize) -> Result<bytes::Bytes> {
        match self {
            Self::File(file) => file.copy_up_to(0, count),
            Self::Pipe(stream) => Ok(stream.peek(count)?.into()),
        }
    }
}

/// A `key=value` folder on a path.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct HiveKey {
    pub name: String,
    pub value: Option<String>,
    /// Whether a table says so. Otherwise it may be of any type.
    pub is_text: bool,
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
        Self { name, location, identity: None, hive_keys: Vec::new(), is_part: false, table_file: None }
    }

    pub(super) fn standard_input() -> Self {
        widen_pipe(std::io::stdin());
        let behind = std::io::stdin().as_fd().try_clone_to_owned().and_then(|own| File::from(own).metadata());
        let identity =
            behind.map_or(Identity { device: u64::MAX, inode: 0 }, |metadata| Identity::from(&metadata));
        Self { identity: Some(identity), ..Self::from_reader("standard input".into(), std::io::stdin()) }
    }

    pub(super) fn from_path(path: PathBuf, metadata: &Metadata, is_part: bool) -> Self {
        let (name, stamp) = (path.to_string_lossy().into_owned(), Stamp::from(metadata));
        // Some file systems number no file, and give 0 for all.
        let identity = (stamp.identity.inode != 0).then_some(stamp.identity);
        Self {
            hive_keys: hive_keys(&name),
            name,
            location: Location::Path(path, stamp),
            identity,
            is_part,
            table_file: None,
        }
    }

    /// `url` is whole, with any secret that it has.
    #[cfg(feature = "cloud")]
    pub(super) fn from_url(url: &str, remote: Remote, is_part: bool) -> Self {
        let name = super::without_secrets(url).into_owned();
        let identity =
            Some(Identity { device: u64::MAX - 1, inode: xxhash_rust::xxh3::xxh3_64(url.as_bytes()) });
        Self {
            hive_keys: hive_keys(&name),
            name,
            location: Location::Remote(remote.into()),
            identity,
            is_part,
            table_file: None,
        }
    }

    /// A table's log gives the values of its partitions, whatever the folders under `table` are called.
    #[cfg(feature = "cloud")]
    pub(super) fn in_table(self, table: &str, partition: Vec<HiveKey>, file: TableFile) -> Self {
        let mut hive_keys = hive_keys(&format!("{table}/"));
        hive_keys.retain(|above| partition.iter().all(|own| own.name != above.name));
        hive_keys.extend(partition);
        Self { hive_keys, table_file: Some(file), ..self }
    }

    pub(super) fn rename(&mut self, name: String) {
        self.name = name;
    }

    pub fn is_remote(&self) -> bool {
        matches!(self.location, Location::Remote(_))
    }

    pub fn is_of_a_table(&self) -> bool {
        self.table_file.is_some()
    }

    /// Starts to fetch what opening it takes, and says how many bytes that is.
    pub fn prepare(&self) -> u64 {
        let Location::Remote(remote) = &self.location else { return 0 };
        let Remote::Ranged(bytes, opening) = &**remote else { return 0 };
        // A footer is mostly under a thousandth of its file. A name is only a hint, of what is read whole anyway.
        let (size, tail) = (bytes.length, (bytes.length / 1000).clamp(1 << 16, 1 << 21));
        let is_wanted_whole = size <= SMALL_FILE || (size <= 1 << 22 && !self.name.contains(".parquet"));
        let head = if is_wanted_whole { size } else { 1 << 14 };
        let fetches =
            [bytes.cover(0..head, 0), bytes.cover(size.saturating_sub(tail).max(head)..size, 0)].concat();
        *opening.lock().unwrap_or_else(PoisonError::into_inner) = fetches;
        size.min(head + tail)
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn path(&self) -> Option<&Path> {
        match &self.location {
            Location::Path(path, _) => Some(path),
            _ => None,
        }
    }

    pub fn hive_keys(&self) -> &[HiveKey] {
        &self.hive_keys
    }

    /// A folder or a glob led to it.
    pub fn is_part(&self) -> bool {
        self.is_part
    }

    /// Unknown for a pipe.
    pub fn size(&self) -> Option<u64> {
        match &self.location {
            Location::Path(_, stamp) => stamp.size,
            Location::Reader(_) => None,
            Location::Remote(remote) => Some(match &**remote {
                Remote::Ranged(bytes, _) => bytes.length,
                Remote::Downloaded(_, size) => *size,
            }),
        }
    }

    pub fn identity(&self) -> Option<Identity> {
        self.identity
    }

    /// A store checks this with every range that it gives.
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
            Location::Remote(remote) => Ok(Box::new(self.open_remote(remote)?.forwards())),
        }
    }

    pub(crate) fn open(&self, mapping: Option<Mapping>) -> Result<Opened> {
        if let Location::Remote(remote) = &self.location {
            return self.open_remote(remote).map(Opened::File);
        }
        match (self.path(), self.size()) {
            (Some(path), Some(size)) => {
                Ok(Opened::File(FileBytes::new(File::open(path)?, size, &self.name, mapping)?))
            }
            _ => Ok(Opened::Pipe(Stream::new(self.reader()?))),
        }
    }

    fn open_remote(&self, remote: &Remote) -> Result<Arc<FileBytes>> {
        self.prepare();
        match remote {
            Remote::Downloaded(file, size) => FileBytes::new(file.try_clone()?, *size, &self.name, None),
            Remote::Ranged(bytes, opening) => {
                let _opening = std::mem::take(&mut *opening.lock().unwrap_or_else(PoisonError::into_inner));
                let file = FileBytes::Remote { bytes: bytes.clone(), recent: Mutex::default(), _opening };
                Ok(Arc::new(if file.len() <= SMALL_FILE {
                    FileBytes::Memory(file.copy(0..file.len())?)
                } else {
                    file
                }))
            }
        }
    }
}

/// The `key=value` folders on a file's path.
fn hive_keys(path: &str) -> Vec<HiveKey> {
    let decode = |text| percent_decode_str(text).decode_utf8_lossy().into_owned();
    let mut keys: Vec<HiveKey> = Vec::new();
    for folder in path.rsplit_once('/').map_or("", |(folders, _)| folders).split('/') {
        let Some((key, value)) = folder.split_once('=').filter(|(key, _)| !key.is_empty()) else { continue };
        let key = HiveKey {
            name: decode(key),
            value: (value != "__HIVE_DEFAULT_PARTITION__").then(|| decode(value)),
            is_text: false,
        };
        // A deeper key takes the place of a higher one of that name.
        keys.retain(|higher| higher.name != key.name);
        keys.push(key);
    }
    keys
}
