//! Turns inputs into tasks, in order, and far enough ahead of the workers that their bytes are there in time.

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;

use regscore_io::{Input, Lease};

use super::Pass;
use super::task::{Boundary, Chunks, OpenInput, Reader, Task, Turn, Work};

/// A file this small is one task, and is opened by the thread that reads it, so that opening many is not serial.
const SMALL_FILE_BYTES: u64 = 1 << 22;
/// The most that is fetched ahead for tasks that no thread has yet, and how many tasks that may be.
const AHEAD_BYTES: u64 = 64 << 20;
const AHEAD_TASKS: usize = 16;
/// Likewise for the openings of remote inputs.
const PREPARED_BYTES: u64 = 32 << 20;
const PREPARED_INPUTS: usize = 48;

/// The tasks that have not been handed out.
pub(super) struct Feed<B> {
    open: Option<OpenInput<B>>,
    /// The input that planning looked at, until its turn comes.
    probed: Option<OpenInput<B>>,
    next_input: usize,
    /// The bytes of each opening that is under way, from the next input on.
    prepared: VecDeque<u64>,
    pub issued: u64,
    ahead: VecDeque<Task<B>>,
    /// By lane, where its last task ends.
    ends: HashMap<usize, Boundary>,
    threads: usize,
}

impl<B> Feed<B> {
    pub fn new(probed: Option<OpenInput<B>>, threads: usize) -> Self {
        let (open, next_input, prepared, issued, ahead, ends) = Default::default();
        Self { open, probed, next_input, prepared, issued, ahead, ends, threads }
    }

    /// Whether there is work for a second thread. Call it once, first.
    pub fn has_several(&mut self, reader: &Reader<'_, impl Pass<Binding = B>>) -> bool {
        self.ahead = std::iter::from_fn(|| self.issue(reader)).take(2).collect();
        self.ahead.len() > 1
    }

    /// Makes the next task, so that an input which has none left is closed.
    pub fn look_ahead(&mut self, reader: &Reader<'_, impl Pass<Binding = B>>) {
        if self.ahead.is_empty() {
            self.ahead = self.issue(reader).into_iter().collect();
        }
    }

    /// Also gives the leases of the tasks that it makes ahead, to start once no lock is held.
    pub fn next(&mut self, reader: &Reader<'_, impl Pass<Binding = B>>) -> Option<(Task<B>, Vec<Lease>)> {
        let task = self.ahead.pop_front().or_else(|| self.issue(reader))?;
        let mut leases: Vec<_> = task.leases().cloned().collect();
        // Any other kind of task may hold its rows, or be long in coming.
        while self.ahead.back().unwrap_or(&task).leases().next().is_some()
            && self.ahead.len() < AHEAD_TASKS.max(self.threads)
            && self.ahead.iter().flat_map(Task::leases).map(Lease::bytes).sum::<u64>()
                < AHEAD_BYTES.max(self.threads as u64 * SMALL_FILE_BYTES)
            && let Some(later) = self.issue(reader)
        {
            leases.extend(later.leases().cloned());
            self.ahead.push_back(later);
        }
        Some((task, leases))
    }

    fn issue(&mut self, reader: &Reader<'_, impl Pass<Binding = B>>) -> Option<Task<B>> {
        let work = loop {
            if let Some(OpenInput(source, reading)) = &mut self.open {
                match source.next() {
                    Some(Ok(chunk)) => {
                        break Work::Chunks(Chunks {
                            made: vec![Ok(chunk)],
                            rest: None,
                            reading: reading.clone(),
                        });
                    }
                    Some(Err(error)) => break Work::Failed(error),
                    None => self.open = None,
                }
            }
            let (index, input) = (self.next_input, reader.inputs.get(self.next_input)?);
            self.next_input += 1;
            self.prepared.pop_front();
            if input.is_remote() {
                self.prepare(&reader.inputs[self.next_input..]);
            }
            let is_small = input.size().is_some_and(|size| size <= SMALL_FILE_BYTES);
            match &self.probed {
                Some(probed) if probed.1.place.input == index => self.open = self.probed.take(),
                // Planning went past this pipe, so it was empty.
                Some(_) if input.size().is_none() => {}
                _ if is_small && !input.is_remote() => break Work::SmallFile,
                _ => match reader.open(index) {
                    Ok(Some(open)) if is_small => {
                        let mut chunks = open.whole();
                        chunks.make_while(|made| {
                            made.last()
                                .is_none_or(|last| last.as_ref().is_ok_and(|last| last.lease().bytes() > 0))
                        });
                        break Work::Chunks(chunks);
                    }
                    Ok(open) => self.open = open,
                    Err(error) => break Work::Failed(error),
                },
            }
        };
        let input = self.next_input - 1;
        let turn = reader.pass.lane(input).map(|lane| {
            let end = Boundary::default();
            Turn {
                start: self.ends.insert(lane, end.clone()).unwrap_or_else(|| Arc::new(Some(0).into())),
                end,
            }
        });
        if matches!(work, Work::Failed(_)) {
            (self.open, self.next_input) = (None, reader.inputs.len());
        }
        self.issued += 1;
        Some(Task { number: self.issued - 1, input, work, turn })
    }

    /// So that opening each, which happens under the lock, waits for nothing.
    fn prepare(&mut self, upcoming: &[Input]) {
        for input in upcoming.iter().take(PREPARED_INPUTS).skip(self.prepared.len()) {
            if self.prepared.iter().sum::<u64>() >= PREPARED_BYTES {
                break;
            }
            self.prepared.push_back(input.object().map_or(0, regscore_io::store::Object::prepare));
        }
    }
}
