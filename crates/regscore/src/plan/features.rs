//! The columns in which weak slices are looked for.

use std::collections::HashSet;

use regscore_core::wording::count;
use regscore_core::{Opt, say};
use regscore_io::values::looks_like_number;
use regscore_io::{Error, Kind, Meaning, Result, values::DayOrder};

use super::catalog::Catalog;
use super::expression::{Expression, Field, Scope};
use super::functions::Naming;
use super::leaks::Outcomes;
use super::names::{has_any, words};
use super::proposal::is_counter;
use super::{ColumnId, Condition, KeySource, NumberId, condition};
use crate::request::ScoreOptions;
use crate::search::{Feature, FeatureKind, Round};

const MOST_FEATURES: usize = 500;

/// What a scan gathers for the search.
pub(crate) struct SearchPlan {
    pub round: Round,
    pub features: Vec<(Feature, ColumnId)>,
    /// Those that could be features, and were taken for something else.
    pub left_out: Vec<String>,
    /// In a trial, the conditions of each slice.
    pub slices: Vec<Vec<Condition>>,
    /// Whether the input can't be read again.
    pub is_only_round: bool,
    /// Not where the sets are only guessed, and may yet be pooled.
    pub skips_training: bool,
    pub train_value: Option<String>,
}

/// `taken` are the names of the columns that have another part to play.
pub(super) fn plan(
    (options, round): (&ScoreOptions, &Round),
    scope: &Scope<'_>,
    catalog: &mut Catalog,
    (models, taken): (&[(NumberId, NumberId)], &HashSet<String>),
    skips_training: bool,
) -> Result<SearchPlan> {
    let (mut features, mut left_out, mut slices) = (Vec::new(), Vec::new(), Vec::new());
    match round {
        Round::Survey(patterns) => {
            let names;
            (names, left_out) = if patterns.is_empty() {
                unasked(scope, taken, &Outcomes::new(&catalog.program, scope, models))
            } else {
                (named(patterns, scope, taken)?, Vec::new())
            };
            if names.len() > MOST_FEATURES {
                return Err(Error::new(format!(
                    "there are {} features, and a search takes {MOST_FEATURES}",
                    count(names.len() as u64)
                ))
                .hint(say!("Name some, as in ", Opt::Explain.with_text("age,price_*"), ".")));
            }
            features = names.iter().map(|name| add(name, scope, catalog)).collect::<Result<_>>()?;
        }
        Round::Pairs(chosen, _) => {
            features =
                chosen.iter().map(|feature| add(&feature.name, scope, catalog)).collect::<Result<_>>()?
        }
        Round::Trial(all, _) => {
            for texts in all {
                // One that can't be put as a condition gets no rows.
                let conditions = texts.iter().map(|text| condition::parse(text, scope, catalog));
                slices.push(conditions.collect::<Result<_>>().unwrap_or_default());
            }
        }
    }

    Ok(SearchPlan {
        round: round.clone(),
        features,
        left_out,
        slices,
        is_only_round: !options.all_inputs().all(|input| input.can_be_read_again()),
        skips_training,
        train_value: options.train_value.clone(),
    })
}

/// The features, and the columns that are left out.
fn unasked(scope: &Scope<'_>, taken: &HashSet<String>, outcomes: &Outcomes) -> (Vec<String>, Vec<String>) {
    let (mut names, mut left_out) = (Vec::new(), Vec::new());
    for &(side, columns) in scope {
        for index in 0..columns.count() {
            let field = Field { side, columns, index };
            // A name that both sides have, or one has twice, must mean this very column.
            let is_reachable = matches!(Field::find(field.name(), scope), Ok(Some(found)) if (found.side, found.index) == (side, index));
            if is_reachable && !taken.contains(field.name()) && kind_of(field).is_some() {
                let list = if is_id(field) || outcomes.give_away(field) { &mut left_out } else { &mut names };
                list.push(field.name().to_string());
            }
        }
    }
    (names, left_out)
}

fn named(patterns: &[String], scope: &Scope<'_>, taken: &HashSet<String>) -> Result<Vec<String>> {
    let mut names = Vec::new();
    for pattern in patterns {
        if !pattern.contains(['*', '?']) || Field::find(pattern, scope)?.is_some() {
            names.push(pattern.clone());
            continue;
        }
        let fields = scope.iter().flat_map(|&(side, columns)| {
            columns.matching(pattern).into_iter().map(move |index| Field { side, columns, index })
        });
        let before = names.len();
        names.extend(
            fields
                .filter(|field| !taken.contains(field.name()) && kind_of(*field).is_some())
                .map(|field| field.name().into()),
        );
        if names.len() == before {
            return Err(Error::new(format!("no feature matches {pattern:?}")).hint(scope[0].1.listing()));
        }
    }
    let mut seen = HashSet::new();
    names.retain(|name| seen.insert(name.trim().to_lowercase()));
    Ok(names)
}

fn add(text: &str, scope: &Scope<'_>, catalog: &mut Catalog) -> Result<(Feature, ColumnId)> {
    let (name, kind, column) = match Expression::parse(text, scope)? {
        Expression::Column(field) => {
            let kind = kind_of(field).unwrap_or(FeatureKind::Text);
            let mut number = |meaning| ColumnId::Number(catalog.read_number(field, meaning));
            let column = match kind {
                FeatureKind::Number => number(Meaning::Number),
                FeatureKind::Date => number(Meaning::WallClock(DayOrder::Unsettled)),
                FeatureKind::Duration => number(Meaning::Duration),
                FeatureKind::Text => ColumnId::Key(catalog.key(text, scope, KeySource::Read)?),
            };
            (field.name(), kind, column)
        }
        expression => match catalog.derive(text, expression)? {
            Some((id, Naming::Number)) => (text.trim(), FeatureKind::Number, ColumnId::Number(id)),
            Some((id, Naming::Duration)) => (text.trim(), FeatureKind::Duration, ColumnId::Number(id)),
            _ => (text.trim(), FeatureKind::Text, ColumnId::Key(catalog.key(text, scope, KeySource::Read)?)),
        },
    };
    Ok((Feature { name: name.into(), kind }, column))
}

fn is_called_an_id(field: Field<'_>) -> bool {
    words(field.name())
        .last()
        .is_none_or(|last| has_any(std::slice::from_ref(last), "id uuid guid key code zip zipcode index idx"))
}

/// `None` for lists, structs and the like.
fn kind_of(field: Field<'_>) -> Option<FeatureKind> {
    let values = || field.columns.opening_values(field.index);
    let is_code = |value: &str| matches!(value.as_bytes(), [b'0', b'0'..=b'9', ..]);
    Some(match field.kind() {
        _ if field.holds_times() => FeatureKind::Date,
        Kind::Duration => FeatureKind::Duration,
        // The order of such numbers means nothing.
        Kind::Integer | Kind::Untyped if is_called_an_id(field) => FeatureKind::Text,
        Kind::Untyped if values().all(|value| looks_like_number(value.as_bytes()) && !is_code(value)) => {
            FeatureKind::Number
        }
        Kind::Text | Kind::Untyped if field.holds_durations() => FeatureKind::Duration,
        Kind::Text | Kind::Untyped => FeatureKind::Text,
        Kind::Other if values().all(|value| value == "true" || value == "false") => FeatureKind::Text,
        Kind::Other => return None,
        _ => FeatureKind::Number,
    })
}

/// One that has a value for each row, so that no slice follows from it.
fn is_id(field: Field<'_>) -> bool {
    let values = || field.columns.opening_values(field.index);
    let mut seen = HashSet::new();
    let are_distinct = values().count() >= 20 && values().all(|value| seen.insert(value));
    match kind_of(field) {
        Some(FeatureKind::Text) => {
            are_distinct && (is_called_an_id(field) || values().all(|value| value.len() >= 16))
        }
        // A step in time counts up too, and is a feature.
        Some(FeatureKind::Number) => {
            let name = words(field.name());
            let numbers = field.columns.opening_numbers(field.index);
            let is_named_so =
                has_any(&name, "unnamed row id") && numbers.iter().all(|number| number.fract() == 0.0);
            are_distinct && (is_named_so || (has_any(&name, "index") && is_counter(&numbers)))
        }
        _ => false,
    }
}
