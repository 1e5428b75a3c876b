//! This host's copy of the store's counters, and what it has yet to add to them.
//!
//! A meter is a topic, with a counter for each time at which a part of its count lapses.

use std::{collections::BTreeMap, mem, time::Duration};

use super::exchange::{Cursor, Entry};
use crate::{
    quota::{Charge, MeterQuery},
    route::Id,
    time::{DAY, Instant, millis},
};

/// The counter of a long window is kept so long after it lapses, since clocks are put back too.
const MARGIN: Duration = DAY.saturating_mul(7);
/// A counter that lapses sooner than this is one of many, and is only kept twice as long as it counts.
const SHORT_LIFE: Duration = Duration::from_hours(1);
/// Lapsed counters of one meter that a host holds on to, for the same reason.
const LAPSED_KEPT: usize = 8;

/// Amounts by meter and by when they lapse.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Amounts(BTreeMap<(Id, Instant), f64>);

impl Amounts {
    pub(super) fn add<'a>(&mut self, charges: impl IntoIterator<Item = &'a Charge>, sign: f64) {
        for Charge { meter, until, amount } in charges {
            *self.0.entry((meter.clone(), *until)).or_default() += sign * amount;
        }
    }

    fn merge(&mut self, more: &Self) {
        for (key, amount) in &more.0 {
            *self.0.entry(key.clone()).or_default() += amount;
        }
    }

    /// The counters of one meter that lapse after a time.
    pub(super) fn after(&self, meter: &Id, after: Instant) -> impl Iterator<Item = (Instant, f64)> {
        let range = self.0.range((meter.clone(), after)..=(meter.clone(), Instant::NEVER));
        range.map(|((_, until), amount)| (*until, *amount)).filter(move |(until, _)| *until > after)
    }

    /// Rounded, so that an estimate that was added and taken back leaves no trace.
    pub(super) fn charges(&self) -> impl Iterator<Item = Charge> {
        let charge = |((meter, until), amount): (&(Id, Instant), &f64)| Charge {
            meter: meter.clone(),
            until: *until,
            amount: rounded(*amount),
        };
        self.0.iter().map(charge)
    }

    pub(super) fn drop_lapsed(&mut self, meter: &Id, present: Instant) {
        let lapsed = self.0.range((meter.clone(), Instant::default())..=(meter.clone(), present));
        for key in lapsed.rev().skip(LAPSED_KEPT).map(|(key, _)| key.clone()).collect::<Vec<_>>() {
            self.0.remove(&key);
        }
    }
}

pub(super) fn rounded(amount: f64) -> f64 {
    (amount * 1e9).round() / 1e9
}

/// A meter that is read.
#[derive(Clone, Copy, Debug)]
struct Followed {
    /// The store's version when it was last read, if it has been.
    version: Option<u64>,
    /// The present, on the clock that its counters lapse by.
    present: Instant,
}

#[derive(Debug, Default)]
pub(super) struct Counters {
    /// As the store last gave them.
    stored: Amounts,
    /// Sent and not acknowledged: the store may or may not have it.
    sent: Amounts,
    unsent: Amounts,
    /// The least that the store's counters are to be. It is set only between exchanges.
    floors: Amounts,
    followed: BTreeMap<Id, Followed>,
    /// The meters that the open exchange reads.
    asked: Vec<Id>,
}

impl Counters {
    pub(super) fn add<'a>(&mut self, charges: impl IntoIterator<Item = &'a Charge>, sign: f64) {
        self.unsent.add(charges, sign);
    }

    pub(super) fn has_unsent(&self) -> bool {
        !self.unsent.0.is_empty() || !self.floors.0.is_empty()
    }

    /// Sets which meters are read.
    pub(super) fn follow(&mut self, meters: impl Iterator<Item = MeterQuery>) {
        let mut dropped = mem::take(&mut self.followed);
        for MeterQuery { meter, after } in meters {
            let version = dropped.remove(&meter).and_then(|followed| followed.version);
            self.followed.insert(meter, Followed { version, present: after });
        }
        if !dropped.is_empty() {
            self.asked.retain(|meter| !dropped.contains_key(meter));
            self.stored.0.retain(|(meter, _), _| !dropped.contains_key(meter));
        }
    }

    pub(super) fn has_read(&self, meter: &Id) -> bool {
        self.followed.get(meter).is_none_or(|followed| followed.version.is_some())
    }

    pub(super) fn has_unread(&self) -> bool {
        self.followed.values().any(|followed| followed.version.is_none())
    }

    /// The store's counters, once it has all that this host has added.
    pub(super) fn totals(&self) -> Amounts {
        let mut totals = self.stored.clone();
        totals.merge(&self.sent);
        totals.merge(&self.unsent);
        totals
    }

    pub(super) fn ask(&mut self) -> impl Iterator<Item = Cursor> {
        self.asked = self.followed.keys().cloned().collect();
        self.followed
            .iter()
            .map(|(meter, followed)| Cursor { topic: meter.clone(), since: followed.version.unwrap_or(0) })
    }

    /// All that is not yet acknowledged.
    pub(super) fn send(&mut self, now: Instant) -> Vec<Entry<f64>> {
        self.sent.merge(&mem::take(&mut self.unsent));
        self.entries(&self.sent, now)
    }

    /// Takes the store's answer, which has all that was sent.
    pub(super) fn read(&mut self, version: u64, entries: Vec<(Id, String, String)>) {
        (self.sent, self.floors) = Default::default();
        for (meter, until, amount) in entries {
            if let (Ok(until), Ok(amount), true) = (until.parse(), amount.parse(), self.asked.contains(&meter)) {
                self.stored.0.insert((meter, Instant::from_millis(until)), amount);
            }
        }
        for (meter, followed) in self.followed.iter_mut().filter(|(meter, _)| self.asked.contains(meter)) {
            followed.version = Some(version);
            self.stored.drop_lapsed(meter, followed.present);
        }
    }

    /// Has a store that has lost its counters given them back. They are all read again.
    pub(super) fn restore(&mut self) {
        self.followed.values_mut().for_each(|followed| followed.version = None);
        self.floors = self.stored.clone();
    }

    pub(super) fn make_up(&mut self, shortfalls: &[Charge]) {
        for Charge { meter, until, amount } in shortfalls {
            let key = (meter.clone(), *until);
            if self.asked.contains(meter) {
                self.floors.0.insert(key.clone(), self.stored.0.get(&key).unwrap_or(&0.0) + amount);
            }
        }
    }

    pub(super) fn floors(&self, now: Instant) -> Vec<Entry<f64>> {
        self.entries(&self.floors, now)
    }

    fn entries(&self, amounts: &Amounts, now: Instant) -> Vec<Entry<f64>> {
        let entry = |((meter, until), amount): (&(Id, Instant), &f64)| {
            let life = *until - self.followed.get(meter).map_or(now, |followed| followed.present);
            let kept = life + if life < SHORT_LIFE { life.max(Duration::from_mins(1)) } else { MARGIN };
            Entry { topic: meter.clone(), key: until.as_millis().to_string(), value: *amount, keep_ms: millis(kept) }
        };
        amounts.0.iter().map(entry).collect()
    }
}
