//! A request holds its cost from before it is sent until it is booked.
//!
//! A request goes while what is spent and what others hold is under the limit. So only the last one to go can pass
//! the limit, as long as none takes more than it holds. A budget therefore holds the most that a request may
//! take. A plan holds what it will probably take, since its provider refuses what is too much.

use super::{Amount, Bill, Charge, Claim, Delivery, Estimate, Held, Quota, Rates, Spender, Usage, meter::Meter};
use crate::{
    config::Per,
    route::{Id, Route},
    time::Instant,
};

/// What a request holds. It must be booked or cancelled.
#[derive(Debug)]
#[must_use]
pub(crate) struct Reservation {
    pub(crate) route: Route,
    pub(crate) session: Id,
    /// What is booked where the provider's report falls short.
    pub(crate) estimate: Estimate,
    /// Bytes of its answer so far.
    streamed: u64,
    rates: Rates,
    holds: Vec<Held>,
    /// What the store must grant before the request is sent.
    pub(crate) claims: Vec<Claim>,
    /// What to charge if this host dies before the request ends.
    pub(crate) if_lost: Vec<Charge>,
}

/// What a request came to.
#[derive(Debug, Default)]
pub(crate) struct Booking {
    pub(crate) bill: Bill,
    /// For other hosts.
    pub(crate) charges: Vec<Charge>,
    /// One for each budget that it took past its warning mark.
    pub(crate) warnings: Vec<String>,
}

impl Reservation {
    pub(crate) fn bill_if_lost(&self) -> Bill {
        let usage = self.estimate.likely_after(self.streamed);
        Bill { reported: Usage::default(), usage, cost: self.rates.cost(usage) }
    }
}

impl Quota {
    /// Reserves a child's request, which [`Quota::check`] has allowed.
    pub(crate) fn reserve(&mut self, spender: Spender<'_>, estimate: Estimate, now: Instant) -> Reservation {
        let Spender { route, session, rates, main_agent } = spender;
        let likely = self.expect(route, rates, estimate);
        let most = rates.billed(estimate.most(self.longest_answers.get(route).copied().unwrap_or(0)));
        let budgets = self
            .budgets_over(route, rates)
            .map(|(index, budget)| (self.budget_level(index, session, now), most, budget.per != Per::Session));
        let plans = self.plans.get(&route.provider).into_iter();
        let windows = plans.flat_map(|plan| plan.levels(main_agent, self.present(now)));
        let mut levels: Vec<_> = budgets.chain(windows.map(|(_, level)| (level, likely, true))).collect();
        // Of the windows on one meter, the one with the least room stands for all.
        levels
            .sort_by(|(a, ..), (b, ..)| a.meter.cmp(&b.meter).then((a.limit - a.used).total_cmp(&(b.limit - b.used))));
        levels.dedup_by(|(a, ..), (b, ..)| a.meter == b.meter);

        let shared = levels.iter().filter(|(level, _, shared)| *shared && level.limit.is_finite());
        let claims = shared.map(|(level, amount, _)| level.claim(amount.of(level.unit))).collect();
        let holds =
            levels.into_iter().map(|(level, amount, _)| Held { amount: amount.of(level.unit), meter: level.meter });
        let if_lost = self.charges(route, Some(session), rates, estimate.likely(), now);
        let (route, session, holds) = (route.clone(), session.clone(), holds.collect::<Vec<_>>());
        for held in &holds {
            self.counters.hold(held);
        }
        Reservation { route, session, estimate, streamed: 0, rates, holds, claims, if_lost }
    }

    /// Raises what a request is charged if it is lost, and what it holds, now that it has `streamed` so many bytes.
    pub(crate) fn streamed(&mut self, reservation: &mut Reservation, streamed: u64, now: Instant) {
        reservation.streamed = streamed;
        let Reservation { route, session, estimate, rates, .. } = &*reservation;
        reservation.if_lost = self.charges(route, Some(session), *rates, estimate.likely_after(streamed), now);
        for Charge { meter, amount, .. } in &reservation.if_lost {
            for held in reservation.holds.iter_mut().filter(|held| held.meter == *meter) {
                self.counters.release(held);
                held.amount = held.amount.max(*amount);
                self.counters.hold(held);
            }
            for claim in reservation.claims.iter_mut().filter(|claim| claim.meter == *meter) {
                claim.amount = claim.amount.max(*amount);
            }
        }
    }

    /// Returns the reservation of a request that was never sent, or that its provider refused.
    pub(crate) fn cancel(&mut self, reservation: Reservation) -> Booking {
        for held in reservation.holds {
            self.counters.release(&held);
        }
        let bill = Bill { cost: reservation.rates.cost(Usage::default()), ..Bill::default() };
        Booking { bill, ..Booking::default() }
    }

    /// Books a request that its provider accepted, however it ended.
    pub(crate) fn book(&mut self, reservation: Reservation, delivery: Delivery, now: Instant) -> Booking {
        let Reservation { route, session, estimate, rates, holds, mut if_lost, .. } = reservation;
        for held in &holds {
            self.counters.release(held);
        }
        let (reported, usage) = estimate.reconcile(delivery);
        let budgets = self.budgets_over(&route, rates).map(|(index, _)| index);
        let unwarned: Vec<_> = budgets.filter(|index| !self.budget_level(*index, &session, now).is_high()).collect();
        // A quota that has gone since, as all do before an unload, keeps its estimate in case it comes back.
        let in_force = self.charges(&route, Some(&session), rates, estimate.likely(), now);
        if_lost.retain(|lost| in_force.iter().all(|charge| charge.meter != lost.meter));
        let charges = [self.charge(&route, Some(&session), rates, usage, now), if_lost].concat();
        if !self.budgets.is_empty() {
            self.recorded.add(&self.budgets, &route, &session, self.calendar.day(now), rates.billed(usage));
            let longest = self.longest_answers.entry(route).or_default();
            *longest = usage.output_tokens.max(*longest);
        }
        let warnings = unwarned.into_iter().filter_map(|index| self.warning(index, &session, now)).collect();
        Booking { bill: Bill { reported, usage, cost: rates.cost(usage) }, charges, warnings }
    }

    /// Books a main agent's request, which only plans count, and returns the charges for other hosts.
    pub(crate) fn book_main(
        &mut self,
        route: &Route,
        rates: Rates,
        estimate: Estimate,
        delivery: Delivery,
        now: Instant,
    ) -> Vec<Charge> {
        self.expect(route, rates, estimate);
        self.charge(route, None, rates, estimate.reconcile(delivery).1, now)
    }

    /// What a request will probably draw from its plan, whose gauge learns the scale of its credits from that.
    fn expect(&mut self, route: &Route, rates: Rates, estimate: Estimate) -> Amount {
        let likely = rates.amount(estimate.likely());
        if let Some(gauge) = self.plans.get_mut(&route.provider).and_then(|plan| plan.gauge.as_mut()) {
            gauge.expect(likely);
        }
        likely
    }

    fn charge(&mut self, route: &Route, session: Option<&Id>, rates: Rates, usage: Usage, now: Instant) -> Vec<Charge> {
        let charges = self.charges(route, session, rates, usage, now);
        for charge in &charges {
            self.counters.add(charge);
            self.counters.prune(&charge.meter, self.calendar.clock(now));
        }
        charges
    }

    /// One charge for each meter that counts a request. That of a main agent has no `session`.
    fn charges(&self, route: &Route, session: Option<&Id>, rates: Rates, usage: Usage, now: Instant) -> Vec<Charge> {
        let charge = |meter: &Meter, amount| meter.charge(session.map_or("", |id| id), amount, self.present(now));
        let budgets = self.budgets_over(route, rates).filter(|_| session.is_some());
        let budgets = budgets.map(|(index, _)| charge(&self.meters[index], rates.billed(usage)));
        let windows = self.plans.get(&route.provider).into_iter().flat_map(super::PlanState::meters);
        let mut charges: Vec<_> = budgets.chain(windows.map(|meter| charge(meter, rates.amount(usage)))).collect();
        charges.sort_by(|a, b| a.meter.cmp(&b.meter));
        charges.dedup_by(|a, b| a.meter == b.meter);
        charges.retain(|charge| charge.amount > 0.0);
        charges
    }

    fn warning(&self, index: usize, session: &Id, now: Instant) -> Option<String> {
        let (budget, level) = (&self.budgets[index], self.budget_level(index, session, now));
        let renews = || self.renews(budget, level.resets_at.map(|time| self.calendar.instant(time)));
        level.is_high().then(|| format!("80% of the budget of {} is used; {}", budget.name(), renews()))
    }
}
