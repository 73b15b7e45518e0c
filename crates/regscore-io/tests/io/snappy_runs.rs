//! Pages of floats that Snappy stores as they are, in runs that cut through values.

use std::sync::Arc;

use arrow_array::{ArrayRef, Float32Array, Float64Array, RecordBatch};
use parquet::arrow::ArrowWriter;
use parquet::basic::Compression;
use parquet::file::properties::WriterProperties;
use regscore_io::{ReadOptions, discover};

use crate::reading::read;

#[test]
fn values_that_straddle_two_runs_are_whole() {
    let mut rng = fastrand::Rng::with_seed(1);
    let wide: Vec<_> =
        (0..70_000).map(|_| (rng.u8(..50) > 0).then(|| f64::from_bits(rng.u64(..) >> 2))).collect();
    let narrow: Vec<_> = wide.iter().map(|_| Some(f32::from_bits(rng.u32(..) >> 2))).collect();
    let columns: [(_, ArrayRef, _); 2] = [
        ("wide", Arc::new(Float64Array::from(wide.clone())), true),
        ("narrow", Arc::new(Float32Array::from(narrow.clone())), true),
    ];
    let table = RecordBatch::try_from_iter_with_nullable(columns).unwrap();
    for has_dictionary in [false, true] {
        let file = tempfile::NamedTempFile::new().unwrap();
        let properties = WriterProperties::builder()
            .set_compression(Compression::SNAPPY)
            .set_dictionary_enabled(has_dictionary)
            .set_dictionary_page_size_limit(150_000)
            .set_data_page_row_count_limit(40_000);
        let mut writer =
            ArrowWriter::try_new(file.as_file(), table.schema(), Some(properties.build())).unwrap();
        writer.write(&table).unwrap();
        writer.close().unwrap();

        let input = &discover(&[file.path()]).unwrap()[0];
        let rows = read(input, &ReadOptions::default(), &["wide", "narrow"], &[]).rows;
        let column = |slot: usize| rows.iter().map(move |row| row.numbers[slot]);
        assert!(column(0).eq(wide.iter().copied()));
        assert!(column(1).eq(narrow.iter().map(|value| value.map(f64::from))));
    }
}
