//! pandas' periods, which it stores as a count since 1970 beside their frequency.

use chrono::DateTime;

use super::times::date_of_day;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Frequency {
    Year,
    Quarter,
    Month,
    /// With the weekday that it ends on, from 0 for Monday.
    Week(i64),
    BusinessDay,
    Day,
    /// With its nanoseconds, and how pandas prints one.
    Clock(i64, &'static str),
}

impl Frequency {
    /// From a name such as `M`, `Q-DEC` or `15min`. A multiple does not change how a period is counted.
    pub fn named(name: &str) -> Option<Self> {
        let name = name.trim_start_matches(|symbol: char| symbol.is_ascii_digit());
        let (unit, anchor) = name.split_once('-').unwrap_or((name, "SUN"));
        Some(match unit {
            "Y" | "A" | "YE" => Self::Year,
            "Q" | "QE" => Self::Quarter,
            "M" | "ME" => Self::Month,
            "W" => Self::Week(
                ["MON", "TUE", "WED", "THU", "FRI", "SAT", "SUN"].iter().position(|day| *day == anchor)?
                    as i64,
            ),
            "B" => Self::BusinessDay,
            "D" => Self::Day,
            "h" | "H" => Self::Clock(3_600_000_000_000, "%F %H:00"),
            "min" | "T" => Self::Clock(60_000_000_000, "%F %H:%M"),
            "s" | "S" => Self::Clock(1_000_000_000, "%F %T"),
            "ms" | "L" => Self::Clock(1_000_000, "%F %T%.3f"),
            "us" | "U" => Self::Clock(1000, "%F %T%.6f"),
            "ns" | "N" => Self::Clock(1, "%F %T%.9f"),
            _ => return None,
        })
    }

    /// As pandas prints it. `None` for a count that no calendar reaches.
    pub fn text(self, count: i64) -> Option<String> {
        let year = |periods: i64| count.div_euclid(periods).checked_add(1970);
        Some(match self {
            Self::Year => year(1)?.to_string(),
            Self::Quarter => format!("{}Q{}", year(4)?, count.rem_euclid(4) + 1),
            Self::Month => format!("{}-{:02}", year(12)?, count.rem_euclid(12) + 1),
            Self::Week(last_weekday) => {
                // 1970 began on a Thursday, and its first Sunday ends week 1.
                let last_day = count.checked_mul(7)?.checked_add(if last_weekday == 6 {
                    -4
                } else {
                    last_weekday - 3
                })?;
                format!("{}/{}", date_of_day(last_day.checked_sub(6)?)?, date_of_day(last_day)?)
            }
            Self::BusinessDay => {
                let from_monday = count.checked_add(3)?;
                date_of_day(
                    from_monday.div_euclid(5).checked_mul(7)?.checked_add(from_monday.rem_euclid(5) - 3)?,
                )?
                .to_string()
            }
            Self::Day => date_of_day(count)?.to_string(),
            Self::Clock(nanos, format) => {
                DateTime::from_timestamp_nanos(count.checked_mul(nanos)?).format(format).to_string()
            }
        })
    }
}
