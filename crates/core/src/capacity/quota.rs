//! Puts the [`Quota`] behind permits: it is asked before one is given, holds its reservation, and books its end.

use super::{Availability, Capacity, Change, Outage, Permit, RouteId};
use crate::{
    prices::Prices,
    prompt::Size,
    protocol::Effect,
    quota::{Bill, Booking, Delivery, Estimate, Quota, Rates, Reservation, Spender, Usage, Verdict, WindowStatus},
    route::{Id, Route},
    sharing::Hold,
    time::{Calendar, Instant},
    usage, whole,
};

impl Capacity {
    pub(crate) fn quota(&self) -> &Quota {
        &self.quota
    }

    /// Changes what is known of budgets and plans, which may concern any request.
    pub(crate) fn quota_mut(&mut self) -> &mut Quota {
        self.changes.push(Change::All);
        &mut self.quota
    }

    pub(crate) fn prices(&self) -> &Prices {
        &self.prices
    }

    pub(crate) fn prices_mut(&mut self) -> &mut Prices {
        self.changes.push(Change::All);
        &mut self.prices
    }

    pub(crate) fn calendar(&self) -> Calendar {
        self.quota.calendar
    }

    pub(crate) fn set_calendar(&mut self, calendar: Calendar) {
        if calendar != self.calendar() {
            self.quota_mut().calendar = calendar;
        }
    }

    pub(crate) fn forget_session(&mut self, session: &Id) {
        self.main_left(session);
        self.quota.forget(session);
    }

    /// What tokens are worth on a route now, in a prompt of this size.
    pub(crate) fn rates(&self, route: &Route, prompt_tokens: u64, now: Instant) -> Rates {
        let time = self.calendar().clock(now);
        let price = self.prices.price(route, prompt_tokens, time);
        let credits = self.readings.source(&route.provider).map(|it| usage::credits(it, &route.model, price, time));
        Rates { price, subscription: self.prices.is_subscription(route), credits }
    }

    /// What a subscription's tokens would have cost on the cheapest metered route among `others`, or else its own.
    pub(crate) fn saved(&self, route: &Route, used: Usage, others: impl Iterator<Item = RouteId>, at: Instant) -> f64 {
        let own = self.rates(route, used.prompt(), at);
        if !own.subscription {
            return 0.0;
        }
        let costs = others.filter_map(|other| self.rates(self.route_name(other), used.prompt(), at).cost(used));
        costs.filter(|cost| *cost > 0.0).reduce(f64::min).or_else(|| Some(own.price?.of(used))).unwrap_or(0.0)
    }

    /// What budgets and plans say to a child of `session` on a route.
    pub(crate) fn verdict(&self, id: RouteId, session: &Id, now: Instant) -> Verdict {
        let route = self.route_name(id);
        if !self.quota.concerns(route) {
            return Verdict::Allowed;
        }
        let (rates, main_agent) = (self.rates(route, 0, now), self.has_main_agent(id.provider));
        self.quota.check(Spender { route, session, rates, main_agent }, now)
    }

    /// What keeps children of `session` off a route, if a budget or a plan does.
    pub(crate) fn barred(&self, route: RouteId, session: &Id, now: Instant) -> Option<Outage<'_>> {
        let Verdict::Barred(bar) = self.verdict(route, session, now) else { return None };
        Some(Outage::Barred(bar))
    }

    /// The availability of a route whose `budget`, or else plan, is all reserved. It is out if the holders have hung.
    pub(super) fn reserved(&self, route: RouteId, budget: Option<usize>, now: Instant) -> Availability<'_> {
        let draws_on_it = |other: &RouteId| match budget {
            Some(index) => self.quota.budget_covers(index, self.route_name(*other)),
            None => other.provider == route.provider,
        };
        let holders = self.routes().into_iter().filter(|it| self.tables[*it].in_flight.count() > 0).filter(draws_on_it);
        // With none here, they are other hosts' requests.
        let active_at = holders.map(|it| self.tables[it.provider].active_at).max().unwrap_or(self.active_at);
        match active_at + self.silence(route.provider) {
            opens_at if opens_at > now => Availability::Full { opens_at, learned: false },
            since => Availability::Out(Outage::Hung { since }),
        }
    }

    pub(crate) fn plan_statuses(&self, now: Instant) -> Vec<WindowStatus> {
        let routes = self.routes();
        let at = |provider: &Id| routes.iter().find(|route| self.provider_name(route.provider) == provider);
        self.quota.plan_statuses(|provider| at(provider).is_some_and(|it| self.has_main_agent(it.provider)), now)
    }

    pub(super) fn billable(&self, route: RouteId, size: Size, output_cap: Option<u64>) -> Estimate {
        Estimate {
            prompt_tokens: whole(size.tokens),
            cached_tokens: whole(size.tokens - size.uncached),
            output_cap: output_cap.or_else(|| self.facts(route)?.max_tokens),
        }
    }

    pub(super) fn reserve(&mut self, id: RouteId, session: &Id, estimate: Estimate, now: Instant) -> Reservation {
        self.note_work(&self.provider_name(id.provider).clone(), now);
        let route = self.tables.route_name(id);
        let (rates, main_agent) = (self.rates(route, estimate.prompt_tokens, now), self.has_main_agent(id.provider));
        self.active_at = now;
        self.quota.reserve(Spender { route, session, rates, main_agent }, estimate, now)
    }

    /// Books in advance the bytes that a request has `streamed`, in case its host dies.
    pub(crate) fn streamed(&mut self, permit: &mut Permit, streamed: u64, now: Instant) {
        self.quota.streamed(&mut permit.reservation, streamed, now);
        if let Some(hold) = &permit.hold {
            self.change_sharing(|sharing| {
                sharing.revise(hold, &permit.reservation.claims, &permit.reservation.if_lost);
            });
        }
    }

    /// Books what was delivered for a reservation, or with `None` returns it unused.
    pub(super) fn settle(
        &mut self,
        reservation: Reservation,
        hold: Option<Hold>,
        delivery: Option<Delivery>,
        now: Instant,
    ) -> Bill {
        let (route, session) = (self.tables.route(&reservation.route), reservation.session.clone());
        let was_tight = self.verdict(route, &session, now) != Verdict::Allowed;
        let Booking { bill, warnings, charges } = match delivery {
            Some(delivery) => self.quota.book(reservation, delivery, now),
            None => self.quota.cancel(reservation),
        };
        if let Some(hold) = hold {
            self.change_sharing(|sharing| sharing.release(hold, &charges));
        }
        self.effects.extend(warnings.into_iter().map(|line| Effect::Log { line }));
        if was_tight || self.barred(route, &session, now).is_some() {
            self.changes.push(Change::All);
        }
        bill
    }

    /// Counts a main agent's request against its provider's plan.
    pub(crate) fn book_main(&mut self, route: &Route, prompt_tokens: u64, delivery: Delivery, now: Instant) {
        let rates = self.rates(route, prompt_tokens, now);
        let estimate = Estimate { prompt_tokens, ..Estimate::default() };
        let charges = self.quota_mut().book_main(route, rates, estimate, delivery, now);
        self.change_sharing(|sharing| sharing.charge(&charges));
    }
}
