//! Inputs that change under a run.

use std::fs::{File, OpenOptions};
use std::io::Write;
use std::process::{Command, Stdio};
use std::time::SystemTime;

use crate::sandbox::{Ran, Sandbox};

/// Calls `change` once `a.csv` is open and mapped, and before its rows are read. The labels come
/// through a named pipe, which the run opens at just that point, and waits for.
fn run_while(change: impl FnOnce(&File)) -> Ran {
    let rows: String = (0..2000).map(|id| format!("{id},1,{}\n", "x".repeat(400))).collect();
    let sandbox = Sandbox::of(&format!("id,pred,note\n{rows}"));
    assert!(Command::new("mkfifo").arg(sandbox.path("labels")).status().unwrap().success());
    let mut command = sandbox.command("a.csv --labels labels --on id --skip-unmatched --save a.state");
    let run = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let open = |name| OpenOptions::new().write(true).open(sandbox.path(name)).unwrap();
    let mut labels = open("labels");
    change(&open("a.csv"));
    labels.write_all(b"id,y\n0,1\n").unwrap();
    drop(labels);
    let ran: Ran = run.wait_with_output().unwrap().into();
    assert_eq!(sandbox.path("a.state").exists(), ran.status == Some(0));
    ran
}

#[test]
fn an_input_left_alone_is_scored() {
    assert_eq!(run_while(|_| {}).status, Some(0));
}

#[test]
fn an_input_that_is_cut_gives_no_result() {
    run_while(|file| file.set_len(5000).unwrap()).assert_refused(&["a.csv", "during the run"]);
}

#[test]
fn an_input_that_is_rewritten_gives_no_result() {
    let rewrite = |mut file: &File| {
        file.write_all(b"id,pred,note\n0,2").unwrap();
        // Some file systems keep time too coarsely for a test this quick.
        file.set_modified(SystemTime::UNIX_EPOCH).unwrap();
    };
    run_while(rewrite).assert_refused(&["a.csv: the file changed during the run"]);
}
