//! Numbers as people write them.

use regscore_core::{Opt, say};

use super::text::excerpt;
use crate::error::{Error, Result};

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
    /// The same, in a file where a point may well group thousands: one that may be either is refused too.
    Doubted,
}

/// Matched whatever their case: pandas', R's, SQL's and the spreadsheets'.
const MISSING: [&str; 14] = [
    "", "na", "n/a", "#n/a", "#na", "#n/a n/a", "<na>", "nan", "-nan", "null", "none", "\\n", "#nv",
    "missing",
];

pub fn is_missing(cell: &[u8]) -> bool {
    MISSING.iter().any(|spelling| spelling.as_bytes().eq_ignore_ascii_case(cell.trim_ascii()))
}

pub fn looks_like_number(cell: &[u8]) -> bool {
    !is_missing(cell) && [DecimalMark::Point, DecimalMark::Comma].iter().any(|mark| mark.read(cell).is_some())
}

impl NumberFormat {
    pub fn given(mark: Option<DecimalMark>) -> Self {
        mark.map_or(Self::Unsettled, Self::Settled)
    }

    /// The first cell that reads only one way settles the mark.
    pub fn settle(given: Option<DecimalMark>, mut cells: impl Iterator<Item: AsRef<[u8]>>) -> Self {
        Self::given(given.or_else(|| cells.find_map(|cell| DecimalMark::shown_by(cell.as_ref()))))
    }

    /// The symbol that may stand in a cell of plain digits; 0 where any needs a closer look.
    pub fn plain_mark(self) -> u8 {
        if self == Self::Doubted { 0 } else { self.mark().symbol() }
    }

    /// The mark that is taken for the decimal one.
    fn mark(self) -> DecimalMark {
        if let Self::Settled(mark) = self { mark } else { DecimalMark::Point }
    }

    /// A cell that is a number and nothing else, as nearly all are.
    #[inline(always)]
    pub fn parse_plain(self, cell: &[u8]) -> Option<f64> {
        if self == Self::Doubted && cell.contains(&b'.') {
            return None;
        }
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

    /// Any spelling of a number.
    pub fn parse(self, cell: &[u8]) -> Result<f64> {
        if let Some(number) = self.parse_plain(cell.trim_ascii()) {
            return Ok(number);
        }
        let mark = self.mark();
        let other = if mark == DecimalMark::Point { DecimalMark::Comma } else { DecimalMark::Point };
        let text = excerpt(cell.trim_ascii());
        let add = |mark: DecimalMark| Opt::Decimal.with_text(char::from(mark.symbol()));
        let is_settled = matches!(self, Self::Settled(_));
        match (mark.read(cell), other.read(cell)) {
    (Some(by_point), Some(by_comma)) if !is_settled && by_point != by_comma && (self == Self::Doubted || cell.contains(&b',')) => {
        Err(Error::new(format!("{text:?} may be {by_point} or {by_comma}")).hint(say!("Say which with ", add(mark), " or ", add(other))))
    }
    (Some(number), _) => Ok(number),
    (None, Some(_)) if !is_settled => Err(Error::new(format!("{text:?} has a decimal comma, where a point is expected"))
        .hint(say!("If that is how this file writes numbers, add ", add(other)))),
    (None, Some(_)) => {
        let cause = format!("{text:?} is not a number where the decimal mark is {:?}", char::from(mark.symbol()));
        Err(Error::new(cause).hint(say!("A file has one decimal mark, which its first rows settle. If it is the other, add ", add(other))))
    }
    (None, None) if text.starts_with('[') => Err(Error::new(format!("{text:?} is not a list of exactly one number"))
        .hint("Give each output of the model a column of its own.")),
    (None, None) => Err(Error::new(format!("{text:?} is not a number"))
        .hint("Write plain numbers, with no unit or currency sign. If this row holds totals, units or a second header, remove it.")
        .hint(say!("If it stands for a missing value, add ", Opt::Na.with_text(text)))),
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
    fn shown_by(cell: &[u8]) -> Option<Self> {
        match (Self::Point.read(cell), Self::Comma.read(cell)) {
            (Some(_), None) => Some(Self::Point),
            (None, Some(_)) => Some(Self::Comma),
            _ => None,
        }
    }

    pub fn symbol(self) -> u8 {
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
                    if !fits || !group.bytes().all(|byte| byte.is_ascii_digit()) {
                        return None;
                    }
                    plain.push_str(group);
                }
                // No program groups the digits of a number with an exponent.
                if rest.contains(['e', 'E']) {
                    return None;
                }
            }
        }
        if rest.contains(other) || size.starts_with(['+', '-']) {
            return None;
        }
        fast_float2::parse(plain + &rest.replace(mark, ".")).ok()
    }
}

/// Turns a decimal's digits into its value.
#[derive(Clone, Copy)]
pub(crate) struct Scale {
    power_of_ten: f64,
    divides: bool,
}

impl Scale {
    pub const ONE: Self = Self { power_of_ten: 1.0, divides: false };

    pub fn new(places: i32) -> Self {
        // Parsed, since repeated multiplication rounds more than once.
        Self {
            power_of_ten: format!("1e{}", places.unsigned_abs()).parse().unwrap_or(f64::NAN),
            divides: places >= 0,
        }
    }

    #[inline(always)]
    pub fn apply(self, digits: f64) -> f64 {
        if self.divides { digits / self.power_of_ten } else { digits * self.power_of_ten }
    }

    /// Most decimals fit in 64 bits, which the processor converts by itself.
    #[inline(always)]
    pub fn apply_wide(self, digits: i128) -> f64 {
        #[cold]
        #[inline(never)]
        fn widen(digits: i128) -> f64 {
            digits as f64
        }
        self.apply(i64::try_from(digits).map_or_else(|_| widen(digits), |narrow| narrow as f64))
    }
}
