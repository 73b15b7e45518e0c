//! Scores a Polars `DataFrame`:
//!
//!     cargo run -p regscore --features polars --example polars

use regscore::{Data, Finish, ScanOptions, evaluate, output};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let frame = polars::df!(
        "region" => ["north", "north", "south", "south"],
        "price" => [200.0, 300.0, 400.0, 500.0],
        "price_pred" => [210.0, 280.0, 400.0, 470.0],
    )?;
    let data = Data::Inputs(vec![regscore::polars::input("houses", &frame)]);
    let options = ScanOptions { by: vec!["region".into()], ..ScanOptions::default() };
    let report = evaluate(data, &options, &Finish::default(), &())?.report;
    anstream::print!("{}", output::table(&report));
    Ok(())
}
