//! Carries out the engine's effects, and checks each against the promises.

use yardmaster_core::{Effect, Failure, Order, Outcome, Selection, Ticket};

use super::{Event, Host, MINUTE, Start, State, streams::Role};

impl Host {
    pub(super) fn carry_out(&mut self, effect: Effect) {
        match effect {
            Effect::Order { ticket, order: Order::Close } => self.streams.retain(|_, stream| stream.ticket != ticket),
            Effect::Order { ticket, order } => self.obey(ticket, order),
            Effect::Release { child, dispatch } => {
                let index: usize = child.parse().unwrap();
                assert_eq!(self.children[index].state, State::Held, "a child that is not held was released");
                self.launch(index, dispatch);
            }
            other => self.effects.push(other),
        }
    }

    fn obey(&mut self, ticket: Ticket, order: Order) {
        let is_compacting = |child: &super::Child| child.compaction.as_ref().is_some_and(|(own, _)| *own == ticket);
        if let Some(index) = self.children.iter().position(is_compacting) {
            return self.obey_in_compaction(index, order);
        }
        let Some(index) = self.children.iter().position(|child| child.ticket == Some(ticket)) else {
            return std::assert_matches!(order, Order::Fail { .. }, "for a request that is over");
        };
        let child = &mut self.children[index];
        let is_for_stream = matches!(order, Order::Cut { .. } | Order::Hedge { .. });
        assert_eq!(child.state, if is_for_stream { State::Sent } else { State::Waiting }, "{order:?}");
        let meddles = is_for_stream || matches!(order, Order::Switch { .. });
        assert!(!(meddles && matches!(child.start, Start::Named(_))), "a named child got {order:?}");
        match order {
            Order::Send { .. } => {
                (child.state, child.attempts) = (State::Sent, child.attempts + 1);
                self.send_step(index, ticket, Role::Step);
            }
            Order::Hedge { ticket } => {
                self.hedges += 1;
                self.send_step(index, ticket, Role::Hedge);
            }
            Order::Cut { failure, scout } => self.cut(index, failure, scout),
            Order::Retry | Order::Switch { .. } => {
                if let Order::Switch { selection, .. } = order {
                    child.selection = selection;
                }
                child.state = State::Repeating;
                self.schedule(self.habits.repeat_delay, Event::Repeat(index));
            }
            Order::Fail { failure } => self.fail_turn(index, &failure),
            Order::Defer => self.fail_turn(index, &Failure::new("UNKNOWN", "The host's own retries failed too")),
            Order::Close => unreachable!(),
        }
    }

    fn obey_in_compaction(&mut self, index: usize, order: Order) {
        let (ticket, selection) = self.children[index].compaction.clone().unwrap();
        match order {
            Order::Send { watched: false } => self.send_within_limits(index, ticket, Role::Compaction, &selection),
            Order::Fail { failure } => self.compacted(index, &Outcome::Failed(failure)),
            other => panic!("a compaction got {other:?}"),
        }
    }

    fn send_step(&mut self, index: usize, ticket: Ticket, role: Role) {
        let selection = self.children[index].selection.clone();
        let is_it =
            |entry: &serde_json::Value| entry["provider"] == *selection.provider && entry["model"] == *selection.model;
        let is_listed = self.pool["models"].as_array().unwrap().iter().any(is_it);
        assert!(is_listed || self.children[index].start != Start::Pooled, "{} is unlisted", selection.route());
        self.send_within_limits(index, ticket, role, &selection);
    }

    fn send_within_limits(&mut self, index: usize, ticket: Ticket, role: Role, selection: &Selection) {
        let declared = |key: &str| self.limits["providers"][&*selection.provider][key].as_u64().unwrap_or(u64::MAX);
        let is_there = |route: &str| super::providers::provider_of(route) == &*selection.provider;
        let open = self.streams.keys().filter(|number| is_there(&self.sent[**number].route)).count();
        let recent = self.sent.iter().filter(|sent| is_there(&sent.route) && self.now - sent.at < MINUTE).count();
        assert!((open as u64) < declared("maxConcurrent"), "{open} are in flight at {}", selection.provider);
        assert!((recent as u64) < declared("requestsPerMinute"), "{recent} went to {} in a minute", selection.provider);
        self.open_stream(index, ticket, role, selection);
    }
}
