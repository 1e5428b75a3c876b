//! The host's children: their starts, steps and ends.

use std::time::Duration;

use serde_json::{Value, json};
use yardmaster_core::{Aftermath, Authorization, Dispatch, Effect, Failure, Id, Outcome, Selection, Ticket};

use super::{Event, Host, route};

/// What the host needs between two steps of a child.
const TOOLS: Duration = Duration::from_millis(10);

pub(crate) struct Child {
    pub(crate) id: Id,
    pub(super) start: Start,
    pub(crate) selection: Selection,
    pub(crate) state: State,
    pub(crate) prompt_bytes: u64,
    /// Steps that have been answered, and the route of the last.
    pub(crate) answers: u32,
    pub(super) answered_on: Option<Selection>,
    /// The steps after which it ends by itself. With none, a test asks for each.
    steps: Option<u32>,
    /// Of its present step.
    pub(crate) attempts: u32,
    /// What its parent was told.
    pub(crate) report: String,
    pub(super) ticket: Option<Ticket>,
    /// The ticket of its compaction, and where that goes.
    pub(super) compaction: Option<(Ticket, Selection)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Start {
    Pooled,
    Named(&'static str),
    Policy(&'static str),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum State {
    /// The host had no place for it.
    Held,
    BetweenSteps,
    /// For an order.
    Waiting,
    /// The host is yet to repeat its step.
    Repeating,
    Sent,
    /// Its turn has failed, or it was refused.
    Failed,
    Ended,
}

impl Child {
    fn identity(&self) -> Value {
        json!({ "id": self.id, "label": "", "session": "main", "parent": "main" })
    }

    /// Its provider, with its model unless that is `m`.
    pub(crate) fn route(&self) -> String {
        self.selection.route().to_string().trim_end_matches("/m").to_owned()
    }

    pub(crate) fn has_open_step(&self) -> bool {
        matches!(self.state, State::Waiting | State::Repeating | State::Sent)
    }
}

fn parsed<T: serde::de::DeserializeOwned>(value: Value) -> T {
    serde_json::from_value(value).unwrap()
}

impl Host {
    /// Delegates a child, which does nothing until it is asked to.
    pub(crate) fn delegate(&mut self, start: Start) -> usize {
        let index = self.children.len();
        let named = if let Start::Named(name) = start { Some(name) } else { None };
        self.children.push(Child {
            id: index.to_string().into(),
            start,
            selection: route(named.unwrap_or("parent")).at(None),
            state: State::Held,
            prompt_bytes: 8000,
            answers: 0,
            answered_on: None,
            steps: None,
            attempts: 0,
            report: String::new(),
            ticket: None,
            compaction: None,
        });
        let call = if let Start::Policy(policy) = start { self.checked_call(policy) } else { Value::Null };
        let child = self.children[index].identity();
        let delegation = json!({ "child": child, "requested": { "provider": named }, "fork": false, "takesRoute": true, "call": call });
        let dispatch = self.tell(|engine| engine.dispatch(parsed(delegation)));
        self.launch(index, dispatch);
        self.tell(|_| index)
    }

    fn checked_call(&self, policy: &str) -> Value {
        let arguments = json!({ "description": "d", "prompt": "p", "model": policy, "reasoning_effort": "default" });
        let Authorization::Permit(permit) = self.engine.authorize(&"main".into(), 0, &arguments.to_string()) else {
            panic!("policy {policy} is refused")
        };
        json!({ "objections": vec![Value::Null; permit.selections.len()], "permit": permit })
    }

    /// Delegates a child and begins its first step.
    pub(crate) fn start(&mut self, start: Start) -> usize {
        let child = self.delegate(start);
        self.ask(child);
        child
    }

    /// Delegates children that run for so many steps by themselves.
    pub(crate) fn fan_out(&mut self, start: Start, children: usize, steps: u32) {
        for _ in 0..children {
            let child = self.delegate(start);
            self.children[child].steps = Some(steps);
            self.schedule(TOOLS, Event::Ask(child));
        }
    }

    /// Lets every child of a fan-out end, which must be `within` so long. Returns how many have failed.
    #[track_caller]
    pub(crate) fn finish(&mut self, within: Duration) -> usize {
        let is_over = |child: &Child| child.steps.is_none() || matches!(child.state, State::Ended | State::Failed);
        self.wait_until(within, |host| host.children.iter().all(is_over));
        self.count(State::Failed)
    }

    pub(crate) fn count(&self, state: State) -> usize {
        self.children.iter().filter(|child| child.state == state).count()
    }

    pub(super) fn launch(&mut self, index: usize, dispatch: Dispatch) {
        let is_active = |child: &&Child| !matches!(child.state, State::Held | State::Ended | State::Failed);
        let has_place = self.children.iter().filter(is_active).count() < self.habits.max_active;
        let child = &mut self.children[index];
        match dispatch {
            Dispatch::Start { selection, .. } if has_place => {
                assert_eq!(
                    selection.is_none(),
                    matches!(child.start, Start::Named(_)),
                    "only a named child has no route"
                );
                child.selection = selection.unwrap_or(child.selection.clone());
                child.state = State::BetweenSteps;
                if child.steps.is_some() {
                    self.schedule(TOOLS, Event::Ask(index));
                }
                return;
            }
            Dispatch::Start { .. } if self.engine.hold(&child.id) => return,
            Dispatch::Refuse { message } => child.report = message,
            Dispatch::Start { .. } | Dispatch::Ignore => {}
        }
        child.state = State::Failed;
        self.engine.child_ended(&child.id, None);
    }

    /// Begins a child's next step.
    pub(crate) fn ask(&mut self, index: usize) {
        let child = &mut self.children[index];
        if child.state == State::BetweenSteps && child.compaction.is_none() {
            if let Some(selection) = self.engine.at(self.now).plan(&child.id) {
                assert!(!matches!(child.start, Start::Named(_)), "a named child was moved");
                child.selection = selection;
            }
            (child.attempts, child.state) = (0, State::Repeating);
            self.repeat(index);
            self.tell(|_| ());
        }
    }

    /// Makes the call of a child's step, after what the host's rule for a switch demands.
    pub(super) fn repeat(&mut self, index: usize) {
        let child = &self.children[index];
        if child.state != State::Repeating || child.compaction.is_some() {
            return;
        }
        let is_switch = child.answered_on.as_ref().is_some_and(|last| last.route() != child.selection.route());
        let window = self.windows.get(&child.selection.route().to_string());
        if let Some(window) = window.filter(|_| is_switch && self.habits.compacts_on_switch) {
            let room = (window * 8 / 10).min(window.saturating_sub(65_536));
            if room < 12_000 {
                return self.fail_turn(index, &Failure::new("MODEL_SWITCH_COMPACTION_FAILED", "It does not fit"));
            } else if child.prompt_bytes / 4 > room {
                return self.compact(index);
            }
        }
        let ticket = self.call(index, &child.selection.clone(), None);
        (self.children[index].state, self.children[index].ticket) = (State::Waiting, Some(ticket));
    }

    /// Summarises a child's history, on the route that last answered it.
    pub(crate) fn compact(&mut self, index: usize) {
        let child = &self.children[index];
        if matches!(child.state, State::BetweenSteps | State::Repeating) && child.compaction.is_none() {
            let selection = child.answered_on.clone().unwrap_or(child.selection.clone());
            self.children[index].compaction = Some((self.call(index, &selection, Some("compaction")), selection));
            self.tell(|_| ());
        }
    }

    pub(super) fn compacted(&mut self, index: usize, outcome: &Outcome) {
        let child = &mut self.children[index];
        child.compaction = None;
        match outcome {
            Outcome::Answered => child.prompt_bytes = 8000,
            _ if child.state == State::Repeating => {
                return self.fail_turn(index, &Failure::new("MODEL_SWITCH_COMPACTION_FAILED", "No summary"));
            }
            _ => {}
        }
        self.schedule(self.habits.repeat_delay, Event::Repeat(index));
    }

    fn call(&mut self, index: usize, selection: &Selection, purpose: Option<&str>) -> Ticket {
        let child = &self.children[index];
        let call = json!({
            "child": child.id, "selection": selection, "purpose": purpose,
            "prompt": { "bytes": child.prompt_bytes, "images": 0 },
            "compactsOnSwitch": self.habits.compacts_on_switch,
        });
        self.engine.at(self.now).request(parsed(call)).expect("the child is known")
    }

    pub(super) fn answered(&mut self, index: usize) {
        let child = &mut self.children[index];
        (child.state, child.ticket, child.answered_on) = (State::BetweenSteps, None, Some(child.selection.clone()));
        child.answers += 1;
        match child.steps {
            Some(steps) if child.answers < steps => self.schedule(TOOLS, Event::Ask(index)),
            Some(_) => self.end_as(index, "completed", State::Ended),
            None => {}
        }
    }

    /// Ends a child's turn with an error.
    pub(crate) fn fail_turn(&mut self, index: usize, failure: &Failure) {
        let child = &mut self.children[index];
        child.ticket = None;
        match self.engine.at(self.now).turn_failed(&child.id, failure).expect("the child is known") {
            Aftermath::Resume { selection, .. } => {
                (child.selection, child.state) = (selection, State::Repeating);
                self.schedule(self.habits.repeat_delay, Event::Repeat(index));
            }
            Aftermath::Report { message, .. } => {
                child.report = message;
                self.end_as(index, "error", State::Failed);
            }
        }
    }

    /// Stops a child's turn, as its user would.
    pub(crate) fn interrupt(&mut self, index: usize) {
        let child = &mut self.children[index];
        if child.has_open_step() && child.compaction.is_none() {
            let (id, ticket) = (child.id.clone(), child.ticket.take());
            child.state = State::BetweenSteps;
            self.hang_up(index);
            if let Some(ticket) = ticket {
                self.settle(ticket, Outcome::Cancelled);
            }
            self.tell(|engine| engine.child_idle(&id));
        }
    }

    pub(crate) fn end(&mut self, index: usize) {
        self.end_as(index, "aborted", State::Ended);
        self.tell(|_| ());
    }

    fn end_as(&mut self, index: usize, reason: &str, state: State) {
        self.hang_up(index);
        let child = &mut self.children[index];
        let reason = (child.state != State::Held).then_some(reason);
        (child.state, child.ticket, child.compaction) = (state, None, None);
        self.engine.at(self.now).child_ended(&child.id, reason);
    }

    /// Sends a message to a child that has ended.
    pub(crate) fn wake(&mut self, index: usize) {
        let child = &self.children[index];
        if matches!(child.state, State::Ended | State::Failed) && child.answers > 0 {
            let memo = self.effects.iter().rev().find_map(|effect| match effect {
                Effect::Remember { child: id, memo } if *id == child.id => Some(memo),
                _ => None,
            });
            let routed = matches!(child.start, Start::Policy(_));
            let arrival =
                json!({ "child": child.identity(), "memo": memo, "routed": routed, "selection": child.selection });
            self.children[index].state = State::Held;
            let dispatch = self.tell(|engine| engine.arrive(parsed(arrival)));
            self.launch(index, dispatch);
            self.ask(index);
        }
    }
}
