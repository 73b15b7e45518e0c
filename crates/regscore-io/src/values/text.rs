//! Bytes from the data, as text.

use std::borrow::Cow;

/// Bytes that are not UTF-8 are escaped rather than replaced, so that different ones stay different.
pub fn bytes_as_text(bytes: &[u8]) -> Cow<'_, str> {
    std::str::from_utf8(bytes).map_or_else(|_| bytes.escape_ascii().to_string().into(), Cow::Borrowed)
}

/// The start of a cell, for a message.
pub fn excerpt(text: &[u8]) -> String {
    const MOST: usize = 60;
    let start = String::from_utf8_lossy(&text[..text.len().min(4 * MOST + 4)]);
    if start.chars().count() > MOST {
        start.chars().take(MOST).chain(['…']).collect()
    } else {
        start.into_owned()
    }
}
