//! How one run reaches what is not a plain local file.

use std::borrow::Cow;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

/// Its clones share connections, and the threads behind them, which start when the first URL is met.
#[derive(Clone, Default)]
pub struct Access {
    /// Send no credentials, as a public bucket needs none.
    pub is_unsigned: bool,
    /// Of Delta tables, in place of the latest.
    pub table_version: Option<u64>,
    /// Once this is set, nothing waits for a store any longer.
    pub interrupt: Arc<AtomicBool>,
    #[cfg(feature = "cloud")]
    pub(super) cloud: Arc<std::sync::OnceLock<crate::Result<Arc<super::cloud::Cloud>>>>,
}

/// The scheme, and what follows it.
pub(super) fn as_url(text: &str) -> Option<(&str, &str)> {
    text.split_once("://")
        .filter(|(scheme, _)| !scheme.is_empty() && scheme.bytes().all(|byte| byte.is_ascii_alphanumeric()))
}

pub fn is_url(path: &std::path::Path) -> bool {
    as_url(&path.to_string_lossy()).is_some()
}

/// A word with any URL in it cut down to what may be shown: with no user, password or signature.
pub fn without_secrets(word: &str) -> Cow<'_, str> {
    let Some((before, rest)) = word.split_once("://") else { return word.into() };
    let scheme = before.to_ascii_lowercase();
    let is_web = scheme.ends_with("http") || scheme.ends_with("https");
    // In a bucket, a question mark may also be part of a pattern.
    let is_query =
        |at: &usize| is_web || rest[*at..].split('/').next().is_some_and(|query| query.contains('='));
    let mut marks = rest.match_indices(['?', '#']).map(|(at, _)| at);
    let rest = &rest[..marks.find(is_query).unwrap_or(rest.len())];
    let host = rest.split('/').next().unwrap_or_default();
    // Azure has a container's name where others have a user's.
    let mut user = host.rfind('@').filter(|&at| is_web || host[..at].contains(':'));
    // What follows a colon and is no port is a password, which may hold a slash.
    if user.is_none()
        && host.rsplit_once(':').is_some_and(|(_, port)| port.parse::<u16>().is_err() && !port.ends_with(']'))
    {
        user = rest.find('@');
    }
    format!("{before}://{}", &rest[user.map_or(0, |at| at + 1)..]).into()
}

#[cfg(test)]
mod tests {
    #[test]
    fn secrets_are_cut_from_urls() {
        for (word, shown) in [
            ("https://me:pw@host/a@b.csv?sig=x#y", "https://host/a@b.csv"),
            ("--labels=HTTP://host/p?token", "--labels=HTTP://host/p"),
            ("az://box/p.csv?sv=1&sig=x/y", "az://box/p.csv"),
            ("s3://key:secret@lake/day-?/a=1/p", "s3://lake/day-?/a=1/p"),
            ("abfss://box@account.dfs.core.windows.net/p", "abfss://box@account.dfs.core.windows.net/p"),
            ("s3://key:sec/ret@lake/p", "s3://lake/p"),
            ("http://host:80/a@b", "http://host:80/a@b"),
            ("what?.csv", "what?.csv"),
        ] {
            assert_eq!(super::without_secrets(word), shown);
        }
    }
}
