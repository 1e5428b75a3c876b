//! One step's search for a route that will answer it: what has been tried, and how much patience is left.
//!
//! Routes are tried in rounds, each at most once a round, with a growing pause between rounds.

use std::time::Duration;

use super::verdict::MOST_OPINIONS;
use crate::{
    IndexMap,
    capacity::{Refusal, RouteId, Target},
    failure::Fault,
    pool::Tries,
    protocol::Ticket,
    time::{Instant, doubled},
};

const FIRST_BACKOFF: Duration = Duration::from_millis(250);
const LONGEST_BACKOFF: Duration = Duration::from_secs(5);
/// After so many rounds the fault may be the request's own, and signs of life no longer buy it more time.
const FORGIVEN_ROUNDS: u32 = 8;
/// A request that is refused this often while others are served is not just unlucky.
const MOST_REFUSALS: u32 = 12;

#[derive(Debug)]
pub(super) struct Search {
    pub(super) ticket: Ticket,
    pub(super) tries: Tries,
    pub(super) seed: u64,
    /// Since when it has been waiting, not counting its time in flight.
    began: Instant,
    /// The round in which each route last failed it.
    failed_in: IndexMap<RouteId, u32>,
    round: u32,
    next_round: Option<Instant>,
    /// Since when its whole pool has been failing.
    failing_since: Option<Instant>,
    /// When it first waited for a reset.
    first_reset_wait: Option<Instant>,
    /// The reset that it waits for, or last did.
    reset: Option<Instant>,
    refusals: u32,
    /// By route, its failures that may be the request's own fault.
    opinions: IndexMap<RouteId, usize>,
    /// Routes that it is not sent to again.
    excluded: Vec<RouteId>,
    /// Faults that are their routes' own if another route answers, each with when its request was sent.
    pub(super) suspects: Vec<(Target, Fault, Instant)>,
}

impl Search {
    pub(super) fn new(ticket: Ticket, tries: Tries, seed: u64, now: Instant) -> Self {
        Self {
            ticket,
            tries,
            seed,
            began: now,
            failed_in: IndexMap::default(),
            round: 0,
            next_round: None,
            failing_since: None,
            first_reset_wait: None,
            reset: None,
            refusals: 0,
            opinions: IndexMap::default(),
            excluded: Vec::new(),
            suspects: Vec::new(),
        }
    }

    /// For a request that is yet to be made, and so comes after all others.
    pub(super) fn upcoming(seed: u64, now: Instant) -> Self {
        Self::new(Ticket(u64::MAX), Tries::None, seed, now)
    }

    pub(super) fn began(&self) -> Instant {
        self.began
    }

    pub(super) fn failing_since(&self) -> Option<Instant> {
        self.failing_since
    }

    pub(super) fn next_round(&self) -> Option<Instant> {
        self.next_round
    }

    /// Whether a route has failed it in this round.
    pub(super) fn has_tried(&self, route: RouteId) -> bool {
        self.failed_in.get(&route) == Some(&self.round)
    }

    /// Whether a route has failed it in any round.
    pub(super) fn has_failed_on(&self, route: RouteId) -> bool {
        self.failed_in.contains_key(&route)
    }

    pub(super) fn excluded(&self) -> &[RouteId] {
        &self.excluded
    }

    pub(super) fn exclude(&mut self, route: RouteId) {
        if !self.excluded.contains(&route) {
            self.excluded.push(route);
        }
    }

    /// The routes that have failed it in a way that may be its own fault.
    pub(super) fn asked(&self) -> impl ExactSizeIterator<Item = &RouteId> {
        self.opinions.keys()
    }

    /// Notes such a failure among the routes of a `pool`, and says whether the fault is now taken to be the request's.
    ///
    /// A refusal would only be repeated. But a model that gave no answer `may_answer` next time, so it gets another try.
    pub(super) fn hear(&mut self, route: RouteId, may_answer: bool, mut pool: impl Iterator<Item = RouteId>) -> bool {
        *self.opinions.entry(route).or_default() += 1;
        let has_asked_all = self.opinions.len() >= MOST_OPINIONS || pool.all(|it| self.opinions.contains_key(&it));
        if !may_answer || (self.opinions[&route] > 1 && !has_asked_all) {
            self.exclude(route);
        }
        has_asked_all && self.opinions.values().sum::<usize>() >= MOST_OPINIONS
    }

    /// Notes an attempt that failed after so long in flight.
    pub(super) fn failed(&mut self, route: RouteId, refusal: Option<Refusal>, in_flight: Duration) {
        self.began = self.began + in_flight;
        self.refusals += u32::from(refusal == Some(Refusal::ForRoom));
        if refusal.is_some() && self.refusals <= MOST_REFUSALS {
            self.tries = Tries::CrowdedOut;
        } else {
            self.tries = Tries::Failed;
            self.failed_in.insert(route, self.round);
        }
    }

    /// Notes that its pool is not wholly failing: it has a place in a queue that moves, or its answer has begun.
    pub(super) fn served(&mut self) {
        self.failing_since.take_if(|_| self.round < FORGIVEN_ROUNDS);
    }

    /// Notes that it queues for a route. Until that one has failed it too, the others get further rounds.
    pub(super) fn queued(&mut self, route: RouteId, now: Instant) {
        if !self.has_failed_on(route) {
            self.end_round(now);
        }
    }

    /// Notes that no route can take it.
    pub(super) fn parked(&mut self, now: Instant) {
        if self.tries == Tries::CrowdedOut {
            self.tries = Tries::Failed;
        }
        self.end_round(now);
        self.failing_since.get_or_insert(now);
    }

    /// From when its patience runs. A pool is not failing while a sound standby is still `due`.
    pub(super) fn patient_from(&mut self, due: Option<Instant>, now: Instant) -> Instant {
        *self.failing_since.insert(self.failing_since.unwrap_or(now).max(due.unwrap_or_default()))
    }

    /// Has it wait for the `next` reset, if all such waits then last no more than `most`. Returns its latest reset.
    pub(super) fn await_reset(&mut self, next: Option<Instant>, most: Duration, now: Instant) -> Option<Instant> {
        let since = self.first_reset_wait.unwrap_or(now);
        let next = next.filter(|at| *at <= since + most && self.round < FORGIVEN_ROUNDS);
        self.first_reset_wait = self.first_reset_wait.or(next.map(|_| now));
        self.reset = next.or(self.reset.filter(|past| *past <= now));
        self.reset
    }

    /// The reset that it is waiting for.
    pub(super) fn reset_ahead(&self, now: Instant) -> Option<Instant> {
        self.reset.filter(|at| *at > now)
    }

    fn end_round(&mut self, now: Instant) {
        if self.failed_in.values().any(|round| *round == self.round) {
            self.next_round.get_or_insert(now + doubled(FIRST_BACKOFF, self.round, LONGEST_BACKOFF));
        }
    }

    /// Begins the next round, if it is due.
    pub(super) fn advance(&mut self, now: Instant) {
        self.round += u32::from(self.next_round.take_if(|at| *at <= now).is_some());
    }

    /// Begins the next round at once, since things have changed for the better.
    pub(super) fn skip_backoff(&mut self) {
        self.advance(Instant::NEVER);
    }

    /// Discounts a time in which the process was not running.
    pub(super) fn skip(&mut self, pause: Duration) {
        self.began = self.began + pause;
        self.failing_since = self.failing_since.map(|since| since + pause);
        self.first_reset_wait = self.first_reset_wait.map(|since| since + pause);
    }
}
