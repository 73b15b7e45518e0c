//! What happens to each batch, in this order. No stage opens a file or knows of threads.
//!
//! read → derive → join → derive → filter → sets → row rules → accumulate → totals
//!
//! A stage adds columns or marks to the batch's [`Rows`], and keeps the buffers that it lends them.

mod accumulate;
mod derive;
mod filter;
mod groupings;
mod hashes;
pub(crate) mod join;
mod mask;
mod row_rules;
mod rows;
mod search;
mod sets;
mod shaper;
mod share;
#[cfg(test)]
mod tests;
mod totals;

pub(crate) use accumulate::{Accumulate, Accumulated};
pub(crate) use groupings::{Groupings, too_many_segments};
pub(crate) use row_rules::Scored;
pub(crate) use rows::Rows;
pub(crate) use sets::{SetSorter, check_limits};
pub(crate) use shaper::{Join, Shaper};
pub(crate) use totals::{Totals, first_subtotal};
