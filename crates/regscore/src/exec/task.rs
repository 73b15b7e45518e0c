//! What one thread reads at a time: a chunk, or all of a small file.

use std::sync::{Arc, OnceLock};

use regscore_io::{
    Batch, BatchMaker, Chunk, Columns, Error, Input, Lease, ReadOptions, Result, Selection, Source, probe,
};

use super::{Extent, Observer, Pass, Place};

/// What the chunks of one input share.
pub(super) struct BoundInput<B> {
    pub binding: B,
    pub batches: BatchMaker,
    pub place: Place,
}

pub(super) struct OpenInput<B>(pub Source, pub Arc<BoundInput<B>>);

pub(super) enum Work<B> {
    SmallFile,
    Chunks(Chunks<B>),
    Failed(Error),
}

/// Those that have been made, and the source of any others.
pub(super) struct Chunks<B> {
    pub made: Vec<Result<Chunk>>,
    pub rest: Option<Source>,
    pub reading: Arc<BoundInput<B>>,
}

pub(super) struct Task<B> {
    pub number: u64,
    pub input: usize,
    pub work: Work<B>,
    pub turn: Option<Turn>,
}

pub(super) struct Done<P> {
    pub partial: P,
    pub place: Place,
    pub rows: u64,
    pub lines: u64,
    pub bytes: u64,
}

/// `None` for an empty part.
pub(super) type TaskResult<P> = Result<Option<Done<<P as Pass>::Partial>>>;

/// The rows of a lane up to the end of a task; `None` if that task failed.
pub(super) type Boundary = Arc<OnceLock<Option<u64>>>;

/// Learns from the task before it in its lane how many rows come first, and tells the task after.
pub(super) struct Turn {
    pub start: Boundary,
    pub end: Boundary,
}

/// Opens and reads the inputs of a pass.
pub(super) struct Reader<'a, P> {
    pub pass: &'a P,
    pub inputs: &'a [Input],
    pub options: &'a ReadOptions,
    pub observer: &'a dyn Observer,
}

impl Turn {
    /// Gives the rows before the task. The sooner its own are known, the sooner the next can begin.
    fn take(&self, own_rows: Option<u64>) -> Result<u64> {
        let start = self.start.wait().ok_or_else(Error::cancelled)?;
        if let Some(rows) = own_rows {
            assert_eq!(*self.end.get_or_init(|| Some(start + rows)), Some(start + rows), "miscounted rows");
        }
        Ok(start)
    }
}

impl Drop for Turn {
    fn drop(&mut self) {
        _ = self.end.set(None);
    }
}

impl<B> Chunks<B> {
    /// Makes more of them, for as long as that costs little.
    pub fn make_while(&mut self, is_cheap: impl Fn(&[Result<Chunk>]) -> bool) {
        while is_cheap(&self.made) {
            let Some(next) = self.rest.as_mut().and_then(Source::next) else { return self.rest = None };
            self.made.push(next);
        }
    }

    /// If they are known before any is read.
    fn rows(&self) -> Option<u64> {
        self.rest.is_none().then(|| self.made.iter().map(rows_of).sum())?
    }
}

fn rows_of(chunk: &Result<Chunk>) -> Option<u64> {
    chunk.as_ref().ok()?.rows()
}

impl<B> Task<B> {
    pub fn leases(&self) -> impl Iterator<Item = &Lease> {
        let made = if let Work::Chunks(chunks) = &self.work { &chunks.made[..] } else { &[] };
        made.iter().flatten().map(Chunk::lease).filter(|lease| lease.bytes() > 0)
    }

    /// If they are known before it is read.
    pub fn rows(&self) -> Option<u64> {
        if let Work::Chunks(chunks) = &self.work { chunks.rows() } else { None }
    }
}

impl<B> OpenInput<B> {
    pub fn whole(self) -> Chunks<B> {
        Chunks { made: Vec::new(), rest: Some(self.0), reading: self.1 }
    }
}

impl<P: Pass> Reader<'_, P> {
    /// `None` for an empty part.
    pub fn open(&self, input: usize) -> Result<Option<OpenInput<P::Binding>>> {
        let Some(headers) = probe(&self.inputs[input], self.options)? else { return Ok(None) };
        let (columns, bound) = headers.settle(|columns| self.pass.bind(input, columns))?;
        self.open_bound(input, columns, bound).map(Some)
    }

    /// An input that planning has probed, by its place. A pipe can't be probed again.
    pub fn open_probed(&self, probed: Option<(usize, Columns)>) -> Result<Option<OpenInput<P::Binding>>> {
        let Some((input, columns)) = probed else { return Ok(None) };
        let bound =
            self.pass.bind(input, &columns).map_err(|error| error.in_file(self.inputs[input].name()))?;
        self.open_bound(input, columns, bound).map(Some)
    }

    fn open_bound(
        &self,
        input: usize,
        columns: Columns,
        (selection, binding): (Selection, P::Binding),
    ) -> Result<OpenInput<P::Binding>> {
        let source = columns.in_chunks_of(self.options.chunk_rows).open(&selection)?;
        self.observer.settled(format_args!("{}: {}", self.inputs[input].name(), source.description()));
        let place =
            Place { input, rows_before: 0, opening_hash: source.opening_hash(), fetches: source.fetches() };
        let reading = BoundInput { binding, batches: source.batch_maker(), place };
        Ok(OpenInput(source, Arc::new(reading)))
    }

    /// `spent` is the batch of this thread's last task, and `go_on` is asked before each batch.
    pub fn perform(
        &self,
        Task { input, work, turn, .. }: Task<P::Binding>,
        spent: &mut Option<Batch>,
        go_on: impl Fn() -> Result<()>,
    ) -> TaskResult<P> {
        let take_turn = |rows| turn.as_ref().map(|turn| turn.take(rows)).transpose();
        let chunks = match work {
            Work::Failed(error) => return Err(error),
            Work::Chunks(chunks) => Some(chunks),
            Work::SmallFile => self.open(input)?.map(OpenInput::whole),
        };
        let Some(mut chunks) = chunks else { return take_turn(Some(0)).map(|_| None) };
        if turn.is_some() {
            chunks.make_while(|made| made.len() < 2 || made.last().and_then(rows_of).is_some());
        }
        let (known_rows, is_one_chunk) = (chunks.rows(), chunks.made.len() == 1 && chunks.rest.is_none());
        let (pass, reading) = (self.pass, chunks.reading);
        let start =
            |rows| take_turn(rows).map(|position| pass.start(&reading.binding, Extent { position, rows }));

        let (mut batch, mut bytes) = (reading.batches.batch(), 0);
        if let Some(spent) = spent.take() {
            batch.reuse(spent);
        }
        // Text learns how many rows it has as it comes to the first.
        let mut fold = known_rows.map(|rows| start(Some(rows))).transpose()?;
        for chunk in chunks.made.into_iter().chain(chunks.rest.into_iter().flatten()) {
            let chunk = chunk?;
            bytes += chunk.bytes();
            chunk.read(&mut batch, &mut |batch, origin| {
                go_on()?;
                let fold = match &mut fold {
                    Some(fold) => fold,
                    None if turn.is_some() && is_one_chunk => fold.insert(start(origin.count_chunk())?),
                    None => fold.insert(start(None)?),
                };
                pass.take(fold, batch, origin)
            })?;
        }
        let (rows, lines) = (batch.rows_before(), batch.lines_before());
        let fold = fold.map_or_else(|| start(None), Ok)?;
        take_turn(Some(rows))?;
        self.observer.advance(bytes);
        let partial = pass.finish(fold, &batch)?;
        *spent = Some(batch);
        Ok(Some(Done { partial, place: reading.place, rows, lines, bytes }))
    }

    /// Names the input. What looks like damage in a file that has changed is the change.
    pub fn blame(&self, input: usize, error: Error) -> Error {
        let input = &self.inputs[input];
        input.check_unchanged().err().unwrap_or(error).in_file(input.name())
    }
}

/// How far into an input its tasks have come.
#[derive(Clone, Copy, Default)]
pub(super) struct Progress {
    input: usize,
    pub rows: u64,
    pub lines: u64,
}

impl Progress {
    /// Where the next task starts, if it is of this input.
    pub fn enter(&mut self, input: usize) -> Self {
        if self.input != input {
            *self = Self { input, rows: 0, lines: 0 };
        }
        *self
    }

    pub fn advance(&mut self, rows: u64, lines: u64) {
        self.rows += rows;
        self.lines += lines;
    }
}
