//! Time as the caller reports it. The core never reads a clock.

use std::{ops, time::Duration};

use jiff::{Timestamp, civil::Date, civil::DateTime, tz::Offset};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

pub(crate) const HOUR: Duration = Duration::from_hours(1);
pub(crate) const DAY: Duration = Duration::from_hours(24);

/// Milliseconds since the Unix epoch.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, TS)]
pub struct Instant(u64);

impl Instant {
    /// Later than anything that will happen, yet still a date and a safe JavaScript number.
    pub(crate) const NEVER: Self = Self(200_000_000_000_000);

    /// The instant `millis` after the epoch.
    pub fn from_millis(millis: u64) -> Self {
        Self(millis).min(Self::NEVER)
    }

    /// Milliseconds since the epoch.
    pub fn as_millis(self) -> u64 {
        self.0
    }

    /// The instant at which clocks at `offset` show `time`.
    pub(crate) fn at(time: DateTime, offset: Offset) -> Option<Self> {
        offset.to_timestamp(time).ok()?.as_millisecond().try_into().ok().map(Self::from_millis)
    }

    /// The instant `span` before this one, or the epoch.
    pub(crate) fn before(self, span: Duration) -> Self {
        Self(self.0.saturating_sub(millis(span)))
    }

    fn timestamp(self) -> Timestamp {
        Timestamp::from_millisecond(self.0.cast_signed()).unwrap_or(Timestamp::MAX)
    }
}

impl ops::Add<Duration> for Instant {
    type Output = Self;

    fn add(self, span: Duration) -> Self {
        Self::from_millis(self.0.saturating_add(millis(span)))
    }
}

/// The time from `earlier` to `self`, or zero if it is not earlier.
impl ops::Sub for Instant {
    type Output = Duration;

    fn sub(self, earlier: Self) -> Duration {
        Duration::from_millis(self.0.saturating_sub(earlier.0))
    }
}

/// Whole milliseconds of a span.
pub(crate) fn millis(span: Duration) -> u64 {
    span.as_millis().try_into().unwrap_or(u64::MAX)
}

/// A span of so many seconds, or the longest span if that is not a finite, positive number.
pub(crate) fn seconds(count: f64) -> Duration {
    Duration::try_from_secs_f64(count).unwrap_or(Duration::MAX)
}

/// `first`, doubled `times` times, up to `cap`.
pub(crate) fn doubled(first: Duration, times: u32, cap: Duration) -> Duration {
    first.saturating_mul(2_u32.saturating_pow(times)).min(cap)
}

/// A stretch of the local calendar. Weeks start on Monday.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, TS)]
#[serde(rename_all = "lowercase")]
pub enum Period {
    /// From midnight.
    Day,
    /// From Monday.
    Week,
    /// From the first of the month.
    Month,
}

impl Period {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Day => "day",
            Self::Week => "week",
            Self::Month => "month",
        }
    }

    /// Its length on most clocks and, for a month, in most plans.
    pub(crate) fn usual_length(self) -> Duration {
        match self {
            Self::Day => DAY,
            Self::Week => 7 * DAY,
            Self::Month => 30 * DAY,
        }
    }

    /// The first day of the period that holds `day`.
    pub(crate) fn first_day(self, day: Date) -> Date {
        match self {
            Self::Day => day,
            Self::Week => day.saturating_sub(days(day.weekday().to_monday_zero_offset())),
            Self::Month => day.first_of_month(),
        }
    }

    /// The first day of the period after the one that holds `day`.
    fn next_first_day(self, day: Date) -> Date {
        let length = match self {
            Self::Day => 1,
            Self::Week => 7,
            Self::Month => day.days_in_month(),
        };
        self.first_day(day).saturating_add(days(length))
    }
}

fn days(count: i8) -> jiff::SignedDuration {
    jiff::SignedDuration::from_hours(24 * i64::from(count))
}

/// The user's clock. The engine's time never runs back, so it is ahead of a clock that has been set back.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Calendar {
    /// The present distance of local time from UTC.
    pub(crate) offset: Offset,
    /// How far the clock is behind the engine's time.
    pub(crate) behind: Duration,
}

impl Calendar {
    pub(crate) fn new(minutes_east: i32) -> Self {
        let offset = Offset::from_seconds(minutes_east.saturating_mul(60)).unwrap_or(Offset::UTC);
        Self { offset, behind: Duration::ZERO }
    }

    /// What the clock shows at an instant of the engine's. Times that are stored or shared are the clock's.
    pub(crate) fn clock(self, at: Instant) -> Instant {
        at.before(self.behind)
    }

    /// The engine's instant at which the clock shows `time`.
    pub(crate) fn instant(self, time: Instant) -> Instant {
        time + self.behind
    }

    pub(crate) fn day(self, at: Instant) -> Date {
        self.local(at).date()
    }

    /// When the period that holds `now` began.
    pub(crate) fn start(self, period: Period, now: Instant) -> Instant {
        self.midnight(period.first_day(self.day(now))).unwrap_or_default()
    }

    /// When the period that holds `now` ends.
    pub(crate) fn renewal(self, period: Period, now: Instant) -> Instant {
        self.midnight(period.next_first_day(self.day(now))).unwrap_or(Instant::NEVER)
    }

    /// Such as `2027-01-02 08:00:00 +08`.
    pub(crate) fn show(self, at: Instant) -> String {
        let time = self.local(at);
        format!("{} {:.0} {}", time.date(), time.time(), self.offset)
    }

    fn local(self, at: Instant) -> DateTime {
        self.offset.to_datetime(self.clock(at).timestamp())
    }

    fn midnight(self, day: Date) -> Option<Instant> {
        Instant::at(day.into(), self.offset).map(|time| self.instant(time))
    }
}

#[cfg(test)]
mod tests {
    use jiff::civil::date;

    use super::*;

    #[test]
    fn periods_renew_at_local_midnight() {
        let calendar = Calendar::new(8 * 60);
        let saturday_night = Instant::at(date(2028, 2, 26).at(23, 30, 0, 0), calendar.offset).unwrap();
        let renewal = |period| calendar.show(calendar.renewal(period, saturday_night));
        assert_eq!(renewal(Period::Day), "2028-02-27 00:00:00 +08");
        assert_eq!(renewal(Period::Week), "2028-02-28 00:00:00 +08");
        assert_eq!(renewal(Period::Month), "2028-03-01 00:00:00 +08");
    }
}
