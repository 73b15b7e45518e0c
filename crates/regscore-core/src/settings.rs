//! What a run keeps, and which runs can be merged.

use crate::advice::Message;
use crate::metrics::{Kept, Loss};
use crate::{Opt, OptionalMetric, say};

/// A column of predictions and the column that it predicts.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Model {
    pub actual: String,
    pub predicted: String,
}

/// A column that predicts a quantile of its model's actuals.
#[derive(Clone, Debug, PartialEq)]
pub struct QuantileColumn {
    /// Its model's place.
    pub model: usize,
    pub column: String,
    /// Between 0 and 1.
    pub level: f64,
}

/// A condition that every scored row met.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Filter {
    pub column: String,
    /// The operator and the values, spelled one way however they were typed: `>=20`, `=JFK,LGA`.
    pub test: String,
}

/// A column whose rows are not independent where they share a value.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Group {
    pub column: String,
    /// Whether each set's values are kept, to count those that are in the training set too.
    pub keeps_keys: bool,
}

/// What a state keeps.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Settings {
    pub models: Vec<Model>,
    /// With it, there are those models for each of its values.
    pub model_column: Option<String>,
    pub weight: Option<String>,
    pub filters: Vec<Filter>,
    pub metrics: Vec<OptionalMetric>,
    /// In order of model, and then of level.
    pub quantiles: Vec<QuantileColumn>,
    /// Bins over the prediction and a histogram of the residuals.
    pub residuals: bool,
    /// The grid behind the plot of predicted against actual.
    pub density: bool,
    /// How many of the largest errors to keep, and which other columns with them.
    pub worst: usize,
    pub show: Vec<String>,
    /// The columns whose values make a segment.
    pub by: Vec<String>,
    pub groups: Vec<Group>,
    /// The columns that pair the rows of models which are not in one table side by side.
    pub ids: Vec<String>,
    /// A loss that models are compared on, beside the absolute and the squared one.
    pub ranked_loss: Option<Loss>,
    /// One of those two on which each model need only be paired with the first, which costs less.
    pub unranked_loss: Option<Loss>,
}

/// A setting that keeps two states from merging.
#[derive(Clone, Debug, PartialEq)]
pub struct Conflict {
    pub setting: Message,
    pub earlier: String,
    pub later: String,
}

impl std::fmt::Display for Filter {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}{}", self.column, self.test)
    }
}

/// Names match whatever their case, as they do in files, and `bins(km,10)` is `bins(km, 10)`.
fn folded(name: &str) -> String {
    let name = name.trim().to_lowercase();
    if name.ends_with(')') { name.replace(' ', "") } else { name }
}

pub(crate) fn is_same_name(first: &str, second: &str) -> bool {
    first == second || folded(first) == folded(second)
}

/// Where `names` has this name.
pub(crate) fn position(names: &[String], name: &str) -> Option<usize> {
    let exact = names.iter().position(|known| known == name);
    exact.or_else(|| names.iter().position(|known| is_same_name(known, name)))
}

fn shared(earlier: &[String], later: &[String]) -> Vec<String> {
    earlier.iter().filter(|name| position(later, name).is_some()).cloned().collect()
}

fn quoted(names: &[String]) -> String {
    let names: Vec<_> = names.iter().map(|name| format!("{:?}", name.trim())).collect();
    if names.is_empty() { "none".into() } else { names.join(", ") }
}

impl Settings {
    /// For each column of actuals, the places of its models.
    pub fn targets(&self) -> Vec<Vec<usize>> {
        let mut targets: Vec<Vec<usize>> = Vec::new();
        for (place, model) in self.models.iter().enumerate() {
            match targets.iter_mut().find(|target| self.models[target[0]].actual == model.actual) {
                Some(target) => target.push(place),
                None => targets.push(vec![place]),
            }
        }
        targets
    }

    pub fn quantiles_of(&self, model: usize) -> impl Iterator<Item = &QuantileColumn> {
        self.quantiles.iter().filter(move |quantile| quantile.model == model)
    }

    pub(crate) fn levels_of(&self, model: usize) -> Vec<f64> {
        self.quantiles_of(model).map(|quantile| quantile.level).collect()
    }

    fn has_same_quantiles(&self, other: &Self) -> bool {
        let key = |quantile: &QuantileColumn| (quantile.model, quantile.level, folded(&quantile.column));
        self.quantiles.iter().map(key).eq(other.quantiles.iter().map(key))
    }

    pub(crate) fn kept(&self) -> Kept {
        let mut kept = Kept::for_metrics(&self.metrics);
        if let Some(loss) = self.ranked_loss.filter(|loss| !kept.losses.contains(loss)) {
            kept.losses.push(loss);
        }
        kept
    }

    /// Keeps what it takes to compare models on this loss.
    pub fn rank_by(&mut self, loss: Loss) {
        self.ranked_loss = (!loss.is_default()).then_some(loss);
    }

    pub(crate) fn group_columns(&self) -> Vec<String> {
        self.groups.iter().map(|group| group.column.clone()).collect()
    }

    /// The settings of a merge: the extras that both have. What decides which rows and values were
    /// scored must be the same.
    pub fn shared_with(&self, later: &Self) -> Result<Self, Conflict> {
        let conflict = |what: &str, option: Opt, earlier: &[String], later: &[String]| Conflict {
            setting: say!(what, " (", option, ")"),
            earlier: quoted(earlier),
            later: quoted(later),
        };
        for ((what, option, earlier), (_, _, later)) in self.columns().into_iter().zip(later.columns()) {
            if !earlier.iter().map(|name| folded(name)).eq(later.iter().map(|name| folded(name))) {
                return Err(conflict(what, option, &earlier, &later));
            }
        }
        if self.folded_filters() != later.folded_filters() {
            let [earlier, later] = [self, later]
                .map(|settings| settings.filters.iter().map(Filter::to_string).collect::<Vec<_>>());
            return Err(conflict("the filter", Opt::Where, &earlier, &later));
        }
        let by = shared(&self.by, &later.by);
        if by.len() < self.by.len().min(later.by.len()) {
            return Err(conflict("what makes a segment", Opt::By, &self.by, &later.by));
        }
        let worst = self.worst.min(later.worst);
        Ok(Self {
            metrics: self.shared_metrics(later),
            quantiles: if self.has_same_quantiles(later) { self.quantiles.clone() } else { Vec::new() },
            residuals: self.residuals && later.residuals,
            density: self.density && later.density,
            worst,
            show: if worst == 0 { Vec::new() } else { shared(&self.show, &later.show) },
            by,
            groups: self.groups.iter().filter_map(|group| later.shared_group(group)).collect(),
            ids: if shared(&self.ids, &later.ids).len() == later.ids.len().max(self.ids.len()) {
                self.ids.clone()
            } else {
                Vec::new()
            },
            ranked_loss: if self.ranked_loss == later.ranked_loss { self.ranked_loss } else { None },
            ..self.clone()
        })
    }

    fn shared_group(&self, other: &Group) -> Option<Group> {
        let own = &self.groups[position(&self.group_columns(), &other.column)?];
        Some(Group { column: other.column.clone(), keeps_keys: own.keeps_keys && other.keeps_keys })
    }

    /// The extras that these settings have and `kept` lacks.
    pub fn extras_beyond(&self, kept: &Self) -> Vec<Message> {
        let mut extras: Vec<Message> = Vec::new();
        for optional in &self.metrics {
            if !kept.metrics.iter().any(|known| known.is_same_as(optional)) {
                extras.push(Opt::Metric.with_text(&*optional.metric.key).into());
            }
        }
        if !self.has_same_quantiles(kept) {
            extras.push(Opt::Quantile.into());
        }
        if self.residuals && !kept.residuals {
            extras.push(Opt::Residuals.into());
        } else if self.density && !kept.density {
            extras.push("the plot of predicted against actual".into());
        }
        if self.worst > kept.worst {
            extras.push(Opt::Worst.with_number(self.worst as u64).into());
        }
        for (option, mine, theirs) in [
            (Opt::Show, &self.show, &kept.show),
            (Opt::By, &self.by, &kept.by),
            (Opt::Group, &self.group_columns(), &kept.group_columns()),
            (Opt::On, &self.ids, &kept.ids),
        ] {
            let lost = mine.iter().filter(|name| position(theirs, name).is_none());
            extras.extend(lost.map(|name| option.with_text(name).into()));
        }
        extras
    }

    fn columns(&self) -> [(&'static str, Opt, Vec<String>); 4] {
        [
            (
                "the actual column",
                Opt::Actual,
                self.models.iter().map(|model| model.actual.clone()).collect(),
            ),
            (
                "the predicted column",
                Opt::Predicted,
                self.models.iter().map(|model| model.predicted.clone()).collect(),
            ),
            ("the column of models", Opt::Model, self.model_column.iter().cloned().collect()),
            ("the weight column", Opt::Weight, self.weight.iter().cloned().collect()),
        ]
    }

    fn folded_filters(&self) -> Vec<(String, &str)> {
        let mut filters: Vec<_> =
            self.filters.iter().map(|filter| (folded(&filter.column), &*filter.test)).collect();
        filters.sort_unstable();
        filters.dedup();
        filters
    }

    /// Those of either side whose sums both sides hold, as `msle` holds those of `rmsle`.
    fn shared_metrics(&self, later: &Self) -> Vec<OptionalMetric> {
        let kept = [self, later].map(|settings| Kept::for_metrics(&settings.metrics));
        let mut metrics: Vec<OptionalMetric> = Vec::new();
        let added =
            later.metrics.iter().filter(|new| !self.metrics.iter().any(|known| known.is_same_as(new)));
        for optional in self.metrics.iter().chain(added) {
            if kept.iter().all(|kept| kept.suffices_for(optional.formula)) {
                metrics.push(optional.clone());
            }
        }
        metrics
    }
}
