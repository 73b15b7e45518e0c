//! `regscore bench`, on too few rows to time.

use serde_json::{Value, json};

use crate::sandbox::{HOUSES, Ran, Sandbox, pick};

#[test]
fn a_generated_file_is_removed_afterwards() {
    let sandbox = Sandbox::with(&[]);
    let mut command = sandbox.command("bench --rows 1e3 --runs 1 -j 2 --format json");
    let ran: Ran = command.env("TMPDIR", sandbox.path("")).output().unwrap().into();
    let benchmark: Value = serde_json::from_str(&ran.stdout).unwrap();
    assert_eq!(
        (&benchmark["rows"], pick(&benchmark["results"], "threads")),
        (&json!(1000), json!([[1], [2]]))
    );
    assert_eq!(sandbox.listing(), [""; 0]);
}

#[test]
fn a_kept_file_can_be_scored_and_is_never_overwritten() {
    let (sandbox, names) = (Sandbox::with(&[]), ["a.arrow", "a.csv", "a.jsonl", "a.parquet"]);
    for name in names {
        let bench = format!("bench --rows 100 --runs 1 -j 1 --keep {name}");
        assert_eq!(sandbox.run(&bench).status, Some(0));
        assert_eq!(sandbox.results(name, "rows"), json!([[100]]));
        sandbox.refuses(&bench, &["exists already"]);
    }
    assert_eq!(sandbox.listing(), names);
}

#[test]
fn a_given_file_is_measured_and_a_pipe_is_not() {
    let sandbox = Sandbox::of(HOUSES);
    assert!(sandbox.run("bench a.csv --runs 1").stdout.starts_with("a.csv: 4 rows"));
    sandbox.refuses("bench -", &["needs a file"]);
}
