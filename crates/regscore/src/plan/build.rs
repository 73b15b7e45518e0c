//! Makes the plan.

use std::cell::Cell;
use std::collections::HashSet;

use regscore_core::sets::POOLED;
use regscore_core::{Group, Message, Model, QuantileColumn, Settings};
use regscore_io::{Columns, Error, Input, Kind, Meaning, ReadOptions, Result, probe};

use super::catalog::Catalog;
use super::expression::{Expression, Field, Scope};
use super::features::{self, SearchPlan};
use super::groups;
use super::inputs::Part;
use super::labels::{
    LabelPlan, check_ids_agree, check_not_its_own_labels, check_sides, has_values, label_plan,
};
use super::models::{self, Target};
use super::names::{lower_cased, may_name_models};
use super::program::{KeyId, KeySource, NumberId, NumberSource, Program, Shown, Side};
use super::quantiles::{self, Quantiles};
use super::sets::{automatic_column, is_a_guess};
use super::settled::Settled;
use super::{condition, day_order};
use crate::request::{ScoreOptions, Split};

/// Past this many values in its opening rows, a column called `model` is no list of contestants.
const MOST_OPENING_MODELS: usize = 256;
const MOST_MODEL_COLUMNS: usize = 4;

/// All that a scan needs to know. Nothing changes it once it is made.
pub(crate) struct Plan {
    pub parts: Vec<Part>,
    pub program: Program,
    pub settings: Settings,
    pub targets: Vec<Target>,
    pub weight: Option<NumberId>,
    pub by: Vec<KeyId>,
    pub model: Option<ModelSource>,
    pub groups: Vec<KeyId>,
    pub shown: Vec<Shown>,
    /// The column that gives the sets. Beside named sets, one of the labels' that must not contradict them.
    pub split: Option<KeyId>,
    /// The first input's column of sets, if sets are looked for; `None` also where it has none.
    pub found_split: Option<String>,
    is_split_a_guess: bool,
    /// The first input's columns, lower-cased.
    pub known_columns: HashSet<String>,
    /// The columns whose values may be models that were run on the same rows.
    pub model_columns: Vec<KeyId>,
    /// Whether inputs may be such models.
    pub compares_actuals: bool,
    /// Whether the segments tell such models apart, so that pooling them is no slip.
    pub segments_are_models: bool,
    /// Whether to take what shows that two models have the same rows.
    pub digests_rows: bool,
    /// How to score the columns that look like quantiles, if the run scores none.
    pub quantile_advice: Option<Message>,
    pub labels: Option<LabelPlan>,
    pub search: Option<SearchPlan>,
}

/// What says which model a row is of.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum ModelSource {
    File,
    Column(KeyId),
}

/// A plan, and the inputs that were opened to make it, each with its place in its list.
pub(crate) struct Planned {
    pub plan: Plan,
    pub first: (usize, Columns),
    pub first_labels: Option<(usize, Columns)>,
}

pub(crate) fn plan(options: &ScoreOptions, mut parts: Vec<Part>) -> Result<Planned> {
    let inputs: Vec<_> = parts.iter().map(|part| part.input.clone()).collect();
    let (mut plan, first, first_labels) = match &options.labels[..] {
        [] => {
            let (first, plan) =
                first_that_fits(&inputs, &options.read, |own| lay_out(options, &parts, own, None))?;
            (plan, first, None)
        }
        labels => {
            check_sides(options)?;
            // The header of each side is the line that has the id.
            let has_ids = |columns: &Columns| {
                options
                    .on
                    .iter()
                    .try_for_each(|text| Expression::parse(text, &[(Side::Own, columns)]).map(drop))
            };
            let header_of = |inputs, named| {
                first_that_fits(inputs, &options.read, |columns| {
                    if options.in_order { has_values(options, named, columns) } else { has_ids(columns) }
                })
            };
            let (first, ()) = header_of(&inputs, &options.predicted)?;
            let (first_labels, ()) = header_of(labels, &options.actual)?;
            if options.in_order {
                check_ids_agree(&first.1, &first_labels.1)?;
            }
            let mut plan = lay_out(options, &parts, &first.1, Some(&first_labels.1))?;
            day_order::settle(&mut plan.program, Side::Joined, &first_labels.1, labels, &options.read)?;
            plan.labels = Some(label_plan(options, &plan.program, &first_labels.1)?);
            check_not_its_own_labels(options, &plan.settings)?;
            (plan, first, Some(first_labels))
        }
    };
    day_order::settle(&mut plan.program, Side::Own, &first.1, &inputs, &options.read)?;
    if plan.model != Some(ModelSource::File) {
        // A real column is called `file`.
        parts.iter_mut().for_each(|part| part.model = None);
    }
    Ok(Planned { plan: Plan { parts, ..plan }, first, first_labels })
}

/// The first input that has columns. A part of JSON Lines lacks the keys that are null all through
/// it, so there it is the first in which `find` finds its columns.
fn first_that_fits<T>(
    inputs: &[Input],
    options: &ReadOptions,
    find: impl Fn(&Columns) -> Result<T>,
) -> Result<((usize, Columns), T)> {
    let mut first_error = None;
    for (index, input) in inputs.iter().enumerate() {
        let Some(headers) = probe(input, options)? else { continue };
        let is_open_ended = Cell::new(false);
        let settled = headers.settle(|columns| {
            is_open_ended.set(columns.is_open_ended());
            find(columns)
        });
        match settled {
            Ok((columns, found)) => return Ok(((index, columns), found)),
            Err(error) => _ = first_error.get_or_insert(error),
        }
        if !is_open_ended.get() || input.size().is_none() {
            break;
        }
    }
    let empty = || {
        Error::new("there is no row to score: every file is empty")
            .hint("Check the step that wrote them.")
            .in_file(inputs[0].name())
    };
    Err(first_error.unwrap_or_else(empty))
}

/// A plan but for its parts and labels. It has no effects, so it can be tried on each line that may be the header.
fn lay_out(options: &ScoreOptions, parts: &[Part], own: &Columns, labels: Option<&Columns>) -> Result<Plan> {
    let mut catalog = Catalog::default();
    let mut scope = vec![(Side::Own, own)];
    scope.extend(labels.map(|labels| (Side::Joined, labels)));

    for text in &options.on {
        let id = catalog.key(text, &scope[..1], KeySource::ReadAsId)?;
        catalog.program.ids.push(id);
    }
    let weight = options.weight.as_ref().map(|text| catalog.number(text, &scope)).transpose()?;
    let named_split = match &options.split {
        Split::Column(text) => Some(catalog.key(text, &scope, KeySource::Read)?),
        _ => None,
    };
    let model = match options.model.as_ref().map(|text| (text, Expression::parse(text, &scope))) {
        Some((_, Ok(Expression::File))) => Some(ModelSource::File),
        Some((text, _)) => Some(ModelSource::Column(catalog.key(text, &scope, KeySource::Read)?)),
        None => None,
    };
    let model_key = model.and_then(ModelSource::column);
    let groups = groups::choose(options, &scope, &mut catalog)?;
    let taken = [&catalog.program.ids[..], &groups, named_split.as_slice(), model_key.as_slice()].concat();
    let quantiles = Quantiles::find(options, own)?;
    let models = quantiles.choose_models(&options.predicted, &mut catalog, |predicted, catalog| {
        models::choose([&options.actual, predicted], own, labels, catalog, (weight, &taken))
    })?;
    let quantiles = quantiles.assign(&models, &mut catalog)?;
    let by = options
        .by
        .iter()
        .map(|text| catalog.key(text, &scope, KeySource::Read))
        .collect::<Result<Vec<_>>>()?;
    let (shown, show) =
        options.show.iter().map(|text| catalog.shown(text, &scope)).collect::<Result<(Vec<_>, Vec<_>)>>()?;
    for text in &options.conditions {
        let condition = condition::parse(text, &scope, &mut catalog)?;
        catalog.program.conditions.push(condition);
    }

    let found_split =
        if options.split == Split::Automatic { automatic_field(options, &scope)? } else { None };
    // Beside named sets each input has its own guard, which its binding finds.
    let splitting = found_split.filter(|field| field.side == Side::Joined || parts[0].set.is_none());
    let split = named_split.or_else(|| splitting.map(|field| catalog.read_key(field, KeySource::Read)));

    let is_split_a_guess = splitting.is_some_and(|field| is_a_guess(field.columns, field.index));

    let tells_models_apart = |id: &KeyId| {
        let column = catalog.program.key(*id);
        let is_of_path = column.source == KeySource::File
            || own
                .find(&column.name)
                .is_ok_and(|found| found.is_some_and(|found| own.hive_key(found).is_some()));
        is_of_path || may_name_models(&column.name)
    };
    // With labels, the rows of a second model are repeated ids.
    let may_pool_models = options.split != Split::Never && labels.is_none();
    let segments_are_models = by.iter().any(tells_models_apart);
    let model_fields = match &options.purpose.part {
        Some(part) => part.model_columns.iter().map(|name| own.require(name)).collect::<Result<_>>()?,
        None if may_pool_models => model_columns(own, &catalog.program, [model_key, named_split]),
        None => Vec::new(),
    };
    let model_columns = model_fields.into_iter().map(|index| catalog.read_key_if_there(own, index)).collect();

    let search = match &options.search {
        Some(round) => {
            let program = &catalog.program;
            let scored = models
                .iter()
                .flat_map(|&(actual, predicted)| [actual, predicted])
                .chain(weight)
                .chain(quantiles.iter().map(|one| one.column));
            let numbers = scored.flat_map(|id| program.reads_behind(id)).map(|id| &program.number(id).name);
            let keys = program.ids.iter().chain(&split).chain(&model_key).map(|&id| &program.key(id).name);
            let taken = numbers.chain(keys).cloned().collect();

            Some(catalog.optionally(true, |catalog| {
                features::plan((options, round), &scope, catalog, (&models, &taken), !is_split_a_guess)
            })?)
        }
        None => None,
    };

    let program = catalog.program;
    let names_file =
        model == Some(ModelSource::File) || program.keys.iter().any(|key| key.source == KeySource::File);
    if options.purpose.part.is_some() && names_file {
        return Err(Error::new("the column file is an input's path, and these rows have none")
            .hint("Add a column that says where each row came from."));
    }
    let name = |id: NumberId| program.number(id).name.clone();
    let key_name = |id: &KeyId| program.key(*id).name.clone();
    let is_saved = options.report.save.is_some();
    let keeps_keys = !options.groups.is_empty() && (is_saved || split.is_some() || parts[0].set.is_some());
    let pairs_by_id = model.is_some()
        || is_saved
        || options.report.baseline.is_some()
        || options.report.options.baseline.is_some();
    let mut seen = HashSet::new();
    let shares_a_set = parts
        .iter()
        .any(|part| !seen.insert((&part.set, (model == Some(ModelSource::File)).then_some(&part.model))));
    Ok(Plan {
        parts: Vec::new(),
        settings: Settings {
            models: models
                .iter()
                .map(|&(actual, predicted)| Model { actual: name(actual), predicted: name(predicted) })
                .collect(),
            weight: weight.map(name),
            quantiles: quantiles
                .iter()
                .map(|one| QuantileColumn { model: one.model, column: name(one.column), level: one.level })
                .collect(),
            filters: program.conditions.iter().map(|condition| condition.filter.clone()).collect(),
            by: by.iter().map(key_name).collect(),
            model_column: model.map(|model| model.column().as_ref().map_or("file".into(), key_name)),
            groups: groups.iter().map(|id| Group { column: key_name(id), keeps_keys }).collect(),
            ids: if pairs_by_id { program.ids.iter().map(key_name).collect() } else { Vec::new() },
            show,
            ..options.extras.clone()
        },
        targets: models::targets(&models, &quantiles),
        quantile_advice: if quantiles.is_empty() { quantiles::advice(own) } else { None },
        weight,
        by,
        model,
        groups,
        shown,
        split,
        found_split: found_split.map(|field| field.name().into()),
        is_split_a_guess,
        known_columns: lower_cased(own),
        model_columns,
        compares_actuals: may_pool_models && (is_saved || shares_a_set),
        segments_are_models,
        digests_rows: model.is_some() || is_saved,
        labels: None,
        search,
        program,
    })
}

fn automatic_field<'a>(options: &ScoreOptions, scope: &Scope<'a>) -> Result<Option<Field<'a>>> {
    for (&(side, columns), inputs) in scope.iter().zip([&options.inputs, &options.labels]) {
        if let Some(index) = automatic_column(columns, inputs, |_| true)? {
            return Ok(Some(Field { side, columns, index }));
        }
    }
    Ok(None)
}

/// `apart` are the columns whose values are never pooled.
fn model_columns(columns: &Columns, program: &Program, apart: [Option<KeyId>; 2]) -> Vec<usize> {
    let is_model_column = |&column: &usize| {
        let name = columns.name(column);
        let is_apart = apart.iter().flatten().any(|&id| program.key(id).name == name);
        if !may_name_models(name) || is_apart || program.numbers.iter().any(|number| number.name == name) {
            return false;
        }
        matches!(columns.kind(column), Kind::Text | Kind::Untyped | Kind::Integer)
            && columns.opening_values(column).collect::<HashSet<_>>().len() <= MOST_OPENING_MODELS
    };
    (0..columns.count()).filter(is_model_column).take(MOST_MODEL_COLUMNS).collect()
}

impl ModelSource {
    pub fn column(self) -> Option<KeyId> {
        if let Self::Column(id) = self { Some(id) } else { None }
    }
}

impl Planned {
    /// The first model's actuals and predictions in the opening rows.
    #[cfg(feature = "cli")]
    pub fn opening_rows(&self) -> Vec<(f64, f64)> {
        let target = &self.plan.targets[0];
        let [actuals, predictions] = [target.actual, target.models[0].1]
            .map(|id| super::leaks::opening(&self.plan.program, &[(Side::Own, &self.first.1)], id));
        actuals.into_iter().zip(predictions).collect()
    }
}

impl Plan {
    pub fn settled(&self) -> Settled {
        let (actual, predicted) =
            self.settings.models.iter().map(|model| (model.actual.clone(), model.predicted.clone())).unzip();
        let name = |id: KeyId| self.program.key(id).name.clone();
        Settled {
            actual,
            predicted,
            split: self.split.map(name).or(self.found_split.clone()),
            model_columns: self.model_columns.iter().copied().map(name).collect(),
            groups: self.groups.iter().copied().map(name).collect(),
        }
    }

    /// Whether nothing but its opening values made a column the one that gives the sets.
    pub fn guessed_its_split(&self) -> bool {
        self.known_sets().is_none() && self.is_split_a_guess
    }

    /// The sets, in the order of the inputs, unless a column gives them.
    pub fn known_sets(&self) -> Option<Vec<&str>> {
        let mut sets = Vec::new();
        for part in &self.parts {
            let set = part.set.as_deref().or(self.split.is_none().then_some(POOLED))?;
            if !sets.contains(&set) {
                sets.push(set);
            }
        }
        Some(sets)
    }

    /// The columns of an input's fingerprint, each once: the predictions, any weight, then the actuals.
    pub fn fingerprinted(&self) -> Vec<NumberId> {
        let mut models: Vec<_> =
            self.targets.iter().flat_map(|target| target.models.iter().copied()).collect();
        models.sort_by_key(|&(model, _)| model);
        let mut columns = Vec::new();
        for id in models
            .into_iter()
            .map(|(_, id)| id)
            .chain(self.weight)
            .chain(self.targets.iter().map(|target| target.actual))
        {
            if !columns.contains(&id) {
                columns.push(id);
            }
        }
        columns
    }

    /// The columns that are read to be scored: each actual and prediction, or what it is worked out from.
    pub fn scored_reads(&self) -> Vec<NumberId> {
        let mut reads = Vec::new();
        for target in &self.targets {
            for id in std::iter::once(target.actual).chain(target.models.iter().map(|model| model.1)) {
                reads.extend(self.program.reads_behind(id));
            }
        }
        reads.sort_by_key(|id| id.0);
        reads.dedup();
        reads.retain(|&id| matches!(self.program.number(id).source, NumberSource::Read(Meaning::Number)));
        reads
    }
}
