//! A report as people and spreadsheets read it. Each format is a pure function of the report.
//!
//! `document` decides what is said and `plot` what is plotted; the formats only draw and escape.

mod csv;
mod document;
mod html;
mod json;
mod markdown;
mod numbers;
mod plot;
mod records;
#[cfg(feature = "cli")]
mod sandbox;
mod terminal;
mod text;

pub use self::csv::{csv, write_csv};
pub use html::html;
pub use json::{json, write_json};
pub use markdown::markdown;
pub use records::{FrameColumn, FrameValues, RecordKind, frame};
#[cfg(feature = "cli")]
pub(crate) use sandbox::sandbox;
pub use terminal::table;
pub use text::printable;
