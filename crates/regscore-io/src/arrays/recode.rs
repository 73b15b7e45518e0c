//! Values whose Arrow type does not say what they are.

use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::Int64Type;
use arrow_array::{ArrayRef, IntervalMonthDayNanoArray, StringArray};
use arrow_buffer::IntervalMonthDayNano;
use arrow_schema::{DataType, Field, IntervalUnit};
use jiter::JsonValue;

use crate::values::Frequency;

pub(crate) const EXTENSION_NAME: &str = "ARROW:extension:name";
pub(crate) const PANDAS_PERIOD: &str = "pandas.period";
/// Our own name for Parquet's twelve bytes of months, days and milliseconds.
pub(crate) const PARQUET_INTERVAL: &str = "regscore.parquet_interval";

#[derive(Clone, Copy)]
pub(super) enum Recode {
    Period(Frequency),
    ParquetInterval,
}

impl Recode {
    pub fn of(field: &Field) -> Option<Self> {
        match (&**field.metadata().get(EXTENSION_NAME)?, field.data_type()) {
            (PARQUET_INTERVAL, DataType::FixedSizeBinary(12)) => Some(Self::ParquetInterval),
            (PANDAS_PERIOD, DataType::Int64) => {
                let details = field.metadata().get("ARROW:extension:metadata")?;
                let JsonValue::Object(details) = JsonValue::parse(details.as_bytes(), false).ok()? else {
                    return None;
                };
                let (_, JsonValue::Str(name)) = details.iter().find(|(key, _)| key == "freq")? else {
                    return None;
                };
                Frequency::named(name).map(Self::Period)
            }
            _ => None,
        }
    }

    pub fn data_type(self) -> DataType {
        match self {
            Self::Period(_) => DataType::Utf8,
            Self::ParquetInterval => DataType::Interval(IntervalUnit::MonthDayNano),
        }
    }

    pub fn apply(self, stored: &ArrayRef) -> ArrayRef {
        match self {
            Self::Period(frequency) => {
                let counts = stored.as_primitive::<Int64Type>().iter();
                Arc::new(counts.map(|count| frequency.text(count?)).collect::<StringArray>())
            }
            Self::ParquetInterval => {
                let interval = |bytes: &[u8]| {
                    let [months, days, millis] =
                        std::array::from_fn(|part| i32::from_le_bytes(bytes.as_chunks().0[part]));
                    IntervalMonthDayNano::new(months, days, 1_000_000 * i64::from(millis))
                };
                Arc::new(
                    stored
                        .as_fixed_size_binary()
                        .iter()
                        .map(|bytes| bytes.map(interval))
                        .collect::<IntervalMonthDayNanoArray>(),
                )
            }
        }
    }
}
