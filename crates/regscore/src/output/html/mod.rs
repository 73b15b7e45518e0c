//! One page that needs no network and no script.

mod density;
mod figure;
mod residuals;

use askama::Template;
use regscore_core::Report;
use regscore_core::report::SetResult;

use super::document::{Element, Heading, Limits, Names, Section, Tone, Topic, sections};
use figure::Figure;
use regscore_core::wording::listed;

const MOST_BYTES: usize = 500_000;
/// Each has its own colour and shape, and more would hide one another.
const MOST_SETS_PLOTTED: usize = 4;
const MOST_MODELS_PLOTTED: usize = 8;

#[derive(Template)]
#[template(path = "page.html", whitespace = "suppress")]
struct WebPage<'a> {
    subject: String,
    before_plots: &'a [Section],
    galleries: &'a [Gallery],
    plot_remarks: Vec<String>,
    after_plots: &'a [Section],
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
    let sets = plotted_sets(report);
    let models = report.settings.models.len().min(MOST_MODELS_PLOTTED);
    let mut galleries: Vec<_> =
        (0..models).filter_map(|model| gallery(report, &names, &sets, model)).collect();
    let mut limits = Limits {
        rows: 1024,
        columns: 128,
        worst_rows: 200,
        detailed_results: 32,
        is_brief: false,
        ..Limits::none(report)
    };
    loop {
        let sections = sections(report, limits);
        let (before_plots, after_plots) =
            sections.split_at(sections.partition_point(|s| s.topic < Topic::Residuals));
        let plot_remarks = plot_remarks(report, sets.len(), galleries.len());
        let page = WebPage {
            subject: subject(report),
            before_plots,
            galleries: &galleries,
            plot_remarks,
            after_plots,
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

fn halved(limits: Limits) -> Limits {
    Limits {
        rows: limits.rows / 2,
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
    sets[others..].sort_by(|a, b| b.1[0].estimates.rmse.total_cmp(&a.1[0].estimates.rmse));
    sets.truncate(MOST_SETS_PLOTTED);
    sets.sort_by_key(|set| set.0);
    sets.into_iter().map(|set| set.1).collect()
}

fn gallery(report: &Report, names: &Names, sets: &[&[SetResult]], model: usize) -> Option<Gallery> {
    let results: Vec<_> = sets.iter().map(|set| &set[model]).collect();
    let mut figures = density::figures(&results);
    figures.extend(residuals::figures(&results, report.settings.weight.is_some()));
    let model = &report.settings.models[model];
    let suffix =
        names.several_models.then(|| format!(" for {}", names.model(&model.actual, &model.predicted)));
    (!figures.is_empty()).then(|| Gallery { title: format!("Plots{}", suffix.unwrap_or_default()), figures })
}

fn plot_remarks(report: &Report, sets: usize, models: usize) -> Vec<String> {
    let (all_sets, all_models) = (report.sets().count(), report.settings.models.len());
    let mut remarks = Vec::new();
    if models > 0 && sets < all_sets {
        let training = if report.training_set.is_some() { "the training set and " } else { "" };
        remarks.push(format!(
            "The plots show {sets} of {all_sets} sets: {training}those with the highest RMSE."
        ));
    }
    if models > 0 && models < all_models {
        remarks.push(format!("The plots show the first {models} of {all_models} models."));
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
fn cell_class(column: &Heading, tone: &Tone) -> String {
    format!("{} {}", if column.numeric { "" } else { "text" }, tone_class(tone)).trim().into()
}
