//! Plainly encoded values, as numbers or as keys.

use arrow_schema::DataType;
use fearless_simd::{Level, dispatch};
use parquet::basic::Type;
use parquet::file::metadata::ColumnChunkMetaData;

use crate::arrays::Scale;
use crate::{Key, Keys};

#[derive(Clone, Copy)]
pub(super) enum NumberType {
    F64,
    F32,
    Integer(IntegerType),
    Decimal32(Scale),
    Decimal64(Scale),
    /// Big-endian, of this many bytes.
    DecimalBytes(usize, Scale),
}

#[derive(Clone, Copy)]
pub(super) enum IntegerType {
    I32,
    U32,
    I64,
    U64,
}

#[derive(Clone, Copy)]
pub(super) enum KeyType {
    Integer(IntegerType),
    Bytes,
}

impl IntegerType {
    fn of(chunk: &ColumnChunkMetaData, data_type: &DataType) -> Option<Self> {
        match (chunk.column_type(), data_type.is_unsigned_integer()) {
            _ if !data_type.is_integer() => None,
            (Type::INT32, unsigned) => Some(if unsigned { Self::U32 } else { Self::I32 }),
            (Type::INT64, unsigned) => Some(if unsigned { Self::U64 } else { Self::I64 }),
            _ => None,
        }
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
    pub fn of(chunk: &ColumnChunkMetaData, data_type: &DataType) -> Option<Self> {
        let column = chunk.column_descr();
        let scale = || Scale::new(column.type_scale());
        let is_decimal =
            matches!(data_type, DataType::Decimal32(..) | DataType::Decimal64(..) | DataType::Decimal128(..));
        match (chunk.column_type(), column.type_length()) {
            (Type::DOUBLE, _) => Some(Self::F64),
            (Type::FLOAT, _) => Some(Self::F32),
            (Type::INT32, _) if is_decimal => Some(Self::Decimal32(scale())),
            (Type::INT64, _) if is_decimal => Some(Self::Decimal64(scale())),
            (Type::FIXED_LEN_BYTE_ARRAY, width @ 1..=16) if is_decimal => {
                Some(Self::DecimalBytes(width as usize, scale()))
            }
            _ => IntegerType::of(chunk, data_type).map(Self::Integer),
        }
    }

    /// The bytes of one value.
    pub fn width(self) -> usize {
        match self {
            Self::F32 | Self::Decimal32(_) | Self::Integer(IntegerType::I32 | IntegerType::U32) => 4,
            Self::F64 | Self::Decimal64(_) | Self::Integer(IntegerType::I64 | IntegerType::U64) => 8,
            Self::DecimalBytes(width, _) => width,
        }
    }

    pub fn decode(self, bytes: &[u8], out: &mut [f64]) -> Option<usize> {
        match self {
            Self::F64 => convert(bytes, out, f64::from_le_bytes),
            Self::F32 => convert(bytes, out, |stored| f32::from_le_bytes(stored).into()),
            Self::Integer(IntegerType::I32) => {
                convert(bytes, out, |stored| i32::from_le_bytes(stored).into())
            }
            Self::Integer(IntegerType::U32) => {
                convert(bytes, out, |stored| u32::from_le_bytes(stored).into())
            }
            Self::Integer(IntegerType::I64) => {
                convert(bytes, out, |stored| i64::from_le_bytes(stored) as f64)
            }
            Self::Integer(IntegerType::U64) => {
                convert(bytes, out, |stored| u64::from_le_bytes(stored) as f64)
            }
            Self::Decimal32(scale) => {
                convert(bytes, out, |stored| scale.apply(i32::from_le_bytes(stored).into()))
            }
            Self::Decimal64(scale) => {
                convert(bytes, out, |stored| scale.apply(i64::from_le_bytes(stored) as f64))
            }
            Self::DecimalBytes(width, scale) => {
                let used = Some(width * out.len()).filter(|&used| used <= bytes.len())?;
                for (index, slot) in out.iter_mut().enumerate() {
                    let stored = &bytes[index * width..];
                    let padded = stored.first_chunk().copied().unwrap_or_else(|| {
                        std::array::from_fn(|byte| stored.get(byte).copied().unwrap_or(0))
                    });
                    *slot = scale.apply_wide(i128::from_be_bytes(padded) >> (128 - 8 * width));
                }
                Some(used)
            }
        }
    }
}

impl KeyType {
    pub fn of(chunk: &ColumnChunkMetaData, data_type: &DataType) -> Option<Self> {
        match data_type {
            DataType::Utf8 | DataType::Binary if chunk.column_type() == Type::BYTE_ARRAY => Some(Self::Bytes),
            _ => IntegerType::of(chunk, data_type).map(Self::Integer),
        }
    }

    pub fn decode(self, bytes: &[u8], keys: &mut Keys, out: &mut [Key]) -> Option<usize> {
        match self {
            Self::Integer(IntegerType::I32) => {
                convert(bytes, out, |stored| keys.of_integer(i32::from_le_bytes(stored).into()))
            }
            Self::Integer(IntegerType::U32) => {
                convert(bytes, out, |stored| keys.of_integer(u32::from_le_bytes(stored).into()))
            }
            Self::Integer(IntegerType::I64) => {
                convert(bytes, out, |stored| keys.of_integer(i64::from_le_bytes(stored).into()))
            }
            Self::Integer(IntegerType::U64) => {
                convert(bytes, out, |stored| keys.of_integer(u64::from_le_bytes(stored).into()))
            }
            Self::Bytes => {
                let mut rest = bytes;
                for slot in out {
                    let (length, after) = rest.split_first_chunk()?;
                    let (text, after) = after.split_at_checked(u32::from_le_bytes(*length) as usize)?;
                    (*slot, rest) = (keys.of_text(text), after);
                }
                Some(bytes.len() - rest.len())
            }
        }
    }
}
