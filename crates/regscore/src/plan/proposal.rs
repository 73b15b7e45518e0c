//! The run to propose where names don't decide the columns. A proposal gets copied and run, so it names
//! a column only on evidence: a prediction tracks its actual in the opening rows, on the same scale.

use regscore_core::advice::{Mention, Proposal};
use regscore_core::{Accumulator, Block, Message, Moments, Opt, say};
use regscore_io::{Columns, Error};

use super::names::{Role, has_any, is_about_values, quantile_level, words};

const MOST_LISTED: usize = 8;
/// The most columns whose opening rows are looked at, and that one command proposes.
const MOST_SAMPLED: usize = 400;
const MOST_PROPOSED: usize = 32;
/// With fewer rows, any two columns may seem to go together.
const FEWEST_ROWS: usize = 8;
/// The R² from which one column tracks another.
const TRACKING: f64 = 0.2;
/// Words that hint at a role, beyond those that decide a guess.
const ACTUAL_HINTS: &str = "actuals obs measured real gold ground experimental";
pub(super) const PREDICTED_HINTS: &str = "predictions preds predict estimate estimated fitted fit sim simulated model baseline naive \
    linear ols ridge lasso forest rf gbm lgb lgbm lightgbm xgb xgboost catboost mlp knn svr arima ets prophet ensemble oof";

pub(super) struct Doubt<'a> {
    pub columns: &'a Columns,
    /// The columns that have no other part to play, with their words.
    pub free: &'a [(usize, Vec<String>)],
    /// Those that their names, or the user, put forward as actuals and as predictions.
    pub named: [Vec<usize>; 2],
}

/// A column's opening rows.
struct Sample {
    column: usize,
    values: Vec<f64>,
    role: Option<Role>,
}

/// Whether the values go up or down by one step, as row numbers do.
pub(super) fn is_counter(values: &[f64]) -> bool {
    values.len() >= FEWEST_ROWS
        && values
            .windows(2)
            .all(|pair| (pair[1] - pair[0]).abs() == 1.0 && pair[1] - pair[0] == values[1] - values[0])
}

impl Doubt<'_> {
    /// `is_given` says which of the two the user named.
    pub fn of_pair(&self, is_given: [bool; 2]) -> Error {
        let role = if self.named[0].len() == 1 { Role::Predicted } else { Role::Actual };
        let error = self.error(role);
        if self.may_be_data() {
            return error;
        }
        let samples = self.samples();
        let actual = if is_given[0] {
            samples.iter().find(|sample| sample.column == self.named[0][0])
        } else {
            self.actual(&samples)
        };
        let predictions = self.predictions(&samples, actual);

        let mut mentions = Vec::new();
        if !is_given[0] {
            mentions.push(self.mention(Role::Actual, actual.map(|sample| sample.column)));
        }
        if !is_given[1] && predictions.is_empty() {
            mentions.push(self.mention(Role::Predicted, None));
        } else if !is_given[1] {
            mentions.extend(predictions.iter().map(|&column| self.mention(Role::Predicted, Some(column))));
        }
        let may_have_actuals = samples.iter().any(|sample| sample.role != Some(Role::Predicted));
        let lacks_actuals =
            !is_given[0] && actual.is_none() && self.named[0].is_empty() && !predictions.is_empty();
        let naming = say!("Name the right ones, as in: ", Proposal::adding(mentions));
        match (lacks_actuals, may_have_actuals) {
            // A submission has one column of numbers, named as the target is.
            _ if samples.len() == 1 && is_given == [false; 2] => match actual {
                Some(_) => error.hint(naming).hint(self.labels_hint()),
                None => error.hint(self.labels_hint()),
            },
            (true, true) => error.hint(naming).hint(self.labels_hint()),
            (true, false) => error.hint(self.labels_hint()),
            (false, _) => error.hint(naming),
        }
    }

    /// For an input that holds only one of the two, so that there is nothing to track.
    pub fn of_single(&self, role: Role) -> Error {
        let error = self.error(role);
        if self.may_be_data() {
            return error;
        }
        let samples = self.samples();
        let hinted: Vec<_> = samples
            .iter()
            .filter(|sample| sample.role == Some(role))
            .map(|sample| Some(sample.column))
            .collect();
        let is_clear = !hinted.is_empty() && (role == Role::Predicted || hinted.len() == 1);
        let mentions = if is_clear { hinted } else { vec![None] }
            .into_iter()
            .take(MOST_PROPOSED)
            .map(|column| self.mention(role, column));
        error.hint(say!("Name the right ones, as in: ", Proposal::adding(mentions)))
    }

    /// Quantiles such as `0.1` and `0.9` are numbers too, but beside a `y`.
    fn may_be_data(&self) -> bool {
        self.columns.may_be_data() && self.named.iter().all(Vec::is_empty)
    }

    fn error(&self, role: Role) -> Error {
        let named = &self.named[usize::from(role == Role::Predicted)];
        let hinted = || {
            self.free
                .iter()
                .filter(|(_, words)| has_any(words, role.words()) && !is_about_values(words))
                .map(|(column, _)| *column)
        };
        let rivals: Vec<_> = if named.is_empty() { hinted().collect() } else { named.clone() };
        let names: Vec<_> = rivals
            .iter()
            .take(MOST_LISTED)
            .map(|&column| format!("{:?}", self.columns.name(column)))
            .collect();
        let error = Error::new(match names.len() {
            0 | 1 => format!("no column is named as {} usually are", role.description()),
            _ => format!("the {} may be {}", role.description(), names.join(" or ")),
        });
        let error = error.in_file(self.columns.input_name()).hint(self.columns.listing());
        if !self.may_be_data() {
            return error;
        }
        // Naming the cells of a first row as columns would lose that row.
        let mentions =
            [Opt::NoHeader.bare(), self.mention(Role::Actual, None), self.mention(Role::Predicted, None)];
        error.hint(say!(
            "If that is a row of data, number the columns from 1, as in: ",
            Proposal::adding(mentions)
        ))
    }

    fn mention(&self, role: Role, column: Option<usize>) -> Mention {
        match column {
            Some(column) => role.option().with_text(self.columns.name(column)),
            None => role.option().with_placeholder("COLUMN"),
        }
    }

    fn labels_hint(&self) -> Message {
        let mut ids = self
            .free
            .iter()
            .filter(|(_, words)| words.last().is_some_and(|last| last == "id" || last == "key"));
        let on = match (ids.next(), ids.next()) {
            (Some((only, _)), None) => Opt::On.with_text(self.columns.name(*only)),
            _ => Opt::On.with_placeholder("COLUMN"),
        };
        say!(
            "If the actuals are in another file, name it, as in: ",
            Proposal::adding([Opt::Labels.with_placeholder("FILE"), on])
        )
    }

    /// The columns that could be scored: not errors, bounds, ids or constants. The named ones come first.
    fn samples(&self) -> Vec<Sample> {
        let mut candidates = Vec::new();
        for (role, named) in [Role::Actual, Role::Predicted].into_iter().zip(&self.named) {
            candidates.extend(named.iter().take(MOST_SAMPLED / 2).map(|&column| (column, Some(role), true)));
        }
        let named: Vec<_> = candidates.iter().map(|candidate| candidate.0).collect();
        for (column, words) in
            self.free.iter().filter(|(_, words)| !words.is_empty() && !is_about_values(words))
        {
            if candidates.len() < MOST_SAMPLED
                && !named.contains(column)
                && self.columns.holds_numbers(*column)
            {
                candidates.push((*column, hinted_role(words), false));
            }
        }
        let mut samples = Vec::new();
        for (column, role, is_named) in candidates {
            let values = self.columns.opening_numbers(column);
            let is_constant = values.len() >= FEWEST_ROWS
                && values.iter().all(|value| value.to_bits() == values[0].to_bits());
            if is_named || !(is_constant || is_counter(&values)) {
                samples.push(Sample { column, values, role });
            }
        }
        samples
    }

    fn actual<'s>(&self, samples: &'s [Sample]) -> Option<&'s Sample> {
        let of_role = |role| samples.iter().filter(move |sample| sample.role == role);
        if let [only] = self.named[0][..] {
            return samples.iter().find(|sample| sample.column == only);
        }
        // Without a name to say which way round two columns are, one that is named as an actual leads.
        let is_tracked = |actual: &&Sample| match of_role(Some(Role::Predicted)).next() {
            Some(_) => {
                of_role(Some(Role::Predicted)).take(MOST_PROPOSED).any(|predicted| tracks(predicted, actual))
            }
            None => actual.role.is_some() && of_role(None).any(|other| tracks(other, actual)),
        };
        let mut found: Vec<_> = of_role(Some(Role::Actual)).filter(is_tracked).collect();
        if found.is_empty() && self.named[0].is_empty() {
            found = of_role(None).filter(is_tracked).collect();
        }
        if let (Some(predicted), [_, _, ..]) = (of_role(Some(Role::Predicted)).next(), &found[..]) {
            let predicted = words(self.columns.name(predicted.column));
            found.retain(|actual| {
                words(self.columns.name(actual.column)).iter().any(|word| predicted.contains(word))
            });
        }
        if let [only] = found[..] { Some(only) } else { None }
    }

    /// Every model of a wide file.
    fn predictions(&self, samples: &[Sample], actual: Option<&Sample>) -> Vec<usize> {
        let Some(actual) = actual else {
            // Several may be of several targets.
            let hinted: Vec<_> = samples
                .iter()
                .filter(|sample| sample.role == Some(Role::Predicted))
                .map(|sample| sample.column)
                .collect();
            return if hinted.len() == 1 { hinted } else { Vec::new() };
        };
        let others: Vec<_> = samples
            .iter()
            .filter(|sample| sample.column != actual.column && sample.role != Some(Role::Actual))
            .collect();
        let is_model = |sample: &Sample| match sample.role {
            Some(_) if self.named[1] == [sample.column] || pairs(sample, actual).count() < FEWEST_ROWS => {
                true
            }
            // A poor model is a model still, as long as it is of this target.
            Some(_) => r2(sample, actual) > -1.0,
            None => {
                tracks(sample, actual)
                    && !is_bound(sample, actual)
                    && !others.iter().any(|other| is_residual(sample, actual, other))
            }
        };
        let mut models: Vec<_> =
            others.iter().filter(|sample| is_model(sample)).map(|sample| sample.column).collect();
        models.sort_unstable();
        models.truncate(MOST_PROPOSED);
        models
    }
}

fn hinted_role(words: &[String]) -> Option<Role> {
    let is_actual = has_any(words, Role::Actual.words()) || has_any(words, ACTUAL_HINTS);
    let is_predicted = has_any(words, Role::Predicted.words())
        || has_any(words, PREDICTED_HINTS)
        || quantile_level(words).is_some();
    if is_predicted { Some(Role::Predicted) } else { is_actual.then_some(Role::Actual) }
}

/// (prediction, actual), in the rows that have both.
fn pairs<'a>(predicted: &'a Sample, actual: &'a Sample) -> impl Iterator<Item = (f64, f64)> + Clone + 'a {
    predicted
        .values
        .iter()
        .copied()
        .zip(actual.values.iter().copied())
        .filter(|(p, y)| p.is_finite() && y.is_finite())
}

fn r2(predicted: &Sample, actual: &Sample) -> f64 {
    let (predicted, actual): (Vec<_>, Vec<_>) = pairs(predicted, actual).unzip();
    let mut moments = Moments::default();
    moments.update(Block::new(&actual, &predicted));
    moments.r2().unwrap_or(f64::NAN)
}

/// Whether the values could be predictions of the actuals, or a copy of them.
pub(super) fn follows(values: &[f64], actuals: &[f64]) -> bool {
    let [values, actuals] =
        [values, actuals].map(|values| Sample { column: 0, values: values.into(), role: None });
    r2(&values, &actuals) >= TRACKING
}

/// A copy of the actuals is no prediction.
fn tracks(predicted: &Sample, actual: &Sample) -> bool {
    pairs(predicted, actual).count() >= FEWEST_ROWS
        && (TRACKING..1.0 - 1e-12).contains(&r2(predicted, actual))
}

/// Whether it lies on one side of nearly every actual.
fn is_bound(sample: &Sample, actual: &Sample) -> bool {
    let (rows, above) = (pairs(sample, actual).count(), pairs(sample, actual).filter(|(p, y)| p > y).count());
    let below = pairs(sample, actual).filter(|(p, y)| p < y).count();
    rows >= 20 && above.min(below) * 8 < above.max(below)
}

/// Whether it is the actual less a prediction that is better than it is.
fn is_residual(sample: &Sample, actual: &Sample, predicted: &Sample) -> bool {
    let mut rows = sample
        .values
        .iter()
        .zip(&actual.values)
        .zip(&predicted.values)
        .filter(|((e, y), p)| (*e + *y + *p).is_finite());
    let adds_up = rows.all(|((e, y), p)| (e + p - y).abs() <= 0.01 * (e.abs() + p.abs()));
    predicted.column != sample.column
        && adds_up
        && (predicted.role.is_some() || r2(predicted, actual) > r2(sample, actual))
}
