//! Waits for a stated reset: of a budget, of a plan's window, or in a provider's refusal.
//!
//! Such a wait has a known end, so it may be far longer than one for an outage. In return it is announced at once, and
//! can be given up. A step's waits for resets together last at most `maxResetWaitMs`.

use std::time::Duration;

use super::{Context, Scheduler, placement::Placement};
use crate::{
    capacity::Outage,
    notices::LONG_WAIT,
    protocol::{Effect, Ticket},
    report::ResetWait,
    route::Id,
    text::{Text, text},
    time::{Calendar, Instant},
};

/// However short `maxWaitMs` is, a route gets this long after its reset to show that it is back.
const GRACE: Duration = Duration::from_secs(5);
/// Refusals that each count down to one reset state times this far apart.
const SAME_RESET: Duration = Duration::from_mins(1);

impl Placement<'_> {
    fn outages(&self) -> impl Iterator<Item = Outage<'_>> {
        let routes = self.pool.entries.iter().map(|entry| entry.target.route);
        routes.filter(|route| self.may_use(*route)).filter_map(|route| self.outage(route))
    }

    fn next_reset(&self) -> Option<Instant> {
        self.outages().filter_map(Outage::resets_at).filter(|at| *at > self.now).min()
    }
}

impl Scheduler {
    /// When a parked request gives up, if it would at `ordinary` but for resets.
    pub(super) fn patience(&mut self, ticket: Ticket, ordinary: Instant, cx: &Context<'_>) -> Instant {
        let limits = cx.capacity.limits();
        // Compaction cannot move, and would hold up a step that can.
        let next = self.with_placement(ticket, cx, |it| it.next_reset()).filter(|_| self.requests[&ticket].is_step());
        let search = &mut self.request_mut(ticket).search;
        // A short wait within its ordinary patience is not worth announcing.
        let next =
            next.filter(|at| *at > ordinary || *at - cx.now >= LONG_WAIT || search.reset_ahead(cx.now).is_some());
        let reset = search.await_reset(next, limits.max_reset_wait, cx.now);
        reset.map_or(ordinary, |reset| ordinary.max(reset + limits.max_wait.max(GRACE)))
    }

    /// Tells the parent and the owner of a request's wait for the reset `at`, unless they know.
    pub(super) fn announce_reset(&mut self, ticket: Ticket, at: Instant, cx: &Context<'_>) {
        let child = &cx.children[&self.requests[&ticket].child];
        self.announced.retain(|_, reset| *reset > cx.now);
        let is_known = self.announced.get(&child.parent).is_some_and(|known| at <= *known + SAME_RESET);
        let is_probing = |it: Placement<'_>| it.outages().any(|outage| matches!(outage, Outage::Probing { .. }));
        if is_known || self.with_placement(ticket, cx, is_probing) {
            return;
        }
        self.announced.insert(child.parent.clone(), at);
        let (end, length) = (cx.capacity.calendar().show(at), Text::span(at - cx.now));
        let why = self.with_placement(ticket, cx, |placement| placement.obstacles(false));
        let news = format!(
            "{} is waiting {length} for a reset at {end}, as are any others on its routes ({why})",
            child.name()
        );
        self.log(format!("{news}; /routes give-up ends the wait"));
        self.effects.push(Effect::Notify {
            agent: child.parent.clone(),
            message: format!(
                "Subagent {news}. It will go on by itself. To give up the wait, interrupt it; it can be resumed later."
            ),
            summary: format!("Subagents are waiting for a reset at {end}"),
        });
    }

    /// The requests that are waiting for a reset, each with its time, among the children that it `is_asked` of.
    fn awaiting_reset(&self, is_asked: impl Fn(&Id) -> bool, now: Instant) -> impl Iterator<Item = (Ticket, Instant)> {
        let parked = self.queues.parked.iter().map(|ticket| (*ticket, &self.requests[ticket]));
        let asked = parked.filter(move |(_, request)| is_asked(&request.child));
        asked.filter_map(move |(ticket, request)| Some((ticket, request.search.reset_ahead(now)?)))
    }

    /// The wait of those children that it `is_asked` of, if any of them waits for a reset.
    pub(crate) fn reset_wait(
        &self,
        is_asked: impl Fn(&Id) -> bool,
        calendar: Calendar,
        now: Instant,
    ) -> Option<ResetWait> {
        let ends: Vec<_> = self.awaiting_reset(is_asked, now).map(|(_, at)| at).collect();
        let (count, until) = (ends.len(), ends.into_iter().max()?);
        let (who, end) = (if count == 1 { "subagent is" } else { "subagents are" }, calendar.show(until));
        let text = text!("{count} {who} waiting for a reset at {end}", "{count} 个子智能体正在等待 {end} 的重置");
        Some(ResetWait { text, until })
    }

    /// Fails the children of a `session`, or of all, that are waiting for a reset, and counts them.
    pub(crate) fn give_up_reset_waits(&mut self, session: Option<&Id>, cx: &mut Context<'_>) -> usize {
        let is_asked = |child: &Id| session.is_none_or(|session| cx.children[child].session == *session);
        let tickets: Vec<_> = self.awaiting_reset(is_asked, cx.now).map(|(ticket, _)| ticket).collect();
        for &ticket in &tickets {
            self.announced.remove(&cx.children[&self.requests[&ticket].child].parent);
            self.give_up(ticket, cx);
        }
        tickets.len()
    }
}
