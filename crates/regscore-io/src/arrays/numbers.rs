//! Any array as 64-bit floats, with NaN for null.

use arrow_array::cast::AsArray;
use arrow_array::types::*;
use arrow_array::{
    Array, ArrayRef, ArrowPrimitiveType, OffsetSizeTrait, downcast_dictionary_array, downcast_run_array,
};
use arrow_buffer::ArrowNativeType;
use arrow_schema::DataType;
use fearless_simd::{Level, dispatch};

use super::cells::{bytes_at, cell_text, interval_at};
use crate::batch::{BadCells, Numbers, number_or_note};
use crate::error::{Error, Result};
use crate::values::{Clock, Meaning, Reading, Scale, ticks_a_second};

pub(crate) fn decode_numbers(array: &ArrayRef, reading: Reading<'_>, numbers: &mut Numbers) -> BadCells {
    let mut bad = BadCells::new();
    match array.as_primitive_opt::<Float64Type>() {
        Some(floats) if floats.null_count() == 0 && reading.meaning == Meaning::Number => {
            numbers.share(floats.values().clone())
        }
        _ => widen(array, reading, numbers.room(array.len()), &mut bad),
    }
    bad
}

fn widen(array: &dyn Array, reading: Reading<'_>, out: &mut [f64], bad: &mut BadCells) {
    use DataType::*;
    let is_wall_clock = matches!(reading.meaning, Meaning::WallClock(_));
    match array.data_type() {
        Null => out.fill(f64::NAN),
        Dictionary(..) => downcast_dictionary_array! {
            array => pick(array.values(), reading, out, bad, |row| Ok(array.key(row))),
            _ => unreachable!("every dictionary has integer keys"),
        },
        RunEndEncoded(..) => downcast_run_array! {
            array => pick(array.values(), reading, out, bad, |row| Ok(Some(array.get_physical_index(row)))),
            _ => unreachable!("runs end at integers"),
        },
        List(_) => of_lists::<i32>(array, reading, out, bad),
        LargeList(_) => of_lists::<i64>(array, reading, out, bad),
        ListView(_) => of_list_views::<i32>(array, reading, out, bad),
        LargeListView(_) => of_list_views::<i64>(array, reading, out, bad),
        FixedSizeList(_, size) => {
            let size = size.as_usize();
            pick(array.as_fixed_size_list().values(), reading, out, bad, |row| {
                only_item(array, row, row * size, size)
            });
        }
        Duration(unit) => {
            let ticks = ticks_a_second(unit) as f64;
            of_counts(array, out, |count| count as f64 / ticks);
        }
        Interval(unit) => {
            of_each(array, out, bad, |row| match interval_at(array, unit, row) {
                (0, nanos) => Ok(nanos as f64 / 1e9),
                _ => Err(Error::new("the interval has months, which are of no fixed length")
                    .hint("Write it in days.")),
            })
        }
        numeric if numeric.is_numeric() && reading.meaning == Meaning::Number => of_numbers(array, out),
        other => match Clock::of(other, is_wall_clock) {
            Some(mut clock) => of_counts(array, out, |count| clock.micros(count)),
            None => of_each(array, out, bad, |row| match bytes_at(array, row) {
                Some(text) => reading.parse(text),
                None => reading.parse(cell_text(array, row).unwrap_or_default().as_bytes()),
            }),
        },
    }
}

fn of_numbers(array: &dyn Array, out: &mut [f64]) {
    use DataType::*;
    let scale = match array.data_type() {
        Decimal32(_, places) | Decimal64(_, places) | Decimal128(_, places) | Decimal256(_, places) => {
            Scale::new(i32::from(*places))
        }
        _ => Scale::ONE,
    };
    match array.data_type() {
        Float64 => convert::<Float64Type>(array, out, |value| value),
        Float32 => convert::<Float32Type>(array, out, f64::from),
        Float16 => convert::<Float16Type>(array, out, f64::from),
        Int8 => convert::<Int8Type>(array, out, f64::from),
        Int16 => convert::<Int16Type>(array, out, f64::from),
        Int32 => convert::<Int32Type>(array, out, f64::from),
        Int64 => convert::<Int64Type>(array, out, |value| value as f64),
        UInt8 => convert::<UInt8Type>(array, out, f64::from),
        UInt16 => convert::<UInt16Type>(array, out, f64::from),
        UInt32 => convert::<UInt32Type>(array, out, f64::from),
        UInt64 => convert::<UInt64Type>(array, out, |value| value as f64),
        Decimal32(..) => convert::<Decimal32Type>(array, out, |digits| scale.apply(digits.into())),
        Decimal64(..) => convert::<Decimal64Type>(array, out, |digits| scale.apply(digits as f64)),
        Decimal128(..) => convert::<Decimal128Type>(array, out, |digits| scale.apply_wide(digits)),
        _ => convert::<Decimal256Type>(array, out, |digits| match (digits.to_i128(), digits.to_parts()) {
            (Some(digits), _) => scale.apply_wide(digits),
            (None, (low, high)) => scale.apply(high as f64 * 2f64.powi(128) + low as f64),
        }),
    }
}

#[inline(always)]
fn convert<T: ArrowPrimitiveType>(array: &dyn Array, out: &mut [f64], to_float: impl Fn(T::Native) -> f64) {
    let values = array.as_primitive::<T>().values();
    dispatch!(Level::new(), _ => {
        for (slot, &value) in out.iter_mut().zip(values.iter()) {
            *slot = to_float(value);
        }
    });
    clear_nulls(array, out, f64::NAN);
}

/// Of the ticks of dates, timestamps or durations.
fn of_counts(array: &dyn Array, out: &mut [f64], mut to_float: impl FnMut(i64) -> f64) {
    let data = array.to_data();
    if *array.data_type() == DataType::Date32 {
        out.iter_mut().zip(data.buffer::<i32>(0)).for_each(|(slot, &count)| *slot = to_float(count.into()));
    } else {
        out.iter_mut().zip(data.buffer::<i64>(0)).for_each(|(slot, &count)| *slot = to_float(count));
    }
    clear_nulls(array, out, f64::NAN);
}

pub(super) fn clear_nulls<T: Copy>(array: &dyn Array, out: &mut [T], null: T) {
    if let Some(nulls) = array.nulls() {
        (!nulls.inner()).set_indices().for_each(|row| out[row] = null);
    }
}

fn of_each(array: &dyn Array, out: &mut [f64], bad: &mut BadCells, number: impl Fn(usize) -> Result<f64>) {
    for (row, slot) in out.iter_mut().enumerate() {
        *slot = if array.is_null(row) { f64::NAN } else { number_or_note(number(row), row, bad) };
    }
}

fn of_lists<O: OffsetSizeTrait>(
    array: &dyn Array,
    reading: Reading<'_>,
    out: &mut [f64],
    bad: &mut BadCells,
) {
    let lists = array.as_list::<O>();
    let item = |row| {
        only_item(array, row, lists.value_offsets()[row].as_usize(), lists.value_length(row).as_usize())
    };
    pick(lists.values(), reading, out, bad, item);
}

fn of_list_views<O: OffsetSizeTrait>(
    array: &dyn Array,
    reading: Reading<'_>,
    out: &mut [f64],
    bad: &mut BadCells,
) {
    let lists = array.as_list_view::<O>();
    let item =
        |row| only_item(array, row, lists.value_offset(row).as_usize(), lists.value_size(row).as_usize());
    pick(lists.values(), reading, out, bad, item);
}

fn only_item(lists: &dyn Array, row: usize, start: usize, length: usize) -> Result<Option<usize>> {
    match length {
        _ if lists.is_null(row) => Ok(None),
        1 => Ok(Some(start)),
        _ => Err(Error::new(format!("the list holds {length} numbers, not one"))
            .hint("Give each output of the model a column of its own.")),
    }
}

/// Each row's value is `values[index(row)]`.
fn pick(
    values: &ArrayRef,
    reading: Reading<'_>,
    out: &mut [f64],
    bad: &mut BadCells,
    index: impl Fn(usize) -> Result<Option<usize>>,
) {
    let (mut first, mut end) = (values.len(), 0);
    for used in (0..out.len()).filter_map(|row| index(row).ok().flatten()) {
        (first, end) = (first.min(used), end.max(used + 1));
    }
    // Converted together, unless they lie far apart or a text among them, perhaps unused, is no number.
    let (mut span, mut unreadable) = (Vec::new(), BadCells::new());
    if first < end && end - first <= 16 * out.len() {
        span.resize(end - first, 0.0);
        widen(&values.slice(first, span.len()), reading, &mut span, &mut unreadable);
    }
    let is_converted = !span.is_empty() && unreadable.is_empty();
    let alone = |index: usize| {
        let (mut number, mut unreadable) = ([0.0], BadCells::new());
        widen(&values.slice(index, 1), reading, &mut number, &mut unreadable);
        unreadable.pop().map_or(Ok(number[0]), |(_, error)| Err(error))
    };
    for (row, slot) in out.iter_mut().enumerate() {
        *slot = match index(row) {
            Ok(None) => f64::NAN,
            Ok(Some(index)) if is_converted => span[index - first],
            Ok(Some(index)) => number_or_note(alone(index), row, bad),
            Err(error) => number_or_note(Err(error), row, bad),
        };
    }
}
