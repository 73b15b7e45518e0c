//! A table within the terminal's width: long text is cut, and then the columns go in several parts.

use std::ops::Range;

use super::WIDTH;
use super::text::{fitted, styled, width};
use crate::output::document::{Table, Tone};

const GAP: usize = 2;
/// Text is cut to no less than this to keep a table in one part.
const NARROWEST_TEXT: usize = 18;
/// And to this where it is in several anyway.
const TEXT_IN_PARTS: usize = 26;

struct Fitted<'a> {
    table: &'a Table,
    widths: Vec<usize>,
}

pub(super) fn lines(table: &Table) -> Vec<String> {
    let fitted = Fitted::new(table);
    let parts: Vec<_> = fitted.parts().into_iter().map(|part| fitted.draw(part)).collect();
    parts.join(&String::new())
}

impl<'a> Fitted<'a> {
    fn new(table: &'a Table) -> Self {
        let cells: Vec<_> = (0..table.columns.len())
            .map(|index| table.rows.iter().map(|row| width(&row[index].text)).max().unwrap_or(0))
            .collect();
        let cut_to = |longest: usize| {
            let widths = table.columns.iter().zip(&cells).map(|(column, &cells)| {
                let cells = cells.min(if column.numeric { WIDTH / 2 } else { longest });
                cells.max(width(&column.heading).min(longest))
            });
            Self { table, widths: widths.collect() }
        };
        let whole = (NARROWEST_TEXT..WIDTH).rev().map(cut_to).find(|cut| cut.fits(1..table.columns.len()));
        whole.unwrap_or_else(|| cut_to(TEXT_IN_PARTS))
    }

    /// With the gap before each column.
    fn span(&self, columns: Range<usize>) -> usize {
        self.widths[columns].iter().map(|width| GAP + width).sum()
    }

    fn fits(&self, columns: Range<usize>) -> bool {
        self.widths[0] + self.span(columns) <= WIDTH
    }

    /// The end of the run of columns that share the group heading of `start`.
    fn group_end(&self, start: usize) -> usize {
        let columns = &self.table.columns;
        let group = &columns[start].group;
        start
            + 1
            + columns[start + 1..].iter().take_while(|next| !group.is_empty() && next.group == *group).count()
    }

    /// The columns after the first, in runs that fit beside it. A group stays whole if it can.
    fn parts(&self) -> Vec<Range<usize>> {
        let (mut parts, mut start, mut next) = (Vec::new(), 1, 1);
        while next < self.widths.len() {
            let end = Some(self.group_end(next)).filter(|&end| self.fits(next..end)).unwrap_or(next + 1);
            if start < next && !self.fits(start..end) {
                parts.push(start..next);
                start = next;
            }
            next = end;
        }
        parts.push(start..next);
        parts
    }

    fn draw(&self, part: Range<usize>) -> Vec<String> {
        let columns = &self.table.columns;
        let mut lines = Vec::new();
        if columns[part.clone()].iter().any(|column| !column.group.is_empty()) {
            lines.push(self.group_headings(part.clone()));
        }
        lines.push(self.line(part.clone(), |index| (&columns[index].heading, Tone::Strong)));
        lines.push(styled(&"─".repeat(self.widths[0] + self.span(part.clone())), Tone::Quiet));
        for row in &self.table.rows {
            lines.push(self.line(part.clone(), |index| (&row[index].text, row[index].tone)));
        }
        lines
    }

    fn group_headings(&self, part: Range<usize>) -> String {
        let (mut line, mut start) = (" ".repeat(self.widths[0]), part.start);
        while start < part.end {
            let end = self.group_end(start).min(part.end);
            let room = self.span(start..end) - GAP;
            let heading = fitted(&self.table.columns[start].group, room);
            let rule = "─".repeat(room.saturating_sub(width(&heading) + 1));
            let space = " ".repeat(room - width(&heading) - width(&rule));
            line += &format!(
                "{:GAP$}{}{space}{}",
                "",
                styled(&heading, Tone::Strong),
                styled(&rule, Tone::Quiet)
            );
            start = end;
        }
        line
    }

    fn line(&self, part: Range<usize>, cell: impl Fn(usize) -> (&'a str, Tone)) -> String {
        let mut line = String::new();
        for index in [0].into_iter().chain(part) {
            let (text, tone) = cell(index);
            let text = fitted(text, self.widths[index]);
            let padding = self.widths[index] - width(&text);
            let (before, after) = if self.table.columns[index].numeric { (padding, 0) } else { (0, padding) };
            line.extend([" ".repeat(before), styled(&text, tone), " ".repeat(after + GAP)]);
        }
        line.truncate(line.trim_end().len());
        line
    }
}
