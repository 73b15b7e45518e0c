//! Chunks are taken in order, read side by side, and their results committed in order again. So the
//! total is the same to the bit at any thread count, and of several errors the first is reported.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use regscore_io::{Batch, Chunk, Columns, Layout, Origin, ReadOptions, Selection, Source, catch_damage};

use super::{Observer, Workers};
use crate::{Error, Input, Result};

/// A file this small is opened by the thread that reads it, so that opening many is not serial.
const SMALL_FILE_BYTES: u64 = 1 << 22;

/// What to make of the rows.
pub(super) trait Job: Sync {
    type Binding: Send + Sync;
    /// The work on one chunk, under way and then done.
    type Fold;
    type Partial: Send;
    type Total: Send;

    fn bind(&self, input: usize, columns: &Columns<'_>) -> Result<(Selection, Self::Binding)>;
    fn start(&self, binding: &Self::Binding) -> Self::Fold;
    fn take(&self, fold: &mut Self::Fold, batch: &Batch, origin: &dyn Origin) -> Result<()>;
    /// The batch has no rows now, but still has the texts of its keys.
    fn finish(&self, fold: Self::Fold, batch: &Batch) -> Result<Self::Partial>;
    /// In chunk order, and under a lock, so it should be quick.
    fn commit(&self, total: &mut Self::Total, partial: Self::Partial, place: &Place) -> Result<()>;
    /// For work that a commit has queued. Called after each chunk, with no lock held.
    fn after_commit(&self) -> Result<()> {
        Ok(())
    }
}

/// Where a chunk came from.
#[derive(Clone, Copy, Default)]
pub(super) struct Place {
    pub input: usize,
    pub rows_before: u64,
    pub opening_hash: u64,
    pub fetches: bool,
}

struct Bound<B> {
    binding: B,
    layout: Arc<Layout>,
    place: Place,
}

pub(super) struct Opened<B>(Source, Arc<Bound<B>>);

impl<B> Opened<B> {
    pub fn new(
        inputs: &[Input],
        input: usize,
        options: &ReadOptions,
        mut bind: impl FnMut(&Columns<'_>) -> Result<(Selection, B)>,
    ) -> Result<Option<Self>> {
        let mut binding = None;
        let source = regscore_io::open(&inputs[input], options, &mut |columns| {
            let (selection, bound) = bind(columns)?;
            binding = Some(bound);
            Ok(selection)
        })?;
        Ok(source.zip(binding).map(|(source, binding)| {
            let place = Place {
                input,
                rows_before: 0,
                opening_hash: source.opening_hash(),
                fetches: source.fetches(),
            };
            let layout = source.layout().clone();
            Self(source, Arc::new(Bound { binding, layout, place }))
        }))
    }
}

enum Work<B> {
    SmallFile,
    Chunk(Chunk, Arc<Bound<B>>),
    Failed(Error),
}

struct Task<B> {
    number: u64,
    input: usize,
    work: Work<B>,
}

struct Done<P> {
    partial: P,
    place: Place,
    rows: u64,
    lines: u64,
    bytes: u64,
}

/// `None` for an empty part.
type Outcome<J> = Result<Option<Done<<J as Job>::Partial>>>;

/// The tasks that have not been handed out.
struct Feed<B> {
    open: Option<Opened<B>>,
    next_input: usize,
    issued: u64,
    /// Taken early, to see whether there is work for a second thread.
    ahead: Vec<Task<B>>,
}

struct Ledger<J: Job> {
    total: J::Total,
    waiting: BTreeMap<u64, (usize, Outcome<J>)>,
    committed: u64,
    /// The input being committed, and its rows and lines so far.
    position: (usize, u64, u64),
    bytes: u64,
    rows: u64,
    error: Option<Error>,
}

/// What the passes of one scan share.
pub(super) struct Run<'a> {
    pub workers: Workers,
    options: &'a ReadOptions,
    observer: &'a dyn Observer,
    bytes: Cell<u64>,
    rows: Cell<u64>,
}

struct Pipeline<'a, J: Job> {
    job: &'a J,
    inputs: &'a [Input],
    options: &'a ReadOptions,
    observer: &'a dyn Observer,
    /// The most chunks between being handed out and committed, which bounds the memory.
    window: u64,
    feed: Mutex<Feed<J::Binding>>,
    ledger: Mutex<Ledger<J>>,
    progressed: Condvar,
    stopped: AtomicBool,
}

pub(super) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl<'a> Run<'a> {
    pub fn new(workers: Workers, options: &'a ReadOptions, observer: &'a dyn Observer) -> Self {
        Self { workers, options, observer, bytes: Cell::new(0), rows: Cell::new(0) }
    }

    /// The bytes of every pass, and the rows of the last.
    pub fn totals(&self) -> (u64, u64) {
        (self.bytes.get(), self.rows.get())
    }

    /// `first` is the first input that has columns, which planning had to open.
    pub fn drive<J: Job>(
        &self,
        job: &J,
        inputs: &[Input],
        first: Opened<J::Binding>,
        total: J::Total,
    ) -> Result<J::Total> {
        let pipeline = Pipeline {
            job,
            inputs,
            options: self.options,
            observer: self.observer,
            window: 4 * self.workers.threads as u64,
            feed: Mutex::new(Feed {
                next_input: first.1.place.input + 1,
                open: Some(first),
                issued: 0,
                ahead: Vec::new(),
            }),
            ledger: Mutex::new(Ledger {
                total,
                waiting: BTreeMap::new(),
                committed: 0,
                position: (0, 0, 0),
                bytes: 0,
                rows: 0,
                error: None,
            }),
            progressed: Condvar::new(),
            stopped: AtomicBool::new(false),
        };
        let mut ahead: Vec<_> =
            std::iter::from_fn(|| pipeline.issue(&mut lock(&pipeline.feed))).take(2).collect();
        let is_worth_sharing = ahead.len() > 1;
        ahead.reverse();
        lock(&pipeline.feed).ahead = ahead;
        self.workers.run(is_worth_sharing, || pipeline.work(true), || pipeline.work(false))?;
        let ledger = pipeline.ledger.into_inner().unwrap_or_else(PoisonError::into_inner);
        self.bytes.set(self.bytes.get() + ledger.bytes);
        self.rows.set(ledger.rows);
        ledger.error.map_or(Ok(ledger.total), Err)
    }
}

impl<J: Job> Pipeline<'_, J> {
    fn work(&self, is_caller: bool) {
        while let Some(task) = self.next_task(is_caller) {
            let outcome = catch_damage(|| self.perform(task.input, task.work, is_caller));
            if let Err(error) = catch_damage(|| {
                self.commit(task.number, task.input, outcome).and_then(|()| self.job.after_commit())
            }) {
                self.stop(error);
            }
        }
        if is_caller {
            // Only this thread may ask the observer, so it keeps asking until the others are done.
            let issued = lock(&self.feed).issued;
            self.wait_for(issued, true);
        }
    }

    fn next_task(&self, is_caller: bool) -> Option<Task<J::Binding>> {
        let task = {
            let mut feed = lock(&self.feed);
            if self.stopped.load(Relaxed) { None } else { feed.ahead.pop().or_else(|| self.issue(&mut feed)) }
        }?;
        self.wait_for((task.number + 1).saturating_sub(self.window), is_caller).then_some(task)
    }

    /// Waits until this many chunks are committed; false if the run stopped first.
    fn wait_for(&self, committed: u64, is_caller: bool) -> bool {
        while self.go_on(is_caller).is_ok() {
            let is_behind = |ledger: &mut Ledger<J>| ledger.committed < committed && ledger.error.is_none();
            let waited =
                self.progressed.wait_timeout_while(lock(&self.ledger), Duration::from_millis(50), is_behind);
            if waited.unwrap_or_else(PoisonError::into_inner).0.committed >= committed {
                return true;
            }
        }
        false
    }

    fn go_on(&self, is_caller: bool) -> Result<()> {
        if is_caller && self.observer.is_cancelled() {
            self.stop(Error::cancelled());
        }
        if self.stopped.load(Relaxed) { Err(Error::cancelled()) } else { Ok(()) }
    }

    fn stop(&self, error: Error) {
        lock(&self.ledger).error.get_or_insert(error);
        self.stopped.store(true, Relaxed);
        self.progressed.notify_all();
    }

    fn open(&self, input: usize) -> Result<Option<Opened<J::Binding>>> {
        Opened::new(self.inputs, input, self.options, |columns| self.job.bind(input, columns))
    }

    fn issue(&self, feed: &mut Feed<J::Binding>) -> Option<Task<J::Binding>> {
        let work = loop {
            if let Some(Opened(source, bound)) = &mut feed.open {
                match source.next() {
                    Some(chunk) => {
                        break chunk.map_or_else(Work::Failed, |chunk| Work::Chunk(chunk, bound.clone()));
                    }
                    None => feed.open = None,
                }
            }
            let input = self.inputs.get(feed.next_input)?;
            feed.next_input += 1;
            if input.size().is_some_and(|size| size <= SMALL_FILE_BYTES) {
                break Work::SmallFile;
            }
            match self.open(feed.next_input - 1) {
                Ok(opened) => feed.open = opened,
                Err(error) => break Work::Failed(error),
            }
        };
        let task = Task { number: feed.issued, input: feed.next_input - 1, work };
        feed.issued += 1;
        if matches!(task.work, Work::Failed(_)) {
            (feed.open, feed.next_input) = (None, self.inputs.len());
        }
        Some(task)
    }

    fn perform(&self, input: usize, work: Work<J::Binding>, is_caller: bool) -> Outcome<J> {
        match work {
            Work::Failed(error) => Err(error),
            Work::Chunk(chunk, bound) => self.read(std::iter::once(Ok(chunk)), &bound, is_caller).map(Some),
            Work::SmallFile => self
                .open(input)?
                .map(|Opened(source, bound)| self.read(source, &bound, is_caller))
                .transpose(),
        }
    }

    fn read(
        &self,
        chunks: impl Iterator<Item = Result<Chunk>>,
        bound: &Bound<J::Binding>,
        is_caller: bool,
    ) -> Result<Done<J::Partial>> {
        let (mut batch, mut fold, mut bytes) = (bound.layout.batch(), self.job.start(&bound.binding), 0);
        for chunk in chunks {
            let chunk = chunk?;
            bytes += chunk.bytes();
            chunk.read(&mut batch, &mut |batch, origin| {
                self.go_on(is_caller).and_then(|()| self.job.take(&mut fold, batch, origin))
            })?;
        }
        self.observer.advance(bytes);
        Ok(Done {
            partial: self.job.finish(fold, &batch)?,
            place: bound.place,
            rows: batch.rows_before(),
            lines: batch.lines_before(),
            bytes,
        })
    }

    fn commit(&self, number: u64, input: usize, outcome: Outcome<J>) -> Result<()> {
        let ledger = &mut *lock(&self.ledger);
        ledger.waiting.insert(number, (input, outcome));
        while let Some((input, outcome)) = ledger.waiting.remove(&ledger.committed) {
            let (_, rows, lines) =
                Some(ledger.position).filter(|position| position.0 == input).unwrap_or_default();
            let committed = outcome.map_err(|error| error.after(rows, lines)).and_then(|done| {
                let Some(done) = done else { return Ok(()) };
                ledger.position = (input, rows + done.rows, lines + done.lines);
                (ledger.rows, ledger.bytes) = (ledger.rows + done.rows, ledger.bytes + done.bytes);
                self.job.commit(&mut ledger.total, done.partial, &Place { rows_before: rows, ..done.place })
            });
            // What looks like damage in a file that has changed is the change.
            committed.map_err(|error| {
                self.inputs[input].check_unchanged().err().unwrap_or(error).in_file(self.inputs[input].name())
            })?;
            ledger.committed += 1;
        }
        self.progressed.notify_all();
        Ok(())
    }
}
