//! An attempt in flight: its first progress, and its end.

use super::{
    Engine, Timer,
    request::{Attempt, State},
};
use crate::{
    failure::Fault,
    prompt::tokens_in,
    protocol::{Outcome, Settlement, Ticket, Usage},
    real,
    spend::Ending,
};

/// About how many recent answers the usual length follows.
const ANSWERS_FOLLOWED: f64 = 32.0;

impl Engine {
    /// Notes an attempt's first text, reasoning or tool arguments.
    pub fn progress(&mut self, ticket: Ticket) {
        self.note_progress(ticket);
        self.flow();
    }

    fn note_progress(&mut self, ticket: Ticket) {
        let now = self.now;
        let attempt = self.requests.get_mut(&ticket).and_then(|request| request.attempt_mut());
        let Some(attempt) = attempt.filter(|attempt| attempt.first_progress.is_none() && attempt.cut.is_none()) else {
            return;
        };
        attempt.first_progress = Some(now);
        let lane = attempt.slot.lane;
        let sent = attempt.sent;
        let size = attempt.size;
        self.timers.set(Timer::Request(ticket), None);

        let provider = self.network[lane].provider;
        let route = self.network[lane].route;
        self.network[provider].gate.served(sent);
        if let Some(rest) = self.network[route].health.progressed(sent) {
            self.route_is_back(route, &rest);
            if !self.parked.is_empty() {
                // Routes that were all out together tend to come back together, as when the network was down.
                self.network.routes().for_each(|other| self.network[other].health.hasten(now));
            }
        }
        self.request_mut(ticket).search.served();
        if self.requests[&ticket].purpose.is_none() {
            self.learn_first_token(ticket, lane, sent, size);
        }
    }

    /// Ends an attempt, or with [`Outcome::Cancelled`] a request in any state. A second settlement is ignored.
    pub fn settle(&mut self, ticket: Ticket, settlement: Settlement) {
        let Some(request) = self.requests.get(&ticket) else { return };
        match (&request.state, &settlement.outcome) {
            (State::Sent(_), Outcome::Answered) => self.note_progress(ticket),
            (State::Sent(_), _) | (_, Outcome::Cancelled) => {}
            _ => return,
        }
        self.conclude(ticket, settlement);
        self.flow();
    }

    pub(super) fn conclude(&mut self, ticket: Ticket, settlement: Settlement) {
        let (now, request) = (self.now, &self.requests[&ticket]);
        let id = request.child.clone();
        let waited = now - request.waiting_since;
        let is_step = request.purpose.is_none();
        let State::Sent(attempt) = self.vacate(ticket) else {
            let session = self.children[&id].session.clone();
            self.session_mut(&session).tally.waited += waited;
            return self.close(ticket);
        };
        let Settlement { outcome, usage, streamed } = settlement;
        let usage = usage.filter(|usage| usage.total() > 0);
        let fault = if let Outcome::Failed(failure) = &outcome {
            Some(Fault::read(failure, now, self.spend.calendar))
        } else {
            None
        };
        let ending = match outcome {
            Outcome::Answered => Ending::Answered,
            Outcome::Cancelled => Ending::Cancelled,
            Outcome::Failed(_) if attempt.cut.is_some() => Ending::Abandoned,
            Outcome::Failed(_) => Ending::Failed,
        };
        self.record(ticket, &attempt, ending, usage, streamed, fault.as_ref());
        let goes_on = match &fault {
            Some(fault) if is_step => self.failed(ticket, &attempt, fault),
            None if is_step && ending == Ending::Answered => {
                self.answered(ticket, &attempt, usage.unwrap_or_default(), streamed);
                false
            }
            _ => false,
        };
        self.end_probe(attempt.slot);
        if goes_on { self.review(ticket) } else { self.close(ticket) }
    }

    fn answered(&mut self, ticket: Ticket, attempt: &Attempt, usage: Usage, streamed: u64) {
        let (now, lane) = (self.now, attempt.slot.lane);
        let route = self.network[lane].route;
        let tokens = if usage.output_tokens > 0 { real(usage.output_tokens) } else { tokens_in(streamed) };
        self.usual_answer = Some(self.usual_answer.map_or(tokens, |usual| usual + (tokens - usual) / ANSWERS_FOLLOWED));
        self.network[lane].speed.answered(now - attempt.first_progress.unwrap_or(now), tokens, now);
        self.network[route].health.answered();
        let id = self.requests[&ticket].child.clone();
        let child = self.child_mut(&id);
        child.history.answered(route, usage, now);
        child.answered_on = Some(lane);
        child.on_trial = false;
        child.setback = None;
    }
}
