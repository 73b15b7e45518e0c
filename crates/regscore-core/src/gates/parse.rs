//! Gates as people type them.

use super::{Bound, Check, Gate, Limit, Over, Quantity};
use crate::diagnostics::{FindingKind, VerdictKind};
use crate::metrics::{NamedMetric, Unit};
use crate::report::QuantileMeasure;
use crate::wording::{did_you_mean, move_point};

const COUNTS: [&str; 3] = ["rows", "skipped", "zero_actuals"];
const RATIOS: [&str; 2] = ["rmse_ratio", "mae_ratio"];
/// Longer ones first.
const OPERATORS: [&str; 6] = ["<=", ">=", "==", "<", ">", "="];

impl Gate {
    /// A bound such as `rmse<=600`, `test.r2>0.8`, `mape<5%`, `mae<=baseline+2%` or `each(wape)<20%`.
    pub fn require(text: &str) -> Result<Self, String> {
        let at = text.rfind(['<', '>']).or_else(|| text.rfind("==")).or_else(|| text.rfind('='));
        let at = at.ok_or("a gate needs a comparison, as in 'rmse<=600' (quote it for the shell)")?;
        let (subject, rest) = text.split_at(at);
        let operator = OPERATORS.into_iter().find(|operator| rest.starts_with(operator)).unwrap_or("=");
        let (subject, over) = without_function(subject.trim())?;
        let (set, quantity) = Quantity::with_set(&subject)?;
        let is_of_segments = match &quantity {
            Quantity::Metric(named) => named.optional().is_none_or(|optional| optional.formula.is_of_sums()),
            Quantity::Count(key) => *key != "skipped" && over == Over::EachSegment,
            Quantity::Ratio(_) => false,
            Quantity::OfQuantiles(..) => true,
        };
        if over != Over::Set && !is_of_segments {
            return Err(format!("{} is known for a whole set only, not over its segments", quantity.key()));
        }
        let (limit, in_percent) = limit(rest[operator.len()..].trim(), &quantity)?;
        let test = Check::Bound(Bound { quantity, over, operator, limit, in_percent });
        Ok(Self { text: text.trim().into(), set, test })
    }

    /// A verdict, a finding, `gap` or `worse`; like a bound, it may name a set: `test.bias`.
    pub fn fail_on(text: &str) -> Result<Self, String> {
        let text = text.trim().to_lowercase();
        let (set, kind) = match text.rsplit_once('.') {
            Some((set, kind)) => (Some(set.to_string()), kind),
            None => (None, &*text),
        };
        let Some((_, test)) = Self::kinds().find(|(key, _)| *key == kind.replace('-', "_")) else {
            let all: Vec<_> = Self::fail_on_kinds().collect();
            let nearest = did_you_mean(kind, all.iter().copied());
            return Err(format!(
                "there is no verdict or finding called {kind:?}.{nearest} The kinds are {}",
                all.join(", ")
            ));
        };
        Ok(Self { text: format!("not {text}"), set, test })
    }

    pub fn fail_on_kinds() -> impl Iterator<Item = &'static str> {
        Self::kinds().map(|(key, _)| key)
    }

    fn kinds() -> impl Iterator<Item = (&'static str, Check)> {
        let verdicts = VerdictKind::ALL.iter().map(|&kind| (kind.key(), Check::Verdict(kind)));
        let findings = FindingKind::ALL.iter().map(|&kind| (kind.key(), Check::Finding(kind)));
        verdicts.chain([("gap", Check::Gap), ("worse", Check::Worse)]).chain(findings)
    }
}

/// `test.each(wape)` and `each(test.wape)` both become `test.wape`.
fn without_function(subject: &str) -> Result<(String, Over), String> {
    let Some((before, inner)) = subject.strip_suffix(')').and_then(|call| call.rsplit_once('(')) else {
        return Ok((subject.into(), Over::Set));
    };
    let (set, function) = before.split_at(before.rfind('.').map_or(0, |dot| dot + 1));
    let over = match &*function.trim().to_lowercase() {
        "each" => Over::EachSegment,
        "mean" => Over::MeanOfSegments,
        _ => {
            return Err(format!(
                "a gate has no {function}(); over segments there are each({inner}) and mean({inner})"
            ));
        }
    };
    Ok((format!("{set}{}", inner.trim()), over))
}

/// The limit, and whether values read best as percentages.
fn limit(typed: &str, quantity: &Quantity) -> Result<(Limit, bool), String> {
    let lower = typed.to_lowercase().replace(' ', "");
    let Some(room) = lower.strip_prefix("baseline") else {
        return fixed_limit(typed, quantity).map(|(number, in_percent)| (Limit::Fixed(number), in_percent));
    };
    let (share, amount) = match number(room) {
        _ if room.is_empty() => (0.0, 0.0),
        Ok((number, true)) if room.starts_with(['+', '-']) => (move_point(number, -2), 0.0),
        Ok((number, false)) if room.starts_with(['+', '-']) && (number.abs() < 1.0 || quantity.unit() != Some(Unit::Fraction)) => (0.0, number),
        _ => return Err("write the room as a share of the baseline's value, as in baseline+2%, or as an amount, as in baseline-0.01".into()),
    };
    Ok((Limit::Baseline { share, amount }, quantity.unit() == Some(Unit::Fraction)))
}

/// The number, and whether it has a % sign.
fn number(typed: &str) -> Result<(f64, bool), String> {
    let (digits, in_percent) = typed.strip_suffix('%').map_or((typed, false), |digits| (digits.trim(), true));
    match digits.parse::<f64>() {
        Ok(number) if number.is_finite() => Ok((number, in_percent)),
        _ => Err(format!("{typed:?} is not a number; write it as 600, 0.8, 1e4, 5% or baseline+2%")),
    }
}

fn fixed_limit(typed: &str, quantity: &Quantity) -> Result<(f64, bool), String> {
    let (number, in_percent) = number(typed)?;
    match (quantity.unit(), in_percent) {
        (Some(Unit::Fraction), false) if number >= 1.0 => Err(format!(
            "{typed} may mean {typed}% or {}%; write the one that you mean, with its % sign",
            move_point(number, 2)
        )),
        (_, false) => Ok((number, false)),
        (Some(Unit::Fraction | Unit::Score), true) => Ok((move_point(number, -2), true)),
        (_, true) => Err(format!("{} is not a percentage; leave out the % sign", quantity.key())),
    }
}

impl Quantity {
    /// Both a set's name and a metric's parameter may hold dots.
    fn with_set(subject: &str) -> Result<(Option<String>, Self), String> {
        let name_end = subject.rfind(':').unwrap_or(subject.len());
        match subject[..name_end].rfind('.') {
            Some(dot) => {
                Ok((Some(subject[..dot].trim().to_lowercase()), Self::parse(subject[dot + 1..].trim())?))
            }
            None => Ok((None, Self::parse(subject)?)),
        }
    }

    fn parse(typed: &str) -> Result<Self, String> {
        if let Some(named) = NamedMetric::find(typed)? {
            return Ok(Self::Metric(named));
        }
        if let Some(measure) = QuantileMeasure::find(typed)? {
            return Ok(Self::OfQuantiles(typed.into(), measure));
        }
        let mut others = COUNTS.map(Self::Count).into_iter().chain(RATIOS.map(Self::Ratio));
        if let Some(quantity) = others.find(|known| known.key().eq_ignore_ascii_case(typed)) {
            return Ok(quantity);
        }
        let names: Vec<_> =
            NamedMetric::names().chain(COUNTS).chain(RATIOS).chain(QuantileMeasure::NAMES).collect();
        let nearest = did_you_mean(typed, names.iter().copied());
        Err(format!("there is no metric called {typed:?}.{nearest} A gate can read {}", names.join(", ")))
    }

    fn unit(&self) -> Option<Unit> {
        match self {
            Self::Metric(named) => Some(named.metric().unit),
            Self::OfQuantiles(_, measure) => measure.unit(),
            Self::Count(_) | Self::Ratio(_) => None,
        }
    }
}
