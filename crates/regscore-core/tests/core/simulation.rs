//! Seeded repeats. Each rate is printed, for the tables in docs/diagnostics.md.

use std::ops::RangeInclusive;

use crate::support::Rng;

/// `SIMULATION_RUNS` trades time for sharper rates.
fn runs() -> u32 {
    std::env::var("SIMULATION_RUNS").map_or(200, |runs| runs.parse().expect("SIMULATION_RUNS is a count"))
}

/// Asserts how often, in percent, each of the events that `run` reports comes about.
#[track_caller]
pub fn assert_rates<const N: usize>(
    what: &str,
    allowed: RangeInclusive<f64>,
    mut run: impl FnMut(&mut Rng) -> [bool; N],
) {
    let (mut rng, mut counts) = (Rng(1), [0; N]);
    for _ in 0..runs() {
        counts.iter_mut().zip(run(&mut rng)).for_each(|(count, happened)| *count += u32::from(happened));
    }
    let rates = counts.map(|count| 100.0 * f64::from(count) / f64::from(runs()));
    println!("{what}: {rates:.2?} %");
    assert!(rates.iter().all(|rate| allowed.contains(rate)), "{what}: {rates:?} % is outside {allowed:?}");
}
