//! Checks of whole columns. Like every vector loop here, each is written once and compiled for every
//! instruction set; the processor picks among them at run time.

pub use fearless_simd::Level;
use fearless_simd::dispatch;

/// Whether no value is NaN or infinite.
pub fn all_finite(values: &[f64]) -> bool {
    dispatch!(Level::new(), _ => values.iter().fold(true, |all, value| all & (value.abs() <= f64::MAX)))
}

/// Whether every value is a usable weight: finite and above zero.
pub fn all_positive(values: &[f64]) -> bool {
    dispatch!(Level::new(), _ => values.iter().fold(true, |all, &value| all & (value > 0.0) & (value <= f64::MAX)))
}
