//! The one module that maps memory.
//!
//! A mapping saves a copy, but another process can change or cut the file under it. Changed bytes
//! are only ever read as plain numbers or through checked indices, and the scan discards its result
//! if the file's size or time has moved. Touching a page past a cut raises SIGBUS, which can't be
//! turned into a `Result`; so mapping needs a [`Mapping`], and making one installs a handler that
//! ends the process with a message. That suits a program of our own, never a library's host.
#![allow(unsafe_code)]

use std::fs::File;
use std::ops::Range;
use std::sync::{Arc, Mutex, PoisonError};

use memmap2::{Mmap, UncheckedAdvice};

/// The address range and file name of each live mapping.
static LIVE: Mutex<Vec<(Range<usize>, String)>> = Mutex::new(Vec::new());

/// Leave to map files.
#[derive(Clone, Copy, Debug)]
pub struct Mapping(());

impl Mapping {
    /// From now on, a file that shrinks while it is mapped ends the process with status 2.
    ///
    /// # Safety
    /// The process must be one that may end in that way, and nothing else in it may handle SIGBUS.
    pub unsafe fn exit_on_bus_error() -> Self {
        // SAFETY: a zeroed `sigaction` is valid, and the handler has the signature that SA_SIGINFO asks for.
        unsafe {
            let mut action: libc::sigaction = std::mem::zeroed();
            action.sa_sigaction = on_bus_error as extern "C" fn(_, _, _) as usize;
            action.sa_flags = libc::SA_SIGINFO;
            libc::sigaction(libc::SIGBUS, &action, std::ptr::null_mut());
        }
        Self(())
    }

    pub(crate) fn map(self, file: &File, name: &str) -> std::io::Result<Mapped> {
        // SAFETY: see the module's note.
        let map = unsafe { Mmap::map(file)? };
        let addresses = map.as_ptr_range();
        live().push((addresses.start.addr()..addresses.end.addr(), name.escape_debug().to_string()));
        Ok(Mapped(Arc::new(Registered(map))))
    }
}

fn live() -> std::sync::MutexGuard<'static, Vec<(Range<usize>, String)>> {
    LIVE.lock().unwrap_or_else(PoisonError::into_inner)
}

extern "C" fn on_bus_error(_signal: libc::c_int, info: *mut libc::siginfo_t, _context: *mut libc::c_void) {
    // SAFETY: the kernel passes a valid `siginfo_t`.
    let address = unsafe { (*info).si_addr() }.addr();
    // No thread reads a mapping while it holds this lock, so the faulting one can't hold it.
    // Keeping it to the end also leaves the message to one thread.
    let live = live();
    let name = live.iter().find(|(range, _)| range.contains(&address)).map_or("an input", |(_, name)| name);
    // SAFETY: `isatty`, `write` and `_exit` allocate nothing and take no lock, and each text outlives its call.
    unsafe {
        let clear_progress = if libc::isatty(2) == 1 { "\r\x1b[2K" } else { "" };
        let cause = ": the file shrank or became unreadable during the run\n  Score it once nothing is writing to it.\n";
        for text in [clear_progress, "error: ", name, cause] {
            libc::write(2, text.as_ptr().cast(), text.len());
        }
        libc::_exit(2);
    }
}

struct Registered(Mmap);

impl Drop for Registered {
    fn drop(&mut self) {
        live().retain(|(range, _)| range.start != self.0.as_ptr().addr());
    }
}

#[derive(Clone)]
pub(crate) struct Mapped(Arc<Registered>);

impl AsRef<[u8]> for Mapped {
    fn as_ref(&self) -> &[u8] {
        &self.0.0
    }
}

impl Mapped {
    /// Stops counting these bytes as resident. They stay in the page cache.
    pub fn release(&self, range: Range<usize>) {
        let map = &self.0.0;
        let (start, end) = (range.start.min(map.len()), range.end.min(map.len()));
        // SAFETY: the mapping is shared and read-only, so a later touch finds the same bytes again.
        _ = unsafe {
            map.unchecked_advise_range(UncheckedAdvice::DontNeed, start, end.saturating_sub(start))
        };
    }
}
