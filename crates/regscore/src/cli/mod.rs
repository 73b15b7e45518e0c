//! The command line.

mod args;
mod bench;
mod interrupt;
mod progress;
pub mod sample;

use std::ffi::OsString;
use std::io::{BufWriter, ErrorKind, Write};
use std::time::Instant;

use anstyle::{AnsiColor, Style};
use clap::{CommandFactory, Parser};
use regscore_io::Mapping;

use args::{Args, Command, Format, ReportArgs};

use crate::output::{self, printable};
use crate::{Error, Outcome, Result};

const GATE_FAILED: u8 = 1;
const COULD_NOT_RUN: u8 = 2;

/// Runs the command and gives its exit status. The first argument is the program's name.
pub fn run(arguments: impl IntoIterator<Item = OsString>, mapping: Option<Mapping>) -> u8 {
    let args = match Args::try_parse_from(arguments) {
        Ok(args) => args,
        Err(usage) => {
            _ = usage.print();
            return if usage.use_stderr() { COULD_NOT_RUN } else { 0 };
        }
    };
    dispatch(args, mapping).unwrap_or_else(|error| {
        let mut text = format!("{} {}\n", red("error:"), printable(&error.headline()));
        text.extend(error.hints().iter().map(|hint| format!("  {}\n", printable(hint))));
        tell(&text);
        COULD_NOT_RUN
    })
}

fn dispatch(args: Args, mapping: Option<Mapping>) -> Result<u8> {
    let started = Instant::now();
    match args.command {
        None => {
            let (data, options) = args.score.resolve(mapping)?;
            let progress = progress::Progress::new(args.report.quiet);
            let outcome = crate::evaluate(data, &options, &args.report.finish(), &progress);
            drop(progress);
            let outcome = outcome?;
            let closing = progress::closing_line(outcome.rows_read, outcome.bytes_read, started.elapsed());
            present(outcome, &args.report, Some(closing))
        }
        Some(Command::Merge(merge)) => {
            let outcome = crate::merge(
                &merge.states,
                merge.allow_repeats,
                merge.train_value.as_deref(),
                &merge.report.finish(),
            )?;
            present(outcome, &merge.report, None)
        }
        Some(Command::Bench(bench)) => bench::run(&bench, mapping).map(|()| 0),
        Some(Command::Completions { shell }) => print(|out| {
            // The generator panics if a write fails.
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Args::command(), "regscore", &mut script);
            out.write_all(&script)
        })
        .map(|()| 0),
        Some(Command::Man) => print(|out| args::write_man_page(out)).map(|()| 0),
    }
}

fn present(outcome: Outcome, args: &ReportArgs, closing: Option<String>) -> Result<u8> {
    let report = &outcome.report;
    print(|out| match args.format {
        Format::Table if anstream::AutoStream::choice(&std::io::stdout()) == anstream::ColorChoice::Never => {
            write!(out, "{}", anstream::adapter::strip_str(&output::table(report)))
        }
        Format::Table => out.write_all(output::table(report).as_bytes()),
        Format::Json => output::write_json(report, out),
        Format::Csv => output::write_csv(report, out),
        Format::Markdown => out.write_all(output::markdown(report).as_bytes()),
    })?;
    let mut text = String::new();
    // The table says all this itself; another format may be going to a file that nobody reads.
    if args.format != Format::Table {
        for note in report.notes.iter().filter(|note| note.kind.is_warning()) {
            text += &format!("warning: {}\n", printable(&note.message));
        }
    }
    for gate in report.gates.iter().filter(|gate| !gate.held) {
        text += &format!("{} {}\n", red("gate failed:"), printable(&gate.to_string()));
    }
    text.extend(closing.filter(|_| !args.quiet));
    tell(&text);
    let status = if report.gates_held() { 0 } else { GATE_FAILED };
    // The process is about to end, and freeing millions of segments one by one takes time.
    std::mem::forget(outcome);
    Ok(status)
}

/// Writes to standard output. A reader that has gone away is no error.
fn print(write: impl FnOnce(&mut BufWriter<std::io::StdoutLock<'_>>) -> std::io::Result<()>) -> Result<()> {
    // A larger pipe lets a long report be written while its reader is busy. It is no error if this is not one.
    #[cfg(target_os = "linux")]
    let _ = rustix::pipe::fcntl_setpipe_size(std::io::stdout(), 1 << 20);
    let mut out = BufWriter::with_capacity(1 << 16, std::io::stdout().lock());
    match write(&mut out).and_then(|()| out.flush()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => {
            Err(Error::writing(&error).in_file("standard output"))
        }
        _ => Ok(()),
    }
}

/// Writes to standard error, which has nowhere to report its own failure.
fn tell(text: &str) {
    _ = anstream::stderr().write_all(text.as_bytes());
}

fn red(text: &str) -> String {
    let style = Style::new().bold().fg_color(Some(AnsiColor::Red.into()));
    format!("{style}{text}{style:#}")
}
