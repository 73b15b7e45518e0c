//! Object stores, HTTP and Delta tables. Requests run on threads of their own, and the scan's wait for them.

mod buckets;
mod credentials;
mod delta;
mod errors;
mod listing;
mod objects;

use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::mpsc::{Receiver, RecvTimeoutError, sync_channel};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use object_store::ObjectStore;
use tokio::runtime::{Builder, Handle, Runtime};
use tokio::sync::Semaphore;
use tokio::task::AbortHandle;

pub(super) use delta::list_local_table;
pub(super) use listing::list;

use super::Access;
use crate::error::{Error, Result};

/// Each connection has buffers of its own, so more requests than the cores can take in only cost memory.
const REQUESTS_A_THREAD: usize = 16;
const MOST_THREADS: usize = 8;

/// One run's. The threads end with it, so it works after `fork`.
pub(super) struct Cloud {
    /// `None` only while it is dropped.
    runtime: Option<Runtime>,
    handle: Handle,
    requests: Arc<Semaphore>,
    interrupt: Arc<AtomicBool>,
    is_unsigned: bool,
    /// By the URL of each one's root.
    buckets: Mutex<HashMap<String, Arc<dyn ObjectStore>>>,
}

/// Work that is under way. Dropping it abandons that.
struct Started<T> {
    outcome: Receiver<Result<T>>,
    task: AbortHandle,
    cloud: Arc<Cloud>,
}

impl Cloud {
    fn of(access: &Access) -> Result<Arc<Self>> {
        let start = || {
            let threads =
                std::thread::available_parallelism().map_or(1, |cores| cores.get().min(MOST_THREADS));
            let runtime = Builder::new_multi_thread().worker_threads(threads).enable_all().build()?;
            Ok(Arc::new(Self {
                handle: runtime.handle().clone(),
                runtime: Some(runtime),
                requests: Arc::new(Semaphore::new(REQUESTS_A_THREAD * threads.max(2))),
                interrupt: access.interrupt.clone(),
                is_unsigned: access.is_unsigned,
                buckets: Mutex::default(),
            }))
        };
        access.cloud.get_or_init(start).clone()
    }

    /// Work takes its turn in the order in which it was started.
    fn start<T: Send + 'static>(
        self: &Arc<Self>,
        work: impl Future<Output = Result<T>> + Send + 'static,
    ) -> Started<T> {
        let ((sender, outcome), requests) = (sync_channel(1), self.requests.clone());
        let task = self.handle.spawn(async move {
            let _turn = requests.acquire().await;
            _ = sender.send(work.await);
        });
        Started { outcome, task: task.abort_handle(), cloud: self.clone() }
    }
}

impl Drop for Cloud {
    fn drop(&mut self) {
        // Without waiting for a request that has stalled.
        if let Some(runtime) = self.runtime.take() {
            runtime.shutdown_background();
        }
    }
}

impl<T> Started<T> {
    fn wait(self) -> Result<T> {
        while !self.cloud.interrupt.load(Relaxed) {
            match self.outcome.recv_timeout(Duration::from_millis(50)) {
                Ok(outcome) => return outcome,
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => {
                    return Err(Error::bug("a request ended with no outcome".into()));
                }
            }
        }
        Err(Error::cancelled())
    }
}

impl<T> Drop for Started<T> {
    fn drop(&mut self) {
        self.task.abort();
    }
}
