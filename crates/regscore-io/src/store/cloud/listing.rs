//! From a URL to objects: one, those under a prefix or a pattern, or the live files of a table.

use std::collections::HashSet;
use std::io::Read;
use std::path::Path;
use std::sync::Arc;

use futures::{StreamExt, TryStreamExt};
use object_store::ObjectMeta;

use super::buckets::Place;
use super::errors::{absent, explain};
use super::objects::{Found, look_for};
use super::{Cloud, Started, delta};
use crate::error::Result;
use crate::store::glob::{Fit, Glob, refuse_none};
use crate::store::tables::{TableFormat, committed_by_spark, lacks_committed};
use crate::store::{Access, Object};

const SPARK_LOG: &str = "_spark_metadata";

/// Looks that are under way, each for one format's log in one folder.
type Looks = Vec<(TableFormat, Place, Started<bool>)>;

pub(in crate::store) fn list(url: &str, access: &Access) -> Result<Vec<Object>> {
    let cloud = Cloud::of(access)?;
    let place = cloud.locate(url)?;
    if place.is_link {
        let found = cloud.start(look_for(place.clone())).wait()?.ok_or_else(absent)?;
        return Ok(vec![cloud.object(place, found, false)]);
    }
    let (folder, glob) = Glob::parse(Path::new(&place.key), |_| false)?;
    let folder = place.at(folder.to_string_lossy());
    let is_pattern = folder.key != place.key;
    let above = look_above(&cloud, &folder);
    if !url.ends_with('/') && !place.key.is_empty() && !place.key.contains('*') {
        // A folder may have an empty object of its own name.
        let found = cloud.start(look_for(place.clone())).wait()?;
        if let Some(found) = found.filter(|found| !matches!(found, Found::Downloaded(_, 0))) {
            let object = cloud.object(place, found, false);
            object.prepare();
            return refuse_tables(above).map(|()| vec![object]);
        }
    }

    let (own, listing) =
        (look_in(&cloud, &folder, &TableFormat::ALL), cloud.start(entries_of(folder.clone())));
    match first_table(own) {
        Some((TableFormat::Delta, _)) if !is_pattern => {
            drop(listing);
            return delta::list_remote_table(&cloud, &folder, access.table_version);
        }
        Some((format, table)) => return Err(format.refusal(&table.url())),
        None => refuse_tables(above)?,
    }
    let objects = data_among(&cloud, &folder, listing.wait()?, &glob, is_pattern)?;
    refuse_none(
        &objects,
        if is_pattern {
            "no object matches this pattern"
        } else {
            "there is no such object with any bytes, and no data under it"
        },
    )?;
    Ok(objects)
}

async fn entries_of(folder: Place) -> Result<Vec<ObjectMeta>> {
    folder.store.list(Some(&folder.path()?)).try_collect().await.map_err(explain)
}

fn look_in(cloud: &Arc<Cloud>, folder: &Place, formats: &[TableFormat]) -> Looks {
    let look = |&format: &TableFormat| {
        let (log, word) = (folder.child(format.marker().0), format.marker().1);
        let has_log = async move {
            let mut entries = log.store.list(Some(&log.path()?)).take(100).map_err(explain);
            while let Some(entry) = entries.try_next().await? {
                if entry.location.as_ref().contains(word) {
                    return Ok(true);
                }
            }
            Ok(false)
        };
        (format, folder.clone(), cloud.start(has_log))
    };
    formats.iter().map(look).collect()
}

/// In the folders where a table that holds this place would have its log.
fn look_above(cloud: &Arc<Cloud>, place: &Place) -> Looks {
    let is_partition =
        |folder: &&Path| folder.file_name().is_some_and(|name| name.to_string_lossy().contains('='));
    let Some(folder) = Path::new(&place.key).ancestors().skip(1).find(|folder| !is_partition(folder)) else {
        return Vec::new();
    };
    let at = |folder: &Path| place.at(folder.to_string_lossy());
    let mut looks = look_in(cloud, &at(folder), &TableFormat::ALL);
    // Iceberg keeps its files under `data`, and Delta may under two random letters.
    match folder.parent().zip(folder.file_name()) {
        Some((parent, name)) if name == "data" => {
            looks.extend(look_in(cloud, &at(parent), &[TableFormat::Iceberg]))
        }
        Some((parent, name)) if name.len() == 2 => {
            looks.extend(look_in(cloud, &at(parent), &[TableFormat::Delta]))
        }
        _ => {}
    }
    looks
}

/// Leave to read an object is often given without leave to list what is around it.
fn first_table(looks: Looks) -> Option<(TableFormat, Place)> {
    looks.into_iter().find_map(|(format, folder, has_log)| has_log.wait().ok()?.then_some((format, folder)))
}

fn refuse_tables(looks: Looks) -> Result<()> {
    first_table(looks).map_or(Ok(()), |(format, table)| Err(format.refusal(&table.url())))
}

/// In the order that a folder on a disk has.
fn data_among(
    cloud: &Arc<Cloud>,
    folder: &Place,
    mut entries: Vec<ObjectMeta>,
    glob: &Glob,
    is_pattern: bool,
) -> Result<Vec<Object>> {
    entries.sort_by(|a, b| a.location.as_ref().split('/').cmp(b.location.as_ref().split('/')));
    let object = |entry: &ObjectMeta| {
        cloud.object(folder.at(entry.location.as_ref()), Found::Ranged(entry.into(), Vec::new()), true)
    };
    let (mut wanted, mut tables, mut logs) = (Vec::new(), Vec::new(), Vec::new());
    for (index, entry) in entries.iter().enumerate() {
        let key = Path::new(entry.location.as_ref());
        for (above, name) in key.ancestors().skip(1).filter_map(|log| log.parent().zip(log.file_name())) {
            let is_marker = |format: &TableFormat| {
                name == format.marker().0 && key.to_string_lossy().contains(format.marker().1)
            };
            tables.extend(TableFormat::ALL.into_iter().find(is_marker).map(|format| (above, format)));
            logs.extend((name == SPARK_LOG).then_some((above, entry)));
        }
        let holds_next =
            entries.get(index + 1).is_some_and(|next| Path::new(next.location.as_ref()).starts_with(key));
        let inner = key.strip_prefix(&folder.key).unwrap_or(key);
        let stands_for_folder = inner.as_os_str().is_empty() || (entry.size == 0 && holds_next);
        if !stands_for_folder && glob.fit(inner) == Fit::Whole {
            wanted.push((key, entry));
        }
    }
    tables.dedup();
    if let Some((table, format)) =
        tables.into_iter().find(|(table, _)| wanted.iter().any(|(key, _)| key.starts_with(table)))
    {
        return Err(format.refusal(&folder.at(table.to_string_lossy()).url()));
    }
    for log in logs.chunk_by(|a, b| a.0 == b.0) {
        let name = |entry: &ObjectMeta| entry.location.filename().unwrap_or_default().to_string();
        let read = |batch: &str| {
            let (mut text, mut batches) =
                (String::new(), log.iter().filter(|(_, entry)| name(entry) == batch));
            object(batches.next().ok_or_else(absent)?.1).reader()?.read_to_string(&mut text)?;
            Ok(text)
        };
        let committed = committed_by_spark(log.iter().map(|(_, entry)| name(entry)).collect(), read)?;
        wanted.retain(|(key, entry)| !key.starts_with(log[0].0) || committed.contains(&name(entry)));
        let present: HashSet<_> = wanted.iter().map(|(_, entry)| name(entry)).collect();
        if let Some(lost) = committed.difference(&present).min().filter(|_| !is_pattern) {
            return Err(lacks_committed(lost));
        }
    }
    Ok(wanted.into_iter().map(|(_, entry)| object(entry)).collect())
}
