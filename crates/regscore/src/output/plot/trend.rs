use regscore_core::accumulators::Bin;

use super::span::Span;
use super::{Axis, Series};

/// With fewer, rows are plotted one by one.
const FEWEST_GROUPS: u64 = 3;

/// The residuals' mean and spread along the predictions.
pub struct Trend {
    pub predicted: Axis,
    pub residual: Axis,
    pub lines: Vec<TrendLine>,
}

pub struct TrendLine {
    /// From the lowest prediction up.
    pub points: Vec<TrendPoint>,
    /// Whether the points are groups, which it makes sense to join.
    pub grouped: bool,
    /// Rows whose prediction is too far from the rest to plot.
    pub strays: u64,
}

#[derive(Clone, Copy)]
pub struct TrendPoint {
    pub rows: u64,
    pub predicted: f64,
    pub mean: f64,
    /// The standard deviation about the mean.
    pub spread: f64,
    /// Its mean is off the axis, since making room for it would flatten the rest.
    pub wild: bool,
}

impl Trend {
    pub fn new(all: &[Series], most_groups: u64) -> Self {
        let mut lines: Vec<_> = all.iter().map(|series| TrendLine::new(series, most_groups)).collect();
        let held = all.iter().zip(&lines).flat_map(|(series, line)| line.held(series).ends());
        let residual = Axis::around(Span::of(held.chain([0.0])));
        lines
            .iter_mut()
            .flat_map(|line| &mut line.points)
            .for_each(|point| point.wild = !residual.contains(point.mean));
        let predictions = lines.iter().flat_map(|line| &line.points).map(|point| point.predicted);
        Self { predicted: Axis::around(Span::of(predictions)), residual, lines }
    }
}

impl TrendLine {
    fn new(series: &Series, most_groups: u64) -> Self {
        let fine = &series.residuals.fine_bins;
        // Strays go before grouping, or one would drag its group's mean prediction along.
        let reach = (series.rows / most_groups).clamp(10, 100) as f64;
        let usual = Span::bulk_of_counts(fine.iter().map(|bin| (bin.predicted, bin.rows)).collect(), reach);
        let (kept, strays): (Vec<Bin>, Vec<Bin>) = fine.iter().partition(|bin| usual.contains(bin.predicted));
        let groups = (series.rows.isqrt() / 2).min(most_groups);
        let grouped = groups >= FEWEST_GROUPS;
        let bins = if grouped { Bin::group(&kept, groups as usize) } else { kept };

        let point = |bin: &Bin| {
            let (mean, spread) = (bin.mean_residual, if bin.rows > 1 { bin.variance().sqrt() } else { 0.0 });
            TrendPoint { rows: bin.rows, predicted: bin.predicted, mean, spread, wild: false }
        };
        Self {
            points: bins.iter().map(point).collect(),
            grouped,
            strays: strays.iter().map(|bin| bin.rows).sum(),
        }
    }

    /// What an axis should hold: the bands and means that are usual. A wider band is clipped.
    fn held(&self, series: &Series) -> Span {
        let bulk = Span::bulk(|share| series.quantile(share), series.rows, 2.0);
        let room = bulk.widened((bulk.width() * 2.0).max(bulk.high.abs() * 1e-6));
        // Wild rows in most groups move most means, which are then the usual ones.
        let mut sizes: Vec<_> = self.points.iter().map(|point| point.mean.abs()).collect();
        sizes.sort_by(f64::total_cmp);
        let reach = 4.0 * sizes.get(sizes.len().saturating_sub(1) / 2).unwrap_or(&0.0);
        let mut held = Vec::new();
        for point in self.points.iter().filter(|point| room.contains(point.mean) || point.mean.abs() <= reach)
        {
            let fits = point.band().into_iter().all(|end| room.contains(end));
            held.extend(if fits { point.band() } else { bulk.ends() });
            held.push(point.mean);
        }
        Span::of(held)
    }

    pub fn wild_rows(&self) -> u64 {
        self.points.iter().filter(|point| point.wild).map(|point| point.rows).sum()
    }
}

impl TrendPoint {
    pub fn band(&self) -> [f64; 2] {
        [self.mean - self.spread, self.mean + self.spread]
    }
}
