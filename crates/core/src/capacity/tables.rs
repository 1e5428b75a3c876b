//! The providers, routes and targets that have been seen, each with what is known of it.

use std::{ops, time::Duration};

use super::{
    gauge::{Gauge, Token},
    health::Health,
    limiter::Limiter,
    samples::Samples,
    speed::Speed,
};
use crate::{
    IndexMap,
    protocol::ModelFacts,
    route::{Id, Route, Selection},
    sharing::Load,
    time::Instant,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct ProviderId(usize);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct RouteId {
    pub(crate) provider: ProviderId,
    index: usize,
}

/// A route at one effort.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Target {
    pub(crate) route: RouteId,
    index: usize,
}

/// Nothing is ever removed, so an id stays valid.
#[derive(Debug, Default)]
pub(super) struct Tables {
    providers: IndexMap<Id, ProviderState>,
    routes: IndexMap<Route, RouteState>,
    targets: IndexMap<Selection, TargetState>,
}

#[derive(Debug, Default)]
pub(super) struct ProviderState {
    pub(super) routes: Vec<RouteId>,
    pub(super) limiter: Limiter,
    /// Its own `silenceTimeoutMs`.
    pub(super) silence: Option<Duration>,
    /// Children's requests.
    pub(super) in_flight: Gauge,
    /// Everyone else's.
    pub(super) mains: u32,
    /// Main agents whose model is here.
    pub(super) main_agents: Gauge,
    /// Children sent here that have yet to make their first request.
    pub(super) inbound: Gauge,
    /// When a slot last changed hands.
    pub(super) turned_over: Instant,
    /// When a request last began or made progress.
    pub(super) active_at: Instant,
    /// The route that it last refused for going too fast, and when.
    pub(super) last_throttled: Option<(RouteId, Instant)>,
}

#[derive(Debug, Default)]
pub(super) struct RouteState {
    pub(super) facts: Option<ModelFacts>,
    pub(super) limiter: Limiter,
    pub(super) health: Health,
    pub(super) in_flight: Gauge,
    /// Requests that wait for their first token.
    pub(super) unanswered: Gauge,
    pub(super) scouts: Gauge,
    pub(super) inbound: Gauge,
    /// When any request last made progress.
    pub(super) progressed_at: Instant,
    /// When the newest request that has made progress was sent.
    pub(super) newest_served: Instant,
    /// The longest recent gap in a stream that then went on.
    pub(super) longest_pause: Duration,
    /// If it has been refused with nothing of its own in flight and not served since: its provider's load, and when.
    pub(super) refused_alone: Option<(u32, Instant)>,
}

#[derive(Debug, Default)]
pub(super) struct TargetState {
    pub(super) speed: Speed,
    pub(super) first_tokens: Samples,
    /// When its times were last shared.
    pub(super) shared_at: Instant,
    /// Children whose next request goes here.
    pub(super) residents: Gauge,
}

/// Counts a child at the target of its next request, until it is dropped.
#[derive(Debug)]
pub(crate) struct Seat {
    pub(crate) target: Target,
    _resident: Token,
    inbound: Option<[Token; 2]>,
}

impl Seat {
    /// Notes that the child has made its first request.
    pub(crate) fn arrive(&mut self) {
        self.inbound = None;
    }
}

impl Tables {
    pub(super) fn provider(&mut self, id: &Id) -> ProviderId {
        ProviderId(intern(&mut self.providers, id))
    }

    pub(super) fn route(&mut self, route: &Route) -> RouteId {
        self.find(route).unwrap_or_else(|| {
            let id = RouteId { provider: self.provider(&route.provider), index: intern(&mut self.routes, route) };
            self[id.provider].routes.push(id);
            id
        })
    }

    pub(super) fn target(&mut self, selection: &Selection) -> Target {
        Target { route: self.route(&selection.route()), index: intern(&mut self.targets, selection) }
    }

    pub(super) fn find(&self, route: &Route) -> Option<RouteId> {
        let provider = ProviderId(self.providers.get_index_of(&route.provider)?);
        Some(RouteId { provider, index: self.routes.get_index_of(route)? })
    }

    pub(super) fn providers(&self) -> impl Iterator<Item = ProviderId> + use<> {
        (0..self.providers.len()).map(ProviderId)
    }

    pub(super) fn routes(&self) -> Vec<RouteId> {
        self.routes.keys().filter_map(|route| self.find(route)).collect()
    }

    pub(super) fn targets(&self) -> impl Iterator<Item = (&Selection, &TargetState)> {
        self.targets.iter()
    }

    pub(super) fn provider_name(&self, id: ProviderId) -> &Id {
        key(&self.providers, id.0)
    }

    pub(super) fn route_name(&self, id: RouteId) -> &Route {
        key(&self.routes, id.index)
    }

    pub(super) fn selection(&self, target: Target) -> &Selection {
        key(&self.targets, target.index)
    }

    pub(super) fn seat(&self, target: Target, is_new: bool) -> Seat {
        let inbound = || [self[target.route.provider].inbound.take(), self[target.route].inbound.take()];
        Seat { target, _resident: self[target].residents.take(), inbound: is_new.then(inbound) }
    }

    pub(super) fn provider_load(&self, id: ProviderId) -> Load {
        let provider = &self[id];
        Load {
            children: provider.in_flight.count(),
            mains: provider.mains,
            kept: provider.main_agents.count().min(1),
            ..Load::default()
        }
    }

    /// A main agent counts at every route of its provider, since a route's limit may turn out to be the provider's.
    pub(super) fn route_load(&self, id: RouteId) -> Load {
        Load { children: self[id].in_flight.count(), ..self.provider_load(id.provider) }
    }
}

fn intern<K: Clone + Eq + std::hash::Hash, V: Default>(table: &mut IndexMap<K, V>, key: &K) -> usize {
    table.get_index_of(key).unwrap_or_else(|| table.insert_full(key.clone(), V::default()).0)
}

fn key<K, V>(table: &IndexMap<K, V>, index: usize) -> &K {
    table.get_index(index).expect("an id stays valid").0
}

macro_rules! index {
    ($id:ty => $table:ident[$field:tt]: $state:ty) => {
        impl ops::Index<$id> for Tables {
            type Output = $state;

            fn index(&self, id: $id) -> &$state {
                &self.$table[id.$field]
            }
        }

        impl ops::IndexMut<$id> for Tables {
            fn index_mut(&mut self, id: $id) -> &mut $state {
                &mut self.$table[id.$field]
            }
        }
    };
}
index!(ProviderId => providers[0]: ProviderState);
index!(RouteId => routes[index]: RouteState);
index!(Target => targets[index]: TargetState);
