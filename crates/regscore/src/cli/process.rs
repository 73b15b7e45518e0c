//! What only a program may do, and a library never: end the process when memory runs out, or when a
//! mapped file shrinks. Both end it with status 2 and a message.
#![allow(unsafe_code)]

use std::alloc::{GlobalAlloc, Layout};

use mimalloc::MiMalloc;
use regscore_io::Mapping;

pub(super) fn mapping() -> Mapping {
    // SAFETY: the command line has the process to itself, and handles SIGBUS nowhere else.
    unsafe { Mapping::exit_on_bus_error() }
}

/// mimalloc, which keeps freed memory where the system's gives it back and faults it in again. A
/// failed allocation ends the process as any other error does, in place of an abort.
pub struct ExitingAllocator;

#[inline(always)]
fn granted(memory: *mut u8) -> *mut u8 {
    if memory.is_null() { out_of_memory() } else { memory }
}

#[cold]
fn out_of_memory() -> ! {
    const MESSAGE: &str = "error: there is not enough memory\n  Segments (--by) and labels (--labels) are held in memory, and each thread has buffers.\n  Ask for fewer segments or threads (-j), score the data in parts with --save, or allow more memory.\n";
    // SAFETY: neither call allocates or takes a lock, and the text is static.
    unsafe {
        libc::write(2, MESSAGE.as_ptr().cast(), MESSAGE.len());
        libc::_exit(2)
    }
}

// SAFETY: each call goes to mimalloc as it came, and its result comes back unchanged or not at all.
unsafe impl GlobalAlloc for ExitingAllocator {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller keeps the same contract.
        granted(unsafe { MiMalloc.alloc(layout) })
    }

    #[inline]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: as above.
        granted(unsafe { MiMalloc.alloc_zeroed(layout) })
    }

    #[inline]
    unsafe fn realloc(&self, memory: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: as above.
        granted(unsafe { MiMalloc.realloc(memory, layout, size) })
    }

    #[inline]
    unsafe fn dealloc(&self, memory: *mut u8, layout: Layout) {
        // SAFETY: as above.
        unsafe { MiMalloc.dealloc(memory, layout) }
    }
}
