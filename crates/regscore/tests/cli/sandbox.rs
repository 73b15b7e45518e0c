//! Runs the real binary in a folder of its own.

use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use arrow_array::{ArrayRef, RecordBatch};
use parquet::arrow::ArrowWriter;
use parquet::file::properties::WriterProperties;
use serde_json::Value;
use tempfile::TempDir;

pub const BINARY: &str = env!("CARGO_BIN_EXE_regscore");
pub const HOUSES: &str = "actual,predicted\n200,210\n300,280\n400,400\n500,470\n";

/// Arguments are parted by spaces.
pub fn command_in(folder: impl AsRef<Path>, arguments: &str) -> Command {
    let mut command = Command::new(BINARY);
    command.current_dir(folder).args(arguments.split_whitespace()).env_clear();
    command
}

pub struct Sandbox(TempDir);

pub struct Ran {
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl From<Output> for Ran {
    fn from(output: Output) -> Self {
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Self { status: output.status.code(), stdout: text(output.stdout), stderr: text(output.stderr) }
    }
}

impl Ran {
    /// Status 2, no result, and a message with each phrase.
    #[track_caller]
    pub fn assert_refused(&self, phrases: &[&str]) {
        assert_eq!((self.status, &*self.stdout), (Some(2), ""), "{}", self.stderr);
        assert!(!self.stderr.contains("panicked"), "{}", self.stderr);
        for phrase in phrases {
            assert!(self.stderr.contains(phrase), "wanted {phrase:?} in: {}", self.stderr);
        }
    }
}

impl Sandbox {
    pub fn with(files: &[(&str, &str)]) -> Self {
        let sandbox = Self(tempfile::tempdir().unwrap());
        files.iter().for_each(|(name, text)| sandbox.write(name, text));
        sandbox
    }

    /// With this text as `a.csv`.
    pub fn of(text: &str) -> Self {
        Self::with(&[("a.csv", text)])
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), bytes).unwrap();
    }

    pub fn write_parquet(&self, name: &str, group_rows: usize, columns: Vec<(&str, ArrayRef)>) {
        let batch = RecordBatch::try_from_iter(columns).unwrap();
        let properties = WriterProperties::builder().set_max_row_group_row_count(Some(group_rows)).build();
        let mut writer = ArrowWriter::try_new(Vec::new(), batch.schema(), Some(properties)).unwrap();
        writer.write(&batch).unwrap();
        self.write(name, writer.into_inner().unwrap());
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        std::fs::read(self.path(name)).unwrap()
    }

    /// The names in the folder, hidden ones too.
    pub fn listing(&self) -> Vec<String> {
        let entries = self.0.path().read_dir().unwrap();
        let mut names: Vec<_> =
            entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }

    pub fn command(&self, arguments: &str) -> Command {
        command_in(&self.0, arguments)
    }

    pub fn run(&self, arguments: &str) -> Ran {
        self.command(arguments).output().unwrap().into()
    }

    /// A line for `sh`, in which `$REGSCORE` is the binary.
    pub fn shell(&self, line: &str) -> Ran {
        Command::new("sh")
            .current_dir(&self.0)
            .env("REGSCORE", BINARY)
            .args(["-c", line])
            .output()
            .unwrap()
            .into()
    }

    #[track_caller]
    pub fn report(&self, arguments: &str) -> Value {
        let ran = self.run(&format!("{arguments} --format json"));
        assert_eq!(ran.status, Some(0), "{arguments}: {}", ran.stderr);
        serde_json::from_str(&ran.stdout).unwrap()
    }

    /// These fields of each result; see [`pick`].
    #[track_caller]
    pub fn results(&self, arguments: &str, fields: &str) -> Value {
        pick(&self.report(arguments)["results"], fields)
    }

    #[track_caller]
    pub fn refuses(&self, arguments: &str, phrases: &[&str]) {
        self.run(arguments).assert_refused(phrases);
    }
}

/// A list for each item, of fields such as `rows metrics/mae`.
#[track_caller]
pub fn pick(items: &Value, fields: &str) -> Value {
    let of_item = |item: &Value| -> Value {
        let field =
            |path| item.pointer(&format!("/{path}")).unwrap_or_else(|| panic!("no {path} in {item}")).clone();
        fields.split(' ').map(field).collect()
    };
    items.as_array().unwrap().iter().map(of_item).collect()
}
