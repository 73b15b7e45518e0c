//! Where a model is weak. The search needs the rows, so no state holds what it found.

use serde::{Deserialize, Serialize};

use super::{Note, NoteKind, Report};
use crate::diagnostics::keyed_enum;

keyed_enum! {
    SliceKind {
        Error = ("error", "Large errors"),
        Bias = ("bias", "Bias"),
        Regression = ("regression", "Worse than the baseline"),
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Slice {
    pub kind: SliceKind,
    /// The run's own filters, and then the slice's conditions.
    #[serde(rename = "where")]
    pub conditions: Vec<String>,
    pub rows: u64,
    pub metrics: SliceMetrics,
    /// Of the set's squared error.
    pub error_share: f64,
    /// Whether predictions of its size have such errors elsewhere too.
    pub expected_from_size: bool,
    pub message: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct SliceMetrics {
    pub mae: f64,
    pub rmse: f64,
    pub mean_residual: f64,
}

/// The error along one feature.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Profile {
    pub column: String,
    /// Each range or value, as people read it.
    pub parts: Vec<(String, SliceMetrics)>,
}

/// What the search found for one result.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Weaknesses {
    /// The most important first.
    pub slices: Vec<Slice>,
    /// Of the features in those.
    pub profiles: Vec<Profile>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Explanation {
    /// For each of a report's results; none for those of the training set.
    pub results: Vec<Option<Weaknesses>>,
    pub features: Vec<String>,
    /// Columns that were taken for ids, predictions, or worked out from the actuals.
    pub left_out: Vec<String>,
    /// What the search could not do.
    pub limits: Vec<String>,
}

impl Explanation {
    /// For another process of this same release.
    pub fn to_bytes(&self) -> Vec<u8> {
        postcard::to_allocvec(self).expect("every list knows its length")
    }

    pub fn from_bytes(bytes: &[u8]) -> Option<Self> {
        postcard::from_bytes(bytes).ok()
    }
}

impl Report {
    /// It must be of this report's results.
    pub fn explain(&mut self, explanation: Explanation) {
        self.notes.extend(explanation.limits.iter().map(|limit| Note::new(NoteKind::PartialSearch, limit)));
        self.explanation = Some(explanation);
    }

    /// `None` where there was no search.
    pub fn weaknesses(&self, result: &super::SetResult) -> Option<&Weaknesses> {
        let index = result.id.set * self.settings.models.len() + result.id.model;
        self.explanation.as_ref()?.results.get(index)?.as_ref()
    }

    /// Without the filters of the whole run.
    pub fn own_conditions<'a>(&self, slice: &'a Slice) -> &'a [String] {
        slice.conditions.get(self.settings.filters.len()..).unwrap_or_default()
    }
}
