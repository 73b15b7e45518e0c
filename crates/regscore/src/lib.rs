//! Scores regression predictions in files of any size, sets train beside test, and explains the result.
//!
//! ```
//! use regscore::{Data, Finish, ScanOptions, discover, evaluate};
//!
//! # fn main() -> regscore::Result<()> {
//! let data = Data::Sets {
//!     train: discover(&["../../data/train.parquet"])?,
//!     valid: Vec::new(),
//!     test: discover(&["../../data/test.parquet"])?,
//! };
//! let report = evaluate(data, &ScanOptions::default(), &Finish::default(), &())?.report;
//!
//! assert_eq!(report.verdicts[0].kind.key(), "overfitting");
//! println!("{}", regscore::output::markdown(&report));
//! # Ok(())
//! # }
//! ```

pub mod cli;
mod evaluate;
pub mod output;
mod output_file;
#[cfg(feature = "polars")]
pub mod polars;
pub mod scan;
pub mod state_file;

pub use evaluate::{Finish, Outcome, evaluate, merge};
pub use regscore_core::{self as core, Report, ReportOptions, State};
pub use regscore_io::{self as io, Error, Input, Result, discover};
pub use scan::{Data, Labels, Observer, ScanOptions, Split};
