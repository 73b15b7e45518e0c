//! One object: whether it is there, and its ranges, each from the version that was first seen.

use std::io::Write;
use std::ops::Range;
use std::sync::{Arc, Mutex};

use bytes::Bytes;
use futures::TryStreamExt;
use object_store::{Error as StoreError, GetOptions, GetRange, ObjectMeta};

use super::Cloud;
use super::buckets::Place;
use super::errors::{changed, explain};
use crate::error::{Error, Result};
use crate::store::Object;
use crate::store::object::Remote;
use crate::store::remote::{Pending, RemoteBytes};

/// They come with the first answer, and are all of a small object.
const OPENING_BYTES: u64 = 1 << 16;
/// Those that are asked for beside them where a footer is expected, which saves a round trip if they hold it.
const CLOSING_BYTES: u64 = 1 << 19;

/// What tells one version of an object from the next.
#[derive(Clone)]
pub(super) struct Version {
    pub size: u64,
    pub tag: Option<String>,
    /// For a server that has no tags.
    pub modified: Option<i64>,
}

pub(super) enum Found {
    /// With the bytes that have come already, each by where they start.
    Ranged(Version, Vec<(u64, Bytes)>),
    Downloaded(std::fs::File, u64),
}

impl From<&ObjectMeta> for Version {
    fn from(meta: &ObjectMeta) -> Self {
        let modified = meta.e_tag.is_none().then_some(meta.last_modified.timestamp());
        Self { size: meta.size, tag: meta.e_tag.clone(), modified }
    }
}

impl Version {
    /// Not every server heeds a condition, so each answer is checked too.
    fn is_that_of(&self, meta: &ObjectMeta) -> bool {
        let tags = self.tag.as_ref().zip(meta.e_tag.as_ref());
        self.size == meta.size
            && tags.is_none_or(|(own, other)| own.trim_matches('"') == other.trim_matches('"'))
            && self.modified.is_none_or(|modified| modified == meta.last_modified.timestamp())
    }
}

/// `None` if there is no object of that name. It asks by GET, the one request that a signed link allows.
pub(super) async fn look_for(place: Place) -> Result<Option<Found>> {
    let path = place.path()?;
    let options = GetOptions { range: Some((0..OPENING_BYTES).into()), ..GetOptions::default() };
    let (opening, closing) = futures::join!(place.store.get_opts(&path, options), closing_of(&place));
    let failure = match opening {
        Ok(answer) => {
            let version = Version::from(&answer.meta);
            let mut known = vec![(0, answer.bytes().await.map_err(explain)?)];
            known.extend(
                closing.filter(|(meta, ..)| version.is_that_of(meta)).map(|(_, start, bytes)| (start, bytes)),
            );
            return Ok(Some(Found::Ranged(version, known)));
        }
        Err(StoreError::NotFound { .. }) => return Ok(None),
        Err(failure) => failure,
    };
    // An empty object has no range to give.
    if !matches!(failure, StoreError::NotSupported { .. })
        && !failure.to_string().contains("status code: 416")
    {
        return Err(explain(failure));
    }
    let mut body = place.store.get_opts(&path, GetOptions::default()).await.map_err(explain)?.into_stream();
    let no_room = |error| {
        Error::writing(&error).hint("This server gives no ranges, so the object is copied to TMPDIR first.")
    };
    let (mut file, mut size) = (tempfile::tempfile().map_err(no_room)?, 0);
    while let Some(bytes) = body.try_next().await.map_err(explain)? {
        file.write_all(&bytes).map_err(no_room)?;
        size += bytes.len() as u64;
    }
    Ok(Some(Found::Downloaded(file, size)))
}

/// Not every store gives a range from the end, and nothing is lost where this fails.
async fn closing_of(place: &Place) -> Option<(ObjectMeta, u64, Bytes)> {
    if !place.key.ends_with(".parquet") {
        return None;
    }
    let options = GetOptions { range: Some(GetRange::Suffix(CLOSING_BYTES)), ..GetOptions::default() };
    let answer = place.store.get_opts(&place.path().ok()?, options).await.ok()?;
    Some((answer.meta.clone(), answer.range.start, answer.bytes().await.ok()?))
}

async fn fetch(place: Place, version: Version, range: Range<u64>) -> Result<Bytes> {
    // A weak tag never matches.
    let if_match = version.tag.clone().filter(|tag| !tag.starts_with("W/"));
    let options =
        GetOptions { range: Some(range.clone().into()), if_match: if_match.clone(), ..GetOptions::default() };
    let answer = match place.store.get_opts(&place.path()?, options).await {
        Ok(answer) if version.is_that_of(&answer.meta) => answer,
        Err(StoreError::NotFound { .. }) if if_match.is_none() => {
            return Err(Error::new("the object is gone")
                .hint("If it is a table's, that version may have been vacuumed."));
        }
        Ok(_) | Err(StoreError::NotFound { .. }) => return Err(changed()),
        Err(error) => return Err(explain(error)),
    };
    let bytes = answer.bytes().await.map_err(explain)?;
    if bytes.len() as u64 == range.end - range.start { Ok(bytes) } else { Err(changed()) }
}

impl Cloud {
    pub(super) fn object(self: &Arc<Self>, place: Place, found: Found, is_part: bool) -> Object {
        let (url, cloud) = (place.url(), self.clone());
        let (version, opening) = match found {
            Found::Ranged(version, opening) => (version, opening),
            Found::Downloaded(file, size) => {
                return Object::from_url(&url, Remote::Downloaded(file, size), is_part);
            }
        };
        let size = version.size;
        let request = move |range| -> Pending {
            let started = cloud.start(fetch(place.clone(), version.clone(), range));
            Box::new(move || started.wait())
        };
        let bytes = RemoteBytes::new(Box::new(request), size);
        let opening = opening.into_iter().map(|(start, known)| bytes.has_at(start, known)).collect();
        Object::from_url(&url, Remote::Ranged(bytes.into(), Mutex::new(opening)), is_part)
    }
}
