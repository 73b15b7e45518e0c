//! From paths, folders and globs to files.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use crate::{Error, Input, Result};

/// The files that these paths name, in order, each once. `-` is standard input.
pub fn discover(paths: &[impl AsRef<Path>]) -> Result<Vec<Input>> {
    let mut inputs = Vec::new();
    // A shell that expands `folder/*` names Spark's markers beside the parts.
    let has_data = paths.iter().any(|path| !is_spark_marker(path.as_ref()));
    for path in paths.iter().map(AsRef::as_ref).filter(|path| !(has_data && is_spark_marker(path))) {
        let before = inputs.len();
        let pattern = path.to_str().filter(|text| text.contains(['*', '?', '[']) && !path.exists());
        match pattern {
            _ if path == Path::new("-") => inputs.push(Input::standard_input()),
            Some(pattern) => add_matches(pattern, &mut inputs)?,
            None => add(path.into(), false, &mut inputs)?,
        }
        if inputs.len() == before {
            let cause = if pattern.is_some() {
                "no file matches this pattern"
            } else {
                "the folder holds no data file"
            };
            return Err(located(
                Error::new(cause).hint("Check the path. Names that start with _ or . are passed over."),
                path,
            ));
        }
    }
    let mut seen = HashSet::new();
    inputs.retain(|input| seen.insert(input.identity()));
    Ok(inputs)
}

fn located(error: impl Into<Error>, path: &Path) -> Error {
    error.into().in_file(&path.to_string_lossy())
}

fn is_marker(name: &OsStr) -> bool {
    let name = name.as_encoded_bytes();
    // Spark keeps a partition whose key starts with an underscore.
    name.starts_with(b".")
        || (name.starts_with(b"_") && !name.contains(&b'='))
        || name.ends_with(b"_$folder$")
}

fn is_spark_marker(path: &Path) -> bool {
    let name = path.file_name().and_then(OsStr::to_str).unwrap_or_default();
    matches!(name, "_SUCCESS" | "_metadata" | "_common_metadata")
        || name.starts_with("_started_")
        || name.starts_with("_committed_")
}

fn add_matches(pattern: &str, inputs: &mut Vec<Input>) -> Result<()> {
    let matches = glob::glob(pattern).map_err(|error| {
        Error::new(format!("this is no file, and no valid pattern ({})", error.msg)).in_file(pattern)
    })?;
    // A marker counts only where the pattern spells out how it starts.
    let spelled: Vec<_> = Path::new(pattern)
        .iter()
        .filter(|part| is_marker(part))
        .filter_map(|part| glob::Pattern::new(part.to_str()?).ok())
        .collect();
    let is_passed_over = |part: &OsStr| {
        is_marker(part) && !spelled.iter().any(|spelled| spelled.matches(&part.to_string_lossy()))
    };
    let mut checked = HashSet::new();
    for found in matches {
        let path = found.map_err(|error| {
            let path = error.path().to_owned();
            located(std::io::Error::from(error), &path)
        })?;
        if !path.iter().any(is_passed_over) {
            path.ancestors()
                .skip(1)
                .take_while(|&folder| checked.insert(folder.to_owned()))
                .try_for_each(refuse_table)?;
            add(path, true, inputs)?;
        }
    }
    Ok(())
}

fn add(path: PathBuf, is_part: bool, inputs: &mut Vec<Input>) -> Result<()> {
    let metadata = path.metadata().map_err(|error| {
        let remote = path.to_string_lossy().contains("://");
        located(error, &path).hint(if remote {
            "Only local files are read. Copy or mount it, or pipe it to -."
        } else {
            "Check the path."
        })
    })?;
    if !metadata.is_dir() {
        inputs.push(Input::from_path(path, &metadata, is_part));
        return Ok(());
    }
    // A partition of a table has dead files too.
    path.canonicalize()
        .map_err(|error| located(error, &path))?
        .ancestors()
        .skip(1)
        .try_for_each(refuse_table)?;
    let walk = WalkDir::new(&path).follow_links(true).sort_by_file_name().into_iter();
    for entry in walk.filter_entry(|entry| entry.depth() == 0 || !is_marker(entry.file_name())) {
        let (metadata, entry) = entry.and_then(|entry| Ok((entry.metadata()?, entry))).map_err(|error| {
            let place = error.path().unwrap_or(&path).to_owned();
            located(
                error
                    .into_io_error()
                    .map_or_else(|| Error::new("this link leads back to a folder above it"), Error::from),
                &place,
            )
        })?;
        if metadata.is_dir() {
            refuse_table(entry.path())?;
        } else if metadata.is_file() {
            inputs.push(Input::from_path(entry.into_path(), &metadata, true));
        }
    }
    Ok(())
}

/// These formats keep files that are no longer part of the table, and only their log says which.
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
    let error = Error::new(format!("this is {format} table, whose folder keeps deleted and replaced rows too"))
        .hint("Export its current version to Parquet, or read it with its own library and pass the frame to regscore.evaluate.");
    Err(located(error, if folder.as_os_str().is_empty() { Path::new(".") } else { folder }))
}
