//! One pass over the data: plan it, read its chunks on every thread, and merge them in order.

mod chunk_segments;
mod decode_only;
mod fold;
mod guess;
mod join;
mod key_ids;
mod labels;
mod load_labels;
mod matched;
mod options;
mod pipeline;
mod plan;
mod row_masks;
mod row_rules;
mod score;
mod segments;
mod sets;
mod workers;

use std::collections::HashMap;

use regscore_core::wording::count;
use regscore_core::{MAX_SEGMENTS, MAX_SETS, Settings};

pub use options::{Data, Labels, ScanOptions, Split};
use pipeline::{Opened, Run};
use plan::{Binding, Plan};
pub(crate) use workers::Workers;

use crate::{Error, Result, State};

/// Hears how a scan is going, and can stop it. `()` does neither.
pub trait Observer: Sync {
    /// The size of the input as stored, if it is known.
    fn start(&self, _total_bytes: Option<u64>) {}

    /// Called from any thread.
    fn advance(&self, _bytes: u64) {}

    /// Called often, and only from the thread that began the scan.
    fn is_cancelled(&self) -> bool {
        false
    }
}

impl Observer for () {}

/// A scan whose columns and sets are settled, and that has read no more than that took.
pub struct Scan {
    plan: Plan,
    predictions: Opened<Binding>,
    labels: Option<Opened<Binding>>,
}

pub struct Scanned {
    /// It may hold no rows.
    pub state: State,
    pub bytes_read: u64,
    pub rows_read: u64,
    /// Parts of a folder or glob that had no bytes.
    pub empty_files: Vec<String>,
}

impl Scan {
    pub fn plan(data: Data, options: &ScanOptions) -> Result<Self> {
        let (plan, predictions, labels) = Plan::new(data, options)?;
        Ok(Self { plan, predictions, labels })
    }

    pub fn settings(&self) -> &Settings {
        &self.plan.settings
    }

    /// The sets, and the training one among them, unless they depend on the rows.
    pub fn sets(&self) -> Option<(Vec<&str>, Option<&str>)> {
        let sets = self.plan.sets.known()?;
        let training =
            sets.iter().copied().find(|set| sets::is_training(set, self.plan.train_value.as_deref()));
        Some((sets, training))
    }

    /// The column that gives the sets or, beside named sets, must not contradict them.
    pub fn split_column(&self) -> Option<&str> {
        self.plan.sets.column.as_ref().map(|(_, name)| &**name)
    }

    pub fn run(self, observer: &dyn Observer) -> Result<Scanned> {
        let plan = &self.plan;
        let all_inputs = || plan.inputs.iter().chain(&plan.label_inputs);
        observer.start(all_inputs().map(|input| input.size()).sum());
        let run = Run::new(Workers::new(plan.threads), &plan.read, observer);
        let labels = self.labels.map(|first| load_labels::load(plan, &run, first)).transpose()?;
        let (mut state, fetched_later) = score::score(plan, labels.as_ref(), &run, self.predictions)?;
        fetch_shown(plan, &mut state, &fetched_later)?;
        all_inputs().try_for_each(|input| input.check_unchanged())?;
        let empty_files =
            all_inputs().filter(|input| input.size() == Some(0)).map(|input| input.name().into()).collect();
        let (bytes_read, rows_read) = run.totals();
        Ok(Scanned { state, bytes_read, rows_read, empty_files })
    }

    /// Reads and decodes the predictions without scoring them, to show what that alone costs.
    pub fn decode_only(self) -> Result<()> {
        let run = Run::new(Workers::new(self.plan.threads), &self.plan.read, &());
        run.drive(&decode_only::DecodeOnly(&self.plan), &self.plan.inputs, self.predictions, ())
    }
}

/// Fills in the shown columns of the worst rows, from the inputs that did not give them on the way.
fn fetch_shown(plan: &Plan, state: &mut State, inputs: &[usize]) -> Result<()> {
    let mut by_file: HashMap<String, Vec<_>> = HashMap::new();
    for model in state.sets.iter_mut().flat_map(|set| &mut set.models) {
        model.worst.settle();
        model
            .worst
            .contenders()
            .iter_mut()
            .for_each(|row| by_file.entry(row.file.clone()).or_default().push(row));
    }
    let slots: Vec<_> =
        (0..plan.shown.len()).filter(|&slot| plan.shown[slot].side == plan::Side::Predictions).collect();
    for &index in inputs.iter().filter(|_| !slots.is_empty()) {
        let input = &plan.inputs[index];
        let Some(winners) = by_file.get_mut(input.name()) else { continue };
        let mut rows: Vec<_> = winners.iter().map(|winner| winner.row - 1).collect();
        rows.sort_unstable();
        rows.dedup();
        let source = regscore_io::open(input, &plan.read, &mut |columns| {
            Ok(plan.bind(plan::Side::Predictions, index, columns)?.0)
        })?;
        let fetched = source.map_or(Ok(Vec::new()), |source| source.fetch(&rows));
        input.check_unchanged()?;
        let fetched = fetched.map_err(|error| error.in_file(input.name()))?;
        for winner in winners {
            let cells = fetched.get(rows.partition_point(|&row| row < winner.row - 1));
            slots
                .iter()
                .zip(cells.into_iter().flatten())
                .for_each(|(&slot, cell)| winner.columns[slot].clone_from(cell));
        }
    }
    Ok(())
}

pub(crate) fn too_many_sets() -> Error {
    Error::new(format!("there are more than {MAX_SETS} sets"))
        .hint("For a column with many values use --by, with --no-split if it is called split.")
}

pub(crate) fn too_many_segments() -> Error {
    Error::new(format!("there are more than {} segments", count(MAX_SEGMENTS as u64)))
        .hint("Give --by a column with fewer values. For single rows use --worst.")
}

/// A word as a shell needs it, for a command to copy.
fn quoted(word: &str) -> String {
    let is_plain = !word.is_empty()
        && word.chars().all(|symbol| symbol.is_alphanumeric() || "_-./=+:@%,".contains(symbol));
    if is_plain { word.into() } else { format!("'{}'", word.replace('\'', r"'\''")) }
}

/// A name's lower-case words: `rf_Train2.csv` and `rfTrain-2.csv` both hold `train`.
fn words(name: &str) -> Vec<String> {
    let mut words: Vec<String> = Vec::new();
    let mut before = ' ';
    for symbol in name.chars() {
        let continues = before.is_alphanumeric()
            && before.is_numeric() == symbol.is_numeric()
            && !(before.is_lowercase() && symbol.is_uppercase());
        match words.last_mut() {
            _ if !symbol.is_alphanumeric() => {}
            Some(word) if continues => word.extend(symbol.to_lowercase()),
            _ => words.push(symbol.to_lowercase().collect()),
        }
        before = symbol;
    }
    words
}
