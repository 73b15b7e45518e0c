use std::cell::OnceCell;
use std::num::NonZeroUsize;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use rayon::{ThreadPool, ThreadPoolBuilder};
use regscore_core::{Opt, say};
use regscore_io::{Error, Result};

const MOST_THREADS: usize = 1024;

/// The calling thread and a pool beside it, started only if there is work for it. The pool is the
/// scan's own, since rayon's global one hangs after `fork`.
pub(crate) struct Workers {
    pub threads: usize,
    pool: OnceCell<ThreadPool>,
}

impl Workers {
    pub fn new(threads: Option<NonZeroUsize>) -> Self {
        let threads = threads.or_else(|| std::thread::available_parallelism().ok());
        Self { threads: threads.map_or(1, |threads| threads.get().min(MOST_THREADS)), pool: OnceCell::new() }
    }

    /// Runs `own` here and, if the work is worth sharing, `other` on each of the other threads.
    pub fn run(&self, is_worth_sharing: bool, own: impl FnOnce(), other: impl Fn() + Sync) -> Result<()> {
        if !is_worth_sharing || self.threads == 1 {
            own();
            return Ok(());
        }
        let pool =
            match self.pool.get() {
                Some(pool) => pool,
                None => {
                    let pool = ThreadPoolBuilder::new().num_threads(self.threads - 1).build();
                    let pool =
                        pool.map_err(|error| {
                            Error::new(format!("could not start {} threads: {error}", self.threads))
                                .hint(say!("Ask for fewer with ", Opt::Threads, "."))
                        })?;
                    self.pool.get_or_init(|| pool)
                }
            };
        pool.in_place_scope(|scope| {
            scope.spawn_broadcast(|_, _| other());
            own();
        });
        Ok(())
    }

    /// Calls `work` once with each index below `count`, on any thread and in any order.
    pub fn for_each(&self, count: usize, is_worth_sharing: bool, work: impl Fn(usize) + Sync) -> Result<()> {
        let next = AtomicUsize::new(0);
        let take = || {
            std::iter::repeat_with(|| next.fetch_add(1, Relaxed))
                .take_while(|&index| index < count)
                .for_each(&work)
        };
        self.run(is_worth_sharing, take, take)
    }
}
