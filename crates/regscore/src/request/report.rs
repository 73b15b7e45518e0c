use std::path::PathBuf;

use regscore_core::gates::Gate;
use regscore_core::{Opt, ReportOptions, say};
use regscore_io::store::is_url;
use regscore_io::{Access, Error, Result};

use super::typed::{Request, whole_number};

/// What to do with a state once there is one.
#[derive(Clone)]
pub(crate) struct ReportChoices {
    /// To all that the run reads, a baseline too.
    pub access: Access,
    pub options: ReportOptions,
    /// As typed: a model, or the path of a state.
    pub baseline: Option<PathBuf>,
    pub skip_unmatched: bool,
    pub gates: Vec<Gate>,
    pub html: Option<PathBuf>,
    pub save: Option<PathBuf>,
}

impl ReportChoices {
    pub fn new(request: &Request) -> Result<Self> {
        let (usual, mut access) = (ReportOptions::default(), Access::default());
        (access.is_unsigned, access.interrupt) = (request.has(Opt::NoSignRequest), request.interrupt.clone());
        if let Some(option) = [Opt::Html, Opt::Save]
            .into_iter()
            .find(|&option| request.path(option).is_some_and(|path| is_url(&path)))
        {
            return Err(Error::new(say!(option, " writes a local file, not a URL"))
                .hint("Write it here, and copy it to the store."));
        }
        Ok(Self {
            access,
            options: ReportOptions {
                features: request.parse_all(Opt::Features, whole_number)?,
                margin: request.parse(Opt::Margin, ReportOptions::parse_margin)?.unwrap_or(usual.margin),
                min_rows: request.parse(Opt::MinRows, whole_number)?.unwrap_or(usual.min_rows),
                rank: request.parse(Opt::Rank, str::parse)?.unwrap_or_default(),
                baseline: request.baseline.clone(),
                is_independent: request.has(Opt::Independent),
                title: request.text(Opt::Title),
                unit: request.text(Opt::Unit),
                threads: request.parse(Opt::Threads, whole_number)?.and_then(std::num::NonZeroUsize::new),
                spelling: request.spelling,
            },
            baseline: request.path(Opt::Baseline),
            skip_unmatched: request.has(Opt::SkipUnmatched),
            gates: [
                request.parse_all(Opt::Require, Gate::require)?,
                request.parse_all(Opt::FailOn, Gate::fail_on)?,
            ]
            .concat(),
            html: request.path(Opt::Html),
            save: request.path(Opt::Save),
        })
    }
}
