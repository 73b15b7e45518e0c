//! Checks that each prediction has one label, and each label one prediction of each model.

use regscore_core::wording::counted;
use regscore_core::{MAX_MODELS, Opt, Unmatched, say};
use regscore_io::{Error, Result};

use super::ids::describe_id;
use super::lookup::NO_LABEL;
use super::matched::Matched;
use super::table::{LEAD, LabelTable, ReadAgain};
use crate::group::KeyIds;
use crate::plan::{KeyId, Program};
use crate::request::ScoreOptions;
use crate::stages::rows::Rows;
use crate::stages::sets::{model_name, too_many_models};

const EXAMPLES: usize = 3;

/// Of one chunk.
pub(crate) struct Tally<'p> {
    table: &'p LabelTable,
    /// The model of every row, unless a column gives each row's.
    model: Option<String>,
    /// For each model, in the order met.
    matched: Vec<(Option<String>, Matched)>,
    models: KeyIds,
    row_models: Vec<u32>,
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
    pub fn new(table: &'p LabelTable, model: Option<String>) -> Self {
        Self {
            table,
            model,
            matched: Vec::new(),
            models: KeyIds::default(),
            row_models: Vec::new(),
            unlabelled: Unlabelled::default(),
        }
    }

    /// Numbers each row's model, and makes room for the new ones.
    fn find_models(&mut self, rows: &Rows<'_>, column: Option<KeyId>) -> Result<()> {
        let Some(column) = column else {
            self.row_models.resize(rows.len, 0);
            if self.matched.is_empty() {
                self.matched.push((self.model.clone(), self.table.lend_matched(&self.model)));
            }
            return Ok(());
        };
        self.row_models.clear();
        self.models.extend(&mut self.row_models, rows.words(column));
        if self.models.keys.len() > MAX_MODELS {
            return Err(too_many_models());
        }
        for &key in &self.models.keys[self.matched.len()..] {
            let model = Some(model_name(rows.keys(column), key));
            self.matched.push((model.clone(), self.table.lend_matched(&model)));
        }
        Ok(())
    }

    pub fn take(&mut self, program: &Program, rows: &Rows<'_>, model_column: Option<KeyId>) -> Result<()> {
        self.find_models(rows, model_column)?;
        for (row, (&label, &model)) in rows.labels.iter().zip(&self.row_models).enumerate() {
            let matched = &mut self.matched[model as usize].1;
            if let Some(&later) = rows.labels.get(row + LEAD) {
                matched.prefetch(later);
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
                (_, false) => matched.excuse(label),
                (_, true) => matched.add(label),
            }
        }
        Ok(())
    }

    pub fn finish(self) -> Unlabelled {
        self.matched.into_iter().for_each(|(model, matched)| self.table.return_matched(model, matched));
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

    /// Once every chunk has been read. `models` is empty unless a column names them.
    pub fn settle(
        self,
        options: &ScoreOptions,
        table: &LabelTable,
        models: &[&str],
        read_again: &ReadAgain<'_>,
    ) -> Result<Unmatched> {
        let predictions = if let [only] = &options.inputs[..] { only.name() } else { "the predictions" };
        let mut unmatched = Unmatched { predictions: self.count, labels: 0 };
        let mut sides = vec![(self.count, "prediction", "label".to_string(), self.examples)];
        for model in
            models.iter().map(|model| Some(model.to_string())).chain(models.is_empty().then_some(None))
        {
            let (matched, from) =
                (table.all_matched(&model), model.map_or(String::new(), |name| format!(" from {name:?}")));
            if let Some(label) = matched.repeated {
                let apart = if models.is_empty() {
                    say!(
                        " If these are several models, add ",
                        Opt::Model.with_placeholder("COLUMN"),
                        " or ",
                        Opt::Model.with_text("file"),
                        "."
                    )
                } else {
                    say!("")
                };
                return Err(Error::new(format!(
                    "duplicate id {}{from}",
                    table.describe(&[label], read_again)?[0]
                ))
                .hint(say!(
                    "Each id may have one prediction. If it takes several columns to tell rows apart, give ",
                    Opt::On,
                    " for each.",
                    apart
                ))
                .in_file(predictions));
            }
            let count = table.count_unmet(&matched);
            unmatched.labels += count;
            if count > 0 && sides.len() <= EXAMPLES && !options.report.skip_unmatched {
                let unmet = table.kept_labels().filter(|&label| !matched.has(label)).take(EXAMPLES);
                let examples = table.describe(&unmet.collect::<Vec<_>>(), read_again)?;
                sides.push((count, "label", format!("prediction{from}"), examples));
            }
        }
        if options.report.skip_unmatched || unmatched == Unmatched::default() {
            return Ok(unmatched);
        }
        let mut counts = Vec::new();
        for (count, kind, other, examples) in sides.into_iter().filter(|side| side.0 > 0) {
            let more = if count > examples.len() as u64 { ", …" } else { "" };
            counts.push(format!("{} with no {other} ({}{more})", counted(count, kind), examples.join(", ")));
        }
        Err(Error::new(format!(
            "the ids don't match those of {}: {}",
            options.labels[0].name(),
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
