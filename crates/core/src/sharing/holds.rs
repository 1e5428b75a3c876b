//! What one request takes of all that is shared, and whether it may have it.
//!
//! A host writes its claim and reads the others' in one step. So of two claims the later sees the earlier, and is the
//! one to give way if there is no room for both.
//!
//! A request's likely cost goes on the counters with its claim, and is corrected when it ends. If its host dies, the
//! cost is booked already, and if that host was only away, it is not booked twice.

use std::time::Duration;

use super::{
    Sharing,
    counters::{Amounts, rounded},
    slots::{Load, Scope},
};
use crate::{
    quota::{Charge, Claim, Counts, Held, MeterQuery},
    route::Id,
    time::Instant,
};

/// A minute, and a margin: a provider counts a request when it arrives, not when it is sent.
const RATE_WINDOW: Duration = Duration::from_millis(60_500);
/// Requests of one such stretch share a counter.
const RATE_SLICE_MS: u64 = 500;

/// What a request needs.
#[derive(Clone, Debug, Default)]
pub(crate) struct Needs {
    /// Where it takes a slot, each with the limit that it keeps to.
    pub(crate) slots: Vec<(Scope, Option<u32>)>,
    /// Its provider and that one's limit on requests a minute, if it has one.
    pub(crate) rate: Option<(Id, u32)>,
    pub(crate) claims: Vec<Claim>,
    /// What is booked if this host dies.
    pub(crate) if_lost: Vec<Charge>,
}

/// Names what a request holds, until it is released.
#[derive(Debug)]
#[must_use]
pub(crate) struct Hold(u64);

/// Whether a request has what it claimed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Confirmation {
    Granted,
    /// It is not known yet.
    Pending,
    Lost,
}

#[derive(Debug)]
pub(super) struct Holding {
    needs: Needs,
    /// Its count towards its provider's rate.
    request: Option<Charge>,
    state: Confirmation,
    /// Whether the open exchange has it.
    is_sent: bool,
}

impl Holding {
    pub(super) fn is_pending(&self) -> bool {
        self.state == Confirmation::Pending
    }

    pub(super) fn charges(&self) -> impl Iterator<Item = &Charge> {
        self.needs.if_lost.iter().chain(&self.request)
    }
}

pub(super) fn rate_meter(provider: &str) -> Id {
    format!("rate {provider}").into()
}

impl Sharing {
    /// Claims what a request needs. It must be in this host's loads from now until it is released.
    pub(crate) fn claim(&mut self, needs: Needs, now: Instant) -> Hold {
        let request = needs.rate.as_ref().map(|(provider, _)| self.request_at(provider, now));
        let is_limited = request.is_some() || needs.slots.iter().any(|(_, limit)| limit.is_some());
        // With the store out of reach, the caller has kept to this host's share, and to what it knows of quotas.
        let waits = (is_limited && !self.link.is_cut()) || (!needs.claims.is_empty() && self.link.fault().is_none());
        for (scope, _) in &needs.slots {
            self.leases.requeue(scope);
        }
        let state = if waits { Confirmation::Pending } else { Confirmation::Granted };
        let holding = Holding { needs, request, state, is_sent: false };
        self.counters.add(holding.charges(), 1.0);
        self.own_requests.add(&holding.request, 1.0);
        self.last_hold += 1;
        self.holds.insert(self.last_hold, holding);
        Hold(self.last_hold)
    }

    pub(crate) fn confirmation(&self, hold: &Hold) -> Confirmation {
        self.holds.get(&hold.0).map_or(Confirmation::Lost, |holding| holding.state)
    }

    /// Replaces what a request holds, and what is booked for it if this host dies.
    pub(crate) fn revise(&mut self, hold: &Hold, claims: &[Claim], if_lost: &[Charge]) {
        let Some(holding) = self.holds.get_mut(&hold.0) else { return };
        holding.needs.claims = claims.to_vec();
        self.counters.add(&std::mem::replace(&mut holding.needs.if_lost, if_lost.to_vec()), -1.0);
        self.counters.add(if_lost, 1.0);
    }

    /// Ends the hold of a request that was sent, with what it is charged.
    #[expect(clippy::needless_pass_by_value, reason = "a hold is released once")]
    pub(crate) fn release(&mut self, hold: Hold, charges: &[Charge]) {
        let Some(Holding { needs, .. }) = self.holds.remove(&hold.0) else { return };
        for (scope, _) in &needs.slots {
            self.leases.requeue(scope);
        }
        self.counters.add(&needs.if_lost, -1.0);
        self.counters.add(charges, 1.0);
    }

    /// Ends the hold of a request that was never sent, and so counts towards no rate.
    pub(crate) fn withdraw(&mut self, hold: Hold) {
        let request = self.holds.get(&hold.0).and_then(|holding| holding.request.clone());
        self.counters.add(&request, -1.0);
        self.own_requests.add(&request, -1.0);
        self.release(hold, &[]);
    }

    /// Counts a request that claims nothing, such as a main agent's, towards its provider's rate.
    pub(crate) fn count_request(&mut self, provider: &str, now: Instant) {
        let request = [self.request_at(provider, now)];
        self.own_requests.add(&request, 1.0);
        self.charge(&request);
    }

    /// Books what a request that claimed nothing has cost.
    pub(crate) fn charge(&mut self, charges: &[Charge]) {
        self.counters.add(charges, 1.0);
    }

    /// What all hosts have been charged, apart from open requests, and what the other hosts' hold.
    pub(crate) fn counts(&self) -> Counts {
        let held = self.leases.others().flat_map(|lease| lease.held.iter().cloned());
        Counts {
            counters: self.booked().charges().filter(|charge| charge.amount > 0.0).collect(),
            held: held.collect(),
        }
    }

    /// When other hosts sent the requests that count towards a provider's rate, oldest first.
    pub(crate) fn sent_elsewhere(&self, provider: &str, now: Instant) -> Vec<Instant> {
        let clock = self.link.clock;
        let counters = self.requests_elsewhere(&rate_meter(provider), clock.to_store(now));
        let times = |(until, count): (Instant, f64)| {
            (0..crate::whole(count.round())).map(move |_| clock.to_local(until).before(RATE_WINDOW).min(now))
        };
        counters.into_iter().flat_map(times).collect()
    }

    pub(super) fn rate_query(&self, provider: &str, now: Instant) -> MeterQuery {
        MeterQuery { meter: rate_meter(provider), after: self.link.clock.to_store(now) }
    }

    /// For this host's lease: what its open requests have advanced, and what they hold.
    pub(super) fn reserved(&self) -> (Vec<Charge>, Vec<Held>) {
        let mut advanced = Amounts::default();
        let mut held: Vec<Held> = Vec::new();
        for Needs { claims, if_lost, .. } in self.holds.values().map(|holding| &holding.needs) {
            advanced.add(if_lost, 1.0);
            for Claim { meter, amount, .. } in claims {
                match held.iter_mut().find(|held| held.meter == *meter) {
                    Some(held) => held.amount += amount,
                    None => held.push(Held { meter: meter.clone(), amount: *amount }),
                }
            }
        }
        (advanced.charges().collect(), held)
    }

    pub(super) fn withdraw_unconfirmed(&mut self) {
        for holding in self.holds.values().filter(|holding| holding.state != Confirmation::Granted) {
            self.counters.add(holding.charges(), -1.0);
        }
        self.holds.retain(|_, holding| holding.state == Confirmation::Granted);
    }

    pub(super) fn mark_sent(&mut self) {
        self.holds.values_mut().for_each(|holding| holding.is_sent = true);
    }

    /// Decides the claims that the store has taken, oldest first, from what it answered.
    pub(super) fn decide(&mut self, now: Instant) {
        let pending: Vec<u64> =
            self.holds.iter().filter(|(_, it)| it.is_pending() && it.is_sent).map(|(id, _)| *id).collect();
        if pending.is_empty() {
            return;
        }
        let booked = self.booked();
        for id in pending {
            let Holding { needs, request, .. } = &self.holds[&id];
            let meters = needs.claims.iter().map(|claim| &claim.meter).chain(request.iter().map(|it| &it.meter));
            if meters.into_iter().all(|meter| self.counters.has_read(meter)) {
                let fits =
                    needs.slots.iter().all(|(scope, limit)| limit.is_none_or(|limit| self.has_slot(scope, limit, now)))
                        && needs.rate.as_ref().is_none_or(|(provider, limit)| self.has_rate(provider, *limit, now))
                        && needs.claims.iter().all(|claim| self.has_quota(claim, &booked));
                self.set_state(id, if fits { Confirmation::Granted } else { Confirmation::Lost });
            }
        }
    }

    /// Has the claims that need not wait for a store that does not answer made again, under the rules for that.
    pub(super) fn give_up_waiting(&mut self) {
        let is_certain = self.link.fault().is_some();
        for holding in
            self.holds.values_mut().filter(|it| it.is_pending() && (is_certain || it.needs.claims.is_empty()))
        {
            holding.state = Confirmation::Lost;
        }
    }

    fn request_at(&self, provider: &str, now: Instant) -> Charge {
        let slice = self.link.clock.to_store(now).as_millis().next_multiple_of(RATE_SLICE_MS);
        Charge { meter: rate_meter(provider), until: Instant::from_millis(slice) + RATE_WINDOW, amount: 1.0 }
    }

    fn set_state(&mut self, id: u64, state: Confirmation) {
        self.holds.entry(id).and_modify(|holding| holding.state = state);
    }

    fn granted(&self) -> impl Iterator<Item = &Needs> {
        self.holds.values().filter(|holding| holding.state == Confirmation::Granted).map(|holding| &holding.needs)
    }

    fn has_slot(&self, scope: &Scope, limit: u32, now: Instant) -> bool {
        let children = self.granted().filter(|needs| needs.slots.iter().any(|(own, _)| own == scope)).count();
        let own = self.leases.own.get(scope).copied().unwrap_or_default();
        let own = Load { children: children.try_into().unwrap_or(u32::MAX), ..own };
        let peers = self.leases.others_in(scope, false, now);
        // Alone, the caller's own count decides.
        peers.loads.is_empty() || peers.free(limit, own) > 0
    }

    fn has_rate(&self, provider: &str, limit: u32, now: Instant) -> bool {
        let MeterQuery { meter, after } = self.rate_query(provider, now);
        let elsewhere: f64 = self.requests_elsewhere(&meter, after).iter().map(|(_, count)| count).sum();
        let undecided = self.holds.values().filter(|holding| holding.state != Confirmation::Granted);
        let undecided = undecided.filter_map(|holding| holding.request.as_ref()).filter(|it| it.meter == meter).count();
        let own: f64 = self.own_requests.after(&meter, after).map(|(_, count)| count).sum();
        elsewhere == 0.0 || elsewhere + own - crate::real(undecided) < f64::from(limit)
    }

    fn has_quota(&self, claim: &Claim, booked: &Amounts) -> bool {
        let counters = booked.after(&claim.meter, claim.after).filter(|(until, _)| *until <= claim.through);
        let here = self.granted().flat_map(|needs| &needs.claims).map(|own| (&own.meter, own.amount));
        let elsewhere = self.leases.others().flat_map(|lease| &lease.held).map(|held| (&held.meter, held.amount));
        let held = here.chain(elsewhere).filter(|(meter, _)| **meter == claim.meter).map(|(_, amount)| amount);
        // Counter by counter as in `counts`, so that a claim is lost only if its maker is then told that there is no room.
        counters.map(|(_, amount)| rounded(amount).max(0.0)).sum::<f64>() + held.sum::<f64>() < claim.limit
    }

    fn requests_elsewhere(&self, meter: &Id, after: Instant) -> Vec<(Instant, f64)> {
        let mut counters = self.counters.totals();
        counters.add(&self.own_requests.charges().collect::<Vec<_>>(), -1.0);
        counters.after(meter, after).filter(|(_, count)| *count > 0.0).collect()
    }

    fn booked(&self) -> Amounts {
        let mut booked = self.counters.totals();
        booked.add(self.holds.values().flat_map(|holding| &holding.needs.if_lost), -1.0);
        booked.add(self.leases.others().flat_map(|lease| &lease.advanced), -1.0);
        booked
    }
}
