//! An attempt in flight: its progress, its end, and what follows a failure.

use std::time::Duration;

use super::{
    Context, Scheduler,
    repetition::repeats,
    request::{Attempt, Request, State, Stream},
    verdict::{Standing, Verdict, verdict},
    watchdog::{Cut, Watch},
};
use crate::{
    capacity::{Observation, Permit, Refusal, Target},
    children::Setback,
    failure::{Failure, Fault, Kind},
    pool::Tries,
    protocol::{Order, Outcome, Settlement, Ticket},
    quota::Ending,
    report::Activity,
    route::Id,
    time::Instant,
};

/// What is left to know of an attempt that has failed.
pub(super) struct Failed {
    pub(super) target: Target,
    pub(super) sent: Instant,
    pub(super) was_probe: bool,
    pub(super) fault: Fault,
    pub(super) refusal: Option<Refusal>,
}

impl Failed {
    pub(super) fn of(permit: &Permit, fault: Fault) -> Self {
        Self { target: permit.target, sent: permit.sent(), was_probe: permit.is_probe(), fault, refusal: None }
    }
}

impl Scheduler {
    pub(super) fn send(&mut self, ticket: Ticket, permit: Permit, cx: &mut Context<'_>) {
        let (request, route) = (&self.requests[&ticket], permit.target.route);
        let watch = cx.movable_in(request).map(|_| Watch::new(cx.now));
        if request.is_step() {
            cx.children[&request.child].trace.begin(
                Activity::Running,
                Some(cx.capacity.route_name(route)),
                || None,
                cx.now,
            );
        }
        let waited = permit.acquired() - request.waiting_since;
        let stream = self.open_stream(ticket, permit, waited, cx);
        self.watches.set(ticket, watch.map(|watch| watch.first_look(cx.capacity.silence(route.provider))));
        self.hedge_budget.request_sent();
        let request = self.request_mut(ticket);
        request.state =
            State::Sent(Box::new(Attempt { stream, watch, cut: None, hedges: Vec::new(), next_hedge: None }));
        request.search.tries = Tries::None;
        self.order(ticket, Order::Send { watched: watch.is_some() });
    }

    pub(super) fn open_stream(
        &mut self,
        ticket: Ticket,
        mut permit: Permit,
        waited: Duration,
        cx: &mut Context<'_>,
    ) -> Stream {
        let size = self.size(ticket, permit.target, cx);
        cx.capacity.send(&mut permit, size, cx.now);
        let request = &self.requests[&ticket];
        if !request.is_step() {
            permit.discount_times();
        }
        let child = &cx.children[&request.child];
        let purpose = request.side_call.as_ref().map(|call| call.purpose.clone());
        let (session, policy) = (child.session.clone(), child.trace.policy.clone());
        let name = cx.capacity.name_request();
        let stream = Stream { permit, name, child: request.child.clone(), session, policy, purpose, waited };
        self.record_opening(&stream, cx);
        stream
    }

    /// Notes output of a request, a hedge or a scout, which ends in `tail`.
    pub(crate) fn progress(&mut self, ticket: Ticket, tail: &str, cx: &mut Context<'_>) {
        if self.scouts.contains_key(&ticket) {
            return self.scout_answered(ticket, cx);
        }
        let Some(ticket) = self.keep_first(ticket, cx) else { return };
        let request = self.request_mut(ticket);
        let cut_after = request.cuts.waited;
        let Some(attempt) = request.attempt_mut().filter(|attempt| attempt.cut.is_none()) else { return };
        cx.capacity.progress(&mut attempt.stream.permit, cut_after, cx.now);
        let is_repeating = attempt.watch.is_some() && repeats(tail);
        attempt.watch.iter_mut().for_each(|watch| watch.pulse(is_repeating, cx.now));
        request.search.served();
        if is_repeating {
            self.check_attempt(ticket, cx);
        }
    }

    /// Ends an attempt, or with [`Outcome::Cancelled`] a request in any state. Returns a failure in place of no answer.
    pub(crate) fn settle(&mut self, ticket: Ticket, settlement: &Settlement, cx: &mut Context<'_>) -> Option<Failure> {
        let Some(request) = self.requests.get(&ticket) else {
            self.settle_spare(ticket, settlement, cx);
            return None;
        };
        let State::Sent(attempt) = &request.state else {
            if matches!(settlement.outcome, Outcome::Cancelled) {
                self.withdraw(ticket, cx);
            }
            return None;
        };
        let no_answer = (matches!(settlement.outcome, Outcome::Empty) && attempt.watch.is_some())
            .then(|| Failure::new("EMPTY_RESPONSE", "the answer ended with neither text nor a tool call"));
        let fault = match (&settlement.outcome, &no_answer) {
            (Outcome::Failed(failure), _) => Some(Fault::read(failure, cx.now, cx.capacity.calendar())),
            // The route has taken the request and billed it, so it gets no more tries than a refusal would.
            (_, Some(failure)) => {
                Some(Fault { kind: Kind::Unknown, ..Fault::read(failure, cx.now, cx.capacity.calendar()) })
            }
            _ => None,
        };
        let answered = fault.is_none() && !matches!(settlement.outcome, Outcome::Cancelled);
        if answered {
            self.progress(ticket, "", cx);
        }
        self.end_attempt(ticket, settlement, answered, fault.as_ref(), cx);
        no_answer
    }

    fn end_attempt(
        &mut self,
        ticket: Ticket,
        settlement: &Settlement,
        answered: bool,
        fault: Option<&Fault>,
        cx: &mut Context<'_>,
    ) {
        let State::Sent(mut attempt) = self.take_state(ticket) else { return };
        self.drop_hedges(&mut attempt, cx);
        let Attempt { stream, cut, .. } = *attempt;
        let usage = settlement.usage.filter(|usage| usage.total() > 0);
        let ending = match (fault, cut) {
            (None, _) if answered => Ending::Answered,
            (None, _) => Ending::Cancelled,
            (Some(_), Some(_)) => Ending::Abandoned,
            (Some(_), None) => Ending::Failed,
        };
        // A stall was held against its route when it was cut.
        let blamed = fault.filter(|_| !matches!(cut, Some(Cut::Stalled | Cut::Outpaced)));
        let seen =
            Observation { answered, fault: blamed, abandoned: cut.is_some(), usage, streamed: settlement.streamed };
        let (target, is_step) = (stream.permit.target, self.requests[&ticket].is_step());
        let failed = fault.filter(|_| is_step).map(|fault| Failed::of(&stream.permit, fault.clone()));
        let (usage, refusal) = self.end_stream(stream, ending, seen, fault, cx);
        if let Some(failed) = failed {
            return self.step_failed(ticket, Failed { refusal, ..failed }, cx);
        }
        let request = self.forget(ticket);
        if is_step && answered {
            cx.children[&request.child].answered(target, usage, cx.now);
            for (suspect, fault, sent) in request.search.suspects.iter().filter(|(it, ..)| it.route != target.route) {
                cx.capacity.blame(*suspect, fault, *sent, cx.now);
            }
        } else if is_step {
            cx.children[&request.child].set_setback(None);
        }
    }

    /// Has a failed step placed again, given up, or left to the host.
    pub(super) fn step_failed(&mut self, ticket: Ticket, failed: Failed, cx: &mut Context<'_>) {
        let Failed { target, sent, was_probe, fault, refusal } = failed;
        let request = self.requests.get_mut(&ticket).expect("a failed attempt has its request");
        let (name, child) = (cx.capacity.route_name(target.route), &mut cx.children[&request.child]);
        child.set_setback(Some(Setback::of(&fault, Some(name), cx.capacity.calendar())));
        child.trace.fail(name, fault.summary(), sent, cx.now);
        let (record, answered_on) = (child.record(), child.conversation().answered_on());

        request.search.failed(target.route, refusal, cx.now - sent);
        (request.is_open, request.waiting_since) = (false, cx.now);
        if fault.kind == Kind::Unknown {
            request.search.suspects.push((target, fault.clone(), sent));
        }
        let standing = Standing { has_answered: record.has_answered, was_put_at_risk: record.was_moved || was_probe };
        let pool = cx.movable_in(request);
        let routes = || pool.into_iter().flat_map(|pool| &pool.entries).map(|entry| entry.target.route);
        let verdict = pool.map_or(Verdict::Defer, |pool| verdict(&fault, &pool.failover_on, standing));
        let may_answer = fault.kind == Kind::Unknown && !fault.was_refused;
        request.last_fault = Some(fault);
        let search = &mut request.search;
        let has_asked_enough = verdict == Verdict::SecondOpinion && search.hear(target.route, may_answer, routes());
        if verdict == Verdict::GoBack {
            let is_elsewhere =
                |route: &_| *route == target.route || answered_on.is_none_or(|back| back.route != *route);
            routes().filter(is_elsewhere).for_each(|route| search.exclude(route));
        }
        let has_nobody_left = routes().all(|route| search.excluded().contains(&route));
        if verdict == Verdict::Defer || (has_nobody_left && search.excluded().len() == 1) {
            self.order(ticket, Order::Defer);
            self.forget(ticket);
        } else if has_asked_enough || has_nobody_left {
            self.give_up(ticket, cx);
        } else {
            self.due.insert(ticket);
        }
    }

    /// Ends the requests of a child whose turn is over. Calls that are not steps end only if it is `gone`.
    pub(crate) fn cancel(&mut self, child: &Id, gone: bool, cx: &mut Context<'_>) {
        let side_calls = self.requests.iter().filter(|(_, it)| gone && !it.is_step() && it.child == *child);
        let tickets: Vec<_> = side_calls.map(|(ticket, _)| ticket).chain(self.steps.get(child)).copied().collect();
        for ticket in tickets {
            if !matches!(self.requests[&ticket].state, State::Sent(_) | State::Repeating(_)) {
                self.order(ticket, Order::Fail { failure: Failure::aborted() });
            }
            self.withdraw(ticket, cx);
        }
    }

    /// Ends a request by its caller's wish, so that its failures explain nothing that follows.
    fn withdraw(&mut self, ticket: Ticket, cx: &mut Context<'_>) {
        if self.requests[&ticket].is_step() {
            cx.children[&self.requests[&ticket].child].set_setback(None);
        }
        self.close(ticket, cx);
    }

    /// Ends a request in any state.
    pub(super) fn close(&mut self, ticket: Ticket, cx: &mut Context<'_>) {
        let state = self.take_state(ticket);
        let request = self.forget(ticket);
        if !matches!(state, State::Sent(_)) {
            cx.children[&request.child].trace.waited(cx.now - request.waiting_since);
        }
        self.discard(state, cx);
    }

    /// Gives back whatever a state holds, and learns nothing.
    pub(super) fn discard(&mut self, state: State, cx: &mut Context<'_>) {
        match state {
            State::Parked | State::Queued(..) | State::Repeating(None) => {}
            State::Repeating(Some(permit)) | State::Admitted(permit) => cx.capacity.withdraw(permit, cx.now),
            State::Sent(mut attempt) => {
                self.drop_hedges(&mut attempt, cx);
                self.end_stream(attempt.stream, Ending::Cancelled, Observation::default(), None, cx);
            }
        }
    }

    /// Removes a request that has been taken out of its state.
    fn forget(&mut self, ticket: Ticket) -> Request {
        let request = self.requests.remove(&ticket).expect("a request is forgotten once");
        if request.is_step() {
            self.steps.remove(&request.child);
        }
        request
    }
}
