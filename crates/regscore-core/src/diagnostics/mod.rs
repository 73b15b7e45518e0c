//! What the numbers mean. A rule fires only when its effect is both large and statistically clear,
//! so that noise at 100 rows stays quiet, and so does trivia at a billion.

mod comparison;
mod estimates;
mod findings;
mod residual_findings;
pub mod thresholds;
mod verdict;

pub use comparison::{Comparison, Outcome};
pub use estimates::Estimates;
pub use findings::{Finding, FindingKind};
pub use verdict::{Verdict, VerdictKind};

pub(crate) use comparison::compare;
pub(crate) use findings::overall_findings;
pub(crate) use residual_findings::residual_findings;
pub(crate) use verdict::judge;

/// The square root of a variance that rounding may have taken just below zero. NaN stays NaN.
pub(crate) fn root(variance: f64) -> f64 {
    if variance < 0.0 { 0.0 } else { variance.sqrt() }
}

/// Declares an enum whose variants have a key for JSON and gates, and a title for people.
macro_rules! keyed_enum {
    ($(#[$doc:meta])* $name:ident { $($variant:ident = ($key:literal, $title:literal),)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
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
