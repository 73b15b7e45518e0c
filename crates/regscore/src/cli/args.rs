//! The options as typed, and what they resolve to.

use std::io::Write;
use std::num::NonZeroUsize;
use std::path::PathBuf;

use clap::{ArgGroup, CommandFactory, Parser, Subcommand, ValueEnum, ValueHint};
use regscore_core::gates::Gate;
use regscore_core::metrics::{Declaration, OPTIONAL_METRICS};
use regscore_io::{DecimalMark, Mapping, ReadOptions};

use super::bench::BenchArgs;
use crate::{Data, Finish, Labels, ReportOptions, Result, ScanOptions, Split, discover};

const EXAMPLES: &str = "\
Examples:
  regscore predictions.parquet
  regscore --train train.parquet --test test.parquet --html report.html
  regscore predictions.csv -y price -p old -p new --split part
  regscore test.parquet --by region --worst 10 --show id
  regscore submission.csv --labels solution.csv --on id -m rmsle
  regscore test.parquet --require 'rmse<=600' --fail-on bias
  regscore today.parquet --save today.state && regscore merge *.state

Exit status: 0 if it ran and every gate held, 1 if a gate failed, 2 if it
could not run.";

/// Scores regression predictions, sets train beside test, and explains the result
#[derive(Parser)]
#[command(name = "regscore", version, after_help = EXAMPLES, max_term_width = 100)]
#[command(
    args_conflicts_with_subcommands = true,
    subcommand_negates_reqs = true,
    arg_required_else_help = true,
    disable_help_subcommand = true
)]
#[command(
    override_usage = "regscore [OPTIONS] PATH...\n       regscore [OPTIONS] --train PATH... --test PATH...\n       regscore <COMMAND>"
)]
pub(super) struct Args {
    #[command(subcommand)]
    pub command: Option<Command>,
    #[command(flatten)]
    pub score: ScoreArgs,
    #[command(flatten)]
    pub report: ReportArgs,
}

#[derive(Subcommand)]
pub(super) enum Command {
    /// Report on saved states, without their data
    Merge(MergeArgs),
    /// Measure throughput on this machine
    Bench(BenchArgs),
    /// Print a completion script for a shell
    Completions { shell: clap_complete::Shell },
    /// Print the manual page
    Man,
}

#[derive(clap::Args)]
#[command(group = ArgGroup::new("data").required(true).multiple(true))]
pub(super) struct ScoreArgs {
    /// Files, folders, quoted globs, or - for standard input
    #[arg(value_name = "PATH", group = "data", conflicts_with_all = ["train", "valid", "test"])]
    paths: Vec<PathBuf>,

    /// The training set
    #[arg(long, value_name = "PATH", num_args = 1.., group = "data", help_heading = "Sets")]
    train: Vec<PathBuf>,
    /// The validation set
    #[arg(long, value_name = "PATH", num_args = 1.., group = "data", help_heading = "Sets")]
    valid: Vec<PathBuf>,
    /// The test set
    #[arg(long, value_name = "PATH", num_args = 1.., group = "data", help_heading = "Sets")]
    test: Vec<PathBuf>,
    /// One set for each value of this column
    #[arg(long, value_name = "COL", conflicts_with = "no_split", help_heading = "Sets")]
    split: Option<String>,
    /// The training set's name, if not train or training
    #[arg(long, value_name = "NAME", help_heading = "Sets")]
    train_value: Option<String>,
    /// Pool all rows, whatever the columns and paths are called
    #[arg(long, help_heading = "Sets")]
    no_split: bool,

    #[command(flatten)]
    columns: ColumnArgs,

    /// Take the actuals from this file, matched by id
    #[arg(long, value_name = "PATH", requires = "on", help_heading = "Labels")]
    labels: Vec<PathBuf>,
    /// The id column; repeat it for an id of several columns
    #[arg(long, value_name = "COL", requires = "labels", help_heading = "Labels")]
    on: Vec<String>,
    /// Skip and count ids that only one side has
    #[arg(long, requires = "labels", help_heading = "Labels")]
    skip_unmatched: bool,

    #[arg(short, long = "metric", value_name = "NAME", value_delimiter = ',', help = metric_help(), help_heading = "Diagnostics")]
    metrics: Vec<String>,
    /// Residual quantiles, plots and findings
    #[arg(long, help_heading = "Diagnostics")]
    residuals: bool,
    /// List the N largest errors
    #[arg(long, value_name = "N", help_heading = "Diagnostics")]
    worst: Option<usize>,
    /// Show this column beside the worst rows; repeatable
    #[arg(long, value_name = "COL", help_heading = "Diagnostics")]
    show: Vec<String>,
    /// Score each value of this column; repeated, each combination
    #[arg(long, value_name = "COL", help_heading = "Diagnostics")]
    by: Vec<String>,

    /// Threads [default: the cores that the process may use]
    #[arg(short = 'j', long, value_name = "N")]
    threads: Option<NonZeroUsize>,
}

/// What it takes to read the scored columns of a file.
#[derive(clap::Args)]
pub(super) struct ColumnArgs {
    /// The actual values [default: y_true, actual, target and the like]
    #[arg(short = 'y', long, value_name = "COL", help_heading = "Columns")]
    actual: Vec<String>,
    /// The predictions; repeat it to compare models [default: y_pred and the like]
    #[arg(short, long, value_name = "COL", help_heading = "Columns")]
    predicted: Vec<String>,
    /// Sample weights
    #[arg(short, long, value_name = "COL", help_heading = "Columns")]
    weight: Option<String>,
    /// Skip and count rows whose prediction is null, NaN or infinite
    #[arg(long, help_heading = "Columns")]
    skip_missing: bool,

    /// The field delimiter, such as ';' or tab [default: found from the header]
    #[arg(long, value_name = "CHAR", value_parser = ReadOptions::parse_delimiter, help_heading = "Text files")]
    delimiter: Option<u8>,
    /// The decimal mark: . or , [default: found from the first rows]
    #[arg(long, value_name = "CHAR", help_heading = "Text files")]
    decimal: Option<DecimalMark>,
    /// Each row starts with a name that the header has no field for
    #[arg(long, help_heading = "Text files")]
    row_names: bool,
}

#[derive(clap::Args)]
pub(super) struct ReportArgs {
    /// Predictors without the intercept, for adjusted R²; once, or once for each -p
    #[arg(short = 'k', long, value_name = "N", help_heading = "Diagnostics")]
    features: Vec<u64>,
    /// The smallest segment to rank
    #[arg(long, value_name = "N", default_value_t = ReportOptions::default().min_rows, help_heading = "Diagnostics")]
    min_rows: u64,
    /// Two models this close count as equivalent
    #[arg(long, value_name = "PERCENT", default_value = "1%", value_parser = ReportOptions::parse_margin, help_heading = "Diagnostics")]
    margin: f64,

    /// Exit 1 unless this holds: 'rmse<=600', 'test.r2>0.8', 'mape<5%', 'rmse_ratio<1.5'
    #[arg(long, value_name = "EXPR", value_parser = Gate::require, help_heading = "Gates")]
    require: Vec<Gate>,
    #[arg(long, value_name = "KIND", value_parser = Gate::fail_on, value_delimiter = ',', help = fail_on_help(), help_heading = "Gates")]
    fail_on: Vec<Gate>,

    /// What to print
    #[arg(long, value_enum, default_value_t = Format::Table, help_heading = "Output")]
    pub format: Format,
    /// Also write a self-contained page with plots; implies --residuals
    #[arg(long, value_name = "PATH", value_hint = ValueHint::FilePath, help_heading = "Output")]
    html: Option<PathBuf>,
    /// Also write the state, for `regscore merge`
    #[arg(long, value_name = "PATH", value_hint = ValueHint::FilePath, help_heading = "Output")]
    save: Option<PathBuf>,
    /// No progress bar, and no closing line of throughput
    #[arg(short, long, help_heading = "Output")]
    pub quiet: bool,
}

#[derive(clap::Args)]
pub(super) struct MergeArgs {
    /// Files written by --save; also folders of them, or quoted globs
    #[arg(value_name = "STATE", required = true)]
    pub states: Vec<PathBuf>,
    /// Count an input even if another state has counted the same content
    #[arg(long)]
    pub allow_repeats: bool,
    /// The training set's name, if not train or training
    #[arg(long, value_name = "NAME")]
    pub train_value: Option<String>,
    #[command(flatten)]
    pub report: ReportArgs,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub(super) enum Format {
    Table,
    Json,
    Csv,
    Markdown,
}

fn metric_help() -> String {
    format!(
        "An optional metric; repeatable: {}",
        OPTIONAL_METRICS.iter().map(Declaration::usage).collect::<Vec<_>>().join(", ")
    )
}

fn fail_on_help() -> String {
    format!("Exit 1 on this verdict or finding: {}", Gate::fail_on_kinds().collect::<Vec<_>>().join(", "))
}

impl ScoreArgs {
    pub fn resolve(self, mapping: Option<Mapping>) -> Result<(Data, ScanOptions)> {
        let is_command = |path: &&PathBuf| ["merge", "bench"].iter().any(|name| path.as_os_str() == *name);
        if let Some(command) = self.paths.first().filter(is_command).filter(|path| !path.exists()) {
            return Err(crate::Error::new(format!("{} must come before any option", command.display())));
        }
        let data = match self.paths[..] {
            [] => Data::Sets {
                train: discover(&self.train)?,
                valid: discover(&self.valid)?,
                test: discover(&self.test)?,
            },
            _ => Data::Inputs(discover(&self.paths)?),
        };
        let labels =
            Labels { inputs: discover(&self.labels)?, on: self.on, skip_unmatched: self.skip_unmatched };
        let mut options = ScanOptions {
            split: self
                .split
                .map_or(if self.no_split { Split::Never } else { Split::Automatic }, Split::Column),
            train_value: self.train_value,
            residuals: self.residuals,
            worst: self.worst.unwrap_or(0),
            show: self.show,
            by: self.by,
            labels: Some(labels).filter(|labels| !labels.inputs.is_empty()),
            threads: self.threads,
            ..self.columns.options(mapping)
        };
        self.metrics.iter().try_for_each(|name| options.add_metric(name))?;
        Ok((data, options))
    }
}

impl ColumnArgs {
    pub fn options(&self, mapping: Option<Mapping>) -> ScanOptions {
        ScanOptions {
            actual: self.actual.clone(),
            predicted: self.predicted.clone(),
            weight: self.weight.clone(),
            skip_missing: self.skip_missing,
            read: ReadOptions {
                delimiter: self.delimiter,
                decimal: self.decimal,
                row_names: self.row_names,
                mapping,
                ..ReadOptions::default()
            },
            ..ScanOptions::default()
        }
    }
}

impl ReportArgs {
    pub fn finish(&self) -> Finish {
        Finish {
            report: ReportOptions {
                features: self.features.clone(),
                margin: self.margin,
                min_rows: self.min_rows,
            },
            gates: [&self.require[..], &self.fail_on].concat(),
            html: self.html.clone(),
            save: self.save.clone(),
        }
    }
}

/// One page, with the options of `merge` and `bench` after the main ones.
pub(super) fn write_man_page(out: &mut impl Write) -> std::io::Result<()> {
    let mut command = Args::command();
    command.build();
    clap_mangen::Man::new(command.clone()).render(out)?;
    for subcommand in command.get_subcommands().filter(|subcommand| subcommand.get_opts().next().is_some()) {
        let heading = format!("Options of {}", subcommand.get_name());
        clap_mangen::Man::new(subcommand.clone().mut_args(|argument| argument.help_heading(heading.clone())))
            .render_options_section(out)?;
    }
    Ok(())
}
