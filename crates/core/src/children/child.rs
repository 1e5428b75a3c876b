//! A child, from the moment that it is known to its end.

use super::{Conversation, Role};
use crate::{
    capacity::{Capacity, RouteId, Seat, Target},
    failure::{Fault, Kind},
    protocol::{Identity, Prompt, Usage},
    report::{ChildStatus, Move},
    route::{Id, Route},
    text::{Text, one_line, text},
    time::{Calendar, Instant},
};

#[derive(Debug)]
pub(crate) struct Child {
    pub(crate) session: Id,
    pub(crate) parent: Id,
    /// Its story, for reports. Nothing is decided from it.
    pub(crate) trace: ChildStatus,
    pub(super) role: Role,
    /// Its place in the order of delegation.
    pub(super) rank: u64,
    /// Where its next request goes. Unknown for a named child until it has made one.
    seat: Option<Seat>,
    conversation: Conversation,
    record: Record,
    /// Whether its host compacts its conversation, or refuses, on a switch to a route that it barely fits.
    compacts_on_switch: bool,
    /// Routes that could not hold its conversation, although they seemed able to.
    too_small: Vec<RouteId>,
    /// Requests in a row that the host would have sent elsewhere than it was told.
    strays: u32,
    /// The route that it left and the reason, until the ledger has them.
    last_move: Option<(RouteId, Text)>,
    pub(super) turn: Turn,
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Record {
    /// Whether any route has answered it, also before it was woken.
    pub(crate) has_answered: bool,
    /// Whether it has been moved, and not answered since.
    pub(crate) was_moved: bool,
}

#[derive(Debug)]
pub(super) enum Turn {
    /// With why its last step has no answer, if it has none.
    Running(Option<Setback>),
    /// With what ended its last turn, if that failed.
    Idle(Option<Setback>),
}

/// Why a step has no answer.
#[derive(Clone, Debug)]
pub(crate) struct Setback {
    /// In a few words that many children may share.
    pub(crate) cause: Text,
    /// In full, for the parent.
    pub(crate) message: String,
    pub(crate) is_overflow: bool,
}

/// Whether a child can be on a route.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Fit {
    Yes,
    /// The host would summarise its conversation first, on a route that may be down, or refuse.
    Doubtful,
    No,
}

impl Setback {
    pub(crate) fn new(cause: Text, message: String) -> Self {
        Self { cause, message, is_overflow: false }
    }

    pub(crate) fn of(fault: &Fault, route: Option<&Route>, calendar: Calendar) -> Self {
        let (summary, in_full) = (fault.summary(), fault.in_full(calendar));
        let (cause, message) = match route {
            Some(route) => (text!("{route}: {}", "{route}：{}", summary), format!("{route}: {in_full}")),
            None => (summary, in_full),
        };
        Self { cause, message, is_overflow: fault.kind == Kind::Overflow }
    }
}

impl Child {
    pub(super) fn new(identity: Identity, role: Role, rank: u64, record: Record, now: Instant) -> Self {
        let policy = role.grant().map(|grant| grant.policy.clone());
        Self {
            trace: ChildStatus::new(identity.id, one_line(&identity.label, 80), policy, now),
            session: identity.session,
            parent: identity.parent,
            role,
            rank,
            seat: None,
            conversation: Conversation::default(),
            record,
            compacts_on_switch: false,
            too_small: Vec::new(),
            strays: 0,
            last_move: None,
            turn: Turn::Running(None),
        }
    }

    /// Such as `"Read the logs" (id)`.
    pub(crate) fn name(&self) -> String {
        format!("\"{}\" ({})", self.trace.label, self.trace.id)
    }

    pub(crate) fn role(&self) -> &Role {
        &self.role
    }

    pub(crate) fn conversation(&self) -> &Conversation {
        &self.conversation
    }

    pub(crate) fn record(&self) -> Record {
        self.record
    }

    /// Where its next request goes.
    pub(crate) fn target(&self) -> Option<Target> {
        self.seat.as_ref().map(|seat| seat.target)
    }

    pub(crate) fn is_running(&self) -> bool {
        matches!(self.turn, Turn::Running(_))
    }

    /// Why its last step in this turn has no answer.
    pub(crate) fn setback(&self) -> Option<&Setback> {
        if let Turn::Running(setback) = &self.turn { setback.as_ref() } else { None }
    }

    pub(crate) fn set_setback(&mut self, setback: Option<Setback>) {
        if let Turn::Running(own) = &mut self.turn {
            *own = setback;
        }
    }

    /// Notes that its turn has ended with an error, which the host may follow with its end.
    pub(crate) fn turn_failed(&mut self, setback: Setback) {
        self.too_small.clear();
        self.turn = Turn::Idle(Some(setback));
    }

    /// Notes that it has no turn to run.
    pub(crate) fn rest(&mut self, now: Instant) {
        if self.is_running() {
            self.turn = Turn::Idle(None);
        }
        self.trace.pause(now);
    }

    /// Counts it at `target`, and no longer where it was. This is no move.
    pub(crate) fn seat_at(&mut self, target: Option<Target>, capacity: &Capacity) {
        if let Some(target) = target.filter(|_| self.trace.placement.is_none()) {
            self.trace.placed(capacity.route_name(target.route).clone(), self.role.reason_to_stay());
        }
        self.seat = target.map(|target| capacity.seat(target, self.conversation.is_new() && !self.record.has_answered));
    }

    /// Moves it to another route, and returns a line for the owner.
    pub(crate) fn move_to(&mut self, target: Target, reason: Text, capacity: &Capacity, at: Instant) -> Option<String> {
        let left = self.target().map(|here| here.route).filter(|here| *here != target.route);
        self.seat_at(Some(target), capacity);
        let [from, to] = [left?, target.route].map(|route| capacity.route_name(route).clone());
        let line = format!("moved {} from {from} to {to}: {reason}", self.name());
        self.record.was_moved = true;
        self.last_move = Some((left?, reason.clone()));
        self.trace.moved(Move { at, from, to, reason });
        Some(line)
    }

    pub(crate) fn take_last_move(&mut self) -> Option<(RouteId, Text)> {
        self.last_move.take()
    }

    /// Notes that it asks for a step, which it may have asked for before.
    pub(crate) fn asks(&mut self, prompt: Prompt, compacts_on_switch: bool, is_repeat: bool) {
        if !(is_repeat && self.is_running()) {
            self.turn = Turn::Running(None);
        }
        self.compacts_on_switch = compacts_on_switch;
        self.conversation.grew_to(prompt);
        if let Some(seat) = &mut self.seat {
            seat.arrive();
        }
    }

    pub(crate) fn answered(&mut self, target: Target, usage: Usage, now: Instant) {
        self.conversation.answered(target, usage, now);
        self.record = Record { has_answered: true, was_moved: false };
        self.set_setback(None);
    }

    /// Notes whether the host has it elsewhere than it was told, and returns how often in a row that has been so.
    pub(crate) fn count_stray(&mut self, has_strayed: bool) -> u32 {
        self.strays = if has_strayed { self.strays + 1 } else { 0 };
        self.strays
    }

    /// Leaves it for good where someone else has put it.
    pub(crate) fn pin(&mut self) {
        self.role = Role::Named;
    }

    pub(crate) fn too_small(&self) -> &[RouteId] {
        &self.too_small
    }

    pub(crate) fn rule_out(&mut self, route: RouteId) {
        self.too_small.push(route);
    }

    /// Whether its host compacts it on a switch, without which no fit is [doubtful](Fit::Doubtful).
    pub(crate) fn compacts_on_switch(&self) -> bool {
        self.compacts_on_switch
    }

    /// Where it was last answered, the host compacts the conversation as it grows.
    pub(crate) fn fit(&self, route: RouteId, capacity: &Capacity) -> Fit {
        let is_on = |target: Option<Target>| target.is_some_and(|target| target.route == route);
        match capacity.facts(route) {
            _ if self.too_small.contains(&route) => Fit::No,
            Some(facts) if !is_on(self.conversation.answered_on()) => {
                let max_tokens = lowered(self.role.max_tokens().or(facts.max_tokens), facts.max_tokens).unwrap_or(0);
                let is_switch = self.compacts_on_switch && !is_on(self.target());
                if !self.conversation.fits(facts) {
                    Fit::No
                } else if is_switch && !self.conversation.switches_whole(facts, max_tokens) {
                    Fit::Doubtful
                } else {
                    Fit::Yes
                }
            }
            _ => Fit::Yes,
        }
    }

    /// Its policy's cap, or else the one `requested`, lowered to what a route that was chosen for it can give.
    pub(crate) fn output_cap(&self, requested: Option<u64>, capacity: &Capacity) -> Option<u64> {
        let chosen = self.role.pool().and(self.target());
        lowered(
            self.role.max_tokens().or(requested),
            chosen.and_then(|target| capacity.facts(target.route)?.max_tokens),
        )
    }
}

fn lowered(cap: Option<u64>, ceiling: Option<u64>) -> Option<u64> {
    cap.map(|cap| cap.min(ceiling.unwrap_or(cap)))
}
