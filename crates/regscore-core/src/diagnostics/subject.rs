use super::{Dependence, Estimates, ResultId};
use crate::accumulators::{Clusters, DistinctKeys, few_and_long};
use crate::{Model, ModelState, SetState, Settings};

/// One model on one set, as far as a verdict or a comparison needs it.
pub(crate) struct Subject<'a> {
    pub id: ResultId,
    pub names: &'a Model,
    pub settings: &'a Settings,
    pub set: &'a SetState,
    /// Its place among the set's models.
    pub column: usize,
    /// Whether the user has said that the rows are independent.
    is_independent: bool,
    pub dependence: Dependence<'a>,
    pub estimates: Estimates,
    /// As if the rows were independent. A gate reads these too, so that doubt never opens it.
    pub narrow_estimates: Estimates,
}

impl<'a> Subject<'a> {
    pub fn new(
        id: ResultId,
        names: &'a Model,
        settings: &'a Settings,
        (set, column): (&'a SetState, usize),
        keys: &[DistinctKeys],
        is_independent: bool,
    ) -> Self {
        let narrow = Estimates::new(&set.models[column].summary);
        let mut subject = Self {
            id,
            names,
            settings,
            set,
            column,
            is_independent,
            dependence: Dependence::default(),
            estimates: narrow,
            narrow_estimates: narrow,
        };
        subject.dependence.groups = subject.groups(keys);
        if subject.has_stretches() && !is_independent && !subject.is_sorted() {
            subject.dependence.stretches = Some(few_and_long(&subject.model().stretches.clusters));
        }
        if subject.has_stretches() {
            subject.estimates = narrow.allowing_for(&subject.model().summary, &subject.dependence);
        }
        subject
    }

    pub fn model(&self) -> &'a ModelState {
        &self.set.models[self.column]
    }

    /// Its level, where the predictions are themselves one of the quantiles.
    pub fn own_level(&self) -> Option<f64> {
        let predicted = &self.settings.models[self.column].predicted;
        self.settings
            .quantiles_of(self.column)
            .find(|known| known.column == *predicted)
            .map(|known| known.level)
    }

    /// False where rows came from a state of version 1.
    pub fn has_stretches(&self) -> bool {
        self.model().stretches.rows() == self.model().rows() as f64
    }

    /// Whether the rows are taken as independent only because nothing else is known.
    pub fn assumes_independence(&self) -> bool {
        !self.has_stretches() && !self.is_independent
    }

    /// One group alone says nothing about how groups differ, and nor does a group for each row.
    fn groups(&self, keys: &[DistinctKeys]) -> Vec<(&'a str, &'a Clusters)> {
        let mut groups = Vec::new();
        for (index, (group, clusters)) in self.settings.groups.iter().zip(&self.model().by_group).enumerate()
        {
            let is_id =
                keys.get(index).is_some_and(|keys| keys.count() as f64 >= 0.99 * self.model().rows() as f64);
            if !self.is_independent && clusters.occupied() > 1 && !is_id {
                groups.push((&*group.column, clusters));
            }
        }
        groups
    }

    /// Neighbours in such a file are alike only because they were put together afterwards. Another
    /// model's predictions count too, unless they are a trend line, which rises with time.
    fn is_sorted(&self) -> bool {
        let mut others = self.set.models.iter().map(|model| model.stretches.predicted_order);
        self.model().stretches.is_sorted() || others.any(|order| order.is_sorted() && order.is_uneven)
    }
}
