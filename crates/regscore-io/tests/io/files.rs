//! Inputs on disk, and short ways to read text.

use regscore_io::{Input, ReadOptions, discover};
use tempfile::NamedTempFile;

use crate::reading::{Outcome, in_chunks_of, piped, read};

/// The input, and the file that must outlive it.
pub fn stored(bytes: impl AsRef<[u8]>) -> (Input, NamedTempFile) {
    let file = NamedTempFile::new().unwrap();
    std::fs::write(&file, bytes).unwrap();
    (discover(&[file.path()]).unwrap().remove(0), file)
}

/// The columns `y` and `p`, which must not depend on the size of a chunk.
pub fn read_pairs(text: impl AsRef<[u8]>, options: &ReadOptions) -> Outcome {
    let whole = read(&piped(&text), options, &["y", "p"], &[]);
    let tiny = ReadOptions { chunk_bytes: 3, ..options.clone() };
    assert_eq!(read(&piped(&text), &tiny, &["y", "p"], &[]), whole);
    whole
}

#[track_caller]
pub fn assert_pairs(text: impl AsRef<[u8]>, wanted: &[[f64; 2]]) {
    let outcome = read_pairs(&text, &ReadOptions::default());
    let context = text.as_ref().escape_ascii();
    assert_eq!(outcome.error, None, "{context}");
    let wanted: Vec<_> = wanted.iter().map(|pair| pair.map(Some).to_vec()).collect();
    assert_eq!(outcome.rows.into_iter().map(|row| row.numbers).collect::<Vec<_>>(), wanted, "{context}");
}

#[track_caller]
pub fn assert_refused(text: impl AsRef<[u8]>, phrase: &str) {
    assert_error(&read_pairs(text, &in_chunks_of(1 << 20)), phrase);
}

#[track_caller]
pub fn assert_error(outcome: &Outcome, phrase: &str) {
    let error = outcome.error.as_deref().unwrap_or("no error");
    assert!(error.contains(phrase), "wanted {phrase:?} in: {error}");
}

/// Names the first row that differs, since the whole tables are too long to read.
#[track_caller]
pub fn assert_rows(outcome: &Outcome, wanted: &[crate::reading::Row], context: &str) {
    assert_eq!(outcome.error, None, "{context}");
    for (index, (row, wanted)) in outcome.rows.iter().zip(wanted).enumerate() {
        assert_eq!(row, wanted, "row {index} of {context}");
    }
    assert_eq!(outcome.rows.len(), wanted.len(), "{context}");
}

#[allow(unsafe_code)]
pub fn mapping() -> regscore_io::Mapping {
    // SAFETY: a test may end on SIGBUS, and nothing else in it handles that.
    unsafe { regscore_io::Mapping::exit_on_bus_error() }
}
