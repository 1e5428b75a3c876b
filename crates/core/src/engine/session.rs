//! A main agent and its tree of children.

use std::collections::{BTreeMap, VecDeque};

use super::{Engine, child::Child};
use crate::{
    IndexMap,
    config::Per,
    network::{ProviderId, RouteId},
    protocol::{Effect, Ticket},
    report::{ChildStatus, Receipt, Tally},
    route::Id,
    time::Instant,
};

/// Sessions without children that are remembered; the longest unused goes first.
const SESSIONS_KEPT: usize = 32;
const ENDED_CHILDREN_KEPT: usize = 256;

#[derive(Debug, Default)]
pub(super) struct Session {
    /// Where the main agent's model is, and a slot is kept for it.
    main: Option<ProviderId>,
    children: usize,
    used: Instant,
    /// Children waiting for the host to have room, in the order of delegation, and since when.
    pub(super) held: BTreeMap<Ticket, (Id, Instant)>,
    /// Since when no running sibling has stood to make room for them.
    pub(super) stuck_since: Option<Instant>,
    pub(super) tally: Tally,
    pub(super) receipt: Option<Receipt>,
    pub(super) answered: IndexMap<RouteId, u64>,
    pub(super) ended: VecDeque<ChildStatus>,
}

impl Engine {
    /// Counts a request that is not a child's. If it is a main agent's step, `session` names that agent.
    pub fn main_sent(&mut self, provider: &Id, session: Option<&Id>) {
        let provider = self.network.provider(provider);
        self.network[provider].gate.main_enters(self.now);
        if let Some(session) = session {
            self.keep_slot(session, Some(provider));
            self.flow();
        }
    }

    /// Ends a request that [`Engine::main_sent`] counted.
    pub fn main_settled(&mut self, provider: &Id) {
        let provider = self.network.provider(provider);
        self.network[provider].gate.main_leaves();
        self.stir(provider);
        self.flow();
    }

    /// Gives up the slot kept for a main agent that is gone.
    pub fn main_left(&mut self, session: &Id) {
        if self.sessions.contains_key(session) {
            self.keep_slot(session, None);
            self.flow();
        }
    }

    fn keep_slot(&mut self, session: &Id, provider: Option<ProviderId>) {
        let old = std::mem::replace(&mut self.session_mut(session).main, provider);
        if let Some(provider) = provider {
            self.network[provider].gate.main_sessions += 1;
        }
        if let Some(old) = old {
            self.network[old].gate.main_sessions -= 1;
            self.stir(old);
        }
    }

    pub(super) fn session_mut(&mut self, id: &Id) -> &mut Session {
        if !self.sessions.contains_key(id) {
            self.make_room_for_session();
            if self.network.limits().budgets.iter().any(|budget| budget.per == Per::Session) {
                self.effects.push(Effect::Reread);
            }
        }
        let session = self.sessions.entry(id.clone()).or_default();
        session.used = self.now;
        session
    }

    fn make_room_for_session(&mut self) {
        let childless = self.sessions.iter().filter(|(_, session)| session.children == 0);
        let oldest = childless.min_by_key(|(_, session)| session.used).map(|(id, _)| id.clone());
        if let Some(id) = oldest.filter(|_| self.sessions.len() >= SESSIONS_KEPT) {
            self.keep_slot(&id, None);
            self.sessions.remove(&id);
            self.spend.forget(&id);
        }
    }

    pub(super) fn join_session(&mut self, child: Child) {
        let now = self.now;
        let session = self.session_mut(&child.session);
        session.children += 1;
        session.tally.start.get_or_insert(now);
        self.children.insert(child.trace.id.clone(), child);
    }

    /// Closes the books on a child, and on the fan-out if it was the last.
    pub(super) fn leave_session(&mut self, child: Child, started: bool) {
        let session = self.session_mut(&child.session);
        session.children -= 1;
        let was_held = session.held.remove(&child.rank).is_some();
        if started {
            session.tally.child(&child.trace);
            if session.ended.len() == ENDED_CHILDREN_KEPT {
                session.ended.pop_front();
            }
            session.ended.push_back(child.trace);
        }
        let tally = (session.children == 0).then(|| std::mem::take(&mut session.tally));
        if let Some(receipt) = tally.and_then(|tally| tally.close(&self.network, self.now)) {
            for line in receipt.lines() {
                self.log(line.en);
            }
            self.session_mut(&child.session).receipt = Some(receipt);
        }
        if was_held {
            self.watch_held(&child.session);
        } else {
            self.release_next(&child.session);
        }
    }
}
