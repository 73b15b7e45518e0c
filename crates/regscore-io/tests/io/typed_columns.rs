//! Every Arrow type that is read, each made from plain integers so that its right value is known.

use std::sync::Arc;

use arrow_array::builder::{Int32Builder, ListViewBuilder, MapBuilder, StringBuilder};
use arrow_array::types::*;
use arrow_array::*;
use arrow_buffer::{NullBuffer, i256};
use arrow_schema::{DataType, Field, UnionFields};

pub type Seeds<'a> = &'a [Option<i32>];

pub struct Typed<T> {
    pub array: fn(Seeds<'_>) -> ArrayRef,
    pub value: fn(i32) -> T,
}

type Half = <Float16Type as ArrowPrimitiveType>::Native;

fn each<'a, T>(seeds: Seeds<'a>, value: impl Fn(i32) -> T + 'a) -> impl Iterator<Item = Option<T>> + 'a {
    seeds.iter().map(move |seed| seed.map(&value))
}

fn primitive<T: ArrowPrimitiveType>(seeds: Seeds<'_>, value: fn(i32) -> T::Native) -> ArrayRef {
    Arc::new(each(seeds, value).collect::<PrimitiveArray<T>>())
}

fn decimal<T: DecimalType>(
    seeds: Seeds<'_>,
    digits: u8,
    places: i8,
    value: fn(i32) -> T::Native,
) -> ArrayRef {
    Arc::new(
        each(seeds, value).collect::<PrimitiveArray<T>>().with_precision_and_scale(digits, places).unwrap(),
    )
}

/// Entries are in the order met, so the dictionary of more rows extends that of fewer.
fn dictionary(seeds: Seeds<'_>, values: fn(Seeds<'_>) -> ArrayRef) -> ArrayRef {
    let (mut codes, mut entries) = (std::collections::HashMap::new(), Vec::new());
    let mut code = |seed| {
        *codes.entry(seed).or_insert_with(|| {
            entries.push(Some(seed));
            entries.len() as i32 - 1
        })
    };
    let keys: Int32Array = seeds.iter().map(|seed| seed.map(&mut code)).collect();
    Arc::new(DictionaryArray::new(keys, values(&entries)))
}

fn runs(seeds: Seeds<'_>, values: fn(Seeds<'_>) -> ArrayRef) -> ArrayRef {
    let runs = seeds.chunk_by(|a, b| a == b);
    let ends = runs.clone().scan(0, |end, run| {
        *end += run.len() as i32;
        Some(*end)
    });
    let values = values(&runs.map(|run| run[0]).collect::<Vec<_>>());
    Arc::new(RunArray::try_new(&Int32Array::from_iter_values(ends), &values).unwrap())
}

/// A struct with the column as its field `x`. Half of the column's nulls become the struct's.
pub fn in_struct(seeds: Seeds<'_>, array: fn(Seeds<'_>) -> ArrayRef) -> ArrayRef {
    let is_null = |row: usize| seeds[row].is_none() && row.is_multiple_of(2);
    let hidden: Vec<_> =
        (0..seeds.len()).map(|row| if is_null(row) { Some(1) } else { seeds[row] }).collect();
    let children = vec![texts(seeds), array(&hidden)];
    let fields = ["before", "x"]
        .iter()
        .zip(&children)
        .map(|(name, child)| Field::new(*name, child.data_type().clone(), true));
    let nulls: NullBuffer = (0..seeds.len()).map(|row| !is_null(row)).collect();
    Arc::new(StructArray::new(fields.collect(), children, Some(nulls)))
}

fn eighths(seed: i32) -> f64 {
    f64::from(seed) / 8.0
}

fn hundredths(seed: i32) -> f64 {
    format!("{seed}e-2").parse().unwrap()
}

fn floats(seeds: Seeds<'_>) -> ArrayRef {
    primitive::<Float64Type>(seeds, eighths)
}

fn only_item(seed: i32) -> [Option<f64>; 1] {
    [Some(eighths(seed))]
}

/// Seeds lie within ±10⁷. Parquet holds all but the last.
pub const NUMBERS: &[Typed<f64>] = &[
    Typed { array: floats, value: eighths },
    Typed { array: |s| primitive::<Float32Type>(s, |n| n as f32 / 7.0), value: |n| (n as f32 / 7.0).into() },
    Typed {
        array: |s| primitive::<Float16Type>(s, |n| Half::from_f64(eighths(n % 999))),
        value: |n| eighths(n % 999),
    },
    Typed { array: |s| primitive::<Int8Type>(s, |n| n as i8), value: |n| (n as i8).into() },
    Typed { array: |s| primitive::<Int16Type>(s, |n| n as i16), value: |n| (n as i16).into() },
    Typed { array: |s| primitive::<Int32Type>(s, |n| n), value: f64::from },
    Typed {
        array: |s| primitive::<Int64Type>(s, |n| i64::from(n) << 30),
        value: |n| f64::from(n) * 1073741824.0,
    },
    Typed { array: |s| primitive::<UInt8Type>(s, |n| n as u8), value: |n| (n as u8).into() },
    Typed { array: |s| primitive::<UInt16Type>(s, |n| n as u16), value: |n| (n as u16).into() },
    Typed { array: |s| primitive::<UInt32Type>(s, |n| n as u32), value: |n| (n as u32).into() },
    Typed { array: |s| primitive::<UInt64Type>(s, |n| n as u64), value: |n| n as u64 as f64 },
    Typed { array: |s| decimal::<Decimal32Type>(s, 9, 2, |n| n), value: hundredths },
    Typed { array: |s| decimal::<Decimal64Type>(s, 18, 2, i64::from), value: hundredths },
    Typed { array: |s| decimal::<Decimal128Type>(s, 22, 2, i128::from), value: hundredths },
    Typed {
        array: |s| decimal::<Decimal128Type>(s, 38, 0, |n| i128::from(n) << 70),
        value: |n| (i128::from(n) << 70) as f64,
    },
    Typed { array: |s| decimal::<Decimal256Type>(s, 50, 2, i256::from), value: hundredths },
    Typed { array: |s| Arc::new(each(s, |n| format!("{n}e-2")).collect::<StringArray>()), value: hundredths },
    Typed {
        array: |s| Arc::new(each(s, |n| format!(" {:.9} ", eighths(n))).collect::<StringViewArray>()),
        value: eighths,
    },
    Typed { array: |s| dictionary(s, floats), value: eighths },
    Typed {
        array: |s| Arc::new(ListArray::from_iter_primitive::<Float64Type, _, _>(each(s, only_item))),
        value: eighths,
    },
    Typed {
        array: |s| Arc::new(LargeListArray::from_iter_primitive::<Float64Type, _, _>(each(s, only_item))),
        value: eighths,
    },
    Typed {
        array: |s| {
            Arc::new(FixedSizeListArray::from_iter_primitive::<Float64Type, _, _>(each(s, only_item), 1))
        },
        value: eighths,
    },
    Typed { array: |s| runs(s, floats), value: eighths },
];

/// On both sides of what fits in a key, and in a view.
pub fn text(seed: i32) -> String {
    match seed.rem_euclid(5) {
        0 => seed.to_string(),
        1 => format!("0{}", seed.abs()),
        2 => format!("é{}", seed % 100),
        3 => format!("id-{seed}"),
        _ => format!("a text that no view can hold, {seed}"),
    }
}

fn texts(seeds: Seeds<'_>) -> ArrayRef {
    Arc::new(each(seeds, text).collect::<StringArray>())
}

fn day(seed: i32) -> String {
    format!("1970-01-{:02}", seed.rem_euclid(31) + 1)
}

fn uuids(seeds: Seeds<'_>) -> ArrayRef {
    let bytes = each(seeds, |seed| (u128::from(seed as u32) << 96 | 0xAB).to_be_bytes());
    Arc::new(FixedSizeBinaryArray::try_from_sparse_iter_with_size(bytes, 16).unwrap())
}

/// Parquet holds all but the last.
pub const KEYS: &[Typed<String>] = &[
    Typed { array: texts, value: text },
    Typed { array: |s| Arc::new(each(s, text).collect::<LargeStringArray>()), value: text },
    Typed { array: |s| Arc::new(each(s, text).collect::<StringViewArray>()), value: text },
    Typed { array: |s| Arc::new(each(s, text).collect::<BinaryArray>()), value: text },
    Typed { array: |s| dictionary(s, texts), value: text },
    Typed {
        array: |s| Arc::new(each(s, |n| n % 2 == 0).collect::<BooleanArray>()),
        value: |n| (n % 2 == 0).to_string(),
    },
    Typed { array: |s| primitive::<Int8Type>(s, |n| n as i8), value: |n| (n as i8).to_string() },
    Typed { array: |s| primitive::<Int32Type>(s, |n| n), value: |n| n.to_string() },
    Typed { array: |s| primitive::<UInt32Type>(s, |n| n as u32), value: |n| (n as u32).to_string() },
    Typed {
        array: |s| primitive::<Int64Type>(s, |n| i64::from(n) << 39),
        value: |n| (i64::from(n) << 39).to_string(),
    },
    Typed { array: |s| primitive::<UInt64Type>(s, |n| n as u64), value: |n| (n as u64).to_string() },
    Typed { array: floats, value: |n| eighths(n).to_string() },
    Typed { array: |s| decimal::<Decimal128Type>(s, 20, 0, i128::from), value: |n| n.to_string() },
    Typed { array: |s| primitive::<Date32Type>(s, |n| n.rem_euclid(31)), value: day },
    Typed {
        array: |s| {
            primitive::<TimestampMillisecondType>(s, |n| i64::from(n.rem_euclid(31)) * 86_400_000 + 1000)
        },
        value: |n| day(n) + " 00:00:01",
    },
    Typed { array: uuids, value: |n| format!("{n:08x}-0000-0000-0000-0000000000ab") },
    Typed { array: |s| runs(s, texts), value: text },
];

fn maps(seeds: Seeds<'_>) -> ArrayRef {
    let mut maps = MapBuilder::new(None, StringBuilder::new(), Int32Builder::new());
    for seed in seeds {
        seed.iter().for_each(|&seed| maps.keys().append_value(text(seed)));
        seed.iter().for_each(|&seed| maps.values().append_value(seed));
        maps.append(seed.is_some()).unwrap();
    }
    Arc::new(maps.finish())
}

fn list_views(seeds: Seeds<'_>) -> ArrayRef {
    let mut lists = ListViewBuilder::new(Int32Builder::new());
    seeds.iter().for_each(|&seed| lists.append_value([seed, seed]));
    Arc::new(lists.finish())
}

fn union(seeds: Seeds<'_>, is_dense: bool) -> ArrayRef {
    let fields = [Field::new("number", DataType::Float64, true), Field::new("text", DataType::Utf8, true)];
    let kinds = (0..seeds.len()).map(|row| (row % 2) as i8).collect();
    let offsets = is_dense.then(|| (0..seeds.len() as i32).collect());
    let fields = UnionFields::try_new([0, 1], fields).unwrap();
    Arc::new(UnionArray::try_new(fields, kinds, offsets, vec![floats(seeds), texts(seeds)]).unwrap())
}

/// Types that a reader only has to find its way past. Parquet holds all but the last three.
pub const OTHERS: &[fn(Seeds<'_>) -> ArrayRef] = &[
    |s| Arc::new(NullArray::new(s.len())),
    |s| {
        Arc::new(ListArray::from_iter_primitive::<Int32Type, _, _>(each(s, |n| {
            vec![Some(n); n as usize % 4]
        })))
    },
    |s| in_struct(s, KEYS[2].array),
    maps,
    list_views,
    |s| union(s, true),
    |s| union(s, false),
];
