//! From Polars' own implementation of Arrow to arrow-rs, by the Arrow C data interface.
//!
//! Each library declares the interface's two structs as `#[repr(C)]` with the fields that the
//! specification lays down, so either's value is a valid value of the other's type. `transmute`
//! moves it, which the specification allows, and so its release callback runs exactly once.
#![allow(unsafe_code)]

use std::mem::transmute;
use std::sync::Arc;

use arrow_array::ffi::{FFI_ArrowArray, FFI_ArrowSchema, from_ffi_and_data_type};
use arrow_array::{ArrayRef, NullArray, make_array};
use arrow_schema::{ArrowError, DataType};
use polars_arrow::array::Array;
use polars_arrow::datatypes::{ArrowDataType, Field};
use polars_arrow::ffi::{ArrowArray, ArrowSchema, export_array_to_c, export_field_to_c};

pub(super) fn data_type(own: ArrowDataType) -> Result<DataType, ArrowError> {
    let exported = export_field_to_c(&Field::new("".into(), own, true));
    // SAFETY: both types are the C interface's `ArrowSchema`; see above.
    DataType::try_from(&unsafe { transmute::<ArrowSchema, FFI_ArrowSchema>(exported) })
}

/// The result keeps Polars' buffers alive.
pub(super) fn array(own: Box<dyn Array>) -> Result<ArrayRef, ArrowError> {
    match data_type(own.dtype().clone())? {
        // Polars exports it with a buffer, and the specification gives it none.
        DataType::Null => Ok(Arc::new(NullArray::new(own.len()))),
        data_type => {
            // SAFETY: both types are the C interface's `ArrowArray`; see above.
            let exported = unsafe { transmute::<ArrowArray, FFI_ArrowArray>(export_array_to_c(own)) };
            // SAFETY: Polars has just exported a valid array, and the type is that array's own.
            unsafe { from_ffi_and_data_type(exported, data_type) }.map(make_array)
        }
    }
}
