use regscore_core::{Opt, say};
use regscore_io::{Error, Input, Result};

use super::report::ReportChoices;
use super::typed::{Data, Request};

pub(crate) struct MergeOptions {
    pub states: Vec<Input>,
    pub allow_repeats: bool,
    pub no_split: bool,
    /// Whether each state is a model of its own.
    pub are_models: bool,
    pub train_value: Option<String>,
    pub report: ReportChoices,
}

impl MergeOptions {
    pub fn new(request: &Request) -> Result<Self> {
        let report = ReportChoices::new(request)?;
        if request.text(Opt::Model).is_some_and(|column| !column.eq_ignore_ascii_case("file")) {
            return Err(Error::new("a state has no columns to tell models apart by").hint(say!(
                "If each state is one model's, give ",
                Opt::Model.with_text("file"),
                ". States that were saved with a column of models merge by themselves."
            )));
        }
        // One path at a time, since a state that is named twice is a repeat, not a slip to pass over.
        let states = request
            .data(None)
            .map(|data| Data::inputs([data], &report.access))
            .collect::<Result<Vec<_>>>()?;
        Ok(Self {
            states: states.concat(),
            allow_repeats: request.has(Opt::AllowRepeats),
            no_split: request.has(Opt::NoSplit),
            are_models: request.has(Opt::Model),
            train_value: request.train_value(),
            report,
        })
    }
}
