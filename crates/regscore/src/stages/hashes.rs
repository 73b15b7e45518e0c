//! The hash of each row's groups and of its id. It is the same in every file, format and release,
//! so that the clusters of separate runs hold the same rows.

use regscore_core::wire::fingerprint::key_hash;
use regscore_io::{Interner, Key};

use super::Rows;
use crate::plan::{KeyId, Plan};

/// For the batches of one chunk.
#[derive(Default)]
pub(super) struct Hashes {
    /// For each of the plan's groups.
    pub groups: Vec<Vec<u64>>,
    /// If the plan pairs rows by id.
    pub ids: Option<Vec<u64>>,
    /// By column, the word of each long text met so far.
    long_words: Vec<Vec<u64>>,
    scratch: Vec<u64>,
}

impl Hashes {
    pub fn new(plan: &Plan) -> Self {
        Self {
            groups: vec![Vec::new(); plan.groups.len()],
            ids: (!plan.settings.ids.is_empty()).then(Vec::new),
            long_words: vec![Vec::new(); plan.program.keys.len()],
            scratch: Vec::new(),
        }
    }

    pub fn take(&mut self, plan: &Plan, rows: &Rows<'_>) {
        for (&id, hashes) in plan.groups.iter().zip(&mut self.groups) {
            hash_column(rows, id, &mut self.long_words[id.0], hashes);
        }
        let Some((hashes, (&first, others))) = self.ids.as_mut().zip(plan.program.ids.split_first()) else {
            return;
        };
        hash_column(rows, first, &mut self.long_words[first.0], hashes);
        for &id in others {
            hash_column(rows, id, &mut self.long_words[id.0], &mut self.scratch);
            hashes.iter_mut().zip(&self.scratch).for_each(|(hash, next)| *hash = key_hash(*hash) ^ next);
        }
    }
}

fn hash_column(rows: &Rows<'_>, id: KeyId, long_words: &mut Vec<u64>, hashes: &mut Vec<u64>) {
    let (texts, keys) = (rows.keys(id).long_texts(), rows.words(id));
    long_words.extend((long_words.len()..texts.len()).map(|number| Interner::hash(texts.get(number))));
    hashes.clear();
    if long_words.is_empty() {
        hashes.extend(keys.iter().map(|key| key_hash(key.0)));
    } else {
        let word = |key: &Key| key.long_text().map_or(key.0, |number| long_words[number]);
        hashes.extend(keys.iter().map(word).map(key_hash));
    }
}
