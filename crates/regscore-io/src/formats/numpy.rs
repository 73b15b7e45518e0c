//! NumPy's `.npy` and `.npz`. An array of n rows is a column, and one of n by k is k columns.

use std::ops::Range;
use std::sync::Arc;

use arrow_array::{ArrayRef, make_array};
use arrow_buffer::Buffer;
use arrow_data::ArrayData;
use arrow_schema::DataType;
use bytes::Bytes;
use npyz::{DType, Endianness, NpyHeader, Order, TypeChar};

use super::archive::{Archive, inflate};
use super::header::{Candidates, Header, only};
use crate::arrays::{ArrayDecoder, opening_cells};
use crate::error::{Error, Result};
use crate::layout::Layout;
use crate::options::ReadOptions;
use crate::source::{Chunk, Source};
use crate::store::{BulkReader, FileBytes};
use crate::values::{Kind, OPENING_ROWS};

/// A plain array's header is a line. The library would parse any length, to any depth.
const MOST_HEADER_BYTES: usize = 1024;
const MOST_COLUMNS: usize = 1 << 16;
const SLICE_BYTES: usize = 1 << 18;

struct Array {
    file: Arc<FileBytes>,
    /// Where its values start.
    start: u64,
    data_type: DataType,
    is_swapped: bool,
    rows: usize,
    width: usize,
    is_by_column: bool,
}

#[derive(Default)]
struct Arrays {
    columns: Vec<(String, Kind)>,
    /// For each of those, its array and its place there; or why it can't be read.
    places: Vec<Result<(Arc<Array>, usize)>>,
}

pub(super) fn probe_array(file: Arc<FileBytes>) -> Result<Candidates> {
    let mut arrays = Arrays::default();
    arrays.add(Array::new(file)?, |place, _| (place + 1).to_string());
    Ok(only(arrays))
}

pub(super) fn probe_archive(mut archive: Archive) -> Result<Candidates> {
    let mut arrays = Arrays::default();
    for index in 0..archive.len() {
        let name =
            archive.by_index_raw(index).map_err(Error::damaged)?.name().map_err(Error::damaged)?.into_owned();
        let Some(name) = name.strip_suffix(".npy") else { continue };
        let mut bytes = Vec::new();
        inflate(&mut archive, index, &mut bytes)?;
        match Array::new(Arc::new(FileBytes::Memory(bytes.into()))) {
            Ok(array) => {
                arrays.add(
                    array,
                    |place, width| if width == 1 { name.into() } else { format!("{name}.{}", place + 1) },
                )
            }
            Err(error) => {
                arrays.columns.push((name.into(), Kind::Other));
                arrays.places.push(Err(error.in_column(name)));
            }
        }
    }
    Ok(only(arrays))
}

impl Array {
    fn new(file: Arc<FileBytes>) -> Result<Self> {
        let refused = |what: &str| {
            Error::new(format!("this NumPy array {what}"))
                .hint("Save numbers of shape (n,) or (n, k), as with array.astype(float).")
        };
        let opening = file.copy_up_to(0, MOST_HEADER_BYTES)?;
        let line = opening.split(|&byte| byte == b'}').next().unwrap_or_default();
        if line.len() == MOST_HEADER_BYTES
            || line.iter().skip(12).filter(|byte| b"([{".contains(byte)).count() > 1
        {
            return Err(refused("has fields or dates"));
        }
        // From version 2 on, the header's length has four bytes.
        if opening.get(6).is_some_and(|&version| version > 1) && opening.get(10..12) != Some(&[0, 0]) {
            return Err(Error::damaged("its header claims to be huge"));
        }
        let mut rest = &opening[..];
        let header = NpyHeader::from_reader(&mut rest).map_err(Error::damaged)?;
        let DType::Plain(kind) = header.dtype() else { return Err(refused("has fields")) };
        let data_type = match (kind.type_char(), kind.size_field()) {
            (TypeChar::Float, 8) => DataType::Float64,
            (TypeChar::Float, 4) => DataType::Float32,
            (TypeChar::Float, 2) => DataType::Float16,
            (TypeChar::Int, 8) => DataType::Int64,
            (TypeChar::Int, 4) => DataType::Int32,
            (TypeChar::Int, 2) => DataType::Int16,
            (TypeChar::Int, 1) => DataType::Int8,
            (TypeChar::Uint, 8) => DataType::UInt64,
            (TypeChar::Uint, 4) => DataType::UInt32,
            (TypeChar::Uint, 2) => DataType::UInt16,
            (TypeChar::Uint | TypeChar::Bool, 1) => DataType::UInt8,
            (TypeChar::Object, _) => return Err(refused("holds pickled objects, which are never read")),
            _ => return Err(refused(&format!("holds {kind}, not real numbers"))),
        };
        let (rows, width) = match *header.shape() {
            [rows] => (rows as usize, 1),
            [rows, width, ref more @ ..]
                if (1..=MOST_COLUMNS as u64).contains(&width) && more.iter().all(|&size| size == 1) =>
            {
                (rows as usize, width as usize)
            }
            ref shape => return Err(refused(&format!("has the shape {shape:?}"))),
        };
        let start = (opening.len() - rest.len()) as u64;
        match (rows as u64).saturating_mul(width as u64 * kind.size_field()).cmp(&(file.len() - start)) {
            std::cmp::Ordering::Greater => {
                return Err(Error::damaged("it has fewer values than its shape says"));
            }
            std::cmp::Ordering::Less => {
                return Err(Error::new("more bytes follow the NumPy array")
                    .hint("If several were saved to one file, save each to its own."));
            }
            std::cmp::Ordering::Equal => {}
        }
        let is_swapped = ![Endianness::of_machine(), Endianness::Irrelevant].contains(&kind.endianness());
        Ok(Self {
            file,
            start,
            data_type,
            is_swapped,
            rows,
            width,
            is_by_column: header.order() == Order::Fortran,
        })
    }

    fn value_bytes(&self) -> usize {
        self.data_type.primitive_width().unwrap_or(1)
    }

    /// From one of a column's values to the next.
    fn stride(&self) -> usize {
        self.value_bytes() * if self.is_by_column { 1 } else { self.width }
    }

    /// From the first of some rows' values in a column to the end of the last.
    fn byte_range(&self, place: usize, rows: &Range<usize>) -> Range<u64> {
        let first =
            self.start + (self.value_bytes() * place * if self.is_by_column { self.rows } else { 1 }) as u64;
        first + (rows.start * self.stride()) as u64
            ..first + ((rows.end - 1) * self.stride() + self.value_bytes()) as u64
    }

    fn values(&self, stored: Bytes, rows: usize) -> Result<ArrayRef> {
        let size = self.value_bytes();
        let mut buffer = Buffer::from(stored.clone());
        if self.stride() > size || self.is_swapped {
            let mut gathered = match size {
                8 => gather::<8>(&stored, self.stride()),
                4 => gather::<4>(&stored, self.stride()),
                2 => gather::<2>(&stored, self.stride()),
                _ => gather::<1>(&stored, self.stride()),
            };
            if self.is_swapped {
                gathered.chunks_mut(size).for_each(<[u8]>::reverse);
            }
            buffer = gathered.into();
        }
        Ok(make_array(
            ArrayData::builder(self.data_type.clone())
                .len(rows)
                .add_buffer(buffer)
                .align_buffers(true)
                .build()?,
        ))
    }
}

fn gather<const SIZE: usize>(stored: &[u8], stride: usize) -> Vec<u8> {
    let values = stored.as_chunks::<SIZE>().0.iter().step_by(stride / SIZE);
    values.copied().collect::<Vec<_>>().into_flattened()
}

impl Arrays {
    fn add(&mut self, array: Array, name: impl Fn(usize, usize) -> String) {
        let kind = match array.data_type {
            DataType::Float64 => Kind::Number,
            DataType::Float32 | DataType::Float16 => Kind::NarrowFloat,
            _ => Kind::Integer,
        };
        let array = Arc::new(array);
        self.columns.extend((0..array.width).map(|place| (name(place, array.width), kind)));
        self.places.extend((0..array.width).map(|place| Ok((array.clone(), place))));
    }

    /// Those of the columns in use, which must agree.
    fn rows(&self, layout: &Layout) -> Result<usize> {
        let mut first = None;
        for column in layout.own_columns() {
            let (name, rows) = (&self.columns[column].0, self.places[column].clone()?.0.rows);
            let (first_name, first_rows) = *first.get_or_insert((name, rows));
            if rows != first_rows {
                return Err(Error::new(format!(
                    "the lengths differ: {first_name:?} has {first_rows} rows, and {name:?} has {rows}"
                ))
                .hint("Name arrays that are of the same rows."));
            }
        }
        Ok(first.map_or(0, |(_, rows)| rows))
    }
}

impl Header for Arrays {
    fn columns(&self) -> &[(String, Kind)] {
        &self.columns
    }

    fn opening(&self, column: usize) -> Result<Vec<Option<String>>> {
        let Some((array, place)) = self.places[column].as_ref().ok().filter(|(array, _)| array.rows > 0)
        else {
            return Ok(Vec::new());
        };
        let rows = array.rows.min(OPENING_ROWS).min(1 + 16 * SLICE_BYTES / array.stride());
        Ok(opening_cells([array.values(array.file.copy(array.byte_range(*place, &(0..rows)))?, rows)?]))
    }

    fn open(self: Box<Self>, layout: Arc<Layout>, options: &ReadOptions) -> Result<Source> {
        let (all_rows, places) = (self.rows(&layout)?, Arc::new(self.places));
        let used: Vec<_> =
            layout.own_columns().map(|column| places[column].clone()).collect::<Result<_>>()?;
        let stride = used.iter().map(|(array, _)| array.stride()).max().unwrap_or(1);
        let (chunk_rows, slice_rows) =
            ((8 * options.chunk_rows / stride).max(1), (SLICE_BYTES / stride).max(1));
        let mut starts = (0..all_rows).step_by(chunk_rows);
        Ok(Source::new(layout.clone(), "NumPy".into(), move || {
            let Some(rows) = starts.next().map(|start| start..all_rows.min(start + chunk_rows)) else {
                return Ok(None);
            };
            // Several arrays are those of an archive, which are all in memory.
            let (first, count) = (used[0].0.clone(), rows.len());
            let bytes = (count * first.width * first.value_bytes()) as u64;
            let lease = first
                .file
                .lease(used.iter().map(|(array, place)| array.byte_range(*place, &rows)).collect(), bytes);
            let (layout, places) = (layout.clone(), places.clone());
            let chunk = Chunk::new(bytes, move |batch, sink| {
                let (mut decoder, mut reader) = (ArrayDecoder::new(&layout), BulkReader::new(&first.file));
                for slice in
                    rows.clone().step_by(slice_rows).map(|start| start..rows.end.min(start + slice_rows))
                {
                    let values = |column: usize| {
                        let (array, place) = places[column].clone()?;
                        let range = array.byte_range(place, &slice);
                        let stored = if Arc::ptr_eq(&array, &first) {
                            reader.read(range)
                        } else {
                            array.file.copy(range)
                        };
                        array.values(stored?, slice.len())
                    };
                    decoder.emit(slice.len(), values, batch, sink)?;
                    reader.trim();
                }
                Ok(())
            });
            Ok(Some(chunk.of_rows(count).needing(lease)))
        }))
    }
}
