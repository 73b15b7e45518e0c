//! Finds inputs, yields their chunks in order, and decodes one. It starts threads only to reach a store or a table.
//!
//! [`discover`] turns paths into [`Input`]s. [`probe`] reads enough of one to know its [`Columns`] and
//! opening rows, and [`Columns::open`] makes a [`Source`] of those that are wanted: a lazy, ordered
//! stream of [`Chunk`]s whose boundaries depend on the input alone. Any thread may read a chunk, which
//! hands its rows to a sink one cache-sized [`Batch`] at a time. A chunk of text may wait briefly for
//! the one before it, so start them in order.
//!
//! ```
//! use regscore_io::{Meaning, ReadOptions, Selection, discover, probe};
//!
//! # fn main() -> regscore_io::Result<()> {
//! let inputs = discover(&["../../data/houses.csv"])?;
//! let headers = probe(&inputs[0], &ReadOptions::default())?.expect("the file is not empty");
//! let (columns, actual) = headers.settle(|columns| columns.require("actual"))?;
//! let numbers = vec![(actual.into(), Meaning::Number)];
//! let source = columns.open(&Selection { numbers, ..Selection::default() })?;
//!
//! let (mut batch, mut total) = (source.batch(), 0.0);
//! for chunk in source {
//!     chunk?.read(&mut batch, &mut |batch, _| {
//!         total += batch.numbers(0).iter().sum::<f64>();
//!         Ok(())
//!     })?;
//! }
//! assert_eq!(total, 1400.0);
//! # Ok(())
//! # }
//! ```

mod arrays;
mod batch;
mod chunked;
mod columns;
mod error;
mod formats;
mod frame;
mod input;
mod layout;
mod options;
mod panics;
mod probe;
mod source;
pub mod store;
pub mod values;

pub use batch::{Batch, Fault, Origin, Sink, Slot};
pub use chunked::ChunkedColumn;
pub use columns::Columns;
pub use error::{Error, ErrorKind, Result};
pub use formats::{MAX_HELD_BYTES, MAX_RECORD_BYTES};
pub use frame::Frame;
pub use input::{Input, discover, discover_with};
pub use layout::{Pick, Selection, Sieve};
pub use options::{Quoting, ReadOptions};
pub use panics::{catch_bugs, catch_damage};
pub use probe::{Headers, probe};
pub use source::{BatchMaker, Chunk, Source};
pub use store::{Access, Lease, Mapping};
pub use values::{DecimalMark, Interner, Key, KeyValue, Keys, Kind, Meaning, OPENING_ROWS};
