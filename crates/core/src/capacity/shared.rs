//! Puts [`Sharing`] behind permits, and keeps limiters and quotas in step with the other hosts.

use std::collections::{BTreeSet, VecDeque};

use rustc_hash::FxHashSet;

use super::{Capacity, Change, ProviderId, RouteId, Target, loads::Limited};
use crate::{
    protocol::Effect,
    quota::{Counts, LedgerQuery, LedgerState, Reservation},
    route::Id,
    sharing::{Confirmation, Exchange, Hold, Needs, Reply, Sharing, Work},
    time::Instant,
};

/// Sessions without a child whose spend is followed, since they were asked about.
const SESSIONS_FOLLOWED: usize = 16;

#[derive(Debug)]
pub(super) struct Shared {
    pub(super) sharing: Sharing,
    /// Targets with first-token times that have not been shared.
    pub(super) newly_timed: FxHashSet<Target>,
    asked_about: VecDeque<Id>,
    /// What the ledger was last asked.
    ledger_query: LedgerQuery,
    /// Whether the ledger's answer has yet to be compared with the counters.
    has_ledger_news: bool,
    /// What the quota was last given.
    counts: Counts,
    /// The providers at which this host may have a load, or something new to tell of a limit.
    pub(super) used_here: BTreeSet<ProviderId>,
    /// Those at which other hosts had a load when their leases were last looked at.
    pub(super) used_elsewhere: BTreeSet<ProviderId>,
    requests: u64,
}

impl Capacity {
    /// Starts sharing, under an `id` that no other engine has.
    pub(crate) fn join(&mut self, id: Id, name: String) {
        let mut sharing = Sharing::new(id, name);
        sharing.set_server(self.limits.store.as_ref());
        self.shared = Some(Shared {
            sharing,
            newly_timed: FxHashSet::default(),
            asked_about: VecDeque::new(),
            ledger_query: LedgerQuery::default(),
            has_ledger_news: false,
            counts: Counts::default(),
            used_here: self.tables.providers().collect(),
            used_elsewhere: BTreeSet::new(),
            requests: 0,
        });
    }

    pub(crate) fn sharing(&self) -> Option<&Sharing> {
        self.shared.as_ref().map(|shared| &shared.sharing)
    }

    /// Changes the sharing, and lets the quota know whether the store can be used.
    pub(crate) fn change_sharing<T>(&mut self, change: impl FnOnce(&mut Sharing) -> T) -> Option<T> {
        let sharing = &mut self.shared.as_mut()?.sharing;
        let result = change(sharing);
        let fault = sharing.fault().map(|fault| fault.en);
        let (of_ledger, of_server) = if self.limits.store.is_some() { (None, fault) } else { (fault, None) };
        if self.quota.set_faults(of_ledger, of_server) {
            self.changes.push(Change::All);
        }
        Some(result)
    }

    /// A name for a request's row in the ledger, which no other request has.
    pub(crate) fn name_request(&mut self) -> Option<String> {
        let shared = self.shared.as_mut()?;
        shared.requests += 1;
        Some(format!("{}{}", shared.sharing.id(), shared.requests))
    }

    /// Claims from the other hosts what a permit has just taken here.
    pub(super) fn claim(
        &mut self,
        id: RouteId,
        obeys_learned: bool,
        reservation: &Reservation,
        now: Instant,
    ) -> Option<Hold> {
        self.shared.as_mut()?.used_here.insert(id.provider);
        let slot = |limited| (self.scope(limited), self.limiter(limited).limit(obeys_learned));
        let per_minute = self.tables[id.provider].limiter.declared.per_minute;
        let needs = Needs {
            slots: [Limited::Provider(id.provider), Limited::Route(id)].map(slot).into(),
            rate: per_minute.map(|limit| (self.provider_name(id.provider).clone(), limit)),
            claims: reservation.claims.clone(),
            if_lost: reservation.if_lost.clone(),
        };
        Some(self.shared.as_mut()?.sharing.claim(needs, now))
    }

    pub(super) fn confirmation(&self, hold: Option<&Hold>) -> Confirmation {
        self.sharing().zip(hold).map_or(Confirmation::Granted, |(sharing, hold)| sharing.confirmation(hold))
    }

    /// Has the store and the ledger read for a `session` and the `open` ones. Says whether to wait for the store.
    pub(crate) fn refresh(&mut self, session: Option<&Id>, open: Vec<Id>, now: Instant) -> bool {
        let Some(shared) = &mut self.shared else { return false };
        if let Some(session) = session {
            shared.asked_about.retain(|other| other != session);
            shared.asked_about.push_front(session.clone());
            shared.asked_about.truncate(SESSIONS_FOLLOWED);
        }
        self.follow(open, now);
        self.change_sharing(|sharing| sharing.refresh(now)).unwrap_or(false)
    }

    pub(crate) fn absorb_ledger(&mut self, state: &LedgerState) {
        self.quota_mut().absorb_ledger(&state.days, &state.sessions);
        if let Some(shared) = &mut self.shared {
            shared.has_ledger_news = true;
        }
    }

    /// Notes why the ledger cannot be used, or with `None` that it can again, and so may have more to say.
    pub(crate) fn set_ledger_fault(&mut self, why: Option<String>) {
        if let Some(shared) = self.shared.as_mut().filter(|_| why.is_none()) {
            shared.ledger_query = LedgerQuery::default();
        }
        self.change_sharing(|sharing| sharing.set_ledger_fault(why));
    }

    /// Takes the store's reply to the exchange of `host`.
    pub(crate) fn receive(&mut self, host: &str, reply: Reply, now: Instant) {
        let Some(facts) = self.change_sharing(|sharing| sharing.receive(host, reply, now)).flatten() else { return };
        for (key, value) in facts {
            self.adopt(&key, &value, now);
        }
        let Some(shared) = &mut self.shared else { return };
        for (provider, _) in self.limits.providers.iter().filter(|(_, declared)| declared.per_minute.is_some()) {
            let id = self.tables.provider(provider);
            self.tables[id].limiter.set_sent_elsewhere(shared.sharing.sent_elsewhere(provider, now));
            self.changes.push(Change::Room(id));
        }
        let counts = shared.sharing.counts();
        // Their own hosts see to it that other hosts' requests end.
        if !counts.held.is_empty() {
            self.active_at = now;
        }
        self.quota.absorb(&counts);
        if counts != shared.counts {
            shared.counts = counts;
            self.changes.push(Change::All);
        }
        if std::mem::take(&mut shared.has_ledger_news) {
            shared.sharing.make_up(&self.quota.shortfalls(now));
        }
    }

    /// Tells the store what has changed, given the length of each route's `queues` and the `open` sessions.
    pub(crate) fn share(
        &mut self,
        work: Work,
        queues: impl Iterator<Item = (RouteId, usize)>,
        open: impl FnOnce() -> Vec<Id>,
        now: Instant,
    ) {
        // The reply to an open exchange is an event, after which this is called again.
        if self.sharing().is_none_or(Sharing::is_exchanging) {
            return;
        }
        let loads = self.loads(queues, now);
        self.share_times(false, now);
        let Some(Shared { sharing, .. }) = &mut self.shared else { return };
        sharing.set_loads(loads.into_iter(), work, now);
        if sharing.is_due(now) {
            self.follow(open(), now);
            let exchange = self.shared.as_mut().map(|shared| Box::new(shared.sharing.exchange(now)));
            self.effects.extend(exchange.map(|exchange| Effect::Exchange { exchange }));
        }
    }

    pub(crate) fn leave(&mut self, now: Instant) -> Option<Exchange> {
        self.share_times(true, now);
        self.shared.take()?.sharing.leave(now)
    }

    /// Sets what is read of the store, and asks the ledger if more is needed of that.
    fn follow(&mut self, mut sessions: Vec<Id>, now: Instant) {
        let Some(shared) = &mut self.shared else { return };
        sessions.extend(shared.asked_about.iter().cloned());
        sessions.sort_unstable();
        sessions.dedup();
        let rated = self.limits.providers.iter().filter(|(_, declared)| declared.per_minute.is_some());
        shared.sharing.follow(self.quota.meters(&sessions, now), rated.map(|(provider, _)| provider), now);
        let query = self.quota.ledger_query(&sessions, now);
        if query != shared.ledger_query {
            shared.ledger_query = query.clone();
            self.effects.push(Effect::ReadLedger { query });
        }
    }
}
