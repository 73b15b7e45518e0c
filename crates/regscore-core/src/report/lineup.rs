//! A state's sets and models in the order of its report. A state keeps each value of the column that
//! names the models as a set of its own; here every set has every model.

use crate::diagnostics::{ResultId, Subject};
use crate::sets::report_order;
use crate::{Model, SetState, State};

pub(super) struct Lineup<'a> {
    state: &'a State,
    pub models: Vec<Model>,
    /// The values of the column that names the models, or one `None`.
    values: Vec<Option<&'a str>>,
    /// Those that have rows to score, and the others.
    pub sets: Vec<&'a str>,
    pub empty_sets: Vec<&'a str>,
    /// What stands in for a model that a set lacks.
    absent: Vec<SetState>,
}

impl<'a> Lineup<'a> {
    pub fn new(state: &'a State) -> Self {
        let (settings, values) = (&state.settings, state.models_named());
        let values: Vec<_> =
            if values.is_empty() { vec![None] } else { values.into_iter().map(Some).collect() };
        let mut models = Vec::new();
        for Model { actual, predicted } in &settings.models {
            let is_alone = settings.models.iter().filter(|other| other.actual == *actual).count() == 1;
            let name = |value: &Option<&str>| match value {
                None => predicted.clone(),
                Some(value) if is_alone => value.to_string(),
                Some(value) => format!("{value} {predicted}"),
            };
            models
                .extend(values.iter().map(|value| Model { actual: actual.clone(), predicted: name(value) }));
        }
        let (mut sets, empty_sets): (Vec<_>, Vec<_>) =
            state.set_names().into_iter().partition(|name| state.has_rows(name));
        sets.sort_by_key(|&name| (Some(name) != state.training_set(), report_order(name)));
        let absent = sets.iter().map(|name| SetState::new(name, settings)).collect();
        Self { state, models, values, sets, empty_sets, absent }
    }

    /// For each set, one for each model.
    pub fn subjects(&self, is_independent: bool) -> Vec<Vec<Subject<'_>>> {
        let is_independent = is_independent || self.state.is_independent;
        let subject = |id: ResultId| {
            let (column, value) = (id.model / self.values.len(), self.values[id.model % self.values.len()]);
            let set = self.state.find(self.sets[id.set], value).unwrap_or(&self.absent[id.set]);
            let keys = self.state.group_keys.get(&set.name).map_or(&[][..], Vec::as_slice);
            Subject::new(
                id,
                &self.models[id.model],
                &self.state.settings,
                (set, column),
                keys,
                is_independent,
            )
        };
        let of_set = |set| (0..self.models.len()).map(|model| subject(ResultId { set, model })).collect();
        (0..self.sets.len()).map(of_set).collect()
    }
}
