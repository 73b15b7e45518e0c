use regscore_core::kernels::all_finite;
use regscore_io::{Batch, Columns, Origin, Selection};

use super::pipeline::{Job, Place};
use super::plan::{Binding, Plan, Side};
use crate::Result;

/// Looks at every value once, since a reader that lends its buffer has not touched it yet.
pub(super) struct DecodeOnly<'a>(pub &'a Plan);

impl Job for DecodeOnly<'_> {
    type Binding = Binding;
    type Fold = ();
    type Partial = ();
    type Total = ();

    fn bind(&self, input: usize, columns: &Columns<'_>) -> Result<(Selection, Binding)> {
        self.0.bind(Side::Predictions, input, columns)
    }

    fn start(&self, _: &Binding) {}

    fn take(&self, (): &mut (), batch: &Batch, _: &dyn Origin) -> Result<()> {
        let slots = self.0.numbers.iter().filter(|column| column.side == Side::Predictions);
        slots.for_each(|column| _ = std::hint::black_box(all_finite(batch.numbers(column.slot))));
        Ok(())
    }

    fn finish(&self, (): (), _: &Batch) -> Result<()> {
        Ok(())
    }

    fn commit(&self, (): &mut (), (): (), _: &Place) -> Result<()> {
        Ok(())
    }
}
