//! Runs the library without the GIL, and turns the way it ended into an exception.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;
use regscore::io::{ErrorKind, catch_bugs};
use regscore::{Error, Observer};

use crate::keywords::Keywords;

pyo3::import_exception!(regscore._errors, RegscoreError);

/// Taking the GIL from a busy thread takes 5 ms.
const SIGNAL_INTERVAL: Duration = Duration::from_millis(100);

/// One call from Python into the library.
#[derive(Clone)]
pub struct Call(Arc<Mutex<Shared>>);

struct Shared {
    signals_checked: Instant,
    /// The first exception of a signal handler or a data source, to be raised as it is.
    raised: Option<PyErr>,
}

impl Call {
    pub fn new() -> Self {
        Self(Arc::new(Mutex::new(Shared { signals_checked: Instant::now(), raised: None })))
    }

    pub fn run<T: Send>(
        &self,
        py: Python<'_>,
        work: impl FnOnce() -> regscore::Result<T> + Send,
    ) -> PyResult<T> {
        // PyO3's own exception for a panic would get past `except Exception`.
        let outcome = py.detach(|| catch_bugs(work));
        match self.shared().raised.take() {
            Some(raised) => Err(raised),
            None => outcome.map_err(|error| exception(&error)),
        }
    }

    /// Calls into Python from any thread of the call.
    pub fn python<T>(&self, work: impl FnOnce(Python<'_>) -> PyResult<T>) -> regscore::Result<T> {
        Python::try_attach(work).ok_or_else(Error::cancelled)?.map_err(|raised| {
            self.shared().raised.get_or_insert(raised);
            Error::cancelled()
        })
    }

    fn shared(&self) -> MutexGuard<'_, Shared> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Observer for Call {
    fn is_cancelled(&self) -> bool {
        if self.shared().signals_checked.elapsed() < SIGNAL_INTERVAL {
            return false;
        }
        let is_interrupted = self.python(|py| py.check_signals()).is_err();
        self.shared().signals_checked = Instant::now();
        is_interrupted
    }
}

pub fn exception(error: &Error) -> PyErr {
    let message = error.spelled(&Keywords);
    match error.kind() {
        ErrorKind::System(kind) => std::io::Error::new(kind, message).into(),
        ErrorKind::Bug => PyRuntimeError::new_err(message),
        _ => RegscoreError::new_err(message),
    }
}
