//! Finds the dates in a market's text, so that a form can offer them as closing times.

use super::paste::{MAX_PASTE_BYTES, is_listed};
use super::text::clean_line;
use super::time::{MONTHS, parse_words};
use crate::judging::dossier::parse_date;
use crate::judging::prompt::format_iso_time;

const HOUR: i64 = 3_600;
const DAY: u32 = 86_400;
const MAX_DATES: usize = 32;
/// The number of words before a date that its context shows.
const CONTEXT_WORD_COUNT: usize = 5;
const DEADLINE_WORDS: &str = "by|before|until|through|on";
/// Each zone's name, its standard offset from UTC in hours, and whether it follows US daylight saving.
#[rustfmt::skip]
const ZONES: [(&str, i8, bool); 15] = [
    ("ET", -5, true), ("EST", -5, false), ("EDT", -4, false), ("CT", -6, true), ("CDT", -5, false),
    ("PT", -8, true), ("PST", -8, false), ("PDT", -7, false), ("UTC", 0, false), ("GMT", 0, false),
    ("CET", 1, false), ("CEST", 2, false), ("JST", 9, false), ("KST", 9, false), ("Eastern", -5, true),
];

/// A date in a market's text.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct MentionedDate {
    /// The date as written, with the words before it.
    pub context: String,
    /// In Unix seconds.
    pub time: u32,
    /// What the text does not state and `time` assumes: any of the year, the time of day and the zone.
    pub assumptions: Vec<String>,
}

/// A calendar date, and the index of the word after it.
struct WrittenDate {
    year: Option<u16>,
    month: usize,
    day: u8,
    end: usize,
}

/// A time of day in a form that [`parse_words`] reads, and the index of the word after it.
struct WrittenClock<'a> {
    clock: String,
    zone: Option<&'a str>,
    end: usize,
}

/// Returns the dates in `text`, in order of mention and without duplicates. `now` supplies a missing year.
///
/// A date that does not exist, has a numeric month in an ambiguous order, or has an unknown zone is omitted.
pub fn find_mentioned_dates(text: &str, now: u32) -> Vec<MentionedDate> {
    let text = clean_line(&text[..text.floor_char_boundary(MAX_PASTE_BYTES)]);
    let written_words: Vec<&str> = text.split_whitespace().collect();
    let words: Vec<&str> =
        written_words.iter().map(|word| word.trim_matches(|edge: char| !edge.is_alphanumeric())).collect();
    let dates = (0..words.len()).filter_map(|start| Some((start, parse_written_date(&words, start)?)));
    let dates: Vec<_> = dates.take(MAX_DATES).collect();
    let is_zone = |word: &&str| ZONES.iter().any(|(name, ..)| name == word && name.len() <= "CEST".len());
    let default_zone = words.iter().copied().find(is_zone).unwrap_or("UTC");
    let find_clock = |start: usize, date: &WrittenDate| {
        let has_preposition = words.get(date.end).is_some_and(|word| is_listed("at|by", word));
        // A clock before the date is followed by "on", as in "10 AM ET on May 3".
        let precedes_date = |clock: &WrittenClock| clock.end + 1 == start && is_listed("on", words[clock.end]);
        parse_clock(&words, date.end + usize::from(has_preposition))
            .or_else(|| (start.saturating_sub(5)..start).find_map(|at| parse_clock(&words, at).filter(precedes_date)))
    };

    let mut mentions: Vec<MentionedDate> = Vec::new();
    for (start, date) in &dates {
        let (clock, previous_word) = (find_clock(*start, date), start.checked_sub(1).map_or("", |at| words[at]));
        let is_more_precise = |(other_start, other): &(usize, WrittenDate)| {
            (other.month, other.day) == (date.month, date.day)
                && other.year.is_some()
                && (date.year.is_none()
                    || other.year == date.year && clock.is_none() && find_clock(*other_start, other).is_some())
        };
        if dates.iter().any(is_more_precise) || date.year.is_none() && !is_listed(DEADLINE_WORDS, previous_word) {
            continue;
        }
        let default_clock = if is_listed("before", previous_word) { "00:00" } else { "23:59" };
        let clock_text = clock.as_ref().map_or(default_clock, |clock| &clock.clock);
        let stated_zone = clock.as_ref().and_then(|clock| clock.zone);
        let compute_time = |year| to_timestamp(year, date, clock_text, stated_zone.unwrap_or(default_zone));
        let current_year = format_iso_time(now)[..4].parse().unwrap_or_default();
        let year = date.year.unwrap_or_else(|| current_year + u16::from(compute_time(current_year) < Some(now)));
        let Some(time) = compute_time(year).filter(|time| mentions.iter().all(|other| other.time != *time)) else {
            continue;
        };
        let assumptions = [
            date.year.is_none().then(|| year.to_string()),
            clock.is_none().then(|| default_clock.to_owned()),
            stated_zone.is_none().then(|| default_zone.to_owned()),
        ];
        let end = clock.as_ref().map_or(0, |clock| clock.end).max(date.end);
        let preceding_words = written_words[..*start].iter().rev().take(CONTEXT_WORD_COUNT);
        let preceding_count = preceding_words.take_while(|word| !word.ends_with(['.', '?'])).count();
        let context = written_words[start - preceding_count..end].join(" ");
        mentions.push(MentionedDate {
            context: context.trim_end_matches([',', '.', ';']).to_owned(),
            time,
            assumptions: assumptions.into_iter().flatten().collect(),
        });
    }
    mentions
}

/// Parses `2027-05-03`, `May 3rd 2027` or `3 May 2027` at index `start`. A range such as `May 2-3` gives its last day.
fn parse_written_date(words: &[&str], start: usize) -> Option<WrittenDate> {
    let get_word = |offset: usize| words.get(start + offset).copied().unwrap_or_default();
    if let Some(date) = parse_date(get_word(0)).filter(|date| date.len() == get_word(0).len()) {
        let (year, month, day) = (date[..4].parse().ok(), date[5..7].parse().ok()?, date[8..].parse().ok()?);
        return Some(WrittenDate { year, month, day, end: start + 1 });
    }
    let parse_month = |word: &str| {
        let is_name = |name: &str| name.get(..word.len()).is_some_and(|prefix| prefix.eq_ignore_ascii_case(word));
        MONTHS.split(' ').position(|name| word.len() >= 3 && is_name(name)).map(|index| index + 1)
    };
    let parse_day = |word: &str| {
        let last_day = word.rsplit(['-', '–']).next()?.to_ascii_lowercase();
        let digits = ["st", "nd", "rd", "th"].iter().find_map(|suffix| last_day.strip_suffix(suffix));
        digits.unwrap_or(&last_day).parse().ok().filter(|day| (1..=31).contains(day))
    };
    let parse_in_order = |month, day| parse_month(get_word(month)).zip(parse_day(get_word(day)));
    let (month, day) = parse_in_order(0, 1).or_else(|| parse_in_order(1, 0))?;
    let year = get_word(2).parse().ok().filter(|year| (1970..2106).contains(year));
    Some(WrittenDate { year, month, day, end: start + 2 + usize::from(year.is_some()) })
}

/// Parses `11:59 PM ET`, `4pm`, `23:59 UTC+2` or `noon` at index `start`.
fn parse_clock<'a>(words: &[&'a str], start: usize) -> Option<WrittenClock<'a>> {
    let normalize = |index: usize| words.get(index).map(|word| word.to_ascii_uppercase().replace('.', ""));
    let (mut text, mut end) = (normalize(start)?.replace("NOON", "12PM"), start + 1);
    if let Some(meridiem) = normalize(end).filter(|word| is_listed("am|pm", word)) {
        (text, end) = (text + &meridiem, end + 1);
    }
    let digits = text.strip_suffix("AM").or(text.strip_suffix("PM")).unwrap_or(&text);
    let meridiem = &text[digits.len()..];
    let is_clock = digits.split(':').all(|part| part.parse::<u8>().is_ok()) && (digits.contains(':') || text != digits);
    if !is_clock {
        return None;
    }
    let clock = format!("{digits}{} {meridiem}", if digits.contains(':') { "" } else { ":00" });
    // An unknown abbreviation is kept, so that the date is omitted instead of being read in another zone.
    let is_zone = |word: &&str| {
        let is_abbreviation =
            word.len() <= 4 && word.ends_with('T') && word.bytes().all(|byte| byte.is_ascii_uppercase());
        is_abbreviation || split_zone(word).is_some()
    };
    let zone = words.get(end).copied().filter(is_zone);
    Some(WrittenClock { clock, zone, end: end + usize::from(zone.is_some()) })
}

/// Returns the standard offset of `zone` in hours, whether it follows US daylight saving, and a suffix such as `+2`.
fn split_zone(zone: &str) -> Option<(i8, bool, &str)> {
    let (name, suffix) = zone.split_at(zone.find(['+', '-', '−']).unwrap_or(zone.len()));
    let &(_, offset_hours, has_daylight_saving) = ZONES.iter().find(|(known, ..)| known.eq_ignore_ascii_case(name))?;
    Some((offset_hours, has_daylight_saving, suffix))
}

fn to_timestamp(year: u16, date: &WrittenDate, clock: &str, zone: &str) -> Option<u32> {
    let (offset_hours, has_daylight_saving, suffix) = split_zone(zone)?;
    let wall_time = parse_words(&format!("{year}-{}-{} {clock} UTC{suffix}", date.month, date.day))?;
    // 1 January 1970 was a Thursday.
    let find_sunday = |earliest: &str| {
        let time = parse_words(&format!("{year}-{earliest} 02:00 UTC"))?;
        Some(time + (7 - (time / DAY + 4) % 7) % 7 * DAY)
    };
    // From the second Sunday of March to the first Sunday of November.
    let is_summer = has_daylight_saving && (find_sunday("3-8")?..find_sunday("11-1")?).contains(&wall_time);
    (i64::from(wall_time) - (i64::from(offset_hours) + i64::from(is_summer)) * HOUR).try_into().ok()
}
