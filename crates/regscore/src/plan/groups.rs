//! The columns whose rows are not independent where they share a value.

use std::collections::HashSet;

use regscore_io::{Columns, Result};

use super::catalog::Catalog;
use super::expression::Scope;
use super::{KeyId, KeySource};
use crate::request::ScoreOptions;

/// Those that were named; failing any, the series and the origin of a forecaster's backtest.
pub(super) fn choose(options: &ScoreOptions, scope: &Scope<'_>, catalog: &mut Catalog) -> Result<Vec<KeyId>> {
    let mut groups = Vec::new();
    for text in &options.groups {
        let id = catalog.key(text, scope, KeySource::ReadAsId)?;
        if !groups.contains(&id) {
            groups.push(id);
        }
    }
    if groups.is_empty() && !options.report.options.is_independent {
        let columns = scope[0].1;
        let guessed = match &options.purpose.part {
            Some(part) => part.groups.iter().map(|name| columns.require(name)).collect::<Result<_>>()?,
            None => guess(columns),
        };
        groups.extend(guessed.into_iter().map(|index| catalog.read_key_if_there(columns, index)));
    }
    Ok(groups)
}

fn guess(columns: &Columns) -> Vec<usize> {
    let [series, cutoff] = ["unique_id", "cutoff"].map(|name| columns.find(name).ok().flatten());
    // By itself, the name is also given to the id of each row.
    let repeats = |&column: &usize| {
        let mut seen = HashSet::new();
        cutoff.is_some() || !columns.opening_values(column).all(|value| seen.insert(value))
    };
    series.filter(repeats).into_iter().chain(cutoff).collect()
}
