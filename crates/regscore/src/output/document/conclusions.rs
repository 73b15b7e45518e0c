//! Verdicts, findings and notes. Where there are many, one of each kind speaks for the rest.

use regscore_core::Report;
use regscore_core::diagnostics::{FindingKind, Verdict, VerdictKind};
use regscore_core::report::NoteKind;

use super::{Element, Names, Tone};
use regscore_core::wording::listed;

const MOST_VERDICTS: usize = 6;
const MOST_FINDINGS_OF_A_KIND: usize = 3;
const MOST_NOTES_OF_A_KIND: usize = 3;

pub(super) fn verdict_tone(kind: VerdictKind) -> Tone {
    match kind {
        VerdictKind::Overfitting | VerdictKind::Degraded | VerdictKind::Underfitting => Tone::Bad,
        VerdictKind::MildOverfitting | VerdictKind::TestBetter => Tone::Caution,
        VerdictKind::NoGap => Tone::Good,
        VerdictKind::Inconclusive => Tone::Strong,
    }
}

pub(super) fn verdicts(report: &Report, names: &Names) -> Vec<Element> {
    let all = &report.verdicts;
    let suffix = |verdict: &Verdict| names.suffix(&verdict.set, &verdict.actual, &verdict.predicted);
    let alone = |verdict: &Verdict| {
        let title =
            verdict.kind.title().to_string() + &if all.len() > 1 { suffix(verdict) } else { "".into() };
        Element::callout(verdict_tone(verdict.kind), &title, &verdict.message)
    };
    if all.len() <= MOST_VERDICTS {
        return all.iter().map(alone).collect();
    }
    let together = |&kind: &VerdictKind| {
        let alike: Vec<_> = all.iter().filter(|verdict| verdict.kind == kind).collect();
        let distance = |verdict: &Verdict| verdict.rmse_ratio.map_or(f64::INFINITY, |ratio| ratio.ln().abs());
        let furthest = alike.iter().max_by(|a, b| distance(a).total_cmp(&distance(b)))?;
        if alike.len() == 1 {
            return Some(alone(furthest));
        }
        let title = format!("{} in {} of {} verdicts", kind.title(), alike.len(), all.len());
        let model = names
            .several_models
            .then(|| format!(" with {}", names.model(&furthest.actual, &furthest.predicted)));
        let text = format!("for example{}, {}", model.unwrap_or_default(), furthest.message);
        Some(Element::callout(verdict_tone(kind), &title, &text))
    };
    VerdictKind::ALL.iter().filter_map(together).collect()
}

pub(super) fn findings(report: &Report, names: &Names) -> Vec<Element> {
    // Last set first: what holds on new data matters more than what holds on the training rows.
    let sets: Vec<_> = report.sets().collect();
    let results = sets.into_iter().rev().flatten();
    let all: Vec<_> = results.flat_map(|result| result.findings.iter().map(move |f| (result, f))).collect();
    let mut elements = Vec::new();
    for &kind in FindingKind::ALL {
        let tone = if kind == FindingKind::WorseThanMean { Tone::Bad } else { Tone::Caution };
        let alike: Vec<_> = all.iter().filter(|(_, finding)| finding.kind == kind).collect();
        let group_size = if alike.len() <= MOST_FINDINGS_OF_A_KIND { 1 } else { alike.len() };
        for group in alike.chunks(group_size) {
            let (result, finding) = group[0];
            let title = kind.title().to_string() + &names.suffix_of(result);
            let mut text = finding.message.clone();
            if group.len() > 1 {
                let others = group[1..].iter().map(|other| names.suffix_of(other.0).trim_start().to_string());
                text += &format!(" Also found {}.", listed(others, 5));
            }
            elements.push(Element::callout(tone, &title, &text));
        }
    }
    elements
}

pub(super) fn notes(report: &Report) -> Vec<Element> {
    let mut elements = Vec::new();
    for &kind in NoteKind::ALL {
        let mut alike = report.notes.iter().filter(|note| note.kind == kind);
        let shown = alike.by_ref().take(MOST_NOTES_OF_A_KIND);
        elements.extend(shown.map(|note| Element::callout(Tone::Strong, "Note", &note.message)));
        if let more @ 1.. = alike.count() {
            elements
                .push(Element::remark(&format!("And {more} more like that; the JSON report has them all.")));
        }
    }
    elements
}
