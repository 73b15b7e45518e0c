//! The lines of one file nearly always have the same keys in the same order. So what lies between a line's
//! values is compared with an earlier line's, which is quicker than parsing the keys again.

use jiter::Jiter;

use super::json::raw_value;

pub(super) struct LinePattern<'a> {
    /// What comes before each value, and the value's place if it is in use.
    steps: Vec<(&'a [u8], Option<usize>)>,
    end: &'a [u8],
}

impl<'a> LinePattern<'a> {
    /// Of a valid line. `place_of` gives `None` for a key whose value must be looked into.
    pub fn of(line: &'a [u8], place_of: impl Fn(&str) -> Option<Option<usize>>) -> Option<Self> {
        let (mut json, mut steps, mut done) = (Jiter::new(line).with_allow_inf_nan(), Vec::new(), 0);
        let mut next = json.next_object().ok()?.map(&place_of);
        while let Some(place) = next {
            let peek = json.peek().ok()?;
            steps.push((&line[done..json.current_index()], place?));
            json.known_skip(peek).ok()?;
            done = json.current_index();
            next = json.next_key().ok()?.map(&place_of);
        }
        Some(Self { steps, end: &line[done..] })
    }

    /// Notes the values in use. `None` if the line is of another pattern, or is not valid.
    #[inline]
    pub fn read(&self, mut line: &'a [u8], values: &mut [&'a [u8]]) -> Option<()> {
        for &(before, place) in &self.steps {
            line = line.strip_prefix(before)?;
            let mut json = Jiter::new(line).with_allow_inf_nan();
            let value = json.peek().and_then(|peek| raw_value(&mut json, peek)).ok()?;
            line = &line[json.current_index()..];
            if let Some(place) = place {
                values[place] = value;
            }
        }
        (line == self.end).then_some(())
    }
}
