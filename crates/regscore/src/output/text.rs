//! Text from the data, made safe to show.

use std::borrow::Cow;

/// `text` for one line of a terminal: whatever could move the cursor, change a colour or reorder
/// the line is shown as an escape.
///
/// ```
/// use regscore::output::printable;
/// assert_eq!(printable("a\nb\x1b[2J"), r"a\nb\u{1b}[2J");
/// assert_eq!(printable("Málaga"), "Málaga");
/// ```
pub fn printable(text: &str) -> Cow<'_, str> {
    if !text.chars().any(acts_on_display) {
        return text.into();
    }
    let mut shown = String::with_capacity(text.len() + 8);
    for character in text.chars() {
        if acts_on_display(character) {
            shown.extend(character.escape_default());
        } else {
            shown.push(character);
        }
    }
    shown.into()
}

fn acts_on_display(character: char) -> bool {
    // Beyond the controls: the marks of direction, and the line and paragraph separators.
    character.is_control()
        || matches!(character, '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// At most `most` characters. The middle goes, since names tend to differ at their ends.
pub(super) fn shortened(text: &str, most: usize) -> Cow<'_, str> {
    if text.chars().nth(most).is_none() {
        return text.into();
    }
    let head = text.char_indices().nth(most / 2).map_or(0, |(at, _)| at);
    let tail =
        text.char_indices().nth_back(most.saturating_sub(1) / 2).map_or(0, |(at, c)| at + c.len_utf8());
    format!("{}…{}", &text[..head], &text[tail..]).into()
}

/// Printable and short. It is cut twice because one cell may hold megabytes, and escapes lengthen it.
pub(super) fn excerpt(text: &str, most: usize) -> String {
    shortened(&printable(&shortened(text, most)), most).into_owned()
}
