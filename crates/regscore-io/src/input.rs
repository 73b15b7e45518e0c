use std::fs::{File, Metadata};
use std::io::Read;
use std::os::fd::AsFd;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use arrow_array::RecordBatchReader;
use percent_encoding::percent_decode_str;

use crate::{Error, Result, Table};

/// One file, pipe or stream of record batches, not yet opened.
#[derive(Clone)]
pub struct Input {
    name: String,
    pub(crate) content: Content,
    /// From `key=value` folders on its path.
    pub(crate) hive_keys: Vec<(String, Option<String>)>,
    /// A folder or a glob led to it, so it may be an empty part.
    pub(crate) is_part: bool,
    identity: Option<(u64, u64)>,
}

#[derive(Clone)]
pub(crate) enum Content {
    Path { path: PathBuf, stamp: Stamp },
    Reader(Single<Box<dyn Read + Send>>),
    Batches(Single<Box<dyn RecordBatchReader + Send>>),
    Table(Single<Box<dyn Table>>),
}

/// Something that can be read only once.
pub(crate) struct Single<T>(Arc<Mutex<Option<T>>>);

impl<T> Clone for Single<T> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<T> Single<T> {
    fn new(value: T) -> Self {
        Self(Arc::new(Mutex::new(Some(value))))
    }

    pub fn take(&self) -> Result<T> {
        self.0
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .take()
            .ok_or_else(|| Error::new("a stream can be read only once"))
    }
}

/// A file as it was when it was found.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Stamp {
    identity: (u64, u64),
    /// `None` for a pipe or a device.
    pub size: Option<u64>,
    modified: (i64, i64),
}

impl From<&Metadata> for Stamp {
    fn from(metadata: &Metadata) -> Self {
        Self {
            identity: (metadata.dev(), metadata.ino()),
            size: metadata.is_file().then_some(metadata.len()),
            modified: (metadata.mtime(), metadata.mtime_nsec()),
        }
    }
}

impl Input {
    /// Text or an Arrow stream, compressed or not.
    pub fn from_reader(name: impl Into<String>, reader: impl Read + Send + 'static) -> Self {
        Self::unlisted(name.into(), Content::Reader(Single::new(Box::new(reader))))
    }

    pub fn from_batches(name: impl Into<String>, batches: impl RecordBatchReader + Send + 'static) -> Self {
        Self::unlisted(name.into(), Content::Batches(Single::new(Box::new(batches))))
    }

    pub fn from_table(name: impl Into<String>, table: impl Table + 'static) -> Self {
        Self::unlisted(name.into(), Content::Table(Single::new(Box::new(table))))
    }

    pub(crate) fn standard_input() -> Self {
        // A larger pipe lets the writer run further ahead. It is no error if this is not one.
        #[cfg(target_os = "linux")]
        let _ = rustix::pipe::fcntl_setpipe_size(std::io::stdin(), 1 << 20);
        let behind = std::io::stdin().as_fd().try_clone_to_owned().and_then(|own| File::from(own).metadata());
        let identity = behind.map_or((u64::MAX, 0), |metadata| Stamp::from(&metadata).identity);
        Self { identity: Some(identity), ..Self::from_reader("standard input", std::io::stdin()) }
    }

    pub(crate) fn from_path(path: PathBuf, metadata: &Metadata, is_part: bool) -> Self {
        let folders =
            path.parent().into_iter().flatten().filter_map(|folder| folder.to_str()?.split_once('='));
        let decode = |text| percent_decode_str(text).decode_utf8_lossy().into_owned();
        let hive_keys = folders
            .filter(|(key, _)| !key.is_empty())
            .map(|(key, value)| (decode(key), (value != "__HIVE_DEFAULT_PARTITION__").then(|| decode(value))))
            .collect();
        let name = path.to_string_lossy().into_owned();
        let stamp = Stamp::from(metadata);
        Self {
            name,
            content: Content::Path { path, stamp },
            hive_keys,
            is_part,
            identity: Some(stamp.identity),
        }
    }

    fn unlisted(name: String, content: Content) -> Self {
        Self { name, content, hive_keys: Vec::new(), is_part: false, identity: None }
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn path(&self) -> Option<&Path> {
        match &self.content {
            Content::Path { path, .. } => Some(path),
            _ => None,
        }
    }

    pub fn hive_keys(&self) -> &[(String, Option<String>)] {
        &self.hive_keys
    }

    /// Known only for a regular file.
    pub fn size(&self) -> Option<u64> {
        self.stamp()?.size
    }

    /// The same for every name of one file, standard input among them.
    pub fn identity(&self) -> Option<(u64, u64)> {
        self.identity
    }

    /// A rewrite in place raises no error while it is read, so ask after the scan.
    pub fn check_unchanged(&self) -> Result<()> {
        match &self.content {
            Content::Path { path, stamp }
                if stamp.size.is_some() && !path.metadata().is_ok_and(|now| Stamp::from(&now) == *stamp) =>
            {
                Err(Error::new("the file changed during the run")
                    .hint("Score it once nothing is writing to it.")
                    .in_file(&self.name))
            }
            _ => Ok(()),
        }
    }

    fn stamp(&self) -> Option<&Stamp> {
        match &self.content {
            Content::Path { stamp, .. } => Some(stamp),
            _ => None,
        }
    }
}

impl std::fmt::Debug for Input {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Input").field(&self.name).finish()
    }
}
