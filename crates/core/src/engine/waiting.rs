//! The two ways to wait: in a provider's queue, for as long as that moves; or parked while the whole pool
//! is failing, for at most `maxWaitMs`.

use std::time::Duration;

use super::{
    Engine, Timer,
    child::Setback,
    placement::{Outlook, Seeker},
    request::State,
};
use crate::{
    network::LaneId,
    protocol::Ticket,
    report::Activity,
    text::{Text, text},
    time::{Instant, doubled},
};

const FIRST_BACKOFF: Duration = Duration::from_millis(250);
const LONGEST_BACKOFF: Duration = Duration::from_secs(5);
const LONG_WAIT: Duration = Duration::from_secs(10);
const NOTICE_GAP: Duration = Duration::from_secs(30);

impl Engine {
    /// Queues a request for `lane`, to be placed again at its `next_look`.
    pub(super) fn enqueue(&mut self, ticket: Ticket, lane: LaneId, next_look: Option<Instant>) {
        let (now, provider) = (self.now, self.network[lane].provider);
        if !matches!(self.requests[&ticket].state, State::Queued(queued) if queued == lane) {
            self.vacate(ticket);
            self.network[provider].queue.insert(ticket);
            self.watch_gate(provider);
            let serving = self.network[self.network[lane].route].health.rest().is_none();
            let request = self.request_mut(ticket);
            request.state = State::Queued(lane);
            if serving {
                request.search.served();
            }
            let name = self.network.provider_name(provider).clone();
            self.show_wait(ticket, Some(lane), || text!("waiting for room at {name}", "等待 {name} 空出名额"));
        }
        let waiting_since = self.requests[&ticket].waiting_since;
        let becomes_long = Some(waiting_since + LONG_WAIT).filter(|at| *at > now);
        self.timers.set(Timer::Request(ticket), next_look.into_iter().chain(becomes_long).min());
        self.notice_wait(now - waiting_since, |engine| {
            let state = &engine.network[provider];
            let name = engine.network.provider_name(provider);
            let queued = state.queue.len();
            let in_flight = state.gate.in_flight();
            let until = match state.gate.limit() {
                Some(_) if in_flight > 0 => format!("until one of its {in_flight} in flight ends"),
                _ => format!("until {}", engine.spend.calendar.show(state.gate.opens_at(now).unwrap_or(now))),
            };
            format!("{queued} requests are waiting for room at {name}, {until}")
        });
    }

    /// Finds a request with no usable route a probe to make or a time to wait for, or else fails it.
    pub(super) fn park(&mut self, ticket: Ticket) {
        let (now, max_wait) = (self.now, self.network.limits().max_wait);
        let search = &mut self.request_mut(ticket).search;
        // With every route out, it was not room that it lacked.
        search.refused = false;
        let gives_up = *search.failing_since.get_or_insert(now) + max_wait;
        if !search.tried.is_empty() && search.next_round.is_none() {
            search.next_round = Some(now + doubled(FIRST_BACKOFF, search.rounds, LONGEST_BACKOFF));
            search.rounds += 1;
        }
        match self.with_seeker(ticket, |seeker| seeker.outlook(gives_up)) {
            Outlook::Probe(lane) => self.grant(ticket, lane),
            Outlook::Wait(until) => {
                self.vacate(ticket);
                self.parked.insert(ticket);
                self.timers.set(Timer::Request(ticket), Some(until));
                self.show_wait(ticket, None, || text!("waiting for a route to come back", "等待路由恢复"));
                self.notice_wait(until - self.requests[&ticket].waiting_since, |engine| {
                    let [until, gives_up] = [until, gives_up.max(until)].map(|at| engine.spend.calendar.show(at));
                    let why = engine.with_seeker(ticket, |seeker| seeker.obstacles(false));
                    format!("waiting for a route to come back ({why}); next try at {until}, giving up at {gives_up}")
                });
            }
            Outlook::Hopeless => self.give_up(ticket),
        }
    }

    fn give_up(&mut self, ticket: Ticket) {
        let request = &self.requests[&ticket];
        let own = self.children[&request.child].setback.clone().filter(|_| request.failed.is_some());
        let (obstacles, cause) = self.with_seeker(ticket, |seeker| (seeker.obstacles(true), seeker.cause()));
        let message = format!("No listed route can serve it: {obstacles}.");
        let setback = match own {
            Some(own) => Setback { message: format!("{}. {message}", own.message.trim_end_matches('.')), ..own },
            None => Setback { cause, message },
        };
        self.refuse(ticket, setback);
    }

    pub(super) fn with_seeker<T>(&self, ticket: Ticket, ask: impl FnOnce(&Seeker<'_>) -> T) -> T {
        let request = &self.requests[&ticket];
        let child = &self.children[&request.child];
        let pool = self.pool_of(child).expect("only a request with a pool is placed");
        ask(&Seeker::new(self, pool, child, &request.search))
    }

    fn show_wait(&mut self, ticket: Ticket, lane: Option<LaneId>, reason: impl FnOnce() -> Text) {
        let request = &self.requests[&ticket];
        if let Some(child) = self.children.get_mut(&request.child).filter(|_| request.purpose.is_none()) {
            child.trace.begin(
                Activity::Waiting,
                lane.map(|lane| self.network.route_of(lane)),
                || Some(reason()),
                self.now,
            );
        }
    }

    /// Tells the user of a wait that is long, unless one was told of lately.
    pub(super) fn notice_wait(&mut self, length: Duration, line: impl FnOnce(&Self) -> String) {
        if length >= LONG_WAIT && self.now - self.wait_noticed >= NOTICE_GAP {
            self.wait_noticed = self.now;
            self.log(line(self));
        }
    }
}
