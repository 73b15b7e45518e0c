use serde::{Deserialize, Serialize};

use super::{Accumulator, Moments};

/// A segment's value in each `by` column.
pub type SegmentKey = Vec<Option<String>>;

/// Each model's moments in each segment, in key order.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Segments(Vec<(SegmentKey, Vec<Moments>)>);

impl Segments {
    /// Entries with the same key are merged in the order given.
    pub fn new(mut entries: Vec<(SegmentKey, Vec<Moments>)>) -> Self {
        entries.sort_by(|a, b| a.0.cmp(&b.0));
        entries.dedup_by(|later, earlier| {
            let same = later.0 == earlier.0;
            if same {
                earlier.1.merge(&later.1);
            }
            same
        });
        Self(entries)
    }

    pub fn merge(&mut self, other: &Self) {
        let mut unseen = Vec::new();
        for (key, moments) in &other.0 {
            match self.0.binary_search_by(|entry| entry.0.cmp(key)) {
                Ok(index) => self.0[index].1.merge(moments),
                Err(_) => unseen.push((key.clone(), moments.clone())),
            }
        }
        if !unseen.is_empty() {
            self.0.append(&mut unseen);
            self.0.sort_by(|a, b| a.0.cmp(&b.0));
        }
    }

    pub fn entries(&self) -> &[(SegmentKey, Vec<Moments>)] {
        &self.0
    }
}
