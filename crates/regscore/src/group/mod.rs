//! Group-by, with any [`regscore_core::accumulators::Grouped`] accumulator. A scan may run several.
//!
//! Unless the accumulator takes rows in any order, they are held and sorted by group, and it takes
//! each run with the kernel that it has for totals. Each chunk fills its own [`ChunkGroups`], and a
//! [`Grouping`] adds those up in chunk order.

mod chunk;
mod key_ids;
mod pair_ids;
mod shards;
mod sorter;
mod table;
mod texts;

pub(crate) use chunk::{ChunkGroups, GroupParts};
pub(crate) use key_ids::KeyIds;
pub(crate) use shards::Grouping;

const SHARDS: usize = 64;

/// Why a grouping can't go on.
#[derive(Debug)]
pub(crate) enum Overflow {
    TooManyGroups,
    OutOfMemory,
}
