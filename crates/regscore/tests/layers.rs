//! No two modules of a crate import each other, directly or through others.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

/// The text of a file, or of every file under a folder, without comments.
fn code(path: &Path) -> String {
    match path.read_dir() {
        Ok(entries) => entries.map(|entry| code(&entry.unwrap().path())).collect(),
        Err(_) => std::fs::read_to_string(path)
            .unwrap()
            .lines()
            .filter(|line| !line.trim().starts_with("//"))
            .collect::<Vec<_>>()
            .join("\n"),
    }
}

/// The names that follow each `prefix`: the one, or each in its braces.
fn names_after<'a>(code: &'a str, prefix: &'a str) -> impl Iterator<Item = &'a str> {
    let name = |text: &'a str| {
        text.trim_start().split(|symbol: char| !symbol.is_alphanumeric() && symbol != '_').next().unwrap()
    };
    code.split(prefix).skip(1).flat_map(move |rest| match rest.strip_prefix('{') {
        Some(list) => list.split('}').next().unwrap().split(',').map(name).collect(),
        None => vec![name(rest)],
    })
}

/// Each top module, and those that it imports from, also by way of what the root exports.
fn imports(source: &Path) -> BTreeMap<String, BTreeSet<String>> {
    let paths = source.read_dir().unwrap().map(|entry| entry.unwrap().path());
    let mut modules: BTreeMap<_, _> =
        paths.map(|path| (path.file_stem().unwrap().to_str().unwrap().to_string(), code(&path))).collect();
    let root = modules.remove("lib").unwrap();
    let home = |name: &str| {
        modules.keys().find(|module| {
            *module == name || names_after(&root, &format!("use {module}::")).any(|exported| exported == name)
        })
    };
    let of_module = |module: &String, code| {
        names_after(code, "crate::").filter_map(home).filter(|other| *other != module).cloned().collect()
    };
    modules.iter().map(|(module, code)| (module.clone(), of_module(module, code))).collect()
}

#[test]
fn modules_form_no_circle() {
    for name in ["regscore-core", "regscore-io", "regscore", "regscore-python"] {
        let mut left = imports(&Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(name).join("src"));
        assert!(left.values().any(|imported| !imported.is_empty()));
        // What imports nothing that is left, or is imported by nothing, is in no circle.
        for _ in 0..left.len() {
            let before = left.clone();
            left.retain(|module, imported| {
                imported.iter().any(|other| before.contains_key(other))
                    && before.values().any(|others| others.contains(module))
            });
        }
        assert!(left.is_empty(), "in {name}: {left:?}");
    }
}
