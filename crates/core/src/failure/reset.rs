//! Finds in a provider's message when its limit resets: a date, a Unix time or a duration.

use std::{sync::LazyLock, time::Duration};

use jiff::{civil::DateTime, tz::Offset};
use regex_lite::{Captures, Regex};

use super::pattern;
use crate::time::{Calendar, Instant, seconds};

/// A number and a unit. Longer spellings come first, since the first that matches is taken.
const AMOUNT: &str = r"(\d+(?:\.\d+)?)\s*(milliseconds?|ms|seconds?|secs?|s|minutes?|mins?|m|hours?|hrs?|h|days?|d|weeks?|w|毫秒|秒钟?|分钟?|个?小时|天|周)";
/// How each unit of [`AMOUNT`] may begin, and its seconds. The first that matches is taken.
const UNITS: [(&[&str], f64); 6] = [
    (&["ms", "milli", "毫"], 0.001),
    (&["s", "秒"], 1.0),
    (&["m", "分"], 60.0),
    (&["h", "个", "小"], 3600.0),
    (&["d", "天"], 86_400.0),
    (&["w", "周"], 604_800.0),
];

static DATE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"(20\d\d)[-/年](\d\d?)[-/月](\d\d?)日?",
        r"(?:(?:[t\s]|\sat\s)?(\d\d?):(\d\d)(?::(\d\d)(?:\.\d+)?)?",
        r"\s*\(?(z\b|utc|gmt)?(?:([+-]\d\d?):?(\d\d)?)?)?",
    ))
});
static UNIX_TIME: LazyLock<Regex> = LazyLock::new(|| pattern(r"reset\w*\W{1,6}(\d{10})(?:\d{3})?\b"));
static BARE_SECONDS: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?:resets?_in_seconds|retry[-_]after)\W{1,6}(\d{1,9})\b"));
static PART: LazyLock<Regex> = LazyLock::new(|| pattern(AMOUNT));
/// A duration counts only beside a cue, since "your 5-hour limit" names the window and not the wait.
static WAIT: LazyLock<Regex> = LazyLock::new(|| {
    let run = format!(r"(?:{AMOUNT}(?:,|\s|and)*)+");
    let cue = r"(?:reset|retry|again|renew|refresh|available|replenish)\w*\s(?:\w+\s){0,2}?(?:in|after)|wait|retry[-_]?(?:delay|after)";
    pattern(&format!(r"(?:{cue})(?:\W|about|approximately){{1,6}}{run}|{run}[之以]?后"))
});

/// The reset that a lower-case `message` states, if it is still to come.
pub(super) fn find(message: &str, now: Instant, calendar: Calendar) -> Option<Instant> {
    // Chinese providers write Beijing time without saying so.
    let chinese = message.contains(|c| ('一'..='鿿').contains(&c));
    let zone = if chinese { Offset::constant(8) } else { calendar.offset };
    let number = |regex: &Regex| regex.captures(message)?[1].parse::<u64>().ok();
    let ahead = |at: &Instant| *at > now;
    (WAIT.find(message).map(|wait| now + total(wait.as_str())))
        .or_else(|| Some(now + Duration::from_secs(number(&BARE_SECONDS)?)))
        .or_else(|| Some(Instant::from_millis(number(&UNIX_TIME)? * 1000)))
        .or_else(|| DATE.captures_iter(message).filter_map(|found| date(&found, zone)).find(ahead))
        .filter(ahead)
}

fn total(wait: &str) -> Duration {
    let part = |found: Captures<'_>| {
        let (_, length) = UNITS.iter().find(|(starts, _)| starts.iter().any(|start| found[2].starts_with(start)))?;
        Some(found[1].parse::<f64>().ok()? * length)
    };
    seconds(PART.captures_iter(wait).filter_map(part).sum())
}

fn date(found: &Captures<'_>, zone: Offset) -> Option<Instant> {
    let part = |index| found.get(index).and_then(|digits| digits.as_str().parse::<i8>().ok());
    let clock = |index| part(index).unwrap_or(0);
    let time = DateTime::new(found[1].parse().ok()?, part(2)?, part(3)?, clock(4), clock(5), clock(6), 0).ok()?;
    let zone = match (part(8).map(i32::from), found.get(7)) {
        (Some(hours), _) => Offset::from_seconds(hours * 3600 + hours.signum() * i32::from(clock(9)) * 60).ok()?,
        (None, Some(_)) => Offset::UTC,
        (None, None) => zone,
    };
    Instant::at(time, zone)
}
