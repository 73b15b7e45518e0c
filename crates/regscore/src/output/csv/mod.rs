//! One rectangular table: a row for each set and model, then their segments, slices and worst rows.

mod columns;

use std::borrow::Cow;
use std::io::Write;

use regscore_core::Report;
use regscore_core::accumulators::WorstRow;
use regscore_core::report::{Segment, SetResult, Slice};

use super::text::printable;

/// What one row is about.
#[derive(Clone, Copy)]
enum CsvRow<'a> {
    Result(&'a SetResult),
    Segment(&'a SetResult, &'a Segment),
    Slice(&'a SetResult, &'a Slice),
    Worst(&'a SetResult, &'a WorstRow),
}

enum CsvValue<'a> {
    Empty,
    Count(u64),
    Number(f64),
    Text(Cow<'a, str>),
}

/// Numbers are at full precision, and no text can act as a spreadsheet's formula.
pub fn csv(report: &Report) -> String {
    let mut bytes = Vec::new();
    write_csv(report, &mut bytes).expect("every row has every column, and writing to memory can't fail");
    String::from_utf8(bytes).expect("every field is text")
}

/// As [`csv`], without holding millions of segments' text at once.
pub fn write_csv(report: &Report, out: impl Write) -> std::io::Result<()> {
    // The library's own conversion would hide a closed pipe among other errors.
    write(report, out).map_err(|error| match error.into_kind() {
        csv::ErrorKind::Io(error) => error,
        other => std::io::Error::other(format!("{other:?}")),
    })
}

fn write(report: &Report, out: impl Write) -> csv::Result<()> {
    let results = || report.results.iter();
    let segments =
        results().flat_map(|result| result.segments.iter().map(move |s| CsvRow::Segment(result, s)));
    let slices = results().flat_map(|result| {
        let found = report.weaknesses(result).map_or(&[][..], |weaknesses| &weaknesses.slices);
        found.iter().map(move |slice| CsvRow::Slice(result, slice))
    });
    let worst = results().flat_map(|result| result.worst.iter().map(move |row| CsvRow::Worst(result, row)));
    let columns = columns::of(report);

    let mut writer = csv::Writer::from_writer(out);
    writer.write_record(columns.iter().map(|column| inert(&column.name).into_owned()))?;
    let (mut row, mut digits) = (csv::ByteRecord::new(), zmij::Buffer::new());
    for record in results().map(CsvRow::Result).chain(segments).chain(slices).chain(worst) {
        row.clear();
        for column in &columns {
            match (column.field)(record) {
                CsvValue::Count(count) => row.push_field(count.to_string().as_bytes()),
                CsvValue::Number(value) if value.is_finite() => {
                    row.push_field(digits.format_finite(value).as_bytes())
                }
                CsvValue::Number(_) | CsvValue::Empty => row.push_field(b""),
                CsvValue::Text(text) => row.push_field(inert(&text).as_bytes()),
            }
        }
        writer.write_byte_record(&row)?;
    }
    Ok(writer.flush()?)
}

/// A leading apostrophe makes a spreadsheet take the cell as text. A key such as `-5` needs none.
fn inert(text: &str) -> Cow<'_, str> {
    let text = printable(text);
    let is_negative_number = || text.starts_with('-') && text.parse::<f64>().is_ok_and(f64::is_finite);
    if text.trim_start().starts_with(['=', '+', '-', '@']) && !is_negative_number() {
        format!("'{text}").into()
    } else {
        text
    }
}

impl<'a> CsvRow<'a> {
    fn result(self) -> &'a SetResult {
        let (Self::Result(result)
        | Self::Segment(result, _)
        | Self::Slice(result, _)
        | Self::Worst(result, _)) = self;
        result
    }
}

impl From<u64> for CsvValue<'_> {
    fn from(count: u64) -> Self {
        Self::Count(count)
    }
}

impl From<f64> for CsvValue<'_> {
    fn from(value: f64) -> Self {
        Self::Number(value)
    }
}

impl From<bool> for CsvValue<'_> {
    fn from(holds: bool) -> Self {
        if holds { "true" } else { "false" }.into()
    }
}

impl<'a> From<&'a str> for CsvValue<'a> {
    fn from(text: &'a str) -> Self {
        Self::Text(text.into())
    }
}

impl From<String> for CsvValue<'_> {
    fn from(text: String) -> Self {
        Self::Text(text.into())
    }
}

impl<T: Into<Self>> From<Option<T>> for CsvValue<'_> {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Empty, Into::into)
    }
}
