//! What to undo on Ctrl-C. Where there is nothing, the signal is left to end the process by itself.

use std::sync::{Mutex, Once, PoisonError};

type Cleanup = Box<dyn FnOnce() + Send>;

static CLEANUPS: Mutex<Vec<Cleanup>> = Mutex::new(Vec::new());

/// From now on an interrupt runs `cleanup`, and then ends the process as a shell expects.
pub(super) fn on_interrupt(cleanup: impl FnOnce() + Send + 'static) {
    static LISTEN: Once = Once::new();
    let cleanups = || CLEANUPS.lock().unwrap_or_else(PoisonError::into_inner);
    cleanups().push(Box::new(cleanup));
    LISTEN.call_once(|| {
        _ = ctrlc::set_handler(move || {
            // Held to the end, so that no other thread reports what the cleanup broke.
            let _quiet = std::io::stderr().lock();
            cleanups().drain(..).for_each(|cleanup| cleanup());
            std::process::exit(130);
        });
    });
}
