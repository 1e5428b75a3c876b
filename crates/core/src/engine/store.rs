//! The engine's dealings with the store and the ledger. A driver that never [joins](Engine::join) has none.

use super::Engine;
use crate::{
    children::Children,
    config::Row,
    quota::LedgerState,
    route::Id,
    sharing::{Exchange, Reply, Sharing, StoreStatus, Work},
};

impl Engine {
    /// Starts sharing with other hosts, under an `id` that no other engine has and a `name` for people.
    pub fn join(&mut self, id: Id, name: String) {
        self.capacity.join(id, name);
    }

    /// Has what other hosts and earlier runs have done read, unless it just was, for a `session` that may be new.
    ///
    /// While it returns true, a delegation or a report should wait for the open exchange and ask again.
    pub fn catch_up(&mut self, session: Option<&Id>) -> bool {
        self.is_configured() && self.capacity.refresh(session, sessions(&self.children), self.clock.now())
    }

    /// Takes the reply to an [`Effect::Exchange`](crate::Effect::Exchange) that was made as `host`.
    pub fn exchanged(&mut self, host: &str, reply: Reply) {
        self.capacity.receive(host, reply, self.clock.now());
        self.report_store_faults();
    }

    /// Notes that another host has written to the store.
    pub fn store_changed(&mut self) {
        self.capacity.change_sharing(Sharing::notice);
    }

    /// Takes the answer to an [`Effect::ReadLedger`](crate::Effect::ReadLedger).
    pub fn absorb_ledger(&mut self, state: &LedgerState) {
        self.capacity.absorb_ledger(state);
    }

    /// Notes why the ledger cannot be used, or with `None` that it can again.
    pub fn ledger_fault(&mut self, why: Option<String>) {
        self.capacity.set_ledger_fault(why);
        self.report_store_faults();
    }

    /// Stops sharing, and returns the last exchange. Requests that are still open stay booked by estimate.
    pub fn leave(&mut self) -> Option<Exchange> {
        self.capacity.leave(self.clock.now())
    }

    pub(super) fn store_status(&self) -> StoreStatus {
        self.capacity.sharing().map_or_default(Sharing::status)
    }

    /// Tells the other hosts what has come of the events so far.
    pub(super) fn share(&mut self) {
        let Self { clock, capacity, children, scheduler, .. } = self;
        let work = match (scheduler.has_queue(), scheduler.is_busy()) {
            (true, _) => Work::Waiting,
            (false, true) => Work::Busy,
            (false, false) => Work::Idle,
        };
        capacity.share(work, scheduler.queue_lengths(), || sessions(children), clock.now());
    }

    pub(super) fn report_store_faults(&mut self) {
        let [of_ledger, of_server] = self.capacity.sharing().map_or_default(Sharing::complaints);
        self.complain("ledger", Row::Limits, &[], of_ledger);
        self.complain("store", Row::Limits, &["store"], of_server);
    }
}

fn sessions(children: &Children) -> Vec<Id> {
    children.histories().map(|(id, _)| id.clone()).collect()
}
