//! Delegations that the host refused for being over its `maxActiveSubagents`, and that wait their turn.
//!
//! Only a main agent's wait. A child's might be waiting for the very place that the child holds.

use std::time::Duration;

use super::{Engine, Timer, child::Role};
use crate::{
    config::Strategy,
    policy::still_current,
    protocol::{Dispatch, Effect},
    report::Activity,
    route::Id,
    text::{Text, text},
};

/// Places can also come free unseen, such as when the owner raises the limit.
const RETRY_EVERY: Duration = Duration::from_secs(1);

fn reason() -> Text {
    text!(
        "a sibling to finish, as the host's maxActiveSubagents is reached",
        "其他子智能体结束（已达到宿主的 maxActiveSubagents 上限）"
    )
}

impl Engine {
    /// Whether a child that the host had no place for is to wait. If so, an [`Effect::Release`] follows.
    pub fn hold(&mut self, id: &Id) -> bool {
        let now = self.now;
        let may_wait = |child: &&super::Child| child.parent == child.session && self.pool_of(child).is_some();
        let Some(child) = self.children.get(id).filter(may_wait) else { return false };
        let (session, rank) = (child.session.clone(), child.rank);
        let child = self.child_mut(id);
        child.idle = true;
        child.trace.begin(Activity::Waiting, None, || Some(text!("waiting for {}", "等待{}", reason())), now);
        self.session_mut(&session).held.insert(rank, (id.clone(), now));
        self.watch_held(&session);
        true
    }

    pub(super) fn watch_held(&mut self, session: &Id) {
        let any = self.sessions.get(session).is_some_and(|session| !session.held.is_empty());
        self.timers.set(Timer::Held(session.clone()), any.then_some(self.now + RETRY_EVERY));
    }

    pub(super) fn held_due(&mut self, id: &Id) {
        let now = self.now;
        let moving = self.children.values().any(|child| child.session == *id && !child.idle);
        let session = self.session_mut(id);
        session.stuck_since = if moving { None } else { session.stuck_since.or(Some(now)) };
        let (stuck_since, count) = (session.stuck_since, session.held.len());
        let first = session.held.values().next().map(|(child, _)| child.clone());
        if stuck_since.is_some_and(|since| now - since >= self.network.limits().max_wait) {
            let session = self.session_mut(id);
            session.stuck_since = None;
            for (child, _) in std::mem::take(&mut session.held).into_values() {
                let message = "The host's maxActiveSubagents is reached, and no other subagent is running that could \
                               make room. Finish or stop the idle ones, or raise the limit.";
                self.effects
                    .push(Effect::Release { child, dispatch: Dispatch::Refuse { message: message.to_owned() } });
            }
        } else if let Some(first) = first {
            self.notice_wait(now - self.children[&first].trace.start, |_| {
                format!("{count} delegations are waiting for {}", reason())
            });
            self.release_next(id);
        }
    }

    /// Lets the oldest held delegation try again.
    pub(super) fn release_next(&mut self, session: &Id) {
        let now = self.now;
        let state = self.session_mut(session);
        let Some((_, (id, since))) = state.held.pop_first() else { return };
        state.tally.waited += now - since;
        let dispatch =
            self.recheck(&id).map_or_else(|message| Dispatch::Refuse { message }, |()| self.start_order(&id));
        self.effects.push(Effect::Release { child: id, dispatch });
        self.watch_held(session);
    }

    /// Brings a held child up to date with all that has changed while it waited.
    fn recheck(&mut self, id: &Id) -> Result<(), String> {
        let child = &self.children[id];
        if let Role::Routed { grant, .. } = &child.role {
            still_current(grant.revision.as_ref(), self.settings.allowlist.config.as_ref())?;
        } else if let Some(breakage) = self.pool_breakage() {
            return Err(breakage);
        }
        // A turn that was already taken is kept, or the split by weight would drift with every retry.
        let by_turns =
            self.pool_of(child).is_some_and(|pool| matches!(pool.strategy, Strategy::RoundRobin | Strategy::Random));
        if !(by_turns && self.can_stay(child)) {
            self.choose_start(id);
        }
        Ok(())
    }
}
