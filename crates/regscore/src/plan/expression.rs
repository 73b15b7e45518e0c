//! What may stand for a column. It is no language: one function of one column, or one difference.

use regscore_core::wording::nearest;
use regscore_io::{Columns, Error, Result};

use super::functions::{FUNCTIONS, Function};
use super::program::Side;

const BINS: &str = "bins";

/// The inputs in which a name is looked for, in order.
pub(super) type Scope<'a> = [(Side, &'a Columns)];

/// One of an input's columns.
#[derive(Clone, Copy)]
pub(super) struct Field<'a> {
    pub side: Side,
    pub columns: &'a Columns,
    pub index: usize,
}

pub(super) enum Expression<'a> {
    Column(Field<'a>),
    File,
    Call(&'static Function, Field<'a>),
    Bins(Field<'a>, Vec<f64>),
    Difference(Field<'a>, Field<'a>),
}

impl<'a> Field<'a> {
    pub fn name(&self) -> &'a str {
        self.columns.name(self.index)
    }

    pub fn find(name: &str, scope: &Scope<'a>) -> Result<Option<Self>> {
        for &(side, columns) in scope {
            if let Some(index) = columns.find(name)? {
                return Ok(Some(Self { side, columns, index }));
            }
        }
        Ok(None)
    }

    /// The name may be in quotes, as SQL would have it.
    fn require(name: &str, scope: &Scope<'a>) -> Result<Self> {
        let name = name.trim();
        for name in [name, name.trim_matches(['"', '\'', '`'])] {
            if let Some(field) = Self::find(name, scope)? {
                return Ok(field);
            }
        }
        // The error is that of the input which has the nearest name.
        let closest = nearest(name, scope.iter().flat_map(|(_, columns)| columns.names()));
        let has_closest =
            |(_, columns): &&(Side, &Columns)| columns.names().any(|name| Some(name) == closest);
        Err(scope.iter().find(has_closest).unwrap_or(&scope[0]).1.absence_of(name))
    }
}

/// `name(arguments)`, as its two parts.
pub(super) fn as_call(text: &str) -> Option<(&str, &str)> {
    let (name, rest) = text.trim().split_once('(')?;
    let is_word = !name.trim().is_empty()
        && name.trim().chars().all(|symbol| symbol.is_ascii_alphanumeric() || symbol == '_');
    rest.strip_suffix(')').filter(|_| is_word).map(|arguments| (name.trim(), arguments))
}

impl<'a> Expression<'a> {
    /// A real column of that very name wins.
    pub fn parse(text: &str, scope: &Scope<'a>) -> Result<Self> {
        if let Some(field) = Field::find(text, scope)? {
            return Ok(Self::Column(field));
        }
        if text.trim().eq_ignore_ascii_case("file") {
            return Ok(Self::File);
        }
        for (at, _) in text.match_indices('-') {
            if let (Some(first), Some(second)) =
                (Field::find(text[..at].trim(), scope)?, Field::find(text[at + 1..].trim(), scope)?)
            {
                return Ok(Self::Difference(first, second));
            }
        }
        if let Some((name, arguments)) =
            as_call(text).filter(|(name, _)| is_function(name) || !text.contains(" ("))
        {
            return Self::call(text, name, arguments, scope);
        }
        if let Some(error) = misshapen(text, scope) {
            return Err(error);
        }
        match text.split_once(" - ") {
            Some((first, second)) => {
                Ok(Self::Difference(Field::require(first, scope)?, Field::require(second, scope)?))
            }
            None => Field::require(text, scope).map(Self::Column),
        }
    }

    fn call(text: &str, name: &str, arguments: &str, scope: &Scope<'a>) -> Result<Self> {
        let argument = |name: &str| {
            Field::require(name, scope).map_err(|error| match name.contains('(') || name.contains(" - ") {
                true => Error::new(format!("{text:?} has a function of something that is no column"))
                    .hint("A function takes one column as it is, as in exp(pred). Work out more than that beforehand."),
                false => error,
            })
        };
        if let Some(function) = FUNCTIONS.iter().find(|function| function.name.eq_ignore_ascii_case(name)) {
            return Ok(Self::Call(function, argument(arguments)?));
        }
        if !name.eq_ignore_ascii_case(BINS) {
            return Err(unknown_function(text, name, arguments, scope));
        }
        // From the right, since a name may hold a comma.
        let (mut column, mut edges) = (arguments, Vec::new());
        while let Some((before, last)) = column.rsplit_once(',')
            && let Ok(edge) = last.trim_matches([' ', '[', ']']).parse::<f64>()
        {
            edges.insert(0, edge);
            column = before;
        }
        let form = |edges: &[f64]| {
            let edges: Vec<_> = edges.iter().map(f64::to_string).collect();
            format!(
                "Write it as bins({}, {}).",
                column.split(',').next().unwrap_or(column).trim(),
                edges.join(", ")
            )
        };
        if edges.is_empty() || edges.iter().any(|edge| !edge.is_finite()) {
            return Err(Error::new(format!("{text:?} needs the edges of its ranges, as finite numbers"))
                .hint(form(&[10.0, 100.0])));
        }
        if !edges.is_sorted_by(|a, b| a < b) {
            edges.sort_by(f64::total_cmp);
            edges.dedup();
            return Err(Error::new(format!("the edges of {text:?} do not rise")).hint(form(&edges)));
        }
        Ok(Self::Bins(argument(column)?, edges))
    }
}

fn function_names() -> impl Iterator<Item = &'static str> + Clone {
    FUNCTIONS.iter().map(|function| function.name).chain([BINS])
}

fn is_function(name: &str) -> bool {
    function_names().any(|known| known.eq_ignore_ascii_case(name))
}

fn unknown_function(text: &str, name: &str, arguments: &str, scope: &Scope<'_>) -> Error {
    let (lower, first) = (name.to_lowercase(), arguments.split(',').next().unwrap_or_default());
    if !matches!(Field::find(first.trim(), scope), Ok(Some(_))) && nearest(text, scope[0].1.names()).is_some()
    {
        return scope[0].1.absence_of(text);
    }
    let closest = match &*lower {
        "ln" => Some("log"),
        "date" => Some("day"),
        "dow" | "dayofweek" => Some("weekday"),
        "cut" | "bucket" => Some(BINS),
        _ => nearest(&lower, function_names()),
    };
    let suggestion =
        closest.map_or(String::new(), |closest| format!(". Did you mean {closest}({arguments})?"));
    Error::new(format!("there is no function called {name:?}{suggestion}")).hint(format!(
        "The functions are {}; a - b is a difference.",
        function_names().collect::<Vec<_>>().join(", ")
    ))
}

/// The error for text that is meant as an expression, and is not one of those that there are.
fn misshapen(text: &str, scope: &Scope<'_>) -> Option<Error> {
    let is_column = |name: &str| matches!(Field::find(name.trim(), scope), Ok(Some(_)));
    if let Some((name, rest)) = text.trim().split_once(['(', ' '])
        && is_function(name)
    {
        let argument = rest.split(')').next().unwrap_or(rest).trim();
        return Some(
            Error::new(format!("{text:?} is not a function of one column"))
                .hint(format!("Write it as {name}({argument}), with nothing around it.")),
        );
    }
    let (at, operator) = text.match_indices(['+', '*', '/', '-']).find(|(at, _)| is_column(&text[..*at]))?;
    let is_misspelt_difference = operator == "-" && text[at + 1..].trim().parse::<f64>().is_err();
    (!is_misspelt_difference).then(|| {
        Error::new(format!("{text:?} is no column, and the only arithmetic is the difference of two columns"))
            .hint("Write one as a - b. Work out more than that beforehand.")
    })
}
