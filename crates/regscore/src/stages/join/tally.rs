//! Checks that each prediction has one label, and each label one prediction.

use regscore_core::wording::counted;
use regscore_core::{Opt, Unmatched, say};
use regscore_io::{Error, Result};

use super::lookup::NO_LABEL;
use super::matched::Matched;
use super::table::{LEAD, LabelTable, describe_id};
use crate::plan::Program;
use crate::request::{LabelOptions, ScoreOptions};
use crate::stages::rows::Rows;

const EXAMPLES: usize = 3;

/// Of one chunk.
pub(crate) struct Tally<'p> {
    table: &'p LabelTable,
    matched: Matched,
    unlabelled: Unlabelled,
}

/// The predictions that met no label.
#[derive(Default)]
pub(crate) struct Unlabelled {
    count: u64,
    examples: Vec<String>,
    /// The file of the first example.
    file: Option<String>,
}

impl<'p> Tally<'p> {
    pub fn new(table: &'p LabelTable) -> Self {
        Self { table, matched: table.lend_matched(), unlabelled: Unlabelled::default() }
    }

    pub fn take(&mut self, program: &Program, rows: &Rows<'_>) {
        for (row, &label) in rows.labels.iter().enumerate() {
            if let Some(&later) = rows.labels.get(row + LEAD) {
                self.matched.prefetch(later);
            }
            match (label, rows.is_kept(row)) {
                (NO_LABEL, false) => {}
                (NO_LABEL, true) => {
                    self.unlabelled.count += 1;
                    if self.unlabelled.examples.len() < EXAMPLES {
                        let parts = program.ids.iter().map(|&id| rows.keys(id).text(rows.words(id)[row]));
                        self.unlabelled.examples.push(describe_id(parts));
                    }
                }
                (_, false) => self.matched.excuse(label),
                (_, true) => self.matched.add(label),
            }
        }
    }

    pub fn finish(self) -> Unlabelled {
        self.table.return_matched(self.matched);
        self.unlabelled
    }
}

impl Unlabelled {
    pub fn extend(&mut self, later: Self, file: &str) {
        self.count += later.count;
        if self.file.is_none() && later.count > 0 {
            self.file = Some(file.into());
        }
        self.examples.extend(later.examples);
        self.examples.truncate(EXAMPLES);
    }

    /// Once every chunk has been read.
    pub fn settle(
        self,
        options: &ScoreOptions,
        labels: &LabelOptions,
        table: &LabelTable,
    ) -> Result<Unmatched> {
        let predictions = if let [only] = &options.inputs[..] { only.name() } else { "the predictions" };
        let matched = table.all_matched();
        if let Some(label) = matched.repeated {
            return Err(Error::new(format!("duplicate id {}", table.describe(label)))
                .hint(say!(
                    "Each id may have one prediction. If it takes several columns to tell rows apart, give ",
                    Opt::On,
                    " for each."
                ))
                .in_file(predictions));
        }
        let unmatched = Unmatched { predictions: self.count, labels: table.count_unmet(&matched) };
        if labels.skip_unmatched || unmatched == Unmatched::default() {
            return Ok(unmatched);
        }
        let unmet = table.kept_labels().filter(|&label| !matched.has(label)).take(EXAMPLES);
        let sides = [
            (unmatched.predictions, "prediction", "label", self.examples),
            (unmatched.labels, "label", "prediction", unmet.map(|label| table.describe(label)).collect()),
        ];
        let mut counts = Vec::new();
        for (count, kind, other, examples) in sides.into_iter().filter(|side| side.0 > 0) {
            let more = if count > examples.len() as u64 { ", …" } else { "" };
            counts.push(format!("{} with no {other} ({}{more})", counted(count, kind), examples.join(", ")));
        }
        Err(Error::new(format!(
            "the ids don't match those of {}: {}",
            labels.inputs[0].name(),
            counts.join(", and ")
        ))
        .hint(say!(
            "Ids match by value, but 7 does not meet 007. To score the rest and count these, add ",
            Opt::SkipUnmatched,
            "."
        ))
        .in_file(self.file.as_deref().unwrap_or(predictions)))
    }
}
