//! The columns that predict quantiles, and the model that each belongs to.

use regscore_core::advice::Message;
use regscore_core::wording::listed;
use regscore_core::{Opt, say};
use regscore_io::{Columns, Error, Result};

use super::catalog::Catalog;
use super::expression::as_call;
use super::guess::Guesser;
use super::names::{Role, is_among, words};
use super::program::{NumberId, Program, Side};
use super::quantile_names::QuantileName;
use crate::request::{QuantileOption, ScoreOptions};

/// (actual, predicted).
type Model = (NumberId, NumberId);

/// The quantiles that a run asks for, before they are given to models.
pub(super) struct Quantiles<'a> {
    columns: &'a Columns,
    found: Vec<Found>,
}

struct Found {
    /// The column, or a function of one.
    text: String,
    level: f64,
    /// Those of one model share it.
    stem: String,
    is_named: bool,
}

pub(crate) struct PlannedQuantile {
    pub model: usize,
    pub column: NumberId,
    pub level: f64,
}

/// Those whose names give a level.
fn by_name(columns: &Columns) -> Vec<Found> {
    let mut named: Vec<_> = (0..columns.count())
        .filter_map(|column| Some((column, QuantileName::of(columns.name(column))?)))
        .collect();
    named.retain(|(column, _)| columns.may_hold_numbers(*column));
    let is_vouched_for = |name: &QuantileName| {
        let sure =
            named.iter().map(|(_, other)| other).filter(|other| other.is_sure && other.stem == name.stem);
        let mut levels = sure.map(|other| other.level);
        name.is_sure
            || if name.level == 0.5 {
                levels.clone().count() > 0 && levels.all(|level| level != 0.5)
            } else {
                levels.any(|level| is_pair(level, name.level))
            }
    };
    let found = |(column, name): &(usize, QuantileName)| Found {
        text: columns.name(*column).into(),
        level: name.level,
        stem: name.stem.clone(),
        is_named: false,
    };
    named.iter().filter(|(_, name)| is_vouched_for(name)).map(found).collect()
}

fn is_pair(first: f64, second: f64) -> bool {
    first != 0.5 && (first + second - 1.0).abs() < 1e-9
}

/// For a run that asks for none: how to score them, if some columns are named as an interval's ends.
pub(super) fn advice(columns: &Columns) -> Option<Message> {
    let found = by_name(columns);
    let has_partner =
        |one: &&Found| found.iter().any(|other| other.stem == one.stem && is_pair(one.level, other.level));
    let stem = &found.iter().find(has_partner)?.stem;
    let names = listed(found.iter().filter(|one| one.stem == *stem).map(|one| &one.text), 3);
    Some(say!(format!("{names} look like quantiles. Score them with "), Opt::Quantile.with_text("auto"), "."))
}

fn one_at_a_time() -> Message {
    say!(
        "A quantile goes with the prediction that it is named for. Else score one model at a time, and name each of its quantiles, as in ",
        Opt::Quantile.with_text("upper=0.9"),
        "."
    )
}

fn only(mut items: impl Iterator<Item = usize>) -> Option<usize> {
    items.next().filter(|_| items.next().is_none())
}

fn folded(name: &str) -> String {
    as_call(name).map_or(name, |(_, inner)| inner).trim().to_lowercase()
}

impl<'a> Quantiles<'a> {
    pub fn find(options: &ScoreOptions, columns: &'a Columns) -> Result<Self> {
        let mut found = Vec::new();
        for option in &options.quantiles {
            if let QuantileOption::Column(text, level) = option {
                let stem = QuantileName::of(&folded(text)).map_or(String::new(), |name| name.stem);
                found.push(Found { text: text.clone(), level: *level, stem, is_named: true });
            }
        }
        if options.quantiles.contains(&QuantileOption::ByName) {
            let taken: Vec<_> = found
                .iter()
                .map(|one| &one.text)
                .chain(&options.actual)
                .chain(&options.weight)
                .map(|text| folded(text))
                .collect();
            found.extend(by_name(columns).into_iter().filter(|one| !taken.contains(&folded(&one.text))));
            if found.is_empty() {
                return Err(Error::new("no column is named as a quantile is, such as q10, 0.9 or ETS-lo-80")
                    .hint(say!("Name each with its level, as in ", Opt::Quantile.with_text("upper=0.9"), "."))
                    .hint(columns.listing())
                    .in_file(columns.input_name()));
            }
        }
        Ok(Self { columns, found })
    }

    /// `choose` gives the models of some predicted columns, and guesses them if there are none. A
    /// quantile is a model only where it has no point prediction.
    pub fn choose_models(
        &self,
        typed: &[String],
        catalog: &mut Catalog,
        choose: impl Fn(&[String], &mut Catalog) -> Result<Vec<Model>>,
    ) -> Result<Vec<Model>> {
        if self.found.is_empty() {
            let with_advice = |error: Error| match advice(self.columns) {
                Some(advice) if typed.is_empty() => error.hint(advice),
                _ => error,
            };
            return choose(typed, catalog).map_err(with_advice);
        }
        let predicted = if typed.is_empty() { self.points(catalog, &choose) } else { typed.to_vec() };
        let mut models = choose(&predicted, catalog)?;
        let found = |&(_, id): &Model| self.with_name(&catalog.program.number(id).name);
        let all = models.clone();
        models.retain(|model| {
            let Some(own) = found(model) else { return true };
            let mut rivals = all.iter().filter(|rival| rival.0 == model.0).map(found);
            let is_alone = rivals.clone().all(|rival| rival.is_some());
            let is_nearer = |rival: &Found| rival.stem == own.stem && off_centre(rival) < off_centre(own);
            // Where nothing was typed, each model that has no point prediction was given its middle quantile.
            typed.is_empty() || (is_alone && !rivals.any(|rival| rival.is_some_and(is_nearer)))
        });
        Ok(models)
    }

    fn with_name(&self, name: &str) -> Option<&Found> {
        self.found.iter().find(|one| one.text.trim().eq_ignore_ascii_case(name.trim()))
    }

    fn stems(&self) -> Vec<&str> {
        let mut stems = Vec::new();
        for one in &self.found {
            if !stems.contains(&&*one.stem) {
                stems.push(&*one.stem);
            }
        }
        stems
    }

    /// The prediction that a stem stands for: `lgb` itself, or else the one column such as `pred_lgb`.
    fn column_called(&self, stem: &str) -> Option<usize> {
        let holds_numbers = |column: &usize| !stem.is_empty() && self.columns.may_hold_numbers(*column);
        let is_for_stem = |column: &usize| {
            let mut own = words(self.columns.name(*column));
            let marks = own
                .extract_if(.., |word| word == "y" || is_among(word, Role::Predicted.words()))
                .filter(|mark| mark != "y")
                .count();
            marks > 0 && own == words(stem)
        };
        let exact = self.columns.find(stem).ok()?.filter(holds_numbers);
        exact.or_else(|| only((0..self.columns.count()).filter(is_for_stem).filter(holds_numbers)))
    }

    /// What to score as points where none is named. Nothing, where that can be guessed as usual.
    fn points(
        &self,
        catalog: &Catalog,
        choose: impl Fn(&[String], &mut Catalog) -> Result<Vec<Model>>,
    ) -> Vec<String> {
        let (guesser, mut trial) = (Guesser::new(self.columns, &[]), catalog.clone());
        // `price_q10` is named for its actuals, and `ETS-lo-80` for its model.
        let (actuals, usual) = (guesser.usual(Role::Actual), guesser.usual(Role::Predicted));
        let own_column = |stem: &str| self.column_called(stem).filter(|column| !actuals.contains(column));
        // Beside a bare `q10`, a column such as `price_p25` is a feature.
        let stems = if self.stems().contains(&"") { vec![""] } else { self.stems() };
        let has_own_columns = stems.iter().any(|stem| own_column(stem).is_some());
        if !has_own_columns && (!usual.is_empty() || choose(&[], &mut trial).is_ok()) {
            return Vec::new();
        }
        let name = |column| self.columns.name(column).to_string();
        let point = |stem: &&str| {
            own_column(if stem.is_empty() { "mean" } else { stem }).map(name).or_else(|| self.middle(stem))
        };
        let mut points: Vec<_> = stems.iter().filter_map(point).collect();
        if let Some(usual) = only(usual.into_iter()).map(name).filter(|usual| !points.contains(usual)) {
            points.insert(0, usual);
        }
        let is_own_actual = |models: Vec<Model>| models.iter().any(|(actual, predicted)| actual == predicted);
        if choose(&points, &mut trial).is_ok_and(is_own_actual) {
            let is_guessed = choose(&[], &mut trial).is_ok();
            return stems.into_iter().filter(|_| !is_guessed).filter_map(|stem| self.middle(stem)).collect();
        }
        points
    }

    fn middle(&self, stem: &str) -> Option<String> {
        let of_stem = self.found.iter().filter(|one| one.stem == stem);
        Some(of_stem.min_by_key(|one| off_centre(one))?.text.clone())
    }

    /// In order of model, and then of level.
    pub fn assign(&self, models: &[Model], catalog: &mut Catalog) -> Result<Vec<PlannedQuantile>> {
        let owners: Vec<_> = self.found.iter().map(|one| self.owner(one, models, &catalog.program)).collect();
        let is_served = owners.contains(&Some(0)) || self.stems().contains(&"");
        // One that was only found by its name may be of a column that is not scored, or a feature.
        let is_of_another = |one: &Found| !one.is_named && self.column_called(&one.stem).is_some();
        let is_stray = |one: &Found| {
            !one.is_named && if one.stem.is_empty() { owners.contains(&Some(0)) } else { is_served }
        };
        let mut found: Vec<_> = self.found.iter().zip(owners.iter().copied()).collect();
        found.retain(|(one, owner)| owner.is_some() || !(is_of_another(one) || is_stray(one)));
        let unowned = || found.iter().filter(|(_, owner)| owner.is_none()).map(|(one, _)| one);
        let has_one_target = models.iter().all(|model| model.0 == models[0].0);
        let mut planned = Vec::new();
        for &(one, owner) in &found {
            let is_alone = unowned().all(|other| other.is_named || other.stem == one.stem);
            let model = match owner {
                Some(model) => model,
                None if is_alone && (models.len() == 1 || (has_one_target && one.stem.is_empty())) => 0,
                None => {
                    return Err(Error::new(format!(
                        "the name of the quantile {:?} does not say whose it is",
                        one.text
                    ))
                    .hint(one_at_a_time())
                    .in_file(self.columns.input_name()));
                }
            };
            let column = catalog.number(&one.text, &[(Side::Own, self.columns)])?;
            planned.push(PlannedQuantile { model, column, level: one.level });
        }
        planned.sort_by(|a, b| a.model.cmp(&b.model).then(a.level.total_cmp(&b.level)));
        planned.dedup_by_key(|one| (one.model, one.column, one.level));
        self.check(&planned, &catalog.program)?;
        Ok(planned)
    }

    /// The model that it is named for: by its prediction, by a quantile that stands for that, or by its actuals.
    fn owner(&self, one: &Found, models: &[Model], program: &Program) -> Option<usize> {
        let name = |id: NumberId| folded(&program.number(id).name);
        let has_stem = |id| {
            self.with_name(&program.number(id).name).map_or(name(id), |known| known.stem.clone()) == one.stem
        };
        let own_words = words(&folded(&one.text));
        // A named column may say no level, as `ETS_lower` does not.
        let is_prefix = |id| one.is_named && own_words.starts_with(&words(&name(id)));
        let by_prefix = || {
            (0..models.len()).filter(|&at| is_prefix(models[at].1)).max_by_key(|&at| name(models[at].1).len())
        };
        let by_word = || {
            // `q10_lgb` has no stem, and its digits are its level.
            let is_text = |word: &String| one.is_named && word.parse::<u64>().is_err();
            let said = if one.stem.is_empty() {
                own_words.iter().filter(|word| is_text(word)).cloned().collect()
            } else {
                words(&one.stem)
            };
            let all: Vec<_> = models.iter().map(|model| words(&name(model.1))).collect();
            let fits = |own: &[String]| {
                let mut apart = own
                    .iter()
                    .filter(|word| {
                        !all.iter().all(|other| other.contains(word))
                            && !is_among(word, Role::Predicted.words())
                    })
                    .peekable();
                apart.peek().is_some() && apart.all(|word| said.contains(word))
            };
            only((0..models.len()).filter(|&at| fits(&all[at])))
        };
        let by_actual = || {
            only((0..models.len()).filter(|&at| name(models[at].0) == one.stem || is_prefix(models[at].0)))
        };
        let own_column = self.column_called(&one.stem).map(|column| folded(self.columns.name(column)));
        let by_stem = models.iter().position(|model| has_stem(model.1) || own_column == Some(name(model.1)));
        by_stem.or_else(by_prefix).or_else(by_word).or_else(by_actual)
    }

    fn check(&self, planned: &[PlannedQuantile], program: &Program) -> Result<()> {
        let name = |one: &PlannedQuantile| &program.number(one.column).name;
        if let Some([first, second]) =
            planned.windows(2).find(|pair| (pair[0].model, pair[0].level) == (pair[1].model, pair[1].level))
        {
            let cause = format!(
                "{:?} and {:?} are both one model's {} quantile",
                name(first),
                name(second),
                first.level
            );
            return Err(Error::new(cause).hint(one_at_a_time()));
        }
        if planned.is_empty() && !self.found.is_empty() {
            let cause = format!(
                "the quantiles {} are not of what is scored",
                listed(self.found.iter().map(|one| &one.text), 4)
            );
            return Err(Error::new(cause).hint(one_at_a_time()).in_file(self.columns.input_name()));
        }
        Ok(())
    }
}

/// Less for a level that is nearer the median, and of two as near, for the lower.
fn off_centre(one: &Found) -> (u64, bool) {
    (((one.level - 0.5).abs() * 1e9).round() as u64, one.level > 0.5)
}
