//! From paths, folders and globs to files.

use std::collections::{HashMap, HashSet};
use std::io::ErrorKind;
use std::path::Path;

use walkdir::{DirEntry, WalkDir};

use super::access::{Access, is_url, without_secrets};
#[cfg(feature = "cloud")]
use super::cloud;
use super::glob::{Fit, Glob, has_wildcard, refuse_none};
use super::object::Object;
use super::tables::{TableFormat, Tables};
use crate::error::{Error, Result};

/// The files that these paths name, in order, each once. `-` is standard input.
pub fn list(paths: &[impl AsRef<Path>], access: &Access) -> Result<Vec<Object>> {
    let mut paths: Vec<&Path> = paths.iter().map(AsRef::as_ref).collect();

    let is_alone = paths.len() == 1;
    if !paths.iter().all(|path| is_beside_data(path)) {
        paths.retain(|path| !is_beside_data(path));
    }
    let (mut objects, mut tables) = (Vec::new(), Tables::default());
    for &path in &paths {
        let located = |error: Error| error.in_file(&without_secrets(&path.to_string_lossy()));
        let mut found = Vec::new();
        match path.metadata() {
            _ if path == Path::new("-") => objects.push(Object::standard_input()),
            Err(_) if is_url(path) => {
                found = cloud::list(&path.to_string_lossy(), access).map_err(located)?
            }
            Ok(_) if TableFormat::Delta.is_in(path) => {
                found = cloud::list_local_table(path, access).map_err(located)?
            }
            Ok(metadata) if metadata.is_dir() => {
                walk(path, &Glob::default(), &mut tables, &mut found)?;
                refuse_none(&found, "the folder holds no data file").map_err(located)?;
                tables.check_whole(path, &found).map_err(located)?;
            }
            Ok(metadata) => {
                // One that is named by itself is meant, though Spark has not committed it.
                if !metadata.is_file() || tables.is_live(path)? || is_alone {
                    objects.push(Object::from_path(path.into(), &metadata, false));
                }
            }
            Err(_) if has_wildcard(path.as_os_str()) => {
                let (folder, glob) = Glob::parse(path, Path::is_dir).map_err(located)?;
                walk(&folder, &glob, &mut tables, &mut found)?;
                refuse_none(&found, "no file matches this pattern").map_err(located)?;
            }

            Err(error) => return Err(located(error.into()).hint("Check the path.")),
        }
        objects.append(&mut found);
    }
    if let Some(first) = paths.first() {
        refuse_none(&objects, "Spark's log in _spark_metadata lists none of these files")
            .map_err(|error| error.in_file(&first.to_string_lossy()))?;
    }
    let mut seen = HashSet::new();
    objects.retain(|object| object.identity().is_none_or(|identity| seen.insert(identity)));
    // Links that differ only in their queries would have one name.
    let mut names = HashMap::new();
    for object in objects.iter_mut().filter(|object| object.is_remote()) {
        if let count @ 2.. =
            *names.entry(object.name().to_owned()).and_modify(|count| *count += 1).or_insert(1)
        {
            object.rename(format!("{} {count}", object.name()));
        }
    }
    Ok(objects)
}

#[cfg(not(feature = "cloud"))]
mod cloud {
    use super::{Access, Error, Object, Path, Result};

    fn not_built(what: &str) -> Error {
        Error::new(format!("this regscore was built without {what}"))
            .hint("Install it again with cargo's --features cloud, or with pip, whose package has them.")
    }

    pub fn list(_: &str, _: &Access) -> Result<Vec<Object>> {
        Err(not_built("object stores and HTTP"))
    }

    pub fn list_local_table(_: &Path, _: &Access) -> Result<Vec<Object>> {
        Err(not_built("Delta tables"))
    }
}

/// What a shell names beside the parts when it expands `folder/*`.
fn is_beside_data(path: &Path) -> bool {
    const NAMES: [&str; 4] = ["_SUCCESS", "_metadata", "_common_metadata", "_SUCCESS.crc"];
    const FOLDERS: [&str; 4] = ["_temporary", "_spark_metadata", "_delta_log", "_change_data"];
    let name = path.file_name().and_then(|name| name.to_str()).unwrap_or_default();
    NAMES.contains(&name)
        || name.starts_with("_started_")
        || name.starts_with("_committed_")
        || path.iter().any(|part| FOLDERS.iter().any(|folder| part == *folder))
}

/// An empty `folder` is the current one.
fn walk(folder: &Path, glob: &Glob, tables: &mut Tables, found: &mut Vec<Object>) -> Result<()> {
    let root = if folder.as_os_str().is_empty() { Path::new(".") } else { folder };
    let inner = |path: &Path| path.strip_prefix(root).unwrap_or(path).to_owned();
    // The paths of one folder differ only in their names, and are quicker to compare whole.
    let by_name = |a: &DirEntry, b: &DirEntry| a.path().as_os_str().cmp(b.path().as_os_str());
    let entries = WalkDir::new(root).follow_links(true).sort_by(by_name).into_iter();
    for entry in entries.filter_entry(|entry| glob.fit(&inner(entry.path())) != Fit::None) {
        let (metadata, entry) = match entry.and_then(|entry| Ok((entry.metadata()?, entry))) {
            Ok(entry) => entry,
            Err(error) => {
                let place = error.path().unwrap_or(root).to_owned();
                let is_absent = error.io_error().is_some_and(|error| {
                    matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory)
                });
                match glob.fit(&inner(&place)) {
                    Fit::None => continue,
                    // Such as a link to nothing, whose name does not match.
                    Fit::OnTheWay if is_absent => continue,
                    _ => return Err(unreadable(error).in_file(&place.to_string_lossy())),
                }
            }
        };
        let path = inner(entry.path());
        if metadata.is_file() && glob.fit(&path) == Fit::Whole && tables.is_live(entry.path())? {
            found.push(Object::from_path(folder.join(path), &metadata, true));
        }
    }
    Ok(())
}

fn unreadable(error: walkdir::Error) -> Error {
    match error.into_io_error() {
        Some(error) => Error::from(error)
            .hint("It may hold rows, so it is not passed over. Make it readable, or name the other files."),
        None => Error::new("this link leads back to a folder above it")
            .hint("Remove the link, or name the files."),
    }
}
