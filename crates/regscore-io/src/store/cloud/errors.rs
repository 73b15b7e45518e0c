//! A store's failures in our words. The library's own hold whole URLs and the server's answer, and either
//! may hold a signature.

use std::io::ErrorKind;

use regscore_core::{Opt, say};

use crate::error::Error;

pub(super) fn changed() -> Error {
    Error::new("the object changed during the run").hint("Score it once nothing is writing to it.")
}

pub(super) fn absent() -> Error {
    Error::of_system(ErrorKind::NotFound, "there is no such object").hint("Check the URL.")
}

pub(super) fn explain(error: object_store::Error) -> Error {
    let causes = std::iter::successors(Some(&error as &dyn std::error::Error), |cause| cause.source());
    if let Some(own) = causes.clone().find_map(|cause| cause.downcast_ref::<Error>()) {
        return own.clone();
    }
    let cause = scrubbed(&causes.last().map(ToString::to_string).unwrap_or_default());
    match error {
        object_store::Error::NotFound { .. } => absent(),
        object_store::Error::Precondition { .. } => changed(),
        _ if cause.starts_with("404") => {
            Error::of_system(ErrorKind::NotFound, format!("the store answered {cause}"))
                .hint("Check the URL.")
        }
        _ if cause.starts_with("401") || cause.starts_with("403") => {
            Error::of_system(ErrorKind::PermissionDenied, format!("the store refused: {cause}"))
                .hint("Check that the credentials may read and list it, or that the link has not expired.")
                .hint(say!("For a public bucket, add ", Opt::NoSignRequest, "."))
        }
        _ if cause.contains("timed out") || cause.contains("deadline") => {
            Error::of_system(ErrorKind::TimedOut, "the store stopped answering")
                .hint("Check the network, and try again.")
        }
        _ => Error::of_system(ErrorKind::Other, format!("the store can't be read: {cause}"))
            .hint("Check the network, the endpoint and the region."),
    }
}

/// Of a server's answer, only its status and its code for the error; of any other text, no URL.
pub(super) fn scrubbed(cause: &str) -> String {
    if let Some((_, answer)) = cause.split_once("status code: ") {
        let (status, body) = answer.split_once(':').unwrap_or((answer, ""));
        let code = body
            .split_once("<Code>")
            .and_then(|(_, code)| code.split(|symbol: char| !symbol.is_ascii_alphanumeric()).next());
        return code.map_or(status.into(), |code| format!("{status} ({code})"));
    }
    let words = cause.split_whitespace().map(crate::store::without_secrets);
    words.take(60).collect::<Vec<_>>().join(" ")
}
