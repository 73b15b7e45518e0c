//! The two jobs, start to finish: score some data, or merge saved states.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use regscore_core::gates::Gate;
use regscore_core::report::{Note, NoteKind};
use regscore_core::wording::counted;
use regscore_core::{MAX_SEGMENTS, MAX_SETS};

use crate::output_file::OutputFile;
use crate::scan::{Scan, too_many_segments, too_many_sets};
use crate::{
    Data, Error, Input, Observer, Report, ReportOptions, Result, ScanOptions, State, discover, output,
    state_file,
};

/// What to do with a state once there is one.
#[derive(Clone, Debug, Default)]
pub struct Finish {
    pub report: ReportOptions,
    /// A failed gate is part of the report, not an error.
    pub gates: Vec<Gate>,
    pub html: Option<PathBuf>,
    pub save: Option<PathBuf>,
}

pub struct Outcome {
    pub report: Report,
    pub state: State,
    /// The size of the input as stored, and its rows, scored or not.
    pub bytes_read: u64,
    pub rows_read: u64,
}

/// Scans the data once and reports on it. What can be refused before the scan is.
pub fn evaluate(
    data: Data,
    options: &ScanOptions,
    finish: &Finish,
    observer: &dyn Observer,
) -> Result<Outcome> {
    let options = finish.extend(options);
    let labels = options.labels.iter().flat_map(|labels| &labels.inputs);
    let files = finish.check_outputs(data.inputs().chain(labels))?;
    let named: Vec<_> =
        data.named_sets().map(|(name, inputs)| (name, describe(inputs.iter().map(Input::name)))).collect();
    let scan = Scan::plan(data, &options)?;
    finish.check_features(scan.settings().models.len())?;
    for gate in &finish.gates {
        gate.check_features(!finish.report.features.is_empty()).map_err(Error::new)?;
        if let Some((sets, training)) = scan.sets() {
            gate.check_sets(&sets, training).map_err(Error::new)?;
        }
    }
    let mut scanned = scan.run(observer)?;
    for (name, inputs) in named {
        if scanned.state.set(name).rows() == 0 {
            return Err(nothing_to_score(&scanned.state, Some(name)).in_file(&inputs));
        }
    }
    let mut notes = Vec::new();
    if !scanned.empty_files.is_empty() {
        let files = describe(scanned.empty_files.iter().map(String::as_str));
        notes.push(Note {
            kind: NoteKind::EmptyFile,
            message: format!("Passed over, with no bytes at all: {files}."),
        });
    }
    let outcome = finish.conclude(scanned.state, notes, files)?;
    Ok(Outcome { bytes_read: scanned.bytes_read, rows_read: scanned.rows_read, ..outcome })
}

/// Reports on saved states as if their data had been scanned together, in this order.
pub fn merge(
    paths: &[impl AsRef<Path>],
    allow_repeats: bool,
    train_value: Option<&str>,
    finish: &Finish,
) -> Result<Outcome> {
    // One path at a time, since a state that is named twice is a repeat, not a slip to pass over.
    let inputs = paths.iter().map(|path| discover(&[path])).collect::<Result<Vec<_>>>()?.concat();
    let files = finish.check_outputs(inputs.iter())?;
    let (mut total, mut bytes_read): (Option<State>, u64) = (None, 0);
    let mut counted_in = HashMap::new();
    for (index, input) in inputs.iter().enumerate() {
        let mut state = state_file::read(input)?;
        bytes_read += input.size().unwrap_or(0);
        if let Some(name) = train_value {
            state.train_value = Some(name.trim().to_lowercase());
        }
        for record in state.inputs.iter().filter(|_| !allow_repeats) {
            let earlier = record
                .fingerprint
                .map_or(index, |fingerprint| *counted_in.entry(fingerprint).or_insert(index));
            if earlier != index {
                return Err(Error::new(format!(
                    "its input {} has the same content as one in {}",
                    record.name,
                    inputs[earlier].name()
                ))
                .hint("Leave one out, or add --allow-repeats to count those rows twice.")
                .in_file(input.name()));
            }
        }
        match &mut total {
            None => total = Some(state),
            Some(total) => state_file::merge(total, inputs[0].name(), &state)
                .map_err(|error| error.in_file(input.name()))?,
        }
    }
    let state = total.ok_or_else(|| Error::new("there is no state to merge"))?;
    if finish.html.is_some() && !state.settings.residuals {
        return Err(Error::new("the page needs residuals, and the states were saved without them")
            .hint("Save them again with --residuals."));
    }
    Ok(Outcome { bytes_read, ..finish.conclude(state, Vec::new(), files)? })
}

/// The page's file and the state's.
type Outputs = [Option<OutputFile>; 2];

impl Finish {
    /// The report on a state that was made elsewhere.
    pub fn apply(&self, state: State) -> Result<Outcome> {
        self.conclude(state, Vec::new(), self.check_outputs(std::iter::empty())?)
    }

    /// The options with whatever the gates and the outputs need a scan to keep.
    pub fn extend(&self, options: &ScanOptions) -> ScanOptions {
        let mut options = options.clone();
        for needed in self.gates.iter().filter_map(Gate::needed_metric) {
            if options.metrics.iter().all(|kept| kept.formula != needed.formula) {
                options.metrics.push(needed.clone());
            }
        }
        options.residuals |= self.html.is_some() || self.gates.iter().any(Gate::needs_residuals);
        // A saved state must be able to draw the page later.
        options.density |= self.html.is_some() || (options.residuals && self.save.is_some());
        options.fingerprints |= self.save.is_some();
        options
    }

    fn check_outputs<'a>(&self, inputs: impl Iterator<Item = &'a Input> + Clone) -> Result<Outputs> {
        let check = |path: &Option<PathBuf>| {
            path.as_deref().map(|path| OutputFile::check(path, inputs.clone())).transpose()
        };
        match [check(&self.html)?, check(&self.save)?] {
            [Some(html), Some(save)] if html.is_same_as(&save) => {
                Err(Error::new("--html and --save name the same file"))
            }
            files => Ok(files),
        }
    }

    fn check_features(&self, models: usize) -> Result<()> {
        match self.report.features.len() {
            given if given > 1 && given != models => {
                Err(Error::new(format!("-k is given {given} times, for {}", counted(models as u64, "model")))
                    .hint("Give it once for all models, or once for each -p."))
            }
            _ => Ok(()),
        }
    }

    fn conclude(&self, mut state: State, notes: Vec<Note>, [html, save]: Outputs) -> Result<Outcome> {
        self.check_features(state.settings.models.len())?;
        check_sets(&state)?;
        if !self.report.features.is_empty() {
            state.features.clone_from(&self.report.features);
        }
        let mut report =
            Report::new(&state, &ReportOptions { features: state.features.clone(), ..self.report.clone() });
        report.notes.extend(notes);
        for gate in &self.gates {
            let results = gate.apply(&report).map_err(Error::new)?;
            report.gates.extend(results);
        }
        // Both are written in full before either replaces anything.
        let html = html.map(|file| file.stage(output::html(&report).as_bytes())).transpose()?;
        let save = save.map(|file| file.stage(&state_file::encode(&state))).transpose()?;
        html.into_iter().chain(save).try_for_each(|staged| staged.replace())?;
        Ok(Outcome { report, state, bytes_read: 0, rows_read: 0 })
    }
}

fn check_sets(state: &State) -> Result<()> {
    let scored: Vec<_> = state.sets.iter().filter(|set| set.rows() > 0).map(|set| &*set.name).collect();
    if scored.is_empty() {
        let inputs = describe(state.inputs.iter().map(|input| &*input.name));
        return Err(Some(&*inputs)
            .filter(|names| !names.is_empty())
            .into_iter()
            .fold(nothing_to_score(state, None), Error::in_file));
    }
    match &state.train_value {
        _ if state.sets.len() > MAX_SETS => Err(too_many_sets()),
        _ if state.sets.iter().map(|set| set.segments.entries().len()).sum::<usize>() > MAX_SEGMENTS => {
            Err(too_many_segments())
        }
        Some(name) if !scored.contains(&&**name) => {
            Err(Error::new(format!("--train-value names the set {name:?}, which has no row to score"))
                .hint(format!("The sets with rows are {}.", scored.join(", "))))
        }
        _ => Ok(()),
    }
}

fn nothing_to_score(state: &State, set: Option<&str>) -> Error {
    let skipped = state
        .sets
        .iter()
        .filter(|kept| set.is_none_or(|name| name == kept.name))
        .map(|set| set.models[0].skipped)
        .sum();
    let error = Error::new(
        set.map_or("there is no row to score".into(), |name| format!("the {name} set has no row to score")),
    );
    match (state.unmatched, skipped) {
        (Some(unmatched), _) if unmatched.predictions >= skipped.max(1) => {
            error.hint("No id has a label. Ids match as text, so 7 meets neither 007 nor 7.0.")
        }
        (_, 0) => error.hint("It has no rows at all; check the step that wrote it."),
        _ => error.hint(format!(
            "Every row was skipped ({}): it has no {:?}, a weight of 0, or no usable prediction.",
            counted(skipped, "row"),
            state.settings.models[0].actual
        )),
    }
}

/// `a.csv`, or `a.csv and 3 more files`.
fn describe<'a>(mut names: impl Iterator<Item = &'a str>) -> String {
    let first = names.next().unwrap_or_default();
    match names.count() {
        0 => first.into(),
        more => format!("{first} and {}", counted(more as u64, "more file")),
    }
}
