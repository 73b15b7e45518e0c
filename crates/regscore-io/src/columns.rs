//! An input's columns: finding one by name, looking at its opening values, and opening some.

use std::cell::OnceCell;
use std::collections::HashMap;
use std::sync::Arc;

use regscore_core::wording::did_you_mean;
use regscore_core::{Opt, say};

use crate::error::{Error, Result};
use crate::formats::{Header, PathAlone};
use crate::input::Input;
use crate::layout::{Layout, Pick, Selection, ShownCell, Wanted};
use crate::options::ReadOptions;
use crate::panics::catch_damage;
use crate::source::Source;
use crate::store::HiveKey;
use crate::values::{
    Kind, Meaning, Missing, NumberFormat, Reading, excerpt, looks_like_number, respell_untyped,
};

/// The columns of one input, by index: its own, the fields of its structs as `a.b`, then Hive keys.
pub struct Columns {
    pub(crate) header: Box<dyn Header>,
    hive_keys: Vec<HiveKey>,
    input_name: String,
    options: ReadOptions,
    missing: Missing,
    opening_hash: u64,
    openings: Vec<OnceCell<Result<Vec<Option<String>>>>>,
    /// The columns of each folded name, so that a search of many columns is not slow.
    by_name: OnceCell<HashMap<String, Vec<usize>>>,
}

/// NumPy's `savetxt` puts `# ` before the first name.
fn folded(name: &str) -> String {
    name.strip_prefix("# ").unwrap_or(name).trim().to_lowercase()
}

impl Columns {
    pub(crate) fn new(
        header: Box<dyn Header>,
        input: &Input,
        options: &ReadOptions,
        opening_hash: u64,
    ) -> Self {
        // A column in the file comes before a key of that name on the path.
        let is_free = |key: &&HiveKey| header.columns().iter().all(|column| column.0 != key.name);
        // A column that a table gained after this file was written is null all through it.
        let of_table = input.object().and_then(|object| object.table_file.as_ref());
        let gained = of_table.iter().flat_map(|table| table.columns.iter()).map(|column| HiveKey {
            name: column.name.clone(),
            value: None,
            is_text: column.is_text,
        });
        let gained: Vec<_> = if header.columns().is_empty() { Vec::new() } else { gained.collect() };
        let hive_keys: Vec<_> = input.hive_keys().iter().chain(&gained).filter(is_free).cloned().collect();
        Self {
            openings: vec![OnceCell::new(); header.columns().len() + hive_keys.len()],
            header,
            hive_keys,
            input_name: input.name().into(),
            options: options.clone(),
            missing: Missing::new(&options.missing),
            opening_hash,
            by_name: OnceCell::new(),
        }
    }

    /// The Hive keys of an input that is not opened, as one row.
    pub fn of_path(input: &Input, options: &ReadOptions) -> Self {
        Self::new(Box::new(PathAlone), input, options, 0)
    }

    pub fn count(&self) -> usize {
        self.openings.len()
    }

    pub fn names(&self) -> impl Iterator<Item = &str> + Clone {
        (0..self.count()).map(|column| self.name(column))
    }

    pub fn name(&self, column: usize) -> &str {
        match self.hive_key(column) {
            Some(key) => &key.name,
            None => &self.header.columns()[column].0,
        }
    }

    pub fn kind(&self, column: usize) -> Kind {
        match self.hive_key(column) {
            Some(key) if key.is_text => Kind::Text,
            _ => self.header.columns().get(column).map_or(Kind::Untyped, |own| own.1),
        }
    }

    pub fn hive_key(&self, column: usize) -> Option<&HiveKey> {
        self.hive_keys.get(column.checked_sub(self.header.columns().len())?)
    }

    /// Exactly, or else whatever the case and outer spaces. An error if that fits several.
    pub fn find(&self, name: &str) -> Result<Option<usize>> {
        let mut found = self.alike(name);
        if found.iter().any(|&column| self.name(column) == name) {
            found.retain(|&column| self.name(column) == name);
        }
        match found[..] {
            [] => Ok(None),
            [only] => Ok(Some(only)),
            [first, second, ..] if self.name(first) == self.name(second) => {
                Err(Error::new(format!("{} columns are called {:?}", found.len(), self.name(first)))
                    .hint("Rename all but one."))
            }
            [first, second, ..] => Err(Error::new(format!(
                "{name:?} may mean {:?} or {:?}",
                self.name(first),
                self.name(second)
            ))
            .hint("Write the name exactly as the file does.")),
        }
    }

    /// Some columns, among which are all that the name may mean.
    fn alike(&self, name: &str) -> Vec<usize> {
        if self.count() <= 16 && self.names().any(|known| known == name) {
            return (0..self.count()).collect();
        }
        let by_name = self.by_name.get_or_init(|| {
            let mut by_name: HashMap<_, Vec<_>> = HashMap::new();
            self.names()
                .enumerate()
                .for_each(|(column, name)| by_name.entry(folded(name)).or_default().push(column));
            by_name
        });
        by_name.get(&folded(name)).cloned().unwrap_or_default()
    }

    pub fn require(&self, name: &str) -> Result<usize> {
        self.find(name)?.ok_or_else(|| self.absence_of(name))
    }

    /// The error for a name that no column has.
    pub fn absence_of(&self, name: &str) -> Error {
        let nearest = did_you_mean(name, self.names());
        let cause = format!("there is no column called {name:?}");
        let error = Error::new(if nearest.is_empty() { cause } else { format!("{cause}.{nearest}") });
        let error = error.hint(self.listing()).in_file(&self.input_name);
        if self.may_be_data() && !self.options.no_header {
            return error.hint(say!(
                "If the first row is data, add ",
                Opt::NoHeader,
                "; the columns are then 1, 2 and so on."
            ));
        }
        error
    }

    /// The columns whose names fit a glob, whatever their case.
    pub fn matching(&self, pattern: &str) -> Vec<usize> {
        let Ok(pattern) = glob::Pattern::new(&folded(pattern)) else { return Vec::new() };
        (0..self.count()).filter(|&column| pattern.matches(&folded(self.name(column)))).collect()
    }

    pub fn input_name(&self) -> &str {
        &self.input_name
    }

    /// A sentence that lists the columns.
    pub fn listing(&self) -> String {
        const MOST: usize = 40;
        let listed: Vec<_> =
            self.names().take(MOST).map(|name| format!("{:?}", excerpt(name.as_bytes()))).collect();
        match self.count() - listed.len() {
            0 => format!("The columns are {}.", listed.join(", ")),
            more => format!("The columns are {} and {more} more.", listed.join(", ")),
        }
    }

    /// A column's values in the opening rows, each as its key would read. A Hive key has one.
    pub fn opening(&self, column: usize) -> &[Option<String>] {
        let read = || match self.hive_key(column) {
            Some(key) => Ok(vec![hive_text(key)]),
            None => catch_damage(|| self.header.opening(column)),
        };
        self.openings[column].get_or_init(read).as_deref().unwrap_or_default()
    }

    /// Those of them that are not missing.
    pub fn opening_values(&self, column: usize) -> impl Iterator<Item = &str> + Clone {
        self.opening(column)
            .iter()
            .flatten()
            .map(String::as_str)
            .filter(|value| !self.missing.has(value.as_bytes()))
    }

    /// The opening rows as numbers, with NaN for whatever is not one.
    pub fn opening_numbers(&self, column: usize) -> Vec<f64> {
        let format =
            NumberFormat::settle(self.options.decimal, self.opening_values(column).map(str::as_bytes));
        let reading = Reading { meaning: Meaning::Number, format, missing: &self.missing };
        let number = |cell: &Option<String>| reading.parse(cell.as_ref()?.as_bytes()).ok();
        let present = |number: &f64| !self.missing.numbers().contains(number);
        self.opening(column).iter().map(|cell| number(cell).filter(present).unwrap_or(f64::NAN)).collect()
    }

    pub fn holds_numbers(&self, column: usize) -> bool {
        match self.kind(column) {
            Kind::Text | Kind::Untyped => {
                self.opening_values(column).next().is_some_and(|value| looks_like_number(value.as_bytes()))
            }
            kind => kind.is_number() || kind == Kind::Duration,
        }
    }

    /// Also where the opening rows have no value, and later ones may.
    pub fn may_hold_numbers(&self, column: usize) -> bool {
        let has_later_rows = !self.header.is_whole() && self.hive_key(column).is_none();
        let is_textual = matches!(self.kind(column), Kind::Text | Kind::Untyped);
        self.holds_numbers(column)
            || (has_later_rows && is_textual && self.opening_values(column).next().is_none())
    }

    pub fn is_text(&self, column: usize) -> bool {
        self.kind(column) == Kind::Text || (self.kind(column) == Kind::Untyped && !self.holds_numbers(column))
    }

    /// False where a column is known, without reading it, to hold more than a few short words.
    pub fn may_hold_few_words(&self, column: usize) -> bool {
        let is_textual = matches!(self.kind(column), Kind::Text | Kind::Untyped);
        is_textual && (self.hive_key(column).is_some() || self.header.may_hold_few_words(column))
    }

    /// Whether the opening rows are known to be all the rows.
    pub fn is_whole(&self) -> bool {
        self.header.is_whole()
    }

    /// Whether a later row may have a column that the opening ones lack, as in JSON Lines.
    pub fn is_open_ended(&self) -> bool {
        self.header.is_open_ended()
    }

    /// Whether the names may be a row of data, in a text file with no header.
    pub fn may_be_data(&self) -> bool {
        self.header.may_be_data()
    }

    /// A choice made without the values that it asked for can't be trusted.
    pub(crate) fn check_openings(&self) -> Result<()> {
        match self.openings.iter().find_map(|opening| opening.get()?.as_ref().err()) {
            Some(error) => Err(error.clone().in_file(&self.input_name)),
            None => Ok(()),
        }
    }

    /// In place of the size in the options that it was probed with.
    pub fn in_chunks_of(mut self, rows: usize) -> Self {
        self.options.chunk_rows = rows;
        self
    }

    pub fn open(self, selection: &Selection) -> Result<Source> {
        self.check_openings()?;
        let source = self
            .layout(selection)
            .and_then(|layout| catch_damage(|| self.header.open(Arc::new(layout), &self.options)));
        let mut source = source.map_err(|error| error.in_file(&self.input_name))?;
        source.opening_hash = self.opening_hash;
        Ok(source)
    }

    fn layout(&self, selection: &Selection) -> Result<Layout> {
        let mut layout = Layout {
            numbers: Vec::new(),
            keys: Vec::new(),
            shown: Vec::new(),
            unseen: Vec::new(),
            first_id: selection.keys.len(),
            constant_numbers: Vec::new(),
            constant_keys: Vec::new(),
            sieves: selection.sieves.clone(),
            defers_faults: selection.defers_faults,
            format: NumberFormat::given(self.options.decimal),
            missing: self.missing.clone(),
        };
        for (slot, (pick, meaning)) in selection.numbers.iter().enumerate() {
            match self.place(pick, &mut layout.unseen) {
                (name, ShownCell::Own(column)) => {
                    layout.numbers.push(Wanted { slot, column, name, meaning: *meaning })
                }
                (name, ShownCell::Constant(value)) => {
                    let reading = Reading {
                        meaning: *meaning,
                        format: NumberFormat::Unsettled,
                        missing: &self.missing,
                    };
                    let number = reading
                        .parse(value.unwrap_or_default().as_bytes())
                        .map_err(|error| error.in_column(&name))?;
                    layout.constant_numbers.push((
                        slot,
                        if self.missing.numbers().contains(&number) { f64::NAN } else { number },
                    ));
                }
            }
        }
        for (slot, pick) in selection.keys.iter().chain(&selection.ids).enumerate() {
            match self.place(pick, &mut layout.unseen) {
                (name, ShownCell::Own(column)) => {
                    layout.keys.push(Wanted { slot, column, name, meaning: Meaning::Number })
                }
                (_, ShownCell::Constant(value)) => layout.constant_keys.push((slot, value)),
            }
        }
        for pick in &selection.shown {
            layout.shown.push(self.place(pick, &mut layout.unseen).1);
        }
        Ok(layout)
    }

    /// A picked column's name, and where its values come from.
    fn place(&self, pick: &Pick, unseen: &mut Vec<String>) -> (String, ShownCell) {
        match pick {
            Pick::Column(column) => match self.hive_key(*column) {
                Some(key) => (key.name.clone(), ShownCell::Constant(hive_text(key))),
                None => (self.name(*column).into(), ShownCell::Own(*column)),
            },
            Pick::Unseen(name) if self.is_open_ended() => {
                unseen.push(name.clone());
                (name.clone(), ShownCell::Own(self.header.columns().len() + unseen.len() - 1))
            }
            Pick::Unseen(name) => (name.clone(), ShownCell::Constant(None)),
        }
    }
}

fn hive_text(key: &HiveKey) -> Option<String> {
    let value = key.value.as_ref()?;
    let respelled = if key.is_text { None } else { respell_untyped(value.as_bytes()) };
    Some(respelled.unwrap_or_else(|| value.clone()))
}
