use crate::request::{ScoreOptions, Split};

/// The columns that were chosen for some data, so that its parts can be scored apart and alike.
#[derive(Clone, Debug, Default)]
pub struct Settled {
    /// One for each model, like `predicted`.
    pub actual: Vec<String>,
    pub predicted: Vec<String>,
    /// The column that gives the sets or, beside named sets, must not contradict them.
    pub split: Option<String>,
    /// The columns that may name models.
    pub model_columns: Vec<String>,
    /// The groups, which count where none are named.
    pub groups: Vec<String>,
}

impl Settled {
    pub(crate) fn apply_to(&self, options: ScoreOptions) -> ScoreOptions {
        let split = match &self.split {
            Some(column) if options.named_by.is_empty() => Split::Column(column.clone()),
            _ => Split::Never,
        };
        ScoreOptions { actual: self.actual.clone(), predicted: self.predicted.clone(), split, ..options }
    }
}
