//! What to call each input, as a value of the column `file` and as a model.

use std::collections::HashSet;
use std::ops::Range;

use regscore_core::sets::SET_WORDS;

use super::names::{is_among, words};
use super::set_paths::shared_ends;

/// Each path, less what all share at either end, in whole words. One path alone keeps its file's stem.
pub(super) fn file_keys(paths: &[&str]) -> Vec<String> {
    if let [only] = paths {
        let name = only.rsplit('/').next().unwrap_or_default();
        return vec![name.rsplit_once('.').map_or(name, |(stem, _)| stem).into()];
    }
    let spans: Vec<_> = paths.iter().map(|path| word_spans(path)).collect();
    let words: Vec<Vec<_>> = paths
        .iter()
        .zip(&spans)
        .map(|(path, spans)| spans.iter().map(|span| &path[span.clone()]).collect())
        .collect();
    let (mut start, end) = shared_ends(&words);
    // Beside `run_v2.csv`, nothing would be left of `run.csv`.
    if words.iter().any(|words| words.len() == start + end) {
        start = start.saturating_sub(1);
    }
    let key = |(path, spans): (&&str, &Vec<Range<usize>>)| match &spans[start..spans.len() - end] {
        [] => path.to_string(),
        kept => path[kept[0].start..kept[kept.len() - 1].end].to_string(),
    };
    let keys: Vec<_> = paths.iter().zip(&spans).map(key).collect();
    let are_distinct = keys.iter().collect::<HashSet<_>>().len() == keys.len();
    if are_distinct { keys } else { paths.iter().map(ToString::to_string).collect() }
}

/// As [`file_keys`], where one model may have a file for each set, or a folder of parts.
pub(crate) fn model_names(paths: &[&str], has_sets: bool) -> Vec<String> {
    let folder_of = |path: &'_ str| path.rfind('/').unwrap_or(0);
    let has_folders = paths.iter().any(|path| path[..folder_of(path)] != paths[0][..folder_of(paths[0])]);
    let stem = |path: &&str| {
        let (folder, file) = path.split_at(folder_of(path));
        let path = if has_folders && !folder.is_empty() && is_part(file) { folder } else { path };
        if has_sets { without_set_words(path) } else { path.to_string() }
    };
    let stems: Vec<_> = paths.iter().map(stem).collect();
    let mut distinct: Vec<_> = stems.iter().map(String::as_str).collect();
    distinct.sort_unstable();
    distinct.dedup();
    let names = file_keys(&distinct);
    stems.iter().map(|stem| names[distinct.partition_point(|other| *other < &**stem)].clone()).collect()
}

/// `part-00003-….parquet`, `data_0.csv` or `7.parquet`.
fn is_part(file: &str) -> bool {
    let is_number = |word: &String| word.bytes().all(|byte| byte.is_ascii_digit());
    match &words(file)[..] {
        [first, second, ..] if is_among(first, "part data chunk shard") => is_number(second),
        [first, ..] => is_number(first),
        [] => false,
    }
}

/// Each goes with the mark before it, or else the one after.
fn without_set_words(path: &str) -> String {
    let mut kept = path.to_string();
    for span in word_spans(path).into_iter().rev() {
        if SET_WORDS.iter().any(|word| word.eq_ignore_ascii_case(&path[span.clone()])) {
            let marks = ['_', '-', '.', ' ', '/'];
            let has_mark_before = kept[..span.start].ends_with(&marks[..4]);
            let has_mark_after = !has_mark_before && kept[span.end..].starts_with(marks);
            kept.replace_range(
                span.start - usize::from(has_mark_before)..span.end + usize::from(has_mark_after),
                "",
            );
        }
    }
    kept
}

/// Runs of letters and digits. A point or a hyphen between digits is part of one, as in `0.5` and a date.
fn word_spans(path: &str) -> Vec<Range<usize>> {
    let is_digit_at = |at: usize| path.as_bytes().get(at).is_some_and(u8::is_ascii_digit);
    let mut spans: Vec<Range<usize>> = Vec::new();
    for (at, symbol) in path.char_indices() {
        if symbol.is_alphanumeric()
            || (matches!(symbol, '.' | '-') && is_digit_at(at.wrapping_sub(1)) && is_digit_at(at + 1))
        {
            match spans.last_mut() {
                Some(span) if span.end == at => span.end += symbol.len_utf8(),
                _ => spans.push(at..at + symbol.len_utf8()),
            }
        }
    }
    spans
}
