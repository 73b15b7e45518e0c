//! What the baseline that was named is: a saved state, or one of the models.

use std::io::Read;
use std::sync::Arc;

use regscore_core::ReportOptions;
use regscore_core::report::Baseline;
use regscore_core::wire::MAGIC;
use regscore_io::store::{Identity, is_url, without_secrets};
use regscore_io::{Error, Result, discover, discover_with};

use super::state_file;
use crate::plan::Part;
use crate::request::ReportChoices;

/// The report's options, with any state read. A model of one of the `parts` may be named by its path.
pub(super) fn resolve(choices: &ReportChoices, parts: &[Part]) -> Result<ReportOptions> {
    let (Some(path), None) = (&choices.baseline, &choices.options.baseline) else {
        return Ok(choices.options.clone());
    };
    let name = without_secrets(&path.to_string_lossy()).into_owned();
    let mut baseline = Baseline::Model(name.clone());
    if is_url(path) {
        let inputs = discover_with(&[path], &choices.access)?;
        let part = parts.iter().find(|part| part.input.identity() == inputs[0].identity());
        baseline = match (part.and_then(|part| part.model.clone()), &inputs[..]) {
            (Some(model), _) => Baseline::Model(model),
            (None, [state]) => Baseline::Earlier(name, Arc::new(state_file::read(state)?.0)),
            _ => return Err(Error::new("a baseline is one state, and this is several").in_file(&name)),
        };
    } else if let Some(found) = path.metadata().ok().filter(|found| !found.is_dir()) {
        let mut start = [0; MAGIC.len()];
        let is_state = !found.is_file()
            || (std::fs::File::open(path).and_then(|mut file| file.read_exact(&mut start)).is_ok()
                && start == MAGIC);
        let part = parts.iter().find(|part| part.input.identity() == Some(Identity::from(&found)));
        if is_state {
            baseline = Baseline::Earlier(name, Arc::new(state_file::read(&discover(&[path])?[0])?.0));
        } else if let Some(model) = part.and_then(|part| part.model.clone()) {
            baseline = Baseline::Model(model);
        }
    }
    Ok(ReportOptions { baseline: Some(baseline), ..choices.options.clone() })
}
