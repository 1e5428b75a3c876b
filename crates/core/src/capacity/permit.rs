//! The right to send one request. A permit is the count: a slot is in use for exactly as long as one is alive.

use std::time::Duration;

use super::{Capacity, Change, Class, Demand, Target, gauge::Token, limiter::Admission};
use crate::{
    failure::{Fault, Kind},
    prompt::Size,
    protocol::Usage,
    quota::{Bill, Delivery, Reservation},
    sharing::{Confirmation, Hold},
    time::Instant,
};

#[derive(Debug)]
#[must_use = "those who wait are told only when it is released"]
pub(crate) struct Permit {
    pub(crate) target: Target,
    pub(super) reservation: Reservation,
    pub(super) hold: Option<Hold>,
    pub(super) size: Size,
    acquired: Instant,
    is_probe: bool,
    /// At its provider, and at its route.
    pub(super) admissions: [Admission; 2],
    slots: Option<[Token; 2]>,
    pub(super) stream: Option<Stream>,
}

/// A request that has gone out.
#[derive(Debug)]
pub(super) struct Stream {
    pub(super) sent: Instant,
    /// Its first progress and its latest.
    pub(super) progress: Option<(Instant, Instant)>,
    pub(super) longest_pause: Duration,
    /// Whether its times say something about its route's steps.
    pub(super) is_timed: bool,
    pub(super) unanswered: Option<Token>,
    pub(super) scout: Option<Token>,
}

/// What came of a request that was sent.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Observation<'a> {
    pub(crate) answered: bool,
    /// None if it was answered or given up, which says nothing against its route.
    pub(crate) fault: Option<&'a Fault>,
    /// Whether it was closed from this side, so that the provider may have gone on with it.
    pub(crate) abandoned: bool,
    pub(crate) usage: Option<Usage>,
    pub(crate) streamed: u64,
}

impl Observation<'_> {
    /// What came back, unless the provider refused the request before accepting it, which is free.
    pub(crate) fn delivery(self) -> Option<Delivery> {
        let (usage, streamed) = (self.usage.unwrap_or_default(), self.streamed);
        let was_refused = !self.abandoned && self.fault.is_some_and(|fault| fault.was_refused);
        (!was_refused || streamed > 0 || usage.total() > 0).then_some(Delivery {
            usage,
            streamed,
            complete: self.answered,
        })
    }
}

/// A refusal that a limit explains, and that is not held against its route.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Refusal {
    /// The request was sent beyond the limit on purpose.
    OfTrial,
    ForRoom,
}

impl Permit {
    pub(crate) fn acquired(&self) -> Instant {
        self.acquired
    }

    /// Whether it tests a route that has been out.
    pub(crate) fn is_probe(&self) -> bool {
        self.is_probe
    }

    pub(crate) fn size(&self) -> Size {
        self.size
    }

    /// What its request is billed if nothing more is heard of it.
    pub(crate) fn bill_if_lost(&self) -> Bill {
        self.reservation.bill_if_lost()
    }

    pub(crate) fn output_cap(&self) -> Option<u64> {
        self.reservation.estimate.output_cap
    }

    pub(crate) fn sent(&self) -> Instant {
        self.stream.as_ref().map_or(self.acquired, |stream| stream.sent)
    }

    pub(crate) fn first_progress(&self) -> Option<Instant> {
        Some(self.stream.as_ref()?.progress?.0)
    }

    /// Keeps its times from being learned.
    pub(crate) fn discount_times(&mut self) {
        if let Some(stream) = &mut self.stream {
            stream.is_timed = false;
        }
    }
}

impl Capacity {
    /// Takes a slot for a prompt of `size`, and reserves its cost. The caller has seen that the route has room.
    pub(crate) fn acquire(
        &mut self,
        target: Target,
        demand: Demand<'_>,
        size: Size,
        output_cap: Option<u64>,
        now: Instant,
    ) -> Permit {
        let (route, obeys_learned) = (target.route, demand.class != Class::Named);
        let loads = [self.tables.provider_load(route.provider), self.tables.route_load(route)];
        let admissions = [
            self.tables[route.provider].limiter.admit(loads[0], obeys_learned, now),
            self.tables[route].limiter.admit(loads[1], obeys_learned, now),
        ];
        // Trials come and go beside a hung request, and say nothing of it.
        if loads[0].in_flight() == 0 || !admissions.iter().any(|admission| admission.is_trial()) {
            self.note_activity(route.provider, now);
        }
        self.tables[route.provider].turned_over = now;
        let reservation = self.reserve(route, demand.session, self.billable(route, size, output_cap), now);
        Permit {
            target,
            hold: self.claim(route, obeys_learned, &reservation, now),
            reservation,
            size,
            acquired: now,
            is_probe: demand.class == Class::Movable && self.tables[route].health.admit(now),
            admissions,
            slots: Some([self.tables[route.provider].in_flight.take(), self.tables[route].in_flight.take()]),
            stream: None,
        }
    }

    pub(crate) fn confirm(&self, permit: &Permit, now: Instant) -> Confirmation {
        let route = permit.target.route;
        let is_overfull = self.tables[route.provider].limiter.is_overfull(self.tables.provider_load(route.provider));
        if is_overfull || self.barred(route, &permit.reservation.session, now).is_some() {
            return Confirmation::Lost;
        }
        self.confirmation(permit.hold.as_ref())
    }

    /// Notes that a permit's request goes out, with a prompt that may have changed its `size`.
    pub(crate) fn send(&mut self, permit: &mut Permit, size: Size, now: Instant) {
        let route = permit.target.route;
        let loads = [self.tables.provider_load(route.provider), self.tables.route_load(route)];
        self.tables[route.provider].limiter.sent(&mut permit.admissions[0], loads[0], now);
        self.tables[route].limiter.sent(&mut permit.admissions[1], loads[1], now);
        permit.size = size;
        permit.reservation.estimate = self.billable(route, size, permit.output_cap());
        permit.stream = Some(Stream {
            sent: now,
            progress: None,
            longest_pause: Duration::ZERO,
            is_timed: true,
            unanswered: Some(self.tables[route].unanswered.take()),
            scout: None,
        });
    }

    /// Notes that a request has streamed something. Its step may have been cut after waiting so long before.
    pub(crate) fn progress(&mut self, permit: &mut Permit, cut_after: Option<Duration>, now: Instant) {
        let Some(stream) = &mut permit.stream else { return };
        let (route, sent) = (permit.target.route, stream.sent);
        let (first, latest) = stream.progress.unwrap_or((now, now));
        stream.progress = Some((first, now));
        stream.longest_pause = stream.longest_pause.max(now - latest);
        self.tables[route].progressed_at = now;
        self.note_activity(route.provider, now);
        if self.change_health(route, now, |health| health.progressed(sent)) {
            self.changes.push(Change::Recovered);
        }
        if stream.unanswered.take().is_some() {
            self.tables[route.provider].limiter.served(permit.admissions[0]);
            let state = &mut self.tables[route];
            state.limiter.served(permit.admissions[1]);
            state.newest_served = state.newest_served.max(sent);
            state.refused_alone = None;
            if permit.admissions.iter().any(|admission| admission.is_trial()) {
                self.changes.push(Change::Room(route.provider));
            }
            self.learn_first_token(permit, cut_after, now);
        }
    }

    /// Gives back a permit whose request was never sent.
    pub(crate) fn withdraw(&mut self, mut permit: Permit, now: Instant) {
        let route = permit.target.route;
        self.tables[route.provider].limiter.withdraw(permit.admissions[0]);
        self.tables[route].limiter.withdraw(permit.admissions[1]);
        self.free(&mut permit);
        self.end_probe(&permit);
        if let Some(hold) = permit.hold {
            self.change_sharing(|sharing| sharing.withdraw(hold));
        }
        self.settle(permit.reservation, None, None, now);
    }

    /// Gives back a permit, learns from what was observed, and books what the provider may bill.
    pub(crate) fn release(
        &mut self,
        mut permit: Permit,
        seen: Observation<'_>,
        now: Instant,
    ) -> (Bill, Option<Refusal>) {
        let (route, sent) = (permit.target.route, permit.sent());
        self.free(&mut permit);
        let refusal = seen.fault.and_then(|fault| self.learn_limit(&permit, fault, now));
        if refusal.is_none() {
            self.note_activity(route.provider, now);
        }
        match seen.fault.filter(|_| refusal.is_none()) {
            None if seen.answered => {
                self.learn_pace(&permit, seen, now);
                self.tables[route].health.answered(sent);
            }
            // These may be the request's own fault. Whoever learns otherwise calls `blame`.
            Some(Fault {
                kind: Kind::Unknown | Kind::TooLarge | Kind::Overflow | Kind::ContentRefused | Kind::HostHandles,
                ..
            })
            | None => {}
            Some(fault) => self.blame(permit.target, fault, sent, now),
        }
        self.end_probe(&permit);
        (self.settle(permit.reservation, permit.hold, seen.delivery(), now), refusal)
    }

    fn free(&mut self, permit: &mut Permit) {
        permit.slots = None;
        self.changes.push(Change::Room(permit.target.route.provider));
    }

    /// Lets another request probe, if this one was the probe and has taught nothing.
    fn end_probe(&mut self, permit: &Permit) {
        if permit.is_probe {
            self.tables[permit.target.route].health.withdraw_probe(permit.acquired);
            self.changes.push(Change::Route(permit.target.route));
        }
    }
}
