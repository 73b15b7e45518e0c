//! Options as the command line spells them.

use regscore_core::Opt;
use regscore_core::advice::{Argument, Mention, Proposal, Spelling};
use regscore_io::store::without_secrets;

/// It holds the words that the user typed, for proposals that add to them.
#[derive(Debug)]
pub(super) struct Flags(pub Vec<String>);

pub(super) fn long_name(option: Opt) -> String {
    option.name().replace('_', "-")
}

impl Spelling for Flags {
    fn mention(&self, Mention { option, argument }: &Mention) -> String {
        let long = format!("--{}", long_name(*option));
        let flag = option.declaration().letter.map_or(long.clone(), |letter| format!("-{letter}"));
        match argument {
            Argument::None => flag,
            Argument::Number(number) => format!("{flag} {number}"),
            Argument::Placeholder(word) if option.stands_alone() => format!("{long}={word}"),
            Argument::Placeholder(word) => format!("{flag} {word}"),
            // By itself, it would be taken for an option.
            Argument::Text(text) if text.starts_with('-') || option.stands_alone() => {
                format!("{long}={}", quoted(text))
            }
            Argument::Text(text) => format!("{flag} {}", quoted(text)),
        }
    }

    fn proposal(&self, proposal: &Proposal) -> String {
        let typed = if proposal.adds_to_run { &self.0[..] } else { &[] };
        // After `--`, every word is a path.
        let (options, paths) =
            typed.split_at(typed.iter().position(|word| word == "--").unwrap_or(typed.len()));
        let mut words = vec!["regscore".into()];
        words.extend(options.iter().map(|word| quoted(word)));
        words.extend(proposal.mentions.iter().map(|mention| self.mention(mention)));
        words.extend(paths.iter().map(|word| quoted(word)));
        words.join(" ")
    }

    fn together(&self, mentions: Vec<Mention>) -> String {
        mentions.iter().map(|mention| self.mention(mention)).collect::<Vec<_>>().join(" ")
    }

    fn whole_report(&self) -> &'static str {
        "--format csv or json"
    }
}

/// A word as a shell needs it, for a command to copy.
fn quoted(word: &str) -> String {
    // A command may end up in a log, so the user must put a signature back in.
    let shown = without_secrets(word);
    let word = &if shown == word { word.into() } else { format!("{shown}?…") };
    let is_plain = !word.is_empty()
        && !word.starts_with('=')
        && word.chars().all(|symbol| symbol.is_alphanumeric() || "_-./=+:@%,".contains(symbol));
    if is_plain { word.into() } else { format!("'{}'", word.replace('\'', r"'\''")) }
}
