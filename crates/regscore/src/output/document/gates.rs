use regscore_core::Report;
use regscore_core::gates::GateResult;

use super::table::left_out;
use super::{Element, Limits, Names, Tone};
use regscore_core::wording::listed;

/// Each failure with its value, then one line for the gates that held everywhere.
pub(super) fn elements(report: &Report, names: &Names, limits: Limits) -> Vec<Element> {
    let failed: Vec<_> = report.gates.iter().filter(|gate| !gate.held).collect();
    let failure = |gate: &&GateResult| {
        let title = format!("Gate failed{}", names.suffix(&gate.set, &gate.actual, &gate.predicted));
        Element::callout(Tone::Bad, &title, &format!("{} ({})", gate.gate, gate.message))
    };
    let mut elements: Vec<_> = failed.iter().take(limits.rows).map(failure).collect();
    elements.extend(left_out(limits, limits.rows, failed.len(), "failures"));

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
        elements.push(Element::callout(Tone::Good, title, &listed(&held, 12)));
    }
    elements
}
