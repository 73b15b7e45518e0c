//! Writes the page for learning what the metrics mean.

use regscore_io::{Error, Result};

use super::output_file::Outputs;
use crate::output;
use crate::request::{ReportChoices, ScoreOptions};
use crate::scan::Scan;

/// More could not be told apart, or dragged on a phone.
const MOST_POINTS: usize = 16;

pub(crate) fn sandbox(choices: &ReportChoices, options: Option<&ScoreOptions>) -> Result<()> {
    let inputs = options.map_or(&[][..], |options| &options.inputs);
    let outputs = Outputs::check(choices, inputs, inputs)?;
    let rows = options.map(few_rows).transpose()?.unwrap_or_default();
    outputs.write(|| output::sandbox(&rows).into_bytes(), Vec::new)
}

/// Evenly spaced among the opening rows.
fn few_rows(options: &ScoreOptions) -> Result<Vec<(f64, f64)>> {
    let mut rows = Scan::plan(options, &())?.opening_rows();
    rows.retain(|(actual, predicted)| actual.is_finite() && predicted.is_finite());
    if rows.len() < 2 {
        return Err(Error::new("fewer than two of its first rows have both an actual and a prediction")
            .hint("Leave the file out for made-up points.")
            .in_file(options.inputs[0].name()));
    }
    let count = rows.len().min(MOST_POINTS);
    Ok((0..count).map(|point| rows[point * rows.len() / count]).collect())
}
