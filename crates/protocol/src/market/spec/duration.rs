//! Durations as people write them: `86400`, `36 hours`, `1.5 days`, `1d 12h` or ISO 8601's `PT36H`.

use super::text::clean_line;
use crate::amount::{self, fold_to_ascii};

/// Each unit's length in seconds and its spellings, longest unit first. The first spelling is the one that is written.
const UNITS: [(u32, &[&str]); 5] = [
    (604_800, &["week", "weeks", "wk", "wks", "w"]),
    (86_400, &["day", "days", "d"]),
    (3_600, &["hour", "hours", "hr", "hrs", "h"]),
    (60, &["minute", "minutes", "min", "mins", "m"]),
    (1, &["second", "seconds", "sec", "secs", "s"]),
];
const FRACTION_DIGITS: u8 = 4;

/// Formats `seconds` exactly, in days and smaller units: `1 day 12 hours`.
pub fn format_duration(seconds: u32) -> String {
    let (mut remainder, mut parts) = (seconds, Vec::new());
    for &(unit, names) in &UNITS[1..] {
        let count = remainder / unit;
        remainder %= unit;
        if count > 0 || (seconds == 0 && unit == 1) {
            parts.push(format!("{count} {}", names[usize::from(count != 1)]));
        }
    }
    parts.join(" ")
}

/// Parses numbers with units, in descending order of unit, into seconds. Months and years have no fixed length, and
/// are rejected.
pub(super) fn parse_duration(text: &str) -> Option<u32> {
    let text = clean_line(text).chars().map(fold_to_ascii).collect::<String>().to_ascii_lowercase();
    let text = match text.strip_prefix('p').map(|iso| iso.split_once('t').unwrap_or((iso, ""))) {
        // Before the `T`, an `M` is months.
        Some((date, _)) if date.contains('m') => return None,
        Some((date, time)) => [date, time].concat(),
        None => text.replace(" and ", " "),
    };
    let (mut rest, mut total, mut previous_unit) = (text.as_str(), None::<u32>, u32::MAX);
    while !rest.is_empty() {
        let (number, tail) = rest.split_at(rest.find(|char: char| char.is_ascii_alphabetic())?);
        let (name, tail) = tail.split_at(tail.find(|char: char| !char.is_ascii_alphabetic()).unwrap_or(tail.len()));
        let &(unit, _) = UNITS.iter().find(|(unit, names)| *unit < previous_unit && names.contains(&name))?;
        let scaled = u64::try_from(amount::parse(number, FRACTION_DIGITS).ok()?).ok()?.checked_mul(unit.into())?;
        let seconds = u32::try_from(scaled / 10_u64.pow(FRACTION_DIGITS.into())).ok()?;
        (rest, total, previous_unit) =
            (tail.trim_start_matches([' ', ',']), Some(total.unwrap_or(0).checked_add(seconds)?), unit);
    }
    total
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_parses_to_the_same_duration() {
        let spellings = [
            "36 hours",
            " 36H ",
            "1.5 days",
            "1,5 days",
            "1d12h",
            "1 day, 12 hrs",
            "1 Day and 12 hours",
            "PT36H",
            "P1DT12H",
            "2160 min",
            "３６ｈ",
        ];
        for text in spellings {
            assert_eq!(parse_duration(text), Some(129_600), "{text}");
        }
    }

    #[test]
    fn rejects_ambiguous_and_malformed_durations() {
        for text in
            ["", "P", "hours", "1 month", "P1M", "-1 day", "1 day 12", "1h 1h", "12:00", "1,000 min", "99999 weeks"]
        {
            assert_eq!(parse_duration(text), None, "{text}");
        }
    }

    #[test]
    fn a_formatted_duration_parses_back() {
        assert_eq!(format_duration(129_601), "1 day 12 hours 1 second");
        for seconds in (0..2_000_000).step_by(997) {
            assert_eq!(parse_duration(&format_duration(seconds)), Some(seconds));
        }
    }
}
