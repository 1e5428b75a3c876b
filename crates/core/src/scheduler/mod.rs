//! Requests: when each is sent and where, how long it waits, and what follows when it is late or fails.
//!
//! Events only mark requests as due. [`Scheduler::run`] then looks at those, oldest first, until none is left.
//! So after a run the front of every queue has been found unable to go, and has a timer or a request ahead of it.

mod admission;
mod attempt;
mod hedges;
mod lateness;
mod moves;
mod outlook;
mod placement;
mod queues;
mod record;
mod repetition;
mod request;
mod resets;
mod search;
mod verdict;
mod waiting;
mod watchdog;

use std::{collections::BTreeSet, time::Duration};

use rustc_hash::FxHashMap;

use self::{
    hedges::HedgeBudget,
    lateness::Scout,
    placement::Placement,
    queues::Queues,
    request::{Request, State},
    search::Search,
};
use crate::{
    capacity::{Capacity, Change, Class, ProviderId, RouteId, Target},
    children::{Child, Children, Role},
    config::Rows,
    notices::Notices,
    pool::{Pool, Pools},
    protocol::{Effect, Order, Ticket},
    route::Id,
    time::Instant,
    timers::Timers,
    touchpoints::Touchpoint,
};

#[derive(Debug)]
pub(crate) struct Scheduler {
    requests: FxHashMap<Ticket, Request>,
    /// Each child's open step.
    steps: FxHashMap<Id, Ticket>,
    scouts: FxHashMap<Ticket, Scout>,
    last_ticket: Ticket,
    queues: Queues,
    due: BTreeSet<Ticket>,
    /// Requests with a permit that is not confirmed yet.
    unconfirmed: BTreeSet<Ticket>,
    /// When each waiting request is due again.
    waits: Timers<Ticket>,
    /// When each stream is next checked for being late.
    watches: Timers<Ticket>,
    hedge_budget: HedgeBudget,
    rng: fastrand::Rng,
    notices: Notices,
    /// Where the host has not done as it was told.
    failed_touchpoints: Vec<Touchpoint>,
    /// The reset that each parent has been told its children wait for.
    announced: FxHashMap<Id, Instant>,
    effects: Vec<Effect>,
}

/// The other owners, lent for one call.
pub(crate) struct Context<'a> {
    pub(crate) now: Instant,
    pub(crate) rows: &'a Rows,
    pub(crate) pools: &'a mut Pools,
    pub(crate) capacity: &'a mut Capacity,
    pub(crate) children: &'a mut Children,
}

impl Context<'_> {
    /// The routes that a child may use, unless it is to stay where the host has it.
    pub(crate) fn pool_of(&self, child: &Child) -> Option<&Pool> {
        self.pools.get(child.role().pool()?)
    }

    /// Why the configuration lets no child of this role run.
    pub(crate) fn refusal(&self, role: &Role) -> Option<String> {
        let of_pool = || self.rows.refuses_pooled().or_else(|| self.pools.breakage());
        self.rows.refuses_all().or_else(|| matches!(role, Role::Pooled).then(of_pool)?)
    }

    /// The pool in which a child at `here` may move. With failover off, only its owner's list or budget moves it.
    fn pool_to_move_in(&self, child: &Child, here: Target) -> Option<&Pool> {
        let is_barred = || self.capacity.barred(here.route, &child.session, self.now).is_some();
        self.pool_of(child).filter(|pool| pool.failover || pool.position(here).is_none() || is_barred())
    }

    /// The pool in which a request may move.
    fn movable_in(&self, request: &Request) -> Option<&Pool> {
        self.pool_to_move_in(&self.children[&request.child], request.at).filter(|_| request.is_step())
    }
}

impl Scheduler {
    pub(crate) fn new(seed: u64) -> Self {
        Self {
            requests: FxHashMap::default(),
            steps: FxHashMap::default(),
            scouts: FxHashMap::default(),
            last_ticket: Ticket::default(),
            queues: Queues::default(),
            due: BTreeSet::new(),
            unconfirmed: BTreeSet::new(),
            waits: Timers::default(),
            watches: Timers::default(),
            hedge_budget: HedgeBudget::default(),
            rng: fastrand::Rng::with_seed(seed),
            failed_touchpoints: Vec::new(),
            notices: Notices::default(),
            announced: FxHashMap::default(),
            effects: Vec::new(),
        }
    }

    /// Serves every request that the events so far, or the time, have made way for.
    pub(crate) fn run(&mut self, cx: &mut Context<'_>) {
        self.recall_scouts(cx);
        self.due.append(&mut self.unconfirmed);
        while let Some(ticket) = self.waits.pop_due(cx.now) {
            self.due.insert(ticket);
        }
        let mut freed = BTreeSet::new();
        loop {
            let changes = cx.capacity.take_changes();
            if !changes.is_empty() {
                freed.extend(changes.into_iter().filter_map(|change| self.wake(change, cx)));
            } else if let Some(ticket) = self.due.pop_first() {
                self.review(ticket, cx);
            } else if let Some(provider) = freed.pop_first() {
                freed.extend(self.relieve_others(provider, cx).then_some(provider));
            } else {
                return;
            }
        }
    }

    /// Marks as due whoever a change concerns, and returns the provider that may have gained room.
    fn wake(&mut self, change: Change, cx: &mut Context<'_>) -> Option<ProviderId> {
        match change {
            Change::Room(provider) => {
                self.due.extend(self.queues.fronts(provider));
                return Some(provider);
            }
            Change::Route(route) => {
                self.due.extend(self.queues.members(route).chain(self.queues.parked.iter().copied()));
                return Some(route.provider);
            }
            Change::Recovered if self.queues.parked.is_empty() => {}
            Change::Recovered => {
                cx.capacity.hasten_all(cx.now);
                for ticket in &self.queues.parked {
                    self.requests.get_mut(ticket).into_iter().for_each(|request| request.search.skip_backoff());
                }
            }
            Change::All => self.wake_all(),
        }
        None
    }

    /// Has every waiting request placed again.
    pub(crate) fn wake_all(&mut self) {
        self.due.extend(self.requests.iter().filter(|(_, request)| request.is_waiting()).map(|(ticket, _)| *ticket));
    }

    /// Offers a provider's room to requests that are queued elsewhere, and says whether one took it.
    fn relieve_others(&mut self, idle: ProviderId, cx: &mut Context<'_>) -> bool {
        if self.queues.is_empty() || !cx.capacity.has_room(idle, cx.now) {
            return false;
        }
        self.queues.worst_placed(|route| cx.capacity.slots(route).limit.unwrap_or(1)).into_iter().any(|ticket| {
            self.review(ticket, cx);
            self.requests.get(&ticket).is_some_and(|request| !request.is_waiting())
        })
    }

    /// When [`Scheduler::run`] or [`Scheduler::check_streams`] is next due.
    pub(crate) fn wake_at(&self) -> Option<Instant> {
        self.waits.next().into_iter().chain(self.watches.next()).min()
    }

    /// Whether any request or scout is open.
    pub(crate) fn is_busy(&self) -> bool {
        !(self.requests.is_empty() && self.scouts.is_empty())
    }

    /// Whether any request is queued for a route.
    pub(crate) fn has_queue(&self) -> bool {
        !self.queues.is_empty()
    }

    /// How many requests are queued for a route.
    pub(crate) fn queued(&self, route: RouteId) -> usize {
        self.queues.members(route).count()
    }

    /// The route and the length of each queue.
    pub(crate) fn queue_lengths(&self) -> impl Iterator<Item = (RouteId, usize)> {
        self.queues.lengths()
    }

    pub(crate) fn take_failed_touchpoints(&mut self) -> Vec<Touchpoint> {
        std::mem::take(&mut self.failed_touchpoints)
    }

    pub(crate) fn take_effects(&mut self) -> Vec<Effect> {
        std::mem::take(&mut self.effects)
    }

    /// Discounts a time in which the process was not running: it counts towards no deadline, and teaches nothing.
    pub(crate) fn skip(&mut self, pause: Duration) {
        for request in self.requests.values_mut() {
            request.search.skip(pause);
            if let Some(attempt) = request.attempt_mut() {
                attempt.stream.permit.discount_times();
                attempt.hedges.iter_mut().for_each(|(_, hedge)| hedge.permit.discount_times());
                attempt.watch.iter_mut().for_each(|watch| watch.skip(pause));
            }
        }
        self.scouts.values_mut().for_each(|scout| scout.stream.permit.discount_times());
    }

    /// A request's view of its pool, which is its own route alone if it cannot move.
    fn with_placement<T>(&self, ticket: Ticket, cx: &Context<'_>, ask: impl FnOnce(Placement<'_>) -> T) -> T {
        let request = &self.requests[&ticket];
        let child = &cx.children[&request.child];
        if let Some(pool) = cx.movable_in(request) {
            return ask(self.placement(pool, child, &request.search, cx));
        }
        let class = if cx.pool_of(child).is_some() { Class::Pinned } else { Class::Named };
        ask(Placement { class, ..self.placement(&Pool::only(request.at), child, &request.search, cx) })
    }

    fn placement<'a>(
        &'a self,
        pool: &'a Pool,
        child: &'a Child,
        search: &'a Search,
        cx: &'a Context<'_>,
    ) -> Placement<'a> {
        Placement {
            capacity: cx.capacity,
            queues: &self.queues,
            pool,
            child,
            search,
            class: Class::Movable,
            now: cx.now,
        }
    }

    fn request_mut(&mut self, ticket: Ticket) -> &mut Request {
        self.requests.get_mut(&ticket).expect("a ticket in a queue or a timer has its request")
    }

    /// The only way out of a state. It leaves the request in no queue and with no timer.
    #[must_use = "the state may hold a permit"]
    fn take_state(&mut self, ticket: Ticket) -> State {
        self.waits.set(ticket, None);
        self.watches.set(ticket, None);
        self.queues.parked.remove(&ticket);
        let state = std::mem::take(&mut self.request_mut(ticket).state);
        if let State::Queued(queue, _) = state {
            self.due.extend(self.queues.leave(queue, ticket));
        }
        state
    }

    fn next_ticket(&mut self) -> Ticket {
        self.last_ticket.0 += 1;
        self.last_ticket
    }

    fn order(&mut self, ticket: Ticket, order: Order) {
        self.effects.push(Effect::Order { ticket, order });
    }

    fn log(&mut self, line: impl Into<Option<String>>) {
        self.effects.extend(line.into().map(|line| Effect::Log { line }));
    }
}
