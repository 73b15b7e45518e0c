//! Columns that are no features, since they were worked out from the actuals or are predictions too.
//! A slice of one would only say that the errors are large where they are large.

use std::collections::HashSet;

use super::expression::{Field, Scope};
use super::names::{has_any, quantile_level, words};
use super::proposal::{PREDICTED_HINTS, follows};
use super::{NumberId, NumberSource, Program, Side};

const OUTCOME_WORDS: &str = "error err residual residuals resid ae ape smape mae mse rmse mape prediction predictions predicted pred preds yhat";
/// These name one only where the column also follows the actuals.
const LIKELY_WORDS: &str = "forecast actual true target label truth observed lo hi lower upper";
/// With one of these last, a name is of something about a prediction, which was known when it was made.
const CIRCUMSTANCES: &str = "date day month time timestamp ts at horizon step lead count type version source";
const FEWEST_ROWS: usize = 30;

/// The opening rows of what is scored.
pub(super) struct Outcomes {
    /// Each with the side that has it.
    actuals: Vec<(Side, Vec<f64>)>,
    /// The first model's, if they are beside its actuals.
    predictions: Vec<f64>,
    /// The residuals, their sizes, and those relative to the values.
    errors: Vec<Vec<f64>>,
}

impl Outcomes {
    pub fn new(program: &Program, scope: &Scope<'_>, models: &[(NumberId, NumberId)]) -> Self {
        let (mut actuals, mut predictions, mut errors) = (Vec::new(), Vec::new(), Vec::new());
        for &(actual, predicted) in models.iter().take(8) {
            let (side, y) = (program.number(actual).side, opening(program, scope, actual));
            if side == program.number(predicted).side {
                let residuals: Vec<_> =
                    y.iter().zip(opening(program, scope, predicted)).map(|(y, p)| y - p).collect();
                let relative: Vec<_> = residuals.iter().zip(&y).map(|(e, y)| e / y).collect();
                let sizes =
                    [&residuals, &relative].map(|values| values.iter().map(|value| value.abs()).collect());
                let symmetric =
                    residuals.iter().zip(&y).map(|(e, y)| e.abs() / (y.abs() + (y - e).abs())).collect();
                errors.extend(sizes.into_iter().chain([residuals, relative, symmetric]));
                if predictions.is_empty() {
                    predictions = opening(program, scope, predicted);
                }
            }
            actuals.push((side, y));
        }
        actuals.dedup_by(|a, b| a.1.iter().map(|y| y.to_bits()).eq(b.1.iter().map(|y| y.to_bits())));
        Self { actuals, predictions, errors }
    }

    pub fn give_away(&self, field: Field<'_>) -> bool {
        let (name, values) = (words(field.name()), field.columns.opening(field.index));
        let actuals =
            || self.actuals.iter().filter(|(side, _)| *side == field.side).map(|(_, actuals)| actuals);
        let is_likely = has_any(&name, LIKELY_WORDS)
            || has_any(&name, PREDICTED_HINTS)
            || quantile_level(&name).is_some();
        let numbers = field.columns.opening_numbers(field.index);
        let mut errors = self.errors.iter().filter(|_| field.side == Side::Own);
        let is_circumstance = has_any(&name[name.len().saturating_sub(1)..], CIRCUMSTANCES);
        let is_function_of = |outcome: &Vec<f64>| is_function_of(values, &numbers, outcome);
        (has_any(&name, OUTCOME_WORDS) && !is_circumstance) || (is_likely && actuals().any(|actuals| follows(&numbers, actuals)))
            // A feature that all but settles the actuals settles the predictions too.
|| (actuals().any(is_function_of) && !is_function_of(&self.predictions)) || errors.any(is_function_of)
    }
}

pub(super) fn opening(program: &Program, scope: &Scope<'_>, id: NumberId) -> Vec<f64> {
    let column = program.number(id);
    if let NumberSource::Derived(derivation, arguments) = &column.source {
        let arguments: Vec<_> = arguments.iter().map(|&argument| opening(program, scope, argument)).collect();
        let rows = arguments.iter().map(Vec::len).min().unwrap_or(0);
        let mut values = vec![0.0; rows];
        derivation
            .apply(&arguments.iter().map(|argument| &argument[..rows]).collect::<Vec<_>>(), &mut values);
        return values;
    }
    let columns = scope.iter().find(|(side, _)| *side == column.side).map(|(_, columns)| columns);
    columns
        .and_then(|columns| Some(columns.opening_numbers(columns.find(&column.name).ok()??)))
        .unwrap_or_default()
}

/// Whether, in order of the outcome, the values only rise, only fall, or come in one run each, as its
/// logarithm, its rank and its bands do. Rounding may put a few out of order.
fn is_function_of(values: &[Option<String>], numbers: &[f64], outcome: &[f64]) -> bool {
    let mut rows: Vec<_> = (0..values.len().min(outcome.len()))
        .filter(|&row| values[row].is_some() && outcome[row].is_finite())
        .collect();
    rows.sort_by(|&a, &b| outcome[a].total_cmp(&outcome[b]));
    let distinct = rows.iter().map(|&row| &values[row]).collect::<HashSet<_>>().len();
    // Rows with one outcome stay in their own order, which would show any column that the file is sorted by.
    let splits = rows
        .windows(2)
        .filter(|pair| outcome[pair[0]] == outcome[pair[1]] && values[pair[0]] != values[pair[1]])
        .count();
    let steps = |is_back: fn(f64, f64) -> bool| {
        rows.windows(2).filter(|pair| is_back(numbers[pair[0]], numbers[pair[1]])).count()
    };
    let runs = rows.chunk_by(|&a, &b| values[a] == values[b]).count();
    let [falls, rises] = [steps(|a, b| a > b), steps(|a, b| a < b)];
    let is_monotone = falls.max(rises) >= 20 && (falls.min(rises) + splits) * 20 <= falls.max(rises);
    let is_banded = runs == distinct && (2..=rows.len() / 10).contains(&distinct) && splits == 0;
    rows.len() >= FEWEST_ROWS && (is_monotone || is_banded)
}
