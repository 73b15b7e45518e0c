use std::sync::Arc;

use super::ModelState;
use super::{ModelSums, SegmentKey, Segments};
use crate::accumulators::Paired;
use crate::losses::Loss;
use crate::settings::position;
use crate::{Accumulator, Block, Settings, Summary};

/// What tells some rows from the others of a state.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SetKey {
    pub name: String,
    pub model: Option<String>,
}

impl From<&str> for SetKey {
    fn from(name: &str) -> Self {
        Self { name: name.into(), model: None }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct SetState {
    pub name: String,
    /// Where a column names the models: the value that all of these rows have.
    pub model: Option<String>,
    pub models: Vec<ModelState>,
    /// For each compared loss, of each target that has several models.
    pub pairs: Vec<Paired>,
    /// Updated on their own, by whoever knows the rows' keys. Reports share them.
    pub segments: Arc<Segments>,
    /// For a part of a set: about how many rows the whole has at least, so that this need not be cut finely.
    pub least_rows: usize,
}

impl SetState {
    pub fn new(name: &str, settings: &Settings) -> Self {
        Self::of(name.into(), settings)
    }

    pub fn segments_mut(&mut self) -> &mut Segments {
        Arc::make_mut(&mut self.segments)
    }

    pub fn of(SetKey { name, model }: SetKey, settings: &Settings) -> Self {
        let mut pairs = Vec::new();
        if settings.models.len() > 1 {
            let losses = [Loss::Absolute, Loss::Squared].into_iter().chain(settings.ranked_loss);
            for models in settings.targets().into_iter().filter(|models| models.len() > 1) {
                pairs.extend(
                    losses
                        .clone()
                        .map(|loss| Paired::new(loss, models.clone(), settings.unranked_loss != Some(loss))),
                );
            }
        }
        Self {
            name,
            model,
            models: (0..settings.models.len()).map(|model| ModelState::new(settings, model)).collect(),
            pairs,
            segments: Segments::new(settings).into(),
            least_rows: 0,
        }
    }

    pub fn key(&self) -> SetKey {
        SetKey { name: self.name.clone(), model: self.model.clone() }
    }

    /// Rows scored, by the model that has most.
    pub fn rows(&self) -> u64 {
        self.models.iter().map(ModelState::rows).max().unwrap_or(0)
    }

    /// One block for each model. Models with the same actual must get the same rows.
    pub fn update(&mut self, blocks: &[Block<'_>]) {
        self.models
            .iter_mut()
            .zip(blocks)
            .for_each(|(model, &block)| model.update_among(block, self.least_rows));
        self.pairs.iter_mut().for_each(|paired| paired.update(blocks));
    }

    /// As [`Self::update`] if the errors add up to a finite sum, which shows that no actual or
    /// prediction is NaN or infinite. Otherwise it changes nothing. It gives the summaries that it made, in
    /// order of the models: one for each block that has rows, or more where a block spans two stretches.
    pub fn update_if_finite(&mut self, blocks: &[Block<'_>]) -> Option<Vec<Summary>> {
        let mut summaries = Vec::with_capacity(blocks.len());
        self.models
            .iter()
            .zip(blocks)
            .for_each(|(model, &block)| model.measure(block, self.least_rows, &mut summaries));
        if !summaries.iter().all(|summary| summary.moments.absolute_error.value().is_finite()) {
            return None;
        }
        let mut unused = summaries.iter();
        self.models
            .iter_mut()
            .zip(blocks)
            .for_each(|(model, &block)| model.add(block, self.least_rows, &mut unused));
        self.pairs.iter_mut().for_each(|paired| paired.update(blocks));
        Some(summaries)
    }

    /// Both must have been kept with the same settings.
    pub fn merge(&mut self, later: &Self) {
        self.models.merge(&later.models);
        self.pairs.iter_mut().zip(&later.pairs).for_each(|(paired, later)| paired.merge(later));
        self.segments_mut().merge(&later.segments);
    }

    /// Drops what `old` kept and `new` does not, and lays out the rest as `new` does.
    pub(super) fn narrow(&mut self, old: &Settings, new: &Settings) {
        let places = |old: &[String], new: &[String]| {
            new.iter().filter_map(|name| position(old, name)).collect::<Vec<_>>()
        };
        let pick =
            |key: &SegmentKey, places: &[usize]| places.iter().map(|&place| key[place].clone()).collect();
        let (shown, by) = (places(&old.show, &new.show), places(&old.by, &new.by));
        let groups = places(&old.group_columns(), &new.group_columns());
        self.pairs.retain(|paired| paired.loss.is_default() || Some(paired.loss) == new.ranked_loss);
        for model in &mut self.models {
            model.narrow(new, &groups);
            model.worst.contenders().iter_mut().for_each(|row| row.columns = pick(&row.columns, &shown));
        }
        if by.is_empty() {
            self.segments = Segments::new(new).into();
        } else if !by.iter().copied().eq(0..old.by.len()) {
            self.segments = self.segments.rekeyed(|key| pick(key, &by)).into();
        }
        self.segments_mut().keep(new);
    }

    pub(crate) fn is_consistent(&self, settings: &Settings) -> bool {
        let (keys, sums) = (&self.segments.keys, &self.segments.sums.0);
        let kept = settings.kept();
        let has_every_segment = |model: &ModelSums| {
            model.moments.len() == keys.len()
                && model.quantiles.totals.len() == keys.len() * model.quantiles.terms.len()
                && model.losses.iter().all(|part| part.len() == keys.len())
                && model.null_deviances.iter().all(|part| part.len() == keys.len())
        };
        self.models.len() == settings.models.len()
            && self.models.iter().all(|model| model.is_consistent(settings, &kept))
            && (self.model.is_some() == settings.model_column.is_some() || self.rows() == 0)
            && sums.len() == if settings.by.is_empty() { 0 } else { self.models.len() }
            && sums.iter().all(has_every_segment)
            && keys.iter().all(|key| key.len() == settings.by.len())
    }
}
