//! A market file's times: serialized as UTC timestamps, parsed from Unix seconds or a date and time with a UTC offset.

use jiff::fmt::temporal::Pieces;
use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::Value;

use super::duration::parse_duration;
use super::text::clean_line;
use crate::amount::fold_to_ascii;
use crate::judging::prompt::format_iso_time;

const EXPECTED: &str = "must be Unix seconds (not milliseconds), or a date and time with its time zone \
                        as UTC or an offset, such as \"2027-05-03T14:00:00Z\" or \"2027-05-03T16:00+02:00\"";
/// A smaller number is a year or a date such as 20270503.
const MIN_UNIX_SECONDS: u32 = 100_000_000;
pub(super) const MONTHS: &str = "JANUARY FEBRUARY MARCH APRIL MAY JUNE JULY AUGUST SEPTEMBER OCTOBER NOVEMBER DECEMBER";
const WEEKDAYS: &str = "MONDAY TUESDAY WEDNESDAY THURSDAY FRIDAY SATURDAY SUNDAY";

pub fn serialize<S: Serializer>(time: &u32, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(&format_iso_time(*time))
}

pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<u32, D::Error> {
    parse_time("resolutionTime", Value::deserialize(deserializer)?)
}

/// `poolClosesAt`, for which null and a blank string mean the default.
pub mod pool_close {
    use super::*;

    pub fn serialize<S: Serializer>(time: &Option<u32>, serializer: S) -> Result<S::Ok, S::Error> {
        time.map(format_iso_time).serialize(serializer)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<u32>, D::Error> {
        match Value::deserialize(deserializer)? {
            Value::Null => Ok(None),
            Value::String(text) if clean_line(&text).is_empty() => Ok(None),
            value => parse_time("poolClosesAt", value).map(Some),
        }
    }
}

/// Parses a time as a market file writes it, or a duration with its unit that starts at `now`, into Unix seconds.
pub fn parse_future_time(text: &str, now: u64) -> Option<u64> {
    let time = parse_time::<serde_json::Error>("time", Value::from(text)).ok().map(u64::from);
    time.or_else(|| now.checked_add(parse_duration(text)?.into()))
}

fn parse_time<E: Error>(key: &str, value: Value) -> Result<u32, E> {
    let text = match value {
        Value::String(text) => clean_line(&text).chars().map(fold_to_ascii).collect::<String>(),
        other => other.to_string(),
    };
    let normalized = text.to_ascii_uppercase();
    let time = parse_unix_seconds(&normalized).or_else(|| parse_iso(&normalized)).or_else(|| parse_words(&normalized));
    time.ok_or_else(|| E::custom(format_args!("{key} {EXPECTED}, not \"{text:.60}\"")))
}

fn parse_unix_seconds(text: &str) -> Option<u32> {
    let (seconds, fraction) = text.split_once('.').unwrap_or((text, ""));
    let seconds = seconds.parse().ok().filter(|_| fraction.bytes().all(|byte| byte.is_ascii_digit()))?;
    (seconds == 0 || seconds >= MIN_UNIX_SECONDS).then_some(seconds)
}

/// Truncates fractional seconds. A time without an offset is rejected, since it differs between time zones.
fn parse_iso(text: &str) -> Option<u32> {
    let pieces = Pieces::parse(text).ok()?;
    let timestamp = pieces.to_numeric_offset()?.to_timestamp(pieces.date().to_datetime(pieces.time()?)).ok()?;
    timestamp.as_second().try_into().ok()
}

/// Rewrites `2027/5/3 14:00 UTC`, `MON, 03 MAY 2027 14:00:00 GMT` or `MAY 3, 2027 4:00 PM UTC+2` as ISO 8601.
pub(super) fn parse_words(text: &str) -> Option<u32> {
    // JavaScript appends the zone's name in parentheses.
    let text = text.split('(').next()?.replace("UTC", " Z").replace("GMT", " Z").replace(".M.", "M");
    let [mut year, mut month, mut day, mut weekday] = [None::<usize>; 4];
    let (mut clock, mut suffix) = (None, String::new());
    let find_name = |names: &str, word: &str| {
        names.split(' ').position(|name| word.len() >= 3 && name.starts_with(word.trim_end_matches('.')))
    };
    let words = text.split([' ', ',']).filter(|word| !matches!(*word, "" | "AT"));
    for word in words.flat_map(|word| word.splitn(if word.contains(':') { 2 } else { 1 }, 'T')) {
        let number = word.trim_end_matches(['S', 'T', 'N', 'D', 'R', 'H']).parse().ok();
        let is_duplicate = if word.starts_with(['Z', '+', '-']) || matches!(word, "AM" | "PM") {
            suffix.push_str(word);
            false
        } else if word.contains(':') {
            let (digits, rest) = word.split_at(word.find(['A', 'P', 'Z', '+', '-']).unwrap_or(word.len()));
            suffix.push_str(rest);
            clock.replace(digits.split_once(':')?).is_some()
        } else if let Some(index) = find_name(MONTHS, word) {
            month.replace(index + 1).is_some()
        } else if let Some(index) = find_name(WEEKDAYS, word) {
            weekday.replace(index).is_some()
        } else if let Some(number) = number {
            (if number > 31 { &mut year } else { &mut day }).replace(number).is_some()
        } else {
            // Only year-first dates are accepted: 03/05/2027 is ambiguous.
            let mut parts = word.splitn(3, ['-', '/', '.']).map(|part| part.parse().ok());
            [&mut year, &mut month, &mut day].into_iter().any(|part| {
                let previous = std::mem::replace(part, parts.next().flatten());
                previous.is_some() || part.is_none()
            })
        };
        if is_duplicate {
            return None;
        }
    }
    let (hour, minutes) = clock?;
    let (hour, zone) = match (hour.parse::<u8>().ok()?, suffix.split_at_checked(2)) {
        (hour @ 1..=12, Some(("AM", zone))) => (hour % 12, zone),
        (hour @ 1..=12, Some(("PM", zone))) => (hour % 12 + 12, zone),
        (hour, _) => (hour, suffix.as_str()),
    };
    let iso = format!("{}-{:02}-{:02}T{hour:02}:{minutes}{}", year?, month?, day?, normalize_offset(zone)?);
    let actual_weekday = Pieces::parse(&iso).ok()?.date().weekday().to_monday_zero_offset();
    parse_iso(&iso).filter(|_| weekday.is_none_or(|weekday| weekday == actual_weekday as usize))
}

/// Converts `Z+2` to `+02` and `Z+5:30` to `+05:30`, and removes the `Z` from Go's `+0000Z`.
fn normalize_offset(zone: &str) -> Option<String> {
    let offset = zone.strip_prefix('Z').or(zone.strip_suffix('Z').filter(|offset| *offset == "+0000")).unwrap_or(zone);
    if offset.is_empty() {
        return Some(zone.to_owned());
    }
    let (sign, digits) = offset.split_at_checked(1)?;
    let padding = if digits.split(':').next()?.len() == 1 { "0" } else { "" };
    matches!(sign, "+" | "-").then(|| [sign, padding, digits].concat())
}
