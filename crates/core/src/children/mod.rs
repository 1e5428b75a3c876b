//! The children that are known, the sessions that they belong to, and the delegations that wait to start.

mod child;
mod conversation;
mod held;
mod role;

use std::{collections::BTreeMap, ops};

use rustc_hash::FxHashMap;

use self::child::Turn;
pub(crate) use self::{
    child::{Child, Fit, Record, Setback},
    conversation::Conversation,
    held::Release,
    role::{Memo, Role},
};
use crate::{
    capacity::Capacity,
    notices::Notices,
    policy::Echo,
    protocol::{Effect, Identity, RunReport},
    report::{ChildStatus, History, Receipt, StoredRun},
    route::Id,
    text::{Text, one_line},
    time::Instant,
    timers::Timers,
};

/// Sessions without children that are remembered; the longest unused goes first.
const SESSIONS_KEPT: usize = 32;

#[derive(Debug, Default)]
pub(crate) struct Children {
    by_id: FxHashMap<Id, Child>,
    sessions: FxHashMap<Id, Session>,
    last_rank: u64,
    /// By session, when its held delegations are due another try.
    retries: Timers<Id>,
    releases: Vec<Release>,
    forgotten_sessions: Vec<Id>,
    notices: Notices,
    effects: Vec<Effect>,
}

/// A main agent and its tree of children.
#[derive(Debug, Default)]
struct Session {
    children: usize,
    used: Instant,
    /// Children waiting for the host to have room, by rank, and since when.
    held: BTreeMap<u64, (Id, Instant)>,
    /// When a child was last seen running, and so stood to make room for them.
    moved_at: Instant,
    history: History,
}

impl ops::Index<&Id> for Children {
    type Output = Child;

    fn index(&self, id: &Id) -> &Child {
        &self.by_id[id]
    }
}

impl ops::IndexMut<&Id> for Children {
    fn index_mut(&mut self, id: &Id) -> &mut Child {
        self.by_id.get_mut(id).expect("a child outlives its requests")
    }
}

impl Children {
    pub(crate) fn get(&self, id: &Id) -> Option<&Child> {
        self.by_id.get(id)
    }

    pub(crate) fn get_mut(&mut self, id: &Id) -> Option<&mut Child> {
        self.by_id.get_mut(id)
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = &Child> {
        self.by_id.values()
    }

    /// Each session, with the children that have ended in it.
    pub(crate) fn histories(&self) -> impl Iterator<Item = (&Id, &History)> {
        self.sessions.iter().map(|(id, session)| (id, &session.history))
    }

    pub(crate) fn take_effects(&mut self) -> Vec<Effect> {
        std::mem::take(&mut self.effects)
    }

    pub(crate) fn take_forgotten_sessions(&mut self) -> Vec<Id> {
        std::mem::take(&mut self.forgotten_sessions)
    }

    /// Takes on a child that is about to start, and has its role stored.
    pub(crate) fn start(&mut self, identity: Identity, role: Role, now: Instant) {
        self.effects.extend(role.remembered(&identity.id));
        self.join(identity, role, Record::default(), now);
    }

    /// Counts a delegation that was refused outright.
    pub(crate) fn refuse(&mut self, identity: &Identity, policy: Option<Id>, cause: Text, now: Instant) {
        let mut trace = ChildStatus::new(identity.id.clone(), one_line(&identity.label, 80), policy, now);
        self.session(&identity.session, now).history.join(&mut trace);
        trace.finish(None, Some(cause), now);
        self.close_run(&identity.session, trace, now);
    }

    /// Has a child's run stored as it stands, so that it is known of even if this host never sees it end.
    pub(crate) fn store_run(&mut self, id: &Id) {
        let child = &self.by_id[id];
        self.effects.push(Effect::Run { run: StoredRun::new(&child.session, &child.trace) });
    }

    fn close_run(&mut self, session: &Id, trace: ChildStatus, now: Instant) {
        self.effects.push(Effect::Run { run: StoredRun::new(session, &trace) });
        let receipt = self.session(session, now).history.leave(trace).map_or_default(Receipt::lines);
        self.effects.extend(receipt.into_iter().map(|line| Effect::Log { line: line.en }));
    }

    /// Takes in a session's runs from the ledger.
    pub(crate) fn recall(&mut self, session: &Id, stored: Vec<ChildStatus>, now: Instant) {
        self.session(session, now).history.recall(stored);
    }

    /// Takes on a child that has run before.
    pub(crate) fn wake(&mut self, identity: Identity, role: Role, now: Instant) {
        self.join(identity, role, Record { has_answered: true, ..Record::default() }, now);
    }

    fn join(&mut self, identity: Identity, role: Role, record: Record, now: Instant) {
        self.last_rank += 1;
        let mut child = Child::new(identity, role, self.last_rank, record, now);
        let session = self.session(&child.session, now);
        session.children += 1;
        session.history.join(&mut child.trace);
        self.by_id.insert(child.trace.id.clone(), child);
    }

    /// Ends a child with the host's `stop_reason`, or with none one that never started.
    pub(crate) fn end(
        &mut self,
        id: &Id,
        stop_reason: Option<&str>,
        capacity: &Capacity,
        now: Instant,
    ) -> Option<RunReport> {
        let mut child = self.by_id.remove(id)?;
        let (Turn::Running(setback) | Turn::Idle(setback)) = &child.turn;
        let setback = setback.clone().filter(|_| stop_reason.is_none_or(|reason| reason == "error"));
        child.trace.finish(stop_reason, setback.as_ref().map(|setback| setback.cause.clone()), now);
        let target = child.conversation().answered_on().or(child.target());
        let report = child.role.grant().zip(target).map(|(grant, target)| {
            let (reason, why) = (stop_reason.unwrap_or_default(), setback.map(|it| format!(" {}", it.message)));
            RunReport {
                selection: Echo::new(&grant.policy, capacity.selection(target)),
                failure: (reason != "completed").then(|| {
                    format!("The subagent did not finish (stop reason: {reason}).{}", why.unwrap_or_default())
                }),
            }
        });

        let session = self.session(&child.session, now);
        session.children -= 1;
        let was_held = session.held.remove(&child.rank).is_some();
        let is_last_held = was_held && session.held.is_empty();
        if stop_reason.is_some() {
            session.moved_at = now;
        }
        self.close_run(&child.session, child.trace, now);
        if !was_held || is_last_held {
            self.release_first(&child.session, Release::Retry, now);
        }
        report
    }

    /// Takes the right to delegate from every running child, for good: undoing the edit does not restore it.
    pub(crate) fn revoke_rights(&mut self) {
        for (id, child) in &mut self.by_id {
            if let Role::Routed { grant, .. } = &mut child.role
                && grant.revision.take().is_some()
            {
                self.effects.extend(child.role.remembered(id));
            }
        }
    }

    /// Notes that a main agent is at work.
    pub(crate) fn touch(&mut self, session: &Id, now: Instant) {
        self.session(session, now);
    }

    /// Starts the patience of held delegations anew, after a time in which the process was not running.
    pub(crate) fn resume(&mut self, now: Instant) {
        self.sessions.values_mut().for_each(|session| session.moved_at = now);
    }

    fn session(&mut self, id: &Id, now: Instant) -> &mut Session {
        if !self.sessions.contains_key(id) {
            let childless = self.sessions.iter().filter(|(_, session)| session.children == 0);
            let oldest = childless.min_by_key(|(_, session)| session.used).map(|(id, _)| id.clone());
            if let Some(oldest) = oldest.filter(|_| self.sessions.len() >= SESSIONS_KEPT) {
                self.sessions.remove(&oldest);
                self.forgotten_sessions.push(oldest);
            }
        }
        let session = self.sessions.entry(id.clone()).or_default();
        session.used = now;
        session
    }
}
