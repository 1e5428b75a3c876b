//! Everything that is known about providers and routes. It outlives every configuration.
//!
//! Each fact is kept where it belongs: limits with the provider, health with the route, and speed with
//! the lane, which is a route at one effort.

use std::{collections::BTreeSet, ops, time::Duration};

use crate::{
    IndexMap,
    config::{Limits, Price},
    deadline::Samples,
    gate::Gate,
    health::Health,
    protocol::{ModelFacts, Ticket},
    route::{Id, Route, Selection},
    speed::Speed,
    time::Instant,
};

#[derive(Debug, Default)]
pub(crate) struct Network {
    limits: Limits,
    providers: IndexMap<Id, Provider>,
    routes: IndexMap<Route, Track>,
    lanes: IndexMap<Selection, Lane>,
}

#[derive(Debug, Default)]
pub(crate) struct Provider {
    pub(crate) gate: Gate,
    /// Requests waiting for the gate, oldest first.
    pub(crate) queue: BTreeSet<Ticket>,
    /// Children sent here that have yet to make their first request.
    pub(crate) inbound: usize,
}

/// The state of a route.
#[derive(Debug)]
pub(crate) struct Track {
    pub(crate) provider: ProviderId,
    pub(crate) health: Health,
    pub(crate) in_flight: u32,
    pub(crate) facts: Option<ModelFacts>,
    pub(crate) price: Option<Price>,
    /// Positions of the budgets that cover it.
    pub(crate) budgets: Vec<usize>,
}

#[derive(Debug)]
pub(crate) struct Lane {
    pub(crate) provider: ProviderId,
    pub(crate) route: RouteId,
    pub(crate) speed: Speed,
    pub(crate) first_tokens: Samples,
    /// The longest that a request was given in vain since this lane last made progress.
    pub(crate) outlasted: Duration,
    /// When the newest request that has made progress was sent.
    pub(crate) served: Instant,
    /// Whether the last late step to be tried here again was then served.
    pub(crate) second_chance_paid: bool,
    /// Children whose next request goes here.
    pub(crate) residents: u32,
}

/// Declares a handle to an item of one of the tables, which never lose an item.
macro_rules! handle {
    ($handle:ident, $table:ident, $name:ident: $key:ty, $item:ty) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub(crate) struct $handle(usize);

        impl ops::Index<$handle> for Network {
            type Output = $item;

            fn index(&self, handle: $handle) -> &$item {
                &self.$table[handle.0]
            }
        }

        impl ops::IndexMut<$handle> for Network {
            fn index_mut(&mut self, handle: $handle) -> &mut $item {
                &mut self.$table[handle.0]
            }
        }

        impl Network {
            pub(crate) fn $name(&self, handle: $handle) -> &$key {
                self.$table.get_index(handle.0).expect("a handle stays valid").0
            }
        }
    };
}
handle!(ProviderId, providers, provider_name: Id, Provider);
handle!(RouteId, routes, route_name: Route, Track);
handle!(LaneId, lanes, selection: Selection, Lane);

impl Network {
    pub(crate) fn limits(&self) -> &Limits {
        &self.limits
    }

    pub(crate) fn set_limits(&mut self, limits: Limits) {
        for (id, provider) in &mut self.providers {
            provider.gate.declared = limits.providers.get(id).copied().unwrap_or_default();
        }
        for (route, track) in &mut self.routes {
            track.apply(route, &limits);
        }
        self.limits = limits;
    }

    pub(crate) fn provider(&mut self, id: &Id) -> ProviderId {
        ProviderId(self.providers.get_index_of(id).unwrap_or_else(|| {
            let mut provider = Provider::default();
            provider.gate.declared = self.limits.providers.get(id).copied().unwrap_or_default();
            self.providers.insert_full(id.clone(), provider).0
        }))
    }

    pub(crate) fn route(&mut self, route: &Route) -> RouteId {
        self.find(route).unwrap_or_else(|| {
            let provider = self.provider(&route.provider);
            let mut track = Track {
                provider,
                health: Health::default(),
                in_flight: 0,
                facts: None,
                price: None,
                budgets: Vec::new(),
            };
            track.apply(route, &self.limits);
            RouteId(self.routes.insert_full(route.clone(), track).0)
        })
    }

    pub(crate) fn lane(&mut self, selection: &Selection) -> LaneId {
        LaneId(self.lanes.get_index_of(selection).unwrap_or_else(|| {
            let route = self.route(&selection.route());
            let lane = Lane {
                provider: self[route].provider,
                route,
                speed: Speed::default(),
                first_tokens: Samples::default(),
                outlasted: Duration::ZERO,
                second_chance_paid: false,
                served: Instant::default(),
                residents: 0,
            };
            self.lanes.insert_full(selection.clone(), lane).0
        }))
    }

    pub(crate) fn find(&self, route: &Route) -> Option<RouteId> {
        self.routes.get_index_of(route).map(RouteId)
    }

    /// The name of a lane's route.
    pub(crate) fn route_of(&self, lane: LaneId) -> &Route {
        self.route_name(self[lane].route)
    }

    pub(crate) fn providers(&self) -> impl Iterator<Item = ProviderId> + use<> {
        (0..self.providers.len()).map(ProviderId)
    }

    pub(crate) fn routes(&self) -> impl Iterator<Item = RouteId> + use<> {
        (0..self.routes.len()).map(RouteId)
    }

    pub(crate) fn lanes(&self) -> impl Iterator<Item = LaneId> + use<> {
        (0..self.lanes.len()).map(LaneId)
    }
}

impl Track {
    fn apply(&mut self, route: &Route, limits: &Limits) {
        self.price = limits.prices.get(route).copied();
        self.budgets = limits
            .budgets
            .iter()
            .enumerate()
            .filter(|(_, budget)| budget.covers(route))
            .map(|(index, _)| index)
            .collect();
    }
}
