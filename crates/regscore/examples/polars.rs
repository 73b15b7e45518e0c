//! Scores a Polars `DataFrame`:
//!
//!     cargo run -p regscore --features polars --example polars

use regscore::{Evaluation, output};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let frame = polars::df!(
        "region" => ["north", "north", "south", "south"],
        "price" => [200.0, 300.0, 400.0, 500.0],
        "price_pred" => [210.0, 280.0, 400.0, 470.0],
    )?;
    let report =
        Evaluation::new().input(regscore::polars::input("houses", &frame)).by("region").run()?.report;
    print!("{}", output::markdown(&report));
    Ok(())
}
