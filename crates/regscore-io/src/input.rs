use std::io::Read;
use std::path::Path;
use std::sync::Arc;

use arrow_array::RecordBatchReader;

use crate::error::Result;
use crate::frame::{Frame, SharedFrame};
use crate::store::{self, Access, HiveKey, Identity, Object, Single};

/// One file, pipe, data frame or stream of record batches, not yet opened.
#[derive(Clone)]
pub struct Input {
    /// Shared, as is the content, since a scan of many files passes each around.
    name: Arc<str>,
    pub(crate) content: Content,
}

#[derive(Clone)]
pub(crate) enum Content {
    Stored(Arc<Object>),
    Batches(Single<Box<dyn RecordBatchReader + Send>>),
    Frame(SharedFrame),
}

/// The files that these paths name, in order, each once. `-` is standard input.
pub fn discover(paths: &[impl AsRef<Path>]) -> Result<Vec<Input>> {
    discover_with(paths, &Access::default())
}

/// As [`discover`], with choices for any URLs and tables among them.
pub fn discover_with(paths: &[impl AsRef<Path>], access: &Access) -> Result<Vec<Input>> {
    Ok(store::list(paths, access)?.into_iter().map(Input::from).collect())
}

impl From<Object> for Input {
    fn from(object: Object) -> Self {
        Self { name: object.name().into(), content: Content::Stored(object.into()) }
    }
}

impl Input {
    /// Text or an Arrow stream, compressed or not.
    pub fn from_reader(name: impl Into<String>, reader: impl Read + Send + 'static) -> Self {
        Object::from_reader(name.into(), reader).into()
    }

    pub fn from_batches(name: impl Into<String>, batches: impl RecordBatchReader + Send + 'static) -> Self {
        Self { name: name.into().into(), content: Content::Batches(Single::new(Box::new(batches))) }
    }

    pub fn from_frame(name: impl Into<String>, frame: impl Frame + 'static) -> Self {
        Self { name: name.into().into(), content: Content::Frame(SharedFrame::new(frame)) }
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    /// `None` for rows that are in memory.
    pub fn object(&self) -> Option<&Object> {
        match &self.content {
            Content::Stored(object) => Some(object),
            _ => None,
        }
    }

    pub fn path(&self) -> Option<&Path> {
        self.object()?.path()
    }

    pub fn hive_keys(&self) -> &[HiveKey] {
        self.object().map_or(&[], Object::hive_keys)
    }

    /// A folder or a glob led to it, so it may be empty.
    pub fn is_part(&self) -> bool {
        self.object().is_some_and(Object::is_part)
    }

    pub fn is_remote(&self) -> bool {
        self.object().is_some_and(Object::is_remote)
    }

    /// True of regular files and data frames.
    pub fn can_be_read_again(&self) -> bool {
        self.size().is_some()
            || matches!(&self.content, Content::Frame(frame) if frame.get().can_be_read_again())
    }

    /// Known only for a regular file or a remote object.
    pub fn size(&self) -> Option<u64> {
        self.object()?.size()
    }

    pub fn identity(&self) -> Option<Identity> {
        self.object()?.identity()
    }

    /// A rewrite in place raises no error while it is read, so ask after the scan.
    pub fn check_unchanged(&self) -> Result<()> {
        self.object().map_or(Ok(()), Object::check_unchanged)
    }
}

impl std::fmt::Debug for Input {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Input").field(&self.name).finish()
    }
}
