//! Verdicts, findings and notes. Where there are many, one of each kind speaks for the rest.

use regscore_core::Report;
use regscore_core::diagnostics::{FindingKind, Verdict, VerdictKind};
use regscore_core::report::{Note, NoteKind};

use super::{Element, Names, Tone};
use regscore_core::wording::listed;

const MOST_VERDICTS: usize = 6;
const MOST_FINDINGS_OF_A_KIND: usize = 3;
const MOST_NOTES_OF_A_KIND: usize = 3;

/// Among ranked models a gap is no mark against one, since it may still do best.
pub(super) fn verdict_tone(report: &Report, kind: VerdictKind) -> Tone {
    match kind {
        VerdictKind::Overfitting | VerdictKind::MildOverfitting | VerdictKind::NoGap
            if !report.ranking.is_empty() =>
        {
            Tone::Strong
        }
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
        Element::callout(verdict_tone(report, verdict.kind), &title, &verdict.message)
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
        Some(Element::callout(verdict_tone(report, kind), &title, &text))
    };
    VerdictKind::ALL.iter().filter_map(together).collect()
}

/// With `is_brief`, only on held-out rows, and in full only for the best model.
pub(super) fn findings(report: &Report, names: &Names, is_brief: bool) -> Vec<Element> {
    // Last set first: what holds on new data matters more than what holds on the training rows.
    let sets: Vec<_> = if is_brief { report.held_out().collect() } else { report.sets().collect() };
    let results = sets.into_iter().rev().flatten();
    let mut all: Vec<_> =
        results.flat_map(|result| result.findings.iter().map(move |f| (result, f))).collect();
    // It is of the set, whatever the model.
    all.retain(|(result, finding)| finding.kind != FindingKind::Overlap || result.id.model == 0);
    let mut others = Vec::new();
    if is_brief {
        let winners = report.winners();
        (all, others) = all.into_iter().partition(|(result, finding)| {
            winners.contains(&result.id) || finding.kind == FindingKind::Overlap
        });
    }
    let mut elements = Vec::new();
    for &kind in FindingKind::ALL {
        let tone = if matches!(kind, FindingKind::WorseThanMean | FindingKind::Overlap) {
            Tone::Bad
        } else {
            Tone::Caution
        };
        let alike: Vec<_> = all.iter().filter(|(_, finding)| finding.kind == kind).collect();
        let group_size = if alike.len() <= MOST_FINDINGS_OF_A_KIND { 1 } else { alike.len() };
        for group in alike.chunks(group_size) {
            let (result, finding) = group[0];
            let suffix = if kind == FindingKind::Overlap {
                format!(" on {}", Names::short(&result.set))
            } else {
                names.suffix_of(result)
            };
            let title = kind.title().to_string() + &suffix;
            let mut text = finding.message.clone();
            if group.len() > 1 {
                let others = group[1..].iter().map(|other| names.suffix_of(other.0).trim_start().to_string());
                text += &format!(" Also found {}.", listed(others, 5));
            }
            elements.push(Element::callout(tone, &title, &text));
        }
    }
    let of_kind = |&kind: &FindingKind| {
        let alike = others.iter().filter(|(_, finding)| finding.kind == kind);
        let mut models: Vec<_> =
            alike.map(|(result, _)| names.model(&result.actual, &result.predicted)).collect();
        models.sort_unstable();
        models.dedup();
        (!models.is_empty()).then(|| format!("{} for {}", kind.title().to_lowercase(), listed(models, 4)))
    };
    if !others.is_empty() {
        let kinds: Vec<_> = FindingKind::ALL.iter().filter_map(of_kind).collect();
        elements.push(Element::callout(Tone::Caution, "Among the rest", &format!("{}.", kinds.join("; "))));
    }
    elements
}

/// With `is_brief`, those on single results only for a winner.
pub(super) fn notes(report: &Report, is_brief: bool) -> Vec<Element> {
    let winners = report.winners();
    let is_shown = |note: &&Note| !is_brief || note.result.is_none_or(|id| winners.contains(&id));
    let mut elements = Vec::new();
    for &kind in NoteKind::ALL {
        let mut alike = report.notes.iter().filter(|note| note.kind == kind).filter(is_shown);
        let shown = alike.by_ref().take(MOST_NOTES_OF_A_KIND);
        elements.extend(shown.map(|note| Element::callout(Tone::Strong, "Note", &note.message)));
        if let more @ 1.. = alike.count() {
            elements
                .push(Element::remark(&format!("And {more} more like that; the JSON report has them all.")));
        }
    }
    elements
}
