//! The two ways to wait: in a route's queue, for as long as that moves; or parked while the whole pool is
//! failing, for at most `maxWaitMs` or [until a reset](super::resets).

use std::time::Duration;

use super::{Context, Scheduler, outlook::Outlook, queues::QueueId, request::State};
use crate::{
    capacity::{Class, RouteId, Target},
    notices::LONG_WAIT,
    pool::Wait,
    protocol::Ticket,
    real,
    report::Activity,
    text::{Text, text},
    time::Instant,
};

/// A queued request looks at its other routes again after half its wait so far, within these bounds.
const SOONEST_LOOK: Duration = Duration::from_millis(500);
const LATEST_LOOK: Duration = Duration::from_secs(5);
/// A look takes in the whole pool, so a large pool's come later. Room that frees is offered at once all the same.
const LOOK_PER_ENTRY: Duration = Duration::from_millis(50);

impl Scheduler {
    pub(super) fn enqueue(&mut self, ticket: Ticket, target: Target, class: Class, wait: Wait, cx: &mut Context<'_>) {
        let (now, route) = (cx.now, target.route);
        let queue = QueueId { route, class };
        if !matches!(self.requests[&ticket].state, State::Queued(queued, _) if queued == queue) {
            let state = self.take_state(ticket);
            self.discard(state, cx);
            self.queues.join(queue, ticket);
            let request = self.request_mut(ticket);
            request.state = State::Queued(queue, target);
            if class != Class::Movable || cx.capacity.rest(route).is_none() {
                request.search.served();
            }
            let name = cx.capacity.provider_name(route.provider).clone();
            self.show_wait(ticket, Some(route), || text!("waiting for room at {name}", "等待 {name} 空出名额"), cx);
        }
        self.request_mut(ticket).search.queued(route, now);

        let waiting_since = self.requests[&ticket].waiting_since;
        let becomes_long = Some(waiting_since + LONG_WAIT).filter(|at| *at > now);
        let opens_at =
            (self.queues.ahead(queue, ticket) == 0).then_some(wait.opens_at).filter(|at| *at < Instant::NEVER);
        self.waits.set(ticket, [opens_at, becomes_long, self.next_look(ticket, cx)].into_iter().flatten().min());
        if self.notices.is_due(now - waiting_since, now) {
            let (name, queued) = (cx.capacity.provider_name(route.provider), self.queues.waiting_at(route.provider));
            let slots = cx.capacity.slots(route);
            let until = match slots.limit {
                Some(_) if slots.in_flight > 0 => format!("one of its {} in flight ends", slots.in_flight),
                _ => cx.capacity.calendar().show(wait.opens_at),
            };
            self.log(format!("{queued} requests are waiting for room at {name}, until {until}"));
        }
    }

    /// When a queued request should be placed again, if it has anywhere else to go.
    fn next_look(&self, ticket: Ticket, cx: &Context<'_>) -> Option<Instant> {
        self.with_placement(ticket, cx, |placement| {
            let entries = placement.pool.entries.len();
            let by_size = LOOK_PER_ENTRY.mul_f64(real(entries));
            let routine =
                cx.now + ((cx.now - placement.search.began()) / 2).max(by_size).clamp(SOONEST_LOOK, LATEST_LOOK);
            let sooner = placement.standbys().map(|(_, due)| due).chain(placement.search.next_round());
            (entries > 1).then(|| sooner.filter(|at| *at > cx.now).fold(routine, Instant::min))
        })
    }

    /// Finds a request with no usable route a probe to make or a time to wait for, or else fails it.
    pub(super) fn park(&mut self, ticket: Ticket, class: Class, cx: &mut Context<'_>) {
        let now = cx.now;
        self.request_mut(ticket).search.parked(now);
        let standby_due = self.with_placement(ticket, cx, |placement| placement.last_standby_due());
        let ordinary = self.request_mut(ticket).search.patient_from(standby_due, now) + cx.capacity.limits().max_wait;
        let gives_up = self.patience(ticket, ordinary, cx);
        match self.with_placement(ticket, cx, |placement| placement.outlook(gives_up, now <= ordinary)) {
            Outlook::Probe(target) => self.grant(ticket, target, class, cx),
            Outlook::Wait(until) => {
                let state = self.take_state(ticket);
                self.discard(state, cx);
                self.queues.parked.insert(ticket);
                self.waits.set(ticket, Some(until));
                if let Some(reset) = self.requests[&ticket].search.reset_ahead(now) {
                    let end = cx.capacity.calendar().show(reset);
                    self.show_wait(ticket, None, || text!("waiting for a reset at {end}", "等待 {end} 的重置"), cx);
                    return self.announce_reset(ticket, reset, cx);
                }
                self.show_wait(ticket, None, || text!("waiting for a route to come back", "等待路由恢复"), cx);
                if self.notices.is_due(until - self.requests[&ticket].waiting_since, now) {
                    let [until, gives_up] = [until, gives_up.max(until)].map(|at| cx.capacity.calendar().show(at));
                    let why = self.with_placement(ticket, cx, |placement| placement.obstacles(false));
                    self.log(format!(
                        "waiting for a route to come back ({why}); next try at {until}, giving up at {gives_up}"
                    ));
                }
            }
            Outlook::Hopeless => self.give_up(ticket, cx),
        }
    }

    pub(super) fn give_up(&mut self, ticket: Ticket, cx: &mut Context<'_>) {
        let request = &self.requests[&ticket];
        let own = cx.children[&request.child].setback().filter(|_| request.last_fault.is_some());
        let setback = self.with_placement(ticket, cx, |placement| placement.give_up(request.at.route, own));
        self.refuse(ticket, setback, cx);
    }

    fn show_wait(&self, ticket: Ticket, route: Option<RouteId>, reason: impl FnOnce() -> Text, cx: &mut Context<'_>) {
        let request = &self.requests[&ticket];
        if request.is_step() {
            let route = route.map(|route| cx.capacity.route_name(route));
            cx.children[&request.child].trace.begin(Activity::Waiting, route, || Some(reason()), cx.now);
        }
    }
}
