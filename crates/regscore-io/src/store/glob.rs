//! Which paths under a folder are wanted. A folder is the pattern with no steps, so a glob and a
//! folder see the same files and the same errors.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use glob::Pattern;

use crate::error::{Error, Result};

#[derive(Default)]
pub(super) struct Glob(Vec<GlobStep>);

enum GlobStep {
    AnyFolders,
    /// A marker matches only where the pattern spells out how it starts.
    Name {
        pattern: Pattern,
        matches_markers: bool,
    },
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Fit {
    None,
    /// If it is a folder, something in it may match.
    OnTheWay,
    /// It matches, or lies in a folder that does.
    Whole,
}

pub(super) fn has_wildcard(path: &OsStr) -> bool {
    path.as_encoded_bytes().iter().any(|byte| b"*?[".contains(byte))
}

pub(super) fn refuse_none<T>(found: &[T], cause: &str) -> Result<()> {
    match found {
        [] => Err(Error::new(cause).hint("Check the path. Names that start with _ or . are passed over, and so are files that a _spark_metadata log lacks.")),
        _ => Ok(()),
    }
}

/// A name that Spark, Hadoop or the system keeps beside the data.
fn is_marker(name: &OsStr) -> bool {
    let name = name.as_encoded_bytes();
    // Spark keeps a partition whose key starts with an underscore.
    name.starts_with(b".")
        || (name.starts_with(b"_") && !name.contains(&b'='))
        || name.ends_with(b"_$folder$")
}

impl Glob {
    /// The folder to walk, and what to look for under it. A real folder's name is no pattern.
    pub fn parse(pattern: &Path, is_folder: impl Fn(&Path) -> bool) -> Result<(PathBuf, Self)> {
        let (mut folder, mut steps) = (PathBuf::new(), Vec::new());
        for part in pattern {
            if steps.is_empty() && (!has_wildcard(part) || is_folder(&folder.join(part))) {
                folder.push(part);
            } else if part != "**" {
                let pattern = Pattern::new(&part.to_string_lossy()).map_err(|error| {
                    Error::new(format!("this is no file, and no valid pattern ({})", error.msg))
                })?;
                steps.push(GlobStep::Name { pattern, matches_markers: is_marker(part) });
            } else if !matches!(steps.last(), Some(GlobStep::AnyFolders)) {
                steps.push(GlobStep::AnyFolders);
            }
        }
        Ok((folder, Self(steps)))
    }

    /// `path` is relative to the folder that is walked.
    pub fn fit(&self, path: &Path) -> Fit {
        fit(&self.0, &path.iter().collect::<Vec<_>>())
    }
}

fn fit(steps: &[GlobStep], parts: &[&OsStr]) -> Fit {
    match (steps, parts) {
        ([], _) if parts.iter().any(|part| is_marker(part)) => Fit::None,
        ([], _) => Fit::Whole,
        (_, []) => Fit::OnTheWay,
        ([GlobStep::AnyFolders, later @ ..], [part, ..]) if is_marker(part) => fit(later, parts),
        ([GlobStep::AnyFolders, later @ ..], [_, deeper @ ..]) if !later.is_empty() => {
            fit(later, parts).max(fit(steps, deeper))
        }
        ([GlobStep::AnyFolders, later @ ..], _) => fit(later, parts),
        ([GlobStep::Name { pattern, matches_markers }, later @ ..], [part, deeper @ ..]) => {
            let matches = pattern.matches(&part.to_string_lossy()) && (*matches_markers || !is_marker(part));
            if matches { fit(later, deeper) } else { Fit::None }
        }
    }
}
