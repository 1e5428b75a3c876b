//! Reads a date, a time of day or both, as providers write them.
//!
//! Whatever is left unsaid (the zone, the day, the year) is filled in so as to give the soonest plausible instant.

use std::{sync::LazyLock, time::Duration};

use jiff::{
    Timestamp, ToSpan,
    civil::{Date, Time},
    tz::{Offset, TimeZone},
};
use regex_lite::{Captures, Regex};

use crate::{
    failure::pattern,
    prices::Zones,
    time::{Calendar, Instant},
};

/// A reading this little in the past is the one meant, by a clock that differs from ours: the reset is over.
const CLOCK_SKEW: Duration = Duration::from_mins(5);
const MONTHS: [&str; 12] = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"];
/// From Monday.
const WEEKDAYS: [&str; 7] = ["mon 一", "tue 二", "wed 三", "thu 四", "fri 五", "sat 六", "sun 日 天"];
/// Short names of zones, with their POSIX rules. A name that is here twice is ambiguous.
const ZONES: [(&str, &str); 16] = [
    ("z utc gmt", "UTC0"),
    ("cst hkt sgt beijing 北京时间", "CST-8"),
    ("jst kst", "JST-9"),
    ("ist", "IST-5:30"),
    ("cet bst", "CET-1"),
    ("cest eet", "EET-2"),
    ("msk eest", "MSK-3"),
    ("aest", "AEST-10"),
    ("edt", "EDT4"),
    ("est cdt", "EST5"),
    ("cst mdt", "CST6"),
    ("mst pdt", "MST7"),
    ("pst", "PST8"),
    ("pt pacific", "PST8PDT,M3.2.0,M11.1.0"),
    ("ct", "CST6CDT,M3.2.0,M11.1.0"),
    ("et eastern", "EST5EDT,M3.2.0,M11.1.0"),
];

static DATE: LazyLock<Regex> = LazyLock::new(|| {
    let month = format!(r"(?:{})[a-z]*", MONTHS.join("|"));
    pattern(&format!(
        r"^(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?(?:{}|{}|{}|{})|^{}",
        r"(?:(?<y1>\d{4})\s?[-/年]\s?)?(?<m1>\d\d?)\s?[-月]\s?(?<d1>\d\d?)(?:\s?日)?|(?<y4>\d{4})/(?<m4>\d\d?)/(?<d4>\d\d?)",
        format_args!(r"(?<m2>{month})\.? (?<d2>\d\d?)(?:st|nd|rd|th)?\b(?:,? (?<y2>\d{{4}}))?"),
        format_args!(r"(?<d3>\d\d?)(?:st|nd|rd|th)? (?<m3>{month})(?:,? (?<y3>\d{{4}}))?"),
        r"(?<tomorrow>tomorrow|[明次][天日])",
        r"(?:next |下)?(?<weekday>(?:mon|tues?|wed(?:nes)?|thu(?:rs)?|fri|sat(?:ur)?|sun)(?:day)?\b|(?:周|星期)[一二三四五六日天])",
    ))
});
static TIME: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"^(?:t|,?\s*(?:at )?)(?:midnight|(?<half>[上下]午|凌晨|晚上)?\s?(?<hour>\d\d?)",
        r"(?<exact>(?::|\s?[点时])(?<minute>\d\d)?分?(?::(?<second>\d\d)(?:\.\d+)?)?)?(?:\s?(?<meridiem>[ap])\.?m\b\.?)?)",
    ))
});
static ZONE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"^\s*[(（]?(?:(?:utc|gmt)?(?<sign>[+-])(?<hours>\d\d?):?(?<minutes>\d\d)?\b|(?<name>[a-z/_]+|北京时间))")
});

/// The instant written at the start of `text`, and what follows it. One that is over is given as `now`.
pub(super) fn read(text: &str, now: Instant, calendar: Calendar) -> Option<(Instant, &str)> {
    let date = DATE.captures(text);
    let rest = &text[date.as_ref().map_or(0, |found| found[0].len())..];
    let (time, rest) = match TIME.captures(rest).filter(is_time) {
        Some(found) => (time(&found)?, &rest[found[0].len()..]),
        // "in 1-2 minutes" holds no date.
        None if date.as_ref()?.name("m1").is_some() && date.as_ref()?[0].len() <= "12-31".len() => return None,
        None => (Time::midnight(), rest),
    };
    let (zones, rest) = stated_zones(rest).unwrap_or_else(|| {
        // Providers that name no zone mean the user's, UTC or, in any language, Beijing's.
        ([calendar.offset, Offset::UTC, Offset::constant(8)].map(TimeZone::fixed).into(), rest)
    });
    let present = Timestamp::from_millisecond(now.as_millis().try_into().ok()?).ok()?;
    let readings = zones.iter().flat_map(|zone| {
        let days = days(date.as_ref(), zone.to_datetime(present).date());
        days.into_iter().flatten().filter_map(move |day| {
            let at = zone.to_timestamp(day.to_datetime(time)).ok()?;
            Some(Instant::from_millis(at.as_millisecond().try_into().ok()?))
        })
    });
    Some((readings.filter(|at| *at + CLOCK_SKEW > now).min().unwrap_or(now), rest))
}

/// A number alone is no time of day.
fn is_time(found: &Captures<'_>) -> bool {
    found.name("hour").is_none() || found.name("exact").is_some() || found.name("meridiem").is_some()
}

fn part<T: std::str::FromStr>(found: &Captures<'_>, name: &str) -> Option<T> {
    found.name(name)?.as_str().parse().ok()
}

fn time(found: &Captures<'_>) -> Option<Time> {
    let [hour, minute, second] = ["hour", "minute", "second"].map(|name| part::<i8>(found, name).unwrap_or(0));
    let hour = match found.name("meridiem").or(found.name("half")).map(|half| half.as_str()) {
        Some("p" | "下午" | "晚上") => hour % 12 + 12,
        Some(_) => hour % 12,
        None => hour,
    };
    Time::new(hour, minute, second, 0).ok()
}

/// The days that a date may mean, seen from `today`.
fn days(date: Option<&Captures<'_>>, today: Date) -> [Option<Date>; 2] {
    let Some(found) = date else { return [Some(today), today.tomorrow().ok()] };
    if found.name("tomorrow").is_some() {
        return [today.tomorrow().ok(), None];
    }
    if let Some(name) = found.name("weekday") {
        let is_named = |names: &str| names.split(' ').any(|known| name.as_str().contains(known));
        let is_meant =
            |day: &Date| is_named(WEEKDAYS[usize::from(day.weekday().to_monday_zero_offset().unsigned_abs())]);
        let mut days = today.series(1.day()).take(8).filter(is_meant);
        return [days.next(), days.next()];
    }
    let field = |letter: char| (1..=4).find_map(|form| Some(found.name(&format!("{letter}{form}"))?.as_str()));
    let in_year = |year| {
        let month = field('m')?;
        let named = || (1..).zip(MONTHS).find_map(|(number, name)| month.starts_with(name).then_some(number));
        Date::new(year, month.parse().ok().or_else(named)?, field('d')?.parse().ok()?).ok()
    };
    match field('y') {
        Some(year) => [year.parse().ok().and_then(in_year), None],
        // A day that has passed means next year's only at the turn of the year.
        None => {
            [in_year(today.year()), in_year(today.year() + 1).filter(|day| day.month() == 1 && today.month() == 12)]
        }
    }
}

fn stated_zones(text: &str) -> Option<(Vec<TimeZone>, &str)> {
    let found = ZONE.captures(text)?;
    let zones: Vec<_> = match found.name("name").map(|name| name.as_str()) {
        Some(name) if name.contains('/') => Zones::load().get(name).into_iter().collect(),
        Some(name) => {
            let named = ZONES.iter().filter(|(names, _)| names.split(' ').any(|known| known == name));
            named.filter_map(|(_, rule)| TimeZone::posix(rule).ok()).collect()
        }
        None => {
            let seconds = part::<i32>(&found, "hours")? * 3600 + part(&found, "minutes").unwrap_or(0) * 60;
            let offset = Offset::from_seconds(if &found["sign"] == "-" { -seconds } else { seconds }).ok()?;
            vec![TimeZone::fixed(offset)]
        }
    };
    (!zones.is_empty()).then(|| (zones, &text[found[0].len()..]))
}
