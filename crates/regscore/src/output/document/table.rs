use regscore_core::wording::count;

use super::{Element, Limits, Tone};
use crate::output::text::excerpt;

const LONGEST_CELL: usize = 160;

/// The first column names the rows, so a format that splits the table repeats it.
pub struct Table {
    pub columns: Vec<Heading>,
    pub rows: Vec<Vec<Cell>>,
}

pub struct Heading {
    /// A heading above that of neighbouring columns, or empty.
    pub group: String,
    pub heading: String,
    /// Numbers go to the right and are never cut short.
    pub numeric: bool,
}

#[derive(Clone)]
pub struct Cell {
    pub text: String,
    pub tone: Tone,
}

impl Heading {
    pub(super) fn text(heading: &str) -> Self {
        Self { group: String::new(), heading: excerpt(heading, LONGEST_CELL), numeric: false }
    }

    pub(super) fn numbers(heading: &str) -> Self {
        Self { numeric: true, ..Self::text(heading) }
    }

    pub(super) fn under(self, group: &str) -> Self {
        Self { group: excerpt(group, LONGEST_CELL), ..self }
    }
}

impl Cell {
    pub(super) fn new(text: impl AsRef<str>) -> Self {
        Self { text: excerpt(text.as_ref(), LONGEST_CELL), tone: Tone::Plain }
    }

    pub(super) fn toned(self, tone: Tone) -> Self {
        Self { tone, ..self }
    }
}

impl Table {
    /// The table, and a remark on whatever the limits cut from it. Nothing if it has no rows.
    pub(super) fn within(mut self, limits: Limits) -> Vec<Element> {
        if self.rows.is_empty() {
            return Vec::new();
        }
        let remarks = [
            left_out(limits, limits.rows, self.rows.len(), "rows"),
            left_out(limits, limits.columns, self.columns.len(), "columns"),
        ];
        self.columns.truncate(limits.columns);
        self.rows.truncate(limits.rows);
        self.rows.iter_mut().for_each(|row| row.truncate(limits.columns));
        [Element::Table(self)].into_iter().chain(remarks.into_iter().flatten()).collect()
    }
}

pub(super) fn left_out(limits: Limits, shown: usize, all: usize, things: &str) -> Option<Element> {
    (shown < all).then(|| {
        let [shown, all] = [shown, all].map(|number| count(number as u64));
        Element::remark(&format!("Showing {shown} of {all} {things}; {} has them all.", limits.whole_report))
    })
}
