//! The command line.

mod args;
mod bench;
mod flags;
mod interrupt;
mod process;
mod progress;
pub mod sample;
mod streams;

use std::ffi::OsString;
use std::io::Write;
use std::path::Path;
use std::time::Instant;

use anstyle::{AnsiColor, Style};
use clap::{ArgMatches, FromArgMatches};
use regscore_core::options::Job;
use regscore_core::{Opt, say};
use regscore_io::{Error, Result, catch_bugs};

use args::{OutputArgs, PATHS, ReportFormat};
use bench::BenchArgs;
use flags::Flags;
pub use process::ExitingAllocator;
use streams::{print, tell};

use crate::builders::{Evaluation, Merge};
use crate::jobs::{self, Outcome};
use crate::output::{self, printable};

const GATE_FAILED: u8 = 1;
const COULD_NOT_RUN: u8 = 2;

/// Runs the command and gives its exit status. The first argument is the program's name. It takes
/// over the process's signals, so it is for a program that does nothing else.
pub fn run(arguments: impl IntoIterator<Item = OsString>) -> u8 {
    let arguments: Vec<_> = arguments.into_iter().collect();
    let matches = match args::command().try_get_matches_from(&arguments) {
        Ok(matches) => matches,
        Err(_) if arguments.len() == 1 => {
            tell(args::SHORT_HELP);
            return COULD_NOT_RUN;
        }
        Err(_) if arguments[1] == "-h" => {
            _ = print(|out| out.write_all(args::SHORT_HELP.as_bytes()));
            return 0;
        }
        Err(usage) => {
            _ = usage.print();
            return if usage.use_stderr() { COULD_NOT_RUN } else { 0 };
        }
    };
    let flags = Box::leak(Box::new(Flags(
        arguments.iter().skip(1).map(|word| word.to_string_lossy().into()).collect(),
    )));
    catch_bugs(|| dispatch(&matches, flags)).unwrap_or_else(|error| {
        let mut text = format!("{} {}\n", red("error:"), printable(&error.headline(flags)));
        text.extend(error.hints(flags).iter().map(|hint| format!("  {}\n", printable(hint))));
        tell(&text);
        COULD_NOT_RUN
    })
}

fn dispatch(matches: &ArgMatches, flags: &'static Flags) -> Result<u8> {
    match matches.subcommand() {
        None => score(matches, flags),
        Some(("merge", matches)) => {
            let merge = args::values(matches, PATHS).fold(Merge::new().spelling(flags), Merge::state);
            let merge = options(matches, Job::Merge)
                .fold(merge, |merge, (option, value)| merge.option(option, value));
            present(merge.run()?, &parsed(matches), None)
        }
        Some(("bench", matches)) => {
            bench::run(&parsed::<BenchArgs>(matches), evaluation(matches, Job::Bench, flags)).map(|()| 0)
        }
        Some(("sandbox", matches)) => args::values(matches, PATHS)
            .fold(evaluation(matches, Job::Sandbox, flags), Evaluation::input)
            .sandbox()
            .map(|()| 0),
        Some(("completions", matches)) => {
            let shell: clap_complete::Shell = *matches.get_one("shell").expect("the shell is required");
            // The generator panics if a write fails.
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut args::command(), "regscore", &mut script);
            print(|out| out.write_all(&script)).map(|()| 0)
        }
        Some(_) => print(|out| args::write_man_page(out)).map(|()| 0),
    }
}

fn parsed<T: FromArgMatches>(matches: &ArgMatches) -> T {
    T::from_arg_matches(matches).expect("the command was built with these arguments")
}

/// Where one of them writes a file, an interrupt from now on removes what is unfinished.
fn options(matches: &ArgMatches, job: Job) -> impl Iterator<Item = (Opt, OsString)> {
    let given = args::given(matches, job);
    if given.iter().any(|(option, _)| matches!(option, Opt::Html | Opt::Save)) {
        interrupt::on_interrupt(jobs::remove_unfinished);
    }
    given.into_iter()
}

fn evaluation(matches: &ArgMatches, job: Job, flags: &'static Flags) -> Evaluation {
    let evaluation = Evaluation::new().spelling(flags).mapping(process::mapping());
    options(matches, job).fold(evaluation, |evaluation, (option, value)| evaluation.option(option, value))
}

fn score(matches: &ArgMatches, flags: &'static Flags) -> Result<u8> {
    let started = Instant::now();
    if let Some(first) = args::values(matches, PATHS).next()
        && (first == "merge" || first == "bench" || first == "sandbox")
        && !Path::new(&first).exists()
    {
        return Err(Error::new(format!("{} must come before any option", first.display())));
    }
    let after_explain = flags.0.iter().skip_while(|word| *word != "--explain").nth(1);
    if let Some(word) =
        after_explain.filter(|word| !word.contains(['-', '/', '.', '*']) && !Path::new(word).exists())
    {
        return Err(Error::new(format!("there is no file {word:?}")).hint(say!(
            "To search that column, write ",
            Opt::Explain.with_text(word),
            "."
        )));
    }
    let evaluation =
        args::values(matches, PATHS).fold(evaluation(matches, Job::Score, flags), Evaluation::input);
    let output: OutputArgs = parsed(matches);
    let outcome = evaluation.run_observed(&progress::Progress::new(output.quiet, output.verbose))?;
    let closing = progress::closing_line(outcome.rows_read, outcome.bytes_read, started.elapsed());
    present(outcome, &output, (!output.quiet).then_some(closing))
}

fn present(outcome: Outcome, args: &OutputArgs, closing: Option<String>) -> Result<u8> {
    let report = &outcome.report;
    print(|out| match args.format {
        ReportFormat::Table
            if anstream::AutoStream::choice(&std::io::stdout()) == anstream::ColorChoice::Never =>
        {
            write!(out, "{}", anstream::adapter::strip_str(&output::table(report)))
        }
        ReportFormat::Table => out.write_all(output::table(report).as_bytes()),
        ReportFormat::Json => output::write_json(report, out),
        ReportFormat::Csv => output::write_csv(report, out),
        ReportFormat::Markdown => out.write_all(output::markdown(report).as_bytes()),
    })?;
    let mut text = String::new();
    // The table says all this itself; another format may be going to a file that nobody reads.
    if args.format != ReportFormat::Table {
        for note in report.notes.iter().filter(|note| note.kind.is_warning()) {
            text += &format!("warning: {}\n", printable(&note.message));
        }
    }
    for gate in report.gates.iter().filter(|gate| !gate.held) {
        text += &format!("{} {}\n", red("gate failed:"), printable(&gate.to_string()));
    }
    text.extend(closing);
    tell(&text);
    let status = if report.gates_held() { 0 } else { GATE_FAILED };
    // The process is about to end, and freeing millions of segments one by one takes time.
    std::mem::forget(outcome);
    Ok(status)
}

fn red(text: &str) -> String {
    let style = Style::new().bold().fg_color(Some(AnsiColor::Red.into()));
    format!("{style}{text}{style:#}")
}
