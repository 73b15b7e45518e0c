//! Leaves out the files whose Hive keys fail a condition, without opening them.

use regscore_core::wording::listed;
use regscore_io::{Columns, Error, Input, Result};

use crate::plan::{Part, conditions_on, selection};
use crate::request::ScoreOptions;
use crate::stages::Shaper;

pub(super) fn that_may_match(mut parts: Vec<Part>, options: &ScoreOptions) -> Result<Vec<Part>> {
    // A prediction that is not read would leave its label unmatched.
    if options.conditions.is_empty() || options.labels.is_some() {
        return Ok(parts);
    }
    // What is wrong with a key is left for the scan to report.
    parts.retain(|part| {
        part.input.hive_keys().is_empty() || path_matches(&part.input, options).unwrap_or(true)
    });
    if parts.is_empty() {
        return Err(nothing_meets_filters("no file's path", &options.conditions));
    }
    Ok(parts)
}

/// The path is a table of one row, which goes through the same stages as any other.
fn path_matches(input: &Input, options: &ScoreOptions) -> Result<bool> {
    let columns = Columns::of_path(input, &options.read);
    let program = conditions_on(&columns, &options.conditions);
    let selection = selection(&program, &columns, &Default::default())?;
    let source = columns.open(&selection)?;
    let (mut batch, mut shaper, mut matches) = (source.batch(), Shaper::new(&program, "", None), true);
    for chunk in source {
        chunk?.read(&mut batch, &mut |batch, _| {
            matches = shaper.shape(batch).is_kept(0);
            Ok(())
        })?;
    }
    Ok(matches)
}

pub(crate) fn nothing_meets_filters(subject: &str, conditions: &[String]) -> Error {
    let quoted = conditions.iter().map(|condition| format!("{condition:?}"));
    Error::new(format!("{subject} meets {}", listed(quoted, 12)))
        .hint("Check each value's spelling; text matches in its exact case.")
}
