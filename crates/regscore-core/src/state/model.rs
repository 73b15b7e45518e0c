use crate::accumulators::{
    Grid, MeanLoss, MedianError, NullDeviance, PredictionBins, ResidualHistogram, Worst,
};
use crate::metrics::{Formula, Kept};
use crate::{Accumulator, Block, Settings, Summary, Undefined, Value};

/// One model on one set. The parts that the settings don't ask for are absent, and cost nothing.
#[derive(Clone, Debug, PartialEq)]
pub struct ModelState {
    /// Rows left out. Models of one target share this; other targets may lack other labels.
    pub skipped: u64,
    pub summary: Summary,
    pub losses: Vec<MeanLoss>,
    pub null_deviances: Vec<NullDeviance>,
    pub median: Option<MedianError>,
    pub bins: Option<PredictionBins>,
    pub histogram: Option<ResidualHistogram>,
    pub grid: Option<Grid>,
    /// Updated on its own, by whoever knows the rows' numbers.
    pub worst: Worst,
}

impl ModelState {
    pub fn new(settings: &Settings) -> Self {
        let kept = Kept::for_metrics(&settings.metrics);
        Self {
            skipped: 0,
            summary: Summary::default(),
            losses: kept.losses.into_iter().map(MeanLoss::new).collect(),
            null_deviances: kept.null_powers.into_iter().map(NullDeviance::new).collect(),
            median: kept.median.then(MedianError::default),
            bins: settings.residuals.then(PredictionBins::default),
            histogram: settings.residuals.then(ResidualHistogram::default),
            grid: settings.density.then(Grid::default),
            worst: Worst::new(settings.worst),
        }
    }

    pub fn value(&self, formula: Formula) -> Value {
        match formula {
            Formula::MedianError => self.median.as_ref().ok_or(Undefined::NotKept)?.median(),
            _ => formula.of_sums(&self.summary.moments, self.losses.iter(), self.null_deviances.iter()),
        }
    }

    pub(super) fn update_optional(&mut self, block: Block<'_>) {
        self.losses.update(block);
        self.null_deviances.update(block);
        self.median.update(block);
        self.bins.update(block);
        self.histogram.update(block);
        self.grid.update(block);
    }

    pub(super) fn narrow(&mut self, settings: &Settings) {
        let kept = Kept::for_metrics(&settings.metrics);
        self.losses.retain(|sum| kept.losses.contains(&sum.loss));
        self.null_deviances.retain(|null| kept.null_powers.contains(&null.power));
        if !kept.median {
            self.median = None;
        }
        if !settings.residuals {
            (self.bins, self.histogram) = (None, None);
        }
        if !settings.density {
            self.grid = None;
        }
        self.worst = Worst::of_rows(settings.worst, self.worst.rows());
    }

    pub(super) fn is_consistent(&self, settings: &Settings) -> bool {
        let kept = Kept::for_metrics(&settings.metrics);
        kept.losses.iter().all(|&loss| self.losses.iter().any(|sum| sum.loss == loss))
            && kept
                .null_powers
                .iter()
                .all(|&power| self.null_deviances.iter().any(|null| null.power == power))
            && kept.median == self.median.is_some()
            && [self.bins.is_some(), self.histogram.is_some()] == [settings.residuals; 2]
            && self.grid.is_some() == settings.density
            && self.worst.limit == settings.worst
            && self.worst.rows.iter().all(|row| row.columns.len() == settings.show.len())
    }
}

impl Accumulator for ModelState {
    fn update(&mut self, block: Block<'_>) {
        self.summary.update(block);
        self.update_optional(block);
    }

    /// Sums meet by what they are of, since two runs may have named their metrics in another order.
    fn merge(&mut self, later: &Self) {
        self.skipped += later.skipped;
        self.summary.merge(&later.summary);
        for sum in &mut self.losses {
            if let Some(later) = later.losses.iter().find(|later| later.loss == sum.loss) {
                sum.merge(later);
            }
        }
        for null in &mut self.null_deviances {
            if let Some(later) = later.null_deviances.iter().find(|later| later.power == null.power) {
                null.merge(later);
            }
        }
        self.median.merge(&later.median);
        self.bins.merge(&later.bins);
        self.histogram.merge(&later.histogram);
        self.grid.merge(&later.grid);
        self.worst.merge(&later.worst);
    }
}
