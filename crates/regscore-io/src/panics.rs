//! Panics as errors. The format libraries trust some of what a file says about itself, so their
//! panic means a damaged file. Any other is a bug of ours, and is never blamed on the input.

use std::cell::{Cell, RefCell};
use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;

use crate::error::{Error, Result};

struct Panic {
    message: String,
    file: String,
    line: u32,
}

thread_local! {
    static CATCHING: Cell<bool> = const { Cell::new(false) };
    static CAUGHT: RefCell<Option<Panic>> = const { RefCell::new(None) };
}

/// Runs code of our own, and reports its panic as a bug.
pub fn catch_bugs<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    catch(work).unwrap_or_else(|panic| Err(bug(&panic)))
}

/// Runs a decoder, and reports a library's panic as a damaged file.
pub fn catch_damage<T>(decode: impl FnOnce() -> Result<T>) -> Result<T> {
    catch(decode).unwrap_or_else(|panic| {
        let own_folder = file!().trim_end_matches("panics.rs");
        let is_own = panic.file.starts_with(own_folder);
        Err(if is_own { bug(&panic) } else { Error::damaged("its parts don't agree with each other") })
    })
}

fn bug(Panic { message, file, line }: &Panic) -> Error {
    let file = file.rsplit_once("/src/").map_or(&**file, |(_, inner)| inner);
    Error::bug(format!("{message}, at {file}:{line}"))
}

/// Panics elsewhere in the process are reported as before.
fn catch<T>(work: impl FnOnce() -> T) -> Result<T, Panic> {
    static LISTEN: Once = Once::new();
    LISTEN.call_once(|| {
        let report = panic::take_hook();
        panic::set_hook(Box::new(move |panic| {
            if !CATCHING.get() {
                return report(panic);
            }
            let (file, line) = panic.location().map_or(("", 0), |place| (place.file(), place.line()));
            let message = panic.payload_as_str().unwrap_or("a panic").into();
            CAUGHT.set(Some(Panic { message, file: file.into(), line }));
        }));
    });
    let outer = CATCHING.replace(true);
    let outcome = panic::catch_unwind(AssertUnwindSafe(work));
    CATCHING.set(outer);
    // One that was raised on another thread has been reported there.
    outcome.map_err(|_| {
        CAUGHT.take().unwrap_or(Panic { message: "a panic".into(), file: "another thread".into(), line: 0 })
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::error::ErrorKind;

    #[test]
    fn only_a_librarys_panic_in_a_decoder_is_damage() {
        let in_library = || Ok(bytes::Bytes::new().slice(..9));
        assert!(catch_damage(in_library).unwrap_err().to_string().contains("damaged"));
        assert_eq!(catch_bugs(in_library).unwrap_err().kind(), ErrorKind::Bug);

        let own = catch_damage::<()>(|| panic!("no such slot")).unwrap_err();
        assert_eq!(own.kind(), ErrorKind::Bug);
        assert!(own.to_string().contains("no such slot, at panics.rs:"), "{own}");
    }
}
