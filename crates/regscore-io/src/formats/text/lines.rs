//! Lines and records, in any text.

use crate::error::Error;

pub const MAX_RECORD_BYTES: usize = 64 << 20;

/// A line ends at `\n`, or at a `\r` that no `\n` follows.
pub(super) fn count_lines(text: &[u8]) -> u64 {
    memchr::memchr2_iter(b'\n', b'\r', text)
        .filter(|&at| text[at] == b'\n' || text.get(at + 1) != Some(&b'\n'))
        .count() as u64
}

pub(super) fn record_too_long() -> Error {
    Error::new(format!("a record runs past the limit of {} MiB", MAX_RECORD_BYTES >> 20))
        .hint("Look there for a quote that never closes, or for missing line ends.")
}
