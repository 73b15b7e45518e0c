//! Chunks are taken in order, read side by side, and their results committed in order again. So the
//! total is the same to the bit at any thread count, and of several errors the first is reported.

use std::cell::Cell;
use std::collections::{BTreeMap, VecDeque};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::time::Duration;

use regscore_io::{
    Batch, BatchMaker, Chunk, Columns, Error, Input, Origin, ReadOptions, Result, Selection, Source,
    catch_bugs, probe,
};

use super::{Observer, Workers, lock};

/// A file this small is opened by the thread that reads it, so that opening many is not serial.
const SMALL_FILE_BYTES: u64 = 1 << 22;
/// The most chunks for each thread between being handed out and committed, which bounds the memory.
pub(super) const WINDOW_A_THREAD: usize = 4;

/// What one pass over some inputs makes of their rows.
pub(crate) trait Pass: Sync {
    /// What is particular to one input.
    type Binding: Send + Sync;
    /// The work on one chunk, under way and then done.
    type Fold;
    type Partial: Send;
    type Total: Send;

    /// It may be tried on several lines that could be the header, so it must have no effects.
    fn bind(&self, input: usize, columns: &Columns) -> Result<(Selection, Self::Binding)>;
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
#[derive(Clone, Copy)]
pub(crate) struct Place {
    pub input: usize,
    pub rows_before: u64,
    pub opening_hash: u64,
    pub fetches: bool,
}

/// What the passes of one scan share.
pub(crate) struct Executor<'a> {
    pub workers: Workers,
    options: &'a ReadOptions,
    observer: &'a dyn Observer,
    bytes: Cell<u64>,
    rows: Cell<u64>,
}

/// What the chunks of one input share.
struct BoundInput<B> {
    binding: B,
    batches: BatchMaker,
    place: Place,
}

struct OpenInput<B>(Source, Arc<BoundInput<B>>);

enum Work<B> {
    SmallFile,
    Chunk(Chunk, Arc<BoundInput<B>>),
    Failed(Error),
}

struct Task<B> {
    number: u64,
    input: usize,
    work: Work<B>,
}

struct Worker {
    is_caller: bool,
    /// The batch of its last chunk.
    spent: Option<Batch>,
}

struct Done<P> {
    partial: P,
    place: Place,
    rows: u64,
    lines: u64,
    bytes: u64,
}

/// `None` for an empty part.
type TaskResult<P> = Result<Option<Done<<P as Pass>::Partial>>>;

/// The tasks that have not been handed out.
struct Feed<B> {
    open: Option<OpenInput<B>>,
    /// The input that planning looked at, until its turn comes.
    probed: Option<OpenInput<B>>,
    next_input: usize,
    issued: u64,
    /// Taken early, to see whether there is work for a second thread.
    ahead: VecDeque<Task<B>>,
}

/// How far into an input the commits have come.
#[derive(Clone, Copy, Default)]
struct Committed {
    input: usize,
    rows: u64,
    lines: u64,
}

struct Ledger<P: Pass> {
    total: P::Total,
    waiting: BTreeMap<u64, (usize, TaskResult<P>)>,
    committed: u64,
    position: Committed,
    bytes: u64,
    rows: u64,
    error: Option<Error>,
    /// Threads that wait for a commit. Waking none costs a system call too.
    sleepers: usize,
}

struct Pipeline<'a, P: Pass> {
    pass: &'a P,
    inputs: &'a [Input],
    options: &'a ReadOptions,
    observer: &'a dyn Observer,
    window: u64,
    feed: Mutex<Feed<P::Binding>>,
    ledger: Mutex<Ledger<P>>,
    progressed: Condvar,
    stopped: AtomicBool,
}

impl<'a> Executor<'a> {
    pub fn new(workers: Workers, options: &'a ReadOptions, observer: &'a dyn Observer) -> Self {
        Self { workers, options, observer, bytes: Cell::new(0), rows: Cell::new(0) }
    }

    /// The bytes of every pass, and the rows of the last.
    pub fn totals(&self) -> (u64, u64) {
        (self.bytes.get(), self.rows.get())
    }

    /// `probed` is an input that planning has opened, by its place among `inputs`. A pipe can't be
    /// opened again.
    pub fn run<P: Pass>(
        &self,
        pass: &P,
        inputs: &[Input],
        probed: (usize, Columns),
        total: P::Total,
    ) -> Result<P::Total> {
        let feed = Feed { open: None, probed: None, next_input: 0, issued: 0, ahead: VecDeque::new() };
        let ledger = Ledger {
            total,
            waiting: BTreeMap::new(),
            committed: 0,
            position: Committed::default(),
            bytes: 0,
            rows: 0,
            error: None,
            sleepers: 0,
        };
        let pipeline = Pipeline {
            pass,
            inputs,
            options: self.options,
            observer: self.observer,
            window: (WINDOW_A_THREAD * self.workers.threads) as u64,
            feed: Mutex::new(feed),
            ledger: Mutex::new(ledger),
            progressed: Condvar::new(),
            stopped: AtomicBool::new(false),
        };
        let is_worth_sharing = {
            let ((input, columns), feed) = (probed, &mut *lock(&pipeline.feed));
            let bound = pass.bind(input, &columns).map_err(|error| error.in_file(inputs[input].name()))?;
            feed.probed = Some(pipeline.open_bound(input, columns, bound)?);
            feed.ahead = std::iter::from_fn(|| pipeline.issue(feed)).take(2).collect();
            feed.ahead.len() > 1
        };
        self.workers.run(is_worth_sharing, || pipeline.work(true), || pipeline.work(false))?;

        let ledger = pipeline.ledger.into_inner().unwrap_or_else(PoisonError::into_inner);
        self.bytes.set(self.bytes.get() + ledger.bytes);
        self.rows.set(ledger.rows);
        ledger.error.map_or(Ok(ledger.total), Err)
    }
}

impl<P: Pass> Pipeline<'_, P> {
    fn work(&self, is_caller: bool) {
        let mut worker = Worker { is_caller, spent: None };
        let worked = catch_bugs(|| {
            while let Some(task) = self.next_task(is_caller) {
                let result = catch_bugs(|| self.perform(task.input, task.work, &mut worker));
                self.commit(task.number, task.input, result)?;
                self.pass.after_commit()?;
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

    fn next_task(&self, is_caller: bool) -> Option<Task<P::Binding>> {
        let task = {
            let mut feed = lock(&self.feed);
            if self.stopped.load(Relaxed) {
                None
            } else {
                feed.ahead.pop_front().or_else(|| self.issue(&mut feed))
            }
        }?;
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

    fn open(&self, input: usize) -> Result<Option<OpenInput<P::Binding>>> {
        let Some(headers) = probe(&self.inputs[input], self.options)? else { return Ok(None) };
        let (columns, bound) = headers.settle(|columns| self.pass.bind(input, columns))?;
        self.open_bound(input, columns, bound).map(Some)
    }

    fn open_bound(
        &self,
        input: usize,
        columns: Columns,
        (selection, binding): (Selection, P::Binding),
    ) -> Result<OpenInput<P::Binding>> {
        let source = columns.open(&selection)?;
        self.observer.settled(format_args!("{}: {}", self.inputs[input].name(), source.description()));
        let place =
            Place { input, rows_before: 0, opening_hash: source.opening_hash(), fetches: source.fetches() };
        let reading = BoundInput { binding, batches: source.batch_maker(), place };
        Ok(OpenInput(source, Arc::new(reading)))
    }

    fn issue(&self, feed: &mut Feed<P::Binding>) -> Option<Task<P::Binding>> {
        let work = loop {
            if let Some(OpenInput(source, reading)) = &mut feed.open {
                match source.next() {
                    Some(Ok(chunk)) => break Work::Chunk(chunk, reading.clone()),
                    Some(Err(error)) => break Work::Failed(error),
                    None => feed.open = None,
                }
            }
            let index = feed.next_input;
            let size = self.inputs.get(index)?.size();
            feed.next_input += 1;
            match (&feed.probed, size) {
                (Some(probed), _) if probed.1.place.input == index => feed.open = feed.probed.take(),
                // Planning went past this pipe, so it was empty.
                (Some(_), None) => {}
                (_, Some(..=SMALL_FILE_BYTES)) => break Work::SmallFile,
                _ => match self.open(index) {
                    Ok(open) => feed.open = open,
                    Err(error) => break Work::Failed(error),
                },
            }
        };
        let task = Task { number: feed.issued, input: feed.next_input - 1, work };
        feed.issued += 1;
        if matches!(task.work, Work::Failed(_)) {
            (feed.open, feed.next_input) = (None, self.inputs.len());
        }
        Some(task)
    }

    fn perform(&self, input: usize, work: Work<P::Binding>, worker: &mut Worker) -> TaskResult<P> {
        match work {
            Work::Failed(error) => Err(error),
            Work::Chunk(chunk, reading) => self.read([Ok(chunk)], &reading, worker).map(Some),
            Work::SmallFile => match self.open(input)? {
                Some(OpenInput(source, reading)) => self.read(source, &reading, worker).map(Some),
                None => Ok(None),
            },
        }
    }

    fn read(
        &self,
        chunks: impl IntoIterator<Item = Result<Chunk>>,
        reading: &BoundInput<P::Binding>,
        worker: &mut Worker,
    ) -> Result<Done<P::Partial>> {
        let (mut batch, mut fold, mut bytes) =
            (reading.batches.batch(), self.pass.start(&reading.binding), 0);
        if let Some(spent) = worker.spent.take() {
            batch.reuse(spent);
        }
        for chunk in chunks {
            let chunk = chunk?;
            bytes += chunk.bytes();
            chunk.read(&mut batch, &mut |batch, origin| {
                self.go_on(worker.is_caller)?;
                self.pass.take(&mut fold, batch, origin)
            })?;
        }
        self.observer.advance(bytes);
        let partial = self.pass.finish(fold, &batch)?;
        let (rows, lines) = (batch.rows_before(), batch.lines_before());
        worker.spent = Some(batch);
        Ok(Done { partial, place: reading.place, rows, lines, bytes })
    }

    fn commit(&self, number: u64, input: usize, result: TaskResult<P>) -> Result<()> {
        let ledger = &mut *lock(&self.ledger);
        ledger.waiting.insert(number, (input, result));
        while let Some((input, result)) = ledger.waiting.remove(&ledger.committed) {
            if ledger.position.input != input {
                ledger.position = Committed { input, rows: 0, lines: 0 };
            }
            if let Err(error) = self.commit_next(ledger, result) {
                // What looks like damage in a file that has changed is the change.
                let input = &self.inputs[input];
                return Err(input.check_unchanged().err().unwrap_or(error).in_file(input.name()));
            }
            ledger.committed += 1;
        }
        if ledger.sleepers > 0 {
            self.progressed.notify_all();
        }
        Ok(())
    }

    fn commit_next(&self, ledger: &mut Ledger<P>, result: TaskResult<P>) -> Result<()> {
        let Committed { input, rows, lines } = ledger.position;
        let Some(done) = result.map_err(|error| error.after(rows, lines))? else { return Ok(()) };
        ledger.position = Committed { input, rows: rows + done.rows, lines: lines + done.lines };
        ledger.rows += done.rows;
        ledger.bytes += done.bytes;
        self.pass.commit(&mut ledger.total, done.partial, &Place { rows_before: rows, ..done.place })
    }
}
