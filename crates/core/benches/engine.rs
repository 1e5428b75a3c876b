//! The core's own time, without WebAssembly: a request and a configuration.

use std::{collections::VecDeque, hint::black_box, time::Duration};

use criterion::{BenchmarkId, Criterion, criterion_group, criterion_main};
use rustc_hash::FxHashMap;
use serde_json::{Map, Value, json};
use yardmaster_core::{
    Delegation, Dispatch, Effect, Engine, Id, Identity, Instant, ModelCall, Order, Outcome, Prompt, RequestedRoute,
    Row, Selection, Settlement, Ticket,
};

const SLOTS: usize = 4;

fn pool(strategy: &str, routes: usize) -> String {
    let models: Value = (0..routes).map(|index| json!({ "provider": format!("p{index}"), "model": "m" })).collect();
    json!({ "strategy": strategy, "models": models }).to_string()
}

/// Children that ask again as soon as they are answered, on providers that answer in turn.
struct Traffic {
    engine: Engine,
    now: Instant,
    asking: FxHashMap<Ticket, (Id, Selection)>,
    in_flight: VecDeque<Ticket>,
}

impl Traffic {
    fn new(strategy: &str, routes: usize, waiting: usize) -> Self {
        let mut engine = Engine::new(1);
        let providers: Map<_, _> =
            (0..routes).map(|index| (format!("p{index}"), json!({ "maxConcurrent": SLOTS }))).collect();
        engine.configure(Row::Pool, Some(&pool(strategy, routes)), &[]);
        engine.configure(Row::Limits, Some(&json!({ "providers": providers }).to_string()), &[]);
        let mut traffic =
            Self { engine, now: Instant::default(), asking: FxHashMap::default(), in_flight: VecDeque::new() };
        for index in 0..routes * SLOTS + waiting {
            let id = Id::from(index.to_string());
            let child =
                Identity { id: id.clone(), label: String::new(), session: "main".into(), parent: "main".into() };
            let delegation =
                Delegation { child, requested: RequestedRoute::default(), fork: false, takes_route: true, call: None };
            let Dispatch::Start { selection: Some(selection), .. } = traffic.engine.dispatch(delegation) else {
                panic!("the pool did not take a child")
            };
            traffic.ask(id, selection);
        }
        traffic
    }

    fn ask(&mut self, child: Id, selection: Selection) {
        let prompt = Prompt { bytes: 40_000, images: 0 };
        let call = ModelCall {
            child: child.clone(),
            selection: selection.clone(),
            purpose: None,
            prompt,
            compacts_on_switch: false,
        };
        self.asking.insert(self.engine.request(call).expect("the child has started"), (child, selection));
        for effect in self.engine.outbox().effects {
            match effect {
                Effect::Order { ticket, order: Order::Send { .. } } => self.in_flight.push_back(ticket),
                Effect::Order { ticket, order: Order::Switch { selection, .. } } => {
                    self.ask(self.asking[&ticket].0.clone(), selection);
                }
                _ => {}
            }
        }
    }

    fn answer_oldest(&mut self) {
        self.now = self.now + Duration::from_secs(2) / self.in_flight.len().try_into().expect("a small count");
        let ticket = self.in_flight.pop_front().expect("a slot is busy");
        self.engine.at(self.now).progress(ticket, "");
        self.engine.settle(ticket, &Settlement { outcome: Outcome::Answered, usage: None, streamed: 400 });
        self.engine.tick();
        let (child, selection) = self.asking.remove(&ticket).expect("a ticket has its child");
        let selection = self.engine.plan(&child).unwrap_or(selection);
        self.ask(child, selection);
    }
}

fn request(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("request");
    for strategy in ["round-robin", "adaptive"] {
        for (routes, waiting) in [(10, 0), (100, 1000)] {
            let mut traffic = Traffic::new(strategy, routes, waiting);
            let id = BenchmarkId::new(strategy, format!("{routes} routes, {waiting} waiting"));
            group.bench_function(id, |bencher| bencher.iter(|| traffic.answer_oldest()));
        }
    }
}

fn configuration(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("configure");
    for routes in [3, 1000] {
        let json = pool("adaptive", routes);
        group.bench_function(format!("{routes} routes"), |bencher| {
            bencher.iter(|| Engine::new(1).configure(Row::Pool, Some(black_box(&json)), &[]));
        });
    }
}

criterion_group!(benches, request, configuration);
criterion_main!(benches);
