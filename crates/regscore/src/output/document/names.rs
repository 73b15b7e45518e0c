use regscore_core::report::SetResult;
use regscore_core::{Model, Report};

use crate::output::text::excerpt;

const LONGEST_NAME: usize = 60;

/// What to call a result: only as much as tells it from the others.
pub struct Names<'a> {
    models: &'a [Model],
    pub several_sets: bool,
    pub several_models: bool,
}

impl<'a> Names<'a> {
    pub fn new(report: &'a Report) -> Self {
        let models = &report.settings.models;
        Self { models, several_sets: report.sets().count() > 1, several_models: models.len() > 1 }
    }

    /// The name of a set or column.
    pub fn short(name: &str) -> String {
        excerpt(name, LONGEST_NAME)
    }

    pub fn model(&self, actual: &str, predicted: &str) -> String {
        if self.models.iter().any(|model| model.predicted == predicted && model.actual != actual) {
            format!("{} ({})", Self::short(predicted), Self::short(actual))
        } else {
            Self::short(predicted)
        }
    }

    /// The heading of a column of [`Self::label`]s.
    pub fn heading(&self) -> &'static str {
        match (self.several_sets, self.several_models) {
            (_, false) => "Set",
            (false, true) => "Model",
            (true, true) => "Set, model",
        }
    }

    pub fn label(&self, result: &SetResult) -> String {
        let model = || self.model(&result.actual, &result.predicted);
        match (self.several_sets, self.several_models) {
            (_, false) => Self::short(&result.set),
            (false, true) => model(),
            (true, true) => format!("{}, {}", Self::short(&result.set), model()),
        }
    }

    /// ` for MODEL on SET`, less the parts that go without saying.
    pub fn suffix(&self, set: &str, actual: &str, predicted: &str) -> String {
        let model = self.several_models.then(|| format!(" for {}", self.model(actual, predicted)));
        let set = self.several_sets.then(|| format!(" on {}", Self::short(set)));
        model.unwrap_or_default() + &set.unwrap_or_default()
    }

    pub fn suffix_of(&self, result: &SetResult) -> String {
        self.suffix(&result.set, &result.actual, &result.predicted)
    }
}
