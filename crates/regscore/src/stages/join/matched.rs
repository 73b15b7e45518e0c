use regscore_core::prefetch;

/// A bit for each label that a prediction has met.
pub(super) struct Matched {
    bits: Vec<u64>,
    /// The same for predictions that were filtered out, which may repeat. Empty until there is one.
    excused: Vec<u64>,
    /// The earliest label that was met twice.
    pub repeated: Option<u32>,
}

impl Matched {
    /// `labels` is a multiple of 64.
    pub fn none_of(labels: usize) -> Self {
        Self { bits: vec![0; labels / 64], excused: Vec::new(), repeated: None }
    }

    #[inline(always)]
    pub fn prefetch(&self, label: u32) {
        prefetch(self.bits.as_ptr().wrapping_add(label as usize / 64));
    }

    pub fn has(&self, label: u32) -> bool {
        self.word(label as usize / 64) >> (label % 64) & 1 == 1
    }

    pub fn word(&self, index: usize) -> u64 {
        self.bits[index] | self.excused.get(index).unwrap_or(&0)
    }

    pub fn excuse(&mut self, label: u32) {
        self.excused.resize(self.bits.len(), 0);
        self.excused[label as usize / 64] |= 1 << (label % 64);
    }

    #[inline(always)]
    pub fn add(&mut self, label: u32) {
        if self.bits[label as usize / 64] >> (label % 64) & 1 == 1 {
            self.repeated = self.repeated.into_iter().chain([label]).min();
        }
        self.bits[label as usize / 64] |= 1 << (label % 64);
    }

    pub fn merge(mut self, other: Self) -> Self {
        let shared = self.bits.iter().zip(&other.bits).map(|(mine, theirs)| mine & theirs);
        let first = shared
            .enumerate()
            .find(|(_, both)| *both != 0)
            .map(|(word, both)| 64 * word as u32 + both.trailing_zeros());
        self.repeated = [self.repeated, other.repeated, first].into_iter().flatten().min();
        self.bits.iter_mut().zip(other.bits).for_each(|(mine, theirs)| *mine |= theirs);
        self.excused.resize(self.excused.len().max(other.excused.len()), 0);
        self.excused.iter_mut().zip(other.excused).for_each(|(mine, theirs)| *mine |= theirs);
        self
    }
}
