//! From an input to its columns.

use crate::columns::Columns;
use crate::error::{Error, Result};
use crate::formats::{self, Candidates};
use crate::input::Input;
use crate::options::ReadOptions;
use crate::panics::catch_damage;

/// The lines of an input that may be its header. Most formats have just one.
pub struct Headers {
    candidates: Candidates,
    input: Input,
    options: ReadOptions,
    opening_hash: u64,
}

/// `None` for an empty part of a folder or glob, which may not even have columns.
pub fn probe(input: &Input, options: &ReadOptions) -> Result<Option<Headers>> {
    let probed =
        catch_damage(|| formats::probe(input, options)).map_err(|error| error.in_file(input.name()))?;
    Ok(probed.map(|(candidates, opening_hash)| Headers {
        candidates,
        input: input.clone(),
        options: options.clone(),
        opening_hash,
    }))
}

impl Headers {
    /// The first header in which `find` finds what it looks for, and what it found.
    pub fn settle<T>(mut self, find: impl Fn(&Columns) -> Result<T>) -> Result<(Columns, T)> {
        let mut first_error: Option<(bool, Error)> = None;
        let columns_of = |header| Columns::new(header, &self.input, &self.options, self.opening_hash);
        while let Some(header) = self.candidates.next() {
            let columns = columns_of(header);
            let outcome = find(&columns);
            columns.check_openings()?;
            let error = match outcome {
                Ok(found) => {
                    let Some(part) = columns.header.part() else { return Ok((columns, found)) };
                    let mut others = self
                        .candidates
                        .filter(|other| other.part().is_some_and(|other| other != part))
                        .map(columns_of);
                    return match others
                        .find(|other| find(other).is_ok())
                        .and_then(|other| other.header.part().cloned())
                    {
                        Some(other) => Err(part.beside(&other).in_file(self.input.name())),
                        None => Ok((columns, found)),
                    };
                }
                Err(error) => error,
            };
            let is_likely = columns.header.is_likely();
            if first_error.as_ref().is_none_or(|(was_likely, _)| is_likely && !was_likely) {
                first_error = Some((is_likely, columns.header.explain(error)));
            }
        }
        let no_header = || Error::new("the file has no header").hint("Check the step that wrote it.");
        Err(first_error.map_or_else(no_header, |(_, error)| error).in_file(self.input.name()))
    }
}
