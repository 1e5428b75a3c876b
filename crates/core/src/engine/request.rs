//! A request, from its first wait to its last attempt.
//!
//! ```text
//!             ┌──────────── failed ────────────┐
//!             ▼                                │
//! made ──► Parked ◄──► Queued ──► Reserved ──► Sent ──► answered
//!                                 (only if the host must repeat the step)
//! ```
//!
//! A slot is held in `Reserved` and `Sent`, and [`Engine::vacate`] is the only way out of any state.

use std::time::Duration;

use super::{Engine, Timer};
use crate::{
    failure::Failure,
    gate::Pass,
    network::{LaneId, RouteId},
    prompt::Size,
    protocol::{Order, Settlement, Ticket},
    route::Id,
    text::Text,
    time::Instant,
};

/// After so many rounds the fault may be the request's own, and signs of life no longer buy it more time.
const FORGIVEN_ROUNDS: u32 = 8;

#[derive(Debug)]
pub(super) struct Request {
    pub(super) child: Id,
    /// Set unless it is a step.
    pub(super) purpose: Option<String>,
    pub(super) prompt_bytes: u64,
    /// Where the host would send it now.
    pub(super) standing: LaneId,
    /// Whether the host's call is open. After a failure it is not, and the step has to be repeated.
    pub(super) open: bool,
    pub(super) state: State,
    pub(super) search: Search,
    /// Since when it has been waiting for this attempt.
    pub(super) waiting_since: Instant,
    /// Why its last attempt failed.
    pub(super) failed: Option<Text>,
    /// How long each attempt that was abandoned for being late had been given.
    pub(super) abandoned: Vec<Duration>,
    /// Where its last attempt was late, if it may be tried there again.
    pub(super) second_chance: Option<LaneId>,
    pub(super) refusals: u32,
}

/// What placement needs to know of a request's past.
#[derive(Debug, Default)]
pub(super) struct Search {
    pub(super) ticket: Ticket,
    pub(super) began: Instant,
    /// Whether it is a new child's first, and has not been sent.
    pub(super) first: bool,
    /// Whether its last attempt was refused for lack of room.
    pub(super) refused: bool,
    /// Routes that have failed it in this round.
    pub(super) tried: Vec<RouteId>,
    /// When those may be tried again; set once no other is left.
    pub(super) next_round: Option<Instant>,
    pub(super) rounds: u32,
    /// Since when its whole pool has been failing.
    pub(super) failing_since: Option<Instant>,
    /// Seeds its draws under the `random` strategy.
    pub(super) luck: u64,
}

#[derive(Debug, Default)]
pub(super) enum State {
    /// With no route to queue for.
    #[default]
    Parked,
    Queued(LaneId),
    Reserved(Slot),
    Sent(Attempt),
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Slot {
    pub(super) lane: LaneId,
    pub(super) pass: Pass,
    pub(super) taken: Instant,
    pub(super) probe: bool,
}

#[derive(Debug)]
pub(super) struct Attempt {
    pub(super) slot: Slot,
    pub(super) sent: Instant,
    pub(super) waited: Duration,
    pub(super) size: Size,
    pub(super) first_progress: Option<Instant>,
    pub(super) cut: Option<Cut>,
}

/// Why the engine hung up on an attempt.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Cut {
    /// It reached `silenceTimeoutMs`.
    Silent,
    /// It passed its learned deadline.
    Late,
}

impl Search {
    /// For a request that is yet to be made, and so comes after all others.
    pub(super) fn fresh(now: Instant, luck: u64) -> Self {
        Self { ticket: Ticket(u64::MAX), began: now, luck, ..Self::default() }
    }

    /// Notes that its pool is not wholly failing: it has a place in a queue that moves, or its answer has begun.
    pub(super) fn served(&mut self) {
        self.failing_since.take_if(|_| self.rounds < FORGIVEN_ROUNDS);
    }
}

impl Request {
    pub(super) fn attempt_mut(&mut self) -> Option<&mut Attempt> {
        if let State::Sent(attempt) = &mut self.state { Some(attempt) } else { None }
    }

    pub(super) fn is_waiting(&self) -> bool {
        matches!(self.state, State::Parked | State::Queued(_))
    }
}

impl Engine {
    pub(super) fn request_mut(&mut self, ticket: Ticket) -> &mut Request {
        self.requests.get_mut(&ticket).expect("a ticket in a queue or a timer has its request")
    }

    /// Takes a request out of its queue or its slot, and returns the state that it was in.
    pub(super) fn vacate(&mut self, ticket: Ticket) -> State {
        self.timers.set(Timer::Request(ticket), None);
        let state = std::mem::take(&mut self.request_mut(ticket).state);
        match &state {
            State::Parked => {
                self.parked.remove(&ticket);
            }
            State::Queued(lane) => {
                let provider = self.network[*lane].provider;
                self.network[provider].queue.remove(&ticket);
                self.watch_gate(provider);
            }
            State::Reserved(slot) | State::Sent(Attempt { slot, .. }) => {
                let provider = self.network[slot.lane].provider;
                let route = self.network[slot.lane].route;
                self.network[provider].gate.leave();
                self.network[route].in_flight -= 1;
                self.stir(provider);
            }
        }
        if let State::Reserved(slot) = &state {
            self.end_probe(*slot);
        }
        state
    }

    /// Lets another request probe, if this slot's was the probe and has taught nothing.
    pub(super) fn end_probe(&mut self, slot: Slot) {
        if slot.probe {
            let route = self.network[slot.lane].route;
            self.network[route].health.withdraw_probe(slot.taken);
            self.parked_stirred = true;
        }
    }

    /// Forgets a request that has been vacated.
    pub(super) fn close(&mut self, ticket: Ticket) {
        if let Some(request) = self.requests.remove(&ticket) {
            let child = self.child_mut(&request.child);
            child.step.take_if(|step| *step == ticket);
            child.asides.retain(|aside| *aside != ticket);
        }
    }

    /// Ends a request that the driver has not settled, and tells it so in case it is still listening.
    pub(super) fn cancel(&mut self, ticket: Ticket) {
        if self.requests[&ticket].is_waiting() {
            self.order(ticket, Order::Fail { failure: Failure::new("ABORTED", "The subagent was stopped.") });
        }
        self.conclude(ticket, Settlement::CANCELLED);
    }

    pub(super) fn request_due(&mut self, ticket: Ticket) {
        match self.requests[&ticket].state {
            State::Parked | State::Queued(_) => self.review(ticket),
            State::Reserved(_) => self.cancel(ticket),
            State::Sent(_) => self.check_deadline(ticket),
        }
    }
}
