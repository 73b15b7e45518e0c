//! Numbers pairs of ids from 0, in the order met.

use regscore_io::Key;

use super::key_ids::KeyIds;

/// A larger grid would not stay in a processor's own cache.
const MOST_CELLS: usize = 1 << 16;

#[derive(Clone)]
pub(super) struct PairIds {
    pairs: KeyIds,
    /// While they are few, a cell for each pair that there could be, with its id once it has been looked up.
    grid: Vec<u32>,
    row_cells: usize,
}

fn word_of(first: u32, second: u32) -> Key {
    Key(u64::from(first) << 32 | u64::from(second))
}

impl PairIds {
    pub fn new(pairs: KeyIds) -> Self {
        Self { pairs, grid: Vec::new(), row_cells: 0 }
    }

    pub fn count(&self) -> usize {
        self.pairs.keys.len()
    }

    pub fn pair(&self, id: usize) -> [usize; 2] {
        let Key(word) = self.pairs.keys[id];
        [(word >> 32) as usize, word as u32 as usize]
    }

    /// `ids` has each row's first id and then each row's second, which are below `counts`. It is left with
    /// the ids of their pairs.
    pub fn replace(&mut self, ids: &mut Vec<u32>, counts: [usize; 2]) {
        let rows = ids.len() / 2;
        let (firsts, seconds) = ids.split_at_mut(rows);
        let [grid_rows, row_cells] = counts.map(usize::next_power_of_two);
        // Clearing a grid must cost little beside the rows, of which a shard gets only a few at a time.
        if grid_rows * row_cells > MOST_CELLS.min(self.grid.len().max(16 * rows)) {
            let words: Vec<_> =
                firsts.iter().zip(seconds).map(|(first, second)| word_of(*first, *second)).collect();
            ids.clear();
            return self.pairs.extend(ids, &words);
        }
        if (self.grid.len(), self.row_cells) != (grid_rows * row_cells, row_cells) {
            (self.grid, self.row_cells) = (vec![u32::MAX; grid_rows * row_cells], row_cells);
        }
        let grid = &mut self.grid[..];
        for (first, &mut second) in firsts.iter_mut().zip(seconds) {
            let cell = &mut grid[*first as usize * row_cells + second as usize];
            if *cell == u32::MAX {
                std::hint::cold_path();
                *cell = self.pairs.id_of(word_of(*first, second)) as u32;
            }
            *first = *cell;
        }
        ids.truncate(rows);
    }
}
