//! What has been charged and what is held, here and on other hosts.
//!
//! A *meter* is a named set of counters, each with the time at which it lapses. What a meter shows is the sum of
//! those that have not. So charges may be added in any order by any host, and a store needs to know nothing of
//! windows. Every time in this file is the clock's.

use std::{collections::BTreeMap, ops::Bound};

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::{route::Id, time::Instant};

/// Lapsed counters are kept a while, in case the clock is set back. No window has half as many live ones.
const COUNTERS_KEPT: usize = 256;

/// An amount on one of a meter's counters.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
pub struct Charge {
    /// The meter.
    pub meter: Id,
    /// When the amount stops counting.
    pub until: Instant,
    /// In the meter's unit.
    pub amount: f64,
}

/// What a request needs of a meter that hosts share.
///
/// It is granted if the counters that lapse after `after` and no later than `through`, with what other requests
/// hold, come to less than `limit`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
pub struct Claim {
    /// The meter.
    pub meter: Id,
    /// What the request holds until it ends.
    pub amount: f64,
    /// Where the meter is full.
    pub limit: f64,
    /// Counters that lapse by then do not count.
    pub after: Instant,
    /// Counters that lapse later were written by a clock that was ahead.
    pub through: Instant,
}

/// What requests in flight hold of a meter.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
pub struct Held {
    /// The meter.
    pub meter: Id,
    /// In the meter's unit.
    pub amount: f64,
}

/// The counters of one meter that matter now.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
pub struct MeterQuery {
    /// The meter.
    pub meter: Id,
    /// Counters that lapse by then do not count.
    pub after: Instant,
}

/// What all hosts have charged, and what the others hold.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, TS)]
pub struct Counts {
    /// With all of this host's charges, whether or not the store has them yet.
    pub counters: Vec<Charge>,
    /// Without this host's reservations.
    pub held: Vec<Held>,
}

#[derive(Debug, Default)]
pub(super) struct Counters {
    charged: FxHashMap<Id, BTreeMap<Instant, f64>>,
    /// With the number of holders, so that rounding leaves nothing behind the last.
    held_here: FxHashMap<Id, (usize, f64)>,
    held_elsewhere: FxHashMap<Id, f64>,
}

impl Counters {
    /// The counters that lapse after `after` and no later than `through`, soonest first.
    pub(super) fn between(
        &self,
        meter: &str,
        after: Instant,
        through: Instant,
    ) -> impl DoubleEndedIterator<Item = (Instant, f64)> + Clone {
        let range = (Bound::Excluded(after), Bound::Included(through.max(after)));
        let counters = self.charged.get(meter).into_iter().flat_map(move |counters| counters.range(range));
        counters.map(|(until, amount)| (*until, *amount)).filter(|(_, amount)| *amount > 0.0)
    }

    pub(super) fn held(&self, meter: &str) -> f64 {
        self.held_here.get(meter).map_or(0.0, |(_, sum)| *sum) + self.held_elsewhere.get(meter).unwrap_or(&0.0)
    }

    pub(super) fn add(&mut self, charge: &Charge) {
        let counters = self.charged.entry(charge.meter.clone()).or_default();
        *counters.entry(charge.until).or_default() += charge.amount;
    }

    /// Drops a meter's oldest counters, if it has many and they have lapsed by `time`.
    pub(super) fn prune(&mut self, meter: &str, time: Instant) {
        let Some(counters) = self.charged.get_mut(meter) else { return };
        while counters.len() > COUNTERS_KEPT && counters.first_key_value().is_some_and(|(until, _)| *until <= time) {
            counters.pop_first();
        }
    }

    pub(super) fn hold(&mut self, held: &Held) {
        let (holders, sum) = self.held_here.entry(held.meter.clone()).or_default();
        *holders += 1;
        *sum += held.amount;
    }

    pub(super) fn release(&mut self, held: &Held) {
        if let Some((holders @ 2.., sum)) = self.held_here.remove(&held.meter) {
            self.held_here.insert(held.meter.clone(), (holders - 1, sum - held.amount));
        }
    }

    pub(super) fn forget(&mut self, meter: &str) {
        self.charged.remove(meter);
    }

    pub(super) fn replace(&mut self, counts: &Counts) {
        self.charged.clear();
        self.held_elsewhere.clear();
        for charge in &counts.counters {
            self.add(charge);
        }
        for held in &counts.held {
            *self.held_elsewhere.entry(held.meter.clone()).or_default() += held.amount;
        }
    }
}
