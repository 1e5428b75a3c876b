//! Several hosts, their store and their providers, on virtual time. Times are milliseconds since the start.

use std::collections::BTreeMap;

use serde_json::{Value, from_value, json};
use yardmaster_core::{Dispatch, Effect, Engine, Exchange, Id, Instant, Order, Reply, Row, Selection, Ticket};

use crate::store::Store;

/// Noon, so that no test meets midnight.
const START: u64 = 1_800_014_400_000;
/// What each answer is reported to have used.
pub(crate) const TOKENS: u32 = 1100;

/// What happens to an exchange.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Line {
    /// Each way takes so long.
    Up(u64),
    Refused,
    /// The store takes it, and its answer is lost.
    Deaf,
}

/// A request that reached a provider.
#[derive(Clone, Debug)]
pub(crate) struct Sent {
    pub(crate) host: usize,
    pub(crate) provider: Id,
    pub(crate) at: u64,
    pub(crate) ended: u64,
    pub(crate) refused: bool,
}

struct Child {
    selection: Selection,
    steps: u32,
    ticket: Option<Ticket>,
    /// Its request in flight.
    sent: Option<usize>,
}

pub(crate) struct Host {
    engine: Engine,
    /// How far its clock is ahead.
    skew: i64,
    children: BTreeMap<Id, Child>,
    wake_at: Option<u64>,
    watches: bool,
    /// Its events are put off until then.
    pub(crate) suspended_until: u64,
    pub(crate) line: Line,
    pub(crate) is_alive: bool,
    pub(crate) exchanges: u32,
    pub(crate) cuts: u32,
    pub(crate) finished: u32,
    pub(crate) failures: Vec<String>,
    pub(crate) log: Vec<String>,
}

enum Event {
    Tick,
    Ask(Id),
    End(Id, usize, Value),
    Arrive(Box<Exchange>),
    Answer(Id, Reply),
    Changed,
}

pub(crate) struct Fleet {
    pub(crate) now: u64,
    pub(crate) store: Store,
    pub(crate) hosts: Vec<Host>,
    pub(crate) sent: Vec<Sent>,
    /// How long an answer takes.
    pub(crate) answer_ms: u64,
    /// How many requests `pa` serves at once, and how it refuses the rest.
    pub(crate) capacity: (usize, Value),
    limits: Value,
    events: BTreeMap<(u64, u64), (usize, Event)>,
    serial: u64,
}

impl Fleet {
    /// Its hosts will have these `limits`.
    pub(crate) fn new(limits: Value) -> Self {
        let capacity = (usize::MAX, json!({ "code": "RATE_LIMIT", "message": "429 Too many requests" }));
        let (store, events) = Default::default();
        Self {
            now: 0,
            store,
            hosts: Vec::new(),
            sent: Vec::new(),
            answer_ms: 1000,
            capacity,
            limits,
            events,
            serial: 0,
        }
    }

    /// Starts a host whose pool is these providers, in order of priority, and whose clock is ahead by `skew`.
    pub(crate) fn boot(&mut self, providers: &[&str], skew: i64) -> usize {
        let host = self.hosts.len();
        self.hosts.push(Host {
            engine: Engine::new(host as u64),
            skew,
            children: BTreeMap::new(),
            wake_at: None,
            watches: false,
            suspended_until: 0,
            line: Line::Up(1),
            is_alive: true,
            exchanges: 0,
            cuts: 0,
            finished: 0,
            failures: Vec::new(),
            log: Vec::new(),
        });
        let models: Vec<_> = providers.iter().map(|provider| json!({ "provider": provider, "model": "m" })).collect();
        let rows =
            [(Row::Pool, json!({ "strategy": "priority", "models": models })), (Row::Limits, self.limits.clone())];
        self.tell(host, |engine| {
            engine.join(format!("id-{host}").into(), format!("host-{host}"));
            for (row, config) in rows {
                engine.configure(row, Some(&config.to_string()), &[]);
            }
        });
        host
    }

    /// Delegates so many children, once the host has read the store as its driver would have it.
    pub(crate) fn delegate(&mut self, host: usize, children: u32, steps: u32) {
        while self.hosts[host].is_alive && self.tell(host, |engine| engine.catch_up(Some(&"main".into()))) {
            self.run(1);
        }
        for _ in 0..children {
            self.serial += 1;
            let id: Id = format!("child-{}", self.serial).into();
            let child = json!({ "id": id, "label": "", "session": "main", "parent": "main" });
            let delegation = json!({ "child": child, "requested": {}, "fork": false, "takesRoute": true });
            match self.tell(host, |engine| engine.dispatch(from_value(delegation).unwrap())) {
                Dispatch::Start { selection, .. } => {
                    let child = Child { selection: selection.unwrap(), steps, ticket: None, sent: None };
                    self.hosts[host].children.insert(id.clone(), child);
                    self.after(5, host, Event::Ask(id));
                }
                refusal => self.hosts[host].failures.push(format!("{refusal:?}")),
            }
        }
    }

    /// Ends a host without a word. Its connections close.
    pub(crate) fn kill(&mut self, host: usize) {
        self.hosts[host].is_alive = false;
        for sent in self.sent.iter_mut().filter(|sent| sent.host == host) {
            sent.ended = sent.ended.min(self.now);
        }
    }

    /// Ends a host as an exit does.
    pub(crate) fn quit(&mut self, host: usize) {
        if let Some(last) = self.tell(host, Engine::leave) {
            self.arrive(host, &last);
        }
        self.kill(host);
    }

    /// Has each request that a host has in flight report so many bytes of its answer.
    pub(crate) fn stream(&mut self, host: usize, bytes: u64) {
        let tickets: Vec<_> = self.hosts[host].children.values().filter_map(|child| child.ticket).collect();
        for ticket in tickets {
            self.tell(host, |engine| engine.progress(ticket, ""));
            self.tell(host, |engine| engine.streamed(ticket, bytes));
        }
    }

    /// The hosts that have not ended.
    pub(crate) fn alive(&self) -> Vec<usize> {
        (0..self.hosts.len()).filter(|host| self.hosts[*host].is_alive).collect()
    }

    /// Stops the oldest child of a host.
    pub(crate) fn cancel(&mut self, host: usize) {
        let Some((id, child)) = self.hosts[host].children.pop_first() else { return };
        if let Some(index) = child.sent {
            self.sent[index].ended = self.sent[index].ended.min(self.now);
        }
        self.tell(host, |engine| {
            child.ticket.map(|ticket| {
                engine.settle(ticket, &from_value(json!({ "outcome": "cancelled", "streamed": 0 })).unwrap())
            });
            engine.child_ended(&id, Some("aborted"));
        });
    }

    pub(crate) fn run(&mut self, ms: u64) {
        let end = self.now + ms;
        while let Some(next) = self.events.first_entry().filter(|next| next.key().0 <= end) {
            let ((at, _), (host, event)) = next.remove_entry();
            self.now = at;
            match event {
                Event::Arrive(exchange) => self.arrive(host, &exchange),
                _ if !self.hosts[host].is_alive => {}
                _ if self.hosts[host].suspended_until > at => {
                    self.after(self.hosts[host].suspended_until - at, host, event);
                }
                _ => self.handle(host, event),
            }
        }
        self.now = end;
    }

    /// Runs until nothing is left to happen.
    pub(crate) fn settle(&mut self) {
        let limit = self.now + 3_600_000;
        while let Some(((at, _), _)) = self.events.first_key_value() {
            assert!(*at < limit, "it never ends");
            self.run(at - self.now);
        }
    }

    /// The most requests that `pa` served at once, from a time on.
    pub(crate) fn peak(&self, since: u64) -> usize {
        self.to("pa").filter(|sent| sent.at >= since).map(|sent| self.serving(sent.at)).max().unwrap_or(0)
    }

    pub(crate) fn to(&self, provider: &str) -> impl Iterator<Item = &Sent> {
        self.sent.iter().filter(move |sent| *sent.provider == *provider)
    }

    /// Tells a host's engine something, and carries out what follows.
    pub(crate) fn tell<T>(&mut self, host: usize, event: impl FnOnce(&mut Engine) -> T) -> T {
        let state = &mut self.hosts[host];
        let time = (START + self.now).saturating_add_signed(state.skew);
        let answer = event(state.engine.at(Instant::from_millis(time)));
        let outbox = state.engine.outbox();
        let wake_at = outbox.wake_at.map(|at| self.now + at.as_millis().saturating_sub(time).max(1));
        if let Some(at) = wake_at.filter(|at| state.wake_at.is_none_or(|set| *at < set)) {
            state.wake_at = Some(at);
            self.after(at - self.now, host, Event::Tick);
        }
        for effect in outbox.effects {
            match effect {
                Effect::Order { ticket, order } => self.obey(host, ticket, order),
                Effect::Log { line } => self.hosts[host].log.push(line),
                Effect::Exchange { exchange } => {
                    self.hosts[host].exchanges += 1;
                    self.after(self.delay(host), host, Event::Arrive(exchange));
                }
                _ => {}
            }
        }
        answer
    }

    fn serving(&self, at: u64) -> usize {
        self.to("pa").filter(|sent| !sent.refused && (sent.at..sent.ended).contains(&at)).count()
    }

    fn delay(&self, host: usize) -> u64 {
        if let Line::Up(ms) = self.hosts[host].line { ms } else { 1 }
    }

    fn after(&mut self, ms: u64, host: usize, event: Event) {
        self.serial += 1;
        self.events.insert((self.now + ms, self.serial), (host, event));
    }

    fn arrive(&mut self, host: usize, exchange: &Exchange) {
        let failed = |code: &str| Reply::Failed { code: code.into(), message: String::new() };
        let version = self.store.version;
        let (delay, reply) = match self.hosts[host].line {
            Line::Refused => (1, failed("ECONNREFUSED")),
            Line::Up(ms) => (ms, self.store.exchange(exchange, START + self.now)),
            Line::Deaf => {
                self.store.exchange(exchange, START + self.now);
                (2500, failed("ETIMEDOUT"))
            }
        };
        self.hosts[host].watches = exchange.watch && matches!(reply, Reply::Done { .. });
        self.after(delay, host, Event::Answer(exchange.host.clone(), reply));
        for other in 0..self.hosts.len() {
            if other != host && self.hosts[other].watches && self.store.version != version {
                self.after(self.delay(other), other, Event::Changed);
            }
        }
    }

    fn handle(&mut self, host: usize, event: Event) {
        match event {
            Event::Tick => {
                self.hosts[host].wake_at.take_if(|at| *at <= self.now);
                self.tell(host, Engine::tick);
            }
            Event::Changed => self.tell(host, Engine::store_changed),
            Event::Answer(name, reply) => self.tell(host, |engine| engine.exchanged(&name, reply)),
            Event::Ask(id) => self.ask(host, &id),
            Event::End(id, index, settlement) => self.end(host, &id, index, settlement),
            Event::Arrive(_) => unreachable!("the store takes it"),
        }
    }

    fn ask(&mut self, host: usize, id: &Id) {
        let Host { engine, children, skew, .. } = &mut self.hosts[host];
        let Some(child) = children.get_mut(id) else { return };
        let prompt = json!({ "bytes": 4000, "images": 0 });
        let call = json!({ "child": id, "selection": child.selection, "prompt": prompt, "compactsOnSwitch": false });
        let time = Instant::from_millis((START + self.now).saturating_add_signed(*skew));
        child.ticket = engine.at(time).request(from_value(call).unwrap());
        self.tell(host, |_| ());
    }

    fn obey(&mut self, host: usize, ticket: Ticket, order: Order) {
        let is_full = self.serving(self.now) >= self.capacity.0;
        let children = &mut self.hosts[host].children;
        let Some((id, child)) = children.iter_mut().find(|(_, child)| child.ticket == Some(ticket)) else { return };
        let id = id.clone();
        match order {
            Order::Send { .. } => {
                let provider = child.selection.provider.clone();
                let refused = is_full && *provider == *"pa";
                let usage = json!({ "inputTokens": TOKENS - 100, "outputTokens": 100 });
                let (ms, settlement) = if refused {
                    (20, json!({ "outcome": { "failed": self.capacity.1 }, "streamed": 0 }))
                } else {
                    (self.answer_ms, json!({ "outcome": "answered", "usage": usage, "streamed": 400 }))
                };
                child.sent = Some(self.sent.len());
                self.after(ms, host, Event::End(id, self.sent.len(), settlement));
                self.sent.push(Sent { host, provider, at: self.now, ended: self.now + ms, refused });
            }
            Order::Switch { selection, .. } => {
                child.selection = selection;
                self.after(5, host, Event::Ask(id));
            }
            Order::Retry | Order::Defer => self.after(5, host, Event::Ask(id)),
            Order::Fail { failure } => {
                children.remove(&id);
                self.hosts[host].failures.push(failure.message);
                self.tell(host, |engine| engine.child_ended(&id, Some("error")));
            }
            // A host need not carry out a cut or a hedge before the answer ends.
            Order::Cut { .. } => self.hosts[host].cuts += 1,
            _ => {}
        }
    }

    fn end(&mut self, host: usize, id: &Id, index: usize, settlement: Value) {
        let Some(child) = self.hosts[host].children.get_mut(id) else { return };
        let (ticket, refused) = (child.ticket.unwrap(), self.sent[index].refused);
        child.steps -= u32::from(!refused);
        let is_done = child.steps == 0;
        self.tell(host, |engine| engine.settle(ticket, &from_value(settlement).unwrap()));
        if is_done {
            self.hosts[host].children.remove(id);
            self.hosts[host].finished += 1;
            self.tell(host, |engine| engine.child_ended(id, Some("completed")));
        } else if !refused {
            self.after(10, host, Event::Ask(id.clone()));
        }
    }
}
