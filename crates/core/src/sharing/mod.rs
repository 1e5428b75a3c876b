//! The rules by which hosts share slots, rates, quotas and what they have learned, through a store that knows none.
//!
//! Its owner tells it this host's loads and claims, and asks after each event for the next [`Exchange`]. There is one
//! at a time, and it carries all that has changed since the last. A host with no request open makes none.

mod counters;
mod exchange;
mod facts;
mod fault;
mod holds;
mod leases;
mod link;
mod slots;
mod status;

use std::{collections::BTreeMap, time::Duration};

use self::{
    counters::{Amounts, Counters},
    facts::Facts,
    fault::Fault,
    holds::Holding,
    leases::{Lease, Leases},
    link::Link,
};
pub use self::{
    exchange::{Cursor, Entry, Exchange, Reply, Update},
    status::{HostSlots, ProviderSlots, StoreState, StoreStatus},
};
pub(crate) use self::{
    holds::{Confirmation, Hold, Needs},
    link::Clock,
    slots::{Load, Others, Scope},
};
use crate::{
    config::Server,
    quota::{Charge, MeterQuery},
    route::Id,
    time::{DAY, Instant, millis},
};

struct Timing {
    /// How often a host with open requests renews its lease and reads the others', or tries a store that failed.
    heartbeat: Duration,
    /// How long a lease outlives its host. It is many heartbeats, since a busy host may stand still for seconds.
    lease: Duration,
    /// How long the other hosts are given to write their leases again, when the store is back.
    relearning: Duration,
    /// How long requests under a quota wait for a store that may be restarting or locked.
    doubt: Duration,
    /// How long a free slot is left for another host.
    offer: Duration,
    /// How long none is left for a host that did not take it.
    passed_over: Duration,
    /// How long the store can tell that an update is a repeat. A journal may be replayed that much later.
    memory: Duration,
}

const TIMING: Timing = Timing {
    heartbeat: Duration::from_secs(1),
    lease: Duration::from_secs(12),
    relearning: Duration::from_secs(4),
    doubt: Duration::from_secs(10),
    offer: Duration::from_secs(1),
    passed_over: Duration::from_secs(8),
    memory: DAY.saturating_mul(35),
};

/// How closely a host has to follow the others.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Work {
    /// No child has a request open.
    Idle,
    Busy,
    /// A request waits for something that another host may give up.
    Waiting,
}

#[derive(Debug)]
pub(crate) struct Sharing {
    /// Unique to this engine.
    id: Id,
    /// For people.
    name: String,
    /// How many stores it has had.
    links: u32,
    link: Link,
    leases: Leases,
    counters: Counters,
    facts: Facts,
    holds: BTreeMap<u64, Holding>,
    last_hold: u64,
    /// This host's part of the counters of requests a minute.
    own_requests: Amounts,
    /// The lease as it was last sent.
    written: Lease,
    work: Work,
    is_watching: bool,
    wants_news: bool,
    /// Whether the store has lost what it had, and has yet to be given it back.
    is_restoring: bool,
    ledger_fault: Option<String>,
}

impl Sharing {
    pub(crate) fn new(id: Id, name: String) -> Self {
        Self {
            link: Link::new(id.clone(), None),
            id,
            name,
            links: 0,
            leases: Leases::default(),
            counters: Counters::default(),
            facts: Facts::default(),
            holds: BTreeMap::new(),
            last_hold: 0,
            own_requests: Amounts::default(),
            written: Lease::default(),
            work: Work::Idle,
            is_watching: false,
            wants_news: false,
            is_restoring: false,
            ledger_fault: None,
        }
    }

    pub(crate) fn id(&self) -> &Id {
        &self.id
    }

    pub(crate) fn clock(&self) -> Clock {
        self.link.clock
    }

    /// Moves to another store, with the requests that are open. What was counted stays in the old one.
    pub(crate) fn set_server(&mut self, server: Option<&Server>) {
        if self.link.server.as_ref() != server {
            self.links += 1;
            self.link = Link::new(format!("{}.{}", self.id, self.links).into(), server.cloned());
            (self.leases, self.counters, self.facts, self.own_requests, self.written) = Default::default();
            (self.is_watching, self.is_restoring) = (false, false);
            self.counters.add(self.holds.values().flat_map(Holding::charges), 1.0);
        }
    }

    /// Sets what this host has and wants.
    pub(crate) fn set_loads(&mut self, loads: impl Iterator<Item = (Scope, Load)>, work: Work, now: Instant) {
        self.leases.set_own(loads, self.link.clock.to_store(now));
        self.work = work;
    }

    /// Sets the meters that are read: those of quotas, and those of providers with a limit on requests a minute.
    pub(crate) fn follow<'a>(&mut self, meters: Vec<MeterQuery>, rated: impl Iterator<Item = &'a Id>, now: Instant) {
        let queries: Vec<_> = rated.map(|provider| self.rate_query(provider, now)).collect();
        for MeterQuery { meter, after } in &queries {
            self.own_requests.drop_lapsed(meter, *after);
        }
        self.counters.follow(meters.into_iter().chain(queries));
    }

    /// Brings the division of slots up to the time, and returns the providers at which other hosts have a load.
    pub(crate) fn review(&mut self, now: Instant) -> impl Iterator<Item = &Id> {
        self.leases.review_offers(now);
        self.leases.others().flat_map(|lease| &lease.loads).map(|(scope, _)| &scope.provider)
    }

    pub(crate) fn others_in(&self, scope: &Scope, now: Instant) -> Others {
        self.leases.others_in(scope, self.link.is_cut(), now)
    }

    /// Raises counters by what they were just found to lack. If several hosts do, they are raised once.
    pub(crate) fn make_up(&mut self, shortfalls: &[Charge]) {
        self.counters.make_up(shortfalls);
    }

    /// Tells the other hosts, and later runs, a fact.
    pub(crate) fn publish(&mut self, key: String, value: String) {
        self.facts.put(key, value);
    }

    /// Notes that another host has changed something.
    pub(crate) fn notice(&mut self) {
        self.wants_news = true;
    }

    /// Has the store read unless it just was, and says whether its answer is worth waiting for.
    pub(crate) fn refresh(&mut self, now: Instant) -> bool {
        let is_stale = !self.link.is_fresh(now) || self.counters.has_unread();
        self.wants_news |= is_stale && self.link.is_free(now);
        is_stale && self.link.is_worth_waiting_for(now)
    }

    pub(crate) fn is_exchanging(&self) -> bool {
        self.link.is_open()
    }

    /// Whether there is a reason for an exchange now.
    pub(crate) fn is_due(&self, now: Instant) -> bool {
        self.link.is_free(now)
            && (self.wants_news || (self.work == Work::Waiting) != self.is_watching || self.must_write(now))
    }

    pub(crate) fn exchange(&mut self, now: Instant) -> Exchange {
        self.send(self.must_write(now).then(|| self.lease()), now)
    }

    /// The exchange that ends this host's part, if it has any. It need not wait for an open one.
    pub(crate) fn leave(&mut self, now: Instant) -> Option<Exchange> {
        self.withdraw_unconfirmed();
        let has_part = self.written != Lease::default() || self.link.is_behind();
        self.work = Work::Idle;
        (has_part || self.counters.has_unsent() || self.facts.has_unsent())
            .then(|| self.send(Some(Lease::default()), now))
    }

    /// When [`Sharing::exchange`] is next due, whatever else happens.
    pub(crate) fn wake_at(&self) -> Option<Instant> {
        let is_active = self.work != Work::Idle || self.leases.own.values().any(|load| load.is_active());
        self.link.renew_at().filter(|_| is_active)
    }

    /// Takes the reply to the exchange of `host`, and if it is an answer returns the facts that are news.
    pub(crate) fn receive(&mut self, host: &str, reply: Reply, now: Instant) -> Option<Vec<(String, String)>> {
        if *self.link.host != *host {
            return None;
        }
        match reply {
            Reply::Done { now: store_time, version, leases, entries } => {
                if self.link.is_cut() || self.is_restoring {
                    self.leases.relearn(now);
                }
                self.is_restoring = false;
                let took = self.link.answered(store_time, now);
                let (facts, counters): (Vec<_>, _) =
                    entries.into_iter().partition(|(topic, ..)| **topic == *facts::TOPIC);
                self.leases.read(leases, now);
                self.leases.confirmed(&self.written.loads);
                self.counters.read(version, counters);
                // The lease behind an answer that is this late may be about to lapse.
                if took < TIMING.lease / 2 {
                    self.decide(now);
                }
                return Some(self.facts.read(version, facts.into_iter().map(|(_, key, value)| (key, value)).collect()));
            }
            Reply::Forgotten => {
                self.link.repeat();
                self.counters.restore();
                self.facts.restore();
                self.is_restoring = true;
            }
            Reply::Failed { code, message } => {
                self.link.failed(Fault { code, message }, now);
                self.give_up_waiting();
            }
        }
        None
    }

    fn must_write(&self, now: Instant) -> bool {
        self.link.is_behind()
            || self.is_restoring
            || self.counters.has_unsent()
            || self.facts.has_unsent()
            || self.holds.values().any(Holding::is_pending)
            || self.wake_at().is_some_and(|at| at <= now)
            || self.lease() != self.written
    }

    fn lease(&self) -> Lease {
        if self.leases.own.is_empty() && self.holds.is_empty() {
            return Lease::default();
        }
        let (advanced, held) = self.reserved();
        Lease { name: self.name.clone(), loads: self.leases.own.clone().into_iter().collect(), advanced, held }
    }

    fn send(&mut self, lease: Option<Lease>, now: Instant) -> Exchange {
        let update = lease.map(|lease| {
            self.mark_sent();
            self.written = lease;
            Update {
                number: self.link.next_number(),
                lease: serde_json::to_string(&self.written).ok().filter(|_| self.written != Lease::default()),
                restores: self.is_restoring,
                floors: self.counters.floors(now),
                adds: self.counters.send(now),
                puts: self.facts.send(),
                keep_ms: millis(TIMING.memory),
            }
        });
        self.link.sent(now);
        (self.wants_news, self.is_watching) = (false, self.work == Work::Waiting);
        Exchange {
            server: self.link.server.clone(),
            host: self.link.host.clone(),
            acknowledged: self.link.acknowledged,
            update,
            cursors: self.counters.ask().chain([self.facts.cursor()]).collect(),
            lease_ms: millis(TIMING.lease),
            watch: self.is_watching,
        }
    }
}
