//! The tables of segments: in their own order where they have one and fit, and else the worst first.

use std::collections::{BTreeSet, HashMap};

use regscore_core::SegmentKey;
use regscore_core::report::{Measurement, QuantileMeasure, Segment, SegmentAverage, SetResult, sort_keys};
use regscore_core::wording::{count, counted, in_unit, level_percent, listed};
use regscore_core::{Opt, Report, ReportOptions};

use super::details::{for_each, shown};
use super::{Cell, Element, Heading, Limits, Names, Section, Table, Tone, Topic};
use crate::output::numbers::{UNDEFINED, amount, share, signed, without_noise};

const MOST_RANKED: usize = 10;
/// Three years of months, or the days of one.
const MOST_IN_ORDER: usize = 36;
const MOST_SETS_SIDE_BY_SIDE: usize = 3;

pub(super) fn sections(report: &Report, names: &Names, limits: Limits) -> Vec<Section> {
    let results: Vec<_> = report.results.iter().filter(|result| !result.segments.is_empty()).collect();
    let (order, sets) = (own_order(&results), report.sets().count());
    let title = format!("By {}", report.settings.by.join(", "));
    if let Some(order) = &order
        && (2..=MOST_SETS_SIDE_BY_SIDE).contains(&sets)
    {
        let of_model =
            |model| results.iter().copied().filter(|result| result.id.model == model).collect::<Vec<_>>();
        let models = (0..report.settings.models.len()).map(of_model).filter(|results| !results.is_empty());
        return for_each(models.collect(), limits, |results| {
            let model = names
                .several_models
                .then(|| format!(" for {}", names.model(&results[0].actual, &results[0].predicted)));
            Section::new(
                Topic::Segments,
                &format!("{title}{}", model.unwrap_or_default()),
                in_order(report, results, order).within(limits),
            )
        });
    }

    let mut sections = for_each(results, limits, |&result| match &order {
        Some(order) => Section::new(
            Topic::Segments,
            &format!("{title}{}", names.suffix_of(result)),
            in_order(report, &[result], order).within(limits),
        ),
        None => Section::new(
            Topic::Segments,
            &format!("Worst segments{}", names.suffix_of(result)),
            ranking(report, result, limits),
        ),
    });
    if let Some(last) = sections.last_mut() {
        last.elements.push(Element::remark(
            "Share is of the set's squared error. A positive bias means predictions are too low.",
        ));
    }
    sections
}

/// Every key of these results.
fn own_order<'a>(results: &[&'a SetResult]) -> Option<Vec<&'a SegmentKey>> {
    if results.iter().any(|result| result.segments.len() > MOST_IN_ORDER) {
        return None;
    }
    let keys: BTreeSet<_> =
        results.iter().flat_map(|result| &result.segments).map(|segment| segment.key()).collect();
    let mut keys = Vec::from_iter(keys);
    (keys.len() <= MOST_IN_ORDER && sort_keys(&mut keys)).then_some(keys)
}

/// These default metrics, the one that ranks, and then the optional ones that segments can have.
fn metrics<'a>(report: &Report, result: &'a SetResult, defaults: &[&str]) -> Vec<&'a Measurement> {
    let optional =
        report.settings.metrics.iter().filter_map(|optional| result.measurement(&optional.metric.key));
    let is_in_some =
        |measured: &&Measurement| measured.segment_average.is_some_and(|average| average.segments > 0);
    let rank = &report.options.rank;
    let ranked = if rank.optional().is_none() && !defaults.contains(&&*rank.metric().key) {
        result.measured(rank)
    } else {
        None
    };
    defaults
        .iter()
        .filter_map(|key| result.measurement(key))
        .chain(ranked)
        .chain(optional.filter(is_in_some))
        .collect()
}

/// The results' columns side by side. One result alone has room for its share and bias.
fn in_order(report: &Report, results: &[&SetResult], order: &[&SegmentKey]) -> Table {
    let is_alone = results.len() == 1;
    let by_key: Vec<HashMap<_, _>> = results
        .iter()
        .map(|result| result.segments.iter().map(|segment| (segment.key(), segment)).collect())
        .collect();
    let keys: Vec<_> =
        order.iter().filter(|key| by_key.iter().any(|segments| segments.contains_key(*key))).collect();
    let mut table = Table {
        columns: vec![Heading::text(&report.settings.by.join(", "))],
        rows: keys.iter().map(|key| vec![key_cell(key)]).collect(),
    };
    let mut averages = ["Mean", "± SD"].map(|label| vec![Cell::new(label).toned(Tone::Strong)]);

    for (result, segments) in results.iter().zip(&by_key) {
        let measurements = metrics(report, result, &["rmse", "mae", "r2"]);
        let headings = headings(result, &measurements, is_alone);
        for (row, key) in table.rows.iter_mut().zip(&keys) {
            row.extend(segments.get(*key).map_or(vec![Cell::new(""); headings.len()], |segment| {
                cells(result, segment, &measurements, is_alone)
            }));
        }
        let group = if is_alone { String::new() } else { Names::short(&result.set) };
        table.columns.extend(headings.into_iter().map(|heading| heading.under(&group)));
        for (index, row) in averages.iter_mut().enumerate() {
            row.push(Cell::new(""));
            row.extend(
                measurements
                    .iter()
                    .map(|measured| Cell::new(&mean_and_sd(measured)[index]).toned(Tone::Strong)),
            );
            for (_, measure) in coverages(result) {
                let SegmentAverage { mean, sd, .. } = measure.average_over(result);
                row.push(Cell::new([mean, sd][index].map_or(UNDEFINED.into(), share)).toned(Tone::Strong));
            }
            row.resize(table.columns.len(), Cell::new(""));
        }
    }
    if keys.len() > 1 {
        table.rows.extend(averages);
    }
    table
}

fn ranking(report: &Report, result: &SetResult, limits: Limits) -> Vec<Element> {
    let ReportOptions { min_rows, spelling, .. } = report.options;
    let measurements = metrics(report, result, &["rmse", "mae"]);
    let rank = &report.options.rank.metric().label;
    let by = measurements.iter().find(|measured| measured.metric.label == *rank).unwrap_or(&measurements[0]);
    let (ranked, too_small) = result.ranked_segments(min_rows, by);
    let mut columns = vec![Heading::text(&report.settings.by.join(", "))];
    columns.extend(headings(result, &measurements, true));
    let row = |segment: &&Segment| {
        [vec![key_cell(segment.key())], cells(result, segment, &measurements, true)].concat()
    };
    let mut elements =
        Table { columns, rows: ranked.iter().take(MOST_RANKED).map(row).collect() }.within(limits);

    if by.metric.label != *rank {
        elements.push(Element::remark(&format!(
            "In order of {}, since no segment has a value of {rank}.",
            by.metric.label
        )));
    }
    let mut omitted = Vec::new();
    if let unshown @ 1.. = ranked.len().saturating_sub(MOST_RANKED) {
        omitted.push(format!("{} with a better {}", counted(unshown as u64, "segment"), by.metric.label));
    }
    if too_small > 0 {
        let (segments, rows) = (counted(too_small as u64, "segment"), counted(min_rows, "row"));
        omitted.push(format!("{segments} under {rows} ({})", spelling.mention(&Opt::MinRows.bare())));
    }
    if !omitted.is_empty() {
        elements.push(Element::remark(&format!(
            "Not shown: {}; {} has them all.",
            listed(omitted, 2),
            limits.whole_report
        )));
    }
    let badness = |segment: &Segment| {
        by.in_segment(segment).map_or(f64::NEG_INFINITY, |value| by.metric.direction.badness(value))
    };
    let small = result.segments.iter().filter(|segment| too_small > 0 && segment.moments().rows() < min_rows);
    if let Some(worst) = small.max_by(|a, b| badness(a).total_cmp(&badness(b)))
        && badness(worst) > badness(ranked[0])
    {
        elements.push(Element::remark(&format!(
            "One of the small ones is worse than any shown: {}, with {} {} on {}.",
            key_cell(worst.key()).text,
            by.metric.label,
            in_unit_of(by, by.in_segment(worst).ok()),
            counted(worst.moments().rows(), "row")
        )));
    }
    if result.segments.len() > 1 {
        let averages = measurements
            .iter()
            .map(|measured| format!("{} {}", measured.metric.label, mean_and_sd(measured).join(" ± ")));
        let segments = counted(result.segments.len() as u64, "segment");
        elements.push(Element::remark(&format!("Mean ± SD of {segments}: {}.", listed(averages, 12))));
    }
    elements
}

fn key_cell(key: &SegmentKey) -> Cell {
    Cell::new(key.iter().map(|value| Names::short(shown(value))).collect::<Vec<_>>().join(", "))
}

/// Those of its two widest intervals, each with its heading.
fn coverages(result: &SetResult) -> Vec<(String, QuantileMeasure)> {
    let widest = result.quantiles.iter().flat_map(|scores| scores.intervals.iter().rev().take(2).rev());
    widest
        .map(|scores| {
            (format!("In {}%", level_percent(scores.level)), QuantileMeasure::Coverage(scores.level))
        })
        .collect()
}

fn headings(result: &SetResult, measurements: &[&Measurement], with_share_and_bias: bool) -> Vec<Heading> {
    let (mut labels, coverages) = (vec!["Rows"], coverages(result));
    labels.extend(measurements.iter().map(|measured| &*measured.metric.label));
    labels.extend(coverages.iter().map(|(heading, _)| &**heading));
    if with_share_and_bias {
        labels.extend(["Share", "Bias"]);
    }
    labels.into_iter().map(Heading::numbers).collect()
}

fn cells(
    result: &SetResult,
    segment: &Segment,
    measurements: &[&Measurement],
    with_share_and_bias: bool,
) -> Vec<Cell> {
    let mut texts = vec![count(segment.moments().rows())];
    texts.extend(measurements.iter().map(|measured| in_unit_of(measured, measured.in_segment(segment).ok())));
    let scores = result.quantiles_in(segment);
    texts.extend(
        coverages(result)
            .iter()
            .map(|(_, measure)| measure.read(scores.as_ref()).map_or(UNDEFINED.into(), share)),
    );
    if with_share_and_bias {
        texts.push(segment.error_share.map_or(UNDEFINED.into(), share));
        let [bias, rmse] = [segment.moments().mean_residual(), segment.moments().rmse()]
            .map(|value| value.unwrap_or(f64::NAN));
        texts.push(signed(without_noise(bias, rmse), amount));
    }
    texts.into_iter().map(Cell::new).collect()
}

fn mean_and_sd(measured: &Measurement) -> [String; 2] {
    let values = measured.segment_average.map_or([None; 2], |SegmentAverage { mean, sd, .. }| [mean, sd]);
    values.map(|value| in_unit_of(measured, value))
}

fn in_unit_of(measured: &Measurement, value: Option<f64>) -> String {
    value.map_or(UNDEFINED.into(), |value| in_unit(value, measured.metric.unit))
}
