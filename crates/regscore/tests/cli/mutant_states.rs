//! States with some bytes changed and the checksum made good. The fuzzer shares this file.

use std::sync::LazyLock;

use regscore::core::ReportOptions;
use regscore::{Evaluation, Input, Report, output, state_file};
use xxhash_rust::xxh3::xxh3_64;

/// One of each version, with every part.
static STATES: LazyLock<[Vec<u8>; 2]> = LazyLock::new(|| {
    let rows = Input::from_reader("rows", &include_bytes!("version-1.csv")[..]);
    let models = Evaluation::new()
        .input(rows)
        .actual("y")
        .predicted("old")
        .predicted("new")
        .weight("w")
        .train_value("fit");
    let everything = models
        .filter("w>0")
        .by("shop")
        .worst(2)
        .show("id")
        .residuals()
        .keep_plots()
        .metric("rmsle,median_ae,d2_tweedie:1.5");
    [include_bytes!("version-1.state").into(), state_file::encode(&everything.run().unwrap().state)]
});

/// The first byte of the recipe picks the state. Each three after it are a place and its new byte.
/// Says whether the state opened.
pub fn check(recipe: &[u8]) -> bool {
    let Some((version, changes)) = recipe.split_first() else { return false };
    let whole = &STATES[usize::from(version % 2)];
    let mut bytes = whole[..whole.len() - 8].to_vec();
    for &[low, high, byte] in changes.as_chunks().0 {
        bytes[usize::from(u16::from_le_bytes([low, high])) % (whole.len() - 8)] = byte;
    }
    bytes.extend(xxh3_64(&bytes).to_le_bytes());
    let Ok(mut state) = state_file::decode(&bytes) else { return false };

    _ = state.merge(state_file::decode(whole).unwrap());
    state_file::decode(&state_file::encode(&state)).unwrap();
    let report =
        Report::new(&state, &ReportOptions { features: state.features.clone(), ..ReportOptions::default() });
    for format in [output::json, output::csv, output::table, output::html] {
        format(&report);
    }
    true
}

#[test]
fn a_mutant_gives_an_error_or_a_report() {
    let mut rng = fastrand::Rng::with_seed(1);
    assert!(check(&[0]) && check(&[1]));
    let opened = (0..100).filter(|&version| check(&[version, rng.u8(..), rng.u8(..), rng.u8(..)])).count();
    assert!((1..100).contains(&opened), "{opened}");
}

#[test]
fn what_fuzzing_found() {
    // A bin of predictions with more rows than a count holds.
    assert!(!check(&[4, 0, 58, 101]));
}
