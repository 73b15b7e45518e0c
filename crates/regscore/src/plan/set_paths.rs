//! The sets that paths name. Only the part of the paths that differs counts.

use std::collections::HashMap;

use regscore_core::sets::{SET_WORDS, is_set_word};

use super::names::words;

/// The set words of each path.
pub(crate) struct PathSets(pub Vec<Vec<&'static str>>);

/// One word of a path, or a whole `key=value` folder, whose words are not taken one by one:
/// `city=Val Verde` names no set.
fn tokens(path: &str) -> Vec<String> {
    // Without the `/dev` of pipes and shared memory.
    let path = path.strip_prefix("/dev/").unwrap_or(path);
    let (folders, file) = path.rsplit_once('/').unwrap_or(("", path));
    let of_folder =
        |folder: &str| if folder.contains('=') { vec![folder.to_lowercase()] } else { words(folder) };
    folders.split('/').flat_map(of_folder).chain(words(file)).collect()
}

/// Each way to read a token as a set word with something before and after it.
fn templates(token: &str) -> impl Iterator<Item = ((&str, &str), &'static str)> {
    SET_WORDS.into_iter().flat_map(move |word| {
        token.match_indices(word).map(move |(at, _)| ((&token[..at], &token[at + word.len()..]), word))
    })
}

/// How many items all lists share at their starts, and then at their ends.
pub(super) fn shared_ends<T: PartialEq>(lists: &[Vec<T>]) -> (usize, usize) {
    let Some(first) = lists.first() else { return (0, 0) };
    let start = lists
        .iter()
        .map(|list| list.iter().zip(first).take_while(|(a, b)| a == b).count())
        .min()
        .unwrap_or(0);
    let from_end = |list: &Vec<T>| {
        list[start..].iter().rev().zip(first[start..].iter().rev()).take_while(|(a, b)| a == b).count()
    };
    (start, lists.iter().map(from_end).min().unwrap_or(0))
}

/// A set word counts where it is a whole word, and where two tokens are the same but for it, as
/// `ytrain` and `ytest` are. So `latest` and `contest` name none.
pub(crate) fn sets_in_paths<'a>(paths: impl IntoIterator<Item = &'a str>) -> PathSets {
    let paths: Vec<_> = paths.into_iter().collect();
    // Thousands of parts seldom have any, and this is much quicker than taking their paths apart.
    let text = paths.join("/").to_lowercase();
    if !SET_WORDS.iter().any(|word| text.contains(word)) {
        return PathSets(vec![Vec::new(); paths.len()]);
    }
    let paths: Vec<_> = paths.into_iter().map(tokens).collect();
    let (start, end) = shared_ends(&paths);
    let differing = || paths.iter().map(|path| &path[start..path.len() - end]);

    let mut fillers: HashMap<_, Vec<_>> = HashMap::new();
    for (template, word) in differing().flatten().flat_map(|token| templates(token)) {
        let known = fillers.entry(template).or_default();
        if !known.contains(&word) {
            known.push(word);
        }
    }
    let set_of = |token: &String| {
        let counts = |(template, _): &((&str, &str), _)| *template == ("", "") || fillers[template].len() > 1;
        templates(token).filter(counts).map(|(_, word)| word).max_by_key(|word| word.len())
    };
    let mut sets: Vec<Vec<_>> = differing().map(|path| path.iter().filter_map(set_of).collect()).collect();
    sets.iter_mut().for_each(Vec::dedup);
    PathSets(sets)
}

/// With no other path to compare it to, only the usual compounds count: `ytrain`, `trainset`.
fn lone_set_word(word: &str) -> Option<String> {
    let word = word.to_lowercase();
    let stem = word.strip_prefix(['x', 'y']).unwrap_or(&word);
    let stem = ["set", "data"].iter().find_map(|ending| stem.strip_suffix(ending)).unwrap_or(stem);
    is_set_word(stem).then(|| stem.into())
}

/// The set words of one path by itself: those of its file's name or, for a part, of its folder's.
pub(super) fn sets_of_lone_path(path: &str, is_part: bool) -> Vec<String> {
    let mut names = path.rsplit('/');
    let mut sets: Vec<_> =
        words(names.next().unwrap_or(path)).iter().filter_map(|word| lone_set_word(word)).collect();
    if sets.is_empty() && is_part {
        sets.extend(names.find(|folder| !folder.contains('=')).and_then(lone_set_word));
    }
    sets
}
