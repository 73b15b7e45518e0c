//! The weak slices, each with the options that select it.

use regscore_core::report::{SetResult, Slice, SliceKind};
use regscore_core::wording::{counted, listed};
use regscore_core::{Opt, Report};

use super::details::for_each;
use super::table::left_out;
use super::{Element, Limits, Names, Section, Tone, Topic};
use crate::output::printable;

/// With `is_brief`, only the winners get more than where they fall behind the baseline.
pub(super) fn sections(report: &Report, names: &Names, limits: Limits, is_brief: bool) -> Vec<Section> {
    let winners = report.winners();
    let mut shown = Vec::new();
    for result in &report.results {
        let Some(weaknesses) = report.weaknesses(result) else { continue };
        let is_in_full = !is_brief || winners.contains(&result.id);
        let is_asked_for =
            |slice: &Slice| slice.kind == SliceKind::Regression && report.options.baseline.is_some();
        let slices: Vec<_> =
            weaknesses.slices.iter().filter(|slice| is_in_full || is_asked_for(slice)).collect();
        if is_in_full || !slices.is_empty() {
            shown.push((result, slices));
        }
    }
    for_each(shown, limits, |(result, slices): &(&SetResult, Vec<&Slice>)| {
        Section::new(
            Topic::Slices,
            &format!("Weak slices{}", names.suffix_of(result)),
            elements(report, slices, limits),
        )
    })
}

fn elements(report: &Report, slices: &[&Slice], limits: Limits) -> Vec<Element> {
    let features = report.explanation.as_ref().map_or(&[][..], |explanation| &explanation.features);
    let mut elements = Vec::new();
    for slice in slices.iter().take(limits.slices) {
        let tone = match slice.kind {
            SliceKind::Regression => Tone::Bad,
            _ if slice.expected_from_size => Tone::Strong,
            _ => Tone::Caution,
        };
        elements.push(Element::callout(tone, slice.kind.title(), &slice.message));
        let mentions = slice.conditions.iter().map(|condition| Opt::Where.with_text(condition));
        elements.push(Element::Code(printable(&report.options.spelling.together(mentions.collect())).into()));
    }
    if slices.is_empty() && !features.is_empty() {
        let text = "no range or value of a feature has errors that are clearly worse than the rest.";
        elements.push(Element::callout(Tone::Good, "None found", text));
    }
    elements.extend(left_out(limits, limits.slices, slices.len(), "slices"));
    if !features.is_empty() {
        let names = listed(features.iter().map(|name| Names::short(name)), 8);
        elements.push(Element::remark(&format!(
            "Searched {}: {names}.",
            counted(features.len() as u64, "feature")
        )));
    }
    elements
}
