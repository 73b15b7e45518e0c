//! Reads a mapped file from the disk ahead of its readers, where they want nearly all of it. The system's own
//! reading ahead is too short to keep the disk busy while they compute.

use std::ops::Range;
use std::sync::mpsc::{Sender, channel};

use bytes::Bytes;

use super::mapping::{Mapped, REGION};

/// How far it reads past the places that have been reached.
const REGIONS_AHEAD: usize = 16;

/// Its thread ends when it is dropped.
pub(crate) struct Sweep {
    mapped: Mapped,
    reached: Sender<usize>,
}

impl Sweep {
    /// `None` where it would gain nothing.
    pub(super) fn start(mapped: &Mapped) -> Option<Self> {
        let regions = mapped.as_ref().len().div_ceil(REGION);
        if regions <= 2 || !mapped.will_read_large_pages() {
            return None;
        }
        let (own, (reached, places)) = (mapped.clone(), channel::<usize>());
        let read_ahead = move || {
            let mut is_read = vec![false; regions];
            for first in places.into_iter().map(|place| place / REGION) {
                for (region, is_read) in is_read.iter_mut().enumerate().skip(first).take(REGIONS_AHEAD) {
                    if !std::mem::replace(is_read, true) {
                        std::hint::black_box(own.as_ref()[region * REGION]);
                        own.release(region * REGION..(region + 1) * REGION);
                    }
                }
            }
        };
        std::thread::Builder::new().spawn(read_ahead).ok()?;
        Some(Self { mapped: mapped.clone(), reached })
    }

    pub(super) fn reach(&self, place: u64) {
        _ = self.reached.send(place as usize);
    }

    /// Through the mapping, since a short read would leave a small page in the way of the large one around it.
    pub(super) fn copy(&self, range: Range<usize>) -> Option<Bytes> {
        self.reach(range.start as u64);
        let bytes = Bytes::copy_from_slice(self.mapped.as_ref().get(range.clone())?);
        self.mapped.release(range.start / REGION * REGION..range.end.next_multiple_of(REGION));
        Some(bytes)
    }
}
