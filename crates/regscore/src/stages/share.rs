use super::mask::RowMask;

/// The rows of a batch that one set scores for one target.
pub(super) struct Share<'a> {
    pub target: usize,
    pub set: usize,
    /// `None` for all of them.
    pub picked: Option<&'a RowMask>,
    pub count: usize,
    /// Their numbers, where they are so few that those are quicker to pick by.
    pub listed: Option<&'a [u32]>,
}

impl Share<'_> {
    /// Replaces each column with its picked rows.
    pub fn pick_all<'a>(&self, columns: &mut [&'a [f64]], buffers: &'a mut Vec<Vec<f64>>) {
        let Some(picked) = self.picked else { return };
        buffers.resize(buffers.len().max(columns.len()), Vec::new());
        for (columns, buffers) in columns.chunks_mut(2).zip(buffers.chunks_mut(2)) {
            if let ([first, second], None) = (&mut *columns, self.listed) {
                let (into_first, into_second) = buffers.split_at_mut(1);
                [*first, *second] = picked.pick_together(
                    self.count,
                    [*first, *second],
                    [&mut into_first[0], &mut into_second[0]],
                );
            } else {
                columns
                    .iter_mut()
                    .zip(buffers)
                    .for_each(|(column, buffer)| *column = self.pick(column, buffer));
            }
        }
    }

    pub fn pick<'a, T: bytemuck::Pod>(&self, values: &'a [T], buffer: &'a mut Vec<T>) -> &'a [T] {
        let Some(listed) = self.listed else {
            return self.picked.map_or(values, |picked| picked.pick(self.count, values, buffer));
        };
        buffer.clear();
        buffer.extend(listed.iter().map(|&row| values[row as usize]));
        buffer
    }
}
