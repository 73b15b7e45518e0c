use crate::accumulators::{
    ActualSpread, Clusters, Grid, LargestRelative, MeanLoss, MedianError, NullDeviance, PredictionBins,
    QuantileState, RankedPairs, ResidualHistogram, Stretches, Worst,
};
use crate::metrics::{Formula, Kept, Loss, Sketch};
use crate::value::finite;
use crate::{Accumulator, Block, Settings, Summary, Undefined, Value};

/// One model on one set. The parts that the settings don't ask for are absent, and cost nothing.
#[derive(Clone, Debug, PartialEq)]
pub struct ModelState {
    /// Rows left out. Models of one target share this; other targets may lack other labels.
    pub skipped: u64,
    pub summary: Summary,
    /// They lack any rows that came from a state of version 1.
    pub stretches: Stretches,
    pub largest_relative: LargestRelative,
    pub losses: Vec<MeanLoss>,
    pub null_deviances: Vec<NullDeviance>,
    pub median: Option<MedianError>,
    pub actual_spread: Option<ActualSpread>,
    pub ranked_pairs: Option<RankedPairs>,
    pub bins: Option<PredictionBins>,
    pub histogram: Option<ResidualHistogram>,
    pub grid: Option<Grid>,
    /// The rest are updated on their own, by whoever knows the rows' numbers, quantiles and keys.
    pub worst: Worst,
    pub quantiles: Option<QuantileState>,
    /// For each of the settings' groups.
    pub by_group: Vec<Clusters>,
    pub by_id: Option<Clusters>,
    /// Of the actuals, and of those with their ids: the same for models of the same rows. Zeros where none was taken.
    pub digests: [u64; 2],
}

impl ModelState {
    /// For the model at this place among those of the settings.
    pub fn new(settings: &Settings, model: usize) -> Self {
        let kept = settings.kept();
        Self {
            skipped: 0,
            summary: Summary::default(),
            stretches: Stretches::new(&kept.losses),
            largest_relative: LargestRelative::default(),
            by_group: vec![Clusters::new(&kept.losses); settings.groups.len()],
            by_id: (!settings.ids.is_empty()).then(|| Clusters::new(&kept.losses)),
            median: kept.has(Sketch::Errors).then(MedianError::default),
            actual_spread: kept.has(Sketch::Actuals).then(ActualSpread::default),
            ranked_pairs: kept.has(Sketch::Pairs).then(RankedPairs::default),
            quantiles: QuantileState::new(settings.levels_of(model), settings.groups.len()),
            losses: kept.losses.into_iter().map(MeanLoss::new).collect(),
            null_deviances: kept.null_powers.into_iter().map(NullDeviance::new).collect(),

            bins: settings.residuals.then(PredictionBins::default),
            histogram: settings.residuals.then(ResidualHistogram::default),
            grid: settings.density.then(Grid::default),
            worst: Worst::new(settings.worst),
            digests: [0; 2],
        }
    }

    pub fn rows(&self) -> u64 {
        self.summary.moments.rows()
    }

    pub fn add_digests(&mut self, more: [u64; 2]) {
        self.digests = [0, 1].map(|index| self.digests[index].wrapping_add(more[index]));
    }

    pub fn value(&self, formula: Formula) -> Value {
        match formula {
            Formula::MedianError => self.median.as_ref().ok_or(Undefined::NotKept)?.median(),
            Formula::Spearman => self.ranked_pairs.as_ref().ok_or(Undefined::NotKept)?.spearman(),
            Formula::D2Absolute => self.d2_pinball(self.mean_of(Loss::Absolute)? / 2.0, 0.5),
            Formula::D2Pinball { quantile } => {
                self.d2_pinball(self.mean_of(Loss::Pinball { quantile })?, quantile)
            }
            _ => formula.of_sums(&self.summary.moments, self.losses.iter(), self.null_deviances.iter()),
        }
    }

    fn d2_pinball(&self, loss: f64, quantile: f64) -> Value {
        match self.actual_spread.as_ref().ok_or(Undefined::NotKept)?.least_pinball(quantile)? {
            0.0 => Err(Undefined::ConstantTarget),
            least => finite(1.0 - loss / least),
        }
    }

    pub fn is_approximate(&self, formula: Formula) -> bool {
        match formula.sketch() {
            Some(Sketch::Errors) => self.median.as_ref().is_some_and(|kept| !kept.is_exact()),
            Some(Sketch::Actuals) => self.actual_spread.as_ref().is_some_and(|kept| !kept.is_exact()),
            Some(Sketch::Pairs) => self.ranked_pairs.as_ref().is_some_and(|kept| !kept.is_exact()),
            None => false,
        }
    }

    pub(crate) fn mean_of(&self, loss: Loss) -> Value {
        let moments = &self.summary.moments;
        match loss {
            Loss::Absolute => moments.mae(),
            Loss::Squared => moments.mse(),
            Loss::Relative => moments.mape(),
            _ => self.value(Formula::Mean(loss)),
        }
    }

    pub(super) fn update_among(&mut self, block: Block<'_>, least_rows: usize) {
        let mut summaries = Vec::new();
        self.measure(block, least_rows, &mut summaries);
        self.add(block, least_rows, summaries.iter());
    }

    /// The summary of each run that the block is cut into, for [`Self::add`].
    pub(super) fn measure(&self, block: Block<'_>, least_rows: usize, summaries: &mut Vec<Summary>) {
        summaries.extend(Stretches::cut(block, self.rows(), least_rows).map(|(run, _)| Summary::of(run)));
    }

    pub(super) fn add<'a>(
        &mut self,
        block: Block<'_>,
        least_rows: usize,
        summaries: impl Iterator<Item = &'a Summary>,
    ) {
        for ((run, is_new), summary) in Stretches::cut(block, self.rows(), least_rows).zip(summaries) {
            self.largest_relative.update(run, &summary.moments, &self.summary.moments);
            self.summary.merge(summary);
            self.stretches.push(
                is_new,
                &summary.moments,
                self.losses.iter_mut().map(|sum| (sum.loss, sum.add(run))),
            );
        }
        self.stretches.watch_order(block);
        self.null_deviances.update(block);
        self.median.update(block);
        self.actual_spread.update(block);
        self.ranked_pairs.update(block);
        self.bins.update(block);
        self.histogram.update(block);
        self.grid.update(block);
    }

    pub(crate) fn all_clusters(&mut self) -> impl Iterator<Item = &mut Clusters> {
        self.by_group.iter_mut().chain(&mut self.by_id).chain([&mut self.stretches.clusters])
    }

    /// `groups` are the places of the groups that stay.
    pub(super) fn narrow(&mut self, settings: &Settings, groups: &[usize]) {
        let kept = settings.kept();
        self.losses.retain(|sum| kept.losses.contains(&sum.loss));
        self.null_deviances.retain(|null| kept.null_powers.contains(&null.power));
        self.median.take_if(|_| !kept.has(Sketch::Errors));
        self.actual_spread.take_if(|_| !kept.has(Sketch::Actuals));
        self.ranked_pairs.take_if(|_| !kept.has(Sketch::Pairs));
        self.quantiles.take_if(|_| settings.quantiles.is_empty());
        for share in self.quantiles.iter_mut().flat_map(|quantiles| &mut quantiles.shares) {
            share.by_group = groups.iter().map(|&place| share.by_group[place].clone()).collect();
        }
        if !settings.residuals {
            (self.bins, self.histogram) = (None, None);
        }
        if !settings.density {
            self.grid = None;
        }
        self.worst = Worst::of_rows(settings.worst, self.worst.rows());
        self.by_group = groups.iter().map(|&place| self.by_group[place].clone()).collect();
        if settings.ids.is_empty() {
            self.by_id = None;
        }
        self.all_clusters().for_each(|clusters| clusters.keep(&kept.losses));
    }

    pub(super) fn is_consistent(&self, settings: &Settings, kept: &Kept) -> bool {
        kept.losses.iter().all(|&loss| self.losses.iter().any(|sum| sum.loss == loss))
            && kept
                .null_powers
                .iter()
                .all(|&power| self.null_deviances.iter().any(|null| null.power == power))
            && kept.has(Sketch::Errors) == self.median.is_some()
            && kept.has(Sketch::Actuals) == self.actual_spread.is_some()
            && kept.has(Sketch::Pairs) == self.ranked_pairs.is_some()
            && [self.bins.is_some(), self.histogram.is_some()] == [settings.residuals; 2]
            && self.grid.is_some() == settings.density
            && self.worst.limit == settings.worst
            && self.worst.rows.iter().all(|row| row.columns.len() == settings.show.len())
            && self.by_group.len() == settings.groups.len()
            && self.by_id.is_none() == settings.ids.is_empty()
    }
}

impl Accumulator for ModelState {
    fn update(&mut self, block: Block<'_>) {
        self.update_among(block, 0);
    }

    /// Sums meet by what they are of, since two runs may have named their metrics in another order.
    fn merge(&mut self, later: &Self) {
        self.skipped += later.skipped;
        self.summary.merge(&later.summary);
        self.stretches.merge(&later.stretches);
        self.largest_relative.merge(&later.largest_relative);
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
        self.actual_spread.merge(&later.actual_spread);
        self.ranked_pairs.merge(&later.ranked_pairs);
        if let Some((mine, later)) = self.quantiles.as_mut().zip(later.quantiles.as_ref()) {
            mine.merge(later);
        }
        self.bins.merge(&later.bins);
        self.histogram.merge(&later.histogram);
        self.grid.merge(&later.grid);
        self.worst.merge(&later.worst);
        let theirs = later.by_group.iter().chain(&later.by_id);
        self.by_group
            .iter_mut()
            .chain(&mut self.by_id)
            .zip(theirs)
            .for_each(|(mine, later)| mine.merge(later));
        self.add_digests(later.digests);
    }
}
