//! A model of the host. It panics at any order that breaks a promise or does not fit the request's state.

use std::time::Duration;

use serde_json::{Value, json};
use yardmaster_core::{
    Delegation, Dispatch, Effect, Engine, Failure, Id, Identity, Instant, ModelCall, Order, Outcome, Prompt, Route,
    Row, Selection, Settlement, Ticket,
};

pub(crate) struct Host {
    pub(crate) engine: Engine,
    pub(crate) now: Instant,
    pub(crate) children: Vec<Child>,
    /// The providers of the pool in force.
    listed: Vec<String>,
    wake_at: Option<Instant>,
    /// The provider of each attempt, in order.
    pub(crate) sent: Vec<Id>,
    pub(crate) rows: usize,
}

pub(crate) struct Child {
    id: Id,
    named: bool,
    pub(crate) selection: Selection,
    pub(crate) state: State,
    pub(crate) prompt_bytes: u64,
    /// Of its present step.
    pub(crate) attempts: u32,
    ticket: Option<Ticket>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum State {
    BetweenSteps,
    Waiting,
    Sent,
    /// The step has no answer, and the engine is done with it.
    Failed,
    Ended,
}

impl Host {
    pub(crate) fn new(pool: &Value) -> Self {
        let (engine, now) = (Engine::new(1), Instant::from_millis(1_800_000_000_000));
        let mut host = Self { engine, now, children: vec![], listed: vec![], wake_at: None, sent: vec![], rows: 0 };
        host.configure(Row::Pool, pool);
        host
    }

    pub(crate) fn of(strategy: &str, providers: &[&str]) -> Self {
        let models: Vec<_> = providers.iter().map(|provider| json!({ "provider": provider, "model": "m" })).collect();
        Self::new(&json!({ "strategy": strategy, "models": models }))
    }

    pub(crate) fn configure(&mut self, row: Row, config: &Value) {
        assert_eq!(Engine::refusal(row, &config.to_string(), &[]), None);
        if let Some(models) = config["models"].as_array() {
            self.listed = models.iter().map(|entry| entry["provider"].as_str().unwrap().to_owned()).collect();
        }
        self.tell(|engine| engine.configure(row, Some(&config.to_string()), &[]));
    }

    /// Starts a child on the pool or, with a provider `named`, on that.
    pub(crate) fn start(&mut self, named: Option<&str>) -> usize {
        let id = Id::from(self.children.len().to_string());
        let child = Identity { id: id.clone(), label: String::new(), session: "main".into(), parent: "main".into() };
        let delegation = Delegation { child, named: named.is_some(), fork: false, takes_route: true, call: None };
        let Dispatch::Start { selection, .. } = self.tell(|engine| engine.dispatch(delegation)) else {
            panic!("a valid pool refused a child")
        };
        let own = named.map(|provider| Route { provider: provider.into(), model: "m".into() }.at(None));
        assert_ne!(selection.is_some(), own.is_some(), "only a child with no named route is given one");
        let (selection, state, named) = (own.or(selection).unwrap(), State::BetweenSteps, named.is_some());
        self.children.push(Child { id, named, selection, state, prompt_bytes: 8000, attempts: 0, ticket: None });
        self.children.len() - 1
    }

    /// Begins a child's next step, or repeats a failed one as the host's own retry would.
    pub(crate) fn ask(&mut self, index: usize) {
        if matches!(self.children[index].state, State::BetweenSteps | State::Failed) {
            let id = self.children[index].id.clone();
            let planned = self.tell(|engine| engine.plan(&id));
            self.children[index].attempts = 0;
            self.request(index, planned);
            self.tell(|_| ());
        }
    }

    pub(crate) fn progress(&mut self, index: usize) {
        if let Some(ticket) = self.in_flight(index) {
            self.tell(|engine| engine.progress(ticket));
        }
    }

    pub(crate) fn fall_silent(&mut self, index: usize) {
        if let Some(ticket) = self.in_flight(index).filter(|_| !self.children[index].named) {
            self.tell(|engine| engine.silent(ticket));
        }
    }

    pub(crate) fn answer(&mut self, index: usize) {
        if self.in_flight(index).is_some() {
            self.settle(index, Outcome::Answered, State::BetweenSteps);
            self.tell(|_| ());
        }
    }

    pub(crate) fn fail(&mut self, index: usize, failure: Failure) {
        if self.in_flight(index).is_some() {
            self.settle(index, Outcome::Failed(failure), State::Waiting);
            self.tell(|_| ());
        }
    }

    pub(crate) fn cancel(&mut self, index: usize) {
        if matches!(self.children[index].state, State::Waiting | State::Sent) {
            self.settle(index, Outcome::Cancelled, State::BetweenSteps);
            self.tell(|_| ());
        }
    }

    pub(crate) fn end(&mut self, index: usize) {
        let child = &mut self.children[index];
        (child.state, child.ticket) = (State::Ended, None);
        let id = child.id.clone();
        self.tell(|engine| engine.child_ended(&id, Some("aborted")));
    }

    pub(crate) fn wait(&mut self, time: Duration) {
        let until = self.now + time;
        while self.wake_at.is_some_and(|at| at <= until) {
            self.wake();
        }
        self.now = until;
    }

    /// Moves on to the engine's next deadline, if it has one.
    pub(crate) fn wake(&mut self) -> bool {
        let Some(at) = self.wake_at else { return false };
        self.now = self.now.max(at);
        self.tell(Engine::tick);
        assert!(self.wake_at.is_none_or(|next| next > self.now), "the engine asks to be woken for ever");
        true
    }

    pub(crate) fn tell<T>(&mut self, event: impl FnOnce(&mut Engine) -> T) -> T {
        let answer = event(self.engine.at(self.now));
        for _ in 0..1000 {
            let outbox = self.engine.outbox();
            self.wake_at = outbox.wake_at;
            if outbox.effects.is_empty() {
                return answer;
            }
            for effect in outbox.effects {
                match effect {
                    Effect::Order { ticket, order } => self.obey(ticket, order),
                    Effect::Record { .. } => self.rows += 1,
                    _ => {}
                }
            }
        }
        panic!("the engine gives orders for ever without time passing");
    }

    fn obey(&mut self, ticket: Ticket, order: Order) {
        let Some(index) = self.children.iter().position(|child| child.ticket == Some(ticket)) else {
            return assert!(matches!(order, Order::Fail { .. }), "{order:?} for a request that is over");
        };
        let child = &mut self.children[index];
        let cuts = matches!(order, Order::Cut { .. });
        assert_eq!(child.state, if cuts { State::Sent } else { State::Waiting }, "{order:?}");
        assert!(!(child.named && (cuts || matches!(order, Order::Switch { .. }))), "a named child got {order:?}");
        match order {
            Order::Send { .. } => {
                let provider = child.selection.provider.clone();
                assert!(
                    child.named || self.listed.iter().any(|listed| **listed == *provider),
                    "{provider} is unlisted"
                );
                (child.state, child.attempts) = (State::Sent, child.attempts + 1);
                self.sent.push(provider);
            }
            Order::Cut { failure } => self.settle(index, Outcome::Failed(failure), State::Waiting),
            Order::Retry => self.request(index, None),
            Order::Switch { selection, .. } => self.request(index, Some(selection)),
            Order::Defer | Order::Fail { .. } => (child.state, child.ticket) = (State::Failed, None),
        }
    }

    fn request(&mut self, index: usize, moved: Option<Selection>) {
        let child = &mut self.children[index];
        if let Some(selection) = moved {
            assert!(!child.named, "a named child was moved");
            child.selection = selection;
        }
        let prompt = Prompt { bytes: child.prompt_bytes, images: false };
        let call = ModelCall { child: child.id.clone(), selection: child.selection.clone(), purpose: None, prompt };
        (child.state, child.ticket) = (State::Waiting, self.engine.at(self.now).request(call));
    }

    fn settle(&mut self, index: usize, outcome: Outcome, then: State) {
        let child = &mut self.children[index];
        child.state = then;
        let settlement = Settlement { outcome, usage: None, streamed: 400 };
        self.engine.at(self.now).settle(child.ticket.unwrap(), settlement);
    }

    fn in_flight(&self, index: usize) -> Option<Ticket> {
        self.children[index].ticket.filter(|_| self.children[index].state == State::Sent)
    }

    /// The children that have a request in flight.
    pub(crate) fn sending(&self) -> Vec<usize> {
        (0..self.children.len()).filter(|index| self.in_flight(*index).is_some()).collect()
    }

    pub(crate) fn provider_of(&self, index: usize) -> &str {
        &self.children[index].selection.provider
    }
}
