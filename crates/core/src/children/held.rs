//! Delegations that the host refused for being over its `maxActiveSubagents`, and that wait their turn.
//!
//! Only a main agent's wait. A child's might be waiting for the very place that the child holds.

use std::time::Duration;

use super::{Child, Children};
use crate::{
    protocol::Effect,
    report::Activity,
    route::Id,
    text::{Text, text},
    time::Instant,
};

/// Places can also come free unseen, such as when the owner raises the limit.
const RETRY_EVERY: Duration = Duration::from_secs(1);

/// The end of one wait.
#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Release {
    /// It may ask the host again.
    Retry(Id),
    /// Nothing has run for `maxWaitMs` that could make room for it.
    Stuck(Id),
}

fn reason() -> Text {
    text!(
        "a sibling to finish, as the host's maxActiveSubagents is reached",
        "其他子智能体结束（已达到宿主的 maxActiveSubagents 上限）"
    )
}

impl Children {
    /// Has a child that the host had no place for wait, if it may.
    pub(crate) fn hold(&mut self, id: &Id, now: Instant) -> bool {
        let Some(child) = self.by_id.get_mut(id).filter(|child| child.parent == child.session) else { return false };
        child.rest(now);
        child.trace.begin(Activity::Waiting, None, || Some(text!("waiting for {}", "等待{}", reason())), now);
        let session = self.sessions.get_mut(&child.session).expect("a session outlives its children");
        session.held.insert(child.rank, (id.clone(), now));
        self.retries.set(child.session.clone(), Some(now + RETRY_EVERY));
        true
    }

    /// When [`Children::take_releases`] is next due.
    pub(crate) fn wake_at(&self) -> Option<Instant> {
        self.retries.next()
    }

    pub(crate) fn take_releases(&mut self, max_wait: Duration, now: Instant) -> Vec<Release> {
        while let Some(id) = self.retries.pop_due(now) {
            let is_moving = self.by_id.values().any(|child| child.session == id && child.is_running());
            let Some(session) = self.sessions.get_mut(&id) else { continue };
            if is_moving {
                session.moved_at = now;
            }
            let (moved_at, count) = (session.moved_at, session.held.len());
            while let Some(waited_from) = self.first_held(&id).map(|child| child.trace.start) {
                if now - waited_from.max(moved_at) < max_wait {
                    if self.notices.is_due(now - waited_from, now) {
                        self.effects
                            .push(Effect::Log { line: format!("{count} delegations are waiting for {}", reason()) });
                    }
                    self.release_first(&id, Release::Retry, now);
                    break;
                }
                self.release_first(&id, Release::Stuck, now);
            }
        }
        std::mem::take(&mut self.releases)
    }

    fn first_held(&self, session: &Id) -> Option<&Child> {
        self.by_id.get(&self.sessions.get(session)?.held.values().next()?.0)
    }

    /// Ends the wait of a session's oldest held delegation.
    pub(super) fn release_first(&mut self, id: &Id, release: fn(Id) -> Release, now: Instant) {
        let Some(session) = self.sessions.get_mut(id) else { return };
        if let Some((_, (child, since))) = session.held.pop_first() {
            self.by_id.get_mut(&child).expect("a child that ends is no longer held").trace.waited(now - since);
            self.releases.push(release(child));
        }
        self.retries.set(id.clone(), (!session.held.is_empty()).then_some(now + RETRY_EVERY));
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{capacity::Capacity, children::Role, protocol::Identity};

    const MAX_WAIT: Duration = Duration::from_secs(10);

    fn at(seconds: u64) -> Instant {
        Instant::from_millis(seconds * 1000)
    }

    /// The children `a`, `b` and `c` of a main agent, and `d` of `a`.
    fn family() -> Children {
        let mut children = Children::default();
        for (id, parent) in [("a", "main"), ("b", "main"), ("c", "main"), ("d", "a")] {
            let identity =
                Identity { id: id.into(), label: String::new(), session: "main".into(), parent: parent.into() };
            children.start(identity, Role::Pooled, at(0));
        }
        children
    }

    #[test]
    fn the_oldest_delegation_goes_first_when_a_sibling_ends_and_a_childs_own_is_never_held() {
        let mut children = family();
        assert_eq!(["c", "b", "d"].map(|id| children.hold(&id.into(), at(0))), [true, true, false]);
        children.end(&"a".into(), Some("completed"), &Capacity::new(1), at(0));
        assert_eq!(children.take_releases(MAX_WAIT, at(0)), [Release::Retry("b".into())]);
    }

    #[test]
    fn patience_runs_only_while_nothing_is_running() {
        let mut children = family();
        children.hold(&"c".into(), at(0));
        assert_eq!(children.take_releases(MAX_WAIT, at(60)), [Release::Retry("c".into())]);
        children.hold(&"c".into(), at(60));
        children.by_id.values_mut().for_each(|child| child.rest(at(60)));
        assert_eq!(children.take_releases(MAX_WAIT, at(70)), [Release::Stuck("c".into())]);
    }
}
