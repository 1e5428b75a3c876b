//! Takes in a child's request, and gives it a slot, a place to wait, or an error.

use std::time::Duration;

use super::{
    Context, Scheduler,
    moves::notice,
    request::{Request, SideCall, State},
    search::Search,
    watchdog::Cuts,
};
use crate::{
    capacity::{Class, Confirmation, Demand, Permit, Target},
    children::{Role, Setback},
    failure::Failure,
    pool::Tries,
    prompt::Size,
    protocol::{ModelCall, Order, Ticket},
    route::Id,
    text::{one_line, text},
    touchpoints::Touchpoint,
};

/// How long a slot is held for a step that the host has yet to repeat.
const RESERVATION: Duration = Duration::from_secs(30);
/// How often the host is told again where a child belongs.
const MOST_STRAYS: u32 = 2;

impl Scheduler {
    /// Takes in a request of a known child, or the repeat of its open step.
    pub(crate) fn request(&mut self, call: ModelCall, cx: &mut Context<'_>) -> Option<Ticket> {
        let ModelCall { child: id, selection, purpose, prompt, compacts_on_switch } = call;
        let child = cx.children.get(&id)?;
        let tries = if child.conversation().is_new() { Tries::NewChild } else { Tries::None };
        // The host fills in a default effort, so a child is where it should be if its route is.
        let chosen = child.target().filter(|_| cx.pool_of(child).is_some());
        let reported = cx.capacity.target(&selection);
        let at = chosen.filter(|chosen| chosen.route == reported.route).unwrap_or(reported);

        let open_step = self.steps.get(&id).copied();
        let repeated = open_step.filter(|_| purpose.is_none());
        let ticket = repeated.unwrap_or_else(|| self.next_ticket());
        let (seed, tokens) = (self.rng.u64(..), prompt.tokens().max(1.0));
        let request = self.requests.entry(ticket).or_insert_with(|| Request {
            child: id.clone(),
            side_call: purpose
                .map(|it| SideCall { purpose: one_line(&it, 64), size: Size { tokens, uncached: tokens } }),
            at,
            is_open: true,
            state: State::Parked,
            search: Search::new(ticket, tries, seed, cx.now),
            waiting_since: cx.now,
            last_fault: None,
            cuts: Cuts::default(),
        });
        (request.at, request.is_open) = (at, true);
        self.due.insert(ticket);
        if request.is_step() {
            cx.children[&id].asks(prompt, compacts_on_switch, repeated.is_some());
            self.steps.insert(id.clone(), ticket);
            self.readmit(ticket, cx);
            self.check_route(&id, chosen.filter(|chosen| *chosen != at), repeated.is_some(), cx);
        } else if let Some(step) = open_step {
            // The step's slot may be the very one that its compaction needs.
            self.end_reservation(step, cx);
        }
        Some(ticket)
    }

    /// Lets a step that has come round again use the slot that was held for it.
    fn readmit(&mut self, ticket: Ticket, cx: &mut Context<'_>) {
        match self.take_state(ticket) {
            State::Repeating(Some(permit)) => self.request_mut(ticket).state = State::Admitted(permit),
            state => self.discard(state, cx),
        }
    }

    /// Squares where the host has a child with where it was to be, if that is `elsewhere`.
    fn check_route(&mut self, id: &Id, elsewhere: Option<Target>, is_repeat: bool, cx: &mut Context<'_>) {
        let ticket = self.steps[id];
        let (at, child) = (self.requests[&ticket].at, &mut cx.children[id]);
        let found = cx.capacity.route_name(at.route);
        let has_left = child.conversation().answered_on().is_some_and(|last| last.route != at.route);
        let was_reselected = elsewhere.is_some() && has_left && !is_repeat && matches!(child.role(), Role::Pooled);
        if was_reselected {
            child.pin();
            self.log(format!("{} was given {found} from outside, and stays there", child.name()));
        }
        let elsewhere = elsewhere.filter(|_| !was_reselected);
        let strays = child.count_stray(elsewhere.is_some());
        let Some(chosen) = elsewhere else { return child.seat_at(Some(at), cx.capacity) };
        if is_repeat && strays == 1 {
            // The host's own retry has come round before the switch was carried out.
            return;
        }
        let complaint = format!(
            "the host has {} on {found}, although {} was chosen",
            child.name(),
            cx.capacity.route_name(chosen.route)
        );
        self.log(format!(
            "WRONG ROUTE: {complaint}. Another plugin may be routing subagents too, or this host is not supported"
        ));
        if strays > MOST_STRAYS {
            self.failed_touchpoints.push(Touchpoint::Steering);
            self.refuse(ticket, Setback::new(text!("the host ignored its route", "宿主未采用所选路由"), complaint), cx);
        }
    }

    fn end_reservation(&mut self, ticket: Ticket, cx: &mut Context<'_>) {
        if let State::Repeating(reserved) = &mut self.request_mut(ticket).state
            && let Some(permit) = reserved.take()
        {
            cx.capacity.withdraw(permit, cx.now);
        }
    }

    /// Decides what a request that is due does now.
    pub(super) fn review(&mut self, ticket: Ticket, cx: &mut Context<'_>) {
        let Some(request) = self.requests.get_mut(&ticket) else { return };
        match request.state {
            State::Sent(_) => return self.confirm_hedge(ticket, cx),
            State::Repeating(_) if !self.waits.is_set(&ticket) => return self.end_reservation(ticket, cx),
            State::Repeating(_) => return,
            State::Parked | State::Queued(..) | State::Admitted(_) => request.search.advance(cx.now),
        }
        if let Some(message) = cx.refusal(cx.children[&request.child].role()) {
            return self.refuse(ticket, Setback::new(text!("invalid configuration", "配置无效"), message), cx);
        }
        match &request.state {
            State::Admitted(_) => self.confirm(ticket, cx),
            _ => self.place(ticket, cx),
        }
    }

    fn place(&mut self, ticket: Ticket, cx: &mut Context<'_>) {
        let request = &self.requests[&ticket];
        let child = &cx.children[&request.child];
        let here = match request.state {
            _ if cx.movable_in(request).is_none() => Some(request.at),
            State::Queued(_, target) => Some(target),
            // Once every route has failed, its best place is where its prompt is cached.
            _ => child
                .conversation()
                .answered_on()
                .filter(|_| request.search.failing_since().is_some())
                .or(child.target()),
        };
        let (class, choice) = self.with_placement(ticket, cx, |placement| (placement.class, placement.place(here)));
        match choice.map(|choice| (choice.entry.target, choice.wait)) {
            Some((target, None)) => self.grant(ticket, target, class, cx),
            Some((target, Some(wait))) => self.enqueue(ticket, target, class, wait, cx),
            None => self.park(ticket, class, cx),
        }
    }

    /// Gives a waiting request a slot, and moves its child there.
    pub(super) fn grant(&mut self, ticket: Ticket, target: Target, class: Class, cx: &mut Context<'_>) {
        let request = &self.requests[&ticket];
        let is_switch = target.route != request.at.route;
        // An effort changes only between steps.
        let target = if is_switch { target } else { request.at };
        if class == Class::Movable {
            self.move_for(ticket, target, cx);
        }
        let state = self.take_state(ticket);
        self.discard(state, cx);
        let size = self.size(ticket, target, cx);
        let request = self.request_mut(ticket);
        let child = &cx.children[&request.child];
        let demand = Demand { class, session: &child.session, is_new: false };
        let output_cap = child.output_cap(None, cx.capacity).filter(|_| request.is_step());
        let permit = cx.capacity.acquire(target, demand, size, output_cap, cx.now);
        if request.is_open && !is_switch {
            request.state = State::Admitted(permit);
            return self.confirm(ticket, cx);
        }
        (request.state, request.is_open) = (State::Repeating(Some(permit)), false);
        self.waits.set(ticket, Some(cx.now + RESERVATION));
        let selection = cx.capacity.selection(target).clone();
        self.order(
            ticket,
            if is_switch { Order::Switch { notice: notice(&selection), selection } } else { Order::Retry },
        );
    }

    /// Sends an admitted request if its permit still holds, and otherwise has it placed again.
    fn confirm(&mut self, ticket: Ticket, cx: &mut Context<'_>) {
        let State::Admitted(permit) = self.take_state(ticket) else { return };
        match self.confirmation(ticket, &permit, cx) {
            Confirmation::Granted => self.send(ticket, permit, cx),
            Confirmation::Pending => {
                self.request_mut(ticket).state = State::Admitted(permit);
                self.unconfirmed.insert(ticket);
            }
            Confirmation::Lost => {
                cx.capacity.withdraw(permit, cx.now);
                self.due.insert(ticket);
            }
        }
    }

    /// The host, the list or a budget may have changed since a permit was acquired.
    pub(super) fn confirmation(&self, ticket: Ticket, permit: &Permit, cx: &Context<'_>) -> Confirmation {
        let request = &self.requests[&ticket];
        let is_unlisted = cx.movable_in(request).is_some_and(|pool| pool.position(permit.target).is_none());
        if is_unlisted || permit.target.route != request.at.route {
            return Confirmation::Lost;
        }
        cx.capacity.confirm(permit, cx.now)
    }

    /// What a target has to read for a request.
    pub(super) fn size(&self, ticket: Ticket, target: Target, cx: &Context<'_>) -> Size {
        let request = &self.requests[&ticket];
        let of_step = || cx.children[&request.child].conversation().size_on(target.route, cx.now);
        request.side_call.as_ref().map_or_else(of_step, |call| call.size)
    }

    /// Ends a request with an error.
    pub(super) fn refuse(&mut self, ticket: Ticket, setback: Setback, cx: &mut Context<'_>) {
        self.order(ticket, Order::Fail { failure: Failure::new("NO_ROUTE", &setback.message) });
        cx.children[&self.requests[&ticket].child].set_setback(Some(setback));
        self.close(ticket, cx);
    }
}
