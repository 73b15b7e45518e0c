//! Runs a job over the chunks of some inputs, on every thread. It knows no metric.

mod feed;
mod memory;
mod on_demand;
mod pass;
mod pipeline;
mod task;
#[cfg(test)]
mod tests;
mod workers;

use std::fmt::Arguments;
use std::sync::{Mutex, MutexGuard, PoisonError};

pub(crate) use memory::MemoryWatch;
pub(crate) use on_demand::OnDemand;
pub(crate) use pass::{Extent, Pass, Place};
pub(crate) use pipeline::Executor;
pub(crate) use workers::Workers;

/// Hears how a scan is going, and can stop it. `()` does neither.
pub trait Observer: Sync {
    /// The size of the input as stored, if it is known. Called again by each scan that starts over.
    fn start(&self, _total_bytes: Option<u64>) {}

    /// Called from any thread.
    fn advance(&self, _bytes: u64) {}

    /// A line about something that was decided and not given: a format, a header, a column. Called
    /// from any thread, and may hold text from the data.
    fn settled(&self, _what: Arguments<'_>) {}

    /// Called often, and only from the thread that began the scan.
    fn is_cancelled(&self) -> bool {
        false
    }
}

impl Observer for () {}

/// A panic stops the run anyway, so a lock that it poisoned needs no error of its own.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
