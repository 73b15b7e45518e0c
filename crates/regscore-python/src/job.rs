//! Runs the library without the GIL, and turns the way it ended into an exception.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;
use regscore::io::ErrorKind;
use regscore::{Error, Observer};

pyo3::import_exception!(regscore._errors, RegscoreError);

/// Taking the GIL from a busy thread takes 5 ms.
const SIGNAL_INTERVAL: Duration = Duration::from_millis(100);

#[derive(Clone)]
pub struct Job(Arc<Mutex<Shared>>);

struct Shared {
    signals_checked: Instant,
    /// The first exception of a signal handler or a data source, to be raised as it is.
    raised: Option<PyErr>,
}

impl Job {
    pub fn new() -> Self {
        Self(Arc::new(Mutex::new(Shared { signals_checked: Instant::now(), raised: None })))
    }

    pub fn run<T: Send>(
        &self,
        py: Python<'_>,
        work: impl FnOnce() -> regscore::Result<T> + Send,
    ) -> PyResult<T> {
        let outcome = py.detach(|| catch_unwind(AssertUnwindSafe(work)));
        let raised = self.shared().raised.take();
        match (raised, outcome) {
            (Some(raised), _) => Err(raised),
            (None, Ok(outcome)) => outcome.map_err(|error| exception(py, &error)),
            // PyO3's own exception for a panic gets past `except Exception`.
            (None, Err(_)) => Err(PyRuntimeError::new_err("regscore has a bug; standard error says where")),
        }
    }

    /// Calls into Python from any thread of the job.
    pub fn call<T>(&self, call: impl FnOnce(Python<'_>) -> PyResult<T>) -> regscore::Result<T> {
        Python::try_attach(call).ok_or_else(Error::cancelled)?.map_err(|raised| {
            self.shared().raised.get_or_insert(raised);
            Error::cancelled()
        })
    }

    fn shared(&self) -> MutexGuard<'_, Shared> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Observer for Job {
    fn is_cancelled(&self) -> bool {
        if self.shared().signals_checked.elapsed() < SIGNAL_INTERVAL {
            return false;
        }
        let is_interrupted = self.call(|py| py.check_signals()).is_err();
        self.shared().signals_checked = Instant::now();
        is_interrupted
    }
}

pub fn exception(py: Python<'_>, error: &Error) -> PyErr {
    let reworded = py
        .import("regscore._wording")
        .and_then(|wording| wording.call_method1("with_keywords", (error.to_string(),))?.extract::<String>());
    match (reworded, error.kind()) {
        (Err(raised), _) => raised,
        (Ok(message), ErrorKind::System(kind)) => std::io::Error::new(kind, message).into(),
        (Ok(message), _) => RegscoreError::new_err(message),
    }
}
