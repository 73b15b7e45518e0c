//! A run as it was asked for, and the one step that turns that into options that can be used.

mod merge;
mod report;
mod score;
mod typed;

pub(crate) use merge::MergeOptions;
pub(crate) use report::ReportChoices;
pub(crate) use score::{Guessed, Purpose, QuantileOption, ScoreOptions, Split};
pub use typed::Data;
pub(crate) use typed::Request;
