//! Which columns hold the actuals and the predictions, when the user has not said.

use std::collections::HashMap;

use regscore_io::Columns;

use super::{quoted, words};
use crate::{Error, Result};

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
            known.contains(&column) || known.iter().all(|&known| !self.columns.holds_numbers(known))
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
                let or_paired = |known: Vec<usize>, pick: fn(&(usize, usize)) -> usize| {
                    let mut found = if known.is_empty() { pairs.iter().map(pick).collect() } else { known };
                    found.dedup();
                    found
                };
                Err(self.undecided(&[
                    (Role::Actual, or_paired(actuals, |pair| pair.0)),
                    (Role::Predicted, or_paired(predictions, |pair| pair.1)),
                ]))
            }
        }
    }

    /// One column, from an input that holds only one of the two. There, the only number will do.
    pub fn single(&self, role: Role) -> Result<usize> {
        let mut found = self.usual(role);
        if found.is_empty() {
            found = self
                .numeric()
                .filter(|&column| {
                    words(self.columns.name(column)).iter().any(|word| role.words().contains(&&**word))
                })
                .collect();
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
        if found.len() > 1 && found.iter().any(|&column| self.columns.holds_numbers(column)) {
            found.retain(|&column| self.columns.holds_numbers(column));
        }
        found
    }

    /// `actual_price` and `Predicted Price`; failing any such pair, `price` and `price_pred`.
    fn named_alike(&self) -> Vec<(usize, usize)> {
        let (mut marked, mut bare, mut predictions): (HashMap<_, Vec<_>>, HashMap<_, Vec<_>>, Vec<_>) =
            Default::default();
        for (column, name) in self.columns.names().enumerate() {
            let words = words(name);
            let without = |role: Role| {
                let at = words
                    .iter()
                    .position(|word| role.words().contains(&&**word))
                    .filter(|_| words.len() > 1)?;
                Some([&words[..at], &words[at + 1..]].concat())
            };
            match (without(Role::Actual), without(Role::Predicted)) {
                (_, Some(stem)) => predictions.push((column, stem)),
                (Some(stem), None) => marked.entry(stem).or_default().push(column),
                (None, None) => {}
            }
            bare.entry(words).or_default().push(column);
        }
        let pairs_with = |actuals: &HashMap<Vec<String>, Vec<usize>>| -> Vec<_> {
            let pairs = predictions
                .iter()
                .flat_map(|(p, stem)| actuals.get(stem).into_iter().flatten().map(|y| (*y, *p)));
            pairs.filter(|&(y, p)| self.columns.holds_numbers(y) && self.columns.holds_numbers(p)).collect()
        };
        Some(pairs_with(&marked)).filter(|pairs| !pairs.is_empty()).unwrap_or_else(|| pairs_with(&bare))
    }

    fn undecided(&self, roles: &[(Role, Vec<usize>)]) -> Error {
        let (role, found) = roles.iter().find(|(_, found)| found.len() != 1).unwrap_or(&roles[0]);
        let names: Vec<_> = found.iter().map(|&column| format!("{:?}", self.columns.name(column))).collect();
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
        error.hint(self.columns.listing()).hint(format!(
            "Name the right ones, as in: {} {}",
            self.command,
            flags.join(" ")
        ))
    }
}
