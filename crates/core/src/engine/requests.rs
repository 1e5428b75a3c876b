//! Model requests: the children's, which are scheduled, and everyone else's, which are counted.

use super::Engine;
use crate::{
    capacity::Observation,
    failure::{Failure, Fault},
    protocol::{Aftermath, ModelCall, Outcome, Prompt, Settlement, Ticket},
    route::{Id, Route, Selection},
    whole,
};

impl Engine {
    /// Commits the route of a child's next step, and returns it if it is a new one.
    pub fn plan(&mut self, child: &Id) -> Option<Selection> {
        let (scheduler, cx) = &mut self.parts();
        scheduler.plan(child, cx)
    }

    /// The output cap of a child's next request, for which the host has `requested` one or not.
    pub fn output_cap(&self, child: &Id, requested: Option<u64>) -> Option<u64> {
        self.children.get(child).map_or(requested, |child| child.output_cap(requested, &self.capacity))
    }

    /// Takes in a request of a known child. An [`Order`](crate::Order) follows, and [`Engine::settle`] is owed.
    pub fn request(&mut self, call: ModelCall) -> Option<Ticket> {
        let (scheduler, cx) = &mut self.parts();
        scheduler.request(call, cx)
    }

    /// Notes a stream's first text, reasoning or tool arguments, and then more of them once a [`PULSE`](crate::PULSE).
    ///
    /// `tail` is the last two thousand characters or so of its output. It is looked at for repetition, and not kept.
    pub fn progress(&mut self, ticket: Ticket, tail: &str) {
        let (scheduler, cx) = &mut self.parts();
        scheduler.progress(ticket, tail, cx);
    }

    /// Notes how many bytes a request has streamed so far, so that they are booked even if the host is killed.
    pub fn streamed(&mut self, ticket: Ticket, bytes: u64) {
        let (scheduler, cx) = &mut self.parts();
        scheduler.streamed(ticket, bytes, cx);
    }

    /// Ends an attempt, or if it was cancelled a request in any state. A second settlement is ignored.
    ///
    /// Returns the failure that the host is to be given in place of an empty answer.
    pub fn settle(&mut self, ticket: Ticket, settlement: &Settlement) -> Option<Failure> {
        let (scheduler, cx) = &mut self.parts();
        scheduler.settle(ticket, settlement, cx)
    }

    /// Decides what follows when a child's turn ends with an error, and not by an order to switch.
    pub fn turn_failed(&mut self, child: &Id, failure: &Failure) -> Option<Aftermath> {
        let (scheduler, cx) = &mut self.parts();
        scheduler.turn_failed(child, failure, cx)
    }

    /// Counts a request that is not a child's. If it is a main agent's step, `session` names that agent.
    pub fn main_sent(&mut self, provider: &Id, session: Option<&Id>) {
        self.capacity.main_sent(provider, session, self.clock.now());
        if let Some(session) = session {
            self.children.touch(session, self.clock.now());
        }
    }

    /// Notes that such a request is making progress, once a [`PULSE`](crate::PULSE).
    pub fn main_progressed(&mut self, provider: &Id) {
        self.capacity.main_progressed(provider, self.clock.now());
    }

    /// Whether a provider has a plan, against which [`Engine::main_used`] is to count such requests.
    pub fn has_plan(&self, provider: &Id) -> bool {
        self.capacity.limits().plans.contains_key(provider)
    }

    /// Counts what such a request has used of its provider's plan.
    pub fn main_used(&mut self, route: &Route, prompt: Prompt, settlement: &Settlement) {
        let (now, Settlement { outcome, usage, streamed }) = (self.clock.now(), settlement);
        let fault = match outcome {
            Outcome::Failed(failure) => Some(Fault::read(failure, now, self.capacity.calendar())),
            _ => None,
        };
        let answered = matches!(outcome, Outcome::Answered | Outcome::Empty);
        let seen =
            Observation { answered, fault: fault.as_ref(), abandoned: false, usage: *usage, streamed: *streamed };
        if let Some(delivery) = seen.delivery() {
            self.capacity.book_main(route, whole(prompt.tokens()), delivery, now);
        }
    }

    /// Ends a request that [`Engine::main_sent`] counted.
    pub fn main_settled(&mut self, provider: &Id) {
        self.capacity.main_settled(provider, self.clock.now());
    }

    /// Gives up the slot kept for a main agent that is gone.
    pub fn main_left(&mut self, session: &Id) {
        self.capacity.main_left(session);
    }
}
