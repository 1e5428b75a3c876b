//! Hangs up on an attempt that is silent, or later with its first token than its route has been.

use std::time::Duration;

use super::{
    Engine, Timer,
    request::{Attempt, Cut, State},
};
use crate::{
    config::Strategy,
    failure::Failure,
    network::LaneId,
    prompt::{Size, reading_time},
    protocol::{Order, Ticket},
    text::Text,
    time::Instant,
};

impl Engine {
    /// Learns from the first token of a step that was `sent` at that time.
    pub(super) fn learn_first_token(&mut self, ticket: Ticket, lane: LaneId, sent: Instant, size: Size) {
        let took = self.now - sent;
        let request = &self.requests[&ticket];
        if self.pool_of(&self.children[&request.child]).is_some_and(|pool| pool.strategy == Strategy::Adaptive) {
            let effort = self.network.selection(lane).reasoning_effort.clone();
            self.peers.entry(effort).or_default().add(size, took, request.abandoned.last().copied());
        }
        let is_second_chance = request.second_chance == Some(lane);
        let lane = &mut self.network[lane];
        lane.second_chance_paid |= is_second_chance;
        if lane.speed.is_stale(self.usual_answer.unwrap_or(0.0), sent) {
            lane.speed.fade();
        }
        lane.speed.progressed(took, self.now);
        lane.first_tokens.add(size, took);
        lane.outlasted = Duration::ZERO;
        lane.served = lane.served.max(sent);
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
            let why = format!("no first token came in {}, far longer than usual", Text::span(elapsed));
            self.cut(ticket, Cut::Late, why);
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

    /// Decides whether a step whose `attempt` has failed may be tried on that route again.
    pub(super) fn grant_second_chance(&mut self, ticket: Ticket, attempt: &Attempt) -> bool {
        let lane = attempt.slot.lane;
        if self.requests[&ticket].second_chance == Some(lane) {
            self.network[lane].second_chance_paid = false;
        }
        let granted = self.deserves_second_chance(ticket, attempt);
        self.request_mut(ticket).second_chance = granted.then_some(lane);
        granted
    }

    /// Whether a step that was late is better tried again where its prompt is cached than anywhere else.
    fn deserves_second_chance(&self, ticket: Ticket, attempt: &Attempt) -> bool {
        let request = &self.requests[&ticket];
        let lane = &self.network[attempt.slot.lane];
        let cache = self.children[&request.child].history.cache(self.now).filter(|(route, _)| *route == lane.route);
        let is_likely_alive = lane.served > attempt.sent || lane.second_chance_paid;
        // Failing that, an even chance of waiting as long again must cost less than leaving the cache.
        let worth_it =
            |(_, tokens)| is_likely_alive || reading_time(tokens) > (self.now - attempt.sent).as_secs_f64() / 2.0;
        attempt.cut == Some(Cut::Late) && request.abandoned.len() == 1 && cache.is_some_and(worth_it)
    }
}
