//! Numbers, keys and times, whichever format they come from.

pub(crate) mod digits;
mod durations;
mod keys;
mod numbers;
mod periods;
mod primitive;
mod reading;
mod remembered;
mod rounding;
mod spelling;
mod text;
mod time_keys;
mod times;

pub use durations::{duration_text, parse_duration};
pub use keys::{GOLDEN_RATIO, Interner, Key, KeyValue, Keys, scramble};
pub use numbers::{DecimalMark, is_missing, looks_like_number};
pub(crate) use numbers::{NumberFormat, Scale};
pub(crate) use periods::Frequency;
pub use primitive::float_text;
pub(crate) use primitive::{Clock, Primitive, ticks_a_second};
pub use reading::{Kind, Meaning};
pub(crate) use reading::{Missing, Reading};
pub use remembered::RememberedKeys;
pub use spelling::{respell_saved, respell_text, respell_untyped};
pub(crate) use text::{UUID_BYTES, uuid_text};
pub use text::{bytes_as_text, excerpt};
pub use times::{DayOrder, MICROS_A_DAY, Time, date_of_day};

/// The rows that stand for an input while its columns are chosen.
pub const OPENING_ROWS: usize = 1000;
