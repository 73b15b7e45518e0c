//! How close the bucketed states come to the rows that they stand for.

use regscore_core::accumulators::{
    ActualSpread, Bin, Grid, MedianError, PredictionBins, RankedPairs, ResidualHistogram,
};
use regscore_core::{Accumulator, wire::Saved};

use crate::support::{Rng, Rows, assert_within};

fn sorted_actuals(rows: &Rows) -> Vec<f64> {
    let mut sorted = rows.actual.clone();
    sorted.sort_by(f64::total_cmp);
    sorted
}

#[test]
fn the_median_is_exact_up_to_100_000_rows_and_close_beyond() {
    for (count, tolerance) in [(100_000, 0.0), (100_002, 0.001)] {
        let mut rng = Rng(1);
        let rows = Rows::from_fn(count, |_| ((3.0 * rng.normal() - 8.0).exp(), 0.0));
        let (median, sorted) = (rows.accumulate::<MedianError>(), sorted_actuals(&rows));
        let wanted = sorted[count / 2 - 1].midpoint(sorted[count / 2]);
        assert_eq!(median.is_exact(), tolerance == 0.0);
        assert_within(median.median().unwrap(), wanted, tolerance * wanted, "median");
    }
}

#[test]
fn quantiles_are_exact_on_few_rows_and_close_on_many() {
    for (count, tolerance) in [(2048, 0.0), (32_768, 0.005)] {
        let mut rng = Rng(2);
        let rows = Rows::from_fn(count, |_| (rng.student(3.0), 0.0));
        let distribution = rows.accumulate::<ResidualHistogram>().distribution();
        let sorted = sorted_actuals(&rows);
        assert_eq!(distribution.exact, tolerance == 0.0);
        for share in [1.0 / 128.0, 0.25, 0.5, 0.75, 127.0 / 128.0] {
            let wanted = sorted[(share * count as f64) as usize - 1];
            assert_within(distribution.quantile(share), wanted, tolerance * wanted.abs(), "quantile");
            assert_within(distribution.share_below(wanted), share, 0.001, "share");
        }
    }
}

#[test]
fn a_narrow_band_spreads_out_beside_strays() {
    for (low, high) in [(280.0, 300.0), (1.7e9, 1.7e9 + 20.0), (-300.0, -280.0)] {
        let mut rng = Rng(3);
        let mut rows = Rows::from_fn(10_000, |_| (0.0, rng.uniform(low, high)));
        rows.predicted[..4].copy_from_slice(&[0.0, -9999.0, 1e30, 1e-30]);
        let bins = rows.accumulate::<PredictionBins>().bins();
        assert!((512..=1024).contains(&bins.len()), "{} bins", bins.len());
        let sizes: Vec<_> = Bin::group(&bins, 10).iter().map(|group| group.rows).collect();
        assert!(sizes.iter().all(|size| (970..1030).contains(size)), "{sizes:?}");
        assert_eq!(sizes.iter().sum::<u64>(), 10_000);
    }
}

#[test]
fn the_grid_keeps_every_row_and_its_detail_beside_a_wild_prediction() {
    let mut rows = Rows::model(&mut Rng(4), 25_000, 1.0, Rng::normal);
    rows.predicted[0] = 1e300;
    let density = rows.accumulate::<Grid>().density();
    assert!((4096..=16_384).contains(&density.cells.len()), "{} cells", density.cells.len());
    assert!(density.side < 0.1);
    assert_eq!(density.cells.iter().map(|cell| cell.rows).sum::<u64>(), 25_000);
    let left: u64 = density.cells.iter().filter(|cell| cell.predicted < 1.0).map(|cell| cell.rows).sum();
    assert_eq!(left as usize, rows.predicted.iter().filter(|&&predicted| predicted < 1.0).count());
}

/// Shapes that fixed buckets, or a plain sample, would get wrong.
fn hard_rows(shape: u8, count: usize) -> Rows {
    let mut rng = Rng(shape.into());
    let rows = Rows::from_fn(count, |index| {
        let (centre, error, choice) = (rng.normal(), rng.normal(), rng.uniform(0.0, 1.0));
        match shape {
            0 => (centre, error),
            1 if choice < 0.4 => (0.0, error),
            1 => ((3.0 * centre).exp() * error.signum(), centre + error),
            2 if choice < 0.01 => ((30.0 * centre).exp(), (30.0 * error).exp()),
            2 => (1e9 + centre, 1e9 + centre + 3.0 * error),
            3 => (index as f64, index as f64 + error * count as f64 / 3.0),
            _ => (f64::from(centre > 1.0), (centre + error).round()),
        }
    });
    if shape.is_multiple_of(2) { rows.weighted_by(|_| (2.0 * rng.normal()).exp()) } else { rows }
}

#[test]
fn rank_correlation_of_many_rows_is_within_a_thousandth_or_two() {
    for shape in 0..5 {
        let rows = hard_rows(shape, 250_000);
        let weight = |row: usize| rows.weights.as_ref().map_or(1.0, |weights| weights[row]);
        let every_row = (0..rows.len()).map(|row| [rows.actual[row], rows.predicted[row], weight(row)]);
        let wanted = RankedPairs::restore(vec![every_row.collect()]).unwrap().spearman().unwrap();
        let mut pairs = RankedPairs::default();
        for part in rows.parts(if shape < 3 { 30_000 } else { 120_000 }) {
            let mut of_part = RankedPairs::default();
            of_part.update(rows.block().slice(part));
            pairs.merge(&of_part);
        }
        assert!(!pairs.is_exact());
        assert_within(pairs.spearman().unwrap(), wanted, 0.002, &format!("shape {shape}"));
    }
}

#[test]
fn the_least_pinball_loss_of_many_rows_is_close() {
    for (shape, quantile) in [(0, 0.5), (1, 0.9), (2, 0.5), (3, 0.01), (4, 0.9)] {
        let rows = hard_rows(shape, 120_000);
        let weights = rows.weights.clone().unwrap_or(vec![1.0; rows.len()]);
        let whole =
            ActualSpread::restore((rows.actual.iter().copied().zip(weights).collect(), None)).unwrap();
        let (sketched, wanted) = (rows.accumulate::<ActualSpread>(), whole.least_pinball(quantile).unwrap());
        assert!(!sketched.is_exact());
        assert_within(
            sketched.least_pinball(quantile).unwrap(),
            wanted,
            1e-4 * wanted,
            &format!("shape {shape}"),
        );
    }
}
