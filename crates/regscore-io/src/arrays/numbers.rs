//! Any array of numbers as 64-bit floats, with NaN for null.

use arrow_array::cast::AsArray;
use arrow_array::types::*;
use arrow_array::{Array, ArrayRef, ArrowPrimitiveType, downcast_dictionary_array, downcast_run_array};
use arrow_buffer::ArrowNativeType;
use arrow_schema::DataType;
use fearless_simd::{Level, dispatch};

use super::cells::bytes_at;
use crate::Error;
use crate::batch::{CellResult, Numbers};
use crate::text::NumberFormat;

/// Turns a decimal's digits into its value.
#[derive(Clone, Copy)]
pub(crate) struct Scale {
    power_of_ten: f64,
    divides: bool,
}

impl Scale {
    pub fn new(places: i32) -> Self {
        // Parsed, since repeated multiplication rounds more than once.
        Self {
            power_of_ten: format!("1e{}", places.unsigned_abs()).parse().unwrap_or(f64::NAN),
            divides: places >= 0,
        }
    }

    #[inline(always)]
    pub fn apply(self, digits: f64) -> f64 {
        if self.divides { digits / self.power_of_ten } else { digits * self.power_of_ten }
    }

    /// Most decimals fit in 64 bits, which the processor converts by itself.
    #[inline(always)]
    pub fn apply_wide(self, digits: i128) -> f64 {
        #[cold]
        #[inline(never)]
        fn widen(digits: i128) -> f64 {
            digits as f64
        }
        self.apply(i64::try_from(digits).map_or_else(|_| widen(digits), |narrow| narrow as f64))
    }
}

pub(crate) fn decode_numbers(array: &ArrayRef, format: NumberFormat, numbers: &mut Numbers) -> CellResult {
    match array.as_primitive_opt::<Float64Type>() {
        Some(floats) if floats.null_count() == 0 => numbers.share(floats.values().clone()),
        _ => widen(array, format, numbers.room(array.len()))?,
    }
    Ok(())
}

fn widen(array: &dyn Array, format: NumberFormat, out: &mut [f64]) -> CellResult {
    use DataType::*;
    let scale = |places: &i8| Scale::new(i32::from(*places));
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
        Decimal32(_, places) => {
            decimals::<Decimal32Type>(array, out, scale(places), |scale, digits| scale.apply(digits.into()))
        }
        Decimal64(_, places) => {
            decimals::<Decimal64Type>(array, out, scale(places), |scale, digits| scale.apply(digits as f64))
        }
        Decimal128(_, places) => decimals::<Decimal128Type>(array, out, scale(places), Scale::apply_wide),
        Decimal256(_, places) => decimals::<Decimal256Type>(array, out, scale(places), |scale, digits| {
            let (low, high) = digits.to_parts();
            digits.to_i128().map_or_else(
                || scale.apply(high as f64 * 2f64.powi(128) + low as f64),
                |digits| scale.apply_wide(digits),
            )
        }),
        Null => out.fill(f64::NAN),
        Dictionary(..) => downcast_dictionary_array! {
            array => return pick(array.values(), format, out, |row| Ok(array.key(row))),
            _ => unreachable!("every dictionary has integer keys"),
        },
        RunEndEncoded(..) => downcast_run_array! {
            array => return pick(array.values(), format, out, |row| Ok(Some(array.get_physical_index(row)))),
            _ => unreachable!("runs end at integers"),
        },
        List(_) => {
            return only_items(array, array.as_list::<i32>().values(), format, out, offsets::<i32>(array));
        }
        LargeList(_) => {
            return only_items(array, array.as_list::<i64>().values(), format, out, offsets::<i64>(array));
        }
        FixedSizeList(_, size) => {
            let size = size.as_usize();
            return only_items(array, array.as_fixed_size_list().values(), format, out, |row| row * size);
        }
        _ => {
            for (row, slot) in out.iter_mut().enumerate() {
                *slot = bytes_at(array, row)
                    .map_or(Ok(f64::NAN), |text| format.parse(text))
                    .map_err(|error| (row, error))?;
            }
        }
    }
    Ok(())
}

#[inline(always)]
fn convert<T: ArrowPrimitiveType>(array: &dyn Array, out: &mut [f64], to_float: impl Fn(T::Native) -> f64) {
    let values = array.as_primitive::<T>().values();
    dispatch!(Level::new(), _ => {
        for (slot, &value) in out.iter_mut().zip(values.iter()) {
            *slot = to_float(value);
        }
    });
    if let Some(nulls) = array.nulls() {
        (!nulls.inner()).set_indices().for_each(|row| out[row] = f64::NAN);
    }
}

fn decimals<T: ArrowPrimitiveType>(
    array: &dyn Array,
    out: &mut [f64],
    scale: Scale,
    to_float: impl Fn(Scale, T::Native) -> f64,
) {
    convert::<T>(array, out, |digits| to_float(scale, digits));
}

fn offsets<O: arrow_array::OffsetSizeTrait>(array: &dyn Array) -> impl Fn(usize) -> usize {
    let offsets = array.as_list::<O>().value_offsets();
    |row| offsets[row].as_usize()
}

fn only_items(
    lists: &dyn Array,
    items: &ArrayRef,
    format: NumberFormat,
    out: &mut [f64],
    offset: impl Fn(usize) -> usize,
) -> CellResult {
    pick(items, format, out, |row| match offset(row + 1) - offset(row) {
        _ if lists.is_null(row) => Ok(None),
        1 => Ok(Some(offset(row))),
        count => Err(Error::new(format!("the list holds {count} numbers, not one"))
            .hint("Give each output of the model a column of its own.")),
    })
}

/// Each row's value is `values[index(row)]`.
fn pick(
    values: &ArrayRef,
    format: NumberFormat,
    out: &mut [f64],
    index: impl Fn(usize) -> crate::Result<Option<usize>>,
) -> CellResult {
    let used = (0..out.len()).filter_map(|row| index(row).ok().flatten());
    let (first, end) =
        used.fold((values.len(), 0), |(first, end), index| (first.min(index), end.max(index + 1)));
    // Converted together, unless they lie far apart or a text among them, perhaps unused, is no number.
    let mut span =
        vec![0.0; Some(end.saturating_sub(first)).filter(|&length| length <= 16 * out.len()).unwrap_or(0)];
    let converted = !span.is_empty() && widen(&values.slice(first, span.len()), format, &mut span).is_ok();
    for (row, slot) in out.iter_mut().enumerate() {
        match index(row).map_err(|error| (row, error))? {
            None => *slot = f64::NAN,
            Some(index) if converted => *slot = span[index - first],
            Some(index) => widen(&values.slice(index, 1), format, std::slice::from_mut(slot))
                .map_err(|(_, error)| (row, error))?,
        }
    }
    Ok(())
}
