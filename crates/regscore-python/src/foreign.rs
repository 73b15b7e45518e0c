//! Memory that Python objects own, as Arrow arrays. All of the extension's `unsafe` is here.
//!
//! A capsule's name vouches for the struct inside it, by the Arrow PyCapsule interface, and its
//! producer for the buffers. What can be checked without reading the data is checked.
#![allow(unsafe_code)]

use std::ffi::CStr;
use std::panic::AssertUnwindSafe;
use std::ptr::NonNull;
use std::sync::Arc;

use arrow_array::ffi::{FFI_ArrowArray, FFI_ArrowSchema, from_ffi_and_data_type};
use arrow_array::ffi_stream::{ArrayStreamReader, FFI_ArrowArrayStream};
use arrow_array::{ArrayReader, ArrayRef, LargeStringArray, make_array, new_empty_array};
use arrow_buffer::Buffer;
use arrow_data::ArrayData;
use arrow_schema::{ArrowError, DataType};
use pyo3::buffer::{ElementType, PyUntypedBuffer};
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::{PyCapsule, PyList};
use regscore::io::{ChunkedColumn, catch_damage};

use crate::call::RegscoreError;

/// From an Arrow array or stream of arrays, a list of strings, or a flat buffer of numbers. An Arrow
/// field gives no rows of its type.
pub fn column(name: String, values: &Bound<'_, PyAny>) -> PyResult<ChunkedColumn> {
    let whole = if values.hasattr("__arrow_c_stream__")? {
        let stream = ArrowStream::new(values)?;
        let data_type = stream.data_type();
        let chunks = values.py().detach(|| stream.collect::<Result<_, _>>()).map_err(unreadable)?;
        return Ok(ChunkedColumn { name, data_type, chunks });
    } else if values.hasattr("__arrow_c_array__")? {
        array(values)?
    } else if values.hasattr("__arrow_c_schema__")? {
        new_empty_array(&schema(values)?)
    } else if values.is_instance_of::<PyList>() {
        Arc::new(LargeStringArray::from(values.extract::<Vec<Option<String>>>()?))
    } else {
        numbers(PyUntypedBuffer::get(values)?)?
    };
    Ok(ChunkedColumn { name, data_type: whole.data_type().clone(), chunks: vec![whole] })
}

pub struct ArrowStream(ArrayStreamReader);

impl ArrowStream {
    pub fn new(producer: &Bound<'_, PyAny>) -> PyResult<Self> {
        let capsule = producer.call_method0("__arrow_c_stream__")?;
        let pointer = content(&capsule, c"arrow_array_stream")?;
        // SAFETY: the capsule holds this struct. It is moved out, and left marked as released.
        let stream = unsafe { FFI_ArrowArrayStream::from_raw(pointer.as_ptr()) };
        producer.py().detach(|| guarded(|| ArrayStreamReader::try_new(stream))).map(Self).map_err(unreadable)
    }

    pub fn data_type(&self) -> DataType {
        self.0.field().data_type().clone()
    }
}

impl Iterator for ArrowStream {
    type Item = Result<ArrayRef, ArrowError>;

    fn next(&mut self) -> Option<Self::Item> {
        guarded(|| self.0.next().transpose()).transpose()
    }
}

pub fn schema(producer: &Bound<'_, PyAny>) -> PyResult<DataType> {
    data_type(&producer.call_method0("__arrow_c_schema__")?)
}

pub fn array(producer: &Bound<'_, PyAny>) -> PyResult<ArrayRef> {
    let (schema, capsule): (Bound<'_, PyAny>, Bound<'_, PyAny>) =
        producer.call_method0("__arrow_c_array__")?.extract()?;
    let (data_type, pointer) = (data_type(&schema)?, content(&capsule, c"arrow_array")?);
    // SAFETY: the capsule holds this struct. It is moved out, and left marked as released.
    let array = unsafe { FFI_ArrowArray::from_raw(pointer.as_ptr()) };
    if array.is_released() {
        return Err(unreadable("the array was read before"));
    }
    // SAFETY: the array is live, and its producer gave this type with it.
    guarded(|| unsafe { from_ffi_and_data_type(array, data_type) }.map(make_array)).map_err(unreadable)
}

fn data_type(capsule: &Bound<'_, PyAny>) -> PyResult<DataType> {
    // SAFETY: the capsule holds this struct, and outlives the reference.
    let schema: &FFI_ArrowSchema = unsafe { content(capsule, c"arrow_schema")?.as_ref() };
    if schema.release().is_none() {
        return Err(unreadable("the schema was read before"));
    }
    guarded(|| DataType::try_from(schema)).map_err(unreadable)
}

fn content<T>(capsule: &Bound<'_, PyAny>, name: &CStr) -> PyResult<NonNull<T>> {
    let pointer =
        capsule.cast::<PyCapsule>().ok().and_then(|capsule| capsule.pointer_checked(Some(name)).ok());
    pointer
        .map(NonNull::cast)
        .ok_or_else(|| PyTypeError::new_err(format!("expected a capsule called {name:?}")))
}

/// arrow-rs asserts that an array has the shape of its type.
fn guarded<T>(import: impl FnOnce() -> Result<T, ArrowError>) -> Result<T, ArrowError> {
    let mismatch = |_| Err(ArrowError::CDataInterface("an array does not have its declared type".into()));
    catch_damage(|| Ok(import())).unwrap_or_else(mismatch)
}

fn unreadable(cause: impl std::fmt::Display) -> PyErr {
    RegscoreError::new_err(format!("the Arrow data can't be read: {cause}"))
}

fn numbers(buffer: PyUntypedBuffer) -> PyResult<ArrayRef> {
    use ElementType::{Float, SignedInteger, UnsignedInteger};
    let is_swapped = match buffer.format().to_bytes().first() {
        Some(b'<') => cfg!(target_endian = "big"),
        Some(b'>' | b'!') => cfg!(target_endian = "little"),
        _ => false,
    };
    let refused = || PyTypeError::new_err("expected a flat, contiguous buffer of native numbers");
    if is_swapped || buffer.dimensions() != 1 || !buffer.is_c_contiguous() {
        return Err(refused());
    }
    let data_type = match (ElementType::from_format(buffer.format()), buffer.item_size()) {
        (Float { .. }, 8) => DataType::Float64,
        (Float { .. }, 4) => DataType::Float32,
        (Float { .. }, 2) => DataType::Float16,
        (SignedInteger { .. }, 8) => DataType::Int64,
        (SignedInteger { .. }, 4) => DataType::Int32,
        (SignedInteger { .. }, 2) => DataType::Int16,
        (SignedInteger { .. }, 1) => DataType::Int8,
        (UnsignedInteger { .. }, 8) => DataType::UInt64,
        (UnsignedInteger { .. }, 4) => DataType::UInt32,
        (UnsignedInteger { .. }, 2) => DataType::UInt16,
        (UnsignedInteger { .. }, 1) => DataType::UInt8,
        _ => return Err(refused()),
    };
    let (rows, bytes) = (buffer.item_count(), buffer.len_bytes());
    let Some(start) = NonNull::new(buffer.buf_ptr().cast()).filter(|_| rows > 0) else {
        return Ok(new_empty_array(&data_type));
    };
    // SAFETY: the exporter keeps these bytes in place until `buffer` is dropped, and the result owns it.
    // As with NumPy's own functions, the caller must not write to them meanwhile.
    let values = unsafe { Buffer::from_custom_allocation(start, bytes, Arc::new(AssertUnwindSafe(buffer))) };
    let data = ArrayData::builder(data_type).len(rows).add_buffer(values).align_buffers(true).build();
    data.map(make_array).map_err(unreadable)
}
