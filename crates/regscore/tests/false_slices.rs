//! How often the search reports a slice where the errors depend on no feature, and how often it finds one that is there.

use std::sync::Arc;

use arrow_array::{ArrayRef, Float64Array, RecordBatch, RecordBatchIterator, StringArray};
use fastrand::Rng;
use parquet::arrow::ArrowWriter;
use regscore::{Evaluation, Input};

const ROWS: usize = 2000;
const GROUP_ROWS: usize = 40;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Errors {
    Normal,
    HeavyTailed,
    /// Each group has its own bias, size of error and value of some features.
    GroupsTogether,
    GroupsNamed,
    Autocorrelated,
    /// Half as large again in a tenth of the rows.
    Planted,
}

fn normal(rng: &mut Rng) -> f64 {
    (-2.0 * (1.0 - rng.f64()).ln()).sqrt() * (std::f64::consts::TAU * rng.f64()).cos()
}

fn draw(rng: &mut Rng, count: usize) -> Vec<f64> {
    (0..count).map(|_| normal(rng)).collect()
}

fn rows(rng: &mut Rng, errors: Errors) -> RecordBatch {
    let group =
        |row: usize| if errors == Errors::GroupsNamed { row % (ROWS / GROUP_ROWS) } else { row / GROUP_ROWS };
    let [of_rows, of_groups] = [ROWS, ROWS / GROUP_ROWS].map(|count| [(); 4].map(|()| draw(rng, count)));
    let mut drift = 0.0;
    let error = |row: usize| match errors {
        Errors::Normal => normal(rng),
        Errors::HeavyTailed => normal(rng) / (draw(rng, 3).iter().map(|z| z * z).sum::<f64>() / 3.0).sqrt(),
        Errors::GroupsTogether | Errors::GroupsNamed => {
            of_groups[0][group(row)] + normal(rng) * (0.3 * of_groups[1][group(row)]).exp()
        }
        Errors::Autocorrelated => {
            drift = 0.9 * drift + normal(rng);
            drift
        }
        Errors::Planted => normal(rng) * if of_rows[1][row] > 1.28 { 1.5 } else { 1.0 },
    };
    let residuals: Vec<_> = (0..ROWS).map(error).collect();
    let numbers = |value: &dyn Fn(usize) -> f64| {
        Arc::new(Float64Array::from_iter_values((0..ROWS).map(value))) as ArrayRef
    };
    let texts = |value: &dyn Fn(usize) -> f64| {
        Arc::new(StringArray::from_iter_values((0..ROWS).map(|row| format!("v{}", value(row).floor()))))
            as ArrayRef
    };
    let columns = [
        ("y_true", numbers(&|row| 10.0 * of_rows[0][row] + residuals[row])),
        ("y_pred", numbers(&|row| 10.0 * of_rows[0][row])),
        ("size", numbers(&|row| of_rows[1][row])),
        ("load", numbers(&|row| of_rows[2][row].exp())),
        ("colour", texts(&|row| 4.0 * of_rows[3][row])),
        ("step", numbers(&|row| (row / 10) as f64)),
        ("age", numbers(&|row| of_groups[2][group(row)])),
        ("town", texts(&|row| of_groups[3][group(row)])),
        ("person", texts(&|row| group(row) as f64)),
    ];
    RecordBatch::try_from_iter(columns).unwrap()
}

/// In percent. A stream is read once, and a file up to three times.
fn rate(errors: Errors, is_stream: bool) -> f64 {
    let runs: u32 = std::env::var("SIMULATION_RUNS").map_or(20, |runs| runs.parse().unwrap());
    let (mut rng, file, mut reports) = (Rng::with_seed(1), tempfile::NamedTempFile::new().unwrap(), 0);
    for _ in 0..runs {
        let batch = rows(&mut rng, errors);
        let mut evaluation = Evaluation::new().threads(1).explain_by("size,load,colour,step,age,town");
        if errors == Errors::GroupsNamed {
            evaluation = evaluation.group("person");
        }
        if is_stream {
            evaluation = evaluation.input(Input::from_batches(
                "rows",
                RecordBatchIterator::new([Ok(batch.clone())], batch.schema()),
            ));
        } else {
            let mut writer = ArrowWriter::try_new(file.reopen().unwrap(), batch.schema(), None).unwrap();
            file.as_file().set_len(0).unwrap();
            writer.write(&batch).unwrap();
            writer.close().unwrap();
            evaluation = evaluation.input(file.path());
        }
        let report = evaluation.run().unwrap().report;
        reports += u32::from(!report.weaknesses(&report.results[0]).unwrap().slices.is_empty());
    }
    let rate = 100.0 * f64::from(reports) / f64::from(runs);
    println!("a slice, {errors:?}, stream {is_stream}: {rate:.1} %");
    rate
}

#[test]
fn at_most_one_run_in_twenty_has_a_false_slice() {
    use Errors::*;
    let rates = [Normal, HeavyTailed, GroupsTogether, GroupsNamed, Autocorrelated]
        .map(|errors| [rate(errors, false), rate(errors, true)]);
    assert!(rates.as_flattened().iter().all(|&rate| rate <= 5.0), "{rates:?}");
}

#[test]
fn a_modest_weakness_is_mostly_found() {
    assert!(rate(Errors::Planted, false) >= 70.0 && rate(Errors::Planted, true) >= 70.0);
}
