//! The figures in which the sets lie over one another. All models share their axes and bins.

use std::ops::Range;

use regscore_core::report::SetResult;
use regscore_core::wording::counted;

use super::figure::{Figure, symbol};
use crate::output::document::Names;
use crate::output::numbers::{amount, share, trimmed};
use crate::output::plot::{Axis, Histogram, NormalPlot, Series, Trend, TrendPoint, some_rows};

const RESIDUAL: &str = "Residual (actual − predicted)";
/// A histogram is cut off at this many times the lowest peak, so that a set fitted exactly does not flatten the rest.
const TALLEST_PEAK: f64 = 2.5;

/// Those of one model.
struct Sets<'a> {
    names: Vec<String>,
    series: &'a [Series<'a>],
    /// Their places among the series of all models.
    places: Range<usize>,
    weighted: bool,
}

/// The results are each model's on so many sets, and the figures come by model too.
pub(super) fn figures(results: &[&SetResult], sets: usize, weighted: bool) -> Vec<Vec<Figure>> {
    let series = results.iter().map(|result| Series::of(result)).collect::<Option<Vec<_>>>();
    let Some(series) = series.filter(|series| !series.is_empty()) else { return Vec::new() };
    let (trend, histogram, normal) =
        (Trend::new(&series, 24), Histogram::new(&series, 80), NormalPlot::new(&series));
    let of_model = |start: usize| {
        let places = start..start + sets;
        let names = results[places.clone()].iter().map(|result| Names::short(&result.set)).collect();
        let sets = Sets { names, series: &series[places.clone()], places, weighted };
        vec![sets.trend(&trend), sets.histogram(&histogram), sets.normal(&normal)]
    };
    (0..results.len()).step_by(sets).map(of_model).collect()
}

impl Sets<'_> {
    fn trend(&self, trend: &Trend) -> Figure {
        let (predicted, residual, lines) =
            (trend.predicted, trend.residual, &trend.lines[self.places.clone()]);
        let mut figure =
            Figure::new("Residual against prediction".into(), (predicted, "Predicted"), (residual, RESIDUAL));
        // Every band first, so that none covers another set's points.
        for (index, line) in lines.iter().enumerate() {
            let points: Vec<_> = line.points.iter().filter(|point| !point.wild).collect();
            let edge = |edge: usize| points.iter().map(move |point| (point.predicted, point.band()[edge]));
            if line.grouped && points.len() > 1 {
                figure.draw(
                    format!("band s{index}"),
                    figure.line(edge(0).chain(edge(1).rev())),
                    String::new(),
                );
                let means = figure.line(points.iter().map(|point| (point.predicted, point.mean)));
                figure.draw(format!("line s{index}"), means, String::new());
            } else {
                let bars = edge(0).zip(edge(1)).map(|(low, high)| figure.line([low, high])).collect();
                figure.draw(format!("line s{index}"), bars, String::new());
            }
        }
        figure.draw("guide", figure.line(predicted.ends().map(|end| (end, 0.0))), String::new());
        for (index, line) in lines.iter().enumerate() {
            for point in &line.points {
                let hover = self.about(index, &describe(point, predicted));
                if point.wild {
                    let (x, _) = figure.place((point.predicted, 0.0));
                    let (tip, length) = if point.mean < 0.0 { (figure.frame.height, -10) } else { (0.0, 10) };
                    figure.draw(format!("dot s{index}"), format!("M{x} {tip}l5 {length}h-10z"), hover);
                } else {
                    figure.dot(index, (point.predicted, point.mean), hover);
                }
            }
        }
        figure.caption = if lines.iter().any(|line| line.grouped) {
            "The mean of each group of rows, ±1 standard deviation. A sound model stays level along zero."
                .into()
        } else {
            "A sound model scatters evenly about zero.".into()
        };
        if lines.iter().any(|line| line.wild_rows() > 0) {
            figure.caption += " An arrow marks errors too large for the axis.";
        }
        let ends =
            lines.iter().flat_map(|line| &line.points).filter(|point| !point.wild).flat_map(TrendPoint::band);
        if !ends.into_iter().all(|end| residual.contains(end)) {
            figure.caption += " A few very large errors take the band off the axis.";
        }
        self.finish(figure, |index| some_rows(lines[index].strays, self.series[index].rows))
    }

    fn histogram(&self, histogram: &Histogram) -> Figure {
        let Histogram { axis, edges, .. } = histogram;
        let (shares, outside) =
            (&histogram.shares[self.places.clone()], &histogram.outside[self.places.clone()]);
        let all_peaks: Vec<_> = (0..histogram.shares.len()).map(|index| histogram.peak(index)).collect();
        let top_of = |peaks: &[f64]| {
            let lowest = peaks.iter().copied().filter(|&peak| peak > 0.0).fold(1.0, f64::min);
            1.05 * peaks.iter().copied().fold(lowest, f64::max).min(TALLEST_PEAK * lowest)
        };
        let top = all_peaks.chunks(shares.len()).map(top_of).fold(0.0, f64::max);
        let peaks = all_peaks[self.places.clone()].iter().copied();
        let y_title = if self.weighted { "Share of weight (%)" } else { "Share of rows (%)" };
        let mut figure =
            Figure::new("Residual histogram".into(), (*axis, RESIDUAL), (Axis::up_to(100.0 * top), y_title));
        for (index, shares) in shares.iter().enumerate() {
            let steps = edges
                .windows(2)
                .zip(shares)
                .flat_map(|(bin, share)| [0, 1].map(|end| (bin[end], 100.0 * share)));
            let [start, end] = axis.ends().map(|end| [(end, 0.0)]);
            let outline = figure.line(start.into_iter().chain(steps).chain(end));
            figure.draw(format!("bars s{index}"), outline, String::new());
        }
        figure.draw("guide", figure.line([(0.0, 0.0), (0.0, 100.0 * top)]), String::new());
        for (bin, ends) in edges.windows(2).enumerate() {
            let parts = (0..shares.len()).map(|index| self.about(index, &share(shares[index][bin])));
            let (from, to) = (trimmed(ends[0], 6), trimmed(ends[1], 6));
            let hover = format!("Residuals from {from} to {to}\n{}", parts.collect::<Vec<_>>().join("\n"));
            figure.draw("probe", figure.rectangle((ends[0], 0.0), (ends[1], 100.0 * top)), hover);
        }
        figure.caption = "Right of zero, the prediction is too low.".into();
        for (name, peak) in self.names.iter().zip(peaks).filter(|(_, peak)| *peak > top) {
            figure.caption += &format!(" The peak of {name}, {}, runs off the top.", share(peak));
        }
        self.finish(figure, |index| self.series[index].portion(outside[index], self.weighted))
    }

    fn normal(&self, plot: &NormalPlot) -> Figure {
        let (normal, residual, lines) = (plot.normal, plot.residual, &plot.lines[self.places.clone()]);
        let mut figure =
            Figure::new("Normal Q-Q plot".into(), (normal, "Normal quantile"), (residual, "Residual"));
        for (index, line) in lines.iter().enumerate() {
            figure.draw(format!("guide s{index}"), figure.line(line.reference), String::new());
            for point in &line.points {
                let text = format!(
                    "the {}% quantile is {}",
                    trimmed(100.0 * point.share, 3),
                    residual.show(point.residual)
                );
                figure.dot(index, (point.normal, point.residual), self.about(index, &text));
            }
        }
        figure.caption = "Normal errors follow the dashed line; ends steeper than it are heavy tails.".into();
        self.finish(figure, |index| self.series[index].portion(lines[index].outside, self.weighted))
    }

    fn about(&self, index: usize, text: &str) -> String {
        format!("{}: {text}", self.names[index])
    }

    /// Adds the legend, and says what each set has off the axes.
    fn finish(&self, mut figure: Figure, outside: impl Fn(usize) -> Option<String>) -> Figure {
        let mut missing = Vec::new();
        for (index, name) in self.names.iter().enumerate() {
            figure.key(format!("dot s{index}"), symbol(index, (0.0, 0.0)), name);
            let of = if self.names.len() > 1 { format!(" in {name}") } else { String::new() };
            missing.extend(outside(index).map(|rows| rows + &of));
        }
        if !missing.is_empty() {
            figure.caption += &format!(" Off the axes: {}.", missing.join(", "));
        }
        figure
    }
}

fn describe(point: &TrendPoint, predicted: Axis) -> String {
    let (at, mean) = (predicted.show(point.predicted), amount(point.mean));
    match point.rows {
        1 => format!("predicted {at}, residual {mean}"),
        rows => {
            format!("{} near {at}, mean residual {mean}, SD {}", counted(rows, "row"), amount(point.spread))
        }
    }
}
