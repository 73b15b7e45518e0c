use std::process::ExitCode;

use regscore::cli::ExitingAllocator;

#[global_allocator]
static ALLOCATOR: ExitingAllocator = ExitingAllocator;

fn main() -> ExitCode {
    regscore::cli::run(std::env::args_os()).into()
}
