//! The two jobs, as builders. A method does what the command line's option of that name does, and a
//! value that can't be used is reported when the job runs.

use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use regscore_core::advice::Spelling;
use regscore_core::report::Baseline;
use regscore_core::{Opt, State};
use regscore_io::{Mapping, Result, catch_bugs};

use crate::exec::Observer;
use crate::jobs::{self, Outcome};
use crate::plan::Settled;
use crate::request::{Data, Guessed, MergeOptions, Purpose, ReportChoices, Request, ScoreOptions};
use crate::scan::{Scan, Scanned};

/// Scores some data in one pass. See the [crate's example](crate).
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Evaluation {
    request: Request,
    purpose: Purpose,
}

/// Reports on saved states as if their data had been scanned together, in this order.
///
/// ```no_run
/// let month = regscore::Merge::new().state("days/*.state").html("month.html").run()?;
/// # Ok::<(), regscore::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Merge {
    request: Request,
}

/// Declares a method for each option. One that may be repeated adds to the earlier calls.
macro_rules! methods {
    ($($kind:ident $name:ident = $option:ident;)*) => {$(
        methods!(@$kind $name, $option, concat!("See [`Opt::", stringify!($option), "`]."));
    )*};
    (@switch $name:ident, $option:ident, $doc:expr) => {
        #[doc = $doc]
        pub fn $name(self) -> Self {
            self.option(Opt::$option, "")
        }
    };
    (@text $name:ident, $option:ident, $doc:expr) => {
        #[doc = $doc]
        pub fn $name(self, text: impl Into<String>) -> Self {
            self.option(Opt::$option, text.into())
        }
    };
    (@count $name:ident, $option:ident, $doc:expr) => {
        #[doc = $doc]
        pub fn $name(self, count: usize) -> Self {
            self.option(Opt::$option, count.to_string())
        }
    };
    (@path $name:ident, $option:ident, $doc:expr) => {
        #[doc = $doc]
        pub fn $name(self, path: impl Into<PathBuf>) -> Self {
            self.option(Opt::$option, path.into())
        }
    };
    (@data $name:ident, $option:ident, $doc:expr) => {
        #[doc = $doc]
        pub fn $name(mut self, data: impl Into<Data>) -> Self {
            self.request.data.push((Some(Opt::$option), data.into()));
            self
        }
    };
}

/// What both jobs have.
macro_rules! common_methods {
    () => {
        pub fn new() -> Self {
            Self::default()
        }

        /// Any option, with its value as the command line would take it. A switch ignores the value.
        pub fn option(mut self, option: Opt, value: impl Into<OsString>) -> Self {
            self.request.set(option, value.into());
            self
        }

        /// How the report's advice writes options; by default, as these methods.
        pub fn spelling(mut self, spelling: &'static dyn Spelling) -> Self {
            self.request.spelling = spelling;
            self
        }

        /// Once this is set, a wait for a store ends within a moment. An [`Observer`] is asked only between chunks.
        pub fn interrupted_by(mut self, flag: Arc<AtomicBool>) -> Self {
            self.request.interrupt = flag;
            self
        }

        /// A state in memory as the baseline, and what to call it.
        pub fn baseline_state(mut self, name: impl Into<String>, state: impl Into<Arc<State>>) -> Self {
            self.request.baseline = Some(Baseline::Earlier(name.into(), state.into()));
            self
        }

        methods! {
            text train_value = TrainValue;
            switch no_split = NoSplit;
            switch no_sign_request = NoSignRequest;
            switch allow_repeats = AllowRepeats;
            count features = Features;
            count min_rows = MinRows;
            text margin = Margin;
            text model = Model;
            text rank = Rank;
            path baseline = Baseline;
            switch independent = Independent;
            switch skip_unmatched = SkipUnmatched;
            text require = Require;
            text fail_on = FailOn;
            path html = Html;
            text title = Title;
            text unit = Unit;
            path save = Save;
        }
    };
}

impl Evaluation {
    common_methods!();

    /// Data whose sets, if it has any, are told by its paths or columns.
    pub fn input(mut self, data: impl Into<Data>) -> Self {
        self.request.data.push((None, data.into()));
        self
    }

    methods! {
        data train = Train;
        data valid = Valid;
        data test = Test;
        text split = Split;
        text actual = Actual;
        text predicted = Predicted;
        text quantile = Quantile;
        text weight = Weight;
        text filter = Where;
        switch skip_missing = SkipMissing;
        text na = Na;
        text delimiter = Delimiter;
        text decimal = Decimal;
        text quote = Quote;
        switch no_header = NoHeader;
        switch row_names = RowNames;
        data labels = Labels;
        text on = On;
        switch in_order = InOrder;
        count table_version = TableVersion;
        text sheet = Sheet;
        text group = Group;
        text metric = Metric;
        switch explain = Explain;
        text explain_by = Explain;
        switch residuals = Residuals;
        count worst = Worst;
        text show = Show;
        text by = By;
        count threads = Threads;
    }

    /// Maps large files into memory rather than copying from them.
    pub fn mapping(mut self, mapping: Mapping) -> Self {
        self.request.mapping = Some(mapping);
        self
    }

    /// With residuals, also keeps what [`crate::output::html`] needs to draw every plot.
    pub fn keep_plots(mut self) -> Self {
        self.purpose.keeps_plots = true;
        self
    }

    /// A failed gate is part of the report, not an error.
    pub fn run(&self) -> Result<Outcome> {
        self.run_observed(&())
    }

    pub fn run_observed(&self, observer: &dyn Observer) -> Result<Outcome> {
        catch_bugs(|| jobs::score(&self.options()?, observer))
    }

    /// The columns that a run would use, with no more read than it takes to choose them.
    pub fn settle(&self) -> Result<Settled> {
        catch_bugs(|| Ok(Scan::plan(&self.options()?, &())?.settled()))
    }

    /// The state of rows that are only part of an input, such as a partition of a cluster's. The
    /// columns are as [`Self::settle`] found them for the whole, and [`Merge::report`] concludes.
    pub fn scan_part(&self, settled: &Settled, observer: &dyn Observer) -> Result<Scanned> {
        let purpose = Purpose {
            part: Some(Guessed {
                model_columns: settled.model_columns.clone(),
                groups: settled.groups.clone(),
            }),
            ..self.purpose.clone()
        };
        catch_bugs(|| {
            Scan::plan(&settled.apply_to(ScoreOptions::new(&self.request, purpose)?), observer)?.run(observer)
        })
    }

    /// Reads and decodes the predictions without scoring them, to show what that alone costs.
    pub fn decode_only(&self) -> Result<()> {
        catch_bugs(|| Scan::plan(&self.options()?, &())?.decode_only())
    }

    /// Writes the sandbox page, with a few rows of the input if there is one.
    #[cfg(feature = "cli")]
    pub(crate) fn sandbox(&self) -> Result<()> {
        let options = if self.request.data.is_empty() { None } else { Some(self.options()?) };
        jobs::sandbox(&ReportChoices::new(&self.request)?, options.as_ref())
    }

    fn options(&self) -> Result<ScoreOptions> {
        ScoreOptions::new(&self.request, self.purpose.clone())
    }
}

impl Merge {
    common_methods!();

    /// A saved state; also a folder or a glob of them.
    pub fn state(mut self, state: impl Into<Data>) -> Self {
        self.request.data.push((None, state.into()));
        self
    }

    pub fn run(&self) -> Result<Outcome> {
        catch_bugs(|| jobs::merge(&MergeOptions::new(&self.request)?))
    }

    /// Reports on a state that is in memory, in place of saved ones.
    pub fn report(&self, state: State) -> Result<Outcome> {
        catch_bugs(|| jobs::report_on(state, &ReportChoices::new(&self.request)?))
    }
}
