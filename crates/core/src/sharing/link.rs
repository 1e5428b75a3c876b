//! A host's line to one store: what is on its way, what has been acknowledged, and whether the store answers.

use std::time::Duration;

use super::{TIMING, fault::Fault};
use crate::{config::Server, route::Id, time::Instant};

/// Clocks that differ by less than this, beside the time that an exchange takes, count as equal.
const CLOCK_TOLERANCE: Duration = Duration::from_millis(250);

#[derive(Debug)]
pub(super) struct Link {
    pub(super) host: Id,
    pub(super) server: Option<Server>,
    pub(super) clock: Clock,
    /// The number of the last update that was sent.
    numbered: u64,
    pub(super) acknowledged: u64,
    /// When the open exchange was sent.
    sent_at: Option<Instant>,
    /// When the last acknowledged update was sent.
    renewed_at: Instant,
    answered_at: Option<Instant>,
    outage: Option<Outage>,
}

#[derive(Debug)]
struct Outage {
    fault: Fault,
    retry_at: Instant,
    /// Until then it may be a restart or a passing lock.
    doubted_until: Instant,
    is_certain: bool,
}

/// How far the store's clock is ahead of this host's. Times that pass between hosts are on the store's.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Clock {
    pub(crate) ahead_ms: i64,
}

impl Clock {
    pub(crate) fn to_store(self, local: Instant) -> Instant {
        Instant::from_millis(local.as_millis().saturating_add_signed(self.ahead_ms))
    }

    pub(crate) fn to_local(self, stored: Instant) -> Instant {
        Instant::from_millis(stored.as_millis().saturating_add_signed(-self.ahead_ms))
    }
}

impl Link {
    pub(super) fn new(host: Id, server: Option<Server>) -> Self {
        Self {
            host,
            server,
            clock: Clock::default(),
            numbered: 0,
            acknowledged: 0,
            sent_at: None,
            renewed_at: Instant::default(),
            answered_at: None,
            outage: None,
        }
    }

    /// Whether an exchange awaits its reply.
    pub(super) fn is_open(&self) -> bool {
        self.sent_at.is_some()
    }

    /// Whether an exchange may be sent. There is one at a time.
    pub(super) fn is_free(&self, now: Instant) -> bool {
        !self.is_open() && self.outage.as_ref().is_none_or(|outage| outage.retry_at <= now)
    }

    /// Whether an update is still to be acknowledged.
    pub(super) fn is_behind(&self) -> bool {
        self.acknowledged < self.numbered
    }

    pub(super) fn has_answered(&self) -> bool {
        self.answered_at.is_some()
    }

    pub(super) fn is_fresh(&self, now: Instant) -> bool {
        self.answered_at.is_some_and(|at| now - at < TIMING.heartbeat)
    }

    /// Whether an exchange is likely to be answered, or to fail at once.
    pub(super) fn is_worth_waiting_for(&self, now: Instant) -> bool {
        let pause = |fault: &Fault| if fault.is_delay() { TIMING.doubt } else { Duration::ZERO };
        self.outage.as_ref().is_none_or(|outage| outage.retry_at + pause(&outage.fault) <= now)
    }

    /// When a host that has a lease must next write.
    pub(super) fn renew_at(&self) -> Option<Instant> {
        let due = self.outage.as_ref().map_or(self.renewed_at + TIMING.heartbeat, |outage| outage.retry_at);
        self.sent_at.is_none().then_some(due)
    }

    /// Whether the last exchange failed.
    pub(super) fn is_cut(&self) -> bool {
        self.outage.is_some()
    }

    /// Why the store is out of use, once there is no point in waiting for it.
    pub(super) fn fault(&self) -> Option<&Fault> {
        self.outage.as_ref().filter(|outage| outage.is_certain).map(|outage| &outage.fault)
    }

    pub(super) fn next_number(&mut self) -> u64 {
        self.numbered += 1;
        self.numbered
    }

    pub(super) fn sent(&mut self, now: Instant) {
        self.sent_at = Some(now);
    }

    /// Notes an answer at `store_time`, and returns how long it took.
    pub(super) fn answered(&mut self, store_time: Instant, now: Instant) -> Duration {
        let sent = self.sent_at.take().unwrap_or(now);
        if self.is_behind() {
            (self.acknowledged, self.renewed_at) = (self.numbered, sent);
        }
        (self.answered_at, self.outage) = (Some(now), None);

        let (read, took) = (self.clock.to_local(store_time), now - sent);
        if read + CLOCK_TOLERANCE < sent || now + CLOCK_TOLERANCE < read {
            self.clock.ahead_ms = store_time.as_millis().cast_signed() - (sent + took / 2).as_millis().cast_signed();
        }
        took
    }

    /// Notes that the store wants the exchange again, with more in it.
    pub(super) fn repeat(&mut self) {
        self.sent_at = None;
    }

    pub(super) fn failed(&mut self, fault: Fault, now: Instant) {
        let sent = self.sent_at.take().unwrap_or(now);
        let doubted_until = self.outage.as_ref().map_or(sent + TIMING.doubt, |outage| outage.doubted_until);
        let may_pass = fault.is_delay() || (self.server.is_some() && self.has_answered());
        let is_certain = self.fault().is_some() || !may_pass || doubted_until <= now;
        self.outage = Some(Outage { fault, retry_at: now + TIMING.heartbeat, doubted_until, is_certain });
    }
}
