//! The weak slices, each with the options that select it.

use regscore_core::diagnostics::thresholds::HEAVY_KURTOSIS;
use regscore_core::report::{SetResult, Slice, SliceKind};
use regscore_core::wording::{counted, listed};
use regscore_core::{Opt, Report};

use super::details::for_each;
use super::table::left_out;
use super::{Element, Limits, Names, Section, Tone, Topic};
use crate::output::printable;

/// The rows over the kurtosis are about how many make the squared error.
const FEW_ROWS: f64 = 5.0;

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
    shown.sort_by_key(|(result, _)| (result.id.set, !winners.contains(&result.id)));
    let mut sections = for_each(shown, limits, |(result, slices): &(&SetResult, Vec<&Slice>)| {
        Section::new(
            Topic::Slices,
            &format!("Weak slices{}", names.suffix_of(result)),
            elements(report, result, slices, limits),
        )
    });
    if let Some(last) = sections.last_mut() {
        last.elements.extend(searched(report));
    }
    sections
}

fn elements(report: &Report, result: &SetResult, slices: &[&Slice], limits: Limits) -> Vec<Element> {
    let Some(explanation) = &report.explanation else { return Vec::new() };
    let (features, spelling) = (&explanation.features, report.options.spelling);
    let mut elements = Vec::new();
    for slice in slices.iter().take(limits.slices) {
        let tone = match slice.kind {
            SliceKind::Regression => Tone::Bad,
            _ if slice.expected_from_size => Tone::Strong,
            _ => Tone::Caution,
        };
        elements.push(Element::callout(tone, slice.kind.title(), &slice.message));
        let mentions = slice.conditions.iter().map(|condition| Opt::Where.with_text(condition));
        elements.push(Element::Code(printable(&spelling.together(mentions.collect())).into()));
    }
    if slices.is_empty() && !features.is_empty() {
        let mut text = String::from(
            "no range of a feature, and no few of its values, has errors that are clearly worse than the rest.",
        );
        if (result.rows as f64) < FEW_ROWS * result.estimates.kurtosis
            && result.estimates.kurtosis > HEAVY_KURTOSIS
        {
            text += &format!(
                " But a few rows make most of the squared error, and would hide one; see them with {}.",
                spelling.mention(&Opt::Worst.with_number(10))
            );
        }
        elements.push(Element::callout(Tone::Strong, "None found", &text));
    }
    elements.extend(left_out(limits, limits.slices, slices.len(), "slices"));
    elements
}

fn searched(report: &Report) -> Vec<Element> {
    let Some(explanation) = &report.explanation else { return Vec::new() };
    let (features, spelling, mut elements) = (&explanation.features, report.options.spelling, Vec::new());
    let some = |names: &[String]| listed(names.iter().map(|name| Names::short(name)), 8);
    if !features.is_empty() {
        elements.push(Element::remark(&format!(
            "Searched {}: {}.",
            counted(features.len() as u64, "feature"),
            some(features)
        )));
    }
    if !explanation.left_out.is_empty() {
        let naming = spelling.mention(&Opt::Explain.with_placeholder("COLUMN"));
        elements.push(Element::remark(&format!(
            "Taken for ids or outcomes: {}; {naming} searches one anyway.",
            some(&explanation.left_out)
        )));
    }
    elements
}
