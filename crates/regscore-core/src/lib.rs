//! Regression metrics from mergeable sums: slices in, states out. No files and no threads.
//!
//! Feed an [`Accumulator`] any number of [`Block`]s, merge accumulators that saw other rows, and
//! read the metrics at the end:
//!
//! ```
//! use regscore_core::{Accumulator, Block, Moments};
//!
//! let mut monday = Moments::default();
//! monday.update(Block::new(&[200.0, 300.0], &[210.0, 280.0]));
//! let mut tuesday = Moments::default();
//! tuesday.update(Block::new(&[400.0, 500.0], &[400.0, 470.0]));
//!
//! monday.merge(&tuesday);
//! assert_eq!(monday.mae(), Ok(15.0));
//! assert_eq!(monday.r2(), Ok(0.972));
//! ```
//!
//! A value that does not exist says why:
//!
//! ```
//! use regscore_core::{Accumulator, Block, Moments, Undefined};
//!
//! let mut moments = Moments::default();
//! moments.update(Block::new(&[5.0, 5.0], &[4.0, 6.0]));
//! assert_eq!(moments.r2(), Err(Undefined::ConstantTarget));
//! ```
//!
//! A [`State`] holds the accumulators of every set and model, and a [`Report`] explains one.

pub mod accumulators;
pub mod advice;
mod block;
pub mod diagnostics;
pub mod gates;
pub mod kernels;
pub mod losses;
pub mod metrics;
pub mod options;
mod prefetch;
pub mod report;
pub mod sets;
mod settings;
mod state;
mod sum;
mod terms;
mod value;
pub mod wire;
pub mod wording;

pub use accumulators::{Accumulator, Moments, Summary};
pub use advice::Message;
pub use block::Block;
pub use metrics::{Metric, OptionalMetric};
pub use options::Opt;
pub use prefetch::prefetch;
pub use report::{Report, ReportOptions};
pub use settings::{Conflict, Filter, Group, Model, QuantileColumn, Settings};
pub use state::{
    Filtered, InputRecord, MAX_MODELS, MAX_SEGMENTS, MAX_SETS, ModelState, ModelSums, ModelValue, SegmentKey,
    SegmentSums, Segments, SetKey, SetState, State, Unmatched,
};
pub use value::{Undefined, Value};
