//! Works out the columns that are not read.

use regscore_core::kernels::{all_finite, all_same};
use regscore_io::Keys;
use regscore_io::values::RememberedKeys;

use super::mask::RowMask;
use super::rows::Rows;
use crate::plan::{KeySource, NumberId, NumberSource, Program, Side};

/// Those of one side, since the joined ones have to wait for the join, and its id may be an own one.
pub(super) struct Derive {
    side: Side,
    file: String,
    /// By id.
    numbers: Vec<Vec<f64>>,
    keys: Vec<(Keys, RememberedKeys)>,
}

impl Derive {
    pub fn new(program: &Program, side: Side, file: &str) -> Self {
        let keys = program.keys.iter().map(|_| Default::default()).collect();
        Self { side, file: file.into(), numbers: vec![Vec::new(); program.numbers.len()], keys }
    }

    pub fn apply<'a>(&'a mut self, program: &Program, rows: &mut Rows<'a>) {
        for (id, (column, out)) in program.numbers.iter().zip(&mut self.numbers).enumerate() {
            if let NumberSource::Derived(derivation, arguments) = &column.source
                && column.side == self.side
            {
                let arguments: Vec<_> = arguments.iter().map(|&argument| rows.numbers(argument)).collect();
                out.resize(rows.len, 0.0);
                derivation.apply(&arguments, out);
                if !all_finite(out) {
                    rows.outside_domain.push((NumberId(id), outside_domain(&arguments, out)));
                }
                rows.numbers[id] = out;
            }
        }
        for (id, (column, (keys, remembered))) in program.keys.iter().zip(&mut self.keys).enumerate() {
            match &column.source {
                _ if column.side != self.side => continue,
                KeySource::File => {
                    keys.fill(rows.len, |keys, out| out.fill(keys.of_text(self.file.as_bytes())))
                }
                KeySource::Named(number, naming) => keys.fill(rows.len, |keys, out| {
                    let mut key = |value: f64| {
                        remembered.key(value.to_bits() as i64, keys, |bits| {
                            naming.write(f64::from_bits(bits as u64))
                        })
                    };
                    match rows.numbers(*number) {
                        values @ [first, ..] if all_same(values) => out.fill(key(*first)),
                        values => out.iter_mut().zip(values).for_each(|(slot, &value)| *slot = key(value)),
                    }
                }),
                _ => continue,
            }
            rows.keys[id] = Some(keys);
        }
    }
}

/// The rows where a value went missing or infinite that was not so before.
fn outside_domain(arguments: &[&[f64]], out: &[f64]) -> RowMask {
    RowMask::of(out.len(), |row| {
        let all = |test: fn(f64) -> bool| arguments.iter().all(|values| test(values[row]));
        !out[row].is_finite()
            && if out[row].is_nan() { all(|value| !value.is_nan()) } else { all(f64::is_finite) }
    })
}
