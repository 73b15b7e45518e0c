//! Runs the library without the GIL, and turns the way it ended into an exception.

use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::mpsc::{RecvTimeoutError, Sender, channel};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;
use regscore::io::store::is_url;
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
    /// Set along with that.
    interrupt: Arc<AtomicBool>,
    /// Whether Python code is to yield rows. It may be tied to its thread, as a SQLite cursor is.
    serves_jobs: bool,
    /// To the calling thread, while it serves them.
    jobs: Option<Sender<Box<dyn FnOnce() + Send>>>,
}

impl Call {
    pub fn new() -> Self {
        Self(Arc::new(Mutex::new(Shared {
            signals_checked: Instant::now(),
            raised: None,
            interrupt: Arc::default(),
            serves_jobs: false,
            jobs: None,
        })))
    }

    pub fn run<T: Send>(
        &self,
        py: Python<'_>,
        work: impl FnOnce() -> regscore::Result<T> + Send,
    ) -> PyResult<T> {
        // PyO3's own exception for a panic would get past `except Exception`.
        let serves_jobs = self.shared().serves_jobs;
        let outcome = py.detach(|| if serves_jobs { self.serve_jobs_of(work) } else { catch_bugs(work) });
        match self.shared().raised.take() {
            Some(raised) => Err(raised),
            None => outcome.map_err(|error| exception(&error)),
        }
    }

    /// Calls into Python from any thread of the call.
    pub fn python<T>(&self, work: impl FnOnce(Python<'_>) -> PyResult<T>) -> regscore::Result<T> {
        Python::try_attach(work).ok_or_else(Error::cancelled)?.map_err(|raised| {
            let mut shared = self.shared();
            shared.raised.get_or_insert(raised);
            shared.interrupt.store(true, Relaxed);
            Error::cancelled()
        })
    }

    /// As [`Self::python`], but on the thread that made the call.
    pub fn on_calling_thread<T: Send + 'static>(
        &self,
        work: impl Fn(Python<'_>) -> PyResult<T> + Send + Sync + 'static,
    ) -> impl Fn() -> regscore::Result<T> + Send + 'static {
        let (call, work) = (self.clone(), Arc::new(work));
        move || {
            let jobs = call.shared().jobs.clone();
            let Some(jobs) = jobs else { return call.python(&*work) };
            let (call, work, (answer, answered)) = (call.clone(), work.clone(), channel());
            let job = move || _ = answer.send(call.python(|py| py.check_signals().and_then(|()| work(py))));
            jobs.send(Box::new(job)).map_err(|_| Error::cancelled())?;
            answered.recv().map_err(|_| Error::cancelled())?
        }
    }

    /// Call before [`Self::run`], for [`Self::on_calling_thread`] to be that.
    pub fn keep_calling_thread_free(&self) {
        self.shared().serves_jobs = true;
    }

    /// A wait for a store can be long, and only the calling thread hears of Ctrl-C.
    pub fn may_wait_for(&self, path: &Path) {
        if is_url(path) {
            self.keep_calling_thread_free();
        }
    }

    pub fn interrupt(&self) -> Arc<AtomicBool> {
        self.shared().interrupt.clone()
    }

    fn serve_jobs_of<T: Send>(
        &self,
        work: impl FnOnce() -> regscore::Result<T> + Send,
    ) -> regscore::Result<T> {
        let (sender, jobs) = channel();
        self.shared().jobs = Some(sender);
        std::thread::scope(|scope| {
            let scan = scope.spawn(|| {
                let outcome = catch_bugs(work);
                self.shared().jobs = None;
                outcome
            });
            loop {
                match jobs.recv_timeout(SIGNAL_INTERVAL) {
                    Ok(job) => job(),
                    Err(RecvTimeoutError::Timeout) => _ = self.python(|py| py.check_signals()),
                    Err(RecvTimeoutError::Disconnected) => break,
                }
            }
            scan.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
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
        let is_interrupted = self.python(|py| py.check_signals()).is_err() || self.shared().raised.is_some();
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
