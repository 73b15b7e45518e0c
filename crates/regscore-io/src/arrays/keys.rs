//! Any array as keys.

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef, BooleanArray, downcast_dictionary_array, downcast_integer_array};
use arrow_buffer::ArrowNativeType;
use arrow_schema::DataType;
use fearless_simd::{Level, dispatch};

use super::cells::{bytes_at, cell_text};
use super::numbers::clear_nulls;
use crate::values::{Key, Keys, Primitive, RememberedKeys};

/// Remembers, through one chunk, the keys that were slow to make.
#[derive(Default)]
pub(crate) struct KeyDecoder {
    /// The dictionary last seen, and the key of each entry that a row has used.
    dictionary: Option<(ArrayRef, Vec<Option<Key>>)>,
    /// By the value's bits: durations and the like.
    formatted: RememberedKeys,
}

impl KeyDecoder {
    pub fn decode(&mut self, array: &ArrayRef, keys: &mut Keys) {
        let array = array.as_ref();
        keys.fill(array.len(), |keys, out| match array.data_type() {
            DataType::Utf8 => texts(array.as_string::<i32>().iter(), keys, out),
            DataType::LargeUtf8 => texts(array.as_string::<i64>().iter(), keys, out),
            DataType::Utf8View => texts(array.as_string_view().iter(), keys, out),
            DataType::FixedSizeBinary(_) => {
                for (slot, bytes) in out.iter_mut().zip(array.as_fixed_size_binary()) {
                    *slot = match bytes {
                        None => Key::NULL,
                        Some(bytes) if let Some(uuid) = bytes.as_array() => keys.of_uuid(uuid),
                        Some(bytes) => keys.of_stored_text(bytes),
                    };
                }
            }
            DataType::Boolean => booleans(array.as_boolean(), keys, out),
            DataType::Dictionary(..) => downcast_dictionary_array! {
                array => self.look_up(array.values(), array.keys().iter().map(|index| index.map(ArrowNativeType::as_usize)), keys, out),
                _ => unreachable!("every dictionary has integer keys"),
            },
            _ => downcast_integer_array! {
                array => {
                    out.iter_mut().zip(array.values()).for_each(|(slot, &value)| *slot = keys.of_integer(value.into()));
                    clear_nulls(array, out, Key::NULL);
                },
                _ => self.format(array, keys, out),
            },
        });
    }

    fn look_up(
        &mut self,
        values: &ArrayRef,
        indices: impl Iterator<Item = Option<usize>>,
        keys: &mut Keys,
        out: &mut [Key],
    ) {
        if self.dictionary.as_ref().is_some_and(|(known, _)| !known.to_data().ptr_eq(&values.to_data())) {
            self.dictionary = None;
        }
        let (_, entries) = self.dictionary.get_or_insert_with(|| (values.clone(), vec![None; values.len()]));
        for (slot, index) in out.iter_mut().zip(indices) {
            *slot = index.map_or(Key::NULL, |index| {
                *entries[index].get_or_insert_with(|| key_at(values, index, keys))
            });
        }
    }

    fn format(&mut self, array: &dyn Array, keys: &mut Keys, out: &mut [Key]) {
        let data = array.to_data();
        match array.data_type().primitive_width() {
            Some(4) => self.format_bits(array, data.buffer::<i32>(0), keys, out),
            // The two halves of an interval of days and milliseconds are aligned only as halves.
            Some(8) if !matches!(array.data_type(), DataType::Interval(_)) => {
                self.format_bits(array, data.buffer::<i64>(0), keys, out)
            }
            _ => out.iter_mut().enumerate().for_each(|(row, slot)| *slot = key_at(array, row, keys)),
        }
    }

    fn format_bits(
        &mut self,
        array: &dyn Array,
        bits: &[impl Copy + Into<i64>],
        keys: &mut Keys,
        out: &mut [Key],
    ) {
        let values = bits.iter().map(|&bits| bits.into());
        if let Some(primitive) = Primitive::of(array.data_type()) {
            self.formatted.fill(primitive, values, keys, out);
            return clear_nulls(array, out, Key::NULL);
        }
        for (row, (slot, bits)) in out.iter_mut().zip(values).enumerate() {
            *slot = if array.is_null(row) {
                Key::NULL
            } else {
                self.formatted.key(bits, keys, |_| cell_text(array, row))
            };
        }
    }
}

fn booleans(array: &BooleanArray, keys: &mut Keys, out: &mut [Key]) {
    let [no, yes] = [b"false".as_slice(), b"true"].map(|word| keys.of_text(word));
    let words = array.values().bit_chunks();
    dispatch!(Level::new(), _ => for (out, word) in out.chunks_mut(64).zip(words.iter_padded()) {
        for (bit, slot) in out.iter_mut().enumerate() {
            *slot = if word >> bit & 1 == 1 { yes } else { no };
        }
    });
    clear_nulls(array, out, Key::NULL);
}

fn texts<'a>(texts: impl Iterator<Item = Option<&'a str>>, keys: &mut Keys, out: &mut [Key]) {
    for (slot, text) in out.iter_mut().zip(texts) {
        *slot = text.map_or(Key::NULL, |text| keys.of_stored_text(text.as_bytes()));
    }
}

fn key_at(array: &dyn Array, row: usize, keys: &mut Keys) -> Key {
    match bytes_at(array, row) {
        Some(bytes) => keys.of_text(bytes),
        None => cell_text(array, row).map_or(Key::NULL, |text| keys.of_text(text.as_bytes())),
    }
}
