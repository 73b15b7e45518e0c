//! The JSON report: indented, but with each segment, bin or worst row on one line.

use std::io::{Result, Write};

use std::sync::OnceLock;

use regscore_core::Report;
use regscore_core::report::{Segment, SetResult, fetched_ahead};
use serde::Serialize;
use serde::ser::{Error, SerializeSeq};
use serde_json::ser::{CompactFormatter, Formatter, PrettyFormatter, Serializer};

use crate::exec::Workers;

const SEGMENTS_A_BLOCK: usize = 512;
const BLOCKS_A_THREAD: usize = 8;
/// What the indenter puts between two segments.
const BETWEEN_SEGMENTS: &[u8] = b",\n        ";

pub fn json(report: &Report) -> String {
    let mut bytes = Vec::new();
    write_json(report, &mut bytes).expect("every key is text, and writing to memory can't fail");
    String::from_utf8(bytes).expect("JSON is text")
}

/// As [`json`], without holding millions of segments' text at once.
pub fn write_json(report: &Report, mut out: impl Write) -> Result<()> {
    let indenter = Indenter { indented: PrettyFormatter::new(), depth: 0, lists: 0, line_from: None };
    let workers = &Workers::new(report.options.threads);
    report
        .json_with(|result| Segments { report, result, workers })
        .serialize(&mut Serializer::with_formatter(&mut out, indenter))?;
    out.write_all(b"\n")
}

/// Those of one result, written on every thread.
struct Segments<'a> {
    report: &'a Report,
    result: &'a SetResult,
    workers: &'a Workers,
}

/// JSON that is written already. A report has no other bytes.
struct Written(Vec<u8>);

impl Serialize for Segments<'_> {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> std::result::Result<S::Ok, S::Error> {
        let &Self { report, result, workers } = self;
        let write = |segments: &[Segment]| {
            let mut text = Vec::with_capacity(512 * segments.len());
            for segment in fetched_ahead(segments) {
                if !text.is_empty() {
                    text.extend_from_slice(BETWEEN_SEGMENTS);
                }
                serde_json::to_writer(&mut text, &report.json_of(result, segment))
                    .expect("writing to memory can't fail");
            }
            Written(text)
        };
        let mut list = serializer.serialize_seq(Some(result.segments.len()))?;
        for wave in result.segments.chunks(SEGMENTS_A_BLOCK * BLOCKS_A_THREAD * workers.threads) {
            let blocks: Vec<_> =
                wave.chunks(SEGMENTS_A_BLOCK).map(|block| (block, OnceLock::new())).collect();
            workers
                .for_each(blocks.len(), blocks.len() > 1, |index| {
                    _ = blocks[index].1.set(write(blocks[index].0))
                })
                .map_err(Error::custom)?;
            blocks.iter().try_for_each(|(_, written)| list.serialize_element(&written.get()))?;
        }
        list.end()
    }
}

impl Serialize for Written {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> std::result::Result<S::Ok, S::Error> {
        serializer.serialize_bytes(&self.0)
    }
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

    fn write_byte_array<W: ?Sized + Write>(&mut self, out: &mut W, written: &[u8]) -> Result<()> {
        out.write_all(written)
    }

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
