//! Bytes that are fetched ahead of the decoders, so that waiting and arithmetic overlap.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::{Arc, Once};

use super::bytes::FileBytes;
use super::remote::{Fetch, REQUEST_BYTES};

/// Ranges this close are joined: a request costs more than the bytes between them.
const DISK_GAP: u64 = 1 << 14;
const REMOTE_GAP: u64 = 1 << 17;
/// The most that a window runs ahead of its reader.
const WINDOW_BYTES: u64 = 8 * REQUEST_BYTES;

/// Some ranges of a file that are soon to be read. Those of a store are under way from the start, and are
/// held until the last clone is dropped. Those of a disk go to the page cache.
#[derive(Clone, Default)]
pub struct Lease(Option<Arc<Leased>>);

struct Leased {
    bytes: u64,
    _fetches: Vec<Arc<Fetch>>,
    on_disk: Option<(Arc<FileBytes>, Vec<Range<u64>>)>,
    started: Once,
}

impl Lease {
    pub fn bytes(&self) -> u64 {
        self.0.as_ref().map_or(0, |leased| leased.bytes)
    }

    /// Has the disk begin. That takes some work, so hold no lock.
    pub fn start(&self) {
        if let Some(Leased { on_disk: Some((file, ranges)), started, .. }) = self.0.as_deref() {
            started.call_once(|| ranges.iter().for_each(|range| file.advise(range.clone())));
        }
    }
}

impl FileBytes {
    /// `among` is the size of the part of the file that the ranges were picked from.
    pub(crate) fn lease(self: &Arc<Self>, mut ranges: Vec<Range<u64>>, among: u64) -> Lease {
        let gap = match **self {
            Self::Memory(_) => return Lease::default(),
            Self::Disk { .. } => DISK_GAP,
            Self::Remote { .. } => REMOTE_GAP,
        };
        ranges.retain(|range| range.start < range.end && range.end <= self.len());
        ranges.sort_by_key(|range| range.start);
        ranges.dedup_by(|later, joined| {
            let is_near = later.start <= joined.end + gap;
            if is_near {
                joined.end = joined.end.max(later.end);
            }
            is_near
        });
        let bytes = ranges.iter().map(|range| range.end - range.start).sum();
        let (mut fetches, mut on_disk) = (Vec::new(), None);
        match &**self {
            Self::Remote { bytes, .. } => {
                fetches.extend(ranges.into_iter().flat_map(|range| bytes.cover(range, 0)))
            }
            // Where most is wanted, it is quicker to read all than to ask for each range.
            _ if bytes >= among - among / 4 => {
                self.start_sweep();
                return Lease::default();
            }
            _ => on_disk = Some((self.clone(), ranges)),
        }
        Lease(Some(Arc::new(Leased { bytes, _fetches: fetches, on_disk, started: Once::new() })))
    }

    /// For a range that is read at once, and that a disk need not be told of.
    pub(crate) fn lease_if_remote(self: &Arc<Self>, range: Range<u64>) -> Lease {
        if self.is_remote() { self.lease(Vec::from([range]), 0) } else { Lease::default() }
    }

    #[cfg(target_os = "linux")]
    fn advise(&self, range: Range<u64>) {
        use rustix::fs::{Advice, fadvise};
        /// The system cuts advice down to the most that it would read ahead, and this is the usual least.
        const ADVISED_BYTES: u64 = 1 << 17;

        let Self::Disk { file, .. } = self else { return };
        // Or a look at the cache would itself set off reading ahead.
        _ = fadvise(file, 0, None, Advice::Random);
        if super::sweep::read_if_cached(file, range.start.midpoint(range.end)).is_ok() {
            return;
        }
        for start in range.clone().step_by(ADVISED_BYTES as usize) {
            _ = fadvise(file, start, ADVISED_BYTES.min(range.end - start).try_into().ok(), Advice::WillNeed);
        }
    }

    #[cfg(not(target_os = "linux"))]
    fn advise(&self, _: Range<u64>) {}
}

/// Runs ahead of a reader that goes through a range of a remote file in order.
pub(crate) struct Window {
    file: Arc<FileBytes>,
    least_ahead: u64,
    unleased: Range<u64>,
    /// Each with its end.
    leases: VecDeque<(u64, Lease)>,
}

impl Window {
    pub fn new(file: &Arc<FileBytes>, range: Range<u64>) -> Self {
        Self { file: file.clone(), least_ahead: WINDOW_BYTES, unleased: range, leases: VecDeque::new() }
    }

    /// Over the whole file. It starts short, since the reader may want only the opening.
    pub fn growing(file: &Arc<FileBytes>) -> Self {
        Self { least_ahead: 1 << 19, ..Self::new(file, 0..file.len()) }
    }

    /// The reader has come this far.
    pub fn reach(&mut self, place: u64) {
        let ahead = place.saturating_mul(8).clamp(self.least_ahead, WINDOW_BYTES);
        while self.file.is_remote()
            && self.unleased.start < self.unleased.end.min(place.saturating_add(ahead))
        {
            let start = self.unleased.start.max(place);
            self.unleased.start = self.unleased.end.min(start + ahead.min(REQUEST_BYTES));
            self.leases
                .push_back((self.unleased.start, self.file.lease_if_remote(start..self.unleased.start)));
        }
    }

    /// It needs nothing before this place.
    pub fn release(&mut self, place: u64) {
        while self.leases.pop_front_if(|(end, _)| *end <= place).is_some() {}
    }
}
