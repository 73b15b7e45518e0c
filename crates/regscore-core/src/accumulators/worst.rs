use serde::Serialize;

use crate::Block;

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct WorstRow {
    pub file: String,
    /// Among the file's data rows, from 1.
    pub row: u64,
    pub actual: f64,
    pub predicted: f64,
    /// The shown columns.
    pub columns: Vec<Option<String>>,
}

impl WorstRow {
    pub fn residual(&self) -> f64 {
        self.actual - self.predicted
    }
}

/// The rows with the largest absolute errors, whatever their weights. Ties go to the earlier row.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Worst {
    pub(crate) limit: usize,
    /// Up to twice the limit, so that sorting is rare. Among equal errors, earlier rows are first.
    pub(crate) rows: Vec<WorstRow>,
    /// Once known, the error that a later row must exceed.
    floor: Option<f64>,
}

impl Worst {
    pub fn new(limit: usize) -> Self {
        Self { limit, ..Self::default() }
    }

    /// The worst of these, of which the earlier come first among equal errors.
    pub(crate) fn of_rows(limit: usize, rows: Vec<WorstRow>) -> Self {
        let mut worst = Self { limit, rows, floor: None };
        worst.settle();
        worst
    }

    /// `describe(index)` gives a row's number and shown columns, and is called for contenders only.
    pub fn update(
        &mut self,
        block: Block<'_>,
        mut describe: impl FnMut(usize) -> (u64, Vec<Option<String>>),
    ) {
        if self.limit == 0 {
            return;
        }
        let floor = self.floor.unwrap_or(-1.0);
        let errors = block.actual.iter().zip(block.predicted).map(|(y, p)| (y - p).abs());
        if !errors.clone().fold(false, |any, error| any | (error > floor)) {
            return;
        }
        // Backwards, each contender raises the bar for the rest; rising errors then cost no more than falling ones.
        let (mut contenders, mut bar) = (Vec::new(), floor.next_up());
        let keep_best = |contenders: &mut Vec<(f64, usize)>| {
            contenders.select_nth_unstable_by(self.limit - 1, |a, b| b.0.total_cmp(&a.0).then(a.1.cmp(&b.1)));
            contenders.truncate(self.limit);
            contenders[self.limit - 1].0
        };
        for (index, error) in errors.enumerate().rev() {
            if error >= bar {
                contenders.push((error, index));
                if contenders.len() >= self.limit.saturating_mul(2).max(32) {
                    bar = keep_best(&mut contenders);
                }
            }
        }
        if contenders.len() > self.limit {
            keep_best(&mut contenders);
        }
        contenders.sort_unstable_by_key(|contender| contender.1);
        self.extend(contenders.into_iter().map(|(_, index)| {
            let (row, columns) = describe(index);
            WorstRow {
                file: String::new(),
                row,
                actual: block.actual[index],
                predicted: block.predicted[index],
                columns,
            }
        }));
    }

    /// `later` saw rows that come after these.
    pub fn merge(&mut self, later: &Self) {
        let floor = self.floor.unwrap_or(-1.0);
        self.extend(later.rows.iter().filter(|row| row.residual().abs() > floor).cloned());
    }

    fn extend(&mut self, rows: impl Iterator<Item = WorstRow>) {
        self.rows.extend(rows);
        if self.rows.len() / 2 >= self.limit {
            self.settle();
        }
    }

    /// Drops all but the winners, and sorts them largest first.
    pub fn settle(&mut self) {
        self.rows.sort_by(|a, b| b.residual().abs().total_cmp(&a.residual().abs()));
        self.rows.truncate(self.limit);
        if self.rows.len() == self.limit {
            self.floor = self.rows.last().map(|row| row.residual().abs());
        }
    }

    /// The rows still in the running, so that a reader can say where they came from.
    pub fn contenders(&mut self) -> &mut [WorstRow] {
        &mut self.rows
    }

    /// Largest first.
    pub fn rows(&self) -> Vec<WorstRow> {
        let mut settled = self.clone();
        settled.settle();
        settled.rows
    }
}
