//! Parquet files with some bytes changed: no bug of ours, and the library's rows wherever both read one.
#![no_main]

#[path = "../../crates/regscore-io/tests/io/mutants.rs"]
#[allow(dead_code)]
mod mutants;
#[path = "../../crates/regscore-io/tests/io/reading.rs"]
#[allow(dead_code)]
mod reading;
#[path = "../../crates/regscore-io/tests/io/typed_columns.rs"]
#[allow(dead_code)]
mod typed_columns;
#[path = "../../crates/regscore-io/tests/io/writers.rs"]
#[allow(dead_code)]
mod writers;

libfuzzer_sys::fuzz_target!(|recipe: &[u8]| {
    mutants::check_parquet(recipe);
});
