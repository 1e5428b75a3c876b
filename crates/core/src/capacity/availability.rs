//! Whether a route can take a request. Asking never changes anything.

use super::{Capacity, ProviderId, Rest, RouteId, health::Access, limiter::Limiter};
use crate::{
    quota::{Bar, Verdict},
    route::Id,
    sharing::Load,
    text::{Text, text},
    time::Instant,
};

/// What a request has to respect, beyond declared limits and budgets.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Class {
    /// Nothing more: its caller chose its route.
    Named,
    /// Learned limits. It cannot go elsewhere, so a rest would only delay it.
    Pinned,
    /// Learned limits and rests.
    Movable,
}

/// Who is asking.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Demand<'a> {
    pub(crate) class: Class,
    pub(crate) session: &'a Id,
    /// Whether it is for a child that has yet to start, and so comes after siblings that are on their way.
    pub(crate) is_new: bool,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Availability<'a> {
    Ready,
    Full {
        /// When to ask again, if no [`Change`](super::Change) comes first.
        opens_at: Instant,
        /// Whether it is the provider, and not the owner, that holds the request back.
        learned: bool,
    },
    Out(Outage<'a>),
}

/// Why a route takes no request.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Outage<'a> {
    Barred(Bar),
    Resting(&'a Rest),
    /// A request `sent` at that time is finding out whether the route is back, and `passes` at the latest then.
    Probing {
        rest: &'a Rest,
        sent: Instant,
        passes: Instant,
    },
    /// Its provider's slots are held by requests that have long made no progress.
    Hung {
        since: Instant,
    },
}

impl<'a> Outage<'a> {
    pub(crate) fn rest(self) -> Option<&'a Rest> {
        match self {
            Self::Resting(rest) | Self::Probing { rest, .. } => Some(rest),
            Self::Barred(_) | Self::Hung { .. } => None,
        }
    }

    /// When the route is next tried in the ordinary way.
    pub(crate) fn retry_at(self) -> Instant {
        match self {
            Self::Barred(bar) => bar.until.unwrap_or(Instant::NEVER),
            Self::Resting(rest) => rest.until,
            Self::Probing { passes, .. } => passes,
            Self::Hung { .. } => Instant::NEVER,
        }
    }

    /// When the route is expected to serve again; `now` if that may be at any moment.
    pub(crate) fn back_at(self, now: Instant) -> Instant {
        match self {
            Self::Barred(_) => self.retry_at(),
            Self::Resting(rest) => rest.back_at(now),
            Self::Probing { .. } | Self::Hung { .. } => now,
        }
    }

    /// The reset that a budget, a plan or the provider itself states.
    pub(crate) fn resets_at(self) -> Option<Instant> {
        if let Self::Barred(bar) = self { bar.until } else { self.rest()?.fault.resets_at }
    }

    /// Since when it has been out, where that is known.
    pub(crate) fn since(self) -> Option<Instant> {
        if let Self::Hung { since } = self { Some(since) } else { self.rest().map(|rest| rest.since) }
    }
}

/// The slots of a route, for a report.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Slots {
    pub(crate) in_flight: u32,
    /// Empty, and kept for main agents.
    pub(crate) kept: u32,
    /// The lowest limit that is declared or learned.
    pub(crate) limit: Option<u32>,
    pub(crate) learned: bool,
}

impl Capacity {
    pub(crate) fn availability(&self, route: RouteId, demand: Demand<'_>, now: Instant) -> Availability<'_> {
        match (self.room(route, demand, now), self.ailing(route, demand.class, now)) {
            (room @ Availability::Out(Outage::Barred(_)), _) | (room, None) => room,
            (_, Some(outage)) => Availability::Out(outage),
        }
    }

    fn ailing(&self, route: RouteId, class: Class, now: Instant) -> Option<Outage<'_>> {
        let health = &self.tables[route].health;
        let rest = health.rest().filter(|_| class == Class::Movable)?;
        match health.access(now) {
            Access::Open | Access::Probation => None,
            Access::Probing { sent, passes } => Some(Outage::Probing { rest, sent, passes }),
            Access::Resting => Some(Outage::Resting(rest)),
        }
    }

    /// A route's availability by its quota and its limits alone.
    pub(crate) fn room(&self, id: RouteId, demand: Demand<'_>, now: Instant) -> Availability<'_> {
        match self.verdict(id, demand.session, now) {
            Verdict::Allowed => {}
            Verdict::Wait(budget) => return self.reserved(id, budget, now),
            Verdict::Barred(bar) => return Availability::Out(Outage::Barred(bar)),
        }
        let (provider, route) = (&self.tables[id.provider], &self.tables[id]);
        let load = self.tables.provider_load(id.provider);
        let [ahead, ahead_on_route] =
            [&provider.inbound, &route.inbound].map(|inbound| if demand.is_new { inbound.count() as usize } else { 0 });
        let declared = provider.limiter.declared_allows(load, ahead, now);
        let learned = || {
            provider.limiter.learned_allows(load, ahead, now)
                && route.limiter.learned_allows(self.tables.route_load(id), ahead_on_route, now)
        };
        if declared && (demand.class == Class::Named || learned()) {
            return Availability::Ready;
        }
        let opens_at = provider.limiter.opens_at(now).into_iter().chain(route.limiter.opens_at(now)).min();
        match self.hangs_at(id.provider) {
            since if since > now => {
                Availability::Full { opens_at: since.min(opens_at.unwrap_or(since)), learned: declared }
            }
            since => Availability::Out(Outage::Hung { since }),
        }
    }

    /// When a provider counts as hung, unless one of its requests makes progress or ends.
    pub(super) fn hangs_at(&self, provider: ProviderId) -> Instant {
        let is_idle = self.tables.provider_load(provider).in_flight() == 0;
        if is_idle { Instant::NEVER } else { self.tables[provider].active_at + self.silence(provider) }
    }

    /// Whether a provider has room on any of its routes.
    pub(crate) fn has_room(&self, provider: ProviderId, now: Instant) -> bool {
        let (state, load) = (&self.tables[provider], self.tables.provider_load(provider));
        let on_route = |id: &RouteId| self.tables[*id].limiter.learned_allows(self.tables.route_load(*id), 0, now);
        state.limiter.declared_allows(load, 0, now)
            && state.limiter.learned_allows(load, 0, now)
            && state.routes.iter().any(on_route)
    }

    /// Whether a route is to be tried by one child only, and that one is on its way.
    pub(crate) fn awaits_probe(&self, route: RouteId, now: Instant) -> bool {
        let route = &self.tables[route];
        route.inbound.count() > 0 && route.health.access(now) == Access::Probation
    }

    /// The seconds that a request is likely to wait for a full route behind `ahead` others, if each takes `service`.
    pub(crate) fn expected_wait(&self, id: RouteId, ahead: usize, service: f64, now: Instant) -> f64 {
        let provider = &self.tables[id.provider];
        let load = self.tables.provider_load(id.provider);
        // A busy provider that has not moved for longer than requests should take is slower than was thought.
        let is_busy = provider.limiter.in_flight(load) > 0;
        let service = if is_busy { service.max((now - provider.turned_over).as_secs_f64()) } else { service };
        let at_provider = provider.limiter.expected_wait(load, ahead, service, now);
        at_provider.max(self.tables[id].limiter.expected_wait(self.tables.route_load(id), ahead, service, now))
    }

    /// Children sent to a route that have yet to make their first request.
    pub(crate) fn inbound(&self, route: RouteId) -> usize {
        self.tables[route].inbound.count() as usize
    }

    /// The route's own slots if its limit is the lowest, and otherwise its provider's.
    pub(crate) fn slots(&self, id: RouteId) -> Slots {
        let limiter = &self.tables[id.provider].limiter;
        let slots = |limiter: &Limiter, load: Load, limit: Option<u32>, learned| Slots {
            in_flight: limiter.in_flight(load),
            kept: limit.map_or(0, |limit| limiter.others.taken(limit, load) - limiter.in_flight(load)),
            limit,
            learned,
        };
        let load = self.tables.provider_load(id.provider);
        let declared = slots(limiter, load, limiter.declared.at_once, false);
        let shared = slots(limiter, load, limiter.learned_limit(), true);
        let of_route = &self.tables[id].limiter;
        let own = slots(of_route, self.tables.route_load(id), of_route.learned_limit(), true);
        [declared, shared, own].into_iter().min_by_key(|slots| slots.limit.unwrap_or(u32::MAX)).unwrap_or(declared)
    }

    /// An outage in a few words, without the provider's own.
    pub(crate) fn explain(&self, outage: Outage<'_>) -> Text {
        match outage {
            Outage::Barred(bar) => self.quota.explain(bar),
            Outage::Resting(rest) | Outage::Probing { rest, .. } => {
                text!("resting: {}", "已暂停：{}", rest.fault.summary())
            }
            Outage::Hung { .. } => {
                text!(
                    "its provider's slots are held by requests that make no progress",
                    "其提供商的名额被没有进展的请求占用"
                )
            }
        }
    }
}
