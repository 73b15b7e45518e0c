//! A report as rows and typed columns, for the CSV and for data frames.

mod columns;
mod frame;

use std::borrow::Cow;

use regscore_core::Report;
use regscore_core::accumulators::WorstRow;
use regscore_core::diagnostics::Ranking;
use regscore_core::report::{Segment, SetResult, Slice};

pub(super) use columns::{Column, columns};
pub use frame::{FrameColumn, FrameValues, frame};

/// What each row of a table is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RecordKind {
    Result,
    Segment,
    Slice,
    Worst,
    /// A model's place in a ranking.
    Ranked,
}

#[derive(Clone, Copy)]
pub(super) enum Record<'a> {
    Result(&'a SetResult),
    Segment(&'a SetResult, &'a Segment),
    Slice(&'a SetResult, &'a Slice),
    Worst(&'a SetResult, &'a WorstRow),
    Ranked(&'a SetResult, &'a Ranking, usize),
}

/// `None` where a record has no such value, so that an empty column still has a type.
pub(super) enum Field<'a> {
    Count(Option<u64>),
    Number(Option<f64>),
    Flag(Option<bool>),
    Text(Option<Cow<'a, str>>),
    /// A value from the data, whose own `None` is a null there.
    Key(Option<&'a Option<String>>),
    Texts(Option<&'a [String]>),
}

/// What a column may give.
pub(super) trait IntoField<'a>: Sized {
    fn field(value: Option<Self>) -> Field<'a>;
}

macro_rules! fields {
    ($($type:ty => $variant:ident,)*) => {$(
        impl<'a> IntoField<'a> for $type {
            fn field(value: Option<Self>) -> Field<'a> {
                Field::$variant(value.map(Into::into))
            }
        }
    )*};
}

fields! {
    u64 => Count,
    f64 => Number,
    bool => Flag,
    &'a str => Text,
    String => Text,
    &'a Option<String> => Key,
    &'a [String] => Texts,
}

impl<'a, T: IntoField<'a>> IntoField<'a> for Option<T> {
    fn field(value: Option<Self>) -> Field<'a> {
        T::field(value.flatten())
    }
}

impl RecordKind {
    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Result => "result",
            Self::Segment => "segment",
            Self::Slice => "slice",
            Self::Worst => "worst",
            Self::Ranked => "ranked",
        }
    }

    pub(super) fn records(self, report: &Report) -> Vec<Record<'_>> {
        let mut records = Vec::new();
        for result in &report.results {
            match self {
                Self::Result => records.push(Record::Result(result)),
                Self::Segment => {
                    records.extend(result.segments.iter().map(|segment| Record::Segment(result, segment)))
                }
                Self::Slice => {
                    let slices =
                        report.weaknesses(result).into_iter().flat_map(|weaknesses| &weaknesses.slices);
                    records.extend(slices.map(|slice| Record::Slice(result, slice)));
                }
                Self::Worst => records.extend(result.worst.iter().map(|row| Record::Worst(result, row))),
                Self::Ranked => {}
            }
        }
        for ranking in report.ranking.iter().filter(|_| self == Self::Ranked) {
            let places = ranking.models.iter().enumerate();
            records.extend(
                places.map(|(place, model)| Record::Ranked(report.result(model.result), ranking, place)),
            );
        }
        records
    }
}

impl<'a> Record<'a> {
    fn result(self) -> &'a SetResult {
        let (Self::Result(result)
        | Self::Segment(result, _)
        | Self::Slice(result, _)
        | Self::Worst(result, _)
        | Self::Ranked(result, ..)) = self;
        result
    }
}
