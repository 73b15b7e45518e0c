use std::process::ExitCode;

use regscore::io::Mapping;

// It keeps freed memory. The system's gives each page's buffer back, and faults it in again.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    regscore::cli::run(std::env::args_os(), Some(Mapping::exit_on_bus_error())).into()
}
