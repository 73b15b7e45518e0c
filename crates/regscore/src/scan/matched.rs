use regscore_core::prefetch;

/// A bit for each label that a prediction has met.
pub(super) struct Matched {
    bits: Vec<u64>,
    /// The earliest label that was met twice.
    pub repeated: Option<u32>,
}

impl Matched {
    /// `labels` is a multiple of 64.
    pub fn none_of(labels: usize) -> Self {
        Self { bits: vec![0; labels / 64], repeated: None }
    }

    #[inline(always)]
    pub fn prefetch(&self, label: u32) {
        prefetch(self.bits.as_ptr().wrapping_add(label as usize / 64));
    }

    #[inline(always)]
    pub fn has(&self, label: u32) -> bool {
        self.bits[label as usize / 64] >> (label % 64) & 1 == 1
    }

    #[inline(always)]
    pub fn add(&mut self, label: u32) {
        if self.has(label) {
            self.repeated = self.repeated.into_iter().chain([label]).min();
        }
        self.bits[label as usize / 64] |= 1 << (label % 64);
    }

    pub fn count(&self) -> u64 {
        self.bits.iter().map(|word| u64::from(word.count_ones())).sum()
    }

    pub fn merge(mut self, other: Self) -> Self {
        let shared = self.bits.iter().zip(&other.bits).map(|(mine, theirs)| mine & theirs);
        let first = shared
            .enumerate()
            .find(|(_, both)| *both != 0)
            .map(|(word, both)| 64 * word as u32 + both.trailing_zeros());
        self.repeated = [self.repeated, other.repeated, first].into_iter().flatten().min();
        self.bits.iter_mut().zip(other.bits).for_each(|(mine, theirs)| *mine |= theirs);
        self
    }
}
