//! The key `peak` of a price: days, hours and a time zone, as people write them.

use std::{cell::LazyCell, ops::Range};

use jiff::{
    civil::Weekday,
    tz::{Offset, TimeZone},
};

use super::reader::{Node, nearest};
use crate::{
    prices::{MINUTES_A_DAY, Peak, WEEKDAYS, Zones},
    text::{Text, text},
};

/// Loaded by the first price that names a zone.
pub(super) type LazyZones = LazyCell<Zones>;

const DAYS: [(&str, &str); 7] = [
    ("monday", "一"),
    ("tuesday", "二"),
    ("wednesday", "三"),
    ("thursday", "四"),
    ("friday", "五"),
    ("saturday", "六"),
    ("sunday", "日"),
];
/// More spans than a day has hours say nothing new.
const MOST_SPANS: usize = 24;

pub(super) fn peak(node: &Node<'_>, zones: &LazyZones) -> Option<Peak> {
    let fields = node.fields(&["days", "hours", "timeZone"])?;
    let wanted_days = text!("days, such as mon-fri or [sat, sun]", "星期，例如 mon-fri 或 [sat, sun]");
    let wanted_hours = text!(
        "spans on the 24-hour clock, such as [09:00-12:00, 14:00-18:00]",
        " 24 小时制的时段，例如 [09:00-12:00, 14:00-18:00]"
    );
    let days = fields.optional("days", |node| spans(node, &wanted_days, days));
    let hours = fields.required("hours", |node| spans(node, &wanted_hours, hours));
    let zone = fields.required("timeZone", |node| zone(node, zones));
    Some(Peak {
        days: days.map_or_else(|| Weekday::Monday.cycle_forward().take(7).collect(), |days| days.concat()),
        hours: hours?,
        zone: zone?,
        holidays: Vec::new(),
    })
}

/// The items of a list, or of one text with commas.
fn spans<T>(node: &Node<'_>, wanted: &Text, parse: fn(&str) -> Option<T>) -> Option<Vec<T>> {
    let items = node.texts().unwrap_or_default().into_iter().flat_map(|words| words.split([',', '，', '、']));
    let parsed: Option<Vec<T>> = items.take(MOST_SPANS + 1).map(|item| parse(&item.trim().to_lowercase())).collect();
    parsed
        .filter(|parsed| (1..=MOST_SPANS).contains(&parsed.len()))
        .or_else(|| node.refuse(text!("must be {}", "应为{}", wanted)))
}

fn ends(span: &str) -> Option<(&str, &str)> {
    let (from, to) = span.split_once(" to ").or_else(|| span.split_once(['-', '–', '—', '~', '～', '至', '到']))?;
    Some((from.trim(), to.trim()))
}

fn days(span: &str) -> Option<Vec<Weekday>> {
    let day = |name: &str| {
        let chinese = name.strip_prefix('周').or_else(|| name.strip_prefix("星期"));
        let mut week = Weekday::Monday.cycle_forward().zip(DAYS);
        week.find(|(_, (en, zh))| chinese == Some(zh) || (name.len() >= 2 && en.starts_with(name))).map(|(day, _)| day)
    };
    match span {
        "weekdays" | "工作日" => Some(WEEKDAYS.to_vec()),
        "weekend" | "weekends" | "周末" => Some(vec![Weekday::Saturday, Weekday::Sunday]),
        _ => {
            let (first, last) = ends(span).unwrap_or((span, span));
            let (first, last) = (day(first)?, day(last)?);
            Some(first.cycle_forward().take_while(|day| *day != last).chain([last]).collect())
        }
    }
}

fn hours(span: &str) -> Option<Range<u32>> {
    let (from, to) = ends(span)?;
    let (from, to) = (minutes(from)?, minutes(to)?);
    (from != to && from < MINUTES_A_DAY).then_some(from..if to < from { to + MINUTES_A_DAY } else { to })
}

/// `9` or `09:30`, up to `24:00`, in minutes.
fn minutes(clock: &str) -> Option<u32> {
    let (hour, minute) = clock.split_once([':', '：']).unwrap_or((clock, "0"));
    let [hour, minute] = [hour, minute].map(|part| part.trim().parse::<u8>().ok().map(u32::from));
    Some(hour? * 60 + minute.filter(|minute| *minute < 60)?).filter(|total| *total <= MINUTES_A_DAY)
}

fn zone(node: &Node<'_>, zones: &LazyZones) -> Option<TimeZone> {
    let name = node.words()?;
    offset(name).map(TimeZone::fixed).or_else(|| zones.get(name)).or_else(|| {
        // Zones of one region differ only in their city.
        let city = |name| str::rsplit(name, '/').next().unwrap_or(name);
        let near = nearest(city(name), zones.names().map(city));
        node.refuse(match zones.names().find(|known| Some(city(known)) == near) {
            Some(near) => text!("unknown time zone; did you mean {near}?", "未知的时区；是否想写 {near}？"),
            None => text!(
                "unknown time zone; use an IANA name or an offset, such as Asia/Shanghai or UTC+8",
                "未知的时区；请使用 IANA 名称或时差，例如 Asia/Shanghai 或 UTC+8"
            ),
        })
    })
}

/// `UTC`, `UTC+8` or `-03:30`.
fn offset(name: &str) -> Option<Offset> {
    let name = name.to_uppercase();
    let distance = name.strip_prefix("UTC").or_else(|| name.strip_prefix("GMT")).unwrap_or(&name).trim();
    let (sign, clock) = match distance.split_at_checked(1) {
        None if distance.is_empty() => (0, "0"),
        Some(("+", clock)) => (60, clock),
        Some(("-", clock)) => (-60, clock),
        _ => return None,
    };
    Offset::from_seconds(sign * minutes(clock).filter(|total| *total <= 14 * 60 && total % 15 == 0)?.cast_signed()).ok()
}
