//! Takes in a child's request, and gives it a slot, a place to wait, or an error.

use std::time::Duration;

use super::{
    Engine, Timer,
    child::{Child, Role, Setback},
    placement::{Placement, Seeker},
    request::{Attempt, Request, Search, Slot, State},
};
use crate::{
    config::Strategy,
    deadline,
    failure::Failure,
    gate::Heed,
    network::LaneId,
    pool::Pool,
    protocol::{ModelCall, Order, Settlement, Ticket},
    report::Activity,
    route::Id,
    text::{one_line, text},
    time::millis,
};

/// How long a slot is held for a step that the host never repeats. A switch may compact the history first.
const RESERVATION: Duration = Duration::from_secs(120);
/// How often the host is told again where a child belongs.
const MOST_STRAYS: u32 = 2;

impl Engine {
    /// Takes in a request of a known child. An [`Order`] follows, and [`Engine::settle`] is owed.
    pub fn request(&mut self, call: ModelCall) -> Option<Ticket> {
        let ModelCall { child: id, selection, purpose, prompt } = call;
        let child = self.children.get_mut(&id)?;
        let (is_step, first) = (purpose.is_none(), child.history.is_new());
        let committed = child.lane;
        let repeated = child.step.filter(|_| is_step);
        if is_step {
            child.idle = false;
            child.history.grew_to(prompt);
        }
        // The host fills in a default effort, so a child is where it should be if its route is.
        let route = self.network.route(&selection.route());
        let in_place =
            committed.filter(|lane| self.network[*lane].route == route && self.pool_of(&self.children[&id]).is_some());
        let standing = in_place.unwrap_or_else(|| self.network.lane(&selection));

        let ticket = repeated.unwrap_or_else(|| self.next_ticket());
        let (now, luck) = (self.now, self.rng.u64(..));
        let request = self.requests.entry(ticket).or_insert_with(|| Request {
            child: id.clone(),
            purpose: purpose.map(|purpose| one_line(&purpose, 64)),
            prompt_bytes: prompt.bytes,
            standing,
            open: true,
            state: State::Parked,
            search: Search { ticket, began: now, first, luck, ..Search::default() },
            waiting_since: now,
            failed: None,
            abandoned: Vec::new(),
            second_chance: None,
            refusals: 0,
        });
        request.standing = standing;
        request.open = true;
        if !is_step {
            self.child_mut(&id).asides.push(ticket);
            self.review(ticket);
        } else if self.take_bearings(&id, ticket) {
            match self.requests[&ticket].state {
                State::Reserved(slot) if slot.lane == standing => self.send(ticket, slot),
                _ => self.restart(ticket),
            }
        }
        self.flow();
        Some(ticket)
    }

    /// Squares where the host has a child with where it should be, and says whether its step may go on.
    fn take_bearings(&mut self, id: &Id, ticket: Ticket) -> bool {
        let child = &self.children[id];
        let standing = self.requests[&ticket].standing;
        let Some(chosen) = child.lane.filter(|lane| *lane != standing && self.pool_of(child).is_some()) else {
            let child = self.child_mut(id);
            child.step = Some(ticket);
            child.strayed = 0;
            self.house(id, Some(standing));
            return true;
        };
        let (name, found) = (child.name(), self.network.route_of(standing));
        let reselected =
            child.step.is_none() && child.history.last_route().is_some_and(|last| last != self.network[standing].route);
        if reselected && matches!(child.role, Role::Pooled) {
            self.log(format!("{name} was given {found} from outside, and stays there"));
            self.child_mut(id).role = Role::Named;
            return self.take_bearings(id, ticket);
        }
        let complaint =
            format!("the host has {name} on {found}, although {} was chosen", self.network.route_of(chosen));
        self.log(format!(
            "WRONG ROUTE: {complaint}. Another plugin may be routing subagents too, or this host is not supported"
        ));
        self.house(id, Some(chosen));
        let child = self.child_mut(id);
        child.step = Some(ticket);
        child.strayed += 1;
        let obeys = child.strayed <= MOST_STRAYS;
        if !obeys {
            self.refuse(
                ticket,
                Setback {
                    cause: text!("the host ignored its route", "宿主未采用所选路由"), message: complaint
                },
            );
        }
        obeys
    }

    /// Places a step afresh, whatever the engine thought that it was doing.
    fn restart(&mut self, ticket: Ticket) {
        if !self.requests[&ticket].is_waiting()
            && let State::Sent(attempt) = self.vacate(ticket)
        {
            self.end_probe(attempt.slot);
        }
        self.review(ticket);
    }

    /// The pool that a request may move in. With failover off there is none, unless an edit has unlisted its route.
    pub(super) fn latitude<'a>(&'a self, request: &Request, child: &'a Child) -> Option<&'a Pool> {
        let pool = self.pool_of(child).filter(|_| request.purpose.is_none())?;
        (pool.failover || pool.position(request.standing).is_none()).then_some(pool)
    }

    pub(super) fn heed(&self, request: &Request) -> Heed {
        let child = &self.children[&request.child];
        let holds_slot = |step| !self.requests[&step].is_waiting();
        if request.purpose.is_some() && child.step.is_some_and(holds_slot) {
            // It may be the compaction that its own step's slot is waiting for.
            Heed::Nothing
        } else if self.pool_of(child).is_some() {
            Heed::All
        } else {
            Heed::Declared
        }
    }

    /// Decides what a waiting request does now.
    pub(super) fn review(&mut self, ticket: Ticket) {
        let now = self.now;
        let search = &mut self.request_mut(ticket).search;
        if search.next_round.take_if(|at| *at <= now).is_some() {
            search.tried.clear();
        }
        let request = &self.requests[&ticket];
        let child = &self.children[&request.child];
        if let Some(message) = self.embargo_on(request, child) {
            return self.refuse(ticket, Setback { cause: text!("invalid configuration", "配置无效"), message });
        }
        let Some(pool) = self.latitude(request, child) else { return self.review_pinned(ticket) };
        let seeker = Seeker::new(self, pool, child, &request.search);
        let here = match request.state {
            State::Queued(lane) => Some(lane),
            // Where it last failed is chance once all have; its prompt is cached where it was last answered.
            _ => child.answered_on.filter(|_| request.search.failing_since.is_some()).or(child.lane),
        };
        match seeker.place(here) {
            Placement::Go(lane) => self.grant(ticket, lane),
            Placement::Queue(lane) => self.enqueue(ticket, lane, seeker.next_look()),
            Placement::Nowhere => self.park(ticket),
        }
    }

    /// The broken configuration that stops a woken child, as it would have stopped a new one.
    fn embargo_on(&self, request: &Request, child: &Child) -> Option<String> {
        let of_pool = || matches!(child.role, Role::Pooled).then(|| self.pool_breakage()).flatten();
        self.settings.embargo.clone().or_else(of_pool).filter(|_| request.purpose.is_none())
    }

    fn review_pinned(&mut self, ticket: Ticket) {
        let request = &self.requests[&ticket];
        let (lane, heed) = (request.standing, self.heed(request));
        let route = self.network[lane].route;
        let provider = &self.network[self.network[lane].provider];
        let bar = self.spend.bar(&self.network, route, &self.children[&request.child].session, self.now);
        let jumps_queue = heed == Heed::All && provider.queue.first().is_some_and(|first| *first < ticket);
        if let Some(bar) = bar.filter(|_| request.purpose.is_none()) {
            let name = self.network.route_name(route);
            let why = self.spend.explain(&self.network, bar, self.now);
            let cause = text!("{name}: {}", "{name}：{}", why);
            self.refuse(ticket, Setback { message: cause.en.clone(), cause });
        } else if provider.gate.has_room(heed, 0, self.now) && !jumps_queue {
            self.grant(ticket, lane);
        } else {
            self.enqueue(ticket, lane, None);
        }
    }

    /// Gives a waiting request a slot.
    pub(super) fn grant(&mut self, ticket: Ticket, lane: LaneId) {
        let request = &self.requests[&ticket];
        let id = request.child.clone();
        let standing = request.standing;
        let open = request.open;
        let heed = self.heed(request);
        let heeds_health = self.latitude(request, &self.children[&id]).is_some();
        if heeds_health {
            self.move_for(ticket, lane);
        }
        self.vacate(ticket);
        let now = self.now;
        let provider = self.network[lane].provider;
        let route = self.network[lane].route;
        let pass = self.network[provider].gate.enter(heed, now);
        self.network[route].in_flight += 1;
        let slot = Slot { lane, pass, taken: now, probe: heeds_health && self.network[route].health.admit(now) };
        if open && lane == standing {
            return self.send(ticket, slot);
        }
        self.request_mut(ticket).state = State::Reserved(slot);
        self.timers.set(Timer::Request(ticket), Some(now + RESERVATION));
        let switch = || Order::Switch { selection: self.network.selection(lane).clone(), notice: self.notice_of(lane) };
        self.order(ticket, if lane == standing { Order::Retry } else { switch() });
    }

    fn send(&mut self, ticket: Ticket, slot: Slot) {
        let now = self.now;
        let request = &self.requests[&ticket];
        let lane = &self.network[slot.lane];
        let child = &self.children[&request.child];
        let pool = self.latitude(request, child);
        let silence = pool.map(|_| self.silence_at(slot.lane));
        let watched = pool.is_some_and(|pool| pool.strategy == Strategy::Adaptive)
            && request.abandoned.len() < deadline::MOST_ABANDONS;
        let first_look = watched.then(|| now + deadline::SHORTEST.max(2 * lane.outlasted));
        let attempt = Attempt {
            slot,
            sent: now,
            waited: slot.taken - request.waiting_since,
            size: child.history.size_on(lane.route, now),
            first_progress: None,
            cut: None,
        };
        let id = request.child.clone();
        let is_step = request.purpose.is_none();
        let route = self.network.route_of(slot.lane).clone();
        if is_step {
            self.child_mut(&id).trace.begin(Activity::Running, Some(&route), || None, now);
        }
        self.timers.set(Timer::Request(ticket), first_look);
        let request = self.request_mut(ticket);
        request.state = State::Sent(attempt);
        request.search.first = false;
        self.order(ticket, Order::Send { silence_ms: silence.map(millis) });
    }

    pub(super) fn silence_at(&self, lane: LaneId) -> Duration {
        self.network[self.network[lane].provider].gate.declared.silence.unwrap_or(self.network.limits().silence)
    }

    /// Ends a request with an error.
    pub(super) fn refuse(&mut self, ticket: Ticket, setback: Setback) {
        self.order(ticket, Order::Fail { failure: Failure::new("NO_ROUTE", &setback.message) });
        let id = self.requests[&ticket].child.clone();
        self.child_mut(&id).setback = Some(setback);
        self.conclude(ticket, Settlement::CANCELLED);
    }
}
