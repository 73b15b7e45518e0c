//! Arrow arrays, wherever they come from, into the slots of a batch.

mod cells;
mod decoder;
mod fields;
mod keys;
mod numbers;
mod recode;

pub(crate) use cells::{cell_text, opening_cells};
pub(crate) use decoder::ArrayDecoder;
pub(crate) use fields::{FieldPlace, Fields};
pub(crate) use keys::KeyDecoder;
pub(crate) use numbers::decode_numbers;
pub(crate) use recode::{EXTENSION_NAME, PANDAS_PERIOD, PARQUET_INTERVAL};
