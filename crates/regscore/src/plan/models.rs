//! The actual and the predicted column of each model.

use regscore_core::{Opt, say};
use regscore_io::{Columns, Error, Meaning, Result};

use super::catalog::Catalog;
use super::expression::{Field, as_call};
use super::guess::Guesser;
use super::names::Role;
use super::program::{KeyId, NumberId, Side};
use super::quantiles::PlannedQuantile;

/// The models of one actual, which are scored on the same rows.
pub(crate) struct Target {
    pub actual: NumberId,
    /// Each model's place among all models, and its column.
    pub models: Vec<(usize, NumberId)>,
    /// The columns of each of those models' quantiles, from the lowest level up.
    pub quantiles: Vec<Vec<NumberId>>,
}

impl Target {
    pub fn places(&self) -> Vec<usize> {
        self.models.iter().map(|&(model, _)| model).collect()
    }

    /// Each model's column, and then each one's quantiles.
    pub fn predictions(&self) -> impl Iterator<Item = NumberId> + '_ {
        self.models.iter().map(|&(_, id)| id).chain(self.quantiles.iter().flatten().copied())
    }
}

/// (actual, predicted) for each model, from those that were `typed`. `taken` are the columns that have another part to play.
pub(super) fn choose(
    typed: [&[String]; 2],
    own: &Columns,
    labels: Option<&Columns>,
    catalog: &mut Catalog,
    (weight, taken_keys): (Option<NumberId>, &[KeyId]),
) -> Result<Vec<(NumberId, NumberId)>> {
    let homes = [labels.map_or((Side::Own, own), |labels| (Side::Joined, labels)), (Side::Own, own)];
    let taken =
        |catalog: &Catalog, given: &[Vec<NumberId>; 2], (side, columns): (Side, &Columns)| -> Vec<usize> {
            let program = &catalog.program;
            let numbers = given
                .iter()
                .flatten()
                .chain(&weight)
                .flat_map(|&id| program.reads_behind(id))
                .map(|id| program.number(id));
            let names = numbers.filter(|column| column.side == side).map(|column| &column.name);
            names
                .chain(taken_keys.iter().map(|&id| &program.key(id).name))
                .filter_map(|name| columns.find(name).ok()?)
                .collect()
        };

    // Patterns come last, so that they leave out the columns that are named outright.

    let mut named: [Vec<NumberId>; 2] = Default::default();
    for (role, texts) in typed.into_iter().enumerate() {
        for text in texts.iter().filter(|text| pattern_in(text, homes[role].1).is_none()) {
            named[role].push(catalog.number(text, &[homes[role]])?);
        }
    }
    let mut chosen: [Vec<NumberId>; 2] = Default::default();
    for (role, texts) in typed.into_iter().enumerate() {
        let others = taken(catalog, &[[&named[0][..], &chosen[0]].concat(), named[1].clone()], homes[role]);
        for text in texts.iter() {
            for text in expand(text, homes[role].1, &others)? {
                chosen[role].push(catalog.number(&text, &[homes[role]])?);
            }
        }
    }

    // A pattern such as `y_*` takes in the column that would be guessed for the actual, and must give it up.
    if labels.is_none()
        && chosen[0].is_empty()
        && chosen[1].len() > named[1].len() + 1
        && let [actual] = Guesser::new(own, &[]).usual(Role::Actual)[..]
    {
        chosen[1].retain(|&id| named[1].contains(&id) || catalog.program.number(id).name != own.name(actual));
    }

    let guesser = |role: usize| Guesser::new(homes[role].1, &taken(catalog, &chosen, homes[role]));
    let guessed = match labels {
        _ if chosen.iter().all(|ids| !ids.is_empty()) => [None, None],
        Some(labels) => {
            let single = |role: usize, kind, other| {
                chosen[role].is_empty().then(|| guesser(role).single(kind, other)).transpose()
            };
            let predicted = single(1, Role::Predicted, labels)?;
            [single(0, Role::Actual, own)?, predicted]
        }
        None => {
            let reads = |ids: &Vec<NumberId>| {
                let first = catalog.program.reads_behind(*ids.first()?)[0];
                own.find(&catalog.program.number(first).name).ok()?
            };
            guesser(1).pair(chosen.each_ref().map(reads))?
        }
    };
    for (role, index) in guessed.into_iter().enumerate() {
        let (side, columns) = homes[role];
        chosen[role]
            .extend(index.map(|index| catalog.read_number(Field { side, columns, index }, Meaning::Number)));
    }

    let [actuals, predictions] = chosen;
    if actuals.len() > 1 && actuals.len() != predictions.len() {
        let (y, p) = (Opt::Actual, Opt::Predicted);
        return Err(Error::new(say!(
            format!("there are {} of ", actuals.len()),
            y,
            format!(" and {} of ", predictions.len()),
            p
        ))
        .hint(say!("Give one ", y, " for all models, or one for each ", p, ".")));
    }
    let models: Vec<_> = actuals.into_iter().cycle().zip(predictions).collect();
    if let Some(twice) = (1..models.len()).find(|&model| models[..model].contains(&models[model])) {
        return Err(Error::new(format!(
            "the model {:?} is named twice",
            catalog.program.number(models[twice].1).name
        ))
        .hint(say!("Give each ", Opt::Predicted, " once.")));
    }
    Ok(models)
}

pub(super) fn targets(models: &[(NumberId, NumberId)], quantiles: &[PlannedQuantile]) -> Vec<Target> {
    let mut targets: Vec<Target> = Vec::new();
    for (model, &(actual, predicted)) in models.iter().enumerate() {
        let place = targets.iter().position(|target| target.actual == actual).unwrap_or(targets.len());
        if place == targets.len() {
            targets.push(Target { actual, models: Vec::new(), quantiles: Vec::new() });
        }
        targets[place].models.push((model, predicted));
        targets[place]
            .quantiles
            .push(quantiles.iter().filter(|one| one.model == model).map(|one| one.column).collect());
    }
    targets
}

/// The function around a pattern, if any, and the pattern. A real column of that very name is none.
fn pattern_in<'t>(text: &'t str, columns: &Columns) -> Option<(Option<&'t str>, &'t str)> {
    let (function, name) =
        as_call(text).map_or((None, text), |(function, name)| (Some(function), name.trim()));
    let is_column = |name: &str| !matches!(columns.find(name), Ok(None));
    (name.contains(['*', '?']) && !name.contains(" * ") && !is_column(text) && !is_column(name))
        .then_some((function, name))
}

/// The text itself, or one text for each column of numbers that its pattern matches.
fn expand(text: &str, columns: &Columns, taken: &[usize]) -> Result<Vec<String>> {
    let Some((function, pattern)) = pattern_in(text, columns) else { return Ok(vec![text.into()]) };
    let matching = columns
        .matching(pattern)
        .into_iter()
        .filter(|column| !taken.contains(column) && columns.may_hold_numbers(*column));
    let texts: Vec<String> = match function {
        Some(function) => matching.map(|column| format!("{function}({})", columns.name(column))).collect(),
        None => matching.map(|column| columns.name(column).into()).collect(),
    };
    if texts.is_empty() {
        return Err(Error::new(format!("no column of numbers matches {pattern:?}"))
            .hint(columns.listing())
            .in_file(columns.input_name()));
    }
    Ok(texts)
}
