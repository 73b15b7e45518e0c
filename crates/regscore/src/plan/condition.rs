//! `COL OP VALUE`, as a test of one column.

use regscore_core::wording::did_you_mean;
use regscore_core::{Filter, Opt, say};
use regscore_io::values::{
    DayOrder, Time, float_text, looks_like_number, parse_duration, respell_text, respell_untyped,
};
use regscore_io::{Columns, Error, Kind, Meaning, Result};

use super::catalog::Catalog;
use super::expression::{Expression, Field, Scope};
use super::functions::Naming;
use super::program::{Condition, KeyId, KeySource, NumberId, Program, Side, Test};

/// Each as it may be typed, the longer first, and as it is meant.
const OPERATORS: [(&str, &str); 8] =
    [("<=", "<="), (">=", ">="), ("!=", "!="), ("<>", "!="), ("==", "="), ("=", "="), ("<", "<"), (">", ">")];
const NULL: &str = "(null)";
/// From here on a float does not hold every integer.
const EXACT_INTEGERS: f64 = (1u64 << 53) as f64;

/// A condition, taken apart.
struct Clause<'a> {
    column: &'a str,
    operator: &'static str,
    values: Vec<Literal>,
    has_null: bool,
}

struct Literal {
    text: String,
    /// In double quotes it is text, whatever it looks like.
    is_quoted: bool,
}

/// Adds the columns that a condition reads.
pub(super) fn parse(text: &str, scope: &Scope<'_>, catalog: &mut Catalog) -> Result<Condition> {
    let (clause, expression) = split(text, scope)?;
    let (mut hint, mut is_text) = (None, false);
    let (name, test) = match expression {
        Expression::Column(field) => {
            let test = clause.test_of_column(field, catalog);
            if let Ok(Test::Among(_, texts)) = &test {
                is_text = field.kind() == Kind::Text;
                hint = texts.iter().find_map(|text| unseen_value(field, text));
            }
            (field.name(), test)
        }
        expression => match derive(&clause, expression, catalog)? {
            Some((id, naming)) => (clause.column, clause.within(id, &naming, false)),
            None => ("file", clause.among(catalog.file(), false)),
        },
    };
    Ok(Condition {
        filter: Filter { column: name.into(), test: clause.spelled(is_text) },
        test: test.map_err(|error| error.in_column(name))?,
        is_negated: clause.operator == "!=",
        takes_null: clause.has_null && clause.operator == "=",
        hint,
    })
}

/// A program of the conditions that these columns can answer by themselves.
pub(crate) fn conditions_on(columns: &Columns, conditions: &[String]) -> Program {
    with_conditions(Catalog::default(), columns, conditions)
}

pub(super) fn with_conditions(mut catalog: Catalog, columns: &Columns, conditions: &[String]) -> Program {
    for text in conditions {
        let mut trial = catalog.clone();
        // The column `file` is of the predictions, and a file may have a real one of that name.
        if let Ok(condition) = parse(text, &[(Side::Own, columns)], &mut trial)
            && trial.program.keys.iter().all(|key| key.source != KeySource::File)
        {
            trial.program.conditions.push(condition);
            catalog = trial;
        }
    }
    catalog.program
}

fn derive(
    clause: &Clause<'_>,
    expression: Expression<'_>,
    catalog: &mut Catalog,
) -> Result<Option<(NumberId, Naming)>> {
    if let Expression::Call(function, field) = &expression
        && function.name == "day"
    {
        clause.refuse_month(field.name())?;
    }
    catalog.derive(clause.column, expression)
}

/// At the first operator that has a column before it, since a name may hold one too.
fn split<'t, 'a>(text: &'t str, scope: &Scope<'a>) -> Result<(Clause<'t>, Expression<'a>)> {
    let mut first_error = None;
    for (at, _) in text.char_indices().skip(1) {
        let Some(&(typed, operator)) = OPERATORS.iter().find(|(typed, _)| text[at..].starts_with(typed))
        else {
            continue;
        };
        let column = text[..at].trim();
        match Expression::parse(column, scope) {
            Ok(expression) => {
                return Ok((
                    Clause::new(text, column, operator, text[at + typed.len()..].trim())?,
                    expression,
                ));
            }
            Err(error) => first_error = first_error.or(Some(error)),
        }
    }
    Err(first_error.unwrap_or_else(|| {
        let (column, rest) = text.trim().split_once(' ').unwrap_or((text.trim(), "VALUE"));
        let value = rest
            .trim_start_matches("in ")
            .trim_start_matches("IN ")
            .trim_start_matches("is ")
            .trim_matches(['(', ')', '[', ']']);
        let value = if value.eq_ignore_ascii_case("null") { NULL } else { value };
        Error::new(format!("the condition {text:?} has no =, !=, <, <=, > or >=")).hint(say!(
            "Write it as ",
            Opt::Where.with_text(format!("{column}={value}")),
            ". A shell needs the quotes around < and >."
        ))
    }))
}

/// A hint for a value that the opening rows lack, where they have one much like it.
fn unseen_value(field: Field<'_>, text: &str) -> Option<String> {
    let values = field.columns.opening_values(field.index);
    let nearest = did_you_mean(text, values.clone());
    (!nearest.is_empty() && values.clone().all(|value| value != text))
        .then(|| format!("The first rows have no {text:?} in {:?}.{nearest}", field.name()))
}

impl<'a> Clause<'a> {
    fn new(whole: &str, column: &'a str, operator: &'static str, rest: &str) -> Result<Self> {
        let instead = |cause: &str, better: String| {
            Err(Error::new(format!("the condition {whole:?} {cause}")).hint(say!(
                "Write it as ",
                Opt::Where.with_text(better),
                "."
            )))
        };
        if let ("=", Some(turned @ ('<' | '>'))) = (operator, rest.chars().next()) {
            return instead(
                "has its operator the wrong way round",
                format!("{column}{turned}={}", rest[1..].trim()),
            );
        }
        if rest.is_empty() {
            return instead("has no value", format!("{column}={NULL}"));
        }
        let has_second = [" and ", " or ", "&", "|", ","].iter().any(|joiner| {
            rest.to_lowercase().split_once(joiner).is_some_and(|(_, second)| second.contains(['<', '>', '=']))
        });
        if has_second && !rest.contains('"') {
            return Err(Error::new(format!("{whole:?} is several conditions")).hint(say!(
                "Give ",
                Opt::Where,
                " once for each, and all must hold. For one of several values, write origin=JFK,LGA."
            )));
        }
        let mut values = literals(rest)
            .ok_or_else(|| Error::new(format!("a quote in {whole:?} does not close where its value ends")))?;
        let count = values.len();
        values.retain(|value| value.is_quoted || !value.text.eq_ignore_ascii_case(NULL));
        if !matches!(operator, "=" | "!=") && (count > 1 || values.is_empty()) {
            return Err(Error::new(format!("in {whole:?}, {operator} takes one value")).hint(
                "Only = and != take a list or (null). Write a number with no commas, as in 1000 or 0.5.",
            ));
        }
        Ok(Self { column, operator, has_null: values.len() < count, values })
    }

    fn is_equality(&self) -> bool {
        matches!(self.operator, "=" | "!=")
    }

    fn test_of_column(&self, field: Field<'_>, catalog: &mut Catalog) -> Result<Test> {
        let all = |fits: &dyn Fn(&str) -> bool| {
            self.values.iter().all(|value| fits(&value.text) && !(value.is_quoted && field.is_textual()))
        };
        let are_numbers = all(&|text| Naming::Number.read(text).is_some());
        let are_times = all(&|text| Time::looks_like(text.as_bytes()));
        let are_durations = all(&|text| parse_duration(text.as_bytes()).is_some()) && !self.values.is_empty();

        if field.kind() == Kind::Time
            || (field.is_textual()
                && are_times
                && (field.holds_times() || !(self.is_equality() || are_numbers)))
        {
            return self.test_of_times(field, catalog);
        }
        if field.kind() == Kind::Duration
            || (field.is_textual() && are_durations && (!self.is_equality() || field.holds_durations()))
        {
            return self.within(catalog.read_number(field, Meaning::Duration), &Naming::Duration, false);
        }
        let is_exact =
            all(&|text| Naming::Number.read(text).is_none_or(|number| number.abs() < EXACT_INTEGERS));
        let are_whole = all(&|text| text.parse::<i128>().is_ok());
        if !is_exact
            && are_whole
            && !self.is_equality()
            && (field.kind() == Kind::Integer || field.is_textual())
        {
            return Ok(self.within_integers(catalog.read_key(field, KeySource::Read)));
        }
        let is_numeric = match field.kind() {
            _ if !self.is_equality() => {
                field.kind().is_number() || (field.is_textual() && are_numbers && !field.holds_times())
            }
            Kind::Integer => is_exact,
            Kind::Untyped => are_numbers && is_exact && self.compares_as_numbers(field),
            kind => kind.is_number(),
        };
        if is_numeric {
            return self.within(
                catalog.read_number(field, Meaning::Number),
                &Naming::Number,
                field.kind() == Kind::NarrowFloat,
            );
        }
        if !self.is_equality() && field.holds_times() {
            return self.test_of_times(field, catalog);
        }
        self.among(catalog.read_key(field, KeySource::Read), field.kind() != Kind::Text)
    }

    /// A value with a zone is an instant. One without is what the column's own clock shows.
    fn test_of_times(&self, field: Field<'_>, catalog: &mut Catalog) -> Result<Test> {
        let times = self
            .values
            .iter()
            .map(|value| Time::parse(value.text.as_bytes(), DayOrder::Unsettled))
            .collect::<Result<Vec<_>>>()?;
        // A column of months has no days to mistake one for.
        if !field.columns.opening_values(field.index).next().is_some_and(is_month) {
            self.refuse_month(field.name())?;
        }
        let zoned = times.iter().filter(|time| time.offset.is_some()).count();
        if (1..times.len()).contains(&zoned) {
            return Err(Error::new("some of the times have a zone, and some have none")
                .hint("Give a zone with all, or with none."));
        }
        let (meaning, micros): (_, fn(Time) -> f64) = match zoned > 0 {
            true => (Meaning::Instant(DayOrder::Unsettled), Time::instant_micros),
            false => (Meaning::WallClock(DayOrder::Unsettled), Time::wall_clock_micros),
        };
        let ranges = times.into_iter().map(|time| self.range([micros(time); 2])).collect();
        Ok(Test::Within(catalog.read_number(field, meaning), ranges))
    }

    /// Before or from a month is clear. Otherwise its first day would stand for all of it.
    fn refuse_month(&self, column: &str) -> Result<()> {
        match self.values.iter().find(|value| is_month(&value.text)) {
            Some(month) if !matches!(self.operator, "<" | ">=") => {
                let better = format!("month({column}){}{}", self.operator, month.text);
                Err(Error::new(format!("{:?} is a month, not a day", month.text)).hint(say!(
                    "Write it as ",
                    Opt::Where.with_text(better),
                    "."
                )))
            }
            _ => Ok(()),
        }
    }

    /// `month=1` meets `01`. But `zip=007` is a code, where the column has such codes.
    fn compares_as_numbers(&self, field: Field<'_>) -> bool {
        let is_padded = |text: &str| matches!(text.as_bytes(), [b'0', b'0'..=b'9', ..]);
        let mut values = field.columns.opening_values(field.index);
        let is_code = self.values.iter().any(|value| is_padded(&value.text)) && values.clone().any(is_padded);
        !self.values.is_empty() && !is_code && values.all(|value| looks_like_number(value.as_bytes()))
    }

    /// For an order among integers that a float would round, such as times in nanoseconds.
    fn within_integers(&self, id: KeyId) -> Test {
        let value: i128 = self.values[0].text.parse().unwrap_or_default();
        let range = match self.operator {
            "<" => i128::MIN..=value.saturating_sub(1),
            "<=" => i128::MIN..=value,
            ">" => value.saturating_add(1)..=i128::MAX,
            _ => value..=i128::MAX,
        };
        Test::WithinIntegers(id, range)
    }

    /// In a narrow float, 0.1 is stored as a number a little way off, which must count as equal.
    fn within(&self, id: NumberId, naming: &Naming, is_narrow: bool) -> Result<Test> {
        let mut ranges = Vec::new();
        for Literal { text, .. } in &self.values {
            let value = naming.read(text).ok_or_else(|| {
                Error::new(format!("{text:?} can't be compared with it"))
                    .hint(format!("Write a value such as {}, or {NULL}.", naming.example()))
            })?;
            let stored =
                if is_narrow && (value as f32).is_normal() { f64::from(value as f32) } else { value };
            ranges.push(self.range([value.min(stored), value.max(stored)]));
        }
        Ok(Test::Within(id, ranges))
    }

    /// The values that pass, given those that are equal to the one typed.
    fn range(&self, [least, greatest]: [f64; 2]) -> [f64; 2] {
        match self.operator {
            "<" => [f64::NEG_INFINITY, least.next_down()],
            "<=" => [f64::NEG_INFINITY, greatest],
            ">" => [greatest.next_up(), f64::INFINITY],
            ">=" => [least, f64::INFINITY],
            _ => [least, greatest],
        }
    }

    fn among(&self, id: KeyId, is_untyped: bool) -> Result<Test> {
        if !self.is_equality() {
            return Err(Error::new(format!(
                "{} compares numbers and dates, and {:?} is neither",
                self.operator, self.values[0].text
            ))
            .hint("Write a number such as 0.5 or a date such as 2024-02-29. Text takes = and !=."));
        }
        let mut texts = Vec::new();
        for Literal { text, is_quoted } in &self.values {
            let respell = if is_untyped && !is_quoted { respell_untyped } else { respell_text };
            // As typed too, since a quoted cell of a CSV keeps its spelling.
            texts.extend(respell(text.as_bytes()).into_iter().chain([text.clone()]));
        }
        Ok(Test::Among(id, texts))
    }

    /// The same for every way of typing it, so that states with the same filter merge.
    fn spelled(&self, is_text: bool) -> String {
        let spell = |Literal { text, is_quoted }: &Literal| match Naming::Number.read(text) {
            _ if text.is_empty() || text.contains([',', '"']) || text == NULL || text.trim() != text => {
                format!("\"{}\"", text.replace('"', "\"\""))
            }
            Some(_) if *is_quoted => format!("\"{text}\""),
            _ if is_text => text.clone(),
            Some(number) if !self.is_equality() && number.abs() < EXACT_INTEGERS => {
                float_text(number).unwrap_or_default()
            }
            _ => respell_untyped(text.as_bytes()).unwrap_or_else(|| text.clone()),
        };
        let mut values: Vec<_> =
            self.values.iter().map(spell).chain(self.has_null.then(|| NULL.into())).collect();
        values.sort_unstable();
        values.dedup();
        format!("{}{}", self.operator, values.join(","))
    }
}

fn is_month(text: &str) -> bool {
    text.len() <= "2024-02".len()
}

/// Values parted by commas, each perhaps quoted as in CSV, or in single quotes as in SQL.
fn literals(mut text: &str) -> Option<Vec<Literal>> {
    let mut values = Vec::new();
    loop {
        text = text.trim_start();
        let quote =
            text.chars().next().filter(|&first| first == '"' || (first == '\'' && text[1..].contains('\'')));
        let value: String;
        if let Some(quote) = quote {
            // Two quotes in a row end one part and start the next, and stand for one quote.
            let mut parts = Vec::new();
            while let Some(inner) = text.strip_prefix(quote) {
                let part;
                (part, text) = inner.split_once(quote)?;
                parts.push(part);
            }
            value = parts.join(&quote.to_string());
            text = text.trim_start();
        } else {
            let end = text.find(',').unwrap_or(text.len());
            value = text[..end].trim_end().into();
            text = &text[end..];
        }
        values.push(Literal { text: value, is_quoted: quote == Some('"') });
        if text.is_empty() {
            return Some(values);
        }
        text = text.strip_prefix(',')?;
    }
}
