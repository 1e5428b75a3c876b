//! The hours at which a provider charges more.

use std::{collections::BTreeMap, ops::Range, time::Duration};

use jiff::{
    Timestamp,
    civil::{Date, Weekday},
    tz::{Offset, TimeZone},
};

use crate::{data, time::Instant};

pub(crate) const MINUTES_A_DAY: u32 = 24 * 60;
pub(crate) const WEEKDAYS: [Weekday; 5] =
    [Weekday::Monday, Weekday::Tuesday, Weekday::Wednesday, Weekday::Thursday, Weekday::Friday];

/// Peak hours, by the clocks of one time zone.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Peak {
    pub(crate) days: Vec<Weekday>,
    /// In minutes from the midnight that begins one of `days`. A span may run on into the next day.
    pub(crate) hours: Vec<Range<u32>>,
    pub(crate) zone: TimeZone,
    pub(crate) holidays: Vec<Date>,
}

impl Peak {
    /// Whole hours from Monday to Friday, at a fixed distance from UTC.
    pub(crate) fn on_weekdays(hours: &[(u32, u32)], hours_east: i8) -> Self {
        Self {
            days: WEEKDAYS.to_vec(),
            hours: hours.iter().map(|(from, to)| from * 60..to * 60).collect(),
            zone: TimeZone::fixed(Offset::from_hours(hours_east).unwrap_or(Offset::UTC)),
            holidays: Vec::new(),
        }
    }

    pub(crate) fn holds(&self, at: Instant) -> bool {
        let time = self.zone.to_datetime(Timestamp::from_millisecond(at.as_millis().cast_signed()).unwrap_or_default());
        let minute = u32::from(time.hour().cast_unsigned()) * 60 + u32::from(time.minute().cast_unsigned());
        let covers = |day: Date, minute: u32| {
            self.hours.iter().any(|span| span.contains(&minute))
                && self.days.contains(&day.weekday())
                && !self.holidays.contains(&day)
        };
        covers(time.date(), minute) || time.date().yesterday().is_ok_and(|day| covers(day, minute + MINUTES_A_DAY))
    }

    /// When the peak next begins or ends, if it does within two weeks.
    pub(crate) fn next_change(&self, now: Instant) -> Option<Instant> {
        let minute = |count: u32| Duration::from_secs(u64::from(count) * 60);
        let start = Instant::from_millis(now.as_millis() / 60_000 * 60_000);
        let present = self.holds(now);
        // Offsets from UTC are whole quarters of an hour, so every change falls on this grid.
        let aligned = self.hours.iter().all(|span| span.start % 15 == 0 && span.end % 15 == 0);
        let step = if aligned { 15 } else { 1 };
        let first = step - u32::try_from(start.as_millis() / 60_000 % u64::from(step)).ok()?;
        (0..14 * MINUTES_A_DAY / step).map(|n| start + minute(first + n * step)).find(|at| self.holds(*at) != present)
    }
}

/// The IANA time zones, each with the rule that it follows today.
pub(crate) struct Zones(BTreeMap<String, String>);

impl Zones {
    pub(crate) fn load() -> Self {
        Self(data::load("zones").unwrap_or_default())
    }

    pub(crate) fn names(&self) -> impl Iterator<Item = &str> + Clone {
        self.0.keys().map(String::as_str)
    }

    pub(crate) fn get(&self, name: &str) -> Option<TimeZone> {
        let name = name.replace(' ', "_");
        TimeZone::posix(self.0.iter().find(|(known, _)| known.eq_ignore_ascii_case(&name))?.1).ok()
    }
}
