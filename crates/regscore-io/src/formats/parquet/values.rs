//! Plainly encoded values, as numbers or as keys.

use arrow_schema::DataType;
use fearless_simd::{Level, dispatch};
use parquet::basic::Type;
use parquet::file::metadata::ColumnChunkMetaData;

use crate::values::{
    Clock, Key, Keys, Meaning, Primitive, RememberedKeys, Scale, UUID_BYTES, ticks_a_second,
};

#[derive(Clone)]
pub(super) enum NumberType {
    F64,
    F32,
    Integer(IntegerType),
    /// Decimals, and durations, whose ticks are decimals of a second.
    Scaled32(Scale),
    Scaled64(Scale),
    /// Big-endian, of this many bytes.
    DecimalBytes(usize, Scale),
    Time32(Clock),
    Time64(Clock),
}

#[derive(Clone, Copy)]
pub(super) enum IntegerType {
    /// Each with the high bits that its type leaves unused. Some writers set them in an unsigned byte.
    I32(u32),
    U32(u32),
    I64,
    U64,
}

pub(super) enum KeyType {
    Integer(IntegerType),
    Bytes,
    Uuid,
    Primitive32(Primitive, RememberedKeys),
    Primitive64(Primitive, RememberedKeys),
}

impl IntegerType {
    fn of(chunk: &ColumnChunkMetaData, data_type: &DataType) -> Option<Self> {
        match (chunk.column_type(), data_type.is_unsigned_integer()) {
            _ if !data_type.is_integer() => None,
            (Type::INT32, unsigned) => {
                let unused = 32u32.saturating_sub(8 * data_type.primitive_width()? as u32);
                Some(if unsigned { Self::U32(unused) } else { Self::I32(unused) })
            }
            (Type::INT64, unsigned) => Some(if unsigned { Self::U64 } else { Self::I64 }),
            _ => None,
        }
    }

    fn width(self) -> usize {
        if matches!(self, Self::I64 | Self::U64) { 8 } else { 4 }
    }
}

/// Fills `out` from the start of `bytes`, and says how many it used; `None` if they run out.
#[inline(always)]
fn convert<const WIDTH: usize, T>(
    bytes: &[u8],
    out: &mut [T],
    mut value: impl FnMut([u8; WIDTH]) -> T,
) -> Option<usize> {
    let stored = bytes.as_chunks::<WIDTH>().0.get(..out.len())?;
    dispatch!(Level::new(), _ => {
        for (slot, &stored) in out.iter_mut().zip(stored) {
            *slot = value(stored);
        }
    });
    Some(WIDTH * out.len())
}

impl NumberType {
    pub fn of(chunk: &ColumnChunkMetaData, data_type: &DataType, meaning: Meaning) -> Option<Self> {
        let column = chunk.column_descr();
        let scale = || Scale::new(column.type_scale());
        let clock = || Clock::of(data_type, matches!(meaning, Meaning::WallClock(_)));
        let is_decimal =
            matches!(data_type, DataType::Decimal32(..) | DataType::Decimal64(..) | DataType::Decimal128(..));
        match (chunk.column_type(), data_type) {
            (Type::INT32, _) if meaning.is_time() => clock().map(Self::Time32),
            (Type::INT64, _) if meaning.is_time() => clock().map(Self::Time64),
            (Type::INT64, DataType::Duration(unit)) => {
                Some(Self::Scaled64(Scale::new(ticks_a_second(unit).ilog10() as i32)))
            }
            _ if meaning != Meaning::Number => None,
            (Type::DOUBLE, _) => Some(Self::F64),
            (Type::FLOAT, _) => Some(Self::F32),
            (Type::INT32, _) if is_decimal => Some(Self::Scaled32(scale())),
            (Type::INT64, _) if is_decimal => Some(Self::Scaled64(scale())),
            (Type::FIXED_LEN_BYTE_ARRAY, _) if is_decimal && (1..=16).contains(&column.type_length()) => {
                Some(Self::DecimalBytes(column.type_length() as usize, scale()))
            }
            _ => IntegerType::of(chunk, data_type).map(Self::Integer),
        }
    }

    /// The bytes of one value.
    pub fn width(&self) -> usize {
        match *self {
            Self::F32 | Self::Scaled32(_) | Self::Time32(_) => 4,
            Self::F64 | Self::Scaled64(_) | Self::Time64(_) => 8,
            Self::Integer(integer) => integer.width(),
            Self::DecimalBytes(width, _) => width,
        }
    }

    /// Whether the least and greatest stored value give the least and greatest number.
    pub fn keeps_order(&self) -> bool {
        match self {
            Self::Time64(clock) => clock.is_steady(),
            // Some writers have ordered these as unsigned bytes.
            Self::DecimalBytes(..) => false,
            _ => true,
        }
    }

    pub fn decode(&mut self, bytes: &[u8], out: &mut [f64]) -> Option<usize> {
        match *self {
            Self::F64 => convert(bytes, out, f64::from_le_bytes),
            Self::F32 => convert(bytes, out, |stored| f32::from_le_bytes(stored).into()),
            Self::Integer(IntegerType::I32(unused)) => {
                convert(bytes, out, |stored| (i32::from_le_bytes(stored) << unused >> unused).into())
            }
            Self::Integer(IntegerType::U32(unused)) => {
                convert(bytes, out, |stored| (u32::from_le_bytes(stored) << unused >> unused).into())
            }
            Self::Integer(IntegerType::I64) => {
                convert(bytes, out, |stored| i64::from_le_bytes(stored) as f64)
            }
            Self::Integer(IntegerType::U64) => {
                convert(bytes, out, |stored| u64::from_le_bytes(stored) as f64)
            }
            Self::Scaled32(scale) => {
                convert(bytes, out, |stored| scale.apply(i32::from_le_bytes(stored).into()))
            }
            Self::Scaled64(scale) => {
                convert(bytes, out, |stored| scale.apply(i64::from_le_bytes(stored) as f64))
            }
            Self::Time32(ref mut clock) => {
                convert(bytes, out, |stored| clock.micros(i32::from_le_bytes(stored).into()))
            }
            Self::Time64(ref mut clock) => {
                convert(bytes, out, |stored| clock.micros(i64::from_le_bytes(stored)))
            }
            Self::DecimalBytes(width, scale) => {
                if bytes.len() < width * out.len() {
                    return None;
                }
                // All but the last few can be loaded as eight bytes, and then scaled a vector at a time.
                let narrow = if width <= 8 { out.len().saturating_sub(8) } else { 0 };
                for (slot, stored) in out[..narrow].iter_mut().zip(bytes.array_windows::<8>().step_by(width))
                {
                    *slot = (i64::from_be_bytes(*stored) >> (64 - 8 * width)) as f64;
                }
                dispatch!(Level::new(), _ => out[..narrow].iter_mut().for_each(|slot| *slot = scale.apply(*slot)));
                for (index, slot) in out.iter_mut().enumerate().skip(narrow) {
                    let stored = &bytes[index * width..];
                    let padded = stored.first_chunk().copied().unwrap_or_else(|| {
                        std::array::from_fn(|byte| stored.get(byte).copied().unwrap_or(0))
                    });
                    *slot = scale.apply_wide(i128::from_be_bytes(padded) >> (128 - 8 * width));
                }
                Some(width * out.len())
            }
        }
    }
}

impl KeyType {
    pub fn of(chunk: &ColumnChunkMetaData, data_type: &DataType) -> Option<Self> {
        match (chunk.column_type(), Primitive::of(data_type)) {
            (Type::BYTE_ARRAY, _) => {
                matches!(data_type, DataType::Utf8 | DataType::Binary).then_some(Self::Bytes)
            }
            (Type::FIXED_LEN_BYTE_ARRAY, _) => {
                (*data_type == DataType::FixedSizeBinary(UUID_BYTES as i32)).then_some(Self::Uuid)
            }
            (Type::INT32 | Type::FLOAT, Some(primitive)) => {
                Some(Self::Primitive32(primitive, RememberedKeys::default()))
            }
            (Type::INT64 | Type::DOUBLE, Some(primitive)) => {
                Some(Self::Primitive64(primitive, RememberedKeys::default()))
            }
            _ => IntegerType::of(chunk, data_type).map(Self::Integer),
        }
    }

    /// The bytes of one value, unless it is text.
    pub fn width(&self) -> Option<usize> {
        match self {
            Self::Integer(integer) => Some(integer.width()),
            Self::Primitive32(..) => Some(4),
            Self::Primitive64(..) => Some(8),
            Self::Uuid => Some(UUID_BYTES),
            Self::Bytes => None,
        }
    }

    pub fn decode(&mut self, bytes: &[u8], keys: &mut Keys, out: &mut [Key]) -> Option<usize> {
        match self {
            Self::Integer(IntegerType::I32(unused)) => convert(bytes, out, |stored| {
                keys.of_integer((i32::from_le_bytes(stored) << *unused >> *unused).into())
            }),
            Self::Integer(IntegerType::U32(unused)) => convert(bytes, out, |stored| {
                keys.of_integer((u32::from_le_bytes(stored) << *unused >> *unused).into())
            }),
            Self::Integer(IntegerType::I64) => {
                // Without a branch, where all fit a key's word.
                let mut beyond = 0;
                let used = convert(bytes, out, |stored| {
                    let value = i64::from_le_bytes(stored);
                    beyond |= value ^ value << 1;
                    Key((value << 1) as u64)
                });
                if beyond >= 0 {
                    used
                } else {
                    convert(bytes, out, |stored| keys.of_integer(i64::from_le_bytes(stored).into()))
                }
            }
            Self::Integer(IntegerType::U64) => {
                convert(bytes, out, |stored| keys.of_integer(u64::from_le_bytes(stored).into()))
            }
            Self::Primitive32(primitive, known) => {
                let stored = bytes.as_chunks().0.get(..out.len())?;
                known.fill(
                    *primitive,
                    stored.iter().map(|&bytes| i32::from_le_bytes(bytes).into()),
                    keys,
                    out,
                );
                Some(size_of_val(stored))
            }
            Self::Primitive64(primitive, known) => {
                let stored = bytes.as_chunks().0.get(..out.len())?;
                known.fill(*primitive, stored.iter().map(|&bytes| i64::from_le_bytes(bytes)), keys, out);
                Some(size_of_val(stored))
            }
            Self::Uuid => convert(
                bytes,
                out,
                #[inline(always)]
                |stored| keys.of_uuid(&stored),
            ),
            Self::Bytes => decode_texts(bytes, keys, out),
        }
    }
}

/// Each text comes after its length.
fn decode_texts(bytes: &[u8], keys: &mut Keys, out: &mut [Key]) -> Option<usize> {
    let mut rest = bytes;
    for out in out.chunks_mut(64) {
        // In a run of one value, the bytes are the same again from the second value on.
        let stride = 4 + u32::from_le_bytes(*rest.first_chunk()?) as usize;
        if let Some((run, after)) = rest.split_at_checked(stride * out.len())
            && run[stride..] == run[..run.len() - stride]
        {
            out.fill(keys.of_stored_text(&run[4..stride]));
            rest = after;
            continue;
        }
        for slot in out {
            let (length, after) = rest.split_first_chunk()?;
            let (text, after) = after.split_at_checked(u32::from_le_bytes(*length) as usize)?;
            (*slot, rest) = (keys.of_stored_text(text), after);
        }
    }
    Some(bytes.len() - rest.len())
}
