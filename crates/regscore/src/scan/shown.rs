//! The columns beside the worst rows.

use std::collections::HashMap;

use regscore_core::State;
use regscore_core::accumulators::WorstRow;
use regscore_io::{Batch, Origin, Result, probe};

use super::total::InputDigest;
use crate::plan::{Plan, Shown};
use crate::request::ScoreOptions;
use crate::stages::Rows;

/// Those that are at hand while the row is.
pub(super) fn of_row(
    plan: &Plan,
    rows: &Rows<'_>,
    (batch, origin): (&Batch, &dyn Origin),
    row: usize,
) -> Vec<Option<String>> {
    let mut fetched = batch.shown(origin, row).into_iter();
    let cell = |shown: &Shown| match shown {
        Shown::Fetched(_) => fetched.next().flatten(),
        Shown::Key(id) => rows.keys(*id).text(rows.words(*id)[row]),
        Shown::Named(id, naming) => naming.write(rows.numbers(*id)[row]),
    };
    plan.shown.iter().map(cell).collect()
}

/// Fills in the rest, from the inputs in which a few cells cost less than their whole columns.
pub(super) fn fetch(
    options: &ScoreOptions,
    plan: &Plan,
    state: &mut State,
    digests: &[InputDigest],
) -> Result<()> {
    let mut by_file: HashMap<String, Vec<&mut WorstRow>> = HashMap::new();
    for model in state.sets.iter_mut().flat_map(|set| &mut set.models) {
        model.worst.settle();
        for row in model.worst.contenders() {
            by_file.entry(row.file.clone()).or_default().push(row);
        }
    }
    let slots: Vec<_> =
        (0..plan.shown.len()).filter(|&slot| matches!(plan.shown[slot], Shown::Fetched(_))).collect();
    for (index, part) in
        plan.parts.iter().enumerate().filter(|(index, _)| digests[*index].fetches && !slots.is_empty())
    {
        let Some(winners) = by_file.get_mut(part.input.name()) else { continue };
        let mut rows: Vec<_> = winners.iter().map(|winner| winner.row - 1).collect();
        rows.sort_unstable();
        rows.dedup();
        let fetched = fetch_rows(options, plan, index, &rows);
        part.input.check_unchanged()?;
        let fetched = fetched.map_err(|error| error.in_file(part.input.name()))?;
        for winner in winners {
            let cells = fetched.get(rows.partition_point(|&row| row < winner.row - 1));
            for (&slot, cell) in slots.iter().zip(cells.into_iter().flatten()) {
                winner.columns[slot].clone_from(cell);
            }
        }
    }
    Ok(())
}

fn fetch_rows(
    options: &ScoreOptions,
    plan: &Plan,
    part: usize,
    rows: &[u64],
) -> Result<Vec<Vec<Option<String>>>> {
    let Some(headers) = probe(&plan.parts[part].input, &options.read)? else { return Ok(Vec::new()) };
    let (columns, (selection, _)) = headers.settle(|columns| plan.bind(options, part, columns))?;
    columns.open(&selection)?.fetch(rows)
}
