use std::collections::HashMap;

use crate::accumulators::{
    ByGroup, Grouped, MeanLoss, Moments, Move, NullDeviance, OpenMoments, QuantileSums, Run,
};
use crate::metrics::{Formula, Kept, Value};
use crate::{Accumulator, Block, Settings, Summary};

/// A segment's value in each `by` column.
pub type SegmentKey = Vec<Option<String>>;

/// One model's sums in every segment.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ModelSums {
    pub(crate) moments: ByGroup<Moments>,
    open: OpenMoments,
    pub(crate) losses: Vec<ByGroup<MeanLoss>>,
    pub(crate) null_deviances: Vec<ByGroup<NullDeviance>>,
    pub(crate) quantiles: QuantileSums,
}

/// The sums behind the metrics of some models, for each segment. Its columns are the actual, each
/// model's prediction, each model's quantiles, and then the weight if there is one.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct SegmentSums(pub(crate) Vec<ModelSums>);

/// The segments of one set, in no particular order.
#[derive(Clone, Debug, Default)]
pub struct Segments {
    pub(crate) keys: Vec<SegmentKey>,
    pub(crate) sums: SegmentSums,
    /// Where each key is. Only merging needs it, so it is made then.
    places: HashMap<SegmentKey, u32>,
}

impl ModelSums {
    pub fn moments(&self, segment: usize) -> &Moments {
        &self.moments[segment]
    }

    pub fn value(&self, segment: usize, formula: Formula) -> Value {
        let losses = self.losses.iter().map(|by_group| &by_group[segment]);
        let null_deviances = self.null_deviances.iter().map(|by_group| &by_group[segment]);
        formula.of_sums(self.moments(segment), losses, null_deviances)
    }

    /// All but the moments.
    fn update_others(
        &mut self,
        runs: impl Iterator<Item = Run> + Clone,
        block: Block<'_>,
        quantiles: &[&[f64]],
    ) {
        self.quantiles.update_runs(runs.clone(), block, quantiles);
        self.losses.iter_mut().for_each(|part| part.update_runs(runs.clone(), block));
        self.null_deviances.iter_mut().for_each(|part| part.update_runs(runs.clone(), block));
    }

    fn keep(&mut self, kept: &Kept) {
        self.losses.retain(|by_group| kept.losses.contains(&by_group.empty.loss));
        self.null_deviances.retain(|by_group| kept.null_powers.contains(&by_group.empty.power));
    }

    fn kept(&self) -> Kept {
        Kept {
            losses: self.losses.iter().map(|by_group| by_group.empty.loss).collect(),
            null_powers: self.null_deviances.iter().map(|by_group| by_group.empty.power).collect(),
            sketches: Vec::new(),
        }
    }

    fn merge(&mut self, moves: &[Move], other: &Self) {
        self.moments.merge(moves, &other.moments);
        self.quantiles.merge(moves, &other.quantiles);
        for mine in &mut self.losses {
            if let Some(theirs) = other.losses.iter().find(|theirs| theirs.empty == mine.empty) {
                mine.merge(moves, theirs);
            }
        }
        for mine in &mut self.null_deviances {
            if let Some(theirs) = other.null_deviances.iter().find(|theirs| theirs.empty == mine.empty) {
                mine.merge(moves, theirs);
            }
        }
    }
}

impl SegmentSums {
    /// For the models at these places among those of the settings.
    pub fn new(models: &[usize], settings: &Settings) -> Self {
        let kept = settings.kept();
        let sums = ModelSums {
            moments: ByGroup::default(),
            open: OpenMoments::default(),
            quantiles: QuantileSums::default(),
            losses: kept.losses.iter().map(|&loss| ByGroup::new(MeanLoss::new(loss))).collect(),
            null_deviances: kept
                .null_powers
                .iter()
                .map(|&power| ByGroup::new(NullDeviance::new(power)))
                .collect(),
        };
        let of_model = |&model: &usize| ModelSums {
            quantiles: QuantileSums::new(settings.levels_of(model)),
            ..sums.clone()
        };
        Self(models.iter().map(of_model).collect())
    }

    /// Each model, with its block and the columns of its quantiles.
    fn with_columns<'a>(
        &mut self,
        columns: &'a [&'a [f64]],
    ) -> impl Iterator<Item = (&mut ModelSums, Block<'a>, &'a [&'a [f64]])> {
        let mut rest = &columns[1 + self.0.len()..];
        let weights =
            rest.get(self.0.iter().map(|model| model.quantiles.levels.len()).sum::<usize>()).copied();
        self.0.iter_mut().zip(&columns[1..]).map(move |(model, predicted)| {
            let quantiles;
            (quantiles, rest) = rest.split_at(model.quantiles.levels.len());
            (model, Block::new(columns[0], predicted).weighted(weights), quantiles)
        })
    }
}

impl Grouped for SegmentSums {
    fn resize(&mut self, groups: usize) {
        for model in &mut self.0 {
            model.moments.resize(groups);
            model.quantiles.resize(groups);
            model.losses.iter_mut().for_each(|part| part.resize(groups));
            model.null_deviances.iter_mut().for_each(|part| part.resize(groups));
        }
    }

    fn update(&mut self, runs: impl Iterator<Item = Run> + Clone, columns: &[&[f64]]) {
        for (model, block, quantiles) in self.with_columns(columns) {
            model.moments.update_runs(runs.clone(), block);
            model.update_others(runs.clone(), block, quantiles);
        }
    }

    fn update_one(&mut self, group: usize, columns: &[&[f64]], summaries: &[Summary]) {
        for ((model, block, quantiles), summary) in self.with_columns(columns).zip(summaries) {
            model.moments[group].merge(&summary.moments);
            model.update_others(std::iter::once(Run { group, rows: 0..block.len() }), block, quantiles);
        }
    }

    fn takes_scattered(&self) -> bool {
        self.0.iter().all(|model| model.null_deviances.is_empty())
    }

    fn update_scattered(&mut self, ids: &[u32], columns: &[&[f64]]) {
        for (model, block, quantiles) in self.with_columns(columns) {
            model.quantiles.update_rows(ids, block, quantiles);
            model.open.update(ids, block, &mut model.moments);
            model.losses.iter_mut().for_each(|part| part.update_rows(ids, block));
            model.null_deviances.iter_mut().for_each(|part| part.update_runs(Run::of_each(ids), block));
        }
    }

    fn close(&mut self) {
        self.0.iter_mut().for_each(|model| model.open.close(&mut model.moments));
    }

    fn merge(&mut self, moves: &[Move], other: &Self) {
        self.0.iter_mut().zip(&other.0).for_each(|(mine, theirs)| mine.merge(moves, theirs));
    }
}

impl Segments {
    pub fn new(settings: &Settings) -> Self {
        let models = if settings.by.is_empty() { 0 } else { settings.models.len() };
        Self::from_parts(Vec::new(), SegmentSums::new(&Vec::from_iter(0..models), settings))
    }

    /// `sums` has a group for each key, and no key may repeat.
    pub fn from_parts(keys: Vec<SegmentKey>, sums: SegmentSums) -> Self {
        Self { keys, sums, places: HashMap::new() }
    }

    pub fn keys(&self) -> &[SegmentKey] {
        &self.keys
    }

    /// `None` where the run has no segments.
    pub fn model(&self, model: usize) -> Option<&ModelSums> {
        self.sums.0.get(model)
    }

    /// Adds rows that all have this key. The columns are those of [`SegmentSums`].
    pub fn update(&mut self, key: &SegmentKey, columns: &[&[f64]]) {
        let group = self.place_all(std::iter::once(key))[0].to as usize;
        self.sums.update(std::iter::once(Run { group, rows: 0..columns[0].len() }), columns);
    }

    /// A sum that only one side has would cover only some rows, so it is dropped.
    pub fn merge(&mut self, other: &Self) {
        let all: Vec<_> = (0..self.sums.0.len()).collect();
        self.merge_models(other, &all);
    }

    /// As [`Self::merge`], where the models of `other` are these of the models here.
    pub fn merge_models(&mut self, other: &Self, models: &[usize]) {
        if other.keys.is_empty() {
            return;
        }
        let moves = self.place_all(other.keys.iter());
        for (&model, theirs) in models.iter().zip(&other.sums.0) {
            self.sums.0[model].keep(&theirs.kept());
            self.sums.0[model].merge(&moves, theirs);
        }
    }

    pub(crate) fn keep(&mut self, settings: &Settings) {
        for model in &mut self.sums.0 {
            model.keep(&settings.kept());
            if settings.quantiles.is_empty() {
                model.quantiles = QuantileSums::default();
            }
        }
    }

    /// The same rows under other keys. Segments that get the same key become one.
    pub fn rekeyed(&self, new_key: impl Fn(&SegmentKey) -> SegmentKey) -> Self {
        let mut rekeyed = Self::from_parts(Vec::new(), self.sums.clone());
        rekeyed.sums.resize(0);
        let keys: Vec<_> = self.keys.iter().map(new_key).collect();
        let moves = rekeyed.place_all(keys.iter());
        rekeyed.sums.merge(&moves, &self.sums);
        rekeyed
    }

    /// Finds each key, adding those that are new.
    fn place_all<'a>(&mut self, keys: impl Iterator<Item = &'a SegmentKey>) -> Vec<Move> {
        if self.places.is_empty() {
            self.places = self.keys.iter().cloned().zip(0..).collect();
        }
        let mut moves = Vec::new();
        for (from, key) in (0..).zip(keys) {
            let to = self.places.get(key).copied().unwrap_or(self.keys.len() as u32);
            if to as usize == self.keys.len() {
                self.places.insert(key.clone(), to);
                self.keys.push(key.clone());
            }
            moves.push(Move { from, to });
        }
        self.sums.resize(self.keys.len());
        moves
    }
}

impl PartialEq for Segments {
    fn eq(&self, other: &Self) -> bool {
        self.keys == other.keys && self.sums == other.sums
    }
}
