//! A file of made-up predictions, for `regscore bench`.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::Path;
use std::sync::Arc;

use arrow_array::{Float64Array, RecordBatch};
use arrow_schema::{DataType, Field, Schema};
use clap::ValueEnum;
use parquet::basic::{Compression, ZstdLevel};
use parquet::data_type::DoubleType;
use parquet::file::properties::WriterProperties;
use parquet::file::writer::SerializedFileWriter;
use parquet::schema::parser::parse_message_type;

/// Rows in a row group or record batch.
const GROUP_ROWS: u64 = 1 << 18;

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum SampleFormat {
    /// With Snappy
    Parquet,
    /// Uncompressed
    ParquetPlain,
    ParquetZstd,
    Arrow,
    Csv,
    Jsonl,
}

type Failure = Box<dyn std::error::Error + Send + Sync>;

/// Log-normal prices, predicted to about 10%; the same on every run.
fn groups(rows: u64) -> impl Iterator<Item = [Vec<f64>; 2]> {
    let mut random = fastrand::Rng::with_seed(1);
    (0..rows).step_by(GROUP_ROWS as usize).map(move |start| {
        let row = |_| {
            // Box and Muller's two normal deviates from two uniform ones.
            let radius = (-2.0 * (1.0 - random.f64()).ln()).sqrt();
            let (sine, cosine) = (std::f64::consts::TAU * random.f64()).sin_cos();
            let actual = (12.0 + 0.5 * radius * sine).exp();
            (actual, actual * (0.1 * radius * cosine).exp())
        };
        let (actual, predicted) = (start..rows.min(start + GROUP_ROWS)).map(row).unzip();
        [actual, predicted]
    })
}

impl SampleFormat {
    pub fn extension(self) -> &'static str {
        match self {
            Self::Parquet | Self::ParquetPlain | Self::ParquetZstd => "parquet",
            Self::Arrow => "arrow",
            Self::Csv => "csv",
            Self::Jsonl => "jsonl",
        }
    }

    /// Writes the columns `y_true` and `y_pred` to a file that must not exist yet.
    pub fn write(self, path: &Path, rows: u64) -> std::io::Result<()> {
        let file = File::create_new(path)?;
        let out = BufWriter::with_capacity(1 << 20, &file);
        let written = match self {
            Self::Parquet => write_parquet(out, rows, Compression::SNAPPY),
            Self::ParquetPlain => write_parquet(out, rows, Compression::UNCOMPRESSED),
            Self::ParquetZstd => write_parquet(out, rows, Compression::ZSTD(ZstdLevel::default())),
            Self::Arrow => write_arrow(out, rows),
            Self::Csv => write_text(out, rows, "y_true,y_pred\n", ["", ",", "\n"]),
            Self::Jsonl => write_text(out, rows, "", ["{\"y_true\":", ",\"y_pred\":", "}\n"]),
        };
        written.map_err(std::io::Error::other)?;
        // Or writing it back would slow the first runs.
        file.sync_data()
    }
}

fn write_parquet(out: BufWriter<&File>, rows: u64, compression: Compression) -> Result<(), Failure> {
    let schema = parse_message_type("message sample { required double y_true; required double y_pred; }")?;
    let properties =
        WriterProperties::builder().set_compression(compression).set_dictionary_enabled(false).build();
    let mut writer = SerializedFileWriter::new(out, Arc::new(schema), Arc::new(properties))?;
    for columns in groups(rows) {
        let mut group = writer.next_row_group()?;
        for values in columns {
            let mut column = group.next_column()?.ok_or("the schema has two columns")?;
            column.typed::<DoubleType>().write_batch(&values, None, None)?;
            column.close()?;
        }
        group.close()?;
    }
    Ok(writer.into_inner()?.flush()?)
}

fn write_arrow(out: BufWriter<&File>, rows: u64) -> Result<(), Failure> {
    let schema = Arc::new(Schema::new(
        ["y_true", "y_pred"].map(|name| Field::new(name, DataType::Float64, false)).to_vec(),
    ));
    let mut writer = arrow_ipc::writer::FileWriter::try_new(out, &schema)?;
    for columns in groups(rows) {
        writer.write(&RecordBatch::try_new(
            schema.clone(),
            columns.map(|values| Arc::new(Float64Array::from(values)) as _).to_vec(),
        )?)?;
    }
    Ok(writer.into_inner()?.flush()?)
}

fn write_text(
    mut out: BufWriter<&File>,
    rows: u64,
    header: &str,
    [before, between, after]: [&str; 3],
) -> Result<(), Failure> {
    let (mut first, mut second) = (zmij::Buffer::new(), zmij::Buffer::new());
    out.write_all(header.as_bytes())?;
    for [actual, predicted] in groups(rows) {
        for (y, p) in actual.into_iter().zip(predicted) {
            [before, first.format(y), between, second.format(p), after]
                .iter()
                .try_for_each(|text| out.write_all(text.as_bytes()))?;
        }
    }
    Ok(out.flush()?)
}
