//! CSV, JSON Lines and numbers: no panic, and the same rows or error in tiny blocks as in one and as
//! a reference reader gives.
//!
//!     cargo install --locked cargo-fuzz
//!     cargo fuzz run -s none text -- -dict=fuzz/text.dict -max_len=512 -max_total_time=600
#![no_main]

#[path = "../../crates/regscore-io/tests/io/agreement.rs"]
mod agreement;
#[path = "../../crates/regscore-io/tests/io/reading.rs"]
mod reading;
#[path = "../../crates/regscore-io/tests/io/reference.rs"]
mod reference;

use regscore_io::DecimalMark;

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let [kind, size, text @ ..] = data else { return };
    let (block_bytes, variant) = (usize::from(*size), usize::from(kind / 4));
    match kind % 4 {
        0 => agreement::check_any_text(text, block_bytes),
        1 => agreement::check_csv_rows(text, b",;\t| "[variant % 5], block_bytes),
        2 => agreement::check_json_rows(text, block_bytes),
        _ => agreement::check_number(
            &String::from_utf8_lossy(text),
            [DecimalMark::Point, DecimalMark::Comma][variant % 2],
        ),
    }
});
