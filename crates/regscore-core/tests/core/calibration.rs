//! The interval of a coverage, and the finding that rests on it.

use regscore_core::diagnostics::FindingKind;
use regscore_core::report::SetResult;
use regscore_core::{QuantileColumn, Report, ReportOptions, Settings, State};

use crate::simulation::assert_rates;
use crate::support::{Rng, Rows, finding_kinds, settings};

/// Half the width of a standard normal's 80% interval.
const SOUND: f64 = 1.281_551_565_544_600_4;

fn scored(rng: &mut Rng, count: usize, memory: f64, reach: f64, weighted: bool) -> SetResult {
    let mut error = rng.normal();
    let rows = Rows::from_fn(count, |_| {
        error = memory * error + (1.0 - memory * memory).sqrt() * rng.normal();
        let predicted = 5.0 * rng.normal();
        (predicted + error, predicted)
    });
    let rows = rows.weighted_if(weighted, rng);
    let column = |level: f64| QuantileColumn { model: 0, column: level.to_string(), level };
    let mut state = State::new(Settings { quantiles: [0.1, 0.9].map(column).into(), ..settings(&[]) });
    let [low, high] = [-reach, reach].map(|by| rows.predicted.iter().map(|p| p + by).collect::<Vec<_>>());
    let set = state.set("all");
    set.update(&[rows.block()]);
    set.models[0].quantiles.as_mut().unwrap().update(rows.block(), &[&low, &high], 0);
    Report::new(&state, &ReportOptions::default()).results.remove(0)
}

fn is_miscalibrated(result: &SetResult) -> bool {
    finding_kinds(result).contains(&FindingKind::Miscalibrated)
}

#[test]
fn the_interval_holds_the_true_coverage_and_a_sound_model_is_left_alone() {
    for (count, memory, weighted) in [(100, 0.0, false), (1000, 0.0, true), (2000, 0.9, false)] {
        let what = format!(
            "coverage in its interval, and no finding: {count} rows, memory {memory}, weighted {weighted}"
        );
        assert_rates(&what, 90.0..=100.0, |rng| {
            let result = scored(rng, count, memory, SOUND, weighted);
            let [low, high] = result.quantiles.as_ref().unwrap().intervals[0].coverage_interval.unwrap();
            [(low..=high).contains(&0.8), !is_miscalibrated(&result)]
        });
    }
}

#[test]
fn an_interval_that_is_too_narrow_or_too_wide_is_found() {
    assert_rates("miscalibrated at 68% and at 95%, 500 rows", 95.0..=100.0, |rng| {
        [1.0, 1.96].map(|reach| is_miscalibrated(&scored(rng, 500, 0.0, reach, false)))
    });
}
