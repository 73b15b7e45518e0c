//! The command's arguments. Those that every front end has come from the table of [`Opt`].

use std::ffi::OsString;
use std::io::Write;

use clap::builder::ValueParser;
use clap::{Arg, ArgAction, ArgGroup, ArgMatches, Args, Command, ValueEnum, ValueHint, value_parser};
use regscore_core::Opt;
use regscore_core::gates::Gate;
use regscore_core::metrics::{Family, OPTIONAL_METRICS};
use regscore_core::options::{Job, Takes};

use super::bench::BenchArgs;
use super::flags::long_name;

/// All that `-h` prints, on one screen.
pub(super) const SHORT_HELP: &str = "\
Scores regression predictions in Parquet, Arrow, CSV and other files.

  How good is it?     regscore test.parquet
  Does it overfit?    regscore --train train.parquet --test test.parquet
  Which model wins?   regscore test.parquet -p old -p new
  Where does it fail? regscore test.parquet --explain

  -y, --actual COL       The actual values, if not y_true, actual or the like
  -p, --predicted COL    The predictions; repeat it to compare models
  -w, --weight COL       Sample weights
      --labels PATH      Take the actuals from this file, matched by --on COL
      --where CONDITION  Score only these rows: 'km>=20'
      --by COL           Score each value of this column, or of 'month(COL)'
      --worst N          List the N largest errors
  -m, --metric NAME      Another metric: smape, rmsle, spearman, pinball:0.9
      --require EXPR     Exit with 1 unless this holds: 'rmse<=600'
      --html PATH        Also write a page with plots
      --format FORMAT    Print table, json, csv or markdown

regscore --help has every option, and the commands merge, bench and sandbox.
";

const EXAMPLES: &str = "\
Examples:
  regscore predictions.parquet
  regscore --train train.parquet --test test.parquet --html report.html
  regscore predictions.csv -y price -p old -p new --split part
  regscore models/*.csv --model file --on id --rank mae
  regscore new.parquet --baseline last.state --require 'mae<=baseline+2%'
  regscore test.parquet --explain
  regscore test.parquet --by region --worst 10 --show id
  regscore test.parquet --where 'km>=20' --by 'month(day)' -p 'expm1(pred)'
  regscore submission.csv --labels solution.csv --on id -m rmsle
  regscore test.parquet --require 'rmse<=600' --fail-on bias
  regscore today.parquet --save today.state && regscore merge *.state

A COL is a name, file, a - b, bins(c, 10, 100), or one of exp, expm1, exp10,
log, log1p, year, quarter, month, week, day, weekday and hour of a column.

Exit status: 0 if it ran and every gate held, 1 if a gate failed, 2 if it
could not run.";

/// The id of the arguments that follow no option.
pub(super) const PATHS: &str = "paths";

/// What only the command line has.
#[derive(Args)]
pub(super) struct OutputArgs {
    /// What to print
    #[arg(long, value_enum, default_value_t = ReportFormat::Table, help_heading = "Output")]
    pub format: ReportFormat,
    /// No progress bar, and no closing line of throughput
    #[arg(short, long, help_heading = "Output")]
    pub quiet: bool,
    /// Tell what was found out: formats, headers, columns and sets
    #[arg(short, long, help_heading = "Output")]
    pub verbose: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub(super) enum ReportFormat {
    Table,
    Json,
    Csv,
    Markdown,
}

pub(super) fn command() -> Command {
    let paths = |name| {
        Arg::new(PATHS)
            .value_name(name)
            .value_parser(ValueParser::os_string())
            .value_hint(ValueHint::AnyPath)
            .action(ArgAction::Append)
    };
    let options = |job| Opt::of(job).map(argument);
    let sets = [Opt::Train, Opt::Valid, Opt::Test].map(Opt::name);
    let merge = Command::new("merge")
        .arg(
            paths("STATE")
                .required(true)
                .help("Files written by --save; also folders of them, or quoted globs"),
        )
        .args(options(Job::Merge));
    let sandbox = Command::new("sandbox")
        .arg(paths("PATH").help("Predictions to take a few rows from"))
        .args(options(Job::Sandbox))
        .mut_arg(Opt::Html.name(), |html| html.required(true).help("The page to write"));
    let shell = Arg::new("shell")
        .value_name("SHELL")
        .required(true)
        .value_parser(value_parser!(clap_complete::Shell));
    let score = Command::new("regscore")
        .arg(
            paths("PATH")
                .conflicts_with_all(sets)
                .help("Files, folders, quoted globs, URLs, or - for standard input"),
        )
        .args(options(Job::Score))
        .group(ArgGroup::new("data").arg(PATHS).args(sets).required(true).multiple(true));
    OutputArgs::augment_args(score)
        .about("Scores regression predictions, sets train beside test, and explains the result")
        .version(env!("CARGO_PKG_VERSION"))
        .override_usage("regscore [OPTIONS] PATH...\n       regscore [OPTIONS] --train PATH... --test PATH...\n       regscore <COMMAND>")
        .after_help(EXAMPLES)
        .max_term_width(100)
        .args_conflicts_with_subcommands(true)
        .subcommand_negates_reqs(true)
        .disable_help_subcommand(true)
        .subcommand(OutputArgs::augment_args(merge).about("Report on saved states, without their data"))
        .subcommand(BenchArgs::augment_args(Command::new("bench")).args(options(Job::Bench)).about("Measure throughput on this machine"))
        .subcommand(sandbox.about("Write a page for learning what the metrics mean, with points to drag"))
        .subcommand(Command::new("completions").arg(shell).about("Print a completion script for a shell"))
        .subcommand(Command::new("man").about("Print the manual page"))
}

fn argument(option: Opt) -> Arg {
    let declared = option.declaration();
    let choices = match option {
        Opt::Metric => OPTIONAL_METRICS.iter().map(Family::usage).collect(),
        Opt::FailOn => Gate::fail_on_kinds().map(String::from).collect(),
        _ => Vec::new(),
    };
    let argument = Arg::new(declared.name)
        .long(long_name(option))
        .short(declared.letter)
        .help_heading((declared.heading != "Options").then_some(declared.heading))
        .help(if choices.is_empty() {
            declared.help.into()
        } else {
            format!("{}: {}", declared.help, choices.join(", "))
        });
    let (value, action) = match declared.takes {
        Takes::Nothing => return argument.action(ArgAction::SetTrue),
        Takes::One(value) => (value, ArgAction::Set),
        Takes::Many(value) | Takes::List(value) => (value, ArgAction::Append),
        // With `=` only, so that a path after it is not taken for its value.
        Takes::Optional(value) => {
            let argument =
                argument.value_name(value).action(ArgAction::Append).value_parser(ValueParser::os_string());
            return argument.num_args(0..=1).require_equals(true).default_missing_value("");
        }
    };
    argument
        .value_name(value)
        .action(action)
        .value_parser(ValueParser::os_string())
        .value_hint(if value == "PATH" { ValueHint::AnyPath } else { ValueHint::Other })
        // A shell's glob gives a set many paths.
        .num_args(1..=if matches!(option, Opt::Train | Opt::Valid | Opt::Test) { usize::MAX } else { 1 })
        .allow_hyphen_values(option == Opt::Na)
}

/// Each option of the job that was given, once for each of its values.
pub(super) fn given(matches: &ArgMatches, job: Job) -> Vec<(Opt, OsString)> {
    let mut given = Vec::new();
    for option in Opt::of(job) {
        match option.declaration().takes {
            Takes::Nothing => {
                given.extend(matches.get_flag(option.name()).then(|| (option, OsString::new())))
            }
            _ => given.extend(values(matches, option.name()).map(|value| (option, value))),
        }
    }
    given
}

pub(super) fn values(matches: &ArgMatches, id: &str) -> impl Iterator<Item = OsString> {
    matches.get_many::<OsString>(id).into_iter().flatten().cloned()
}

/// One page, with the options of each command after the main ones.
pub(super) fn write_man_page(out: &mut impl Write) -> std::io::Result<()> {
    let mut command = command();
    command.build();
    clap_mangen::Man::new(command.clone()).render(out)?;
    for subcommand in command.get_subcommands().filter(|subcommand| subcommand.get_opts().next().is_some()) {
        let heading = format!("Options of {}", subcommand.get_name());
        clap_mangen::Man::new(subcommand.clone().mut_args(|argument| argument.help_heading(heading.clone())))
            .render_options_section(out)?;
    }
    Ok(())
}
