//! Saved states with some bytes changed and the checksum made good: an error or a report, never a panic.
#![no_main]

#[path = "../../crates/regscore/tests/cli/mutant_states.rs"]
mod mutant_states;

libfuzzer_sys::fuzz_target!(|recipe: &[u8]| {
    mutant_states::check(recipe);
});
