//! Options as Python spells them.

use regscore::Opt;
use regscore::core::advice::{Argument, Mention, Proposal, Spelling};

use regscore::output::printable;

#[derive(Debug)]
pub struct Keywords;

pub fn keyword(option: Opt) -> &'static str {
    if option == Opt::Metric { "metrics" } else { option.name() }
}

fn value(Mention { option, argument }: &Mention) -> String {
    match argument {
        Argument::None if option.stands_alone() => "True".into(),
        Argument::None => String::new(),
        Argument::Number(number) => number.to_string(),
        Argument::Placeholder(word) => word.to_string(),
        Argument::Text(text) => format!("'{}'", printable(&text.replace('\\', r"\\").replace('\'', r"\'"))),
    }
}

impl Spelling for Keywords {
    fn mention(&self, mention: &Mention) -> String {
        format!("{}={}", keyword(mention.option), value(mention))
    }

    fn proposal(&self, proposal: &Proposal) -> String {
        let one_keyword = |mentions: &[Mention]| match mentions {
            [only] => self.mention(only),
            _ => format!(
                "{}=[{}]",
                keyword(mentions[0].option),
                mentions.iter().map(value).collect::<Vec<_>>().join(", ")
            ),
        };
        // A keyword can't be repeated, so each option's values go in one list.
        let mut mentions = proposal.mentions.clone();
        mentions
            .sort_by_key(|mention| proposal.mentions.iter().position(|first| first.option == mention.option));
        mentions.chunk_by(|a, b| a.option == b.option).map(one_keyword).collect::<Vec<_>>().join(", ")
    }

    fn whole_report(&self) -> &'static str {
        "to_csv() or to_dict()"
    }
}
