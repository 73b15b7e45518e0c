use super::ModelState;
use super::{ModelSums, SegmentKey, Segments};
use crate::accumulators::Paired;
use crate::metrics::Kept;
use crate::settings::position;
use crate::{Accumulator, Block, Settings, Summary};

#[derive(Clone, Debug, PartialEq)]
pub struct SetState {
    pub name: String,
    pub models: Vec<ModelState>,
    /// (baseline, challenger, their differences).
    pub pairs: Vec<(usize, usize, Paired)>,
    /// Updated on their own, by whoever knows the rows' keys.
    pub segments: Segments,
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
            segments: Segments::new(settings),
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
        let (mut only, mut several);
        let summaries: &mut [Summary] = if blocks.len() == 1 {
            // This runs for every batch of the plain scan, where even an allocation shows.
            only = [Summary::default()];
            &mut only
        } else {
            several = vec![Summary::default(); blocks.len()];
            &mut several
        };
        for (summary, &block) in summaries.iter_mut().zip(blocks) {
            summary.update(block);
            if !summary.moments.absolute_error.value().is_finite() {
                return false;
            }
        }
        self.models.iter_mut().zip(&*summaries).for_each(|(model, summary)| model.summary.merge(summary));
        self.update_beyond_summaries(blocks);
        true
    }

    fn update_beyond_summaries(&mut self, blocks: &[Block<'_>]) {
        self.models.iter_mut().zip(blocks).for_each(|(model, &block)| model.update_optional(block));
        for (baseline, challenger, paired) in &mut self.pairs {
            paired.update(blocks[*baseline], blocks[*challenger].predicted);
        }
    }

    /// Both must have been kept with the same settings.
    pub fn merge(&mut self, later: &Self) {
        self.models.merge(&later.models);
        self.pairs.iter_mut().zip(&later.pairs).for_each(|(pair, later)| pair.2.merge(&later.2));
        self.segments.merge(&later.segments);
    }

    /// Drops what `old` kept and `new` does not, and lays out the rest as `new` does.
    pub(super) fn narrow(&mut self, old: &Settings, new: &Settings) {
        let places = |old: &[String], new: &[String]| {
            new.iter().filter_map(|name| position(old, name)).collect::<Vec<_>>()
        };
        let pick =
            |key: &SegmentKey, places: &[usize]| places.iter().map(|&place| key[place].clone()).collect();
        let (shown, by) = (places(&old.show, &new.show), places(&old.by, &new.by));
        for model in &mut self.models {
            model.narrow(new);
            model.worst.contenders().iter_mut().for_each(|row| row.columns = pick(&row.columns, &shown));
        }
        if by.is_empty() {
            self.segments = Segments::new(new);
        } else if !by.iter().copied().eq(0..old.by.len()) {
            self.segments = self.segments.rekeyed(|key| pick(key, &by));
        }
        self.segments.keep(&Kept::for_metrics(&new.metrics));
    }

    pub(crate) fn is_consistent(&self, settings: &Settings) -> bool {
        let (keys, sums) = (&self.segments.keys, &self.segments.sums.0);
        let has_every_segment = |model: &ModelSums| {
            model.moments.groups.len() == keys.len()
                && model.losses.iter().all(|part| part.groups.len() == keys.len())
                && model.null_deviances.iter().all(|part| part.groups.len() == keys.len())
        };
        self.models.len() == settings.models.len()
            && self.models.iter().all(|model| model.is_consistent(settings))
            && self.pairs.iter().map(|pair| (pair.0, pair.1)).eq(settings.pairs())
            && sums.len() == if settings.by.is_empty() { 0 } else { self.models.len() }
            && sums.iter().all(has_every_segment)
            && keys.iter().all(|key| key.len() == settings.by.len())
    }
}
