//! Settles, once for each column, whether a date such as `03/04/2024` has its day or its month first.

use regscore_io::values::DayOrder;
use regscore_io::{Columns, Input, Meaning, ReadOptions, Result, Selection, probe};

use super::program::{NumberSource, Program, Side};

/// `columns` are those of the first of the inputs that make up this side.
pub(super) fn settle(
    program: &mut Program,
    side: Side,
    columns: &Columns,
    inputs: &[Input],
    options: &ReadOptions,
) -> Result<()> {
    for column in program.numbers.iter_mut().filter(|column| column.side == side) {
        let NumberSource::Read(Meaning::Instant(order) | Meaning::WallClock(order)) = &mut column.source
        else {
            continue;
        };
        let index = columns.require(&column.name)?;
        if !columns.is_text(index)
            || !columns.opening_values(index).any(|value| DayOrder::matters_to(value.as_bytes()))
        {
            continue;
        }
        // In a file that is in order of time, the first date that tells may come late.
        let in_opening = columns.opening_values(index).find_map(|value| DayOrder::shown_by(value.as_bytes()));
        let in_files = || {
            inputs
                .iter()
                .filter(|input| input.size().is_some())
                .find_map(|input| search(input, &column.name, options))
        };
        *order = in_opening.or_else(in_files).unwrap_or_default();
    }
    Ok(())
}

/// What is wrong with a file is left for the scan to report.
fn search(input: &Input, name: &str, options: &ReadOptions) -> Option<DayOrder> {
    let (columns, column) = probe(input, options).ok()??.settle(|columns| columns.require(name)).ok()?;
    let source = columns
        .open(&Selection { keys: vec![column.into()], defers_faults: true, ..Selection::default() })
        .ok()?;
    let maker = source.batch_maker();
    for chunk in source {
        let mut found = None;
        let read = chunk.ok()?.read(&mut maker.batch(), &mut |batch, _| {
            let keys = batch.keys(0);
            let mut dates = keys.rows.chunk_by(|a, b| a == b).filter_map(|run| keys.text(run[0]));
            found = found.or_else(|| dates.find_map(|date| DayOrder::shown_by(date.as_bytes())));
            Ok(())
        });
        if found.is_some() || read.is_err() {
            return found;
        }
    }
    None
}
