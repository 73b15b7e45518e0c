//! The bytes of an object that is a round trip away. Ranges are asked for ahead of need, and are held
//! only while someone has a share in them.

use std::ops::Range;
use std::sync::{Arc, Mutex, OnceLock, PoisonError, Weak};

use bytes::Bytes;

use crate::error::Result;

/// Longer ranges are cut up, so that they come over several connections.
pub(super) const REQUEST_BYTES: u64 = 1 << 22;
/// The least that is fetched for a read that nobody announced, since more are likely to follow it.
const LEAST_BYTES: u64 = 1 << 16;

/// Waits for the bytes. Dropping it abandons the request.
pub(super) type Pending = Box<dyn FnOnce() -> Result<Bytes> + Send>;
/// Starts a request for exactly this range.
pub(super) type Request = Box<dyn Fn(Range<u64>) -> Pending + Send + Sync>;

pub(crate) struct RemoteBytes {
    request: Request,
    pub(super) length: u64,
    live: Mutex<Vec<Weak<Fetch>>>,
}

pub(crate) struct Fetch {
    range: Range<u64>,
    pending: Mutex<Option<Pending>>,
    bytes: OnceLock<Result<Bytes>>,
}

impl Fetch {
    /// Its bytes from this place in the object on.
    fn wait_for(&self, start: u64) -> Result<Bytes> {
        let wait = || {
            self.pending.lock().unwrap_or_else(PoisonError::into_inner).take().expect("only this takes it")()
        };
        Ok(self.bytes.get_or_init(wait).clone()?.slice((start - self.range.start) as usize..))
    }
}

#[cfg_attr(not(feature = "cloud"), expect(dead_code, reason = "only the stores make one"))]
impl RemoteBytes {
    pub(super) fn new(request: Request, length: u64) -> Self {
        Self { request, length, live: Mutex::default() }
    }

    /// Takes in bytes that came with the answer that the object is there.
    pub(super) fn has_at(&self, start: u64, bytes: Bytes) -> Arc<Fetch> {
        let fetch = Arc::new(Fetch {
            range: start..start + bytes.len() as u64,
            pending: Mutex::default(),
            bytes: Ok(bytes).into(),
        });
        self.live.lock().unwrap_or_else(PoisonError::into_inner).push(Arc::downgrade(&fetch));
        fetch
    }
}

impl RemoteBytes {
    /// Fetches that cover the range, in order: those that are live, and new ones for the gaps. A new
    /// one is of `least` bytes or more, where that runs into no other.
    pub(super) fn cover(&self, range: Range<u64>, least: u64) -> Vec<Arc<Fetch>> {
        let mut live = self.live.lock().unwrap_or_else(PoisonError::into_inner);
        live.retain(|fetch| fetch.strong_count() > 0);
        let known: Vec<_> = live.iter().filter_map(Weak::upgrade).collect();
        let (mut fetches, mut start) = (Vec::new(), range.start);
        while start < range.end.min(self.length) {
            let fetch =
                known.iter().find(|fetch| fetch.range.contains(&start)).cloned().unwrap_or_else(|| {
                    let later = known.iter().map(|fetch| fetch.range.start).filter(|&later| later > start);
                    let end = later.fold(
                        range.end.max(start + least).min(start + REQUEST_BYTES).min(self.length),
                        u64::min,
                    );
                    let pending = Mutex::new(Some((self.request)(start..end)));
                    let fetch = Arc::new(Fetch { range: start..end, pending, bytes: OnceLock::new() });
                    live.push(Arc::downgrade(&fetch));
                    fetch
                });
            start = fetch.range.end;
            fetches.push(fetch);
        }
        fetches
    }

    /// The range must lie within the object. `recent` keeps the last fetch alive for the next read.
    pub(super) fn read(&self, range: Range<u64>, recent: &Mutex<Option<Arc<Fetch>>>) -> Result<Bytes> {
        let (fetches, length) = (self.cover(range.clone(), LEAST_BYTES), (range.end - range.start) as usize);
        *recent.lock().unwrap_or_else(PoisonError::into_inner) = fetches.last().cloned();
        if let [only] = &fetches[..] {
            return Ok(only.wait_for(range.start)?.slice(..length));
        }
        let mut joined = Vec::with_capacity(length);
        for fetch in fetches {
            let bytes = fetch.wait_for(range.start + joined.len() as u64)?;
            joined.extend_from_slice(&bytes[..bytes.len().min(length - joined.len())]);
        }
        Ok(joined.into())
    }

    /// Where the live fetch that has this byte ends, if there is one.
    pub(super) fn end_of_fetch_at(&self, start: u64) -> Option<u64> {
        let live = self.live.lock().unwrap_or_else(PoisonError::into_inner);
        live.iter()
            .filter_map(Weak::upgrade)
            .find(|fetch| fetch.range.contains(&start))
            .map(|fetch| fetch.range.end)
    }
}
