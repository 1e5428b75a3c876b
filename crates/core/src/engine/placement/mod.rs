//! Where a request should go. Nothing here changes any state.
//!
//! Eligibility is apart from preference: `eligibility` says which entries may take the request, `cost`
//! ranks them, and this file and `start` say which of them each strategy lets it consider.

mod cost;
mod eligibility;
mod outlook;
mod start;

use std::time::Duration;

use self::eligibility::Obstacle;
pub(super) use self::outlook::Outlook;
use super::{Engine, child::Child, request::Search};
use crate::{
    config::Strategy,
    gate::Heed,
    network::{LaneId, Network},
    pool::{Entry, Pool},
    time::Instant,
};

const SOONEST_LOOK: Duration = Duration::from_millis(500);
const LATEST_LOOK: Duration = Duration::from_secs(5);
/// How far a request's place in a long queue is counted from either end.
const COUNTED: usize = 32;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Placement {
    /// It has room now.
    Go(LaneId),
    Queue(LaneId),
    /// No entry is usable.
    Nowhere,
}

/// One request's view of its pool.
pub(super) struct Seeker<'a> {
    engine: &'a Engine,
    network: &'a Network,
    pool: &'a Pool,
    child: &'a Child,
    search: &'a Search,
    now: Instant,
}

/// An entry that could take the request.
#[derive(Clone, Copy)]
struct Candidate {
    entry: Entry,
    position: usize,
    /// Requests that its provider would serve first.
    ahead: usize,
    room: bool,
    /// When it takes requests again, if that is later than now.
    opens: Instant,
}

impl Candidate {
    fn placement(&self) -> Placement {
        if self.room { Placement::Go(self.entry.lane) } else { Placement::Queue(self.entry.lane) }
    }
}

impl<'a> Seeker<'a> {
    pub(super) fn new(engine: &'a Engine, pool: &'a Pool, child: &'a Child, search: &'a Search) -> Self {
        Self { engine, network: &engine.network, pool, child, search, now: engine.now }
    }

    /// Places a request that is on, or queued for, the lane `here`. It stays if that can serve it now.
    pub(super) fn place(&self, here: Option<LaneId>) -> Placement {
        match self.home(here) {
            Some(home) if home.room => home.placement(),
            home => self.compare(here, home),
        }
    }

    /// Places a child's next step. Under `adaptive` it may leave a lane that could serve it.
    pub(super) fn reconsider(&self, here: LaneId) -> Placement {
        match self.pool.strategy {
            Strategy::Adaptive => self.compare(Some(here), self.home(Some(here))),
            _ => self.place(Some(here)),
        }
    }

    /// When a queued request should be placed again, if it has anywhere else to go.
    pub(super) fn next_look(&self) -> Option<Instant> {
        let routine = self.now + ((self.now - self.search.began) / 2).clamp(SOONEST_LOOK, LATEST_LOOK);
        let standbys = self.standbys().map(|(_, due)| due).filter(|due| *due > self.now);
        (self.pool.entries.len() > 1).then(|| standbys.fold(routine, Instant::min))
    }

    /// The entry of `here`, if it is usable and not a standby.
    fn home(&self, here: Option<LaneId>) -> Option<Candidate> {
        let position = self.pool.position(here?)?;
        self.candidate(position).filter(|home| home.entry.standby_after.is_none())
    }

    fn compare(&self, here: Option<LaneId>, home: Option<Candidate>) -> Placement {
        let standbys = self.due_standbys();
        let mut regulars = self.regulars();
        if standbys.iter().any(|standby| standby.room) {
            // Its time is up, so it takes any room there is, and pays for it only as a last resort.
            regulars.retain(|regular| regular.room);
        } else if let Some(home) = home.filter(|_| self.pool.strategy != Strategy::Adaptive) {
            let may_leave = self.may_leave(home);
            regulars.retain(|other| other.position == home.position || (may_leave && other.room));
        }
        if !regulars.is_empty() {
            regulars.extend(self.behind_probe());
        }
        let candidates = if regulars.is_empty() { standbys } else { regulars };
        self.cheapest(&candidates, here).map_or(Placement::Nowhere, Candidate::placement)
    }

    /// After an outage of the whole pool, the entry that has the child's prompt cached, if it is being probed.
    fn behind_probe(&self) -> Option<Candidate> {
        let lane = self.child.answered_on.filter(|_| self.search.failing_since.is_some())?;
        let Obstacle::Probing(opens) = self.obstacle(lane)? else { return None };
        let position = self.pool.position(lane)?;
        let entry = self.pool.entries[position];
        let waits = entry.standby_after.is_none() && !self.has_tried(lane);
        waits.then(|| Candidate { entry, position, ahead: self.ahead_at(lane), room: false, opens })
    }

    /// Whether a strategy that moves children only on failure lets one leave a route that is merely full.
    fn may_leave(&self, home: Candidate) -> bool {
        // A learned limit stands for the refusal that the request would have met.
        let throttled = self.search.refused || self.network[self.network[home.entry.lane].provider].gate.is_learned();
        throttled || (self.pool.strategy == Strategy::Priority && self.search.first)
    }

    fn regulars(&self) -> Vec<Candidate> {
        let regular = |position: &usize| self.pool.entries[*position].standby_after.is_none();
        (0..self.pool.entries.len()).filter(regular).filter_map(|position| self.candidate(position)).collect()
    }

    fn due_standbys(&self) -> Vec<Candidate> {
        self.standbys()
            .filter(|(_, due)| *due <= self.now)
            .filter_map(|(position, _)| self.candidate(position))
            .collect()
    }

    fn candidate(&self, position: usize) -> Option<Candidate> {
        let entry = self.pool.entries[position];
        if self.has_tried(entry.lane) || self.obstacle(entry.lane).is_some() {
            return None;
        }
        let ahead = self.ahead_at(entry.lane);
        let room = self.network[self.network[entry.lane].provider].gate.has_room(Heed::All, ahead, self.now);
        Some(Candidate { entry, position, ahead, room, opens: self.now })
    }

    /// How many requests the lane's provider would serve before this one.
    fn ahead_at(&self, lane: LaneId) -> usize {
        let provider = &self.network[self.network[lane].provider];
        let ticket = self.search.ticket;
        let queue = &provider.queue;
        if self.child.lane.is_none() {
            // Siblings from the same burst have been sent here but have not arrived.
            return queue.len() + provider.inbound;
        }
        if queue.first().is_none_or(|first| ticket <= *first) {
            return 0;
        }
        if !queue.contains(&ticket) {
            return queue.len();
        }
        let near = |count: usize| (count < COUNTED).then_some(count);
        let from_back = near(queue.range(ticket..).take(COUNTED).count()).map(|behind| queue.len() - behind);
        from_back.or_else(|| near(queue.range(..ticket).take(COUNTED).count())).unwrap_or(queue.len() / 2)
    }
}
