//! Folders in which only a log says which files count.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use jiter::JsonValue;
use percent_encoding::percent_decode_str;

use super::Object;
use crate::error::{Error, Result};

/// The names of the files that a streaming job of Spark's has committed.
type Committed = Option<Rc<HashSet<String>>>;

/// What is known of each folder that has been looked at.
#[derive(Default)]
pub(super) struct Tables(HashMap<PathBuf, Committed>);

impl Tables {
    /// Whether a file is part of its folder's data. An error where that can't be told.
    pub fn is_live(&mut self, file: &Path) -> Result<bool> {
        let folder = file.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
        if !self.0.contains_key(folder) {
            let whole = folder
                .canonicalize()
                .map_err(|error| Error::from(error).in_file(&folder.to_string_lossy()))?;
            let committed = self.committed_in(&whole)?;
            self.0.insert(folder.into(), committed);
        }
        let name = file.file_name().unwrap_or_default().to_string_lossy();
        Ok(self.0[folder].as_ref().is_none_or(|committed| committed.contains(&*name)))
    }

    /// An error if a folder's own log lists a file that is not among those found in it.
    pub fn check_whole(&mut self, folder: &Path, found: &[Object]) -> Result<()> {
        if !folder.join("_spark_metadata").is_dir() {
            return Ok(());
        }
        let present: HashSet<_> =
            found.iter().filter_map(|object| object.path()?.file_name()?.to_str()).collect();
        let committed = self.committed_in(&folder.canonicalize()?)?.unwrap_or_default();
        match committed.iter().filter(|name| !present.contains(name.as_str())).min() {
            Some(name) => {
                Err(Error::new(format!("Spark's log in _spark_metadata lists {name}, which is not there"))
                    .hint(
                        "Restore that file, or give a pattern such as 'folder/*.parquet' to score the rest.",
                    ))
            }
            None => Ok(()),
        }
    }

    /// A partition has the log of the table above it.
    fn committed_in(&mut self, folder: &Path) -> Result<Committed> {
        if let Some(known) = self.0.get(folder) {
            return Ok(known.clone());
        }
        refuse_table(folder)?;
        let above = folder.parent().map(|parent| self.committed_in(parent)).transpose()?.flatten();
        let log = folder.join("_spark_metadata");
        let committed = match log.is_dir() {
            true => {
                Some(Rc::new(read_spark_log(&log).map_err(|error| error.in_file(&log.to_string_lossy()))?))
            }
            false => above,
        };
        self.0.insert(folder.into(), committed.clone());
        Ok(committed)
    }
}

/// These formats keep files that are no longer part of the table.
fn refuse_table(folder: &Path) -> Result<()> {
    let holds_iceberg_metadata = |entries: std::fs::ReadDir| {
        entries.flatten().any(|entry| entry.file_name().to_string_lossy().contains(".metadata.json"))
    };
    let format = if folder.join("_delta_log").is_dir() {
        "a Delta"
    } else if folder.join(".hoodie").is_dir() {
        "a Hudi"
    } else if folder.join("metadata").read_dir().is_ok_and(holds_iceberg_metadata) {
        "an Iceberg"
    } else {
        return Ok(());
    };
    Err(Error::new(format!("this is {format} table, whose folder keeps deleted and replaced rows too"))
        .hint("Export its current version to Parquet, or read it with its own library and pass the frame to regscore.evaluate.")
        .in_file(&folder.to_string_lossy()))
}

/// A file for each batch, by its number; one that ends in `.compact` repeats all before it. Files are
/// known by their names, which Spark makes unique, since the folder may have been moved.
fn read_spark_log(log: &Path) -> Result<HashSet<String>> {
    let mut batches = Vec::new();
    for entry in log.read_dir()? {
        let name = entry?.file_name().to_string_lossy().into_owned();
        if let Ok(number) = name.trim_end_matches(".compact").parse::<u64>() {
            batches.push((number, name));
        }
    }
    batches.sort_unstable();
    let start = batches.iter().rposition(|(_, name)| name.ends_with(".compact")).unwrap_or(0);

    let mut committed = HashSet::new();
    for (_, batch) in &batches[start..] {
        let unreadable = || {
            Error::new(format!("Spark's log of committed files can't be read (batch {batch})"))
                .hint("Read the folder with Spark, and write it again or pass it to regscore.spark.evaluate.")
        };
        let text = std::fs::read_to_string(log.join(batch))?;
        for line in text.strip_prefix("v1").ok_or_else(unreadable)?.lines().filter(|line| !line.is_empty()) {
            let Ok(JsonValue::Object(entry)) = JsonValue::parse(line.as_bytes(), false) else {
                return Err(unreadable());
            };
            let field = |name: &str| match entry.iter().find(|(key, _)| key == name) {
                Some((_, JsonValue::Str(text))) => Some(&**text),
                _ => None,
            };
            let name = field("path").and_then(|path| path.rsplit('/').next()).ok_or_else(unreadable)?;
            let name = percent_decode_str(name).decode_utf8_lossy().into_owned();
            if field("action") == Some("delete") {
                committed.remove(&name);
            } else {
                committed.insert(name);
            }
        }
    }
    Ok(committed)
}
