//! Standard output and standard error.

use std::io::{BufWriter, ErrorKind, StdoutLock, Write};

use regscore_io::store::widen_pipe;
use regscore_io::{Error, Result};

/// Writes to standard output. A reader that has gone away is no error.
pub(super) fn print(write: impl FnOnce(&mut BufWriter<StdoutLock<'_>>) -> std::io::Result<()>) -> Result<()> {
    // So that a long report can be written while its reader is busy.
    widen_pipe(std::io::stdout());
    let mut out = BufWriter::with_capacity(1 << 16, std::io::stdout().lock());
    match write(&mut out).and_then(|()| out.flush()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => {
            Err(Error::writing(&error).in_file("standard output"))
        }
        _ => Ok(()),
    }
}

/// Writes to standard error, which has nowhere to report its own failure.
pub(super) fn tell(text: &str) {
    _ = anstream::stderr().write_all(text.as_bytes());
}
