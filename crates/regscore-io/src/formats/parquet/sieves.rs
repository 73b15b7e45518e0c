//! Row groups that their statistics show to hold no wanted row.

use super::file::ParquetFile;
use super::values::KeyType;
use crate::layout::{Layout, Sieve, Wanted};

pub(super) fn rule_out(file: &ParquetFile, group: usize, layout: &Layout) -> bool {
    layout.sieves.iter().any(|sieve| may_pass(file, group, layout, sieve) == Some(false))
}

/// `None` where the statistics can't tell.
fn may_pass(file: &ParquetFile, group: usize, layout: &Layout, sieve: &Sieve) -> Option<bool> {
    match sieve {
        Sieve::Numbers { slot, may_pass } => {
            let wanted = layout.numbers.iter().find(|wanted| wanted.slot == *slot)?;
            let mut stored = file.number_type(group, wanted).filter(|stored| stored.keeps_order())?;
            let mut ends = [0.0; 2];
            for (end, bytes) in ends.iter_mut().zip(range(file, group, wanted)?) {
                stored.decode(bytes, std::slice::from_mut(end)).filter(|&used| used == bytes.len())?;
            }
            (ends[0] <= ends[1]).then(|| may_pass(ends[0], ends[1]))
        }
        Sieve::Keys { slot, texts } => {
            let wanted = layout.keys.iter().find(|wanted| wanted.slot == *slot)?;
            let KeyType::Bytes = file.key_type(group, wanted)? else { return None };
            let [least, greatest] = range(file, group, wanted)?;
            (least <= greatest)
                .then(|| texts.iter().any(|text| (least..=greatest).contains(&text.as_bytes())))
        }
    }
}

/// The least and greatest value, as they are stored.
fn range<'a>(file: &'a ParquetFile, group: usize, wanted: &Wanted) -> Option<[&'a [u8]; 2]> {
    let statistics = file.column_chunk(group, wanted.column).statistics()?;
    // The older fields were ordered as signed whatever the type.
    if statistics.is_min_max_deprecated() {
        return None;
    }
    Some([statistics.min_bytes_opt()?, statistics.max_bytes_opt()?])
}
