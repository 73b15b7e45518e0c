//! Options as they were typed. Nothing is checked or opened until the run starts.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::str::FromStr;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use regscore_core::advice::{Methods, Spelling};
use regscore_core::options::Takes;
use regscore_core::report::Baseline;
use regscore_core::{Opt, say};
use regscore_io::{Access, Error, Input, Mapping, Result, discover_with};

/// Something to read: a path, which may be a folder, a glob, a URL or `-`; or an [`Input`].
#[derive(Clone, Debug)]
pub struct Data(Given);

#[derive(Clone, Debug)]
enum Given {
    Path(PathBuf),
    Input(Input),
}

impl From<Input> for Data {
    fn from(input: Input) -> Self {
        Self(Given::Input(input))
    }
}

macro_rules! from_paths {
    ($($path:ty),*) => {$(
        impl From<$path> for Data {
            fn from(path: $path) -> Self {
                Self(Given::Path(path.into()))
            }
        }
    )*};
}

from_paths!(&str, String, &String, &Path, PathBuf, &PathBuf, OsString);

impl Data {
    /// Paths are listed together, so that a file that is named twice counts once.
    pub(super) fn inputs<'a>(all: impl IntoIterator<Item = &'a Data>, access: &Access) -> Result<Vec<Input>> {
        let (mut inputs, mut paths) = (Vec::new(), Vec::new());
        for data in all {
            match &data.0 {
                Given::Path(path) => paths.push(path),
                Given::Input(input) => {
                    inputs.extend(discover_with(&std::mem::take(&mut paths), access)?);
                    inputs.push(input.clone());
                }
            }
        }
        inputs.extend(discover_with(&paths, access)?);
        Ok(inputs)
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Request {
    /// Each with the option that named it, if one did.
    pub data: Vec<(Option<Opt>, Data)>,
    /// A switch has an empty value.
    values: Vec<(Opt, OsString)>,
    pub spelling: &'static dyn Spelling,
    pub mapping: Option<Mapping>,
    pub interrupt: Arc<AtomicBool>,
    /// One that is in memory.
    pub baseline: Option<Baseline>,
}

impl Default for Request {
    fn default() -> Self {
        Self {
            data: Vec::new(),
            values: Vec::new(),
            spelling: &Methods,
            mapping: None,
            interrupt: Arc::default(),
            baseline: None,
        }
    }
}

impl Request {
    pub fn set(&mut self, option: Opt, value: OsString) {
        if option.names_inputs() {
            self.data.push((Some(option), value.into()));
        } else {
            self.values.push((option, value));
        }
    }

    pub(super) fn has(&self, option: Opt) -> bool {
        self.raw(option).next().is_some() || self.data.iter().any(|(named_by, _)| *named_by == Some(option))
    }

    pub(super) fn data(&self, named_by: Option<Opt>) -> impl Iterator<Item = &Data> {
        self.data.iter().filter(move |(option, _)| *option == named_by).map(|(_, data)| data)
    }

    fn raw(&self, option: Opt) -> impl Iterator<Item = &OsString> {
        self.values.iter().filter(move |(given, _)| *given == option).map(|(_, value)| value)
    }

    pub(super) fn path(&self, option: Opt) -> Option<PathBuf> {
        self.raw(option).last().map(PathBuf::from)
    }

    pub(super) fn texts(&self, option: Opt) -> Vec<String> {
        let texts = self.raw(option).map(|value| value.to_string_lossy().into_owned());
        match option.declaration().takes {
            Takes::List(_) => texts.flat_map(|text| items(&text)).collect(),
            Takes::Optional(_) => {
                texts.flat_map(|text| items(&text)).filter(|item| !item.trim().is_empty()).collect()
            }
            _ => texts.collect(),
        }
    }

    /// Of several, the last counts.
    pub(super) fn text(&self, option: Opt) -> Option<String> {
        self.texts(option).pop()
    }

    pub(super) fn parse_all<T>(
        &self,
        option: Opt,
        parse: impl Fn(&str) -> Result<T, String>,
    ) -> Result<Vec<T>> {
        let one = |text: &String| {
            parse(text).map_err(|cause| Error::new(say!(option.with_text(text), ": ", cause)))
        };
        self.texts(option).iter().map(one).collect()
    }

    pub(super) fn parse<T>(
        &self,
        option: Opt,
        parse: impl Fn(&str) -> Result<T, String>,
    ) -> Result<Option<T>> {
        Ok(self.parse_all(option, parse)?.pop())
    }

    /// The training set's name, as a set is named.
    pub(super) fn train_value(&self) -> Option<String> {
        self.text(Opt::TrainValue).map(|name| name.trim().to_lowercase())
    }
}

/// A comma within brackets, as in `bins(km, 10)`, parts nothing.
fn items(list: &str) -> Vec<String> {
    let mut depth = 0;
    let parts = |symbol| {
        depth += i32::from(symbol == '(') - i32::from(symbol == ')');
        symbol == ',' && depth <= 0
    };
    list.split(parts).map(String::from).collect()
}

pub(super) fn whole_number<T: FromStr>(text: &str) -> Result<T, String> {
    text.trim().parse().map_err(|_| "write a whole number, 0 or more".into())
}
