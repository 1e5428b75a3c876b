//! Carries out what the watchdog decides: cuts, hedges, and the scouts that are left open on a stalled route.

use std::time::Duration;

use super::{
    Context, Scheduler,
    attempt::Failed,
    request::{Attempt, State, Stream},
    watchdog::{Action, Cut, Evidence, Watch},
};
use crate::{
    capacity::{Availability, Class, Confirmation, Demand, Observation, RouteId},
    children::Child,
    failure::Fault,
    protocol::{Order, Outcome, Settlement, Ticket},
    quota::Ending,
    time::Instant,
};

/// Other requests' news may make one late sooner. So until its first token it is checked after a quarter of its
/// wait so far, within these bounds.
const SOONEST_CHECK: Duration = Duration::from_millis(50);
const LATEST_CHECK: Duration = Duration::from_secs(1);

/// A request that was cut, but is left open until its first token to learn if its route is stalled or only slow.
#[derive(Debug)]
pub(super) struct Scout {
    pub(super) stream: Stream,
    cause: Cut,
}

impl Scheduler {
    /// Acts on every stream that is late. What has arrived must have been reported first.
    pub(crate) fn check_streams(&mut self, cx: &mut Context<'_>) {
        while let Some(ticket) = self.watches.pop_due(cx.now) {
            if self.scouts.contains_key(&ticket) {
                self.close_scout(ticket, cx);
            } else {
                self.check_attempt(ticket, cx);
            }
        }
    }

    pub(super) fn check_attempt(&mut self, ticket: Ticket, cx: &mut Context<'_>) {
        let State::Sent(attempt) = &self.requests[&ticket].state else { return };
        let Some(watch) = attempt.watch else { return };
        let next_check = cx.now + (watch.idle(cx.now) / 4).clamp(SOONEST_CHECK, LATEST_CHECK);
        match self.next_action(ticket, attempt, watch, next_check, cx) {
            (at, Action::Hedge) if at <= cx.now => self.hedge(ticket, cx),
            (at, Action::Cut(cut)) if at <= cx.now => self.cut(ticket, cut, watch.idle(cx.now), cx),
            (at, _) if attempt.stream.permit.first_progress().is_some() => self.watches.set(ticket, Some(at)),
            (at, _) => self.watches.set(ticket, Some(at.min(next_check))),
        }
    }

    fn next_action(
        &self,
        ticket: Ticket,
        attempt: &Attempt,
        watch: Watch,
        next_check: Instant,
        cx: &Context<'_>,
    ) -> (Instant, Action) {
        let (permit, request) = (&attempt.stream.permit, &self.requests[&ticket]);
        let route = permit.target.route;
        self.with_placement(ticket, cx, |placement| {
            let shows_life = |other: RouteId| {
                let activity = cx.capacity.activity(other);
                activity.unanswered == 0 || activity.progressed_at >= watch.started()
            };
            let mut others =
                placement.pool.entries.iter().map(|entry| entry.target.route).filter(|other| *other != route);
            let has_spare_slot = || {
                self.queues.waiting_at(route.provider) == 0
                    && cx.capacity.rest(route).is_none()
                    && matches!(placement.availability(route), Availability::Ready)
            };
            let races = placement.pool.strategy.races();
            watch.next(&Evidence {
                next_check,
                size: permit.size(),
                own: cx.capacity.first_tokens(permit.target),
                peers: cx.capacity.peers(permit.target),
                activity: cx.capacity.activity(route),
                silence: cx.capacity.silence(route.provider),
                cuts: request.cuts,
                races,
                may_hedge: races && self.hedge_budget.allows() && attempt.next_hedge.is_none() && has_spare_slot(),
                has_alternative: others
                    .any(|it| placement.may_use(it) && placement.outage(it).is_none() && shows_life(it)),
            })
        })
    }

    fn cut(&mut self, ticket: Ticket, cut: Cut, idle: Duration, cx: &mut Context<'_>) {
        let failure = cut.failure(idle);
        let fault = Fault::read(&failure, cx.now, cx.capacity.calendar());
        let request = self.request_mut(ticket);
        request.cuts.add(cut, idle);
        let Some(attempt) = request.attempt_mut() else { return };
        attempt.cut = Some(cut);
        let is_stall = matches!(cut, Cut::Stalled | Cut::Outpaced);
        if !(is_stall && cx.capacity.stalled(&mut attempt.stream.permit, &fault, cx.now)) {
            return self.order(ticket, Order::Cut { failure, scout: None });
        }
        let State::Sent(mut attempt) = self.take_state(ticket) else { return };
        self.drop_hedges(&mut attempt, cx);
        let (scout, failed) = (self.next_ticket(), Failed::of(&attempt.stream.permit, fault));
        self.watches.set(scout, Some(failed.sent + cx.capacity.silence(failed.target.route.provider)));
        self.scouts.insert(scout, Scout { stream: attempt.stream, cause: cut });
        self.order(ticket, Order::Cut { failure, scout: Some(scout) });
        self.step_failed(ticket, failed, cx);
    }

    pub(super) fn scout_answered(&mut self, ticket: Ticket, cx: &mut Context<'_>) {
        if let Some(scout) = self.scouts.get_mut(&ticket) {
            cx.capacity.progress(&mut scout.stream.permit, None, cx.now);
        }
        self.close_scout(ticket, cx);
    }

    /// Closes the scouts that would keep an idle host alive, or a request from its slot.
    pub(super) fn recall_scouts(&mut self, cx: &mut Context<'_>) {
        let is_idle = !self.scouts.is_empty() && !cx.children.iter().any(Child::is_running);
        let route_of = |scout: &Scout| scout.stream.permit.target.route;
        let unwanted =
            self.scouts.iter().filter(|(_, scout)| is_idle || self.queues.waiting_at(route_of(scout).provider) > 0);
        for (ticket, route, cause) in unwanted.map(|(ticket, it)| (*ticket, route_of(it), it.cause)).collect::<Vec<_>>()
        {
            self.close_scout(ticket, cx);
            if cause == Cut::Outpaced {
                cx.capacity.acquit(route, cx.now);
            }
        }
    }

    fn close_scout(&mut self, ticket: Ticket, cx: &mut Context<'_>) {
        if let Some(scout) = self.scouts.remove(&ticket) {
            self.watches.set(ticket, None);
            self.order(ticket, Order::Close);
            self.abandon_stream(scout.stream, cx);
        }
    }

    fn hedge(&mut self, ticket: Ticket, cx: &mut Context<'_>) {
        self.hedge_budget.hedge_sent();
        self.watches.set(ticket, Some(cx.now + SOONEST_CHECK));
        let Some(Attempt { stream, watch: Some(watch), next_hedge, .. }) = self.request_mut(ticket).attempt_mut()
        else {
            return;
        };
        watch.hedges += 1;
        let demand = Demand { class: Class::Movable, session: &stream.session, is_new: false };
        let first = &stream.permit;
        *next_hedge = Some(cx.capacity.acquire(first.target, demand, first.size(), first.output_cap(), cx.now));
        self.confirm_hedge(ticket, cx);
    }

    /// Sends a request's next hedge, if it has one and its permit holds.
    pub(super) fn confirm_hedge(&mut self, ticket: Ticket, cx: &mut Context<'_>) {
        let Some(permit) = self.request_mut(ticket).attempt_mut().and_then(|it| it.next_hedge.take()) else { return };
        match self.confirmation(ticket, &permit, cx) {
            Confirmation::Lost => cx.capacity.withdraw(permit, cx.now),
            Confirmation::Pending => {
                self.unconfirmed.insert(ticket);
                self.attempt_mut(ticket).next_hedge = Some(permit);
            }
            Confirmation::Granted => {
                let (hedge, stream) = (self.next_ticket(), self.open_stream(ticket, permit, Duration::ZERO, cx));
                self.attempt_mut(ticket).hedges.push((hedge, stream));
                self.order(ticket, Order::Hedge { ticket: hedge });
            }
        }
    }

    /// Keeps the stream that has made progress first, and returns the ticket of its request.
    pub(super) fn keep_first(&mut self, first: Ticket, cx: &mut Context<'_>) -> Option<Ticket> {
        let (ticket, hedge) = if self.requests.contains_key(&first) {
            (first, None)
        } else {
            self.take_hedge(first).map(|(ticket, hedge)| (ticket, Some(hedge)))?
        };
        let attempt = self.request_mut(ticket).attempt_mut()?;
        let mut losers: Vec<_> = attempt.hedges.drain(..).map(|(_, stream)| stream).collect();
        attempt.next_hedge.take().into_iter().for_each(|permit| cx.capacity.withdraw(permit, cx.now));
        if let Some(hedge) = hedge {
            losers.push(std::mem::replace(&mut attempt.stream, hedge));
            self.hedge_budget.hedge_won();
        }
        for loser in losers {
            self.abandon_stream(loser, cx);
        }
        Some(ticket)
    }

    pub(super) fn drop_hedges(&mut self, attempt: &mut Attempt, cx: &mut Context<'_>) {
        attempt.next_hedge.take().into_iter().for_each(|permit| cx.capacity.withdraw(permit, cx.now));
        for (_, hedge) in attempt.hedges.drain(..) {
            self.abandon_stream(hedge, cx);
        }
    }

    /// Ends a hedge or a scout that has ended by itself, without progress.
    pub(super) fn settle_spare(&mut self, ticket: Ticket, settlement: &Settlement, cx: &mut Context<'_>) {
        self.watches.set(ticket, None);
        let scout = self.scouts.remove(&ticket).map(|scout| scout.stream);
        let Some(stream) = scout.or_else(|| Some(self.take_hedge(ticket)?.1)) else { return };
        let Outcome::Failed(failure) = &settlement.outcome else { return self.abandon_stream(stream, cx) };
        let fault = Fault::read(failure, cx.now, cx.capacity.calendar());
        self.end_stream(
            stream,
            Ending::Failed,
            Observation { fault: Some(&fault), ..Observation::default() },
            Some(&fault),
            cx,
        );
    }

    /// Takes a hedge from its request, and returns that one's ticket too.
    fn take_hedge(&mut self, hedge: Ticket) -> Option<(Ticket, Stream)> {
        self.requests.iter_mut().find_map(|(ticket, request)| {
            let hedges = &mut request.attempt_mut()?.hedges;
            Some((*ticket, hedges.remove(hedges.iter().position(|(own, _)| *own == hedge)?).1))
        })
    }

    fn attempt_mut(&mut self, ticket: Ticket) -> &mut Attempt {
        self.request_mut(ticket).attempt_mut().expect("a hedge is of a request in flight")
    }
}
