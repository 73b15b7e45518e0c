//! An error in good time where memory runs out. A failed allocation would abort the process, and a
//! container's limit would have it killed.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use regscore_io::{Error, Result};

/// Below this, asking costs more than it could save.
const FIRST_LOOK: usize = 16 << 20;

/// Watches something that grows with the data, and that needs half as much again to be finished.
#[derive(Default)]
pub(crate) struct MemoryWatch {
    looked_at: AtomicUsize,
}

impl MemoryWatch {
    /// `held` is its size now, in bytes.
    pub fn check(&self, held: usize) -> Result<()> {
        let looked_at = self.looked_at.load(Relaxed);
        if held < FIRST_LOOK.max(looked_at + looked_at / 8) {
            return Ok(());
        }
        self.looked_at.store(held, Relaxed);
        let needed = held / 2 + FIRST_LOOK;
        if can_allocate(needed) && room_in_container().is_none_or(|room| room >= needed) {
            Ok(())
        } else {
            Err(Error::out_of_memory())
        }
    }
}

/// The pages are never touched, so this asks the system and takes nothing from it.
fn can_allocate(bytes: usize) -> bool {
    let mut probe = Vec::<u8>::new();
    let is_granted = probe.try_reserve_exact(bytes).is_ok();
    std::hint::black_box(probe);
    is_granted
}

/// What a cgroup's limit leaves beside this process. The group's own count has the page cache in it.
fn room_in_container() -> Option<usize> {
    let read = |path| std::fs::read_to_string(path).ok();
    let limit =
        read("/sys/fs/cgroup/memory.max").or_else(|| read("/sys/fs/cgroup/memory/memory.limit_in_bytes"))?;
    let status = read("/proc/self/status")?;
    let kilobytes =
        status.lines().find_map(|line| line.strip_prefix("RssAnon:"))?.split_whitespace().next()?;
    Some(limit.trim().parse::<usize>().ok()?.saturating_sub(1024 * kilobytes.parse::<usize>().ok()?))
}
