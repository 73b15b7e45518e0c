use regscore_core::Report;
use regscore_core::gates::GateResult;

use super::table::left_out;
use super::{Block, Limits, Names, Tone};
use crate::output::text::listed;

/// Each failure with its value, then one line for the gates that held everywhere.
pub(super) fn blocks(report: &Report, names: &Names, limits: Limits) -> Vec<Block> {
    let failed: Vec<_> = report.gates.iter().filter(|gate| !gate.held).collect();
    let failure = |gate: &&GateResult| {
        let title = format!("Gate failed{}", names.suffix(&gate.set, &gate.actual, &gate.predicted));
        Block::callout(Tone::Bad, &title, &format!("{} ({})", gate.gate, gate.message))
    };
    let mut blocks: Vec<_> = failed.iter().take(limits.rows).map(failure).collect();
    blocks.extend(left_out(limits.rows, failed.len(), "failures"));

    let held: Vec<_> = report
        .gates
        .chunk_by(|a, b| a.gate == b.gate)
        .filter(|checks| checks.iter().all(|check| check.held))
        .map(|checks| match checks {
            [only] => format!("{} ({})", only.gate, only.message),
            _ => format!("{} ({} checks)", checks[0].gate, checks.len()),
        })
        .collect();
    if !held.is_empty() {
        let title = if held.len() == 1 { "Gate held" } else { "Gates held" };
        blocks.push(Block::callout(Tone::Good, title, &listed(&held, 12)));
    }
    blocks
}
