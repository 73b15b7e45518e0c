//! Models that a column tells apart must have the same rows, or one could win by leaving out the hard ones.

use regscore_core::report::{Note, NoteKind};
use regscore_core::wording::{count, counted, listed};
use regscore_core::{ModelState, Opt, State, say};
use regscore_io::{Error, Result};

/// With `is_allowed`, a note in place of the error.
pub(super) fn check(state: &State, is_allowed: bool) -> Result<Option<Note>> {
    let columns = 0..state.settings.models.len();
    let mut cases =
        state.set_names().into_iter().flat_map(|set| columns.clone().map(move |column| (set, column)));
    let Some(cause) = cases.find_map(|(set, column)| difference(state, set, column)) else { return Ok(None) };
    if is_allowed {
        let message =
            format!("Each model is scored on its own rows, so one may have had easier ones: {cause}.");
        return Ok(Some(Note::new(NoteKind::OtherRows, message)));
    }
    Err(Error::new(format!("the models don't have the same rows: {cause}")).hint(say!(
        "Leaving out hard rows improves every score. To rank each on its own rows all the same, add ",
        Opt::SkipUnmatched,
        "."
    )))
}

fn difference(state: &State, set: &str, column: usize) -> Option<String> {
    let absent = ModelState::new(&state.settings, 0);
    let of_name = |name| (name, state.find(set, Some(name)).map_or(&absent, |set| &set.models[column]));
    let models: Vec<_> = state.models_named().into_iter().map(of_name).collect();
    // The fullest, and of those the one that most others agree with.
    let support =
        |model: &ModelState| models.iter().filter(|(_, other)| other.digests == model.digests).count();
    let &(reference, full) = models.iter().rev().max_by_key(|(_, model)| (model.rows(), support(model)))?;
    let flaw = |&(name, model): &(&str, &ModelState)| {
        let weights = [model, full].map(|of| of.summary.moments.weight());
        let is_known = model.digests[0] != 0 && full.digests[0] != 0;
        let flaw = if model.rows() != full.rows() {
            count(model.rows())
        } else if is_known && model.digests[0] != full.digests[0] {
            "other actual values".into()
        } else if !state.settings.ids.is_empty() && model.digests[1] != full.digests[1] {
            "the same actuals under other ids".into()
        } else if (weights[0] - weights[1]).abs() > 1e-6 * weights[1] {
            "other weights".into()
        } else {
            return None;
        };
        Some(format!("{name:?} has {flaw}"))
    };
    let flaws: Vec<_> = models.iter().filter_map(flaw).collect();
    let within = if state.set_names().len() > 1 { format!(" in {set}") } else { String::new() };
    (!flaws.is_empty()).then(|| {
        format!("{reference:?} has {}{within}, but {}", counted(full.rows(), "row"), listed(flaws, 4))
    })
}
