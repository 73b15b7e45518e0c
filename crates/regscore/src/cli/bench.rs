//! `regscore bench`: how fast this machine scores a file, and what limits that.

use std::io::Write;
use std::num::{NonZeroU64, NonZeroUsize};
use std::os::unix::fs::FileExt;
use std::path::PathBuf;
use std::time::Instant;

use clap::ValueEnum;
use regscore_core::wording::{counted, significant};
use regscore_io::{Error, Input, Result, discover};
use serde::Serialize;

use super::interrupt::on_interrupt;
use super::progress::rate;
use super::sample::SampleFormat;
use super::streams::{print, tell};
use crate::builders::Evaluation;
use crate::exec::Workers;
use crate::output::printable;

#[derive(clap::Args)]
pub(super) struct BenchArgs {
    /// A file, folder or quoted glob [default: a generated file]
    #[arg(value_name = "FILE", conflicts_with_all = ["rows", "file_format", "keep"])]
    file: Option<PathBuf>,
    /// Rows to generate
    #[arg(long, value_name = "N", default_value = "20000000", value_parser = parse_rows)]
    rows: NonZeroU64,
    /// The format to generate [default: by the ending of --keep, else parquet]
    #[arg(long, value_enum, value_name = "FORMAT")]
    file_format: Option<SampleFormat>,
    /// Generate the file here, and leave it
    #[arg(long, value_name = "PATH")]
    keep: Option<PathBuf>,
    /// Timed runs at each thread count
    #[arg(long, value_name = "N", default_value = "7")]
    runs: NonZeroUsize,
    /// The most threads to try [default: the cores that the process may use]
    #[arg(short = 'j', long, value_name = "N")]
    threads: Option<NonZeroUsize>,
    /// What to print
    #[arg(long, value_enum, default_value_t = BenchFormat::Table)]
    format: BenchFormat,
}

#[derive(Clone, Copy, ValueEnum)]
enum BenchFormat {
    Table,
    Json,
}

fn parse_rows(text: &str) -> Result<NonZeroU64, String> {
    let rows = text.replace('_', "").parse::<f64>().ok().filter(|rows| rows.fract() == 0.0);
    rows.and_then(|rows| NonZeroU64::new(rows as u64))
        .ok_or_else(|| "write a whole number above 0, such as 5000000 or 5e6".into())
}

#[derive(Serialize)]
struct Benchmark {
    schema: u32,
    input: String,
    rows: u64,
    bytes: u64,
    runs: usize,
    results: Vec<Measured>,
    /// The largest part of the time, on the most threads.
    limit: &'static str,
}

/// At one thread count. Times are medians, in seconds.
#[derive(Serialize)]
struct Measured {
    threads: usize,
    seconds: f64,
    fastest_seconds: f64,
    slowest_seconds: f64,
    rows_per_second: f64,
    bytes_per_second: f64,
    peak_memory_bytes: Option<u64>,
    /// To copy every byte of the input out of the page cache, and do nothing with it.
    read_seconds: f64,
    /// To read and decode the columns in use, and not score them.
    decode_seconds: f64,
}

impl Measured {
    /// A scan may skip most of a file's bytes, or map them for less than a copy costs, so reading
    /// takes no more than all of decoding did.
    fn parts(&self) -> [(&'static str, f64); 3] {
        let decoded = self.decode_seconds.min(self.seconds);
        let read = self.read_seconds.min(decoded);
        [("reading", read), ("decoding", decoded - read), ("arithmetic", self.seconds - decoded)]
    }
}

/// `evaluation` has the options that say how to read the file, and no data.
pub(super) fn run(args: &BenchArgs, evaluation: Evaluation) -> Result<()> {
    let (path, label, _folder) = match &args.file {
        Some(file) => (file.clone(), file.to_string_lossy().into_owned(), None),
        None => generate(args)?,
    };
    let inputs = discover(&[path])?;
    let Some(bytes) = inputs.iter().map(Input::size).sum() else {
        return Err(Error::new("a benchmark reads its input many times, so it needs a file, not a pipe"));
    };
    let evaluation = inputs.iter().cloned().fold(evaluation, Evaluation::input);
    let most = Workers::new(args.threads).threads;
    let counts = (1..=most).filter(|&threads| threads <= 4 || threads.is_power_of_two() || threads == most);
    let (mut rows, mut results) = (0, Vec::new());
    for threads in counts {
        let evaluation = evaluation.clone().threads(threads);
        // Untimed: it fills the page cache.
        let peak_memory_bytes = peak_memory(|| evaluation.run().map(|outcome| rows = outcome.rows_read))?;
        let mut times = [const { Vec::new() }; 3];
        // By turns, so that a drift in the machine's speed reaches each alike.
        for _ in 0..args.runs.get() {
            times[0].push(time(|| evaluation.run().map(drop))?);
            times[1].push(time(|| evaluation.decode_only())?);
            times[2].push(time(|| read_bytes(&inputs, NonZeroUsize::new(threads)))?);
        }
        times.iter_mut().for_each(|times| times.sort_by(f64::total_cmp));
        let [seconds, decode_seconds, read_seconds] =
            times.each_ref().map(|times| times[times.len() / 2].midpoint(times[(times.len() - 1) / 2]));
        results.push(Measured {
            threads,
            seconds,
            fastest_seconds: times[0][0],
            slowest_seconds: times[0][args.runs.get() - 1],
            rows_per_second: rows as f64 / seconds,
            bytes_per_second: bytes as f64 / seconds,
            peak_memory_bytes,
            read_seconds,
            decode_seconds,
        });
    }
    let limit = results
        .iter()
        .rev()
        .take(1)
        .flat_map(Measured::parts)
        .max_by(|a, b| a.1.total_cmp(&b.1))
        .map_or("", |part| part.0);
    let benchmark = Benchmark { schema: 1, input: label, rows, bytes, runs: args.runs.get(), results, limit };
    print(|out| match args.format {
        BenchFormat::Table => benchmark.write_table(out),
        BenchFormat::Json => serde_json::to_writer_pretty(&mut *out, &benchmark)
            .map_err(Into::into)
            .and_then(|()| writeln!(out)),
    })
}

/// The file, what to call it, and the folder whose drop removes it.
fn generate(args: &BenchArgs) -> Result<(PathBuf, String, Option<tempfile::TempDir>)> {
    let by_ending = |path: &PathBuf| SampleFormat::from_str(path.extension()?.to_str()?, true).ok();
    let format =
        args.file_format.or_else(|| args.keep.as_ref().and_then(by_ending)).unwrap_or(SampleFormat::Parquet);
    let beside = args.keep.as_ref().map(|keep| {
        keep.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(".".as_ref()).to_owned()
    });
    let parent = beside.unwrap_or_else(std::env::temp_dir);
    let failure = |error: std::io::Error| {
        Error::writing(&error)
            .hint("Choose fewer --rows, or another folder with TMPDIR or --keep.")
            .in_file(&parent.to_string_lossy())
    };
    if let Some(keep) = args.keep.as_ref().filter(|keep| keep.symlink_metadata().is_ok()) {
        return Err(Error::new("this exists already")
            .hint("Choose another path, or give it as FILE to measure it.")
            .in_file(&keep.to_string_lossy()));
    }
    let folder = tempfile::Builder::new().prefix(".regscore-bench-").tempdir_in(&parent).map_err(failure)?;
    let doomed = folder.path().to_owned();
    on_interrupt(move || _ = std::fs::remove_dir_all(doomed));
    let path = folder.path().join(format!("sample.{}", format.extension()));
    let name = format.to_possible_value().map(|value| value.get_name().to_string()).unwrap_or_default();
    tell(&format!("Generating {} as {name}…\n", counted(args.rows.get(), "row")));
    format.write(&path, args.rows.get()).map_err(failure)?;
    match &args.keep {
        Some(keep) => std::fs::rename(path, keep)
            .map(|()| (keep.clone(), keep.to_string_lossy().into_owned(), None))
            .map_err(failure),
        None => Ok((path, format!("generated {name}"), Some(folder))),
    }
}

fn time(work: impl FnOnce() -> Result<()>) -> Result<f64> {
    let started = Instant::now();
    work().map(|()| started.elapsed().as_secs_f64())
}

/// The most that was resident during the work, where the system can say (Linux).
fn peak_memory(work: impl FnOnce() -> Result<()>) -> Result<Option<u64>> {
    let was_reset = std::fs::write("/proc/self/clear_refs", "5").is_ok();
    work()?;
    let status = std::fs::read_to_string("/proc/self/status").ok().filter(|_| was_reset).unwrap_or_default();
    let kilobytes = status
        .lines()
        .find_map(|line| line.strip_prefix("VmHWM:")?.split_whitespace().next()?.parse::<u64>().ok());
    Ok(kilobytes.map(|kilobytes| kilobytes * 1024))
}

fn read_bytes(inputs: &[Input], threads: Option<NonZeroUsize>) -> Result<()> {
    const SPAN: u64 = 1 << 23;
    const BUFFER: usize = 1 << 17;
    let files = inputs.iter().filter_map(|input| input.path().zip(input.size()));
    let spans: Vec<_> = files
        .flat_map(|(path, size)| {
            (0..size).step_by(SPAN as usize).map(move |start| (path, start..size.min(start + SPAN)))
        })
        .collect();
    // A file that can't be read has failed the scan before this.
    Workers::new(threads).for_each(spans.len(), spans.len() > 1, |index| {
        let ((path, span), mut buffer) = (&spans[index], vec![0; BUFFER]);
        if let Ok(file) = std::fs::File::open(path) {
            span.clone().step_by(BUFFER).for_each(|offset| _ = file.read_at(&mut buffer, offset));
        }
    })
}

impl Benchmark {
    fn write_table(&self, out: &mut impl Write) -> std::io::Result<()> {
        let megabytes = |bytes: u64| format!("{} MB", significant(bytes as f64 / 1e6, 3));
        let milliseconds = |seconds: f64| significant(seconds * 1e3, 3);
        writeln!(
            out,
            "{}: {}, {}",
            printable(&self.input),
            counted(self.rows, "row"),
            megabytes(self.bytes)
        )?;
        writeln!(out, "Median of {}, from the page cache.\n", counted(self.runs as u64, "run"))?;
        let mut row = |cells: [&str; 7]| {
            let [threads, median, spread, rows, bytes, memory, read] = cells;
            writeln!(
                out,
                "{threads:>7} {median:>9} {spread:>15} {rows:>9} {bytes:>7} {memory:>12} {read:>14}"
            )
        };
        row(["Threads", "Time, ms", "Spread, ms", "Rows/s", "GB/s", "Peak memory", "Read only, ms"])?;
        for measured in &self.results {
            row([
                &measured.threads.to_string(),
                &milliseconds(measured.seconds),
                &format!(
                    "{}–{}",
                    milliseconds(measured.fastest_seconds),
                    milliseconds(measured.slowest_seconds)
                ),
                &format!("{}M", rate(measured.rows_per_second / 1e6)),
                &rate(measured.bytes_per_second / 1e9),
                &measured.peak_memory_bytes.map_or("unknown".into(), megabytes),
                &milliseconds(measured.read_seconds),
            ])?;
        }
        let Some(last) = self.results.last() else { return Ok(()) };
        let parts =
            last.parts().map(|(name, seconds)| format!("{name} {:.0}%", 100.0 * seconds / last.seconds));
        writeln!(
            out,
            "\nThe limit is {}. On {}: {}.",
            self.limit,
            counted(last.threads as u64, "thread"),
            parts.join(", ")
        )
    }
}
