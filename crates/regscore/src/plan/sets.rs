//! The column that says which set each row belongs to. Train and test rows are never pooled unasked.

use regscore_core::advice::Proposal;
use std::collections::HashSet;

use regscore_core::sets::{is_set_word, is_test, is_training};
use regscore_core::{Opt, say};
use regscore_io::{Columns, Error, Input, Result};

use super::inputs::set_words_of_key;
use super::names::is_among;

/// How strongly a column claims to give the sets. Each field outweighs those after it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Claim {
    /// One word such as `dev` or `valid` all through is more likely something else than a `split` is.
    is_plausible: bool,
    holds_set_words: bool,
    is_called_so: bool,
    varies: bool,
    /// `dev` and `valid` have other meanings too.
    has_train_or_test: bool,
    is_called_split: bool,
}

/// The column that gives the sets by itself, among those that `is_candidate` takes.
pub(super) fn automatic_column(
    columns: &Columns,
    inputs: &[Input],
    is_candidate: impl Fn(&str) -> bool,
) -> Result<Option<usize>> {
    let candidates = (0..columns.count()).filter(|&column| is_candidate(columns.name(column)));
    let mut claims: Vec<_> =
        candidates.filter_map(|column| Some((claim(columns, column, inputs)?, column))).collect();
    claims.sort_by_key(|&(claim, column)| (std::cmp::Reverse(claim), column));
    if let [(claim, first), (rival, second), ..] = claims[..]
        && claim == rival
        && claim.has_train_or_test
        && columns.opening(first) != columns.opening(second)
    {
        let cause =
            format!("the sets may be those of {:?} or of {:?}", columns.name(first), columns.name(second));
        return Err(Error::new(cause)
            .hint(say!(
                "Name the right one, as in: ",
                Proposal::adding([Opt::Split.with_placeholder("COLUMN")])
            ))
            .hint(say!("Or pool every row with ", Opt::NoSplit, "."))
            .in_file(columns.input_name()));
    }
    Ok(claims.first().map(|&(_, column)| column))
}

/// Whether later rows may yet show that the column which was chosen gives no sets.
pub(super) fn is_a_guess(columns: &Columns, column: usize) -> bool {
    let name = columns.name(column);
    !is_called_as_sets_are(name)
        || (!name.trim().eq_ignore_ascii_case("split") && columns.opening_values(column).next().is_none())
}

pub(super) fn is_called_as_sets_are(name: &str) -> bool {
    is_among(&name.trim().to_lowercase(), "split set subset partition")
}

fn claim(columns: &Columns, column: usize, inputs: &[Input]) -> Option<Claim> {
    let name = columns.name(column).trim().to_lowercase();
    let (is_called_split, is_called_so) = (name == "split", is_called_as_sets_are(&name));
    let key = columns.hive_key(column);
    if !(columns.may_hold_few_words(column) || is_called_so) || !(key.is_some() || columns.is_text(column)) {
        return None;
    }
    let values = || columns.opening_values(column);
    let first = values().next().unwrap_or_default();
    let holds_set_words = match key {
        Some(key) => set_words_of_key(inputs, &key.name) > 0 || (is_called_so && is_set_word(first)),
        None if is_called_split => values().any(is_set_word),
        None => {
            let has_both = || values().any(|value| is_training(value, None)) && values().any(is_test);
            // Beside those, one other word such as `eval` or `calibration` is a set too.
            let has_few = || values().filter(|value| !is_set_word(value)).collect::<HashSet<_>>().len() <= 1;
            is_set_word(first) && (is_called_so || values().all(is_set_word)) || (has_both() && has_few())
        }
    };
    // The values may start further down. If no set word comes, the rows are pooled after all.
    let may_start_later =
        (is_called_so || name == "dataset") && first.is_empty() && (inputs.len() > 1 || !columns.is_whole());
    if !holds_set_words && !is_called_split && !may_start_later {
        return None;
    }
    let varies = match key {
        Some(key) => set_words_of_key(inputs, &key.name) != 1,
        None => values().any(|value| !value.trim().eq_ignore_ascii_case(first.trim())),
    };
    Some(Claim {
        is_plausible: is_called_so || varies || !is_among(&first.trim().to_lowercase(), "dev val valid"),
        holds_set_words,
        // A key that is the same on every path tells no rows apart, and a column may.
        is_called_so: is_called_so && (key.is_none() || varies),
        varies,
        has_train_or_test: values().any(|value| is_training(value, None) || is_test(value)),
        is_called_split,
    })
}
