//! Intervals and winners where rows err alike, and where they only seem to.

use std::f64::consts::PI;

use regscore_core::diagnostics::{AgainstBest, Estimates, FindingKind, Standing, VerdictKind};
use regscore_core::gates::Gate;
use regscore_core::wire::fingerprint::key_hash;
use regscore_core::{Block, Group, Model, Report, ReportOptions, Settings, State};

use crate::simulation::assert_rates;
use crate::support::{Rng, Rows, report, settings, train_and_test, two_models};

/// Normal with an SD of 1, each `memory` times the last plus noise.
pub fn autocorrelated(rng: &mut Rng, count: usize, memory: f64) -> Vec<f64> {
    let mut last = rng.normal();
    let next = |_| {
        last = memory * last + (1.0 - memory * memory).sqrt() * rng.normal();
        last
    };
    (0..count).map(next).collect()
}

/// Normal with an SD of 1, half of whose variance is the group's. `group_of` gives each row's.
fn grouped(rng: &mut Rng, group_of: &[usize]) -> Vec<f64> {
    let effects: Vec<_> = (0..=*group_of.iter().max().unwrap()).map(|_| rng.normal()).collect();
    group_of.iter().map(|&group| (effects[group] + rng.normal()) / 2f64.sqrt()).collect()
}

fn with_errors(rng: &mut Rng, errors: &[f64]) -> Rows {
    Rows::from_fn(errors.len(), |row| {
        let predicted = 9.0 * rng.normal();
        (predicted + errors[row], predicted)
    })
}

/// Of models with these errors, and the groups named if there are any.
fn contest(rng: &mut Rng, errors: &[Vec<f64>], group_of: &[usize]) -> Report {
    let actual: Vec<_> = errors[0].iter().map(|_| 9.0 * rng.normal()).collect();
    let predicted: Vec<Vec<_>> =
        errors.iter().map(|errors| actual.iter().zip(errors).map(|(y, e)| y - e).collect()).collect();
    let blocks: Vec<_> = predicted.iter().map(|predicted| Block::new(&actual, predicted)).collect();
    let mut state = State::new(Settings {
        models: (0..errors.len())
            .map(|model| Model { actual: "y".into(), predicted: model.to_string() })
            .collect(),
        groups: Vec::from_iter(group_of.first().map(|_| Group { column: "store".into(), keeps_keys: false })),
        ..Settings::default()
    });
    let (set, hashes) =
        (state.set("test"), group_of.iter().map(|&group| key_hash(2 * group as u64)).collect::<Vec<_>>());
    set.update(&blocks);
    for (model, block) in set.models.iter_mut().zip(blocks) {
        model.by_group.iter_mut().for_each(|clusters| clusters.add_by_hash(block, &hashes));
    }
    Report::new(&state, &ReportOptions::default())
}

/// Whether the intervals of the MAE and the RMSE hold those of normal errors.
fn covered(report: &Report) -> [bool; 2] {
    [("mae", (2.0 / PI).sqrt()), ("rmse", 1.0)].map(|(key, truth)| {
        report.results[0].estimates.interval(key).is_some_and(|[low, high]| (low..=high).contains(&truth))
    })
}

fn has_loser(report: &Report) -> [bool; 1] {
    [report.ranking[0].models.iter().any(|model| model.against_best == AgainstBest::Worse)]
}

fn stored_together(groups: usize, size: usize) -> Vec<usize> {
    (0..groups * size).map(|row| row / size).collect()
}

#[test]
fn intervals_cover_on_a_time_series() {
    for (memory, count) in [(0.5, 2000), (0.9, 500), (0.9, 5000), (0.99, 20_000)] {
        assert_rates(&format!("coverage, AR {memory}, {count} rows"), 88.0..=99.5, |rng| {
            let errors = [autocorrelated(rng, count, memory)];
            covered(&contest(rng, &errors, &[]))
        });
    }
}

#[test]
fn intervals_cover_on_groups() {
    // The largest of these has a seventh of the rows.
    let unequal: Vec<_> = (0..3000).map(|row| (60.0 * (row as f64 / 3000.0).powi(2)) as usize).collect();
    let shuffled: Vec<_> = (0..1500).map(|row| row % 30).collect();
    for (what, group_of, is_named) in [
        ("40 groups of 50 together", stored_together(40, 50), false),
        ("30 groups of 300 together", stored_together(30, 300), false),
        ("30 groups of 50 shuffled, named", shuffled, true),
        ("60 unequal groups, named", unequal, true),
    ] {
        assert_rates(&format!("coverage, {what}"), 87.0..=99.5, |rng| {
            let errors = [grouped(rng, &group_of)];
            covered(&contest(rng, &errors, if is_named { &group_of } else { &[] }))
        });
    }
}

/// Over that of the formula for independent rows.
fn width(rows: &Rows) -> f64 {
    let width = |estimates: Estimates| estimates.interval("mae").map(|[low, high]| high - low).unwrap();
    width(report(settings(&[]), &[("all", rows)]).results[0].estimates)
        / width(Estimates::new(&rows.accumulate()))
}

fn prices(rng: &mut Rng) -> Vec<(f64, f64)> {
    let row = |_| {
        let predicted = (5.0 + 0.8 * rng.normal()).exp();
        (predicted * (0.2 * rng.normal()).exp(), predicted)
    };
    (0..2000).map(row).collect()
}

#[test]
fn independent_rows_keep_their_width() {
    let mut widths = Vec::new();
    assert_rates("over 5% wider, independent rows", 0.0..=9.0, |rng| {
        let rows = prices(rng);
        widths.push(width(&Rows::from_fn(rows.len(), |row| rows[row])));
        [widths[widths.len() - 1] > 1.05]
    });
    let mean = widths.iter().sum::<f64>() / widths.len() as f64;
    println!("mean width, independent rows: {mean:.3}");
    assert!((1.0..1.05).contains(&mean), "{mean}");
}

#[test]
fn sorted_rows_are_not_dependent() {
    assert_rates("over 5% wider, sorted rows", 0.0..=0.0, |rng| {
        let mut rows = prices(rng);
        [true, false].map(|by_actual| {
            let place = |row: &(f64, f64)| if by_actual { row.0 } else { -row.1 };
            rows.sort_by(|a, b| place(a).total_cmp(&place(b)));
            width(&Rows::from_fn(rows.len(), |row| rows[row])) > 1.05
        })
    });
}

#[test]
fn stray_rows_leave_a_file_sorted_and_a_second_run_does_not() {
    let mut rows = prices(&mut Rng(1));
    rows.sort_by(|a, b| a.0.total_cmp(&b.0));
    let count = rows.len();
    assert!(width(&Rows::from_fn(count, |row| rows[(row + 5) % count])) < 1.05);
    assert!(width(&Rows::from_fn(2 * count, |row| rows[row % count])) > 2.0);
}

#[test]
fn a_rival_that_only_rises_with_time_does_not_make_the_rows_sorted() {
    let mut rng = Rng(1);
    let errors = autocorrelated(&mut rng, 4000, 0.9);
    let rows = with_errors(&mut rng, &errors);
    for rival in [|row: usize| row as f64 / 7.0, |row: usize| (row / 1500) as f64] {
        let report = two_models(&rows, &(0..4000).map(rival).collect::<Vec<_>>(), &ReportOptions::default());
        assert_eq!(report.results[0].uncertainty.method, "stretches");
    }
}

#[test]
fn equal_models_rarely_have_a_winner() {
    let group_of = stored_together(40, 50);
    type Errors<'a> = &'a dyn Fn(&mut Rng) -> Vec<f64>;
    let cases: [(&str, Errors, &[usize]); 5] = [
        ("independent", &|rng| autocorrelated(rng, 1000, 0.0), &[]),
        ("t3", &|rng| (0..1000).map(|_| rng.student(3.0)).collect(), &[]),
        ("AR 0.9", &|rng| autocorrelated(rng, 2000, 0.9), &[]),
        ("groups together", &|rng| grouped(rng, &group_of), &[]),
        ("groups named", &|rng| grouped(rng, &group_of), &group_of),
    ];
    for (what, errors, named) in cases {
        for models in [2, 8] {
            assert_rates(&format!("false winner, {what}, {models} models"), 0.0..=8.0, |rng| {
                let errors: Vec<_> = (0..models).map(|_| errors(rng)).collect();
                has_loser(&contest(rng, &errors, named))
            });
        }
    }
}

#[test]
fn any_two_of_many_models_are_paired_as_two_alone_are() {
    let mut rng = Rng(4);
    let shared = autocorrelated(&mut rng, 3000, 0.0);
    for count in [4, 40] {
        let scales = [2.0, 1.03, 1.0, 1.0002].into_iter().chain([3.0; 36]).take(count);
        let errors: Vec<_> = scales.map(|scale| shared.iter().map(|error| scale * error).collect()).collect();
        let report = contest(&mut rng, &errors, &[]);
        let found: Vec<_> = report.ranking[0]
            .models
            .iter()
            .map(|model| (&*model.predicted, model.against_best.key()))
            .collect();
        assert_eq!(found[..4], [("2", "best"), ("3", "equivalent"), ("1", "worse"), ("0", "worse")]);
    }
}

#[test]
fn doubt_opens_no_gate() {
    let fails = |report: &Report, kind: &str| !Gate::fail_on(kind).unwrap().apply(report).unwrap()[0].held;
    let mut rng = Rng(1);
    // All of the harm is in one stretch, so it may be chance.
    let mut with_burst = |burst: f64| {
        let errors: Vec<_> =
            (0..3200).map(|row| rng.normal() + if row < 200 { burst } else { 0.0 }).collect();
        with_errors(&mut rng, &errors)
    };
    let (calm, rough) = (with_burst(0.0), with_burst(20.0));
    let report = train_and_test(&calm, &rough);
    assert_eq!(report.verdicts[0].kind, VerdictKind::Inconclusive);
    assert_eq!(
        (report.results[1].findings.len(), &report.results[1].suspected[..]),
        (0, &[FindingKind::Bias][..])
    );
    assert!(fails(&report, "overfitting") && fails(&report, "bias") && !fails(&report, "underfitting"));

    let worse: Vec<_> =
        (0..3200).map(|row| calm.predicted[row] + if row < 200 { 20.0 } else { 0.0 }).collect();
    let report = two_models(&calm, &worse, &ReportOptions::default());
    assert!(report.comparisons[1].outcome == Standing::Inconclusive && fails(&report, "worse"));
}

#[test]
fn groups_do_not_hide_a_drift_that_all_of_them_share() {
    let in_turns: Vec<_> = (0..2000).map(|row| row % 50).collect();
    assert_rates("false winner, AR 0.9, groups named", 0.0..=8.0, |rng| {
        let errors = [0, 1].map(|_| autocorrelated(rng, 2000, 0.9));
        has_loser(&contest(rng, &errors, &in_turns))
    });
}
