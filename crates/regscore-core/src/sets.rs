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

/// The set word that a name is, alone or as in `Train set` and `test_data`.
fn set_word(name: &str) -> Option<&'static str> {
    let name = name.trim();
    SET_WORDS.into_iter().find(|word| match name.split_at_checked(word.len()) {
        Some((start, rest)) if start.eq_ignore_ascii_case(word) => {
            let ending = rest.trim_start_matches([' ', '_', '-']);
            rest.is_empty() || ending.eq_ignore_ascii_case("set") || ending.eq_ignore_ascii_case("data")
        }
        _ => false,
    })
}

pub fn is_set_word(name: &str) -> bool {
    set_word(name).is_some()
}

pub fn is_test(name: &str) -> bool {
    matches!(set_word(name), Some("test" | "testing"))
}

/// `train_value` is the training set's name, where the user gave one.
pub fn is_training(set: &str, train_value: Option<&str>) -> bool {
    match train_value {
        Some(name) => name == set,
        None => matches!(set_word(set), Some("train" | "training")),
    }
}

/// Validation before test, then numbers in order, then the rest by name.
pub(crate) fn report_order(name: &str) -> (usize, u64, &str) {
    let rank = SET_WORDS.iter().position(|&known| Some(known) == set_word(name));
    (rank.unwrap_or(SET_WORDS.len() + usize::from(name == NULL)), name.parse().unwrap_or(u64::MAX), name)
}
