//! Everything that a scan keeps.

use serde::{Deserialize, Serialize};

use crate::accumulators::{
    Grid, MeanLoss, MedianError, NullDeviance, Paired, PredictionBins, ResidualHistogram, Segments, Worst,
};
use crate::metrics::{Formula, Loss, finite};
use crate::{Accumulator, Block, Settings, Summary, Undefined, Value};

pub const MAX_SETS: usize = 64;
pub const MAX_SEGMENTS: usize = 5_000_000;

/// Every set's accumulators, and where their rows came from.
///
/// ```
/// use regscore_core::{Block, Model, Report, ReportOptions, Settings, State};
///
/// let models = vec![Model { actual: "price".into(), predicted: "guess".into() }];
/// let mut state = State::new(Settings { models, ..Settings::default() });
/// state.set("test").update(&[Block::new(&[200.0, 300.0], &[210.0, 280.0])]);
///
/// let report = Report::new(&state, &ReportOptions::default());
/// assert_eq!(report.results[0].value("mae"), Some(Ok(15.0)));
/// ```
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct State {
    pub settings: Settings,
    pub sets: Vec<SetState>,
    pub inputs: Vec<InputRecord>,
    /// The training set's name, where it is not `train` or `training`.
    pub train_value: Option<String>,
    /// The numbers of features given when it was saved, for a report that is given none.
    pub features: Vec<u64>,
    /// Only where labels came from another file.
    pub unmatched: Option<Unmatched>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct InputRecord {
    pub name: String,
    /// Of the content, so that a merge can tell a repeat. Absent where none was taken.
    pub fingerprint: Option<u128>,
}

/// Ids that only one side of a join had.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Unmatched {
    /// Predictions with no label.
    pub predictions: u64,
    /// Labels with no prediction.
    pub labels: u64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SetState {
    pub name: String,
    pub models: Vec<ModelState>,
    /// (baseline, challenger, their differences).
    pub pairs: Vec<(usize, usize, Paired)>,
    pub segments: Segments,
}

/// One model on one set. The parts that the settings don't ask for are absent, and cost nothing.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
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

impl State {
    pub fn new(settings: Settings) -> Self {
        Self {
            settings,
            sets: Vec::new(),
            inputs: Vec::new(),
            train_value: None,
            features: Vec::new(),
            unmatched: None,
        }
    }

    /// The set of that name, added if it is new.
    pub fn set(&mut self, name: &str) -> &mut SetState {
        let index = self.sets.iter().position(|set| set.name == name).unwrap_or_else(|| {
            self.sets.push(SetState::new(name, &self.settings));
            self.sets.len() - 1
        });
        &mut self.sets[index]
    }

    /// Takes in the rows of a state with the same settings; see [`Settings::difference`].
    pub fn merge(&mut self, later: &State) {
        for set in &later.sets {
            self.set(&set.name).merge(set);
        }
        self.inputs.extend_from_slice(&later.inputs);
        if self.features != later.features {
            self.features.clear();
        }
        self.train_value = self.train_value.take().or_else(|| later.train_value.clone());
        if let Some(later) = later.unmatched {
            let unmatched = self.unmatched.get_or_insert_default();
            unmatched.predictions += later.predictions;
            unmatched.labels += later.labels;
        }
    }

    /// The training set's name, if one has rows.
    pub fn training_set(&self) -> Option<&str> {
        let present = |name: &str| {
            self.sets.iter().find(|set| set.name == name && set.rows() > 0).map(|set| &*set.name)
        };
        match &self.train_value {
            Some(name) => present(name),
            None => present("train").or_else(|| present("training")),
        }
    }

    /// Whether the parts have the shape that the settings promise, as a state from outside may not.
    pub fn is_consistent(&self) -> bool {
        let models = self.settings.models.len();
        let consistent = |set: &SetState| {
            set.models.len() == models
                && set.pairs.iter().map(|pair| (pair.0, pair.1)).eq(self.settings.pairs())
                && set
                    .segments
                    .entries()
                    .iter()
                    .all(|entry| entry.0.len() == self.settings.by.len() && entry.1.len() == models)
        };
        models > 0 && self.sets.iter().all(consistent)
    }
}

impl SetState {
    pub fn new(name: &str, settings: &Settings) -> Self {
        Self {
            name: name.into(),
            models: vec![ModelState::new(settings); settings.models.len()],
            pairs: settings
                .pairs()
                .map(|(baseline, challenger)| (baseline, challenger, Paired::default()))
                .collect(),
            segments: Segments::default(),
        }
    }

    /// Rows scored, by the model that has most.
    pub fn rows(&self) -> u64 {
        self.models.iter().map(|model| model.summary.moments.rows()).max().unwrap_or(0)
    }

    /// One block for each model. Models with the same actual must get the same rows.
    pub fn update(&mut self, blocks: &[Block<'_>]) {
        self.models.iter_mut().zip(blocks).for_each(|(model, &block)| model.summary.update(block));
        self.update_beyond_summaries(blocks);
    }

    /// As [`Self::update`] if the errors add up to a finite sum, which shows that no actual or
    /// prediction is NaN or infinite. Otherwise it changes nothing, and says so.
    pub fn update_if_finite(&mut self, blocks: &[Block<'_>]) -> bool {
        let summarise = |&block| {
            let mut summary = Summary::default();
            summary.update(block);
            summary.moments.absolute_error.value().is_finite().then_some(summary)
        };
        let Some(summaries) = blocks.iter().map(summarise).collect::<Option<Vec<_>>>() else { return false };
        self.models.iter_mut().zip(&summaries).for_each(|(model, summary)| model.summary.merge(summary));
        self.update_beyond_summaries(blocks);
        true
    }

    fn update_beyond_summaries(&mut self, blocks: &[Block<'_>]) {
        self.models.iter_mut().zip(blocks).for_each(|(model, &block)| model.update_optional(block));
        for (baseline, challenger, paired) in &mut self.pairs {
            paired.update(blocks[*baseline], blocks[*challenger].predicted);
        }
    }

    pub fn merge(&mut self, later: &Self) {
        self.models.merge(&later.models);
        self.pairs.iter_mut().zip(&later.pairs).for_each(|(pair, later)| pair.2.merge(&later.2));
        self.segments.merge(&later.segments);
    }
}

impl ModelState {
    pub fn new(settings: &Settings) -> Self {
        let mut state = Self {
            skipped: 0,
            summary: Summary::default(),
            losses: Vec::new(),
            null_deviances: Vec::new(),
            median: None,
            bins: settings.residuals.then(PredictionBins::default),
            histogram: settings.residuals.then(ResidualHistogram::default),
            grid: settings.density.then(Grid::default),
            worst: Worst::new(settings.worst),
        };
        // In order of key, so that states agree whichever order their metrics were typed in.
        let mut metrics: Vec<_> = settings.metrics.iter().collect();
        metrics.sort_by_key(|optional| optional.metric.key.to_lowercase());
        for optional in metrics {
            match optional.formula {
                Formula::Mean(loss) | Formula::RootMean(loss) => state.track(loss),
                Formula::MedianError => state.median = Some(MedianError::default()),
                Formula::D2 { power } => {
                    state.track(Loss::Tweedie { power });
                    state.null_deviances.push(NullDeviance::new(power));
                }
            }
        }
        state
    }

    fn update_optional(&mut self, block: Block<'_>) {
        self.losses.update(block);
        self.null_deviances.update(block);
        self.median.update(block);
        self.bins.update(block);
        self.histogram.update(block);
        self.grid.update(block);
    }

    fn track(&mut self, loss: Loss) {
        if self.losses.iter().all(|tracked| tracked.loss != loss) {
            self.losses.push(MeanLoss::new(loss));
        }
    }

    /// An optional metric that the settings asked for; any other has seen no rows.
    pub fn value(&self, formula: Formula) -> Value {
        let moments = &self.summary.moments;
        let mean = |loss| {
            self.losses.iter().find(|tracked| tracked.loss == loss).ok_or(Undefined::NoRows)?.mean(moments)
        };
        match formula {
            Formula::Mean(loss) => mean(loss),
            Formula::RootMean(loss) => mean(loss).map(f64::sqrt),
            Formula::MedianError => self.median.as_ref().ok_or(Undefined::NoRows)?.median(),
            Formula::D2 { power } => {
                let null =
                    self.null_deviances.iter().find(|null| null.power == power).ok_or(Undefined::NoRows)?;
                finite(1.0 - mean(Loss::Tweedie { power })? / null.mean(moments)?)
            }
        }
    }
}

impl Accumulator for ModelState {
    fn update(&mut self, block: Block<'_>) {
        self.summary.update(block);
        self.update_optional(block);
    }

    fn merge(&mut self, later: &Self) {
        self.skipped += later.skipped;
        self.summary.merge(&later.summary);
        self.losses.merge(&later.losses);
        self.null_deviances.merge(&later.null_deviances);
        self.median.merge(&later.median);
        self.bins.merge(&later.bins);
        self.histogram.merge(&later.histogram);
        self.grid.merge(&later.grid);
        self.worst.merge(&later.worst);
    }
}
