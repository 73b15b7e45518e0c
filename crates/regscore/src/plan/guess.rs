//! Which columns hold the actuals and the predictions, when the user has not said. Names decide a
//! guess. Where they don't, the run stops with a [proposal](super::proposal).

use std::collections::HashMap;

use regscore_io::{Columns, Result};

use super::names::{Role, is_about_values, is_among, words};
use super::proposal::{Doubt, is_counter};

/// Whether the values are 1, 2, 3 and so on, in that order and many times each, or again and again.
fn is_repeat_number(values: &[f64]) -> bool {
    let is_step = |pair: &[f64]| pair[1] == pair[0] || pair[1] == pair[0] + 1.0 || pair[1] == values[0];
    values.len() >= 20
        && [0.0, 1.0].contains(&values[0])
        && values.windows(2).all(is_step)
        && (values.is_sorted() || values.windows(2).all(|pair| pair[0] != pair[1]))
}

/// Guesses among the columns that have no other part to play.
pub(super) struct Guesser<'a> {
    columns: &'a Columns,
    /// Each free column, with its words.
    free: Vec<(usize, Vec<String>)>,
    /// Each column's words, free or not.
    all: Vec<Vec<String>>,
}

impl<'a> Guesser<'a> {
    pub fn new(columns: &'a Columns, taken: &[usize]) -> Self {
        let all: Vec<_> = columns.names().map(words).collect();
        let mut is_free = vec![true; all.len()];
        taken.iter().for_each(|&column| is_free[column] = false);
        let free = all.iter().cloned().enumerate().filter(|(column, _)| is_free[*column]).collect();
        Self { columns, free, all }
    }

    /// The actual and the prediction, from one input. `given` has, for each of the two that the user
    /// named, the column that it reads.
    pub fn pair(&self, given: [Option<usize>; 2]) -> Result<[Option<usize>; 2]> {
        let [actuals, predictions] = [(Role::Actual, given[0]), (Role::Predicted, given[1])]
            .map(|(role, given)| given.map_or_else(|| self.usual(role), |given| vec![given]));
        let answer = |pair: [usize; 2]| Ok([0, 1].map(|role| given[role].is_none().then_some(pair[role])));
        if let ([actual], [predicted]) = (&actuals[..], &predictions[..]) {
            return answer([*actual, *predicted]);
        }

        let mut pairs = self.named_alike();
        let has_any_pair = !pairs.is_empty();
        let fits = |role: usize, known: &[usize], column: usize| {
            known.contains(&column)
                || (given[role].is_none() && known.iter().all(|&known| !self.columns.may_hold_numbers(known)))
        };
        pairs.retain(|&[y, p]| fits(0, &actuals, y) && fits(1, &predictions, p));
        match (&pairs[..], &actuals[..], &predictions[..]) {
            ([pair], [] | [_], [] | [_]) => return answer(*pair),
            ([], [actual], []) if !has_any_pair => {
                if let Some(predicted) =
                    self.lone(Role::Predicted).filter(|&column| self.ends_in_role(column))
                {
                    return answer([*actual, predicted]);
                }
            }
            _ => {}
        }
        let mut named = [actuals, predictions];
        for (role, columns) in named.iter_mut().enumerate().filter(|(_, columns)| columns.is_empty()) {
            columns.extend(pairs.iter().map(|pair| pair[role]));
            columns.sort_unstable();
            columns.dedup();
        }
        Err(self.doubt(named).of_pair(given.map(|given| given.is_some())))
    }

    /// One column, from an input that holds only one of the two. `other` is the input with the other.
    pub fn single(&self, role: Role, other: &Columns) -> Result<usize> {
        let usual = self.usual(role);
        if usual.is_empty() {
            // A nameless column is a row index.
            let numbers =
                self.free_where(|column, words| !words.is_empty() && self.columns.holds_numbers(column));
            let plain: Vec<_> =
                numbers.iter().copied().filter(|&column| !is_about_values(&self.all[column])).collect();
            // A submission names its column as the solution does.
            let is_shared = |&column: &usize| matches!(other.find(self.columns.name(column)), Ok(Some(_)));
            let is_unmarked = |&column: &usize| {
                ![Role::Actual, Role::Predicted].iter().any(|role| self.has_word(column, *role))
            };
            let found = match (&numbers[..], &plain[..]) {
                _ if self.lone(role).is_some() => self.lone(role),
                ([only], _) if is_unmarked(only) => Some(*only),
                ([only], [_]) => Some(*only),
                (_, [only]) if is_shared(only) => Some(*only),
                _ => None,
            };
            if let Some(found) = found {
                return Ok(found);
            }
        }
        match usual[..] {
            [only] => Ok(only),
            _ => Err(self.doubt([usual.clone(), usual]).of_single(role)),
        }
    }

    fn doubt(&self, named: [Vec<usize>; 2]) -> Doubt<'_> {
        Doubt { columns: self.columns, free: &self.free, named }
    }

    fn free_where(&self, fits: impl Fn(usize, &[String]) -> bool) -> Vec<usize> {
        self.free.iter().filter(|(column, words)| fits(*column, words)).map(|(column, _)| *column).collect()
    }

    fn has_word(&self, column: usize, role: Role) -> bool {
        self.all[column].iter().any(|word| is_among(word, role.words()))
    }

    fn ends_in_role(&self, column: usize) -> bool {
        self.all[column].last().is_some_and(|last| is_among(last, Role::Predicted.words()))
    }

    pub fn usual(&self, role: Role) -> Vec<usize> {
        // Beside an `x`, a `y` is a coordinate or a feature.
        let has_x = self.columns.names().any(|name| name.trim().eq_ignore_ascii_case("x"));
        let mut found = self.free_where(|column, _| {
            let name = self.columns.name(column).trim().to_lowercase();
            is_among(&name, role.usual_names()) && !(name == "y" && has_x)
        });
        if found.is_empty() {
            // `Obs` and `sim` are also what some programs call the number of a row, or of a repeat.
            let is_row_number = |column: usize, name: &str| {
                is_among(name, "obs sim") && {
                    let values = self.columns.opening_numbers(column);
                    is_counter(&values) || is_repeat_number(&values)
                }
            };
            found = self.free_where(|column, words| {
                is_among(&words.concat(), role.near_names()) && !is_row_number(column, &words.concat())
            });
        }
        if found.len() > 1 && found.iter().any(|&column| self.columns.may_hold_numbers(column)) {
            found.retain(|&column| self.columns.may_hold_numbers(column));
        }
        found
    }

    /// The only column of numbers that has a word of this role, less those that are about the values.
    fn lone(&self, role: Role) -> Option<usize> {
        let worded = self.free_where(|column, words| {
            self.has_word(column, role) && !is_about_values(words) && self.columns.may_hold_numbers(column)
        });
        match worded[..] {
            [only] if role.is_subject_of(&self.all[only]) => Some(only),
            _ => None,
        }
    }

    /// `actual_price` and `Predicted Price`; failing any such pair, `price` and `price_pred`.
    fn named_alike(&self) -> Vec<[usize; 2]> {
        // Each word in turn, since a stem may be such a word too, as in `target_true`.
        let stems = |lists: &[&str]| {
            let mut stems = Vec::new();
            for (column, words) in
                self.all.iter().enumerate().filter(|(_, words)| (2..=16).contains(&words.len()))
            {
                let places =
                    (0..words.len()).filter(|&at| lists.iter().any(|list| is_among(&words[at], list)));
                stems.extend(places.map(|at| (column, [&words[..at], &words[at + 1..]].concat())));
            }
            stems
        };
        let [marked_actuals, marked_predictions] =
            [Role::Actual, Role::Predicted].map(|role| stems(&[role.words(), role.paired_words()]));
        let marked = self.pair_off(marked_actuals, marked_predictions);
        if !marked.is_empty() {
            return marked;
        }
        self.pair_off(self.all.iter().cloned().enumerate().collect(), stems(&[Role::Predicted.words()]))
    }

    /// Columns of numbers that have the same stem.
    fn pair_off(
        &self,
        actuals: Vec<(usize, Vec<String>)>,
        predictions: Vec<(usize, Vec<String>)>,
    ) -> Vec<[usize; 2]> {
        let mut by_stem: HashMap<_, Vec<_>> = HashMap::new();
        actuals.into_iter().for_each(|(column, stem)| by_stem.entry(stem).or_default().push(column));
        let mut pairs = Vec::new();
        for (predicted, stem) in predictions {
            // Two are enough to show that there is doubt.
            for &actual in by_stem.get(&stem).into_iter().flatten().take(2) {
                if actual != predicted
                    && self.columns.may_hold_numbers(actual)
                    && self.columns.may_hold_numbers(predicted)
                {
                    pairs.push([actual, predicted]);
                }
            }
        }
        pairs.dedup();
        pairs
    }
}
