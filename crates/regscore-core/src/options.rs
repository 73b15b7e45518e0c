//! Every option, declared once. The command line, Python and the Rust builders all read this table,
//! and advice names an option by its [`Opt`], so that each of them can spell it its own way.

/// What follows an option. The text is what help calls the value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Takes {
    Nothing,
    One(&'static str),
    /// It may be repeated.
    Many(&'static str),
    /// It may be repeated, and one value may hold several, parted by commas.
    List(&'static str),
    /// A list, or nothing, which is then an empty value.
    Optional(&'static str),
}

/// A job that takes options.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Job {
    Score,
    Merge,
    Bench,
    Sandbox,
}

#[derive(Clone, Copy, Debug)]
pub struct Declaration {
    /// Lower-case words, joined by `_`.
    pub name: &'static str,
    pub letter: Option<char>,
    pub takes: Takes,
    pub heading: &'static str,
    pub jobs: &'static [Job],
    pub help: &'static str,
}

macro_rules! declare {
    (@letter) => { None };
    (@letter $letter:literal) => { Some($letter) };
    ($($heading:literal {
        $($variant:ident($name:literal $(, $letter:literal)?): $takes:expr, [$($job:ident),*], $help:literal;)*
    })*) => {
        /// An option, whichever front end it is given to.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
        #[non_exhaustive]
        pub enum Opt {
            $($(#[doc = $help] $variant,)*)*
        }

        impl Opt {
            pub const ALL: &[Self] = &[$($(Self::$variant,)*)*];

            pub fn declaration(self) -> Declaration {
                use Takes::*;
                match self {
                    $($(Self::$variant => Declaration {
                        name: $name,
                        letter: declare!(@letter $($letter)?),
                        takes: $takes,
                        heading: $heading,
                        jobs: &[$(Job::$job),*],
                        help: $help,
                    },)*)*
                }
            }
        }
    };
}

declare! {
    "Sets" {
        Train("train"): Many("PATH"), [Score], "The training set";
        Valid("valid"): Many("PATH"), [Score], "The validation set";
        Test("test"): Many("PATH"), [Score], "The test set";
        Split("split"): One("COL"), [Score], "One set for each value of this column";
        TrainValue("train_value"): One("NAME"), [Score, Merge], "The training set's name, if not train or training";
        NoSplit("no_split"): Nothing, [Score, Merge], "Pool the rows, whatever their columns, paths and actuals suggest";
        AllowRepeats("allow_repeats"): Nothing, [Score, Merge], "Score a copy of an input, or what looks like a row of totals";
    }
    "Columns" {
        Actual("actual", 'y'): Many("COL"), [Score, Bench, Sandbox], "The actual values (default: y_true, actual, target and the like)";
        Predicted("predicted", 'p'): Many("COL"), [Score, Bench, Sandbox], "The predictions; repeat it, or give a pattern, to compare models (default: y_pred and the like)";
        Quantile("quantile"): Many("COL=LEVEL"), [Score], "A predicted quantile, as in q90=0.9, or auto to go by the names; repeatable";
        Weight("weight", 'w'): One("COL"), [Score, Bench], "Sample weights";
    }
    "Rows" {
        Where("where"): Many("CONDITION"), [Score], "Score only these rows: 'km>=20', 'origin=JFK,LGA'; repeated, all must hold";
        SkipMissing("skip_missing"): Nothing, [Score, Bench], "Skip and count rows whose prediction is null, NaN or infinite";
        Na("na"): Many("TEXT"), [Score, Bench, Sandbox], "Another spelling of missing, such as - or -9999; repeatable";
    }
    "Stores and workbooks" {
        TableVersion("table_version"): One("N"), [Score], "An earlier version of a Delta table";
        NoSignRequest("no_sign_request"): Nothing, [Score, Merge], "Read a public bucket, with no credentials";
        Sheet("sheet"): One("NAME"), [Score], "A workbook's sheet (default: the one that has the columns)";
    }
    "Text files" {
        Delimiter("delimiter"): One("CHAR"), [Score, Bench, Sandbox], "The field delimiter, such as ';' or tab (default: found from the header)";
        Decimal("decimal"): One("CHAR"), [Score, Bench, Sandbox], "The decimal mark: . or , (default: found from the first rows)";
        Quote("quote"): One("STYLE"), [Score, Bench, Sandbox], "How fields are quoted, where that is in doubt: double, backslash or none";
        NoHeader("no_header"): Nothing, [Score, Bench, Sandbox], "The first record is data, and the columns are 1, 2 and so on";
        RowNames("row_names"): Nothing, [Score, Bench, Sandbox], "Each row starts with a name that the header has no field for";
    }
    "Labels" {
        Labels("labels"): Many("PATH"), [Score], "Take the actuals from this file, matched by id";
        On("on"): Many("COL"), [Score], "The id column, which also pairs models; repeat it for an id of several columns";
        InOrder("in_order"): Nothing, [Score], "Pair each prediction with the label in its place, where there is no id";
        SkipUnmatched("skip_unmatched"): Nothing, [Score, Merge], "Skip and count ids that only one side has; rank models that have different rows";
    }
    "Models" {
        Model("model"): One("COL"), [Score, Merge], "One model for each value of this column, or of file";
        Rank("rank"): One("METRIC"), [Score, Merge], "What ranks models and segments (default: rmse)";
        Baseline("baseline"): One("MODEL|STATE"), [Score, Merge], "What to compare with: one of the models, or a saved state (default: the first)";
        Margin("margin"): One("PERCENT"), [Score, Merge], "Two models this close count as equivalent (default: 1%)";
        Group("group"): Many("COL"), [Score], "Rows that share a value err alike, which widens intervals; repeatable";
        Independent("independent"): Nothing, [Score, Merge], "The rows are independent, whatever their order suggests";
    }
    "Diagnostics" {
        Metric("metric", 'm'): List("NAME"), [Score], "An optional metric; repeatable";
        Explain("explain"): Optional("COL,..."), [Score], "Find the rows where the model is weakest, by these columns or by all";
        Residuals("residuals"): Nothing, [Score], "Residual quantiles, plots and findings";
        Worst("worst"): One("N"), [Score], "List the N largest errors";
        Show("show"): Many("COL"), [Score], "Show this column beside the worst rows; repeatable";
        By("by"): Many("COL"), [Score], "Score each value of this column; repeated, each combination";
        Features("features", 'k'): Many("N"), [Score, Merge], "Predictors without the intercept, for adjusted R²; once, or once for each model";
        MinRows("min_rows"): One("N"), [Score, Merge], "The smallest segment to rank or gate (default: 30)";
    }
    "Gates" {
        Require("require"): Many("EXPR"), [Score, Merge], "Fail unless this holds: 'rmse<=600', 'test.r2>0.8', 'mae<=baseline+2%', 'each(wape)<20%'";
        FailOn("fail_on"): List("KIND"), [Score, Merge], "Fail on this verdict or finding";
    }
    "Output" {
        Html("html"): One("PATH"), [Score, Merge, Sandbox], "Also write a self-contained page with plots; implies residuals";
        Title("title"): One("TEXT"), [Score, Merge], "The page's heading";
        Unit("unit"): One("TEXT"), [Score, Merge], "What the target is measured in, for the page's sentences: minutes, $";
        Save("save"): One("PATH"), [Score, Merge], "Also write the state, to merge later";
    }
    "Options" {
        Threads("threads", 'j'): One("N"), [Score], "Threads (default: the cores that the process may use)";
    }
}

impl Opt {
    pub fn name(self) -> &'static str {
        self.declaration().name
    }

    pub fn of(job: Job) -> impl Iterator<Item = Self> {
        Self::ALL.iter().copied().filter(move |option| option.declaration().jobs.contains(&job))
    }

    /// Whether it can be given without a value.
    pub fn stands_alone(self) -> bool {
        matches!(self.declaration().takes, Takes::Nothing | Takes::Optional(_))
    }

    /// Whether its values name inputs, which a front end hands over apart from the other options.
    pub fn names_inputs(self) -> bool {
        matches!(self, Self::Train | Self::Valid | Self::Test | Self::Labels)
    }
}
