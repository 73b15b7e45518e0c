//! What to read of the labels, and whether they can go with the predictions.

use std::collections::HashSet;

use regscore_core::{Opt, Settings, say};
use regscore_io::values::respell_untyped;
use regscore_io::{Columns, Error, Input, Result};

use super::catalog::Catalog;
use super::condition::with_conditions;
use super::day_order;
use super::expression::{Expression, Field};
use super::names::{is_among, lower_cased, words};
use super::program::{ColumnId, KeyId, KeySource, NumberId, Program, Side};
use crate::request::ScoreOptions;

/// The pass over the labels.
pub(crate) struct LabelPlan {
    /// Its conditions are those that the labels can answer by themselves.
    pub program: Program,
    /// Its columns that the join hands on, in the order in which the main program reads them.
    pub numbers: Vec<NumberId>,
    pub keys: Vec<KeyId>,
    pub known_columns: HashSet<String>,
}

/// Where there is no id, a header is the line that has the column which was named, or has numbers under it.
pub(super) fn has_values(options: &ScoreOptions, named: &[String], columns: &Columns) -> Result<()> {
    if let Some(text) = named.iter().find(|text| !text.contains(['*', '?'])) {
        return Expression::parse(text, &[(Side::Own, columns)]).map(drop);
    }
    if columns.may_be_data() {
        return Err(Error::new("its first row may be a header or data").hint(say!(
            "If it is data, add ",
            Opt::NoHeader,
            ". If it is a header, name the columns with ",
            Opt::Actual,
            " and ",
            Opt::Predicted,
            "."
        )));
    }
    let has_numbers =
        options.read.no_header || (0..columns.count()).any(|column| columns.may_hold_numbers(column));
    if has_numbers { Ok(()) } else { Err(Error::new("no column holds numbers").hint(columns.listing())) }
}

pub(super) fn label_plan(options: &ScoreOptions, main: &Program, columns: &Columns) -> Result<LabelPlan> {
    let mut catalog = Catalog::default();
    for text in &options.on {
        let id = catalog.key(text, &[(Side::Own, columns)], KeySource::ReadAsId)?;
        if catalog.program.key(id).source == KeySource::File {
            return Err(Error::new(
                "the column file is the path of the predictions, so it can't be an id of the labels",
            ));
        }
        catalog.program.ids.push(id);
    }
    let field = |name: &str| columns.require(name).map(|index| Field { side: Side::Own, columns, index });
    let (mut numbers, mut keys) = (Vec::new(), Vec::new());
    for (id, meaning) in main.number_reads(Side::Joined) {
        let (field, is_optional) = (field(&main.number(id).name)?, main.is_optional(ColumnId::Number(id)));
        numbers.push(catalog.optionally(is_optional, |catalog| catalog.read_number(field, meaning)));
    }
    for id in main.key_reads(Side::Joined) {
        let (field, is_optional) = (field(&main.key(id).name)?, main.is_optional(ColumnId::Key(id)));
        keys.push(catalog.optionally(is_optional, |catalog| catalog.read_key(field, KeySource::Read)));
    }
    let mut program = with_conditions(catalog, columns, &options.conditions);
    day_order::settle(&mut program, Side::Own, columns, &options.labels, &options.read)?;
    Ok(LabelPlan { program, numbers, keys, known_columns: lower_cased(columns) })
}

fn on_both_sides(options: &ScoreOptions) -> Option<&Input> {
    let labels: HashSet<_> = options.labels.iter().filter_map(Input::identity).collect();
    options.inputs.iter().find(|input| input.identity().is_some_and(|identity| labels.contains(&identity)))
}

pub(super) fn check_sides(options: &ScoreOptions) -> Result<()> {
    match on_both_sides(options) {
        Some(both) if both.size().is_none() => Err(Error::new(
            "a pipe can be read only once, so it can't be both the predictions and the labels",
        )
        .hint("Give one of them as a file.")
        .in_file(both.name())),
        _ => Ok(()),
    }
}

pub(super) fn check_not_its_own_labels(options: &ScoreOptions, settings: &Settings) -> Result<()> {
    let is_guessed = options.actual.is_empty() || options.predicted.is_empty();
    match on_both_sides(options) {
        Some(both) if is_guessed && settings.models.iter().any(|model| model.actual == model.predicted) => {
            Err(Error::new("it is given as both the predictions and the labels")
                .hint(say!(
                    "Give ",
                    Opt::Labels,
                    " the file of actual values, or name both columns with ",
                    Opt::Actual,
                    " and ",
                    Opt::Predicted,
                    "."
                ))
                .in_file(both.name()))
        }
        _ => Ok(()),
    }
}

/// Rows that are paired by position must not have ids that say otherwise.
pub(super) fn check_ids_agree(own: &Columns, labels: &Columns) -> Result<()> {
    let is_id = |&column: &usize| {
        words(own.name(column)).last().is_some_and(|last| is_among(last, "id uuid key index idx"))
    };
    for column in (0..own.count()).filter(is_id) {
        let (name, Ok(Some(other))) = (own.name(column), labels.find(own.name(column))) else { continue };
        let key = |value: &Option<String>| {
            value.as_ref().map(|text| respell_untyped(text.as_bytes()).unwrap_or(text.clone()))
        };
        if let Some(row) = own
            .opening(column)
            .iter()
            .zip(labels.opening(other))
            .position(|(own, label)| key(own) != key(label))
        {
            return Err(Error::new(format!(
                "{} has another id in this row, so the two are not in one order",
                labels.input_name()
            ))
            .hint(say!("Match them with ", Opt::On.with_text(name), ", in place of ", Opt::InOrder, "."))
            .at(row as u64 + 1, None)
            .in_column(name)
            .in_file(own.input_name()));
        }
    }
    Ok(())
}
