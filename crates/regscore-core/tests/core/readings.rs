//! States as JSON, to compare those that are equal but for rounding.

use regscore_core::Summary;
use regscore_core::diagnostics::Estimates;
use regscore_core::wire::Saved;
use serde_json::{Value, json};

use crate::support::assert_within;

pub fn assert_alike(found: &Value, wanted: &Value, what: &str) {
    match (found, wanted) {
        _ if found == wanted => {}
        (Value::Number(found), Value::Number(wanted)) if wanted.is_f64() => {
            let (found, wanted) = (found.as_f64().unwrap(), wanted.as_f64().unwrap());
            assert_within(found, wanted, 1e-11 * wanted.abs().max(0.1), what);
        }
        (Value::Array(found), Value::Array(wanted)) if found.len() == wanted.len() => {
            found.iter().zip(wanted).for_each(|(found, wanted)| assert_alike(found, wanted, what));
        }
        (Value::Object(found), Value::Object(wanted)) if found.keys().eq(wanted.keys()) => {
            wanted
                .iter()
                .for_each(|(key, value)| assert_alike(&found[key], value, &format!("{what}: {key}")));
        }
        _ => panic!("{what}: {:.300} is not {:.300}", found.to_string(), wanted.to_string()),
    }
}

/// The saved form, with each number that is kept in two floats added up.
pub fn saved(state: &impl Saved) -> Value {
    fn collapse(value: &mut Value) {
        let total = |(a, b): (&str, &str)| Some(value.get(a)?.as_f64()? + value.get(b)?.as_f64()?);
        match ([("rounded", "lost"), ("pivot", "correction")].into_iter().find_map(total), value) {
            (Some(total), value) => *value = total.into(),
            (_, Value::Array(items)) => items.iter_mut().for_each(collapse),
            (_, Value::Object(fields)) => fields.values_mut().for_each(collapse),
            _ => {}
        }
    }
    let mut value = json!(state.record());
    collapse(&mut value);
    value
}

pub fn read_summary(summary: &Summary) -> Value {
    let set = Estimates::new(summary);
    // Squared, since a root near zero magnifies rounding.
    let errors = [
        set.ln_mae_error,
        set.ln_rmse_error,
        set.ln_unexplained_error,
        set.bias_error,
        set.actual_mean_error,
        set.ln_actual_sd_error,
    ];
    json!([saved(&summary.moments), set.effective_rows, errors.map(|error| error.size * error.size)])
}
