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

/// Bytes of this fixed width are written as a UUID, which is what writers keep in them.
pub(crate) const UUID_BYTES: usize = 16;

#[inline]
pub(crate) fn uuid_text(bytes: &[u8; UUID_BYTES]) -> [u8; 36] {
    const PLACES: [usize; UUID_BYTES] = [0, 2, 4, 6, 9, 11, 14, 16, 19, 21, 24, 26, 28, 30, 32, 34];
    let mut text = [b'-'; 36];
    for (byte, place) in bytes.iter().zip(PLACES) {
        text[place..place + 2]
            .copy_from_slice(&[byte >> 4, byte & 15].map(|digit| b"0123456789abcdef"[usize::from(digit)]));
    }
    text
}
