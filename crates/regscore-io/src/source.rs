//! An open input, as a stream of chunks.

use std::sync::Arc;

use crate::batch::{Batch, Sink};
use crate::error::Result;
use crate::layout::Layout;
use crate::panics::catch_damage;
use crate::store::Lease;

type Decode = dyn FnOnce(&mut Batch, &mut Sink<'_>) -> Result<()> + Send;

/// Consecutive rows of one input, not yet decoded.
pub struct Chunk {
    bytes: u64,
    decode: Box<Decode>,
    rows: Option<u64>,
    lease: Lease,
}

impl Chunk {
    pub(crate) fn new(
        bytes: u64,
        decode: impl FnOnce(&mut Batch, &mut Sink<'_>) -> Result<()> + Send + 'static,
    ) -> Self {
        Self { bytes, decode: Box::new(decode), rows: None, lease: Lease::default() }
    }

    pub(crate) fn of_rows(self, rows: usize) -> Self {
        Self { rows: Some(rows as u64), ..self }
    }

    pub(crate) fn needing(self, lease: Lease) -> Self {
        Self { lease, ..self }
    }

    /// Unknown for text, until it is read.
    pub fn rows(&self) -> Option<u64> {
        self.rows
    }

    /// The bytes that it will wait for, unless they are fetched ahead. Making more such chunks costs
    /// nothing but their bytes.
    pub fn lease(&self) -> &Lease {
        &self.lease
    }

    /// About how much of the input, as stored, this chunk stands for.
    pub fn bytes(&self) -> u64 {
        self.bytes
    }

    /// An error's row and line count from the first that `batch` was used for.
    pub fn read(self, batch: &mut Batch, sink: &mut Sink<'_>) -> Result<()> {
        self.lease.start();
        catch_damage(|| (self.decode)(batch, sink))
    }
}

pub(crate) type Fetch = dyn Fn(&[u64]) -> Result<Vec<Vec<Option<String>>>> + Send;

/// An open input: its chunks, in order, made as they are asked for.
pub struct Source {
    layout: Arc<Layout>,
    next: Box<dyn FnMut() -> Result<Option<Chunk>> + Send>,
    pub(crate) description: String,
    pub(crate) fetch: Option<Box<Fetch>>,
    pub(crate) opening_hash: u64,
}

/// Makes buffers for the chunks of one source, on any thread.
#[derive(Clone)]
pub struct BatchMaker(Arc<Layout>);

impl BatchMaker {
    /// Rows and lines count on through each chunk that is read with it.
    pub fn batch(&self) -> Batch {
        Batch::new(&self.0)
    }
}

impl Source {
    pub(crate) fn new(
        layout: Arc<Layout>,
        description: String,
        next: impl FnMut() -> Result<Option<Chunk>> + Send + 'static,
    ) -> Self {
        Self { layout, next: Box::new(next), description, fetch: None, opening_hash: 0 }
    }

    pub fn batch(&self) -> Batch {
        self.batch_maker().batch()
    }

    pub fn batch_maker(&self) -> BatchMaker {
        BatchMaker(self.layout.clone())
    }

    /// Its format, and whatever was settled about how to read it.
    pub fn description(&self) -> &str {
        &self.description
    }

    /// A hash of the input's first bytes; 0 for rows that are in memory.
    pub fn opening_hash(&self) -> u64 {
        self.opening_hash
    }

    /// Whether shown columns come from [`Self::fetch`], rather than with each batch.
    pub fn fetches(&self) -> bool {
        self.fetch.is_some()
    }

    /// The shown columns of these rows, which count from 0 and ascend.
    pub fn fetch(&self, rows: &[u64]) -> Result<Vec<Vec<Option<String>>>> {
        self.fetch.as_ref().map_or(Ok(Vec::new()), |fetch| catch_damage(|| fetch(rows)))
    }
}

impl Iterator for Source {
    type Item = Result<Chunk>;

    fn next(&mut self) -> Option<Result<Chunk>> {
        let chunk = catch_damage(&mut self.next).transpose();
        if !matches!(chunk, Some(Ok(_))) {
            self.next = Box::new(|| Ok(None));
        }
        chunk
    }
}
