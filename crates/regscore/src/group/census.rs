use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};

/// A lower bound on the groups of a scan, known before their chunks are merged, so that too many
/// are refused before they fill the memory: a bit for each hash met.
#[derive(Default)]
pub(super) struct Census {
    bits: OnceLock<Vec<AtomicU64>>,
    count: AtomicUsize,
}

impl Census {
    const BITS: usize = 1 << 27;

    /// Gives the bound so far.
    pub fn add(&self, hashes: &[u64]) -> usize {
        let bits = self.bits.get_or_init(|| bytemuck::zeroed_vec(Self::BITS / 64));
        let is_new = |&&hash: &&u64| {
            let (word, bit) = (&bits[hash as usize % Self::BITS / 64], 1 << (hash % 64));
            word.load(Relaxed) & bit == 0 && word.fetch_or(bit, Relaxed) & bit == 0
        };
        let new = hashes.iter().filter(is_new).count();
        self.count.fetch_add(new, Relaxed) + new
    }
}
