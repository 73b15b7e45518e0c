//! The records of one kind, a column at a time.

use chrono::{NaiveDate, NaiveDateTime};
use regscore_core::Report;

use super::{Field, RecordKind, columns};

pub struct FrameColumn {
    pub name: String,
    pub values: FrameValues,
}

#[derive(Debug, PartialEq)]
pub enum FrameValues {
    Integers(Vec<Option<i64>>),
    Numbers(Vec<Option<f64>>),
    Flags(Vec<Option<bool>>),
    Texts(Vec<Option<String>>),
    Lists(Vec<Vec<String>>),
    /// Microseconds since 1970, with no zone. A date is its midnight.
    Times(Vec<Option<i64>>),
}

/// A column of the data keeps its own name where that is free, and has the type that all of its values fit.
pub fn frame(report: &Report, kind: RecordKind) -> Vec<FrameColumn> {
    let (records, mut columns) = (kind.records(report), columns(report));
    columns.retain(|column| column.kinds.contains(&kind));
    let mut frame = Vec::new();
    for column in &columns {
        let fields = || records.iter().map(|&record| (column.field)(Some(record)));
        macro_rules! each {
            ($variant:ident($value:ident) => $made:expr) => {
                fields()
                    .map(|field| if let Field::$variant($value) = field { $made } else { Default::default() })
                    .collect()
            };
        }
        let (mut name, blank) = (&*column.name, (column.field)(None));
        if let (Field::Key(_), Some((_, own))) = (&blank, name.split_once('.'))
            && columns.iter().all(|other| other.name != own)
        {
            name = own;
        }
        let values = match blank {
            Field::Count(_) => FrameValues::Integers(each!(Count(count) => count.map(|count| count as i64))),
            Field::Number(_) => {
                FrameValues::Numbers(each!(Number(number) => number.filter(|number| number.is_finite())))
            }
            Field::Flag(_) => FrameValues::Flags(each!(Flag(flag) => flag)),
            Field::Text(_) => FrameValues::Texts(each!(Text(text) => text.map(String::from))),
            Field::Texts(_) => FrameValues::Lists(each!(Texts(texts) => texts.unwrap_or_default().into())),
            Field::Key(_) => typed(each!(Key(key) => key.cloned().flatten())),
        };
        frame.push(FrameColumn { name: name.into(), values });
    }
    frame
}

/// Keys are kept as text, each spelled one way, so a text that spells no value just so stays text.
fn typed(keys: Vec<Option<String>>) -> FrameValues {
    fn all<T>(keys: &[Option<String>], read: impl Fn(&str) -> Option<T>) -> Option<Vec<Option<T>>> {
        let values = keys.iter().map(|key| key.as_deref().map_or(Some(None), |text| read(text).map(Some)));
        values.collect::<Option<Vec<_>>>().filter(|values| values.iter().any(Option::is_some))
    }
    let integer = |text: &str| text.parse::<i64>().ok().filter(|integer| integer.to_string() == text);
    let number = |text: &str| {
        text.parse()
            .ok()
            .filter(|&number| regscore_io::values::float_text(number).is_some_and(|own| own == text))
    };
    let time = |text: &str| {
        let midnight =
            || NaiveDate::parse_from_str(text, "%F").ok().filter(|_| text.len() == 10)?.and_hms_opt(0, 0, 0);
        let time = NaiveDateTime::parse_from_str(text, "%F %T%.f")
            .ok()
            .filter(|_| text.len() <= 26)
            .or_else(midnight)?;
        Some(time.and_utc().timestamp_micros())
    };
    (all(&keys, integer).map(FrameValues::Integers))
        .or_else(|| all(&keys, number).map(FrameValues::Numbers))
        .or_else(|| all(&keys, |text| text.parse().ok()).map(FrameValues::Flags))
        .or_else(|| all(&keys, time).map(FrameValues::Times))
        .unwrap_or(FrameValues::Texts(keys))
}
