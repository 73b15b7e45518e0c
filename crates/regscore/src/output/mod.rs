//! A report as people and spreadsheets read it. Each format is a pure function of the report.
//!
//! `document` decides what is said and `plot` what is plotted; the formats only draw and escape.

mod csv;
mod document;
mod html;
mod markdown;
mod numbers;
mod plot;
mod terminal;
mod text;

pub use self::csv::csv;
pub use html::html;
pub use markdown::markdown;
pub use terminal::table;
pub use text::printable;
