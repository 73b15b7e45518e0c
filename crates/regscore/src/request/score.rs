use std::num::NonZeroUsize;

use regscore_core::gates::Gate;
use regscore_core::metrics::{DEFAULT_METRICS, Loss};
use regscore_core::wording::move_point;
use regscore_core::{Opt, OptionalMetric, Settings, say};
use regscore_io::store::Object;
use regscore_io::{Error, Input, ReadOptions, Result};

use super::report::ReportChoices;
use super::typed::{Data, Request, whole_number};
use crate::search::Round;

const MOST_WORST: usize = 1_000_000;
/// Bins are built up anew in each chunk, so with them there should be fewer chunks.
const LONG_CHUNK_FACTOR: usize = 4;

/// What a scan reads and keeps.
#[derive(Clone)]
pub(crate) struct ScoreOptions {
    pub inputs: Vec<Input>,
    /// For each input, the option that named its set. Empty where none did.
    pub named_by: Vec<Opt>,
    /// Empty where the actuals are beside the predictions.
    pub labels: Vec<Input>,
    /// Guessed if empty. One for all predictions, or one for each.
    pub actual: Vec<String>,
    /// Guessed if empty.
    pub predicted: Vec<String>,
    pub quantiles: Vec<QuantileOption>,
    pub weight: Option<String>,
    pub conditions: Vec<String>,
    pub show: Vec<String>,
    pub by: Vec<String>,
    pub model: Option<String>,
    pub groups: Vec<String>,
    /// The id columns. Any labels have them too.
    pub on: Vec<String>,
    /// In place of those, each prediction has the label in its own place.
    pub in_order: bool,
    pub split: Split,
    pub train_value: Option<String>,
    pub skip_missing: bool,
    pub allow_repeats: bool,
    /// The settings that name no column.
    pub extras: Settings,
    pub search: Option<Round>,
    pub purpose: Purpose,
    pub threads: Option<NonZeroUsize>,
    pub read: ReadOptions,
    pub report: ReportChoices,
}

/// What a front end needs of a scan, beyond what its user asked for.
#[derive(Clone, Debug, Default)]
pub(crate) struct Purpose {
    /// The page may be asked for once the data is gone.
    pub keeps_plots: bool,
    /// The rows are only part of an input, whose other parts must be read alike. So nothing is
    /// guessed, beyond what was for the whole.
    pub part: Option<Guessed>,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Guessed {
    /// The columns that may name models.
    pub model_columns: Vec<String>,
    pub groups: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Split {
    /// By set words in the paths or in a column; train and test are never pooled.
    Automatic,
    Column(String),
    Never,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum QuantileOption {
    ByName,
    /// With its level.
    Column(String, f64),
}

impl QuantileOption {
    fn parse(text: &str) -> Result<Self, String> {
        if text.trim().eq_ignore_ascii_case("auto") {
            return Ok(Self::ByName);
        }
        let (column, level) =
            text.rsplit_once('=').ok_or("write a column and its level, as in q90=0.9, or auto")?;
        let (digits, places) = level.trim().strip_suffix('%').map_or((level, 0), |digits| (digits, -2));
        match digits.trim().parse().map(|number| move_point(number, places)) {
            Ok(level) if level > 0.0 && level < 1.0 => Ok(Self::Column(column.trim().into(), level)),
            _ => Err(format!("a level lies between 0 and 1, as 0.1 and 10% do, and {level} does not")),
        }
    }
}

impl Split {
    pub fn column(&self) -> Option<&String> {
        if let Self::Column(column) = self { Some(column) } else { None }
    }
}

impl ScoreOptions {
    pub fn new(request: &Request, purpose: Purpose) -> Result<Self> {
        check_combination(request)?;
        let report = ReportChoices::new(request)?;
        let residuals = request.has(Opt::Residuals)
            || report.html.is_some()
            || report.gates.iter().any(Gate::needs_residuals);
        let mut extras = Settings {
            metrics: metrics(request, &report)?,
            residuals,
            // A saved state must be able to draw the page later.
            density: residuals && (report.html.is_some() || report.save.is_some() || purpose.keeps_plots),
            worst: worst(request)?,
            ..Settings::default()
        };
        if let Some(compared) = report.options.rank.compared_loss() {
            extras.rank_by(compared.loss);
            // A saved state may be asked for any ranking or baseline later.
            if report.save.is_none() && report.baseline.is_none() && purpose.part.is_none() {
                extras.unranked_loss =
                    Some(if compared.loss == Loss::Absolute { Loss::Squared } else { Loss::Absolute });
            }
        }
        let (by, conditions) = (request.texts(Opt::By), request.texts(Opt::Where));
        let search = request.has(Opt::Explain).then(|| Round::Survey(request.texts(Opt::Explain)));
        let chunk_factor = if residuals || search.is_some() { LONG_CHUNK_FACTOR } else { 1 };
        let usual = ReadOptions::default();
        let read = ReadOptions {
            delimiter: request.parse(Opt::Delimiter, ReadOptions::parse_delimiter)?,
            decimal: request.parse(Opt::Decimal, str::parse)?,
            quoting: request.parse(Opt::Quote, str::parse)?,
            no_header: request.has(Opt::NoHeader),
            row_names: request.has(Opt::RowNames),
            counts_positions: request.has(Opt::InOrder),
            sheet: request.text(Opt::Sheet),
            missing: request.texts(Opt::Na),
            statistics: !conditions.is_empty(),
            mapping: request.mapping,
            chunk_rows: usual.chunk_rows * chunk_factor,
            chunk_bytes: usual.chunk_bytes * chunk_factor,
        };
        let threads = request.parse(Opt::Threads, |text| {
            text.trim().parse().map_err(|_| "write a whole number, 1 or more".into())
        })?;

        let mut access = report.access.clone();
        access.table_version = request.parse(Opt::TableVersion, whole_number)?;
        let inputs_of = |option, access| {
            let inputs = Data::inputs(request.data(option), access)?;
            Ok::<_, Error>(if request.has(Opt::InOrder) { by_number(inputs) } else { inputs })
        };
        let (mut inputs, mut named_by) = (inputs_of(None, &access)?, Vec::new());
        for option in [Opt::Train, Opt::Valid, Opt::Test] {
            let of_set = inputs_of(Some(option), &access)?;
            named_by.extend(std::iter::repeat_n(option, of_set.len()));
            inputs.extend(of_set);
        }
        if access.table_version.is_some()
            && !inputs.iter().filter_map(Input::object).any(Object::is_of_a_table)
        {
            return Err(Error::new(say!(
                Opt::TableVersion,
                " is for predictions in a Delta table, and these are in none"
            )));
        }

        let labels = inputs_of(Some(Opt::Labels), &report.access)?;
        Ok(Self {
            inputs,
            named_by,
            labels,
            actual: request.texts(Opt::Actual),
            predicted: request.texts(Opt::Predicted),
            quantiles: request.parse_all(Opt::Quantile, QuantileOption::parse)?,
            weight: request.text(Opt::Weight),
            conditions,
            show: request.texts(Opt::Show),
            by,
            model: request.text(Opt::Model),
            groups: request.texts(Opt::Group),
            on: request.texts(Opt::On),
            in_order: request.has(Opt::InOrder),
            split: match request.text(Opt::Split) {
                Some(column) => Split::Column(column),
                None if request.has(Opt::NoSplit) => Split::Never,
                None => Split::Automatic,
            },
            train_value: request.train_value(),
            skip_missing: request.has(Opt::SkipMissing),
            allow_repeats: request.has(Opt::AllowRepeats),
            extras,
            search,
            purpose,
            threads,
            read,
            report,
        })
    }

    /// For a later scan of the same rows, which keeps nothing but what the search asks for.
    pub fn for_round(&self, round: Round) -> Self {
        Self {
            search: Some(round),
            by: Vec::new(),
            show: Vec::new(),
            extras: Settings::default(),
            report: ReportChoices { save: None, ..self.report.clone() },
            ..self.clone()
        }
    }

    pub fn all_inputs(&self) -> impl Iterator<Item = &Input> + Clone {
        self.inputs.iter().chain(&self.labels)
    }
}

/// A folder or a shell lists `part-10` before `part-2`, which is never the order of their rows.
fn by_number(mut inputs: Vec<Input>) -> Vec<Input> {
    if inputs.is_sorted_by_key(|input| std::path::Path::new(input.name())) {
        inputs.sort_by_cached_key(|input| {
            let runs = input.name().as_bytes().chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit());
            let padded = |run: &[u8]| {
                if run[0].is_ascii_digit() {
                    format!("{:0>24}", run.escape_ascii().to_string()).into_bytes()
                } else {
                    run.into()
                }
            };
            runs.map(padded).collect::<Vec<_>>()
        });
    }
    inputs
}

fn check_combination(request: &Request) -> Result<()> {
    let has_any = |options: &[Opt]| options.iter().any(|&option| request.has(option));
    let has_named_sets = has_any(&[Opt::Train, Opt::Valid, Opt::Test]);
    let has_inputs = request.data(None).next().is_some();
    let sets = || say!(Opt::Train, ", ", Opt::Valid, " and ", Opt::Test);
    Err(if !has_inputs && !has_named_sets {
        Error::new("there is nothing to score").hint(say!("Give some data, or any of ", sets(), "."))
    } else if has_inputs && has_named_sets {
        Error::new(say!("some data is in no set, beside that of ", sets()))
            .hint("Name the set of every input, or of none.")
    } else if has_named_sets && request.has(Opt::Split) {
        Error::new(say!(Opt::Split, " takes the sets from a column, and ", sets(), " from the files"))
            .hint("Use one or the other.")
    } else if request.has(Opt::Split) && request.has(Opt::NoSplit) {
        Error::new(say!("give ", Opt::Split, " or ", Opt::NoSplit, ", not both"))
    } else if request.has(Opt::Labels) && !has_any(&[Opt::On, Opt::InOrder]) {
        Error::new("labels are matched by id, and no id column is named").hint(say!(
            "Add ",
            Opt::On.with_placeholder("COLUMN"),
            "; or ",
            Opt::InOrder,
            ", if both have the same rows in the same order."
        ))
    } else if request.has(Opt::InOrder)
        && (!request.has(Opt::Labels) || has_any(&[Opt::On, Opt::SkipUnmatched]))
    {
        Error::new(say!(
            Opt::InOrder,
            " needs ",
            Opt::Labels,
            ", and takes the place of ",
            Opt::On,
            " and ",
            Opt::SkipUnmatched
        ))
    } else if request.has(Opt::InOrder)
        && request.text(Opt::Model).is_some_and(|column| !column.trim().eq_ignore_ascii_case("file"))
    {
        Error::new(say!(Opt::InOrder, " can't pair the rows of models that share a file")).hint(say!(
            "Name their id with ",
            Opt::On,
            "."
        ))
    } else if request.has(Opt::On)
        && !has_any(&[Opt::Labels, Opt::Model, Opt::Baseline, Opt::Save])
        && request.baseline.is_none()
    {
        Error::new(say!(Opt::On, " matches rows, and there is nothing to match them with")).hint(say!(
            "Add ",
            Opt::Labels,
            ", ",
            Opt::Model,
            ", ",
            Opt::Baseline,
            " or ",
            Opt::Save,
            "."
        ))
    } else if request.has(Opt::SkipUnmatched) && !has_any(&[Opt::Labels, Opt::Model]) {
        Error::new(say!(Opt::SkipUnmatched, " needs ", Opt::Labels, " or ", Opt::Model))
    } else if request.has(Opt::Group) && request.has(Opt::Independent) {
        Error::new(say!("give ", Opt::Group, " or ", Opt::Independent, ", not both"))
    } else {
        return Ok(());
    })
}

fn worst(request: &Request) -> Result<usize> {
    match request.parse(Opt::Worst, whole_number)?.unwrap_or(0) {
        0 if request.has(Opt::Show) => {
            Err(Error::new(say!(Opt::Show, " adds columns to the worst rows, and none are asked for"))
                .hint(say!("Add ", Opt::Worst.with_number(10), ".")))
        }
        rows if rows > MOST_WORST => {
            Err(Error::new(say!(Opt::Worst, format!(" takes at most {MOST_WORST} rows"))))
        }
        rows => Ok(rows),
    }
}

/// Those that were asked for, each once under its first spelling, and those that the gates and the ranking need.
fn metrics(request: &Request, report: &ReportChoices) -> Result<Vec<OptionalMetric>> {
    let mut metrics: Vec<OptionalMetric> = Vec::new();
    for name in request.texts(Opt::Metric) {
        if name.trim().eq_ignore_ascii_case("adjusted_r2") {
            return Err(Error::new("adjusted R² comes with the number of features").hint(say!(
                "Give ",
                Opt::Features.with_placeholder("N"),
                " in place of ",
                Opt::Metric.with_text(name),
                "."
            )));
        }
        if DEFAULT_METRICS.iter().any(|default| default.metric.key.eq_ignore_ascii_case(name.trim())) {
            continue;
        }
        let asked: OptionalMetric = name.parse::<OptionalMetric>().map_err(Error::new)?;
        if !metrics.iter().any(|known| known.is_same_as(&asked)) {
            metrics.push(asked);
        }
    }
    for needed in
        report.options.rank.optional().into_iter().chain(report.gates.iter().filter_map(Gate::needed_metric))
    {
        if metrics.iter().all(|kept| kept.formula != needed.formula) {
            metrics.push(needed.clone());
        }
    }
    Ok(metrics)
}
