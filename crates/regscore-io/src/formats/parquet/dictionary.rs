//! A column chunk's dictionary. A writer numbers values as it meets them, so while none repeats the
//! codes just count up, and the dictionary's page is read like a plain one. Most floats go that way.

use bytemuck::Pod;

use super::hybrid::Codes;
use super::plain::{DecodePlain, PageParts};
use crate::{Error, Result};

pub(super) struct Dictionary<T> {
    entries: usize,
    /// The bytes of a value, if all have the same.
    width: Option<usize>,
    /// Until a code is out of turn: the whole page, what is left of it, and the code that comes next.
    in_turn: Option<(PageParts, PageParts, usize)>,
    values: Vec<T>,
}

impl<T: Pod> Dictionary<T> {
    pub fn new(page: PageParts, entries: usize, width: Option<usize>) -> Self {
        Self { entries, width, in_turn: Some((page.clone(), page, 0)), values: Vec::new() }
    }

    /// Fills `out` from the next codes. `buffer` is for those.
    pub fn look_up(
        &mut self,
        codes: &mut Codes,
        buffer: &mut Vec<u32>,
        out: &mut [T],
        plain: &mut DecodePlain<'_, T>,
    ) -> Result<()> {
        // Only a large dictionary is worth the look.
        if let Some((_, rest, next)) = &mut self.in_turn
            && self.entries >= 1 << 12
            && *next + out.len() <= self.entries
            && codes.skip_if_counting(*next, out.len())
        {
            *next += out.len();
            return rest.decode(out, self.width, plain);
        }
        if self.in_turn.is_none()
            && let Some(code) = codes.skip_if_repeated(out.len())
        {
            out.fill(*self.values.get(code as usize).ok_or_else(stray_code)?);
            return Ok(());
        }
        let codes = codes.take(out.len(), buffer)?;
        if let Some((_, rest, next)) = &mut self.in_turn {
            let strays = codes
                .iter()
                .zip(0..)
                .fold(0, |bits, (code, row)| bits | (code ^ (*next as u32).wrapping_add(row)));
            if strays == 0 && *next + codes.len() <= self.entries {
                *next += codes.len();
                return rest.decode(out, self.width, plain);
            }
        }
        if let Some((mut page, ..)) = self.in_turn.take() {
            // Grown a block at a time: that spares clearing it first, and trusting its claimed size.
            let mut block = [T::zeroed(); 512];
            self.values.reserve(self.entries.min(1 << 18));
            while self.values.len() < self.entries {
                let block = &mut block[..(self.entries - self.values.len()).min(512)];
                page.decode(block, self.width, plain)?;
                self.values.extend_from_slice(block);
            }
        }
        gather(&self.values, codes, out).ok_or_else(stray_code)
    }
}

fn stray_code() -> Error {
    Error::damaged("a code lies outside its dictionary")
}

#[inline(never)]
fn gather<T: Copy>(dictionary: &[T], codes: &[u32], out: &mut [T]) -> Option<()> {
    let (groups, rest) = out.as_chunks_mut::<8>();
    for (group, codes) in groups.iter_mut().zip(codes.as_chunks::<8>().0) {
        for (slot, &code) in group.iter_mut().zip(codes) {
            *slot = *dictionary.get(code as usize)?;
        }
    }
    for (slot, &code) in rest.iter_mut().zip(&codes[8 * groups.len()..]) {
        *slot = *dictionary.get(code as usize)?;
    }
    Some(())
}
