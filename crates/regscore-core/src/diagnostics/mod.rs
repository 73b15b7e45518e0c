//! What the numbers mean. A rule fires only when its effect is both large and statistically clear,
//! so that noise at 100 rows stays quiet, and so does trivia at a billion.

mod calibration;
mod comparison;
mod difference;
mod estimates;
mod findings;
mod overlap;
mod ranking;
mod residual_findings;
mod standard_error;
mod subject;
pub mod thresholds;
mod verdict;

pub use comparison::{Comparison, Standing};
pub use estimates::Estimates;
pub use findings::{Finding, FindingKind};
pub use overlap::Overlap;
pub use ranking::{AgainstBest, RankedModel, Ranking};
pub use standard_error::StandardError;
pub use verdict::{Verdict, VerdictKind};

use crate::sum::root;
pub(crate) use calibration::{Promise, ShareEstimate, miscalibration};
pub(crate) use comparison::compare;
use difference::Difference;
pub(crate) use findings::overall_findings;
pub(crate) use ranking::rank;
pub(crate) use residual_findings::residual_findings;
pub(crate) use standard_error::Dependence;
pub(crate) use subject::Subject;
pub(crate) use verdict::judge;

/// A result's set and model, each by its place in the report.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct ResultId {
    pub set: usize,
    pub model: usize,
}

/// Declares an enum whose variants have a key for JSON and gates, and a title for people.
macro_rules! keyed_enum {
    ($(#[$doc:meta])* $name:ident { $($variant:ident = ($key:literal, $title:literal),)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
        pub enum $name {
            $(#[serde(rename = $key)] $variant,)*
        }

        impl $name {
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            pub fn key(self) -> &'static str {
                match self { $(Self::$variant => $key,)* }
            }

            pub fn title(self) -> &'static str {
                match self { $(Self::$variant => $title,)* }
            }
        }
    };
}
pub(crate) use keyed_enum;
