//! Chunks are taken in order, read side by side, and their results committed in order again. So the
//! total is the same to the bit at any thread count, and of several errors the first is reported.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Condvar, Mutex, PoisonError};
use std::time::{Duration, Instant};

use regscore_io::{Columns, Error, Input, Lease, ReadOptions, Result, catch_bugs};

use super::feed::Feed;
use super::on_demand::OnDemand;
use super::task::{Progress, Reader, Task, TaskResult};
use super::{Observer, Pass, Place, Workers, lock};

/// The most chunks for each thread between being handed out and committed, which bounds the memory.
pub(super) const WINDOW_A_THREAD: usize = 4;

/// What the passes of one scan share.
pub(crate) struct Executor<'a> {
    pub workers: Workers,
    options: &'a ReadOptions,
    observer: &'a dyn Observer,
    bytes: Cell<u64>,
    rows: Cell<u64>,
}

struct Ledger<P: Pass> {
    total: P::Total,
    waiting: BTreeMap<u64, (usize, TaskResult<P>)>,
    committed: u64,
    progress: Progress,
    bytes: u64,
    rows: u64,
    error: Option<Error>,
    /// Threads that wait for a commit. Waking none costs a system call too.
    sleepers: usize,
}

struct Pipeline<'a, P: Pass> {
    reader: Reader<'a, P>,
    window: u64,
    feed: Mutex<Feed<P::Binding>>,
    ledger: Mutex<Ledger<P>>,
    progressed: Condvar,
    stopped: AtomicBool,
    /// Spent holding the feed or the ledger, which limits what more threads can gain.
    locked_nanos: AtomicU64,
}

impl<'a> Executor<'a> {
    pub fn new(workers: Workers, options: &'a ReadOptions, observer: &'a dyn Observer) -> Self {
        Self { workers, options, observer, bytes: Cell::new(0), rows: Cell::new(0) }
    }

    /// For an input that is read beside those of a pass.
    pub fn count_in(&self, bytes: u64) {
        self.bytes.set(self.bytes.get() + bytes);
    }

    /// The bytes of every pass, and the rows of the last.
    pub fn totals(&self) -> (u64, u64) {
        (self.bytes.get(), self.rows.get())
    }

    /// A pass to run beside another. It reads its inputs with `options`.
    pub fn on_demand<'p, P: Pass>(
        &self,
        pass: &'p P,
        (inputs, options): (&'p [Input], &'p ReadOptions),
        probed: Option<(usize, Columns)>,
    ) -> Result<OnDemand<'p, P>>
    where
        'a: 'p,
    {
        let reader = Reader { pass, inputs, options, observer: self.observer };
        let probed = reader.open_probed(probed)?;
        Ok(OnDemand::new(reader, probed, self.workers.threads))
    }

    /// `probed` is an input that planning has opened, by its place among `inputs`.
    pub fn run<P: Pass>(
        &self,
        pass: &P,
        inputs: &[Input],
        probed: Option<(usize, Columns)>,
        total: P::Total,
    ) -> Result<P::Total> {
        let reader = Reader { pass, inputs, options: self.options, observer: self.observer };
        let mut feed = Feed::new(reader.open_probed(probed)?, self.workers.threads);
        let is_worth_sharing = feed.has_several(&reader);
        let ledger = Ledger {
            total,
            waiting: BTreeMap::new(),
            committed: 0,
            progress: Progress::default(),
            bytes: 0,
            rows: 0,
            error: None,
            sleepers: 0,
        };
        let pipeline = Pipeline {
            reader,
            window: (WINDOW_A_THREAD * self.workers.threads) as u64,
            feed: Mutex::new(feed),
            ledger: Mutex::new(ledger),
            progressed: Condvar::new(),
            stopped: AtomicBool::new(false),
            locked_nanos: AtomicU64::new(0),
        };

        let started = Instant::now();
        self.workers.run(is_worth_sharing, || pipeline.work(true), || pipeline.work(false))?;
        let locked = Duration::from_nanos(pipeline.locked_nanos.into_inner());
        self.observer
            .settled(format_args!("a pass took {:.1?}, and held a lock for {locked:.1?}", started.elapsed()));

        let ledger = pipeline.ledger.into_inner().unwrap_or_else(PoisonError::into_inner);
        self.bytes.set(self.bytes.get() + ledger.bytes);
        self.rows.set(ledger.rows);
        ledger.error.map_or(Ok(ledger.total), Err)
    }
}

impl<P: Pass> Pipeline<'_, P> {
    fn work(&self, is_caller: bool) {
        let mut spent = None;
        let worked = catch_bugs(|| {
            while let Some(task) = self.next_task(is_caller) {
                let (number, input) = (task.number, task.input);
                let result = catch_bugs(|| self.reader.perform(task, &mut spent, || self.go_on(is_caller)));
                self.commit(number, input, result)?;
                self.reader.pass.after_commit()?;
            }
            Ok(())
        });
        if let Err(error) = worked {
            self.stop(error);
        }
        if is_caller {
            // Only this thread may ask the observer, so it keeps asking until the others are done.
            let issued = lock(&self.feed).issued;
            self.wait_for(issued, true);
        }
    }

    fn timed<T>(&self, under_lock: impl FnOnce() -> T) -> T {
        let (started, outcome) = (Instant::now(), under_lock());
        self.locked_nanos.fetch_add(started.elapsed().as_nanos() as u64, Relaxed);
        outcome
    }

    fn next_task(&self, is_caller: bool) -> Option<Task<P::Binding>> {
        let (task, leases) = {
            let mut feed = lock(&self.feed);
            if self.stopped.load(Relaxed) { None } else { self.timed(|| feed.next(&self.reader)) }
        }?;
        leases.iter().for_each(Lease::start);
        self.wait_for((task.number + 1).saturating_sub(self.window), is_caller).then_some(task)
    }

    /// Waits until this many chunks are committed; false if the run stopped first.
    fn wait_for(&self, committed: u64, is_caller: bool) -> bool {
        while self.go_on(is_caller).is_ok() {
            let is_behind = |ledger: &mut Ledger<P>| ledger.committed < committed && ledger.error.is_none();
            let mut ledger = lock(&self.ledger);
            ledger.sleepers += 1;
            let waited = self.progressed.wait_timeout_while(ledger, Duration::from_millis(50), is_behind);
            let mut ledger = waited.unwrap_or_else(PoisonError::into_inner).0;
            ledger.sleepers -= 1;
            if ledger.committed >= committed {
                return true;
            }
        }
        false
    }

    fn go_on(&self, is_caller: bool) -> Result<()> {
        if is_caller && self.reader.observer.is_cancelled() {
            self.stop(Error::cancelled());
        }
        if self.stopped.load(Relaxed) { Err(Error::cancelled()) } else { Ok(()) }
    }

    fn stop(&self, error: Error) {
        lock(&self.ledger).error.get_or_insert(error);
        self.stopped.store(true, Relaxed);
        self.progressed.notify_all();
    }

    fn commit(&self, number: u64, input: usize, result: TaskResult<P>) -> Result<()> {
        let ledger = &mut *lock(&self.ledger);
        ledger.waiting.insert(number, (input, result));
        while let Some((input, result)) = ledger.waiting.remove(&ledger.committed) {
            self.timed(|| self.commit_next(ledger, input, result))
                .map_err(|error| self.reader.blame(input, error))?;
            ledger.committed += 1;
        }
        if ledger.sleepers > 0 {
            self.progressed.notify_all();
        }
        Ok(())
    }

    fn commit_next(&self, ledger: &mut Ledger<P>, input: usize, result: TaskResult<P>) -> Result<()> {
        let Progress { rows, lines, .. } = ledger.progress.enter(input);
        let Some(done) = result.map_err(|error| error.after(rows, lines))? else { return Ok(()) };
        ledger.progress.advance(done.rows, done.lines);
        ledger.rows += done.rows;
        ledger.bytes += done.bytes;
        self.reader.pass.commit(&mut ledger.total, done.partial, &Place { rows_before: rows, ..done.place })
    }
}
