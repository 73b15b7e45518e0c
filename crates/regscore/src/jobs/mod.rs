//! The two jobs, start to finish: score some data, or merge saved states.

mod baseline;
mod coverage;
mod merge;
mod output_file;
mod pooling;
mod report;
mod score;
pub mod state_file;

pub(crate) use merge::merge;
#[cfg(feature = "cli")]
pub(crate) use output_file::remove_unfinished;
pub use report::Outcome;
pub(crate) use report::report_on;
pub(crate) use score::score;
