//! Which columns hold the actuals and the predictions, when the user has not said.

use std::collections::HashMap;

use regscore_io::Columns;

use super::{quoted, words};
use crate::{Error, Result};

const MOST_LISTED: usize = 8;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    Actual,
    Predicted,
}

impl Role {
    /// The usual names, then looser ones, which are compared without spaces or punctuation.
    fn names(self) -> [&'static [&'static str]; 2] {
        match self {
            Self::Actual => [
                &["y_true", "y_test", "actual", "true", "target", "label", "truth", "observed", "y"],
                &["ytrue", "ytest", "actuals", "targets", "labels", "groundtruth"],
            ],
            Self::Predicted => [
                &["y_pred", "prediction", "predicted", "pred", ".pred", "yhat", "y_hat", "forecast"],
                &["ypred", "yhat", "predictions", "preds", "forecasts"],
            ],
        }
    }

    /// Words that give a longer name this role.
    fn words(self) -> &'static [&'static str] {
        match self {
            Self::Actual => &["actual", "true", "target", "label", "truth", "observed"],
            Self::Predicted => &["prediction", "predicted", "pred", "yhat", "hat", "forecast"],
        }
    }

    fn describe(self) -> (&'static str, &'static str) {
        if self == Self::Actual { ("-y", "actual values") } else { ("-p", "predictions") }
    }
}

/// Guesses among the columns that have no other part to play.
pub(super) struct Guesser<'a> {
    pub columns: &'a Columns<'a>,
    pub taken: Vec<usize>,
    /// The inputs as they would be typed, for a command to copy.
    pub command: &'a str,
}

impl Guesser<'_> {
    /// Both columns from one input. `actual` and `predicted` are what the user gave.
    pub fn pair(&self, actual: Option<usize>, predicted: Option<usize>) -> Result<(usize, usize)> {
        let known = |given: Option<usize>, role| given.map_or_else(|| self.usual(role), |given| vec![given]);
        let (actuals, predictions) = (known(actual, Role::Actual), known(predicted, Role::Predicted));
        if let ([actual], [predicted]) = (&actuals[..], &predictions[..]) {
            return Ok((*actual, *predicted));
        }
        let fits = |known: &[usize], column| {
            known.contains(&column) || known.iter().all(|&known| !self.columns.may_hold_numbers(known))
        };
        let mut pairs = self.named_alike();
        pairs.retain(|&(y, p)| {
            fits(&actuals, y)
                && fits(&predictions, p)
                && actual.is_none_or(|given| given == y)
                && predicted.is_none_or(|given| given == p)
        });
        match pairs[..] {
            [pair] if actuals.len() < 2 && predictions.len() < 2 => Ok(pair),
            _ => {
                let or_paired = |known: Vec<usize>, role, pick: fn(&(usize, usize)) -> usize| {
                    let mut found = if known.is_empty() { pairs.iter().map(pick).collect() } else { known };
                    found.dedup();
                    match self.worded(role) {
                        several if found.is_empty() && several.len() > 1 => (role, several),
                        _ => (role, found),
                    }
                };
                Err(self.undecided(&[
                    or_paired(actuals, Role::Actual, |pair| pair.0),
                    or_paired(predictions, Role::Predicted, |pair| pair.1),
                ]))
            }
        }
    }

    /// One column, from an input that holds only one of the two. There, the only number will do.
    pub fn single(&self, role: Role) -> Result<usize> {
        let mut found = self.usual(role);
        if found.is_empty() {
            found = self.worded(role);
        }
        if found.is_empty() && self.numeric().nth(1).is_none() {
            found.extend(self.numeric());
        }
        if let [only] = found[..] { Ok(only) } else { Err(self.undecided(&[(role, found)])) }
    }

    fn free(&self) -> impl Iterator<Item = (usize, &str)> {
        self.columns.names().enumerate().filter(|(column, _)| !self.taken.contains(column))
    }

    fn numeric(&self) -> impl Iterator<Item = usize> {
        // A nameless column is a row index.
        self.free()
            .filter(|(column, name)| !name.is_empty() && self.columns.holds_numbers(*column))
            .map(|(column, _)| column)
    }

    /// The numbers whose names have a word of this role.
    fn worded(&self, role: Role) -> Vec<usize> {
        let has_word = |name: &str| words(name).iter().any(|word| role.words().contains(&&**word));
        let named = self.free().filter(|(_, name)| has_word(name)).map(|(column, _)| column);
        named.filter(|&column| self.columns.may_hold_numbers(column)).collect()
    }

    fn usual(&self, role: Role) -> Vec<usize> {
        let [usual, loose] = role.names();
        // Beside an `x`, a `y` is a coordinate or a feature.
        let has_x = self.columns.names().any(|name| name.trim().eq_ignore_ascii_case("x"));
        let is_usual = |name: &str| {
            usual.iter().any(|usual| usual.eq_ignore_ascii_case(name.trim()) && !(*usual == "y" && has_x))
        };
        let matching = |fits: &dyn Fn(&str) -> bool| -> Vec<usize> {
            self.free().filter(|(_, name)| fits(name)).map(|(column, _)| column).collect()
        };
        let mut found = matching(&is_usual);
        if found.is_empty() {
            found = matching(&|name| name.len() < 16 && loose.contains(&&*words(name).concat()));
        }
        if found.len() > 1 && found.iter().any(|&column| self.columns.may_hold_numbers(column)) {
            found.retain(|&column| self.columns.may_hold_numbers(column));
        }
        found
    }

    /// `actual_price` and `Predicted Price`; failing any such pair, `price` and `price_pred`.
    fn named_alike(&self) -> Vec<(usize, usize)> {
        let (mut marked, mut bare, mut predictions): (HashMap<_, Vec<_>>, HashMap<_, Vec<_>>, Vec<_>) =
            Default::default();
        for (column, name) in self.columns.names().enumerate() {
            let words = words(name);
            // Each word in turn, since a stem may be such a word too, as in `target_true`.
            let stems = |role: Role| -> Vec<_> {
                let places =
                    (0..words.len()).filter(|&at| words.len() > 1 && role.words().contains(&&*words[at]));
                places.map(|at| [&words[..at], &words[at + 1..]].concat()).collect()
            };
            predictions.extend(stems(Role::Predicted).into_iter().map(|stem| (column, stem)));
            stems(Role::Actual).into_iter().for_each(|stem| marked.entry(stem).or_default().push(column));
            bare.entry(words).or_default().push(column);
        }
        let pairs_with = |actuals: &HashMap<Vec<String>, Vec<usize>>| -> Vec<_> {
            let pairs = predictions
                .iter()
                .flat_map(|(p, stem)| actuals.get(stem).into_iter().flatten().map(|y| (*y, *p)));
            let mut pairs: Vec<_> = pairs
                .filter(|&(y, p)| {
                    y != p && self.columns.may_hold_numbers(y) && self.columns.may_hold_numbers(p)
                })
                .collect();
            pairs.dedup();
            pairs
        };
        Some(pairs_with(&marked)).filter(|pairs| !pairs.is_empty()).unwrap_or_else(|| pairs_with(&bare))
    }

    fn undecided(&self, roles: &[(Role, Vec<usize>)]) -> Error {
        let (role, found) = roles.iter().find(|(_, found)| found.len() != 1).unwrap_or(&roles[0]);
        let names: Vec<_> = found
            .iter()
            .take(MOST_LISTED)
            .map(|&column| format!("{:?}", self.columns.name(column)))
            .collect();
        let error = Error::new(match names.len() {
            0 | 1 => format!("no column is named as {} usually are", role.describe().1),
            _ => format!("the {} may be {}", role.describe().1, names.join(" or ")),
        });
        // Scores tend to be the last columns, so the example is drawn from the end.
        let count = self.columns.names().count();
        let is_spare = |column: &usize| {
            !self.taken.contains(column)
                && roles.iter().all(|(_, found)| !found.contains(column))
                && self.columns.holds_numbers(*column)
        };
        let mut spare = (count.saturating_sub(20)..count).rev().filter(is_spare);
        let flag = |(role, found): &(Role, Vec<usize>)| {
            let column = found.first().copied().or_else(|| spare.next());
            format!(
                "{} {}",
                role.describe().0,
                column.map_or("COLUMN".into(), |column| quoted(self.columns.name(column)))
            )
        };
        let mut flags: Vec<_> = roles.iter().rev().map(flag).collect();
        flags.reverse();
        let error = error.hint(self.columns.listing());
        let example = format!("as in: {} {}", self.command, flags.join(" "));
        // Naming the cells of a first row as columns would lose that row.
        if self.columns.names().any(|name| name.parse::<f64>().is_ok()) {
            error
                .hint(
                    "If that is a row of data, add a header above it, with names such as y_true and y_pred.",
                )
                .hint(format!("If not, name the right ones, {example}"))
        } else {
            error.hint(format!("Name the right ones, {example}"))
        }
    }
}
