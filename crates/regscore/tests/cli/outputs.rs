//! Standard streams and output files.

use std::fs::File;

use crate::sandbox::{HOUSES, Ran, Sandbox};

#[test]
fn the_result_and_the_timing_go_to_different_streams() {
    let sandbox = Sandbox::of(HOUSES);
    let (usual, quiet) = (sandbox.run("a.csv"), sandbox.run("a.csv -q"));
    assert!(usual.stderr.starts_with("Read 4 rows in "), "{}", usual.stderr);
    assert!(!usual.stdout.contains('\x1b'));
    assert_eq!((quiet.stdout, &*quiet.stderr), (usual.stdout, ""));
}

#[test]
fn standard_input_reads_as_a_file_does() {
    let sandbox = Sandbox::of(HOUSES);
    for line in ["cat a.csv | \"$REGSCORE\" - -", "\"$REGSCORE\" a.csv - < a.csv"] {
        assert_eq!(sandbox.shell(line).stdout, sandbox.run("a.csv").stdout, "{line}");
    }
}

#[test]
fn a_closed_pipe_is_quiet_and_keeps_the_status() {
    let sandbox = Sandbox::of(HOUSES);
    for (arguments, status) in [
        ("a.csv -q", 0),
        ("a.csv -q --format json", 0),
        ("a.csv -q --require mae<1", 1),
        ("man", 0),
        ("completions zsh", 0),
    ] {
        let (_, writer) = std::io::pipe().unwrap();
        let ran: Ran = sandbox.command(arguments).stdout(writer).output().unwrap().into();
        assert_eq!(
            (ran.status, ran.stderr.is_empty()),
            (Some(status), status == 0),
            "{arguments}: {}",
            ran.stderr
        );
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_full_disk_is_an_error() {
    let sandbox = Sandbox::of(HOUSES);
    let ran: Ran =
        sandbox.command("a.csv").stdout(File::create("/dev/full").unwrap()).output().unwrap().into();
    ran.assert_refused(&["standard output", "no space left"]);
    sandbox.refuses("a.csv --html a.html --save /dev/full", &["/dev/full", "no space left"]);
    assert_eq!(sandbox.listing(), ["a.csv"]);
}

#[test]
fn an_output_may_not_be_an_input_under_any_name() {
    let sandbox = Sandbox::with(&[("a.csv", HOUSES), ("b.csv", HOUSES)]);
    std::os::unix::fs::symlink("a.csv", sandbox.path("link")).unwrap();
    for arguments in [
        "a.csv --html a.csv",
        "*.csv --save ./link",
        "b.csv --labels a.csv --on actual --save a.csv",
        "- --html a.csv",
    ] {
        let ran: Ran = sandbox
            .command(arguments)
            .stdin(File::open(sandbox.path("a.csv")).unwrap())
            .output()
            .unwrap()
            .into();
        ran.assert_refused(&["this is an input"]);
    }
    assert_eq!(sandbox.read("a.csv"), HOUSES.as_bytes());
}

#[test]
fn an_unfit_path_is_refused_before_the_rows_are_read() {
    let sandbox = Sandbox::of("y_true,y_pred\n1,oops\n");
    sandbox.refuses("a.csv --html absent/a.html", &["absent/a.html: it can't be written"]);
    sandbox.refuses("a.csv --save .", &["this is a folder"]);
    sandbox.refuses("a.csv --html out --save ./out", &["the same file"]);
}

#[test]
fn only_a_run_that_succeeds_replaces_a_file() {
    let sandbox =
        Sandbox::with(&[("a.csv", HOUSES), ("bad.csv", "y_true,y_pred\n1,\n"), ("old.html", "earlier")]);
    std::os::unix::fs::symlink("old.html", sandbox.path("link.html")).unwrap();
    sandbox.refuses("bad.csv --html link.html", &["bad.csv"]);
    assert_eq!(sandbox.read("old.html"), b"earlier");
    sandbox.report("a.csv --html link.html");
    assert!(sandbox.read("old.html").trim_ascii_end().ends_with(b"</html>"));
    assert_eq!(sandbox.listing(), ["a.csv", "bad.csv", "link.html", "old.html"]);
}

#[test]
fn completions_and_the_manual_know_the_options_of_subcommands() {
    let sandbox = Sandbox::with(&[]);
    for arguments in ["completions bash", "completions zsh", "completions fish", "man"] {
        let text = sandbox.run(arguments).stdout.replace("\\-", "-");
        assert!(
            ["skip-unmatched", "allow-repeats", "file-format"].iter().all(|option| text.contains(option)),
            "{arguments}"
        );
    }
}

#[test]
fn an_interrupt_leaves_no_unfinished_file() {
    let sandbox = Sandbox::of(HOUSES);
    // Nothing reads the pipe, so the run waits there with its page written and not yet in place.
    assert_eq!(sandbox.shell("mkfifo state").status, Some(0));
    let mut run = sandbox.command("a.csv --html page.html --save state").spawn().unwrap();
    let is_written = |name: &String| sandbox.path(name).metadata().is_ok_and(|found| found.len() > 1000);
    while !sandbox.listing().iter().any(is_written) {
        assert!(run.try_wait().unwrap().is_none());
        std::thread::sleep(std::time::Duration::from_millis(5));
    }
    sandbox.shell(&format!("kill -INT {}", run.id()));
    assert_eq!(run.wait().unwrap().code(), Some(130));
    assert_eq!(sandbox.listing(), ["a.csv", "state"]);
}

#[test]
fn the_short_help_fits_a_screen_and_names_only_real_options() {
    let sandbox = Sandbox::with(&[]);
    let (short, long) = (sandbox.run("-h").stdout, sandbox.run("--help").stdout);
    assert!(short.lines().count() < 24 && short.lines().all(|line| line.len() < 80), "{short}");
    let flags: Vec<_> = short.split_whitespace().filter(|word| word.starts_with('-')).collect();
    assert!(flags.len() > 10 && flags.iter().all(|flag| long.contains(flag)), "{flags:?}");
    assert_eq!(sandbox.run("").stderr, short);
}
