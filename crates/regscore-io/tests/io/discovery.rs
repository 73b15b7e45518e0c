//! Folders, globs and Hive keys.

use std::path::Path;

use arrow_array::RecordBatch;
use regscore_io::{Input, ReadOptions, Result, discover};
use tempfile::TempDir;

use crate::files::assert_error;
use crate::reading::{Outcome, read};
use crate::writers;

fn folder(files: &[&str]) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    for file in files {
        let path = folder.path().join(file);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, "y,own\n1,cell\n").unwrap();
    }
    folder
}

fn inputs(folder: &TempDir, paths: &[&str]) -> Result<Vec<Input>> {
    discover(&paths.iter().map(|path| folder.path().join(path)).collect::<Vec<_>>())
}

fn names(folder: &TempDir, paths: &[&str]) -> Vec<String> {
    let name = |input: &Input| Path::new(input.name()).strip_prefix(folder).unwrap().display().to_string();
    inputs(folder, paths).unwrap().iter().map(name).collect()
}

#[test]
fn markers_are_passed_over_however_a_folder_is_named() {
    let folder =
        folder(&["out/b.csv", "out/_k=1/a.csv", "out/_SUCCESS", "out/.b.csv.crc", "out/_temporary/c.csv"]);
    for paths in [&["out"][..], &["out/*"], &["out/**/*.csv"], &["out/_SUCCESS", "out/_k=1", "out/b.csv"]] {
        let mut found = names(&folder, paths);
        found.sort();
        assert_eq!(found, ["out/_k=1/a.csv", "out/b.csv"], "{paths:?}");
    }
    assert_eq!(names(&folder, &["out/_temporary/*"]), ["out/_temporary/c.csv"]);
}

#[test]
fn a_file_counts_once_under_any_name() {
    let folder = folder(&["a.csv", "run[1].csv"]);
    std::os::unix::fs::symlink("a.csv", folder.path().join("link.csv")).unwrap();
    assert_eq!(names(&folder, &["run[1].csv", "a.csv", "link.csv", "*.csv"]), ["run[1].csv", "a.csv"]);
}

#[test]
fn a_path_that_gives_nothing_is_refused() {
    let folder = folder(&["empty/_SUCCESS", "loop/a.csv"]);
    std::os::unix::fs::symlink(".", folder.path().join("loop/back")).unwrap();
    for (path, phrase) in [
        ("absent.csv", "no such file"),
        ("*.csv", "no file matches"),
        ("empty", "no data file"),
        ("loop", "leads back"),
    ] {
        assert!(inputs(&folder, &[path]).unwrap_err().to_string().contains(phrase), "{path}");
    }
}

#[test]
fn tables_with_dead_files_are_refused_by_name() {
    for (log, name) in
        [("_delta_log/0.json", "Delta"), (".hoodie/x", "Hudi"), ("metadata/v1.metadata.json", "Iceberg")]
    {
        let folder = folder(&[&format!("lake/table/{log}"), "lake/table/day=1/a.csv"]);
        for path in ["lake", "lake/table", "lake/table/day=1", "lake/table/*/*.csv"] {
            assert!(inputs(&folder, &[path]).unwrap_err().to_string().contains(name), "{name} by {path}");
        }
    }
}

#[test]
fn hive_keys_are_columns_that_give_way_to_the_files_own() {
    let folder = folder(&["w=2.5/city=S%C3%A3o%20Paulo/day=__HIVE_DEFAULT_PARTITION__/own=key/a.csv"]);
    let input = &inputs(&folder, &["w=2.5"]).unwrap()[0];
    let row = read(input, &ReadOptions::default(), &["y", "w"], &["city", "day", "own"]).rows.remove(0);
    assert_eq!(row.numbers, [Some(1.0), Some(2.5)]);
    assert_eq!(row.keys, [Some("São Paulo".into()), None, Some("cell".into())]);
}

#[test]
fn an_empty_part_needs_no_columns() {
    let no_rows = [RecordBatch::new_empty(arrow_schema::Schema::empty().into())];
    for bytes in [
        Vec::new(),
        b"\"\"\n".to_vec(),
        writers::gzip(b""),
        writers::arrow_file(&no_rows, Default::default()),
    ] {
        let folder = folder(&["out/part"]);
        std::fs::write(folder.path().join("out/part"), bytes).unwrap();
        let outcome =
            |path| read(&inputs(&folder, &[path]).unwrap()[0], &ReadOptions::default(), &["y"], &[]);
        assert_eq!(outcome("out"), Outcome::default());
        assert_error(&outcome("out/part"), "out/part: ");
    }
}
