//! The laws that every accumulator obeys: an empty state changes nothing on either side, the
//! grouping of merges does not matter, and any split equals the whole.

use std::ops::Range;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use regscore_core::accumulators::*;
use regscore_core::metrics::{Formula, Loss, default_values};
use regscore_core::{Block, Report, ReportOptions, Settings, State, wire};
use regscore_core::{QuantileColumn, SegmentSums, Segments};
use serde_json::{Value, json};

use crate::readings::{assert_alike, read_summary, saved};
use crate::support::{Rng, Rows, models, settings};

/// An accumulator of any signature.
struct Subject<'a, A> {
    of: &'a dyn Fn(&Rows, Range<usize>) -> A,
    merge: fn(&mut A, &A),
    /// All that can be seen of it, given the rows that it should have taken in.
    read: &'a dyn Fn(&A, &Rows) -> Value,
}

/// A vector's remainder, and several of a kernel's pieces.
const SMALL: [(Range<usize>, u32); 2] = [(0..40, 48), (1000..2600, 6)];

impl<A: Clone> Subject<'_, A> {
    /// For each range of sizes, that many cases, each with and without weights.
    fn obeys_the_laws(&self, sizes: &[(Range<usize>, u32)]) {
        for (sizes, cases) in sizes.iter().cloned() {
            let config =
                Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() };
            let inputs = (sizes, any::<u64>(), 0..SHAPES, [0.0..1.0, 0.0..1.0]);
            let outcome = TestRunner::new(config).run(&inputs, |(count, seed, shape, cuts)| {
                let mut cuts = cuts.map(|cut: f64| (cut * (count + 1) as f64) as usize);
                cuts.sort_unstable();
                for weighted in [false, true] {
                    self.check(&rows(count, seed, shape).weighted_if(weighted, &mut Rng(!seed)), cuts);
                }
                Ok(())
            });
            outcome.unwrap();
        }
    }

    fn check(&self, rows: &Rows, [first, second]: [usize; 2]) {
        let [empty, whole, a, b, c] = [0..0, 0..rows.len(), 0..first, first..second, second..rows.len()]
            .map(|part| (self.of)(rows, part));
        let merged = |earlier: &A, later: &A| {
            let mut both = earlier.clone();
            (self.merge)(&mut both, later);
            both
        };
        let read = |state: &A| (self.read)(state, rows);
        let wanted = read(&whole);
        assert!(read(&merged(&empty, &whole)) == wanted, "an empty state on the left changed it");
        assert!(read(&merged(&whole, &empty)) == wanted, "an empty state on the right changed it");
        let from_the_left = read(&merged(&merged(&a, &b), &c));
        assert_alike(&read(&merged(&a, &merged(&b, &c))), &from_the_left, "associativity");
        assert_alike(&from_the_left, &wanted, "a split against the whole");
    }
}

const SHAPES: u8 = 4;

fn rows(count: usize, seed: u64, shape: u8) -> Rows {
    let mut rng = Rng(seed);
    Rows::from_fn(count, |index| {
        let (centre, error) = (rng.normal(), rng.normal());
        match shape {
            0 => (3.0 * centre + error, 3.0 * centre),
            1 => (1e9 + centre + error, 1e9 + centre),
            // Growing, so that the parts' buckets coarsen to different widths.
            2 => (
                (centre / 2.0 + index as f64 / count as f64 * 4.0).exp(),
                (error / 2.0).exp() + index as f64 / 99.0,
            ),
            // Counts: zeros and ties.
            _ => (centre.abs().floor(), error.abs().floor() + 1.0),
        }
    })
}

fn check_accumulator<A: Accumulator + Clone>(
    empty: A,
    sizes: &[(Range<usize>, u32)],
    read: impl Fn(&A, &Rows) -> Value,
) {
    let of = |rows: &Rows, part| {
        let mut state = empty.clone();
        state.update(rows.block().slice(part));
        state
    };
    Subject { of: &of, merge: A::merge, read: &read }.obeys_the_laws(sizes);
}

#[test]
fn moments() {
    check_accumulator(Moments::default(), &SMALL, |moments, _| saved(moments));
}

#[test]
fn summary() {
    check_accumulator(Summary::default(), &SMALL, |summary, _| read_summary(summary));
}

const POWERS: [f64; 6] = [-1.0, 0.0, 1.0, 1.5, 2.0, 3.0];

/// As a logarithm, so that a tiny loss is held to its own size.
fn read_loss(mean: regscore_core::Value) -> Value {
    json!(mean.map(f64::ln))
}

#[test]
fn mean_loss() {
    let others = [Loss::Smape, Loss::SquaredLog, Loss::Pinball { quantile: 0.9 }, Loss::Huber { delta: 1.0 }];
    for loss in others.into_iter().chain(POWERS.map(|power| Loss::Tweedie { power })) {
        check_accumulator(MeanLoss::new(loss), &SMALL, |loss, rows| read_loss(loss.mean(&rows.accumulate())));
    }
}

#[test]
fn null_deviance() {
    for power in POWERS {
        check_accumulator(NullDeviance::new(power), &SMALL, |null, rows| {
            // Outside the domain D² stops at the model's own deviance, and never reads this one.
            let admits = |&y: &f64| power <= 0.0 || y > 0.0 || (y == 0.0 && power < 2.0);
            json!(rows.actual.iter().all(admits).then(|| read_loss(null.mean(&rows.accumulate()))))
        });
    }
}

#[test]
fn median_error() {
    let sizes = [(0..40, 48), (100_000..100_001, 1), (100_001..100_002, 1), (230_000..250_000, 2)];
    check_accumulator(MedianError::default(), &sizes, |median, _| {
        json!([median.median(), median.is_exact()])
    });
}

#[test]
fn prediction_bins() {
    check_accumulator(PredictionBins::default(), &[(0..40, 48), (1000..5000, 8)], |bins, _| saved(bins));
}

#[test]
fn residual_histogram() {
    let sizes = [(0..40, 48), (4000..15_000, 8)];
    check_accumulator(ResidualHistogram::default(), &sizes, |histogram, _| saved(histogram));
}

#[test]
fn grid() {
    check_accumulator(Grid::default(), &[(0..40, 48), (20_000..45_000, 2)], |grid, _| saved(grid));
}

/// A second model: the first one's predictions in reverse.
fn challenger(rows: &Rows, part: Range<usize>) -> Vec<f64> {
    part.map(|index| rows.predicted[rows.len() - 1 - index]).collect()
}

#[test]
fn paired() {
    let of = |rows: &Rows, part: Range<usize>| {
        let mut paired = Paired::new(Loss::Absolute, vec![0, 1, 2], true);
        let (first, second) = (rows.block().slice(part.clone()), challenger(rows, part.clone()));
        let other = |predicted| {
            Block::new(&rows.actual[part.clone()], predicted)
                .weighted(rows.weights.as_ref().map(|weights| &weights[part.clone()]))
        };
        paired.update(&[first, other(&second), other(&rows.actual[part.clone()])]);
        paired
    };
    let read = |paired: &Paired, rows: &Rows| {
        json!([[0, 1], [0, 2], [1, 2]].map(|models| paired.standard_error(models, 1e3, rows.len() as f64)))
    };
    Subject { of: &of, merge: Paired::merge, read: &read }.obeys_the_laws(&SMALL);
}

#[test]
fn clusters_by_hash() {
    let of = |rows: &Rows, part: Range<usize>| {
        let hashes: Vec<_> = part.clone().map(|row| wire::fingerprint::key_hash(row as u64 % 7)).collect();
        let mut clusters = Clusters::new(&[Loss::Smape]);
        clusters.add_by_hash(rows.block().slice(part), &hashes);
        clusters
    };
    let read = |clusters: &Clusters, _: &Rows| {
        json!([Loss::Absolute, Loss::Squared, Loss::Smape].map(|loss| clusters.totals(loss)))
    };
    Subject { of: &of, merge: Clusters::merge, read: &read }.obeys_the_laws(&SMALL);
}

#[test]
fn distinct_keys_are_exact_and_then_a_fair_sample() {
    let of = |keys: Range<u64>| {
        let mut distinct = DistinctKeys::default();
        distinct.extend(keys.map(wire::fingerprint::key_hash));
        distinct
    };
    let small = of(0..1000);
    assert_eq!(
        of(900..1300).shared_with(&small),
        SharedKeys { groups: 400, shared: 100, approximate: false }
    );
    let most = MOST_EXACT_GROUPS as u64;
    let mut large = of(0..most);
    assert_eq!(small.shared_with(&large), SharedKeys { groups: 1000, shared: 1000, approximate: false });
    large.merge(&of(most - 10..most + 10));
    let found = of(most - 20_000..most + 20_000).shared_with(&large);
    assert!(found.approximate && found.shared.abs_diff(20_010) < 500, "{found:?}");
}

/// Saved states hold these.
#[test]
fn the_hash_of_a_key_never_changes() {
    assert_eq!(wire::fingerprint::key_hash(14), 0x4366_128C_C9C1_58A4);
}

fn worst_of(limit: usize, rows: &Rows, part: Range<usize>) -> Worst {
    let mut worst = Worst::new(limit);
    for start in part.clone().step_by(300) {
        let block = rows.block().slice(start..part.end.min(start + 300));
        worst.update(block, |index| ((start + index + 1) as u64, vec![Some(format!("id{}", start + index))]));
    }
    worst
}

#[test]
fn worst_with_ties_to_the_earlier_row() {
    for limit in [0, 1, 5, 50] {
        let read = |worst: &Worst, rows: &Rows| {
            let size = |row: u64| (rows.actual[row as usize - 1] - rows.predicted[row as usize - 1]).abs();
            let mut by_sorting: Vec<_> = (1..=rows.len() as u64).collect();
            by_sorting.sort_by(|&a, &b| size(b).total_cmp(&size(a)));
            by_sorting.truncate(limit);
            assert_eq!(worst.rows().iter().map(|row| row.row).collect::<Vec<_>>(), by_sorting);
            json!(worst.rows())
        };
        Subject { of: &|rows, part| worst_of(limit, rows, part), merge: Worst::merge, read: &read }
            .obeys_the_laws(&SMALL);
    }
}

/// Keys repeat, one is null, and some turn up only late.
fn segments_of(rows: &Rows, part: Range<usize>, models: usize) -> Segments {
    let settings = Settings {
        models: crate::support::models(&["old", "new"][..models]),
        by: vec!["key".into()],
        ..settings(&["smape"])
    };
    let mut segments = Segments::new(&settings);
    for index in part {
        let key = index % 3 * (1 + 2 * index / rows.len());
        let mut columns = vec![&rows.actual[index..=index]];
        columns.extend(vec![&rows.predicted[index..=index]; models]);
        columns.extend(rows.weights.as_ref().map(|weights| &weights[index..=index]));
        segments.update(&vec![(key > 0).then(|| key.to_string())], &columns);
    }
    segments
}

#[test]
fn segments() {
    let of = |rows: &Rows, part| segments_of(rows, part, 1);
    let read = |segments: &Segments, _: &Rows| {
        let sums = segments.model(0).unwrap();
        let smape = |index| read_loss(sums.value(index, Formula::Mean(Loss::Smape)));
        let of_key = |(index, key)| json!([key, saved(sums.moments(index)), smape(index)]);
        segments.keys().iter().enumerate().map(of_key).collect()
    };
    Subject { of: &of, merge: Segments::merge, read: &read }.obeys_the_laws(&SMALL);
}

#[test]
fn scattered_rows_give_what_runs_do() {
    let settings = Settings { by: vec!["key".into()], ..settings(&["smape", "msle"]) };
    for (shape, spread) in (0..SHAPES).flat_map(|shape| [0.0, 1.0, 12.0].map(|spread| (shape, spread))) {
        let (mut rng, mut rows) = (Rng(shape.into()), rows(4000, 7, shape));
        // The first row of a group is its pivot, so it is made as odd and as light as can be.
        rows.actual[0] += 1e6;
        if spread > 0.0 {
            rows = rows
                .weighted_by(|row| 10f64.powf(if row == 0 { -spread } else { rng.uniform(-spread, spread) }));
        }
        let ids: Vec<_> = (0..4000).map(|row| row % 7 / 3).collect();
        let columns: Vec<&[f64]> =
            [&rows.actual, &rows.predicted].into_iter().chain(&rows.weights).map(Vec::as_slice).collect();
        let [mut scattered, mut in_runs] = [(); 2].map(|()| SegmentSums::new(&[0], &settings));
        [&mut scattered, &mut in_runs].into_iter().for_each(|sums| sums.resize(3));
        scattered.update_scattered(&ids, &columns);
        scattered.close();
        in_runs.update(
            ids.iter().enumerate().map(|(row, &id)| Run { group: id as usize, rows: row..row + 1 }),
            &columns,
        );
        let read = |sums: SegmentSums| {
            let segments = Segments::from_parts(vec![Vec::new(); 3], sums);
            let sums = segments.model(0).unwrap();
            let losses = |group| {
                [Loss::Smape, Loss::SquaredLog].map(|loss| read_loss(sums.value(group, Formula::Mean(loss))))
            };
            let metrics =
                |group| default_values(sums.moments(group), None).map(|(_, value)| value).collect::<Vec<_>>();
            json!([0, 1, 2].map(|group| json!([
                sums.moments(group).zero_actuals(),
                metrics(group),
                losses(group)
            ])))
        };
        assert_alike(&read(scattered), &read(in_runs), "scattered rows against runs");
    }
}

#[test]
fn rank_correlation_and_the_spread_of_actuals() {
    check_accumulator(RankedPairs::default(), &SMALL, |pairs, _| json!(pairs.spearman()));
    let sizes = [(0..40, 48), (100_001..100_002, 1), (230_000..250_000, 1)];
    check_accumulator(ActualSpread::default(), &sizes, |spread, _| {
        json!([spread.least_pinball(0.9).map(|loss| format!("{loss:.5e}")), spread.is_exact()])
    });
}

#[test]
fn quantile_scores() {
    let column = |level: f64| QuantileColumn { model: 0, column: level.to_string(), level };
    let settings = Settings { quantiles: [0.1, 0.5, 0.9].map(column).into(), ..settings(&[]) };
    let of = |rows: &Rows, part: Range<usize>| {
        let (mut state, block) = (State::new(settings.clone()), rows.block().slice(part.clone()));
        let shifted = |by: f64| rows.predicted[part.clone()].iter().map(|p| p + by).collect::<Vec<_>>();
        let set = state.set("all");
        set.update(&[block]);
        let quantiles = set.models[0].quantiles.as_mut().unwrap();
        quantiles.update(block, &[&shifted(-1.0), &challenger(rows, part.clone()), &shifted(1.0)], 0);
        state
    };
    let read = |state: &State, _: &Rows| {
        json!(Report::new(state, &ReportOptions { is_independent: true, ..ReportOptions::default() }))
    };
    let merge = |state: &mut State, later: &State| {
        state.merge(wire::decode(&wire::encode(later), |_| None).unwrap()).unwrap();
    };
    Subject { of: &of, merge, read: &read }.obeys_the_laws(&SMALL);
}

#[test]
fn actuals() {
    check_accumulator(Actuals::default(), &SMALL, |actuals, _| json!(format!("{actuals:?}")));
}

#[test]
fn state_with_every_part_and_through_its_saved_form() {
    let settings = Settings {
        models: models(&["old", "new"]),
        residuals: true,
        density: true,
        worst: 3,
        show: vec!["id".into()],
        by: vec!["key".into()],
        ..settings(&[
            "smape",
            "rmsle",
            "median_ae",
            "d2_tweedie:1.5",
            "within:10%",
            "spearman",
            "ccc",
            "kge",
            "d2_pinball:0.9",
        ])
    };
    let of = |rows: &Rows, part: Range<usize>| {
        let mut state = State::new(settings.clone());
        let half = (rows.len() / 2).clamp(part.start, part.end);
        for (name, part) in [("test", part.start..half), ("train", half..part.end)] {
            if part.is_empty() {
                continue;
            }
            let (set, second) = (state.set(name), challenger(rows, part.clone()));
            let weights = rows.weights.as_ref().map(|weights| &weights[part.clone()]);
            let challenger = Block::new(&rows.actual[part.clone()], &second).weighted(weights);
            set.update(&[rows.block().slice(part.clone()), challenger]);
            set.models[0].skipped = part.len() as u64;
            set.models[0].worst = worst_of(3, rows, part.clone());
            set.segments = segments_of(rows, part, 2).into();
        }
        state
    };
    let read = |state: &State, _: &Rows| {
        assert!(state.is_consistent());
        // Stretches end where the parts do.
        let report = Report::new(state, &ReportOptions { is_independent: true, ..ReportOptions::default() });
        let cells = |density: &Density| density.cells.iter().map(|cell| cell.rows).collect::<Vec<_>>();
        json!([
            report,
            report.results.iter().map(|result| result.density.as_ref().map(cells)).collect::<Vec<_>>()
        ])
    };
    let merge = |state: &mut State, later: &State| {
        state.merge(wire::decode(&wire::encode(later), |_| None).unwrap()).unwrap();
    };
    Subject { of: &of, merge, read: &read }.obeys_the_laws(&[(0..90, 16), (2200..2600, 1)]);
}
