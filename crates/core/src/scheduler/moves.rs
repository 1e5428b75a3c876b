//! Where a child starts, and its changes of route: planned between steps, forced within one, or after a failed turn.

use std::cmp::Reverse;

use super::{Context, Scheduler, placement::Placement, request::State, search::Search};
use crate::{
    capacity::Target,
    children::{Fit, Setback},
    failure::{Failure, Fault, Kind},
    protocol::{Aftermath, Ticket},
    route::{Id, Selection},
    text::{Text, one_line, text},
    touchpoints::Touchpoint,
};

/// The host's code for a switch to a model that it could not fit the history into.
const SWITCH_FAILED: &str = "MODEL_SWITCH_COMPACTION_FAILED";
/// How many routes one conversation may overflow before the child fails.
const MOST_OVERFLOWS: usize = 3;

/// What a child is told when it is woken on a route.
pub(super) fn notice(selection: &Selection) -> String {
    format!("Your model is now {}. Nothing else has changed: continue your task.", selection.route())
}

impl Scheduler {
    /// The view that a child's next step will have of its pool, if it has one.
    fn with_next_step<T>(
        &mut self,
        id: &Id,
        cx: &Context<'_>,
        ask: impl FnOnce(Placement<'_>) -> Option<T>,
    ) -> Option<T> {
        let (child, search) = (cx.children.get(id)?, Search::upcoming(self.rng.u64(..), cx.now));
        ask(self.placement(cx.pool_of(child)?, child, &search, cx))
    }

    /// Chooses the route of a child that is about to start.
    pub(crate) fn choose_start(&mut self, id: &Id, cx: &mut Context<'_>) {
        cx.children[id].seat_at(None, cx.capacity);
        let start = self.with_next_step(id, cx, |placement| {
            let shortlist = placement.shortlist();
            // With nothing usable it starts anyway, and its first request probes, waits or fails.
            let (otherwise, reason) = match shortlist.first() {
                None => (placement.soonest_back(), text!("no route was usable", "当时没有可用的路由")),
                Some(entry) if entry.standby_after.is_some() => {
                    (None, text!("the regular entries were out", "常规条目均不可用"))
                }
                Some(_) => (None, placement.pool.strategy.reason_to_start()),
            };
            Some((placement.child.role().pool()?, shortlist, otherwise, reason))
        });
        let Some((pool, shortlist, otherwise, reason)) = start else { return };
        if let Some(target) = cx.pools.rotate(pool, &shortlist).or(otherwise) {
            cx.children[id].seat_at(Some(target), cx.capacity);
            cx.children[id].trace.placed(cx.capacity.route_name(target.route).clone(), reason);
        }
    }

    /// Chooses again for a child that was held back. A turn is kept, or the split would drift with every retry.
    pub(crate) fn refresh_start(&mut self, id: &Id, cx: &mut Context<'_>) {
        let kept =
            self.with_next_step(id, cx, |it| it.home(it.child.target()).filter(|_| it.pool.strategy.takes_turns()));
        match kept {
            Some(home) => cx.children[id].seat_at(Some(home.entry.target), cx.capacity),
            None => self.choose_start(id, cx),
        }
    }

    /// Commits the route and effort of a child's next step, and returns them if they are new.
    pub(crate) fn plan(&mut self, id: &Id, cx: &mut Context<'_>) -> Option<Selection> {
        let here = cx.children.get(id).filter(|_| !self.steps.contains_key(id))?.target()?;
        let may_move = cx.pool_to_move_in(&cx.children[id], here).is_some();
        let (target, reason) = self.with_next_step(id, cx, |placement| {
            let choice = may_move.then(|| placement.reconsider(here)).flatten();
            let entry = choice.map(|choice| choice.entry).or_else(|| placement.pool.entry(here))?;
            (entry.target != here).then(|| (entry.target, placement.reason_to_leave(here)))
        })?;
        Some(self.move_to(id, target, reason, cx))
    }

    /// Moves a request's child to the target that the request has been given.
    pub(super) fn move_for(&mut self, ticket: Ticket, target: Target, cx: &mut Context<'_>) {
        let request = &self.requests[&ticket];
        if let Some(here) = cx.children[&request.child].target().filter(|here| *here != target) {
            let failure = request.last_fault.as_ref().map(Fault::summary);
            let reason = failure.unwrap_or_else(|| self.with_placement(ticket, cx, |it| it.reason_to_leave(here)));
            self.move_to(&request.child.clone(), target, reason, cx);
        }
    }

    fn move_to(&mut self, id: &Id, target: Target, reason: Text, cx: &mut Context<'_>) -> Selection {
        self.log(cx.children[id].move_to(target, reason, cx.capacity, cx.now));
        cx.capacity.selection(target).clone()
    }

    /// Decides what follows when a child's turn ends with an error.
    pub(crate) fn turn_failed(&mut self, id: &Id, failure: &Failure, cx: &mut Context<'_>) -> Option<Aftermath> {
        let (child, calendar) = (cx.children.get(id)?, cx.capacity.calendar());
        let (here, fault) = (child.target(), Fault::read(failure, cx.now, calendar));
        let step = self.steps.get(id).map(|ticket| &self.requests[ticket]);
        // A step that has been closed with a setback is what ended the turn. Otherwise the error is news.
        let setback = child.setback().filter(|_| step.is_none()).cloned();
        let route = here.map(|here| cx.capacity.route_name(here.route));
        let setback = setback.unwrap_or_else(|| Setback::of(&fault, route, calendar));
        let is_unfinished = step.is_some_and(|step| {
            let last_code = step.last_fault.as_ref().map(|last| &last.host_code);
            !step.is_open && (failure.code == Failure::rerouted().code || last_code == Some(&fault.host_code))
        });

        self.failed_touchpoints.extend(is_unfinished.then_some(Touchpoint::Recovery));

        let onward = match here {
            // The host has not repeated the step, so the child is woken to do so.
            Some(here) if is_unfinished => Some(cx.capacity.selection(here).clone()),
            Some(here) if failure.code == SWITCH_FAILED => self.leave_too_small(id, here, 0, cx),
            Some(here) if setback.is_overflow || fault.kind == Kind::Overflow => {
                let window = cx.capacity.facts(here.route).and_then(|facts| facts.context_window);
                let may_go_on = child.too_small().len() + 1 < MOST_OVERFLOWS;
                may_go_on.then(|| self.leave_too_small(id, here, window.unwrap_or(0), cx)).flatten()
            }
            _ => None,
        };
        if let Some(selection) = onward {
            self.await_repeat(id, cx);
            return Some(Aftermath::Resume { notice: notice(&selection), selection });
        }
        self.cancel(id, false, cx);
        let child = &mut cx.children[id];
        let (name, cause) = (child.name(), setback.message.trim_end_matches('.'));
        let message = format!("Subagent {name} failed. {cause}. Its work so far is kept, and send_message resumes it.");
        let summary = one_line(&format!("{} failed: {}", child.trace.label, setback.cause), 119);
        child.turn_failed(setback);
        Some(Aftermath::Report { message, summary })
    }

    /// Moves a child from a route that cannot hold its history to one whose window is unknown, or at least so large.
    fn leave_too_small(&mut self, id: &Id, here: Target, least_window: u64, cx: &mut Context<'_>) -> Option<Selection> {
        cx.children[id].rule_out(here.route);
        let target = self.with_next_step(id, cx, |placement| {
            let window = |target: &Target| cx.capacity.facts(target.route).and_then(|facts| facts.context_window);
            let entries = placement.pool.entries.iter().filter(|_| placement.pool.failover);
            let roomy = entries.filter(|entry| window(&entry.target).is_none_or(|window| window >= least_window));
            let best = roomy.filter(|entry| placement.fit(entry.target.route) != Fit::No).min_by_key(|entry| {
                let route = entry.target.route;
                let is_doubtful = placement.fit(route) == Fit::Doubtful;
                (placement.outage(route).is_some(), is_doubtful, entry.standby_after, Reverse(window(&entry.target)))
            });
            best.map(|entry| entry.target)
        })?;
        Some(self.move_to(
            id,
            target,
            text!("the host could not fit its history there", "宿主无法把对话历史装入该模型"),
            cx,
        ))
    }

    /// Has a child's open step wait for the host to repeat it, keeping a slot only if that is where the child is.
    fn await_repeat(&mut self, id: &Id, cx: &mut Context<'_>) {
        let Some(&ticket) = self.steps.get(id) else { return };
        if !matches!(&self.requests[&ticket].state, State::Repeating(Some(it)) if Some(it.target) == cx.children[id].target())
        {
            let state = self.take_state(ticket);
            self.discard(state, cx);
            self.request_mut(ticket).state = State::Repeating(None);
        }
    }
}
