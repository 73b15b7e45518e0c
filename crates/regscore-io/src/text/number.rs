//! Numbers as people write them.

use super::excerpt;
use crate::{Error, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DecimalMark {
    Point,
    Comma,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum NumberFormat {
    Settled(DecimalMark),
    /// Nothing has shown the mark. A point is taken for it, and a comma that may be either is refused.
    Unsettled,
}

/// Matched whatever their case: pandas', R's, SQL's and the spreadsheets'.
const MISSING: [&str; 14] = [
    "", "na", "n/a", "#n/a", "#na", "#n/a n/a", "<na>", "nan", "-nan", "null", "none", "\\n", "#nv",
    "missing",
];

pub(crate) fn is_missing(cell: &[u8]) -> bool {
    MISSING.iter().any(|spelling| spelling.as_bytes().eq_ignore_ascii_case(cell.trim_ascii()))
}

pub(crate) fn looks_like_number(cell: &[u8]) -> bool {
    !is_missing(cell) && [DecimalMark::Point, DecimalMark::Comma].iter().any(|mark| mark.read(cell).is_some())
}

impl NumberFormat {
    pub fn given(mark: Option<DecimalMark>) -> Self {
        mark.map_or(Self::Unsettled, Self::Settled)
    }

    /// The first cell that reads only one way settles the mark.
    pub fn settle(given: Option<DecimalMark>, mut cells: impl Iterator<Item = Vec<u8>>) -> Self {
        let only_way = |cell: Vec<u8>| match (DecimalMark::Point.read(&cell), DecimalMark::Comma.read(&cell))
        {
            (Some(_), None) => Some(DecimalMark::Point),
            (None, Some(_)) => Some(DecimalMark::Comma),
            _ => None,
        };
        Self::given(given.or_else(|| cells.find_map(only_way)))
    }

    /// The mark that is taken for the decimal one.
    pub fn mark(self) -> DecimalMark {
        if let Self::Settled(mark) = self { mark } else { DecimalMark::Point }
    }

    /// A cell that is a number and nothing else, as nearly all are.
    #[inline(always)]
    pub fn parse_plain(self, cell: &[u8]) -> Option<f64> {
        if self != Self::Settled(DecimalMark::Comma) {
            return fast_float2::parse(cell).ok();
        }
        let mut swapped = [0; 32];
        let swapped = swapped.get_mut(..cell.len())?;
        for (slot, &byte) in swapped.iter_mut().zip(cell) {
            *slot = if matches!(byte, b',' | b'.') { byte ^ (b',' ^ b'.') } else { byte };
        }
        fast_float2::parse(swapped).ok()
    }

    /// NaN for a usual spelling of missing.
    pub fn parse(self, cell: &[u8]) -> Result<f64> {
        if let Some(number) =
            self.parse_plain(cell.trim_ascii()).or_else(|| is_missing(cell).then_some(f64::NAN))
        {
            return Ok(number);
        }
        let mark = self.mark();
        let other = if mark == DecimalMark::Point { DecimalMark::Comma } else { DecimalMark::Point };
        let text = excerpt(cell.trim_ascii());
        match (mark.read(cell), other.read(cell)) {
            (Some(thousands), Some(fraction)) if self == Self::Unsettled && cell.contains(&b',') => {
                Err(Error::new(format!("{text:?} may be {thousands} or {fraction}")).hint("Say which with --decimal . or --decimal ,"))
            }
            (Some(number), _) => Ok(number),
            (None, Some(_)) if self == Self::Unsettled => Err(Error::new(format!("{text:?} has a decimal comma, where a point is expected"))
                .hint("If that is how this file writes numbers, add --decimal ,")),
            (None, None) if text.starts_with('[') => Err(Error::new(format!("{text:?} is not a list of exactly one number"))
                .hint("Give each output of the model a column of its own.")),
            (None, Some(_)) => Err(Error::new(format!("{text:?} is not a number where the decimal mark is {:?}", mark.symbol() as char))
                .hint(format!("A file has one decimal mark, which its first rows or --decimal settle. If it is the other, add --decimal {}", other.symbol() as char))),
            (None, None) => Err(Error::new(format!("{text:?} is not a number"))
                .hint("Write plain numbers, with no unit or currency sign, and leave a missing value empty.")
                .hint("If this row holds totals, units or a second header, remove it.")),
        }
    }
}

impl std::str::FromStr for DecimalMark {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match text {
            "." => Ok(Self::Point),
            "," => Ok(Self::Comma),
            _ => Err("the decimal mark is . or ,".into()),
        }
    }
}

impl DecimalMark {
    pub(super) fn symbol(self) -> u8 {
        match self {
            Self::Point => b'.',
            Self::Comma => b',',
        }
    }

    /// With this mark. The other one, a space or an apostrophe may group the whole part, by threes.
    fn read(self, cell: &[u8]) -> Option<f64> {
        let text = std::str::from_utf8(cell).ok()?.trim();
        // A list of one, as NumPy prints it.
        if let Some(item) = text.strip_prefix('[').and_then(|inner| inner.strip_suffix(']')) {
            // In there a comma or a space parts two numbers.
            return fast_float2::parse(item.trim())
                .ok()
                .filter(|_| self == Self::Point || !item.contains('.'));
        }
        let (sign, size) = text
            .strip_prefix(['-', '−'])
            .map_or(("", text.strip_prefix('+').unwrap_or(text)), |size| ("-", size));
        let (mark, other) = if self == Self::Point { ('.', ',') } else { (',', '.') };
        let (whole, rest) = size.split_at(size.find([mark, 'e', 'E']).unwrap_or(size.len()));
        let mut plain = String::from(sign);
        match whole.chars().find(|&symbol| symbol == other || " \u{a0}\u{2009}\u{202f}'’".contains(symbol))
        {
            None => plain.push_str(whole),
            Some(separator) => {
                for (index, group) in whole.split(separator).enumerate() {
                    let fits = if index == 0 {
                        (1..=3).contains(&group.len()) && !group.starts_with('0')
                    } else {
                        group.len() == 3
                    };
                    plain.push_str(
                        Some(group)
                            .filter(|group| fits && group.bytes().all(|byte| byte.is_ascii_digit()))?,
                    );
                }
                // No program groups the digits of a number with an exponent.
                Some(()).filter(|()| !rest.contains(['e', 'E']))?;
            }
        }
        if rest.contains(other) || size.starts_with(['+', '-']) {
            return None;
        }
        fast_float2::parse(plain + &rest.replace(mark, ".")).ok()
    }
}
