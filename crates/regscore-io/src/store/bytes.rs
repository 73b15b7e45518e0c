//! Hands out ranges of a file: from memory, from a mapping, by positioned reads, or from a store.

use std::fs::File;
use std::ops::Range;
use std::sync::{Arc, Mutex, OnceLock};

use bytes::Bytes;
use rustix::buffer::spare_capacity;
use rustix::io::{pread, retry_on_intr};

use super::ahead::Window;
use super::mapping::{Mapped, Mapping};
use super::remote::{Fetch, RemoteBytes};
use super::sweep::Sweep;
use crate::error::{Error, Result};

/// A file this small is read whole, in one call.
pub(super) const SMALL_FILE: u64 = 1 << 19;
/// The most that the system maps on one touch, so the unit in which pages are released.
const REGION: usize = 1 << 21;

pub(crate) enum FileBytes {
    Memory(Bytes),
    Disk {
        file: File,
        length: u64,
        mapped: Option<Mapped>,
        sweep: OnceLock<Option<Sweep>>,
    },
    /// `_opening` holds its first and last bytes.
    Remote {
        bytes: Arc<RemoteBytes>,
        recent: Mutex<Option<Arc<Fetch>>>,
        _opening: Vec<Arc<Fetch>>,
    },
}

impl FileBytes {
    pub fn new(file: File, length: u64, name: &str, mapping: Option<Mapping>) -> Result<Arc<Self>> {
        let mapped =
            mapping.filter(|_| length > SMALL_FILE).and_then(|mapping| mapping.map(&file, name).ok());
        let bytes = Self::Disk { file, length, mapped, sweep: OnceLock::new() };
        Ok(Arc::new(if length <= SMALL_FILE { Self::Memory(bytes.copy(0..length)?) } else { bytes }))
    }

    pub fn len(&self) -> u64 {
        match self {
            Self::Memory(bytes) => bytes.len() as u64,
            Self::Disk { length, .. } => *length,
            Self::Remote { bytes, .. } => bytes.length,
        }
    }

    pub fn is_remote(&self) -> bool {
        matches!(self, Self::Remote { .. })
    }

    /// Call where nearly all of the file will be read.
    pub fn start_sweep(&self) {
        if let Self::Disk { file, length, sweep, .. } = self {
            sweep.get_or_init(|| Sweep::start(file, *length));
        }
    }

    fn sweep(&self) -> Option<&Sweep> {
        if let Self::Disk { sweep, .. } = self { sweep.get()?.as_ref() } else { None }
    }

    /// Without touching a mapping: for headers and footers, and for what outlives a chunk.
    pub fn copy(&self, range: Range<u64>) -> Result<Bytes> {
        match self {
            Self::Memory(bytes) => Ok(bytes.slice(within(&range, bytes.len() as u64)?)),
            Self::Remote { bytes, recent, .. } => {
                within(&range, bytes.length).and_then(|_| bytes.read(range, recent))
            }

            Self::Disk { file, length, .. } => {
                let count = within(&range, *length)?.len();
                self.sweep().inspect(|sweep| sweep.wait_for(range.start));
                // Into spare capacity: clearing a buffer first would cost half as much as filling it.
                let mut buffer = Vec::with_capacity(count);
                while buffer.len() < buffer.capacity() {
                    let offset = range.start + buffer.len() as u64;
                    let read = retry_on_intr(|| pread(file, spare_capacity(&mut buffer), offset));
                    if read.map_err(std::io::Error::from)? == 0 {
                        return Err(Error::damaged("it ends early"));
                    }
                }
                Ok(buffer.into())
            }
        }
    }

    /// As [`Self::copy`], but short where the file ends first.
    pub fn copy_up_to(&self, start: u64, most: usize) -> Result<Bytes> {
        self.copy(start..self.len().min(start.saturating_add(most as u64)))
    }

    /// As [`Self::copy_up_to`], but also short where more would take another request.
    pub fn copy_some(&self, start: u64, most: usize) -> Result<Bytes> {
        let at_hand = if let Self::Remote { bytes, .. } = self { bytes.end_of_fetch_at(start) } else { None };
        self.copy_up_to(start, at_hand.map_or(most, |end| most.min((end - start) as usize)))
    }
}

/// Sizes and offsets come from the file itself, so they are checked before anything is allocated.
fn within(range: &Range<u64>, length: u64) -> Result<Range<usize>> {
    if range.start <= range.end && range.end <= length {
        Ok(range.start as usize..range.end as usize)
    } else {
        Err(Error::damaged(format!("it points to bytes {} to {}, and has {length}", range.start, range.end)))
    }
}

/// One thread's bulk reads. Mapped pages count as resident, so it releases those that it touched.
pub(crate) struct BulkReader {
    pub file: Arc<FileBytes>,
    /// With a count of owners of its own, which threads would otherwise fight over.
    mapped: Option<(Mapped, Bytes)>,
    touched: Vec<Touched>,
}

/// A run of regions, of which the first have been released. A dictionary there may have been touched again since.
struct Touched {
    regions: Range<usize>,
    trimmed_to: usize,
}

impl BulkReader {
    pub fn new(file: &Arc<FileBytes>) -> Self {
        let mapped = match &**file {
            FileBytes::Disk { mapped: Some(mapped), .. } => {
                Some((mapped.clone(), Bytes::from_owner(mapped.clone())))
            }
            _ => None,
        };
        Self { file: file.clone(), mapped, touched: Vec::new() }
    }

    pub fn read(&mut self, range: Range<u64>) -> Result<Bytes> {
        let Some((_, bytes)) = &self.mapped else { return self.file.copy(range) };
        let read = bytes.slice(within(&range, bytes.len() as u64)?);
        self.file.sweep().inspect(|sweep| sweep.reach(range.start));
        self.will_release(range);
        Ok(read)
    }

    /// Also for bytes that another reader has handed out, and that this thread touches.
    pub fn will_release(&mut self, range: Range<u64>) {
        let regions = range.start as usize / REGION..(range.end as usize).div_ceil(REGION);
        let meets =
            |known: &&mut Touched| known.trimmed_to <= regions.end && regions.start <= known.regions.end;
        match self.touched.iter_mut().find(meets) {
            Some(known) => {
                known.regions = known.regions.start.min(regions.start)..known.regions.end.max(regions.end);
                known.trimmed_to = known.trimmed_to.min(regions.start);
            }
            None => self.touched.push(Touched { trimmed_to: regions.start, regions }),
        }
    }

    /// As [`FileBytes::copy_some`], for a header whose body is read next.
    pub fn read_some(&mut self, start: u64, most: usize) -> Result<Bytes> {
        match self.mapped {
            Some(_) => self.read(start..self.file.len().min(start.saturating_add(most as u64))),
            None => self.file.copy_some(start, most),
        }
    }

    /// Call when nothing read so far is still in use. Reading goes on in the last region of each run.
    pub fn trim(&mut self) {
        const MOST_RUNS: usize = 32;
        if self.touched.len() > MOST_RUNS {
            return self.release();
        }
        let Some((mapped, _)) = &self.mapped else { return };
        for Touched { regions, trimmed_to } in &mut self.touched {
            if *trimmed_to + 1 < regions.end {
                let last = regions.end - 1;
                mapped.release(std::mem::replace(trimmed_to, last) * REGION..last * REGION);
            }
        }
    }

    fn release(&mut self) {
        if let Some((mapped, _)) = &self.mapped {
            self.touched.drain(..).for_each(|Touched { regions, .. }| {
                mapped.release(regions.start * REGION..regions.end * REGION)
            });
        }
    }
}

impl Drop for BulkReader {
    fn drop(&mut self) {
        self.release();
    }
}

/// A file read forwards from some offset, a few bytes at a time or many.
pub(crate) struct Forwards {
    file: Arc<FileBytes>,
    next: u64,
    buffered: Bytes,
    window: Option<Window>,
}

impl FileBytes {
    pub fn forwards(self: &Arc<Self>) -> Forwards {
        Forwards { window: Some(Window::growing(self)), ..self.forwards_from(0, Bytes::new()) }
    }

    /// `buffered` holds the bytes at `start`, if some have been read already.
    pub fn forwards_from(self: &Arc<Self>, start: u64, buffered: Bytes) -> Forwards {
        Forwards { file: self.clone(), next: start + buffered.len() as u64, buffered, window: None }
    }
}

impl std::io::Read for Forwards {
    fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
        if self.buffered.is_empty() {
            if let Some(window) = &mut self.window {
                window.release(self.next);
                window.reach(self.next);
            }
            self.buffered =
                self.file.copy_some(self.next, buffer.len().max(4096)).map_err(std::io::Error::other)?;
            self.next += self.buffered.len() as u64;
        }
        let count = buffer.len().min(self.buffered.len());
        bytes::Buf::copy_to_slice(&mut self.buffered, &mut buffer[..count]);
        Ok(count)
    }
}
