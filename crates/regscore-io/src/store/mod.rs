//! Where bytes are kept: listing, ranged reads and pipes. It knows no format, and holds all that is
//! particular to Unix.

mod bytes;
mod glob;
mod listing;
mod mapping;
mod object;
mod stream;
mod tables;

pub(crate) use bytes::{BulkReader, FileBytes, Forwards};
pub use listing::list;
pub use mapping::Mapping;
pub use object::{HiveKey, Identity, Object, widen_pipe};
pub(crate) use object::{Opened, Single};
pub(crate) use stream::{Layer, Stream};
