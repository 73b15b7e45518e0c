//! One rectangular table: a row for each set and model, then their segments, slices and worst rows.

use std::borrow::Cow;
use std::io::Write;

use regscore_core::Report;

use super::records::{Column, Field, RecordKind, columns};
use super::text::printable;

const KINDS: [RecordKind; 4] =
    [RecordKind::Result, RecordKind::Segment, RecordKind::Slice, RecordKind::Worst];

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
    let mut columns: Vec<Column<'_>> = columns(report);
    columns.retain(|column| column.kinds != [RecordKind::Ranked]);

    let mut writer = csv::Writer::from_writer(out);
    writer.write_field("record")?;
    writer.write_record(columns.iter().map(|column| inert(&column.name).into_owned()))?;
    let (mut row, mut digits) = (csv::ByteRecord::new(), zmij::Buffer::new());
    for kind in KINDS {
        for record in kind.records(report) {
            row.clear();
            row.push_field(kind.name().as_bytes());
            for column in &columns {
                match (column.field)(Some(record)) {
                    Field::Count(Some(count)) => row.push_field(count.to_string().as_bytes()),
                    Field::Number(Some(value)) if value.is_finite() => {
                        row.push_field(digits.format_finite(value).as_bytes())
                    }
                    Field::Flag(Some(holds)) => row.push_field(holds.to_string().as_bytes()),
                    Field::Text(Some(text)) => row.push_field(inert(&text).as_bytes()),
                    Field::Key(Some(key)) => {
                        row.push_field(inert(key.as_deref().unwrap_or("(null)")).as_bytes())
                    }
                    Field::Texts(Some(texts)) => row.push_field(inert(&texts.join("; ")).as_bytes()),
                    _ => row.push_field(b""),
                }
            }
            writer.write_byte_record(&row)?;
        }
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
