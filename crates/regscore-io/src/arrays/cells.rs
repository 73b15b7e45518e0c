//! One value of any array, as text.

use arrow_array::cast::AsArray;
use arrow_array::types::*;
use arrow_array::{
    Array, ArrayRef, downcast_dictionary_array, downcast_integer_array, downcast_run_array,
    downcast_temporal_array,
};
use arrow_schema::{DataType, IntervalUnit};
use regscore_core::wording::counted;

use crate::values::{
    OPENING_ROWS, Primitive, UUID_BYTES, bytes_as_text, duration_text, respell_text, respell_untyped,
    uuid_text,
};

/// `None` for null, and for an array that holds neither text nor plain bytes.
#[inline]
pub(super) fn bytes_at(array: &dyn Array, row: usize) -> Option<&[u8]> {
    Some(match array.data_type() {
        _ if array.is_null(row) => return None,
        DataType::Utf8 => array.as_string::<i32>().value(row).as_bytes(),
        DataType::LargeUtf8 => array.as_string::<i64>().value(row).as_bytes(),
        DataType::Utf8View => array.as_string_view().value(row).as_bytes(),
        DataType::Binary => array.as_binary::<i32>().value(row),
        DataType::LargeBinary => array.as_binary::<i64>().value(row),
        DataType::BinaryView => array.as_binary_view().value(row),
        DataType::FixedSizeBinary(width) if *width != UUID_BYTES as i32 => {
            array.as_fixed_size_binary().value(row)
        }
        _ => return None,
    })
}

/// The first values of a column that comes in these chunks.
pub(crate) fn opening_cells(chunks: impl IntoIterator<Item = ArrayRef>) -> Vec<Option<String>> {
    let cells = chunks.into_iter().flat_map(|chunk| (0..chunk.len()).map(move |row| cell_text(&chunk, row)));
    cells.take(OPENING_ROWS).collect()
}

/// The months of an interval, and the nanoseconds of the rest.
pub(super) fn interval_at(array: &dyn Array, unit: &IntervalUnit, row: usize) -> (i32, i128) {
    let nanos = |days: i32, nanos: i64| i128::from(days) * 86_400_000_000_000 + i128::from(nanos);
    match unit {
        IntervalUnit::YearMonth => (array.as_primitive::<IntervalYearMonthType>().value(row), 0),
        IntervalUnit::DayTime => {
            let value = array.as_primitive::<IntervalDayTimeType>().value(row);
            (0, nanos(value.days, 1_000_000 * i64::from(value.milliseconds)))
        }
        IntervalUnit::MonthDayNano => {
            let value = array.as_primitive::<IntervalMonthDayNanoType>().value(row);
            (value.months, nanos(value.days, value.nanoseconds))
        }
    }
}

/// Written as CSV would hold it, so that a key means the same in either format.
pub(crate) fn cell_text(array: &dyn Array, row: usize) -> Option<String> {
    use DataType::*;
    let or_null = |array: &dyn Array, row: usize| cell_text(array, row).unwrap_or_else(|| "null".into());
    let items = |items: &dyn Array| {
        format!("[{}]", (0..items.len()).map(|item| or_null(items, item)).collect::<Vec<_>>().join(", "))
    };
    let decimal = |digits: String| respell_untyped(digits.as_bytes()).unwrap_or(digits);
    Some(match array.data_type() {
        _ if array.is_null(row) => return None,
        Null => return None,
        Boolean => array.as_boolean().value(row).to_string(),
        Float16 => Primitive::Float32
            .text(array.as_primitive::<Float16Type>().value(row).to_f32().to_bits().into())?,
        Float32 => {
            Primitive::Float32.text(array.as_primitive::<Float32Type>().value(row).to_bits().into())?
        }
        Float64 => Primitive::Float64.text(array.as_primitive::<Float64Type>().value(row).to_bits() as i64)?,
        Decimal32(..) => decimal(array.as_primitive::<Decimal32Type>().value_as_string(row)),
        Decimal64(..) => decimal(array.as_primitive::<Decimal64Type>().value_as_string(row)),
        Decimal128(..) => decimal(array.as_primitive::<Decimal128Type>().value_as_string(row)),
        Decimal256(..) => decimal(array.as_primitive::<Decimal256Type>().value_as_string(row)),
        temporal @ (Date32 | Date64 | Time32(_) | Time64(_) | Timestamp(..) | Duration(_)) => {
            Primitive::of(temporal)?.text(count_at(array, row))?
        }
        Interval(unit) => match interval_at(array, unit, row) {
            (0, nanos) => duration_text(nanos),
            (months, nanos) => {
                let rest = if nanos == 0 { String::new() } else { format!(" {}", duration_text(nanos)) };
                format!(
                    "{}{}{rest}",
                    if months < 0 { "-" } else { "" },
                    counted(months.unsigned_abs().into(), "month")
                )
            }
        },
        List(_) => items(&array.as_list::<i32>().value(row)),
        LargeList(_) => items(&array.as_list::<i64>().value(row)),
        FixedSizeList(..) => items(&array.as_fixed_size_list().value(row)),
        ListView(_) => items(&array.as_list_view::<i32>().value(row)),
        LargeListView(_) => items(&array.as_list_view::<i64>().value(row)),
        Map(..) => items(&array.as_map().value(row)),
        Union(..) => cell_text(&array.as_union().value(row), 0)?,
        RunEndEncoded(..) => downcast_run_array! {
            array => cell_text(array.values(), array.get_physical_index(row))?,
            _ => unreachable!("runs end at integers"),
        },
        Dictionary(..) => downcast_dictionary_array! {
            array => cell_text(array.values(), array.key(row)?)?,
            _ => unreachable!("every dictionary has integer keys"),
        },
        Struct(fields) => {
            let values = fields.iter().zip(array.as_struct().columns());
            let values: Vec<_> =
                values.map(|(field, column)| format!("{}: {}", field.name(), or_null(column, row))).collect();
            format!("{{{}}}", values.join(", "))
        }
        FixedSizeBinary(_) if let Ok(uuid) = array.as_fixed_size_binary().value(row).try_into() => {
            bytes_as_text(&uuid_text(uuid)).into_owned()
        }
        Utf8 | LargeUtf8 | Utf8View | Binary | LargeBinary | BinaryView | FixedSizeBinary(_) => {
            let bytes = bytes_at(array, row)?;
            respell_text(bytes).unwrap_or_else(|| bytes_as_text(bytes).into_owned())
        }
        Int8 | Int16 | Int32 | Int64 | UInt8 | UInt16 | UInt32 | UInt64 => downcast_integer_array! {
            array => array.value(row).to_string(),
            _ => unreachable!("these types are integers"),
        },
    })
}

/// The ticks of a date, a time or a duration.
fn count_at(array: &dyn Array, row: usize) -> i64 {
    fn widen(count: impl Into<i64>) -> i64 {
        count.into()
    }
    downcast_temporal_array! {
        array => widen(array.value(row)),
        _ => array.to_data().buffer::<i64>(0)[row],
    }
}
