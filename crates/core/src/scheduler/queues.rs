//! Who waits for what: one queue for each route and class, served oldest first, and those with no route at all.
//!
//! Classes queue apart, so that nobody waits behind a request that is held by a limit that it need not obey.

use std::{
    cmp::Reverse,
    collections::{BTreeMap, BTreeSet},
};

use crate::{
    capacity::{Class, ProviderId, RouteId},
    protocol::Ticket,
};

/// How far a request's place in a long queue is counted from either end.
const COUNTED: usize = 32;
/// A provider with room offers it to the last few requests of the few longest queues, which stand to gain the most.
const QUEUES_RELIEVED: usize = 3;
const REQUESTS_OFFERED: usize = 2;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct QueueId {
    pub(super) route: RouteId,
    pub(super) class: Class,
}

#[derive(Debug, Default)]
pub(super) struct Queues {
    /// None is empty.
    by_provider: BTreeMap<ProviderId, BTreeMap<QueueId, BTreeSet<Ticket>>>,
    pub(super) parked: BTreeSet<Ticket>,
}

impl Queues {
    pub(super) fn join(&mut self, id: QueueId, ticket: Ticket) {
        self.by_provider.entry(id.route.provider).or_default().entry(id).or_default().insert(ticket);
    }

    /// Takes a request out, and returns the one that this brings to the front.
    pub(super) fn leave(&mut self, id: QueueId, ticket: Ticket) -> Option<Ticket> {
        let queues = self.by_provider.get_mut(&id.route.provider)?;
        let queue = queues.get_mut(&id)?;
        queue.remove(&ticket);
        let front = queue.first().copied();
        queues.retain(|_, queue| !queue.is_empty());
        if queues.is_empty() {
            self.by_provider.remove(&id.route.provider);
        }
        front.filter(|front| *front > ticket)
    }

    fn get(&self, id: QueueId) -> Option<&BTreeSet<Ticket>> {
        self.by_provider.get(&id.route.provider)?.get(&id)
    }

    fn at(&self, provider: ProviderId) -> impl Iterator<Item = (&QueueId, &BTreeSet<Ticket>)> {
        self.by_provider.get(&provider).into_iter().flatten()
    }

    pub(super) fn is_empty(&self) -> bool {
        self.by_provider.is_empty()
    }

    pub(super) fn lengths(&self) -> impl Iterator<Item = (RouteId, usize)> {
        self.by_provider.values().flatten().map(|(id, queue)| (id.route, queue.len()))
    }

    /// How many requests wait for any route of a provider.
    pub(super) fn waiting_at(&self, provider: ProviderId) -> usize {
        self.at(provider).map(|(_, queue)| queue.len()).sum()
    }

    /// The first request of each of a provider's queues.
    pub(super) fn fronts(&self, provider: ProviderId) -> impl Iterator<Item = Ticket> {
        self.at(provider).filter_map(|(_, queue)| queue.first().copied())
    }

    pub(super) fn members(&self, route: RouteId) -> impl Iterator<Item = Ticket> {
        self.at(route.provider).filter(move |(id, _)| id.route == route).flat_map(|(_, queue)| queue.iter().copied())
    }

    /// How many requests of a queue would be served before this one.
    pub(super) fn ahead(&self, id: QueueId, ticket: Ticket) -> usize {
        let Some(queue) = self.get(id).filter(|queue| queue.first() < Some(&ticket)) else { return 0 };
        if queue.last() < Some(&ticket) || !queue.contains(&ticket) {
            return queue.len();
        }
        let near = |count: usize| (count < COUNTED).then_some(count);
        let from_back = near(queue.range(ticket..).take(COUNTED).count()).map(|behind| queue.len() - behind);
        from_back.or_else(|| near(queue.range(..ticket).take(COUNTED).count())).unwrap_or(queue.len() / 2)
    }

    /// The requests to offer room elsewhere, given how many `slots` serve each route.
    pub(super) fn worst_placed(&self, slots: impl Fn(RouteId) -> u32) -> Vec<Ticket> {
        let queues = self.by_provider.values().flatten();
        let mut movable: Vec<_> = queues.filter(|(id, _)| id.class == Class::Movable).collect();
        movable.sort_by_cached_key(|(id, queue)| Reverse(queue.len() * 100 / slots(id.route) as usize));
        let longest = movable.into_iter().take(QUEUES_RELIEVED);
        longest.flat_map(|(_, queue)| queue.iter().rev().take(REQUESTS_OFFERED)).copied().collect()
    }
}
