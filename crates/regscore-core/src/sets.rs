//! What sets are called.

/// The names that say by themselves what a set is for, in the order in which sets are reported.
pub const SET_WORDS: [&str; 9] =
    ["train", "training", "dev", "val", "valid", "validation", "test", "testing", "holdout"];
/// The set of rows that nothing tells apart.
pub const POOLED: &str = "all";
const NULL: &str = "(null)";

/// The set that a value of the split column stands for.
pub fn set_name(value: Option<&str>) -> String {
    value.map(str::trim).filter(|value| !value.is_empty()).map_or(NULL.into(), str::to_lowercase)
}

pub fn is_set_word(name: &str) -> bool {
    SET_WORDS.iter().any(|word| word.eq_ignore_ascii_case(name.trim()))
}

/// `train_value` is the training set's name, where the user gave one.
pub fn is_training(set: &str, train_value: Option<&str>) -> bool {
    match train_value {
        Some(name) => name == set,
        None => matches!(set, "train" | "training"),
    }
}

/// Validation before test, then numbers in order, then the rest by name.
pub(crate) fn report_order(name: &str) -> (usize, u64, &str) {
    let rank = SET_WORDS.iter().position(|known| *known == name);
    (rank.unwrap_or(SET_WORDS.len() + usize::from(name == NULL)), name.parse().unwrap_or(u64::MAX), name)
}
