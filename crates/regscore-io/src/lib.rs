//! Finds inputs, yields their chunks in order, and decodes one. It starts no threads.
//!
//! [`discover`] turns paths into [`Input`]s, and [`open`] turns one into a [`Source`]: a lazy,
//! ordered stream of [`Chunk`]s whose boundaries depend on the input alone. Any thread may read a
//! chunk, which hands its rows to a sink one cache-sized [`Batch`] at a time. A chunk of text may
//! wait briefly for the one before it, so start them in order.
//!
//! ```
//! use regscore_io::{ReadOptions, Selection, discover, open};
//!
//! # fn main() -> regscore_io::Result<()> {
//! let inputs = discover(&["../../data/houses.csv"])?;
//! let source = open(&inputs[0], &ReadOptions::default(), &mut |columns| {
//!     Ok(Selection { numbers: vec![columns.require("actual")?], ..Selection::default() })
//! })?;
//! let source = source.expect("the file is not empty");
//!
//! let (mut batch, mut total) = (source.layout().batch(), 0.0);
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
mod columns;
mod discover;
mod error;
mod file_bytes;
mod format;
mod input;
mod ipc;
mod keys;
mod mapping;
mod parquet;
mod source;
mod stream;
mod text;

pub use arrays::{ChunkedColumn, Table};
pub use batch::{Batch, Layout, Origin, Sink};
pub use columns::{Columns, Selection};
pub use discover::discover;
pub use error::{Error, ErrorKind, Result, catch_damage};
pub use input::Input;
pub use keys::{Interner, Key, KeyValue, Keys};
pub use mapping::Mapping;
pub use source::{Binder, Chunk, ReadOptions, Source, open};
pub use text::{DecimalMark, MAX_RECORD_BYTES};
