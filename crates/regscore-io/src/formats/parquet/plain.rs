//! The bytes of a plainly encoded page.

use std::collections::VecDeque;

use bytes::{Buf, Bytes};

use crate::error::{Error, Result};

/// Decodes plain values into all of a slice, and says how many bytes that took.
pub(super) type DecodePlain<'a, T> = dyn FnMut(&[u8], &mut [T]) -> Option<usize> + 'a;

pub(super) fn short() -> Error {
    Error::damaged("a page has fewer bytes than its values need")
}

/// What is left of a page. It comes in several parts only where its values are of one width.
#[derive(Clone, Default)]
pub(super) struct PageParts {
    pub current: Bytes,
    pub rest: VecDeque<Bytes>,
}

impl PageParts {
    /// The next bytes, copied together if they lie in several parts.
    pub fn take(&mut self, count: usize) -> Result<Bytes> {
        if count <= self.current.len() {
            return Ok(self.current.split_to(count));
        }
        let mut joined = Vec::new();
        while joined.len() + self.current.len() < count {
            joined.extend_from_slice(&self.current);
            self.current = self.rest.pop_front().ok_or_else(short)?;
        }
        joined.extend_from_slice(&self.current.split_to(count - joined.len()));
        Ok(joined.into())
    }

    /// Passes over some values: of this width, or else texts that each come after their length.
    pub fn skip(&mut self, values: usize, width: Option<usize>) -> Result<()> {
        let mut bytes = values * width.unwrap_or(0);
        if width.is_none() {
            for _ in 0..values {
                let length =
                    self.current.get(bytes..).and_then(|rest| rest.first_chunk()).ok_or_else(short)?;
                bytes += 4 + u32::from_le_bytes(*length) as usize;
            }
        }
        while bytes > self.current.len() {
            bytes -= self.current.len();
            self.current = self.rest.pop_front().ok_or_else(short)?;
        }
        self.current.advance(bytes);
        Ok(())
    }

    pub fn decode<T>(
        &mut self,
        mut out: &mut [T],
        width: Option<usize>,
        decode: &mut DecodePlain<'_, T>,
    ) -> Result<()> {
        while let Some(width) = width.filter(|width| self.current.len() < width * out.len()) {
            let (whole, later) = out.split_at_mut(self.current.len() / width);
            self.current.advance(decode(&self.current, whole).ok_or_else(short)?);
            let (straddling, later) = later.split_at_mut(1);
            decode(&self.take(width)?, straddling).ok_or_else(short)?;
            out = later;
        }
        self.current.advance(decode(&self.current, out).ok_or_else(short)?);
        Ok(())
    }
}
