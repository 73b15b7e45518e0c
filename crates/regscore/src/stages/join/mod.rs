//! Gives each prediction its label. Ids that only one side has are never dropped unasked: losing the
//! hardest rows would improve every score.

mod directory;
mod ids;
mod in_step;
mod joined;
mod lookup;
mod matched;
mod page;
mod table;
mod tally;

pub(crate) use in_step::{InStep, LabelStream, Rise};
pub(crate) use lookup::Lookup;
pub(crate) use page::{MOST_PAGES, Page, Shape};
pub(crate) use table::LabelTable;
pub(crate) use tally::{Tally, Unlabelled};
