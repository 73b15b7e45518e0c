//! Groups that a set shares with the training set.

use serde::Serialize;

use super::{Finding, FindingKind};
use crate::accumulators::SharedKeys;
use crate::wording::{count, percent};

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Overlap {
    pub column: String,
    /// The set's distinct values.
    pub groups: u64,
    pub in_training: u64,
    pub approximate: bool,
}

impl Overlap {
    pub(crate) fn new(column: &str, SharedKeys { groups, shared, approximate }: SharedKeys) -> Self {
        Self { column: column.into(), groups, in_training: shared, approximate }
    }

    pub(crate) fn finding(&self, training_set: &str) -> Option<Finding> {
        let about = if self.approximate { "An estimated " } else { "" };
        let message = format!(
            "{about}{} of its {} values of {} ({}) {} also in {training_set}, so it may look better than \
             new ones would. Split the data by that column.",
            count(self.in_training),
            count(self.groups),
            self.column,
            percent(self.in_training as f64 / self.groups as f64, 2),
            if self.in_training == 1 { "is" } else { "are" },
        );
        (self.in_training > 0).then_some(Finding { kind: FindingKind::Overlap, message })
    }
}
