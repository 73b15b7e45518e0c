//! Where bytes are kept: listing, ranged reads, pipes, object stores and tables. It knows no format, and holds all that is
//! particular to Unix.

mod access;
mod ahead;
mod bytes;
#[cfg(feature = "cloud")]
mod cloud;
mod glob;
mod listing;
mod mapping;
mod object;
mod remote;
mod stream;
mod sweep;
mod table_file;
mod tables;

pub use access::{Access, is_url, without_secrets};
pub use ahead::Lease;
pub(crate) use ahead::Window;
pub(crate) use bytes::{BulkReader, FileBytes, Forwards};
pub use listing::list;
pub use mapping::Mapping;
pub use object::{HiveKey, Identity, Object, widen_pipe};
pub(crate) use object::{Opened, Single};
pub(crate) use stream::{Layer, Stream};
pub(crate) use table_file::TableFile;
