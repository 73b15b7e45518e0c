//! Scores regression predictions in files of any size, sets train beside test, and explains the result.
//!
//! ```
//! use regscore::Evaluation;
//!
//! # fn main() -> regscore::Result<()> {
//! let outcome = Evaluation::new()
//!     .train("../../data/train.parquet")
//!     .test("../../data/test.parquet")
//!     .by("cut")
//!     .require("rmse<=1100")
//!     .run()?;
//!
//! assert_eq!(outcome.report.verdicts[0].kind.key(), "overfitting");
//! assert!(outcome.report.gates_held());
//! println!("{}", regscore::output::markdown(&outcome.report));
//! # Ok(())
//! # }
//! ```
//!
//! The default feature `cli` is the command line. Without it the library brings no argument parser,
//! signal handler or allocator.

mod builders;
#[cfg(feature = "cli")]
pub mod cli;
mod exec;
mod group;
mod jobs;
pub mod output;
mod plan;
#[cfg(feature = "polars")]
pub mod polars;
mod request;
mod scan;
mod search;
mod stages;

pub use builders::{Evaluation, Merge};
pub use exec::Observer;
pub use jobs::{Outcome, state_file};
pub use plan::Settled;
pub use regscore_core::{self as core, Opt, Report, State};
pub use regscore_io::{self as io, Error, Input, Result};
pub use request::Data;
pub use scan::Scanned;
