//! The real core, driven as the plugin drives it. Providers and children are named by their positions.

use std::{collections::BTreeMap, time::Duration};

use serde_json::json;
use yardmaster_core::{
    Delegation, Dispatch, Effect, Engine, Id, Identity, Instant, ModelCall, Order, Outcome, Prompt, RequestedRoute,
    Row, Selection, Settlement, Ticket, Usage,
};

use crate::router::{Action, Event, Router, Stream};

const BYTES_PER_TOKEN: u64 = 4;

pub(crate) struct Yardmaster {
    engine: Engine,
    children: Vec<Option<Child>>,
    /// The child of each scout, which may have ended.
    scouts: BTreeMap<Ticket, usize>,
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
        Self { engine, children: std::iter::repeat_with(|| None).take(children).collect(), scouts: BTreeMap::new() }
    }

    fn start(&mut self, index: usize) -> Child {
        let (id, main): (Id, Id) = (index.to_string().into(), "main".into());
        let child = Identity { id: id.clone(), label: String::new(), session: main.clone(), parent: main };
        match self.engine.dispatch(Delegation {
            child,
            requested: RequestedRoute::default(),
            fork: false,
            takes_route: true,
            call: None,
        }) {
            Dispatch::Start { selection: Some(selection), .. } => {
                Child { id, selection, prompt: Prompt::default(), ticket: Ticket::default() }
            }
            other => panic!("the pool did not take a child: {other:?}"),
        }
    }

    fn obey(&mut self, ticket: Ticket, order: Order) -> Option<(usize, Action)> {
        if order == Order::Close {
            return Some((self.scouts.remove(&ticket)?, Action::Close(Stream::Spare(ticket))));
        }
        let index =
            self.children.iter().position(|child| child.as_ref().is_some_and(|child| child.ticket == ticket))?;
        let child = self.children[index].as_mut()?;
        let action = match order {
            Order::Send { .. } => Action::Send(child.selection.provider.parse().expect("a provider is a position")),
            Order::Hedge { ticket } => Action::Hedge(Stream::Spare(ticket)),
            Order::Cut { failure, scout } => {
                self.scouts.extend(scout.map(|scout| (scout, index)));
                // The verdict may be next in the outbox, and the step is repeated only after it has been settled.
                self.engine.settle(ticket, &settlement(Outcome::Failed(failure), None));
                Action::Cut(scout.map(Stream::Spare))
            }
            Order::Close => return None,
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
        let call = ModelCall {
            child: self.id.clone(),
            selection: self.selection.clone(),
            purpose: None,
            prompt: self.prompt,
            compacts_on_switch: false,
        };
        self.ticket = engine.request(call).expect("the child has started");
    }
}

fn settlement(outcome: Outcome, usage: Option<Usage>) -> Settlement {
    Settlement { outcome, usage, streamed: 0 }
}

impl Router for Yardmaster {
    fn tell(&mut self, now: Duration, index: usize, event: Event) {
        self.engine.at(Instant::default() + now);
        let engine = &mut self.engine;
        let own = self.children[index].as_ref().map_or_default(|child| child.ticket);
        let ticket = |stream| if let Stream::Spare(ticket) = stream { ticket } else { own };
        match (event, &mut self.children[index]) {
            (Event::Started, _) => self.children[index] = Some(self.start(index)),
            (Event::Progressed(stream, tail), _) => engine.progress(ticket(stream), tail),
            (Event::Answered(usage), _) => drop(engine.settle(own, &settlement(Outcome::Answered, Some(usage)))),
            (Event::Failed(stream, failure), _) => {
                engine.settle(ticket(stream), &settlement(Outcome::Failed(failure), None));
            }
            (Event::Asks(tokens), Some(child)) => {
                let planned = (child.prompt.bytes > 0).then(|| engine.plan(&child.id)).flatten();
                child.prompt.bytes = u64::from(tokens) * BYTES_PER_TOKEN;
                child.ask(engine, planned);
            }
            (Event::Ended, Some(child)) => {
                engine.child_ended(&child.id, Some("completed"));
                self.children[index] = None;
            }
            (event, None) => panic!("{event:?} of a child that has not started"),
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
