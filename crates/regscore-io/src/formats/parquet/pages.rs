//! The pages of one column chunk, through the library's page reader, which verifies checksums.

use std::collections::VecDeque;
use std::io::Read;
use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use bytes::Bytes;
use parquet::basic::{Compression, Encoding};
use parquet::column::page::{Page, PageReader};
use parquet::errors::ParquetError;
use parquet::file::metadata::ColumnChunkMetaData;
use parquet::file::reader::{ChunkReader, Length};
use parquet::file::serialized_reader::SerializedPageReader;

use super::data_page::SharedPage;
use super::hybrid::varint;
use super::snappy::Snappy;
use crate::error::{Error, Result};
use crate::store::{BulkReader, FileBytes, Forwards, Window};

pub(super) fn miscounted() -> Error {
    Error::damaged("a column has more or fewer values than its row group has rows")
}

/// A file as the library's readers take it.
pub(super) struct PageBytes {
    file: Arc<FileBytes>,
    /// `None` for a footer, whose bytes outlive the call, and where only headers are read.
    pages: Option<Arc<Mutex<BulkReader>>>,
    /// The most that a page may claim to hold once decompressed.
    largest_page: u64,
    last_header: AtomicU64,
    /// Why a read failed. The library's Arrow reader hands on only the text of an error.
    pub failure: Arc<OnceLock<Error>>,
}

impl PageBytes {
    /// For the pages of columns that hold `uncompressed_bytes` together, or else for the footer.
    pub fn new(file: &Arc<FileBytes>, uncompressed_bytes: Option<i64>) -> Self {
        Self {
            file: file.clone(),
            pages: uncompressed_bytes.map(|_| Mutex::new(BulkReader::new(file)).into()),
            // Some writers get the total wrong, which matters only where the claim is large.
            largest_page: uncompressed_bytes.map_or(u64::MAX, |bytes| bytes.max(1 << 24) as u64),
            last_header: AtomicU64::new(0),
            failure: Arc::default(),
        }
    }
}

impl Length for PageBytes {
    fn len(&self) -> u64 {
        self.file.len()
    }
}

/// The library asks for more only when it is done with the page before.
fn trimmed(pages: &Mutex<BulkReader>) -> MutexGuard<'_, BulkReader> {
    let mut pages = pages.lock().unwrap_or_else(PoisonError::into_inner);
    pages.trim();
    pages
}

fn external(error: Error) -> ParquetError {
    ParquetError::External(Box::new(error))
}

/// The bytes from where a page's header may start. The library also asks for these where its values
/// start, and then reads none, so they are only looked at once it reads.
pub(super) struct HeaderBytes {
    file: Arc<FileBytes>,
    pages: Option<Arc<Mutex<BulkReader>>>,
    start: u64,
    largest_page: u64,
    checked: Option<Forwards>,
    failure: Arc<OnceLock<Error>>,
}

impl HeaderBytes {
    /// The library allocates whatever size a header claims.
    fn check(&self) -> Result<Forwards> {
        const USUAL_BYTES: usize = 256;
        let opening = match &self.pages {
            Some(pages) => trimmed(pages).read_some(self.start, USUAL_BYTES)?,
            None => self.file.copy_some(self.start, USUAL_BYTES)?,
        };
        // A header opens with two Thrift integers: the page's type and its uncompressed size.
        if let [0x15, _, 0x15, size @ ..] = &opening[..]
            && varint(size).is_some_and(|(zigzag, _)| zigzag / 2 > self.largest_page)
        {
            return Err(Error::damaged("a page claims to be larger than its whole column"));
        }
        Ok(self.file.forwards_from(self.start, opening))
    }
}

impl Read for HeaderBytes {
    fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
        match &mut self.checked {
            Some(bytes) => bytes.read(buffer),
            None => self
                .checked
                .insert(
                    self.check()
                        .inspect_err(|error| _ = self.failure.set(error.clone()))
                        .map_err(std::io::Error::other)?,
                )
                .read(buffer),
        }
    }
}

impl ChunkReader for PageBytes {
    type T = HeaderBytes;

    fn get_read(&self, start: u64) -> Result<HeaderBytes, ParquetError> {
        self.last_header.store(start, Ordering::Relaxed);
        Ok(HeaderBytes {
            file: self.file.clone(),
            pages: self.pages.clone(),
            start,
            largest_page: self.largest_page,
            checked: None,
            failure: self.failure.clone(),
        })
    }

    fn get_bytes(&self, start: u64, length: usize) -> Result<Bytes, ParquetError> {
        let range = start..start.saturating_add(length as u64);
        let Some(pages) = &self.pages else { return self.file.copy(range).map_err(external) };
        trimmed(pages).read(range).inspect_err(|error| _ = self.failure.set(error.clone())).map_err(external)
    }
}

/// Decompressed pages.
pub(super) struct Pages {
    reader: SerializedPageReader<PageBytes>,
    snappy: Option<Snappy>,
}

impl Pages {
    /// Those of a column chunk, or only the data pages in `span`.
    pub fn new(file: &Arc<FileBytes>, chunk: &ColumnChunkMetaData, span: Option<Range<u64>>) -> Result<Self> {
        let snappy = (chunk.compression() == Compression::SNAPPY).then(Snappy::default);
        let mut part = chunk.clone().into_builder();
        if snappy.is_some() {
            part = part.set_compression(Compression::UNCOMPRESSED);
        }
        if let Some(Range { start, end }) = span {
            part = part
                .set_dictionary_page_offset(None)
                .set_data_page_offset(start as i64)
                .set_total_compressed_size((end - start) as i64);
        }
        let bytes = Arc::new(PageBytes::new(file, Some(chunk.uncompressed_size())));
        Ok(Self { reader: SerializedPageReader::new(bytes, &part.build()?, 0, None)?, snappy })
    }

    /// The next page. If `rest` is given, the bytes of a plain page may come in parts: the first
    /// in the page, and the others there.
    pub fn next(&mut self, rest: Option<&mut VecDeque<Bytes>>) -> Result<Option<Page>> {
        let Some(mut page) = self.reader.get_next_page()? else { return Ok(None) };
        match (&mut self.snappy, &mut page) {
            (None, _) | (_, Page::DataPageV2 { is_compressed: false, .. }) => {}
            (Some(snappy), Page::DataPageV2 { buf, def_levels_byte_len, rep_levels_byte_len, .. }) => {
                *buf =
                    snappy.decompress(buf, *def_levels_byte_len as usize + *rep_levels_byte_len as usize)?;
            }
            (
                Some(snappy),
                Page::DataPage { buf, encoding: Encoding::PLAIN, .. } | Page::DictionaryPage { buf, .. },
            ) => {
                *buf = rest
                    .and_then(|rest| Snappy::literals(buf, rest))
                    .map_or_else(|| snappy.decompress(buf, 0), Ok)?;
            }
            (Some(snappy), Page::DataPage { buf, .. }) => *buf = snappy.decompress(buf, 0)?,
        }
        Ok(Some(page))
    }
}

#[derive(Clone, Default)]
pub(super) struct PagePlace {
    pub bytes: Range<u64>,
    pub rows: Range<usize>,
    /// For the pieces that start in it, if it is too long for one.
    pub shared: Arc<SharedPage>,
}

/// Finds the data pages of a column without lists by their headers alone.
pub(super) struct PageWalker {
    bytes: Arc<PageBytes>,
    reader: SerializedPageReader<PageBytes>,
    end: u64,
    current: PagePlace,
    window: Window,
}

impl PageWalker {
    pub fn new(file: &Arc<FileBytes>, chunk: &ColumnChunkMetaData) -> Result<Self> {
        let bytes =
            Arc::new(PageBytes { pages: None, ..PageBytes::new(file, Some(chunk.uncompressed_size())) });
        let (start, length) = chunk.byte_range();
        let mut window = Window::new(file, start..start + length);
        window.reach(start);
        Ok(Self {
            window,
            reader: SerializedPageReader::new(bytes.clone(), chunk, 0, None)?,
            bytes,
            end: start + length,
            current: PagePlace::default(),
        })
    }

    /// As [`Self::seek`], for a row before which no page is wanted any more.
    pub fn start_piece(&mut self, row: usize) -> Result<PagePlace> {
        let place = self.seek(row)?;
        self.window.release(place.bytes.start);
        Ok(place)
    }

    /// The page that holds `row`, which must not lie before the last one sought.
    pub fn seek(&mut self, row: usize) -> Result<PagePlace> {
        // The library keeps its offset to itself, but has to ask for each header by it.
        let header = || self.bytes.last_header.load(Ordering::Relaxed);
        while self.current.rows.end <= row {
            let rows = self.reader.peek_next_page()?.ok_or_else(miscounted)?.num_levels.unwrap_or(0);
            // A negative count comes as a huge one.
            i32::try_from(rows).map_err(|_| miscounted())?;
            let (start, first_row) = (header(), self.current.rows.end);
            self.window.reach(start);
            self.reader.skip_next_page()?;
            let end = if self.reader.peek_next_page()?.is_some() { header() } else { self.end };
            self.current =
                PagePlace { bytes: start..end, rows: first_row..first_row + rows, shared: Arc::default() };
        }
        Ok(self.current.clone())
    }
}
