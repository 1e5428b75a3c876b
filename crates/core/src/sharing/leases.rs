//! What each host holds at the moment: its slots, its place in the queues, and its open reservations.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{
    TIMING,
    slots::{Load, Others, Scope},
    status::{HostSlots, ProviderSlots},
};
use crate::{
    quota::{Charge, Held},
    route::Id,
    text::one_line,
    time::Instant,
};

/// Hosts of other releases read it, so fields are only ever added.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Lease {
    pub(super) name: String,
    pub(super) loads: Vec<(Scope, Load)>,
    /// What its open requests have put on the counters, and may yet take back.
    pub(super) advanced: Vec<Charge>,
    /// What they hold.
    pub(super) held: Vec<Held>,
}

#[derive(Debug)]
struct Peer {
    lease: Lease,
    /// It has left a slot untaken, so none is left for it until then.
    passed_over_until: Instant,
}

#[derive(Debug, Default)]
pub(super) struct Leases {
    pub(super) own: BTreeMap<Scope, Load>,
    /// This host's loads when it last saw the others'.
    last_seen_with: BTreeMap<Scope, Load>,
    others: BTreeMap<Id, Peer>,
    /// Until then, a lease that is missing may be one that its host has yet to write again.
    relearning_until: Instant,
    /// By scope, the host that a free slot is being left for, as it stood then, and since when.
    offers: BTreeMap<Scope, ((Id, Load), Instant)>,
}

impl Lease {
    /// A main agent counts at every model of its provider.
    fn load(&self, scope: &Scope) -> Option<Load> {
        let at_provider = || self.loads.iter().filter(|(own, _)| own.provider == scope.provider);
        let mains = || at_provider().next().map(|(_, it)| Load { mains: it.mains, kept: it.kept, ..Load::default() });
        at_provider().find(|(own, _)| own == scope).map(|(_, load)| *load).or_else(mains)
    }
}

impl Leases {
    /// Sets this host's loads. Its place in a queue is kept until it takes or frees a slot there.
    pub(super) fn set_own(&mut self, loads: impl Iterator<Item = (Scope, Load)>, store_time: Instant) {
        let placed = |(scope, load): (Scope, Load)| {
            let since = self.own.get(&scope).and_then(|before| before.since).unwrap_or(store_time);
            (scope, Load { since: (load.waiting > 0).then_some(since), ..load })
        };
        self.own = loads.filter(|(_, load)| load.is_active() || load.kept > 0).map(placed).collect();
    }

    /// Sends this host to the back of a queue.
    pub(super) fn requeue(&mut self, scope: &Scope) {
        self.offers.remove(scope);
        if let Some(load) = self.own.get_mut(scope) {
            load.since = None;
        }
    }

    pub(super) fn others(&self) -> impl Iterator<Item = &Lease> {
        self.others.values().map(|peer| &peer.lease)
    }

    pub(super) fn others_in(&self, scope: &Scope, is_cut_off: bool, now: Instant) -> Others {
        let load = |peer: &Peer| {
            let load = peer.lease.load(scope)?;
            Some(if now < peer.passed_over_until { Load { waiting: 0, ..load } } else { load })
        };
        Others {
            loads: self.others.values().filter_map(load).collect(),
            since: self.own.get(scope).and_then(|load| load.since),
            cut_off_with: is_cut_off.then(|| self.last_seen_with.get(scope).map_or(0, |load| load.children)),
        }
    }

    /// Takes the store's list. A lease that cannot be read is left out.
    pub(super) fn read(&mut self, leases: Vec<(Id, String)>, now: Instant) {
        let mut before = std::mem::take(&mut self.others);
        for (host, lease) in leases {
            let passed_over_until = before.remove(&host).map_or_default(|peer| peer.passed_over_until);
            self.others
                .extend(serde_json::from_str(&lease).ok().map(|lease| (host, Peer { lease, passed_over_until })));
        }
        if now < self.relearning_until {
            self.others.append(&mut before);
        }
    }

    /// Notes the loads that the store has just acknowledged.
    pub(super) fn confirmed(&mut self, loads: &[(Scope, Load)]) {
        self.last_seen_with = loads.iter().cloned().collect();
    }

    /// Keeps the other hosts' leases for a while, after the store may have lost them.
    pub(super) fn relearn(&mut self, now: Instant) {
        self.relearning_until = now + TIMING.relearning;
    }

    /// Passes over a host that does not take the slot left for it: it is suspended, or waits for something else.
    pub(super) fn review_offers(&mut self, now: Instant) {
        let before = std::mem::take(&mut self.offers);
        for (scope, own) in self.own.iter().filter(|(_, own)| own.waiting > 0) {
            let peers = self.others_in(scope, false, now);
            if own.limit.is_none_or(|limit| peers.free(limit, *own) == 0 || peers.spare(limit, *own) > 0) {
                continue;
            }
            let heard = self.others.iter().filter(|(_, peer)| peer.passed_over_until <= now);
            let loads = heard.filter_map(|(host, peer)| Some((host.clone(), peer.lease.load(scope)?)));
            let waiting =
                loads.filter(|(_, load)| load.waiting > 0).map(|(host, load)| (host, Load { waiting: 0, ..load }));
            let Some(first) = waiting.min_by_key(|(_, load)| load.rank()) else { continue };
            let since = before.get(scope).filter(|(earlier, _)| *earlier == first).map_or(now, |(_, since)| *since);
            if now < since + TIMING.offer {
                self.offers.insert(scope.clone(), (first, since));
            } else if let Some(peer) = self.others.get_mut(&first.0) {
                peer.passed_over_until = now + TIMING.passed_over;
            }
        }
    }

    /// The hosts that have requests, this one first.
    pub(super) fn status(&self, name: &str) -> Vec<HostSlots> {
        let host = |name: &str, own, loads: &mut dyn Iterator<Item = (&Scope, &Load)>| {
            let slots = |(scope, load): (&Scope, &Load)| {
                let Load { children, mains, waiting, .. } = *load;
                ProviderSlots { provider: scope.provider.clone(), children, mains, waiting }
            };
            let providers: Vec<_> =
                loads.filter(|(scope, load)| scope.model.is_none() && load.is_active()).map(slots).collect();
            (!providers.is_empty()).then(|| HostSlots { name: one_line(name, 64), own, providers })
        };
        let other =
            |lease: &Lease| host(&lease.name, false, &mut lease.loads.iter().map(|(scope, load)| (scope, load)));
        host(name, true, &mut self.own.iter()).into_iter().chain(self.others().filter_map(other)).collect()
    }
}
