//! CSV read a byte at a time from the top, sharing no code with the real reader. The fuzzer shares this file.

pub struct Table {
    /// An empty cell is `None`.
    pub rows: Vec<Vec<Option<String>>>,
    /// The line on which the first bad record starts.
    pub bad_line: Option<u64>,
}

/// The rows after the header. Every cell of the first `used` columns must be UTF-8.
pub fn read_csv(text: &[u8], delimiter: u8, used: usize) -> Table {
    let (mut rows, mut width, mut at) = (Vec::new(), None, 0);
    while at < text.len() {
        let start = at;
        let row = match record(text, &mut at, delimiter) {
            Some(cells) if cells.iter().all(|cell| cell.trim_ascii().is_empty()) => continue,
            Some(cells) if width.is_none() => {
                width = Some(cells.len());
                continue;
            }
            Some(cells) if width == Some(cells.len()) => {
                let text = |cell| {
                    String::from_utf8(cell).ok().map(|text| Some(text).filter(|text| !text.is_empty()))
                };
                cells.into_iter().take(used).map(text).collect()
            }
            _ => None,
        };
        match row {
            Some(row) => rows.push(row),
            None => return Table { rows, bad_line: Some(lines(&text[..start]) + 1) },
        }
    }
    Table { rows, bad_line: None }
}

fn lines(text: &[u8]) -> u64 {
    let ends_line =
        |&at: &usize| text[at] == b'\n' || (text[at] == b'\r' && text.get(at + 1) != Some(&b'\n'));
    (0..text.len()).filter(ends_line).count() as u64
}

/// `None` if a quote never closes, or closes in mid-field on a later line.
fn record(text: &[u8], at: &mut usize, delimiter: u8) -> Option<Vec<Vec<u8>>> {
    let mut cells = Vec::new();
    loop {
        let start = *at;
        if text.get(start) == Some(&b'"') {
            *at += quoted(&text[start..]).1?;
        }
        let closed = *at;
        while text.get(*at).is_some_and(|byte| ![delimiter, b'\n', b'\r'].contains(byte)) {
            *at += 1;
        }
        if lines(&text[start..closed]) > 0 && !text[closed..*at].trim_ascii().is_empty() {
            return None;
        }
        cells.push(unquoted(text[start..*at].trim_ascii()));
        let separator = text.get(*at);
        *at += 1 + usize::from(text[*at..].starts_with(b"\r\n"));
        if separator != Some(&delimiter) {
            return Some(cells);
        }
    }
}

/// What lies inside the quotes that `text` opens with, and their length if they close.
fn quoted(text: &[u8]) -> (Vec<u8>, Option<usize>) {
    let (mut inside, mut at) = (Vec::new(), 1);
    loop {
        match text[at..] {
            [] => return (inside, None),
            [b'"', b'"', ..] => at += 1,
            [b'"', ..] => return (inside, Some(at + 1)),
            _ => {}
        }
        inside.push(text[at]);
        at += 1;
    }
}

fn unquoted(field: &[u8]) -> Vec<u8> {
    if !field.starts_with(b"\"") {
        return field.to_vec();
    }
    let (inside, length) = quoted(field);
    [&inside, &field[length.unwrap_or(field.len())..]].concat()
}
