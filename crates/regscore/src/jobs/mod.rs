//! The jobs, start to finish: score some data, merge saved states, or write the sandbox.

mod baseline;
mod coverage;
mod explain;
mod merge;
mod output_file;
mod pooling;
mod report;
#[cfg(feature = "cli")]
mod sandbox;
mod score;
pub mod state_file;

pub(crate) use merge::merge;
#[cfg(feature = "cli")]
pub(crate) use output_file::remove_unfinished;
pub use report::Outcome;
pub(crate) use report::report_on;
#[cfg(feature = "cli")]
pub(crate) use sandbox::sandbox;
pub(crate) use score::score;
