//! One budget or counted window. Its kind decides only when a charge lapses.

use std::time::Duration;

use super::{Amount, Charge, Claim, counters::Counters};
use crate::{
    config::{Budget, Per, Unit},
    route::Id,
    time::{Calendar, DAY, Instant, millis},
};

/// The share of a budget at which its owner is warned.
const WARNING_SHARE: f64 = 0.8;
/// A sliding window keeps this many counters, so a request counts for up to one of them longer than it must.
const SLICES: u64 = 100;
/// As long as the ledger keeps a session's totals.
const SESSION_LIFE: Duration = DAY.saturating_mul(60);
/// How much later than expected a counter may lapse: summer time and other machines' clocks shift them.
const CLOCK_SLACK: Duration = Duration::from_hours(2);

/// The present moment, and the counters at it.
#[derive(Clone, Copy)]
pub(super) struct Present<'a> {
    pub(super) now: Instant,
    pub(super) calendar: Calendar,
    pub(super) counters: &'a Counters,
}

impl Present<'_> {
    pub(super) fn clock(self) -> Instant {
        self.calendar.clock(self.now)
    }
}

/// How full a window is. Its times are the clock's.
#[derive(Clone, Debug)]
pub(super) struct Level {
    pub(super) meter: Id,
    pub(super) unit: Unit,
    pub(super) size: f64,
    pub(super) used: f64,
    pub(super) held: f64,
    /// The part of `size` that children leave to a main agent.
    pub(super) kept: f64,
    /// Where children stop.
    pub(super) limit: f64,
    /// The part of `used` that is on the counters between `after` and `through`.
    pub(super) counted: f64,
    pub(super) after: Instant,
    pub(super) through: Instant,
    pub(super) length: Option<Duration>,
    pub(super) sliding: bool,
    /// Since when `used` has built up.
    pub(super) began: Option<Instant>,
    /// When it next empties or, if it slides, gives something back. If it is spent, when it no longer is.
    pub(super) resets_at: Option<Instant>,
}

impl Level {
    pub(super) fn is_high(&self) -> bool {
        self.used >= WARNING_SHARE * self.size
    }

    pub(super) fn is_spent(&self) -> bool {
        self.used >= self.limit
    }

    /// Whether it is spent if the requests in flight take all that they hold.
    pub(super) fn is_taken(&self) -> bool {
        self.used + self.held >= self.limit
    }

    pub(super) fn claim(&self, amount: f64) -> Claim {
        let limit = self.limit - (self.used - self.counted);
        Claim { meter: self.meter.clone(), amount, limit, after: self.after, through: self.through }
    }

    /// When children will have to stop at the pace since it began, if that is before it resets.
    pub(super) fn runs_out_at(&self, time: Instant) -> Option<Instant> {
        let (length, left) = (self.length?, self.size - self.kept - self.used);
        // The first minutes of a window say little of its pace.
        let elapsed = (time - self.began?).max(length / 50);
        let lasts = Duration::try_from_secs_f64(elapsed.as_secs_f64() * left / self.used).ok()?;
        let end = if self.sliding { self.began? + length } else { self.resets_at? };
        Some(time + lasts).filter(|at| *at < end && left > 0.0)
    }
}

#[derive(Debug)]
pub(super) struct Meter {
    pub(super) budget: Budget,
    /// Says what is counted and not how much is allowed, so the count outlives a change of the limit.
    key: Id,
}

impl Meter {
    /// `owner` keeps apart meters that count different requests under the same terms.
    pub(super) fn new(owner: &str, budget: Budget) -> Self {
        let per = match budget.per {
            Per::Session => "session".to_owned(),
            Per::Calendar(period) => period.name().to_owned(),
            Per::FromFirstUse(length) => format!("every {}", millis(length)),
            Per::Sliding(length) => format!("sliding {}", millis(length)),
        };
        let unit = match budget.unit {
            Unit::Requests => "requests",
            Unit::Tokens => "tokens",
            Unit::Cost => "cost",
            Unit::Credits => "credits",
        };
        // Stores hold these keys: a change of their form would renew every budget.
        let key = serde_json::json!([owner, per, unit, budget.provider, budget.model]).to_string().into();
        Self { budget, key }
    }

    pub(super) fn key(&self, session: &str) -> Id {
        if self.budget.per == Per::Session { format!("{}{session}", self.key).into() } else { self.key.clone() }
    }

    pub(super) fn charge(&self, session: &str, amount: Amount, present: Present<'_>) -> Charge {
        let (meter, time) = (self.key(session), present.clock());
        let until = match self.budget.per {
            Per::Session => slice_end(time, SESSION_LIFE),
            Per::Calendar(period) => present.calendar.clock(present.calendar.renewal(period, present.now)),
            Per::FromFirstUse(length) => {
                let open = present.counters.between(&meter, time, self.horizon(time)).next_back();
                open.map_or(time + length, |(until, _)| until)
            }
            Per::Sliding(length) => slice_end(time, length),
        };
        Charge { meter, until, amount: amount.of(self.budget.unit) }
    }

    /// Its level, given that the ledger has `recorded` so much in the window and that children leave `kept`.
    pub(super) fn level(&self, session: &str, recorded: f64, kept: f64, present: Present<'_>) -> Level {
        let Budget { per, unit, limit: size, .. } = self.budget;
        let Present { now, calendar, counters } = present;
        let (meter, after, limit) = (self.key(session), present.clock(), size - kept);
        let through = self.horizon(after);
        let mut live = counters.between(&meter, after, through);
        let counted = live.clone().fold(0.0, |sum, (_, amount)| sum + amount);
        let (first, last) = (live.clone().next(), live.clone().next_back());
        let mut left = counted;
        let reopens = live.find(|(_, amount)| {
            left -= amount;
            left < limit
        });
        let lapse = |counter: Option<(Instant, f64)>| counter.map(|(until, _)| until);
        let (length, began, resets_at) = match per {
            Per::Session => (None, None, None),
            Per::Calendar(period) => {
                let [start, end] = [calendar.start(period, now), calendar.renewal(period, now)];
                (Some(end - start), Some(calendar.clock(start)), Some(calendar.clock(end)))
            }
            Per::FromFirstUse(length) => (Some(length), lapse(last).map(|end| end.before(length)), lapse(last)),
            Per::Sliding(length) => (Some(length), lapse(first).map(|end| end.before(length)), lapse(reopens)),
        };
        Level {
            held: counters.held(&meter),
            meter: meter.clone(),
            unit,
            size,
            used: counted.max(recorded),
            kept,
            limit,
            counted,
            after,
            through,
            length,
            sliding: matches!(per, Per::Sliding(_)),
            began,
            // A window with no room for children when it is empty gains nothing by a reset.
            resets_at: resets_at.filter(|_| limit > 0.0),
        }
    }

    /// The latest that a counter charged by `time` can lapse.
    pub(super) fn horizon(&self, time: Instant) -> Instant {
        let latest = match self.budget.per {
            Per::Session => Instant::NEVER,
            Per::Calendar(period) => time + period.usual_length() + period.usual_length() / 30,
            Per::FromFirstUse(length) | Per::Sliding(length) => slice_end(time, length),
        };
        latest + CLOCK_SLACK
    }
}

/// When a charge made at `time` leaves a window that slides over `length`.
pub(super) fn slice_end(time: Instant, length: Duration) -> Instant {
    let slice = (millis(length) / SLICES).max(1);
    Instant::from_millis(time.as_millis().next_multiple_of(slice)) + length
}
