//! The real core, driven as the plugin drives it. Providers and children are named by their positions.

use std::time::Duration;

use serde_json::json;
use yardmaster_core::{
    Delegation, Dispatch, Effect, Engine, Id, Identity, Instant, ModelCall, Order, Outcome, Prompt, Row, Selection,
    Settlement, Ticket,
};

use crate::router::{Action, Event, Router};

const BYTES_PER_TOKEN: u64 = 4;

pub(crate) struct Yardmaster {
    engine: Engine,
    children: Vec<Option<Child>>,
}

struct Child {
    id: Id,
    selection: Selection,
    prompt: Prompt,
    ticket: Ticket,
}

impl Yardmaster {
    pub(crate) fn new(strategy: &str, providers: usize, children: usize, seed: u64) -> Self {
        let models: Vec<_> =
            (0..providers).map(|index| json!({ "provider": index.to_string(), "model": "m" })).collect();
        let mut engine = Engine::new(seed);
        engine.configure(Row::Pool, Some(&json!({ "strategy": strategy, "models": models }).to_string()), &[]);
        Self { engine, children: std::iter::repeat_with(|| None).take(children).collect() }
    }

    fn start(&mut self, index: usize) -> Child {
        let (id, main): (Id, Id) = (index.to_string().into(), "main".into());
        let child = Identity { id: id.clone(), label: String::new(), session: main.clone(), parent: main };
        match self.engine.dispatch(Delegation { child, named: false, fork: false, takes_route: true, call: None }) {
            Dispatch::Start { selection: Some(selection), .. } => {
                Child { id, selection, prompt: Prompt::default(), ticket: Ticket::default() }
            }
            other => panic!("the pool did not take a child: {other:?}"),
        }
    }

    fn obey(&mut self, ticket: Ticket, order: Order) -> Option<(usize, Action)> {
        let index =
            self.children.iter().position(|child| child.as_ref().is_some_and(|child| child.ticket == ticket))?;
        let child = self.children[index].as_mut()?;
        let action = match order {
            Order::Send { .. } => Action::Send(child.selection.provider.parse().expect("a provider is a position")),
            Order::Cut { failure } => Action::Cut(failure),
            Order::Fail { .. } | Order::Defer => Action::GiveUp,
            Order::Retry | Order::Switch { .. } => {
                let moved = if let Order::Switch { selection, .. } = order { Some(selection) } else { None };
                child.ask(&mut self.engine, moved);
                return None;
            }
        };
        Some((index, action))
    }
}

impl Child {
    /// Makes its request, on the route that it has `moved` to if any. The order for it comes later.
    fn ask(&mut self, engine: &mut Engine, moved: Option<Selection>) {
        if let Some(selection) = moved {
            self.selection = selection;
        }
        let call =
            ModelCall { child: self.id.clone(), selection: self.selection.clone(), purpose: None, prompt: self.prompt };
        self.ticket = engine.request(call).expect("the child has started");
    }
}

impl Router for Yardmaster {
    fn tell(&mut self, now: Duration, index: usize, event: Event) {
        self.engine.at(Instant::default() + now);
        let (engine, Some(child)) = (&mut self.engine, &mut self.children[index]) else {
            self.children[index] = Some(self.start(index));
            return;
        };
        let settlement = |outcome, usage| Settlement { outcome, usage, streamed: 0 };
        match event {
            Event::Started => {}
            Event::Asks(tokens) => {
                let planned = (child.prompt.bytes > 0).then(|| engine.plan(&child.id)).flatten();
                child.prompt.bytes = u64::from(tokens) * BYTES_PER_TOKEN;
                child.ask(engine, planned);
            }
            Event::Progressed => engine.progress(child.ticket),
            Event::Answered(usage) => engine.settle(child.ticket, settlement(Outcome::Answered, Some(usage))),
            Event::Failed(failure) => engine.settle(child.ticket, settlement(Outcome::Failed(failure), None)),
            Event::Ended => {
                engine.child_ended(&child.id, Some("completed"));
                self.children[index] = None;
            }
        }
    }

    fn poll(&mut self, now: Duration) -> (Vec<(usize, Action)>, Option<Duration>) {
        self.engine.at(Instant::default() + now).tick();
        let mut actions = Vec::new();
        loop {
            let outbox = self.engine.outbox();
            if outbox.effects.is_empty() {
                return (actions, outbox.wake_at.map(|at| at - Instant::default()));
            }
            for effect in outbox.effects {
                if let Effect::Order { ticket, order } = effect {
                    actions.extend(self.obey(ticket, order));
                }
            }
        }
    }
}
