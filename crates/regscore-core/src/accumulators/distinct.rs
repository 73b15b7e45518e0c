use hashbrown::HashTable;

use super::buckets::MIX;

/// Up to this many groups, every one is kept.
pub const MOST_EXACT_GROUPS: usize = 1_500_000;

/// The hashes of a column's values, to count those that two sets share. Where there are too many,
/// only the smallest are kept. They are a fair sample, and the same one in every set.
#[derive(Clone, Debug, Default)]
pub struct DistinctKeys {
    /// Every hash kept starts with this many zeros.
    pub(crate) level: u32,
    hashes: HashTable<u64>,
}

/// The groups of one set, and how many of them another has too.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SharedKeys {
    pub groups: u64,
    pub shared: u64,
    pub approximate: bool,
}

/// The table reads the leading bits too, which a sample has only zeros in.
fn spread(hash: &u64) -> u64 {
    hash.wrapping_mul(MIX)
}

impl DistinctKeys {
    pub(crate) fn at_level(level: u32) -> Self {
        Self { level, ..Self::default() }
    }

    pub fn extend(&mut self, hashes: impl IntoIterator<Item = u64>) {
        for hash in hashes {
            if hash.leading_zeros() >= self.level && !self.has(hash) {
                self.hashes.insert_unique(spread(&hash), hash, spread);
                while self.hashes.len() > MOST_EXACT_GROUPS {
                    self.thin_to(self.level + 1);
                }
            }
        }
    }

    pub fn merge(&mut self, other: &Self) {
        if other.level > self.level {
            self.thin_to(other.level);
        }
        // In the order of another table, a growing one would fill up from one end.
        let coming = other.hashes.len() >> (self.level - other.level);
        self.hashes.reserve(coming.saturating_sub(self.hashes.len()), spread);
        self.extend(other.hashes.iter().copied());
    }

    /// About how many there are.
    pub(crate) fn count(&self) -> u64 {
        (self.hashes.len() as u64) << self.level
    }

    pub fn shared_with(&self, other: &Self) -> SharedKeys {
        let level = self.level.max(other.level);
        let shared = self.hashes.iter().filter(|&&hash| other.has(hash)).count() as u64;
        let groups = self.count();
        SharedKeys { groups, shared: (shared << level).min(groups), approximate: level > 0 }
    }

    pub(crate) fn sorted(&self) -> Vec<u64> {
        let mut hashes: Vec<_> = self.hashes.iter().copied().collect();
        hashes.sort_unstable();
        hashes
    }

    fn has(&self, hash: u64) -> bool {
        self.hashes.find(spread(&hash), |&known| known == hash).is_some()
    }

    fn thin_to(&mut self, level: u32) {
        // A new table, since removing in place leaves marks that slow every search.
        let kept = self.hashes.iter().copied().filter(|hash| hash.leading_zeros() >= level);
        let mut thinned = Self { level, hashes: HashTable::with_capacity(self.hashes.len()) };
        thinned.extend(kept);
        *self = thinned;
    }
}

impl PartialEq for DistinctKeys {
    fn eq(&self, other: &Self) -> bool {
        self.level == other.level && self.sorted() == other.sorted()
    }
}
