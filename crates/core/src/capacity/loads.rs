//! The loads that hosts tell each other of: this one's going out, and the others' coming into its limiters.
//!
//! Both run after every event, so they visit only the providers that are in use.

use std::collections::{BTreeMap, BTreeSet};

use super::{Capacity, Change, ProviderId, RouteId, limiter::Limiter};
use crate::{
    sharing::{Load, Scope},
    time::Instant,
};

/// What holds a limiter.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Limited {
    Provider(ProviderId),
    Route(RouteId),
}

impl Capacity {
    /// Has a provider's loads and limits looked at for news, after something other than a permit has changed them.
    pub(super) fn note_use(&mut self, provider: ProviderId) {
        if let Some(shared) = &mut self.shared {
            shared.used_here.insert(provider);
        }
    }

    /// Brings the limiters up to date with the other hosts' loads.
    pub(crate) fn review_others(&mut self, now: Instant) {
        let Some(shared) = &mut self.shared else { return };
        let used: BTreeSet<_> = shared.sharing.review(now).map(|name| self.tables.provider(name)).collect();
        let concerned = &used | &shared.used_elsewhere;
        shared.used_elsewhere = used;
        for provider in concerned {
            for at in self.limited(provider) {
                let others = self.sharing().map_or_default(|it| it.others_in(&self.scope(at), now));
                let load = self.own_load(at);
                let before = self.limiter_mut(at).set_others(others, load, now);
                let others = &self.limiter(at).others;
                if before != *others {
                    if before.in_flight() != others.in_flight() {
                        self.tables[provider].turned_over = now;
                    }
                    self.changes.push(Change::Room(provider));
                }
            }
        }
    }

    /// What this host has and wants, given the length of its `queues`. Limits that it has learned are shared on the way.
    pub(super) fn loads(&mut self, queues: impl Iterator<Item = (RouteId, usize)>, now: Instant) -> Vec<(Scope, Load)> {
        let Some(shared) = &mut self.shared else { return Vec::new() };
        let mut used = std::mem::take(&mut shared.used_here);
        let mut lengths = BTreeMap::<Limited, usize>::new();
        for (route, length) in queues {
            used.insert(route.provider);
            for at in [Limited::Provider(route.provider), Limited::Route(route)] {
                *lengths.entry(at).or_default() += length;
            }
        }
        let mut loads = Vec::new();
        for provider in used {
            if self.tables.provider_load(provider) != Load::default() {
                self.note_use(provider);
            }
            for at in self.limited(provider) {
                if let Some(lesson) = self.limiter_mut(at).concurrency.take_news() {
                    self.share_limit(&self.scope(at), lesson, now);
                }
                let load = self.load(at, lengths.get(&at).copied().unwrap_or(0));
                loads.extend(load.map(|load| (self.scope(at), load)));
            }
        }
        loads
    }

    /// None if it is nothing to other hosts. Requests that wait for more than a slot are left out.
    fn load(&self, at: Limited, queued: usize) -> Option<Load> {
        let limiter = self.limiter(at);
        let limit = limiter.limit(true);
        let load = self.own_load(at);
        // A main agent matters only where children may run, or there is a limit.
        let has_mains = matches!(at, Limited::Provider(id)
            if load.mains + load.kept > 0 && (limit.is_some() || !self.tables[id].routes.is_empty()));
        let is_full = queued > 0 && limit.is_some_and(|limit| limiter.spare(limit, load) == 0);
        let waiting = if is_full { queued.try_into().unwrap_or(u32::MAX) } else { 0 };
        (load.children > 0 || waiting > 0 || has_mains).then_some(Load { waiting, limit, ..load })
    }

    fn own_load(&self, at: Limited) -> Load {
        match at {
            Limited::Provider(id) => self.tables.provider_load(id),
            Limited::Route(id) => self.tables.route_load(id),
        }
    }

    fn limited(&self, provider: ProviderId) -> Vec<Limited> {
        let routes = self.tables[provider].routes.iter().copied().map(Limited::Route);
        [Limited::Provider(provider)].into_iter().chain(routes).collect()
    }

    pub(super) fn scope(&self, at: Limited) -> Scope {
        let (provider, model) = match at {
            Limited::Provider(id) => (id, None),
            Limited::Route(id) => (id.provider, Some(self.route_name(id).model.clone())),
        };
        Scope { provider: self.provider_name(provider).clone(), model }
    }

    pub(super) fn limiter(&self, at: Limited) -> &Limiter {
        match at {
            Limited::Provider(id) => &self.tables[id].limiter,
            Limited::Route(id) => &self.tables[id].limiter,
        }
    }

    fn limiter_mut(&mut self, at: Limited) -> &mut Limiter {
        match at {
            Limited::Provider(id) => &mut self.tables[id].limiter,
            Limited::Route(id) => &mut self.tables[id].limiter,
        }
    }
}
