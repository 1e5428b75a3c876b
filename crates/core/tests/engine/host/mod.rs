//! A model of the host, as unkind as the real one: it repeats steps late, ticks late, holds delegations at its cap,
//! compacts, and refuses switches. It panics at any order that breaks a promise or does not fit the request's state.

mod children;
mod orders;
mod providers;
mod streams;

use std::{collections::BTreeMap, time::Duration};

use serde_json::{Value, json};
use yardmaster_core::{Effect, Engine, Instant, ModelFacts, Route, RouteState, RouteStatus, Row};

pub(crate) use self::{
    children::{Child, Start, State},
    providers::{End, Reply, Sent},
};
use self::{providers::Scripts, streams::Stream};

pub(crate) const SECOND: Duration = Duration::from_secs(1);
pub(crate) const MINUTE: Duration = Duration::from_mins(1);
pub(crate) const HOUR: Duration = Duration::from_hours(1);

pub(crate) struct Host {
    engine: Engine,
    pub(crate) now: Instant,
    pub(crate) habits: Habits,
    pub(crate) children: Vec<Child>,
    /// Every request that reached a provider, in order.
    pub(crate) sent: Vec<Sent>,
    pub(crate) cuts: usize,
    pub(crate) hedges: usize,
    /// Every effect but the orders.
    pub(crate) effects: Vec<Effect>,
    pool: Value,
    limits: Value,
    windows: BTreeMap<String, u64>,
    scripts: Scripts,
    /// Open connections, by their place in `sent`.
    streams: BTreeMap<usize, Stream>,
    agenda: BTreeMap<(Instant, usize), Event>,
    scheduled: usize,
    wake_at: Option<Instant>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Habits {
    /// How long after an order it repeats a step.
    pub(crate) repeat_delay: Duration,
    /// How long after the time asked for it calls the engine.
    pub(crate) tick_delay: Duration,
    pub(crate) max_active: usize,
    /// Whether it compacts a history before a switch to a route that it barely fits, and refuses a small window.
    pub(crate) compacts_on_switch: bool,
}

#[derive(Clone, Copy, Debug)]
enum Event {
    /// Of a child.
    Ask(usize),
    Repeat(usize),
    /// Of a stream.
    Progress(usize),
    End(usize),
}

/// A route written as `provider/model`, or as a provider whose model is `m`.
pub(crate) fn route(name: &str) -> Route {
    let (provider, model) = name.split_once('/').unwrap_or((name, "m"));
    Route { provider: provider.into(), model: model.into() }
}

pub(crate) fn pool(strategy: &str, routes: &[&str]) -> Value {
    json!({ "strategy": strategy, "models": routes.iter().map(|name| route(name)).collect::<Vec<_>>() })
}

impl Host {
    pub(crate) fn new(pool: &Value) -> Self {
        let (repeat_delay, tick_delay) = (Duration::from_millis(20), Duration::from_millis(3));
        let mut host = Self {
            engine: Engine::new(1),
            now: Instant::from_millis(1_800_000_000_000),
            habits: Habits { repeat_delay, tick_delay, max_active: usize::MAX, compacts_on_switch: false },
            children: Vec::new(),
            sent: Vec::new(),
            cuts: 0,
            hedges: 0,
            effects: Vec::new(),
            pool: Value::Null,
            limits: Value::Null,
            windows: BTreeMap::new(),
            scripts: Scripts::default(),
            streams: BTreeMap::new(),
            agenda: BTreeMap::new(),
            scheduled: 0,
            wake_at: None,
        };
        host.configure(Row::Pool, pool);
        host
    }

    pub(crate) fn of(strategy: &str, routes: &[&str]) -> Self {
        Self::new(&pool(strategy, routes))
    }

    pub(crate) fn configure(&mut self, row: Row, config: &Value) {
        assert_eq!(Engine::refusal(row, &config.to_string(), &[]), None);
        match row {
            Row::Pool => self.pool = config.clone(),
            Row::Limits => self.limits = config.clone(),
            Row::Routed => {}
        }
        self.tell(|engine| engine.configure(row, Some(&config.to_string()), &[]));
    }

    /// Gives a model a context window, and an output cap or none.
    pub(crate) fn declare(&mut self, name: &str, window: u64, max_tokens: Option<u64>) {
        let facts = json!({ "route": route(name), "efforts": [], "contextWindow": window, "maxTokens": max_tokens });
        let facts: ModelFacts = serde_json::from_value(facts).unwrap();
        self.windows.insert(facts.route.to_string(), window);
        self.tell(|engine| engine.learn_catalog(vec![facts]));
    }

    /// Has a route, a provider, or with `*` all others reply so.
    pub(crate) fn script(&mut self, name: &str, script: impl FnMut(&Sent) -> Reply + 'static) {
        self.scripts.set(name, Box::new(script));
    }

    /// Reports an event, and carries out all that comes of it.
    pub(crate) fn tell<T>(&mut self, event: impl FnOnce(&mut Engine) -> T) -> T {
        let answer = event(self.engine.at(self.now));
        for _ in 0..1000 {
            let outbox = self.engine.outbox();
            self.wake_at = outbox.wake_at;
            if outbox.effects.is_empty() {
                return answer;
            }
            outbox.effects.into_iter().for_each(|effect| self.carry_out(effect));
        }
        panic!("the engine gives orders for ever without time passing");
    }

    pub(crate) fn wait(&mut self, time: Duration) {
        let until = self.now + time;
        while self.next_at().is_some_and(|at| at <= until) {
            self.advance();
        }
        self.now = until;
    }

    /// Lets time pass until a condition holds, which must be `within` so long. Returns how long it took.
    #[track_caller]
    pub(crate) fn wait_until(&mut self, within: Duration, holds: impl Fn(&Self) -> bool) -> Duration {
        let began = self.now;
        while !holds(self) {
            let states = || self.children.iter().map(|child| child.state).collect::<Vec<_>>();
            assert!(self.next_at().is_some_and(|at| at - began <= within), "not within {within:?}: {:?}", states());
            self.advance();
        }
        self.now - began
    }

    /// Lets time pass without the process running. Providers go on, and what they sent is then read first.
    pub(crate) fn pause(&mut self, time: Duration) {
        self.now = self.now + time;
        while self.agenda.first_key_value().is_some_and(|((at, _), _)| *at <= self.now) {
            self.happen();
        }
    }

    pub(crate) fn is_quiet(&self) -> bool {
        self.wake_at.is_none() && self.streams.is_empty()
    }

    fn tick_at(&self) -> Option<Instant> {
        self.wake_at.map(|at| at + self.habits.tick_delay)
    }

    fn next_at(&self) -> Option<Instant> {
        self.agenda.keys().next().map(|(at, _)| *at).into_iter().chain(self.tick_at()).min()
    }

    fn advance(&mut self) {
        let next = self.next_at().unwrap();
        self.now = self.now.max(next);
        if self.agenda.keys().next().is_some_and(|(at, _)| *at == next) {
            return self.happen();
        }
        self.tell(Engine::tick);
        assert!(self.wake_at.is_none_or(|at| at > self.now), "the engine asks to be woken for ever");
    }

    fn happen(&mut self) {
        match self.agenda.pop_first().unwrap().1 {
            Event::Ask(child) => self.ask(child),
            Event::Repeat(child) => self.repeat(child),
            Event::Progress(stream) => self.stream_on(stream),
            Event::End(stream) => self.stream_ends(stream),
        }
        self.tell(|_| ());
    }

    fn schedule(&mut self, after: Duration, event: Event) {
        self.scheduled += 1;
        self.agenda.insert((self.now + after, self.scheduled), event);
    }

    pub(crate) fn statuses(&mut self) -> Vec<RouteStatus> {
        self.tell(|_| ());
        self.engine.status(Some(&"main".into())).routes
    }

    pub(crate) fn status(&mut self, name: &str) -> RouteStatus {
        self.statuses().into_iter().find(|status| status.route == route(name)).unwrap()
    }

    pub(crate) fn state_of(&mut self, name: &str) -> RouteState {
        self.status(name).state
    }

    /// How many requests have reached a route.
    pub(crate) fn sent_to(&self, name: &str) -> usize {
        self.sent.iter().filter(|sent| sent.route == route(name).to_string()).count()
    }

    pub(crate) fn logged(&self, words: &str) -> bool {
        self.effects.iter().any(|effect| matches!(effect, Effect::Log { line } if line.contains(words)))
    }

    /// Begins a step of the main agent.
    pub(crate) fn main_asks(&mut self, provider: &str) {
        self.tell(|engine| engine.main_sent(&provider.into(), Some(&"main".into())));
    }

    pub(crate) fn main_is_answered(&mut self, provider: &str) {
        self.tell(|engine| engine.main_settled(&provider.into()));
    }
}
