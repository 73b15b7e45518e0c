//! Group-by, with any [`regscore_core::accumulators::Grouped`] accumulator. A scan may run several.
//!
//! Each chunk fills its own [`ChunkGroups`], and a [`Grouping`] adds those up in chunk order.

mod census;
mod chunk;
mod key_ids;
mod shards;
mod sorter;

pub(crate) use chunk::ChunkGroups;
pub(crate) use key_ids::KeyIds;
pub(crate) use shards::{GroupParts, Grouping};

/// Why a grouping can't go on.
#[derive(Debug)]
pub(crate) enum Overflow {
    TooManyGroups,
    OutOfMemory,
}
