//! Finds the plan's columns in one input.

use std::collections::HashSet;
use std::sync::Arc;

use regscore_core::sets::POOLED;
use regscore_core::{Opt, say};
use regscore_io::values::{Time, parse_duration};
use regscore_io::{Columns, Error, Pick, Result, Selection, Sieve};

use super::build::Plan;
use super::program::{ColumnId, Condition, NumberSource, Program, Shown, Side, Test};
use super::sets::automatic_column;
use crate::request::{ScoreOptions, Split};

/// What is particular to one input of the predictions.
pub(crate) struct Binding {
    pub part: usize,
    /// `None` where a column gives each row's set.
    pub set: Option<String>,
    /// The slot of its own column of sets, which must not contradict `set`.
    pub guard: Option<usize>,
}

impl Plan {
    pub fn bind(
        &self,
        options: &ScoreOptions,
        part: usize,
        columns: &Columns,
    ) -> Result<(Selection, Binding)> {
        let mismatch = |cause: String| {
            Error::new(cause).hint(say!(
                "Score them apart, name them with ",
                Opt::Train,
                " and ",
                Opt::Test,
                ", or pool every row with ",
                Opt::NoSplit,
                "."
            ))
        };
        let (named_set, is_automatic) = (&self.parts[part].set, options.split == Split::Automatic);
        if let Some(column) = self.split.map(|id| self.program.key(id))
            && is_automatic
            && column.side == Side::Own
            && !columns.is_open_ended()
            && columns.find(&column.name)?.is_none()
        {
            return Err(mismatch(format!(
                "the first file is split by its column {:?}, which this one lacks",
                column.name
            )));
        }

        let mut selection = selection(&self.program, columns, &self.known_columns)?;
        for shown in &self.shown {
            if let Shown::Fetched(name) = shown {
                selection.shown.push(pick(columns, name, columns.is_open_ended())?);
            }
        }
        // A prediction that is passed over would leave its label unmatched.
        if self.labels.is_none() {
            selection.sieves = self
                .program
                .conditions
                .iter()
                .filter_map(|condition| sieve(&self.program, condition))
                .collect();
        }

        let mut guard = None;
        if is_automatic && self.split.is_none() {
            // A column that the first input has, and that gave no sets there, is not looked at again.
            let is_candidate = |name: &str| {
                let name = name.trim().to_lowercase();
                !self.known_columns.contains(&name)
                    || name == "split"
                    || self.found_split.as_ref().is_some_and(|found| found.trim().to_lowercase() == name)
            };
            match automatic_column(columns, std::slice::from_ref(&self.parts[part].input), is_candidate)? {
                Some(column) if named_set.is_some() => {
                    guard = Some(selection.keys.len());
                    selection.keys.push(column.into());
                }
                Some(column) => {
                    return Err(mismatch(format!(
                        "this file has a column {:?} of sets, which the first one lacks",
                        columns.name(column)
                    )));
                }
                None => {}
            }
        }
        let set = named_set.clone().or_else(|| self.split.is_none().then(|| POOLED.into()));
        Ok((selection, Binding { part, set, guard }))
    }
}

/// What a program reads of its own input. `known_columns` are those of the input that it was made for.
pub(crate) fn selection(
    program: &Program,
    columns: &Columns,
    known_columns: &HashSet<String>,
) -> Result<Selection> {
    // A part of JSON Lines lacks a key that is null all through it. One that has numbers under a new
    // name may have renamed that key instead.
    let has_new_numbers = || {
        (0..columns.count()).any(|column| {
            !known_columns.contains(&columns.name(column).trim().to_lowercase())
                && columns.holds_numbers(column)
        })
    };
    let if_there =
        |name: &str| columns.find(name).ok().flatten().map_or(Pick::Unseen(name.into()), Pick::from);
    let mut selection = Selection { defers_faults: true, ..Selection::default() };
    for (id, meaning) in program.number_reads(Side::Own) {
        let name = &program.number(id).name;
        let pick = if program.is_optional(ColumnId::Number(id)) {
            if_there(name)
        } else {
            pick(columns, name, columns.is_open_ended() && !has_new_numbers())?
        };
        selection.numbers.push((pick, meaning));
    }
    for id in program.key_reads(Side::Own) {
        let name = &program.key(id).name;
        selection.keys.push(if program.is_optional(ColumnId::Key(id)) {
            if_there(name)
        } else {
            pick(columns, name, columns.is_open_ended())?
        });
    }
    for id in program.id_reads() {
        selection.ids.push(pick(
            columns,
            &program.key(id).name,
            columns.is_open_ended() && !program.ids.contains(&id),
        )?);
    }
    Ok(selection)
}

fn pick(columns: &Columns, name: &str, may_be_absent: bool) -> Result<Pick> {
    match columns.find(name)? {
        Some(column) => Ok(column.into()),
        None if may_be_absent => Ok(Pick::Unseen(name.into())),
        None => Err(columns.absence_of(name)),
    }
}

/// What a range of stored values must reach for any row to meet the condition.
fn sieve(program: &Program, condition: &Condition) -> Option<Sieve> {
    if condition.is_negated || condition.takes_null {
        return None;
    }
    // A stored time may be spelled another way than its key, so its bytes don't tell.
    let may_be_respelled = |text: &String| {
        (text.contains('-') && Time::looks_like(text.as_bytes())) || parse_duration(text.as_bytes()).is_some()
    };
    match &condition.test {
        Test::WithinIntegers(..) => None,
        Test::Among(_, texts) if texts.iter().any(may_be_respelled) => None,
        Test::Among(id, texts) => Some(Sieve::Keys {
            slot: program.key_reads(Side::Own).position(|read| read == *id)?,
            texts: texts.clone(),
        }),
        Test::Within(id, ranges) => {
            let (derivation, read) = match &program.number(*id).source {
                NumberSource::Read(_) => (None, *id),
                NumberSource::Derived(derivation, arguments) if derivation.never_falls() => {
                    (Some(derivation.clone()), arguments[0])
                }
                NumberSource::Derived(..) => return None,
            };
            let ranges = ranges.clone();
            let may_pass = move |least: f64, greatest: f64| {
                let mut ends = [least, greatest];
                if let Some(derivation) = &derivation {
                    derivation.apply(&[&[least, greatest]], &mut ends);
                }
                // A value outside the function's domain is an error, which the rows must be read to find.
                let is_outside = derivation.is_some() && ends.iter().any(|end| !end.is_finite());
                is_outside || ranges.iter().any(|[low, high]| ends[0] <= *high && *low <= ends[1])
            };
            Some(Sieve::Numbers {
                slot: program.number_reads(Side::Own).position(|(id, _)| id == read)?,
                may_pass: Arc::new(may_pass),
            })
        }
    }
}
