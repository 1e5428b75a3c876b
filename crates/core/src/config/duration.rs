//! Durations as people write them: `90s`, `5 min`, `1h 30m`, `7 days`, `5小时`.

use std::time::Duration;

use jiff::{SignedDuration, Span};

const CHINESE_UNITS: [(&str, &str); 8] = [
    ("毫秒", "ms"),
    ("秒钟", "s"),
    ("秒", "s"),
    ("分钟", "m"),
    ("个小时", "h"),
    ("小时", "h"),
    ("天", "d"),
    ("周", "w"),
];

/// The duration that `words` spell. A day is 24 hours; months have no one length, and `1M` may mean one.
pub(super) fn parse(words: &str) -> Option<Duration> {
    if words.ends_with('M') && !words.starts_with('P') {
        return None;
    }
    let words = CHINESE_UNITS.iter().fold(words.to_lowercase(), |words, (unit, short)| words.replace(unit, short));
    let span: Span = words.trim().parse().ok()?;
    // `Span::to_duration` would bring jiff's arithmetic of zoned calendars into the WebAssembly module.
    let days = SignedDuration::from_hours(24 * i64::from(7 * span.get_weeks() + span.get_days()));
    let rest = SignedDuration::try_from(span.try_weeks(0).ok()?.try_days(0).ok()?).ok()?;
    days.checked_add(rest)?.try_into().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_duration_is_read_however_it_is_spelt() {
        for words in ["90m", "90 min", "1h30m", "1 Hour, 30 Minutes", "1.5h", "5400s", "PT1H30M", "1小时30分钟"] {
            assert_eq!(parse(words), Some(Duration::from_mins(90)), "{words}");
        }
        assert_eq!(parse("1 week"), parse("168h"));
    }

    #[test]
    fn what_has_no_one_length_is_not_a_duration() {
        for words in ["1 month", "1M", "5", "-5s", "5s ago", "soon", "h"] {
            assert_eq!(parse(words), None, "{words}");
        }
    }
}
