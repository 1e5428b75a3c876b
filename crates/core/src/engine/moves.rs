//! A child's change of route: planned between steps, or forced within one. Every move is told.

use super::{
    Engine,
    placement::{Placement, Seeker},
    request::Search,
};
use crate::{
    failure::{Failure, Fault},
    network::LaneId,
    protocol::{Aftermath, Ticket},
    report::Move,
    route::{Id, Selection},
    text::{Text, text},
};

/// The host's code for a switch to a model that it could not fit the history into.
const SWITCH_FAILED: &str = "MODEL_SWITCH_COMPACTION_FAILED";

impl Engine {
    /// Commits the route of a child's next step, and returns it if it is a new one.
    pub fn plan(&mut self, id: &Id) -> Option<Selection> {
        let search = Search::fresh(self.now, self.rng.u64(..));
        let child = self.children.get(id).filter(|child| child.step.is_none())?;
        let (pool, here) = (self.pool_of(child)?, child.lane?);
        if !pool.failover && pool.position(here).is_some() {
            return None;
        }
        let seeker = Seeker::new(self, pool, child, &search);
        let lane = match seeker.reconsider(here) {
            Placement::Go(lane) => lane,
            // Where a wait will end is not known yet, so the request itself moves when it does.
            Placement::Queue(_) | Placement::Nowhere => here,
        };
        let reason = (lane != here).then(|| seeker.reason_to_leave(here))?;
        self.move_to(id, lane, reason);
        Some(self.network.selection(lane).clone())
    }

    /// Moves a request's child to the lane that the request has been given.
    pub(super) fn move_for(&mut self, ticket: Ticket, lane: LaneId) {
        let request = &self.requests[&ticket];
        let id = request.child.clone();
        if let Some(here) = self.children[&id].lane.filter(|here| *here != lane) {
            let reason = request
                .failed
                .clone()
                .unwrap_or_else(|| self.with_seeker(ticket, |seeker| seeker.reason_to_leave(here)));
            self.move_to(&id, lane, reason);
        }
    }

    fn move_to(&mut self, id: &Id, lane: LaneId, reason: Text) {
        let child = &self.children[id];
        if let Some(here) = child.lane {
            let from = self.network.route_of(here).clone();
            let to = self.network.route_of(lane).clone();
            let session = child.session.clone();
            let at = self.now;
            let left = self.network[here].route;
            self.log(format!("moved {} from {from} to {to}: {reason}", child.name()));
            self.session_mut(&session).tally.moves += 1;
            let child = self.child_mut(id);
            child.on_trial = true;
            child.last_move = Some((left, reason.clone()));
            child.trace.moved(Move { at, from, to, reason });
        }
        self.house(id, Some(lane));
    }

    /// What a child is told when it is woken on `lane`.
    pub(super) fn notice_of(&self, lane: LaneId) -> String {
        format!("Your model is now {}. Nothing else has changed: continue your task.", self.network.route_of(lane))
    }

    /// Decides what follows when a child's turn ends with an error, and not by an order to switch.
    pub fn turn_failed(&mut self, id: &Id, failure: &Failure) -> Option<Aftermath> {
        let child = self.children.get(id)?;
        let route = child.lane.map(|lane| self.network[lane].route);
        // A step that has been closed with a setback is what ended the turn. Otherwise the error is news.
        let known = child.setback.clone().filter(|_| child.step.is_none());
        let setback =
            known.unwrap_or_else(|| self.setback(route, &Fault::read(failure, self.now, self.spend.calendar)));
        if let Some(step) = child.step {
            self.cancel(step);
        }
        let refuge = route.filter(|_| failure.code == SWITCH_FAILED).and_then(|route| {
            self.child_mut(id).unreachable.push(route);
            self.refuge(id)
        });
        let aftermath = if let Some(lane) = refuge {
            self.move_to(id, lane, text!("the host could not fit its history there", "宿主无法把对话历史装入该模型"));
            Aftermath::Resume { selection: self.network.selection(lane).clone(), notice: self.notice_of(lane) }
        } else {
            let child = self.child_mut(id);
            let message = format!("Subagent {} failed. {}", child.name(), setback.message);
            let summary = format!("{} failed: {}", child.trace.label, setback.cause);
            child.setback = Some(setback);
            Aftermath::Report { message, summary: crate::text::one_line(&summary, 119) }
        };
        self.flow();
        Some(aftermath)
    }

    /// The best route that the host has not failed to switch a child to, usable now or not.
    fn refuge(&self, id: &Id) -> Option<LaneId> {
        let (child, search) = (&self.children[id], Search::fresh(self.now, 0));
        let seeker = Seeker::new(self, self.pool_of(child).filter(|pool| pool.failover)?, child, &search);
        match seeker.place(None) {
            Placement::Go(lane) | Placement::Queue(lane) => Some(lane),
            Placement::Nowhere => seeker.soonest_back(),
        }
    }
}
