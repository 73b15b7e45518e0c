use regscore_core::kernels::all_finite;
use regscore_io::{Batch, Columns, Origin, Result, Selection};

use crate::exec::{Extent, Pass, Place};
use crate::plan::{Plan, Side};
use crate::request::ScoreOptions;

/// Looks at every value once, since a reader that lends its buffer has not touched it yet.
pub(super) struct DecodeOnly<'a> {
    pub options: &'a ScoreOptions,
    pub plan: &'a Plan,
}

impl Pass for DecodeOnly<'_> {
    type Binding = ();
    type Fold = ();
    type Partial = ();
    type Total = ();

    fn bind(&self, input: usize, columns: &Columns) -> Result<(Selection, ())> {
        Ok((self.plan.bind(self.options, input, columns)?.0, ()))
    }

    fn start(&self, (): &(), _: Extent) {}

    fn take(&self, (): &mut (), batch: &Batch, _: &dyn Origin) -> Result<()> {
        for slot in 0..self.plan.program.number_reads(Side::Own).count() {
            std::hint::black_box(all_finite(batch.numbers(slot)));
        }
        Ok(())
    }

    fn finish(&self, (): (), _: &Batch) -> Result<()> {
        Ok(())
    }

    fn commit(&self, (): &mut (), (): (), _: &Place) -> Result<()> {
        Ok(())
    }
}
