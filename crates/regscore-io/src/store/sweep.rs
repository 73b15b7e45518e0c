//! Reads a file into the page cache ahead of its readers, where they want nearly all of it. Left to them, the disk
//! would rest while they compute, and each header that they read out of turn would break the system's reading ahead.

use std::fs::File;
use std::sync::mpsc::{Sender, channel};
use std::sync::{Arc, OnceLock};

const STEP_BYTES: u64 = 1 << 21;
/// How far it reads from each place that has been reached.
const STEPS_AHEAD: usize = 16;

/// Its thread ends when it is dropped.
pub(crate) struct Sweep {
    /// Each is set once that step has been tried. What went wrong there is left for a reader to meet.
    steps: Arc<[OnceLock<()>]>,
    reached: Sender<usize>,
}

impl Sweep {
    /// `None` where it would gain nothing.
    pub(super) fn start(file: &File, length: u64) -> Option<Self> {
        if length <= 2 * STEP_BYTES || !(1..4).any(|quarter| would_wait(file, length / 4 * quarter)) {
            return None;
        }
        let steps: Arc<[_]> = (0..=length / STEP_BYTES).map(|_| OnceLock::new()).collect();
        let (file, nowhere) = (file.try_clone().ok()?, File::options().write(true).open("/dev/null").ok()?);
        let (own_steps, (reached, firsts)) = (Arc::downgrade(&steps), channel());
        let read_ahead = move || {
            for step in firsts.into_iter().flat_map(|first: usize| first..first + STEPS_AHEAD) {
                let Some(steps) = own_steps.upgrade() else { return };
                if let Some(done) = steps.get(step) {
                    done.get_or_init(|| send(&file, step as u64 * STEP_BYTES, &nowhere));
                }
            }
        };
        std::thread::Builder::new().spawn(read_ahead).ok()?;
        Some(Self { steps, reached })
    }

    /// The place must lie within the file.
    pub(super) fn reach(&self, place: u64) {
        _ = self.reached.send((place / STEP_BYTES) as usize);
    }

    pub(super) fn wait_for(&self, place: u64) {
        self.reach(place);
        self.steps[(place / STEP_BYTES) as usize].wait();
    }
}

/// Reads a byte, unless that would wait for the disk.
#[cfg(target_os = "linux")]
pub(super) fn read_if_cached(file: &File, place: u64) -> rustix::io::Result<usize> {
    use rustix::io::{ReadWriteFlags, preadv2};
    preadv2(file, &mut [std::io::IoSliceMut::new(&mut [0])], place, ReadWriteFlags::NOWAIT)
}

/// Whether the system says that this byte is not in the cache.
#[cfg(target_os = "linux")]
fn would_wait(file: &File, place: u64) -> bool {
    read_if_cached(file, place) == Err(rustix::io::Errno::AGAIN)
}

/// Reads a step with no copy. Advice to fetch it would do so in small pages, at half the speed.
#[cfg(target_os = "linux")]
fn send(file: &File, mut start: u64, nowhere: &File) {
    _ = rustix::fs::sendfile(nowhere, file, Some(&mut start), STEP_BYTES as usize);
}

#[cfg(not(target_os = "linux"))]
fn would_wait(_: &File, _: u64) -> bool {
    false
}

#[cfg(not(target_os = "linux"))]
fn send(_: &File, _: u64, _: &File) {}
