//! One page that needs no network and no script.

mod bars;
mod calibration;
mod density;
mod figure;
mod residuals;
mod summary;
mod timeline;

use askama::Template;
use regscore_core::Report;
use regscore_core::report::SetResult;

use super::document::{Cell, Element, Heading, Limits, Names, Section, Tone, Topic, sections};
use super::text::excerpt;
use bars::BarChart;
use figure::Figure;
use regscore_core::wording::{counted, listed};

const MOST_BYTES: usize = 500_000;
/// Each has its own colour and shape, and more would hide one another.
const MOST_SETS_PLOTTED: usize = 4;
const MOST_MODELS_PLOTTED: usize = 8;
/// A section with more rows than this starts folded.
const MOST_OPEN_ROWS: usize = 24;
const FEWEST_ROWS_TO_READ: u64 = 30;

#[derive(Template)]
#[template(path = "page.html", whitespace = "suppress")]
struct WebPage<'a> {
    title: String,
    subject: String,
    summary: &'a [String],
    /// What was concluded, which comes before any chart.
    conclusions: Vec<&'a Section>,
    rankings: &'a [BarChart],
    timeline: &'a Option<Figure>,
    slices: Vec<&'a Section>,
    breakdowns: &'a [BarChart],
    galleries: &'a [Gallery],
    plot_remarks: Vec<String>,
    tables: Vec<&'a Section>,
}

/// One figure by itself, to learn its size.
#[derive(Template)]
#[template(path = "figure.html", whitespace = "suppress")]
struct DrawnFigure<'a> {
    figure: &'a Figure,
}

/// The plots of one model.
struct Gallery {
    title: String,
    figures: Vec<Figure>,
}

/// Under 500 KB: a report too large for that is shown in part, and the page says which part.
pub fn html(report: &Report) -> String {
    let names = Names::new(report);
    let (sets, models) = (plotted_sets(report), plotted_models(report));
    let mut galleries = galleries(report, &names, &sets, &models);
    let summary = summary::sentences(report, &names);
    let rankings = report.held_out_rankings().take(MOST_SETS_PLOTTED);
    let rankings: Vec<_> = rankings.map(|ranking| bars::ranking(report, &names, ranking)).collect();
    let timeline = timeline::figure(report, &names, &timed_results(report, &sets, &models));
    let breakdowns = breakdowns(report, &names, timeline.is_some());
    let mut limits = Limits {
        slices: usize::MAX,
        rows: 1024,
        columns: 128,
        worst_rows: 200,
        detailed_results: 32,
        is_brief: false,
        ..Limits::none(report)
    };
    loop {
        let sections = sections(report, limits);
        let those = |is_wanted: fn(Topic) -> bool| {
            sections.iter().filter(|section| is_wanted(section.topic)).collect()
        };
        let page = WebPage {
            title: report
                .options
                .title
                .as_deref()
                .map_or("Regression report".into(), |title| excerpt(title, 200)),
            subject: subject(report),
            summary: &summary,
            conclusions: those(is_conclusion),
            rankings: &rankings,
            timeline: &timeline,
            slices: those(|topic| topic == Topic::Slices),
            breakdowns: &breakdowns,
            galleries: &galleries,
            plot_remarks: plot_remarks(report, &sets, galleries.len()),
            tables: those(|topic| topic != Topic::Slices && !is_conclusion(topic)),
        };
        let page = page.to_string();
        if page.len() < MOST_BYTES || limits.rows == 1 {
            return page;
        }
        let plot_bytes: usize = galleries
            .iter()
            .flat_map(|gallery| &gallery.figures)
            .map(|figure| DrawnFigure { figure }.to_string().len())
            .sum();
        if plot_bytes > MOST_BYTES / 2 && galleries.len() > 1 {
            galleries.pop();
        } else {
            limits = halved(limits);
        }
    }
}

fn is_conclusion(topic: Topic) -> bool {
    matches!(topic, Topic::Verdict | Topic::Gates | Topic::Findings | Topic::Notes)
}

/// Its rows, if they are so many that it starts folded.
fn folded_rows(section: &Section) -> Option<usize> {
    let rows = section
        .elements
        .iter()
        .map(|element| if let Element::Table(table) = element { table.rows.len() } else { 0 });
    rows.max().filter(|&rows| rows > MOST_OPEN_ROWS)
}

fn halved(limits: Limits) -> Limits {
    Limits {
        rows: limits.rows / 2,
        slices: limits.rows.min(10),
        columns: (limits.columns / 2).max(24),
        worst_rows: (limits.worst_rows / 2).max(10).min(limits.rows / 2),
        detailed_results: (limits.detailed_results / 2).max(2),
        ..limits
    }
}

fn subject(report: &Report) -> String {
    let targets = report.settings.models.chunk_by(|a, b| a.actual == b.actual);
    let targets = listed(targets.map(|models| Names::short(&models[0].actual)), 3);
    let inputs = listed(report.inputs.iter().map(|input| Names::short(input)), 2);
    format!("Predictions of {targets}{}{inputs}", if inputs.is_empty() { "" } else { " in " })
}

/// The training set and those with the largest errors, in the report's order.
fn plotted_sets(report: &Report) -> Vec<&[SetResult]> {
    let mut sets: Vec<_> = report.sets().enumerate().collect();
    let others = usize::from(report.training_set.is_some()).min(sets.len());
    let worst = |set: &[SetResult]| set.iter().map(|result| result.estimates.rmse).fold(0.0, f64::max);
    sets[others..].sort_by(|a, b| worst(b.1).total_cmp(&worst(a.1)));
    sets.truncate(MOST_SETS_PLOTTED);
    sets.sort_by_key(|set| set.0);
    sets.into_iter().map(|set| set.1).collect()
}

/// Each by its place in the report, the best first.
fn plotted_models(report: &Report) -> Vec<usize> {
    let ranked: Vec<_> = report
        .held_out_rankings()
        .last()
        .map_or(&[][..], |ranking| &ranking.models)
        .iter()
        .map(|model| model.result.model)
        .collect();
    let mut models = Vec::from_iter(0..report.settings.models.len());
    models.sort_by_cached_key(|model| ranked.iter().position(|known| known == model).unwrap_or(usize::MAX));
    models.truncate(MOST_MODELS_PLOTTED);
    models
}

/// Models of one target share their axes.
fn galleries(report: &Report, names: &Names, sets: &[&[SetResult]], models: &[usize]) -> Vec<Gallery> {
    let named = &report.settings.models;
    let mut galleries = Vec::new();
    for models in models.chunk_by(|&a, &b| named[a].actual == named[b].actual) {
        let results: Vec<_> =
            models.iter().flat_map(|&model| sets.iter().map(move |set| &set[model])).collect();
        let mut densities = density::figures(&results, sets.len()).into_iter();
        for (&model, others) in
            models.iter().zip(residuals::figures(&results, sets.len(), report.settings.weight.is_some()))
        {
            let suffix = names
                .several_models
                .then(|| format!(" for {}", names.model(&named[model].actual, &named[model].predicted)));
            let calibration = calibration::figure(&sets.iter().map(|set| &set[model]).collect::<Vec<_>>());
            let figures =
                calibration.into_iter().chain(densities.by_ref().take(sets.len())).chain(others).collect();
            galleries.push(Gallery { title: format!("Plots{}", suffix.unwrap_or_default()), figures });
        }
    }
    galleries
}

/// The one model on each set, or else the best models on the leading set.
fn timed_results<'a>(report: &'a Report, sets: &[&'a [SetResult]], models: &[usize]) -> Vec<&'a SetResult> {
    match (report.leading_result(), report.held_out().last()) {
        (Some(leading), Some(set)) if models.len() > 1 => {
            let rivals =
                models.iter().map(|&model| &set[model]).filter(|result| result.actual == leading.actual);
            rivals.take(MOST_SETS_PLOTTED).collect()
        }
        _ => sets.iter().map(|set| &set[0]).collect(),
    }
}

/// Of the leading result: its segments, unless the timeline has them, and its weak features.
fn breakdowns(report: &Report, names: &Names, has_timeline: bool) -> Vec<BarChart> {
    let Some(result) = report.leading_result() else { return Vec::new() };
    let segments = if has_timeline && report.settings.by.len() == 1 {
        None
    } else {
        bars::segments(report, names, result)
    };
    let profiles = report.weaknesses(result).map_or(&[][..], |weaknesses| &weaknesses.profiles);
    let is_drawn = |column: &String| segments.is_some() && report.settings.by == [column.as_str()];
    let profiles: Vec<_> = profiles.iter().filter(|profile| !is_drawn(&profile.column)).collect();
    segments
        .into_iter()
        .chain(profiles.into_iter().map(|profile| bars::profile(names, result, profile)))
        .collect()
}

fn plot_remarks(report: &Report, plotted: &[&[SetResult]], models: usize) -> Vec<String> {
    let (sets, all_sets, all_models) = (plotted.len(), report.sets().count(), report.settings.models.len());
    let mut remarks = Vec::new();
    if let Some(small) =
        plotted.iter().map(|set| &set[0]).find(|result| models > 0 && result.rows < FEWEST_ROWS_TO_READ)
    {
        remarks.push(format!(
            "With only {}, a pattern in these plots may well be chance.",
            counted(small.rows, "row")
        ));
    }
    if models > 0 && sets < all_sets {
        let training = if report.training_set.is_some() { "the training set and " } else { "" };
        remarks.push(format!(
            "The plots show {sets} of {all_sets} sets: {training}those with the highest RMSE."
        ));
    }
    if models > 0 && models < all_models {
        remarks.push(format!("The plots show {models} of {all_models} models, the best first."));
    }
    remarks
}

fn tone_class(tone: &Tone) -> &'static str {
    match tone {
        Tone::Plain => "",
        Tone::Quiet => "quiet",
        Tone::Strong => "strong",
        Tone::Good => "good",
        Tone::Caution => "caution",
        Tone::Bad => "bad",
    }
}

/// Numbers in the usual tone have none, since they are most of a large page.
fn cell_class(column: &Heading, cell: &Cell) -> String {
    let kind = match cell.text.chars().count() {
        _ if column.numeric => "",
        // Only long text may break, so that a date stays whole.
        ..=24 => "text",
        _ => "text long",
    };
    format!("{kind} {}", tone_class(&cell.tone)).trim().into()
}
