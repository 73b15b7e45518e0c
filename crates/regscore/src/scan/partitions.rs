//! Leaves out the files whose Hive keys fail a condition, without opening them.

use regscore_core::Opt;
use regscore_core::wording::listed;
use regscore_io::{Columns, Error, Input, Result, probe};

use crate::plan::{Part, conditions_on, selection};
use crate::request::ScoreOptions;
use crate::stages::Shaper;

pub(super) fn that_may_match(parts: Vec<Part>, options: &ScoreOptions) -> Result<Vec<Part>> {
    // A prediction that is not read would leave its label unmatched.
    if options.conditions.is_empty() || !options.labels.is_empty() {
        return Ok(parts);
    }
    // What is wrong with a key is left for the scan to report.
    let may_match = |part: &&Part| {
        part.input.hive_keys().is_empty() || path_matches(&part.input, options).unwrap_or(true)
    };
    let kept: Vec<_> = parts.iter().filter(may_match).cloned().collect();
    if kept.len() == parts.len() || contradicts_its_path(&kept.first().unwrap_or(&parts[0]).input, options) {
        return Ok(parts);
    }
    if kept.is_empty() {
        return Err(nothing_meets_filters("no file's path", &options.conditions));
    }
    let is_left_out = |option: &&Opt| kept.iter().all(|part| part.set.as_deref() != Some(option.name()));
    match options.named_by.iter().find(is_left_out) {
        Some(option) => {
            Err(nothing_meets_filters(&format!("no path of the {} set", option.name()), &options.conditions))
        }
        None => Ok(kept),
    }
}

/// Whether a file has a column with a key's name and other values. That column is then the one meant.
fn contradicts_its_path(input: &Input, options: &ScoreOptions) -> bool {
    let on_path = Columns::of_path(input, &options.read);
    let differs = |own: &Columns, column: usize| match on_path.find(own.name(column)) {
        Ok(Some(key)) if own.hive_key(column).is_none() => {
            own.opening(column).iter().any(|value| !is_same(value, &on_path.opening(key)[0]))
        }
        _ => false,
    };
    let Ok(Some(headers)) = (if input.size().is_some() { probe(input, &options.read) } else { Ok(None) })
    else {
        return false;
    };
    headers
        .settle(|own| Ok((0..own.count()).any(|column| differs(own, column))))
        .is_ok_and(|(_, differs)| differs)
}

/// A path has `month=01` for the 1 in its files.
fn is_same(value: &Option<String>, key: &Option<String>) -> bool {
    let number = |text: &Option<String>| text.as_ref()?.parse::<f64>().ok();
    value == key || number(value).is_some_and(|value| number(key) == Some(value))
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
            matches = shaper.shape(batch)?.is_kept(0);
            Ok(())
        })?;
    }
    Ok(matches)
}

pub(crate) fn nothing_meets_filters(subject: &str, conditions: &[String]) -> Error {
    let quoted = conditions.iter().map(|condition| format!("{condition:?}"));
    Error::new(format!("{subject} meets {}", listed(quoted, 12)))
        .hint("Check each value against the data, also for its case.")
}
