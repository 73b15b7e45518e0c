//! The progress bar, what `-v` tells, and the closing line, all on standard error.

use std::io::{IsTerminal, Write};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};
use regscore_core::wording::{counted, significant};

use super::interrupt::on_interrupt;
use super::streams::tell;
use crate::exec::Observer;
use crate::output::printable;

/// A run that is over by then never shows a bar.
const DELAY: Duration = Duration::from_millis(500);

pub(super) struct Progress {
    is_wanted: bool,
    is_verbose: bool,
    started: Instant,
    total: OnceLock<Option<u64>>,
    done: AtomicU64,
    bar: OnceLock<ProgressBar>,
}

impl Progress {
    pub fn new(is_quiet: bool, is_verbose: bool) -> Self {
        let is_wanted = !is_quiet && !is_verbose && std::io::stderr().is_terminal();
        Self {
            is_wanted,
            is_verbose,
            started: Instant::now(),
            total: OnceLock::new(),
            done: AtomicU64::new(0),
            bar: OnceLock::new(),
        }
    }

    fn show(&self) -> ProgressBar {
        let total = self.total.get().copied().flatten();
        let template = match total {
            Some(_) => {
                "{bar:28} {decimal_bytes} of {decimal_total_bytes}, {decimal_bytes_per_sec}, {eta} left"
            }
            None => "{spinner} {decimal_bytes}, {decimal_bytes_per_sec}",
        };
        let style = ProgressStyle::with_template(template).expect("the template is valid");
        let bar = ProgressBar::with_draw_target(total, ProgressDrawTarget::stderr())
            .with_style(style)
            .with_position(self.done.load(Relaxed));
        bar.reset_eta();
        // Written directly: the bar's own lock may be held by a thread that waits for standard error.
        on_interrupt(|| _ = std::io::stderr().write_all(b"\r\x1b[2K"));
        bar
    }
}

impl Observer for Progress {
    fn start(&self, total_bytes: Option<u64>) {
        _ = self.total.set(total_bytes);
        self.done.store(0, Relaxed);
    }

    fn settled(&self, what: std::fmt::Arguments<'_>) {
        if self.is_verbose {
            tell(&format!("{}\n", printable(&what.to_string())));
        }
    }

    fn advance(&self, bytes: u64) {
        let done = self.done.fetch_add(bytes, Relaxed) + bytes;
        if self.is_wanted && self.started.elapsed() >= DELAY {
            self.bar.get_or_init(|| self.show()).set_position(done);
            // The bar leaves the cursor at the right edge, where the echo of Ctrl-C would start a new line.
            _ = std::io::stderr().write_all(b"\r");
        }
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        if let Some(bar) = self.bar.get() {
            bar.finish_and_clear();
        }
    }
}

pub(super) fn closing_line(rows: u64, bytes: u64, elapsed: Duration) -> String {
    let seconds = elapsed.as_secs_f64();
    format!(
        "Read {} in {} s: {}M rows/s, {} GB/s\n",
        counted(rows, "row"),
        significant(seconds, 2),
        rate(rows as f64 / seconds / 1e6),
        rate(bytes as f64 / seconds / 1e9),
    )
}

pub(super) fn rate(value: f64) -> String {
    significant(value, if value < 1.0 { 2 } else { 3 })
}
