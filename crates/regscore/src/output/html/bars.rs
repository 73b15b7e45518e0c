//! Charts with a row for each model, segment or range. Each row prints its value, so none needs a pointer.

use regscore_core::Report;
use regscore_core::diagnostics::{AgainstBest, RankedModel, Ranking};
use regscore_core::report::{Profile, Segment, SetResult, sort_keys};
use regscore_core::wording::{counted, in_unit};

use crate::output::document::{Names, shown};
use crate::output::numbers::{UNDEFINED, amount, signed, without_noise};

const MOST_ROWS: usize = 16;

pub(super) struct BarChart {
    pub title: String,
    pub caption: String,
    pub headings: Vec<String>,
    pub rows: Vec<(String, Vec<Bar>)>,
}

/// Its places are in percent of its column's width.
pub(super) struct Bar {
    pub start: f64,
    pub length: f64,
    pub zero: f64,
    pub interval: Option<[f64; 2]>,
    pub class: &'static str,
    pub text: String,
}

/// What a bar shows, in the data's units.
struct Amount {
    value: f64,
    interval: Option<[f64; 2]>,
    class: &'static str,
    text: String,
}

impl BarChart {
    /// The columns share one scale.
    fn new(title: String, caption: String, headings: &[&str], rows: Vec<(String, Vec<Amount>)>) -> Self {
        let ends = |column: usize| {
            let values = rows
                .iter()
                .map(|row| &row.1[column])
                .flat_map(|amount| amount.interval.into_iter().flatten().chain([amount.value]));
            values
                .filter(|value| value.is_finite())
                .fold([0.0_f64; 2], |[low, high], value| [low.min(value), high.max(value)])
        };
        let ends: Vec<_> = (0..headings.len()).map(ends).collect();
        let half_width =
            ends.iter().map(|[low, high]| high / 2.0 - low / 2.0).fold(f64::MIN_POSITIVE, f64::max);
        let bar = |(Amount { value, interval, class, text }, &[low, _]): (Amount, &[f64; 2])| {
            let place = |value: f64| {
                (((value / 2.0 - low / 2.0) / half_width).clamp(0.0, 1.0) * 1000.0).round() / 10.0
            };
            let (zero, end) = (place(0.0), place(if value.is_finite() { value } else { 0.0 }));
            let length = ((end - zero).abs() * 10.0).round() / 10.0;
            Bar {
                start: zero.min(end),
                length,
                zero,
                interval: interval.map(|ends| ends.map(place)),
                class,
                text,
            }
        };
        let rows = rows
            .into_iter()
            .map(|(label, amounts)| (label, amounts.into_iter().zip(&ends).map(bar).collect()));
        Self {
            title,
            caption,
            headings: headings.iter().map(ToString::to_string).collect(),
            rows: rows.collect(),
        }
    }

    fn of_errors(title: String, mut caption: String, rows: impl Iterator<Item = (String, [f64; 3])>) -> Self {
        let row = |(label, [mae, rmse, bias]): (String, [f64; 3])| {
            let bias = without_noise(bias, rmse);
            let error = Amount { value: mae, interval: None, class: "s0", text: amount(mae) };
            (
                label,
                vec![error, Amount { value: bias, interval: None, class: "s1", text: signed(bias, amount) }],
            )
        };
        caption += "A positive bias means that predictions are too low.";
        Self::new(title, caption, &["Average error (MAE)", "Bias"], rows.map(row).collect())
    }
}

pub(super) fn ranking(report: &Report, names: &Names, ranking: &Ranking) -> BarChart {
    let metric = report.options.rank.metric();
    let row = |model: &RankedModel| {
        let result = report.result(model.result);
        let amount = Amount {
            value: model.value.unwrap_or(f64::NAN),
            interval: result.measured(&report.options.rank).and_then(|measured| measured.interval),
            class: if model.against_best == AgainstBest::Worse { "faded" } else { "s0" },
            text: model.value.map_or(UNDEFINED.into(), |value| in_unit(value, metric.unit)),
        };
        (names.model(&result.actual, &result.predicted), vec![amount])
    };
    let rows: Vec<_> = ranking.models.iter().take(MOST_ROWS).map(row).collect();
    let mut caption = format!(
        "The best {}first; those in grey are clearly worse.",
        if rows.len() < ranking.models.len() { format!("{MOST_ROWS}, best ") } else { String::new() }
    );
    if rows.iter().any(|row| row.1[0].interval.is_some()) {
        caption += " A line is a 95% interval. Two may overlap and the gap still be real, since both models met the same rows.";
    }
    let set = if names.several_sets { format!(" on {}", Names::short(&ranking.set)) } else { String::new() };
    BarChart::new(format!("Models{set}"), caption, &[&metric.label], rows)
}

/// In their own order where they have one and fit, and else the worst first.
pub(super) fn segments(report: &Report, names: &Names, result: &SetResult) -> Option<BarChart> {
    let mut keys: Vec<_> = result.segments.iter().take(MOST_ROWS + 1).map(|segment| segment.key()).collect();
    let mut chosen = result.ranked_segments(report.options.min_rows, result.measurement("mae")?).0;
    if keys.len() <= MOST_ROWS && sort_keys(&mut keys) {
        chosen = Vec::from_iter(&result.segments);
        chosen.sort_by_key(|segment| keys.iter().position(|key| *key == segment.key()));
    }
    chosen.truncate(MOST_ROWS);
    let caption = match result.segments.len() {
        all if all > chosen.len() => {
            format!("The worst {} of {}. ", chosen.len(), counted(all as u64, "segment"))
        }
        _ => String::new(),
    };
    let row = |segment: &Segment| {
        let (key, moments) = (segment.key(), segment.moments());
        let label: Vec<_> = key.iter().map(|value| Names::short(shown(value))).collect();
        (
            label.join(", "),
            [moments.mae(), moments.rmse(), moments.mean_residual()].map(|value| value.unwrap_or(f64::NAN)),
        )
    };
    let title =
        format!("Error by {}{}", Names::short(&report.settings.by.join(", ")), names.suffix_of(result));
    (chosen.len() > 1).then(|| BarChart::of_errors(title, caption, chosen.into_iter().map(row)))
}

pub(super) fn profile(names: &Names, result: &SetResult, profile: &Profile) -> BarChart {
    let rows = profile
        .parts
        .iter()
        .map(|(label, part)| (Names::short(label), [part.mae, part.rmse, part.mean_residual]));
    BarChart::of_errors(
        format!("Error along {}{}", Names::short(&profile.column), names.suffix_of(result)),
        String::new(),
        rows,
    )
}
