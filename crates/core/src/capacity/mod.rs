//! All that is known of providers and routes: limits, health, latency and quota. It outlives every configuration.
//!
//! Others ask for a route's [`Availability`], acquire a [`Permit`], and release it with what they observed.
//! Whatever may let a waiting request go, or stop it, comes out as a [`Change`].

mod availability;
mod concurrency;
mod facts;
mod forecast;
mod gauge;
mod health;
mod latency;
mod limiter;
mod loads;
mod mains;
mod permit;
mod quota;
mod rate;
mod readings;
mod rests;
mod samples;
mod shared;
mod speed;
mod tables;
mod throttle;
mod workload;

use std::time::Duration;

use rustc_hash::FxHashMap;

pub(crate) use self::{
    availability::{Availability, Class, Demand, Outage},
    forecast::SCENARIOS,
    health::Rest,
    latency::Activity,
    permit::{Observation, Permit, Refusal},
    samples::{Peers, Rarity, Samples},
    speed::Range,
    tables::{ProviderId, RouteId, Seat, Target},
    workload::Workload,
};
use self::{gauge::Token, limiter::Declared, shared::Shared, tables::Tables};
pub(crate) use crate::sharing::Confirmation;
use crate::{
    config::Limits,
    prices::Prices,
    protocol::{Effect, ModelFacts},
    quota::Quota,
    route::{Id, Route, Selection},
    time::{Calendar, Instant},
    usage::Schedule,
};

#[derive(Debug)]
pub(crate) struct Capacity {
    limits: Limits,
    tables: Tables,
    quota: Quota,
    prices: Prices,
    readings: Schedule,
    workload: Workload,
    history: forecast::History,
    /// When any request last showed a sign of life.
    active_at: Instant,
    /// None for a driver that has no store.
    shared: Option<Shared>,
    /// By effort.
    peers: FxHashMap<Option<Id>, Peers>,
    /// The moving mean length of an answer, in tokens.
    usual_answer: Option<f64>,
    /// By session, the provider at which a slot is kept for its main agent.
    kept_slots: FxHashMap<Id, (ProviderId, Token)>,
    rng: fastrand::Rng,
    changes: Vec<Change>,
    effects: Vec<Effect>,
}

/// News for whoever waits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Change {
    /// The provider may have more room.
    Room(ProviderId),
    /// The route may have gone out, or come back.
    Route(RouteId),
    /// A route that was out has served a request.
    Recovered,
    /// Anything may have changed.
    All,
}

impl Capacity {
    pub(crate) fn new(seed: u64) -> Self {
        Self {
            limits: Limits::default(),
            tables: Tables::default(),
            quota: Quota::new(Calendar::new(0)),
            prices: Prices::default(),
            readings: Schedule::default(),
            workload: Workload::default(),
            history: forecast::History::default(),
            active_at: Instant::default(),
            shared: None,
            peers: FxHashMap::default(),
            usual_answer: None,
            kept_slots: FxHashMap::default(),
            rng: fastrand::Rng::with_seed(seed),
            changes: Vec::new(),
            effects: Vec::new(),
        }
    }

    pub(crate) fn take_changes(&mut self) -> Vec<Change> {
        std::mem::take(&mut self.changes)
    }

    pub(crate) fn take_effects(&mut self) -> Vec<Effect> {
        std::mem::take(&mut self.effects)
    }

    pub(crate) fn limits(&self) -> &Limits {
        &self.limits
    }

    pub(crate) fn set_limits(&mut self, limits: Limits) {
        for provider in self.tables.providers() {
            let state = &mut self.tables[provider];
            (state.limiter.declared, state.silence) = (Declared::default(), None);
        }
        for (id, declared) in &limits.providers {
            let provider = self.tables.provider(id);
            let state = &mut self.tables[provider];
            state.limiter.declared = Declared { at_once: declared.max_concurrent, per_minute: declared.per_minute };
            state.silence = declared.silence;
        }
        self.quota.configure(&limits);
        let subscriptions = limits.plans.iter().filter(|(_, plan)| plan.is_subscription());
        self.prices.configure(&limits.prices, subscriptions.map(|(provider, _)| provider.clone()));
        self.readings.configure(limits.plans.iter().filter_map(|(id, plan)| Some((id.clone(), plan.usage?))));
        self.limits = limits;
        let server = self.limits.store.clone();
        self.change_sharing(|sharing| sharing.set_server(server.as_ref()));
        self.changes.push(Change::All);
    }

    /// How long a stream of this provider may go without progress.
    pub(crate) fn silence(&self, provider: ProviderId) -> Duration {
        self.tables[provider].silence.unwrap_or(self.limits.silence)
    }

    pub(crate) fn learn_facts(&mut self, facts: ModelFacts) {
        let route = self.tables.route(&facts.route);
        self.tables[route].facts = Some(facts);
    }

    /// What the host knows of a route, once it has been asked.
    pub(crate) fn facts(&self, route: RouteId) -> Option<&ModelFacts> {
        self.tables[route].facts.as_ref()
    }

    pub(crate) fn route(&mut self, route: &Route) -> RouteId {
        self.tables.route(route)
    }

    pub(crate) fn target(&mut self, selection: &Selection) -> Target {
        self.tables.target(selection)
    }

    pub(crate) fn find(&self, route: &Route) -> Option<RouteId> {
        self.tables.find(route)
    }

    /// Every route that has been configured or used.
    pub(crate) fn routes(&self) -> Vec<RouteId> {
        self.tables.routes()
    }

    pub(crate) fn provider_name(&self, provider: ProviderId) -> &Id {
        self.tables.provider_name(provider)
    }

    pub(crate) fn route_name(&self, route: RouteId) -> &Route {
        self.tables.route_name(route)
    }

    pub(crate) fn selection(&self, target: Target) -> &Selection {
        self.tables.selection(target)
    }

    /// Counts a child at `target`. One that `is_new` is expected to make a request at once.
    pub(crate) fn seat(&self, target: Target, is_new: bool) -> Seat {
        self.tables.seat(target, is_new)
    }

    /// The children whose next request goes to `target`.
    pub(crate) fn residents(&self, target: Target) -> u32 {
        self.tables[target].residents.count()
    }

    /// Discounts a time in which the process was not running.
    pub(crate) fn skip(&mut self, pause: Duration) {
        self.active_at = self.active_at + pause;
        for provider in self.tables.providers() {
            let provider = &mut self.tables[provider];
            (provider.active_at, provider.turned_over) = (provider.active_at + pause, provider.turned_over + pause);
        }
    }
}
