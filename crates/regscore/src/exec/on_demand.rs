//! A pass that runs beside another: whichever thread needs some of its rows reads them.

use std::collections::{BTreeMap, VecDeque};
use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, OnceLock};

use regscore_io::{Error, Lease, Result, catch_bugs};

use super::feed::Feed;
use super::task::{OpenInput, Progress, Reader, Task, TaskResult};
use super::{Pass, lock};

/// Each row is asked for once, and a piece is dropped when all of its rows have been.
pub(crate) struct OnDemand<'a, P: Pass> {
    reader: Reader<'a, P>,
    threads: usize,
    shelf: Mutex<Shelf<P>>,
    bytes: AtomicU64,
}

/// What the pass made of one task.
pub(crate) struct Piece<P: Pass> {
    input: usize,
    known_rows: Option<u64>,
    task: Mutex<Option<Task<P::Binding>>>,
    result: OnceLock<TaskResult<P>>,
}

/// A piece, and those of its own rows that were asked for.
type Taken<P> = (Arc<Piece<P>>, Range<u64>);

struct Shelf<P: Pass> {
    feed: Feed<P::Binding>,
    /// By the position of their first rows.
    placed: BTreeMap<u64, Placed<P>>,
    /// Those that follow, whose positions wait on a count of rows.
    unplaced: VecDeque<Arc<Piece<P>>>,
    placed_rows: u64,
    progress: Progress,
    /// The end of the furthest rows that have been asked for.
    asked: u64,
}

struct Placed<P: Pass> {
    piece: Arc<Piece<P>>,
    rows: u64,
    unasked: u64,
    /// Where it starts in its input.
    start: Progress,
}

enum Step<P: Pass> {
    Found(Arc<Piece<P>>, Range<u64>, Progress),
    Read(Arc<Piece<P>>),
    Fetch(Vec<Lease>),
    End,
}

impl<P: Pass> Piece<P> {
    pub fn partial(&self) -> Option<&P::Partial> {
        Some(&self.result.get()?.as_ref().ok()?.as_ref()?.partial)
    }

    /// Its rows and lines. One that failed has every later row, so that whoever asks hears why.
    fn size(&self) -> Option<(u64, u64)> {
        match (self.known_rows, self.result.get()) {
            (Some(rows), _) => Some((rows, 0)),
            (None, Some(Ok(done))) => Some(done.as_ref().map_or((0, 0), |done| (done.rows, done.lines))),
            (None, Some(Err(_))) => Some((u64::MAX >> 8, 0)),
            (None, None) => None,
        }
    }
}

impl<'a, P: Pass> OnDemand<'a, P> {
    pub(super) fn new(reader: Reader<'a, P>, probed: Option<OpenInput<P::Binding>>, threads: usize) -> Self {
        let (placed, unplaced, placed_rows, progress, asked) = Default::default();
        let shelf =
            Shelf { feed: Feed::new(probed, threads), placed, unplaced, placed_rows, progress, asked };
        Self { reader, threads, shelf: Mutex::new(shelf), bytes: AtomicU64::new(0) }
    }

    /// The piece that has the first of these rows. `None` past the end.
    pub fn take(&self, wanted: Range<u64>) -> Result<Option<Taken<P>>> {
        loop {
            let step = lock(&self.shelf).step(self, &wanted);
            match step {
                Step::Fetch(leases) => leases.iter().for_each(Lease::start),
                Step::Read(piece) => _ = self.read(&piece),
                Step::End => return Ok(None),
                Step::Found(piece, own, start) => {
                    if let Err(error) = self.read(&piece) {
                        return Err(self
                            .reader
                            .blame(piece.input, error.clone().after(start.rows, start.lines)));
                    }
                    return Ok(Some((piece, own)));
                }
            }
        }
    }

    fn read<'p>(&self, piece: &'p Piece<P>) -> &'p TaskResult<P> {
        piece.result.get_or_init(|| {
            let task = lock(&piece.task).take().ok_or_else(Error::cancelled)?;
            let done = catch_bugs(|| self.reader.perform(task, &mut None, || Ok(())))?;
            self.bytes.fetch_add(done.as_ref().map_or(0, |done| done.bytes), Relaxed);
            Ok(done)
        })
    }

    /// How many rows have been asked for, and whether there are exactly so many.
    pub fn asked(&self) -> Result<(u64, bool)> {
        let asked = lock(&self.shelf).asked;
        let has_more = self.take(asked..asked + 1)?.is_some();
        Ok((asked, !has_more && lock(&self.shelf).placed_rows == asked))
    }

    /// How many rows there are, once [`Self::asked`] has been called. It reads the rest.
    pub fn count(&self) -> Result<u64> {
        let mut next = lock(&self.shelf).asked;
        while let Some((_, own)) = self.take(next..u64::MAX)? {
            next += own.end - own.start;
            if self.reader.observer.is_cancelled() {
                return Err(Error::cancelled());
            }
        }
        Ok(lock(&self.shelf).placed_rows)
    }

    pub fn bytes(&self) -> u64 {
        self.bytes.load(Relaxed)
    }
}

impl<P: Pass> Shelf<P> {
    fn step(&mut self, pass: &OnDemand<'_, P>, wanted: &Range<u64>) -> Step<P> {
        self.asked = self.asked.max(wanted.end);
        self.place_counted();
        if wanted.start < self.placed_rows {
            let (&first, placed) =
                self.placed.range_mut(..=wanted.start).next_back().expect("rows are asked for once");
            let own = wanted.start - first..placed.rows.min(wanted.end - first);
            placed.unasked -= own.end - own.start;
            let found = Step::Found(placed.piece.clone(), own, placed.start);
            if placed.unasked == 0 {
                self.placed.remove(&first);
                self.feed.look_ahead(&pass.reader);
            }
            return found;
        }
        // Text is counted by reading it. Rather than wait for another thread's count, this one reads on.
        if let Some(unread) = self.unplaced.iter().find(|piece| lock(&piece.task).is_some()) {
            return Step::Read(unread.clone());
        }
        if self.unplaced.len() < pass.threads
            && let Some((task, leases)) = self.feed.next(&pass.reader)
        {
            let (input, known_rows) = (task.input, task.rows());
            let piece = Piece { input, known_rows, task: Mutex::new(Some(task)), result: OnceLock::new() };
            self.unplaced.push_back(Arc::new(piece));
            return Step::Fetch(leases);
        }
        self.unplaced.front().map_or(Step::End, |first| Step::Read(first.clone()))
    }

    fn place_counted(&mut self) {
        while let Some((rows, lines)) = self.unplaced.front().and_then(|piece| piece.size())
            && let Some(piece) = self.unplaced.pop_front()
        {
            let start = self.progress.enter(piece.input);
            self.progress.advance(rows, lines);
            if rows > 0 {
                self.placed.insert(self.placed_rows, Placed { piece, rows, unasked: rows, start });
            }
            self.placed_rows = self.placed_rows.saturating_add(rows);
        }
    }
}
