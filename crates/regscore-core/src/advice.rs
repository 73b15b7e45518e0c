//! Text that names options without spelling them. The same advice reads `--worst 10` on the command
//! line, `worst=10` in Python and `.worst(10)` in Rust.

use std::fmt::{self, Debug, Display};

use crate::options::Opt;

/// An option as advice names it.
#[derive(Clone, Debug, PartialEq)]
pub struct Mention {
    pub option: Opt,
    pub argument: Argument,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Argument {
    None,
    Number(u64),
    /// It may come from the data, so a spelling must quote it.
    Text(String),
    /// A word such as `COLUMN`, for the user to replace.
    Placeholder(&'static str),
}

/// A run to try next.
#[derive(Clone, Debug, PartialEq)]
pub struct Proposal {
    pub mentions: Vec<Mention>,
    /// Whether these options come on top of the run that was asked for, or are a run of their own.
    pub adds_to_run: bool,
}

/// How a front end writes its options.
pub trait Spelling: Debug + Send + Sync {
    fn mention(&self, mention: &Mention) -> String;

    fn proposal(&self, proposal: &Proposal) -> String;

    /// Some options to add to any run.
    fn together(&self, mentions: Vec<Mention>) -> String {
        self.proposal(&Proposal { mentions, adds_to_run: false })
    }

    /// What gives the whole of a table that was cut short.
    fn whole_report(&self) -> &'static str;
}

/// Options as the methods of the Rust builders.
#[derive(Debug)]
pub struct Methods;

impl Spelling for Methods {
    fn mention(&self, Mention { option, argument }: &Mention) -> String {
        // `where` is a keyword of Rust.
        let name = match (option, argument) {
            (Opt::Where, _) => "filter",
            (Opt::Explain, Argument::Text(_) | Argument::Placeholder(_)) => "explain_by",
            _ => option.name(),
        };
        match argument {
            Argument::None if option.stands_alone() => format!(".{name}()"),
            Argument::None => format!(".{name}(…)"),
            Argument::Number(number) => format!(".{name}({number})"),
            Argument::Text(text) => format!(".{name}({text:?})"),
            Argument::Placeholder(word) => format!(".{name}({word})"),
        }
    }

    fn proposal(&self, proposal: &Proposal) -> String {
        proposal.mentions.iter().map(|mention| self.mention(mention)).collect()
    }

    fn whole_report(&self) -> &'static str {
        "the CSV or JSON output"
    }
}

impl Opt {
    pub fn bare(self) -> Mention {
        Mention { option: self, argument: Argument::None }
    }

    pub fn with_number(self, number: u64) -> Mention {
        Mention { option: self, argument: Argument::Number(number) }
    }

    pub fn with_text(self, text: impl Into<String>) -> Mention {
        Mention { option: self, argument: Argument::Text(text.into()) }
    }

    pub fn with_placeholder(self, word: &'static str) -> Mention {
        Mention { option: self, argument: Argument::Placeholder(word) }
    }
}

impl Proposal {
    pub fn adding(mentions: impl IntoIterator<Item = Mention>) -> Self {
        Self { mentions: mentions.into_iter().collect(), adds_to_run: true }
    }

    pub fn anew(mentions: impl IntoIterator<Item = Mention>) -> Self {
        Self { mentions: mentions.into_iter().collect(), adds_to_run: false }
    }
}

/// Text with options in it; [`say!`](crate::say) makes one. It displays with [`Methods`].
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Message(Vec<Phrase>);

#[derive(Clone, Debug, PartialEq)]
enum Phrase {
    Text(String),
    Mention(Mention),
    Proposal(Proposal),
}

/// Joins text, options and proposals into a [`Message`].
///
/// ```
/// use regscore_core::{Opt, say};
/// assert_eq!(say!("Look with ", Opt::Worst.with_number(10), ".").to_string(), "Look with .worst(10).");
/// ```
#[macro_export]
macro_rules! say {
    ($($part:expr),+ $(,)?) => { $crate::advice::Message::default()$(.then($part))+ };
}

impl Message {
    pub fn then(mut self, more: impl Into<Message>) -> Self {
        self.0.extend(more.into().0);
        self
    }

    pub fn spelled(&self, spelling: &dyn Spelling) -> String {
        let mut text = String::new();
        for part in &self.0 {
            match part {
                Phrase::Text(words) => text.push_str(words),
                Phrase::Mention(mention) => text.push_str(&spelling.mention(mention)),
                Phrase::Proposal(proposal) => text.push_str(&spelling.proposal(proposal)),
            }
        }
        text
    }
}

impl Display for Message {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.spelled(&Methods))
    }
}

impl From<String> for Message {
    fn from(text: String) -> Self {
        Self(vec![Phrase::Text(text)])
    }
}

impl From<&str> for Message {
    fn from(text: &str) -> Self {
        text.to_string().into()
    }
}

impl From<Opt> for Message {
    fn from(option: Opt) -> Self {
        option.bare().into()
    }
}

impl From<Mention> for Message {
    fn from(mention: Mention) -> Self {
        Self(vec![Phrase::Mention(mention)])
    }
}

impl From<Proposal> for Message {
    fn from(proposal: Proposal) -> Self {
        Self(vec![Phrase::Proposal(proposal)])
    }
}
