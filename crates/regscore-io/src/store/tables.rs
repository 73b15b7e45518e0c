//! Folders in which only a log says which files count.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use jiter::JsonValue;
use percent_encoding::percent_decode_str;

use regscore_core::{Opt, say};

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
        committed
            .iter()
            .filter(|name| !present.contains(name.as_str()))
            .min()
            .map_or(Ok(()), |name| Err(lacks_committed(name)))
    }

    /// A partition has the log of the table above it.
    fn committed_in(&mut self, folder: &Path) -> Result<Committed> {
        if let Some(known) = self.0.get(folder) {
            return Ok(known.clone());
        }
        if let Some(format) = TableFormat::ALL.into_iter().find(|format| format.is_in(folder)) {
            return Err(format.refusal(&folder.to_string_lossy()));
        }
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

/// These keep files that are no longer part of the table.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum TableFormat {
    Delta,
    Hudi,
    Iceberg,
}

impl TableFormat {
    pub const ALL: [Self; 3] = [Self::Delta, Self::Hudi, Self::Iceberg];

    /// The folder of its log, and what the name of some file there must hold.
    pub fn marker(self) -> (&'static str, &'static str) {
        match self {
            Self::Delta => ("_delta_log", ""),
            Self::Hudi => (".hoodie", ""),
            Self::Iceberg => ("metadata", ".metadata.json"),
        }
    }

    pub fn is_in(self, folder: &Path) -> bool {
        let (log, word) = self.marker();
        let has_word = |entry: std::fs::DirEntry| entry.file_name().to_string_lossy().contains(word);
        folder.join(log).read_dir().is_ok_and(|entries| word.is_empty() || entries.flatten().any(has_word))
    }

    /// For files of the table in `folder` that were reached as plain files.
    pub fn refusal(self, folder: &str) -> Error {
        let quoted = format!("'{}'", folder.replace('\\', r"\\").replace('\'', r"\'"));
        let (format, advice) = match self {
            Self::Delta => {
                ("a Delta", say!("Give the table's own folder, and pick its rows with ", Opt::Where, "."))
            }
            Self::Hudi => (
                "a Hudi",
                say!(format!(
                    "Score it from Python with Spark: regscore.spark.evaluate(spark.read.format('hudi').load({quoted}))"
                )),
            ),
            Self::Iceberg => (
                "an Iceberg",
                say!(
                    "Score it from Python with pyiceberg: regscore.evaluate(pyiceberg.catalog.load_catalog().load_table('NAMESPACE.TABLE'))"
                ),
            ),
        };
        Error::new(format!("this is {format} table, whose folder keeps deleted and replaced rows too"))
            .hint(advice)
            .in_file(folder)
    }
}

pub(super) fn lacks_committed(name: &str) -> Error {
    Error::new(format!("Spark's log in _spark_metadata lists {name}, which is not there"))
        .hint("Restore that file, or give a pattern such as 'folder/*.parquet' to score the rest.")
}

fn read_spark_log(log: &Path) -> Result<HashSet<String>> {
    let names = log.read_dir()?.map(|entry| Ok(entry?.file_name().to_string_lossy().into_owned()));
    committed_by_spark(names.collect::<Result<_>>()?, |name| Ok(std::fs::read_to_string(log.join(name))?))
}

/// The log has a file for each batch, by its number; one that ends in `.compact` repeats all before it.
/// Files are known by their names, which Spark makes unique, since the folder may have been moved.
pub(super) fn committed_by_spark(
    log: Vec<String>,
    read: impl Fn(&str) -> Result<String>,
) -> Result<HashSet<String>> {
    let numbered = |name: String| Some((name.trim_end_matches(".compact").parse::<u64>().ok()?, name));
    let mut batches: Vec<_> = log.into_iter().filter_map(numbered).collect();
    batches.sort_unstable();
    let start = batches.iter().rposition(|(_, name)| name.ends_with(".compact")).unwrap_or(0);

    let mut committed = HashSet::new();
    for (_, batch) in &batches[start..] {
        let unreadable = || {
            Error::new(format!("Spark's log of committed files can't be read (batch {batch})"))
                .hint("Read the folder with Spark, and write it again or pass it to regscore.spark.evaluate.")
        };
        let text = read(batch)?;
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
