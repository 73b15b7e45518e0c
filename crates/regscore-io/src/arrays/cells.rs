//! One value of any array, as text.

use arrow_array::cast::AsArray;
use arrow_array::types::*;
use arrow_array::{
    Array, ArrowPrimitiveType, downcast_dictionary_array, downcast_integer_array, downcast_run_array,
    downcast_temporal_array,
};
use arrow_schema::DataType;

use crate::keys::bytes_as_text;
use crate::text::is_missing;

/// Bytes of this fixed width are written as a UUID, which is what writers keep in them.
const UUID_BYTES: i32 = 16;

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
        DataType::FixedSizeBinary(width) if *width != UUID_BYTES => array.as_fixed_size_binary().value(row),
        _ => return None,
    })
}

pub(crate) fn first_value(array: &dyn Array) -> Option<String> {
    (0..array.len()).filter_map(|row| cell_text(array, row)).find(|text| !is_missing(text.as_bytes()))
}

/// Written as CSV would hold it, so that a key means the same in either format.
pub(crate) fn cell_text(array: &dyn Array, row: usize) -> Option<String> {
    use DataType::*;
    let items = |items: &dyn Array| {
        let texts: Vec<_> =
            (0..items.len()).map(|item| cell_text(items, item).unwrap_or_else(|| "null".into())).collect();
        format!("[{}]", texts.join(", "))
    };
    Some(match array.data_type() {
        _ if array.is_null(row) => return None,
        Null => return None,
        Boolean => array.as_boolean().value(row).to_string(),
        Float16 => float(array.as_primitive::<Float16Type>().value(row))?,
        Float32 => float(array.as_primitive::<Float32Type>().value(row))?,
        Float64 => float(array.as_primitive::<Float64Type>().value(row))?,
        Decimal32(..) => array.as_primitive::<Decimal32Type>().value_as_string(row),
        Decimal64(..) => array.as_primitive::<Decimal64Type>().value_as_string(row),
        Decimal128(..) => array.as_primitive::<Decimal128Type>().value_as_string(row),
        Decimal256(..) => array.as_primitive::<Decimal256Type>().value_as_string(row),
        List(_) => items(&array.as_list::<i32>().value(row)),
        LargeList(_) => items(&array.as_list::<i64>().value(row)),
        FixedSizeList(..) => items(&array.as_fixed_size_list().value(row)),
        ListView(_) => items(&array.as_list_view::<i32>().value(row)),
        LargeListView(_) => items(&array.as_list_view::<i64>().value(row)),
        Union(..) => cell_text(&array.as_union().value(row), 0)?,
        RunEndEncoded(..) => downcast_run_array! {
            array => cell_text(array.values(), array.get_physical_index(row))?,
            _ => unreachable!("runs end at integers"),
        },
        FixedSizeBinary(UUID_BYTES) => {
            let hex: String =
                array.as_fixed_size_binary().value(row).iter().map(|byte| format!("{byte:02x}")).collect();
            [&hex[..8], &hex[8..12], &hex[12..16], &hex[16..20], &hex[20..]].join("-")
        }
        Map(..) => items(&array.as_map().value(row)),
        Struct(fields) => {
            let values = array
                .as_struct()
                .columns()
                .iter()
                .map(|column| cell_text(column, row).unwrap_or_else(|| "null".into()));
            format!(
                "{{{}}}",
                fields
                    .iter()
                    .zip(values)
                    .map(|(field, value)| format!("{}: {value}", field.name()))
                    .collect::<Vec<_>>()
                    .join(", ")
            )
        }
        Dictionary(..) => downcast_dictionary_array! {
            array => cell_text(array.values(), array.key(row)?)?,
            _ => unreachable!("every dictionary has integer keys"),
        },
        Date32 | Date64 | Time32(_) | Time64(_) | Timestamp(..) => downcast_temporal_array! {
            array => moment(array, row),
            _ => unreachable!("these types are temporal"),
        },
        _ => downcast_integer_array! {
            array => array.value(row).to_string(),
            _ => match bytes_at(array, row) {
                Some(bytes) => bytes_as_text(bytes).into_owned(),
                // The last line but one of a debug listing is the value, for the types that are left.
                None => format!("{:?}", array.slice(row, 1)).lines().rev().nth(1)?.trim().trim_end_matches(',').into(),
            },
        },
    })
}

/// pandas writes a missing key as NaN, and whole ids as floats once one is missing.
fn float(value: impl ToString) -> Option<String> {
    Some(value.to_string())
        .filter(|text| text != "NaN")
        .map(|text| if text == "-0" { "0".into() } else { text })
}

/// A time with a zone is written in UTC.
fn moment<T: ArrowTemporalType + ArrowPrimitiveType>(
    array: &arrow_array::PrimitiveArray<T>,
    row: usize,
) -> String
where
    i64: From<T::Native>,
{
    let text = match array.data_type() {
        DataType::Date32 | DataType::Date64 => array.value_as_date(row).map(|date| date.to_string()),
        DataType::Timestamp(_, zone) => array
            .value_as_datetime(row)
            .map(|time| format!("{time}{}", if zone.is_some() { "+00:00" } else { "" })),
        _ => array.value_as_time(row).map(|time| time.to_string()),
    };
    text.unwrap_or_else(|| i64::from(array.value(row)).to_string())
}
