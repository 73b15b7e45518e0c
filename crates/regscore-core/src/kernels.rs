//! Checks of whole columns. Like every vector loop here, each is written once and compiled for every
//! instruction set; the processor picks among them at run time.

pub use fearless_simd::Level;
use fearless_simd::dispatch;

/// Whether no value is NaN or infinite.
pub fn all_finite(values: &[f64]) -> bool {
    dispatch!(Level::new(), _ => values.iter().fold(true, |all, value| all & (value.abs() <= f64::MAX)))
}

/// Whether every value has the bits of the first.
pub fn all_same(values: &[f64]) -> bool {
    let first = values.first().map_or(0, |first| first.to_bits());
    // The last tells soonest where they are not.
    values.last().is_none_or(|last| last.to_bits() == first)
        && dispatch!(Level::new(), _ => values.iter().fold(0, |differing, value| differing | (value.to_bits() ^ first)))
            == 0
}

/// Whether every value is a usable weight: finite and above zero.
pub fn all_positive(values: &[f64]) -> bool {
    dispatch!(Level::new(), _ => values.iter().fold(true, |all, &value| all & (value > 0.0) & (value <= f64::MAX)))
}

/// The sum of a term of each value, in enough chains to fill the vectors of its caller.
#[inline(always)]
pub fn sum_of(values: &[f64], term: impl Fn(f64) -> f64) -> f64 {
    let (blocks, rest) = values.as_chunks::<32>();
    let mut sums = [0.0; 32];
    for block in blocks {
        sums.iter_mut().zip(block).for_each(|(sum, &value)| *sum += term(value));
    }
    sums.into_iter().chain(rest.iter().copied().map(term)).sum()
}
