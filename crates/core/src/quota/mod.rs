//! Budgets and the windows of plans: what has been spent, what is reserved, and whether a request may go.
//!
//! A request is [checked](Quota::check), [reserved](Quota::reserve) before it is sent, and
//! [booked](Quota::book) when it ends. Budgets count children. Plans also count main agents, and never stop them.

mod bill;
mod check;
mod counters;
mod gauge;
mod ledger;
mod meter;
mod plan;
mod recorded;
mod reservation;
mod slips;
mod usage;
mod view;

use rustc_hash::FxHashMap;

pub(crate) use self::{
    bill::{Bill, Delivery, Estimate},
    check::{Bar, Cause, Spender, Verdict},
    gauge::{Balance, PlanReading, ReadWindow},
    reservation::{Booking, Reservation},
    slips::Slips,
    usage::{Amount, Rates},
    view::Window,
};
use self::{
    counters::Counters,
    meter::{Level, Meter, Present},
    plan::PlanState,
    recorded::Recorded,
};
pub use self::{
    counters::{Charge, Claim, Counts, Held, MeterQuery},
    ledger::{DayTotal, Ending, LedgerQuery, LedgerState, RequestRow, Total},
    slips::InstalledProvider,
    usage::Usage,
    view::{BalanceStatus, ShownUnit, WindowStatus},
};
use crate::{
    IndexMap,
    config::{Budget, Limits, Per},
    route::{Id, Route},
    time::{Calendar, Instant},
};

/// Sums that differ by less than this are equal.
const ROUNDING: f64 = 1e-6;

#[derive(Debug)]
pub(crate) struct Quota {
    pub(crate) calendar: Calendar,
    /// Why the ledger is out of use.
    ledger_fault: Option<String>,
    pub(crate) slips: Slips,
    store_fault: Option<String>,
    budgets: Vec<Budget>,
    /// One for each budget.
    meters: Vec<Meter>,
    plans: IndexMap<Id, PlanState>,
    counters: Counters,
    recorded: Recorded,
    /// In tokens.
    longest_answers: FxHashMap<Route, u64>,
}

impl Quota {
    pub(crate) fn new(calendar: Calendar) -> Self {
        Self {
            calendar,
            ledger_fault: None,
            slips: Slips::default(),
            store_fault: None,
            budgets: Vec::new(),
            meters: Vec::new(),
            plans: IndexMap::default(),
            counters: Counters::default(),
            recorded: Recorded::default(),
            longest_answers: FxHashMap::default(),
        }
    }

    /// Takes new budgets and plans. What has been spent, reserved and read stands.
    pub(crate) fn configure(&mut self, limits: &Limits) {
        self.budgets.clone_from(&limits.budgets);
        self.meters = limits.budgets.iter().map(|budget| Meter::new("budget", budget.clone())).collect();
        self.recorded.recount(&self.budgets);
        let mut before = std::mem::take(&mut self.plans);
        self.plans = limits
            .plans
            .iter()
            .map(|(id, plan)| (id.clone(), PlanState::new(id, plan, before.swap_remove(id))))
            .collect();
        // They are found again when the host's providers are, since one edit may have changed both.
        self.slips = Slips::default();
    }

    /// Whether any budget or plan counts requests on `route`, or may be meant to.
    pub(crate) fn concerns(&self, route: &Route) -> bool {
        self.plans.contains_key(&route.provider)
            || self.budgets.iter().any(|budget| budget.covers(route))
            || self.slips.suspect(route).is_some()
    }

    /// Takes what a provider says is left of its plan.
    pub(crate) fn read(&mut self, provider: &str, reading: PlanReading, now: Instant) {
        if let Some(gauge) = self.plans.get_mut(provider).and_then(|plan| plan.gauge.as_mut()) {
            gauge.read(reading, Present { now, calendar: self.calendar, counters: &self.counters });
        }
    }

    /// Notes the `credits` of a usual request, by which windows of unknown size are judged until one is made.
    pub(crate) fn assume_request(&mut self, provider: &str, credits: f64) {
        if let Some(gauge) = self.plans.get_mut(provider).and_then(|plan| plan.gauge.as_mut()) {
            gauge.expect(Amount { credits, ..Amount::default() });
        }
    }

    /// Whether so much has happened since a provider was read that it should be read again.
    pub(crate) fn is_reading_stale(&self, provider: &str, main_agent: bool, now: Instant) -> bool {
        self.plans.get(provider).is_some_and(|plan| {
            plan.gauge.as_ref().is_some_and(|gauge| gauge.is_stale(plan.reserve(main_agent), self.present(now)))
        })
    }

    /// The counters that [`Quota::absorb`] is to be given while these `sessions` are open.
    pub(crate) fn meters(&self, sessions: &[Id], now: Instant) -> Vec<MeterQuery> {
        let meters = self.meters.iter().chain(self.plans.values().flat_map(PlanState::meters));
        let keys = meters.flat_map(|meter| match meter.budget.per {
            Per::Session => sessions.iter().map(|session| meter.key(session)).collect(),
            _ => vec![meter.key("")],
        });
        let keys: indexmap::IndexSet<Id, rustc_hash::FxBuildHasher> = keys.collect();
        keys.into_iter().map(|meter| MeterQuery { meter, after: self.calendar.clock(now) }).collect()
    }

    /// Replaces what is known of every host's charges, and of other hosts' reservations.
    pub(crate) fn absorb(&mut self, counts: &Counts) {
        self.counters.replace(counts);
    }

    /// Notes why the ledger or the server cannot keep shared budgets, and says whether that is news.
    pub(crate) fn set_faults(&mut self, of_ledger: Option<String>, of_server: Option<String>) -> bool {
        let is_news = (&self.ledger_fault, &self.store_fault) != (&of_ledger, &of_server);
        (self.ledger_fault, self.store_fault) = (of_ledger, of_server);
        is_news
    }

    /// What the ledger has and the counters lack: it was spent before its budget was set.
    pub(crate) fn shortfalls(&self, now: Instant) -> Vec<Charge> {
        let lasting = self.meters.iter().enumerate().filter(|(_, meter)| meter.budget.per != Per::Session);
        let shortfall = |(index, meter): (usize, &Meter)| {
            let level = self.budget_level(index, &"".into(), now);
            Charge { amount: level.used - level.counted, ..meter.charge("", Amount::default(), self.present(now)) }
        };
        lasting.map(shortfall).filter(|charge| charge.amount > ROUNDING).collect()
    }

    /// What of the ledger [`Quota::absorb_ledger`] is to be given while these `sessions` are open.
    pub(crate) fn ledger_query(&self, sessions: &[Id], now: Instant) -> LedgerQuery {
        let periods = self.budgets.iter().filter_map(|budget| budget.per.period());
        let by_session = self.budgets.iter().any(|budget| budget.per == Per::Session);
        LedgerQuery {
            since: periods.map(|period| period.first_day(self.calendar.day(now))).min(),
            sessions: if by_session { sessions.to_vec() } else { Vec::new() },
        }
    }

    /// Replaces what is known of the ledger's totals.
    pub(crate) fn absorb_ledger(&mut self, days: &[DayTotal], sessions: &[Total<Id>]) {
        self.recorded.replace(&self.budgets, days, sessions);
    }

    /// Frees what is kept for a session that has closed.
    pub(crate) fn forget(&mut self, session: &Id) {
        self.recorded.forget(session);
        for meter in self.meters.iter().filter(|meter| meter.budget.per == Per::Session) {
            self.counters.forget(&meter.key(session));
        }
    }

    fn present(&self, now: Instant) -> Present<'_> {
        Present { now, calendar: self.calendar, counters: &self.counters }
    }

    fn budget_level(&self, index: usize, session: &Id, now: Instant) -> Level {
        let recorded = self.recorded.used(index, &self.budgets[index], session, self.calendar.day(now));
        self.meters[index].level(session, recorded, 0.0, self.present(now))
    }
}

#[cfg(test)]
mod tests;
