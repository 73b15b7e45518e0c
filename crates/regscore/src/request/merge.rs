use regscore_core::Opt;
use regscore_io::{Input, Result};

use super::report::ReportChoices;
use super::typed::{Data, Request};

pub(crate) struct MergeOptions {
    pub states: Vec<Input>,
    pub allow_repeats: bool,
    pub no_split: bool,
    pub train_value: Option<String>,
    pub report: ReportChoices,
}

impl MergeOptions {
    pub fn new(request: &Request) -> Result<Self> {
        let report = ReportChoices::new(request)?;
        // One path at a time, since a state that is named twice is a repeat, not a slip to pass over.
        let states = request.data(None).map(|data| Data::inputs([data])).collect::<Result<Vec<_>>>()?;
        Ok(Self {
            states: states.concat(),
            allow_repeats: request.has(Opt::AllowRepeats),
            no_split: request.has(Opt::NoSplit),
            train_value: request.train_value(),
            report,
        })
    }
}
