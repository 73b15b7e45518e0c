//! What the name of a column or a file says.

use std::collections::HashSet;

use regscore_core::Opt;
use regscore_io::Columns;

use super::quantile_names::QuantileName;

/// A name's lower-case words: `rf_Train2.csv` and `rfTrain-2.csv` both hold `train`.
pub(super) fn words(name: &str) -> Vec<String> {
    let mut words: Vec<String> = Vec::new();
    let mut before = ' ';
    for symbol in name.chars() {
        let continues = before.is_alphanumeric()
            && before.is_numeric() == symbol.is_numeric()
            && !(before.is_lowercase() && symbol.is_uppercase());
        match words.last_mut() {
            _ if !symbol.is_alphanumeric() => {}
            Some(word) if continues => word.extend(symbol.to_lowercase()),
            _ => words.push(symbol.to_lowercase().collect()),
        }
        before = symbol;
    }
    words
}

/// Whether `word` is among some words that are parted by spaces.
pub(super) fn is_among(word: &str, list: &str) -> bool {
    list.split(' ').any(|listed| listed == word)
}

pub(super) fn has_any(words: &[String], list: &str) -> bool {
    words.iter().any(|word| is_among(word, list))
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    Actual,
    Predicted,
}

impl Role {
    pub fn option(self) -> Opt {
        if self == Self::Actual { Opt::Actual } else { Opt::Predicted }
    }

    pub fn description(self) -> &'static str {
        if self == Self::Actual { "actual values" } else { "predictions" }
    }

    pub fn usual_names(self) -> &'static str {
        match self {
            Self::Actual => "y_true y_test actual true target label truth observed y",
            Self::Predicted => "y_pred prediction predicted pred .pred yhat y_hat forecast",
        }
    }

    /// These are compared without spaces or punctuation.
    pub fn near_names(self) -> &'static str {
        match self {
            Self::Actual => {
                "ytrue ytest yobs actuals targets labels groundtruth obs truevalue truevalues actualvalue actualvalues observedvalue observedvalues"
            }
            Self::Predicted => {
                "ypred yhat ysim predictions preds forecasts sim simulated predictedvalue predictedvalues"
            }
        }
    }

    /// Words that give a longer name this role.
    pub fn words(self) -> &'static str {
        match self {
            Self::Actual => "actual true target label truth observed",
            Self::Predicted => "prediction predicted pred yhat hat forecast",
        }
    }

    /// Words that do so only where the other column of the pair has its word too.
    pub fn paired_words(self) -> &'static str {
        if self == Self::Actual { "obs" } else { "sim simulated" }
    }

    /// Whether a name is of the role's values themselves, as `rf_prediction` and `predicted_price` are,
    /// and not of something about them, as `pred_std` and `label_count` are.
    pub fn is_subject_of(self, words: &[String]) -> bool {
        let adjectives = if self == Self::Actual { "actual true observed" } else { "predicted" };
        match words {
            [first, .., last] => {
                (is_among(last, self.words()) || is_among(first, adjectives)) && !is_about_values(words)
            }
            _ => false,
        }
    }
}

/// Whether a name is of an error, a bound, a spread, a count or the like, which is never scored unasked.
pub(super) fn is_about_values(words: &[String]) -> bool {
    const ERRORS: &str = "error errors err residual residuals resid diff difference delta loss abs absolute squared ae se ape mae mse rmse mape";
    const BOUNDS: &str = "lo hi low high lower upper lwr upr min max bound ci pi interval";
    const SPREADS: &str =
        "std stdev stddev sd sigma var variance uncertainty confidence conf prob proba probability entropy";
    const BOOKKEEPING: &str = "id idx index unnamed row count n fold seed rank is has flag class horizon step date time timestamp week month year";
    const EARLIER: &str = "lag prev previous last rolling since until";
    [ERRORS, BOUNDS, SPREADS, BOOKKEEPING, EARLIER].iter().any(|list| has_any(words, list))
        || quantile_level(words).is_some_and(|level| level != 0.5)
}

/// The level of a name such as `q90`, `p10`, `quantile_0.5` or `0.9`.
pub(super) fn quantile_level(words: &[String]) -> Option<f64> {
    QuantileName::of(&words.join("_")).filter(|name| name.is_sure).map(|name| name.level)
}

/// Whether a column's values may be the names of models.
pub(super) fn may_name_models(name: &str) -> bool {
    const MODELS: &str =
        "model models method algorithm algo estimator learner regressor forecaster wflow config";
    let words = words(name);
    let ends_well = words.last().is_some_and(|last| {
        is_among(last, MODELS) || is_among(last, "name id version type variant label key")
    });
    (has_any(&words, MODELS) && ends_well) || is_among(&words.concat(), "modelname modelid")
}

pub(super) fn lower_cased(columns: &Columns) -> HashSet<String> {
    columns.names().map(|name| name.trim().to_lowercase()).collect()
}
