//! The JSON report: indented, but with each segment, bin or worst row on one line.

use std::io::{Result, Write};

use regscore_core::Report;
use serde::Serialize;
use serde_json::ser::{CompactFormatter, Formatter, PrettyFormatter, Serializer};

pub fn json(report: &Report) -> String {
    let mut bytes = Vec::new();
    write_json(report, &mut bytes).expect("every key is text, and writing to memory can't fail");
    String::from_utf8(bytes).expect("JSON is text")
}

/// As [`json`], without holding millions of segments' text at once.
pub fn write_json(report: &Report, mut out: impl Write) -> Result<()> {
    let indenter = Indenter { indented: PrettyFormatter::new(), depth: 0, lists: 0, line_from: None };
    report.serialize(&mut Serializer::with_formatter(&mut out, indenter))?;
    out.write_all(b"\n")
}

struct Indenter {
    indented: PrettyFormatter<'static>,
    depth: usize,
    /// How many lists are open.
    lists: usize,
    /// The depth of the object that is being written on one line.
    line_from: Option<usize>,
}

/// Defines methods that pass on to whichever formatter is in force.
macro_rules! pass_on {
    ($($method:ident($($argument:ident: $type:ty)?)),*) => {$(
        #[inline]
        fn $method<W: ?Sized + Write>(&mut self, out: &mut W $(, $argument: $type)?) -> Result<()> {
            match self.line_from {
                Some(_) => CompactFormatter.$method(out $(, $argument)?),
                None => self.indented.$method(out $(, $argument)?),
            }
        }
    )*};
}

impl Formatter for Indenter {
    pass_on!(begin_array_value(first: bool), end_array_value(), begin_object_key(first: bool), begin_object_value(), end_object_value());

    fn begin_object<W: ?Sized + Write>(&mut self, out: &mut W) -> Result<()> {
        self.depth += 1;
        // A list within a result, which is itself in a list.
        self.line_from = self.line_from.or((self.lists > 1).then_some(self.depth));
        if self.line_from.is_some() { out.write_all(b"{") } else { self.indented.begin_object(out) }
    }

    fn end_object<W: ?Sized + Write>(&mut self, out: &mut W) -> Result<()> {
        let written =
            if self.line_from.is_some() { out.write_all(b"}") } else { self.indented.end_object(out) };
        self.line_from.take_if(|from| *from == self.depth);
        self.depth -= 1;
        written
    }

    fn begin_array<W: ?Sized + Write>(&mut self, out: &mut W) -> Result<()> {
        self.lists += 1;
        if self.line_from.is_some() { out.write_all(b"[") } else { self.indented.begin_array(out) }
    }

    fn end_array<W: ?Sized + Write>(&mut self, out: &mut W) -> Result<()> {
        self.lists -= 1;
        if self.line_from.is_some() { out.write_all(b"]") } else { self.indented.end_array(out) }
    }
}
