//! Every instruction set that this machine has gives the same sums, up to rounding.

use regscore_core::accumulators::summarise;
use regscore_core::kernels::{Level, all_finite, all_positive};

use crate::readings::{assert_alike, read_summary, saved};
use crate::support::{Rng, Rows};

fn levels() -> Vec<Level> {
    let best = Level::new();
    #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
    let others = [
        best.as_sse2().map(Level::Sse2),
        best.as_sse4_2().map(Level::Sse4_2),
        best.as_avx2().map(Level::Avx2),
        best.as_avx512().map(Level::Avx512),
    ];
    #[cfg(not(any(target_arch = "x86", target_arch = "x86_64")))]
    let others = [Some(best)];
    others.into_iter().flatten().collect()
}

#[test]
fn levels_agree_at_every_remainder() {
    let mut rng = Rng(1);
    for count in (1..=35).chain([1023, 1024]) {
        for (offset, weighted) in [(0.0, false), (0.0, true), (1e9, false), (1e9, true)] {
            // Rounded, so that some actuals are zero.
            let rows = Rows::from_fn(count, |_| (offset + rng.normal().round(), offset + rng.normal()));
            let rows = rows.weighted_if(weighted, &mut rng);
            let wanted = read_summary(&rows.accumulate());
            for level in levels() {
                let what = format!("{level:?}, {count} rows at {offset}, weighted {weighted}");
                let (moments, higher) = summarise::<true>(level, rows.block());
                let summary = regscore_core::Summary { moments: moments.clone(), higher };
                assert_alike(&read_summary(&summary), &wanted, &what);
                assert_alike(&saved(&summarise::<false>(level, rows.block()).0), &saved(&moments), &what);
            }
        }
    }
}

#[test]
fn checks_see_a_bad_value_in_any_lane() {
    let good = [f64::MAX; 37];
    assert!(all_finite(&good) && all_positive(&good));
    for place in 0..good.len() {
        for bad in [f64::NAN, f64::INFINITY, f64::NEG_INFINITY, 0.0, -1.0] {
            let mut values = good;
            values[place] = bad;
            assert_eq!(
                (all_finite(&values), all_positive(&values)),
                (bad.is_finite(), false),
                "{bad} at {place}"
            );
        }
    }
}
