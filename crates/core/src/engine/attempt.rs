//! An attempt in flight: its progress, its deadlines, and what its end teaches.

use std::time::Duration;

use super::{
    Engine, Timer,
    request::{Attempt, Cut, State},
};
use crate::{
    config::Strategy,
    failure::{Failure, Fault, Kind},
    network::RouteId,
    prompt::{reading_time, tokens_in},
    protocol::{Order, Outcome, Settlement, Ticket, Usage},
    real,
    spend::Ending,
    text::Text,
    time::Instant,
};

/// A `Retry-After` up to this long pauses a busy provider's queue. A longer one rests the route.
const LONGEST_PAUSE: Duration = Duration::from_secs(30);
/// A request that is refused this often while others are served is not just unlucky.
const MOST_REFUSALS: u32 = 12;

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
        let (lane, sent, size) = (attempt.slot.lane, attempt.sent, attempt.size);
        self.timers.set(Timer::Request(ticket), None);

        let (provider, route) = (self.network[lane].provider, self.network[lane].route);
        self.network[provider].gate.served(sent);
        if let Some(rest) = self.network[route].health.progressed(sent) {
            self.route_is_back(route, &rest);
            if !self.parked.is_empty() {
                // Routes that were all out together tend to come back together, as when the network was down.
                self.network.routes().for_each(|other| self.network[other].health.hasten(now));
            }
        }
        let request = &self.requests[&ticket];
        if request.purpose.is_some() {
            return;
        }
        if self.pool_of(&self.children[&request.child]).is_some_and(|pool| pool.strategy == Strategy::Adaptive) {
            self.peers.entry(self.network.selection(lane).reasoning_effort.clone()).or_default().add(
                size,
                now - sent,
                request.abandoned.last().copied(),
            );
        }
        let lane = &mut self.network[lane];
        if lane.speed.is_stale(self.usual_answer.unwrap_or(0.0), sent) {
            lane.speed.fade();
        }
        lane.speed.progressed(now - sent, now);
        lane.first_tokens.add(size, now - sent);
        (lane.outlasted, lane.served) = (Duration::ZERO, lane.served.max(sent));
    }

    /// Notes that an attempt has gone without progress for as long as its [`Order::Send`] allowed.
    pub fn silent(&mut self, ticket: Ticket) {
        if let Some(State::Sent(attempt)) = self.requests.get(&ticket).map(|request| &request.state) {
            let silence = Text::span(self.silence_at(attempt.slot.lane));
            self.cut(ticket, Cut::Silent, format!("the stream made no progress for {silence} (silenceTimeoutMs)"));
        }
    }

    /// Abandons an attempt that is past its learned deadline, or else looks again later.
    pub(super) fn check_deadline(&mut self, ticket: Ticket) {
        let request = &self.requests[&ticket];
        let State::Sent(attempt) = &request.state else { return };
        let (lane, elapsed) = (attempt.slot.lane, self.now - attempt.sent);
        let peers = self.peers.get(&self.network.selection(lane).reasoning_effort);
        let deadline = peers.and_then(|peers| peers.deadline(attempt.size, &self.network[lane].first_tokens));
        if deadline.is_some_and(|deadline| elapsed >= deadline) {
            self.request_mut(ticket).abandoned.push(elapsed);
            self.cut(
                ticket,
                Cut::Late,
                format!("no first token came in {}, far longer than usual", Text::span(elapsed)),
            );
        } else {
            // More samples may bring the deadline forward.
            let again = elapsed.mul_f64(1.25);
            let at = attempt.sent + deadline.map_or(again, |deadline| deadline.min(again));
            self.timers.set(Timer::Request(ticket), Some(at.max(self.now + Duration::from_millis(1))));
        }
    }

    fn cut(&mut self, ticket: Ticket, cut: Cut, why: String) {
        if let Some(attempt) = self.request_mut(ticket).attempt_mut().filter(|attempt| attempt.cut.is_none()) {
            attempt.cut = Some(cut);
            self.timers.set(Timer::Request(ticket), None);
            self.order(ticket, Order::Cut { failure: Failure::new("TIMEOUT", why) });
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
        let (id, waited, is_step) = (request.child.clone(), now - request.waiting_since, request.purpose.is_none());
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
        self.record(ticket, &attempt, ending, usage.ok_or(streamed), fault.as_ref());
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
        self.usual_answer = Some(self.usual_answer.map_or(tokens, |usual| usual + (tokens - usual) / 32.0));
        self.network[lane].speed.answered(now - attempt.first_progress.unwrap_or(now), tokens, now);
        self.network[route].health.answered();
        let id = self.requests[&ticket].child.clone();
        let child = self.child_mut(&id);
        child.history.answered(route, usage, now);
        (child.answered_on, child.setback) = (Some(lane), None);
    }

    /// Learns from a step's failure, and says whether the engine sees the step through.
    fn failed(&mut self, ticket: Ticket, attempt: &Attempt, fault: &Fault) -> bool {
        let (now, route) = (self.now, self.network[attempt.slot.lane].route);
        let (setback, name) = (self.setback(Some(route), fault), self.network.route_name(route).clone());
        let id = self.requests[&ticket].child.clone();
        let child = self.child_mut(&id);
        child.setback = Some(setback);
        child.trace.fail(&name, fault.summary(), attempt.sent, now);

        let (second_chance, crowded_out) = (self.deserves_second_chance(ticket, attempt), self.blame(attempt, fault));
        let luck = self.rng.u64(..);
        let request = self.request_mut(ticket);
        request.refusals += u32::from(crowded_out);
        request.search.refused = crowded_out && request.refusals <= MOST_REFUSALS;
        if !(request.search.refused || second_chance) {
            request.search.tried.push(route);
        }
        (request.open, request.waiting_since, request.failed, request.search.luck) =
            (false, now, Some(fault.summary()), luck);

        let pool = self.latitude(&self.requests[&ticket], &self.children[&id]);
        let switches = pool.is_some_and(|pool| fault.switches(&pool.failover_on));
        if !switches {
            self.order(ticket, Order::Defer);
        }
        switches
    }

    /// Whether a step that was late is better tried again where its prompt is cached than anywhere else.
    fn deserves_second_chance(&self, ticket: Ticket, attempt: &Attempt) -> bool {
        let (request, lane) = (&self.requests[&ticket], &self.network[attempt.slot.lane]);
        let cache = self.children[&request.child].history.cache(self.now).filter(|(route, _)| *route == lane.route);
        // The route has served a later request, or an even chance of waiting as long again costs less than leaving it.
        let worth_it = |(_, tokens)| {
            lane.served > attempt.sent || reading_time(tokens) > (self.now - attempt.sent).as_secs_f64() / 2.0
        };
        attempt.cut == Some(Cut::Late) && request.abandoned.len() == 1 && cache.is_some_and(worth_it)
    }

    /// Holds a fault against its route or its provider, and says whether it was only for lack of room.
    fn blame(&mut self, attempt: &Attempt, fault: &Fault) -> bool {
        let (now, lane) = (self.now, attempt.slot.lane);
        let (provider, route) = (self.network[lane].provider, self.network[lane].route);
        let pause = fault.resets_at.map_or(Duration::ZERO, |at| at - now);
        match fault.kind {
            Kind::Own => return false,
            Kind::Throttled if self.network[route].in_flight > 0 && pause <= LONGEST_PAUSE => {
                self.network[provider].gate.refused(attempt.slot.pass, pause, now);
                return true;
            }
            Kind::Throttled => self.network[provider].gate.refuses_all(),
            Kind::Passing | Kind::Other => self.network[lane].speed.failed(now),
            Kind::PlanSpent | Kind::Credential => {}
        }
        if attempt.cut.is_some() && attempt.first_progress.is_none() {
            let lane = &mut self.network[lane];
            lane.speed.abandoned(now - attempt.sent, now);
            lane.outlasted = lane.outlasted.max(now - attempt.sent);
        }
        self.hold_against(route, fault, attempt.sent);
        false
    }

    fn hold_against(&mut self, route: RouteId, fault: &Fault, sent: Instant) {
        let before = self.network[route].health.rest().map(|rest| rest.fault.kind);
        if !self.network[route].health.failed(fault, sent, self.now, self.rng.f64()) {
            return;
        }
        if before != Some(fault.kind) {
            self.announce_rest(route);
        }
        if fault.kind == Kind::PlanSpent {
            self.share_rest(route);
        }
        self.parked_stirred = true;
        self.review_each(self.network[self.network[route].provider].queue.iter().copied().collect());
    }
}
