//! Which model wins on the rows that were held out: a sentence, and a line for each model.

use regscore_core::diagnostics::{AgainstBest, RankedModel, Ranking, VerdictKind};
use regscore_core::metrics::{Direction, Loss, Unit};
use regscore_core::report::SetResult;
use regscore_core::wording::{count, in_unit, listed, percent, significant};
use regscore_core::{Opt, Report};

use super::{Cell, Element, Heading, Limits, Names, Table, Tone};
use crate::output::numbers::{UNDEFINED, signed, trimmed};

/// With more, each takes a line of one table.
const MOST_TABLES: usize = 3;
/// Beside longer names, a terminal has room for one metric less.
const SHORT_NAME: usize = 12;

pub(super) fn elements(report: &Report, names: &Names, limits: Limits) -> Vec<Element> {
    let rankings: Vec<_> = report.held_out_rankings().collect();
    let mut elements = Vec::new();
    if rankings.len() > MOST_TABLES {
        elements.extend(winners(report, &rankings).within(limits));
    } else {
        for ranking in rankings.iter().rev() {
            elements.push(headline(report, names, ranking));
            elements.extend(table(report, ranking).within(limits));
        }
    }
    let is_any_equivalent = rankings
        .iter()
        .flat_map(|ranking| &ranking.models)
        .any(|model| model.against_best == AgainstBest::Equivalent);
    let is_any_untested =
        rankings.iter().flat_map(|ranking| &ranking.models[1..]).any(|model| model.paired.is_none());
    let rank = &report.options.rank;
    match rank.compared_loss() {
        None if !rankings.is_empty() => elements.push(Element::remark(&format!(
            "The gaps are not tested, since {} is no mean of each row's loss.",
            rank.metric().label
        ))),
        Some(compared) if is_any_untested && !matches!(compared.loss, Loss::Absolute | Loss::Squared) => {
            elements.push(Element::remark(&format!(
                "A test takes 30 rows, a defined value, and any states saved with {}.",
                report.options.spelling.mention(&Opt::Rank.with_text(&*rank.metric().key))
            )))
        }
        Some(compared) if is_any_equivalent => elements.push(Element::remark(&format!(
            "Equivalent means that the {} is within {}% of the best.",
            super::comparisons::label(report, &compared.key),
            trimmed(report.options.margin * 100.0, 6)
        ))),
        _ => {}
    }
    elements
}

fn headline(report: &Report, names: &Names, ranking: &Ranking) -> Element {
    let (best, metric) = (&ranking.models[0], report.options.rank.metric());
    let mut title = "Best".to_string();
    if report.settings.targets().len() > 1 {
        title += &format!(" for {}", Names::short(&ranking.actual));
    }
    if names.several_sets {
        title += &format!(" on {}", Names::short(&ranking.set));
    }
    let Some(value) = best.value else {
        return Element::callout(
            Tone::Caution,
            &title,
            &format!("none, since {} is undefined for each.", metric.label),
        );
    };
    let rivals = &ranking.models[1..];
    let those = |fits: &dyn Fn(&RankedModel) -> bool| {
        let names: Vec<_> =
            rivals.iter().filter(|model| fits(model)).map(|model| Names::short(&model.predicted)).collect();
        (!names.is_empty()).then(|| listed(names, 3))
    };
    let is_unclear = |model: &RankedModel| model.against_best == AgainstBest::Inconclusive;
    let doubts = [
        those(&|model| report.result(model.result).rows != report.result(best.result).rows)
            .map(|names| format!(" It has other rows than {names}.")),
        those(&|model| model.against_best == AgainstBest::Equivalent)
            .map(|names| format!(" It is no better in practice than {names}.")),
        those(&|model| is_unclear(model) && model.paired.is_some())
            .map(|names| format!(" Its lead over {names} may be chance.")),
        those(&|model| model.paired.is_none())
            .map(|names| format!(" It could not be tested against {names}.")),
    ];
    let is_clear = doubts.iter().all(Option::is_none);
    let mut text =
        format!("{}, with {} {}.", Names::short(&best.predicted), metric.label, in_unit(value, metric.unit));
    text.extend(doubts.into_iter().flatten());
    if is_clear {
        text += " Its lead is real.";
    }
    if report.verdict_on(report.result(best.result)).is_some_and(|verdict| verdict.gap) {
        text += " It does much better in training than here, and still wins.";
    }
    Element::callout(if is_clear { Tone::Good } else { Tone::Strong }, &title, &text)
}

fn table(report: &Report, ranking: &Ranking) -> Table {
    let results: Vec<_> = ranking.models.iter().map(|model| report.result(model.result)).collect();
    let name = |model: &RankedModel| {
        let mark = if report.is_named_baseline(report.result(model.result)) { " (baseline)" } else { "" };
        vec![Cell::new(Names::short(&model.predicted) + mark)]
    };
    let mut table =
        Table { columns: vec![Heading::text("Model")], rows: ranking.models.iter().map(name).collect() };
    let has_room =
        table.rows.iter().all(|row| row[0].text.chars().count() <= SHORT_NAME) || report.verdicts.is_empty();
    let mut add = |heading: Heading, cell: &dyn Fn(&RankedModel, &SetResult) -> Cell| {
        table.columns.push(heading);
        for ((row, model), result) in table.rows.iter_mut().zip(&ranking.models).zip(&results) {
            row.push(cell(model, result));
        }
    };
    let shown =
        |value: Option<f64>, unit| Cell::new(value.map_or(UNDEFINED.into(), |value| in_unit(value, unit)));
    let metric = report.options.rank.metric();
    add(Heading::numbers(&metric.label), &|model, _| shown(model.value, metric.unit).toned(Tone::Strong));
    add(Heading::numbers("Gap"), &|model, _| Cell::new(gap(report, ranking, model)));
    add(Heading::text("Against best"), &|model, _| standing(model));
    if results.iter().any(|result| result.rows != results[0].rows) {
        add(Heading::numbers("Rows"), &|_, result| Cell::new(count(result.rows)));
    }
    let usual =
        ["rmse", "mae", "r2"].into_iter().filter(|key| *key != metric.key).take(1 + usize::from(has_room));
    let asked = report.settings.metrics.iter().map(|optional| &*optional.metric.key).chain(["adjusted_r2"]);
    for key in usual.chain(asked) {
        let Some(other) = results[0].measurement(key).filter(|other| other.metric.label != metric.label)
        else {
            continue;
        };
        add(Heading::numbers(&other.metric.label), &|_, result| {
            shown(result.value(key).and_then(Result::ok), other.metric.unit)
        });
    }
    if report.verdict_on(results[0]).is_some() {
        add(Heading::text("Verdict"), &|_, result| {
            Cell::new(report.verdict_on(result).map_or("", |verdict| word(verdict.kind)))
        });
    }
    table
}

/// For many sets: each one's winner and runner-up.
fn winners(report: &Report, rankings: &[&Ranking]) -> Table {
    let metric = report.options.rank.metric();
    let has_targets = report.settings.targets().len() > 1;
    let row = |ranking: &&Ranking| {
        let (best, next) = (&ranking.models[0], &ranking.models[1]);
        let target = if has_targets { format!(", {}", Names::short(&ranking.actual)) } else { String::new() };
        vec![
            Cell::new(Names::short(&ranking.set) + &target),
            Cell::new(Names::short(&best.predicted)).toned(Tone::Strong),
            Cell::new(best.value.map_or(UNDEFINED.into(), |value| in_unit(value, metric.unit))),
            Cell::new(Names::short(&next.predicted)),
            Cell::new(gap(report, ranking, next)),
            standing(next),
        ]
    };
    let (text, numbers) = (Heading::text, Heading::numbers);
    let columns = vec![
        text("Set"),
        text("Best"),
        numbers(&metric.label),
        text("Next"),
        numbers("Gap"),
        text("Against best"),
    ];
    Table { columns, rows: rankings.iter().map(row).collect() }
}

/// A share of the best value, unless that is a score or may be near zero.
fn gap(report: &Report, ranking: &Ranking, model: &RankedModel) -> String {
    let (metric, best) = (report.options.rank.metric(), ranking.models[0].value.unwrap_or_default());
    match model.gap {
        _ if model.against_best == AgainstBest::Best => String::new(),
        None => UNDEFINED.into(),
        Some(gap) if metric.unit == Unit::Score || metric.direction != Direction::Lower || best == 0.0 => {
            signed(gap, |gap| significant(gap, 2))
        }
        Some(gap) => signed(gap / best, |share| percent(share, 2)),
    }
}

fn standing(model: &RankedModel) -> Cell {
    let tone = if model.against_best == AgainstBest::Best { Tone::Good } else { Tone::Plain };
    Cell::new(model.against_best.title()).toned(tone)
}

fn word(kind: VerdictKind) -> &'static str {
    match kind {
        VerdictKind::Overfitting => "overfits",
        VerdictKind::MildOverfitting => "mild gap",
        VerdictKind::Degraded => "degraded",
        VerdictKind::Underfitting => "underfits",
        VerdictKind::TestBetter => "suspect",
        VerdictKind::NoGap => "no gap",
        VerdictKind::Inconclusive => "unclear",
    }
}
