//! Sets the models against each other, and against their baseline.

use std::sync::Arc;

use super::lineup::Lineup;
use super::{Report, ReportOptions, ResultId, SetResult};
use crate::advice::Message;
use crate::diagnostics::{Subject, compare, rank};
use crate::metrics::{ComparedLoss, Loss};
use crate::settings::is_same_name;
use crate::wording::{did_you_mean, listed};
use crate::{Model, Opt, Settings, State, say};

/// What models are compared with, in place of the first.
#[derive(Clone, Debug)]
pub enum Baseline {
    Model(String),
    /// An earlier run, and what to call it.
    Earlier(String, Arc<State>),
}

impl Baseline {
    pub fn name(&self) -> &str {
        let (Self::Model(name) | Self::Earlier(name, _)) = self;
        name
    }

    /// An error if it can't be the baseline of these models, whatever their rows.
    pub fn check(&self, models: &[Model], weight: Option<&str>) -> Result<(), Message> {
        let earlier = match self {
            Self::Model(name) => return check_named(name, models),
            Self::Earlier(_, state) => &state.settings,
        };
        let weights = [earlier.weight.as_deref(), weight];
        if !is_same_name(weights[0].unwrap_or_default(), weights[1].unwrap_or_default()) {
            let [before, now] = weights
                .map(|weight| weight.map_or("no weights".into(), |name| format!("the weights {name:?}")));
            return Err(self.unmatched(format!("it has {before}, and this run has {now}")));
        }
        match models.iter().find(|model| !has_target(earlier, &model.actual)) {
            Some(model) => {
                let targets = listed(earlier.models.iter().map(|model| format!("{:?}", model.actual)), 4);
                Err(self.unmatched(format!("its actuals are {targets}, not {:?}", model.actual)))
            }
            None => Ok(()),
        }
    }

    fn unmatched(&self, cause: String) -> Message {
        say!(format!("the baseline {} can't be matched: {cause}.", self.name()))
    }
}

fn has_target(settings: &Settings, actual: &str) -> bool {
    settings.models.iter().any(|model| is_same_name(&model.actual, actual))
}

fn check_named(name: &str, models: &[Model]) -> Result<(), Message> {
    let names = || models.iter().map(|model| &*model.predicted);
    match names().any(|known| is_same_name(known, name)) {
        false => Err(say!(
            Opt::Baseline.with_text(name),
            format!(
                " is neither a saved state nor a model.{} The models are {}.",
                did_you_mean(name, names()),
                listed(names(), 12)
            )
        )),
        true if models.len() == 1 => Err(say!(
            Opt::Baseline.with_text(name),
            " is the only model. Add another with ",
            Opt::Predicted,
            "."
        )),
        true => Ok(()),
    }
}

/// The place of the one that has this name, best as it is spelled.
fn named(mut models: impl Iterator<Item = (usize, impl AsRef<str>)> + Clone, name: &str) -> Option<usize> {
    let exact = models.clone().find(|(_, known)| known.as_ref() == name);
    exact.or_else(|| models.find(|(_, known)| is_same_name(known.as_ref(), name))).map(|(place, _)| place)
}

impl Report {
    /// The result that another is compared with, and the report that has it.
    pub fn baseline_of(&self, result: &SetResult) -> Option<(&Report, &SetResult)> {
        let report = self.earlier.as_deref().unwrap_or(self);
        let set = report.sets().find(|set| set[0].set == result.set)?;
        let rivals = set.iter().filter(|rival| is_same_name(&rival.actual, &result.actual));
        let names = rivals.clone().map(|rival| (rival.id.model, &rival.predicted));
        let first = rivals.clone().next()?.id.model;
        let model = match &self.options.baseline {
            Some(Baseline::Earlier(..)) if rivals.count() == 1 => first,
            Some(Baseline::Earlier(..)) => named(names, &result.predicted)?,
            Some(Baseline::Model(name)) => named(names, name).unwrap_or(first),
            None => first,
        };
        (self.earlier.is_some() || model != result.id.model).then(|| (report, &set[model]))
    }

    /// As far as their number and the actuals' mean and SD show.
    pub fn has_other_rows_than_baseline(&self, result: &SetResult) -> bool {
        self.baseline_of(result).is_some_and(|(_, baseline)| {
            let (now, before) = (&result.estimates, &baseline.estimates);
            let moved =
                (now.actual_mean - before.actual_mean).abs() + (now.actual_sd - before.actual_sd).abs();
            result.rows != baseline.rows || moved > 1e-6 * (now.actual_mean.abs() + now.actual_sd)
        })
    }

    /// Whether the user named this model as the baseline.
    pub fn is_named_baseline(&self, result: &SetResult) -> bool {
        matches!(&self.options.baseline, Some(Baseline::Model(name)) if is_same_name(name, &result.predicted))
            && self.baseline_of(result).is_none()
    }

    /// An error unless the baseline has something for each result outside the training set.
    pub fn check_baseline(&self) -> Result<(), Message> {
        let Some(baseline) = &self.options.baseline else { return Ok(()) };
        baseline.check(&self.settings.models, self.settings.weight.as_deref())?;
        let Some(earlier) = &self.earlier else { return Ok(()) };
        let Some(odd) = self.held_out().flatten().find(|result| self.baseline_of(result).is_none()) else {
            return Ok(());
        };
        let sets: Vec<_> = earlier.sets().map(|set| &*set[0].set).collect();
        Err(baseline.unmatched(if sets.contains(&&*odd.set) {
            let models = listed(earlier.settings.models.iter().map(|model| &model.predicted), 6);
            format!("it has several models ({models}), and none is {:?}. Save a state of one", odd.predicted)
        } else {
            format!(
                "it has no set called {:?}, only {}. Name the sets alike in both runs",
                odd.set,
                listed(sets, 6)
            )
        }))
    }

    /// `subjects` go with the results.
    pub(super) fn add_contest(&mut self, subjects: &[Vec<Subject<'_>>]) {
        let options = self.options.clone();
        for (set, subjects) in self.results.chunks(self.settings.models.len().max(1)).zip(subjects) {
            for mut models in self.settings.targets() {
                models.retain(|&model| set[model].is_point());
                if models.len() < 2 {
                    continue;
                }
                let entry = |&model: &usize| (&subjects[model], set[model].value_of(&options.rank));
                self.ranking.push(rank(models.iter().map(entry).collect(), &options.rank, options.margin));
            }
        }
        match &options.baseline {
            Some(Baseline::Earlier(_, state)) => {
                let of_earlier =
                    ReportOptions { baseline: None, features: state.features.clone(), ..options.clone() };
                self.earlier = Some(Box::new(Report::new(state, &of_earlier)));
                self.add_comparisons(subjects, &Lineup::new(state).subjects(options.is_independent));
            }
            _ => self.add_comparisons(subjects, subjects),
        }
    }

    fn add_comparisons(&mut self, subjects: &[Vec<Subject<'_>>], baselines: &[Vec<Subject<'_>>]) {
        let usual = [("mae", Loss::Absolute), ("mse", Loss::Squared)];
        let mut losses = Vec::from(usual.map(|(key, loss)| ComparedLoss { key: key.into(), loss }));
        losses.extend(self.options.rank.compared_loss().filter(|ranked| !ranked.loss.is_default()));
        let mut comparisons = Vec::new();
        for (result, challenger) in self.results.iter().zip(subjects.iter().flatten()) {
            let Some((_, baseline)) = self.baseline_of(result) else { continue };
            if !(result.is_point() && baseline.is_point()) {
                continue;
            }
            let ResultId { set, model } = baseline.id;
            let name = match &self.options.baseline {
                Some(Baseline::Earlier(name, _)) => name,
                _ => &baseline.predicted,
            };
            let baseline = (&baselines[set][model], &**name);
            comparisons
                .extend(losses.iter().map(|loss| compare(baseline, challenger, loss, self.options.margin)));
        }
        self.comparisons = comparisons;
    }
}
